//! Calibration, and the table by task, with the files that they read and write.

use std::fs;

use crate::desk::Desk;
use crate::folders::copy_folder;
use crate::program::repository;

const MODEL: &str = r#"
data = { path = "commute.csv", choice = "choice", person = "person" }
alternatives = { train = {}, bus = {}, car = { available = "car_available" } }
utility = { all = "b_time * time_{alt} + b_cost * cost_{alt}", car = "asc_car" }
coefficients = { b_time = {}, b_cost = {}, asc_car = {} }
"#;

fn fitted() -> Desk {
    let desk = Desk::new();
    desk.estimate(MODEL, "fit");
    desk
}

#[track_caller]
fn assert_share(desk: &Desk, command: &str, alternative: &str, expected: f64) {
    let prediction: serde_json::Value =
        serde_json::from_str(&desk.text(&format!("{command} --json"))).unwrap();
    assert!((prediction["shares"][alternative].as_f64().unwrap() - expected).abs() < 1e-8, "{prediction}");
}

#[test]
fn a_calibrated_fit_has_the_data_of_its_calibration_and_replaces_no_estimates() {
    let desk = fitted();
    let rows = desk.read("commute.csv").unwrap();
    let rows = rows.lines().take(801).map(|line| format!("{}\n", line.rsplit_once(',').unwrap().0));
    desk.write("project/people.csv", &rows.collect::<String>());
    let command = "calibrate fit --data project/people.csv --shares train=10%,bus=30%,car=60%";
    assert!(desk.text(&format!("{command} --out project/base")).contains("in 800 tasks of people.csv"));
    desk.refuses(&format!("{command} --out fit"), "holds an estimated fit");

    fs::rename(desk.path("project"), desk.path("moved")).unwrap();
    fs::remove_file(desk.path("commute.csv")).unwrap();
    assert_share(&desk, "predict moved/base", "car", 0.6);
    let report = desk.read("moved/base/report.html").unwrap();
    desk.text("report moved/base");
    assert_eq!(desk.read("moved/base/report.html"), Some(report));
    assert!(desk.read("moved/base/tables/targets.md").unwrap().contains("60.00%"));
    desk.refuses("report fit moved/base", "is calibrated");
}

#[test]
fn targets_by_segment_come_in_wide_and_long_tables() {
    let desk = fitted();
    desk.write("wide.csv", "Area;Train;Bus;Car\nCity;30,5;39,5;30\nsuburb;20%;20%;60%\nrural;0,1;0,1;0,8\n");
    let long = [("city", [30.5, 39.5, 30.0]), ("suburb", [20.0, 20.0, 60.0]), ("rural", [10.0, 10.0, 80.0])]
        .map(|(own, [train, bus, car])| format!("train,{own},{train}\nbus,{own},{bus}\ncar,{own},{car}\n"));
    desk.write("long.csv", &format!("alternative,region,share\n{}", long.concat()));
    for file in ["wide.csv", "long.csv"] {
        desk.text(&format!("calibrate fit --by region --shares {file} --out base"));
        assert_share(&desk, "predict base --keep region=='city'", "train", 0.305);
        assert_share(&desk, "predict base --keep region=='suburb'", "car", 0.6);
        desk.refuses(&format!("calibrate fit --shares {file}"), "--by");
    }
    desk.refuses("calibrate base --shares train=0.2,bus=0.2,car=0.6", "calibrated by region already");
    desk.write("slip.csv", "region,train,bus,car\ncity,0.2,0.2,0.6\nrural,0.2,o.2,0.6\n");
    desk.refuses("calibrate fit --by region --shares slip.csv", "line 3");
}

#[test]
fn an_opt_out_is_calibrated_and_an_attribute_is_told_from_its_coefficient() {
    let desk = Desk::new();
    copy_folder(&repository("examples"), &desk.path("examples"));
    desk.write("survey.csv", &desk.text("simulate examples/migraine-truth.toml"));
    desk.text("estimate examples/migraine.toml --data survey.csv --out fit");
    desk.text("calibrate fit --shares A=0.25,B=0.25,none=0.5 --out base");
    assert_share(&desk, "predict base", "none", 0.5);
    assert!(desk.read("base/report.html").unwrap().contains("Part-worths"));
    desk.text("predict base --products examples/migraine-products.csv");
    assert!(desk.text("predict base --set cost.value=cost.value*2").contains("changes `cost` from"));
}

#[test]
fn the_table_by_task_is_printed_or_saved() {
    let desk = fitted();
    let command = "predict fit --draw-choices --seed 7 --ids region,age";
    let table = desk.text(&format!("{command} --threads 1 --out forecast"));
    assert!(table.starts_with("region,age,person,task,choice,p_train,p_bus,p_car,logsum,drawn\n"));
    assert_eq!(desk.read("forecast/probabilities.csv").unwrap(), table);
    assert_eq!(desk.text(&format!("{command} --threads 4")), table);
    assert_eq!(desk.text("predict fit --logsums"), desk.text("predict fit --probabilities"));
    desk.refuses("predict fit --ids region", "cannot be used without");
    desk.refuses("predict fit --logsums --ids origin", "no column `origin`");
}
