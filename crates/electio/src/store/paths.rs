//! The way from a saved file to its data, which stays right when both move together.

use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use serde_json::Value;

use crate::files::{Folder, NewFile};
use crate::spec::{Document, TomlWriter};

/// The key that stands beside each fit's `record` in a saved result.
const RELATIVE: &str = "relative_data_path";
/// The same for its joined tables.
const RELATIVE_JOINED: &str = "relative_joined_paths";

/// A model or search file that is to be saved as `name`, with an absolute path of its data made relative to that place.
pub(super) fn model_file(folder: &Folder, name: &str, text: &str) -> NewFile<'static> {
    let up: PathBuf = name.matches('/').map(|_| "..").collect();
    let relative = |_, path: &Path| Some(up.join(folder.path_to(path).ok().filter(|_| path.is_absolute())?));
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

/// The text of a model or search file that electio wrote, with any path that `change` gives for each table. The main
/// one is number 0.
pub(super) fn with_data_path(text: &str, change: impl Fn(usize, &Path) -> Option<PathBuf>) -> String {
    let changed = |table: usize, line: &str| {
        let path = Document::parse(line, "", Path::new("")).ok()?.root().get("path")?.file_path().ok()?;
        let mut line = TomlWriter::default();
        line.set("path", portable(&change(table, &path)?)?);
        Some(line.finish())
    };
    let (mut joins, mut table, mut all) = (0, None, String::new());
    for line in text.split_inclusive('\n') {
        all += &table.and_then(|table| changed(table, line)).unwrap_or_else(|| line.to_owned());
        joins += usize::from(line == "[[data.join]]\n");
        table = match line {
            "[data]\n" => Some(0),
            "[[data.join]]\n" => Some(joins),
            _ => None,
        };
    }
    all
}

/// Calls `visit` with each fit in the JSON of a result.
fn each_fit(json: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    if json.pointer("/record/data_path").is_some() {
        return visit(json);
    }
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| each_fit(item, visit)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_fit(field, visit)),
        _ => {}
    }
}

/// Adds to each fit the way from `folder` to its data.
pub(super) fn add_relative(json: &mut Value, folder: &Folder) {
    let relative = |path: &Value| portable(&folder.path_to(path.as_str()?.as_ref()).ok()?);
    each_fit(json, &mut |fit| {
        if fit["record"]["data_path"].is_string() {
            fit[RELATIVE] = relative(&fit["record"]["data_path"]).into();
        }
        if let Some(paths) = fit["record"].get("joined_paths").and_then(Value::as_array) {
            fit[RELATIVE_JOINED] = paths.iter().map(relative).collect();
        }
    });
}

/// For each absolute path in the JSON of a result, where its relative one leads from the result's `file`.
pub(super) fn nearby(mut json: Value, file: &Path) -> HashMap<PathBuf, PathBuf> {
    let mut places = HashMap::new();
    each_fit(&mut json, &mut |fit| {
        let fit = &*fit;
        let record = &fit["record"];
        let joined = record["joined_paths"].as_array().into_iter().flatten().zip(0usize..);
        let joined = joined.map(|(path, place)| (path, &fit[RELATIVE_JOINED][place]));
        for (path, relative) in joined.chain([(&record["data_path"], &fit[RELATIVE])]) {
            let both = path.as_str().zip(relative.as_str());
            places.extend(both.map(|(path, relative)| (path.into(), file.with_file_name(relative))));
        }
    });
    places
}
