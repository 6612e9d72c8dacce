//! What follows a fit, on simulated data from the whole family of models.

mod by_task;
mod calibration;
mod elasticities;
mod forecasts;
mod functions;
mod inference;
mod intervals;
mod money;
mod nesting;
mod parameter_changes;
mod rates;
mod ratios;
mod weights;

use std::sync::LazyLock;

use electio::analysis::{PredictOptions, Prediction, Scenario, predict};
use electio::{Fit, Spec, Table};
use serde_json::{Value, json};

/// A model, its simulated data and its fit.
struct Case {
    spec: Spec,
    table: Table,
    fit: Fit,
}

pub fn merge(into: &mut Value, patch: Value) {
    match (into, patch) {
        (Value::Object(into), Value::Object(patch)) => {
            for (key, value) in patch {
                if value.is_null() {
                    into.shift_remove(&key);
                } else {
                    merge(into.entry(key).or_insert(Value::Null), value);
                }
            }
        }
        (into, patch) => *into = patch,
    }
}

/// A logit of three modes, with some keys replaced. A null removes one.
fn model(patch: Value) -> Spec {
    let mut model = json!({
        "data": { "choice": "choice", "person": "id" },
        "alternatives": { "train": {}, "bus": {}, "car": { "available": "owns" } },
        "utility": { "all": "b_time * time_{alt} + b_cost * cost_{alt}", "car": "asc_car" },
        "coefficients": { "b_time": { "start": -0.06 }, "b_cost": { "start": -0.3 }, "asc_car": { "start": 0.4 } },
        "simulate": { "persons": 300, "tasks": 8, "columns": {
            "time_{alt}": "levels(10, 20, 30, 45, 60)",
            "cost_{alt}": "uniform(1, 10)",
            "owns": "bernoulli(0.8) per person",
            "income": "levels(2, 3, 5) per person",
            "region": "levels(north, south, east) per person",
            "weight": "levels(0.5, 1, 2) per person",
        } },
    });
    merge(&mut model, patch);
    Spec::from_json(model).unwrap()
}

impl Case {
    fn new(patch: Value) -> Self {
        let spec = model(patch);
        Self::on(&electio::simulate(&spec, None, 1).unwrap().table, spec)
    }

    fn on(table: &Table, spec: Spec) -> Self {
        let fit = electio::estimate(&spec, table, Default::default()).unwrap();
        fit.ensure_converged().unwrap();
        Self { spec, table: table.clone(), fit }
    }

    fn value(&self, name: &str) -> f64 {
        self.fit.parameter(name).unwrap().estimate
    }

    fn column(&self, name: &str) -> &[f64] {
        self.table.column(name).unwrap().unwrap().numbers()
    }

    fn predict(&self, options: PredictOptions) -> Prediction {
        predict(&self.fit, &self.table, &options).unwrap()
    }

    /// Each task's probability of one alternative.
    fn probabilities(&self, alternative: &str) -> Vec<f64> {
        let table = self.predict(options!(PredictOptions { probabilities: true })).probabilities;
        table.unwrap().column(&format!("p_{alternative}")).unwrap().unwrap().numbers().to_vec()
    }
}

fn without(table: &Table, dropped: &[&str]) -> Table {
    let kept = table.names().iter().filter(|name| !dropped.contains(&name.as_str()));
    let columns = kept.map(|name| (name.clone(), table.column(name).unwrap().unwrap().clone()));
    Table::from_columns("new data", columns.collect()).unwrap()
}

fn setting(assignment: &str) -> PredictOptions {
    let scenario = options!(Scenario { set: vec![assignment.to_owned()] });
    options!(PredictOptions { scenario })
}

fn normal(mean: f64, sd: f64) -> Value {
    json!({ "distribution": "normal", "start": { "mean": mean, "sd": sd } })
}

fn lognormal_cost() -> Value {
    json!({ "distribution": "negative-lognormal", "start": { "log_mean": -1.2, "log_sd": 0.6 } })
}

static FAMILY: LazyLock<Vec<(&str, Case)>> = LazyLock::new(|| {
    let rule = |rule: &str| json!({ "model": { "rule": rule } });
    let patches = [
        ("rum", json!({})),
        ("rrm", rule("rrm")),
        ("p-rrm", rule("p-rrm")),
        ("mu-rrm", json!({ "model": { "rule": "mu-rrm" }, "coefficients": { "mu": { "start": 0.7 } } })),
        ("g-rrm", json!({ "model": { "rule": "g-rrm" }, "coefficients": { "gamma": { "start": 0.4 } } })),
        (
            "nested",
            json!({ "nests": { "public": ["train", "bus"] }, "coefficients": { "public.lambda": { "start": 0.6 } } }),
        ),
        (
            "mixed",
            json!({ "coefficients": { "b_time": normal(-0.06, 0.05) }, "draws": { "kind": "mlhs", "count": 64 } }),
        ),
        (
            "mixed rrm",
            json!({ "coefficients": { "b_time": normal(-0.06, 0.05) }, "model": { "rule": "rrm" } }),
        ),
        (
            "correlated",
            json!({
                "coefficients": { "b_time": normal(-0.06, 0.05), "b_cost": {
                    "distribution": "negative-lognormal", "start": { "log_mean": -1.2, "cholesky": [0.4, 0.5] } } },
                "model": { "correlated": [["b_time", "b_cost"]] },
            }),
        ),
        (
            "box-cox",
            json!({
                "utility": { "all": "b_time * boxcox(time_{alt}, power) + b_cost * cost_{alt}" },
                "coefficients": { "b_time": { "start": -0.3 }, "power": { "start": 0.5 } },
            }),
        ),
        (
            "products",
            json!({
                "utility": { "all": "scale * (w_time * time_{alt} - cost_{alt})" },
                "coefficients": { "b_time": null, "b_cost": null, "scale": { "start": 0.3 }, "w_time": { "start": -0.2 } },
            }),
        ),
        (
            "classes",
            json!({
                "coefficients": { "b_time": { "start": [-0.12, -0.02] }, "b_cost": { "start": [-0.1, -0.5] }, "g": { "start": 0.1 } },
                "classes": [{ "name": "hurried" }, { "name": "thrifty", "rule": "rrm", "membership": "g * income" }],
            }),
        ),
        (
            "covariates",
            json!({
                "data": { "weight": "weight" },
                "variables": { "burden": "log(cost_car / income)" },
                "utility": { "car": "asc_car + b_burden * burden + b_region * dummies(region, 'north')" },
                "coefficients": {
                    "b_time": { "covariates": ["income"], "start": { "value": -0.03, "income": -0.01 } },
                    "b_burden": { "start": -0.3 }, "b_region": { "start": 0.5 },
                },
            }),
        ),
        (
            "long",
            json!({
                "data": { "task": "task", "alternative": "mode" },
                "utility": { "all": "b_time * time + b_cost * cost", "car": "asc_car + b_income * income" },
                "coefficients": { "b_income": { "start": 0.1 } },
                "simulate": { "columns": { "time_{alt}": null, "cost_{alt}": null, "time": "uniform(10, 60)", "cost": "uniform(1, 10)" } },
            }),
        ),
    ];
    patches.into_iter().map(|(name, patch)| (name, Case::new(patch))).collect()
});

fn case(name: &str) -> &'static Case {
    &FAMILY.iter().find(|(own, _)| *own == name).unwrap().1
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, share: f64) {
    assert!((found - expected).abs() <= share * expected.abs(), "{found} is not {expected}");
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}
