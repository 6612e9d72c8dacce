//! Random models that combine features freely, with data to match.

use electio_likelihood::{
    CellValues, Class, Coefficient, Curve, Distribution, Formula, Loading, Model, Panel, Regret, Rule,
    Setting, Stage,
};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::formulas::Formulas;
use crate::networks::network;

/// The coefficients of the terms come first, and then these.
const TASTES: usize = 4;
const POWER: usize = TASTES;
const SHAPE: usize = TASTES + 1;
pub const LAMBDAS: std::ops::Range<usize> = TASTES + 2..TASTES + 5;
pub const SHARES: [usize; 2] = [TASTES + 5, TASTES + 6];
/// A third of the cases begin with enough fixed coefficients for their Hessian to be deferred.
const LEADING: std::ops::Range<usize> = TASTES + 7..TASTES + 14;

pub struct Case {
    pub model: Model,
    pub panel: Panel,
    pub theta: Vec<f64>,
}

struct Generator {
    random: ChaCha8Rng,
    theta: Vec<f64>,
    is_mixed: bool,
    has_kinks: bool,
    leading: usize,
    opt_outs: Vec<usize>,
}

impl Generator {
    fn parameter(&mut self, from: f64, to: f64) -> usize {
        self.theta.push(self.random.random_range(from..to));
        self.theta.len() - 1
    }

    fn loading(&mut self, on: usize, from: f64, to: f64) -> Loading {
        Loading { parameter: self.parameter(from, to), on }
    }

    fn point(&mut self, from: f64, to: f64) -> Coefficient {
        Coefficient::point(self.parameter(from, to))
    }

    fn taste(&mut self, dimensions: &mut usize) -> Coefficient {
        let mut coefficient = self.point(-0.8, 0.8);
        if self.random.random_bool(0.2) {
            coefficient.shifts.push(self.loading(1, -0.5, 0.5));
        }
        if self.is_mixed && self.random.random_bool(0.6) {
            use Distribution::{Censored, Lognormal, Normal, Triangular, Truncated, Uniform};
            let sign = *[-1.0, 1.0].choose(&mut self.random).unwrap();
            let all = [
                Censored { sign },
                Normal,
                Normal,
                Lognormal { sign },
                Truncated { sign },
                Uniform,
                Triangular,
            ];
            coefficient.distribution = *all[usize::from(!self.has_kinks)..].choose(&mut self.random).unwrap();
            if all[..4].contains(&coefficient.distribution) && self.random.random_bool(0.5) {
                coefficient.spread.extend((0..*dimensions).map(|d| self.loading(d, -0.3, 0.3)));
            }
            coefficient.spread.push(self.loading(*dimensions, 0.4, 0.8));
            *dimensions += 1;
        }
        coefficient
    }

    fn class(&mut self, attributes: &[Vec<usize>], power: usize, is_first: bool) -> Class {
        let mut dimensions = 0;
        let mut coefficients: Vec<Coefficient> = (0..TASTES).map(|_| self.taste(&mut dimensions)).collect();
        coefficients.push(Coefficient::point(power));
        coefficients.push(self.point(0.4, 0.95));
        coefficients.extend(LAMBDAS.map(|_| self.point(0.3, 1.2)));
        coefficients.extend(SHARES.map(|_| self.point(0.1, 0.4)));
        coefficients.extend((0..self.leading).map(|_| self.point(-0.3, 0.3)));
        let (one, shape) = (Setting::Constant(1.0), Setting::Coefficient(SHAPE));
        let mut rules = vec![None, None, Some((one, one)), Some((shape, one)), Some((one, shape))];
        if self.has_kinks {
            rules.push(Some((Setting::Constant(Regret::PURE_MU), one)));
        }
        let rule = rules.choose(&mut self.random).unwrap().map_or(Rule::Utility, |(mu, gamma)| {
            if mu == shape && self.is_mixed && self.random.random_bool(0.5) {
                coefficients[SHAPE].distribution = Distribution::Triangular;
                coefficients[SHAPE].spread.push(self.loading(dimensions, 0.1, 0.3));
            }
            let attributes = attributes.iter().filter(|_| self.random.random_bool(0.7)).cloned().collect();
            Rule::Regret(Regret {
                attributes,
                mu,
                gamma,
                size_correction: self.random.random_bool(0.3).then_some(3.0),
                opt_outs: self.opt_outs.clone(),
            })
        });
        let membership =
            if is_first { Vec::new() } else { vec![self.loading(0, -1.0, 1.0), self.loading(1, -1.0, 1.0)] };
        Class { rule, coefficients, membership }
    }

    fn panel(&mut self, alternatives: usize, columns: usize, persons: usize, curves: Vec<Curve>) -> Panel {
        let random = &mut self.random;
        let mut panel =
            Panel { alternatives, columns, task_starts: vec![0], person_starts: vec![0], ..Panel::default() };
        let drawn = curves.first().map_or(columns, |curve| curve.columns.start);
        for _ in 0..persons {
            for _ in 0..*[1, 1, 2, 3, 5, 30].choose(random).unwrap() {
                let mut available: Vec<u32> = (0..alternatives as u32).collect();
                available.shuffle(random);
                available.truncate(if random.random_bool(0.7) {
                    alternatives
                } else {
                    random.random_range(1..=alternatives)
                });
                panel.reference.push(available[0]);
                panel.row_alternative.extend(&available[1..]);
                panel.task_starts.push(panel.row_alternative.len());
            }
            panel.person_starts.push(panel.reference.len());
            panel.weights.push(random.random_range(0.5..2.0));
        }
        let mut numbers =
            |count: usize| (0..count).map(|_| random.random_range(-1.0..1.0)).collect::<Vec<f64>>();
        for _ in 0..panel.row_alternative.len() {
            panel
                .differences
                .extend(numbers(drawn).into_iter().chain(std::iter::repeat_n(0.0, columns - drawn)));
        }
        panel.characteristics = vec![vec![1.0; persons], numbers(persons)];
        let cells = panel.row_alternative.len() + panel.tasks();
        for curve in curves {
            panel.curves.push(Curve {
                factor: CellValues::Each(numbers(cells)),
                data: [numbers(cells), numbers(cells)].map(CellValues::Each).into(),
                ..curve
            });
        }
        panel
    }
}

