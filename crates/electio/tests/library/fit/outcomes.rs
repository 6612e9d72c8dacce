//! Ordered and normal answers without a choice.

use electio::analysis::{
    ElasticityOptions, PredictOptions, Tested, ValidateOptions, elasticities, predict, test, validate,
};
use electio_numerics::normal;

use super::recovery::recover_in;
use super::*;
use crate::design::{assert_refused, table};

const COLUMNS: &str = r#"
data = { person = "id" }
[simulate.columns]
x = "uniform(0.1, 4)"
old = "bernoulli(0.5) per person"
region = "levels(north, east, south)"
"#;
const THRESHOLDS: &str =
    "y.threshold1 = { start = -0.5 }\ny.threshold2 = { start = 0.7 }\ny.threshold3 = { start = 2 }";

/// A model of the one outcome `y`.
fn of_y(keys: &str, coefficients: &str) -> Spec {
    spec(&format!("{COLUMNS}[outcomes.y]\n{keys}\n[coefficients]\n{coefficients}"))
}

fn ordered_logit() -> Spec {
    of_y(
        "family = 'ordered-logit'\nmean = 'b * x'\nlevels = [1, 2, 3, 4]",
        &format!("b = {{ start = 0.5 }}\n{THRESHOLDS}"),
    )
}

fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

#[test]
fn thresholds_alone_are_the_quantiles_of_the_answers() {
    // Two answers are empty or a code for none.
    let rows = "id,y\n1,low\n2,LOW\n3,mid\n4,high\n5,high\n6,high\n7,\n8,99\n9,mid\n10,high";
    for (family, quantile) in
        [("logit", (|p| (p / (1.0 - p)).ln()) as fn(f64) -> f64), ("probit", normal::quantile)]
    {
        let keys = format!("family = 'ordered-{family}'\nlevels = ['low', 'mid', 'high']\nskip = [99]");
        let fit = fit(&of_y(&keys, ""), &table(rows));
        assert_close(get(&fit, "y.threshold1").estimate, quantile(0.25), 1e-6);
        assert_close(get(&fit, "y.threshold2").estimate, 0.0, 1e-6);
        assert_close(fit.log_likelihood, 4.0 * 0.25_f64.ln() + 4.0 * 0.5_f64.ln(), 1e-9);
        assert_close(fit.null_log_likelihood, -8.0 * 3_f64.ln(), 1e-12);
        assert_eq!(fit.persons, 10);
    }
}

#[test]
fn a_normal_answer_is_least_squares_in_any_units() {
    for unit in [1e-4, 1.0, 1e5] {
        let truth = format!(
            "a = {{ start = {} }}\nb = {{ start = {unit} }}\ny.sd = {{ start = {unit} }}",
            30.0 * unit
        );
        let spec = of_y("family = 'normal'\nmean = 'a + b * x'", &truth);
        let table = data(&spec);
        let (x, y, fit) = (numbers(&table, "x"), numbers(&table, "y"), fit(&spec, &table));
        let mean = |of: &dyn Fn(usize) -> f64| (0..x.len()).map(of).sum::<f64>() / x.len() as f64;
        let (centre, level) = (mean(&|i| x[i]), mean(&|i| y[i]));
        let variance = mean(&|i| (x[i] - centre).powi(2));
        let slope = mean(&|i| (x[i] - centre) * (y[i] - level)) / variance;
        let deviation = mean(&|i| (y[i] - level - slope * (x[i] - centre)).powi(2)).sqrt();
        assert_close(get(&fit, "b").estimate, slope, 1e-7 * unit);
        assert_close(get(&fit, "y.sd").estimate, deviation, 1e-7 * unit);
        assert_close(get(&fit, "b").std_error.unwrap(), deviation / (variance * 1800.0).sqrt(), 1e-7 * unit);
    }
}

