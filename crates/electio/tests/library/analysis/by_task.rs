//! The ids, logsums and drawn choices in a prediction's table.

use electio::analysis::{PredictOptions, Scenario, predict};
use electio::{Column, Table};
use serde_json::json;

use super::{Case, FAMILY, assert_close, case, mean, normal, setting, without};

fn numbers<'a>(table: &'a Table, name: &str) -> &'a [f64] {
    table.column(name).unwrap().unwrap().numbers()
}

fn labels(table: &Table, name: &str) -> Vec<String> {
    let column = table.column(name).unwrap().unwrap();
    (0..table.rows()).map(|row| column.label(row)).collect()
}

fn with_logsums(case: &Case, options: PredictOptions) -> Table {
    case.predict(options!(PredictOptions { logsums: true, ..options })).probabilities.unwrap()
}

/// The logsum of a row, with the train and the bus in a nest.
fn by_hand(case: &Case, row: usize, [b_time, b_cost, asc_car]: [f64; 3], lambda: f64, scale: f64) -> f64 {
    let utility = |name: &str| {
        b_time * case.column(&format!("time_{name}"))[row]
            + b_cost * case.column(&format!("cost_{name}"))[row]
    };
    let public: f64 = ["train", "bus"].map(|name| (scale * utility(name) / lambda).exp()).iter().sum();
    (public.powf(lambda) + case.column("owns")[row] * (scale * (asc_car + utility("car"))).exp()).ln() / scale
}

