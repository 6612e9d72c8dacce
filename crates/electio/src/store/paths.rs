//! The way from a saved file to its data, which stays right when both move together.

use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use serde_json::Value;

use crate::files::{Folder, NewFile};
use crate::spec::{Document, TomlWriter};

/// The key that stands beside each fit's `record` in a saved result.
const RELATIVE: &str = "relative_data_path";

/// A model or search file that is to be saved as `name`, with an absolute path of its data made relative to that place.
pub(super) fn model_file(folder: &Folder, name: &str, text: &str) -> NewFile<'static> {
    let up: PathBuf = name.matches('/').map(|_| "..").collect();
    let relative = |path: &Path| Some(up.join(folder.path_to(path).ok().filter(|_| path.is_absolute())?));
    NewFile::text(name, with_data_path(text, relative))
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
pub(super) fn with_data_path(text: &str, change: impl FnOnce(&Path) -> Option<PathBuf>) -> String {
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
