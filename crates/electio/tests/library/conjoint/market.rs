//! Typed products get the shares that the same task would get as data, and faulty ones are named.

use electio::Column;
use electio::analysis::{MarketOptions, predict};
use serde_json::{Value, json};

use super::{PRODUCTS, Study, assert_all_within, both, classes, long, mixed, shares};
use crate::design::assert_refused;

const PLACED: &str = "alternative,brand,wifi,price\na,Bolt,yes,3\nb,Crest,no,1.5";
const CELLS: [(&str, [&str; 2]); 3] =
    [("brand", ["Bolt", "Crest"]), ("wifi", ["1", "0"]), ("price", ["3", "1.5"])];

/// The shares when every task of the data shows [`PLACED`].
fn as_data(study: &Study, is_long: bool) -> Vec<f64> {
    let (mut table, rows) = (study.table.clone(), 0..study.table.rows());
    for (name, cells) in CELLS {
        if is_long {
            table = table
                .with_column(name, Column::from_text(rows.clone().map(|row| cells.get(row % 3).copied())));
        }
        for (alt, cell) in ["a", "b"].into_iter().zip(cells).filter(|_| !is_long) {
            table = table
                .with_column(format!("{name}_{alt}"), Column::from_text(rows.clone().map(|_| Some(cell))));
        }
    }
    shares(&predict(&study.fit, &table, &Default::default()).unwrap().shares)
}

fn with_terms(utility: Value, coefficients: &[(&str, f64)]) -> Value {
    let declared: serde_json::Map<_, _> =
        coefficients.iter().map(|(name, start)| (name.to_string(), json!({ "start": start }))).collect();
    json!({ "utility": utility, "coefficients": declared })
}

#[test]
fn products_are_predicted_as_the_same_task_in_the_data_is() {
    let interactions = with_terms(
        json!({ "all": "b_pair * wifi_{alt} * (brand_{alt} == 'Bolt') + b_young * young * price_{alt} ^ p", "none": "asc_none + b_region * dummies(region, 'north')" }),
        &[("b_pair", 0.5), ("b_young", -0.3), ("p", 1.5), ("b_region", 0.4)],
    );
    let written = with_terms(
        json!({ "all": "b_brand * dummies(brand_{alt}, 'Acme') + b_wifi * wifi_{alt} + b_price * log(price_{alt})" }),
        &[("b_brand", 0.5), ("b_wifi", 1.0), ("b_price", -1.0)],
    );
    let wide = [
        mixed(),
        classes(),
        json!({ "model": { "rule": "mu-rrm", "size_correction": true }, "coefficients": { "mu": { "fixed": 0.5 } } }),
        json!({ "nests": { "buy": ["a", "b"] }, "coefficients": { "buy.lambda": { "start": 0.6 } } }),
        json!({ "model": { "scale": "1 - young + s * young" }, "coefficients": { "s": { "start": 1.5 } } }),
        json!({ "attributes": { "price": { "values": "log(price_{alt})" } } }),
        json!({ "alternatives": { "b": { "available": "young" } } }),
        with_terms(json!({ "a": "asc_a + b_a * price_a" }), &[("asc_a", 0.3), ("b_a", 0.1)]),
        both(written, json!({ "attributes": null })),
        interactions,
    ];
    let own_units =
        json!({ "variables": { "price": "price / 10" }, "attributes": { "price": { "start": -6 } } });
    let long =
        [json!({}), own_units, with_terms(json!({ "all": "b_first * (alt == 'a')" }), &[("b_first", 0.4)])]
            .map(|own| both(long(), own));
    for (patch, is_long) in
        wide.into_iter().map(|own| (own, false)).chain(long.into_iter().map(|own| (own, true)))
    {
        let study = Study::new(patch);
        let tolerance = if study.fit.mixed { 1e-4 } else { 1e-12 };
        assert_all_within(&study.shares(PLACED, Default::default()), &as_data(&study, is_long), tolerance);
    }
}

