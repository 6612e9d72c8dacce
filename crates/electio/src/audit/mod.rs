//! An audit of a model and its data, without a fit.

mod columns;

use electio_table::Table;
use serde::Serialize;

pub use self::columns::ColumnSummary;
use crate::description::Outcome;
use crate::design::{Choices, Design, Sample, SampleOptions, joined};
use crate::error::{Error, Problems, Result};
use crate::fit::Estimator;
use crate::progress::Silent;
use crate::spec::{DataSpec, Spec};

/// What a model's data hold, and what stands in the way of a fit. Its fields are the keys of `electio check --json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// The rows of the table.
    pub rows: usize,
    /// The number of people; 0 if the rows cannot be arranged into tasks.
    pub persons: usize,
    /// The number of tasks.
    pub tasks: usize,
    /// The fewest and the most tasks of a person.
    pub tasks_per_person: [usize; 2],
    /// The number of parameters to estimate, if the model can be built.
    pub parameters: Option<usize>,
    /// How often each alternative is available and chosen.
    pub alternatives: Vec<AlternativeSummary>,
    /// What each outcome takes for an answer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outcomes: Vec<OutcomeSummary>,
    /// The columns and variables that the model reads.
    pub columns: Vec<ColumnSummary>,
    /// What is allowed, but may be a mistake.
    pub warnings: Vec<String>,
    /// Everything that `estimate` would refuse before it fits.
    #[serde(serialize_with = "as_text")]
    pub problems: Vec<Error>,
}

/// The counts of one alternative. Those of choices are absent if the choices are at fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AlternativeSummary {
    /// Its name.
    pub name: String,
    /// The tasks in which it is available.
    pub available: usize,
    /// The tasks in which it is chosen.
    pub chosen: Option<usize>,
    /// The people with several tasks who choose it in every one.
    pub always_chosen_by: Option<usize>,
}

/// The answers to one outcome.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OutcomeSummary {
    /// Its name.
    pub name: String,
    /// How many were given.
    pub answers: usize,
    /// Its levels in their order, if it is ordered.
    pub levels: Vec<String>,
    /// The lowest and the highest answer, if it is normal.
    pub range: Option<[f64; 2]>,
}

fn as_text<S: serde::Serializer>(problems: &[Error], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(problems.iter().map(Error::to_string))
}

impl Audit {
    /// The problems as one error, if there are any.
    pub fn ensure_sound(&self) -> Result<()> {
        Problems::refuse(self.problems.clone())
    }

    fn describe(&mut self, spec: &Spec, sample: &Sample) {
        let lengths = || (0..sample.persons()).map(|person| sample.tasks_of(person).len());
        (self.persons, self.tasks) = (sample.persons(), sample.tasks());
        self.tasks_per_person = [lengths().min(), lengths().max()].map(Option::unwrap_or_default);
        self.columns = columns::summarise(spec, sample);
        self.warnings.extend(respelled_ids(&spec.data, sample.table()));
        if spec.data.lacks_choice {
            return;
        }
        let dropped = sample.dropped_tasks();
        self.warnings.extend(
            (dropped > 0).then(|| format!("{dropped} tasks chose a dropped alternative, and are left out")),
        );
        let sampled = "the figures for alternatives and columns are those of the sampled alternatives";
        self.warnings.extend(sample.sampling().map(|_| sampled.to_owned()));
        let repeats =
            "some tasks have an alternative twice, which is right only if you sampled with replacement";
        self.warnings.extend(sample.has_repeats().then(|| repeats.to_owned()));
        self.alternatives = alternatives(sample);
        for AlternativeSummary { name, available, chosen, .. } in &self.alternatives {
            let remark = match chosen {
                _ if *available == 0 => "is never available",
                Some(0) => "is never chosen, so a constant for it has no finite estimate",
                Some(chosen) if chosen == available => "is chosen whenever it is available",
                _ => continue,
            };
            self.warnings.push(format!("`{name}` {remark}"));
        }
        let forced = (0..sample.tasks()).filter(|&task| sample.available(task).len() == 1).count();
        if forced > 0 {
            self.warnings
                .push(format!("tasks with one available alternative tell nothing: there are {forced}"));
        }
    }
}

