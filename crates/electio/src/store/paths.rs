//! The way from a saved file to its data, which stays right when both move together.

use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use serde_json::Value;

use super::Folder;
use crate::error::{Error, Result};
use crate::spec::{Document, TomlWriter};

/// The key that stands beside each fit's `record` in a saved result.
const RELATIVE: &str = "relative_data_path";

impl Folder {
    /// The path by which a file in this folder reaches `file`: relative, unless they share only the root.
    pub fn path_to(&self, file: &Path) -> Result<PathBuf> {
        let resolved = |path: &Path| path.canonicalize().map_err(|cause| Error::io(path, cause));
        // The file itself may be a link, whose name gives the format.
        let parent = file.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
        let (from, to) =
            (resolved(self.path())?, resolved(parent)?.join(file.file_name().unwrap_or_default()));
        let relative = from.ancestors().filter(|folder| folder.parent().is_some()).enumerate().find_map(
            |(up, folder)| {
                Some(std::iter::repeat_n("..", up).collect::<PathBuf>().join(to.strip_prefix(folder).ok()?))
            },
        );
        Ok(relative.unwrap_or(to))
    }

    /// The text of a model or search file that is to be saved as `name`, with an absolute path of its data made
    /// relative to that place.
    pub(crate) fn localise(&self, name: &str, text: &str) -> String {
        let up: PathBuf = name.matches('/').map(|_| "..").collect();
        with_data_path(text, |path| Some(up.join(self.path_to(path).ok().filter(|_| path.is_absolute())?)))
    }
}

/// A path as every system reads it.
fn portable(path: &Path) -> Option<String> {
    Some(if path.is_absolute() {
        path.to_str()?.to_owned()
    } else {
        path.to_str()?.replace(MAIN_SEPARATOR, "/")
    })
}

/// The text of a model or search file that electio wrote, with any path that `change` gives for its data.
pub(crate) fn with_data_path(text: &str, change: impl FnOnce(&Path) -> Option<PathBuf>) -> String {
    const HEADER: &str = "\n[data]\n";
    let changed = || {
        let (before, rest) = text.split_once(HEADER)?;
        let (line, after) = rest.split_once('\n')?;
        let path = Document::parse(line, "", Path::new("")).ok()?.root().get("path")?.file_path().ok()?;
        let mut line = TomlWriter::default();
        line.set("path", portable(&change(&path)?)?);
        Some([before, HEADER, &line.finish(), after].concat())
    };
    changed().unwrap_or_else(|| text.to_owned())
}

/// Calls `visit` with each fit in the JSON of a result, and the absolute path of its data.
fn each_fit(json: &mut Value, visit: &mut impl FnMut(&mut Value, PathBuf)) {
    if let Some(path) = json.pointer("/record/data_path").and_then(Value::as_str).map(PathBuf::from) {
        return visit(json, path);
    }
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| each_fit(item, visit)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_fit(field, visit)),
        _ => {}
    }
}

/// Adds to each fit the way from `folder` to its data.
pub(super) fn add_relative(json: &mut Value, folder: &Folder) {
    each_fit(json, &mut |fit, path| {
        fit[RELATIVE] = folder.path_to(&path).ok().as_deref().and_then(portable).into();
    });
}

/// For each absolute path in the JSON of a result, where its relative one leads from the result's `file`.
pub(super) fn nearby(mut json: Value, file: &Path) -> HashMap<PathBuf, PathBuf> {
    let mut places = HashMap::new();
    each_fit(&mut json, &mut |fit, path| {
        places.extend(fit[RELATIVE].as_str().map(|relative| (path, file.with_file_name(relative))));
    });
    places
}
