//! The wider space: pieces, levels, groups, ratios, nests, error components and classes.

use electio::{SearchOptions, SearchResult, Spec, Table};
use serde_json::{Value, json};

use super::{candidates, data, file, search};

/// A search by BIC among closed forms, unless `settings` say otherwise.
fn closed(settings: Value, candidates: Value, table: &Table, models: usize) -> SearchResult {
    let mut all = json!({ "objectives": ["bic"], "distributions": "fixed" });
    settings.as_object().unwrap().iter().for_each(|(key, value)| all[key] = value.clone());
    search(file(all, candidates), table, models).unwrap()
}

fn terms(result: &SearchResult) -> Vec<&str> {
    result.recommended.scored.specification.split(", ").collect()
}

#[test]
fn a_kink_is_found_at_its_round_knot_and_drawn_as_it_was_fitted() {
    let result = closed(json!({}), candidates(), &data("kink", 400), 120);
    assert_eq!(terms(&result), ["time(..30)", "time(30..)", "cost"]);
    let [slow, fast] =
        ["b_time_to_30", "b_time_from_30"].map(|name| result.fit.parameter(name).unwrap().estimate);
    let [shape] = &result.shapes[..] else { panic!("{:?}", result.shapes) };
    let points = &shape.curves[0].points;
    for &(time, utility) in points {
        let expected = slow * (time.min(30.0) - points[0].0) + fast * (time - 30.0).max(0.0);
        assert!((utility - expected).abs() < 1e-9, "{utility} at {time}");
    }
    let table = result.effects_table().to_text();
    assert!(table.contains("slope up to 30") && table.contains("slope from 30"), "{table}");
    assert_eq!(result.effects.len(), result.fit.parameters.len());
}

#[test]
fn a_sign_holds_on_every_piece() {
    // Beyond 30 minutes this candidate has the wrong sign.
    let folded = json!({ "time": { "values": "min(time_{alt}, 60 - time_{alt})", "sign": "negative" }, "late": { "values": "time_{alt}", "sign": "positive" } });
    let result = closed(json!({}), folded, &data("kink", 200), 150);
    for estimate in &result.fit.parameters {
        assert!(!estimate.name.starts_with("b_time") || estimate.estimate < 0.0, "{estimate:?}");
        assert!(!estimate.name.starts_with("b_late") || estimate.estimate > 0.0, "{estimate:?}");
    }
    assert!(result.fit.parameters.iter().any(|estimate| estimate.name.starts_with("b_time")));
}

#[test]
fn a_group_a_level_and_a_ratio_are_found() {
    let mut keys = candidates();
    (keys["cost"]["divisors"], keys["time"]["transforms"]) = (json!(["income"]), "linear".into());
    let result = closed(json!({}), keys, &data("group, level and ratio", 400), 200);
    assert_eq!(terms(&result), ["time[bus+rail]", "time[car]", "cost/income", "region(rural)[car]"]);
}

#[test]
fn beside_a_level_that_could_stand_in_for_one_the_constants_are_complete() {
    // Rail and bus have the same constant in truth, so the lowest BIC would drop one.
    let mut keys = candidates();
    keys["region"]["transforms"] = "levels".into();
    keys["constants"] = json!({ "required": ["car"] });
    let result = closed(json!({}), keys, &data("characteristics and dummies", 400), 200);
    assert_eq!(terms(&result).iter().filter(|term| term.starts_with("constants")).count(), 2);
}

#[test]
fn a_characteristic_enters_the_smaller_of_two_sides() {
    let result = closed(json!({}), candidates(), &data("characteristics and dummies", 200), 200);
    let terms = result.history.iter().flat_map(|model| model.specification.split(", "));
    let own: Vec<&str> =
        terms.filter(|term| term.contains("income[") || term.starts_with("region")).collect();
    assert!(own.contains(&"income[car]"), "{own:?}");
    assert!(own.iter().all(|term| !term.split('[').next_back().unwrap().contains('+')), "{own:?}");
}

