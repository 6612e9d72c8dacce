//! A command replaces only what it wrote itself and nobody has changed, and a project can be moved whole.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::desk::Desk;
use crate::folders::copy_folder;
use crate::program::repository;

const ESTIMATE: &str = "estimate model.toml --out out";
const COMPARE: &str = "compare model.toml --rules rum,rrm --out out";
const SEARCH: &str = "search search.toml --models 20 --out out";

/// The data, model and search file of the stored fixtures, and their results as release 0.1.0 left them.
fn study() -> Desk {
    let desk = Desk::new();
    copy_folder(&repository("crates/cli/tests/cli/fixtures/format-1"), &desk.path(""));
    fs::copy(repository("examples/commute.toml"), desk.path("commute.toml")).unwrap();
    desk
}

/// Every file below a folder, by its path from there.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            files.extend(contents(&entry.path()).into_iter().map(|(below, bytes)| (name.join(below), bytes)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

impl Desk {
    /// The command must be refused before it prints a result, and leave every file as it is.
    #[track_caller]
    fn refuses_at_once(&self, command: &str, cause: &str) {
        let (before, output) = (contents(&self.path("")), self.output(command));
        let message = String::from_utf8_lossy(&output.stderr).replace('\\', "/");
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{command}: {message}");
        assert!(message.contains(cause) && message.contains("help:"), "{command}: {message}");
        assert!(contents(&self.path("")) == before, "{command} changed a file");
    }

    fn append(&self, name: &str) {
        self.write(name, &(self.read(name).unwrap() + "# mine\n"));
    }
}

#[test]
fn each_file_of_each_command_is_safe_if_it_is_edited_or_the_users_own() {
    let desk = study();
    desk.text("estimate model.toml --out first");
    let others = [
        "predict first",
        "validate first --holdout 0.3",
        "derive first b_time.mean",
        "individuals first",
        "bootstrap search --replicates 3",
        "report first",
        "export first --to apollo",
        "simulate commute.toml",
        "check model.toml",
    ];
    let others = others.map(|command| format!("{command} --out out"));
    for command in [ESTIMATE, COMPARE, SEARCH].into_iter().chain(others.iter().map(String::as_str)) {
        desk.text(command);
        desk.text(command);
        let names =
            contents(&desk.path("out")).into_keys().map(|name| name.to_str().unwrap().replace('\\', "/"));
        let names: Vec<_> = names.filter(|name| !name.starts_with('.') && name != "journal.jsonl").collect();
        assert!(!names.is_empty() && !names.iter().any(|name| name.starts_with("replaced")), "{names:?}");
        for name in names.iter().map(|name| format!("out/{name}")) {
            let written = desk.read(&name).unwrap();
            desk.append(&name);
            desk.refuses_at_once(command, &format!("{name}: the file has changed"));
            desk.write(&name, &written);
        }
        fs::remove_dir_all(desk.path("out")).unwrap();
        for name in names.iter().map(|name| format!("out/{name}")) {
            desk.write(&name, "mine");
            desk.refuses_at_once(command, &format!("{name}: the file is not known"));
            fs::remove_dir_all(desk.path("out")).unwrap();
        }
    }
}

#[test]
fn one_kind_of_result_does_not_replace_another() {
    let desk = study();
    desk.text(SEARCH);
    desk.text("predict out --out out");
    desk.text("report out");
    for command in [ESTIMATE, COMPARE, "report fit --out out", "report out/fit.json"] {
        desk.refuses_at_once(command, "a result of `electio search`");
    }
    desk.write("out/models/model-1-mine.toml", "mine");
    desk.text(SEARCH);
    assert!(desk.read("out/prediction.json").is_some());
}

#[test]
fn an_input_is_never_replaced() {
    let desk = study();
    desk.text("simulate commute.toml --out out");
    desk.refuses_at_once("simulate commute.toml --seed 2 --data out/simulated.csv --out out", "is an input");
    desk.text(SEARCH);
    let search = desk.read("search.toml").unwrap();
    desk.write("search.toml", &search.replace("[search]", "[search]\nbenchmarks = ['out/recommended.toml']"));
    desk.refuses_at_once(SEARCH, "recommended.toml: the file is an input");
}

