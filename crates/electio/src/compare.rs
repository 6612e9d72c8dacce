//! Several models on the same choices, on equal terms.

use electio_table::Table;
use serde::{Deserialize, Serialize};

use crate::analysis::PairTest;
use crate::analysis::evidence::Evidence;
use crate::analysis::hypotheses::{refuse_different_units, test_pair};
use crate::description::{Parameter, Part, Role};
use crate::design::{Design, Sample, SampleOptions};
use crate::error::{Error, ErrorKind, Result};
use crate::fit::{Finding, Fit, FitOptions, Observations, fit_sample};
use crate::prediction::Integral;
use crate::progress::Headed;
use crate::spec::{CoefficientSpec, DistributionKind, Keyword, RuleKind, Spec, Values};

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
    refuse_different_choices(named().map(|(name, own)| (name, own.tasks(), Observations::new(own))))?;
    refuse_different_units(named().map(|(name, own)| (name, own.weight_unit())))?;
    let mut models = Vec::new();
    for (contender, sample) in contenders.iter().zip(&samples) {
        let spec = &*sample.with_means(&contender.spec)?;
        let variants = match (contenders.len(), rules) {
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
        match fit_sample(&spec, sample, FitOptions { progress: &Headed(&name, options.progress), ..options })
        {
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

/// With two alternatives μ has no effect. Holds it at 1 then, so that the rest of the table can be made, and says
/// whether it did.
fn hold_idle_mu(spec: &mut Spec, sample: &Sample) -> bool {
    let is_idle =
        spec.rule == RuleKind::MuRrm && (0..sample.tasks()).all(|task| sample.available(task).len() < 3);
    if is_idle {
        spec.coefficients.retain(|coefficient| coefficient.name != "mu");
        spec.coefficients
            .push(CoefficientSpec { fixed: vec![Values::at(1.0)], ..CoefficientSpec::new("mu") });
    }
    is_idle
}

/// Refuses models that explain different choices. Each comes with its name and its number of tasks.
fn refuse_different_choices<'a>(mut all: impl Iterator<Item = (&'a str, usize, Observations)>) -> Result<()> {
    let Some((name, tasks, first)) = all.next() else {
        return Err(Error::input("there is no model to compare").with_help("name a model file"));
    };
    let Some((other, other_tasks, _)) = all.find(|(.., other)| !first.are_same(other)) else {
        return Ok(());
    };
    Err(Error::input(format!(
        "{name} ({tasks} tasks) and {other} ({other_tasks} tasks) explain different observations, \
         so their fits cannot be ranked"
    ))
    .with_help("give the files the same data, `keep`, `weight` and availability"))
}

fn fixed_and_mixed(spec: &Spec, sample: &Sample, rules: &[RuleKind]) -> Result<Vec<(String, Spec)>> {
    let mut mixed = spec.clone();
    let logit = spec.with_rule(RuleKind::Rum);
    if !logit.is_mixed() {
        let design = Design::new(&logit, sample)?;
        let coefficients = design.description.coefficients.iter().enumerate();
        let slopes =
            coefficients.filter(|(k, own)| own.role == Role::Utility && !design.constants.contains(k));
        let in_terms =
            |&(k, _): &(usize, _)| design.description.terms.iter().any(|own| own.coefficients.contains(&k));
        let slopes: Vec<&String> = slopes.filter(in_terms).map(|(_, own)| &own.declared).collect();
        for coefficient in mixed.declarations_mut().filter(|coefficient| coefficient.fixed.is_empty()) {
            if slopes.contains(&&coefficient.name) {
                coefficient.distribution = Some(DistributionKind::Normal);
            }
        }
    }
    let mut variants = under_rules("", &without_draws(spec, sample), rules);
    if mixed.is_mixed() {
        variants.extend(under_rules("mixed ", &mixed, rules));
    }
    Ok(variants)
}

/// A model without its spreads. What acts only through a draw, as `s` does in `m + s * z`, is then held at 0.
fn without_draws(spec: &Spec, sample: &Sample) -> Spec {
    /// A step off the start values, after which no coefficient hides another by being 0.
    const OFFSET: f64 = 0.137;
    let mut plain = spec.without_mixing();
    let has_bare_draw = spec.declarations().any(|own| own.fixed.iter().any(|values| values.spread.is_some()));
    let design = has_bare_draw.then(|| Design::new(&plain.with_rule(RuleKind::Rum), sample).ok());
    let Some(design) = design.flatten() else { return plain };
    let description = &design.description;
    let usual = |own: &Parameter| {
        let start = own.start.or(description.coefficient_of(own).neutral).unwrap_or(0.0);
        own.fixed.unwrap_or((start + OFFSET).clamp(own.lower, own.upper))
    };
    let without = |name: &str| {
        let value =
            |own: &Parameter| if description.coefficient_of(own).declared == name { 0.0 } else { usual(own) };
        Integral::at_one_draw(&design, &description.parameters.iter().map(value).collect::<Vec<_>>())
            .log_likelihood
    };
    let whole = without("");
    for own in plain.declarations_mut().filter(|own| own.fixed.is_empty()) {
        let is_in_values = description.parameters.iter().any(|parameter| {
            let coefficient = description.coefficient_of(parameter);
            coefficient.declared == own.name
                && parameter.part == Part::Location
                && usual(parameter) != 0.0
                && matches!(coefficient.role, Role::Utility | Role::Scale)
        });
        if is_in_values && whole.is_finite() && without(&own.name) == whole {
            *own = CoefficientSpec { fixed: vec![Values::at(0.0)], ..CoefficientSpec::new(&own.name) };
        }
    }
    plain
}

/// A model under each rule, with the rule's name after `prefix`.
fn under_rules(prefix: &str, spec: &Spec, rules: &[RuleKind]) -> Vec<(String, Spec)> {
    rules.iter().map(|&rule| (format!("{prefix}{}", rule.name()), spec.with_rule(rule))).collect()
}

impl Comparison {
    /// Ranks named fits that were made earlier.
    ///
    /// # Errors
    /// If there are none, or if they do not explain the same choices.
    pub fn of_fits(fits: Vec<(String, Fit)>) -> Result<Self> {
        let named = || fits.iter().map(|(name, fit)| (name.as_str(), fit));
        refuse_different_choices(named().map(|(name, it)| (name, it.tasks, it.record.observations.clone())))?;
        refuse_different_units(named().map(|(name, it)| (name, it.weight_unit)))?;
        Ok(Self::rank(fits))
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
                fit,
            }
        };
        let models = fits.into_iter().enumerate().map(compared).collect();
        Self { models, tests: Vec::new(), are_variants: Some(false), notes: Vec::new() }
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

    /// Why some fit should not be used, as an error; `Ok` if all converged.
    pub fn ensure_converged(&self) -> Result<()> {
        let failed = || self.models.iter().filter(|model| !model.fit.converged);
        let Some(first) = failed().find_map(|model| model.fit.ensure_converged().err()) else {
            return Ok(());
        };
        let names: Vec<&str> = failed().map(|model| model.name.as_str()).collect();
        Err(Error::estimation(format!("no proper maximum for {}: {}", names.join(", "), first.message()))
            .with_help(first.help().unwrap_or_default()))
    }
}
