//! Whether a search tells true regret from a logit whose shape a linear model lacks.

use electio::search::RuleComparison;
use electio::{Error, Result, SearchOptions, SearchSpec};
use serde_json::json;

use super::recovery::{Truth, simulate};

/// Each truth, and the rule that should win.
pub const CASES: [(Truth, &str); 2] = [
    (
        Truth {
            name: "regret",
            model: r#"
                utility = { all = "t * time_{alt} + c * cost_{alt}" }
                coefficients = { t.start = -0.07, c.start = -0.35 }
                model.rule = "rrm""#,
        },
        "rrm",
    ),
    // Each further minute and franc hurts more, so that compromises gain, as they do under regret.
    (
        Truth {
            name: "a logit with curves",
            model: r#"
                utility = { all = "t * (time_{alt} / 35) ^ 2 + c * (cost_{alt} / 6) ^ 2" }
                coefficients = { t.start = -1.6, c.start = -1.4 }"#,
        },
        "rum",
    ),
];

/// The comparison of the rules on a sample of 400 people.
pub fn run(truth: &Truth, seed: u64, models: usize) -> Result<RuleComparison> {
    let file = json!({
        "data": { "choice": "choice", "person": "person" },
        "alternatives": { "bus": {}, "car": {}, "rail": {} },
        "search": { "objectives": ["bic"], "rules": ["rum", "rrm"], "seed": seed },
        "candidates": {
            "time": { "values": "time_{alt}", "sign": "negative" },
            "cost": { "values": "cost_{alt}", "sign": "negative" },
            "income": { "values": "income" },
        },
    });
    let mut options = SearchOptions::default();
    options.models = Some(models);
    let result = electio::search(&SearchSpec::from_json(file)?, &simulate(truth, 400, seed)?.1, options)?;
    result.rule_comparison.ok_or_else(|| Error::input("the search compared no rules"))
}
