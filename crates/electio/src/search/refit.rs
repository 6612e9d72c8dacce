//! Fits at full accuracy, through the ordinary `estimate`, from the very text of the model file that is saved.

use std::path::{Component, Path, PathBuf};

use electio_table::Table;

use super::result::{Figures, Kind, Member, Pooled, Scored};
use super::screen::Evaluator;
use super::space::{Estimates, Specification, Term};
use super::split::{HeldOut, Split};
use super::strategy::Trial;
use crate::design::{Design, Sample, SampleOptions};
use crate::error::{Error, Result};
use crate::fit::{Fit, FitOptions, estimate};
use crate::progress::Progress;
use crate::spec::Spec;

/// A model at full accuracy.
#[derive(Clone, Debug)]
pub struct Refit {
    pub member: Member,
    pub spec: Spec,
    pub fit: Fit,
    pub validation: Option<HeldOut>,
    /// Its estimates term by term, unless it is a benchmark.
    pub estimates: Estimates,
}

impl Refit {
    /// It has no file until it is [named](Self::named).
    fn new(evaluator: &Evaluator, spec: Spec, progress: &dyn Progress) -> Result<Self> {
        let Split { training, validation, .. } = &evaluator.split;
        let (model_text, spec, fit) = fit_as_saved(spec, training.table(), progress)?;
        let validation = validation.as_ref().map(|sample| HeldOut::exact(&spec, &fit, sample)).transpose()?;
        let is_correlated = fit.record.description.instances.iter().any(|own| own.spread.len() > 1);
        let kind = match (fit.mixed, is_correlated) {
            (false, _) if spec.classes.len() > 1 => Kind::Classes,
            (false, _) => Kind::Fixed,
            (true, false) => Kind::Mixed,
            (true, true) => Kind::Correlated,
        };
        let figures =
            Figures::new(fit.log_likelihood, fit.estimated_parameters, training, validation.as_ref());
        let member = Member {
            model: String::new(),
            scored: Scored { number: 0, figures, kind, rule: fit.rule.clone(), specification: String::new() },
            simulation_error: fit.simulation_error,
            mae_error: validation.as_ref().map(|held_out| held_out.shares.mae_error),
            test_mae: None,
            test_log_likelihood: None,
            model_text,
        };
        Ok(Self { member, spec, fit, validation, estimates: Estimates::default() })
    }

    pub fn figures(&self) -> &Figures {
        &self.member.scored.figures
    }

    /// Adds the measures of the test people, if there are any.
    pub fn score_test(&mut self, split: &Split) -> Result<()> {
        let Some(test) = &split.test else { return Ok(()) };
        let held_out = HeldOut::exact(&self.spec, &self.fit, test)?;
        (self.member.test_mae, self.member.test_log_likelihood) =
            (Some(held_out.shares.mae), Some(held_out.log_likelihood));
        Ok(())
    }

    /// `title` heads the model file, which is saved as `file`.
    fn named(mut self, file: String, title: &str) -> Self {
        self.member.model_text.insert_str(0, &format!("# {}\n\n", title.replace(char::is_control, " ")));
        self.member.model = file;
        self
    }

    /// The refit of a trial as the member of the front with this number.
    pub fn numbered(mut self, number: usize) -> Self {
        self.member.scored.number = number;
        let title = format!("Model {number} of a search, on its training people.");
        self.named(format!("models/model-{number}.toml"), &title)
    }

    /// The benchmark in position `index` of the search file's list.
    pub fn benchmark(
        evaluator: &Evaluator,
        index: usize,
        path: &Path,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let spec = evaluator.split.adopt(path)?;
        // Mistakes should point at the user's own file.
        Design::new(&spec, &evaluator.split.training)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (file, title) =
            (format!("models/benchmark-{}.toml", index + 1), format!("{name}, on the training people."));
        let mut refit = Self::new(evaluator, spec, progress)?.named(file, &title);
        refit.member.scored.specification = name.into_owned();
        Ok(refit)
    }

