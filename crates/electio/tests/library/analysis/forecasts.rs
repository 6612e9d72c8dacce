//! Predictions, scenarios, surplus, validation and results for each person.

use electio::Column;
use electio::analysis::{
    IndividualOptions, PredictOptions, Scenario, ValidateOptions, individuals, predict, validate,
};
use serde_json::json;

use super::{Case, FAMILY, assert_close, case, mean, model, normal, setting, without};

#[test]
fn peoples_log_likelihoods_sum_to_the_fits() {
    for (name, case) in FAMILY.iter() {
        let people = individuals(&case.fit, &case.table, &IndividualOptions::default()).unwrap();
        let sum: f64 = people.people.iter().map(|person| person.weight * person.log_likelihood).sum();
        let score = case.predict(Default::default()).score.unwrap();
        let is_adaptive =
            case.fit.draws.as_ref().is_some_and(|draws| draws.kind == electio::spec::DrawKind::Adaptive);
        let noise =
            if is_adaptive { 4.0 * score.simulation_error.hypot(case.fit.simulation_error) } else { 0.0 };
        assert_close(sum, score.log_likelihood, 1e-12);
        assert!((sum - case.fit.log_likelihood).abs() <= 1e-8 + noise, "{name}: {sum}");
        assert!(
            people.people.iter().all(|person| person.mean_probability >= people.worst[0].mean_probability)
        );
    }
}

#[test]
fn conditional_results_average_to_the_population() {
    let (mixed, classes) = (case("mixed rrm"), case("classes"));
    let people = individuals(&mixed.fit, &mixed.table, &Default::default()).unwrap().people;
    let moments =
        |n: usize| [&people[n].means, &people[n].sds].map(|values| values["b_time"].as_f64().unwrap());
    let centre = mean((0..people.len()).map(|n| moments(n)[0]));
    let variance = mean((0..people.len()).map(|n| (moments(n)[0] - centre).powi(2) + moments(n)[1].powi(2)));
    assert_close(centre, mixed.value("b_time.mean"), 0.01);
    assert_close(variance.sqrt(), mixed.value("b_time.sd"), 0.01);

    let people = individuals(&classes.fit, &classes.table, &Default::default()).unwrap().people;
    for person in people {
        let [hurried, thrifty] = ["hurried", "thrifty"].map(|name| person.classes[name].as_f64().unwrap());
        let expected = hurried * classes.value("hurried.b_cost") + thrifty * classes.value("thrifty.b_cost");
        assert_close(person.means["b_cost"].as_f64().unwrap(), expected, 1e-9);
    }
}

#[test]
fn earlier_choices_improve_the_prediction_of_later_ones() {
    for name in ["mixed", "mixed rrm", "classes"] {
        let logs = |conditional: bool| -> Vec<f64> {
            let options = options!(PredictOptions { conditional, probabilities: true });
            let table = case(name).predict(options).probabilities.unwrap();
            let column = |name: &str| table.column(name).unwrap().unwrap();
            (0..table.rows())
                .map(|row| column(&format!("p_{}", column("choice").label(row))).numbers()[row].ln())
                .collect()
        };
        let (plain, given) = (logs(false), logs(true));
        let gain = |tasks: std::ops::Range<usize>| -> f64 {
            (0..plain.len()).filter(|row| tasks.contains(&(row % 8))).map(|row| given[row] - plain[row]).sum()
        };
        assert!(gain(0..1).abs() < 1e-9 && gain(4..8) > 20.0, "{name}: {}", gain(4..8));
        assert!((given.iter().sum::<f64>() - case(name).fit.log_likelihood).abs() < 0.5, "{name}");
    }
}

#[test]
fn new_data_may_lack_choices_alternatives_and_categories() {
    let case = case("covariates");
    let region = case.table.column("region").unwrap().unwrap();
    let rows: Vec<usize> = (0..region.len()).filter(|&row| region.label(row) == "east").collect();
    let east = without(&case.table.select_rows(&rows), &["choice"]);
    let found = predict(&case.fit, &east, &Default::default()).unwrap();
    let expected = case.predict(options!(PredictOptions { keep: Some("region == 'east'".into()) }));
    assert!(found.score.is_none() && expected.score.is_some());
    assert_close(found.alternatives[2].share.estimate, expected.alternatives[2].share.estimate, 1e-12);

    let carless = without(&east, &["time_car", "cost_car"])
        .with_column("owns", Column::from_numbers(vec![0.0; rows.len()]));
    assert_eq!(predict(&case.fit, &carless, &Default::default()).unwrap().shares["car"], 0.0);
    let west = east.with_column("region", Column::from_text(vec![Some("west"); rows.len()]));
    assert!(predict(&case.fit, &west, &Default::default()).unwrap_err().message().contains("west"));

    let long = super::case("long");
    let options = options!(PredictOptions { keep: Some("mode != 'bus'".into()) });
    assert_eq!(predict(&long.fit, &without(&long.table, &["choice"]), &options).unwrap().shares["bus"], 0.0);
    let trams = long.table.with_column(
        "mode",
        Column::from_text((0..long.table.rows()).map(|row| Some(["tram", "bus", "car"][row % 3]))),
    );
    assert!(predict(&long.fit, &trams, &Default::default()).unwrap_err().message().contains("tram"));
}

