//! Small versions of the studies that the manual quotes.

use electio::SearchSpec;
use serde_json::json;

use super::{data, enumeration, file, recovery};

#[test]
fn the_best_of_two_thousand_models_is_found_within_a_tenth_of_the_fits() {
    let candidates = json!({
        "constants": { "required": true },
        "time": { "values": "time_{alt}", "required": true },
        "cost": { "values": "cost_{alt}", "required": true },
        "income": { "values": "income" },
        "region": { "values": "region" },
        "noise": { "values": "noise_k" },
    });
    let settings =
        json!({ "objectives": ["bic"], "distributions": ["fixed"], "transforms": ["linear", "log"] });
    let spec = SearchSpec::from_json(file(settings, candidates)).unwrap();
    let table = data("characteristics and dummies", 120);
    let space = enumeration::Enumerated::new(&spec, &table).unwrap();
    assert_eq!(space.size, 4 * 4 * 5 * 5 * 5);
    for seed in 1..=3 {
        assert!(space.fits_to_best(&spec, &table, "guided", seed).unwrap().is_some(), "seed {seed}");
    }
}

#[test]
fn true_models_are_recovered_and_at_most_one_of_twenty_noise_columns_is_kept() {
    for truth in [&recovery::TRUTHS[2], &recovery::TRUTHS[5], &recovery::TRUTHS[7]] {
        let found = recovery::run(truth, 200, 1, Some(150)).unwrap();
        let model = &found.result.recommended.scored.specification;
        assert!(
            found.excess <= 2.0 && found.noise_columns <= 1,
            "{}: {} for {model}",
            truth.name,
            found.excess
        );
    }
}
