//! A small version of the study of verdicts that the manual quotes.

#[path = "../../../examples/verdict_study/models.rs"]
mod models;
#[path = "../../../examples/verdict_study/trial.rs"]
mod trial;

use self::trial::Outcome;

#[test]
fn random_models_are_neither_falsely_converged_nor_needlessly_refused() {
    for seed in 1..=30 {
        let (fit, outcome) = trial::run(seed).unwrap();
        assert!(matches!(outcome, Outcome::Converged | Outcome::Refused), "seed {seed}: {outcome:?}\n{fit}");
    }
}
