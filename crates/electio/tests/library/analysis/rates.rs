//! The willingness to pay where a ratio of coefficients is not it, against slopes written out.

use electio::analysis::{PredictOptions, Wtp, derive, predict, wtp};
use serde_json::{Value, json};

use super::{Case, assert_close, case, normal};

pub(super) const MODES: [&str; 3] = ["train", "bus", "car"];

pub(super) fn with_utility(utility: &str, coefficients: Value) -> Case {
    Case::new(json!({ "utility": { "all": utility }, "coefficients": coefficients }))
}

pub(super) fn ratio(case: &Case, pair: [&str; 2]) -> electio::Result<Wtp> {
    wtp(&case.fit, Some(&case.table), pair, &Default::default())
}

/// Checks the quantiles of the value of time against those of `rate` on each row and available mode.
#[track_caller]
pub(super) fn assert_rates(case: &Case, rate: impl Fn(usize, &str) -> f64) -> Wtp {
    let found = ratio(case, ["b_time", "b_cost"]).unwrap();
    let cells = (0..case.table.rows()).flat_map(|row| MODES.map(|mode| (row, mode)));
    let offered = cells.filter(|&(row, mode)| mode != "car" || case.column("owns")[row] == 1.0);
    let mut rates: Vec<f64> = offered.map(|(row, mode)| rate(row, mode)).collect();
    rates.sort_by(f64::total_cmp);
    for quantile in &found.substitution[0].quantiles {
        let place = quantile.share * rates.len() as f64;
        let expected = (rates[(place - 1e-6) as usize] + rates[(place + 1e-6) as usize]) / 2.0;
        assert_close(quantile.value.estimate, expected, 1e-6);
    }
    found
}

pub(super) fn time(case: &Case, row: usize, mode: &str) -> f64 {
    case.column(&format!("time_{mode}"))[row]
}

#[test]
fn a_box_cox_term_has_the_slope_of_its_power() {
    let case = case("box-cox");
    let (b, power) = (case.value("b_time") / case.value("b_cost"), case.value("power"));
    let found = assert_rates(case, |row, mode| b * time(case, row, mode).powf(power - 1.0));
    assert!(found.to_string().starts_with("Willingness to pay") && found.notes[0].contains("boxcox("));
    // The median trip takes 30 minutes.
    let expected =
        derive(&case.fit, &["b_time / b_cost * 30 ^ (power - 1)".into()], 1).unwrap().values[0].value;
    assert_close(found.substitution[0].median.std_error.unwrap(), expected.std_error.unwrap(), 1e-3);
}

#[test]
fn logarithms_and_divisors_are_passed_through() {
    let starts = json!({ "b_time": { "start": -1.5 }, "b_cost": { "start": -1 } });
    let case = with_utility("b_time * log(time_{alt}) + b_cost * cost_{alt} / income", starts);
    let b = case.value("b_time") / case.value("b_cost");
    assert_rates(&case, |row, mode| b * case.column("income")[row] / time(&case, row, mode));
}

#[test]
fn an_interaction_adds_to_the_slope() {
    let utility = "b_time * time_{alt} + (b_cost + b_rich * income) * cost_{alt}";
    let case = with_utility(utility, json!({ "b_rich": { "start": 0.02 } }));
    let cost = |row: usize| case.value("b_cost") + case.value("b_rich") * case.column("income")[row];
    assert_rates(&case, |row, _| case.value("b_time") / cost(row));
}

#[test]
fn under_regret_each_term_of_an_attribute_has_its_own_slope() {
    let case = Case::new(json!({
        "model": { "rule": "rrm" },
        "utility": { "all": "b_time * log(time_{alt}) + (b_cost + b_rich * income) * cost_{alt}" },
        "coefficients": { "b_time": { "start": -1 }, "b_rich": { "start": 0.02 } },
    }));
    assert_rates(&case, |row, mode| {
        let pull = |b: f64, x: &dyn Fn(&str) -> f64| {
            let rivals = MODES
                .iter()
                .filter(|&&other| other != mode && (other != "car" || case.column("owns")[row] == 1.0));
            b * rivals.map(|other| 1.0 / (1.0 + (-b * (x(other) - x(mode))).exp())).sum::<f64>()
        };
        let cost = |mode: &str| case.column(&format!("cost_{mode}"))[row];
        let above = pull(case.value("b_time"), &|mode| time(&case, row, mode).ln()) / time(&case, row, mode);
        above
            / (pull(case.value("b_cost"), &cost)
                + pull(case.value("b_rich") * case.column("income")[row], &cost))
    });
}