#[test]
fn an_interaction_is_found_wherever_its_partner_has_its_origin() {
    // The shift is far from 0 for everyone, so the coefficient of cost at 0 would be positive.
    let keys = json!({
        "time": { "values": "time_{alt}", "required": true },
        "cost": { "values": "cost_{alt}", "sign": "negative", "transforms": "linear", "interactions": ["thrift"] },
        "thrift": { "values": "50 - income", "alternatives": [] },
    });
    let result = closed(json!({}), keys, &data("interaction", 300), 150);
    assert!(result.notes.iter().all(|note| !note.contains("was dropped")), "{:?}", result.notes);
    assert!(terms(&result).contains(&"cost:thrift"), "{:?}", terms(&result));
}

#[test]
fn noise_does_not_take_the_place_of_a_constant() {
    let mut keys = candidates();
    for letter in 'k'..='t' {
        keys[format!("age_{letter}")] = json!({ "values": format!("40 + 3 * noise_{letter}") });
    }
    let result = closed(json!({ "interactions": false, "divisors": false }), keys, &data("regret", 300), 300);
    assert!(terms(&result).iter().all(|term| !term.contains("age_")), "{:?}", terms(&result));
    assert!(terms(&result).iter().any(|term| term.starts_with("constants")), "{:?}", terms(&result));
}

#[test]
fn screening_on_columns_agrees_with_the_full_fit() {
    let mut keys = file(json!({ "distributions": "fixed", "nests": false, "front": 20 }), candidates());
    keys["alternatives"]["rail"] = json!({ "available": "wait_rail < 30 or choice == 'rail'" });
    keys["data"]["weight"] = "income".into();
    let result = search(keys, &data("group, level and ratio", 150), 200).unwrap();
    let screened = |number: usize| result.history.iter().find(|model| model.number == number);
    let pairs: Vec<_> = result
        .front
        .iter()
        .filter_map(|own| Some((own.scored.figures, screened(own.scored.number)?.figures)))
        .collect();
    assert!(!pairs.is_empty());
    for (exact, quick) in pairs {
        assert!(
            (exact.bic - quick.bic).abs() < 1e-3 && (exact.mae.unwrap() - quick.mae.unwrap()).abs() < 1e-2
        );
        assert!(
            (exact.validation_log_likelihood.unwrap() - quick.validation_log_likelihood.unwrap()).abs()
                < 0.05
        );
    }
}

#[test]
fn each_part_can_be_forbidden() {
    let settings =
        json!({ "transforms": "linear", "coefficients": "generic", "nests": false, "divisors": false });
    for truth in ["kink", "nest"] {
        let result = closed(
            settings.clone(),
            json!({ "time": { "values": "time_{alt}" }, "cost": { "values": "cost_{alt}" } }),
            &data(truth, 200),
            60,
        );
        assert!(
            result.history.iter().all(|model| !model.specification.contains(['(', '/', ':'])
                && !model.specification.contains("nest"))
        );
    }
}

#[test]
fn each_part_can_be_required() {
    let settings = json!({
        "groups": { "public": ["bus", "rail"] }, "required_nests": ["public"], "required_error_components": ["public"], "front": 1,
    });
    let candidates = json!({
        "time": { "values": "time_{alt}", "required": true, "transforms": "piecewise", "knots": [25] },
        "income": { "values": "income", "coefficients": "grouped", "required": ["bus", "rail"], "transforms": "linear" },
        "cost": { "values": "cost_{alt}" },
    });
    let result = closed(settings, candidates, &data("nest", 100), 6);
    for model in &result.history {
        for part in ["nest[public]", "error[public]", "income[public]", "25"] {
            assert!(model.specification.contains(part), "{}", model.specification);
        }
    }
}

