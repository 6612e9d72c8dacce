//! Each model and feature finds the values that its data were simulated from, starting from the defaults.

use electio::spec::DrawKind;

use super::*;

/// Among the few hundred estimates here, one this many errors from the truth would be a 1-in-10 accident.
const MOST_ERRORS: f64 = 3.5;

/// Fits on adaptive draws and, if the model is mixed, on fixed ones. Returns the first fit.
#[track_caller]
fn recover_from(spec: &Spec, persons: usize, tasks: usize) -> Fit {
    recover_in(spec, &simulate(spec, persons, tasks))
}

#[track_caller]
pub(super) fn recover_in(spec: &Spec, simulated: &electio::Simulated) -> Fit {
    let mut fits = vec![fit(spec, &simulated.table)];
    if spec.is_mixed() {
        let mut spec = spec.clone();
        (spec.draws.kind, spec.draws.count) = (DrawKind::Sobol, Some(128));
        fits.push(fit(&spec, &simulated.table));
    }
    for fit in &fits {
        let solution = &fit.solution;
        assert_eq!(solution.names.len(), simulated.parameters.len());
        for (index, name) in solution.names.iter().enumerate() {
            let truth = simulated.parameters[name].as_f64().unwrap();
            let (gap, error) =
                (solution.values[index] - truth, solution.robust_covariance[index][index].sqrt());
            assert!(gap.abs() <= MOST_ERRORS * error, "{name} is not {truth}:\n{fit}");
            // A huge error would pass for any estimate.
            assert!(error <= 0.3 * truth.abs().max(0.3), "{name} is too vague:\n{fit}");
        }
    }
    fits.remove(0)
}

#[track_caller]
fn recover(spec: &Spec) -> Fit {
    recover_from(spec, 1000, 8)
}

/// The linear model with these settings for `p`.
fn with_random(settings: &str) -> Spec {
    model(LINEAR, &format!("p = {{ {settings} }}\nq = {{ start = 0.6 }}"))
}

#[test]
fn the_six_models() {
    let mixed = "p = { distribution = 'normal', start = { mean = -1, sd = 0.6 } }
        q = { distribution = 'lognormal', start = { log_mean = -0.3, log_sd = 0.5 } }";
    for coefficients in [FIXED, mixed] {
        for (rule, shape) in [("rum", ""), ("rrm", ""), ("mu-rrm", "mu = { start = 0.7 }")] {
            let coefficients =
                format!("{coefficients}\n{shape}\nasc = {{ start = 0.5 }}\n[model]\nrule = '{rule}'");
            let fit = recover(&model(&format!("{LINEAR}\nb = 'asc'"), &coefficients));
            assert_eq!((fit.rule.as_str(), fit.findings.len()), (rule, 0));
        }
    }
}

#[test]
fn every_kind_of_fixed_draws() {
    let mut spec = under("rrm", MIXED);
    let table = data(&spec);
    let adaptive = fit(&spec, &table);
    for kind in [DrawKind::Mlhs, DrawKind::Halton, DrawKind::Sobol, DrawKind::Random] {
        (spec.draws.kind, spec.draws.count) = (kind, Some(400));
        for (found, expected) in fit(&spec, &table).parameters.iter().zip(&adaptive.parameters) {
            assert_close(found.estimate, expected.estimate, 0.5 * expected.std_error.unwrap());
        }
    }
}

#[test]
fn lognormals() {
    for distribution in ["lognormal", "negative-lognormal"] {
        let fit = recover(&with_random(&format!(
            "distribution = '{distribution}', start = {{ log_mean = -0.2, log_sd = 0.6 }}"
        )));
        let (location, spread) = (get(&fit, "p.log_mean").estimate, get(&fit, "p.log_sd").estimate);
        assert_close(fit.random_coefficients[0].median.abs(), location.exp(), 1e-6);
        assert_close(fit.random_coefficients[0].mean.abs(), (location + spread * spread / 2.0).exp(), 1e-6);
    }
}

#[test]
fn bounded_distributions() {
    for (distribution, variance) in [("uniform", 1.0 / 3.0), ("triangular", 1.0_f64 / 6.0)] {
        let fit = recover(&with_random(&format!(
            "distribution = '{distribution}', start = {{ mean = -1, spread = 1.3 }}"
        )));
        assert_close(fit.random_coefficients[0].sd, get(&fit, "p.spread").estimate * variance.sqrt(), 1e-6);
    }
}

#[test]
fn normals_with_one_sign() {
    for distribution in ["censored-normal", "truncated-normal"] {
        let settings =
            format!("distribution = '{distribution}', sign = 'negative', start = {{ mean = -1, sd = 0.9 }}");
        assert_eq!(recover(&with_random(&settings)).random_coefficients[0].share_positive, 0.0);
    }
}

#[test]
fn an_error_component() {
    let component = "shared = { distribution = 'normal', fixed = { mean = 0 }, start = { sd = 1.2 } }";
    recover(&model(&format!("{LINEAR}\na = 'shared'\nb = 'shared'"), &format!("{FIXED}\n{component}")));
}

#[test]
fn covariates() {
    recover(&with_random("covariates = ['old'], start = { value = -1, old = 0.4 }"));
    recover(&with_random(
        "distribution = 'normal', covariates = ['old'], start = { mean = -1, sd = 0.5, old = 0.4 }",
    ));
}

const CORRELATED: &str = "p = { distribution = 'normal', start = { mean = -1, cholesky = [0.7] } }
    q = { distribution = 'normal', start = { mean = 0.6, cholesky = [0.3, 0.4] } }
    [model]
    correlated = [['p', 'q']]";