#[test]
fn a_random_coefficient_gives_the_rate_its_distribution() {
    let case = Case::new(json!({
        "utility": { "all": "b_time * time_{alt} + b_cost * cost_{alt} + b_square * cost_{alt} ^ 2" },
        "coefficients": { "b_time": normal(-0.06, 0.05), "b_square": { "fixed": 0 } },
    }));
    // The added term is 0, so the rate is the ratio.
    let found = ratio(&case, ["b_time", "b_cost"]).unwrap();
    let spread = case.value("b_time.sd") / case.value("b_cost").abs();
    for (rate, ratio) in found.substitution[0].quantiles.iter().zip(&found.quantiles) {
        assert!((rate.value.estimate - ratio.value.estimate).abs() < 0.01 * spread, "{rate:?} {ratio:?}");
    }
    assert!(ratio(&case, ["b_time.mean", "b_cost"]).unwrap().notes[0].contains("need not be"));
}

#[test]
fn a_rate_that_many_cases_share_has_its_own_error() {
    // Under pure regret each rate is the ratio times one of a few fractions.
    let found = ratio(case("p-rrm"), ["b_time", "b_cost"]).unwrap();
    let relative = |value: &electio::analysis::Quantity| value.std_error.unwrap() / value.estimate;
    for quantile in found.substitution.iter().flat_map(|rate| &rate.quantiles) {
        assert_close(relative(&quantile.value), relative(&found.value), 1e-3);
    }
}

#[test]
fn a_switch_gives_the_same_rate_however_it_is_written() {
    let [product, comparison] = ["owns", "(owns == 1)"].map(|switch| {
        let utility = format!("b_time * time_{{alt}} + b_cost * cost_{{alt}} * {switch}");
        let case = Case::new(json!({ "model": { "rule": "rrm" }, "utility": { "all": utility } }));
        ratio(&case, ["b_time", "b_cost"]).unwrap()
    });
    assert_eq!(product, comparison);
}

#[test]
fn segments_and_a_common_scale_leave_the_ratio_right() {
    let utility = "(b_time * owns + b_other * (1 - owns)) * time_{alt} / 60 + b_cost * cost_{alt}";
    let segments = with_utility(utility, json!({ "b_time": { "start": -4 }, "b_other": { "start": -2 } }));
    let utility = "scale * (b_time * time_{alt} + b_cost * cost_{alt})";
    for case in [segments, with_utility(utility, json!({ "scale": { "fixed": 1.5 } }))] {
        let found = ratio(&case, ["b_time", "b_cost"]).unwrap();
        assert!(found.substitution.is_empty() && found.notes.is_empty(), "{found}");
        assert_close(found.value.estimate, case.value("b_time") / case.value("b_cost"), 1e-12);
    }
}

#[test]
fn a_ratio_without_a_rate_is_refused() {
    let error = ratio(case("products"), ["w_time", "scale"]).unwrap_err().to_string();
    assert!(error.contains("`w_time` is in money already"), "{error}");
    let case = Case::new(json!({
        "utility": { "all": "b_time * boxcox(time_{alt} + wait_{alt}, power) + b_cost * cost_{alt}" },
        "coefficients": { "b_time": { "start": -0.3 }, "power": { "start": 0.6 } },
        "simulate": { "columns": { "wait_{alt}": "uniform(0, 20)" } },
    }));
    let error = ratio(&case, ["b_time", "b_cost"]).unwrap_err().to_string();
    assert!(error.contains("no single column") && error.contains("derive"), "{error}");
}

#[test]
fn surplus_is_refused_for_the_logarithm_of_a_price() {
    let case = with_utility("b_time * time_{alt} + b_cost * log(cost_{alt})", json!({}));
    let options = options!(PredictOptions { surplus: Some("b_cost".into()) });
    let error = predict(&case.fit, &case.table, &options).unwrap_err().to_string();
    assert!(error.contains("multiplies `log(cost_train)`"), "{error}");
}
