//! Exampville's tables, joined into the one table that each of its models reads.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::shared;

/// The header of a table, and each of its lines under the text of its first `keys` cells.
fn lookup(name: &str, keys: usize) -> (String, HashMap<String, String>) {
    let text = read(name);
    let split = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        (cells[..keys].join(","), cells[keys..].join(","))
    };
    (split(text.lines().next().unwrap()).1, text.lines().skip(1).map(split).collect())
}

fn read(name: &str) -> String {
    std::fs::read_to_string(shared(&format!("gallery/data/exampville/{name}.csv"))).unwrap()
}

/// Writes the joined table of a case to `folder`, and a model file that reads it in place of its joins.
pub fn joined(case: &str, folder: &Path) -> PathBuf {
    let [households, persons, zones, skims] = [("households", 1), ("persons", 1), ("zones", 1), ("skims", 2)]
        .map(|(name, keys)| lookup(name, keys));
    let (tours, is_mode) = (read("tours"), case == "exampville-mode");
    let mut table = format!(
        "{},{},{},zone,chosen,{},{}\n",
        tours.lines().next().unwrap(),
        households.0,
        persons.0,
        zones.0,
        skims.0
    );
    for tour in tours.lines().skip(1) {
        let [_, household, person, destination, ..] = tour.split(',').collect::<Vec<_>>()[..] else {
            panic!("{tour}")
        };
        let (household, person) = (&households.1[household], &persons.1[person]);
        let home = household.split(',').next().unwrap();
        for zone in
            (1..=zones.1.len()).map(|zone| zone.to_string()).filter(|zone| !is_mode || zone == destination)
        {
            let (chosen, skim) = (u8::from(zone == destination), &skims.1[&format!("{home},{zone}")]);
            table += &format!("{tour},{household},{person},{zone},{chosen},{},{skim}\n", zones.1[&zone]);
        }
    }
    std::fs::write(folder.join("joined.csv"), table).unwrap();

    let model = std::fs::read_to_string(shared(&format!("gallery/{case}.toml"))).unwrap();
    let model: Vec<&str> =
        model.split("\n\n").filter(|section| !section.starts_with("[[data.join]]")).collect();
    let model = (model.join("\n\n").replace("data/exampville/tours.csv", "joined.csv"))
        .replace("choice = \"DTAZ\"", "choice = \"chosen\"\ntask = \"TOURID\"\nalternative = \"zone\"");
    std::fs::write(folder.join("model.toml"), model).unwrap();
    folder.join("model.toml")
}
