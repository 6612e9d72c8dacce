//! Several models on the same choices, on equal terms; one model with each number of classes; or in each group of people.

mod classes;
mod subgroups;
mod variants;

use electio_table::Table;
use serde::{Deserialize, Serialize};

pub use self::classes::{ClassCriteria, compare_classes};
pub use self::subgroups::{GroupTest, SwaitLouviere, compare_groups};
use self::variants::{fixed_and_mixed, hold_idle_mu, under_rules};
use crate::analysis::PairTest;
use crate::analysis::evidence::Evidence;
use crate::analysis::hypotheses::{refuse_different_units, test_pair};
use crate::design::{Sample, SampleOptions};
use crate::error::{Error, ErrorKind, Result};
use crate::fit::{Finding, Fit, FitOptions, Observations, fit_sample};
use crate::progress::Headed;
use crate::spec::{Keyword, RuleKind, Spec};

/// The rules that one model is compared under, unless others are named.
const DEFAULT_RULES: [RuleKind; 3] = [RuleKind::Rum, RuleKind::Rrm, RuleKind::MuRrm];

/// A model to compare.
#[derive(Clone, Debug)]
pub struct Contender {
    /// What to call it.
    pub name: String,
    /// The model.
    pub spec: Spec,
    /// Its data.
    pub table: Table,
}

/// Fits side by side. Its fields are the keys of `electio compare --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The models, in the order in which they were fitted.
    pub models: Vec<ComparedFit>,
    /// The tests of each pair of nested models, and of the best against each other one.
    #[serde(default)]
    pub tests: Vec<PairTest>,
    /// Whether the models are one model under each rule, with fixed and with random coefficients. Earlier releases
    /// did not record it.
    pub are_variants: Option<bool>,
    /// Which variants are left out, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// What tells the models apart.
    #[serde(default, skip_serializing_if = "ComparisonKind::is_of_models")]
    pub kind: ComparisonKind,
    /// The test between groups, if they were fitted for one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub swait_louviere: Option<SwaitLouviere>,
}

/// What tells the fits of a comparison apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ComparisonKind {
    /// Their models.
    #[default]
    Models,
    /// Their numbers of latent classes.
    Classes,
    /// The choices that they explain, so that they are not ranked.
    Groups,
}

impl ComparisonKind {
    fn is_of_models(&self) -> bool {
        *self == Self::Models
    }
}

/// One fit in a comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ComparedFit {
    /// What the tables call it.
    pub name: String,
    /// Its BIC less the lowest. A fit that did not converge is not ranked.
    pub bic_difference: Option<f64>,
    /// The simulation error of that difference.
    pub bic_difference_error: Option<f64>,
    /// Whether the difference is within twice its error, so that the draws may have decided the order.
    pub within_error: bool,
    /// Its time over that of the first model.
    pub relative_time: f64,
    /// The further criteria of a comparison of classes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub criteria: Option<ClassCriteria>,
    /// The fit.
    #[serde(flatten)]
    pub fit: Fit,
}

