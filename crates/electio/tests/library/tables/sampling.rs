//! Estimation on a sample of the alternatives.

use electio::analysis;

use super::{Region, SIZE_TERM, TRUTH, assert_same, crossed, estimate, long};
use crate::design::{assert_refused, table};

#[test]
fn every_way_of_sampling_recovers_the_truth() {
    let region = Region::new(6000, 40);
    let (tables, whole) = (region.tables(), table(&region.long));
    // Without its correction, the weight would hide most of the effects.
    for sample in ["8", "{ size = 8, weight = \"shops * exp(-0.2 * distance)\", seed = 4 }"] {
        let keys = format!("sample = {sample}");
        for fit in [estimate(&crossed(&keys, SIZE_TERM), &tables), estimate(&long(&keys, SIZE_TERM), &whole)]
        {
            let fit = fit.unwrap();
            assert!(
                (fit.null_log_likelihood + 6000.0 * 8f64.ln()).abs() < 1e-6 && fit.shares.is_none(),
                "{fit}"
            );
            for (name, truth) in TRUTH {
                let own = fit.parameter(name).unwrap();
                assert!((own.estimate - truth).abs() < 3.5 * own.std_error.unwrap(), "{sample}: {fit}");
            }
        }
    }
}

#[test]
fn a_sample_of_all_is_the_full_model_and_a_seed_decides_any_other() {
    let tables = Region::new(400, 17).tables();
    let fit = |keys: &str| estimate(&crossed(keys, SIZE_TERM), &tables).unwrap();
    assert_same(&fit("sample = 17"), &fit(""));
    assert_eq!(fit("sample = 5").log_likelihood, fit("sample = { size = 5, seed = 1 }").log_likelihood);
    assert_ne!(fit("sample = 5").log_likelihood, fit("sample = { size = 5, seed = 2 }").log_likelihood);
}

#[test]
fn prediction_uses_all_alternatives() {
    let tables = Region::new(400, 17).tables();
    let sampled =
        estimate(&crossed("sample = { size = 5, weight = \"shops\" }", SIZE_TERM), &tables).unwrap();
    let fixed = sampled.parameters.iter().fold(SIZE_TERM.to_owned(), |model, own| {
        model.replace(
            &format!(" {} = {{}}", own.name),
            &format!(" {} = {{ fixed = {} }}", own.name, own.estimate),
        )
    });
    let [found, expected] = [sampled, estimate(&crossed("", &fixed), &tables).unwrap()].map(|fit| {
        serde_json::to_value(analysis::predict(&fit, &tables, &Default::default()).unwrap()).unwrap()["log_likelihood"].as_f64().unwrap()
    });
    assert!((found - expected).abs() < 1e-8, "{found} for {expected}");
}

#[test]
fn models_that_sampling_would_bias_are_refused() {
    let tables = Region::new(100, 8).tables();
    let random = SIZE_TERM.replace("b_distance = {}", "b_distance = { distribution = \"normal\" }");
    let models = [
        format!("{SIZE_TERM}[nests]\nnear = [10, 13]"),
        format!("{SIZE_TERM}[model]\nrule = \"rrm\""),
        random,
    ];
    for model in models {
        assert_refused(
            estimate(&crossed("sample = 4", &model), &tables),
            &["would be biased", "remove `sample`"],
        );
    }
    let keys = "sample = { size = 4, weight = \"distance\" }";
    assert_refused(estimate(&crossed(keys, SIZE_TERM), &tables), &["`distance`", "is 0", "above 0"]);
}

#[test]
fn an_alternative_may_repeat_in_data_that_are_plainly_sampled() {
    let region = Region::new(300, 20);
    let lines: Vec<&str> = region.long.lines().collect();
    let mut sampled = lines[0].to_owned();
    for (task, rows) in lines[1..].chunks(20).enumerate() {
        let chosen = rows.iter().find(|row| row.split(',').nth(5) == Some("1")).unwrap();
        let unchosen = |row: &str| {
            row.split(',')
                .enumerate()
                .map(|(at, cell)| if at == 5 { "0" } else { cell })
                .collect::<Vec<_>>()
                .join(",")
        };
        let others = [1, 7, 11, 11].map(|step| unchosen(rows[task * step % 20]));
        sampled += &format!("\n{}\n{chosen}", others.join("\n"));
    }
    let numbered =
        estimate(&long("", SIZE_TERM).replace("alternative = \"zone\"", ""), &table(&sampled)).unwrap();
    assert_same(&estimate(&long("", SIZE_TERM), &table(&sampled)).unwrap(), &numbered);
    let doubled = format!("{}\n{}", region.long, lines[1]);
    assert_refused(estimate(&long("", SIZE_TERM), &table(&doubled)), &["twice"]);
}

#[test]
fn a_mean_and_a_validation_are_over_all_alternatives() {
    let tables = Region::new(400, 17).tables();
    let model = SIZE_TERM.replace("* distance", "* distance / mean(distance)");
    let keys = "sample = { size = 5, weight = \"1 / (1 + distance)\" }";
    let [all, sampled] = ["", keys].map(|keys| estimate(&crossed(keys, &model), &tables).unwrap());
    let mean = |fit: &electio::Fit| fit.record.spec().unwrap().data.variables;
    assert_eq!(mean(&sampled), mean(&all));
    let validation = analysis::validate(&sampled, &tables, &Default::default()).unwrap();
    let own = validation.estimation_log_likelihood_per_task.unwrap();
    assert!(validation.folds.len() == 5 && (own - all.log_likelihood / 400.0).abs() < 0.02, "{own}");
}
