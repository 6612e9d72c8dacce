//! What a fit says about itself when the data or the model are awkward.

use electio::ErrorKind;
use electio::fit::FindingKind;
use electio::spec::DrawKind;

use super::*;

#[track_caller]
fn assert_finds(fit: &Fit, kind: FindingKind, name: &str) {
    let mut findings = fit.findings.iter().filter(|finding| finding.kind == kind);
    assert!(
        findings.any(|finding| finding.parameters.iter().any(|own| own == name)),
        "{fit}\n{:?}",
        fit.findings
    );
}

#[test]
fn what_the_data_cannot_identify_is_named_before_the_fit() {
    let table = data(&model(LINEAR, FIXED));
    let cases: [(&str, &str, &[&str]); 3] = [
        ("all = 'p * x_{alt} + q * old'", "p = {}\nq = {}", &["`q`"]),
        (
            "all = 'p * x_{alt} + k_{alt}'",
            "p = {}\nk_a = {}\nk_b = {}\nk_c = {}",
            &["`k_a`", "`k_b`", "`k_c`"],
        ),
        (
            "all = 'p * x_{alt} + q * y_{alt} + r * (3 * y_{alt} + 1)'",
            "p = {}\nq = {}\nr = {}",
            &["`q`", "`r`"],
        ),
    ];
    for (utility, coefficients, names) in cases {
        let error = attempt(&model(utility, coefficients), &table).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Estimation);
        assert!(names.iter().all(|name| error.message().contains(name)), "{error}");
        assert!(!error.message().contains("`p`") && error.help().is_some(), "{error}");
    }
}

#[test]
fn a_scale_times_every_coefficient_is_unidentified() {
    let spec = model("all = 'scale * (p * x_{alt} + q * y_{alt})'", "scale = {}\np = {}\nq = {}");
    let error =
        attempt(&spec, &data(&model(LINEAR, FIXED))).and_then(|fit| fit.ensure_converged()).unwrap_err();
    assert!(error.kind() == ErrorKind::Estimation && error.message().contains("`scale`"), "{error}");
    assert!(error.message().contains("identif"), "{error}");
}

#[test]
fn perfect_prediction_is_named() {
    // Old people never choose `b`.
    let utility = format!("{LINEAR}\nb = 'k * old'");
    let table = data(&model(&utility, &format!("{FIXED}\nk = {{ start = -100 }}")));
    for rest in [FIXED, MIXED, &format!("{FIXED}\n[model]\nrule = 'rrm'")] {
        let fit = attempt(&model(&utility, &format!("k = {{}}\n{rest}")), &table).unwrap();
        assert_finds(&fit, FindingKind::PerfectPrediction, "k");
        assert!(!fit.converged && fit.ensure_converged().is_err());
    }
}

#[test]
fn a_maximum_at_a_bound_is_converged_and_said() {
    let table = data(&model(LINEAR, FIXED));
    for (settings, bound) in [("sign = 'negative'", 0.0), ("upper = 0.2", 0.2), ("lower = 2", 2.0)] {
        let found = fit(&model(LINEAR, &format!("p = {{}}\nq = {{ {settings} }}")), &table);
        assert_finds(&found, FindingKind::AtBound, "q");
        assert!(get(&found, "q").at_bound && get(&found, "q").std_error.is_none());
        assert_close(get(&found, "q").estimate, bound, 1e-12);
        let held = fit(&model(LINEAR, &format!("p = {{}}\nq = {{ fixed = {bound} }}")), &table);
        assert_close(found.log_likelihood, held.log_likelihood, 1e-6);
    }
}

#[test]
fn a_standard_deviation_of_zero_is_converged_and_said() {
    // Each id joins a person who minds `x` much and one who does not, so people are more alike than chance.
    let truth = model("all = '(p + k * stated) * x_{alt}'", "p = { start = 0.5 }\nk = { start = -2.5 }");
    let table = changed(&data(&truth), "stated", |row, _| (row % 2) as f64);
    let table = electio::simulate(&truth, Some(&table), 1).unwrap().table;
    let found = fit(&model(LINEAR, MIXED), &table);
    assert_finds(&found, FindingKind::ZeroSpread, "p.sd");
    assert_eq!(get(&found, "p.sd").estimate, 0.0);
    assert_close(found.log_likelihood, fit(&model(LINEAR, FIXED), &table).log_likelihood, 1e-4);
}

#[test]
fn a_standard_deviation_leaves_a_start_of_zero() {
    let with = |settings: &str| {
        model(LINEAR, &format!("p = {{ distribution = 'normal', {settings} }}\nq = {{ fixed = 0.6 }}"))
    };
    let table = data(&with("start = { mean = -1, sd = 1 }"));
    for (kind, count) in
        [(DrawKind::Adaptive, None), (DrawKind::Halton, Some(100)), (DrawKind::Random, Some(100))]
    {
        let run = |mut spec: Spec| {
            (spec.draws.kind, spec.draws.count) = (kind, count);
            electio::estimate(&spec, &table, Default::default()).unwrap()
        };
        let found = run(with("start = { mean = 0, sd = 0 }"));
        let (mean, sd) = (get(&found, "p.mean").estimate, get(&found, "p.sd"));
        assert!(found.converged);
        assert_close(sd.estimate, 1.0, 3.0 * sd.std_error.unwrap());

        let again = run(with(&format!("fixed = {{ mean = {mean}, sd = {} }}", sd.estimate)));
        let error = if count.is_some() { 0.0 } else { found.simulation_error.hypot(again.simulation_error) };
        assert_close(again.log_likelihood, found.log_likelihood, 3.0 * error + 1e-8);
    }
}