#[test]
fn logsums_allow_for_nests_the_scale_classes_and_mixing() {
    let coefficients = |case: &Case, prefix: &str| {
        ["b_time", "b_cost", "asc_car"].map(|own| case.value(&format!("{prefix}{own}")))
    };
    let nested = Case::new(json!({
        "nests": { "public": ["train", "bus"] }, "model": { "scale": "s ^ (income > 2)" },
        "coefficients": { "public.lambda": { "start": 0.6 }, "s": { "start": 2 } },
    }));
    let classes = Case::new(json!({
        "coefficients": { "b_time": { "start": [-0.12, -0.02] }, "b_cost": { "start": [-0.1, -0.5] }, "g": { "start": 0.1 } },
        "classes": [{ "name": "a" }, { "name": "b", "membership": "g * income" }],
    }));
    let mixed = Case::new(json!({ "coefficients": { "b_time": normal(-0.06, 0.05) } }));
    let [of_nests, of_classes, of_mixing] =
        [&nested, &classes, &mixed].map(|case| with_logsums(case, Default::default()));
    for row in (0..nested.table.rows()).step_by(37) {
        let scale = if nested.column("income")[row] > 2.0 { nested.value("s") } else { 1.0 };
        let expected = by_hand(&nested, row, coefficients(&nested, ""), nested.value("public.lambda"), scale);
        assert_close(numbers(&of_nests, "logsum")[row], expected, 1e-9);

        let odds = (classes.value("b.g") * classes.column("income")[row]).exp();
        let [a, b] =
            ["a.", "b."].map(|class| by_hand(&classes, row, coefficients(&classes, class), 1.0, 1.0));
        assert_close(numbers(&of_classes, "logsum")[row], (a + odds * b) / (1.0 + odds), 1e-9);

        let at = |z: f64| {
            let b_time = mixed.value("b_time.mean") + z * mixed.value("b_time.sd");
            let density = (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt();
            density * by_hand(&mixed, row, [b_time, mixed.value("b_cost"), mixed.value("asc_car")], 1.0, 1.0)
        };
        let integral: f64 = (-60..=60).map(|step| 0.1 * at(0.1 * f64::from(step))).sum();
        assert!((numbers(&of_mixing, "logsum")[row] - integral).abs() < 0.01);
    }
}

#[test]
fn a_logsum_rises_with_a_constant_by_its_probability_and_regret_has_none() {
    for (name, case) in FAMILY.iter() {
        if case.fit.rule != "rum" {
            let table = case.predict(options!(PredictOptions { probabilities: true })).probabilities.unwrap();
            assert!(table.column("logsum").unwrap().is_none());
            let error =
                predict(&case.fit, &case.table, &options!(PredictOptions { logsums: true })).unwrap_err();
            assert!(error.message().contains("regret has no logsum"));
            continue;
        }
        let table = with_logsums(case, setting("asc_car = asc_car + 1e-6"));
        let [new, old, car] = ["logsum", "base_logsum", "p_car"].map(|name| numbers(&table, name));
        assert!(
            (0..table.rows()).all(|row| ((new[row] - old[row]) / 1e-6 - car[row]).abs() < 1e-5),
            "{name}"
        );
    }
}

#[test]
fn ids_follow_their_tasks() {
    let case = case("rum");
    let reversed = Vec::from_iter((0..case.table.rows()).rev());
    let zones: Vec<String> = reversed.iter().map(|row| format!("1.{row}")).collect();
    let pairs = without(&case.table.select_rows(&reversed), &["choice"])
        .with_column("zone", Column::from_text(zones.iter().map(|own| Some(own.as_str()))));
    let options =
        |ids: &[&str]| options!(PredictOptions { ids: ids.iter().map(|&own| own.to_owned()).collect() });
    let table = predict(&case.fit, &pairs, &options(&["zone", "region"])).unwrap().probabilities.unwrap();
    assert_eq!(table.names(), ["zone", "region", "person", "task", "p_train", "p_bus", "p_car", "logsum"]);
    let (plain, regions) = (with_logsums(case, Default::default()), labels(&case.table, "region"));
    for ((zone, region), logsum) in
        labels(&table, "zone").iter().zip(labels(&table, "region")).zip(numbers(&table, "logsum"))
    {
        // `1.1` and `1.10` are different zones.
        let row: usize = zone.strip_prefix("1.").unwrap_or("0").parse().unwrap();
        assert_eq!(region, regions[row]);
        assert_close(*logsum, numbers(&plain, "logsum")[row], 1e-9);
    }
    let long = super::case("long");
    let error = predict(&long.fit, &long.table, &options(&["time"])).unwrap_err();
    assert!(error.message().contains("the same throughout a task"));
}

fn drawn(case: &Case, table: &Table, seed: u64, options: PredictOptions) -> Table {
    let options = options!(PredictOptions { draw_choices: Some(seed), shares_only: true, ..options });
    predict(&case.fit, table, &options).unwrap().probabilities.unwrap()
}

#[test]
fn drawn_choices_have_the_predicted_shares_and_depend_on_the_seed_alone() {
    for (name, case) in FAMILY.iter() {
        let all: Vec<Table> =
            (0..20).map(|seed| drawn(case, &case.table, seed, Default::default())).collect();
        for alternative in ["train", "bus", "car"] {
            let found = mean(
                all.iter().flat_map(|own| labels(own, "drawn")).map(|own| f64::from(own == alternative)),
            );
            let expected = mean(numbers(&all[0], &format!("p_{alternative}")).iter().copied());
            assert!((found - expected).abs() < 0.008, "{name}: {found} is not {expected}");
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        let again = pool.install(|| drawn(case, &without(&case.table, &["choice"]), 0, Default::default()));
        assert!(labels(&again, "drawn") == labels(&all[0], "drawn"), "{name}");
        assert!(labels(&all[1], "drawn") != labels(&all[0], "drawn"));
    }
}

#[test]
fn a_person_keeps_their_tastes_across_tasks() {
    let always = json!({ "car": { "available": null } });
    let mixed = json!({ "alternatives": always, "coefficients": { "asc_car": normal(0.4, 3.0) } });
    let classes = json!({ "alternatives": always, "classes": [{}, {}], "coefficients": {
        "asc_car": { "start": [-3, 3] }, "b_time": { "shared": true }, "b_cost": { "shared": true },
    } });
    for case in [mixed, classes].map(Case::new) {
        // Independent tasks would give a variance of at most 2.
        let variance = |choices: Vec<String>| {
            let counts = Vec::from_iter(
                choices.chunks(8).map(|own| own.iter().filter(|own| *own == "car").count() as f64),
            );
            mean(counts.iter().map(|count| count * count)) - mean(counts.iter().copied()).powi(2)
        };
        let table = drawn(&case, &case.table, 5, Default::default());
        assert!(variance(labels(&table, "choice")) > 6.0);
        assert_close(variance(labels(&table, "drawn")), variance(labels(&table, "choice")), 0.15);
    }
}

#[test]
fn a_scenario_moves_only_those_whom_it_gives_a_reason() {
    let case = case("mixed");
    let withdrawal =
        options!(PredictOptions { scenario: options!(Scenario { withdraw: vec!["train".into()] }) });
    for options in [setting("cost_train = cost_train + 3"), withdrawal] {
        let table = drawn(case, &case.table, 3, options);
        let mut pairs = Vec::from_iter(labels(&table, "base_drawn").into_iter().zip(labels(&table, "drawn")));
        pairs.retain(|(old, new)| old != new);
        assert!(pairs.len() > 100 && pairs.iter().all(|(old, _)| old == "train"));
    }
}