#[test]
fn two_levels_are_a_binary_logit() {
    let ordered = of_y(
        "family = 'ordered-logit'\nmean = 'b * x'\nlevels = [0, 1]",
        "b = { start = 0.5 }\ny.threshold1 = { start = 1 }",
    );
    let binary = spec(
        "data = { person = 'id', choice = 'y' }\nalternatives = { 0 = {}, 1 = {} }\nutility = { 0 = 't', 1 = 'b * x' }
        coefficients = { b = {}, t = {} }",
    );
    let table = data(&ordered);
    let (ordered, binary) = (fit(&ordered, &table), fit(&binary, &table));
    assert_close(ordered.log_likelihood, binary.log_likelihood, 1e-8);
    assert_close(get(&ordered, "y.threshold1").t_ratio.unwrap(), get(&binary, "t").t_ratio.unwrap(), 1e-5);
}

#[test]
fn simulated_answers_give_back_their_parameters() {
    let levels = "levels = [1, 2, 3, 4]";
    let random =
        format!("b = {{ distribution = 'normal', start = {{ mean = 0.5, sd = 0.4 }} }}\n{THRESHOLDS}");
    let intercept = format!(
        "b = {{ start = 0.5 }}\nu = {{ distribution = 'normal', fixed = 0, start = {{ sd = 1.2 }} }}\n{THRESHOLDS}"
    );
    let by_region =
        format!("b = {{ start = {{ east = 0.5, south = 1 }} }}\ng = {{ start = 0.4 }}\n{THRESHOLDS}");
    let classes = "b = { start = [1, -0.6] }\n'class2.constant' = { start = -0.5 }
        y.threshold1 = { start = [0, -2] }\ny.threshold2 = { start = [1.5, -1] }\ny.threshold3 = { start = [3, 0.5] }
        [[classes]]\n[[classes]]";
    for (keys, coefficients) in [
        ("family = 'ordered-logit'\nmean = 'b * x'", random.as_str()),
        ("family = 'ordered-probit'\nmean = 'b * x + u'", &intercept),
        (
            "family = 'ordered-probit'\nmean = \"b * dummies(region, 'north')\"\nspread = 'exp(g * old)'",
            &by_region,
        ),
        ("family = 'ordered-logit'\nmean = 'b * x'", classes),
        (
            "family = 'ordered-logit'\nmean = 'b * x'\nthresholds = ['t', 't + exp(d + g * old)', 't + 2 * exp(d + g * old)']",
            "b = { start = 0.5 }\nt = { start = -0.5 }\nd = { start = 0.2 }\ng = { start = -0.4 }",
        ),
        // Interval regression: the thresholds are known, and the spread is not.
        (
            "family = 'ordered-probit'\nmean = 'a + b * x'\nspread = 's'\nthresholds = [20000, 30000, 50000]",
            "a = { start = 15000 }\nb = { start = 8000 }\ns = { start = 12000 }",
        ),
    ] {
        let spec = of_y(&format!("{keys}\n{levels}"), coefficients);
        recover_in(&spec, &simulate(&spec, 800, 8));
    }
}

#[test]
fn forecasts_and_effects_follow_from_the_formula() {
    let table = data(&ordered_logit());
    let fit = fit(&ordered_logit(), &table);
    let ([b, top], x) = (["b", "y.threshold3"].map(|name| get(&fit, name).estimate), numbers(&table, "x"));
    let mean = |of: &dyn Fn(f64) -> f64| x.iter().map(|&x| of(x)).sum::<f64>() / x.len() as f64;
    let highest = |x: f64| logistic(b * x - top);

    let mut options = PredictOptions::default();
    options.scenario.set = vec!["x = x + 1".into()];
    // New data need no answers.
    let new = Table::from_columns("new", vec![("x".into(), Column::from_numbers(x.to_vec()))]).unwrap();
    let forecast = predict(&fit, &new, &options).unwrap();
    assert!(forecast.alternatives.is_empty() && forecast.outcomes.len() == 4);
    assert_close(forecast.outcomes[3].base.unwrap().estimate, mean(&highest), 1e-12);
    assert_close(forecast.outcomes[3].predicted.estimate, mean(&|x| highest(x + 1.0)), 1e-12);

    let effects = elasticities(&fit, &table, &ElasticityOptions::default()).unwrap().effects;
    let slope = |x: f64| b * highest(x) * (1.0 - highest(x));
    assert_eq!((effects.len(), effects[3].outcome.as_deref(), &*effects[3].alternative), (4, Some("y"), "4"));
    assert_close(effects[3].marginal_effect.estimate, mean(&slope), 1e-7);
    assert_close(effects[3].elasticity.estimate, mean(&|x| x * slope(x)) / mean(&highest), 1e-7);

    let score = validate(&fit, &table, &ValidateOptions::default()).unwrap().score;
    assert!(score.log_likelihood < fit.log_likelihood && score.log_likelihood > fit.log_likelihood - 15.0);
    assert!(score.hit_rate.is_nan() && score.answers[0].mae.unwrap() < 0.5);
}

