//! Elasticities against differences of scenarios, and against closed forms.

use electio::analysis::{Effect, ElasticityOptions, PredictOptions, elasticities};
use serde_json::json;

use super::{Case, FAMILY, assert_close, case, mean, setting};

fn effects(case: &Case, column: &str) -> Vec<Effect> {
    let options = options!(ElasticityOptions { columns: vec![column.into()] });
    elasticities(&case.fit, &case.table, &options).unwrap().effects
}

#[test]
fn they_agree_with_differences_of_predictions_for_every_model() {
    for (name, case) in FAMILY.iter() {
        let columns: &[&str] = match *name {
            "long" => &["cost", "income"],
            "covariates" | "classes" => &["cost_car", "income"],
            _ => &["time_car"],
        };
        for column in columns {
            for effects in effects(case, column).chunks(3) {
                let rows =
                    effects[0].of.as_ref().map(|of| format!(" where mode == '{of}'")).unwrap_or_default();
                let predict = |change: &str| {
                    let options = setting(&format!("{column} = {column} {change}{rows}"));
                    case.predict(options!(PredictOptions { shares_only: true, ..options })).alternatives
                };
                let [less, more, lower, higher] = ["* 0.999", "* 1.001", "- 0.001", "+ 0.001"].map(predict);
                for (j, effect) in effects.iter().enumerate() {
                    let elasticity = (more[j].share.estimate - less[j].share.estimate)
                        / 0.002
                        / more[j].base.unwrap().estimate;
                    let slope = (higher[j].share.estimate - lower[j].share.estimate) / 0.002;
                    // Pure regret has kinks, at which a difference is good to first order only.
                    let share = if *name == "p-rrm" { 1e-3 } else { 1e-5 };
                    assert_close(effect.elasticity.estimate, elasticity, share);
                    assert_close(effect.marginal_effect.estimate, slope, share);
                    assert!(effect.elasticity.robust_std_error.unwrap() > 0.0, "{name}");
                }
            }
        }
    }
}

#[test]
fn logit_has_the_textbook_elasticities() {
    let case = case("rum");
    let (b, x, car, bus) =
        (case.value("b_cost"), case.column("cost_car"), case.probabilities("car"), case.probabilities("bus"));
    let found = effects(case, "cost_car");
    let direct = mean((0..x.len()).map(|n| car[n] * b * x[n] * (1.0 - car[n]))) / mean(car.clone());
    let cross = mean((0..x.len()).map(|n| -bus[n] * b * x[n] * car[n])) / mean(bus);
    assert_close(found[2].elasticity.estimate, direct, 1e-7);
    assert_close(found[1].elasticity.estimate, cross, 1e-7);
    assert_close(found[2].marginal_effect.estimate, mean(car.iter().map(|p| b * p * (1.0 - p))), 1e-7);
    assert_eq!(found.iter().map(|effect| effect.direct).collect::<Vec<_>>(), [false, false, true]);
}

#[test]
fn regret_has_the_elasticity_of_its_formula() {
    let case = case("rrm");
    let (b, modes) = (case.value("b_cost"), ["train", "bus", "car"]);
    let (x, p) =
        (modes.map(|mode| case.column(&format!("cost_{mode}"))), modes.map(|mode| case.probabilities(mode)));
    let logistic = |z: f64| 1.0 / (1.0 + (-z).exp());
    let slope = |n: usize| {
        // The train's cost enters its own regret against each rival, and each rival's against it.
        let rivals = (1..3).filter(|&j| p[j][n] > 0.0);
        let own: f64 = rivals.clone().map(|j| b * logistic(b * (x[j][n] - x[0][n]))).sum();
        let others: f64 = rivals.map(|j| -p[j][n] * b * logistic(b * (x[0][n] - x[j][n]))).sum();
        p[0][n] * (own * (1.0 - p[0][n]) - others)
    };
    let expected = mean((0..p[0].len()).map(|n| slope(n) * x[0][n])) / mean(p[0].clone());
    assert_close(effects(case, "cost_train")[0].elasticity.estimate, expected, 1e-7);
}

#[test]
fn values_on_a_threshold_do_not_jump() {
    let case = Case::new(json!({
        "variables": { "time_bus": "time_bus * (time_bus >= 20)" },
        "utility": {
            "all": "b_time * time_{alt} + b_cost * cost_{alt} + b_long * (time_{alt} > 30)",
            "car": "asc_car + b_level * dummies(time_car, 10)",
        },
        "coefficients": { "b_long": { "start": -0.5 }, "b_level": { "start": 0.2 } },
    }));
    for (j, mode) in ["train", "bus", "car"].into_iter().enumerate() {
        let (b, x, p) =
            (case.value("b_time"), case.column(&format!("time_{mode}")), case.probabilities(mode));
        let counts = |n: &usize| mode != "bus" || x[*n] >= 20.0;
        let sum: f64 = (0..x.len()).filter(counts).map(|n| p[n] * b * x[n] * (1.0 - p[n])).sum();
        assert_close(
            effects(&case, &format!("time_{mode}"))[j].elasticity.estimate,
            sum / p.iter().sum::<f64>(),
            1e-6,
        );
    }
}

#[test]
fn a_root_of_zero_is_left_where_it_is() {
    let case = Case::new(json!({
        "utility": { "all": "b_time * sqrt(time_{alt}) + b_cost * cost_{alt}" },
        "simulate": { "columns": { "time_{alt}": "levels(0, 20, 60)" } },
    }));
    let (b, x, p) = (case.value("b_time"), case.column("time_bus"), case.probabilities("bus"));
    let expected = mean((0..x.len()).map(|n| p[n] * b * x[n].sqrt() / 2.0 * (1.0 - p[n]))) / mean(p);
    assert_close(effects(&case, "time_bus")[1].elasticity.estimate, expected, 1e-6);
}

#[test]
fn a_column_without_a_slope_is_refused() {
    let case = case("covariates");
    for (column, words) in
        [("region", "only comparisons"), ("burden", "is a variable"), ("cost_cra", "cost_car")]
    {
        let options = options!(ElasticityOptions { columns: vec![column.into()] });
        let error = elasticities(&case.fit, &case.table, &options).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_mixed_model_has_the_mean_of_both_slopes_at_a_kink() {
    let case = Case::new(json!({
        "utility": { "all": "b_time * max(time_{alt}, 30) + b_cost * cost_{alt}" },
        "coefficients": { "b_time": super::normal(-0.06, 0.05) },
    }));
    let share = |change: &str| {
        let options = options!(PredictOptions {
            shares_only: true,
            ..setting(&format!("time_bus = time_bus {change}"))
        });
        case.predict(options).alternatives[1].share.estimate
    };
    let expected = (share("+ 0.003") - share("- 0.003")) / 0.006;
    assert_close(effects(&case, "time_bus")[1].marginal_effect.estimate, expected, 1e-5);
}
