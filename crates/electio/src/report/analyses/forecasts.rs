//! Predictions, elasticities and results for each person.

use std::fmt;

use super::{ERRORS, Tabulated, answer_scores, cells, log_likelihood_text, page, percent, sample_text};
use crate::analysis::{Elasticities, Individuals, Person, Prediction, Quantity};
use crate::report::{Cell, Grid, significant};

impl Tabulated for Prediction {
    fn paper_tables(&self) -> Vec<(&'static str, Grid)> {
        let Some(market) = &self.market else {
            let outcomes = (!self.alternatives.is_empty() && !self.outcomes.is_empty())
                .then(|| ("outcomes", self.outcomes_table()));
            return [("main", self.table())].into_iter().chain(outcomes).collect();
        };
        let sweep = market.sweep.iter().map(|sweep| ("sweep", sweep.table(market.by.is_some())));
        [("shares", market.table(&self.alternatives, false))].into_iter().chain(sweep).collect()
    }

    fn table(&self) -> Grid {
        if let Some(market) = &self.market {
            return market.table(&self.alternatives, true);
        }
        if self.alternatives.is_empty() {
            return self.outcomes_table();
        }
        let first: &[&str] =
            if self.scenario.is_some() { &["base", "scenario", "change"] } else { &["observed", "share"] };
        let mut grid = Grid::new([&["alternative"], first, &ERRORS].concat());
        for own in &self.alternatives {
            let (before, last) = match own.base.zip(own.change) {
                Some((base, change)) => (vec![Some(base.estimate), Some(own.share.estimate)], change),
                None => (vec![own.observed], own.share),
            };
            grid.push_named(&[&own.name], before.into_iter().map(percent).chain(cells(&last, percent)));
        }
        grid.without_empty_columns()
    }
}

impl Prediction {
    fn outcomes_table(&self) -> Grid {
        let first: &[&str] = if self.scenario.is_some() {
            &["base", "scenario", "change"]
        } else {
            &["observed", "predicted"]
        };
        let mut grid = Grid::new([&["outcome", "level"], first, &ERRORS].concat());
        for own in &self.outcomes {
            let (before, last) = match own.base.zip(own.change) {
                Some((base, change)) => (vec![Some(base.estimate), Some(own.predicted.estimate)], change),
                None => (vec![own.observed], own.predicted),
            };
            let cell: fn(Option<f64>) -> Cell = if own.level.is_some() { percent } else { Cell::significant };
            let names = [own.outcome.as_str(), own.level.as_deref().unwrap_or("mean")];
            grid.push_named(&names, before.into_iter().map(cell).chain(cells(&last, cell)));
        }
        grid.without_empty_columns()
    }
}

fn interval_text(value: &Quantity) -> String {
    let interval = value
        .lower
        .zip(value.upper)
        .map(|(lower, upper)| format!(" (95% interval {} to {})", significant(lower), significant(upper)));
    significant(value.estimate) + &interval.unwrap_or_default()
}

impl fmt::Display for Prediction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(market) = &self.market {
            return market.write(out, self);
        }
        let given = if self.conditional { ", given each person's earlier choices" } else { "" };
        let what = if self.alternatives.is_empty() { "Answers" } else { "Market shares" };
        let mut title = format!("{what} in {}{given}", sample_text(self.tasks, self.persons));
        let mut lines = Vec::new();
        if let Some(scenario) = &self.scenario {
            let withdrawn = scenario.withdraw.iter().map(|name| format!("{name} is withdrawn"));
            let replaced = scenario.replaced.iter().map(|[name, source]| format!("{name} from {source}"));
            let changes: Vec<String> =
                replaced.chain(scenario.set.iter().cloned()).chain(withdrawn).collect();
            title += &format!("\nScenario: {}", changes.join("; "));
            lines.push(
                "The change in a share, its error and its interval are in percentage points.".to_owned(),
            );
        }
        if let Some(score) = &self.score {
            let of = if self.alternatives.is_empty() || self.outcomes.is_empty() {
                ""
            } else {
                ", of the choices alone"
            };
            lines.push(format!(
                "Log-likelihood  {}{of}",
                log_likelihood_text(score.log_likelihood, score.simulation_error)
            ));
        }
        if let Some(score) = self.score.as_ref().filter(|_| !self.alternatives.is_empty()) {
            let error = score.mae_std_error.map(|error| format!(" (s.e. {error:.2})")).unwrap_or_default();
            lines.push(format!("MAE of shares   {:.2} points{error}", score.mae));
            lines.push(format!("Hit rate        {:.1}%", 100.0 * score.hit_rate));
        }
        if let Some(surplus) = &self.surplus {
            let (measure, value) = match &surplus.change {
                Some(change) => ("Change in consumer surplus for each task", change),
                None => ("Consumer surplus for each task, up to a constant", &surplus.level),
            };
            lines.push(format!("{measure}: {}", interval_text(value)));
            lines.push(format!(
                "It is in the units of all that `{}` multiplies, with any divisor.",
                surplus.coefficient
            ));
        }
        page(out, &title, self.table(), lines.iter().chain(&self.notes))?;
        let scores = self.score.iter().filter(|_| self.alternatives.is_empty()).map(answer_scores);
        let further = self.paper_tables().into_iter().skip(1).map(|(_, grid)| grid).chain(scores);
        further.into_iter().try_for_each(|grid| write!(out, "\n{}", grid.to_text()))
    }
}