#[test]
fn doubtful_answers_are_refused_with_their_cause() {
    let rows = |answers: &str| {
        let rows =
            answers.split(' ').cycle().take(60).enumerate().map(|(row, y)| format!("{},{y},{row}", row / 2));
        table(&format!("id,y,x\n{}", rows.collect::<Vec<_>>().join("\n")))
    };
    for (keys, answers, parts) in [
        ("", "1 2 3 99", &["not evenly spaced", "`skip`"][..]),
        ("", "agree neither disagree", &["words", "`levels`"]),
        ("levels = [1, 2]", "1 2 3", &["row 3", "\"3\", which is no level"]),
        ("levels = [1, 2, 3]", "1 3", &["no one gives \"2\""]),
        ("", "1 1 2 2", &["same in all tasks", "per = \"person\""]),
        ("per = 'person'", "1 2", &["one person has two answers", "row 1", "row 2"]),
        ("per = 'person'\nmean = 'b * x'", "1 1 2 2", &["one answer for a person", "`x`"]),
        ("", "2", &["the same in every answer"]),
        ("thresholds = ['b']", "1 2 3", &["3 levels", "2 thresholds"]),
    ] {
        let coefficients = if keys.contains("'b") { "b = {}" } else { "" };
        assert_refused(
            attempt(&of_y(&format!("family = 'ordered-logit'\n{keys}"), coefficients), &rows(answers)),
            parts,
        );
    }
}

#[test]
fn an_outcome_without_a_scale_or_a_location_is_named_before_the_fit() {
    let table = data(&ordered_logit());
    for (keys, coefficients, cause) in [
        ("mean = 'a + b * x'", "a = {}\nb = {}", "the location of `y` is not fixed"),
        ("mean = 'b * x'\nspread = 's'", "b = {}\ns = {}", "the scale of `y` is not fixed"),
        ("mean = 'a * x + b * x / 2'", "a = {}\nb = {}", "`a` and `b` are not identified"),
    ] {
        let error =
            attempt(&of_y(&format!("family = 'ordered-logit'\n{keys}"), coefficients), &table).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_logit_and_a_probit_can_be_tested_against_each_other() {
    let table = data(&ordered_logit());
    let probit = of_y("family = 'ordered-probit'\nmean = 'b * x'", "b = {}");
    let fits = [fit(&ordered_logit(), &table), fit(&probit, &table)];
    let [first, second] =
        [("logit", &fits[0]), ("probit", &fits[1])].map(|(name, fit)| Tested { name, fit, table: &table });
    assert!(test(first, second, false).unwrap().vuong.is_some());
}

#[test]
fn a_scenario_in_which_thresholds_cross_is_refused() {
    let table = data(&ordered_logit());
    let keys = "family = 'ordered-logit'\nmean = '0'\nthresholds = ['t', 'u - 0.1 * x', 'v']";
    let fit = fit(&of_y(keys, "t = {}\nu = {}\nv = {}"), &table);
    let mut options = PredictOptions::default();
    options.scenario.set = vec!["x = 10 * x".into()];
    assert_refused(predict(&fit, &table, &options), &["row", "the thresholds of `y` do not rise"]);
}

#[test]
fn a_check_lists_the_levels_that_it_found() {
    let table = changed(&data(&ordered_logit()), "y", |row, y| if row % 50 == 0 { 5.0 } else { y });
    let audit = electio::check(&of_y("family = 'ordered-logit'\nmean = 'b * x'", "b = {}"), &table);
    assert!(audit.to_string().contains("1 < 2 < 3 < 4 < 5"), "{audit}");
}
