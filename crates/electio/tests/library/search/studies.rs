//! Small versions of the studies that the manual quotes.

use electio::{Folder, SearchOptions, SearchSpec};
use serde_json::json;

use super::{data, enumeration, file, recovery, rules};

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
    let settings = json!({
        "objectives": ["bic"], "distributions": ["fixed"], "transforms": ["linear", "log"],
        "coefficients": ["generic", "specific"], "interactions": false, "nests": false,
    });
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

#[test]
fn true_regret_is_told_from_a_misspecified_logit() {
    for (truth, rule) in &rules::CASES {
        let comparison = rules::run(truth, 1, 150).unwrap();
        assert_eq!(comparison.winner, *rule, "{}", comparison.sentence);
        let [utility, regret] = &comparison.stages[..] else { panic!("{:?}", comparison.stages) };
        assert!(regret.linear < utility.linear, "{:?}", comparison.stages);
        assert_eq!(comparison.sentence.starts_with("Regret wins"), *rule == "rrm", "{}", comparison.sentence);
    }
}

#[test]
fn a_mixed_model_has_its_additions_tested_however_many_they_are() {
    let mut keys = recovery::search_file(1);
    keys["candidates"]["time"]["distributions"] = "normal".into();
    keys["candidates"]["wait"] = json!({ "values": "wait_{alt}" });
    let directory = tempfile::tempdir().unwrap();
    let folder = Folder::create(directory.path()).unwrap();
    let options = options!(SearchOptions { models: Some(1), folder: Some(&folder) });
    electio::search(&SearchSpec::from_json(keys).unwrap(), &data("correlated normals", 600), options)
        .unwrap();
    let journal = std::fs::read_to_string(directory.path().join("journal.jsonl")).unwrap();
    assert!(journal.lines().nth(1).unwrap().contains(r#""is_probed":true"#));
}
