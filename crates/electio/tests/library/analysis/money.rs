//! The signs of willingness to pay and of consumer surplus, however the price is written.

use electio::analysis::{PredictOptions, Scenario, Wtp, WtpOptions, predict, wtp};
use electio::{Column, Table};
use serde_json::json;

use super::{Case, FAMILY, assert_close, case, model};

const MODES: [&str; 3] = ["train", "bus", "car"];

fn pays(case: &Case, attribute: &str) -> Wtp {
    wtp(&case.fit, Some(&case.table), [attribute, "b_cost"], &Default::default()).unwrap()
}

/// The change in surplus if every cost rises by 1.
fn charged(case: &Case) -> electio::Result<f64> {
    let set = MODES.map(|mode| format!("cost_{mode} = cost_{mode} + 1")).to_vec();
    let scenario = options!(Scenario { set, withdraw: vec![] });
    let options = options!(PredictOptions { scenario, surplus: Some("b_cost".into()) });
    Ok(predict(&case.fit, &case.table, &options)?.surplus.unwrap().change.unwrap().estimate)
}

fn with_costs(change: impl Fn(f64) -> f64) -> Table {
    MODES.map(|mode| format!("cost_{mode}")).iter().fold(case("rum").table.clone(), |table, name| {
        table.with_column(
            name,
            Column::from_numbers(case("rum").column(name).iter().map(|&x| change(x)).collect()),
        )
    })
}

#[test]
fn people_pay_to_avoid_time_in_every_model() {
    for (name, case) in FAMILY.iter().filter(|(name, _)| *name != "products") {
        let found = pays(case, "b_time");
        let rate = found.substitution.first().map_or(found.value, |overall| overall.median);
        assert_eq!(found.willingness_to_pay, Some(-rate.estimate), "{name}");
        assert_eq!(found.willingness_to_pay_interval, Some([-rate.upper.unwrap(), -rate.lower.unwrap()]));
        assert!(
            found.to_string().lines().next().unwrap().contains("to avoid one unit more"),
            "{name}: {found}"
        );
    }
}

#[test]
fn people_pay_for_what_they_like() {
    let Case { fit, .. } = case("rum");
    let found = wtp(fit, None, ["asc_car", "b_cost"], &options!(WtpOptions { scale: 10.0 })).unwrap();
    let amount = found.willingness_to_pay.unwrap();
    assert!(amount > 0.0 && amount == -found.value.estimate);
    let start = format!(
        "Willingness to pay: a person pays {} for 10 units more",
        electio::report::significant(amount)
    );
    assert!(found.sentence.unwrap().starts_with(&start));
}

#[test]
fn a_ratio_that_is_no_rate_has_no_willingness_to_pay() {
    let found =
        wtp(&case("mixed").fit, Some(&case("mixed").table), ["b_time.sd", "b_cost"], &Default::default());
    let Wtp { willingness_to_pay, sentence, .. } = found.unwrap();
    assert_eq!((willingness_to_pay, sentence), (None, None));
}

#[test]
fn the_way_of_writing_a_price_changes_no_figure_in_money() {
    let expected = pays(case("rum"), "b_time").willingness_to_pay.unwrap();
    for (utility, shift) in [
        ("b_time * time_{alt} + b_cost * cost_{alt}", -7.0),
        ("b_time * time_{alt} + b_cost * cost_{alt}", -20.0),
        ("b_time * time_{alt} - b_cost * cost_{alt}", 0.0),
        ("b_time * time_{alt} - b_cost * cost_{alt}", -20.0),
        ("-b_time * time_{alt} + b_cost * -1 * cost_{alt}", 0.0),
        ("b_time * time_{alt} + b_cost * (10 * income - cost_{alt})", 0.0),
        ("b_time * time_{alt} + b_cost * (cost_{alt} - 10 * income)", 0.0),
    ] {
        let case =
            Case::on(&with_costs(|cost| cost + shift), model(json!({ "utility": { "all": utility } })));
        assert_close(charged(&case).unwrap(), -1.0, 1e-9);
        let found = pays(&case, "b_time");
        assert_close(found.willingness_to_pay.unwrap(), expected, 1e-5);
        assert!(found.sentence.unwrap().contains("to avoid"), "{utility}");
    }
}

#[test]
fn a_minus_sign_is_counted_once_in_a_rate_of_substitution() {
    for (rule, price) in
        [("rrm", "cost_{alt}"), ("rum", "log(cost_{alt})"), ("rum", "1 / income * cost_{alt}")]
    {
        let [plus, minus] = ["+", "-"].map(|sign| {
            let utility = format!("b_time * time_{{alt}} {sign} b_cost * {price}");
            let spec = model(json!({ "model": { "rule": rule }, "utility": { "all": utility } }));
            pays(&Case::on(&case("rum").table, spec), "b_time")
        });
        assert!(plus.willingness_to_pay.unwrap() < 0.0 && minus.sentence.is_some(), "{price}");
        assert_close(minus.willingness_to_pay.unwrap(), plus.willingness_to_pay.unwrap(), 1e-4);
    }
}

#[test]
fn a_price_that_people_favour_is_not_money() {
    for shift in [0.0, 4.0, 20.0] {
        let case = Case::on(&with_costs(|cost| shift - cost), model(json!({})));
        assert!(charged(&case).unwrap_err().message().contains("favours a higher price"));
        let found = pays(&case, "b_time");
        assert!(found.sentence.is_none() && found.notes[0].contains("its sign is wrong"));
    }
}
