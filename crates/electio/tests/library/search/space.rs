//! What each key of a search file allows, requires and forbids.

use electio::search::Ending;
use serde_json::{Value, json};

use super::{data, file, search};

/// Every model of a space that is fixed and linear, without constants, unless its candidates say otherwise.
fn whole_space(rules: &[&str], mut candidates: Value) -> Vec<String> {
    let mut settings = json!({
        "objectives": ["bic"], "method": "random", "rules": rules, "distributions": "fixed", "transforms": "linear",
        "nests": false, "interactions": false,
    });
    if candidates
        .as_object()
        .unwrap()
        .values()
        .any(|own| own["coefficients"].is_null() && own["alternatives"] != json!([]))
    {
        settings["coefficients"] = json!(["generic", "specific"]);
    }
    candidates["constants"] = json!({ "alternatives": [] });
    let result = search(file(settings, candidates), &data("correlated normals", 60), usize::MAX).unwrap();
    assert_eq!((result.ending, result.models_failed), (Ending::Exhausted, 0));
    let name = |rule: &str| if rule == "rum" { String::new() } else { format!("{rule}: ") };
    let mut models: Vec<_> =
        result.history.iter().map(|model| name(&model.rule) + &model.specification).collect();
    models.sort();
    models
}

/// A candidate that is generic and in every model, with some more keys.
fn generic(name: &str, more: Value) -> Value {
    let mut keys =
        json!({ "values": format!("{name}_{{alt}}"), "required": true, "coefficients": "generic" });
    more.as_object().unwrap().iter().for_each(|(key, value)| keys[key] = value.clone());
    keys
}

#[test]
fn an_attribute_enters_any_alternatives_generically_or_not() {
    let time = json!({ "values": { "bus": "time_bus", "car": "time_car" } });
    let expected = ["time", "time[bus]", "time[bus], time[car]", "time[car]"];
    assert_eq!(whole_space(&["rum"], json!({ "time": time })), expected);
    let time = json!({ "values": "time_{alt}", "required": ["bus", "car"], "coefficients": "generic" });
    assert_eq!(whole_space(&["rum"], json!({ "time": time })), ["time", "time[bus+car]"]);
    let time = json!({ "values": "time_{alt}", "together": true });
    assert_eq!(whole_space(&["rum"], json!({ "time": time })), ["time", "time[bus], time[car], time[rail]"]);
}

#[test]
fn a_characteristic_has_a_base_and_equivalent_bases_count_once() {
    let expected = ["income[bus]", "income[bus], income[car]", "income[car]", "income[rail]"];
    assert_eq!(whole_space(&["rum"], json!({ "income": { "values": "income" } })), expected);
    let income = json!({ "values": "income", "alternatives": ["rail"], "transforms": ["log", "dummies"] });
    assert_eq!(
        whole_space(&["rum"], json!({ "income": income })),
        ["dummies(income)[rail]", "log(income)[rail]"]
    );
}

#[test]
fn regret_with_nothing_to_compare_is_one_logit() {
    let time = json!({ "values": "time_{alt}", "required": true });
    let expected = ["mu-rrm: time", "rrm: time", "time[bus], time[car], time[rail]"];
    assert_eq!(whole_space(&["rrm", "mu-rrm"], json!({ "time": time })), expected);
}

#[test]
fn distributions_and_correlation_can_be_open_required_or_forbidden() {
    let space = |time: Value, cost: Value| {
        whole_space(&["rum"], json!({ "time": generic("time", time), "cost": generic("cost", cost) }))
    };
    let time = json!({ "distributions": ["fixed", "lognormal", "uniform"], "sign": "negative" });
    let expected = [
        "time, cost~normal",
        "time~lognormal*, cost~normal*",
        "time~lognormal, cost~normal",
        "time~uniform, cost~normal",
    ];
    assert_eq!(space(time, json!({ "distributions": "normal" })), expected);
    let normal = |correlated: bool| json!({ "distributions": "normal", "correlated": correlated });
    assert_eq!(space(normal(true), normal(true)), ["time~normal*, cost~normal*"]);
    assert_eq!(space(normal(true), normal(false)), ["time~normal, cost~normal"]);
}

#[test]
fn interactions_can_be_open_or_required() {
    let candidates = json!({
        "cost": generic("cost", json!({ "interactions": ["region"], "required_interactions": ["income"] })),
        "income": { "values": "income", "alternatives": [] },
        "region": { "values": "region", "alternatives": [] },
    });
    assert_eq!(whole_space(&["rum"], candidates), ["cost:income", "cost:income:region"]);
}

#[test]
fn shapes_are_tried_by_default_only_where_it_makes_sense() {
    let candidates = json!({
        "constants": { "alternatives": [] },
        "time": generic("time", json!({})),
        "wait": generic("wait", json!({})),
        "noise_a": generic("noise_a", json!({})),
    });
    let settings =
        json!({ "objectives": ["bic"], "distributions": "fixed", "method": "random", "nests": false });
    let history = search(file(settings, candidates), &data("logit", 100), 1500).unwrap().history;
    let is_tried = |form: &str| history.iter().any(|model| model.specification.contains(form));
    assert!(
        ["box-cox(time)", "log(time)", "time(..30)", "wait(10..)", "wait(5)", "noise_a(..0)"]
            .into_iter()
            .all(is_tried)
    );
    assert!(!["(wait)", "(noise_a)", "time(30)"].into_iter().any(is_tried));
}

#[test]
fn no_model_has_a_coefficient_against_its_sign_or_held_at_zero_by_it() {
    let table = data("logit", 100);
    let candidates = |required: bool| json!({ "time": generic("time", json!({})), "cost": { "values": "cost_{alt}", "sign": "positive", "required": required, "transforms": "linear", "together": true } });
    let result = search(file(json!({}), candidates(false)), &table, 30).unwrap();
    assert!(result.models_dropped.wrong_sign > 0);
    assert!(result.history.iter().all(|model| !model.specification.contains("cost")), "{:?}", result.history);
    let error = search(file(json!({ "distributions": "fixed" }), candidates(true)), &table, 30).unwrap_err();
    assert_eq!(error.kind(), electio::ErrorKind::Estimation);
    assert!(error.message().contains("against its declared sign"), "{error}");
}
