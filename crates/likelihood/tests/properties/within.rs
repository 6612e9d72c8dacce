//! The lattice rules, for a person and for each task, against the reference's dense grid.

use electio_likelihood::{AdaptiveDraws, Draws, FixedDraws, Likelihood, Wanted};
use electio_numerics::sequence::Sequence;

use crate::generate::{Case, case};
use crate::{assert_close, options, reference};

#[test]
fn the_integral_in_each_task_matches_the_reference() {
    let (mut seen, mut ranked) = (0, 0);
    for seed in 600..660 {
        let case = case(seed, 2, false).mild().with_task_draws(seed, 1 + usize::from(seed % 4 == 0));
        let Case { model, panel, theta } = &case.with_outcomes(seed);
        if panel.tasks() > 12 || model.classes.iter().all(|own| own.person_dimensions() == own.dimensions()) {
            continue;
        }
        (seen, ranked) = (seen + 1, ranked + panel.later_stages);
        let fixed = FixedDraws { sequence: Sequence::Sobol, count: 3, seed };
        let mut likelihood = Likelihood::new(model, panel);
        likelihood.task_points = Some(4096);
        let found = likelihood.evaluate(theta, &mut Draws::Fixed(fixed), Wanted::PERSONS).persons;
        // A triangular coefficient has a kink at its mode, which costs both rules some digits.
        assert_close(&found, &reference::persons(model, panel, theta, fixed), 1e-4, seed);
    }
    assert!(seen > 15 && ranked > 0, "{seen} cases, {ranked} with stages");
}

#[test]
fn conditional_predictions_multiply_up_to_the_likelihood() {
    let mut seen = 0;
    for seed in 700..730 {
        let mut case = case(seed, 5, false).mild().first_choices().with_task_draws(seed, 1);
        case.panel.later_stages = 0;
        seen += usize::from(case.has_task_draws());
        let Case { model, panel, theta } = &case;
        let fixed = FixedDraws { sequence: Sequence::Sobol, count: 20, seed };
        let mut likelihood = Likelihood::new(model, panel);
        likelihood.task_points = Some(256);
        let predicted = likelihood.predict(theta, options(fixed, true)).probabilities;
        let person = |n| panel.tasks_of(n).map(|task| predicted[panel.cells_of(task).start].ln()).sum();
        let expected = likelihood.evaluate(theta, &mut Draws::Fixed(fixed), Wanted::PERSONS).persons;
        assert_close(&(0..5).map(person).collect::<Vec<f64>>(), &expected, 1e-5, seed);
    }
    assert!(seen > 8);
}

/// On the fewest points one estimate is noisy, but the mean of many must be the integral.
#[test]
fn few_points_give_an_unbiased_likelihood() {
    const REPEATS: u64 = 300;
    let mut seen = 0;
    for seed in 800..830 {
        let case = case(seed, 2, false).mild().with_task_draws(seed, 3).with_outcomes(seed);
        if !case.has_task_draws() || case.panel.tasks() > 12 {
            continue;
        }
        seen += 1;
        let likelihood = Likelihood::new(&case.model, &case.panel);
        let on = |count: usize, seed: u64| {
            let mut draws = Draws::Adaptive(AdaptiveDraws::new(2, count, seed));
            likelihood.evaluate(&case.theta, &mut draws, Wanted::PERSONS).persons[0]
        };
        let exact = on(1 << 13, 0);
        let errors: Vec<f64> = (1..=REPEATS).map(|own| (on(32, own) - exact).exp_m1()).collect();
        let [mean, square] =
            [1, 2].map(|power| errors.iter().map(|e| e.powi(power)).sum::<f64>() / REPEATS as f64);
        assert!(mean.abs() <= 4.0 * (square / REPEATS as f64).sqrt() + 1e-4, "seed {seed}: {mean}, {square}");
    }
    assert!(seen > 5);
}