#[test]
fn a_scenario_equals_a_prediction_on_changed_data() {
    let case = case("covariates");
    let rows = case.table.rows();
    let dearer = (0..rows)
        .map(|row| case.column("cost_car")[row] * if case.column("income")[row] > 2.0 { 1.5 } else { 1.0 });
    for (assignment, column, cells) in [
        ("COST_CAR = cost_car * 1.5 where income > 2", "cost_car", Column::from_numbers(dearer.collect())),
        ("region = 'south'", "region", Column::from_text(vec![Some("south"); rows])),
        ("owns = 0", "owns", Column::from_numbers(vec![0.0; rows])),
    ] {
        let table = without(&case.table, &["choice"]).with_column(column, cells);
        let expected = predict(&case.fit, &table, &Default::default()).unwrap().alternatives[0].share;
        let found = case.predict(setting(assignment)).alternatives[0].share;
        assert_close(found.estimate, expected.estimate, 1e-12);
        assert_close(found.std_error.unwrap(), expected.std_error.unwrap(), 1e-6);
    }
    let raised = case.predict(setting("burden = burden + 1")).alternatives[2].change.unwrap();
    assert!(raised.estimate * case.value("b_burden") > 0.0);
    for (assignment, words) in
        [("id = 1", "identifies"), ("cost_car == 1", "not an assignment"), ("choice = 1", "does not use")]
    {
        assert!(predict(&case.fit, &case.table, &setting(assignment)).unwrap_err().message().contains(words));
    }
}

#[test]
fn withdrawing_an_alternative_costs_its_logsum() {
    let scenario = options!(Scenario { withdraw: vec!["bus".into()] });
    for (name, price, sign) in [
        ("rum", "b_cost", -1.0),
        ("products", "scale", 1.0),
        ("long", "b_cost", -1.0),
        ("box-cox", "b_cost", -1.0),
    ] {
        let case = case(name);
        let found = case.predict(options!(PredictOptions {
            scenario: scenario.clone(),
            surplus: Some(price.into()),
            ..Default::default()
        }));
        let expected =
            mean(case.probabilities("bus").iter().map(|p| (1.0 - p).ln())) / (sign * case.value(price));
        assert_close(found.surplus.unwrap().change.unwrap().estimate, expected, 1e-9);
        assert_eq!(found.shares["bus"], 0.0);
    }
}

#[test]
fn every_fit_has_the_shares_that_it_predicts() {
    for (name, case) in FAMILY.iter() {
        let forecasts = case.predict(Default::default()).alternatives;
        for (share, forecast) in case.fit.shares.as_ref().unwrap().iter().zip(forecasts) {
            assert_eq!(Some(share.observed), forecast.observed, "{name}");
            assert!((share.predicted - forecast.share.estimate).abs() < 2e-4, "{name}");
        }
    }
}

#[test]
fn a_charge_on_everything_lowers_the_surplus_by_itself() {
    let set = ["train", "bus", "car"].map(|mode| format!("cost_{mode} = cost_{mode} + 2")).to_vec();
    let options = |price: &str| {
        options!(PredictOptions {
            scenario: options!(Scenario { set: set.clone(), withdraw: vec![] }),
            surplus: Some(price.into()),
            ..Default::default()
        })
    };
    for name in ["nested", "mixed", "correlated"] {
        assert_close(
            case(name).predict(options("b_cost")).surplus.unwrap().change.unwrap().estimate,
            -2.0,
            1e-9,
        );
    }
    for (name, price, words) in [("rrm", "b_cost", "regret"), ("mixed", "b_time", "does not exist")] {
        assert!(
            predict(&case(name).fit, &case(name).table, &options(price))
                .unwrap_err()
                .message()
                .contains(words)
        );
    }
}

#[test]
fn a_lone_alternative_leaves_the_surplus_of_its_own_utility() {
    let case = Case::new(json!({
        "alternatives": { "car": { "available": null } },
        "utility": { "train": "b_wait * wait_train", "bus": "b_wait * wait_bus" },
        "coefficients": { "b_wait": { "start": -0.05 } },
        "simulate": { "columns": { "wait_train": "uniform(0, 20)", "wait_bus": "uniform(0, 20)" } },
    }));
    let scenario = options!(Scenario { set: vec![], withdraw: vec!["train".into(), "bus".into()] });
    let found = case.predict(options!(PredictOptions { scenario, surplus: Some("b_cost".into()) }));
    let term = |name: &str| {
        case.value(&format!("b_{name}")) * mean(case.column(&format!("{name}_car")).iter().copied())
    };
    let utility = case.value("asc_car") + term("time") + term("cost");
    assert_close(found.surplus.unwrap().level.estimate, -utility / case.value("b_cost"), 1e-9);
}

