//! Which models count as nested, and which of their restrictions as boundaries.

use electio::analysis::{PairTest, Tested, test};
use electio::spec::RuleKind;
use electio::{Contender, Table};
use serde_json::{Value, json};

use super::functions::draw;
use super::{Case, case, model};

fn tested(table: &Table, patches: [&Value; 2]) -> PairTest {
    let [small, large] = patches.map(|patch| Case::on(table, model(patch.clone())));
    test(
        Tested { name: "small", fit: &small.fit, table },
        Tested { name: "large", fit: &large.fit, table },
        false,
    )
    .unwrap()
}

/// The number of restrictions and of those on a boundary, if the models are nested.
fn counts(table: &Table, patches: [&Value; 2]) -> Option<(usize, usize)> {
    tested(table, patches).likelihood_ratio.map(|own| (own.degrees_of_freedom, own.on_boundary))
}

fn with_time(term: &str, coefficients: Value) -> Value {
    json!({ "utility": { "all": format!("{term} + b_cost * cost_{{alt}}") }, "coefficients": coefficients })
}

#[test]
fn a_function_is_absent_at_its_neutral_value() {
    let (table, plain) = (&case("rum").table, json!({}));
    let pieces = |knots: &str| with_time(&format!("b_time * piecewise(time_{{alt}}, [{knots}])"), json!({}));
    for (large, expected) in [
        (with_time("b_time * time_{alt} ^ p", json!({ "p": {} })), Some((1, 0))),
        (
            with_time("b_time * time_{alt} ^ p * (income / mean(income)) ^ e", json!({ "p": {}, "e": {} })),
            Some((2, 0)),
        ),
        (with_time("b_time * log(time_{alt}) * income ^ e", json!({ "e": {} })), None),
        (json!({ "model": { "scale": "1 + (s - 1) * owns" }, "coefficients": { "s": {} } }), Some((1, 0))),
        (pieces("20, 45"), Some((2, 0))),
    ] {
        assert_eq!(counts(table, [&plain, &large]), expected, "{large}");
    }
    assert_eq!(counts(table, [&pieces("45"), &pieces("20, 45")]), Some((1, 0)));
    assert_eq!(counts(table, [&pieces("30"), &pieces("20, 45")]), None);
}

#[test]
fn nests_vanish_on_the_edges_of_their_ranges() {
    let network = |nests: Value, coefficients: Value| json!({ "alternatives": { "air": {} }, "nests": nests, "coefficients": coefficients, "simulate": { "persons": 600 } });
    let deep =
        |coefficients| network(json!({ "fast": ["air", "train"], "public": ["fast", "bus"] }), coefficients);
    let truth = deep(json!({ "fast.lambda": { "start": 0.4 }, "public.lambda": { "start": 0.7 } }));
    let table = &electio::simulate(&model(truth), None, 1).unwrap().table;
    let (flat, logit) =
        (network(json!({ "public": ["air", "train", "bus"] }), json!({})), network(Value::Null, json!({})));
    assert_eq!(counts(table, [&logit, &deep(json!({}))]), Some((2, 2)));
    assert_eq!(counts(table, [&flat, &deep(json!({}))]), Some((1, 1)));
    assert_eq!(counts(table, [&flat, &deep(json!({ "fast.lambda": { "upper": 3 } }))]), Some((1, 0)));

    let pairs = [("fast", ["air", "train"]), ("road", ["bus", "car"])];
    let nests = |of: &dyn Fn([&str; 2]) -> Value| {
        Value::Object(pairs.iter().map(|(name, own)| (name.to_string(), of(*own))).collect())
    };
    let shared = network(nests(&|own| json!({ "members": own, "lambda": "iv" })), json!({ "iv": {} }));
    assert_eq!(counts(table, [&shared, &network(nests(&|own| json!(own)), json!({}))]), Some((1, 0)));
    assert_eq!(counts(table, [&flat, &network(nests(&|own| json!(own)), json!({}))]), None);
}

#[test]
fn a_share_of_zero_leaves_its_nest_without_effect() {
    let starts = json!({ "public.lambda": { "start": 0.4 }, "fast.lambda": { "start": 0.4 }, "public.train": { "start": 0.5 } });
    let crossed =
        json!({ "nests": { "public": ["train", "bus"], "fast": ["train", "car"] }, "coefficients": starts });
    let table = &electio::simulate(&model(crossed.clone()), None, 1).unwrap().table;
    for (nests, idle) in [
        (json!({ "public": ["train", "bus"] }), "fast.lambda"),
        (json!({ "fast": ["train", "car"] }), "public.lambda"),
    ] {
        let found = tested(table, [&json!({ "nests": nests }), &crossed]);
        assert_eq!(found.likelihood_ratio.map(|own| (own.degrees_of_freedom, own.on_boundary)), Some((2, 1)));
        assert!(found.notes[0].contains(idle), "{:?}", found.notes);
    }
}

fn polynomial(definition: &str, added: &[&str]) -> Value {
    let mut coefficients = json!({ "b_time": null, "b0": { "start": -0.06 } });
    added
        .iter()
        .for_each(|&name| coefficients[name] = if name == "z" { draw() } else { json!({ "start": 0.01 }) });
    json!({ "variables": { "b_time": definition }, "coefficients": coefficients })
}

#[test]
fn the_first_factor_of_a_draw_is_a_standard_deviation() {
    let table = &case("mixed").table;
    let linear = polynomial("b0 + b1 * z", &["b1", "z"]);
    let quadratic = polynomial("b0 + b1 * z + b2 * z ^ 2", &["b1", "b2", "z"]);
    assert_eq!(counts(table, [&polynomial("b0", &[]), &linear]), Some((1, 1)));
    assert_eq!(counts(table, [&linear, &quadratic]), Some((1, 0)));
    assert_eq!(counts(table, [&polynomial("b0 + b1 * abs(z)", &["b1", "z"]), &quadratic]), None);
}

#[test]
fn a_comparison_survives_bare_draws_and_means() {
    let mut patch = polynomial("b0 + b1 * z", &["b1", "z"]);
    patch["utility"] = json!({ "car": "asc_car + b_rich * (income - mean(income))" });
    patch["coefficients"]["b_rich"] = json!({});
    let compare = |patch: Value| {
        let contender =
            Contender { name: "own".into(), spec: model(patch), table: case("mixed").table.clone() };
        electio::compare(&[contender], &[RuleKind::Rum], Default::default()).unwrap()
    };
    let found = compare(patch);
    found.ensure_converged().unwrap();
    assert!(found.models[0].fit.parameter("b1").unwrap().fixed);
    let test = found.tests[0].likelihood_ratio.as_ref().unwrap();
    assert_eq!((test.degrees_of_freedom, test.on_boundary), (1, 1));

    // A normal cannot stand in a logarithm.
    let found = compare(with_time("b_time * time_{alt} + 0 * log(-b_time)", json!({})));
    assert!(found.models.len() == 1 && found.to_string().contains("mixed rum is left out"), "{found}");
}
