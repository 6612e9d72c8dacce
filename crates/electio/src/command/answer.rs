//! What a front end gets back: text to print, or the parts of an object.

use std::fmt::Display;

use electio_table::Table;
use serde::Serialize;
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::fit::Calibration;
use crate::report::{Cell, Grid, Report, Reported, TableFormat};
use crate::store::{Analysis, Saved, Stored, pretty};
use crate::{Comparison, Fit, Folder, SearchResult};

/// What an answer holds. Nothing else is worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Text for a terminal.
    Text,
    /// What `--json` prints.
    Json,
    /// The table of an analysis as CSV.
    Csv,
    /// Its tables as LaTeX.
    Latex,
    /// Its tables as Markdown.
    Markdown,
    /// The parts of [`Answer::to_object`], for a language with objects and data frames.
    Object,
}

impl Form {
    /// The format of the tables that it asks for, if it asks for nothing else.
    pub(super) fn table_format(self) -> Option<TableFormat> {
        [TableFormat::Csv, TableFormat::Latex, TableFormat::Markdown]
            .into_iter()
            .find(|&own| Self::from(own) == self)
    }
}

impl From<TableFormat> for Form {
    fn from(format: TableFormat) -> Self {
        match format {
            TableFormat::Csv => Self::Csv,
            TableFormat::Latex => Self::Latex,
            TableFormat::Markdown => Self::Markdown,
        }
    }
}

/// The end of a command.
#[derive(Default)]
pub struct Answer {
    /// The result, in the form that was asked for.
    pub text: String,
    /// What to tell the user beside it.
    pub remarks: Vec<String>,
    /// Simulated data, or each task's probabilities.
    pub table: Option<Table>,
    /// Why the result could not be saved. It can still be shown.
    pub unsaved: Option<Error>,
    /// Why the result must not be used.
    pub failure: Option<Error>,
    /// The command whose result this is.
    kind: &'static str,
    json: String,
    /// The main table comes first.
    grids: Vec<(&'static str, Grid)>,
    /// The name and the text of each figure's file.
    figures: Vec<(String, String)>,
}

impl Answer {
    /// Nothing but text.
    pub(super) fn text(text: impl Display) -> Self {
        Self { text: text.to_string(), ..Self::default() }
    }

    /// A report as a whole page or a part of one, with its figures.
    pub(super) fn report(report: Report, is_page: bool) -> Self {
        let text = if is_page { report.to_html() } else { report.to_fragment() };
        Self { text, figures: report.figure_files(), ..Self::default() }
    }

    /// A result that has no stored form.
    pub(super) fn plain(form: Form, kind: &'static str, result: &impl Serialize, text: impl Display) -> Self {
        match form {
            Form::Text | Form::Csv | Form::Latex | Form::Markdown => Self::text(text),
            Form::Json => Self::text(pretty(result)),
            Form::Object => Self { kind, json: pretty(result), ..Self::text(text) },
        }
    }

    fn stored<T: Stored + Display>(form: Form, result: &T) -> Self {
        match form {
            Form::Object => Self { kind: T::COMMAND, json: result.to_json(), ..Self::text(result) },
            _ => Self::plain(form, T::COMMAND, result, result),
        }
    }

    /// An analysis, with the `table` of its probabilities if it has any. It is saved if there is a folder.
    pub(super) fn analysis(
        form: Form,
        result: &impl Analysis,
        table: Option<Table>,
        folder: Option<Folder>,
    ) -> Self {
        let answer = match (form.table_format(), form) {
            // A table has no place for notes, so they become remarks.
            (Some(format), _) => {
                Self { remarks: result.notes().to_vec(), ..Self::text(result.to_format(format)) }
            }
            (_, Form::Object) => {
                let mut grids = vec![("main", result.table())];
                grids.extend(result.paper_tables().into_iter().filter(|(name, _)| *name != "main"));
                Self { grids, figures: result.figure_files(), ..Self::stored(form, result) }
            }
            _ => Self::stored(form, result),
        };
        let saved = answer.saving(folder, |to| result.save_with_table(table.as_ref(), to));
        Self { table, ..saved }
    }