    /// The refit of a trial and, if it has spreads that do nothing and may go, the specification without them.
    pub fn of_trial(
        evaluator: &Evaluator,
        trial: &Trial,
        progress: &dyn Progress,
    ) -> Result<(Self, Option<Specification>)> {
        let (space, specification) = (&evaluator.space, &trial.specification);
        let mut spec = space.model(specification, trial.score().map(|score| &score.estimates));
        let design = evaluator.design(&mut spec)?;
        let mut refit = Self::new(evaluator, spec, progress)?;
        refit.estimates = signed_estimates(evaluator, specification, &design, &refit.fit)?;
        let places = space.places(specification, &design);
        refit.member.scored.specification = space.describe(specification);
        let is_idle = |t: usize, term: &Term| {
            space.candidates[term.candidate].distributions.contains(&None)
                && refit.is_near_zero(&places[t].spread)
        };
        let plain = specification
            .edited(|t, term| Some(if is_idle(t, term) { term.distributed(None) } else { term.clone() }));
        let simpler = space.settle(plain).filter(|plain| plain != specification);
        Ok((refit, simpler))
    }

    /// The same model, which is that of `specification`, on everyone but the test people.
    pub fn pooled(
        &self,
        evaluator: &Evaluator,
        specification: &Specification,
        progress: &dyn Progress,
    ) -> Result<(Pooled, Fit, Estimates)> {
        let mut spec = evaluator.space.model(specification, Some(&self.estimates));
        // Regret may have found nothing to compare.
        evaluator.design(&mut spec)?;
        spec.data.keep.clone_from(&evaluator.split.pooled_keep);
        let table = evaluator.split.training.table();
        let (text, spec, fit) = fit_as_saved(spec, table, progress)?;
        let design = Design::new(&spec, &Sample::new(&spec.data, table, &SampleOptions::default())?)?;
        let estimates = signed_estimates(evaluator, specification, &design, &fit)?;
        let test = evaluator.split.test.as_ref().map(|test| HeldOut::exact(&spec, &fit, test)).transpose()?;
        let pooled = Pooled {
            test_mae: test.as_ref().map(|held_out| held_out.shares.mae),
            test_log_likelihood: test.map(|held_out| held_out.log_likelihood),
            model_text: format!(
                "# Model {} of a search, on its training and validation people.\n\n{text}",
                self.member.scored.number
            ),
        };
        Ok((pooled, fit, estimates))
    }

    /// Whether each of these parameters is within a standard error of 0, which no criterion pays for.
    fn is_near_zero(&self, parameters: &[usize]) -> bool {
        let solution = &self.fit.solution;
        let variance = |p: usize| solution.covariance.get(p).map_or(0.0, |row| row[p]);
        parameters.iter().all(|&p| solution.values[p].powi(2) <= variance(p))
    }
}

/// The text of a model file, what that text reads as, and its converged fit.
fn fit_as_saved(mut spec: Spec, table: &Table, progress: &dyn Progress) -> Result<(String, Spec, Fit)> {
    let joined = spec.data.joins.iter_mut().map(|join| &mut join.path);
    for path in joined.chain([&mut spec.data.path]) {
        *path = path.take().map(|path| tidy(&path).unwrap_or(path));
    }
    let text = spec.to_toml();
    let spec = Spec::parse(&text, "a model of the search", "")?;
    let fit = estimate(&spec, table, FitOptions { progress, ..FitOptions::default() })?;
    fit.ensure_converged()?;
    Ok((text, spec, fit))
}

/// The estimates of a fit, if they have their declared signs.
fn signed_estimates(
    evaluator: &Evaluator,
    specification: &Specification,
    design: &Design,
    fit: &Fit,
) -> Result<Estimates> {
    let (places, theta) = (evaluator.space.places(specification, design), &fit.solution.values);
    if specification
        .terms
        .iter()
        .zip(&places)
        .any(|(term, place)| evaluator.has_wrong_sign(term, place, design, theta))
    {
        return Err(Error::estimation("the data take a coefficient against its declared sign"));
    }
    Ok(evaluator.space.estimates(specification, design, theta))
}

/// An absolute path without `..`, so that it outlives the folders that it went through.
fn tidy(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let has_detour = path.components().any(|part| part == Component::ParentDir);
    if has_detour { path.canonicalize().ok() } else { Some(path) }
}
