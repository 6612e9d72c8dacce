//! Coefficients inside functions, the scale, and the functions that give levels or a mean.

use electio::fit::FindingKind;

use super::recovery::recover_in;
use super::*;
use crate::design::assert_refused;

const DRAW: &str = "z = { distribution = 'normal', fixed = { mean = 0, sd = 1 } }";

/// The same fit as the linear model, whatever the parameters are.
#[track_caller]
fn assert_linear(utility: &str, coefficients: &str, table: &Table) -> Fit {
    let found = fit(&model(&format!("all = '{utility}'"), coefficients), table);
    assert_close(found.log_likelihood, fit(&model(LINEAR, FIXED), table).log_likelihood, 1e-6);
    found
}

#[test]
fn other_parameters_for_a_linear_model_give_its_maximum_and_its_errors() {
    let table = data(&model(LINEAR, FIXED));
    let linear = fit(&model(LINEAR, FIXED), &table);
    let (p, error) = (get(&linear, "p").estimate, get(&linear, "p").std_error.unwrap());
    let cases = [
        ("-exp(r) * x_{alt}", (-p).ln(), error / -p),
        ("-exp(r + log(x_{alt}))", (-p).ln(), error / -p),
        ("-x_{alt} / r", -1.0 / p, error / (p * p)),
        ("-sqrt(r * x_{alt} ^ 2)", p * p, -2.0 * p * error),
        ("-1000000 * x_{alt} / r", -1e6 / p, 1e6 * error / (p * p)),
    ];
    for (term, estimate, error) in cases {
        let found = assert_linear(&format!("{term} + q * y_{{alt}}"), "r = {}\nq = {}", &table);
        assert_close(get(&found, "r").estimate / estimate, 1.0, 1e-3);
        assert_close(get(&found, "r").std_error.unwrap() / error, 1.0, 1e-4);
    }
    let named =
        assert_linear("p * x_{alt} + q * y_{alt}", "r = {}\nq = {}\n[variables]\np = '-exp(r)'", &table);
    let [implied] = &named.implied[..] else { panic!("{named}") };
    assert_close(implied.estimate, p, 1e-6);
    assert_close(implied.std_error.unwrap(), error, 1e-6);
}

#[test]
fn curves_are_recovered_from_default_starts() {
    let cases = [
        ("p * x_{alt} * (w / mean(w)) ^ r", "p = { start = -1 }\nr = { start = -0.6 }"),
        ("p * (100 * x_{alt}) ^ r", "p = { start = -0.5 }\nr = { start = 0.45 }"),
        ("p * (x_{alt} * (x_{alt} > 1)) ^ r", "p = { start = -1 }\nr = { start = 0.6 }"),
        // At r = 0 neither coefficient has a slope.
        ("p * exp(r * x_{alt})", "p = { start = 4 }\nr = { start = -1 }"),
        // At r = 1 the logarithm is not defined.
        ("p * log(x_{alt} - r)", "p = { start = -2 }\nr = { start = -0.5 }"),
        ("p * log(x_{alt} + exp(r) * y_{alt})", "p = { start = -3 }\nr = { start = -1 }"),
        // At r = 1 the two terms are one.
        (
            "p * x_{alt} + s * boxcox(x_{alt}, r)",
            "p = { start = 1 }\ns = { start = -3 }\nr = { start = -0.2 }",
        ),
        ("p * max(x_{alt} - r, 0)", "p = { start = -2 }\nr = { start = 2 }"),
    ];
    for (term, coefficients) in cases {
        let spec = model(
            &format!("all = '{term} + q * y_{{alt}}'"),
            &format!("{coefficients}\nq = {{ start = 0.6 }}"),
        );
        recover_in(&spec, &simulate(&spec, 1500, 8));
    }
}

#[test]
fn a_random_power_and_a_scale_under_regret_are_recovered() {
    let power = "r = { distribution = 'normal', start = { mean = 1, sd = 0.4 } }";
    let random = model("all = 'p * x_{alt} ^ r + q * y_{alt}'", &format!("{FIXED}\n{power}"));
    let scaled = under("rrm", &format!("{FIXED}\ns = {{ start = 1.8 }}"));
    let scaled =
        Spec { scale: Some(electio::spec::Expr::parse("1 - stated + s * stated").unwrap()), ..scaled };
    recover_in(&random, &simulate(&random, 1000, 8));
    let found = recover_in(&scaled, &simulate(&scaled, 1000, 8));
    let s = get(&found, "s");
    assert_close(s.t_ratio_against_one.unwrap(), (s.estimate - 1.0) / s.robust_std_error.unwrap(), 1e-9);
}