#[test]
fn a_mixed_model_never_ends_below_the_fixed_one() {
    let both = "p = { distribution = 'normal' }\nq = { distribution = 'normal' }";
    let table = data(&under("rrm", FIXED));
    for rule in ["rum", "rrm", "mu-rrm"] {
        let fixed = fit(&under(rule, FIXED), &table).log_likelihood;
        for (kind, count) in
            [(DrawKind::Adaptive, None), (DrawKind::Random, Some(10)), (DrawKind::Mlhs, Some(50))]
        {
            let mut spec = under(rule, both);
            (spec.draws.kind, spec.draws.count) = (kind, count);
            let mixed = fit(&spec, &table);
            assert!(mixed.log_likelihood >= fixed - 1e-6, "{fixed} is above\n{mixed}");
        }
    }
}

#[test]
fn a_wild_start_ends_at_the_maximum_or_is_not_called_converged() {
    let table = data(&under("rrm", FIXED));
    for rule in ["rum", "rrm", "p-rrm"] {
        let best = fit(&under(rule, FIXED), &table).log_likelihood;
        for start in [1e3, -1e8, 1e200] {
            let spec = under(rule, &format!("p = {{ start = {start:e} }}\nq = {{ start = {start:e} }}"));
            let found = electio::estimate(&spec, &table, Default::default()).unwrap();
            assert_eq!(found.converged, (found.log_likelihood - best).abs() < 1e-5, "{found}");
        }
    }
}

#[test]
fn mu_may_end_at_zero() {
    // Pure regret with a bonus for the middle value favours compromise more than any μ above 0 does.
    let middle = "b = 'k * ((x_b - x_a) * (x_b - x_c) < 0)'";
    let truth = model(
        &format!("{LINEAR}\n{middle}"),
        &format!("{FIXED}\nk = {{ start = 2 }}\n[model]\nrule = 'p-rrm'"),
    );
    let table = data(&truth);
    let found = fit(&under("mu-rrm", FIXED), &table);
    assert_finds(&found, FindingKind::MuAtEnd, "mu");
    assert!(found.to_string().contains("P-RRM"));
    assert_close(found.log_likelihood, fit(&under("p-rrm", FIXED), &table).log_likelihood, 1e-3);
}

#[test]
fn mu_may_end_at_infinity() {
    // People who avoid the middle value show the opposite of regret.
    let truth = model(
        &format!("{LINEAR}\nb = 'k * ((x_b - x_a) * (x_b - x_c) < 0)'"),
        &format!("{FIXED}\nk = {{ start = -2 }}"),
    );
    let table =
        electio::simulate(&truth, Some(&changed(&data(&truth), "has_c", |_, _| 1.0)), 1).unwrap().table;
    let found = fit(&under("mu-rrm", FIXED), &table);
    assert_finds(&found, FindingKind::MuAtEnd, "mu");
    assert!(found.to_string().contains("infinity"));
    assert_close(found.log_likelihood, fit(&under("rum", FIXED), &table).log_likelihood, 1e-3);
}

#[test]
fn many_random_coefficients_under_a_random_scale_do_not_fall_back_on_the_closed_form() {
    let each = |line: fn(usize) -> String| (0..12).map(line).collect::<String>();
    let normal = "distribution = 'normal', start = { mean = 1, sd = 0.7 }";
    let spec = crate::design::spec(&format!(
        "data = {{ choice = 'c', person = 'id' }}\nalternatives = {{ a = {{}}, b = {{}}, c = {{}} }}\n\
         [utility]\nall = 'scale * ({} - price_{{alt}})'\n[coefficients]\nscale = {{ {normal} }}\n{}\
         [simulate.columns]\n'price_{{alt}}' = 'uniform(0, 3)'\n{}",
        each(|k| format!("+ w{k} * x{k}_{{alt}}")),
        each(|k| format!("w{k} = {{ distribution = 'normal', start = {{ mean = 1, sd = 1 }} }}\n")),
        each(|k| format!("'x{k}_{{alt}}' = 'bernoulli(0.4)'\n")),
    ));
    let table = simulate(&spec, 60, 20).table;
    let mut rough = spec.clone();
    rough.draws.target_error = Some(2.0);
    let [mixed, closed] = [rough, spec.without_mixing()].map(|spec| attempt(&spec, &table).unwrap());
    assert!(mixed.log_likelihood > closed.log_likelihood + 30.0, "{mixed}{closed}");
}

