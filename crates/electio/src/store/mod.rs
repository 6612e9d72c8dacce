//! Results on disk: versioned JSON, in folders where nothing is lost and that can be moved.

mod paths;
mod results;
mod saved;
mod unrecorded;

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use self::results::{Analysis, SIMULATED, audit_output, save_audit, save_draft, save_simulated};
pub use self::results::{DRAFT_FILES, search};
pub use self::saved::Saved;
use crate::error::{Error, Result};
use crate::files::{Folder, NewFile, Output};
use crate::fit::Fit;

/// The version of the stored formats. A change that an older reader would misread raises it, and adds a
/// migration to [`Stored::load`].
pub const FORMAT_VERSION: u32 = 1;

/// The model file of a search's recommended model.
const RECOMMENDED: &str = "recommended.toml";
/// The command that a report belongs to if its result is in another folder.
const REPORT: &str = "report";

#[derive(Serialize)]
struct Versioned<T> {
    format_version: u32,
    #[serde(flatten)]
    result: T,
}

/// A result that has a file of its own in an output folder.
pub trait Stored: Serialize + DeserializeOwned {
    /// The name of the file.
    const FILE: &'static str;
    /// The command that writes it.
    const COMMAND: &'static str;

    /// The result as JSON, with its format version.
    fn to_json(&self) -> String {
        pretty(&Versioned { format_version: FORMAT_VERSION, result: self })
    }

    /// Reads what [`Stored::to_json`] wrote, in this or an earlier release. Messages call it `source`.
    fn from_json(text: &str, source: &str) -> Result<Self> {
        let damaged = |cause| {
            Error::input(format!("{source} is not a result of `electio {}`: {cause}", Self::COMMAND))
                .with_help("delete it, and run the command again")
        };
        #[derive(Deserialize)]
        struct Header {
            format_version: u32,
        }
        let Header { format_version } = serde_json::from_str(text).map_err(damaged)?;
        if format_version > FORMAT_VERSION {
            let message = format!(
                "{source} has format version {format_version}, but this release reads up to {FORMAT_VERSION}"
            );
            return Err(Error::input(message).with_help("upgrade electio"));
        }
        serde_json::from_str(text).map_err(damaged)
    }

    /// Loads the result from a folder, or from the file itself.
    fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (path, text) = read::<Self>(path.as_ref())?;
        let mut result = Self::from_json(&text, &path.display().to_string())?;
        let places = std::cell::LazyCell::new(|| {
            paths::nearby(serde_json::from_str(&text).unwrap_or_default(), &path)
        });
        result.relocate(&|fit| fit.prefer_data_at(|recorded| places.get(recorded)));
        Ok(result)
    }

    /// Lets `find` change the path of the data in each fit that the result holds.
    fn relocate(&mut self, _find: &dyn Fn(&mut Fit)) {}
}

/// The file of a result, whose fits also have the way from `folder` to their data.
fn json_file<T: Stored>(result: &T, folder: &Folder) -> NewFile<'static> {
    let versioned = Versioned { format_version: FORMAT_VERSION, result };
    let mut json = serde_json::to_value(versioned).expect("results have only text keys");
    paths::add_relative(&mut json, folder);
    NewFile::text(T::FILE, pretty(&json))
}

/// What a command writes, starting with its main file.
pub(crate) fn output(command: &'static str, file: &str) -> Output {
    Output { command, patterns: vec![file.to_owned()], recognise: unrecorded::provenance }
}

/// JSON as it is printed and saved.
pub(crate) fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("results have only text keys") + "\n"
}

/// The path and text of a result's file.
fn read<T: Stored>(path: &Path) -> Result<(PathBuf, String)> {
    let path = if path.is_file() { path.to_owned() } else { path.join(T::FILE) };
    let help = format!("name a folder that `electio {} --out` wrote", T::COMMAND);
    if path.extension().is_some_and(|extension| extension == "toml") {
        return Err(Error::input(format!("{} is a model file, not a result", path.display())).with_help(help));
    }
    let text = fs::read_to_string(&path).map_err(|cause| Error::io(&path, cause).with_help(help))?;
    Ok((path, text))
}