/// Adds the columns of a curve that `factors` multiply.
fn curve(model: &mut Model, first_derived: usize, factors: &[usize], formula: Formula) -> Curve {
    let first = model.terms.len();
    for order in formula.orders() {
        let offsets = first_derived + model.derived.len()..first_derived + model.derived.len() + order.len();
        model.derived.extend(order.into_iter().map(Formula::Offset));
        model.terms.push(factors.iter().copied().chain(offsets).collect());
    }
    Curve {
        columns: first..model.terms.len(),
        formula,
        factor: CellValues::Each(Vec::new()),
        data: Vec::new(),
    }
}

/// A case. With `has_kinks` it may hold a censored normal or P-RRM, whose derivatives jump.
pub fn case(seed: u64, persons: usize, has_kinks: bool) -> Case {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let [is_mixed, has_products, has_power, has_nests, has_classes, has_derived, has_curve, has_scale] =
        [0.7, 0.4, 0.3, 0.4, 0.3, 0.3, 0.3, 0.2].map(|p| random.random_bool(p));
    let alternatives = random.random_range(2..7);
    let leading = if seed % 3 == 1 { LEADING.len() } else { 0 };
    let opt_outs = (1..alternatives).take([0, 0, 0, 1, 1, 2][seed as usize / 7 % 6]).collect();
    let mut generator = Generator { random, theta: Vec::new(), is_mixed, has_kinks, leading, opt_outs };
    let power = generator.parameter(-1.0, 1.5);
    if seed.is_multiple_of(5) {
        generator.theta[power] = 0.0;
    }

    let first_derived = LEADING.start + leading;
    let mut formulas = Formulas::new(seed, has_kinks);
    let terms = LEADING.take(leading).chain(0..TASTES).map(|k| vec![k]).collect();
    let mut model = Model {
        parameters: 0,
        terms,
        derived: Vec::new(),
        classes: Vec::new(),
        nests: None,
        outcomes: Vec::new(),
    };
    if has_products {
        model.terms.extend([vec![], vec![0, 1], vec![2, 0, 2]]);
    }
    if has_derived {
        model.derived.push(formulas.draw(&[0, 1, 2], 0));
        model.terms.extend([vec![first_derived], vec![first_derived, 1]]);
    }
    let mut attributes: Vec<Vec<usize>> = (leading..model.terms.len()).map(|column| vec![column]).collect();
    let mut curves = Vec::new();
    if has_power {
        // Half the time the transform's coefficient has no other term.
        if seed.is_multiple_of(2) {
            model.terms[leading + 3] = vec![0];
        }
        let transform = Formula::BoxCox([Formula::Datum(0), Formula::Coefficient(POWER)].into());
        curves.push(curve(&mut model, first_derived, &[3], transform));
    }
    if has_curve {
        let (factors, inside): (&[usize], &[usize]) =
            if seed % 4 < 2 { (&[1], &[1, 2, POWER]) } else { (&[], &[POWER]) };
        curves.push(curve(&mut model, first_derived, factors, formulas.draw(inside, 2)));
    }
    attributes.extend(curves.iter().map(|curve| curve.columns.clone().collect()));
    if has_scale {
        let inside = if seed.is_multiple_of(3) { POWER } else { 2 };
        curves.push(curve(&mut model, first_derived, &[], formulas.draw(&[inside], 1)));
    }
    model.classes =
        (0..if has_classes { 3 } else { 1 }).map(|c| generator.class(&attributes, power, c == 0)).collect();
    if has_classes {
        model.classes[2].coefficients[0].location = model.classes[0].coefficients[0].location;
    }
    model.nests =
        has_nests.then(|| network(&mut generator.random, alternatives, first_derived, &mut model.derived));
    let mut panel = generator.panel(alternatives, model.terms.len(), persons, curves);
    if has_scale {
        let (tasks, last) = (panel.tasks(), panel.curves.len() - 1);
        let values = panel.curves[last].data[0].iter(&panel).take(tasks).collect();
        panel.scale = Some(panel.curves.len() - 1);
        let Curve { factor, data, .. } = panel.curves.last_mut().unwrap();
        *factor = CellValues::ByTask { values: vec![1.0; tasks], only: None };
        data[0] = CellValues::ByTask { values, only: None };
    }
    if !has_nests && seed % 11 < 4 {
        let kinds = [Stage::Best, Stage::Worst, Stage::Pair];
        let stage = |task: usize| {
            *kinds[..panel.cells_of(task).len().min(2) + 1].choose(&mut generator.random).unwrap()
        };
        panel.stages = (0..panel.tasks()).map(stage).collect();
    }
    if seed % 7 < 3 {
        panel.constants = (1..alternatives).rev().collect();
        model.terms.extend(panel.constants.iter().map(|alternative| vec![alternative % 3]));
    }
    Case { model: Model { parameters: generator.theta.len(), ..model }, panel, theta: generator.theta }
}
