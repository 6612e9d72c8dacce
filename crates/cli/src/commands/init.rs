//! `electio init`.

use std::path::PathBuf;

use electio::spec::Expr;
use electio::{Draft, Error, Folder, InitOptions, ReadOptions, Result, Table};

use crate::common::print_json;
use crate::terminal::{Status, print};

/// Write a first model file and search file for your data
///
/// The layout is recognised from the table. If that leaves something open, you are asked for one of the options.
/// No file is ever overwritten.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  electio init trips.csv\n  electio init trips.xlsx --choice mode --alternatives train=1,car=2 --out trips"
)]
pub struct Init {
    /// The data file: delimited text, Excel, Parquet or Stata
    data: PathBuf,

    /// Write model.toml and search.toml in this folder
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,

    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Layout")]
struct Layout {
    /// The column of choices
    #[arg(long, value_name = "COLUMN")]
    choice: Option<String>,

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
    #[arg(long, value_name = "NAME=CODE", value_delimiter = ',', conflicts_with_all = ["task", "alternative"])]
    alternatives: Vec<String>,

    /// Use only the rows where this is true
    #[arg(long, value_name = "EXPRESSION")]
    keep: Option<String>,
}

#[derive(clap::Args)]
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

    /// The encoding, such as windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,

    /// The row of column names, counted from 1
    #[arg(long, value_name = "N")]
    header_row: Option<usize>,
}

impl Init {
    pub fn run(self) -> Result<()> {
        let folder = Folder::create(&self.out)?;
        folder.ensure_absent(&Draft::FILES)?;
        let Reading { sheet, separator, decimal, encoding, header_row } = self.reading;
        let read = ReadOptions { separator, decimal, encoding, header_row, sheet };
        let table = Table::read(&self.data, &read, None).map_err(|error| with_options(error.into()))?;

        let Layout { choice, person, no_person, task, alternative, wide, alternatives, keep } = self.layout;
        let pair = |text: &String| {
            let (name, code) = text.split_once('=').unwrap_or((text, text));
            (name.trim().to_owned(), code.trim().to_owned())
        };
        let options = InitOptions {
            path: Some(folder.path_to(&self.data)?),
            alternatives: alternatives.iter().map(pair).collect(),
            keep: keep.as_deref().map(Expr::parse).transpose()?,
            read,
            choice,
            person,
            no_person,
            task,
            alternative,
            wide,
        };
        let draft = electio::init(&table, &options, &Status::new()).map_err(with_options)?;
        draft.save(&folder)?;
        if self.json {
            return print_json(&draft);
        }
        let [model, search] = Draft::FILES.map(|name| {
            let path = self.out.join(name);
            let path = path.strip_prefix(".").unwrap_or(&path).display().to_string();
            if path.contains(' ') { format!("\"{path}\"") } else { path }
        });
        print(format_args!(
            "{draft}\nWrote {model} and {search}. Next:\n  electio estimate {model}\n  electio search {search} --out search\n"
        ))
    }
}

/// There is no file yet in which to set the key that a remedy names.
fn with_options(error: Error) -> Error {
    let Some(help) = error.help().filter(|help| help.contains("under [data]")) else { return error };
    let help = format!("{help}\n        With `init`, pass the key as an option, such as --keep or --sheet");
    error.with_help(help)
}
