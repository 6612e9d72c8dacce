//! Weights after the fit: their scale changes nothing but log-likelihoods, and counts are repeated people.

use electio::analysis::{BootstrapOptions, ValidateOptions, bootstrap, validate, wtp};
use electio::{Column, Comparison, Contender, Reported, Table};
use serde_json::{Value, json};

use super::inference::tested;
use super::{Case, assert_close, case, merge, model, normal};

fn patched(mut patch: Value, data: &Value) -> Value {
    merge(&mut patch, json!({ "data": data }));
    patch
}

fn with_weights(table: &Table, weight: impl Fn(f64) -> f64) -> Table {
    let old = table.column("weight").unwrap().unwrap().numbers();
    table.with_column("weight", Column::from_numbers(old.iter().map(|&old| weight(old)).collect()))
}

/// The results of a logit that depend on the amount of evidence.
fn evidence(table: &Table, data: Value) -> Value {
    let added = json!({ "utility": { "bus": "asc_bus" }, "coefficients": { "asc_bus": {} } });
    let regret = json!({ "model": { "rule": "g-rrm" }, "coefficients": { "gamma": { "lower": 0.5 } } });
    let [logit, larger, regret] =
        [json!({}), added, regret].map(|patch| Case::on(table, model(patched(patch, &data))));
    let tests = [&larger, &regret].map(|other| tested(&logit, other, false).unwrap());
    assert!(tests[0].likelihood_ratio.is_some() && tests[1].vuong.is_some());
    let resampled = options!(BootstrapOptions { replicates: 5 });
    let held_out = options!(ValidateOptions { holdout: Some(0.3) });
    json!({
        "tests": tests,
        "shares": logit.fit.shares.as_ref().unwrap(),
        "forecast": logit.predict(Default::default()).alternatives,
        "wtp": wtp(&logit.fit, Some(table), ["b_time", "b_cost"], &Default::default()).unwrap().value,
        "validations": ([Default::default(), held_out].map(|options| validate(&logit.fit, table, &options).unwrap())),
        "bootstrap": bootstrap(&logit.fit, table, &resampled).unwrap(),
    })
}

/// The two have the same values, but for log-likelihoods, which differ by `factor`.
fn assert_same(found: &Value, expected: &Value, factor: f64, path: &str) {
    match expected {
        Value::Object(fields) => {
            fields
                .iter()
                .for_each(|(key, own)| assert_same(&found[key], own, factor, &format!("{path}/{key}")));
        }
        Value::Array(items) => {
            assert_eq!(found.as_array().unwrap().len(), items.len(), "{path}");
            items.iter().enumerate().for_each(|(i, own)| assert_same(&found[i], own, factor, path));
        }
        Value::Number(number) => {
            let expected =
                number.as_f64().unwrap() * if path.ends_with("/log_likelihood") { factor } else { 1.0 };
            let gap = found.as_f64().unwrap() - expected;
            assert!(gap.abs() <= 1e-4 * expected.abs() + 1e-7, "{path}: {found} is not {expected}");
        }
        _ => assert_eq!(found, expected, "{path}"),
    }
}

#[test]
fn the_scale_of_weights_changes_only_log_likelihoods() {
    let [given, scaled] = [1.0, 500.0].map(|factor| {
        evidence(&with_weights(&case("rum").table, |old| factor * old), json!({ "weight": "weight" }))
    });
    assert_same(&scaled, &given, 500.0, "");
}

#[test]
fn a_count_is_so_many_people() {
    let counted = with_weights(&case("rum").table, |old| 2.0 * old);
    let [ids, counts] = ["id", "weight"].map(|name| counted.column(name).unwrap().unwrap().numbers());
    let copies =
        |row: usize| (0..counts[row] as u32).map(move |copy| (row, 10.0 * ids[row] + f64::from(copy)));
    let (rows, ids): (Vec<usize>, Vec<f64>) = (0..counted.rows()).flat_map(copies).unzip();
    let repeated = counted.select_rows(&rows).with_column("id", Column::from_numbers(ids));
    let found = evidence(&counted, json!({ "weight": "weight", "counts": true }));
    assert_same(&found, &evidence(&repeated, json!({})), 1.0, "");
}

