//! The search, on small simulated data.

#[path = "../../../examples/search_studies/enumeration.rs"]
mod enumeration;
mod executors;
mod files;
mod front;
mod functions;
mod rankings;
#[path = "../../../examples/search_studies/recovery.rs"]
mod recovery;
mod results;
#[path = "../../../examples/search_studies/rules.rs"]
mod rules;
mod shapes;
mod space;
mod studies;
mod tiers;
mod weights;

use electio::{Result, SearchOptions, SearchResult, SearchSpec, Table};
use serde_json::{Value, json};

/// Choices from one of the recovery study's true models.
fn data(truth: &str, persons: usize) -> Table {
    let truth = recovery::TRUTHS.iter().find(|other| other.name == truth).unwrap();
    recovery::simulate(truth, persons, 1).unwrap().1
}

/// A search file for those data.
fn file(search: Value, candidates: Value) -> Value {
    json!({
        "data": { "choice": "choice", "person": "person" },
        "alternatives": { "bus": {}, "car": {}, "rail": {} },
        "search": search,
        "candidates": candidates,
    })
}

/// Candidates with every kind of decision open.
fn candidates() -> Value {
    json!({
        "time": { "values": "time_{alt}", "sign": "negative", "required": true },
        "cost": { "values": "cost_{alt}", "sign": "negative", "interactions": ["income"] },
        "income": { "values": "income" },
        "region": { "values": "region" },
    })
}

fn search(file: Value, table: &Table, models: usize) -> Result<SearchResult> {
    let options = options!(SearchOptions { models: Some(models) });
    electio::search(&SearchSpec::from_json(file)?, table, options)
}

/// All of a result that the clock and a resume may not change.
fn substance(mut result: SearchResult) -> SearchResult {
    (result.seconds, result.fit.seconds, result.models_resumed) = (0.0, 0.0, 0);
    result
}
