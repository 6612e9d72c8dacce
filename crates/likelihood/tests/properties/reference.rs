//! The likelihood written straight from its formulas, one number at a time.

use electio_likelihood::{
    Class, Coefficient, Distribution, Family, FixedDraws, Formula, Model, Nests, Panel, Rule, Setting, Stage,
};
use electio_numerics::lanes::{Level, WIDTH};
use electio_numerics::sequence::Points;
use electio_numerics::{at_level, normal};

/// One person's standard normal draws.
fn draws(fixed: FixedDraws, person: usize, dimensions: usize) -> Vec<Vec<f64>> {
    if dimensions == 0 {
        return vec![Vec::new()];
    }
    let mut points = Vec::new();
    at_level!(Level::new(), s => Points::new(fixed.sequence, dimensions, fixed.seed).fill(s, person, fixed.count, &mut points));
    let draw = |r: usize| {
        (0..dimensions).map(|d| normal::quantile(points[r / WIDTH * dimensions + d].0[r % WIDTH])).collect()
    };
    (0..fixed.count).map(draw).collect()
}

fn coefficient(coefficient: &Coefficient, theta: &[f64], traits: &[f64], z: &[f64]) -> f64 {
    let mean = theta[coefficient.location]
        + coefficient.shifts.iter().map(|l| theta[l.parameter] * traits[l.on]).sum::<f64>();
    let normal = mean + coefficient.spread.iter().map(|l| theta[l.parameter] * z[l.on]).sum::<f64>();
    let (spread, u) =
        coefficient.spread.first().map_or((0.0, 0.5), |l| (theta[l.parameter], normal::cdf(z[l.on])));
    match coefficient.distribution {
        Distribution::Point | Distribution::Normal => normal,
        Distribution::Lognormal { sign } => sign * normal.exp(),
        Distribution::Censored { sign } => sign * (sign * normal).max(0.0),
        Distribution::Truncated { sign } => {
            let negative = normal::cdf(-mean / spread);
            let (from, to) = if sign > 0.0 { (negative, 1.0) } else { (0.0, negative) };
            mean + spread * normal::quantile(from + u * (to - from))
        }
        Distribution::Uniform => mean + spread * (2.0 * u - 1.0),
        Distribution::Triangular if u < 0.5 => mean + spread * ((2.0 * u).sqrt() - 1.0),
        Distribution::Triangular => mean + spread * (1.0 - (2.0 - 2.0 * u).sqrt()),
    }
}

fn value(formula: &Formula, beta: &[f64], data: &[f64]) -> f64 {
    let operands: Vec<f64> = formula.operands().iter().map(|own| value(own, beta, data)).collect();
    match (formula, &operands[..]) {
        (&Formula::Number(number), _) => number,
        (&Formula::Coefficient(k), _) => beta[k],
        (Formula::Offset(_), _) => 0.0,
        (&Formula::Datum(index), _) => data[index],
        (Formula::Sum(_), terms) => terms.iter().sum(),
        (Formula::Product(_), factors) => factors.iter().product(),
        (Formula::Exp(_), x) => x[0].exp(),
        (Formula::Ln(_), x) => x[0].ln(),
        (Formula::Power(_), x) => x[0].powf(x[1]),
        (Formula::BoxCox(_), &[log_x, 0.0]) => log_x,
        (Formula::BoxCox(_), x) => (x[1] * x[0]).exp_m1() / x[1],
        (Formula::Max(_), x) => x.iter().copied().fold(f64::MIN, f64::max),
        (Formula::Abs(_), x) => x[0].abs(),
    }
}

fn log_sum_exp(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    let top = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if top == f64::NEG_INFINITY {
        return top;
    }
    top + values.iter().map(|value| (value - top).exp()).sum::<f64>().ln()
}