#[test]
fn a_nest_and_an_error_component_are_found() {
    assert!(terms(&closed(json!({}), candidates(), &data("nest", 400), 80)).contains(&"nest[bus+rail]"));
    let mut keys = candidates();
    keys["constants"] = json!({ "distributions": "fixed" });
    let result = closed(json!({ "error_components": true }), keys, &data("error component", 200), 60);
    assert!(terms(&result).contains(&"error[bus+rail]"), "{:?}", terms(&result));
}

#[test]
fn classes_are_counted_on_request_and_each_gets_its_rule() {
    let attributes = json!({ "time": { "values": "time_{alt}" }, "cost": { "values": "cost_{alt}" } });
    let settings = json!({ "classes": [1, 2, 3], "rules": ["rum", "p-rrm"], "transforms": "linear", "coefficients": "generic", "nests": false });
    let result = closed(settings.clone(), attributes.clone(), &data("two classes", 400), 60);
    assert_eq!(terms(&result), ["time", "cost", "classes[rum+p-rrm]"]);
    assert_eq!(result.fit.classes.len(), 2);
    assert!(closed(settings, attributes, &data("logit", 200), 40).fit.classes.is_empty());
}

#[test]
fn a_box_cox_term_is_centred() {
    let candidates = json!({
        "constants": { "required": true },
        "time": { "values": "time_{alt}", "required": true, "transforms": "box-cox", "coefficients": "specific" },
    });
    let result = closed(json!({ "nests": false }), candidates, &data("Box-Cox and logarithm", 200), 3);
    assert!(
        result.recommended.model_text.contains("boxcox(time_bus / 30, power_time)"),
        "{}",
        result.recommended.model_text
    );
    assert!(result.fit.parameter("asc_bus").unwrap().std_error.unwrap() < 0.15);
}

#[test]
fn an_outcome_of_the_choice_is_named_and_left_out() {
    let with = |more: Value| {
        let mut keys = candidates();
        keys["seats"] = json!({ "values": "(choice == 'car') + 2 * (choice == 'bus' and wait_bus > 5)" });
        more.as_object().unwrap().iter().for_each(|(key, value)| keys["seats"][key] = value.clone());
        closed(json!({}), keys, &data("logit", 100), 20)
    };
    let result = with(json!({}));
    assert!(
        result.notes[0].starts_with("`seats` looks like an outcome") && !result.notes[1].contains("outcome")
    );
    assert!(result.history.iter().all(|model| !model.specification.contains("seats")));
    assert!(with(json!({ "exogenous": true })).recommended.scored.specification.contains("seats"));
}

#[test]
fn a_strong_cause_is_not_taken_for_an_outcome() {
    let truth = json!({
        "data": { "choice": "choice" },
        "alternatives": { "bus": {}, "car": {}, "rail": {} },
        "utility": { "bus": "k_bus + b_bus * band", "rail": "k_rail + b_rail * band" },
        "coefficients": { "k_bus": { "start": 6 }, "b_bus": { "start": -2.5 }, "k_rail": { "start": -11 }, "b_rail": { "start": 2.5 } },
        "simulate": { "persons": 3000, "tasks": 1, "columns": { "band": "levels(1, 2, 3, 4, 5, 6)" } },
    });
    let table = electio::simulate(&Spec::from_json(truth).unwrap(), None, 1).unwrap().table;
    let mut keys = file(json!({ "objectives": ["bic"] }), json!({ "band": { "values": "band" } }));
    keys["data"] = json!({ "choice": "choice" });
    let result = search(keys, &table, 10).unwrap();
    assert!(!result.notes.concat().contains("outcome"), "{:?}", result.notes);
    assert!(result.recommended.scored.specification.contains("band"));
}

#[test]
fn a_straight_line_is_not_bent_by_luck() {
    let result = closed(json!({ "nests": false }), candidates(), &data("logit", 400), 300);
    assert!(terms(&result).contains(&"time"), "{:?}", terms(&result));
}

