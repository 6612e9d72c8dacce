//! Fits a first model to a reading, without what the data cannot estimate, and measures how well it holds up.

use super::families::{covered, is_position};
use super::names::{CHOICE, burden, identifier, unique, words};
use super::reading::{Reading, reason};
use super::{answers, attributes, availability};
use crate::design::Sample;
use crate::error::{Error, Result, listing};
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

/// The t-ratio of an attribute that is an amount.
pub(super) fn t_ratio(fit: &Fit, attribute: &AttributeSpec) -> f64 {
    fit.parameters.iter().find(|own| own.name == attribute.name()).and_then(|own| own.t_ratio).unwrap_or(0.0)
}

impl<'a> Trial<'a> {
    /// Fits a reading on about `most_tasks` of its tasks.
    pub fn run(mut reading: Reading<'a>, most_tasks: usize, progress: &dyn Progress) -> Result<Self> {
        let sample = attributes::sample(&reading)?;
        answers::find_later(&mut reading, sample.alternatives().len());
        availability::find(&mut reading, &sample);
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
        // What cannot be read may be the very price.
        reading.is_guess |= !reading.fields.faulty.is_empty();
        let unreadable =
            reading.fields.faulty.iter().map(|(name, error)| ((*name).to_owned(), error.clone()));
        for (name, error) in unreadable.chain(refused) {
            reading.doubts.push(format!("Left out {name}: {}.", reason(&error)));
            reading.leave_out(&name, reason(&error));
            // A model that has lost its price to a few faulty cells would mislead.
            reading.is_guess |=
                error.message().starts_with(sample.table().source()) && burden(&words(&name)).is_some();
        }
        let (floor, fixed) =
            null.map_or((fit.null_log_likelihood, 0), |own| (own.log_likelihood, own.estimated_parameters));
        let free = fit.estimated_parameters.saturating_sub(fixed).max(1);
        let explains = crate::fit::chi_squared_tail((2.0 * (fit.log_likelihood - floor)).max(0.0), free)
            < if CHOICE.occur_in(&reading.choice.words) { 1e-3 } else { 1e-5 };
        let of_share = |count: usize| count as f64 * f64::ln(count.max(1) as f64 / sample.tasks() as f64);
        // The later stages of a ranking count by their gain alone.
        let later = fit.null_log_likelihood
            + (0..sample.tasks()).map(|task| (sample.available(task).len() as f64).ln()).sum::<f64>();
        let score = fit.log_likelihood
            - later
            - choice_counts(&sample).into_iter().map(of_share).sum::<f64>()
            - fit.estimated_parameters as f64;
        let burdens = spec.attributes.iter().filter(|own| reading.burden(own).is_some());
        let burden_t = burdens.map(|own| t_ratio(&fit, own).clamp(-2.0 * CLEAR_T, 1.5 * CLEAR_T)).sum();
        Ok(Self { reading, sample, spec, fit, overlapping: Vec::new(), explains, score, burden_t })
    }

    /// Whether the evidence could carry the reading. Answers to a questionnaire explain choices too, so names that do
    /// not spell out the choices need a cost or time that deters, or availability, and numbered ones more than one set of small codes.
    pub fn is_convincing(&self) -> bool {
        let (reading, attributes) = (&self.reading, &self.spec.attributes);
        let is_numbered = self.sample.alternatives().iter().filter(|name| is_position(name)).count() > 1;
        let is_rich = attributes.len() > 1
            || (reading.is_literal && attributes.iter().any(|own| own.levels.is_empty()));
        let is_plain = reading.data.is_long() || if is_numbered { is_rich } else { reading.is_literal };
        let is_compared = reading.data.is_long() || !covered(&reading.families).is_empty();
        self.explains
            && ((is_plain && is_compared)
                || self.burden_t < -CLEAR_T
                || (is_compared && self.has_availability()))
    }

    /// The places of the named alternatives that have no attributes.
    pub fn bare(&self) -> Vec<usize> {
        let has_none = |own: &usize| self.reading.families.iter().all(|family| family.column(*own).is_none());
        (0..self.sample.alternatives().len()).filter(has_none).collect()
    }

    /// Whether the best score can tell which code is which mode. In observed trips all times and costs grow with the
    /// distance, so a wrong match can fit better than the right one, if a mode lacks them or their signs are mixed.
    pub fn is_score_telling(&self) -> bool {
        let (reading, names) = (&self.reading, self.sample.alternatives());
        let is_positive =
            |own: &AttributeSpec| reading.burden(own).is_some() && t_ratio(&self.fit, own) >= CLEAR_T;
        reading.is_literal
            || reading.data.is_long()
            || names.iter().filter(|name| is_position(name)).count() > 1
            || self.has_availability()
            || (self.bare().is_empty() && !self.spec.attributes.iter().any(is_positive))
    }

    fn has_availability(&self) -> bool {
        (0..self.sample.tasks())
            .any(|task| self.sample.available(task).len() < self.sample.alternatives().len())
    }

    /// Mends each cost or time that comes out positive beside others of its kind, as a part does beside its total.
    /// Those of single alternatives go if that is enough, and else it goes itself.
    pub fn drop_overlaps(&mut self) -> Result<()> {
        while let Some((part, others)) = self.worst_overlap() {
            let without = |names: &[String]| {
                let (gone, attributes) = self
                    .spec
                    .attributes
                    .iter()
                    .cloned()
                    .partition(|own| names.iter().any(|it| it == own.name()));
                let spec = Spec { attributes, ..self.spec.clone() };
                fit_sample(&spec, &self.sample, QUIET).map(|fit| (spec, fit, gone))
            };
            let mended = without(&others).ok().filter(|(_, fit, _)| t_ratio(fit, &part) < 0.0);
            let gone: Vec<AttributeSpec>;
            (self.spec, self.fit, gone) = mended.map_or_else(|| without(&[part.name().to_owned()]), Ok)?;
            let names = listing(gone.iter().map(AttributeSpec::name));
            self.reading.doubts.push(format!(
                "Only the search has {names}: with all such columns, `{}` comes out positive.",
                part.name()
            ));
            self.overlapping.extend(gone);
        }
        Ok(())
    }

    /// The most positive such attribute, and the others of its kind that single alternatives have.
    fn worst_overlap(&self) -> Option<(AttributeSpec, Vec<String>)> {
        let (all, t) = (&self.spec.attributes, |own: &AttributeSpec| t_ratio(&self.fit, own));
        let shares = |a: &AttributeSpec, b: &AttributeSpec| {
            a.values
                .iter()
                .any(|(own, _)| b.values.iter().any(|(other, _)| own == ALL || other == ALL || own == other))
        };
        let overlaps = |a: &AttributeSpec, b: &AttributeSpec| {
            self.reading.burden(a).is_some()
                && self.reading.burden(a) == self.reading.burden(b)
                && t(b) < 0.0
                && shares(a, b)
        };
        let parts =
            all.iter().filter(|own| t(own) >= CLEAR_T && all.iter().any(|other| overlaps(own, other)));
        let part = parts.max_by(|a, b| t(a).total_cmp(&t(b)))?;
        let singles = all
            .iter()
            .filter(|own| overlaps(part, own) && matches!(&own.values[..], [(key, _)] if key != ALL));
        Some((part.clone(), singles.map(|own| own.name().to_owned()).collect()))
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