/// Each term of each available alternative of a task.
fn terms(model: &Model, panel: &Panel, beta: &[f64], task: usize) -> Vec<Vec<f64>> {
    let mut x = vec![vec![0.0; panel.columns]];
    x.extend(
        panel.rows_of(task).map(|row| panel.differences[row * panel.columns..][..panel.columns].to_vec()),
    );
    for ((x, cell), alternative) in x.iter_mut().zip(0..).zip(panel.available(task)) {
        x.extend(panel.constants.iter().map(|&own| f64::from(own == alternative)));
        for curve in &panel.curves {
            let own = curve.data_in(panel, task..task + 1);
            let data: Vec<f64> = own.data.iter().map(|datum| datum[cell]).collect();
            x[curve.columns.start] = own.factor[cell] * value(&curve.formula, beta, &data);
        }
        x.iter_mut()
            .zip(&model.terms)
            .for_each(|(x, factors)| *x *= factors.iter().map(|&k| beta[k]).product::<f64>());
    }
    x
}

fn values(class: &Class, beta: &[f64], terms: &[Vec<f64>], available: &[usize]) -> Vec<f64> {
    let mut values: Vec<f64> = terms.iter().map(|terms| terms.iter().sum()).collect();
    let Rule::Regret(regret) = &class.rule else { return values };
    let [mu, gamma] = [regret.mu, regret.gamma].map(|setting| match setting {
        Setting::Constant(value) => value,
        Setting::Coefficient(k) => beta[k],
    });
    let compared: Vec<usize> =
        (0..terms.len()).filter(|&i| !regret.opt_outs.contains(&available[i])).collect();
    let scale = regret.size_correction.map_or(1.0, |correction| correction / compared.len() as f64);
    for columns in &regret.attributes {
        let levels: Vec<f64> =
            terms.iter().map(|terms| columns.iter().map(|&column| terms[column]).sum()).collect();
        for (i, value) in values.iter_mut().enumerate() {
            *value -= levels[i];
            for &j in compared.iter().filter(|&&j| j != i && compared.contains(&i)) {
                *value -= scale * mu * log_sum_exp([gamma.ln(), (levels[j] - levels[i]) / mu]);
                *value += if regret.opt_outs.is_empty() { 0.0 } else { scale * mu * gamma.ln_1p() };
            }
        }
    }
    values
}

/// The logsum of a nest or of the root, and the log-probability within it of each of the available alternatives.
fn nest(nests: &Nests, own: Option<usize>, beta: &[f64], values: &[(usize, f64)]) -> (f64, Vec<f64>) {
    let lambda = own.map_or(1.0, |own| beta[nests.nests[own].lambda]);
    let inner = (0..nests.nests.len()).filter(|&inner| nests.nests[inner].parent == own);
    let mut members: Vec<_> = inner.map(|inner| nest(nests, Some(inner), beta, values)).collect();
    for (i, &(alternative, value)) in values.iter().enumerate() {
        for link in nests.links[alternative].iter().filter(|link| link.nest == own) {
            let certain = (0..values.len()).map(|j| f64::from(i == j).ln()).collect();
            members.push((value + link.share.map_or(0.0, |share| beta[share].ln()), certain));
        }
    }
    members.retain(|(value, _)| value.is_finite());
    let inclusive = log_sum_exp(members.iter().map(|(value, _)| value / lambda));
    let of =
        |j: usize| log_sum_exp(members.iter().map(|(value, within)| value / lambda - inclusive + within[j]));
    (lambda * inclusive, (0..values.len()).map(of).collect())
}