#[test]
fn a_divisor_is_not_read_from_an_unavailable_alternative() {
    let mut keys = file(json!({ "objectives": ["bic"], "distributions": "fixed" }), candidates());
    let has_bus = "(wait_bus < 12 or choice == 'bus')";
    keys["alternatives"]["bus"] = json!({ "available": has_bus });
    keys["candidates"]["income"]["values"] =
        json!({ "bus": format!("income + 999 * (not {has_bus})"), "car": "income", "rail": "income" });
    keys["candidates"]["cost"]["divisors"] = json!(["income"]);
    let result = search(keys, &data("group, level and ratio", 400), 100).unwrap();
    assert!(result.recommended.scored.specification.contains("cost/income"));
    assert!(!result.fit.record.model.contains("999"), "{}", result.fit.record.model);
}

#[test]
fn a_candidate_that_must_be_a_logarithm_is_no_ratio() {
    let mut keys = candidates();
    (keys["cost"]["transforms"], keys["income"]["values"]) = ("log".into(), "income + wait_bus / 100".into());
    keys["cost"]["interactions"] = false.into();
    let result = closed(json!({}), keys, &data("group, level and ratio", 200), 60);
    assert!(result.history.iter().all(|model| !model.specification.contains("cost/")));
}

const CONJOINT: &str = r#"
    data = { choice = "choice", person = "person" }
    alternatives = { a = {}, b = {}, c = {}, none = { opt_out = true } }
    [attributes]
    brand = { values = "brand_{alt}", levels = { x = "Acme", y = "Bolt", z = "Crest" }, coding = "effects" BRAND }
    colour = { values = "colour_{alt}", levels = ["red", "green", "blue"] COLOUR }
    wifi = { values = "wifi_{alt}", levels = { 0 = "no", 1 = "yes" }, label = "Wi-Fi" WIFI }
    price = { values = "price_{alt}", price = true PRICE }
"#;

#[test]
fn attributes_enter_leave_and_vary_as_wholes_and_stay_attributes() {
    let starts = [
        ("BRAND", ", distribution = 'normal', start = { mean = 0.5, sd = 1 }"),
        ("COLOUR", ", start = 0"),
        ("WIFI", ", start = 0.8"),
        ("PRICE", ", start = -0.4"),
    ];
    let truth = starts.iter().fold(CONJOINT.to_owned(), |text, (key, start)| text.replace(key, start))
        + r#"[utility]
        none = "k"
        [coefficients]
        k = { start = -1 }
        [simulate]
        persons = 200
        tasks = 8
        columns = { "brand_{alt}" = "levels(x, y, z)", "colour_{alt}" = "levels(red, green, blue)", "wifi_{alt}" = "levels(0, 1)", "price_{alt}" = "uniform(1, 6)" }"#;
    let table = electio::simulate(&Spec::parse(&truth, "", "").unwrap(), None, 1).unwrap().table;
    let run = |more: &str| {
        let text = starts.iter().fold(CONJOINT.to_owned(), |text, (key, _)| text.replace(key, "")) + more;
        electio::search(
            &electio::SearchSpec::parse(&text, "", "")?,
            &table,
            options!(SearchOptions { models: Some(50) }),
        )
    };
    let result = run("").unwrap();
    assert_eq!(terms(&result), ["constants[none]", "brand~normal", "wifi", "price"]);
    assert_eq!(result.objectives[1], electio::search::Objective::ValidationLl);
    assert_eq!(result.fit.partworths.as_ref().unwrap().attributes.len(), 3);
    let saved = result.fit.record.spec().unwrap();
    let [brand, wifi, price] = &saved.attributes[..] else { panic!("{}", result.fit.record.model) };
    assert!(
        price.is_price
            && wifi.coefficient.label.as_deref() == Some("Wi-Fi")
            && brand.levels[1].label == "Bolt"
    );
    assert!((result.fit.parameter("brand.Bolt.sd").unwrap().estimate - 1.0).abs() < 0.3);
    assert!(terms(&run("[candidates.colour]\nrequired = true").unwrap()).contains(&"colour"));
    assert!(run("[candidates.colour]\ntransforms = 'log'").unwrap_err().message().contains("transforms"));
}
