//! The journal: a header, and then one line of JSON for each finished trial, in the order of arrival.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use electio_table::Table;
use serde::{Deserialize, Serialize};

use super::file::SearchSpec;
use super::result::Figures;
use super::screen::{Evaluator, Verdict};
use super::space::{Space, Specification};
use super::strategy::Trial;
use crate::design::Sample;
use crate::error::{Error, Result};
use crate::files::Folder;
use crate::fit::fingerprint;

/// The name of the file.
pub const FILE: &str = "journal.jsonl";
/// Any change to a trial's JSON but an optional field raises this.
const FORMAT_VERSION: u32 = 1;
const ELSEWHERE: &str = "choose another output folder, or delete this one to start afresh";

/// What a journal belongs to.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    format_version: u32,
    seed: u64,
    /// A hash of the search file's keys and of its starting models.
    search: String,
    /// A hash of the columns that the search reads.
    data: String,
}

impl Header {
    pub fn new(search: &SearchSpec, table: &Table, starts: &[Specification]) -> Self {
        let mut keys = search.to_json();
        // Benchmarks take no part in the search, and the seed has a message of its own.
        keys["search"]["benchmarks"] = serde_json::Value::Null;
        keys["search"]["seed"] = serde_json::Value::Null;
        keys["search"]["start"] = serde_json::json!(starts);
        keys["search"].sort_all_objects();
        let search_hash = xxhash_rust::xxh3::xxh3_64(keys.to_string().as_bytes());
        let data = fingerprint(table, search.data.wanted_columns(search.expressions()).as_deref());
        Self {
            format_version: FORMAT_VERSION,
            seed: search.seed,
            search: format!("{search_hash:016x}"),
            data,
        }
    }

    /// Why a journal with the header `found` cannot be continued.
    fn conflict(&self, found: &Self) -> Option<String> {
        Some(match found.format_version {
            0 => "is not the journal of a search".to_owned(),
            version if version != FORMAT_VERSION => {
                format!("has format version {version}, but this release reads version {FORMAT_VERSION}")
            }
            _ if found.search != self.search => {
                "belongs to a search whose search file was different".to_owned()
            }
            _ if found.data != self.data => "belongs to a search whose data were different".to_owned(),
            _ if found.seed != self.seed => format!("belongs to a search with seed {}", found.seed),
            _ => return None,
        })
    }
}

/// An open journal. Its lock ends with the process, however that ends.
///
/// One without a converged model holds nothing to resume. It is removed when it is closed, and gives way to any search.
#[derive(Debug)]
pub struct Journal {
    file: File,
    path: PathBuf,
    /// Whether it has a converged model of an earlier run.
    has_earlier_work: bool,
    has_new_work: bool,
}

impl Drop for Journal {
    fn drop(&mut self) {
        if !self.has_earlier_work && !self.has_new_work {
            // If it stays, it blocks nothing.
            let _ = std::fs::remove_file(&self.path);
        }
    }
}

impl Journal {
    /// Locks the folder's journal and reads its trials. One that belongs to another search is left untouched.
    pub fn open(
        folder: &Folder,
        header: &Header,
        evaluator: &Evaluator,
    ) -> Result<(Self, BTreeMap<usize, Trial>)> {
        let path = folder.path().join(FILE);
        let failed = |cause: io::Error| Error::io(&path, cause);
        let mut file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .map_err(failed)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                return Err(Error::input(format!(
                    "another search is running in {}",
                    folder.path().display()
                ))
                .with_help("wait for it to end, or choose another output folder"));
            }
            // Some cluster file systems have no locks.
            Err(TryLockError::Error(cause)) if cause.kind() != io::ErrorKind::Unsupported => {
                return Err(failed(cause));
            }
            _ => {}
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(failed)?;
        let own = line(header);
        // A kill may leave the last line unfinished, and even the header.
        let mut whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let mut lines = bytes[..whole].split(|&byte| byte == b'\n');
        let mut trials = BTreeMap::new();
        if whole > 0 || !own.starts_with(&bytes) {
            let found = lines.next().and_then(|first| serde_json::from_slice(first).ok()).unwrap_or_default();
            match header.conflict(&found) {
                None => trials.extend(lines.filter_map(|line| read_trial(line, &evaluator.space))),
                Some(_) if found.format_version == FORMAT_VERSION && lines.all(is_barren) => whole = 0,
                Some(conflict) => {
                    return Err(Error::input(format!("{} {conflict}", path.display())).with_help(ELSEWHERE));
                }
            }
        }
        restate(&mut trials, &evaluator.split.training);
        file.set_len(whole as u64).and_then(|()| file.seek(SeekFrom::End(0))).map_err(failed)?;
        if whole == 0 {
            file.write_all(&own).map_err(failed)?;
        }
        let has_earlier_work = trials.values().any(|trial| trial.score().is_some());
        Ok((Self { file, path, has_earlier_work, has_new_work: false }, trials))
    }

    pub fn append(&mut self, trial: &Trial) -> Result<()> {
        self.has_new_work |= trial.score().is_some();
        self.file.write_all(&line(trial)).map_err(|cause| Error::io(&self.path, cause))
    }

    /// Closes the journal of a run that found nothing to report. It stays only for the work of an earlier run.
    pub fn abandon(mut self) {
        self.has_new_work = false;
    }
}

/// Whether a line is known to hold no converged model.
fn is_barren(line: &[u8]) -> bool {
    line.is_empty() || serde_json::from_slice(line).is_ok_and(|trial: Trial| trial.score().is_none())
}

/// Puts trials of release 0.2.0, which took weights as given, on the scale of relative weights. Their fits hold, but
/// a model that was abandoned by the old criterion need not be, so its place is filled anew.
fn restate(trials: &mut BTreeMap<usize, Trial>, training: &Sample) {
    /// A relative difference in the BIC that is more than rounding.
    const RESTATED: f64 = 1e-9;
    let mut is_old = false;
    for outcome in trials.values_mut().filter_map(|trial| trial.outcome.as_mut()) {
        let Verdict::Scored(score) = &mut outcome.verdict else { continue };
        let old = score.figures;
        let Figures { bic, aic, .. } = Figures::new(old.log_likelihood, old.parameters, training, None);
        if (bic - old.bic).abs() > RESTATED * bic.abs() {
            (score.figures, is_old) = (Figures { bic, aic, ..old }, true);
        }
    }
    trials.retain(|_, trial| {
        !is_old || trial.outcome.as_ref().is_some_and(|one| one.verdict != Verdict::Abandoned)
    });
}

fn line(value: &impl Serialize) -> Vec<u8> {
    (serde_json::to_string(value).expect("a journal has only text keys") + "\n").into_bytes()
}

/// A trial and its number. A damaged line gives none, and its model is fitted again.
fn read_trial(line: &[u8], space: &Space) -> Option<(usize, Trial)> {
    let trial: Trial = serde_json::from_slice(line).ok()?;
    let (outcome, specification) = (trial.outcome.as_ref()?, &trial.specification);
    let is_settled = |one: &Specification| space.settle(one.clone()).as_ref() == Some(one);
    let is_sound = trial.seen <= outcome.number
        && trial.parent.is_none_or(|parent| parent < outcome.number)
        && trial.score().is_none_or(|score| score.estimates.fit(specification))
        && outcome.pruned.iter().chain([specification]).all(is_settled);
    is_sound.then_some((outcome.number, trial))
}
