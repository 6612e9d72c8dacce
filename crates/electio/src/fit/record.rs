//! What a fit remembers of its model and data, so that it can be repeated, applied and compared.

use std::collections::BTreeMap;
use std::path::PathBuf;

use electio_numerics::sequence::derive_seed;
use electio_table::Table;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::description::{Description, Vocabulary};
use crate::design::{Design, Sample};
use crate::error::{Error, Result};
use crate::spec::{DataSpec, OutcomeSpec, Spec};

/// The origin of a fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredRecord")]
#[non_exhaustive]
pub struct Record {
    /// The version of electio that made it.
    pub version: String,
    /// The model file, without the paths of the data.
    pub model: String,
    /// The data file, if the data came from one.
    pub data_path: Option<PathBuf>,
    /// The same for each joined table.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub joined_paths: Vec<Option<PathBuf>>,
    /// The [`fingerprint`] of the columns that the model reads.
    pub data_fingerprint: String,
    /// The choices that were fitted.
    pub observations: Observations,
    /// What the model learnt from the data.
    pub vocabulary: Vocabulary,
    /// The model, as its file and vocabulary give it.
    pub description: Description,
}

/// What is read of a stored record. The description is written for other programs, and made anew on opening. So it
/// can grow without a migration, and cannot contradict the model file.
#[derive(Deserialize)]
struct StoredRecord {
    version: String,
    model: String,
    data_path: Option<PathBuf>,
    #[serde(default)]
    joined_paths: Vec<Option<PathBuf>>,
    data_fingerprint: String,
    observations: Observations,
    vocabulary: Vocabulary,
}

impl TryFrom<StoredRecord> for Record {
    type Error = String;

    fn try_from(stored: StoredRecord) -> std::result::Result<Self, String> {
        let StoredRecord {
            version,
            model,
            data_path,
            joined_paths,
            data_fingerprint,
            observations,
            vocabulary,
        } = stored;
        let description =
            Spec::parse(&model, "the fitted model", "").and_then(|spec| Description::new(&spec, &vocabulary));
        let description = description.map_err(|error: Error| {
            format!("its model, or its list of alternatives and levels, is damaged: {}", error.message())
        })?;
        Ok(Self {
            version,
            model,
            data_path,
            joined_paths,
            data_fingerprint,
            observations,
            vocabulary,
            description,
        })
    }
}

/// A summary of a sample that does not depend on how a model file names, orders or groups things.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observations {
    /// A hash of how often each alternative is available and chosen, and of the weights.
    tally: String,
    /// The rows of the table, and a hash of those in use.
    table_rows: usize,
    rows: String,
    /// A hash of the answers to the outcomes, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    answers: Option<String>,
}

impl Observations {
    pub(crate) fn new(spec: &Spec, sample: &Sample) -> Self {
        let mut tallies = vec![[0u64; 2]; sample.alternatives().len()];
        let mut rows = 0u64;
        for person in 0..sample.persons() {
            // Sums of hashes are the same in any order.
            let weight = derive_seed(sample.weights()[person].to_bits(), 0) | 1;
            for task in sample.tasks_of(person) {
                let mut count = |alternative: u32, which: usize| {
                    let tally = &mut tallies[alternative as usize][which];
                    *tally = tally.wrapping_add(weight);
                };
                sample.available(task).iter().for_each(|&alternative| count(alternative, 0));
                sample.choices().iter().for_each(|choices| count(choices[task], 1));
                if let Some(ranking) = sample.rankings().get(task) {
                    // Each place in a ranking counts with a hash of its own.
                    let later = ranking.later.iter().zip(2..).chain(ranking.worst.iter().zip([1]));
                    for (&own, place) in later {
                        let tally = &mut tallies[own as usize][1];
                        *tally = tally.wrapping_add(derive_seed(weight, place));
                    }
                }
                let first = sample.rows(task).iter().min().map_or(0, |&row| u64::from(row));
                rows = rows.wrapping_add(derive_seed(first, 0));
            }
        }
        tallies.retain(|tally| tally[0] != 0);
        tallies.sort_unstable();
        let mut tally = Xxh3::new();
        tallies.iter().flatten().for_each(|count| tally.update(&count.to_le_bytes()));
        Self {
            tally: format!("{:016x}", tally.digest()),
            table_rows: sample.table().rows(),
            rows: format!("{rows:016x}"),
            answers: (!spec.outcomes.is_empty()).then(|| format!("{:016x}", tally_of_answers(spec, sample))),
        }
    }

    /// Refuses to set two models with these names against each other if they explain different outcomes.
    pub(crate) fn check_outcomes(&self, other: &Self, [first, second]: [&str; 2]) -> Result<()> {
        if self.answers == other.answers {
            return Ok(());
        }
        Err(Error::input(format!("{first} and {second} explain different outcomes, so their log-likelihoods do not compare"))
            .with_help("give them the same [outcomes] and answers; or set the `choices alone` of a hybrid fit beside a plain one, or `validate` both"))
    }

