//! Draws each task's answer stage by stage, and writes it as the model file would read it.

use electio_table::{Column, Table};
use rand_chacha::ChaCha8Rng;

use crate::design::{Design, Sample};
use crate::error::Result;
use crate::prediction::pick;
use crate::spec::expression::ALTERNATIVE;
use crate::spec::{BestWorst, Spec};

/// The choices of each task in their order, and its worst.
pub(super) struct Answers {
    pub choices: Vec<Vec<u32>>,
    worst: Vec<Option<u32>>,
}

/// An index, drawn with weights of any sum.
fn pick_by(weights: impl Iterator<Item = f64> + Clone, random: &mut ChaCha8Rng) -> usize {
    let total: f64 = weights.clone().sum();
    pick(&Vec::from_iter(weights.map(|weight| weight / total)), random)
}

impl Answers {
    /// `predict` gives the probabilities of a design's cells, with the same coefficients for each person in every call.
    pub fn draw(
        spec: &Spec,
        (sample, design): (&Sample, &Design),
        predict: impl Fn(&Design) -> Result<Vec<f64>>,
        random: &mut ChaCha8Rng,
    ) -> Result<Self> {
        let (data, tasks) = (&spec.data, sample.tasks());
        let most = (0..tasks).map(|task| sample.available(task).len()).max().unwrap_or(1);
        let best = if data.rank.is_some() { most } else { 1 + data.later_choices.len() };
        let is_paired = spec.best_worst == BestWorst::Paired;
        let mut answers = Self { choices: vec![Vec::new(); tasks], worst: vec![None; tasks] };
        for stage in 1..=best + usize::from(data.worst.is_some() && !is_paired) {
            let later = (stage > 1).then(|| {
                Design::for_prediction(spec, &sample.at_stage(stage, &answers.choices), &design.vocabulary)
            });
            let later = later.transpose()?;
            let design = later.as_ref().unwrap_or(design);
            let probabilities = predict(design)?;
            for (task, (choices, worst)) in answers.choices.iter_mut().zip(&mut answers.worst).enumerate() {
                // Whoever opts out by marking nothing has nothing more to mark.
                if choices.len() == sample.available(task).len()
                    || choices.last().is_some_and(|&own| sample.rowless() == Some(own as usize))
                {
                    continue;
                }
                let (own, offered) = (
                    &probabilities[design.cells_of(task)],
                    Vec::from_iter(design.available(task).map(|j| j as u32)),
                );
                // exp(−V) is 1 over the probability, up to a factor.
                let against = |j: usize| own[j].max(f64::MIN_POSITIVE.sqrt()).recip();
                if stage > best {
                    *worst = Some(offered[pick_by((0..own.len()).map(against), random)]);
                } else if is_paired && own.len() > 1 {
                    let pairs = (0..own.len())
                        .flat_map(|i| (0..own.len()).filter(move |&j| j != i).map(move |j| (i, j)));
                    let (i, j) = pairs
                        .clone()
                        .nth(pick_by(pairs.map(|(i, j)| own[i] * against(j)), random))
                        .unwrap_or((0, 1));
                    (*choices, *worst) = (vec![offered[i]], Some(offered[j]));
                } else {
                    choices.push(offered[pick(own, random)]);
                }
            }
        }
        Ok(answers)
    }

    /// The sample's main table with the answers in the columns that the model names.
    pub fn write(&self, spec: &Spec, sample: &Sample) -> Table {
        let (data, mut table) = (&spec.data, sample.table().unjoined().clone());
        let record = |task: usize, own: usize| sample.row_of(task, own) as usize / sample.table().width();
        let has_row = |own: &u32| sample.rowless() != Some(*own as usize);
        let mut column = |name: &str, answer: &dyn Fn(usize) -> Option<u32>| {
            let mut cells = vec![data.is_long().then_some("0"); table.rows()];
            for (task, own) in
                (0..sample.tasks()).filter_map(|task| Some((task, answer(task).filter(has_row)? as usize)))
            {
                let name = &sample.alternatives()[own];
                let code =
                    || data.alternative_named(name).and_then(|own| own.code.as_deref()).unwrap_or(name);
                cells[record(task, own)] = Some(if data.is_long() { "1" } else { code() });
            }
            table = table.with_column(name, Column::from_text(cells));
        };
        for (place, name) in data.choice.iter().chain(&data.later_choices).enumerate() {
            column(name, &|task| self.choices[task].get(place).copied());
        }
        data.worst.iter().for_each(|name| column(name, &|task| self.worst[task]));
        let Some(pattern) = &data.rank else { return table };
        let columns = if data.is_long() { 1 } else { sample.alternatives().len() };
        let mut ranks = vec![vec![f64::NAN; table.rows()]; columns];
        for (task, choices) in self.choices.iter().enumerate() {
            for (rank, &own) in (1..).zip(choices).filter(|(_, own)| has_row(own)) {
                ranks[own as usize % columns][record(task, own as usize)] = f64::from(rank);
            }
        }
        let named = sample.alternatives().iter().map(|name| pattern.replace(ALTERNATIVE, name)).zip(ranks);
        named.fold(table, |table, (name, ranks)| table.with_column(name, Column::from_numbers(ranks)))
    }
}