#[test]
fn a_scale_is_the_product_written_out() {
    let coefficients = format!("{FIXED}\ns = {{ start = 1.8 }}");
    let written = model("all = '(1 - stated + s * stated) * (p * x_{alt} + q * y_{alt})'", &coefficients);
    let scaled = model(LINEAR, &format!("{coefficients}\n[model]\nscale = '1 - stated + s * stated'"));
    let table = data(&written);
    assert_same(&fit(&scaled, &table), &fit(&written, &table));
}

#[test]
fn a_lognormal_from_a_bare_draw_is_the_built_in_one_under_each_rule() {
    let built_in = "p = { distribution = 'negative-lognormal', start = { log_mean = -0.3, log_sd = 0.6 } }\nq = { start = 0.6 }";
    let own = format!(
        "m = {{}}\ns = {{ sign = 'positive' }}\nq = {{}}\n{DRAW}\n[variables]\np = '-exp(m + s * z)'"
    );
    for rule in ["rum", "rrm"] {
        let [built_in, own] =
            [built_in, &own].map(|own| under(rule, &format!("{own}\n[draws]\nkind = 'sobol'\ncount = 64")));
        let table = data(&built_in);
        let (expected, found) = (fit(&built_in, &table), fit(&own, &table));
        assert_close(found.log_likelihood, expected.log_likelihood, 1e-3);
        assert_close(get(&found, "s").estimate, get(&expected, "p.log_sd").estimate, 1e-3);
        let (found, expected) = (found.random_coefficients.last().unwrap(), &expected.random_coefficients[0]);
        assert_eq!((found.name.as_str(), found.share_negative.round()), ("p", 1.0));
        assert_close(found.mean, expected.mean, 2e-3);
        assert_close(found.median, expected.median, 2e-3);
        assert_close(found.sd, expected.sd, 1e-2);
    }
}

#[test]
fn a_bounded_distribution_converges_although_its_closed_form_is_not_identified() {
    let parts = "least = { start = -3 }\nm = { start = 0.3 }\ns = { start = 1.5, sign = 'positive' }\nq = { start = 0.6 }";
    let spec = model(LINEAR, &format!("{parts}\n{DRAW}\n[variables]\np = 'least / (1 + exp(m + s * z))'"));
    let found = fit(&spec, &simulate(&spec, 1000, 10).table);
    for (name, truth) in [("least", -3.0), ("m", 0.3), ("s", 1.5)] {
        assert_close(get(&found, name).estimate, truth, 3.0 * get(&found, name).std_error.unwrap());
    }
}

#[test]
fn a_ratio_over_a_normal_has_a_median_but_no_mean() {
    let spec = model(LINEAR, &format!("{MIXED}\n[variables]\nratio = 'q / p'\ndouble = '2 * q'"));
    let found = fit(&spec, &data(&spec));
    let ratio = &found.random_coefficients[1];
    assert!(ratio.mean.is_nan() && ratio.sd.is_nan() && ratio.median < 0.0, "{found}");
    assert_close(found.implied[0].std_error.unwrap(), 2.0 * get(&found, "q").std_error.unwrap(), 1e-9);
}

#[test]
fn a_variable_may_divide_its_column_by_its_mean_and_corners_may_nest_deeply() {
    let table = data(&model(LINEAR, FIXED));
    let utility = "all = 'p * x_{alt} * w / mean(w) + q * y_{alt}'";
    assert_same(
        &fit(&model(utility, &format!("{FIXED}\n[variables]\nw = 'w / mean(w)'")), &table),
        &fit(&model(utility, FIXED), &table),
    );
    assert_linear(
        &format!("-{}r{} * x_{{alt}} + q * y_{{alt}}", "abs(".repeat(60), ")".repeat(60)),
        "r = {}\nq = {}",
        &table,
    );
}

