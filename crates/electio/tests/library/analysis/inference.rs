//! Tests between models, and the bootstrap.

use electio::analysis::{
    BootstrapExecutor, BootstrapJob, BootstrapOptions, BootstrapOutcome, BootstrapWorker, PairTest,
    PredictOptions, Tested, bootstrap, individuals, predict, test,
};
use electio::{Contender, Progress};
use serde_json::{Value, json};

use super::{Case, FAMILY, assert_close, case, lognormal_cost, mean, merge, model, normal, setting};

pub(super) fn tested(first: &Case, second: &Case, nested: bool) -> electio::Result<PairTest> {
    let [first, second] = [("first", first), ("second", second)]
        .map(|(name, Case { fit, table, .. })| Tested { name, fit, table });
    test(first, second, nested)
}

#[test]
fn nested_models_are_recognised_with_their_boundaries() {
    let always = json!({ "car": { "available": null } });
    let rule = |rule: &str| json!({ "model": { "rule": rule }, "alternatives": always });
    let added = json!({ "utility": { "bus": "asc_bus" }, "coefficients": { "asc_bus": {} } });
    let both = json!({ "coefficients": { "b_time": normal(-0.06, 0.05), "b_cost": lognormal_cost() } });
    let cost = |cost: Value| json!({ "coefficients": { "b_cost": cost } });
    let fixed_median =
        json!({ "distribution": "negative-lognormal", "start": null, "fixed": { "log_mean": 0 } });
    let pairs: [(&str, Value, Value, [usize; 2]); 10] = [
        ("rum", json!({}), added, [1, 0]),
        ("mixed", json!({}), json!({ "coefficients": { "b_time": normal(-0.06, 0.05) } }), [1, 1]),
        ("correlated", json!({}), both, [2, 2]),
        ("rum", cost(json!({ "start": null, "fixed": -1 })), cost(fixed_median), [1, 1]),
        ("nested", json!({}), json!({ "nests": { "public": ["train", "bus"] } }), [1, 1]),
        ("mu-rrm", rule("rrm"), rule("mu-rrm"), [1, 0]),
        ("mu-rrm", rule("p-rrm"), rule("mu-rrm"), [1, 1]),
        ("mu-rrm", rule("rum"), rule("mu-rrm"), [1, 1]),
        ("g-rrm", rule("rrm"), rule("g-rrm"), [1, 1]),
        ("g-rrm", rule("rum"), rule("g-rrm"), [1, 1]),
    ];
    for (name, small, large, expected) in pairs {
        let [small, large] = [small, large].map(|patch| Case::on(&case(name).table, model(patch)));
        let found =
            tested(&large, &small, false).unwrap().likelihood_ratio.unwrap_or_else(|| panic!("{name}"));
        assert_eq!([found.degrees_of_freedom, found.on_boundary], expected, "{name}");
        assert_close(found.statistic, 2.0 * (large.fit.log_likelihood - small.fit.log_likelihood), 1e-12);
    }
    let linear = Case::on(&case("box-cox").table, model(json!({})));
    assert_eq!(tested(&linear, case("box-cox"), false).unwrap().likelihood_ratio.unwrap().on_boundary, 0);
}

#[test]
fn the_same_names_on_other_data_are_not_nested() {
    let logit = case("rum");
    let logs = json!({ "utility": { "all": "b_time * log(time_{alt}) + b_cost * cost_{alt}", "bus": "asc_bus" }, "coefficients": { "asc_bus": {} } });
    // With choice sets of two sizes, no μ makes regret a logit.
    for patch in [logs, json!({ "model": { "rule": "mu-rrm" } })] {
        let other = Case::on(&logit.table, model(patch));
        let found = tested(logit, &other, false).unwrap();
        assert!(found.likelihood_ratio.is_none() && found.vuong.is_some() && found.ben_akiva_swait.is_some());
        assert!(tested(logit, &other, true).unwrap().likelihood_ratio.is_some());
    }
    assert!(tested(logit, case("rrm"), false).unwrap_err().message().contains("different observations"));
}

