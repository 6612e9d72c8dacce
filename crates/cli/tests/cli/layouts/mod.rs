//! Simulated choices in random layouts. `init` must write the right model, or ask a question that leads to it.
//!
//! `LAYOUTS=1000 cargo test --workspace no_layout -- --nocapture` tries a thousand tables, and prints the counts.

mod study;
mod writing;

use std::fs;
use std::path::Path;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde_json::Value;

use self::study::Study;
use crate::program::{answers, electio, json, number};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Right,
    Asked,
    /// None of the answers gives the right model.
    AskedInVain,
    Wrong,
}

/// The estimates of the attributes that are amounts. Unlike the log-likelihood, they tell A and B from B and A.
fn slopes(fit: &Value) -> Vec<f64> {
    let name = |own: &Value| own["name"].as_str().unwrap().to_owned();
    let amounts = fit["parameters"].as_array().unwrap().iter().filter(|own| !name(own).contains('.'));
    let mut slopes: Vec<f64> =
        amounts.filter(|own| !name(own).starts_with("asc")).map(|own| number(&own["estimate"])).collect();
    slopes.sort_by(f64::total_cmp);
    slopes
}

fn is_right(draft: &[u8], out: &Path, truth: &Value) -> bool {
    let draft: Value = serde_json::from_slice(draft).unwrap();
    let fit = json(&["estimate", out.join("model.toml").to_str().unwrap()]);
    let (found, wanted) = (slopes(&fit), slopes(truth));
    let is_harmless = |name: &Value| writing::TRAITS.contains(&name.as_str().unwrap());
    (number(&fit["log_likelihood"]) - number(&truth["log_likelihood"])).abs() < 1e-3
        && fit["persons"] == truth["persons"]
        && found.len() == wanted.len()
        && found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-4)
        && draft["characteristics"].as_array().unwrap().iter().all(is_harmless)
}

fn outcome(seed: u64) -> Outcome {
    let (mut random, folder) = (ChaCha8Rng::seed_from_u64(seed), tempfile::tempdir().unwrap());
    let study = Study::new(&mut random);
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let (table, has_constants) = writing::table(&study, &mut random);
    fs::write(path("table.csv"), &table).unwrap();
    fs::write(path("plain.csv"), study.plain_table()).unwrap();
    fs::write(path("plain.toml"), study.plain_model(has_constants)).unwrap();
    let truth = json(&["estimate", &path("plain.toml")]);
    let run = |options: &[String], out: &str| {
        let output = electio(&["init", &path("table.csv"), "--json", "--out", &path(out)])
            .args(options)
            .output()
            .unwrap();
        let is_right = output.status.success() && is_right(&output.stdout, Path::new(&path(out)), &truth);
        (output, is_right)
    };
    let (output, is_right) = run(&[], "first");
    let question = String::from_utf8(output.stderr).unwrap();
    let results =
        answers(&question).into_iter().enumerate().map(|(index, options)| run(&options, &index.to_string()));
    let results: Vec<_> = results.collect();
    assert!(
        results.iter().all(|(output, _)| output.status.success()),
        "seed {seed}: an answer fails\n{question}"
    );
    let outcome = match output.status.code() {
        Some(0) if is_right => return Outcome::Right,
        Some(0) => Outcome::Wrong,
        Some(2) if results.iter().any(|(_, is_right)| *is_right) => Outcome::Asked,
        Some(2) => Outcome::AskedInVain,
        status => panic!("seed {seed}: status {status:?}\n{question}"),
    };
    let (start, said) =
        (table.lines().take(4).collect::<Vec<_>>().join("\n"), fs::read_to_string(path("first/search.toml")));
    let kept = (outcome != Outcome::Asked).then(|| folder.keep());
    println!("--- seed {seed}: {outcome:?} {kept:?}\n{start}\n{}", said.unwrap_or(question));
    outcome
}

#[test]
fn no_layout_gives_a_wrong_model_and_few_a_question() {
    let tables = std::env::var("LAYOUTS").map_or(60, |count| count.parse().unwrap());
    let outcomes: Vec<Outcome> = (0..tables as u64).into_par_iter().map(outcome).collect();
    let kinds = [Outcome::Right, Outcome::Asked, Outcome::AskedInVain, Outcome::Wrong];
    let [right, asked, in_vain, wrong] =
        kinds.map(|kind| outcomes.iter().filter(|&&own| own == kind).count());
    println!("{right} right at once, {asked} after a question, {in_vain} asked in vain, {wrong} wrong");
    assert_eq!(wrong, 0);
    assert!(5 * (asked + in_vain) < tables && 50 * in_vain <= tables);
}