#[test]
fn a_function_that_cannot_reach_the_data_is_not_converged() {
    let table = data(&model(LINEAR, FIXED));
    for term in
        ["exp(r) * x_{alt}", "exp(r + log(x_{alt}))", "-exp(r) * exp(s) * x_{alt}", "x_{alt} / (1 + r ^ 2)"]
    {
        let coefficients = if term.contains("(s)") { "r = {}\ns = {}\nq = {}" } else { "r = {}\nq = {}" };
        let found =
            attempt(&model(&format!("all = '{term} + q * y_{{alt}}'"), coefficients), &table).unwrap();
        assert!(
            !found.converged && found.findings[0].parameters.contains(&"r".to_owned()),
            "{term}: {found}"
        );
        assert_ne!(found.findings[0].kind, FindingKind::NoMaximum);
    }
}

#[test]
fn a_value_outside_a_domain_names_the_row() {
    let table = changed(&data(&model(LINEAR, FIXED)), "x_b", |row, x| if row == 6 { -2.0 } else { x });
    let refused = |utility: &str, r: &str| {
        electio::estimate(&model(utility, &format!("p = {{}}\nr = {{ {r} }}")), &table, Default::default())
    };
    assert_refused(refused("all = 'p * log(x_{alt} + r)'", "start = 1"), &["row 7", "r = 1", "x_b = -2"]);
    assert_refused(refused("all = 'p * x_{alt} ^ r'", ""), &["row 7", "`x_b ^ r`"]);
    assert_refused(
        refused("all = 'p * x_{alt} + log(r) * y_{alt}'", "distribution = 'normal'"),
        &["`log(r)`", "lognormal"],
    );
}

#[test]
fn pieces_and_effects_are_the_columns_written_out() {
    let table = data(&model(LINEAR, FIXED));
    let pairs = [
        (
            "p * piecewise(x_{alt} - 2, [-1, 0.5])",
            "`p.1` * min(x_{alt} - 1, 0) + `p.2` * max(min(x_{alt} - 2, 0.5), -1) + `p.3` * max(x_{alt} - 2.5, 0)",
            "'p.1' = {}\n'p.2' = {}\n'p.3' = {}",
        ),
        (
            "p * effects(region, 'north') * x_{alt}",
            "(`p.east` * ((region == 'east') - (region == 'north')) + `p.south` * ((region == 'south') - (region == 'north'))) * x_{alt}",
            "'p.east' = {}\n'p.south' = {}",
        ),
    ];
    for (short, long, coefficients) in pairs {
        let [short, long] = [(short, "p = {}"), (long, coefficients)]
            .map(|(utility, own)| fit(&model(&format!("all = \"{utility}\""), own), &table));
        assert_same(&short, &long);
    }
}

#[test]
fn a_mean_is_that_of_the_kept_rows_and_is_stored() {
    let table = data(&model(LINEAR, FIXED));
    let mut spec = model(
        "all = 'p * x_{alt} / mean(x_{alt}) + q * y_{alt} / unit'",
        "p = {}\nq = {}\n[variables]\nunit = 'mean(1 + w / mean(w))'",
    );
    (spec.data.keep, spec.data.weight) =
        (Some(electio::spec::Expr::parse("old").unwrap()), Some("w / mean(w)".into()));
    let found = fit(&spec, &table);
    let stored = found.record.spec().unwrap();
    let value = |name: &str| stored.data.variable(name).unwrap().value(&|_| None).unwrap();
    for column in ["x_a", "x_c", "w"] {
        let kept: Vec<f64> = numbers(&table, column)
            .iter()
            .zip(numbers(&table, "old"))
            .filter(|(_, old)| **old == 1.0)
            .map(|(x, _)| *x)
            .collect();
        assert_close(value(&format!("mean({column})")), kept.iter().sum::<f64>() / kept.len() as f64, 1e-12);
    }
    assert_close(found.weight_unit, 1.0, 1e-12);
    assert_same(&fit(&stored, &table), &found);
    spec.data.keep = Some(electio::spec::Expr::parse("w > mean(w)").unwrap());
    assert_refused(attempt(&spec, &table), &["mean() cannot stand here"]);
}

#[test]
fn correlating_all_is_one_block_of_those_that_can_be() {
    let normals = "p = { distribution = 'normal', start = { mean = -1, sd = 0.6 } }\nq = { distribution = 'normal', start = { mean = 0.6, sd = 0.6 } }";
    let [all, listed] = ["true", "[['p', 'q']]"].map(|blocks| {
        model(&format!("{LINEAR}\na = 'z'"), &format!("{normals}\n{DRAW}\n[model]\ncorrelated = {blocks}"))
    });
    let table = data(&listed);
    assert_eq!(fit(&all, &table).parameters, fit(&listed, &table).parameters);
}
