//! Latent variables that outcomes and utilities share.

use electio::analysis::{IndividualOptions, PredictOptions, Tested, individuals, predict, test};
use electio::{Contender, compare};
use electio_numerics::normal;

use super::recovery::recover_in;
use super::*;
use crate::design::assert_refused;

const UTILITY: &str = "all = 'p * x_{alt} + q * y_{alt}'\na = 'g * green'";
const GREEN: &str = "green = { distribution = 'normal', covariates = ['old'], fixed = { mean = 0, sd = 1 }, start = { old = 0.6 } }";

/// A person's normal answer `NAME = NAME_a + NAME_l × latent`, and the declarations of those and its spread.
fn item(name: &str, latent: &str, loading: f64) -> (String, String) {
    (
        format!(
            "[outcomes.{name}]\nfamily = 'normal'\nper = 'person'\nmean = '{name}_a + {name}_l * {latent}'\n"
        ),
        format!(
            "{name}_a = {{ start = 3 }}\n{name}_l = {{ start = {loading} }}\n{name}.sd = {{ start = 0.7 }}\n"
        ),
    )
}

fn hybrid(utility: &str, coefficients: &str, items: &[(&str, &str, f64)]) -> Spec {
    let (outcomes, declared): (String, String) =
        items.iter().map(|&(name, latent, loading)| item(name, latent, loading)).unzip();
    model(utility, &format!("{declared}{coefficients}\n{outcomes}"))
}

const ITEMS: [(&str, &str, f64); 3] = [("i", "green", 0.9), ("j", "green", -0.7), ("k", "green", 0.5)];

fn one_attitude() -> Spec {
    hybrid(UTILITY, &format!("{FIXED}\ng = {{ start = 0.8 }}\n{GREEN}"), &ITEMS)
}

/// The log-likelihood of [`one_attitude`] by the trapezoid rule, with or without the answers, and each person's mean score.
fn by_hand(fit: &Fit, table: &Table, tasks: usize, has_answers: bool) -> (f64, Vec<f64>) {
    let (value, cell) =
        (|name: &str| get(fit, name).estimate, |name: &str, row: usize| numbers(table, name)[row]);
    let choice = |row: usize, green: f64| {
        let weight = |own: &str| {
            let plain =
                value("p") * cell(&format!("x_{own}"), row) + value("q") * cell(&format!("y_{own}"), row);
            (plain + if own == "a" { value("g") * green } else { 0.0 }).exp()
        };
        weight(&table.column("choice").unwrap().unwrap().label(row))
            / (weight("a") + weight("b") + cell("has_c", row) * weight("c"))
    };
    let answer = |name: &str, row: usize, green: f64| {
        let [level, loading, spread] = ["_a", "_l", ".sd"].map(|suffix| value(&format!("{name}{suffix}")));
        let density = normal::density((cell(name, row) - level - loading * green) / spread) / spread;
        if has_answers && !density.is_nan() { density } else { 1.0 }
    };
    let person = |first: usize| {
        let terms = (-30..=30).map(|i| f64::from(i) * 0.2).map(|z| {
            let green = value("green.old") * cell("old", first) + z;
            let of_answers: f64 = ITEMS.iter().map(|(name, ..)| answer(name, first, green)).product();
            (
                0.2 * normal::density(z)
                    * of_answers
                    * (first..first + tasks).map(|row| choice(row, green)).product::<f64>(),
                green,
            )
        });
        let (sum, moment) =
            terms.fold((0.0, 0.0), |(sum, moment), (term, green)| (sum + term, moment + term * green));
        (f64::ln(sum), moment / sum)
    };
    let (logs, scores): (Vec<f64>, _) = (0..table.rows()).step_by(tasks).map(person).unzip();
    (logs.iter().sum(), scores)
}

#[test]
fn the_joint_likelihood_the_choices_alone_and_the_scores_match_a_dense_grid() {
    // Every fifth person leaves one item out, and stays in.
    let table =
        changed(
            &simulate(&one_attitude(), 200, 3).table,
            "j",
            |row, j| if row / 3 % 5 == 0 { f64::NAN } else { j },
        );
    let fit = fit(&one_attitude(), &table);
    let (joint, scores) = by_hand(&fit, &table, 3, true);
    assert!(fit.simulation_error < 0.01 && fit.persons == 200, "{fit}");
    assert_close(fit.log_likelihood, joint, 0.01);
    assert_close(fit.choices_alone.unwrap().log_likelihood, by_hand(&fit, &table, 3, false).0, 0.01);
    let people = individuals(&fit, &table, &IndividualOptions::default()).unwrap().people;
    people
        .iter()
        .zip(scores)
        .for_each(|(person, score)| assert_close(person.means["green"].as_f64().unwrap(), score, 1e-4));
}

