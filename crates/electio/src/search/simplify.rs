//! Checks a model against the simpler ones beside it.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::screen::{Evaluator, Job, Prospect, Wanted};
use super::space::{Specification, key};
use super::strategy::{CEILING_MARGIN, Trial};
use crate::error::Result;
use crate::progress::Progress;

/// A simplification is not fitted if its Wald statistic is this many times what its parameters cost. The
/// statistic overstates the likelihood ratio: a little for a coefficient, and fourfold for a spread near 0.
const WALD_MARGIN: f64 = 1.5;
const WALD_MARGIN_OF_SPREADS: f64 = 4.0;
/// A criterion that is lower by less than this is no evidence to speak of.
const CLEAR_GAIN: f64 = 2.0;

impl Evaluator {
    /// The specifications with fewer parameters that may fit about as well as a trial: the boldest first, and then
    /// its neighbours by their expected criterion.
    fn simplifications(&self, trial: &Trial) -> Vec<Specification> {
        let (space, from) = (&self.space, &trial.specification);
        let saved = |to: &Specification| space.parameters(from) as f64 - space.parameters(to) as f64;
        let tested = |(change, gain): Prospect| {
            let to = space.apply(from, &change)?;
            let (wald, cost) = (gain.map(|gain| -2.0 * gain), self.penalty() * saved(&to));
            let margin =
                if to.dimensions() < from.dimensions() { WALD_MARGIN_OF_SPREADS } else { WALD_MARGIN };
            (wald.unwrap_or(0.0) < margin * cost).then_some((wald.map_or(0.0, |wald| wald - cost), to))
        };
        let prospects = trial.score().map(|score| {
            [self.term_prospects(from, score, Wanted::Simpler), self.structural_prospects(from, score)]
        });
        let mut near: Vec<_> = prospects.into_iter().flatten().flatten().filter_map(tested).collect();
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        let pruned = trial.outcome.as_ref().and_then(|outcome| outcome.pruned.clone());
        let bold = space.constants_alone(from).into_iter().filter_map(|one| space.settle(one)).chain(pruned);
        let mut listed = HashSet::new();
        let all = bold.chain(near.into_iter().map(|(_, to)| to));
        all.filter(|to| saved(to) > 0.0 && listed.insert(key(to))).collect()
    }

    /// The first simplification of a trial that `is_better` accepts. Those that `known` has are not screened again.
    pub(super) fn find_simpler(
        &self,
        trial: &Trial,
        known: &HashMap<u64, &Trial>,
        is_better: impl Fn(&Trial) -> bool + Sync,
        progress: &dyn Progress,
    ) -> Result<Option<Trial>> {
        let attempt = |simpler: Specification| {
            let screened = known
                .get(&key(&simpler))
                .copied()
                .cloned()
                .map_or_else(|| self.screen_from(trial, simpler, progress), Ok);
            screened.map(|other| (other.score().is_some() && is_better(&other)).then_some(other)).transpose()
        };
        self.simplifications(trial).into_par_iter().find_map_first(attempt).transpose()
    }

    /// Screens a specification as a step from `parent`.
    pub(super) fn screen_from(
        &self,
        parent: &Trial,
        specification: Specification,
        progress: &dyn Progress,
    ) -> Result<Trial> {
        self.screen_alone(
            parent,
            specification,
            parent.criterion(&self.settings).map(|own| own + CEILING_MARGIN),
            progress,
        )
    }

    /// The same, given up only if it cannot get below `ceiling`.
    pub(super) fn screen_alone(
        &self,
        parent: &Trial,
        specification: Specification,
        ceiling: Option<f64>,
        progress: &dyn Progress,
    ) -> Result<Trial> {
        let rival = parent.criterion(&self.settings);
        let job = Job { number: 0, specification, parent: parent.as_parent(), ceiling, rival };
        let outcome = Some(self.run(&job, progress)?);
        Ok(Trial { specification: job.specification, parent: None, seen: 0, is_restart: false, outcome })
    }

    /// The criterion of constants alone, if `best`, whose own is `loss`, is no clear gain on them.
    /// `null_log_likelihood` is that of having no constants either, with one person's weight as 1.
    pub(super) fn unbeaten_constants(
        &self,
        best: &Trial,
        loss: f64,
        null_log_likelihood: f64,
    ) -> Option<f64> {
        let from = &best.specification;
        let screened = |to| self.screen_from(best, to, &crate::Silent).ok()?.criterion(&self.settings);
        let options = self.space.constants_alone(from);
        let criteria: Vec<_> = options.iter().cloned().map(screened).collect();
        let lowest = criteria.iter().flatten().copied().fold(-2.0 * null_log_likelihood, f64::min);
        // A candidate that never changes sign can stand in for a missing constant, so it must also pay beside all.
        let only_stands_in = || {
            let (all, to_beat) = (options.last()?, (*criteria.last()?)? - CLEAR_GAIN);
            let with_all = self.space.settle(from.with_gene(0, all.terms.clone()))?;
            let added = self.space.parameters(&with_all).checked_sub(self.space.parameters(from))?;
            let is_open = added > 0
                && with_all.dimensions() == from.dimensions()
                && loss + self.penalty() * added as f64 > to_beat;
            Some(is_open && screened(with_all)? > to_beat)
        };
        (loss > lowest - CLEAR_GAIN || only_stands_in() == Some(true)).then_some(lowest)
    }
}
