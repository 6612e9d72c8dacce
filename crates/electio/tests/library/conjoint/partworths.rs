//! Part-worths under other codings, rules and units.

use electio::analysis::{PartworthOptions, partworths, wtp};
use electio::fit::LevelWorth;
use serde_json::{Value, json};

use super::{Study, assert_all_within, both, classes};
use crate::analysis::assert_close;
use crate::design::assert_refused;

fn brand(keys: Value) -> Value {
    json!({ "attributes": { "brand": both(json!({ "start": null }), keys) } })
}

fn figures(level: &LevelWorth) -> Vec<f64> {
    let sd = level.sd.iter().flat_map(|sd| [sd.estimate, sd.robust_std_error.unwrap()]);
    [level.value.estimate, level.value.std_error.unwrap(), level.value.robust_std_error.unwrap()]
        .into_iter()
        .chain(sd)
        .collect()
}

#[test]
fn the_coding_changes_no_willingness_to_pay_importance_or_test() {
    let dummy = Study::new(json!({}));
    let effects = Study::on(dummy.table.clone(), brand(json!({ "coding": "effects" })));
    let [dummy, effects] = [dummy, effects].map(|study| {
        let own = study.partworths().attributes.swap_remove(0);
        let rates = own.levels[1..]
            .iter()
            .flat_map(|level| [level.willingness_to_pay, level.willingness_to_pay_std_error]);
        rates.flatten().chain([own.importance, own.test.unwrap().statistic / 100.0]).collect::<Vec<_>>()
    });
    assert_all_within(&dummy, &effects, 1e-5);
}

#[test]
fn the_reference_of_effects_is_what_another_reference_estimates() {
    let random = json!({ "coding": "effects", "distribution": "normal" });
    let truth = brand(both(random.clone(), json!({ "start": { "Bolt": 0.7, "Crest": -0.5, "sd": 0.9 } })));
    let table = Study::new(truth).table;
    for (keys, correlated, tolerance) in
        [(json!({ "coding": "effects" }), Value::Null, 1e-5), (random, json!(true), 0.01)]
    {
        let [first, last] = ["Acme", "Crest"].map(|reference| {
            let patch = both(
                brand(both(keys.clone(), json!({ "reference": reference }))),
                json!({ "model": { "correlated": correlated } }),
            );
            Study::on(table.clone(), patch).partworths().attributes.swap_remove(0).levels
        });
        assert!(first[0].is_reference && last[2].is_reference);
        first.iter().zip(&last).for_each(|(a, b)| assert_all_within(&figures(a), &figures(b), tolerance));
    }
}

#[test]
fn the_test_of_one_parameter_is_its_t_ratio_squared() {
    let study = Study::new(json!({}));
    let tests: Vec<_> = study.partworths().attributes.iter().map(|own| own.test.unwrap()).collect();
    assert_eq!(Vec::from_iter(tests.iter().map(|own| own.degrees_of_freedom)), [2, 1, 1]);
    assert_close(tests[1].statistic, study.fit.parameter("wifi.yes").unwrap().t_ratio.unwrap().powi(2), 1e-9);
}

#[test]
fn under_regret_the_rate_is_that_of_wtp() {
    let study = Study::new(json!({ "model": { "rule": "rrm" }, "alternatives": { "c": {} } }));
    let level = study.partworths().attributes[1].levels[1].clone();
    let single = wtp(&study.fit, Some(&study.table), ["wifi.yes", "price"], &Default::default()).unwrap();
    assert_close(level.willingness_to_pay.unwrap(), single.willingness_to_pay.unwrap(), 1e-9);
    assert_all_within(
        &level.willingness_to_pay_interval.unwrap(),
        &single.willingness_to_pay_interval.unwrap(),
        0.02,
    );
}

#[test]
fn a_rate_is_positive_for_what_people_like_whether_they_like_the_amount_or_not() {
    let amount = json!({ "attributes": { "wifi": { "levels": null }, "price": { "price": null } } });
    let study = Study::new(amount);
    let against = |name: &str| {
        partworths(&study.fit, &study.table, &options!(PartworthOptions { against: Some(name.into()) }))
    };
    assert!(study.partworths().attributes[0].levels[1].willingness_to_pay.is_none());
    for (name, coefficient) in [("price", "price"), ("wi-fi", "wifi")] {
        let found = against(name).unwrap().attributes[0].levels[1].willingness_to_pay.unwrap();
        assert_close(found, study.value("brand.Bolt") / study.value(coefficient).abs(), 1e-12);
    }
    assert_refused(against("brand"), &["has levels", "wifi, price"]);
    assert_refused(against("prize"), &["not an attribute", "price"]);
}

#[test]
fn a_class_that_likes_higher_prices_pays_nothing() {
    let found = Study::new(both(classes(), json!({ "attributes": { "price": { "start": [-1.2, 0.3] } } })))
        .partworths();
    let tables = [&found.attributes, &found.classes[0].attributes, &found.classes[1].attributes];
    assert_eq!(tables.map(|own| own[1].levels[1].willingness_to_pay.is_some()), [false, true, false]);
    assert!(found.notes.iter().any(|note| note.contains("No rate is given in class2")), "{:?}", found.notes);
}