#[test]
fn a_censored_normal_that_is_mostly_zero_is_not_lost() {
    let censored = "distribution = 'censored-normal', sign = 'positive', start = { mean = -0.6, sd = 1.2 }";
    let spec = model(LINEAR, &format!("p = {{ start = -1 }}\nq = {{ {censored} }}"));
    let fit = attempt(&spec, &simulate(&spec, 600, 10).table).unwrap();
    assert!(fit.converged && (fit.random_coefficients[0].share_positive - 0.31).abs() < 0.1, "{fit}");
}

#[test]
fn a_correlation_of_one_is_a_bound_without_errors() {
    let one_taste = "p = { distribution = 'normal', start = { mean = -1, sd = 1 } }";
    let truth = model("all = 'p * (x_{alt} + y_{alt})'", one_taste);
    let both = "p = { distribution = 'normal' }\nq = { distribution = 'normal' }\n[model]\ncorrelated = [['p', 'q']]";
    // The truth is on the bound, and so are the estimates from about half of all samples.
    let mut fits = (200..210).map(|persons| fit(&model(LINEAR, both), &simulate(&truth, persons, 6).table));
    let found = fits.find(|fit| !fit.findings.is_empty()).expect("a singular covariance");
    assert_finds(&found, FindingKind::ZeroSpread, "q.sd");
    let correlation = get(&found, "corr(p, q)");
    assert!(correlation.estimate == 1.0 && correlation.at_bound, "{found}");
    assert_eq!((correlation.std_error, correlation.robust_std_error), (None, None));
}

#[test]
fn pooled_scales_are_found_when_the_first_group_says_little() {
    let utility = r#"all = """((region == 'north') + e * (region == 'east') + s * (region == 'south'))
        * (p * x_{alt} + q * y_{alt} + r * y_{alt} * (region == 'east'))""""#;
    let truth = "e = { start = 8 }\ns = { start = 15 }\np = { start = -0.1 }\nq = { start = 0.02 }\nr = { start = 0.1 }";
    let spec = model(utility, truth);
    let table = data(&spec);
    let from_truth = electio::estimate(&spec, &table, Default::default()).unwrap();
    assert_close(fit(&spec, &table).log_likelihood, from_truth.log_likelihood, 1e-4);
}

#[test]
fn a_shared_coefficient_may_be_switched_off_in_one_class_but_its_own_copy_may_not() {
    let with = |shared: bool| {
        let coefficients = format!(
            "p = {{ start = -0.02, shared = {shared} }}\nq = {{ start = 0.6, shared = true }}\n\
             minds = {{ fixed = [0, 1] }}\n[[classes]]\n[[classes]]"
        );
        model("all = 'minds * p * 100 * x_{alt} + q * y_{alt}'", &coefficients)
    };
    let table = data(&with(true));
    let found = fit(&with(true), &table);
    assert_close(get(&found, "p").estimate, -0.02, 3.0 * get(&found, "p").std_error.unwrap());
    let error = attempt(&with(false), &table).unwrap_err();
    assert!(error.message().contains("`class1.p`") && !error.message().contains("class2"), "{error}");
}

#[test]
fn an_estimate_that_one_person_informs_has_its_errors_pointed_out() {
    let table = simulate(&model(LINEAR, FIXED), 100, 30).table;
    let found = fit(&model(&format!("{LINEAR}\nb = 'k * (id == 1)'"), &format!("{FIXED}\nk = {{}}")), &table);
    assert_finds(&found, FindingKind::ErrorsDiffer, "k");
}

#[test]
fn a_lognormal_mu_that_divides_people_is_named_and_not_below_a_fixed_one() {
    let classes =
        "p = { start = [-2, -3] }\nq = { start = [1.2, 1.8] }\n[[classes]]\nrule = 'p-rrm'\n[[classes]]";
    let table = simulate(&model(LINEAR, classes), 200, 20).table;
    let found = fit(&under("mu-rrm", &format!("{FIXED}\nmu = {{ distribution = 'lognormal' }}")), &table);
    assert_finds(&found, FindingKind::MuAtEnd, "mu.log_sd");
    assert!(found.log_likelihood > fit(&under("mu-rrm", FIXED), &table).log_likelihood, "{found}");
    assert_close(found.random_coefficients[0].median, get(&found, "mu.log_mean").estimate.exp(), 1e-6);
}

#[test]
fn mixed_generalised_regret_is_not_below_its_end_at_the_logit() {
    let coefficients = "p = { distribution = 'negative-lognormal', start = { log_mean = 0.8, log_sd = 2 } }
        q = { start = 1 }";
    for people in [30, 40, 50, 60] {
        let table = simulate(&under("rum", coefficients), people, 5).table;
        let free = fit(&under("g-rrm", coefficients), &table);
        let end = fit(&under("g-rrm", &format!("{coefficients}\ngamma = {{ fixed = 1e-9 }}")), &table);
        let noise = 3.0 * free.simulation_error.hypot(end.simulation_error);
        assert!(free.log_likelihood > end.log_likelihood - noise, "{free}\n{end}");
    }
}
