//! Signed distributions on effects of the other sign, of none, and on weak ones.

use electio::fit::FindingKind;

use super::*;

const NEGATIVE: [&str; 3] = [
    "distribution = 'negative-lognormal'",
    "distribution = 'censored-normal', sign = 'negative'",
    "distribution = 'truncated-normal', sign = 'negative'",
];
const RANDOM_P: &str = "p = { distribution = 'normal', start = { mean = -1, sd = 0.6 } }";

fn with_q(settings: &str) -> Spec {
    model(LINEAR, &format!("{RANDOM_P}\nq = {{ {settings} }}"))
}

#[test]
fn an_effect_of_the_other_sign_gives_the_model_without_it_and_says_so() {
    let table = data(&with_q("start = 0.3"));
    let without = fit(&model("all = 'p * x_{alt}'", RANDOM_P), &table);
    let correlated = format!("{RANDOM_P}\nq = {{ {} }}\n[model]\ncorrelated = [['p', 'q']]", NEGATIVE[0]);
    let shifted = with_q(&format!("{}, covariates = ['old']", NEGATIVE[1]));
    for spec in NEGATIVE.map(with_q).into_iter().chain([model(LINEAR, &correlated), shifted]) {
        let found = attempt(&spec, &table).unwrap();
        let [finding] = &found.findings[..] else { panic!("{found}") };
        assert!(!found.converged && finding.kind == FindingKind::WrongSign, "{found}");
        assert!(finding.parameters[0] == "q" && finding.message.contains("the other sign"), "{found}");
        assert_close(found.log_likelihood, without.log_likelihood, 0.1);
        assert_close(found.random_coefficients[1].mean, 0.0, 1e-6);
    }
}

#[test]
fn a_null_effect_is_named_whichever_way_chance_leans() {
    let table = data(&with_q("start = 0"));
    for settings in NEGATIVE {
        for settings in
            [settings.to_owned(), settings.replace("negative-", "").replace("negative", "positive")]
        {
            let found = attempt(&with_q(&settings), &table).unwrap();
            let finding = &found.findings[0];
            assert!(finding.parameters[0] == "q" && finding.message.contains("no clear effect"), "{found}");
        }
    }
}

#[test]
fn a_weak_effect_under_a_truncated_normal_converges() {
    let weak = with_q("distribution = 'negative-lognormal', start = { log_mean = -2.5, log_sd = 1 }");
    for persons in 300..310 {
        let table = simulate(&weak, persons, 6).table;
        let (found, plain) = (fit(&with_q(NEGATIVE[2]), &table), fit(&with_q(""), &table));
        assert!(found.log_likelihood > plain.log_likelihood - 0.1, "{found}{plain}");
        let q = get(&plain, "q");
        assert_close(found.random_coefficients[1].mean, q.estimate, q.std_error.unwrap());
    }
}

#[test]
fn a_truncated_normal_with_a_covariate_is_not_below_its_closed_form() {
    let truth = with_q("covariates = ['old'], start = { value = 0.1, old = 0.9 }");
    let truncated = with_q("distribution = 'truncated-normal', sign = 'positive', covariates = ['old']");
    for persons in 300..308 {
        let table = simulate(&truth, persons, 6).table;
        let (found, plain) = (fit(&truncated, &table), fit(&truth, &table));
        assert!(found.log_likelihood > plain.log_likelihood - 0.1, "{found}{plain}");
    }
}
