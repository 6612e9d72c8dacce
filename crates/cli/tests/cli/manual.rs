//! The examples in the README and the manual run as they are written.
//!
//! Each page gets a folder with a copy of `examples`. Its `sh` blocks run there in order, and a `toml` block that
//! starts with `# NAME.toml` is saved there under that name. The last of them must have printed each line of an `output` block.
//! A figure's title names the file that the commands wrote; `FIGURES=update` copies that over the manual's.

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

/// Whether two words are the same, or numbers that are as near as another processor's arithmetic leaves them.
fn agree(shown: &str, printed: &str) -> bool {
    let number = |word: &str| word.trim_matches(['(', ')', ',', '.', ';', '%']).parse::<f64>().ok();
    let decimals =
        shown.rsplit_once('.').map_or(0, |(_, rest)| rest.chars().take_while(char::is_ascii_digit).count());
    let last_digit = if decimals == 0 { 0.0 } else { 0.1f64.powi(decimals as i32) };
    shown == printed
        || number(shown).zip(number(printed)).is_some_and(|(a, b)| (a - b).abs() <= 1.5 * last_digit)
}

fn was_printed(line: &str, printed: &str) -> bool {
    let shown: Vec<&str> = line.split_whitespace().collect();
    printed.lines().any(|other| {
        let words: Vec<&str> = other.split_whitespace().collect();
        words.len() == shown.len() && shown.iter().zip(words).all(|(a, b)| agree(a, b))
    })
}

/// The figures of a page, each as its own path and that of its source.
fn figures(page: &str) -> impl Iterator<Item = (&str, &str)> {
    let images = page.lines().filter(|line| line.starts_with("!["));
    images.filter_map(|line| line.rsplit_once("](")?.1.strip_suffix("\")")?.split_once(" \""))
}

/// The number of blocks that ran, or the first failure.
fn run(page: &Path) -> Result<usize, String> {
    let folder = tempfile::tempdir().unwrap();
    copy_folder(&repository("examples"), &folder.path().join("examples"));
    let programs = Path::new(env!("CARGO_BIN_EXE_electio")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let (source, mut printed, mut count) = (fs::read_to_string(page).unwrap(), String::new(), 0);
    for Block { language, line, text } in blocks(&source) {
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
                printed = String::from_utf8(output.stdout).unwrap();
                count += 1;
            }
            ("output", _) => {
                if let Some(stale) = text.lines().find(|own| !own.is_empty() && !was_printed(own, &printed)) {
                    return Err(format!(
                        "{}:{line} shows\n{stale}\nbut the output is\n{printed}",
                        page.display()
                    ));
                }
            }
            _ => {}
        }
    }
    for (figure, made) in figures(&source) {
        let svg = fs::read(folder.path().join(made)).map_err(|_| format!("{}: no {made}", page.display()))?;
        if std::env::var("FIGURES").is_ok_and(|own| own == "update") {
            fs::write(page.with_file_name(figure), svg).unwrap();
        }
    }
    Ok(count)
}

fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| if path.is_dir() { pages_in(&path) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

#[test]
fn every_example_runs() {
    let pages = [vec![repository("README.md")], pages_in(&repository("docs"))].concat();
    let outcomes: Vec<_> = pages.par_iter().with_max_len(1).map(|page| run(page)).collect();
    let failures: Vec<&str> =
        outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).map(|s| &**s).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    assert!(outcomes.into_iter().flatten().sum::<usize>() > 0, "no example was found");
}
