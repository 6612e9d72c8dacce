//! Whether regret still wins once utility has its best specification (Hess, Beck and Crastes dit Sourd).
//!
//! A logit that lacks a curve or a random coefficient loses to regret, which can mimic some of both. So each rule's best
//! model is traced through three stages, and the last are tested against each other.

use super::file::Transform;
use super::finalists::Measured;
use super::refit::Refit;
use super::result::{RuleComparison, RuleStages};
use super::screen::Evaluator;
use super::space::{Bond, Form, Specification, Term, Tier};
use super::strategy::Trial;
use crate::analysis::Vuong;
use crate::analysis::evidence::Evidence;
use crate::spec::{Keyword, RuleKind};

/// A lead is clear if its one-sided p-value is below this.
const CLEAR: f64 = 0.05;

fn is_straight(term: &Term) -> bool {
    term.form == Form::LINEAR || term.is(Transform::Dummies)
}

impl Evaluator {
    /// The comparison of the best model under each rule, if those are of utility and of regret.
    pub(super) fn compare_rules(
        &self,
        best: &[(&Trial, Refit)],
        screened: &[Measured],
    ) -> Option<RuleComparison> {
        let is_utility = |position: &usize| best[*position].0.specification.rule == RuleKind::Rum;
        let criterion = |position: usize| best[position].1.figures().loss(self.settings.criterion());
        let utility = (0..best.len()).find(is_utility)?;
        let regret = (0..best.len())
            .filter(|one| !is_utility(one))
            .min_by(|&a, &b| criterion(a).total_cmp(&criterion(b)))?;
        let stages: Vec<RuleStages> =
            (0..best.len()).map(|one| self.stages(best[one].0, criterion(one), screened)).collect();
        let [first, second] = [regret, utility].map(|one| {
            let Refit { fit, spec, .. } = &best[one].1;
            Evidence {
                name: &fit.rule,
                fit,
                spec: spec.clone(),
                sample: &self.split.training,
                persons: &fit.person_log_likelihoods,
            }
        });
        let (vuong, gain) = (Vuong::new(&first, &second).ok(), criterion(utility) - criterion(regret));
        let is_clear = vuong.as_ref().is_some_and(|test| {
            test.corrected_statistic * gain > 0.0 && test.corrected_p_value / 2.0 < CLEAR
        });
        let sentence = self.sentence([&stages[utility], &stages[regret]], is_clear, vuong.as_ref());
        let winner = stages[if gain > 0.0 { regret } else { utility }].rule.clone();
        Some(RuleComparison { winner, is_clear, gain, vuong, stages, sentence })
    }

    /// The search spends little on stages that it has left behind, so the best model is also fitted without its later ones.
    fn stages(&self, best: &Trial, criterion: f64, screened: &[Measured]) -> RuleStages {
        let own = &best.specification;
        let lowest = |stripped: Option<Specification>, is_of_stage: &dyn Fn(&Specification) -> bool| {
            let is_rival = |other: &Specification| {
                other.rule == own.rule && other.tier() < Tier::Mixed && is_of_stage(other)
            };
            let known = screened
                .iter()
                .filter(|model| is_rival(&model.trial.specification))
                .map(|model| model.criterion);
            let fitted = stripped.filter(is_rival).and_then(|one| {
                self.screen_alone(best, one, None, &crate::Silent).ok()?.criterion(&self.settings)
            });
            known.chain(fitted).min_by(f64::total_cmp)
        };
        let mut unmixed = own.edited(|_, term| Some(term.distributed(None)));
        unmixed.other_classes.clear();
        unmixed.groupings.retain(|grouping| grouping.bond == Bond::Nest);
        let linear =
            lowest(self.space.settle(self.straightened(&unmixed)), &|one| one.terms.iter().all(is_straight));
        let shaped =
            lowest(self.space.settle(unmixed), &|_| true).into_iter().chain(linear).min_by(f64::total_cmp);
        RuleStages { rule: own.rule.name().to_owned(), linear, shaped, best: criterion }
    }

    /// The same with a line, or dummies, wherever it has a shape.
    fn straightened(&self, from: &Specification) -> Specification {
        let mut terms: Vec<Term> = from.terms.iter().filter(|term| is_straight(term)).cloned().collect();
        for term in from.terms.iter().filter(|term| !is_straight(term)) {
            let is_category = self.space.candidates[term.candidate].is_category();
            let line =
                term.formed(Form::whole(if is_category { Transform::Dummies } else { Transform::Linear }));
            let is_free = |a: &usize| {
                !terms.iter().any(|other| other.candidate == term.candidate && other.alternatives.contains(a))
            };
            let free: Vec<usize> = term.alternatives.iter().copied().filter(is_free).collect();
            terms.extend((!free.is_empty()).then(|| line.placed(free)));
        }
        from.with_terms(terms)
    }

    fn sentence(&self, [utility, regret]: [&RuleStages; 2], is_clear: bool, vuong: Option<&Vuong>) -> String {
        let gain = utility.best - regret.best;
        let verdict = match (gain > 0.0, is_clear) {
            (true, true) => "Regret wins even when utility has its best specification",
            (true, false) => "Regret leads when utility has its best specification, but not clearly",
            (false, true) => "Utility wins once it has its best specification",
            (false, false) => "Regret does not win once utility has its best specification",
        };
        let steps = [
            ("shapes", utility.linear.zip(utility.shaped)),
            ("mixing", utility.shaped.zip(Some(utility.best))),
        ];
        let gained = |(what, step): (&str, Option<(f64, f64)>)| {
            step.map(|(before, after)| format!("{what} gained {:.1}, ", (before - after).max(0.0)))
        };
        let steps: String = steps.into_iter().filter_map(gained).collect();
        let test = vuong.map_or("the two predict alike".to_owned(), |test| {
            let p = test.corrected_p_value / 2.0;
            format!(
                "Vuong's z = {:.1}, p {}",
                test.corrected_statistic,
                if p < 0.001 { "< 0.001".to_owned() } else { format!("= {p:.3}") }
            )
        });
        let (criterion, and) =
            (self.settings.criterion().label(), if steps.is_empty() { "" } else { "and " });
        let did = if gain > 0.0 { "gained" } else { "lost" };
        format!("{verdict}: in {criterion}, {steps}{and}{} {did} {:.1} ({test}).", regret.rule, gain.abs())
    }
}
