//! What `[attributes]` and `opt_out` mean, in every layout of the data, and what they refuse.

use electio::analysis::{elasticities, wtp};
use electio::{Column, Spec, Table};
use serde_json::{Value, json};

use super::{Study, assert_all_within, both, classes, estimate, long, mixed, model, simulated};
use crate::analysis::assert_close;
use crate::design::assert_refused;

fn attribute(name: &str, keys: Value) -> Value {
    json!({ "attributes": { name: keys } })
}

fn rows_where(table: &Table, keeps: impl Fn(usize, &str) -> bool) -> Table {
    let alternatives = table.column("alt").unwrap().unwrap();
    table.select_rows(&Vec::from_iter(
        (0..table.rows()).filter(|&row| keeps(row, alternatives.text(row).unwrap())),
    ))
}

#[test]
fn attributes_are_the_terms_that_one_would_write() {
    let utility = "b_brand * effects(brand_{alt}, 'Bolt') + b_wifi * wifi_{alt} + b_price * price_{alt}";
    for rule in ["rum", "rrm", "mu-rrm", "p-rrm", "g-rrm"] {
        let declared = json!({ "coding": "effects", "reference": "bolt", "start": null });
        let (table, rule) =
            (simulated(json!({ "model": { "rule": "rrm" } })), json!({ "model": { "rule": rule } }));
        let study = Study::on(table.clone(), both(rule.clone(), attribute("brand", declared)));
        let written = json!({ "attributes": null, "utility": { "all": utility }, "coefficients": { "b_brand": {}, "b_wifi": {}, "b_price": {} } });
        let written = Study::on(table, both(rule, written));
        assert_close(study.fit.log_likelihood, written.fit.log_likelihood, 1e-7);
        assert_close(study.value("brand.Crest"), written.value("b_brand.Crest"), 1e-3);
    }
}

#[test]
fn a_model_is_written_as_it_was_read() {
    let by_alternative =
        json!({ "values": { "a": "price_a / 2", "all": "price_{alt}" }, "label": "Price, $" });
    let reversed =
        json!({ "levels": { "0": "no", "1": "yes", "-0.5": "so-so" }, "reference": 1, "coding": "effects" });
    for patch in [mixed(), classes(), long(), attribute("price", by_alternative), attribute("wifi", reversed)]
    {
        let spec = model(patch).unwrap();
        assert_eq!(Spec::parse(&spec.to_toml(), "model.toml", "").unwrap(), spec);
    }
}

#[test]
fn an_attribute_s_name_in_an_expression_is_its_column() {
    let curved = json!({ "utility": { "all": "b_curve * price ^ p" }, "coefficients": { "b_curve": { "start": -0.05 }, "p": { "fixed": 2 } } });
    let study = Study::new(both(long(), curved));
    assert!((study.value("price") + 0.6).abs() < 0.2 && (study.value("b_curve") + 0.05).abs() < 0.04);
    let partworths = study.partworths();
    assert!(
        partworths.attributes.iter().flat_map(|own| &own.levels).all(|own| own.willingness_to_pay.is_none())
    );
    assert!(partworths.notes.iter().any(|note| note.contains("`price` is in another term too")));
    assert!(
        !wtp(&study.fit, Some(&study.table), ["wifi.yes", "price"], &Default::default())
            .unwrap()
            .substitution
            .is_empty()
    );
    let effects = elasticities(&study.fit, &study.table, &Default::default()).unwrap().effects;
    assert!(effects.iter().all(|own| own.column == "price") && effects[0].elasticity.estimate < 0.0);
}

