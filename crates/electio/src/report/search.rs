//! The tables and sentences that describe a search, and its text for a terminal.

use std::fmt;

use super::grid::{Cell, Grid};
use crate::search::{Ending, Member, Objective, SearchResult};
use crate::spec::Keyword;

/// A decision that the recommended model does not make is listed if this share of the near-best models does.
const NOTABLE_SHARE: f64 = 0.1;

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

    /// The front and the benchmarks, with their measures.
    pub fn front_table(&self) -> Grid {
        let shows_aic = self.objectives.contains(&Objective::Aic);
        Grid::of_records(self.front.iter().chain(&self.benchmarks).map(|member| {
            let (scored, figures) = (&member.scored, &member.scored.figures);
            let remark = match scored.number {
                0 => Cell::from("benchmark"),
                number if number == self.recommended.scored.number => Cell::from("recommended"),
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

    /// The recommended model's decisions and other common ones, with their share of the near-best models.
    pub fn decisions_table(&self) -> Grid {
        let mut grid = Grid::new(["decision", "share", "recommended"]);
        for decision in self.decisions.iter().filter(|one| one.recommended || one.share >= NOTABLE_SHARE) {
            let made = if decision.recommended { "yes" } else { "no" };
            grid.push_named(&[&decision.name], [Cell::percent(decision.share), Cell::from(made)]);
        }
        grid
    }

    /// What [`Self::decisions_table`] counts.
    pub fn decisions_caption(&self) -> String {
        let criterion = Objective::criterion(&self.objectives).label();
        let models =
            if self.near_best == 1 { "only model".to_owned() } else { format!("{} models", self.near_best) };
        format!("Decisions of the {models} within {} of the best {criterion}", Self::NEAR_BEST)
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
        writeln!(
            out,
            "Recommended: {}\n{}\n",
            self.recommended.model,
            paragraph(&self.recommended.scored.specification)
        )?;
        for grid in [self.fit.estimates_table(), self.fit.implied_table()] {
            if !grid.rows.is_empty() {
                writeln!(out, "{}", grid.to_text())?;
            }
        }
        if !self.decisions.is_empty() {
            writeln!(out, "{}\n\n{}", self.decisions_caption(), self.decisions_table().to_text())?;
        }
        let findings = self.fit.findings.iter().map(|finding| format!("{}.", finding.message));
        findings.chain(self.notes.iter().cloned()).try_for_each(|note| writeln!(out, "{}", paragraph(&note)))
    }
}
