//! The source depends one way. This reads the paths that each file names, outside comments and unit tests.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The top-level modules, lowest first. None may use a later layer.
const LAYERS: &[&[&str]] = &[
    &["error", "limits", "progress", "text", "files"],
    &["spec"],
    &["description"],
    &["design"],
    &["prediction"],
    &["fit"],
    &["analysis"],
    &["compare", "audit", "simulate"],
    &["search"],
    &["init"],
    &["report"],
    &["export"],
    &["store"],
    &["command"],
    &["background"],
];
const SEE_THE_KERNEL: [&str; 3] = ["design", "prediction", "fit"];

/// A path from the crate's root.
type Names = Vec<String>;

/// The code of each module.
fn modules() -> BTreeMap<Names, String> {
    fn visit(folder: &Path, parent: &[String], found: &mut BTreeMap<Names, String>) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let stem = path.file_stem().unwrap().to_str().unwrap().to_owned();
            let is_parent = stem == "mod" || stem == "lib";
            let module = if is_parent { parent.to_vec() } else { [parent, &[stem]].concat() };
            if path.is_dir() {
                visit(&path, &module, found);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let text = fs::read_to_string(&path).unwrap();
                let lines = text.lines().take_while(|line| *line != "mod tests {");
                found.insert(
                    module,
                    lines.filter(|line| !line.trim().starts_with("//")).collect::<Vec<_>>().join("\n"),
                );
            }
        }
    }
    let mut found = BTreeMap::new();
    visit(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut found);
    found
}

/// Every path in some code, with `a::{b, c}` as `a::b` and `a::c`.
fn paths(code: &str) -> Vec<Names> {
    let is_part = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == ':';
    let (mut found, mut prefixes) = (Vec::new(), vec![String::new()]);
    for piece in code.split_inclusive(|letter| !is_part(letter)) {
        let word = piece.trim_end_matches(|letter| !is_part(letter));
        let path = format!("{}{word}", prefixes.last().unwrap());
        if piece.ends_with("::{") {
            prefixes.push(path);
            continue;
        }
        if !word.is_empty() && path.contains("::") {
            found.push(path.split("::").map(str::to_owned).collect());
        }
        if piece.ends_with('}') && prefixes.len() > 1 {
            prefixes.pop();
        }
    }
    found
}

/// The module that defines what `path` names in the module `from`, through any `use` in a `mod.rs` on the way.
fn home(modules: &BTreeMap<Names, String>, from: &[String], path: &[String]) -> Names {
    let mut module = from.to_vec();
    for (index, name) in path.iter().enumerate() {
        let child = [&module[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            "self" => {}
            _ if modules.contains_key(&child) => module = child,
            _ if index == 0 => break,
            _ => {
                let is_import = |line: &&str| line.split_whitespace().any(|word| word == "use");
                let mut imports = modules[&module].split(';').filter(is_import).flat_map(paths);
                let import = imports.find(|import| import.last() == Some(name));
                let is_elsewhere = |import: &Names| module != from || import != path;
                return import.filter(is_elsewhere).map_or(module.clone(), |to| home(modules, &module, &to));
            }
        }
    }
    module
}

/// Each pair of siblings of which the first uses the second. A folder counts as one, and its `mod.rs` as none.
fn uses() -> BTreeMap<(Names, Names), String> {
    let (modules, mut found) = (modules(), BTreeMap::new());
    for (from, code) in &modules {
        for path in paths(code).iter().filter(|path| ["crate", "super"].contains(&path[0].as_str())) {
            let to = home(&modules, from, path);
            if let Some(fork) = from.iter().zip(&to).position(|(from, to)| from != to) {
                let example = format!("{} names {}", from.join("/"), path.join("::"));
                found.insert((from[..=fork].to_vec(), to[..=fork].to_vec()), example);
            }
        }
    }
    found
}

#[test]
fn no_module_uses_a_later_layer() {
    let layer = |module: &Names| {
        let layer = LAYERS.iter().position(|layer| layer.contains(&module[0].as_str()));
        layer.unwrap_or_else(|| panic!("give `{}` a layer", module[0]))
    };
    let uses = uses();
    // `store` names `compare` only as `crate::Comparison`, so this shows that exports are followed.
    assert!(uses.contains_key(&(vec!["store".into()], vec!["compare".into()])));
    let back: Vec<_> =
        uses.iter().filter(|((from, to), _)| layer(from) < layer(to)).map(|(_, why)| why).collect();
    assert!(back.is_empty(), "{back:#?}");
}

#[test]
fn no_files_use_each_other() {
    let uses = uses();
    let leads_back = |(from, to): &(Names, Names)| {
        let (mut seen, mut open) = (BTreeSet::new(), vec![to]);
        while let Some(module) = open.pop() {
            open.extend(
                uses.keys().filter(|(user, used)| user == module && seen.insert(used)).map(|(_, used)| used),
            );
        }
        seen.contains(from)
    };
    let cycles: Vec<_> = uses.iter().filter(|(pair, _)| leads_back(pair)).map(|(_, why)| why).collect();
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn few_modules_see_the_kernel() {
    let may_see = |module: &Names| module.first().is_some_and(|top| SEE_THE_KERNEL.contains(&top.as_str()));
    let others = modules()
        .into_iter()
        .filter(|(module, code)| code.contains("electio_likelihood") && !may_see(module));
    let others: Vec<_> = others.map(|(module, _)| module.join("/")).collect();
    assert!(others.is_empty(), "{others:#?}");
}
