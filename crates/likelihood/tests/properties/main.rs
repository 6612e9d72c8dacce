//! The kernels against a plain reference likelihood, on random combinations of features.

mod adaptive_hessian;
mod formulas;
mod generate;
mod networks;
mod outcomes;
mod reference;
mod storage;
mod within;

use electio_likelihood::{
    AdaptiveDraws, Class, Coefficient, Draws, Evaluation, FixedDraws, Likelihood, Model, Panel,
    PredictionOptions, Regret, Rule, Setting, Wanted,
};
use electio_numerics::lanes::levels;
use electio_numerics::sequence::Sequence;
use generate::{Case, case};

const EVERYTHING: Wanted =
    Wanted { scores: true, hessian: true, persons: true, individuals: true, draws: false };

fn fixed(seed: u64) -> FixedDraws {
    let sequence = [Sequence::Sobol, Sequence::Halton, Sequence::Mlhs, Sequence::Random][seed as usize % 4];
    FixedDraws { sequence, count: 5 + seed as usize % 30, seed }
}

fn options(draws: FixedDraws, conditional: bool) -> PredictionOptions<'static> {
    PredictionOptions {
        draws,
        conditional,
        classes: &[],
        posteriors: &[],
        first_choice: false,
        numeraire: None,
        logsum: false,
        outcomes: true,
    }
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, seed: u64) {
    assert_eq!(found.len(), expected.len());
    for (i, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance * (1.0 + expected.abs()),
            "seed {seed}, element {i}: {found} for {expected}"
        );
    }
}

#[test]
fn likelihoods_match_the_reference_on_every_vector_width() {
    for seed in 0..120 {
        let case = case(seed, 19, true);
        let Case { model, panel, theta } = if seed % 2 == 0 { case } else { case.with_outcomes(seed) };
        let persons = reference::persons(&model, &panel, &theta, fixed(seed));
        let total: f64 = persons.iter().zip(&panel.weights).map(|(person, weight)| person * weight).sum();
        let mut likelihood = Likelihood::new(&model, &panel);
        for level in levels() {
            likelihood.level = level;
            for wanted in [Wanted::PERSONS, EVERYTHING] {
                let found = likelihood.evaluate(&theta, &mut Draws::Fixed(fixed(seed)), wanted);
                // The kernel's normal quantile has a relative error of 1e-9.
                let tolerance = if model.is_mixed() { 2e-8 } else { 1e-12 };
                assert_close(&found.persons, &persons, tolerance, seed);
                assert_close(&[found.log_likelihood], &[total], tolerance, seed);
            }
        }
    }
}

#[test]
fn predictions_match_the_reference_on_every_vector_width() {
    for seed in 0..120 {
        let Case { model, panel, theta } = case(seed, 9, true).first_choices().with_outcomes(seed);
        let (choices, outcomes) = reference::predictions(&model, &panel, &theta, fixed(seed));
        let mut likelihood = Likelihood::new(&model, &panel);
        for level in levels() {
            likelihood.level = level;
            let found = likelihood.predict(&theta, options(fixed(seed), false));
            assert_close(&found.probabilities, &choices, 2e-8, seed);
            assert_close(&found.outcomes.concat(), &outcomes.concat(), 2e-8, seed);
        }
    }
}

#[test]
fn conditional_predictions_multiply_up_to_the_likelihood() {
    for seed in 0..40 {
        let Case { model, panel, theta } = case(seed, 10, true).first_choices();
        let likelihood = Likelihood::new(&model, &panel);
        let predicted = likelihood.predict(&theta, options(fixed(seed), true)).probabilities;
        let person = |n| panel.tasks_of(n).map(|task| predicted[panel.cells_of(task).start].ln()).sum();
        let expected = likelihood.evaluate(&theta, &mut Draws::Fixed(fixed(seed)), Wanted::PERSONS).persons;
        assert_close(&(0..10).map(person).collect::<Vec<f64>>(), &expected, 1e-10, seed);
    }
}

#[test]
fn derivatives_match_finite_differences_on_every_vector_width() {
    const STEP: f64 = 1e-7;
    for seed in 200..320 {
        let Case { model, panel, theta } = match seed {
            ..280 => case(seed, 18, true),
            280..300 => case(seed, 18, true).with_outcomes(seed),
            _ => case(seed, 3, false).with_task_draws(seed, 2).with_outcomes(seed),
        };
        let mut likelihood = Likelihood::new(&model, &panel);
        let mut draws = Draws::Fixed(fixed(seed));
        let (mut gradient, mut hessian, mut scores) = (Vec::new(), Vec::new(), Vec::new());
        for p in 0..theta.len() {
            let [below, above] = [-STEP, STEP].map(|step| {
                let mut moved = theta.clone();
                moved[p] += step;
                likelihood.evaluate(&moved, &mut draws, Wanted { persons: true, ..Wanted::SCORES })
            });
            gradient.push((above.log_likelihood - below.log_likelihood) / (2.0 * STEP));
            hessian.extend(((above.gradient - below.gradient) / (2.0 * STEP)).iter());
            let score = |n: usize| panel.weights[n] * (above.persons[n] - below.persons[n]) / (2.0 * STEP);
            scores.push((0..panel.persons()).map(score).collect::<Vec<f64>>());
        }
        let product = |a: &Vec<f64>, b: &Vec<f64>| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let products: Vec<f64> =
            scores.iter().flat_map(|a| scores.iter().map(move |b| product(a, b))).collect();
        for level in levels() {
            likelihood.level = level;
            let found = likelihood.evaluate(&theta, &mut draws, EVERYTHING);
            assert_close(found.gradient.as_slice(), &gradient, 1e-5, seed);
            assert_close(found.hessian.as_slice(), &hessian, 1e-5, seed);
            assert_close(found.score_products.as_slice(), &products, 1e-4, seed);
        }
    }
}

