//! What each parameter is, and the axis that the optimiser moves it along.

use electio_likelihood::{Centring, Class, Distribution, Likelihood, Model, Rule};

use super::coupling::{Coupling, Truncated};
use super::scales::Scales;
use crate::description::{Description, Parameter, Role};

/// The range in which μ is estimated. Beyond it, its derivatives are lost to rounding.
pub(crate) const MU_RANGE: (f64, f64) = (1e-4, 1e4);
/// The values of μ that stand for its two limits.
pub(crate) const MU_LIMITS: (f64, f64) = (1e-8, 1e7);
/// The largest spread of a uniform or triangular μ, as a share of its mean. It keeps the lowest μ just above 0.
const WIDEST_MU: f64 = 1.0 - 1e-6;
/// The largest log-sd of a lognormal μ. Two of them span μ's range from pure regret to logit, and more would put much of
/// the distribution where regret is lost to rounding.
const WIDEST_LOG_MU: f64 = 4.0;
/// The least implied mean of a truncated normal, in units. At 0 it would have no shape.
const LEAST_IMPLIED_MEAN: f64 = 1e-6;
/// Regret has no logarithm at γ = 0, and a nest's utilities overflow as λ nears 0.
const LEAST_GAMMA: f64 = 1e-9;
pub(crate) const LEAST_LAMBDA: f64 = 1e-3;
/// An estimated share stays this far from 0, where its derivatives are infinite.
pub(crate) const LEAST_SHARE: f64 = 1e-6;
/// The least distance between two thresholds, and the least standard deviation of a normal answer, in units.
const LEAST_GAP: f64 = 1e-4;
/// The units of shape parameters, which no data scale: a quarter of the usual range, 0 to 1 for γ, λ and shares and −1 to 1 for a power.
const SHARE_UNIT: f64 = 0.25;
const POWER_UNIT: f64 = 0.5;

/// The part that a parameter plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AxisRole {
    /// The model does not use it.
    Unused,
    /// The value or mean of a coefficient in the utilities.
    Location,
    /// The log-mean of one.
    LogLocation,
    /// A loading of a location or of a class's membership on a characteristic.
    Shift,
    Membership,
    /// A standard deviation or spread.
    Spread,
    /// An element of the Cholesky factor of correlated coefficients.
    Cholesky {
        is_diagonal: bool,
    },
    Power,
    /// μ or, if it lies between bounds, its mean.
    Mu,
    Gamma,
    Lambda,
    /// The share of an alternative in a nest.
    Share,
}

impl AxisRole {
    /// Whether it is a spread or the diagonal element that stands for one. The likelihood is even in it.
    pub fn is_spread(self) -> bool {
        matches!(self, Self::Spread | Self::Cholesky { is_diagonal: true })
    }
}

/// How a working coordinate x gives an uncoupled value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Map {
    /// unit × x.
    Linear,
    /// x itself, which lies between 0 and 1.
    Share,
    /// x / (4 − x). The likelihood is flat in ln μ at both ends, but has a gradient in this.
    Mu,
}

/// One parameter as the optimiser sees it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub role: AxisRole,
    /// The class and coefficient that first use it.
    pub owner: (usize, usize),
    /// Whether that coefficient is μ.
    pub is_of_mu: bool,
    pub unit: f64,
    pub map: Map,
    /// The bounds of the parameter.
    pub lower: f64,
    pub upper: f64,
    /// The bounds of its uncoupled value.
    pub range: [f64; 2],
}

impl Axis {
    /// The nearest value within the parameter's bounds.
    pub fn clamp(&self, value: f64) -> f64 {
        value.max(self.lower).min(self.upper)
    }
}

/// Whether regret compares a coefficient in a class.
pub(crate) fn is_compared(model: &Model, class: &Class, coefficient: usize) -> bool {
    matches!(&class.rule, Rule::Regret(regret)
        if regret.attributes.iter().flatten().any(|&column| model.terms[column].contains(&coefficient)))
}

/// The coefficients of each block of correlated ones, in the order of its factor's rows.
pub(crate) fn blocks(class: &Class) -> Vec<Vec<usize>> {
    let first_dimension = |k: usize| class.coefficients[k].spread.first().map(|loading| loading.on);
    let mut random: Vec<usize> =
        (0..class.coefficients.len()).filter(|&k| first_dimension(k).is_some()).collect();
    random.sort_by_key(|&k| (first_dimension(k), class.coefficients[k].spread.len()));
    let blocks = random.chunk_by(|&a, &b| first_dimension(a) == first_dimension(b));
    blocks.filter(|block| block.len() > 1).map(<[usize]>::to_vec).collect()
}

