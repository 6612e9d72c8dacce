//! Fits a first model to a reading, without what the data cannot estimate, and measures how well it holds up.

use super::attributes;
use super::families::{covered, is_position};
use super::names::{Burden, CHOICE, burden, identifier, unique, words};
use super::reading::{Reading, reason};
use crate::design::Sample;
use crate::error::{Error, Result};
use crate::fit::{Fit, FitOptions, fit_sample};
use crate::progress::{Progress, Silent};
use crate::spec::{ALL, AttributeSpec, CoefficientSpec, Expr, Spec};

/// A first model with more alternatives than this has no constants.
const MOST_CONSTANTS: usize = 60;
/// A t-ratio beyond this shows a sign.
pub(super) const CLEAR_T: f64 = 2.0;

const QUIET: FitOptions = FitOptions { starts: None, progress: &Silent };

/// A reading and its first model.
pub(super) struct Trial<'a> {
    pub reading: Reading<'a>,
    pub sample: Sample,
    pub spec: Spec,
    pub fit: Fit,
    /// Costs and times that the model lacks because they overlap with others. A search may still prefer them.
    pub overlapping: Vec<AttributeSpec>,
    /// Whether the attributes add more to the constants than chance does. An unnamed column is one of many tried, so it needs more.
    pub explains: bool,
    /// The log-likelihood above that of the market shares, less one for each parameter.
    pub score: f64,
    /// The sum of the t-ratios of costs and times, each capped so that they have equal votes.
    pub burden_t: f64,
}

#[derive(Clone)]
enum Term {
    Attribute(Box<AttributeSpec>),
    /// An alternative, and the name of its constant.
    Constant(String, String),
}

/// Whether an attribute is an amount of money or time.
pub(super) fn burden_of(attribute: &AttributeSpec) -> Option<Burden> {
    burden(&words(attribute.name())).filter(|_| attribute.levels.is_empty())
}

/// The t-ratio of an attribute that is an amount.
pub(super) fn t_ratio(fit: &Fit, attribute: &AttributeSpec) -> f64 {
    fit.parameters.iter().find(|own| own.name == attribute.name()).and_then(|own| own.t_ratio).unwrap_or(0.0)
}

impl<'a> Trial<'a> {
    /// Fits a reading on about `most_tasks` of its tasks.
    pub fn run(mut reading: Reading<'a>, most_tasks: usize, progress: &dyn Progress) -> Result<Self> {
        attributes::find_availability(&mut reading)?;
        let sample = attributes::sample(&reading)?;
        attributes::select(&mut reading, &sample);
        attributes::find_opt_outs(&mut reading, &sample);
        let sample = attributes::sample(&reading)?;
        let declared =
            attributes::declare(&mut reading, &sample).into_iter().map(|own| Term::Attribute(own.into()));
        let (terms, constants) = (declared.collect::<Vec<_>>(), constants(&reading, &sample));
        let sample = sample
            .subset(&(0..sample.persons()).step_by(sample.tasks().div_ceil(most_tasks)).collect::<Vec<_>>());

        let empty = Model {
            spec: Spec { data: reading.data.clone(), ..Spec::default() },
            fit: None,
            refused: Vec::new(),
        };
        let null = empty.clone().with(&constants, &sample, progress).fit;
        let Model { spec, fit, refused } = empty.with(&[terms, constants].concat(), &sample, progress);
        let Some(fit) = fit.filter(|_| !progress.is_cancelled()) else {
            let first =
                refused.into_iter().next().map(|(_, error)| error).filter(|_| !progress.is_cancelled());
            let bare = || {
                Error::input("no column differs between the alternatives")
                    .with_help("check --choice and --task")
            };
            return Err(
                first.unwrap_or_else(|| if progress.is_cancelled() { Error::interrupted() } else { bare() })
            );
        };
        for (name, error) in refused {
            reading.doubts.push(format!("Left out {name}: {}.", reason(&error)));
            reading.leave_out(&name, reason(&error));
            // A model that has lost its price to a few empty cells would mislead.
            reading.is_guess |= error.column_help().is_some() && burden(&words(&name)).is_some();
        }
        let (floor, fixed) =
            null.map_or((fit.null_log_likelihood, 0), |own| (own.log_likelihood, own.estimated_parameters));
        let free = fit.estimated_parameters.saturating_sub(fixed).max(1);
        let explains = crate::fit::chi_squared_tail((2.0 * (fit.log_likelihood - floor)).max(0.0), free)
            < if CHOICE.occur_in(&reading.choice.words) { 1e-3 } else { 1e-5 };
        let of_share = |count: usize| count as f64 * f64::ln(count.max(1) as f64 / sample.tasks() as f64);
        let score = fit.log_likelihood
            - choice_counts(&sample).into_iter().map(of_share).sum::<f64>()
            - fit.estimated_parameters as f64;
        let burdens = spec.attributes.iter().filter(|own| burden_of(own).is_some());
        let burden_t = burdens.map(|own| t_ratio(&fit, own).clamp(-2.0 * CLEAR_T, 1.5 * CLEAR_T)).sum();
        Ok(Self { reading, sample, spec, fit, overlapping: Vec::new(), explains, score, burden_t })
    }