#[test]
fn a_product_without_a_place_has_the_mean_constant() {
    for (layout, utility) in
        [(json!({}), json!({ "a": "asc_a" })), (long(), json!({ "all": "asc_a * (alt == 'a')" }))]
    {
        let study = Study::new(both(layout, with_terms(utility, &[("asc_a", 0.5)])));
        let found = study.shares("brand,wifi,price\nAcme,no,2", Default::default());
        let expected = study.value("asc_a") / 2.0 + 2.0 * study.value("price") - study.value("asc_none");
        assert_all_within(&[(found[0] / found[1]).ln()], &[expected], 1e-12);
    }
    let labelled = Study::new(with_terms(json!({ "a": "b_a * price_a" }), &[("b_a", 0.1)]));
    assert_refused(
        labelled.try_market(PRODUCTS, Default::default()),
        &["does not say which each product is", "a, b"],
    );
}

#[test]
fn products_are_read_as_people_type_them() {
    let study = Study::new(json!({}));
    let expected = study.shares(PRODUCTS, Default::default());
    for typed in [
        "Model,PRICE,Wi-Fi,Brand\nOurs,3.00,1,bolt\nTheirs,1.5,0,CREST\nOld,1,NO,Acme",
        "brand,wifi,price,colour\nBolt,TRUE,3,red\nCrest,FALSE,1.5,red\nAcme,FALSE,1,red",
        &format!("{PRODUCTS}\nNone,,,"),
    ] {
        assert_eq!(study.shares(typed, Default::default()), expected);
    }
    let twins = study
        .shares("brand,wifi,price\nBolt,yes,1\nBolt,yes,1", options!(MarketOptions { first_choice: true }));
    assert_all_within(&twins, &[0.5, 0.5, 0.0], 1e-12);
    let notes = study
        .try_market("brand,wifi,price,colour\nBolt,yes,300,red", Default::default())
        .unwrap()
        .notes
        .concat();
    assert!(
        notes.contains("does not read `colour`") && notes.contains("beyond the study's range"),
        "{notes}"
    );
}

#[test]
fn faulty_products_are_named() {
    let study = Study::new(json!({}));
    for (products, parts) in [
        (PRODUCTS.replace("Crest", "Krest"), &["\"Krest\" is no level of `brand`", "row 2", "Crest"][..]),
        (PRODUCTS.replace("1.5", ""), &["`price` is empty", "row 2"]),
        (PRODUCTS.replace("1.5", "$1.50"), &["\"$1.50\", which is not a number"]),
        (PRODUCTS.replace("wifi", "wlan"), &["no column `wifi`"]),
        (PRODUCTS.replace("Theirs", "ours"), &["two products are named"]),
        (PRODUCTS.replace("Theirs", "None"), &["`none` is the opt-out", "row 2"]),
        (PLACED.replace("\nb,", "\nz,"), &["`z` is not an alternative"]),
        ("brand,wifi,price".to_owned(), &["has no products"]),
    ] {
        assert_refused(study.try_market(&products, Default::default()), parts);
    }
    let text = |text: &str| Some(text.to_owned());
    for (options, part) in [
        (options!(MarketOptions { by: text("region") }), "reads nothing about people"),
        (options!(MarketOptions { by: text("price_a") }), "the same throughout a person"),
        (options!(MarketOptions { sweep: text("weight") }), "sweep one of brand, wifi, price"),
        (options!(MarketOptions { sweep: text("brand=Acme,Dyno") }), "\"Dyno\" is no level"),
        (options!(MarketOptions { sweep: text("price"), of: text("Mine") }), "no product \"Mine\""),
        (options!(MarketOptions { withdraw: vec!["a".into()] }), "not an opt-out"),
    ] {
        assert_refused(study.try_market(PRODUCTS, options), &[part]);
    }
    assert_refused(
        study.try_market(
            "brand,wifi,price\nBolt,yes,1",
            options!(MarketOptions { withdraw: vec!["none".into()] }),
        ),
        &["the whole market"],
    );
}