#[test]
fn correlation() {
    let fit = recover(&model(LINEAR, CORRELATED));
    let correlation = fit.parameters.iter().find(|own| own.name.contains("corr")).unwrap();
    assert_close(correlation.estimate, 0.6, MOST_ERRORS * correlation.std_error.unwrap());
    assert_close(get(&fit, "q.sd").estimate, 0.5, MOST_ERRORS * get(&fit, "q.sd").std_error.unwrap());
}

const BOX_COX: &str = "all = 'p * boxcox(x_{alt}, power) + q * y_{alt}'";

#[test]
fn box_cox() {
    for (coefficients, power) in [(FIXED, 0.5), (FIXED, 0.0), (FIXED, -0.5), (MIXED, 0.5)] {
        recover(&model(BOX_COX, &format!("{coefficients}\npower = {{ start = {power} }}")));
    }
}

#[test]
fn willingness_to_pay_space() {
    let utility = "all = 'scale * (value * y_{alt} - x_{alt})'";
    recover(&model(utility, "scale = { start = 1.2 }\nvalue = { start = 0.5 }"));
    let mixed = "scale = { distribution = 'lognormal', start = { log_mean = 0.2, log_sd = 0.5 } }
        value = { distribution = 'normal', start = { mean = 0.5, sd = 0.4 } }";
    recover(&model(utility, mixed));
}

#[test]
fn a_scale_factor() {
    let utility = "all = '(1 - stated + scale * stated) * (p * x_{alt} + q * y_{alt})'";
    for coefficients in [FIXED, MIXED] {
        recover(&model(utility, &format!("{coefficients}\nscale = {{ start = 1.8 }}")));
    }
}

#[test]
fn pure_regret() {
    recover(&under("p-rrm", FIXED));
    recover(&under("p-rrm", MIXED));
}

#[test]
fn generalised_regret() {
    for coefficients in [FIXED, MIXED] {
        recover(&under("g-rrm", &format!("{coefficients}\ngamma = {{ start = 0.3 }}")));
    }
}

#[test]
fn a_hybrid_of_utility_and_regret() {
    for coefficients in [FIXED, MIXED] {
        let fit = recover(&model(LINEAR, &format!("{coefficients}\n[model]\nrule = 'rrm'\nlinear = ['q']")));
        assert_eq!(fit.compared, ["p"]);
    }
}

#[test]
fn a_triangular_mu() {
    // The spread of μ shows only in many tasks with large differences.
    let coefficients = "p = { start = -1.5 }\nq = { start = 1.5 }
        mu = { distribution = 'triangular', start = { mean = 3, spread = 2.7 } }";
    let spec = under("mu-rrm", coefficients);
    let table = electio::report::Reported::main_table(&recover_from(&spec, 400, 150)).to_text();
    assert!(table.contains("mu.lower_bound") && table.contains("mu.range"), "{table}");
}

#[test]
fn the_correction_for_the_size_of_the_choice_set() {
    for coefficients in [FIXED, MIXED] {
        recover(&model(LINEAR, &format!("{coefficients}\n[model]\nrule = 'rrm'\nsize_correction = 3")));
    }
}

const NEST: &str = "'near.lambda' = { start = 0.5 }\n[nests]\nnear = ['a', 'b']";

#[test]
fn nests() {
    for coefficients in [FIXED, MIXED] {
        recover(&model(LINEAR, &format!("{coefficients}\n{NEST}")));
    }
}

const CLASSES: &str = "g = { start = -0.5 }\ng_old = { start = 1 }
    [[classes]]\nname = 'utility'
    [[classes]]\nname = 'regret'\nrule = 'p-rrm'\nmembership = 'g + g_old * old'";

#[test]
fn latent_classes_with_their_own_rules_and_membership() {
    let fit = recover(&model(
        LINEAR,
        &format!("p = {{ start = [-0.4, -1.5] }}\nq = {{ start = [1.2, -0.8] }}\n{CLASSES}"),
    ));
    assert_eq!(fit.rule, "rum+p-rrm");
    assert_close(fit.classes[1].share, 0.5, 0.05);
}

#[test]
fn latent_classes_with_a_shared_random_coefficient() {
    let coefficients = "p = { distribution = 'normal', shared = true, start = { mean = -1, sd = 0.5 } }
        q = { start = [1.2, -0.8] }";
    recover_from(&model(LINEAR, &format!("{coefficients}\n{CLASSES}")), 500, 8);
}

#[test]
fn weights() {
    for coefficients in [FIXED, MIXED] {
        let mut spec = model(LINEAR, coefficients);
        spec.data.weight = Some("w".into());
        recover(&spec);
    }
}

#[test]
fn dummies() {
    let utility = format!("{LINEAR}\nb = \"r * dummies(region, 'north')\"");
    for coefficients in [FIXED, MIXED] {
        let fit = recover(&model(
            &utility,
            &format!("{coefficients}\nr = {{ start = {{ east = 0.8, south = -0.6 }} }}"),
        ));
        assert!(fit.parameter("r.east").is_some() && fit.parameter("r.north").is_none());
    }
}

#[test]
fn regret_with_correlation_and_a_box_cox_power() {
    recover(&model(BOX_COX, &format!("power = {{ start = 0.5 }}\n{CORRELATED}\nrule = 'rrm'")));
}

#[test]
fn nests_in_willingness_to_pay_space_with_a_covariate() {
    let coefficients = "scale = { start = 1 }
        value = { distribution = 'lognormal', covariates = ['old'], start = { log_mean = -0.7, log_sd = 0.5, old = 0.5 } }";
    recover(&model("all = 'scale * (value * y_{alt} - x_{alt})'", &format!("{coefficients}\n{NEST}")));
}

#[test]
fn a_mixed_logit_without_a_panel() {
    recover_from(&with_random("distribution = 'normal', start = { mean = -1, sd = 1 }"), 5000, 1);
}
