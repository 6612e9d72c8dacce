//! Results on disk: an output folder that never holds half a file, and versioned JSON.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// The version of the stored formats. A change that an older reader would misread raises it, and adds a
/// migration to [`Stored::load`].
pub const FORMAT_VERSION: u32 = 1;

/// A folder that is known to be writable.
#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

impl Folder {
    /// Creates the folder if need be, and checks that files can be written in it.
    pub fn create(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let probe = fs::create_dir_all(&path).and_then(|()| tempfile::NamedTempFile::new_in(&path));
        probe.map_err(|cause| {
            Error::io(&path, cause).with_help("choose an output folder that you can write to")
        })?;
        Ok(Self(path))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Writes a file whole or not at all. `name` may lie in a subfolder.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        self.write_with(name, |file| file.write_all(contents.as_ref()))
    }

    /// The same, from a function that writes the contents.
    pub fn write_with(&self, name: &str, write: impl FnOnce(&mut fs::File) -> io::Result<()>) -> Result<()> {
        let path = self.0.join(name);
        let attempt = || Ok(staged(&path, write)?.persist(&path).map(drop)?);
        attempt().map_err(|cause: io::Error| Error::io(&path, cause))
    }

    /// Refuses to go on if one of these files exists.
    pub fn ensure_absent(&self, names: &[&str]) -> Result<()> {
        let taken = names.iter().map(|name| self.0.join(name)).find(|path| path.symlink_metadata().is_ok());
        taken.map_or(Ok(()), |path| {
            Err(Error::io(path, "the file exists, and is not overwritten")
                .with_help("move it, or choose another folder with --out"))
        })
    }

    /// Writes files that must not exist yet. None appears before all are complete.
    pub fn write_new(&self, files: &[(&str, &str)]) -> Result<()> {
        self.ensure_absent(&files.iter().map(|(name, _)| *name).collect::<Vec<_>>())?;
        let stage = |(name, text): &(&str, &str)| {
            let path = self.0.join(name);
            let file = staged(&path, |file| file.write_all(text.as_bytes()));
            Ok((file.map_err(|cause| Error::io(&path, cause))?, path))
        };
        for (file, path) in files.iter().map(stage).collect::<Result<Vec<_>>>()? {
            file.persist_noclobber(&path).map_err(|failure| Error::io(&path, failure.error))?;
        }
        Ok(())
    }

    /// The path by which a file in this folder reaches `file`: relative, unless they share only the root.
    pub fn path_to(&self, file: &Path) -> Result<PathBuf> {
        let resolved = |path: &Path| path.canonicalize().map_err(|cause| Error::io(path, cause));
        // The file itself may be a link, whose name gives the format.
        let parent = file.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
        let (from, to) = (resolved(&self.0)?, resolved(parent)?.join(file.file_name().unwrap_or_default()));
        let relative = from.ancestors().filter(|folder| folder.parent().is_some()).enumerate().find_map(
            |(up, folder)| {
                Some(std::iter::repeat_n("..", up).collect::<PathBuf>().join(to.strip_prefix(folder).ok()?))
            },
        );
        Ok(relative.unwrap_or(to))
    }
}

/// A complete temporary file beside `path`.
fn staged(
    path: &Path,
    write: impl FnOnce(&mut fs::File) -> io::Result<()>,
) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(folder)?;
    // Unlike a temporary file, a result gets the user's usual permissions.
    let create = |path: &Path| fs::File::options().write(true).create_new(true).open(path);
    let mut file = tempfile::Builder::new().make_in(folder, create)?;
    write(file.as_file_mut())?;
    Ok(file)
}

#[derive(Serialize, Deserialize)]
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
        versioned_json(self)
    }

    /// Reads what [`Stored::to_json`] wrote, in this or an earlier release. Messages call it `source`.
    fn from_json(text: &str, source: &str) -> Result<Self> {
        let damaged = |cause| {
            Error::input(format!("{source} is not a result of `electio {}`: {cause}", Self::COMMAND))
                .with_help("run the command again to replace it")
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

    /// Saves the result.
    fn save(&self, folder: &Folder) -> Result<()> {
        folder.write(Self::FILE, self.to_json())
    }

    /// Loads the result from a folder, or from the file itself.
    fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (path, text) = read::<Self>(path.as_ref())?;
        Self::from_json(&text, &path.display().to_string())
    }
}

fn versioned_json(result: impl Serialize) -> String {
    let versioned = Versioned { format_version: FORMAT_VERSION, result };
    serde_json::to_string_pretty(&versioned).expect("results have only text keys") + "\n"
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

/// A fit with the way from its folder to its data, which stays right when both move together.
#[derive(Serialize, Deserialize)]
struct Located<T> {
    #[serde(flatten)]
    fit: T,
    relative_data_path: Option<String>,
}

impl Stored for crate::Fit {
    const FILE: &'static str = "fit.json";
    const COMMAND: &'static str = "estimate";

    fn save(&self, folder: &Folder) -> Result<()> {
        let relative = self.record.data_path.as_ref().and_then(|path| folder.path_to(path).ok());
        let portable = |path: PathBuf| Some(path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"));
        folder.write(
            Self::FILE,
            versioned_json(Located { fit: self, relative_data_path: relative.and_then(portable) }),
        )
    }

    fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (path, text) = read::<Self>(path.as_ref())?;
        let mut fit = Self::from_json(&text, &path.display().to_string())?;
        if let Ok(Located { fit: serde::de::IgnoredAny, relative_data_path: Some(relative) }) =
            serde_json::from_str(&text)
        {
            fit.prefer_data_at(&path.with_file_name(relative));
        }
        Ok(fit)
    }
}

impl Stored for crate::Comparison {
    const FILE: &'static str = "comparison.json";
    const COMMAND: &'static str = "compare";
}
