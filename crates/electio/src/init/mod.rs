//! From a table to a first model file and search file.
//!
//! For each of the `candidates` for the choice, `long` and `wide` list the readings that the counts of the table allow. `trial` fits each, with the `attributes`
//! that it implies, and `verdict` takes the one that clearly wins. Names only break ties. Otherwise the error is a
//! question, with the [`InitOptions`] for each reading that is left.

mod answers;
mod attributes;
mod availability;
mod candidates;
mod characteristics;
mod families;
mod field;
mod files;
mod long;
mod names;
mod person;
mod reading;
mod trial;
mod verdict;
mod wide;

use std::fmt;
use std::path::PathBuf;

use electio_table::{ReadOptions, Table};
use indexmap::IndexMap;
use serde::Serialize;

use self::field::Fields;
use self::names::Burden;
pub use self::reading::LeftOut;
use self::trial::{CLEAR_T, Trial, t_ratio};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::spec::{DataSpec, Expr};

/// What the user knows about a table. The rest is recognised.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InitOptions {
    /// The path of the data, as the files should give it.
    pub path: Option<PathBuf>,
    /// How the table was read.
    pub read: ReadOptions,
    /// The column of choices.
    pub choice: Option<String>,
    /// In long data, the value that marks the chosen row.
    pub chosen: Option<String>,
    /// The column of people's ids.
    pub person: Option<String>,
    /// Whether each task is from a different person.
    pub no_person: bool,
    /// The column of task ids in long data.
    pub task: Option<String>,
    /// The column that names the alternatives in long data.
    pub alternative: Option<String>,
    /// Whether each row is a whole task.
    pub wide: bool,
    /// In wide data, what stands for each alternative in the names of columns and in the column of choices.
    pub alternatives: Vec<(String, String)>,
    /// The rows to use.
    pub keep: Option<Expr>,
}

/// A model file and a search file for a table. Its fields are the keys of `electio init --json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Draft {
    /// The number of people.
    pub persons: usize,
    /// The number of tasks.
    pub tasks: usize,
    /// What the user should check first, in sentences.
    pub doubts: Vec<String>,
    /// What was taken for what, in sentences.
    pub assumptions: Vec<String>,
    /// What differs between alternatives. Both files use these.
    pub attributes: Vec<String>,
    /// What is the same for all alternatives. The search file uses these.
    pub characteristics: Vec<String>,
    /// What neither file uses.
    pub left_out: Vec<LeftOut>,
    /// The text of the model file.
    pub model: String,
    /// The text of the search file.
    pub search: String,
}

/// Recognises the layout of a table, and drafts files that run as they are.
///
/// # Errors
/// With a question, if the table leaves its layout open; and if its choices are at fault.
pub fn init(table: &Table, options: &InitOptions, progress: &dyn Progress) -> Result<Draft> {
    let InitOptions { path, read, keep, .. } = options.clone();
    let data = DataSpec { path, read, keep, ..DataSpec::default() };
    let kept = crate::design::kept_table(&data, table).map_err(Error::concerning_data)?;
    let fields = Fields::new(&kept);
    let mut trial = verdict::settle(&fields, &data, options, progress)?;
    trial.drop_overlaps()?;
    review(&mut trial);
    let characteristics = characteristics::all(&trial);
    let (model, search) = (files::model(&trial), files::search(&trial, &characteristics));
    let Trial { mut reading, sample, spec, .. } = trial;
    characteristics
        .iter()
        .for_each(|own| own.objection.iter().for_each(|why| reading.leave_out(own.field.name, why)));
    let usable = characteristics.iter().filter(|own| own.objection.is_none());
    Ok(Draft {
        persons: sample.persons(),
        tasks: sample.tasks(),
        doubts: reading.doubts,
        assumptions: reading.assumptions,
        attributes: spec.attributes.iter().map(|own| own.name().to_owned()).collect(),
        characteristics: usable.map(|own| names::identifier(&own.field.words)).collect(),
        left_out: reading.left_out,
        model,
        search,
    })
}

/// Marks the price if it is plain, and notes what is odd about the first model.
fn review(trial: &mut Trial) {
    let Trial { reading, spec, fit, explains, .. } = trial;
    reading.doubts.extend((!*explains).then(|| "No attribute explains the choices.".to_owned()));
    for own in &spec.attributes {
        if reading.burden(own).is_some() && t_ratio(fit, own) >= CLEAR_T {
            reading
                .doubts
                .push(format!("`{}` comes out positive, although it looks like a cost or time.", own.name()));
        }
    }
    let coded =
        spec.attributes.iter().filter(|own| own.levels.len() > 2 && own.levels[0].code.parse::<u8>().is_ok());
    let coded: Vec<&str> = coded.map(|own| own.name()).collect();
    let doubt =
        format!("The numbers in {} are taken for levels; delete `levels` for an amount.", brief(&coded));
    reading.doubts.extend((!coded.is_empty()).then_some(doubt));
    let mut costs = spec.attributes.iter_mut().filter(|own| reading.burden(own) == Some(Burden::Cost));
    if let (Some(price), None) = (costs.next(), costs.next()) {
        price.is_price = t_ratio(fit, price) < 0.0;
    }
}

/// The first few of some names.
fn brief(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 6;
    let shown = names.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}

impl fmt::Display for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut by_reason = IndexMap::<&str, Vec<&str>>::new();
        for own in
            self.left_out.iter().filter(|own| self.doubts.iter().all(|doubt| !doubt.contains(&own.reason)))
        {
            let reason = if own.reason.ends_with("has no value") { "empty cells" } else { &own.reason };
            by_reason.entry(reason).or_default().push(&own.name);
        }
        let lists =
            [("Attributes", &self.attributes), ("Characteristics, for the search", &self.characteristics)];
        let lists = lists
            .iter()
            .filter(|own| !own.1.is_empty())
            .map(|(title, names)| format!("{title}: {}.", brief(names)));
        let sections = [
            ("Check these first:".to_owned(), self.doubts.clone()),
            (
                format!("{} tasks of {} people. Assumed:", self.tasks, self.persons),
                self.assumptions.iter().cloned().chain(lists).collect(),
            ),
            (
                "Left out:".to_owned(),
                by_reason.iter().map(|(reason, names)| format!("{}: {reason}.", brief(names))).collect(),
            ),
        ];
        for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
            writeln!(f, "{title}")?;
            lines.iter().try_for_each(|line| writeln!(f, "  {}", line.replace(char::is_control, " ")))?;
        }
        Ok(())
    }
}