#[test]
fn what_is_random_or_bounded_must_be_the_same_in_nested_models() {
    let component = |utility: Value| json!({ "utility": utility, "coefficients": { "ec": { "distribution": "normal", "fixed": { "mean": 0 }, "start": { "sd": 1.5 } } } });
    let public = || component(json!({ "train": "ec", "bus": "ec" }));
    let road = || component(json!({ "bus": "ec", "car": "asc_car + ec" }));
    let with = |mut model: Value, patch: Value| {
        merge(&mut model, patch);
        model
    };
    let known = json!({ "coefficients": { "ec": { "start": null, "fixed": { "sd": 1 } } } });
    let nest = |members: [&str; 2]| json!({ "nests": { "pair": members } });
    let regrouped = json!({ "data": { "person": "other" } });
    let mixed = || json!({ "coefficients": { "b_time": normal(-0.06, 0.05) } });
    let correlated = with(with(public(), mixed()), json!({ "model": { "correlated": [["b_time", "ec"]] } }));
    let bounded = json!({ "coefficients": { "b_time": { "start": null, "lower": -0.01 } } });

    let table = Case::new(public()).table;
    let other = (0..2400).map(|row| f64::from(row % 300)).collect();
    let table = table.with_column("other", electio::Column::from_numbers(other));
    for (name, small, large, is_nested) in [
        ("the same component", public(), public(), true),
        ("a further random coefficient", public(), with(public(), mixed()), true),
        ("a correlation", with(public(), mixed()), correlated, true),
        ("a spread that is set free", with(public(), known.clone()), public(), true),
        ("another component", public(), road(), false),
        ("another component, without spread", road(), public(), false),
        ("a component that cannot vanish", json!({}), with(public(), known), false),
        ("other people", public(), with(public(), regrouped), false),
        ("another nest, with a lambda of 1", nest(["bus", "car"]), nest(["train", "bus"]), false),
        ("a bound that excludes the estimate", json!({}), bounded, false),
    ] {
        let added = json!({ "utility": { "all": "b_time * time_{alt} + b_cost * cost_{alt} + b_log * log(cost_{alt})" }, "coefficients": { "b_log": {} } });
        let [small, large] = [small, with(large, added)].map(|patch| Case::on(&table, model(patch)));
        assert_eq!(tested(&small, &large, false).unwrap().likelihood_ratio.is_some(), is_nested, "{name}");
    }
}

#[test]
fn numbers_of_classes_have_no_p_value() {
    let classes = case("classes");
    let logit = Case::on(&classes.table, model(json!({})));
    let found = tested(&logit, classes, false).unwrap();
    assert!(found.likelihood_ratio.is_none() && found.ben_akiva_swait.is_none() && found.vuong.is_none());
    assert!(found.to_string().contains("compare their BIC"));
    assert!(tested(&logit, classes, true).unwrap_err().message().contains("numbers of classes"));

    let contender = |case: &Case| Contender {
        name: case.fit.title(),
        spec: case.spec.clone(),
        table: case.table.clone(),
    };
    let text =
        electio::compare(&[&logit, classes].map(contender), &[], Default::default()).unwrap().to_string();
    assert!(text.contains("compare their BIC") && !text.contains("p-value"), "{text}");
}

#[test]
fn vuong_does_not_test_simulation_noise() {
    let [one, other] = [1, 2].map(|seed| {
        let patch = json!({ "coefficients": { "b_time": normal(-0.06, 0.05) }, "draws": { "seed": seed } });
        Case::on(&case("mixed").table, model(patch))
    });
    let found = tested(&one, &other, false).unwrap();
    assert!(found.vuong.is_none() && found.notes[0].contains("predict alike"), "{found:?}");
}

#[test]
fn vuong_is_by_person_however_the_fits_group_their_tasks() {
    let regret = case("rrm");
    let [panel, pooled] =
        [json!({}), json!({ "data": { "person": null } })].map(|patch| Case::on(&regret.table, model(patch)));
    let logs = |case: &Case| individuals(&case.fit, &case.table, &Default::default()).unwrap().people;
    let gaps: Vec<f64> =
        logs(regret).iter().zip(logs(&panel)).map(|(a, b)| a.log_likelihood - b.log_likelihood).collect();
    let centre = mean(gaps.clone());
    let expected = centre / (mean(gaps.iter().map(|gap| (gap - centre).powi(2))) / 299.0).sqrt();

    let backwards =
        Case::on(&regret.table.select_rows(&(0..2400).rev().collect::<Vec<_>>()), model(json!({})));
    for other in [&panel, &pooled, &backwards] {
        let found = tested(regret, other, false).unwrap();
        let (vuong, bound) = (found.vuong.unwrap(), found.ben_akiva_swait.unwrap());
        assert_eq!((vuong.clusters, vuong.favours.as_str()), (300, "first"));
        assert_close(vuong.statistic, expected, 1e-6);
        let lead = regret.fit.adjusted_rho_squared - other.fit.adjusted_rho_squared;
        assert_close(bound.statistic, (-2.0 * lead * regret.fit.null_log_likelihood).sqrt(), 1e-6);
    }
}

