//! The intervals of importance, willingness to pay and shares are as wide as refits to resampled people make them.

use electio::analysis::MarketOptions;
use electio::{Column, FitOptions};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::{PRODUCTS, Study, both, classes, mixed, model};
use crate::analysis::mean;

const REPLICATES: u64 = 200;
/// A standard deviation from so many has an error of 5%, and this is four of those.
const TOLERANCE: f64 = 0.2;
const TASKS: usize = 8;

/// Each figure with its name, and with the width of its interval unless `shares_only`.
fn figures(study: &Study, shares_only: bool) -> Vec<(String, f64, Option<f64>)> {
    let (mut all, partworths) = (Vec::new(), study.partworths());
    let width = |ends: Option<[f64; 2]>| ends.map(|[lower, upper]| upper - lower);
    for own in
        partworths.attributes.iter().chain(partworths.classes.iter().flat_map(|class| &class.attributes))
    {
        all.push((format!("importance of {}", own.name), own.importance, width(own.importance_interval)));
        for level in own.levels.iter().filter(|level| !level.is_reference && own.name != "price") {
            all.push((
                format!("WTP for {}", level.label),
                level.willingness_to_pay.unwrap(),
                width(level.willingness_to_pay_interval),
            ));
        }
    }
    // First choices move smoothly only where tastes do.
    let bases = [(false, false), (true, false), (false, study.fit.mixed)];
    for (conditional, first_choice) in bases {
        let options = options!(MarketOptions {
            conditional,
            first_choice,
            shares_only,
            draws: Some(if conditional { 64 } else { 2048 })
        });
        let own = study.try_market(PRODUCTS, options).unwrap().alternatives[0].share;
        all.push((
            format!("share, {conditional} {first_choice}"),
            own.estimate,
            own.upper.zip(own.lower).map(|(a, b)| a - b),
        ));
    }
    all
}

fn assert_like_bootstrap(patch: Value) {
    let (study, spec) = (Study::new(patch.clone()), model(patch).unwrap());
    let (rows, people) = (study.table.rows(), study.table.rows() / TASKS);
    let replicate = |seed: u64| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let drawn: Vec<usize> =
            (0..people).flat_map(|_| (random.random_range(0..people) * TASKS..).take(TASKS)).collect();
        let ids = Column::from_numbers((0..rows).map(|row| (row / TASKS) as f64).collect());
        let table = study.table.select_rows(&drawn).with_column("id", ids);
        let fit = electio::estimate(&spec, &table, options!(FitOptions { starts: Some(1) })).unwrap();
        figures(&Study { table, fit }, true)
    };
    let replicates: Vec<_> = (0..REPLICATES).into_par_iter().map(replicate).collect();
    for (index, (name, _, width)) in figures(&study, false).into_iter().enumerate() {
        let centre = mean(replicates.iter().map(|own| own[index].1));
        let spread = mean(replicates.iter().map(|own| (own[index].1 - centre).powi(2))).sqrt();
        let ratio = width.unwrap() / (2.0 * 1.96 * spread);
        assert!((ratio - 1.0).abs() < TOLERANCE, "{name}: the interval is {ratio:.2} times the bootstrap's");
    }
}

#[test]
fn of_a_logit() {
    assert_like_bootstrap(json!({}));
}

#[test]
fn of_a_mixed_logit() {
    assert_like_bootstrap(mixed());
}

#[test]
fn of_a_random_price() {
    let price = json!({ "distribution": "normal", "start": { "mean": -0.8, "sd": 0.4 } });
    assert_like_bootstrap(both(mixed(), json!({ "attributes": { "price": price } })));
}

#[test]
fn of_latent_classes() {
    assert_like_bootstrap(both(classes(), json!({ "simulate": { "persons": 800 } })));
}
