//! The `[data]`, `[alternatives]` and `[variables]` sections, which model and search files share.

use std::collections::BTreeSet;
use std::path::PathBuf;

use electio_table::{MAIN, ReadOptions, Table};

use super::document::Entry;
use super::expression::{ALTERNATIVE, Expr, TASK};
use super::file::{self, column_name};
use super::join::JoinSpec;
use super::origin::Origin;
use super::sampling::SamplingSpec;
use super::write::{InlineTable, TomlWriter, label};
use crate::error::{Problems, Result};
use crate::limits;

/// The variable that counts the choices of a ranking, and the column that holds it where it is not 1.
pub(crate) const STAGE: &str = "stage";
pub(crate) const STAGE_COLUMN: &str = "`stage`";
/// The column that counts the rows of a file in which each holds all tasks of a person.
pub(crate) const RESPONDENT: &str = "respondent_row";

/// One entry of `[alternatives]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AlternativeSpec {
    /// Its name.
    pub name: String,
    /// What stands for it in the data; else its name.
    pub code: Option<String>,
    /// 1 where it is available and 0 where not; else it always is.
    pub available: Option<Expr>,
    /// Whether it is "none of these", which has no attributes and only a utility of its own.
    pub is_opt_out: bool,
}

/// Where the data are and how they are laid out. A key that names a column may name a variable instead.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DataSpec {
    /// The data file, already joined to the folder of the file that names it.
    pub path: Option<PathBuf>,
    /// How to read it.
    pub read: ReadOptions,
    /// The column with the chosen alternative's code or, in long data, 1 on the chosen row.
    pub choice: Option<String>,
    /// The columns of the second and later choices, coded like the first.
    pub later_choices: Vec<String>,
    /// In place of those, the column with each alternative's rank. In wide data its name holds `{alt}`.
    pub rank: Option<String>,
    /// The column of the worst alternative, coded like the choice.
    pub worst: Option<String>,
    /// Whether the model explains outcomes alone. Each row is then a task without alternatives.
    pub lacks_choice: bool,
    /// The column that identifies people.
    pub person: Option<String>,
    /// The column that identifies tasks, which makes the data long.
    pub task: Option<String>,
    /// In long data, the column that names each row's alternative.
    pub alternative: Option<String>,
    /// In long data, whether each row is available.
    pub available: Option<Expr>,
    /// The rows to use.
    pub keep: Option<Expr>,
    /// The column with each person's weight, or an expression.
    pub weight: Option<String>,
    /// Whether the weights count people. Otherwise only their ratios matter.
    pub counts: bool,
    /// Further tables, in the order in which they are joined.
    pub joins: Vec<JoinSpec>,
    /// How to draw the alternatives that an estimation sees, unless it sees all.
    pub sample: Option<SamplingSpec>,
    /// The alternatives; optional if the data name them.
    pub alternatives: Vec<AlternativeSpec>,
    /// Those that the model leaves out, together with the tasks that chose them.
    pub dropped: Vec<AlternativeSpec>,
    /// Derived columns.
    pub variables: Vec<(String, Expr)>,
    /// The file that this came from, for messages.
    pub origin: Origin,
}

const KEYS: [&str; 12] = [
    "choice",
    "rank",
    "worst",
    "person",
    "task",
    "alternative",
    "available",
    "keep",
    "weight",
    "counts",
    "sample",
    "join",
];

impl DataSpec {
    /// Reads the three sections from the top-level table of a file.
    pub fn from_root(root: &Entry<'_>) -> Result<Self> {
        let mut problems = Problems::default();
        let variable = |entry: &Entry<'_>| Ok((entry.key().to_owned(), entry.expression()?));
        let data = problems.note(root.optional("data", read_data)).flatten().unwrap_or_default();
        let [alternatives, dropped] = problems.note(read_alternatives(root)).unwrap_or_default();
        let variables = problems.note(root.each_entry("variables", variable)).unwrap_or_default();
        problems.finish()?;
        Ok(Self { alternatives, dropped, variables, origin: root.origin().clone(), ..data })
    }