/// Fits models and ranks them by BIC.
///
/// One contender is fitted under each rule, with fixed and with random coefficients: its own random coefficients
/// or, if it has none, a normal for every coefficient but the constants. Several are fitted as they are or, if
/// `rules` is not empty, under each rule.
///
/// # Errors
/// As for [`estimate`](crate::estimate), and if the models do not explain the same choices.
pub fn compare(contenders: &[Contender], rules: &[RuleKind], options: FitOptions) -> Result<Comparison> {
    let sample = |contender: &Contender| {
        Sample::new(&contender.spec.data, &contender.table, &SampleOptions::default())
    };
    let samples = contenders.iter().map(sample).collect::<Result<Vec<_>>>()?;
    let named = || contenders.iter().map(|contender| contender.name.as_str()).zip(&samples);
    let observed = named()
        .zip(contenders)
        .map(|((name, own), model)| (name, own.tasks(), Observations::new(&model.spec, own)));
    refuse_different_choices(observed)?;
    refuse_different_units(named().map(|(name, own)| (name, own.weight_unit())))?;
    let mut models = Vec::new();
    for (contender, sample) in contenders.iter().zip(&samples) {
        let spec = &*sample.with_means(&contender.spec)?;
        let variants = match (contenders.len(), rules) {
            (1, []) if spec.data.lacks_choice => fixed_and_mixed(spec, sample, &[RuleKind::Rum])?,
            (1, []) => fixed_and_mixed(spec, sample, &DEFAULT_RULES)?,
            (1, _) => fixed_and_mixed(spec, sample, rules)?,
            (_, []) => vec![(contender.name.clone(), spec.clone())],
            _ => under_rules(&format!("{} ", contender.name), spec, rules),
        };
        contender.spec.refuse_idle_keys(&variants.iter().map(|(_, spec)| spec).collect::<Vec<_>>())?;
        models.extend(variants.into_iter().map(|(name, spec)| (name, spec, sample)));
    }
    let (mut fits, mut fitted, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    for (name, mut spec, sample) in models {
        let is_held = hold_idle_mu(&mut spec, sample);
        // Adding or removing spreads can break a sound model, as when `log(b)` meets a normal `b`.
        let is_remade = matches!(contenders, [only] if only.spec.is_mixed() != spec.is_mixed());
        match fit_named(&name, &spec, sample, options) {
            Ok(mut fit) => {
                fit.findings.extend(is_held.then(Finding::same_as_logit));
                fits.push((name.clone(), fit));
                fitted.push((name, spec, sample));
            }
            Err(error) if is_remade && error.kind() != ErrorKind::Interrupted => {
                let change = if spec.is_mixed() { "with" } else { "without" };
                notes.push(format!(
                    "{name} is left out, since {change} random coefficients {}.",
                    error.message()
                ));
            }
            Err(error) => return Err(error),
        }
    }
    let comparison = Comparison::rank(fits);
    Ok(Comparison {
        tests: tests(&comparison, fitted)?,
        are_variants: Some(contenders.len() == 1),
        notes,
        ..comparison
    })
}

/// A fit whose progress is shown under a name.
fn fit_named(name: &str, spec: &Spec, sample: &Sample, options: FitOptions) -> Result<Fit> {
    fit_sample(spec, sample, FitOptions { progress: &Headed(name, options.progress), ..options })
}

fn tests(comparison: &Comparison, models: Vec<(String, Spec, &Sample)>) -> Result<Vec<PairTest>> {
    let converged = comparison.models.iter().zip(models).filter(|(model, _)| model.fit.converged);
    let all: Vec<Evidence> = converged
        .map(|(ComparedFit { name, fit, .. }, (_, spec, sample))| Evidence {
            name,
            fit,
            spec,
            sample,
            persons: &fit.person_log_likelihoods,
        })
        .collect();
    let is_best = |model: &Evidence| comparison.best().is_some_and(|best| best.name == model.name);
    let mut tests = Vec::new();
    for (first, second) in
        all.iter().enumerate().flat_map(|(i, first)| all[i + 1..].iter().map(move |second| (first, second)))
    {
        let test = test_pair(first, second, false)?;
        tests.extend((test.likelihood_ratio.is_some() || is_best(first) || is_best(second)).then_some(test));
    }
    tests.sort_by_key(|test| test.likelihood_ratio.is_none());
    Ok(tests)
}

/// Refuses models that explain different choices. Each comes with its name and its number of tasks.
fn refuse_different_choices<'a>(mut all: impl Iterator<Item = (&'a str, usize, Observations)>) -> Result<()> {
    let Some((name, tasks, first)) = all.next() else {
        return Err(Error::input("there is no model to compare").with_help("name a model file"));
    };
    let Some((other, other_tasks, observed)) = all.find(|(.., other)| !first.are_same(other)) else {
        return Ok(());
    };
    first.check_outcomes(&observed, [name, other])?;
    Err(Error::input(format!(
        "{name} ({tasks} tasks) and {other} ({other_tasks} tasks) explain different observations, \
         so their fits cannot be ranked"
    ))
    .with_help("give the files the same data, `keep`, `weight`, availability, rankings and outcomes"))
}

impl Comparison {
    /// Puts named fits that were made earlier side by side, and ranks them if they explain the same choices.
    ///
    /// # Errors
    /// If there are none, if one is calibrated, or if they explain the same choices with weights in different units.
    pub fn of_fits(fits: Vec<(String, Fit)>) -> Result<Self> {
        fits.iter().try_for_each(|(_, fit)| fit.require_a_maximum("a comparison"))?;
        let named = || fits.iter().map(|(name, fit)| (name.as_str(), fit));
        match refuse_different_choices(
            named().map(|(name, it)| (name, it.tasks, it.record.observations.clone())),
        ) {
            Err(none) if fits.is_empty() => Err(none),
            Err(_) => Ok(Self::unranked(fits)),
            Ok(()) => refuse_different_units(named().map(|(name, it)| (name, it.weight_unit)))
                .map(|()| Self::rank(fits)),
        }
    }

