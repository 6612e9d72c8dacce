//! Three studies of the search, whose results the manual quotes.
//!
//! ```text
//! cargo run --release -p electio --example search_studies -- recovery [SEEDS]
//! cargo run --release -p electio --example search_studies -- rules
//! cargo run --release -p electio --example search_studies -- enumeration SEARCH.toml [DATA]
//! ```

mod enumeration;
mod recovery;
mod rules;

use std::path::Path;

use electio::report::{Cell, Grid};
use electio::search::RuleComparison;
use electio::{Error, Result, SearchSpec};

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let done = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["recovery"] => recover(5),
        ["recovery", seeds] => seeds.parse().map_err(|_| Error::input("SEEDS is a number")).and_then(recover),
        ["rules"] => compare_rules(),
        ["enumeration", file] => enumerate(file, None),
        ["enumeration", file, data] => enumerate(file, Some(Path::new(data))),
        _ => Err(Error::input(
            "the arguments are `recovery [SEEDS]`, `rules` or `enumeration SEARCH.toml [DATA]`",
        )),
    };
    if let Err(error) = done {
        eprintln!("{error}");
        std::process::exit(2);
    }
}

/// Each seed draws new data from every true model, and seeds the search.
fn recover(seeds: u64) -> Result<()> {
    for seed in 1..=seeds {
        let mut grid = Grid::new(["truth", "best BIC − true BIC", "noise columns", "models", "found"]);
        let mut recovered = 0;
        for truth in &recovery::TRUTHS {
            let found = recovery::run(truth, 400, seed, None)?;
            recovered += usize::from(found.excess <= 2.0);
            let model = &found.result.recommended.scored;
            grid.push([
                Cell::from(truth.name),
                Cell::decimals(found.excess, 1),
                Cell::count(found.noise_columns),
                Cell::count(found.result.models_estimated),
                Cell::from(format!("{}: {}", model.rule, model.specification)),
            ]);
        }
        println!(
            "Seed {seed}: {recovered} of {} within 2 of the truth\n\n{}",
            grid.rows.len(),
            grid.to_text()
        );
    }
    Ok(())
}

fn compare_rules() -> Result<()> {
    const SAMPLES: u64 = 10;
    let mut grid =
        Grid::new(["truth", "samples", "regret leads with linear terms", "the true rule wins", "clearly"]);
    for (truth, rule) in &rules::CASES {
        let all = (1..=SAMPLES).map(|seed| rules::run(truth, seed, 150)).collect::<Result<Vec<_>>>()?;
        let count =
            |test: &dyn Fn(&RuleComparison) -> bool| Cell::count(all.iter().filter(|own| test(own)).count());
        grid.push([
            Cell::from(truth.name),
            count(&|_| true),
            count(&|own| own.stages[1].linear < own.stages[0].linear),
            count(&|own| own.winner == *rule),
            count(&|own| own.winner == *rule && own.is_clear),
        ]);
    }
    print!("{}", grid.to_text());
    Ok(())
}

fn enumerate(file: &str, data: Option<&Path>) -> Result<()> {
    let spec = SearchSpec::read(file)?;
    let table = spec.read_data(data)?;
    let space = enumeration::Enumerated::new(&spec, &table)?;
    println!(
        "{} specifications, whose best BIC is {:.2}. Fits until it was found:\n",
        space.size, space.best
    );
    let mut grid = Grid::new(["method", "seed 1", "seed 2", "seed 3", "seed 4", "seed 5"]);
    for method in ["guided", "harmony", "random"] {
        let mut row = vec![Cell::from(method)];
        for seed in 1..=5 {
            let fits = space.fits_to_best(&spec, &table, method, seed)?;
            row.push(fits.map_or_else(|| Cell::from(format!("> {}", space.size / 10)), Cell::count));
        }
        grid.push(row);
    }
    print!("{}", grid.to_text());
    Ok(())
}
