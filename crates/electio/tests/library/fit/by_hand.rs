//! Likelihoods, errors and limits that can be worked out on paper.

use super::*;
use crate::design::table;

/// One attribute of three alternatives, with every parameter fixed.
fn evaluate(rule: &str, coefficients: &str, rows: &str) -> Fit {
    let spec = spec(&format!(
        "data = {{ choice = 'choice', person = 'id' }}
        alternatives = {{ a = {{}}, b = {{}}, c = {{}} }}
        utility = {{ all = 'p * {{alt}}_x' }}
        model = {{ rule = '{rule}' }}
        draws = {{ kind = 'halton', count = 2 }}
        [coefficients]\n{coefficients}"
    ));
    attempt(&spec, &table(&format!("id,choice,a_x,b_x,c_x\n{rows}"))).unwrap()
}

#[test]
fn two_people_with_two_tasks_on_given_draws() {
    let rows = "1,a,1,2,4\n1,c,3,1,2\n2,b,2,0,1\n2,a,0,3,1";
    let people = [[(0, [1.0, 2.0, 4.0]), (2, [3.0, 1.0, 2.0])], [(1, [2.0, 0.0, 1.0]), (0, [0.0, 3.0, 1.0])]];
    // Points 100 to 103 of the Halton sequence in base 2.
    let draws = [[19.0 / 128.0, 83.0 / 128.0], [51.0 / 128.0, 115.0 / 128.0]];
    // What one other alternative, better by d, takes from the value of an alternative.
    type Loss = fn(f64) -> f64;
    let rules: [(&str, &str, Loss); 5] = [
        ("rum", "", |d| d / 3.0),
        ("rrm", "", |d| (1.0 + d.exp()).ln()),
        ("mu-rrm", "mu = { fixed = 0.5 }", |d| 0.5 * (1.0 + (d / 0.5).exp()).ln()),
        ("p-rrm", "", |d| d.max(0.0)),
        ("g-rrm", "gamma = { fixed = 0.3 }", |d| (0.3 + d.exp()).ln()),
    ];
    for (rule, shape, loss) in rules {
        let probability = |p: f64, (chosen, x): (usize, [f64; 3])| {
            let weight =
                |i: usize| (-(0..3).filter(|&j| j != i).map(|j| loss(p * (x[j] - x[i]))).sum::<f64>()).exp();
            weight(chosen) / (0..3).map(weight).sum::<f64>()
        };
        let on_draw = |person: usize, u: f64| -> f64 {
            people[person].iter().map(|&task| probability(-0.5 + 0.8 * (2.0 * u - 1.0), task)).product()
        };
        let expected: f64 =
            (0..2).map(|n| ((on_draw(n, draws[n][0]) + on_draw(n, draws[n][1])) / 2.0).ln()).sum();
        let uniform = "p = { distribution = 'uniform', fixed = { mean = -0.5, spread = 0.8 } }";
        assert_close(evaluate(rule, &format!("{uniform}\n{shape}"), rows).log_likelihood, expected, 1e-10);
    }
}

#[test]
fn extreme_values_give_probabilities_that_sum_to_one() {
    let rules = [
        ("rum", ""),
        ("rrm", ""),
        ("p-rrm", ""),
        ("g-rrm", "gamma = { fixed = 0.3 }"),
        ("mu-rrm", "mu = { fixed = 1e-6 }"),
        ("mu-rrm", "mu = { fixed = 1e6 }"),
    ];
    for (rule, shape) in rules {
        for x in ["1000,0,-1000", "1000,999,-1000", "0.5,0,1"] {
            // Three people face one task, and each takes another alternative.
            let fit = evaluate(
                rule,
                &format!("p = {{ fixed = 1 }}\n{shape}"),
                &format!("1,a,{x}\n2,b,{x}\n3,c,{x}"),
            );
            let logs = &fit.person_log_likelihoods;
            assert!(logs.iter().all(|log| log.is_finite()), "{rule} {shape} on {x}: {logs:?}");
            assert_close(logs.iter().map(|log| log.exp()).sum(), 1.0, 1e-9);
        }
    }
}

#[test]
fn clustered_errors_are_the_sandwich() {
    let spec = spec(
        "data = { choice = 'choice', person = 'id' }
        alternatives = { a = {}, b = {} }
        utility = { a = 'asc' }
        coefficients = { asc = {} }",
    );
    let fit = fit(&spec, &table("id,choice\n1,a\n1,a\n1,a\n2,a\n2,b\n3,b"));
    // The share of `a` is 2/3, so the information is 6 (2/3) (1/3) and the people's scores are 1, −1/3 and −2/3.
    let (information, meat) = (4.0 / 3.0_f64, 1.0 + 1.0 / 9.0 + 4.0 / 9.0_f64);
    let asc = get(&fit, "asc");
    assert_close(asc.estimate, 2.0_f64.ln(), 1e-5);
    assert_close(asc.std_error.unwrap(), information.sqrt().recip(), 1e-5);
    assert_close(asc.robust_std_error.unwrap(), (3.0 / 2.0 * meat).sqrt() / information, 1e-5);
    assert_close(fit.log_likelihood, 4.0 * (2.0_f64 / 3.0).ln() + 2.0 * (1.0_f64 / 3.0).ln(), 1e-9);
    assert_close(fit.bic, 6.0_f64.ln() - 2.0 * fit.log_likelihood, 1e-9);
}

/// Choices under regret in which `c` is always, or never, available.
fn with_constant_size(has_c: f64) -> Table {
    let table = changed(&data(&under("rrm", FIXED)), "has_c", |_, _| has_c);
    electio::simulate(&under("rrm", FIXED), Some(&table), 2).unwrap().table
}

#[test]
fn regret_between_two_alternatives_is_logit() {
    let table = with_constant_size(0.0);
    for rule in ["rrm", "p-rrm"] {
        assert_same(&fit(&under(rule, FIXED), &table), &fit(&under("rum", FIXED), &table));
    }
}

fn with_mu(mu: f64) -> Spec {
    under("mu-rrm", &format!("{FIXED}\nmu = {{ fixed = {mu} }}"))
}

#[test]
fn a_small_mu_gives_pure_regret() {
    let table = data(&under("rrm", FIXED));
    assert_close(
        fit(&with_mu(1e-6), &table).log_likelihood,
        fit(&under("p-rrm", FIXED), &table).log_likelihood,
        1e-3,
    );
}

#[test]
fn a_large_mu_gives_a_logit_scaled_by_half_the_number_of_alternatives() {
    let table = with_constant_size(1.0);
    let (regret, logit) = (fit(&with_mu(1e6), &table), fit(&under("rum", FIXED), &table));
    assert_close(regret.log_likelihood, logit.log_likelihood, 1e-3);
    assert_close(1.5 * get(&regret, "p").estimate, get(&logit, "p").estimate, 1e-4);

    let table = data(&under("rrm", FIXED));
    let scaled = model("all = '(2 + has_c) / 2 * (p * x_{alt} + q * y_{alt})'", FIXED);
    let regret = fit(&with_mu(1e6), &table).log_likelihood;
    assert_close(regret, fit(&scaled, &table).log_likelihood, 1e-3);
    assert!((regret - fit(&under("rum", FIXED), &table).log_likelihood).abs() > 1.0);
}
