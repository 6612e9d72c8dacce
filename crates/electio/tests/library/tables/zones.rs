//! Tables of alternatives.

use electio::analysis::{self, PredictOptions, Scenario};
use electio::{SearchOptions, SearchSpec, Table};
use serde_json::Value;

use super::{Region, SIZE_TERM, assert_same, crossed, estimate, long, with_companions};
use crate::design::{spec, table};

const INTERACTIONS: &str = r#"
    [utility]
    all = "b * distance + b_rich * distance * income + b_shops * log(shops) + b_district * dummies(district, 'd0') + b_home * (zone == home)"
    13 = "asc + b_own * income"
    16 = "b_far * distance"
    [coefficients]
    b = {}
    b_rich = {}
    b_shops = {}
    b_district = {}
    b_home = {}
    asc = {}
    b_own = {}
    b_far = {}
"#;

const MIXED: &str = r#"
    [utility]
    all = "b * distance + theta * log(shops + exp(g) * offices)"
    [coefficients]
    b = { distribution = "normal" }
    theta = {}
    g = {}
    [draws]
    kind = "halton"
    count = 32
"#;

#[test]
fn joined_tables_give_the_fit_of_the_long_one() {
    let nests = format!("{SIZE_TERM}\n[nests]\nnear = [10, 13, 16]");
    let regret = format!("{SIZE_TERM}\n[model]\nrule = \"rrm\"");
    let cases = [
        ("", SIZE_TERM),
        ("", INTERACTIONS),
        ("", &nests),
        ("", &regret),
        ("person = \"household\"", MIXED),
        ("person = \"household\"\nweight = \"income\"\nkeep = \"income > 2\"", SIZE_TERM),
        ("available = \"distance < 34\"", SIZE_TERM),
    ];
    // With few zones the panel holds whole rows.
    for region in [Region::new(600, 6), Region::new(600, 18)] {
        for (keys, model) in cases {
            let expected = estimate(&long(keys, model), &table(&region.long)).unwrap();
            assert_same(&estimate(&crossed(keys, model), &region.tables()).unwrap(), &expected);
        }
    }
}

#[test]
fn long_data_join_by_their_alternative_and_keys_may_come_from_any_table() {
    let region = Region::new(300, 17);
    let model = "[utility]\nall = \"b * distance + c * rent\"\n[coefficients]\nb = {}\nc = {}";
    let rents = "[variables]\nrent = \"1 + (district == 'd1') + 4 * (district == 'd2')\"\n";
    let expected = estimate(&long("", &format!("{rents}{model}")), &table(&region.long)).unwrap();
    let districts = "[[data.join]]\nname = \"districts\"\non = \"district\"\n";
    let rents = table("district,rent\nD2,5\nD0,1\nD1,2");
    let tables = region.tables().with_companion("districts", &rents);
    assert_same(&estimate(&crossed("", &format!("{districts}{model}")), &tables).unwrap(), &expected);

    let bare = region.long.replacen(",distance", ",other", 1);
    let tables = with_companions(&bare, &[("skims", &region.skims)]).with_companion("districts", &rents);
    let skims = "[[data.join]]\nname = \"skims\"\non = { origin = \"home\" }\nalternative = \"to\"\n";
    assert_same(&estimate(&long("", &format!("{skims}{districts}{model}")), &tables).unwrap(), &expected);
}

#[track_caller]
fn assert_alike(found: &Value, expected: &Value) {
    match (found, expected) {
        (Value::Number(a), Value::Number(b)) => {
            let [a, b] = [a, b].map(|own| own.as_f64().unwrap());
            assert!((a - b).abs() <= 1e-4 * (1.0 + b.abs()), "{a} for {b}");
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).for_each(|(a, b)| assert_alike(a, b))
        }
        (Value::Object(a), Value::Object(b)) => b.iter().for_each(|(key, own)| assert_alike(&a[key], own)),
        _ => assert_eq!(found, expected),
    }
}

#[test]
fn analyses_agree_too() {
    let region = Region::new(400, 17);
    let [found, expected] = [
        (crossed("keep = \"income > 1\"", INTERACTIONS), region.tables()),
        (long("keep = \"income > 1\"", INTERACTIONS), table(&region.long)),
    ]
    .map(|(model, data)| {
        let fit = estimate(&model, &data).unwrap();
        let set =
            ["distance = distance * 2 where zone == 13", "shops = shops + income"].map(String::from).into();
        let scenario = options!(Scenario { set, withdraw: vec!["19".into()] });
        let forecast = analysis::predict(&fit, &data, &options!(PredictOptions { scenario })).unwrap();
        let elasticities = analysis::elasticities(&fit, &data, &Default::default()).unwrap();
        serde_json::to_value((&fit.shares, forecast, elasticities)).unwrap()
    });
    assert_alike(&found, &expected);
}

#[test]
fn a_slope_for_each_of_many_alternatives_gives_the_fit_of_interactions() {
    let region = Region::new(1500, 16);
    let codes = || (1..16).map(|zone| 10 + 3 * zone);
    let declared: String = codes().map(|code| format!("b{code} = {{}}\n")).collect();
    let own: String = codes().map(|code| format!("{code} = \"b{code} * income\"\n")).collect();
    let shared: Vec<String> = codes().map(|code| format!("b{code} * income * (zone == {code})")).collect();
    let fits = [own, format!("all = \"{}\"\n", shared.join(" + "))].map(|utilities| {
        estimate(
            &long("", &format!("[utility]\n{utilities}[coefficients]\n{declared}")),
            &table(&region.long),
        )
        .unwrap()
    });
    assert_same(&fits[0], &fits[1]);
}

#[test]
fn simulated_choices_go_into_the_main_table() {
    let region = Region::new(3000, 17);
    let truth =
        SIZE_TERM.replace("distance = {}", "distance = { start = 0.1 }").replace("{}", "{ start = 0.5 }");
    let simulated = electio::simulate(&spec(&crossed("", &truth)), Some(&region.tables()), 1).unwrap().table;
    assert_eq!((simulated.rows(), simulated.names().len()), (3000, 3));
    let fit = estimate(&crossed("", SIZE_TERM), &simulated).unwrap();
    assert!((fit.parameter("b_distance").unwrap().estimate - 0.1).abs() < 0.01, "{fit}");
}

#[test]
fn searches_and_their_workers_carry_the_tables() {
    let region = Region::new(400, 5);
    let candidates = "[search]\nmax_random = 0\n[candidates.distance]\nvalues = 'distance'\n[candidates.income]\nvalues = 'income'";
    let search = SearchSpec::parse(&crossed("", candidates), "search.toml", "").unwrap();
    let sent = Table::from_bytes(&region.tables().to_bytes()).unwrap();
    let result = electio::search(&search, &sent, options!(SearchOptions { models: Some(30) })).unwrap();
    assert!(result.recommended.scored.specification.contains("distance"), "{result}");
    assert!(estimate(&result.recommended.model_text, &region.tables()).unwrap().converged);
}