#[test]
fn a_comparison_of_mixed_models_does_not_depend_on_the_scale() {
    let compare = |weight: f64| {
        let spec = model(
            json!({ "data": { "weight": "weight" }, "coefficients": { "b_time": normal(-0.06, 0.05) } }),
        );
        let table = with_weights(&case("mixed").table, |_| weight);
        electio::compare(&[Contender { name: "model".into(), spec, table }], &[], Default::default()).unwrap()
    };
    let [given, scaled] = [1.0, 512.0].map(compare);
    let verdicts = |comparison: &Comparison| {
        let models = comparison.models.iter();
        let ranks: Vec<_> =
            models.map(|own| (own.bic_difference, own.bic_difference_error, own.within_error)).collect();
        json!({ "ranks": ranks, "tests": comparison.tests })
    };
    assert_same(&verdicts(&scaled), &verdicts(&given), 512.0, "");
    let gain = format!(">{:.2}<", given.models[3].fit.log_likelihood - given.models[0].fit.log_likelihood);
    assert!(scaled.report().to_html().contains(&gain));
}

#[test]
fn tests_take_the_unit_of_weights_from_the_data() {
    let table = with_weights(&case("rum").table, |_| 500.0);
    let fit = |patch: Value| Case::on(&table, model(patched(patch, &json!({ "weight": "weight" }))));
    let [mut logit, mut regret] = [json!({}), json!({ "model": { "rule": "rrm" } })].map(fit);
    let expected = tested(&logit, &regret, false).unwrap();
    (logit.fit.weight_unit, regret.fit.weight_unit) = (1.0, 1.0);
    assert_eq!(tested(&logit, &regret, false).unwrap(), expected);

    let counted = fit(json!({ "data": { "counts": true } }));
    assert!(tested(&logit, &counted, false).unwrap_err().message().contains("stands for one person"));
}

#[test]
fn many_covariate_patterns_keep_their_weights() {
    let spec = |covariates: [&str; 2], patch: Value| {
        let mut all = json!({
            "data": { "weight": "w" },
            "variables": { "w": "1 + 5 * young" },
            "coefficients": { "b_time": { "covariates": covariates, "start": { "value": -0.03, "age": -0.01, "young": -0.06 } } },
            "simulate": { "persons": 5000, "tasks": 1, "columns": {
                "age": "uniform(0, 1) per person", "young": "bernoulli(0.3) per person" } },
        });
        merge(&mut all, patch);
        model(all)
    };
    let table = electio::simulate(&spec(["age", "young"], json!({})), None, 1).unwrap().table;
    let random = json!({ "coefficients": { "b_cost": {
        "distribution": "negative-lognormal", "start": null, "fixed": { "log_mean": -1.2, "log_sd": 0.001 } } } });
    for (covariates, patch) in
        [(["age", "young"], json!({})), (["young", "age"], json!({})), (["age", "young"], random)]
    {
        let case = Case::on(&table, spec(covariates, patch));
        let cost = case.fit.parameter("b_cost").map_or(-(-1.2_f64).exp(), |cost| cost.estimate);
        let mut ratios = Vec::new();
        for (age, young) in case.column("age").iter().zip(case.column("young")) {
            let time =
                case.value("b_time") + age * case.value("b_time.age") + young * case.value("b_time.young");
            ratios.extend(std::iter::repeat_n(time / cost, 1 + 5 * *young as usize));
        }
        ratios.sort_by(f64::total_cmp);
        let found = wtp(&case.fit, Some(&table), ["b_time", "b_cost"], &Default::default()).unwrap();
        for quantile in &found.quantiles {
            assert_close(
                quantile.value.estimate,
                ratios[(quantile.share * ratios.len() as f64) as usize],
                2e-3,
            );
        }
        assert_close(found.mean.unwrap().estimate, super::mean(ratios), 1e-5);
        let [lower, upper] = found.krinsky_robb.unwrap();
        assert_close(upper - lower, 3.92 * found.value.robust_std_error.unwrap(), 0.1);
    }
}