    /// Whether two fits explain the same choices and answers, so that their likelihoods can be ranked. Tables of different
    /// lengths, such as a wide and a long one, are compared by their tallies alone.
    pub fn are_same(&self, other: &Self) -> bool {
        self.tally == other.tally
            && self.answers == other.answers
            && (self.table_rows != other.table_rows || self.rows == other.rows)
    }
}

/// A hash of how often each level or number is given, in any order of the outcomes and of their levels.
fn tally_of_answers(spec: &Spec, sample: &Sample) -> u64 {
    let of_outcome = |outcome: &OutcomeSpec| {
        let mut counts = BTreeMap::<u64, u64>::new();
        // Answers that are at fault count as none. The fit names the fault.
        sample
            .answers(outcome)
            .into_iter()
            .flatten()
            .for_each(|answer| *counts.entry(answer.to_bits()).or_insert(0) += 1);
        let hash =
            |(answer, count): (u64, u64)| derive_seed(if outcome.is_ordered() { 0 } else { !answer }, count);
        derive_seed(counts.into_iter().map(hash).fold(0, u64::wrapping_add), 0)
    };
    spec.outcomes.iter().map(of_outcome).fold(0, u64::wrapping_add)
}

/// A hash of the values in the columns of `table` that `wanted` names, or in all of them. It is the same for the
/// same data in any file format. Those of its companions follow, each as `+NAME:HASH`.
pub fn fingerprint(table: &Table, wanted: Option<&[String]>) -> String {
    let companion = |(name, own): &(String, Table)| format!("+{name}:{}", hash_of_columns(own, wanted));
    let mut companions: Vec<String> = table.companions().iter().map(companion).collect();
    companions.sort();
    hash_of_columns(table.unjoined(), wanted) + &companions.concat()
}

/// The part of a fingerprint that belongs to a companion or, without a name, to the main table.
pub(crate) fn hash_in<'a>(fingerprint: &'a str, companion: Option<&str>) -> Option<&'a str> {
    let mut parts = fingerprint.split('+');
    let Some(name) = companion else { return parts.next() };
    parts.find_map(|own| own.strip_prefix(name)?.strip_prefix(':'))
}

fn hash_of_columns(table: &Table, wanted: Option<&[String]>) -> String {
    let mut names: Vec<&String> = wanted.unwrap_or(table.names()).iter().collect();
    names.sort_by_key(|name| name.to_lowercase());
    names.dedup();
    let mut hash = Xxh3::new();
    for column in names.into_iter().filter_map(|name| table.column(name).ok().flatten()) {
        for numbers in column.numbers().chunks(1024) {
            // Every NaN and both zeros have one form.
            let canonical = |x: &f64| (if x.is_nan() { f64::MAX } else { x + 0.0 }).to_le_bytes();
            hash.update(numbers.iter().map(canonical).collect::<Vec<_>>().as_flattened());
        }
        if !column.is_numeric() {
            for row in (0..column.len()).filter(|&row| column.numbers()[row].is_nan()) {
                hash.update(column.text(row).unwrap_or_default().as_bytes());
                hash.update(&[0]);
            }
        }
    }
    format!("{:016x}", hash.digest())
}

/// The absolute paths of the main table and of the joined ones, where JSON can hold them.
fn take_paths(data: &mut DataSpec) -> (Option<PathBuf>, Vec<Option<PathBuf>>) {
    let take = |path: &mut Option<PathBuf>| {
        path.take()
            .map(|path| std::path::absolute(&path).unwrap_or(path))
            .filter(|path| path.to_str().is_some())
    };
    (take(&mut data.path), data.joins.iter_mut().map(|join| take(&mut join.path)).collect())
}

impl Record {
    pub(super) fn new(spec: &Spec, sample: &Sample, design: &Design) -> Self {
        let mut portable = spec.clone();
        let (data_path, joined_paths) = take_paths(&mut portable.data);
        let wanted = spec.wanted_columns();
        let (data_fingerprint, observations) = rayon::join(
            || fingerprint(sample.table(), wanted.as_deref()),
            || Observations::new(spec, sample),
        );
        Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            model: portable.to_toml(),
            data_path,
            joined_paths,
            data_fingerprint,
            observations,
            vocabulary: design.vocabulary.clone(),
            description: design.description.clone(),
        }
    }

    /// The model that was fitted, with the paths of its data.
    pub fn spec(&self) -> Result<Spec> {
        let mut spec = Spec::parse(&self.model, "the fitted model", "")?;
        spec.data.path.clone_from(&self.data_path);
        spec.data
            .joins
            .iter_mut()
            .zip(&self.joined_paths)
            .for_each(|(join, path)| join.path.clone_from(path));
        Ok(spec)
    }

    /// Takes the files that `data` names for those of the fit.
    pub(crate) fn take_paths(&mut self, data: &mut DataSpec) {
        (self.data_path, self.joined_paths) = take_paths(data);
    }

    /// The file of the main table and then of each joined one, where it came from one.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Option<PathBuf>> {
        std::iter::once(&self.data_path).chain(&self.joined_paths)
    }

    /// The same, to change them.
    pub(crate) fn paths_mut(&mut self) -> impl Iterator<Item = &mut Option<PathBuf>> {
        std::iter::once(&mut self.data_path).chain(&mut self.joined_paths)
    }
}