#[test]
fn surplus_is_refused_only_if_the_price_is_in_a_second_term() {
    let surplus = |utility: &str| {
        let case = Case::new(json!({
            "utility": { "all": format!("b_time * time_{{alt}} + {utility}") },
            "coefficients": { "b_other": { "start": 0.02 } },
        }));
        predict(&case.fit, &case.table, &options!(PredictOptions { surplus: Some("b_cost".into()) }))
    };
    for utility in
        ["(b_cost + b_other * income) * cost_{alt}", "b_cost * cost_{alt} + b_other * cost_{alt} ^ 2"]
    {
        assert!(surplus(utility).unwrap_err().message().contains("`cost_train` is in another term"));
    }
    assert!(surplus("b_cost * cost_{alt} / income + b_other * income * time_{alt} / 10").is_ok());
}

#[test]
fn a_constant_gives_its_share_the_binomial_error() {
    let case = Case::new(json!({
        "data": { "person": null }, "alternatives": { "bus": null, "car": { "available": null } },
        "utility": { "all": null }, "coefficients": { "b_time": null, "b_cost": null }, "simulate": { "tasks": 1 },
    }));
    let share = case.predict(Default::default()).alternatives[1].share;
    assert_close(share.std_error.unwrap(), (share.estimate * (1.0 - share.estimate) / 300.0).sqrt(), 1e-4);
}

#[test]
fn validation_applies_the_training_estimates_with_availability() {
    let table = &case("rum").table;
    let trained = Case::on(table, model(json!({ "data": { "keep": "id <= 200" } })));
    let options = options!(ValidateOptions { keep: Some("id > 200".into()) });
    let found = validate(&trained.fit, table, &options).unwrap();

    let (modes, choice) = (["train", "bus", "car"], table.column("choice").unwrap().unwrap());
    let (mut log_likelihood, mut gaps, mut hits) = (0.0, [0.0; 3], 0.0);
    for row in 1600..2400 {
        let term = |name: &str, mode: &str| {
            trained.value(&format!("b_{name}")) * trained.column(&format!("{name}_{mode}"))[row]
        };
        let mut odds = modes.map(|mode| (term("time", mode) + term("cost", mode)).exp());
        odds[2] *= trained.value("asc_car").exp() * trained.column("owns")[row];
        let (chosen, total) =
            (modes.iter().position(|mode| *mode == choice.label(row)).unwrap(), odds.iter().sum::<f64>());
        log_likelihood += (odds[chosen] / total).ln();
        hits += f64::from(odds.iter().all(|&other| other <= odds[chosen]));
        (0..3).for_each(|j| gaps[j] += (odds[j] / total - f64::from(j == chosen)) / 800.0);
    }
    assert_close(found.score.log_likelihood, log_likelihood, 1e-10);
    assert_close(found.score.mae, 100.0 * mean(gaps.map(f64::abs)), 1e-8);
    assert_close(found.score.hit_rate, hits / 800.0, 1e-10);
    assert!(found.notes.is_empty());

    let overlapping = options!(ValidateOptions { keep: Some("id > 150".into()), ..options });
    assert!(validate(&trained.fit, table, &overlapping).unwrap().notes[0].contains("50 of these"));
}

#[test]
fn a_mixed_hold_out_is_free_of_the_fits_few_draws() {
    let patch = |kind: &str, keep: &str| {
        model(
            json!({ "data": { "keep": keep }, "coefficients": { "b_time": normal(-0.06, 0.05) }, "draws": { "kind": kind, "count": 16 } }),
        )
    };
    let trained = Case::on(&case("mixed").table, patch("random", "id <= 200"));
    let options = options!(ValidateOptions { keep: Some("id > 200".into()) });
    let found = validate(&trained.fit, &trained.table, &options).unwrap().score;
    // Conditional probabilities multiply up to the panel likelihood, here on very many plain draws.
    let many = options!(PredictOptions {
        keep: options.keep,
        conditional: true,
        probabilities: true,
        draws: Some(32768),
        shares_only: true,
        ..Default::default()
    });
    let table = trained.predict(many).probabilities.unwrap();
    let column = |name: &str| table.column(name).unwrap().unwrap();
    let expected: f64 = (0..table.rows())
        .map(|row| column(&format!("p_{}", column("choice").label(row))).numbers()[row].ln())
        .sum();
    assert!((found.log_likelihood - expected).abs() < 0.3, "{} is not {expected}", found.log_likelihood);
}

#[test]
fn folds_hold_everyone_out_once_and_fit_a_little_worse() {
    for (name, case) in FAMILY.iter() {
        let found = validate(&case.fit, &case.table, &options!(ValidateOptions { folds: Some(3) })).unwrap();
        let loss = case.fit.log_likelihood - case.fit.simulation_error - found.score.log_likelihood;
        assert_eq!((found.persons, found.tasks, found.folds.len()), (300, 2400, 3));
        assert!(loss > -2.0 * case.fit.simulation_error && loss < 40.0, "{name}: {loss}");
    }
}
