//! A ranking as a run of choices, each among the alternatives that are left (Beggs, Cardell and Hausman 1981).

use electio_likelihood::Stage;
use electio_table::Column;

use super::Sample;
use super::rankings::Ranking;
use crate::spec::{BestWorst, STAGE, STAGE_COLUMN, Spec};

/// A sample with a task for each stage of each ranking.
pub(in crate::design) struct Stages {
    pub sample: Sample,
    /// The stages after the first. Every ranking has so many: a shorter one ends in stages with one alternative.
    pub later: usize,
    /// The first stages alone, as plain choices. They read the same table.
    pub first: Sample,
}

/// One answer of a task: the value of `stage`, the alternative, and what was asked.
type Step = (usize, u32, Stage);

impl Sample {
    /// `None` if there is nothing but first choices.
    pub(in crate::design) fn in_stages(&self, spec: &Spec) -> Option<Stages> {
        let chosen = self.chosen.as_ref().filter(|_| !self.rankings.is_empty())?;
        let steps: Vec<_> =
            (0..self.tasks()).map(|task| self.steps(task, chosen[task], spec.best_worst)).collect();
        let count = steps.iter().map(Vec::len).max()?;
        let (mut sample, mut numbers) = (self.without_people(), Vec::new());
        for person in 0..self.persons() {
            for task in self.tasks_of(person) {
                let offers = || self.available(task).iter().copied().zip(self.rows(task).iter().copied());
                let mut push = |(number, answer, stage): Step, offers: &[(u32, u32)]| {
                    sample.push_task(offers);
                    sample.chosen.get_or_insert_default().push(answer);
                    sample.stages.push((stage, self.rankings[task].worst.filter(|_| stage == Stage::Pair)));
                    numbers.extend(offers.iter().map(|_| number as f64));
                };
                let mut left: Vec<(u32, u32)> = offers().collect();
                for &step in &steps[task] {
                    push(step, &left);
                    left.retain(|(own, _)| *own != step.1);
                }
                let alone: Vec<_> = offers().filter(|(own, _)| *own == chosen[task]).collect();
                (steps[task].len()..count).for_each(|_| push((1, chosen[task], Stage::Best), &alone));
            }
            sample.close_person(self.weights[person]);
        }
        if spec.expressions_and_variables().any(|own| own.names().contains(&STAGE)) {
            let rows: Vec<usize> = sample.offer_row.iter().map(|&row| row as usize).collect();
            sample.table =
                self.table.select_rows(&rows).with_column(STAGE_COLUMN, Column::from_numbers(numbers));
            sample.offer_row = (0..rows.len() as u32).collect();
        }
        let offer_row =
            (0..sample.tasks()).step_by(count).flat_map(|task| sample.rows(task)).copied().collect();
        let first = Self { table: sample.table.clone(), offer_row, rankings: Vec::new(), ..self.clone() };
        Some(Stages { sample, later: count - 1, first })
    }

    /// The answers of a task in their order. The last alternative that is left is no choice.
    fn steps(&self, task: usize, first: u32, best_worst: BestWorst) -> Vec<Step> {
        let Ranking { later, worst } = &self.rankings[task];
        if worst.is_some() && best_worst == BestWorst::Paired {
            return vec![(1, first, Stage::Pair)];
        }
        let best = (1..)
            .zip([first].iter().chain(later))
            .map(|(number, &own)| (number, own, Stage::Best))
            .collect::<Vec<_>>();
        let worst = worst.map(|own| (self.data.later_choices.len() + 2, own, Stage::Worst));
        best.into_iter().chain(worst).take((self.available(task).len() - 1).max(1)).collect()
    }

    /// Each task at a later stage, among the alternatives that are not `taken` from it, and without choices. A task with none
    /// left keeps them all.
    pub(crate) fn at_stage(&self, stage: usize, taken: &[Vec<u32>]) -> Self {
        let mut sample = Self { chosen: None, ..self.without_people() };
        sample.table =
            self.table.with_column(STAGE_COLUMN, Column::from_numbers(vec![stage as f64; self.table.rows()]));
        for person in 0..self.persons() {
            for task in self.tasks_of(person) {
                let offers = self.available(task).iter().copied().zip(self.rows(task).iter().copied());
                let is_done = taken[task].len() == self.available(task).len();
                sample.push_task(&Vec::from_iter(
                    offers.filter(|(own, _)| is_done || !taken[task].contains(own)),
                ));
            }
            sample.close_person(self.weights[person]);
        }
        sample
    }
}