/// The log-probability of each possible answer to a task, the one that was given first.
fn log_probabilities(model: &Model, panel: &Panel, class: &Class, beta: &[f64], task: usize) -> Vec<f64> {
    let mut terms = terms(model, panel, beta, task);
    let scale = panel.scale.map_or(1.0, |_| terms[0][panel.scale_columns().start]);
    terms.iter_mut().for_each(|terms| terms[panel.scale_columns()].fill(0.0));
    let values: Vec<f64> = values(class, beta, &terms, &Vec::from_iter(panel.available(task)))
        .iter()
        .map(|value| scale * value)
        .collect();
    match &model.nests {
        Some(nests) => nest(nests, None, beta, &panel.available(task).zip(values).collect::<Vec<_>>()).1,
        None => {
            let pairs = (0..values.len()).flat_map(|i| (0..values.len()).map(move |j| (i, j)));
            let options: Vec<f64> = match panel.stages.get(task) {
                None | Some(Stage::Best) => values,
                Some(Stage::Worst) => values.iter().map(|value| -value).collect(),
                Some(Stage::Pair) => {
                    pairs.filter(|(i, j)| i != j).map(|(i, j)| values[i] - values[j]).collect()
                }
            };
            options.iter().map(|value| value - log_sum_exp(options.clone())).collect()
        }
    }
}

/// What an outcome's formulas come to for its answer in some place: the mean, the spread and the thresholds.
fn inputs(model: &Model, panel: &Panel, beta: &[f64], outcome: usize, place: usize) -> Vec<f64> {
    let data: Vec<f64> = panel.answers[outcome].data.iter().map(|datum| datum[place]).collect();
    model.outcomes[outcome].formulas.iter().map(|formula| value(formula, beta, &data)).collect()
}

/// The probability or the density of an answer.
fn density(family: Family, inputs: &[f64], answer: f64) -> f64 {
    let standard = |x: f64| (x - inputs[0]) / inputs[1];
    let cdf = match family {
        Family::Normal => return normal::density(standard(answer)) / inputs[1],
        Family::OrderedLogit => |x: f64| 1.0 / (1.0 + (-x).exp()),
        Family::OrderedProbit => normal::cdf,
    };
    let ends = [&[f64::NEG_INFINITY], &inputs[2..], &[f64::INFINITY]].concat();
    let (lower, upper) = (standard(ends[answer as usize]), standard(ends[answer as usize + 1]));
    if lower > 0.0 { cdf(-lower) - cdf(-upper) } else { cdf(upper) - cdf(lower) }
}

/// The log-probability of the answers that a person gives once, or else of those of a task.
fn answers(model: &Model, panel: &Panel, beta: &[f64], per_person: bool, place: usize) -> f64 {
    let asked = (0..model.outcomes.len()).filter(|&own| model.outcomes[own].per_person == per_person);
    let given = asked.map(|own| (own, panel.answers[own].observed[place])).filter(|(_, y)| !y.is_nan());
    given
        .map(|(own, y)| density(model.outcomes[own].family, &inputs(model, panel, beta, own, place), y).ln())
        .sum()
}

/// A class and one draw of a person.
struct Scenario<'a> {
    log_weight: f64,
    class: &'a Class,
    /// For each point of a dense grid over the dimensions of a task: its log-weight, and the coefficients there.
    grid: Vec<(f64, Vec<f64>)>,
}

/// The log-weight and the whole z of each point of that grid.
fn grid(class: &Class, of_person: &[f64]) -> Vec<(f64, Vec<f64>)> {
    const STEP: f64 = 0.1;
    let (mut points, mut of_person) = (vec![(0.0, Vec::new())], of_person.iter());
    for dimension in 0..class.dimensions() {
        let values: Vec<(f64, f64)> = if class.is_per_task(dimension) {
            (-60..=60).map(|i| f64::from(i) * STEP).map(|w| ((STEP * normal::density(w)).ln(), w)).collect()
        } else {
            vec![(0.0, *of_person.next().unwrap())]
        };
        let extended = |(weight, z): &(f64, Vec<f64>)| {
            Vec::from_iter(values.iter().map(|&(own, w)| (weight + own, [&z[..], &[w]].concat())))
        };
        points = points.iter().flat_map(extended).collect();
    }
    points
}

