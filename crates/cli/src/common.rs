//! The options that commands share, and the way from arguments to the library and back.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use electio::Result;
use electio::command::{self, Answer, Arguments, Data, Form, Request};
use serde::Serialize;
use serde_json::Value;

use crate::terminal::{self, Status};

/// Where data come from and results go.
#[derive(Args)]
pub struct Common {
    /// Read this data file, and not the one that the model names
    #[arg(long, value_name = "FILE")]
    pub data: Option<PathBuf>,

    /// Read this file for a table of [[data.join]]
    #[arg(long, value_name = "NAME=FILE", value_parser = named_file)]
    pub join: Vec<(String, PathBuf)>,

    /// Save the results in this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// Reads `NAME=FILE`.
pub fn named_file(text: &str) -> std::result::Result<(String, PathBuf), &'static str> {
    let (name, file) = text.split_once('=').ok_or("write NAME=FILE, as in skims=future.csv")?;
    Ok((name.trim().to_owned(), file.trim().into()))
}

/// The files as data by name.
pub fn named_data(files: &[(String, PathBuf)]) -> Vec<(String, Data)> {
    files.iter().map(|(name, file)| (name.clone(), Data::File(file.clone()))).collect()
}

impl Common {
    /// A request whose arguments are the fields of `arguments`. Paths go apart from them, as they need not be text.
    pub fn request(&self, arguments: &impl Serialize) -> Request {
        let Ok(Value::Object(arguments)) = serde_json::to_value(arguments) else {
            unreachable!("arguments have names")
        };
        let form = if self.json { Form::Json } else { Form::Text };
        let mut request = Request::new(Arguments(arguments), form, Arc::new(Status::new()));
        let main = self.data.clone().map(|path| Box::new(Data::File(path)));
        request.data.push(Some(Data::Several(main, named_data(&self.join))));
        request.out.clone_from(&self.out);
        request
    }

    /// Runs a command on model files.
    pub fn on_files(&self, command: &str, arguments: &impl Serialize, files: &[PathBuf]) -> Result<Answer> {
        let mut request = self.request(arguments);
        request.files = files.to_vec();
        run(command, request)
    }
}

/// Runs a command, and tells its remarks.
pub fn run(command: &str, request: Request) -> Result<Answer> {
    command::run(command, request).inspect(|answer| answer.remarks.iter().for_each(terminal::remark))
}

/// Prints an answer, even one that could not be saved or must not be used, and then gives that error.
pub fn show(answer: Answer) -> Result<()> {
    let printed = terminal::print(&answer.text);
    answer.unsaved.or(printed.err()).or(answer.failure).map_or(Ok(()), Err)
}
