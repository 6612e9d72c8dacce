//! Several tables give the results of the one table that joining them by hand would give.

mod dropped;
mod faults;
mod respondents;
mod sampling;
mod zones;

use std::fmt::Write;

use electio::{Fit, Result, Table};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::design::{spec, table};

const JOINS: &str = r#"
    [[data.join]]
    name = "homes"
    on = "household"
    [[data.join]]
    name = "zones"
    alternative = "zone"
    [[data.join]]
    name = "skims"
    on = { origin = "home" }
    alternative = "to"
"#;

const SIZE_TERM: &str = r#"
    [utility]
    all = "b_distance * distance + theta * log(shops + exp(g) * offices)"
    [coefficients]
    b_distance = {}
    theta = {}
    g = {}
"#;

/// The true `b_distance`, `theta` and `g`.
const TRUTH: [(&str, f64); 3] = [("b_distance", -0.3), ("theta", 0.8), ("g", -0.7)];

/// Trips to zones, as four tables and as one with a row for each trip and zone.
struct Region {
    trips: String,
    homes: String,
    zones: String,
    skims: String,
    long: String,
}

impl Region {
    fn new(trips: usize, zones: usize) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(7);
        let mut number = |most: u32| f64::from(random.random_range(1..=most));
        let places: Vec<[f64; 4]> = (0..zones).map(|_| [20, 20, 90, 400].map(&mut number)).collect();
        let homes: Vec<(usize, f64)> =
            (0..trips / 2).map(|_| (number(zones as u32) as usize - 1, number(9))).collect();
        let distance = |from: usize, to: usize| {
            (0..2).map(|axis| (places[from][axis] - places[to][axis]).abs()).sum::<f64>()
        };
        let mut region = Self {
            trips: "trip,household,destination".into(),
            homes: "household,home,income".into(),
            zones: "zone,shops,offices,district".into(),
            skims: "origin,to,distance".into(),
            long: "trip,household,home,income,zone,chosen,shops,offices,district,distance".into(),
        };
        // Zones are numbered with gaps, and the tables list them backwards.
        let code = |zone: usize| 10 + 3 * zone;
        let facts = |zone: usize| format!("{},{},d{}", places[zone][2], places[zone][3], zone % 3);
        for from in (0..zones).rev() {
            write!(region.zones, "\n{},{}", code(from), facts(from)).unwrap();
            (0..zones).for_each(|to| {
                write!(region.skims, "\n{},{},{}", code(from), code(to), distance(from, to)).unwrap()
            });
        }
        for (household, (home, income)) in homes.iter().enumerate() {
            write!(region.homes, "\nH{household},{},{income}", code(*home)).unwrap();
        }
        let [b, theta, g] = TRUTH.map(|(_, value)| value);
        for trip in 0..trips {
            let (household, (home, income)) = (trip % homes.len(), homes[trip % homes.len()]);
            let utility = |to: usize| {
                let gumbel = -(-random.random::<f64>().ln()).ln();
                (b * distance(home, to) + theta * (places[to][2] + g.exp() * places[to][3]).ln() + gumbel, to)
            };
            let (_, chosen) = (0..zones).map(utility).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            write!(region.trips, "\n{trip},h{household},{}", code(chosen)).unwrap();
            for to in 0..zones {
                let start = format!("{trip},h{household},{},{income},{}", code(home), code(to));
                write!(
                    region.long,
                    "\n{start},{},{},{}",
                    u8::from(to == chosen),
                    facts(to),
                    distance(home, to)
                )
                .unwrap();
            }
        }
        region
    }

    fn tables(&self) -> Table {
        with_companions(
            &self.trips,
            &[("homes", &self.homes), ("zones", &self.zones), ("skims", &self.skims)],
        )
    }
}

fn with_companions(main: &str, others: &[(&str, &str)]) -> Table {
    let named = |name: &str, text: &str| table(text).with_source(format!("{name}.csv"));
    others.iter().fold(named("main", main), |all, (name, text)| all.with_companion(name, &named(name, text)))
}

/// A model of the joined tables, with further keys of `[data]`.
fn crossed(keys: &str, model: &str) -> String {
    format!("[data]\nchoice = \"destination\"\n{keys}\n{JOINS}\n{model}")
}

/// The same for the long table.
fn long(keys: &str, model: &str) -> String {
    format!("[data]\nchoice = \"chosen\"\ntask = \"trip\"\nalternative = \"zone\"\n{keys}\n{model}")
}

fn estimate(model: &str, table: &Table) -> Result<Fit> {
    electio::estimate(&spec(model), table, Default::default())
}

#[track_caller]
fn assert_same(found: &Fit, expected: &Fit) {
    assert!(found.converged && expected.converged, "{found}\n{expected}");
    assert_eq!((found.tasks, found.persons), (expected.tasks, expected.persons));
    assert!((found.log_likelihood - expected.log_likelihood).abs() < 1e-6, "{found}\n{expected}");
    assert_eq!(found.parameters.len(), expected.parameters.len());
    for (own, other) in found.parameters.iter().zip(&expected.parameters) {
        assert!((own.estimate - other.estimate).abs() < 1e-4, "{found}\n{expected}");
    }
}
