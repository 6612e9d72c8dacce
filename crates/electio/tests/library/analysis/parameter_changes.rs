//! Scenarios that change a parameter.

use electio::analysis::{PredictOptions, Quantity, Scenario, predict};

use super::{Case, FAMILY, assert_close, case, setting};

fn scenario(assignments: &[&str]) -> PredictOptions {
    let set = assignments.iter().map(|&own| own.to_owned()).collect();
    options!(PredictOptions { scenario: options!(Scenario { set }) })
}

fn change(case: &Case, assignments: &[&str]) -> Quantity {
    case.predict(scenario(assignments)).alternatives[2].change.unwrap()
}

#[track_caller]
fn assert_same(found: Quantity, expected: Quantity) {
    assert_close(found.estimate, expected.estimate, 1e-6);
    assert_close(found.robust_std_error.unwrap(), expected.robust_std_error.unwrap(), 1e-3);
}

#[test]
fn scaling_a_coefficient_is_scaling_its_data() {
    for (name, case) in FAMILY.iter().filter(|(name, _)| !["box-cox", "products", "long"].contains(name)) {
        // The cost of a car is in a second term there.
        for stem in ["time", "cost"].iter().take(if *name == "covariates" { 1 } else { 2 }) {
            let data = ["train", "bus", "car"].map(|own| format!("{stem}_{own} = {stem}_{own} / 2"));
            let expected = change(case, &data.each_ref().map(String::as_str));
            assert_same(change(case, &[&format!("b_{stem} = b_{stem} * 0.5")]), expected);
        }
    }
    let correlated = case("correlated");
    let parts = ["b_time.mean = b_time.mean * 2", "b_time.sd = b_time.sd * 2"];
    assert_same(change(correlated, &parts), change(correlated, &["b_time = 2 * b_time"]));
}

#[test]
fn a_parameter_may_depend_on_others_and_a_number_has_no_error() {
    let rum = case("rum");
    assert_same(change(rum, &["asc_car = asc_car + 2 * b_cost"]), change(rum, &["cost_car = cost_car + 2"]));
    let known = rum.predict(scenario(&["b_time = 0", "b_cost = b_time", "asc_car = 1"]));
    let (car, owners) = (&known.alternatives[2], super::mean(rum.column("owns").iter().copied()));
    assert_close(car.share.estimate, owners * 1_f64.exp() / (2.0 + 1_f64.exp()), 1e-12);
    assert_eq!(car.share.robust_std_error, Some(0.0));
    assert_close(car.change.unwrap().std_error.unwrap(), car.base.unwrap().std_error.unwrap(), 1e-6);
    assert!(known.notes[0].contains("`asc_car` from 0."));
}

#[test]
fn changes_without_a_meaning_are_refused() {
    for (name, options, cause) in [
        (
            "rum",
            options!(PredictOptions { surplus: Some("b_cost".into()), ..setting("b_time = 0") }),
            "surplus",
        ),
        ("rum", setting("b_time = 0 where income > 2"), "some rows"),
        ("rum", setting("b_time = b_time * income"), "cannot depend on `income`"),
        ("rum", setting("b_time = log(b_time)"), "finite"),
        ("nested", setting("public.lambda = 0"), "above 0"),
        ("nested", setting("public.lambda = 1.5"), "at most 1"),
        ("mixed", setting("b_time.sd = -1"), "at least 0"),
        ("mixed", setting("b_time = min(b_time, 0)"), "differs between people"),
        ("correlated", setting("b_cost = b_cost - 1"), "positive number"),
        ("correlated", setting("`corr(b_time, b_cost)` = 0"), "correlation"),
    ] {
        let error = predict(&case(name).fit, &case(name).table, &options).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}
