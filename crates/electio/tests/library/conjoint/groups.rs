//! Fits of different people, and Swait and Louviere's test.

use electio::{Comparison, Contender, SwaitLouviere, Table, compare_groups};
use serde_json::{Value, json};

use super::{both, estimate, mixed, model, simulated};
use crate::analysis::assert_close;
use crate::design::assert_refused;

fn by(column: &str, patch: Value, table: &Table) -> electio::Result<Comparison> {
    compare_groups(
        &Contender { name: String::new(), spec: model(patch)?, table: table.clone() },
        column,
        Default::default(),
    )
}

fn scaled(start: f64) -> Value {
    json!({ "model": { "scale": "1 - young + s * young" }, "coefficients": { "s": { "start": start } } })
}

#[test]
fn the_test_is_made_of_the_fits_that_one_would_run() {
    let (table, weighted) = (simulated(scaled(1.8)), json!({ "data": { "weight": "weight" } }));
    let fit = |patch| estimate(both(weighted.clone(), patch), &table).unwrap();
    let [old, young] = ["young == 0", "young == 1"].map(|keep| fit(json!({ "data": { "keep": keep } })));
    let (with_scale, pooled) = (fit(scaled(1.0)), fit(json!({})));
    let SwaitLouviere { preferences, scale, scales, .. } =
        by("young", weighted.clone(), &table).unwrap().swait_louviere.unwrap();
    assert_close(
        preferences.statistic,
        2.0 * (old.log_likelihood + young.log_likelihood - with_scale.log_likelihood) / pooled.weight_unit,
        1e-5,
    );
    assert_close(
        scale.statistic,
        2.0 * (with_scale.log_likelihood - pooled.log_likelihood) / pooled.weight_unit,
        1e-5,
    );
    assert_eq!([preferences.degrees_of_freedom, scale.degrees_of_freedom], [4, 1]);
    assert_close(scales[0].estimate, with_scale.parameter("s").unwrap().estimate, 1e-4);

    let side_by_side = Comparison::of_fits(vec![("old".into(), old), ("young".into(), young)]).unwrap();
    assert!(side_by_side.best().is_none() && side_by_side.to_string().contains("not ranked"));
}

#[test]
fn it_tells_scale_from_preferences() {
    let random = json!({ "attributes": { "wifi": { "distribution": "normal" } } });
    let verdict = |column, patch, table| by(column, patch, &table).unwrap().notes().swap_remove(0);
    assert!(verdict("young", json!({}), simulated(scaled(1.8))).contains("differ in scale"));
    assert!(verdict("young", random, simulated(mixed())).contains("differ in their preferences"));
    assert!(
        verdict("region", json!({}), simulated(json!({})))
            .contains("no difference in preferences or in scale")
    );
}

#[test]
fn it_rejects_one_true_hypothesis_in_twenty() {
    let spec = model(both(scaled(1.5), json!({ "simulate": { "persons": 150 } }))).unwrap();
    let statistic = |seed| {
        let table = electio::simulate(&spec, None, seed).unwrap().table;
        by("young", json!({}), &table).unwrap().swait_louviere.unwrap().preferences
    };
    let tests: Vec<_> = (0..200).map(statistic).collect();
    // The mean of a χ² is its degrees of freedom, and here has an error of 0.2.
    assert!((crate::analysis::mean(tests.iter().map(|own| own.statistic)) - 4.0).abs() < 0.6);
    assert!((3..=19).contains(&tests.iter().filter(|own| own.p_value < 0.05).count()));
}

#[test]
fn what_makes_no_test_is_refused() {
    let table = simulated(json!({}));
    assert_refused(by("young > 2", json!({}), &table), &["makes no groups"]);
    assert_refused(by("id", json!({}), &table), &["too many groups"]);
    assert_refused(by("wifi_a", mixed(), &table), &["the same throughout a person"]);
    assert_refused(
        by("young", json!({ "model": { "rule": "rrm" } }), &table),
        &["cannot be told apart", "mu-rrm"],
    );
    let held = json!({ "attributes": { "price": { "start": null, "fixed": -1 } } });
    assert_refused(by("young", held, &table), &["no estimated coefficient multiplies `price_a`"]);
}