    /// Writes the three sections.
    pub fn write(&self, out: &mut TomlWriter) {
        out.section("data");
        file::write(self.path.as_deref(), &self.read, out);
        match &self.later_choices[..] {
            [] => out.optional("choice", self.choice.as_ref()),
            later => out.set("choice", Vec::from_iter(self.choice.iter().chain(later))),
        }
        out.optional("rank", self.rank.as_ref());
        for (key, column) in self.columns() {
            out.optional(key, column.as_ref());
        }
        out.optional("counts", self.counts.then_some(true));
        out.optional("available", self.available.as_ref());
        out.optional("keep", self.keep.as_ref());
        self.sample.iter().for_each(|sample| sample.write(out));
        self.joins.iter().for_each(|join| join.write(out));
        out.section("alternatives");
        for (index, alternative) in self.alternatives.iter().chain(&self.dropped).enumerate() {
            let settings = InlineTable::default()
                .with("code", alternative.code.as_deref().map(label))
                .with("available", alternative.available.as_ref())
                .with("opt_out", alternative.is_opt_out.then_some(true))
                .with("drop", (index >= self.alternatives.len()).then_some(true));
            out.set(&alternative.name, settings);
        }
        out.section("variables");
        self.variables.iter().for_each(|(name, definition)| out.expression(name, definition));
    }

    /// Whether there is a row for each alternative of a task.
    pub fn is_long(&self) -> bool {
        self.task.is_some()
    }

    /// Whether each row is a task, and a joined table has a row for each alternative.
    pub(crate) fn is_crossed(&self) -> bool {
        !self.is_long() && self.joins.iter().any(|join| join.alternative.is_some())
    }

    /// Whether the alternatives of a task have rows of their own once the tables are joined.
    pub(crate) fn has_offer_rows(&self) -> bool {
        self.is_long() || self.is_crossed()
    }

    /// Whether each row holds all tasks of a person, with a column of choices for each.
    pub(crate) fn is_by_respondent(&self) -> bool {
        self.choice.iter().chain(&self.rank).any(|name| name.contains(TASK))
    }

    /// Whether a task's answer may be more than one choice.
    pub fn is_ranked(&self) -> bool {
        !self.later_choices.is_empty() || self.rank.is_some() || self.worst.is_some()
    }

    /// Whether `[alternatives]` lists them all. If it has only opt-outs, the data name the others.
    pub(crate) fn lists_alternatives(&self) -> bool {
        self.alternatives.iter().any(|alternative| !alternative.is_opt_out)
    }

    /// The entry of an alternative, if it has one.
    pub(crate) fn alternative_named(&self, name: &str) -> Option<&AlternativeSpec> {
        self.alternatives.iter().find(|alternative| alternative.name == name)
    }

    /// Whether the alternative with this name is an opt-out.
    pub fn is_opt_out(&self, name: &str) -> bool {
        self.alternatives.iter().any(|alternative| alternative.is_opt_out && alternative.name == name)
    }

    /// The weight, if its text can be read as an expression.
    pub(crate) fn weight_expression(&self) -> Option<Expr> {
        Expr::parse(self.weight.as_ref()?).ok()
    }

    /// The weight on a table: the variable or column of that name if there is one, and else the expression.
    pub(crate) fn weight_in(&self, table: &Table) -> Option<Expr> {
        let text = self.weight.as_ref()?;
        let is_name = self.variable(text).is_some() || !matches!(table.view(text), Ok(None));
        Some(self.weight_expression().filter(|_| !is_name).unwrap_or_else(|| Expr::name(text)))
    }

    /// The definition of a variable. Outside the likelihood, the [`STAGE`] of a ranking is the first.
    pub fn variable(&self, name: &str) -> Option<&Expr> {
        static FIRST: Expr = Expr::Number(1.0);
        let own = self.variables.iter().find(|(other, _)| other == name).map(|(_, definition)| definition);
        own.or((name == STAGE && self.is_ranked()).then_some(&FIRST))
    }