#[test]
fn adaptive_draws_and_their_gradient_approach_the_integral() {
    let mut mixed = 0;
    for seed in 300..335 {
        let case = case(seed, 4, false).mild();
        let Case { model, panel, theta } = if seed < 325 { case } else { case.with_outcomes(seed) };
        mixed += usize::from(model.is_mixed());
        let mut likelihood = Likelihood::new(&model, &panel);
        let plain = FixedDraws { sequence: Sequence::Sobol, count: 1 << 16, seed };
        let wanted = Wanted { hessian: false, ..EVERYTHING };
        let expected = likelihood.evaluate(&theta, &mut Draws::Fixed(plain), wanted);
        likelihood.level = levels()[seed as usize % levels().len()];
        let found = likelihood.evaluate(
            &theta,
            &mut Draws::Adaptive(AdaptiveDraws::new(4, 1 << 14, seed)),
            EVERYTHING,
        );
        assert_close(&found.persons, &expected.persons, 1e-3, seed);
        assert_close(found.gradient.as_slice(), expected.gradient.as_slice(), 0.02, seed);
        assert_close(&found.individuals[0].means, &expected.individuals[0].means, 0.01, seed);
    }
    assert!(mixed > 10);
}

#[test]
fn the_derivative_of_regret_is_the_one_that_the_kernel_uses() {
    let x = [0.0, 1.5, -0.7];
    let panel = Panel {
        alternatives: 3,
        columns: 1,
        differences: x[1..].to_vec(),
        row_alternative: vec![1, 2],
        reference: vec![0],
        task_starts: vec![0, 2],
        person_starts: vec![0, 1],
        weights: vec![1.0],
        ..Panel::default()
    };
    let (one, shape, theta) = (Setting::Constant(1.0), Setting::Coefficient(1), [-0.8, 0.4]);
    for (mu, gamma) in [(one, one), (shape, one), (one, shape), (Setting::Constant(Regret::PURE_MU), one)] {
        let regret =
            Regret { attributes: vec![vec![0]], mu, gamma, size_correction: None, opt_outs: Vec::new() };
        let coefficients = vec![Coefficient::point(0), Coefficient::point(1)];
        let class = Class { rule: Rule::Regret(regret.clone()), coefficients, membership: vec![] };
        let model = Model {
            parameters: 2,
            terms: vec![vec![0]],
            derived: vec![],
            classes: vec![class],
            nests: None,
            outcomes: vec![],
        };

        let of_pair = |difference: f64| difference * regret.derivative(theta[0] * difference, &theta);
        let of_regret = x.map(|own| x.iter().map(|rival| of_pair(rival - own)).sum::<f64>());
        let (probabilities, _) = reference::predictions(&model, &panel, &theta, fixed(0));
        let mean: f64 = probabilities.iter().zip(of_regret).map(|(p, own)| p * own).sum();
        let likelihood = Likelihood::new(&model, &panel);
        let found = likelihood.evaluate(&theta, &mut Draws::Fixed(fixed(0)), Wanted::SCORES);
        assert_close(&[found.gradient[0]], &[mean - of_regret[0]], 1e-12, 0);
    }
}

#[test]
fn the_number_of_threads_changes_no_digit() {
    for seed in 400..410 {
        let Case { model, panel, theta } =
            case(seed, 600, true).with_task_draws(seed, usize::from(seed == 401)).with_outcomes(seed);
        let likelihood = Likelihood::new(&model, &panel);
        let [one, two, five] = [1, 2, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let mut draws = Draws::Adaptive(AdaptiveDraws::new(600, 32, seed));
            let Evaluation { log_likelihood, gradient, hessian, .. } =
                pool.install(|| likelihood.evaluate(&theta, &mut draws, EVERYTHING));
            (log_likelihood, gradient, hessian)
        });
        assert!(one == two && one == five, "seed {seed}");
    }
}

#[test]
fn huge_utilities_and_extreme_mu_give_probabilities_that_sum_to_one() {
    for seed in 500..560 {
        let Case { mut model, mut panel, theta } = case(seed, 8, true);
        panel.differences.iter_mut().for_each(|x| *x *= 1500.0);
        for class in &mut model.classes {
            if let Rule::Regret(regret) = &mut class.rule
                && regret.gamma == Setting::Constant(1.0)
            {
                regret.mu = Setting::Constant([1e-6, 1e6][seed as usize % 2]);
            }
        }
        let (likelihood, first) =
            (Likelihood::new(&model, &panel), Panel { stages: Vec::new(), ..panel.clone() });
        let predicted =
            Likelihood::new(&model, &first).predict(&theta, options(fixed(seed), false)).probabilities;
        let sums: Vec<f64> =
            (0..panel.tasks()).map(|task| predicted[panel.cells_of(task)].iter().sum()).collect();
        assert_close(&sums, &vec![1.0; sums.len()], 1e-12, seed);
        let found = likelihood.evaluate(&theta, &mut Draws::Fixed(fixed(seed)), EVERYTHING);
        assert_close(&found.persons, &reference::persons(&model, &panel, &theta, fixed(seed)), 1e-6, seed);
        assert!(found.gradient.iter().chain(&found.hessian).all(|x| x.is_finite()), "seed {seed}");
    }
}