fn scenarios<'a>(
    model: &'a Model,
    panel: &Panel,
    theta: &[f64],
    fixed: FixedDraws,
    person: usize,
) -> Vec<Scenario<'a>> {
    let traits: Vec<f64> = panel.characteristics.iter().map(|values| values[person]).collect();
    let membership =
        |class: &Class| class.membership.iter().map(|l| theta[l.parameter] * traits[l.on]).sum::<f64>();
    let mut scenarios = Vec::new();
    for class in &model.classes {
        let draws = draws(fixed, person, class.person_dimensions());
        let log_weight =
            membership(class) - log_sum_exp(model.classes.iter().map(membership)) - (draws.len() as f64).ln();
        let coefficients = |(weight, z): (f64, Vec<f64>)| {
            let mut beta: Vec<f64> =
                class.coefficients.iter().map(|c| coefficient(c, theta, &traits, &z)).collect();
            beta.extend(model.derived.iter().map(|own| value(own, &beta, &[])).collect::<Vec<_>>());
            (weight, beta)
        };
        for z in draws {
            let grid = grid(class, &z).into_iter().map(coefficients).collect();
            scenarios.push(Scenario { log_weight, class, grid });
        }
    }
    scenarios
}

/// Each person's log-likelihood.
pub fn persons(model: &Model, panel: &Panel, theta: &[f64], fixed: FixedDraws) -> Vec<f64> {
    let stages = 1 + panel.later_stages;
    let at_draw = |person: usize, Scenario { log_weight, class, grid }: &Scenario| {
        let task = |first: usize| {
            log_sum_exp(grid.iter().map(|(weight, beta)| {
                let choices =
                    (first..first + stages).map(|own| log_probabilities(model, panel, class, beta, own)[0]);
                weight + choices.sum::<f64>() + answers(model, panel, beta, false, first / stages)
            }))
        };
        let tasks = panel.tasks_of(person).step_by(stages).map(task);
        log_weight + tasks.sum::<f64>() + answers(model, panel, &grid[0].1, true, person)
    };
    let person = |n| log_sum_exp(scenarios(model, panel, theta, fixed, n).iter().map(|own| at_draw(n, own)));
    (0..panel.persons()).map(person).collect()
}

/// The probability of each available alternative of each task, and the numbers that predict each outcome.
pub fn predictions(
    model: &Model,
    panel: &Panel,
    theta: &[f64],
    fixed: FixedDraws,
) -> (Vec<f64>, Vec<Vec<f64>>) {
    let (mut choices, mut outcomes) = (Vec::new(), vec![Vec::new(); model.outcomes.len()]);
    for person in 0..panel.persons() {
        let scenarios = scenarios(model, panel, theta, fixed, person);
        let mean = |numbers: &dyn Fn(&Class, &[f64]) -> Vec<f64>| {
            let mut sums = Vec::new();
            for Scenario { log_weight, class, grid } in &scenarios {
                for (weight, beta) in grid {
                    let own = numbers(class, beta);
                    sums.resize(own.len(), 0.0);
                    sums.iter_mut().zip(own).for_each(|(sum, x)| *sum += (log_weight + weight).exp() * x);
                }
            }
            sums
        };
        for task in panel.tasks_of(person) {
            let logs = |class: &Class, beta: &[f64]| log_probabilities(model, panel, class, beta, task);
            choices.extend(mean(&|class, beta| logs(class, beta).into_iter().map(f64::exp).collect()));
        }
        for (index, outcome) in model.outcomes.iter().enumerate() {
            for place in if outcome.per_person { person..person + 1 } else { panel.tasks_of(person) } {
                outcomes[index].extend(mean(
                    &|_, beta| match &inputs(model, panel, beta, index, place)[..] {
                        [mean, spread] => vec![*mean, mean * mean + spread * spread],
                        own => (0..own.len() - 1)
                            .map(|level| density(outcome.family, own, level as f64))
                            .collect(),
                    },
                ));
            }
        }
    }
    (choices, outcomes)
}
