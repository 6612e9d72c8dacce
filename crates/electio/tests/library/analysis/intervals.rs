//! Intervals stay within the values that a quantity can take.

use electio::Reported;
use electio::analysis::{derive, wtp};
use serde_json::{Value, json};

use super::{Case, lognormal_cost, normal};

/// A fit whose robust errors are made so large that every interval would cross its limits.
fn vague(patch: Value) -> Case {
    let mut case = Case::new(patch);
    case.fit.parameters.iter_mut().flat_map(|own| &mut own.robust_std_error).for_each(|error| *error *= 50.0);
    case.fit.solution.robust_covariance.iter_mut().flatten().for_each(|covariance| *covariance *= 2500.0);
    case
}

#[track_caller]
fn assert_cut_to(case: &Case, name: &str, [least, most]: [f64; 2]) {
    let parameter = case.fit.parameter(name).unwrap();
    let reach = 1.959_963_984_540_054 * parameter.robust_std_error.unwrap();
    let whole = [parameter.estimate - reach, parameter.estimate + reach];
    let expected = whole.map(|end| end.clamp(least, most));
    assert_ne!(whole, expected, "`{name}` is too precise for this test");
    assert_eq!(parameter.interval(), Some(expected));

    let table = case.fit.main_table();
    let row = table.rows.iter().find(|row| row[0].text() == name).unwrap();
    assert_eq!([row[3].text(), row[4].text()], expected.map(electio::report::significant));
    let derived = &derive(&case.fit, &[format!("`{name}`")], 1).unwrap().values[0];
    for end in [derived.value.lower.unwrap(), derived.value.upper.unwrap()]
        .iter()
        .chain(&derived.krinsky_robb.unwrap())
    {
        assert!((least..=most).contains(end), "{name}: {end}");
    }
}

#[test]
fn parameters_keep_to_their_limits() {
    let coefficient = |name: &str, keys: Value| json!({ "coefficients": { name: keys } });
    let rule = |rule: &str, name: &str| json!({ "model": { "rule": rule }, "coefficients": { name: { "start": 0.4 } } });
    let nested = json!({ "nests": { "public": ["train", "bus"] }, "coefficients": { "public.lambda": { "start": 0.7 } } });
    let correlated = json!({
        "coefficients": { "b_time": normal(-0.06, 0.05), "b_cost": normal(-0.3, 0.3) },
        "model": { "correlated": [["b_time", "b_cost"]] },
    });
    for (patch, name, limits) in [
        (rule("mu-rrm", "mu"), "mu", [0.0, f64::INFINITY]),
        (rule("g-rrm", "gamma"), "gamma", [0.0, 1.0]),
        (nested, "public.lambda", [0.0, 1.0]),
        (coefficient("b_time", normal(-0.06, 0.02)), "b_time.sd", [0.0, f64::INFINITY]),
        (correlated, "corr(b_time, b_cost)", [-1.0, 1.0]),
        (coefficient("asc_car", json!({ "sign": "positive" })), "asc_car", [0.0, f64::INFINITY]),
        (coefficient("asc_car", json!({ "lower": -0.1, "upper": 0.9 })), "asc_car", [-0.1, 0.9]),
    ] {
        assert_cut_to(&vague(patch), name, limits);
    }
}

#[test]
fn functions_keep_to_the_limits_that_follow() {
    let case =
        vague(json!({ "coefficients": { "asc_car": { "sign": "positive" }, "b_cost": lognormal_cost() } }));
    let ends = |expression: &str| {
        let found = derive(&case.fit, &[expression.into()], 1).unwrap().values[0].value;
        [found.lower.unwrap(), found.upper.unwrap()]
    };
    assert_eq!(ends("asc_car ^ 2")[0], 0.0);
    assert_eq!(ends("1 - 2 * asc_car")[1], 1.0);
    assert_eq!(ends("exp(-asc_car)")[1], 1.0);
    assert_eq!(ends("asc_car / abs(b_time)")[0], 0.0);
    let [lower, upper] = ends("asc_car / b_time");
    assert!(lower < 0.0 && upper > 0.0);

    let found = wtp(&case.fit, Some(&case.table), ["asc_car", "b_cost"], &Default::default()).unwrap();
    assert_eq!((found.value.upper, found.krinsky_robb.unwrap()[1]), (Some(0.0), 0.0));
    assert_eq!(found.willingness_to_pay_interval.unwrap()[0], 0.0);
}