#[test]
fn an_opt_out_needs_no_cells_and_no_row() {
    for rule in ["rum", "rrm"] {
        let own = json!({ "model": { "rule": rule }, "utility": { "none": "asc_none + b_young * young" }, "coefficients": { "b_young": { "start": -0.5 } } });
        let base = both(
            both(long(), own),
            attribute("wifi", json!({ "covariates": ["weight"], "start": { "value": 0.9, "weight": 0.1 } })),
        );
        let study = Study::new(base.clone());
        let rowless = rows_where(&study.table, |_, alt| alt != "none");
        let blank = |table: Table, name: &str| {
            let cells = (0..table.rows())
                .map(|row| if row % 3 == 2 { String::new() } else { study.column(name).label(row) });
            table.with_column(name, Column::from_text(Vec::from_iter(cells).iter().map(|own| Some(&**own))))
        };
        let emptied = ["brand", "wifi", "price", "weight"].into_iter().fold(study.table.clone(), blank);
        let alone = json!({ "alternatives": { "a": null, "b": null } });
        let first = both(alone.clone(), json!({ "data": { "alternative": null } }));
        let mut listed_first = model(both(base.clone(), first)).unwrap();
        listed_first
            .data
            .alternatives
            .extend(model(json!({})).unwrap().data.alternatives.into_iter().take(2));
        let fits = [
            estimate(base.clone(), &emptied),
            estimate(base.clone(), &rowless),
            estimate(both(base.clone(), alone.clone()), &emptied),
            estimate(both(base.clone(), alone), &rowless),
            estimate(both(base.clone(), json!({ "data": { "keep": "alt != 'none'" } })), &study.table),
            estimate(both(base.clone(), json!({ "data": { "alternative": null } })), &rowless),
            electio::estimate(&listed_first, &rowless, Default::default()),
        ];
        for fit in fits {
            assert_all_within(
                &fit.unwrap_or_else(|error| panic!("{error}")).solution.values,
                &study.fit.solution.values,
                1e-6,
            );
        }
        let drawn = electio::simulate(&model(base).unwrap(), Some(&rowless), 1).unwrap();
        let marked: f64 = drawn.table.column("choice").unwrap().unwrap().numbers().iter().sum();
        assert_close(marked / drawn.tasks as f64, 1.0 - drawn.shares["none"].as_f64().unwrap(), 1e-12);
    }
}

#[test]
fn an_opt_out_without_rows_is_not_guessed() {
    let table = simulated(long());
    let rowless = rows_where(&table, |_, alt| alt != "none");
    let refused = |patch: Value, table: &Table, parts: &[&str]| {
        assert_refused(estimate(both(long(), patch), table), parts)
    };
    refused(json!({ "data": { "keep": "price < 5" } }), &rowless, &["loses its chosen row to `keep`"]);
    refused(
        json!({}),
        &rows_where(&table, |row, alt| alt != "none" || row < 300),
        &["has no chosen row", "leave it no rows"],
    );
    refused(
        json!({ "utility": { "none": "asc_none * price" } }),
        &rowless,
        &["`price` differs within the task"],
    );
    refused(
        json!({ "alternatives": { "unsure": { "opt_out": true } } }),
        &rowless,
        &["neither `none` nor `unsure`"],
    );
    refused(
        json!({ "data": { "alternative": null }, "alternatives": { "a": null, "b": null } }),
        &table,
        &["unclear which row"],
    );
    let compared = json!({ "model": { "rule": "rrm" }, "utility": { "all": "b * price ^ 2", "none": "asc_none + b * young" }, "coefficients": { "b": {} } });
    refused(compared, &table, &["compares the opt-out `none` with nothing"]);
}

#[test]
fn levels_are_held_against_the_data() {
    let table = simulated(json!({}));
    for (name, keys, parts) in [
        (
            "brand",
            json!({ "levels": ["Acme", "Bolt"], "start": null }),
            &["row", "\"Crest\" from column `brand_a` is no level of `brand`"][..],
        ),
        ("brand", json!({ "levels": ["Acme", "Bolt", "Crest", "Dyno"] }), &["`brand` is never \"Dyno\""]),
        ("brand", json!({ "levels": null, "start": null }), &["holds words", "\"Acme\", \"Bolt\""]),
        ("brand", json!({ "levels": ["Acme", "ACME"] }), &["cannot be told apart"]),
        ("brand", json!({ "levels": ["Acme"] }), &["two or more levels"]),
        ("brand", json!({ "reference": "Blot" }), &["\"Blot\" is not a level"]),
        ("brand", json!({ "values": { "none": "brand_a" } }), &["`none` is an opt-out"]),
        ("brand", json!({ "values": null }), &["`brand`"]),
        ("price", json!({ "levels": [1, 2, 3, 5] }), &["no one rate"]),
        ("price", json!({ "coding": "effects" }), &["`coding` has no effect"]),
        ("young", json!({ "price": true }), &["both `price` and `young`"]),
    ] {
        assert_refused(estimate(attribute(name, keys), &table), parts);
    }
    assert_refused(estimate(json!({ "coefficients": { "price": {} } }), &table), &["is an attribute"]);
    let empty = table.with_column("brand_none", Column::from_numbers(vec![f64::NAN; table.rows()]));
    assert_refused(
        estimate(json!({ "alternatives": { "none": { "opt_out": false } } }), &empty),
        &["`brand_none` is empty", "opt_out = true"],
    );
}
