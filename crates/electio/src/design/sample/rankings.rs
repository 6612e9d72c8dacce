//! What a task's answer holds beyond the first choice: later choices, and the worst.

use super::alternatives::Alternatives;
use super::{Choices, Sample};
use crate::error::{Error, Problems, Result};
use crate::spec::expression::number_text;
use crate::spec::{Cell, Expr, Formula};

const OPT_OUT_NEEDS_ROWS: &str =
    "give the opt-out a row in each task, so that it can be marked or ranked like the others";

/// The rest of one task's answer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ranking {
    /// The second choice, the third, and so on.
    pub later: Vec<u32>,
    pub worst: Option<u32>,
}

impl Sample {
    /// Reads the rankings, and with `rank` the first choices too. `rows` are those that `keep` selects. Data for a
    /// prediction that lack any of their columns have no choices.
    pub(super) fn read_rankings(&mut self, choices: Choices, rows: &[u32]) -> Result<()> {
        let data = &self.data;
        let ranks: Vec<Expr> = (data.rank.iter())
            .flat_map(|rank| self.alternatives.iter().map(move |name| Expr::name(rank).for_alternative(name)))
            .collect();
        let others = data.later_choices.iter().chain(&data.worst).map(String::as_str);
        let is_whole = ranks.iter().flat_map(Expr::names).chain(others).all(|name| self.scope().knows(name));
        if choices == Choices::Ignored || (choices == Choices::IfPresent && !is_whole) {
            self.chosen = None;
        } else if !ranks.is_empty() {
            let answers = self.read_ranks(&ranks, choices)?;
            self.chosen = answers.as_ref().map(|all| all.iter().map(|own| own[0]).collect());
            let rest = |own: &Vec<u32>| Ranking { later: own[1..].to_vec(), worst: None };
            self.rankings = answers.iter().flatten().map(rest).collect();
        } else if let Some(first) = &self.chosen {
            self.rankings = self.read_lists(first, rows)?;
        }
        Ok(())
    }

    /// An error about one task.
    fn fault(&self, task: usize, problem: &str, help: &str) -> Error {
        let id = |key: &Option<String>, word: &str| {
            key.as_ref().map(|_| format!("{word} {}", self.ids(&[key])(task).label()))
        };
        let own = id(&self.data.task, "task").unwrap_or("this task".to_owned());
        let (person, place) = (
            id(&self.data.person, " of person").unwrap_or_default(),
            self.table.locate(self.first_row(task)),
        );
        Error::input(format!("{place}: {own}{person} {problem}")).with_help(help)
    }

    /// The ranked alternatives of each task, the best first; `None` if data for a prediction rank nothing.
    fn read_ranks(&self, columns: &[Expr], choices: Choices) -> Result<Option<Vec<Vec<u32>>>> {
        let scope = self.scope();
        let formulas = Problems::gather(columns.iter().map(|own| scope.bind(own, "data.rank")))?;
        let ranked = |task: usize| {
            let offers = self
                .available(task)
                .iter()
                .zip(self.rows(task))
                .filter(|(own, _)| self.rowless != Some(**own));
            let cells = offers
                .map(|(&own, &row)| (own, row, formulas[own as usize].cell(row)))
                .filter(|(.., cell)| !cell.is_missing());
            let rank = |(own, row, cell): (u32, u32, Cell<'_>)| match cell.number {
                rank if rank.is_finite() => Ok((rank, own)),
                _ => Err(formulas[own as usize].explain(row)),
            };
            cells.map(rank).collect::<Result<Vec<_>>>()
        };
        let all = (0..self.tasks()).map(ranked).collect::<Result<Vec<_>>>()?;
        if choices == Choices::IfPresent && all.iter().all(Vec::is_empty) {
            return Ok(None);
        }
        all.into_iter()
            .enumerate()
            .map(|(task, ranks)| self.in_order(task, ranks))
            .collect::<Result<_>>()
            .map(Some)
    }

    fn in_order(&self, task: usize, mut ranks: Vec<(f64, u32)>) -> Result<Vec<u32>> {
        ranks.sort_by(|a, b| a.0.total_cmp(&b.0));
        let name = |own: u32| &self.alternatives[own as usize];
        if let Some([(rank, a), (_, b)]) =
            ranks.windows(2).find(|pair| pair[0].0 == pair[1].0).map(|pair| [pair[0], pair[1]])
        {
            let problem =
                format!("gives `{}` and `{}` the same rank, {}", name(a), name(b), number_text(rank));
            return Err(self.fault(
                task,
                &problem,
                "ties are not modelled; leave the cells of those that were not ranked empty",
            ));
        }
        if let Some((place, (rank, own))) =
            (1..).zip(&ranks).find(|(place, (rank, _))| f64::from(*place) != *rank)
        {
            let problem = format!(
                "gives `{}` the rank {}, where {place} is due among the available alternatives",
                name(*own),
                number_text(*rank)
            );
            let help = match self.rowless {
                Some(_) => OPT_OUT_NEEDS_ROWS,
                None => {
                    "ranks count from 1 for the best, without gaps; for a best and a worst, set `choice` and `worst`"
                }
            };
            return Err(self.fault(task, &problem, help));
        }
        let opt_out = self.rowless.filter(|own| ranks.is_empty() && self.available(task).contains(own));
        let order: Vec<u32> = ranks.into_iter().map(|(_, own)| own).chain(opt_out).collect();
        if order.is_empty() {
            return Err(self.fault(
                task,
                "has no rank",
                "give its best alternative a 1, or drop such tasks with `keep` under [data]",
            ));
        }
        Ok(order)
    }

