//! From a table to a first model file and search file.
//!
//! `roles`, `long` and `wide` recognise the layout from the names and contents of the columns, and fill in a
//! `plan`. `trial` fits it and takes out what cannot be estimated, and `files` writes it. What the data leave
//! open becomes a question that one of the [`InitOptions`] answers.

mod families;
mod field;
mod files;
mod long;
mod names;
mod plan;
mod roles;
mod trial;
mod wide;

use std::fmt;
use std::path::PathBuf;

use electio_table::{Column, ReadOptions, Table};
use serde::Serialize;

use self::field::Fields;
use self::plan::{Candidate, Plan};
use crate::design::{Sample, SampleOptions};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::spec::{DataSpec, Expr, Scope};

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

/// A column or term that the files do not use.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LeftOut {
    /// Its name.
    pub name: String,
    /// Why it is not used.
    pub reason: String,
}

/// A model file and a search file for a table. Its fields are the keys of `electio init --json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Draft {
    /// The number of people.
    pub persons: usize,
    /// The number of tasks.
    pub tasks: usize,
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
    let mut plan = Plan { data: DataSpec { path, read, keep, ..DataSpec::default() }, ..Plan::default() };
    let kept = crate::design::kept_table(&plan.data, table).map_err(Error::concerning_data)?;
    let mut options = options.clone();
    let extended = with_plain_choice(&mut plan, &kept, &mut options)?;
    recognise(&mut plan, &Fields::new(&extended), &options)?;
    let sample = Sample::new(&plan.data, table, &SampleOptions::default()).map_err(Error::concerning_data)?;
    let spec = trial::first_model(&mut plan, &sample, progress)?;
    let names =
        |candidates: &[Candidate]| candidates.iter().map(|candidate| candidate.name.clone()).collect();
    Ok(Draft {
        persons: sample.persons(),
        tasks: sample.tasks(),
        attributes: names(&plan.attributes),
        characteristics: names(&plan.characteristics),
        model: files::model(&plan, &spec),
        search: files::search(&plan),
        assumptions: plan.assumptions,
        left_out: plan.left_out,
    })
}

/// Settles the column of choices in `options`. One that must be derived becomes a variable, and a column of the table
/// returned.
fn with_plain_choice(plan: &mut Plan, table: &Table, options: &mut InitOptions) -> Result<Table> {
    let fields = Fields::new(table);
    let derived = match roles::choice(&fields, options) {
        Ok(choice) => {
            options.choice = Some(choice.name.to_owned());
            if options.wide { None } else { roles::marks(&fields, choice, options)? }
        }
        Err(error) => {
            let (sum, codes) =
                roles::indicators(&fields).filter(|_| options.choice.is_none()).ok_or(error)?;
            if options.alternatives.is_empty() {
                options.alternatives = codes;
            }
            Some(sum)
        }
    };
    let Some(definition) = derived else {
        plan.assume(format!("`{}` holds the choice.", options.choice.as_deref().unwrap_or_default()));
        return Ok(table.clone());
    };
    let name = plan::unique("chosen", &mut table.names().iter().map(|name| name.to_lowercase()).collect());
    let values = Scope::new(table, &plan.data).bind(&definition, "")?.column();
    plan.assume(format!("The choice is `{definition}`."));
    plan.data.variables.push((name.clone(), definition));
    options.choice = Some(name.clone());
    Ok(table.with_column(name, Column::from_numbers(values)))
}

fn recognise(plan: &mut Plan, fields: &Fields, options: &InitOptions) -> Result<()> {
    let choice = roles::choice(fields, options)?;
    if choice.levels.len() < 2 {
        return Err(Error::input(format!("column `{}` does not hold two different choices", choice.name))
            .with_help("name the column of choices with --choice COLUMN"));
    }
    plan.data.choice = Some(choice.name.to_owned());
    let is_wide = options.wide || !options.alternatives.is_empty();
    match if is_wide { None } else { long::tasks(fields, choice, options)? } {
        Some(tasks) => long::describe(plan, fields, &tasks, options)?,
        None => wide::describe(plan, fields, choice, options)?,
    }
    fields.faulty.iter().for_each(|(name, error)| plan.leave_out_for(name, error));
    plan.tell_names_apart();
    Ok(())
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.reason)
    }
}

impl fmt::Display for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} tasks of {} people. Assumed:", self.tasks, self.persons)?;
        let lists =
            [("Attributes", &self.attributes), ("Characteristics, for the search", &self.characteristics)];
        let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
        let lines = (self.assumptions.iter().cloned())
            .chain(lists.map(|(title, names)| format!("{title}: {}.", names.join(", "))))
            .chain(self.left_out.iter().map(|column| format!("Left out {column}.")));
        lines.into_iter().try_for_each(|line| writeln!(f, "  {}", line.replace(char::is_control, " ")))
    }
}
