//! `electio init`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::Parser;
use electio::command::Answer;
use electio::{Error, Result, command};
use serde::Serialize;

use crate::common::{Common, run, show};
use crate::terminal;

/// Write a first model file and search file for your data
///
/// Each reading that the table allows is tried. If none clearly wins, you are asked: in a terminal by a prompt, and
/// otherwise with the options for each.
/// No file is ever overwritten.
#[derive(clap::Args, Serialize)]
#[command(
    after_help = "Examples:\n  electio init trips.csv\n  electio init trips.xlsx --choice mode --alternatives train=1,car=2 --out trips"
)]
pub struct Init {
    /// The data file: delimited text, Excel, Parquet, Stata, SPSS or R, or one of them in .gz or .zip
    #[serde(skip)]
    data: PathBuf,

    /// Write model.toml and search.toml in this folder
    #[arg(long, value_name = "DIR", default_value = ".")]
    #[serde(skip)]
    out: PathBuf,

    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    #[serde(flatten)]
    layout: Layout,
    #[command(flatten)]
    #[serde(flatten)]
    reading: Reading,
}

#[derive(Parser, Serialize)]
#[command(next_help_heading = "Layout")]
struct Layout {
    /// The column of choices
    #[arg(long, value_name = "COLUMN")]
    choice: Option<String>,

    /// Long data: the value that marks the chosen row, if it is not 1
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    chosen: Option<String>,

    /// The column of people's ids
    #[arg(long, value_name = "COLUMN")]
    person: Option<String>,

    /// Each task is from a different person
    #[arg(long, conflicts_with = "person")]
    no_person: bool,

    /// Long data: the column of task ids
    #[arg(long, value_name = "COLUMN")]
    task: Option<String>,

    /// Long data: the column that names each row's alternative
    #[arg(long, value_name = "COLUMN")]
    alternative: Option<String>,

    /// Each row is a whole task
    #[arg(long, conflicts_with_all = ["task", "alternative"])]
    wide: bool,

    /// Wide data: each alternative as the columns name it, and its code in the column of choices
    #[arg(long, value_name = "NAME=CODE", value_delimiter = ',', value_parser = pair, conflicts_with_all = ["task", "alternative"])]
    alternatives: Vec<(String, String)>,

    /// Use only the rows where this is true
    #[arg(long, value_name = "EXPRESSION")]
    keep: Option<String>,
}

#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Reading the file")]
struct Reading {
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,

    /// The character between cells
    #[arg(long, value_name = "CHARACTER")]
    separator: Option<char>,

    /// The decimal mark
    #[arg(long, value_name = "CHARACTER")]
    decimal: Option<char>,

    /// The encoding, such as shift_jis
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,

    /// The row of column names, counted from 1
    #[arg(long, value_name = "N")]
    header_row: Option<usize>,
}

fn pair(text: &str) -> Result<(String, String), std::convert::Infallible> {
    let (name, code) = text.split_once('=').unwrap_or((text, text));
    Ok((name.trim().to_owned(), code.trim().to_owned()))
}

impl Init {
    fn draft(&self) -> Result<Answer> {
        let common = Common {
            data: Some(self.data.clone()),
            join: Vec::new(),
            out: Some(self.out.clone()),
            json: self.json,
        };
        run("init", common.request(self)).map_err(with_options)
    }

    pub fn run(mut self) -> Result<()> {
        let is_attended = io::stdin().is_terminal() && io::stderr().is_terminal() && !self.json;
        let mut answer = match self.draft() {
            Err(question) if is_attended && !question.answers().is_empty() => {
                self.layout = Layout { keep: self.layout.keep.take(), ..ask(&question)? };
                self.draft()?
            }
            other => other?,
        };
        let [model, search] = command::DRAFT_FILES.map(|name| {
            let path = self.out.join(name);
            let path = path.strip_prefix(".").unwrap_or(&path).display().to_string();
            if path.contains(' ') { format!("\"{path}\"") } else { path }
        });
        if !self.json {
            answer.text += &format!(
                "\nWrote {model} and {search}. Next:\n  electio estimate {model}\n  electio search {search} --out search\n"
            );
        }
        show(answer)
    }
}

/// Puts a question at the terminal, and gives the layout of the answer.
fn ask(question: &Error) -> Result<Layout> {
    terminal::remark(format_args!("{question}\nType the number of the right reading, or nothing to stop:"));
    let reply = io::stdin().lines().next().and_then(io::Result::ok).unwrap_or_default();
    let options =
        reply.trim().parse().ok().and_then(|number: usize| question.answers().get(number.checked_sub(1)?));
    let options = options.ok_or_else(|| Error::input("no reading was picked, so nothing was written"))?;
    Layout::try_parse_from(["init"].into_iter().chain(options.iter().map(String::as_str)))
        .map_err(|error| Error::input(error.to_string()))
}

/// There is no file yet in which to set the key that a remedy names.
fn with_options(error: Error) -> Error {
    let Some(help) = error.help().filter(|_| error.concerns_data()) else { return error };
    let help =
        format!("{help}\n        With `init`, a key under [data] is an option, such as --keep or --sheet");
    error.with_help(help)
}