#[test]
fn a_forecast_is_the_same_with_and_without_the_answers() {
    let table = data(&one_attitude());
    let fit = fit(&one_attitude(), &table);
    let kept = table.names().iter().filter(|name| name.len() > 1);
    let bare = kept.map(|name| (name.clone(), table.column(name).unwrap().unwrap().clone())).collect();
    let [with, without] = [&table, &Table::from_columns("new", bare).unwrap()]
        .map(|own| predict(&fit, own, &PredictOptions::default()).unwrap());
    assert_eq!(with.shares, without.shares);
    assert_close(with.score.unwrap().log_likelihood, fit.choices_alone.unwrap().log_likelihood, 0.01);
    let old = numbers(&table, "old").iter().sum::<f64>() / 1800.0;
    let expected =
        get(&fit, "j_a").estimate + get(&fit, "j_l").estimate * get(&fit, "green.old").estimate * old;
    assert_close(without.outcomes[1].predicted.estimate, expected, 1e-3);
    assert!(without.outcomes[1].observed.is_none() && with.outcomes[1].observed.is_some());
}

#[test]
fn two_correlated_attitudes_interact_with_an_attribute_beside_a_random_taste() {
    let utility = "all = 'p * x_{alt} + (q + h * thrift) * y_{alt}'\na = 'g * green'";
    let coefficients = format!(
        "{MIXED}\ng = {{ start = 0.8 }}\nh = {{ start = -0.4 }}\n{GREEN}
        thrift = {{ distribution = 'normal', fixed = {{ mean = 0, sd = 1 }}, start = {{ cholesky = [0.6, 0.8] }} }}
        [model]\ncorrelated = [['green', 'thrift']]"
    );
    let items = [&ITEMS[..], &[("l", "thrift", 0.8), ("m", "thrift", 0.8), ("n", "thrift", -0.6)]].concat();
    let spec = hybrid(utility, &coefficients, &items);
    let fit = fit(&spec, &simulate(&spec, 1000, 6).table);
    for (name, truth) in [("corr(green, thrift)", 0.6), ("h", -0.4), ("g", 0.8), ("p.sd", 0.6), ("n_l", -0.6)]
    {
        assert_close(get(&fit, name).estimate, truth, 3.5 * get(&fit, name).std_error.unwrap().min(0.06));
    }
    assert!(get(&fit, "thrift.sd").fixed && (get(&fit, "thrift.sd").estimate - 1.0).abs() < 1e-12);
}

#[test]
fn a_latent_variable_works_under_regret_and_with_a_fixed_loading() {
    let regret =
        hybrid(UTILITY, &format!("{FIXED}\ng = {{ start = 0.8 }}\n{GREEN}\n[model]\nrule = 'rrm'"), &ITEMS);
    let anchored = format!(
        "{FIXED}\ng = {{ start = 0.4 }}\ngreen = {{ distribution = 'normal', start = {{ mean = 1, sd = 1.5 }} }}\nanchor.sd = {{ start = 1 }}
        [outcomes.anchor]\nfamily = 'normal'\nper = 'person'\nmean = '-green'"
    );
    for spec in [regret, hybrid(UTILITY, &anchored, &ITEMS[1..])] {
        let simulated = simulate(&spec, 1000, 5);
        let fit = fit(&spec, &simulated.table);
        for own in fit.parameters.iter().filter(|own| !own.fixed) {
            assert_close(
                own.estimate,
                simulated.parameters[&own.name].as_f64().unwrap(),
                3.5 * own.std_error.unwrap(),
            );
        }
    }
}

#[test]
fn a_structural_equation_may_be_written_out() {
    let written = "p = {}\nq = {}\ng = {}\nb_old = {}\nerror = { distribution = 'normal', fixed = { mean = 0, sd = 1 } }
        [variables]\ngreen = 'b_old * old + error'";
    let table = data(&one_attitude());
    let (short, long) = (fit(&one_attitude(), &table), fit(&hybrid(UTILITY, written, &ITEMS), &table));
    assert_close(long.log_likelihood, short.log_likelihood, 0.01);
    assert_close(get(&long, "b_old").estimate, get(&short, "green.old").estimate, 1e-3);

    // With a scale of its own, and a loading of 1 on an item that points against the others.
    let scaled = format!(
        "s = {{}}\nj_a = {{}}\n{}\n[outcomes.j]\nfamily = 'normal'\nper = 'person'\nmean = 'j_a + green'",
        written.replace("+ error", "+ s * error")
    );
    let anchored = fit(&hybrid(UTILITY, &scaled, &[ITEMS[0], ITEMS[2]]), &table);
    assert_close(anchored.log_likelihood, short.log_likelihood, 0.01);
    assert_close(get(&anchored, "s").estimate.abs(), -get(&short, "j_l").estimate, 1e-3);
}

#[test]
fn too_few_answers_for_a_latent_variable_are_named_before_the_fit() {
    let (table, declared) = (data(&one_attitude()), format!("{FIXED}\n{GREEN}"));
    let without_covariate =
        format!("{FIXED}\ngreen = {{ distribution = 'normal', fixed = {{ mean = 0, sd = 1 }} }}");
    for (declared, items, named) in
        [(&declared, &ITEMS[..1], "`i.sd`"), (&without_covariate, &ITEMS[..2], "`j_l`")]
    {
        let error = attempt(&hybrid(LINEAR, declared, items), &table).unwrap_err().to_string();
        assert!(error.contains(named) && error.contains("needs three answers"), "{error}");
    }
    assert!(fit(&hybrid(LINEAR, &without_covariate, &ITEMS), &table).converged);
}

