//! A study of the verdicts on random simulated models, whose results the manual quotes.
//!
//! ```text
//! cargo run --release -p electio --example verdict_study -- FIRST_SEED LAST_SEED
//! cargo run --release -p electio --example verdict_study -- SEED FOLDER    # writes one model and its data
//! ```

mod models;
mod trial;

use std::error::Error;
use std::path::Path;

use electio::fit::FindingKind;
use rayon::prelude::*;

use self::models::Model;
use self::trial::Outcome;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [first, second] = &arguments[..] else {
        return Err("the arguments are FIRST_SEED LAST_SEED, or SEED FOLDER".into());
    };
    match second.parse() {
        Ok(last) => study(first.parse()?, last),
        Err(_) => write(first.parse()?, Path::new(second)),
    }
}

fn study(first: u64, last: u64) -> Result<(), Box<dyn Error>> {
    let run = |seed: u64| {
        let (fit, outcome) = trial::run(seed).map_err(|error| format!("seed {seed}: {error}"))?;
        if outcome != Outcome::Converged || trial::finds(&fit, FindingKind::DegenerateHigher) {
            let kinds: Vec<_> = fit.findings.iter().map(|finding| finding.kind).collect();
            let (title, feature) = (fit.title(), Model::draw(seed).feature);
            println!(
                "{seed}: {outcome:?}; {title}, {feature:?}, {} × {}; {kinds:?}",
                fit.persons,
                fit.tasks / fit.persons
            );
        }
        Ok(outcome)
    };
    let outcomes: Vec<Outcome> = (first..=last).into_par_iter().map(run).collect::<Result<_, String>>()?;
    let count = |test: fn(&Outcome) -> bool| outcomes.iter().filter(|outcome| test(outcome)).count();
    println!(
        "\n{} models: {} converged, {} rightly refused, {} falsely converged, {} needlessly refused",
        outcomes.len(),
        count(|outcome| *outcome == Outcome::Converged),
        count(|outcome| *outcome == Outcome::Refused),
        count(|outcome| matches!(outcome, Outcome::FalselyConverged(_))),
        count(|outcome| matches!(outcome, Outcome::NeedlesslyRefused(_))),
    );
    Ok(())
}

fn write(seed: u64, folder: &Path) -> Result<(), Box<dyn Error>> {
    let model = Model::draw(seed);
    let mut spec = model.spec()?;
    spec.data.path = Some("data.csv".into());
    std::fs::create_dir_all(folder)?;
    std::fs::write(folder.join("model.toml"), spec.to_toml())?;
    Ok(model.simulate(seed)?.write_csv(std::fs::File::create(folder.join("data.csv"))?)?)
}