impl Tabulated for Elasticities {
    fn table(&self) -> Grid {
        let (first, last) =
            (["column", "of", "share of", "kind", "elasticity"], ["marginal effect", "its robust s.e."]);
        let mut grid = Grid::new([&first[..], &ERRORS, &last].concat());
        for effect in &self.effects {
            let of = effect.of.as_ref().map_or(Cell::Empty, Cell::from);
            let kind = match (effect.direct, &effect.outcome) {
                (true, _) => "direct",
                (false, None) => "cross",
                (false, Some(_)) => "indirect",
            };
            let figure =
                effect.outcome.iter().chain([&effect.alternative]).cloned().collect::<Vec<_>>().join(": ");
            let labels = [Cell::from(&effect.column), of, figure.into(), kind.into()];
            let marginal = cells(&effect.marginal_effect, Cell::significant).into_iter().take(2);
            let elasticity = cells(&effect.elasticity, |value| Cell::decimals(value, 3));
            grid.push(labels.into_iter().chain(elasticity).chain(marginal));
        }
        grid.without_empty_columns()
    }
}

impl fmt::Display for Elasticities {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = if self.effects.iter().any(|own| own.outcome.is_some()) {
            "shares and means"
        } else {
            "market shares"
        };
        let title =
            format!("Elasticities of {what}, and their change (as a fraction) for each unit of a column");
        page(out, &title, self.table(), &self.notes)
    }
}

/// The name and the value of each of a person's conditional figures.
fn conditionals(person: &Person, with_sds: bool) -> impl Iterator<Item = (String, Option<f64>)> {
    let groups = [("probability", &person.classes), ("mean", &person.means)];
    let groups = groups.into_iter().chain(with_sds.then_some(("sd", &person.sds)));
    groups.flat_map(|(kind, group)| group.iter().map(move |(name, x)| (format!("{name}.{kind}"), x.as_f64())))
}

fn people_table(people: &[Person], with_sds: bool) -> Grid {
    let mut grid = Grid::new(["person", "tasks", "log-likelihood", "mean probability"]);
    if let Some(first) = people.first() {
        grid.header.extend(conditionals(first, with_sds).map(|(name, _)| name));
    }
    for person in people {
        let fit = [
            Cell::count(person.tasks),
            Cell::decimals(person.log_likelihood, 2),
            Cell::decimals(person.mean_probability, 3),
        ];
        let values = conditionals(person, with_sds).map(|(_, value)| Cell::significant(value));
        grid.push_named(&[&person.id], fit.into_iter().chain(values));
    }
    grid
}

impl Tabulated for Individuals {
    fn table(&self) -> Grid {
        people_table(&self.people, true)
    }
}

impl fmt::Display for Individuals {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = format!(
            "The {} worst-fitting of {} people, given their own choices",
            self.worst.len(),
            self.people.len()
        );
        let lines = [
            format!(
                "Log-likelihood of everyone: {}",
                log_likelihood_text(self.log_likelihood, self.simulation_error)
            ),
            "The table of everyone is in the CSV and JSON output.".to_owned(),
        ];
        page(out, &title, people_table(&self.worst, false), lines.iter().chain(&self.notes))
    }
}
