//! The examples in the README and the manual run as they are written.
//!
//! Each page gets a folder with a copy of `examples`. Its `sh` blocks run there in order, and a `toml` block that
//! starts with `# NAME.toml` is saved there under that name.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;

use crate::folders::copy_folder;
use crate::program::repository;

/// A fenced block.
struct Block {
    language: String,
    line: usize,
    text: String,
}

fn blocks(page: &str) -> Vec<Block> {
    let (mut blocks, mut open) = (Vec::new(), None::<Block>);
    for (line, text) in (1..).zip(page.lines()) {
        match (text.trim().strip_prefix("```"), &mut open) {
            (Some(_), Some(_)) => blocks.extend(open.take()),
            (Some(language), None) => {
                open = Some(Block { language: language.trim().to_owned(), line, text: String::new() });
            }
            (None, Some(block)) => block.text += &format!("{text}\n"),
            (None, None) => {}
        }
    }
    assert!(open.is_none(), "a block is not closed");
    blocks
}

/// The number of blocks that ran, or the first failure.
fn run(page: &Path) -> Result<usize, String> {
    let folder = tempfile::tempdir().unwrap();
    copy_folder(&repository("examples"), &folder.path().join("examples"));
    let programs = Path::new(env!("CARGO_BIN_EXE_electio")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut count = 0;
    for Block { language, line, text } in blocks(&fs::read_to_string(page).unwrap()) {
        let title = text.lines().next().and_then(|first| first.strip_prefix("# "));
        match (language.as_str(), title) {
            ("toml", Some(name)) if name.ends_with(".toml") && !name.contains(' ') => {
                fs::write(folder.path().join(name), &text).unwrap();
            }
            ("sh", _) => {
                let mut bash = Command::new("bash");
                bash.args(["-e", "-c", &text]).current_dir(&folder).env("PATH", &path);
                let output = bash.output().unwrap();
                if !output.status.success() {
                    let cause = String::from_utf8_lossy(&output.stderr);
                    return Err(format!("{}:{line}\n{text}{cause}", page.display()));
                }
                count += 1;
            }
            _ => {}
        }
    }
    Ok(count)
}

#[test]
fn every_example_runs() {
    let files = ["", "docs"].iter().flat_map(|folder| fs::read_dir(repository(folder)).unwrap());
    let pages: Vec<PathBuf> = (files.map(|entry| entry.unwrap().path()))
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .filter(|path| path.ends_with("README.md") || path.parent().unwrap().ends_with("docs"))
        .collect();
    let outcomes: Vec<_> = pages.par_iter().with_max_len(1).map(|page| run(page)).collect();
    let failures: Vec<&str> =
        outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).map(|s| &**s).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    assert!(outcomes.into_iter().flatten().sum::<usize>() > 0, "no example was found");
}