    /// Whether the evidence could carry the reading. Answers to a questionnaire explain choices too, so names that do
    /// not spell out the choices need a cost or time that deters, and numbered ones more than one set of small codes.
    pub fn is_convincing(&self) -> bool {
        let (reading, attributes) = (&self.reading, &self.spec.attributes);
        let is_numbered = self.sample.alternatives().iter().filter(|name| is_position(name)).count() > 1;
        let is_rich = attributes.len() > 1 || attributes.iter().any(|own| own.levels.is_empty());
        let is_plain = reading.data.is_long() || if is_numbered { is_rich } else { reading.is_literal };
        let is_compared = reading.data.is_long() || !covered(&reading.families).is_empty();
        self.explains && ((is_plain && is_compared) || self.burden_t < -CLEAR_T)
    }

    /// Takes out each cost or time that comes out positive beside another of its kind, as a part does beside its total.
    pub fn drop_overlaps(&mut self) -> Result<()> {
        loop {
            let (all, t) = (&self.spec.attributes, |own: &AttributeSpec| t_ratio(&self.fit, own));
            let has = |own: &AttributeSpec, key: &String| {
                key == ALL || own.values.iter().any(|it| it.0 == ALL || it.0 == *key)
            };
            let overlaps = |own: &AttributeSpec, other: &AttributeSpec| {
                burden_of(own) == burden_of(other)
                    && t(other) < 0.0
                    && own.values.iter().any(|(key, _)| has(other, key))
            };
            let is_part = |own: &AttributeSpec| {
                burden_of(own).is_some() && t(own) >= CLEAR_T && all.iter().any(|it| overlaps(own, it))
            };
            let Some(index) = all.iter().rposition(is_part) else { return Ok(()) };
            let part = self.spec.attributes.remove(index);
            let doubt = "comes out positive beside the others of its kind, so only the search has it";
            self.reading.doubts.push(format!("`{}` {doubt}.", part.name()));
            self.overlapping.push(part);
            self.fit = fit_sample(&self.spec, &self.sample, QUIET)?;
        }
    }
}

/// A constant for each alternative but the first, if they keep their identity from task to task.
fn constants(reading: &Reading, sample: &Sample) -> Vec<Term> {
    let (names, opt_outs, mut taken) = (sample.alternatives(), sample.opt_outs(), reading.taken_names());
    let is_unnamed = reading.data.is_long() && reading.data.alternative.is_none();
    // Numbered rows that stand against an opt-out without a row are alike, and its constant alone sets their level.
    let are_alike = sample.rowless().is_some()
        && names.iter().zip(&opt_outs).all(|(name, is_out)| *is_out || is_position(name));
    let has_none = is_unnamed || are_alike || names.len() > MOST_CONSTANTS;
    // One that is never chosen can have no constant, so it shares that of the rarest.
    let counts = choice_counts(sample);
    let products = (0..names.len()).filter(|&own| !opt_outs[own] && counts[own] > 0);
    let base = products.min_by_key(|&own| if counts.contains(&0) { counts[own] } else { 0 });
    let owners = (0..names.len()).filter(|&own| opt_outs[own] || (!has_none && Some(own) != base));
    let name = |own: usize| format!("asc_{}", identifier(&words(&names[own])));
    owners.map(|own| Term::Constant(names[own].clone(), unique(&name(own), &mut taken))).collect()
}

fn choice_counts(sample: &Sample) -> Vec<usize> {
    let mut counts = vec![0; sample.alternatives().len()];
    sample.choices().into_iter().flatten().for_each(|&own| counts[own as usize] += 1);
    counts
}

/// A model that converges, and the terms that it could not take.
#[derive(Clone)]
struct Model {
    spec: Spec,
    fit: Option<Fit>,
    refused: Vec<(String, Error)>,
}

impl Model {
    /// Adds the terms if it then converges, and else tries each half.
    fn with(mut self, terms: &[Term], sample: &Sample, progress: &dyn Progress) -> Self {
        if terms.is_empty() || progress.is_cancelled() {
            return self;
        }
        let mut spec = self.spec.clone();
        for term in terms.iter().cloned() {
            match term {
                Term::Attribute(attribute) => spec.attributes.push(*attribute),
                Term::Constant(alternative, name) => {
                    spec.coefficients.push(CoefficientSpec::new(&name));
                    spec.utilities.push((alternative, Expr::name(name)));
                }
            }
        }
        let fit = fit_sample(&spec, sample, QUIET);
        match (fit.and_then(|fit| fit.ensure_converged().map(|()| fit)), terms) {
            (Ok(fit), _) => (self.spec, self.fit) = (spec, Some(fit)),
            (Err(error), [Term::Attribute(only)]) => self.refused.push((only.name().to_owned(), error)),
            (Err(error), [Term::Constant(_, name)]) => self.refused.push((name.clone(), error)),
            _ => {
                return terms
                    .chunks(terms.len().div_ceil(2))
                    .fold(self, |model, half| model.with(half, sample, progress));
            }
        }
        self
    }
}