/// The axis of each parameter.
pub(crate) fn axes(
    description: &Description,
    likelihood: &Likelihood,
    parameters: &[Parameter],
    scales: &Scales,
) -> Vec<Axis> {
    let Likelihood { model, panel, .. } = likelihood;
    let unused = |p: &Parameter| Axis {
        role: AxisRole::Unused,
        owner: (0, 0),
        is_of_mu: description.coefficient_of(p).role == Role::Mu,
        unit: 1.0,
        map: Map::Linear,
        lower: p.lower,
        upper: p.upper,
        range: [p.lower, p.upper],
    };
    let mut axes: Vec<Axis> = parameters.iter().map(unused).collect();
    let size = |on: usize| {
        let values = &panel.characteristics[on];
        let square = values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64;
        if square.is_normal() { square.sqrt() } else { 1.0 }
    };
    // Regret counts an attribute once for each other alternative, so its coefficients are smaller.
    let regret_factor = 2.0 / (1.0 + panel.row_alternative.len() as f64 / panel.tasks() as f64);

    // In reverse, so that a shared parameter ends up with its first class.
    for (c, class) in model.classes.iter().enumerate().rev() {
        let mut set =
            |p: usize, k: usize, role, unit| axes[p] = Axis { role, owner: (c, k), unit, ..axes[p] };
        class
            .membership
            .iter()
            .for_each(|loading| set(loading.parameter, 0, AxisRole::Membership, size(loading.on).recip()));
        let used = model.used(class);
        for (k, coefficient) in class.coefficients.iter().enumerate().filter(|&(k, _)| used[k]) {
            let (role, unit) = match description.coefficient_of(&parameters[coefficient.location]).role {
                _ if matches!(coefficient.distribution, Distribution::Lognormal { .. }) => {
                    (AxisRole::LogLocation, 1.0)
                }
                Role::Lambda => (AxisRole::Lambda, SHARE_UNIT),
                Role::Gamma => (AxisRole::Gamma, SHARE_UNIT),
                Role::Mu => (AxisRole::Mu, 1.0),
                Role::Share => (AxisRole::Share, SHARE_UNIT),
                Role::Power => (AxisRole::Power, POWER_UNIT),
                _ if is_compared(model, class, k) => (AxisRole::Location, scales.units[k] * regret_factor),
                _ => (AxisRole::Location, scales.units[k]),
            };
            set(coefficient.location, k, role, unit);
            coefficient
                .shifts
                .iter()
                .for_each(|shift| set(shift.parameter, k, AxisRole::Shift, unit / size(shift.on)));
            let loads_on = |d: usize| {
                class.coefficients.iter().filter(|other| other.spread.iter().any(|l| l.on == d)).count()
            };
            for (i, loading) in coefficient.spread.iter().enumerate() {
                let is_alone = coefficient.spread.len() == 1 && loads_on(loading.on) == 1;
                let is_diagonal = i + 1 == coefficient.spread.len();
                set(
                    loading.parameter,
                    k,
                    if is_alone { AxisRole::Spread } else { AxisRole::Cholesky { is_diagonal } },
                    unit,
                );
            }
        }
    }
    (0..axes.len()).for_each(|p| bound_shape(model, parameters, &mut axes, p));
    for (axis, _) in axes
        .iter_mut()
        .zip(parameters)
        .filter(|(_, own)| description.coefficient_of(own).role == Role::Deviation)
    {
        axis.lower = axis.clamp(LEAST_GAP * axis.unit);
    }
    axes.iter_mut().for_each(|axis| axis.range = [axis.lower, axis.upper]);
    axes
}

/// Keeps a shape parameter where the rule is defined.
fn bound_shape(model: &Model, parameters: &[Parameter], axes: &mut [Axis], p: usize) {
    let (c, k) = axes[p].owner;
    let (least, most) = match axes[p].role {
        AxisRole::Gamma => (LEAST_GAMMA, 1.0),
        AxisRole::Lambda => (LEAST_LAMBDA, f64::INFINITY),
        AxisRole::Share => (LEAST_SHARE, 1.0),
        AxisRole::LogLocation if axes[p].is_of_mu => (MU_RANGE.0.ln(), MU_RANGE.1.ln()),
        AxisRole::Spread if axes[p].is_of_mu => match model.classes[c].coefficients[k].distribution {
            Distribution::Lognormal { .. } => (0.0, WIDEST_LOG_MU),
            _ => return,
        },
        AxisRole::Mu => {
            axes[p].map = Map::Mu;
            // A fixed mean or spread limits the other, so that no μ is negative.
            let spread = model.classes[c].coefficients[k].spread.first().map(|loading| loading.parameter);
            if let (Some(spread), Some(mean)) = (spread, parameters[p].fixed) {
                axes[spread].upper = mean * WIDEST_MU;
            }
            let fixed_spread = spread.and_then(|spread| parameters[spread].fixed).unwrap_or(0.0);
            (MU_RANGE.0.max(fixed_spread / WIDEST_MU), MU_RANGE.1)
        }
        _ => return,
    };
    let Axis { lower, upper, .. } = axes[p];
    (axes[p].lower, axes[p].upper) = (least.max(lower).min(upper), most.min(upper).max(lower));
}

