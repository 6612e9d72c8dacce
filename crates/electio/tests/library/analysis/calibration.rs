//! Constants that are calibrated to target shares.

use electio::analysis::{
    BootstrapOptions, CalibrateOptions, PredictOptions, Targets, ValidateOptions, WtpOptions, bootstrap,
    calibrate, elasticities, predict, validate, wtp,
};
use electio::{Column, Comparison, Fit, Reported, Result, Stored, Table};
use serde_json::{Value, json};

use super::{Case, FAMILY, assert_close, case, mean, merge, normal, setting, without};

const TARGETS: &str = "train=0.15,bus=0.25,car=0.6";

fn attempt(case: &Case, targets: &str, by: Option<&str>) -> Result<Fit> {
    let options = options!(CalibrateOptions { by: by.map(str::to_owned) });
    calibrate(&case.fit, &case.table, &Targets::parse(targets)?, &options)
}

/// The calibrated fit, as it is read back from its file.
fn calibrated(case: &Case, targets: &str, by: Option<&str>) -> Fit {
    Fit::from_json(&attempt(case, targets, by).unwrap().to_json(), "the fit").unwrap()
}

#[track_caller]
fn assert_shares(fit: &Fit, table: &Table, keep: Option<&str>, targets: &[f64]) {
    let found = predict(fit, table, &options!(PredictOptions { keep: keep.map(str::to_owned) })).unwrap();
    for (own, target) in found.alternatives.iter().zip(targets) {
        assert_close(own.share.estimate, *target, 1e-7);
        assert!(own.share.robust_std_error.unwrap() < 2e-5, "{own:?}");
    }
}

fn constants(fit: &Fit) -> Vec<&str> {
    fit.calibration.as_ref().unwrap().constants.iter().map(|own| own.name.as_str()).collect()
}

#[test]
fn every_kind_of_model_reaches_its_targets_and_keeps_its_other_parameters() {
    let long = |utility: &str, constants: Value| {
        json!({
            "data": { "task": "task", "alternative": "mode" },
            "utility": { "all": format!("b_time * time + b_cost * cost + {utility}"), "car": null },
            "coefficients": constants,
            "simulate": { "columns": { "time_{alt}": null, "cost_{alt}": null, "time": "uniform(10, 60)", "cost": "uniform(1, 10)" } },
        })
    };
    let further = [
        (json!({ "coefficients": { "asc_car": normal(0.4, 1.5) } }), vec!["asc_car.mean", "asc_bus"]),
        (
            json!({ "utility": { "car": null }, "coefficients": { "asc_car": null } }),
            vec!["asc_bus", "asc_car"],
        ),
        (
            json!({ "coefficients": { "asc_car": { "sign": "positive" } } }),
            vec!["asc_bus", "asc_car_calibrated"],
        ),
        (json!({ "utility": { "bus": "asc_car" } }), vec!["asc_bus", "asc_car_calibrated"]),
        (
            json!({ "model": { "scale": "s ^ (income > 2)" }, "coefficients": { "s": { "start": 2 } } }),
            vec!["asc_car", "asc_bus"],
        ),
        (json!({ "model": { "rule": "rrm", "size_correction": true } }), vec!["asc_car", "asc_bus"]),
        (json!({ "data": { "choice": ["first", "second"] } }), vec!["asc_car", "asc_bus"]),
        (
            json!({
                "nests": { "public": ["train", "bus"], "road": ["bus", "car"] },
                "coefficients": { "public.lambda": { "fixed": 0.3 }, "road.lambda": { "fixed": 0.5 }, "public.bus": { "start": 0.5 } },
            }),
            vec!["asc_car", "asc_bus"],
        ),
        (
            json!({
                "outcomes": { "rating": { "family": "normal", "mean": "asc_car" } },
                "coefficients": { "rating.sd": { "start": 1 } },
            }),
            vec!["asc_bus", "asc_car_calibrated"],
        ),
        (long("asc_car * (mode == 'car')", json!({})), vec!["asc_car", "asc_bus"]),
        (
            long("asc * dummies(mode, 'bus')", json!({ "asc_car": null, "asc": { "start": 0.3 } })),
            vec!["asc.car", "asc.train"],
        ),
    ];
    let further = further.map(|(patch, names)| (Case::new(patch), names));
    let family = FAMILY.iter().map(|(_, case)| (case, None));
    for (case, names) in family.chain(further.iter().map(|(case, names)| (case, Some(names)))) {
        let fit = calibrated(case, TARGETS, None);
        assert_shares(&fit, &case.table, None, &[0.15, 0.25, 0.6]);
        assert!(names.is_none_or(|names| constants(&fit) == *names), "{:?}", constants(&fit));
        for old in case.fit.parameters.iter().filter(|own| !constants(&fit).contains(&own.name.as_str())) {
            let new = fit.parameter(&old.name).unwrap();
            assert_eq!((new.estimate, new.at_bound), (old.estimate, old.at_bound));
            assert_close(new.robust_std_error.unwrap_or(0.0), old.robust_std_error.unwrap_or(0.0), 1e-12);
        }
        assert!(fit.log_likelihood < case.fit.log_likelihood - 10.0 && fit.bic.is_nan());
        assert!(fit.report().to_html().contains("Calibrated: the constants give target shares"));
    }
}