#[test]
fn an_answer_without_error_ends_at_its_bound() {
    let table = data(&one_attitude());
    let (j, k) = (numbers(&table, "j"), numbers(&table, "k"));
    // Its correlations with the other two are higher than one common cause allows.
    let table = changed(&table, "i", |row, i| 0.3 * i + k[row] - j[row]);
    let fit = fit(&one_attitude(), &table);
    assert!(fit.converged && get(&fit, "i.sd").at_bound, "{fit}");
}

#[test]
fn the_first_loading_is_positive_unless_its_start_is_not() {
    let table = data(&one_attitude());
    let usual = fit(&one_attitude(), &table);
    // With the second item first, the same data point the other way.
    let rest = format!("{FIXED}\ng = {{ start = 0.8 }}\n{GREEN}");
    let reordered = hybrid(UTILITY, &rest, &[ITEMS[1], ITEMS[0], ITEMS[2]]);
    let (turned, started) =
        (fit(&reordered, &table), electio::estimate(&reordered, &table, Default::default()).unwrap());
    assert!(get(&usual, "i_l").estimate > 0.0);
    for name in ["i_l", "j_l", "g", "green.old"] {
        assert_close(get(&turned, name).estimate, -get(&usual, name).estimate, 1e-3);
        assert_close(get(&started, name).estimate, get(&usual, name).estimate, 1e-3);
    }
    // A start on the wrong side of the rule ends on the right one.
    let mut misled = one_attitude();
    for own in &mut misled.coefficients {
        own.start.retain(|_| ["j_l", "k_l"].contains(&&*own.name));
        own.start.iter_mut().for_each(|start| start.location = start.location.map(|value| -3.0 * value));
    }
    assert_close(
        get(&electio::estimate(&misled, &table, Default::default()).unwrap(), "i_l").estimate,
        get(&usual, "i_l").estimate,
        1e-3,
    );
}

#[test]
fn a_latent_variable_without_a_scale_or_a_location_is_named_before_the_fit() {
    let table = data(&one_attitude());
    for (fixed, named, unnamed) in [("mean = 0", "scale", "location"), ("sd = 1", "location", "scale")] {
        let coefficients = format!(
            "{FIXED}\ng = {{}}\nasc = {{}}\ngreen = {{ distribution = 'normal', fixed = {{ {fixed} }} }}"
        );
        let error = attempt(&hybrid(&UTILITY.replace("'g *", "'asc + g *"), &coefficients, &ITEMS), &table)
            .unwrap_err()
            .to_string();
        assert!(
            error.contains(&format!("the {named} of `green` is not fixed")) && !error.contains(unnamed),
            "{error}"
        );
    }
}

#[test]
fn models_of_different_outcomes_are_not_ranked() {
    let (table, plain) = (data(&one_attitude()), model(LINEAR, FIXED));
    let fits = [fit(&one_attitude(), &table), fit(&plain, &table)];
    let [first, second] =
        [("hybrid", &fits[0]), ("plain", &fits[1])].map(|(name, fit)| Tested { name, fit, table: &table });
    assert_refused(test(first, second, false), &["different outcomes", "choices alone"]);
    let contender = |name: &str, spec: Spec| Contender { name: name.into(), spec, table: table.clone() };
    let contenders = [contender("hybrid", one_attitude()), contender("plain", plain)];
    assert_refused(compare(&contenders, &[], Default::default()), &["different outcomes"]);

    // The variants of one hybrid model all keep its latent variable.
    let variants =
        compare(&contenders[..1], &[electio::spec::RuleKind::Rum], Default::default()).unwrap().models;
    assert_eq!(Vec::from_iter(variants.iter().map(|own| own.fit.estimated_parameters)), [13, 15]);
}

#[test]
fn ordered_items_measure_an_attitude_in_latent_classes() {
    let item = |name: &str| {
        format!(
            "[outcomes.{name}]\nfamily = 'ordered-probit'\nper = 'person'\nmean = '{name}_l * green'\nthresholds = ['-t', 't']\n"
        )
    };
    let coefficients = format!(
        "p = {{ start = [-1.5, 0.5] }}\n'class2.constant' = {{ start = -0.5 }}\nq = {{ start = 0.6, shared = true }}
        g = {{ start = 0.8, shared = true }}\nt = {{ start = 0.6, shared = true }}
        i_l = {{ start = 1, shared = true }}\nj_l = {{ start = -0.8, shared = true }}\n{}\n[[classes]]\n[[classes]]\n{}{}",
        GREEN.replace("covariates", "shared = true, covariates"),
        item("i"),
        item("j"),
    );
    let spec = model(UTILITY, &coefficients);
    recover_in(&spec, &simulate(&spec, 800, 6));
}