#[test]
fn compare_tests_nested_pairs_and_the_best_against_the_rest() {
    let Case { spec, table, .. } = case("mixed rrm");
    let contender = Contender { name: "model".into(), spec: spec.clone(), table: table.clone() };
    let comparison = electio::compare(&[contender], &[], Default::default()).unwrap();
    let find = |first: &str, second: &str| {
        comparison.tests.iter().find(|test| test.first == first && test.second == second).unwrap()
    };
    assert!(find("rrm", "mixed rrm").likelihood_ratio.as_ref().unwrap().p_value < 1e-6);
    assert_eq!(find("mixed rum", "mixed rrm").vuong.as_ref().unwrap().favours, "mixed rrm");
}

#[test]
fn the_bootstrap_agrees_with_the_delta_method_on_a_large_sample() {
    let case = Case::new(json!({ "simulate": { "persons": 2000, "tasks": 3 } }));
    let options = options!(BootstrapOptions {
        replicates: 500,
        expressions: vec!["b_time / b_cost".into()],
        ..Default::default()
    });
    let found = bootstrap(&case.fit, &case.table, &options).unwrap();
    assert_eq!((found.failed, found.parameters.len()), (0, 4));
    // 500 resamples give a standard error to about 3%.
    for parameter in &found.parameters {
        assert_close(parameter.bootstrap_std_error.unwrap(), parameter.robust_std_error.unwrap(), 0.1);
    }
    let scenario = setting("cost_car = cost_car * 1.5");
    let change = |replicate: usize| {
        let mut fit = case.fit.clone();
        for p in 0..3 {
            let value = found.parameters[p].values[replicate].unwrap();
            (fit.solution.values[p], fit.parameters[p].estimate) = (value, value);
        }
        let options = options!(PredictOptions { shares_only: true, ..scenario.clone() });
        predict(&fit, &case.table, &options).unwrap().alternatives[2].change.unwrap().estimate
    };
    let expected = case.predict(scenario.clone()).alternatives[2].change.unwrap();
    let spread = mean((0..500).map(|replicate| (change(replicate) - expected.estimate).powi(2))).sqrt();
    assert_close(spread, expected.robust_std_error.unwrap(), 0.1);
}

/// Works as another process would: from bytes and JSON, on one thread, and in its own order.
struct Elsewhere;

impl BootstrapExecutor for Elsewhere {
    fn run(
        &self,
        worker: &BootstrapWorker,
        jobs: &[BootstrapJob],
        _: &dyn Progress,
    ) -> electio::Result<Vec<BootstrapOutcome>> {
        let worker = BootstrapWorker::from_bytes(&worker.to_bytes())?;
        let run = |job: &BootstrapJob| {
            let outcome = worker.run(&serde_json::from_value(json!(job)).unwrap())?;
            Ok(serde_json::from_str(&json!(outcome).to_string()).unwrap())
        };
        rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .build()
            .unwrap()
            .install(|| jobs.iter().rev().map(run).collect())
    }
}

#[test]
fn any_executor_gives_the_same_bootstrap_of_every_model() {
    for (name, case) in FAMILY.iter() {
        let here = options!(BootstrapOptions { replicates: 3 });
        let found = bootstrap(&case.fit, &case.table, &here).unwrap();
        assert_eq!(
            found,
            bootstrap(&case.fit, &case.table, &options!(BootstrapOptions { executor: &Elsewhere, ..here }))
                .unwrap()
        );
        assert!(found.failed == 0 && found.parameters[0].bootstrap_std_error.unwrap() > 0.0, "{name}");
    }
    let error = bootstrap(&case("rum").fit, &case("rrm").table, &Default::default()).unwrap_err();
    assert!(error.message().contains("does not give the log-likelihood"));
}