    fn unranked(fits: Vec<(String, Fit)>) -> Self {
        let mut comparison = Self { kind: ComparisonKind::Groups, ..Self::rank(fits) };
        for model in &mut comparison.models {
            (model.bic_difference, model.bic_difference_error, model.within_error) = (None, None, false);
        }
        comparison
    }

    fn rank(fits: Vec<(String, Fit)>) -> Self {
        let ranked = fits.iter().map(|(_, fit)| fit).enumerate().filter(|(_, fit)| fit.converged);
        let best = ranked
            .min_by(|a, b| a.1.bic.total_cmp(&b.1.bic))
            .map(|(i, fit)| (i, fit.bic, fit.simulation_error));
        let first_time = fits[0].1.seconds.max(1e-9);
        let compared = |(i, (name, fit)): (usize, (String, Fit))| {
            let best = best.filter(|_| fit.converged);
            let difference = best.map(|(_, bic, _)| fit.bic - bic);
            let error = best.map(|(best, _, error)| {
                if i == best { 0.0 } else { 2.0 * fit.simulation_error.hypot(error) / fit.weight_unit }
            });
            let within_error =
                difference.zip(error).is_some_and(|(difference, error)| difference < 2.0 * error);
            let relative_time = fit.seconds / first_time;
            ComparedFit {
                name,
                bic_difference: difference,
                bic_difference_error: error,
                within_error,
                relative_time,
                criteria: None,
                fit,
            }
        };
        let models = fits.into_iter().enumerate().map(compared).collect();
        Self {
            models,
            tests: Vec::new(),
            are_variants: Some(false),
            notes: Vec::new(),
            kind: ComparisonKind::Models,
            swait_louviere: None,
        }
    }

    /// The same with the [part-worths](Fit::add_partworths) that its report shows: of the best fit, or of each group.
    #[must_use]
    pub fn with_partworths(mut self, table: impl Fn(&Fit) -> Option<Table>) -> Self {
        let is_shown =
            |own: &&mut ComparedFit| self.kind == ComparisonKind::Groups || own.bic_difference == Some(0.0);
        let own_data = |fit: &Fit| {
            table(fit).filter(|own| fit.record.spec().is_ok_and(|spec| fit.has_fingerprint_of(&spec, own)))
        };
        self.models.iter_mut().filter(is_shown).for_each(|model| model.fit.add_partworths(own_data));
        self
    }

    /// The fits that are variants of one model, each with its rule.
    pub(crate) fn variants(&self) -> impl Iterator<Item = (RuleKind, &Fit)> {
        self.models.iter().filter_map(|ComparedFit { name, fit, .. }| {
            let rule = fit.record.description.classes[0].rule;
            // In a file of an earlier release only the names tell.
            let is_named_so = || *name == format!("{}{}", if fit.mixed { "mixed " } else { "" }, rule.name());
            self.are_variants.unwrap_or_else(is_named_so).then_some((rule, fit))
        })
    }

    /// The model with the lowest BIC among those that converged.
    pub fn best(&self) -> Option<&ComparedFit> {
        self.models.iter().find(|model| model.bic_difference == Some(0.0))
    }

    /// Why some fit should not be used, as an error; `Ok` if all converged. Among numbers of classes one is enough, since
    /// finding that the data carry no more is part of the answer.
    pub fn ensure_converged(&self) -> Result<()> {
        if self.kind == ComparisonKind::Classes && self.best().is_some() {
            return Ok(());
        }
        let failed = || self.models.iter().filter(|model| !model.fit.converged);
        let Some(first) = failed().find_map(|model| model.fit.ensure_converged().err()) else {
            return Ok(());
        };
        let names: Vec<&str> = failed().map(|model| model.name.as_str()).collect();
        Err(Error::estimation(format!("no proper maximum for {}: {}", names.join(", "), first.message()))
            .with_help(first.help().unwrap_or_default()))
    }
}