    pub(super) fn fit(form: Form, fit: &Fit) -> Self {
        Self { failure: fit.ensure_converged().err(), ..Self::stored(form, fit) }
            .with_grid("main", fit.main_table())
            .with_grid("estimates", fit.estimates_table())
            .with_grid("implied", fit.implied_table())
            .with_grid("distributions", fit.distributions_table())
            .with_grid("classes", fit.classes_table())
            .with_grid("by_class", fit.by_class_table())
            .with_calibration(fit.calibration.as_ref())
    }

    fn with_calibration(self, calibration: Option<&Calibration>) -> Self {
        let Some(own) = calibration else { return self };
        self.with_grid("targets", own.targets_table()).with_grid("constants", own.constants_table())
    }

    pub(super) fn comparison(form: Form, comparison: &Comparison) -> Self {
        Self { failure: comparison.ensure_converged().err(), ..Self::stored(form, comparison) }
            .with_grid("main", comparison.table())
            .with_grid("tests", comparison.tests_table())
    }

    pub(super) fn search(form: Form, search: &SearchResult) -> Self {
        if form == Form::Json {
            return Self::text(pretty(&search.summary()));
        }
        Self::stored(form, search)
            .with_grid("main", search.main_table())
            .with_grid("front", search.front_table())
            .with_grid("estimates", search.fit.estimates_table())
            .with_grid("decisions", search.decisions_table())
    }

    pub(super) fn saved(form: Form, saved: &Saved) -> Self {
        match saved {
            Saved::Fit(fit) => Self::fit(form, fit),
            Saved::Comparison(comparison) => Self::comparison(form, comparison),
            Saved::Search(search) => Self::search(form, search),
        }
    }

    pub(super) fn with_grid(mut self, name: &'static str, grid: Grid) -> Self {
        self.grids.push((name, grid));
        self
    }

    /// Saves the result, if there is a folder for it.
    pub(super) fn saving(self, folder: Option<Folder>, save: impl FnOnce(&Folder) -> Result<()>) -> Self {
        Self { unsaved: folder.and_then(|folder| save(&folder).err()), ..self }
    }

    /// The JSON of an object's `kind`, `json`, `text`, `tables`, `figures` and `failure`; or the error of saving it.
    pub fn to_object(&self) -> Result<String> {
        self.unsaved.clone().map_or(Ok(()), Err)?;
        let Self { kind, json, text, figures, .. } = self;
        let tables: Vec<Value> = self.grids.iter().map(|(name, grid)| self.grid_json(name, grid)).collect();
        let failure = self.failure.as_ref().map(Error::to_string);
        Ok(json!({ "kind": kind, "json": json, "text": text, "tables": tables, "figures": figures, "failure": failure })
            .to_string())
    }

    /// A table with its numbers in full. If the text shows it, a notebook gets HTML to put in its place.
    fn grid_json(&self, name: &str, grid: &Grid) -> Value {
        let value = |cell: &Cell| match cell {
            Cell::Empty => Value::Null,
            Cell::Text(text) | Cell::Labelled { name: text, .. } => json!(text),
            Cell::Number(number, shown) if shown.parse().is_ok_and(|n: i64| n as f64 == *number) => {
                json!(*number as i64)
            }
            Cell::Number(number, _) => json!(number),
        };
        let rows: Vec<Vec<Value>> = grid.rows.iter().map(|row| row.iter().map(value).collect()).collect();
        let may_show = !rows.is_empty() && rows.len() < self.text.lines().count();
        let forms = may_show.then(|| [grid.clone(), grid.clone().without_empty_columns()]);
        let shown = forms.into_iter().flatten().map(|grid| [grid.to_text(), grid.to_html()]);
        let shown = shown.into_iter().find(|[text, _]| self.text.contains(text));
        json!({ "name": name, "header": grid.header, "rows": rows, "shown": shown })
    }
}
