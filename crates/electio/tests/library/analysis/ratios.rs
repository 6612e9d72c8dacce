//! Willingness to pay, functions of the parameters, and the measures of regret.

use electio::analysis::{Wtp, derive, profundity, wtp};
use serde_json::json;

use super::{Case, FAMILY, assert_close, case, lognormal_cost, mean, normal};

fn value_of_time(case: &Case) -> Wtp {
    wtp(&case.fit, Some(&case.table), ["b_time", "b_cost"], &Default::default()).unwrap()
}

fn derived(case: &Case, expression: &str) -> electio::analysis::Quantity {
    derive(&case.fit, &[expression.into()], 1).unwrap().values[0].value
}

#[test]
fn every_model_has_a_ratio_with_errors() {
    for (name, case) in FAMILY.iter().filter(|(name, _)| *name != "products") {
        let found = value_of_time(case);
        let ([lower, upper], error) = (found.krinsky_robb.unwrap(), found.value.robust_std_error.unwrap());
        assert!(lower < found.value.estimate && found.value.estimate < upper, "{name}");
        // The ratio in a class with little regard for cost is far from normal.
        if *name != "classes" {
            assert_close(upper - lower, 3.92 * error, 0.2);
        }
        assert_eq!(
            found.substitution.is_empty(),
            case.fit.compared.is_empty() && *name != "box-cox" && *name != "covariates",
            "{name}"
        );
    }
}

#[test]
fn a_ratio_has_the_error_of_willingness_to_pay_space() {
    let direct = case("products");
    let found = value_of_time(&Case::on(&direct.table, case("rum").spec.clone())).value;
    let expected = direct.fit.parameter("w_time").unwrap();
    assert_close(found.estimate, -expected.estimate, 1e-6);
    assert_close(found.std_error.unwrap(), expected.std_error.unwrap(), 1e-5);
    assert_close(found.robust_std_error.unwrap(), expected.robust_std_error.unwrap(), 1e-5);
}

#[test]
fn quantiles_of_a_normal_over_a_number_are_known() {
    let (case, found) = (case("mixed"), value_of_time(case("mixed")));
    for (quantile, z) in found.quantiles.iter().zip([-1.644854, -0.674490, 0.0, 0.674490, 1.644854]) {
        let expected = derived(case, &format!("(b_time.mean - ({z}) * b_time.sd) / b_cost"));
        assert_close(quantile.value.estimate, expected.estimate, 2e-3);
        assert_close(quantile.value.std_error.unwrap(), expected.std_error.unwrap(), 0.02);
    }
    assert_eq!(
        (found.statistic, found.value),
        (electio::analysis::Statistic::Median, found.quantiles[2].value)
    );
    assert_close(found.mean.unwrap().estimate, case.value("b_time.mean") / case.value("b_cost"), 1e-12);
}

#[test]
fn quantiles_allow_for_denominators_that_cross_zero() {
    use electio_numerics::normal::{cdf, quantile};
    let case = Case::new(json!({
        "utility": { "all": "b_time * time_{alt} + b_cost * cost_{alt} + b_square * cost_{alt} ^ 2" },
        "coefficients": { "b_cost": normal(-0.3, 0.25), "b_square": { "fixed": 0 } },
    }));
    // The added term is 0, so the rate is the ratio. Its lowest values are those of the costs just above 0.
    let found = value_of_time(&case);
    let t = case.value("b_cost.mean") / case.value("b_cost.sd");
    let density = |z: f64| (-z * z / 2.0).exp();
    for (ratio, rate) in found.quantiles.iter().zip(&found.substitution[0].quantiles) {
        let z = quantile((cdf(-t) + ratio.share).fract());
        let z = format!("({z}) - {} * (b_cost.mean / b_cost.sd - ({t}))", density(t) / density(z));
        let expected = derived(&case, &format!("b_time / (b_cost.mean + b_cost.sd * ({z}))"));
        // The rate has fewer draws, and few of them in its tails.
        let is_tail = (ratio.share - 0.5).abs() > 0.4;
        for (found, tolerance) in [(ratio.value, 0.02), (rate.value, if is_tail { 0.1 } else { 0.02 })] {
            assert_close(found.estimate, expected.estimate, 0.01);
            assert_close(found.std_error.unwrap(), expected.std_error.unwrap(), tolerance);
            assert_close(found.robust_std_error.unwrap(), expected.robust_std_error.unwrap(), tolerance);
        }
    }
}

#[test]
fn a_vague_mu_is_not_stepped_past_its_limit() {
    let mut case = Case::new(json!({
        "model": { "rule": "mu-rrm" },
        "coefficients": { "b_cost": normal(-0.3, 0.25), "mu": { "start": 2 } },
    }));
    let p = case.fit.solution.names.iter().position(|name| name == "mu").unwrap();
    let mu = case.fit.solution.values[p];
    let quartile_at = |case: &mut Case, value: f64| {
        (case.fit.solution.values[p], case.fit.parameters[p].estimate) = (value, value);
        value_of_time(case).substitution[0].quantiles[1].value
    };
    let [below, above, before] = [0.9, 1.1, 1.0].map(|factor| quartile_at(&mut case, factor * mu));
    // Half of this further error would take μ below 0.
    let further = 2.5 * mu;
    case.fit.solution.robust_covariance[p][p] += further * further;
    let expected =
        before.robust_std_error.unwrap().hypot(further * (above.estimate - below.estimate) / (0.2 * mu));
    assert_close(quartile_at(&mut case, mu).robust_std_error.unwrap(), expected, 0.1);
}

