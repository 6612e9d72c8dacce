//! A search on rankings and best-worst choices.

use electio::{Spec, Table};
use serde_json::{Value, json};

use super::{candidates, file, search};

/// Answers with these keys under `[data]`, from a model in which time matters less beyond 30 minutes.
fn answers(keys: &Value) -> Table {
    let truth = json!({
        "data": keys,
        "alternatives": { "bus": {}, "car": {}, "rail": {} },
        "utility": { "all": "slow * min(time_{alt}, 30) + fast * max(time_{alt} - 30, 0) + price * cost_{alt}" },
        "coefficients": { "slow": { "start": -0.1 }, "fast": { "start": -0.02 }, "price": { "start": -0.25 } },
        "simulate": {
            "persons": 400,
            "tasks": 6,
            "columns": {
                "time_{alt}": "uniform(5, 65)",
                "cost_{alt}": "uniform(1, 11)",
                "income": "levels(1, 2, 3, 4, 5) per person",
                "region": "levels(city, suburb, rural) per person",
            },
        },
    });
    electio::simulate(&Spec::from_json(truth).unwrap(), None, 1).unwrap().table
}

fn file_with(keys: &Value, settings: Value) -> Value {
    let mut file = file(settings, candidates());
    file["data"] = keys.clone();
    file
}

#[test]
fn shapes_are_found_and_screened_with_the_figures_of_a_full_fit() {
    for keys in [
        json!({ "person": "person", "rank": "rank_{alt}" }),
        json!({ "person": "person", "choice": "best", "worst": "worst" }),
    ] {
        let result =
            search(file_with(&keys, json!({ "distributions": "fixed" })), &answers(&keys), 150).unwrap();
        let best = &result.recommended.scored;
        assert_eq!(best.specification, "time(..30), time(30..), cost");
        let screened = result.history.iter().find(|own| own.specification == best.specification).unwrap();
        let figures = |own: &electio::search::Figures| {
            [own.bic, own.validation_log_likelihood.unwrap(), own.mae.unwrap()]
        };
        for (rough, full) in figures(&screened.figures).into_iter().zip(figures(&best.figures)) {
            assert!((rough - full).abs() < 0.01, "{rough} against {full}");
        }
        assert!(result.history.iter().all(|own| !own.specification.contains("nest")));
    }
}

#[test]
fn nests_are_refused() {
    let keys = json!({ "person": "person", "rank": "rank_{alt}" });
    let error = search(file_with(&keys, json!({ "nests": true })), &answers(&keys), 10).unwrap_err();
    assert!(error.to_string().contains("no run of independent choices"), "{error}");
}

#[test]
fn a_candidate_that_reads_the_stage_is_refused() {
    let keys = json!({ "person": "person", "rank": "rank_{alt}" });
    let mut file = file_with(&keys, json!({}));
    file["candidates"]["late"] = json!({ "values": "time_{alt} * (stage > 1)" });
    let error = search(file, &answers(&keys), 10).unwrap_err();
    assert!(error.to_string().contains("cannot read `stage`"), "{error}");
}
