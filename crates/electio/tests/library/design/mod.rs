//! Samples and designs, built from small tables.

mod data;
mod family;
mod meaning;
mod messages;
mod prediction;

use electio::Result;
use electio::internals::{Design, Sample, SampleOptions};
use electio::spec::Spec;
use electio_table::{Column, Table};

/// Four trips by three people. The car is unavailable on the third.
pub const TRIPS: &str = "\
id,choice,t_bus,t_rail,t_car,c_bus,c_rail,c_car,has_car,income,region
1,bus,30,20,10,1,2,5,1,10,north
1,car,40,25,15,1,3,4,1,10,north
2,rail,50,35,,2,4,,0,20,South
3,car,20,10,5,1,2,3,1,30,east";

const LAYOUT: &str = r#"[data]
choice = "choice"
person = "id"
[alternatives]
bus = {}
rail = {}
car = { available = "has_car" }
"#;

/// A table from comma-separated cells. Messages count its rows from 1.
pub fn table(text: &str) -> Table {
    let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
    let column = |index: usize| Column::from_text(rows[1..].iter().map(|row| Some(row[index])));
    let columns = rows[0].iter().enumerate().map(|(index, name)| (name.to_string(), column(index)));
    Table::from_columns("trips.csv", columns.collect()).unwrap()
}

pub fn spec(text: &str) -> Spec {
    Spec::parse(text, "model.toml", "").unwrap_or_else(|error| panic!("{error}"))
}

pub fn build(model: &str, data: &str) -> Result<Design> {
    let spec = Spec::parse(model, "model.toml", "")?;
    Design::new(&spec, &Sample::new(&spec.data, &table(data), &SampleOptions::default())?)
}

/// A model file for [`TRIPS`].
pub fn trips_model(utility: &str, coefficients: &str) -> String {
    format!("{LAYOUT}[utility]\n{utility}\n[coefficients]\n{coefficients}")
}

pub fn trips(utility: &str, coefficients: &str) -> Design {
    build(&trips_model(utility, coefficients), TRIPS).unwrap_or_else(|error| panic!("{error}"))
}

pub fn names(design: &Design) -> Vec<&str> {
    design.description.parameters.iter().map(|parameter| parameter.name.as_str()).collect()
}

pub fn column(design: &Design, column: usize) -> Vec<f64> {
    design.panel.differences.iter().skip(column).step_by(design.panel.columns).copied().collect()
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, parts: &[&str]) {
    let Err(error) = result else { panic!("accepted, but expected {parts:?}") };
    let text = error.to_string();
    assert_eq!(error.kind(), electio::ErrorKind::Input);
    assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:?} in:\n{text}");
}