#[test]
fn the_mean_is_exact_where_it_exists() {
    let correlated = case("correlated");
    let formula = "-(b_time.mean - `corr(b_time, b_cost)` * b_time.sd * b_cost.log_sd) * exp(b_cost.log_sd ^ 2 / 2 - b_cost.log_mean)";
    let (found, expected) = (value_of_time(correlated).mean.unwrap(), derived(correlated, formula));
    assert_close(found.estimate, expected.estimate, 1e-9);
    assert_close(found.std_error.unwrap(), expected.std_error.unwrap(), 1e-5);

    for (distribution, density) in
        [("uniform", (|_| 1.0) as fn(f64) -> f64), ("triangular", |u| 2.0 * (1.0 - u.abs()))]
    {
        let case = Case::new(
            json!({ "coefficients": { "b_cost": { "distribution": distribution, "start": null, "fixed": { "mean": -0.3, "spread": 0.2 } } } }),
        );
        let points = (0..10_000).map(|i| (f64::from(i) + 0.5) / 5000.0 - 1.0);
        let expected = mean(points.map(|u| density(u) * case.value("b_time") / (-0.3 + 0.2 * u)));
        assert_close(value_of_time(&case).mean.unwrap().estimate, expected, 1e-6);
    }
    let lognormal = Case::new(json!({ "coefficients": { "b_cost": lognormal_cost() } }));
    assert_close(
        value_of_time(&lognormal).value.estimate,
        derived(&lognormal, "-b_time / exp(b_cost.log_mean)").estimate,
        1e-4,
    );

    let found = value_of_time(&Case::new(json!({ "coefficients": { "b_cost": normal(-0.3, 0.2) } })));
    assert!(found.mean.is_none() && found.notes[0].contains("does not exist"));
}

#[test]
fn covariates_and_classes_are_averaged_over_people() {
    let shifted = case("covariates");
    let (income, weight) = (shifted.column("income"), shifted.column("weight"));
    let income = mean(income.iter().zip(weight).map(|(x, w)| x * w)) / mean(weight.to_vec());
    let expected =
        (shifted.value("b_time") + income * shifted.value("b_time.income")) / shifted.value("b_cost");
    assert_close(value_of_time(shifted).value.estimate, expected, 1e-9);

    let (classes, found) = (case("classes"), value_of_time(case("classes")));
    let within =
        |name: &str| classes.value(&format!("{name}.b_time")) / classes.value(&format!("{name}.b_cost"));
    assert_close(found.classes[1].value.estimate, within("thrifty"), 1e-9);
    assert_close(
        found.value.estimate,
        classes.fit.classes.iter().map(|class| class.share * within(&class.name)).sum(),
        1e-9,
    );
}

#[test]
fn functions_of_correlated_parameters_have_their_reported_errors() {
    let case = case("correlated");
    for parameter in &case.fit.parameters {
        let found = derived(case, &format!("`{}`", parameter.name));
        assert_close(found.estimate, parameter.estimate, 1e-12);
        assert_close(found.robust_std_error.unwrap(), parameter.robust_std_error.unwrap(), 1e-6);
    }
}

/// A rival's lead in one attribute, times its coefficient over μ, if the rival is available.
fn leads(case: &Case, attribute: &str, [own, rival]: [&str; 2], row: usize) -> Option<f64> {
    let x = |mode: &str| case.column(&format!("{attribute}_{mode}"))[row];
    let lead = case.value(&format!("b_{attribute}")) * (x(rival) - x(own)) / case.value("mu");
    (rival != "car" || case.column("owns")[row] == 1.0).then_some(lead)
}

#[test]
fn regret_has_a_rate_of_substitution_for_each_choice_set() {
    let case = case("mu-rrm");
    let slope = |attribute: &str, row: usize| {
        let leads =
            ["bus", "car"].into_iter().filter_map(|rival| leads(case, attribute, ["train", rival], row));
        case.value(&format!("b_{attribute}")) * leads.map(|z| 1.0 / (1.0 + (-z).exp())).sum::<f64>()
    };
    let mut rates: Vec<f64> = (0..2400).map(|row| slope("time", row) / slope("cost", row)).collect();
    rates.sort_by(f64::total_cmp);
    let found = value_of_time(case);
    assert_close(found.value.estimate, case.value("b_time") / case.value("b_cost"), 1e-12);
    assert_eq!(found.substitution[1].alternative.as_deref(), Some("train"));
    assert_close(found.substitution[1].median.estimate, (rates[1199] + rates[1200]) / 2.0, 1e-6);
}

#[test]
fn profundity_follows_its_definition() {
    let of = |case: &Case| profundity(&case.fit, &case.table, None).unwrap().attributes[0].value.estimate;
    let pairs = (0..2400)
        .flat_map(|row| [["train", "bus"], ["train", "car"], ["bus", "car"]].map(|pair| (pair, row)));
    let leads =
        pairs.filter_map(|(pair, row)| leads(case("mu-rrm"), "time", pair, row)).filter(|&z| z != 0.0);
    assert_close(of(case("mu-rrm")), mean(leads.map(|z| ((z.exp() - 1.0) / (z.exp() + 1.0)).abs())), 1e-9);
    assert_close(of(case("p-rrm")), 1.0, 1e-9);
}