/// The couplings that keep default thresholds in their order, and the rows of a Cholesky factor at a fixed length.
pub(super) fn couple_neighbours(
    description: &Description,
    model: &Model,
    parameters: &[Parameter],
    axes: &mut [Axis],
) -> Vec<Coupling> {
    let mut couplings = Vec::new();
    for class in &model.classes {
        for outcome in &description.outcomes {
            let own = outcome.thresholds.iter().flatten().flat_map(|term| &term.coefficients);
            let own = own.filter(|&&k| description.coefficients[k].role == Role::Threshold);
            for pair in Vec::from_iter(own.map(|&k| class.coefficients[k].location)).windows(2) {
                let axis = &mut axes[pair[1]];
                // A threshold that is shared, fixed or bounded keeps its own axis, and the likelihood keeps the order.
                if parameters[pair[1]].fixed.is_none() && axis.range.iter().all(|end| end.is_infinite()) {
                    axis.range[0] = LEAST_GAP * axis.unit;
                    couplings.push(Coupling::Gap { lower: pair[0], upper: pair[1] });
                }
            }
        }
        for (diagonal, others) in class.coefficients.iter().filter_map(|own| own.spread.split_last()) {
            let (diagonal, others) =
                (diagonal.parameter, Vec::from_iter(others.iter().map(|own| own.parameter)));
            let is_open = !others.is_empty() && others.iter().all(|&p| parameters[p].fixed.is_none());
            let Some(length) = parameters[diagonal].fixed.filter(|_| is_open) else { continue };
            others.iter().for_each(|&p| axes[p].unit = 1.0);
            let row = Coupling::Row { length, diagonal, others };
            couplings.extend((!couplings.contains(&row)).then_some(row));
        }
    }
    couplings
}

/// The couplings of a model, in the order in which they apply. Sets the maps and ranges of their axes.
pub(super) fn couple(
    likelihood: &Likelihood,
    parameters: &[Parameter],
    scales: &Scales,
    axes: &mut [Axis],
) -> Vec<Coupling> {
    let Likelihood { model, panel, .. } = likelihood;
    let is_free = |p: usize| parameters[p].fixed.is_none();
    let mut couplings = Vec::new();
    for p in (0..axes.len()).filter(|&p| is_free(p)) {
        let Axis {
            role: role @ (AxisRole::Mu | AxisRole::Location | AxisRole::LogLocation),
            owner: (c, k),
            ..
        } = axes[p]
        else {
            continue;
        };
        let coefficient = &model.classes[c].coefficients[k];
        let spread = coefficient.spread.first().map(|loading| loading.parameter).filter(|&p| is_free(p));
        let is_unbounded = axes[p].range.iter().all(|bound| bound.is_infinite());
        match (coefficient.distribution, spread) {
            (Distribution::Lognormal { .. }, _) if axes[p].is_of_mu => {
                (axes[p].map, axes[p].range) = (Map::Mu, axes[p].range.map(f64::exp));
                couplings.push(Coupling::LognormalMu { log_mean: p });
            }
            (_, Some(spread)) if role == AxisRole::Mu => {
                (axes[spread].map, axes[spread].range) = (Map::Share, [0.0, WIDEST_MU]);
                couplings.push(Coupling::Share {
                    part: spread,
                    least: 0.0,
                    most: 0.0,
                    limit: vec![(p, 1.0)],
                });
            }
            (Distribution::Truncated { sign }, Some(sd)) if is_unbounded => {
                let least = LEAST_IMPLIED_MEAN * axes[p].unit;
                axes[p].range = if sign > 0.0 { [least, f64::INFINITY] } else { [f64::NEG_INFINITY, -least] };
                (axes[sd].map, axes[sd].range) = (Map::Share, [0.0, Truncated::widest_shape()]);
                let average =
                    |on: usize| panel.characteristics[on].iter().sum::<f64>() / panel.persons() as f64;
                let shifts = coefficient.shifts.iter().filter(|shift| is_free(shift.parameter));
                let shifts = shifts.map(|shift| (shift.parameter, average(shift.on))).collect();
                couplings.push(Coupling::Truncated(Truncated { sign, mean: p, sd, shifts }));
            }
            _ => {}
        }
    }
    for &Centring { power, typical_log, ref scaled, ref logs, .. } in &likelihood.centrings {
        // A bound must stay a bound on the uncoupled value, and only 0 does so under a change of scale.
        let movable = |candidates: &[usize], allows: fn(f64) -> bool| {
            let is_movable = |&p: &usize| is_free(p) && allows(axes[p].lower) && allows(axes[p].upper);
            candidates.iter().copied().filter(is_movable).collect()
        };
        couplings.push(Coupling::Power {
            power,
            origin: scales.origin[power],
            typical_log,
            scaled: movable(scaled, |bound| bound.is_infinite() || bound == 0.0),
            logs: movable(logs, f64::is_infinite),
        });
    }
    couplings
}