    /// The rankings that the columns of later choices and of the worst give.
    fn read_lists(&self, first: &[u32], rows: &[u32]) -> Result<Vec<Ranking>> {
        let mut rankings = vec![Ranking::default(); self.tasks()];
        let later = self
            .data
            .later_choices
            .iter()
            .enumerate()
            .map(|(place, name)| (Some(place), name, "data.choice"));
        for (place, name, key) in later.chain(self.data.worst.iter().map(|name| (None, name, "data.worst"))) {
            let formula = self.scope().bind(&Expr::name(name), key)?;
            let answers = if self.data.is_long() {
                self.marked(&formula, name, rows, first)?
            } else {
                self.named(&formula, name)?
            };
            for (task, answer) in answers.into_iter().enumerate().filter_map(|(task, own)| Some((task, own?)))
            {
                let (ranking, chosen) = (&mut rankings[task], &self.alternatives[answer as usize]);
                let problem = match () {
                    () if !self.available(task).contains(&answer) => {
                        format!("has `{chosen}` in `{name}`, but it is not available")
                    }
                    () if first[task] == answer || ranking.later.contains(&answer) => {
                        format!("has `{chosen}` in `{name}`, but has chosen it already")
                    }
                    () if place.is_some_and(|place| place != ranking.later.len()) => {
                        format!("has an answer in `{name}`, but none in the column before")
                    }
                    () if place.is_some() => {
                        ranking.later.push(answer);
                        continue;
                    }
                    () => {
                        ranking.worst = Some(answer);
                        continue;
                    }
                };
                return Err(self.fault(
                    task,
                    &problem,
                    "correct the answers, or drop such tasks with `keep` under [data]",
                ));
            }
        }
        Ok(rankings)
    }

    /// In wide data, the alternative that a column names in each task, unless it is empty.
    fn named(&self, formula: &Formula<'_>, name: &str) -> Result<Vec<Option<u32>>> {
        let rows = || (0..self.tasks()).map(|task| self.first_row(task) as u32);
        let is_filled = |row: &u32| !formula.cell(*row).is_missing();
        let filled: Vec<u32> = rows().filter(is_filled).collect();
        let mut found = Alternatives::declared(&self.data)?
            .after(self.alternatives.clone())?
            .read(formula, name, &filled, &self.table)?
            .into_iter();
        Ok(rows().map(|row| is_filled(&row).then(|| found.next()).flatten()).collect())
    }

    /// In long data, the alternative that a column marks in each task, if any.
    fn marked(
        &self,
        formula: &Formula<'_>,
        name: &str,
        rows: &[u32],
        first: &[u32],
    ) -> Result<Vec<Option<u32>>> {
        let mut is_offered = vec![false; self.table.rows()];
        self.offer_row.iter().for_each(|&row| is_offered[row as usize] = true);
        for &row in rows {
            let (cell, place) = (formula.cell(row), || self.table.locate(row as usize));
            let problem = match is_offered[row as usize] {
                true if !cell.is_missing() && ![0.0, 1.0].contains(&cell.number) => {
                    format!("is \"{}\", but must be 1 or 0", cell.label())
                }
                false if cell.number == 1.0 => "marks an alternative that is not available".to_owned(),
                _ => continue,
            };
            return Err(Error::input(format!("{}: `{name}` {problem}", place()))
                .with_help("mark at most one available row of each task with 1"));
        }
        let of_task = |task: usize| {
            let offers = self.available(task).iter().zip(self.rows(task));
            let mut marks =
                offers.filter(|(own, row)| self.rowless != Some(**own) && formula.cell(**row).number == 1.0);
            match (marks.next(), marks.next()) {
                // Whoever opts out may well be asked no more.
                (None, _)
                    if self
                        .rowless
                        .is_some_and(|own| own != first[task] && self.available(task).contains(&own)) =>
                {
                    let problem =
                        format!("marks no row in `{name}`, which may mean the opt-out or no answer");
                    Err(self.fault(task, &problem, OPT_OUT_NEEDS_ROWS))
                }
                (only, None) => Ok(only.map(|(own, _)| *own)),
                _ => Err(self.fault(
                    task,
                    &format!("has two rows marked in `{name}`"),
                    "ties are not modelled; mark one",
                )),
            }
        };
        (0..self.tasks()).map(of_task).collect()
    }
}