/// Audits a model and its data. A fault in one part does not hide those in the others.
pub fn check(spec: &Spec, table: &Table) -> Audit {
    let mut problems = Problems::default();
    let mut audit = Audit { rows: table.rows(), ..Audit::default() };
    problems.note(spec.refuse_idle_keys(&[spec]));
    let table = problems.note(joined(&spec.data, table));
    match table.as_ref().and_then(|table| best_sample(&spec.data, table, &mut problems)) {
        Some(sample) => {
            audit.describe(spec, &sample);
            let built = sample.with_means(spec).and_then(|spec| Ok((Design::new(&spec, &sample)?, spec)));
            if let Some((design, spec)) = problems.note(built) {
                audit.parameters =
                    Some(design.description.parameters.iter().filter(|own| own.fixed.is_none()).count());
                audit.outcomes = outcomes(&design);
                problems.note(Estimator::new(&spec, &sample, &design, &Silent).map(drop));
            }
        }
        None => table.iter().for_each(|table| columns::check_names(spec, table, &mut problems)),
    }
    audit.problems = problems.finish().err().map_or(Vec::new(), Error::into_problems);
    audit
}

/// The observations, without their weights or choices if those are at fault.
fn best_sample(data: &DataSpec, table: &Table, problems: &mut Problems) -> Option<Sample> {
    let unweighted = DataSpec { weight: None, ..data.clone() };
    let mut attempts =
        [Choices::Required, Choices::Ignored].into_iter().flat_map(|c| [(c, data), (c, &unweighted)]);
    attempts.find_map(|(choices, data)| {
        problems.note(Sample::new(data, table, &SampleOptions { choices, alternatives: None }))
    })
}

/// A remark on each column of ids that has one number in several spellings.
fn respelled_ids(data: &DataSpec, table: &Table) -> impl Iterator<Item = String> {
    data.person.iter().chain(&data.task).filter_map(|name| {
        let column = table.view(name).ok()?.filter(|_| data.variable(name).is_none())?.column;
        let (ids, numbers) = (column.ids(), column.numbers());
        let first = (0..ids.len()).find(|&row| ids.text(row) != column.text(row))?;
        let other = (first..ids.len())
            .find(|&row| numbers[row] == numbers[first] && ids.text(row) != ids.text(first))?;
        Some(format!(
            "`{}` and `{}` in column `{name}` count as different ids",
            ids.label(first),
            ids.label(other)
        ))
    })
}

fn outcomes(design: &Design) -> Vec<OutcomeSummary> {
    let summary = |(index, outcome): (usize, &Outcome)| {
        let given = || design.answers(index).map(|(_, answer)| answer).filter(|answer| !answer.is_nan());
        let range = given().reduce(f64::min).zip(given().reduce(f64::max)).map(<[f64; 2]>::from);
        OutcomeSummary {
            name: outcome.name.clone(),
            answers: given().count(),
            levels: outcome.levels.clone(),
            range: range.filter(|_| outcome.levels.is_empty()),
        }
    };
    design.description.outcomes.iter().enumerate().map(summary).collect()
}

fn alternatives(sample: &Sample) -> Vec<AlternativeSummary> {
    let count = |indices: &mut dyn Iterator<Item = u32>| {
        let mut counts = vec![0; sample.alternatives().len()];
        indices.for_each(|index| counts[index as usize] += 1);
        counts
    };
    let available = count(&mut (0..sample.tasks()).flat_map(|task| sample.available(task)).copied());
    let chosen = sample.choices().map(|choices| count(&mut choices.iter().copied()));
    let always = sample.choices().filter(|_| sample.persons() < sample.tasks()).map(|choices| {
        let own = (0..sample.persons()).map(|person| &choices[sample.tasks_of(person)]);
        count(&mut own.filter(|own| own.len() > 1 && own.iter().all(|one| *one == own[0])).map(|own| own[0]))
    });
    let summary = |(index, name): (usize, &String)| AlternativeSummary {
        name: name.clone(),
        available: available[index],
        chosen: chosen.as_ref().map(|counts| counts[index]),
        always_chosen_by: always.as_ref().map(|counts| counts[index]),
    };
    sample.alternatives().iter().enumerate().map(summary).collect()
}