#[test]
fn files_without_a_record_are_recognised_and_set_aside() {
    let desk = study();
    let resume = "search search.toml --models 20 --out search";
    desk.refuses_at_once("estimate model.toml --out search", "a result of `electio search`");
    let recommended = desk.read("search/recommended.toml").unwrap();
    desk.append("search/recommended.toml");
    desk.refuses_at_once(resume, "recommended.toml: the file has changed");
    desk.write("search/recommended.toml", &recommended);
    desk.text(resume);
    assert_eq!(desk.read("search/replaced-1/recommended.toml").unwrap(), recommended);

    // Nothing tells whether such a table was edited.
    desk.text(ESTIMATE);
    fs::remove_file(desk.path("out/.electio-estimate")).unwrap();
    desk.write("out/tables/estimates.tex", "edited");
    desk.refuses_at_once(COMPARE, "a result of `electio estimate`");
    desk.text(ESTIMATE);
    assert_eq!(desk.read("out/replaced-1/tables/estimates.tex").unwrap(), "edited");
    desk.text(ESTIMATE);
    assert!(!desk.path("out/replaced-2").exists());
}

#[test]
fn a_refused_search_leaves_the_folder_free() {
    let desk = study();
    let search = desk.read("search.toml").unwrap();
    desk.write("bad.toml", "utility.all = 'b * absent'\ncoefficients.b = {}");
    let faults =
        [("[search]", "[search]\nbenchmarks = ['bad.toml']", 2), ("\"negative\"", "\"positive\"", 1)];
    for (old, new, status) in faults {
        desk.write(
            "search.toml",
            &search.replace("front = 3", "distributions = 'fixed'").replacen(old, new, 1),
        );
        assert_eq!(desk.run(SEARCH).0, status);
        assert_eq!(desk.read("out/journal.jsonl"), None);
    }
    // Release 0.1.0 left the header of such a search, and so does a kill.
    desk.write("out/journal.jsonl", "{\"format_version\":1,\"seed\":1,\"search\":\"0\",\"data\":\"0\"}\n");
    desk.write("search.toml", &search);
    desk.text(SEARCH);
}

#[test]
fn a_project_works_after_a_move() {
    let (old, new) = (study(), Desk::new());
    old.text("compare model.toml --rules rum --out compared");
    old.text(SEARCH);
    let commands = ["predict compared", "predict out", "predict out/search.json", "export out --to apollo"];
    let before = commands.map(|command| old.text(command));
    copy_folder(&old.path(""), &new.path(""));
    drop(old);
    assert_eq!(commands.map(|command| new.text(command)), before);
    let result = <electio::SearchResult as electio::Stored>::load(new.path("out")).unwrap();
    new.write("elsewhere/copy.toml", &result.recommended.model_text);
    for model in ["out/recommended.toml", &format!("out/{}", result.recommended.model), "elsewhere/copy.toml"]
    {
        new.text(&format!("estimate {model}"));
    }
    assert!(new.text(SEARCH).contains("fits came from the journal"));
}

#[cfg(unix)]
#[test]
fn data_behind_a_link_are_reached_through_it() {
    let desk = study();
    fs::create_dir_all(desk.path("store")).unwrap();
    fs::create_dir_all(desk.path("project")).unwrap();
    fs::copy(repository("examples/commute.csv"), desk.path("store/commute.csv")).unwrap();
    std::os::unix::fs::symlink(desk.path("store"), desk.path("project/data")).unwrap();
    desk.text("estimate commute.toml --data project/data/commute.csv --out project/fit");

    let mailed = Desk::new();
    copy_folder(&desk.path("project/fit"), &mailed.path("fit"));
    copy_folder(&desk.path("store"), &mailed.path("data"));
    drop(desk);
    assert!(mailed.text("predict fit").contains("Market shares"));
}
