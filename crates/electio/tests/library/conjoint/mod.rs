//! Conjoint studies on simulated data: attributes, opt-outs, part-worths, markets, classes and groups.

mod attributes;
mod bootstrap;
mod by_hand;
mod classes;
mod groups;
mod market;
mod partworths;

use electio::analysis::{MarketOptions, Partworths, Prediction};
use electio::{Fit, Spec, Table};
use serde_json::{Value, json};

use crate::analysis::merge;
use crate::design::table;

const PRODUCTS: &str = "name,brand,wifi,price\nOurs,Bolt,yes,3\nTheirs,Crest,no,1.5\nOld,Acme,no,1";

/// Two products and an opt-out, with some keys replaced. A null removes one.
fn model(patch: Value) -> electio::Result<Spec> {
    let mut model = json!({
        "data": { "choice": "choice", "person": "id" },
        "alternatives": { "a": {}, "b": {}, "none": { "opt_out": true } },
        "attributes": {
            "brand": { "values": "brand_{alt}", "levels": ["Acme", "Bolt", "Crest"], "start": { "Bolt": 0.8, "Crest": -0.5 } },
            "wifi": { "values": "wifi_{alt}", "levels": { "0": "no", "1": "yes" }, "label": "Wi-Fi", "start": 0.9 },
            "price": { "values": "price_{alt}", "price": true, "start": -0.6 },
        },
        "utility": { "none": "asc_none" },
        "coefficients": { "asc_none": { "start": -1 } },
        "simulate": { "persons": 400, "tasks": 8, "columns": {
            "brand_{alt}": "levels(Acme, Bolt, Crest)",
            "wifi_{alt}": "bernoulli(0.5)",
            "price_{alt}": "levels(1, 2, 3, 5)",
            "young": "bernoulli(0.4) per person",
            "region": "levels(north, south, east) per person",
            "weight": "levels(0.5, 1, 3) per person",
        } },
    });
    merge(&mut model, patch);
    Spec::from_json(model)
}

/// Wi-Fi is normal, and worth more to the young.
fn mixed() -> Value {
    json!({
        "data": { "weight": "weight" },
        "attributes": { "wifi": { "distribution": "normal", "covariates": ["young"], "start": { "mean": 0.6, "sd": 1.2, "young": 0.8 } } },
    })
}

/// The young are more often in the second class, which minds Wi-Fi and not the price.
fn classes() -> Value {
    json!({
        "attributes": { "wifi": { "start": [0.2, 2.5] }, "price": { "start": [-1.2, -0.3] } },
        "coefficients": { "g": { "start": -1 }, "g_young": { "start": 1.5 } },
        "classes": [{}, { "membership": "g + g_young * young" }],
    })
}

/// The same study with a row for each alternative.
fn long() -> Value {
    json!({
        "data": { "task": "task", "alternative": "alt" },
        "attributes": { "brand": { "values": null }, "wifi": { "values": null }, "price": { "values": null } },
        "simulate": { "columns": {
            "brand_{alt}": null, "wifi_{alt}": null, "price_{alt}": null,
            "brand": "levels(Acme, Bolt, Crest)", "wifi": "bernoulli(0.5)", "price": "levels(1, 2, 3, 5)",
        } },
    })
}

/// One patch after another. Unlike a merge, it keeps the nulls of the second.
fn both(first: Value, second: Value) -> Value {
    let (Value::Object(mut first), Value::Object(second)) = (first, &second) else { return second };
    for (key, value) in second {
        let own = first.entry(key).or_insert(Value::Null);
        *own = both(own.take(), value.clone());
    }
    first.into()
}

fn simulated(patch: Value) -> Table {
    electio::simulate(&model(patch).unwrap(), None, 1).unwrap().table
}

fn estimate(patch: Value, table: &Table) -> electio::Result<Fit> {
    electio::estimate(&model(patch)?, table, Default::default())
}

struct Study {
    table: Table,
    fit: Fit,
}

impl Study {
    fn new(patch: Value) -> Self {
        Self::on(simulated(patch.clone()), patch)
    }

    fn on(table: Table, patch: Value) -> Self {
        let fit = estimate(patch, &table).unwrap_or_else(|error| panic!("{error}"));
        fit.ensure_converged().unwrap();
        Self { table, fit }
    }

    #[track_caller]
    fn value(&self, name: &str) -> f64 {
        self.fit.parameter(name).unwrap_or_else(|| panic!("no `{name}` in {}", self.fit)).estimate
    }

    fn column(&self, name: &str) -> &electio::Column {
        self.table.column(name).unwrap().unwrap()
    }

    fn partworths(&self) -> Partworths {
        electio::analysis::partworths(&self.fit, &self.table, &Default::default()).unwrap()
    }

    fn try_market(&self, products: &str, options: MarketOptions) -> electio::Result<Prediction> {
        electio::analysis::market(&self.fit, &self.table, &table(products), &options)
    }

    #[track_caller]
    fn shares(&self, products: &str, options: MarketOptions) -> Vec<f64> {
        shares(&self.try_market(products, options).unwrap_or_else(|error| panic!("{error}")).shares)
    }
}

fn shares(named: &electio::analysis::Named) -> Vec<f64> {
    named.values().map(|share| share.as_f64().unwrap()).collect()
}

#[track_caller]
fn assert_all_within(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near =
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_near, "{found:?} is not {expected:?}");
}
