//! The tables and sentences that describe a search, and its text for a terminal.

use std::fmt;

use super::grid::{Cell, Grid};
use crate::search::{Decision, Effect, Ending, Member, Objective, SearchResult};
use crate::spec::Keyword;

/// A decision that the recommended model does not make is listed if this share of the near-best models does.
const NOTABLE_SHARE: f64 = 0.1;
/// A terminal shows at most this many decisions: those on which the near-best models are most divided.
const MOST_SHOWN: usize = 12;

impl SearchResult {
    /// What was done, in a few sentences.
    pub fn overview(&self) -> Vec<String> {
        let ending = match self.ending {
            Ending::Time => "the time was up",
            Ending::Models => "the number of models was reached",
            Ending::Settled => "the front no longer improved",
            Ending::Exhausted => "every specification had been tried",
            Ending::Interrupted => "it was interrupted; the same command resumes it",
        };
        let list = |counts: &[(usize, &str)]| {
            let parts =
                counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
            parts.collect::<Vec<_>>().join(", ")
        };
        let (dropped, persons) = (self.models_dropped, self.persons);
        let others = list(&[
            (dropped.hopeless, "given up as hopeless"),
            (dropped.unidentified, "not identified"),
            (dropped.wrong_sign, "wrongly signed"),
            (self.models_failed, "failed"),
        ]);
        let mut lines = vec![format!(
            "{} models estimated in {:.1} s, until {ending}.",
            self.models_estimated, self.seconds
        )];
        lines.extend((!others.is_empty()).then(|| format!("Besides those: {others}.")));
        lines.extend(
            (self.models_resumed > 0).then(|| format!("{} fits came from the journal.", self.models_resumed)),
        );
        let parts =
            [(persons.training, "training"), (persons.validation, "validation"), (persons.test, "test")];
        lines.push(format!("People: {}.", list(&parts)));
        lines
    }

    /// The front, any other model that is the best of its rule, and the benchmarks.
    pub(super) fn members(&self) -> impl Iterator<Item = &Member> {
        let others =
            self.rules.iter().filter(|own| self.front.iter().all(|member| member.model != own.model));
        self.front.iter().chain(others).chain(&self.benchmarks)
    }

    /// The front, the best under each rule and the benchmarks, with their measures.
    pub fn front_table(&self) -> Grid {
        let shows_aic = self.objectives.contains(&Objective::Aic);
        Grid::of_records(self.members().map(|member| {
            let (scored, figures) = (&member.scored, &member.scored.figures);
            let remark = match scored.number {
                0 => Cell::from("benchmark"),
                number if number == self.recommended.scored.number => Cell::from("recommended"),
                _ if !self.front.contains(member) => Cell::from("best of its rule"),
                _ => Cell::Empty,
            };
            [
                ("model", Cell::from(member.label())),
                ("kind", Cell::from(scored.kind.name())),
                ("rule", Cell::from(scored.rule.as_str())),
                ("parameters", Cell::count(figures.parameters)),
                ("log-lik.", Cell::decimals(figures.log_likelihood, 1)),
                ("BIC", Cell::decimals(figures.bic, 1)),
                ("AIC", Cell::decimals(shows_aic.then_some(figures.aic), 1)),
                ("MAE", Cell::decimals(figures.mae, 2)),
                ("valid. log-lik.", Cell::decimals(figures.validation_log_likelihood, 1)),
                ("test MAE", Cell::decimals(member.test_mae, 2)),
                ("test log-lik.", Cell::decimals(member.test_log_likelihood, 1)),
                ("", remark),
            ]
        }))
    }

    /// The best criterion under each rule, as more is allowed.
    pub fn rules_table(&self) -> Grid {
        Grid::of_records(self.rule_comparison.iter().flat_map(|own| &own.stages).map(|stages| {
            [
                ("rule", Cell::from(&stages.rule)),
                ("linear", Cell::decimals(stages.linear, 1)),
                ("with shapes", Cell::decimals(stages.shaped, 1)),
                ("with mixing", Cell::decimals(stages.best, 1)),
            ]
        }))
    }

    /// The estimates of the recommended model by variable. A result of an earlier release has no such rows.
    pub fn effects_table(&self) -> Grid {
        let row = |effect: &Effect| {
            let estimate = self.fit.parameter(&effect.parameter)?;
            let text = |text: &str| if text.is_empty() { Cell::Empty } else { Cell::from(text) };
            Some([
                ("variable", self.labelled(&effect.variable)),
                ("alternatives", text(&effect.alternatives)),
                ("form", text(&effect.form)),
                ("class", text(effect.class.as_deref().unwrap_or_default())),
                ("estimate", Cell::significant(estimate.estimate)),
                ("robust error", Cell::significant(estimate.robust_std_error)),
                ("robust t", Cell::decimals(estimate.t_ratio, 2)),
            ])
        };
        Grid::of_records(self.effects.iter().filter_map(row))
    }