#[test]
fn a_tiny_lambda_and_extreme_targets_are_reached() {
    let nested = Case::new(json!({
        "nests": { "public": ["train", "bus"] }, "coefficients": { "public.lambda": { "fixed": 0.02 } },
    }));
    let flat = Case::new(json!({
        "model": { "scale": "0.001" },
        "coefficients": { "b_time": { "start": -60 }, "b_cost": { "start": -300 }, "asc_car": { "start": 400 } },
    }));
    for case in [&nested, &flat, case("p-rrm")] {
        let most = mean(case.column("owns").iter().copied());
        for targets in [[0.001, 0.899, 0.1], [0.9998, 1e-4, 1e-4], [1e-3, 1.0 - most - 9e-4, most - 1e-4]] {
            let [train, bus, car] = targets;
            let fit = calibrated(case, &format!("train={train},bus={bus},car={car}"), None);
            assert_shares(&fit, &case.table, None, &targets);
        }
    }
}

#[test]
fn many_alternatives_are_calibrated_with_and_without_a_tight_nest() {
    let names: Vec<String> = (1..=20).map(|zone| format!("z{zone}")).collect();
    let mut zones = json!({ "train": null, "bus": null, "car": null });
    names.iter().for_each(|name| zones[name] = json!({}));
    let logit =
        json!({ "alternatives": zones, "utility": { "car": null }, "coefficients": { "asc_car": null } });
    let mut nested = logit.clone();
    merge(
        &mut nested,
        json!({ "nests": { "city": names[..9] }, "coefficients": { "city.lambda": { "fixed": 0.1 } } }),
    );
    let (shares, mut targets) =
        (Vec::from_iter((1..=20).map(|zone| f64::from(zone * zone) / 2870.0)), Targets::default());
    names.iter().zip(&shares).for_each(|(name, &share)| targets.add(None, name, share).unwrap());
    for case in [logit, nested].map(Case::new) {
        let fit = calibrate(&case.fit, &case.table, &targets, &Default::default()).unwrap();
        assert_shares(&fit, &case.table, None, &shares);
    }
}

