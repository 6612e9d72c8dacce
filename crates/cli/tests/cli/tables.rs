//! A fit remembers each of its tables.

use std::fs;

use serde_json::Value;

use crate::desk::Desk;
use crate::folders::copy_folder;
use crate::program::repository;

const DATA: &str = r#"
[data]
path = "region/trips.csv"
choice = "mode"
[[data.join]]
path = "region/households.csv"
on = "household"
[[data.join]]
path = "region/skims.csv"
on = ["home", "destination"]
[alternatives]
car = {}
bus = {}
bike = {}
"#;

fn desk() -> Desk {
    let desk = Desk::new();
    copy_folder(&repository("examples/region"), &desk.path("study/region"));
    desk.write("study/model.toml", &format!("{DATA}[attributes]\ntime = {{ values = \"time_{{alt}}\" }}"));
    desk.text("estimate study/model.toml --out study/fit");
    let skims = desk.read("study/region/skims.csv").unwrap();
    desk.write("swapped.csv", &skims.replacen("time_car,time_bus", "time_bus,time_car", 1));
    desk
}

fn shares(desk: &Desk, command: &str) -> Vec<Value> {
    let result: Value = serde_json::from_str(&desk.text(&format!("{command} --json"))).unwrap();
    result["alternatives"].as_array().unwrap().iter().map(|own| own["share"]["estimate"].clone()).collect()
}

#[test]
fn a_study_moves_with_its_tables_and_a_changed_one_is_named() {
    let desk = desk();
    let before = shares(&desk, "predict study/fit");
    fs::rename(desk.path("study"), desk.path("moved")).unwrap();
    assert_eq!(shares(&desk, "predict moved/fit"), before);
    fs::rename(desk.path("moved/region/skims.csv"), desk.path("old.csv")).unwrap();
    assert!(desk.run("predict moved/fit").1.contains("--join skims=FILE"));
    fs::copy(desk.path("swapped.csv"), desk.path("moved/region/skims.csv")).unwrap();
    desk.refuses("predict moved/fit", "skims.csv has changed");
    desk.refuses("predict moved/fit --join skim=old.csv", "skims");
    assert_eq!(shares(&desk, "predict moved/fit --join skims=old.csv"), before);
}

#[test]
fn a_scenario_replaces_or_changes_any_table() {
    let desk = desk();
    let swapped = shares(&desk, "predict study/fit --join skims=swapped.csv");
    assert_eq!(shares(&desk, "predict study/fit --replace skims=swapped.csv"), swapped);
    assert_ne!(shares(&desk, "predict study/fit"), swapped);
    assert!(desk.text("predict study/fit --replace skims=swapped.csv").contains("skims from swapped.csv"));
    let equal = shares(&desk, "predict study/fit --set time_car=time_bus");
    assert_eq!(equal[0], equal[1]);
    desk.refuses("predict study/fit --set destination=101", "--replace");
    desk.write("few.csv", "trip,household,destination\n1,1,101\n");
    desk.refuses("predict study/fit --replace data=few.csv", "tasks of its base");
}

#[test]
fn the_models_of_a_search_find_their_tables_from_its_folder() {
    let desk = desk();
    desk.write(
        "study/search.toml",
        &format!("{DATA}[search]\nmax_random = 0\n[candidates.time]\nvalues = \"time_{{alt}}\""),
    );
    desk.text("search study/search.toml --models 5 --out study/found");
    fs::rename(desk.path("study"), desk.path("moved")).unwrap();
    desk.text("estimate moved/found/recommended.toml");
    desk.text("predict moved/found");
    desk.text("search moved/search.toml --models 8 --out moved/found");
}

#[test]
fn a_table_that_is_given_is_used_and_the_others_are_still_checked() {
    let desk = desk();
    desk.refuses("partworths study/fit --join skim=swapped.csv", "skims");
    let trips = desk.read("study/region/trips.csv").unwrap();
    let mut lines: Vec<&str> = trips.lines().collect();
    lines[1..].reverse();
    desk.write("reversed.csv", &lines.join("\n"));
    desk.refuses("predict study/fit --replace data=reversed.csv", "in their order");
    desk.write("study/region/trips.csv", &lines[..300].join("\n"));
    desk.refuses("predict study/fit --join skims=swapped.csv", "trips.csv has changed");
}