    /// Whom the recommended model's estimates are from.
    pub fn fitted_to(&self) -> String {
        let Some(refit) = &self.refit else {
            return format!("Estimated on the {} training people.", self.fit.persons);
        };
        let test = refit
            .test_log_likelihood
            .map(|value| format!(" The test people then have a log-likelihood of {value:.1}."));
        format!(
            "Estimated anew on all {} training and validation people.{}",
            self.fit.persons,
            test.unwrap_or_default()
        )
    }

    /// The recommended model's decisions and other common ones, with their share of the near-best models.
    pub fn decisions_table(&self) -> Grid {
        self.table_of(self.decisions.iter().filter(|one| one.recommended || one.share >= NOTABLE_SHARE))
    }

    /// The same for the few on which those models are most divided.
    fn open_decisions_table(&self) -> Grid {
        let mut open: Vec<&Decision> =
            self.decisions.iter().filter(|one| (one.share - 0.5).abs() <= 0.5 - NOTABLE_SHARE).collect();
        open.sort_by(|a, b| (a.share - 0.5).abs().total_cmp(&(b.share - 0.5).abs()));
        open.truncate(MOST_SHOWN);
        open.sort_by(|a, b| b.share.total_cmp(&a.share));
        self.table_of(open.into_iter())
    }

    /// What [`Self::decisions_table`] counts.
    pub fn decisions_caption(&self) -> String {
        format!("Decisions of the {}", self.near_best_text())
    }

    pub(super) fn near_best_text(&self) -> String {
        let criterion = Objective::criterion(&self.objectives).label();
        let models =
            if self.near_best == 1 { "one model".to_owned() } else { format!("{} models", self.near_best) };
        format!("{models} within {} of the best {criterion}", Self::NEAR_BEST)
    }

    /// A variable, or a decision that starts with one, with its label.
    pub(super) fn labelled(&self, text: &str) -> Cell {
        let label = self.labels.iter().find_map(|(name, label)| {
            let rest =
                text.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with([':', '[']))?;
            Some(format!("{label}{rest}"))
        });
        Cell::named(text, label.as_deref().unwrap_or(text))
    }

    fn table_of<'a>(&self, decisions: impl Iterator<Item = &'a Decision>) -> Grid {
        let mut grid = Grid::new(["decision", "share", "recommended"]);
        for decision in decisions {
            let made = if decision.recommended { "yes" } else { "no" };
            grid.push([self.labelled(&decision.name), Cell::percent(decision.share), Cell::from(made)]);
        }
        grid
    }
}

impl Member {
    /// Its number or, for a benchmark, the name of its file.
    pub fn label(&self) -> String {
        if self.scored.number == 0 {
            self.scored.specification.clone()
        } else {
            self.scored.number.to_string()
        }
    }
}

/// Text broken into lines that fit a terminal. A control character in a user's label could move the cursor.
fn paragraph(text: &str) -> String {
    let mut lines = vec![String::new()];
    for word in text.split(|c: char| c == ' ' || c.is_control()) {
        match lines.last_mut() {
            Some(line) if line.is_empty() => line.push_str(word),
            Some(line) if line.chars().count() + word.chars().count() < 100 => *line += &format!(" {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}

impl fmt::Display for SearchResult {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}\n", self.overview().join("\n"))?;
        writeln!(out, "{}", self.front_table().to_text())?;
        writeln!(out, "{}\n", paragraph(&self.reason))?;
        if let Some(comparison) = &self.rule_comparison {
            writeln!(out, "{}\n\n{}", paragraph(&comparison.sentence), self.rules_table().to_text())?;
        }
        let Member { model, scored, .. } = &self.recommended;
        writeln!(
            out,
            "Recommended: {model}\n{}\n\n{}\n",
            paragraph(&scored.specification),
            self.fitted_to()
        )?;
        let estimates =
            if self.effects.is_empty() { self.fit.estimates_table() } else { self.effects_table() };
        for grid in [estimates, self.fit.implied_table(), self.fit.classes_table()] {
            if !grid.rows.is_empty() {
                writeln!(out, "{}", grid.to_text())?;
            }
        }
        let open = self.open_decisions_table();
        if !open.rows.is_empty() {
            writeln!(out, "{}, where they differ most\n\n{}", self.decisions_caption(), open.to_text())?;
        }
        let findings = self.fit.findings.iter().map(|finding| format!("{}.", finding.message));
        findings.chain(self.notes.iter().cloned()).try_for_each(|note| writeln!(out, "{}", paragraph(&note)))
    }
}
