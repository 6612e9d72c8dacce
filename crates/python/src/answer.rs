//! What Python gets back: a result's JSON, its text, and its tables.

use std::fmt::Display;

use electio::analysis::Tabulated;
use electio::report::{Cell, Grid, Saved};
use electio::{Comparison, Error, Fit, Folder, Reported, Result, SearchResult, Stored, Table};
use serde::Serialize;
use serde_json::{Value, json};

/// The end of a command.
#[derive(Default, Serialize)]
pub struct Answer {
    /// The command whose result this is.
    kind: &'static str,
    json: String,
    text: String,
    /// The main table comes first.
    tables: Vec<Value>,
    /// Why the result must not be used, where the command line would exit with status 1.
    failure: Option<String>,
    #[serde(skip)]
    pub table: Option<Table>,
}

impl Answer {
    /// Nothing but text.
    pub fn text(text: impl Display) -> Self {
        Self { text: text.to_string(), ..Self::default() }
    }

    /// A result that has no stored form.
    pub fn plain(kind: &'static str, result: &impl Serialize, text: impl Display) -> Self {
        let json = serde_json::to_string_pretty(result).expect("results have only text keys") + "\n";
        Self { kind, json, ..Self::text(text) }
    }

    fn stored<T: Stored + Display>(result: &T) -> Self {
        Self { kind: T::COMMAND, json: result.to_json(), ..Self::text(result) }
    }

    /// An analysis, which is saved if there is a folder.
    pub fn analysis(result: &impl Tabulated, folder: Option<Folder>) -> Result<Self> {
        folder.map_or(Ok(()), |folder| result.save_with_table(&folder))?;
        Ok(Self::stored(result).with_grid("main", result.table()))
    }

    pub fn fit(fit: &Fit) -> Self {
        Self::stored(fit)
            .with_grid("main", fit.main_table())
            .with_grid("estimates", fit.estimates_table())
            .with_grid("distributions", fit.distributions_table())
            .with_grid("classes", fit.classes_table())
    }

    pub fn comparison(comparison: &Comparison) -> Self {
        Self::stored(comparison)
            .with_grid("main", comparison.table())
            .with_grid("tests", comparison.tests_table())
    }

    pub fn search(search: &SearchResult) -> Self {
        Self::stored(search)
            .with_grid("main", search.main_table())
            .with_grid("front", search.front_table())
            .with_grid("estimates", search.fit.estimates_table())
            .with_grid("decisions", search.decisions_table())
    }

    pub fn saved(saved: &Saved) -> Self {
        match saved {
            Saved::Fit(fit) => Self::fit(fit),
            Saved::Comparison(comparison) => Self::comparison(comparison),
            Saved::Search(search) => Self::search(search),
        }
    }

    /// Adds a table. If the text shows it, a notebook gets HTML to put in its place.
    pub fn with_grid(mut self, name: &str, grid: Grid) -> Self {
        let value = |cell: &Cell| match cell {
            Cell::Empty => Value::Null,
            Cell::Text(text) => json!(text),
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
        self.tables.push(json!({ "name": name, "header": grid.header, "rows": rows, "shown": shown }));
        self
    }

    pub fn with_table(self, table: Option<Table>) -> Self {
        Self { table, ..self }
    }

    pub fn with_verdict(self, verdict: Result<()>) -> Self {
        Self { failure: verdict.as_ref().err().map(Error::to_string), ..self }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an answer has only text keys")
    }
}
