//! The estimates of a specification, term by term, and the start that they give a related one.

use electio_numerics::linear::{Matrix, cholesky};
use serde::{Deserialize, Serialize};

use super::{Bond, Form, Space, Specification, Term};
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimates {
    /// For each term, unless nothing is known of it.
    pub terms: Vec<Option<TermValues>>,
    /// μ or γ.
    pub shape: Option<f64>,
    /// The λ of each nest, and the deviation of each error component.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groupings: Vec<Option<f64>>,
    /// The above are those of the first latent class.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_classes: Vec<Estimates>,
    /// The constant of such a class.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub membership: Option<f64>,
}

impl Estimates {
    pub fn classes(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.other_classes)
    }

    /// Whether they have the shape of a specification's.
    pub fn fit(&self, specification: &Specification) -> bool {
        self.other_classes.len() == specification.other_classes.len()
            && self.classes().all(|class| class.terms.len() == specification.terms.len())
    }
}

/// Values for the parameters of one term.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TermValues {
    pub location: f64,
    /// The spread, or that of each level, or the term's row of the Cholesky factor.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spread: Vec<f64>,
    /// For each covariate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shifts: Vec<f64>,
    /// For each category of dummies, if they have several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<(String, f64)>,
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
    /// In all classes.
    pub fn of(name: &str, design: &Design) -> Self {
        Self::within(name, design, None)
    }

    pub fn all(&self) -> Vec<usize> {
        [&self.locations[..], &self.shifts, &self.spread].concat()
    }

    fn within(name: &str, design: &Design, class: Option<usize>) -> Self {
        let (description, mut place) = (&design.description, Self::default());
        let is_own = |own: &&Instance| {
            description.coefficients[own.coefficient].declared == name
                && class.is_none_or(|class| own.classes.contains(&class))
        };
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
    /// As the `start` of a term's coefficient, which has these covariates.
    pub fn values(&self, term: &Term, covariates: &[Expr]) -> Values {
        let spread: Vec<f64> = self.spread.iter().copied().map(rounded).collect();
        if !self.levels.is_empty() {
            let suffix = term.distribution.map_or("", |kind| kind.suffixes().1);
            let spreads = self
                .levels
                .iter()
                .zip(spread)
                .map(|((label, _), value)| (format!("{label}.{suffix}"), value.abs()));
            let locations = self.levels.iter().map(|(label, value)| (label.clone(), rounded(*value)));
            return Values { named: locations.chain(spreads).collect(), ..Values::default() };
        }
        Values {
            location: Some(rounded(self.location)),
            // The first row of a Cholesky factor may be negative.
            spread: spread.first().map(|own| own.abs()).filter(|_| spread.len() == 1),
            cholesky: if spread.len() > 1 { spread } else { Vec::new() },
            named: covariates
                .iter()
                .map(Expr::to_string)
                .zip(self.shifts.iter().copied().map(rounded))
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

/// The Box-Cox power that a transform stands for.
pub fn plain_power(transform: Transform) -> f64 {
    if transform == Transform::Log { 0.0 } else { 1.0 }
}

impl Space {
    /// Where the parameters of each term are in a design.
    pub fn places(&self, specification: &Specification, design: &Design) -> Vec<Place> {
        self.names(specification).terms.iter().map(|name| Place::of(name, design)).collect()
    }

    /// The parameter of each nest and error component.
    pub fn grouping_parameters(&self, specification: &Specification, design: &Design) -> Vec<Option<usize>> {
        let parameter = |(own, name): (&super::Grouping, &String)| match own.bond {
            Bond::Nest => Place::of(&format!("{name}.lambda"), design).locations.first().copied(),
            Bond::ErrorComponent => Place::of(name, design).spread.first().copied(),
        };
        specification.groupings.iter().zip(&self.names(specification).groupings).map(parameter).collect()
    }

    /// The estimates in a design's parameter vector.
    pub fn estimates(&self, specification: &Specification, design: &Design, theta: &[f64]) -> Estimates {
        let pick = |places: &[usize]| places.iter().map(|&p| theta[p]).collect::<Vec<_>>();
        let (description, names) = (&design.description, self.names(specification));
        let level = |&p: &usize| {
            Some((description.coefficient_of(&description.parameters[p]).level.clone()?, theta[p]))
        };
        let of_class = |class: usize| {
            let value = |k: usize| Some(theta[description.instance(class, k)?.location]);
            let of_term = |(term, name): (&Term, &String)| {
                let place = Place::within(name, design, Some(class));
                let location = *place.locations.first()?;
                let k = description.instances[description.parameters[location].instance].coefficient;
                Some(TermValues {
                    location: theta[location],
                    spread: pick(&place.spread),
                    shifts: pick(&place.shifts),
                    levels: place
                        .locations
                        .iter()
                        .filter_map(level)
                        .filter(|_| place.locations.len() > 1)
                        .collect(),
                    power: power_of(description, k)
                        .and_then(value)
                        .unwrap_or(plain_power(term.form.transform)),
                })
            };
            Estimates {
                terms: specification.terms.iter().zip(&names.terms).map(of_term).collect(),
                shape: [Role::Mu, Role::Gamma]
                    .into_iter()
                    .find_map(|role| value(description.with_role(role)?)),
                membership: description.classes[class].membership.first().map(|own| theta[own.parameter]),
                ..Estimates::default()
            }
        };
        Estimates {
            groupings: self
                .grouping_parameters(specification, design)
                .iter()
                .map(|p| p.map(|p| theta[p]))
                .collect(),
            other_classes: (1..description.classes.len()).map(of_class).collect(),
            ..of_class(0)
        }
    }

    /// A start for `child` from the estimates of `parent`, at which both predict about the same. With another number of
    /// classes it is that of one class.
    pub fn inherit(&self, parent: &Specification, estimates: &Estimates, child: &Specification) -> Estimates {
        let of_class = |(class, (&from, &to)): (&Estimates, (&RuleKind, &RuleKind))| {
            let pairs = parent.terms.iter().zip(&class.terms);
            let known: Vec<Known> =
                pairs.filter_map(|(term, values)| Some((term, values.as_ref()?))).collect();
            let sources: Vec<_> = child.terms.iter().map(|term| self.source(&known, child, term)).collect();
            let convert = |(term, source): (&Term, &Option<Known>)| {
                let (old, values) = (*source)?;
                self.convert(old, values, term, self.regret_factor(to, term) / self.regret_factor(from, old))
            };
            let mut terms: Vec<_> = child.terms.iter().zip(&sources).map(convert).collect();
            restore_block(&self.block(child), &sources, &mut terms);
            Estimates {
                terms,
                shape: class.shape.filter(|_| from == to),
                membership: class.membership,
                ..Estimates::default()
            }
        };
        let (before, after) = (parent.rules(), child.rules());
        let count = if before.len() == after.len() { after.len() } else { 1 };
        let mut classes: Vec<_> =
            estimates.classes().zip(before.iter().zip(&after)).take(count).map(of_class).collect();
        let known =
            |own| *estimates.groupings.get(parent.groupings.iter().position(|other| other == own)?)?;
        let first = classes.remove(0);
        Estimates { groupings: child.groupings.iter().map(known).collect(), other_classes: classes, ..first }
    }

    /// The correlated terms, in the order in which a model file declares them.
    pub fn block(&self, specification: &Specification) -> Vec<usize> {
        let terms = &specification.terms;
        let mut block: Vec<usize> = (0..terms.len()).filter(|&t| terms[t].correlated).collect();
        block.sort_by_key(|&t| self.candidates[terms[t].candidate].attribute.is_none());
        block
    }

    /// The known term that says most about a `term` of `child`: itself, or one whose place it takes. One that is laid over
    /// others starts at 0, and an attribute in a new alternative starts as it is in the others.
    fn source<'a>(&self, known: &[Known<'a>], child: &Specification, term: &Term) -> Option<Known<'a>> {
        let gene = || known.iter().copied().filter(|(other, _)| other.candidate == term.candidate);
        let replaced =
            gene().filter(|(other, _)| *other == term || (other.meets(term) && !child.terms.contains(other)));
        let likeness =
            |(other, _): &Known| (*other == term, other.form == term.form, other.form.overlaps(term.form));
        let is_new =
            self.candidates[term.candidate].is_attribute && !gene().any(|(other, _)| other.meets(term));
        replaced.max_by_key(likeness).or_else(|| gene().find(|(other, _)| is_new && other.form == term.form))
    }

    /// The slope of a form at a typical value, or `None` if it has none.
    fn slope(&self, candidate: usize, form: Form, power: f64) -> Option<f64> {
        let own = &self.candidates[candidate];
        let unit = if form.transform == Transform::BoxCox { own.centre() } else { 1.0 };
        let divisor = form.divisor.map_or(1.0, |divisor| self.candidates[divisor].profile.typical);
        let slope = (own.profile.typical / unit).powf(power - 1.0) / unit / divisor;
        (!matches!(form.transform, Transform::Dummies | Transform::Levels)).then_some(slope)
    }

    /// Regret counts a compared attribute once for each other alternative, so its coefficient is smaller.
    fn regret_factor(&self, rule: RuleKind, term: &Term) -> f64 {
        let is_compared = rule != RuleKind::Rum && self.is_comparable(term);
        if is_compared { 2.0 / self.alternatives.len() as f64 } else { 1.0 }
    }

    fn convert(&self, from: &Term, values: &TermValues, to: &Term, factor: f64) -> Option<TermValues> {
        if from.is(Transform::Dummies) != to.is(Transform::Dummies) {
            return None;
        }
        if !values.levels.is_empty() {
            let is_same = from.distribution == to.distribution;
            let has_same_units = is_same
                || [from, to].iter().all(|own| !own.distribution.is_some_and(DistributionKind::is_lognormal));
            let spread = if is_same { values.spread.clone() } else { Vec::new() };
            return has_same_units.then(|| TermValues { spread, ..values.clone() });
        }
        let power = if to.is(Transform::BoxCox) { values.power } else { plain_power(to.form.transform) };
        // The marginal utility at a typical value stays the same.
        let factor = match (
            self.slope(from.candidate, from.form, values.power),
            self.slope(to.candidate, to.form, power),
        ) {
            (Some(before), Some(after)) => factor * before / after,
            (None, None) => factor,
            _ => return None,
        };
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
fn restore_block(block: &[usize], sources: &[Option<Known>], terms: &mut [Option<TermValues>]) {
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
