//! The estimates of a specification, term by term, and the start that they give a related one.

use electio_numerics::linear::{Matrix, cholesky};
use serde::{Deserialize, Serialize};

use super::{Space, Specification, Term};
use crate::description::{Description, Instance, Role};
use crate::design::Design;
use crate::search::file::Transform;
use crate::spec::{DistributionKind, Expr, RuleKind, Values};

/// The most log-sd that carries over between a lognormal and another distribution. More only lengthens the far tail,
/// which says little about choices.
const MOST_LOG_SD: f64 = 1.5;
/// The deviation of a lognormal without that tail, as a share of its typical value, for each unit of its log-sd.
const BULK_DEVIATION: f64 = 0.75;
/// Shrinking inherited correlations keeps their matrix positive definite, also when two terms have one source.
const SHRINKAGE: f64 = 0.995;

/// Values for the parameters of a specification.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimates {
    /// For each term, unless nothing is known of it.
    pub terms: Vec<Option<TermValues>>,
    /// μ or γ.
    pub shape: Option<f64>,
}

/// Values for the parameters of one term.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TermValues {
    location: f64,
    /// The spread, or the term's row of the Cholesky factor.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    spread: Vec<f64>,
    /// For each covariate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    shifts: Vec<f64>,
    /// For each category of dummies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    levels: Vec<(String, f64)>,
    /// The Box-Cox power, which is 1 for a linear term and 0 for a logarithm.
    pub power: f64,
}

/// A term of a parent, and its estimates.
type Known<'a> = (&'a Term, &'a TermValues);

/// Where a coefficient's parameters are in a design.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// One or, for dummies, one for each category.
    pub locations: Vec<usize>,
    pub shifts: Vec<usize>,
    pub spread: Vec<usize>,
}

impl Place {
    pub fn of(name: &str, design: &Design) -> Self {
        let (description, mut place) = (&design.description, Self::default());
        let is_own = |own: &&Instance| description.coefficients[own.coefficient].declared == name;
        for own in description.instances.iter().filter(is_own) {
            place.locations.push(own.location);
            place.shifts.extend(own.shifts.iter().map(|loading| loading.parameter));
            place.spread.extend(own.spread.iter().map(|loading| loading.parameter));
        }
        place
    }
}

/// Start values are for people to read too.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

impl TermValues {
    /// As the `start` of a coefficient with these covariates.
    pub fn values(&self, covariates: &[Expr]) -> Values {
        let shifts = covariates.iter().map(Expr::to_string).zip(self.shifts.iter().copied());
        let spread: Vec<f64> = self.spread.iter().copied().map(rounded).collect();
        Values {
            location: self.levels.is_empty().then(|| rounded(self.location)),
            spread: spread.first().copied().filter(|_| spread.len() == 1),
            cholesky: if spread.len() > 1 { spread } else { Vec::new() },
            named: shifts
                .chain(self.levels.iter().cloned())
                .map(|(key, value)| (key, rounded(value)))
                .collect(),
        }
    }

    fn scale(&self) -> f64 {
        self.spread.iter().map(|x| x * x).sum::<f64>().sqrt()
    }

    /// A typical value and deviation. A lognormal's far tail says little about choices, and is left out.
    fn bulk(&self, distribution: Option<DistributionKind>) -> (f64, f64) {
        let Some(sign) = distribution.and_then(DistributionKind::own_sign) else {
            return (self.location, self.scale() / distribution.map_or(1.0, DistributionKind::width));
        };
        let log_sd = self.scale().min(MOST_LOG_SD);
        let typical = (self.location + typical_offset(log_sd)).exp();
        (sign.factor() * typical, typical * log_sd * BULK_DEVIATION)
    }
}

/// The logarithm of a lognormal's typical value less its log-mean: halfway from that of the median to that of the mean.
fn typical_offset(log_sd: f64) -> f64 {
    log_sd * log_sd / 4.0
}

/// The coefficient that is the power of the Box-Cox transform which the coefficient `k` multiplies.
fn power_of(description: &Description, k: usize) -> Option<usize> {
    let mut terms = description.terms.iter().filter(|term| term.coefficients.contains(&k));
    terms.find_map(|term| term.curve.as_ref()?.coefficients.first().copied())
}

fn plain_power(transform: Transform) -> f64 {
    if transform == Transform::Log { 0.0 } else { 1.0 }
}

impl Space {
    /// The estimates in a design's parameter vector.
    pub fn estimates(&self, specification: &Specification, design: &Design, theta: &[f64]) -> Estimates {
        let pick = |places: &[usize]| places.iter().map(|&p| theta[p]).collect::<Vec<_>>();
        let description = &design.description;
        let value = |k: usize| Some(theta[description.instance(0, k)?.location]);
        let level = |&p: &usize| {
            Some((description.coefficient_of(&description.parameters[p]).level.clone()?, theta[p]))
        };
        let of_term = |term: &Term| {
            let place = Place::of(self.name(term), design);
            let location = *place.locations.first()?;
            let k = description.instances[description.parameters[location].instance].coefficient;
            Some(TermValues {
                location: theta[location],
                spread: pick(&place.spread),
                shifts: pick(&place.shifts),
                levels: place.locations.iter().filter_map(level).collect(),
                power: power_of(description, k).and_then(value).unwrap_or(plain_power(term.transform)),
            })
        };
        Estimates {
            terms: specification.terms.iter().map(of_term).collect(),
            shape: description.with_role(Role::Mu).or(description.with_role(Role::Gamma)).and_then(value),
        }
    }