    /// Every name that may be a column; `None` if that depends on alternatives that only the data name.
    pub fn wanted_columns<'a>(
        &'a self,
        expressions: impl IntoIterator<Item = &'a Expr>,
    ) -> Option<Vec<String>> {
        if self.is_by_respondent() {
            return None;
        }
        let own = (self.keep.iter().chain(&self.available))
            .chain(self.sample.iter().flat_map(|sample| &sample.weight))
            .chain(self.alternatives.iter().filter_map(|alternative| alternative.available.as_ref()))
            .chain(self.variables.iter().map(|(_, definition)| definition));
        let weight = self.weight_expression();
        let mut names: BTreeSet<&str> = weight.iter().flat_map(Expr::names).collect();
        for expression in own.chain(expressions) {
            names.extend(expression.names());
        }
        names.extend(self.choice.iter().chain(&self.later_choices).chain(&self.rank).map(String::as_str));
        names.extend(self.joins.iter().flat_map(JoinSpec::keys).map(String::as_str));
        let mut wanted: Vec<String> = self.columns().iter().filter_map(|(_, name)| (*name).clone()).collect();
        for name in names {
            if !name.contains(ALTERNATIVE) {
                wanted.push(name.to_owned());
            } else if !self.lists_alternatives() || wanted.len() > limits::ALTERNATIVES.max {
                return None;
            } else {
                wanted.extend(
                    self.alternatives.iter().map(|alternative| name.replace(ALTERNATIVE, &alternative.name)),
                );
            }
        }
        let tables = || self.joins.iter().flat_map(|join| [&join.name, MAIN]);
        let bare = |name: &String| {
            tables().find_map(|table| Some(name.strip_prefix(table)?.strip_prefix('.')?.to_owned()))
        };
        wanted.extend(wanted.iter().filter_map(bare).collect::<Vec<_>>());
        Some(wanted)
    }

    fn columns(&self) -> [(&'static str, &Option<String>); 5] {
        [
            ("worst", &self.worst),
            ("person", &self.person),
            ("task", &self.task),
            ("alternative", &self.alternative),
            ("weight", &self.weight),
        ]
    }
}

fn read_data(data: &Entry<'_>) -> Result<DataSpec> {
    data.allow(&[&file::KEYS[..], &KEYS].concat())?;
    let (column, mut choices) =
        (|key| data.optional(key, column_name), data.each_item("choice", column_name)?.into_iter());
    let (path, read) = file::read(data)?;
    let mut spec = DataSpec {
        path,
        read,
        choice: choices.next(),
        later_choices: choices.collect(),
        rank: column("rank")?,
        worst: column("worst")?,
        person: column("person")?,
        task: column("task")?,
        alternative: column("alternative")?,
        available: data.optional("available", Entry::expression)?,
        keep: data.optional("keep", Entry::expression)?,
        weight: data.optional("weight", weight)?,
        counts: data.optional("counts", Entry::flag)?.unwrap_or(false),
        joins: JoinSpec::read_all(data)?,
        sample: data.optional("sample", SamplingSpec::read)?,
        ..DataSpec::default()
    };
    if spec.is_by_respondent() {
        spec.person.get_or_insert_with(|| RESPONDENT.to_owned());
    }
    let mut problems = Problems::default();
    if let Some(rank) = data.get("rank") {
        let problem = match spec.rank.iter().any(|name| name.contains(ALTERNATIVE)) {
            _ if spec.choice.is_some() || spec.worst.is_some() => {
                Some(("ranks take the place of `choice` and `worst`", "keep one of the two forms"))
            }
            false if !spec.has_offer_rows() => Some((
                "wide data have a column of ranks for each alternative",
                "write rank = \"rank_{alt}\", or set `task` for long data",
            )),
            true if spec.is_long() => Some(("long data have one column of ranks", "name it without {alt}")),
            _ => None,
        };
        problem
            .into_iter()
            .for_each(|(problem, help)| problems.push(rank.key_error(problem).with_help(help)));
    }
    problems.finish().map(|()| spec)
}

/// The text of a weight. Backticks go only if they wrap one name.
fn weight(entry: &Entry<'_>) -> Result<String> {
    let text = entry.label()?.trim().to_owned();
    Ok(if let Ok(Expr::Name(name)) = Expr::parse(&text) { name } else { text })
}

/// Those that stay, and those that are dropped.
fn read_alternatives(root: &Entry<'_>) -> Result<[Vec<AlternativeSpec>; 2]> {
    let alternatives = root.each_entry("alternatives", |entry| {
        let name = entry.key().to_owned();
        if !entry.value().is_object() {
            return Err(entry
                .expected("a table")
                .with_help(format!("write {name} = {{}} or {{ code = 1 }}")));
        }
        entry.allow(&["code", "available", "opt_out", "drop"])?;
        let code = entry.optional("code", Entry::label)?;
        let available = entry.optional("available", Entry::expression)?;
        let is_opt_out = entry.optional("opt_out", Entry::flag)?.unwrap_or(false);
        let is_dropped = entry.optional("drop", Entry::flag)?.unwrap_or(false);
        Ok((AlternativeSpec { name, code, available, is_opt_out }, is_dropped))
    })?;
    limits::ALTERNATIVES
        .check(alternatives.len())
        .map_err(|error| root.origin().at_key(error, "alternatives"))?;
    let side =
        |is_dropped| alternatives.iter().filter(|own| own.1 == is_dropped).map(|own| own.0.clone()).collect();
    Ok([false, true].map(side))
}