#[test]
fn a_status_quo_takes_the_levels_that_are_typed_for_it() {
    let fixed = |name: &str, value: &str| json!({ "all": format!("{name}_{{alt}}"), "none": value });
    let study = Study::new(json!({
        "alternatives": { "none": { "opt_out": false } },
        "attributes": {
            "brand": { "values": fixed("brand", "'Acme'"), "coding": "effects" },
            "wifi": { "values": fixed("wifi", "'no'") },
            "price": { "values": fixed("price", "1") },
        },
    }));
    let odds = |today: &str| {
        let found = study
            .shares(&format!("alternative,brand,wifi,price\na,Crest,no,2\nnone,{today}"), Default::default());
        (found[1] / found[0]).ln()
    };
    let [constant, bolt, crest, wifi, price] =
        ["asc_none", "brand.Bolt", "brand.Crest", "wifi.yes", "price"].map(|name| study.value(name));
    assert_all_within(
        &[odds("Acme,no,1"), odds("Bolt,yes,3")],
        &[constant - bolt - 2.0 * crest - price, constant + bolt - crest + wifi + price],
        1e-12,
    );
}

#[test]
fn a_column_of_yes_and_no_serves_as_one_of_numbers_does() {
    let plain = Study::new(json!({}));
    let words = |table: electio::Table, name: &str| {
        let cells =
            plain.column(name).numbers().iter().map(|&own| Some(if own == 1.0 { "TRUE" } else { "FALSE" }));
        table.with_column(name, Column::from_text(cells))
    };
    let worded = Study::on(["wifi_a", "wifi_b"].into_iter().fold(plain.table.clone(), words), json!({}));
    assert_eq!(worded.shares(PRODUCTS, Default::default()), plain.shares(PRODUCTS, Default::default()));
}

#[test]
fn what_an_opt_out_reads_is_common_to_the_market() {
    let patch = with_terms(json!({ "none": "asc_none + g * young" }), &[("g", 1.0)]);
    let study = Study::new(patch.clone());
    let products =
        |[first, second]: [u8; 2]| format!("brand,wifi,price,young\nBolt,yes,3,{first}\nAcme,no,1,{second}");
    let swept =
        study.try_market(&products([0, 0]), options!(MarketOptions { sweep: Some("young=0,1".into()) }));
    let points = swept.unwrap().market.unwrap().sweep.unwrap().points;
    assert_all_within(
        &shares(&points[1].shares),
        &study.shares(&products([1, 1]), Default::default()),
        1e-12,
    );
    assert_refused(study.try_market(&products([0, 1]), Default::default()), &["differ in `young`", "row 2"]);
    let with_covariate = Study::new(both(patch, mixed()));
    assert_refused(with_covariate.try_market(&products([1, 1]), Default::default()), &["describes people"]);
}

#[test]
fn a_price_that_is_not_money_gives_no_willingness_to_pay() {
    let notes = |values: &str| {
        Study::new(json!({ "attributes": { "price": { "values": values } } })).partworths().notes.concat()
    };
    assert!(notes("log(price_{alt})").contains("No WTP is given"));
    assert!(notes("price_{alt} / 2").contains("in the units of \"price\" (`price_a / 2`)"));
}

#[test]
fn an_opt_out_that_lacks_its_code_is_refused() {
    let data = crate::design::table("task,alt,price,choice\n1,1,2,1\n1,2,0,0\n2,1,3,0\n2,2,0,1");
    let model = json!({
        "data": { "task": "task", "alternative": "alt", "choice": "choice" },
        "alternatives": { "none": { "opt_out": true } },
        "attributes": { "price": {} },
    });
    let found = electio::estimate(&electio::Spec::from_json(model).unwrap(), &data, Default::default());
    assert_refused(found, &["`none` has no rows", "one of 1, 2"]);
}