    /// A start for `child` from the estimates of `parent`, at which both predict about the same.
    pub fn inherit(&self, parent: &Specification, estimates: &Estimates, child: &Specification) -> Estimates {
        let pairs = parent.terms.iter().zip(&estimates.terms);
        let known: Vec<Known> = pairs.filter_map(|(term, values)| Some((term, values.as_ref()?))).collect();
        let sources: Vec<_> = child.terms.iter().map(|term| self.source(&known, term)).collect();
        let convert = |(term, source): (&Term, &Option<Known>)| {
            let (from, values) = (*source)?;
            let factor = self.regret_factor(child.rule, term) / self.regret_factor(parent.rule, from);
            self.convert(from, values, term, factor)
        };
        let mut terms: Vec<_> = child.terms.iter().zip(&sources).map(convert).collect();
        restore_block(child, &sources, &mut terms);
        Estimates { terms, shape: estimates.shape.filter(|_| parent.rule == child.rule) }
    }

    /// The known term that says most about `term`.
    fn source<'a>(&self, known: &[Known<'a>], term: &Term) -> Option<Known<'a>> {
        let mut gene = known.iter().copied().filter(|(other, _)| other.candidate == term.candidate);
        let overlapping =
            gene.clone().find(|(other, _)| other.alternatives.iter().any(|a| term.alternatives.contains(a)));
        overlapping.or_else(|| gene.next().filter(|_| self.candidates[term.candidate].is_attribute))
    }

    /// Regret counts a compared attribute once for each other alternative, so its coefficient is smaller.
    fn regret_factor(&self, rule: RuleKind, term: &Term) -> f64 {
        let is_compared = rule != RuleKind::Rum && self.is_comparable(term);
        if is_compared { 2.0 / self.alternatives.len() as f64 } else { 1.0 }
    }

    fn convert(&self, from: &Term, values: &TermValues, to: &Term, factor: f64) -> Option<TermValues> {
        if [from, to].iter().any(|term| term.transform == Transform::Dummies) {
            return (from == to).then(|| values.clone());
        }
        let power = if to.transform == Transform::BoxCox { values.power } else { plain_power(to.transform) };
        // The marginal utility at a typical value stays the same.
        let factor = factor * self.candidates[to.candidate].profile.typical.powf(values.power - power);
        let [was_log, log_sign] =
            [from, to].map(|term| term.distribution.and_then(DistributionKind::own_sign));
        let (typical, deviation) = values.bulk(from.distribution);
        let (location, scale, shift_factor) = match log_sign {
            Some(_) if was_log == log_sign => (values.location + factor.ln(), values.scale(), 1.0),
            Some(sign) if sign.factor() * typical > 0.0 => {
                let scale = (deviation / typical.abs() / BULK_DEVIATION).min(MOST_LOG_SD);
                ((factor * typical.abs()).ln() - typical_offset(scale), scale, 0.0)
            }
            Some(_) => return None,
            None => (
                factor * typical,
                factor * deviation * to.distribution.map_or(1.0, DistributionKind::width),
                if was_log.is_some() { 0.0 } else { factor },
            ),
        };
        let old = self.covariates(from);
        let shift = |covariate: &Expr| {
            let known = old.iter().zip(&values.shifts).find(|(other, _)| *other == covariate);
            known.map_or(0.0, |(_, shift)| shift * shift_factor)
        };
        let sign = self.candidates[to.candidate].sign.filter(|_| log_sign.is_none());
        Some(TermValues {
            location: if sign.is_some_and(|sign| sign.factor() * location < 0.0) { 0.0 } else { location },
            spread: if to.distribution.is_some() && scale > 0.0 { vec![scale] } else { Vec::new() },
            shifts: self.covariates(to).iter().map(shift).collect(),
            levels: Vec::new(),
            power,
        })
    }
}

/// Turns the spreads of the child's block into Cholesky rows, with the correlations that the parent had.
fn restore_block(child: &Specification, sources: &[Option<Known>], terms: &mut [Option<TermValues>]) {
    let block: Vec<usize> = (0..terms.len()).filter(|&t| child.terms[t].correlated).collect();
    let row = |i: usize| {
        let has_spread = terms[block[i]].as_ref().is_some_and(|values| !values.spread.is_empty());
        sources[block[i]].filter(|(from, _)| from.correlated && has_spread).map(|(_, values)| values)
    };
    let correlations = Matrix::from_fn(block.len(), block.len(), |i, j| match (row(i), row(j)) {
        _ if i == j => 1.0,
        (Some(a), Some(b)) => {
            SHRINKAGE * a.spread.iter().zip(&b.spread).map(|(a, b)| a * b).sum::<f64>()
                / (a.scale() * b.scale())
        }
        _ => 0.0,
    });
    let Some(factor) = cholesky(&correlations) else { return };
    for (i, &t) in block.iter().enumerate() {
        if let Some(values) = terms[t].as_mut().filter(|values| !values.spread.is_empty()) {
            values.spread = (0..=i).map(|j| values.spread[0] * factor[(i, j)]).collect();
        }
    }
}