/// The calculation is a logit written out here, which is calibrated anew at each nearby value of the two slopes.
#[test]
fn a_change_has_the_error_of_calibrating_anew_at_other_estimates() {
    let case = Case::new(json!({ "data": { "weight": "weight" } }));
    let (names, targets, weights) = (["train", "bus", "car"], [0.15, 0.25, 0.6], case.column("weight"));
    let [times, costs] =
        ["time", "cost"].map(|stem| names.map(|name| case.column(&format!("{stem}_{name}"))));
    let shares = |[b_time, b_cost]: [f64; 2], constants: [f64; 3], toll: f64| {
        let mut sums = [0.0; 3];
        for (row, weight) in weights.iter().enumerate() {
            let mut own =
                [0, 1, 2].map(|j| (constants[j] + b_time * times[j][row] + b_cost * costs[j][row]).exp());
            own[2] *= case.column("owns")[row] * (b_cost * toll).exp();
            (0..3).for_each(|j| sums[j] += weight * own[j] / own.iter().sum::<f64>());
        }
        sums.map(|sum| sum / weights.iter().sum::<f64>())
    };
    let figures = |slopes: [f64; 2]| {
        let mut constants = [0.0; 3];
        for _ in 0..300 {
            let found = shares(slopes, constants, 0.0);
            (0..3).for_each(|j| constants[j] += (targets[j] / found[j]).ln());
        }
        [shares(slopes, constants, 3.0)[2] - targets[2], constants[2] - constants[0]]
    };
    let (b_time, b_cost, step) = (case.value("b_time"), case.value("b_cost"), 1e-5);
    let slopes = [[step, 0.0], [0.0, step]].map(|[a, b]| {
        let [above, below] = [1.0, -1.0].map(|side| figures([b_time + side * a, b_cost + side * b]));
        [0, 1].map(|figure| (above[figure] - below[figure]) / (2.0 * step))
    });
    let error = |covariance: &[Vec<f64>], figure: usize| {
        let pairs = [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter();
        pairs.map(|(p, q)| slopes[p][figure] * covariance[p][q] * slopes[q][figure]).sum::<f64>().sqrt()
    };

    let (fit, estimated) = (calibrated(&case, TARGETS, None), &case.fit.solution);
    assert_eq!(estimated.names[..2], ["b_time", "b_cost"]);
    let car = &predict(&fit, &case.table, &setting("cost_car = cost_car + 3")).unwrap().alternatives[2];
    let (change, constant) = (car.change.unwrap(), fit.parameter("asc_car").unwrap());
    assert_close(change.estimate, figures([b_time, b_cost])[0], 1e-7);
    assert_close(change.std_error.unwrap(), error(&estimated.covariance, 0), 1e-3);
    assert_close(change.robust_std_error.unwrap(), error(&estimated.robust_covariance, 0), 1e-3);
    assert_close(constant.estimate, figures([b_time, b_cost])[1], 1e-7);
    assert_close(constant.robust_std_error.unwrap(), error(&estimated.robust_covariance, 1), 1e-5);
    assert!(car.base.unwrap().robust_std_error.unwrap() < 1e-3 * change.robust_std_error.unwrap());
}

#[test]
fn each_segment_reaches_its_own_targets() {
    let targets = "north: train=10, bus=20, car=70; South: train=0.5, bus=0.3, car=0.2; east: train=30%, bus=30%, car=40%";
    for name in ["rum", "nested", "rrm", "classes", "covariates", "long"] {
        let (case, fit) = (case(name), calibrated(case(name), targets, Some("region")));
        assert_shares(&fit, &case.table, Some("region == 'north'"), &[0.1, 0.2, 0.7]);
        assert_shares(&fit, &case.table, Some("region == 'south'"), &[0.5, 0.3, 0.2]);
        assert_shares(&fit, &case.table, Some("region == 'east'"), &[0.3, 0.3, 0.4]);
        let west = case.table.with_column("region", Column::from_text(vec![Some("west"); case.table.rows()]));
        assert!(predict(&fit, &west, &Default::default()).unwrap_err().message().contains("west"));
    }
    let (mixed, fit) = (case("mixed rrm"), calibrated(case("mixed rrm"), targets, Some("region")));
    let options = options!(PredictOptions { ids: vec!["region".into()] });
    let table = predict(&fit, &mixed.table, &options).unwrap().probabilities.unwrap();
    let [region, car] = ["region", "p_car"].map(|name| table.column(name).unwrap().unwrap());
    let south = (0..table.rows()).filter(|&row| region.label(row) == "south");
    assert_close(mean(south.map(|row| car.numbers()[row])), 0.2, 1e-8);

    // The first segment lacks an alternative.
    let case = case("rum");
    let fit = calibrated(
        case,
        "false: train=0.7, bus=0.3, car=0; true: train=0.1, bus=0.1, car=0.8",
        Some("owns == 1"),
    );
    assert_shares(&fit, &case.table, Some("not owns"), &[0.7, 0.3, 0.0]);
    assert_shares(&fit, &case.table, Some("owns"), &[0.1, 0.1, 0.8]);
}

#[test]
fn other_data_need_no_choices_and_a_second_calibration_replaces_the_first() {
    let (case, targets) = (case("nested"), Targets::parse("train=0.3,bus=0.3,car=0.4").unwrap());
    let population = without(&case.table.select_rows(&Vec::from_iter(0..900)), &["choice", "id"]);
    let options = options!(CalibrateOptions { keep: Some("income > 2".into()) });
    let [once, twice] = [&case.fit, &calibrated(case, TARGETS, None)]
        .map(|fit| calibrate(fit, &population, &targets, &options).unwrap());
    assert_shares(&once, &population, None, &[0.3, 0.3, 0.4]);
    assert!(once.log_likelihood.is_nan() && !once.to_string().contains("NaN"));
    assert!(!once.report().to_html().contains("NaN"));
    for (a, b) in once.parameters.iter().zip(&twice.parameters) {
        assert_close(b.estimate, a.estimate, 1e-7);
        assert_close(b.robust_std_error.unwrap(), a.robust_std_error.unwrap(), 1e-4);
    }
}

#[test]
fn constants_alone_follow_from_the_targets() {
    let case = Case::new(json!({
        "alternatives": { "car": { "available": null } },
        "utility": { "all": null }, "coefficients": { "b_time": null, "b_cost": null },
    }));
    let fit = calibrated(&case, TARGETS, None);
    let constant = fit.parameter("asc_car").unwrap();
    assert_close(constant.estimate, (0.6_f64 / 0.15).ln(), 1e-9);
    assert_eq!(constant.robust_std_error, None);
}

#[test]
fn targets_at_fault_are_refused() {
    let rum = case("rum");
    for (targets, by, cause) in [
        ("train=0.2,bus=0.2,car=0.5", None, "sum to 0.9,"),
        ("train=20%,bus=30,car=50", None, "sum to 80.2,"),
        ("bus=0.4,car=0.6", None, "no target for `train`"),
        ("train=0,bus=0.4,car=0.6", None, "`train` is 0"),
        ("tram=0.2,bus=0.2,car=0.6", None, "`tram`"),
        ("bus=0.2,bus=0.2,car=0.6", None, "two targets"),
        ("train=-0.2,bus=0.6,car=0.6", None, "no share"),
        ("train=nan,bus=0.6,car=0.6", None, "no share"),
        ("train=0,2", None, "not a target"),
        ("train=0.05,bus=0.05,car=0.9", None, "`car` is 90.00%, but it is available in only"),
        ("north: train=0.2,bus=0.2,car=0.6", None, "but no segments"),
        (TARGETS, Some("region"), "names no segment"),
        ("north: train=0.2,bus=0.2,car=0.6", Some("region"), "where region is east"),
        ("west: train=0.2,bus=0.2,car=0.6", Some("region"), "never \"west\""),
        ("0: train=0.2,bus=0.2,car=0.6", Some("owns"), "available in only 0.00%"),
    ] {
        let error = attempt(rum, targets, by).unwrap_err();
        assert!(error.message().contains(cause), "{targets}: {error}");
    }
    let rounded = calibrated(rum, "train=33.3,bus=33.3,car=33.3", None);
    assert_shares(&rounded, &rum.table, None, &[1.0 / 3.0; 3]);
    assert!(rounded.to_string().contains("scaled to 100%"));

    let with = |train: &str, bus: &str, car: &str, walk: &str| {
        Case::new(json!({ "alternatives": {
            "train": { "available": train }, "bus": { "available": bus }, "car": { "available": car }, "walk": { "available": walk },
        } }))
    };
    let (north, others) = ("region == 'north'", "region != 'north'");
    for (case, targets, cause) in [
        (with(north, north, "1", "1"), "train=25,bus=25,car=25,walk=25", "sum to 50.00%, but any of them"),
        (with(north, north, north, "1"), "train=15,bus=15,car=15,walk=55", "the only alternative in"),
        (with(north, north, others, others), "train=15,bus=15,car=35,walk=35", "cannot move a share"),
    ] {
        let error = attempt(&case, targets, None).unwrap_err();
        assert!(error.message().contains(cause), "{targets}: {error}");
    }
}

#[test]
fn analyses_work_unless_they_need_a_maximum() {
    let (case, fit) = (case("rum"), calibrated(case("rum"), TARGETS, None));
    let [old, new] = [&case.fit, &fit]
        .map(|fit| wtp(fit, Some(&case.table), ["b_time", "b_cost"], &WtpOptions::default()).unwrap());
    assert_eq!(old.willingness_to_pay, new.willingness_to_pay);
    assert!(elasticities(&fit, &case.table, &Default::default()).unwrap().notes[0].contains("calibrated"));
    let chosen = predict(&fit, &case.table, &options!(PredictOptions { probabilities: true })).unwrap();
    let table = chosen.probabilities.unwrap();
    let column = |name: &str| table.column(name).unwrap().unwrap();
    let logs = (0..table.rows())
        .map(|row| column(&format!("p_{}", column("choice").label(row))).numbers()[row].ln());
    assert_close(fit.log_likelihood, logs.sum(), 1e-10);
    let others = options!(ValidateOptions { keep: Some("id > 200".into()) });
    assert_eq!(validate(&fit, &case.table, &others).unwrap().estimation_log_likelihood_per_task, None);

    let tested = |name, fit| electio::analysis::Tested { name, fit, table: &case.table };
    for error in [
        validate(&fit, &case.table, &Default::default()).err(),
        bootstrap(&fit, &case.table, &BootstrapOptions::default()).err(),
        electio::analysis::test(tested("a", &case.fit), tested("b", &fit), false).err(),
        Comparison::of_fits(vec![("a".into(), case.fit.clone()), ("b".into(), fit.clone())]).err(),
        electio::export(&fit, electio::Target::Biogeme, Default::default()).err(),
    ] {
        assert!(error.unwrap().message().contains("the fit is calibrated"));
    }
}
