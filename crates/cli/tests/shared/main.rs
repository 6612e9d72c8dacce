//! Tests on real data against reference results. They need the folder `shared` beside the checkout.

mod analysis;
mod cases;
mod figures;
mod first_steps;
mod meaning;
#[path = "../cli/program.rs"]
mod program;
mod search;
mod verdicts;

/// A file in the folder of reference material.
fn shared(name: &str) -> String {
    let path = program::repository("../shared").join(name);
    assert!(path.exists(), "{} is missing", path.display());
    path.to_str().unwrap().to_owned()
}

/// The file of a case.
fn case(name: &str) -> String {
    shared(&format!("cases/{name}.toml"))
}
