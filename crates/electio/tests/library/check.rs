//! The audit of a model and its data.

use electio::Audit;

use crate::design::{TRIPS, spec, table, trips_model};

fn audit(utility: &str, coefficients: &str, data: &str) -> Audit {
    electio::check(&spec(&trips_model(utility, coefficients)), &table(data))
}

#[track_caller]
fn assert_problems(audit: &Audit, parts: &[&str]) {
    let text = audit.ensure_sound().unwrap_err().to_string();
    assert!(audit.problems.len() == parts.len() && parts.iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn counts_and_ranges_are_those_of_available_alternatives() {
    let audit = audit("all = 'b * t_{alt}'", "b = {}", &TRIPS.replace("1,bus", "1,car"));
    assert_eq!(
        (audit.persons, audit.tasks, audit.tasks_per_person, audit.parameters),
        (3, 4, [1, 2], Some(1))
    );
    let counts: Vec<_> =
        audit.alternatives.iter().map(|own| (own.available, own.chosen, own.always_chosen_by)).collect();
    assert_eq!(counts, [(4, Some(0), Some(0)), (4, Some(1), Some(0)), (3, Some(3), Some(1))]);
    let car = &audit.columns[2];
    assert_eq!((car.name.as_str(), car.rows, car.missing), ("t_car", 3, 0));
    assert_eq!([car.min, car.mean, car.max], [Some(5.0), Some(10.0), Some(15.0)]);
    assert!(audit.warnings[0].contains("`bus` is never chosen") && audit.ensure_sound().is_ok());
}

#[test]
fn faults_in_choices_cells_and_coefficients_come_together() {
    let data = TRIPS.replace("2,rail", "2,car").replace("1,car,40", "1,car,").replace(",10,5,", ",ten,5,");
    let audit = audit("all = 'b * t_{alt}'", "b = {}\nspare = {}", &data);
    assert_problems(&audit, &["not available", "`t_bus` has no value", "\"ten\"", "`spare`"]);
    assert_eq!((audit.columns[0].missing, audit.columns[1].text, audit.alternatives[0].chosen), (1, 1, None));
}

#[test]
fn names_are_checked_even_if_there_are_no_tasks() {
    let audit = audit("all = 'b * t_{alt}'\nbus = 'b * incme'", "b = {}", &TRIPS.replace("has_car", "owns"));
    assert_problems(&audit, &["`has_car`", "did you mean `income`"]);
}

#[test]
fn identification_is_checked() {
    assert_problems(
        &audit("all = 'b * t_{alt} + c * income'", "b = {}\nc = {}", TRIPS),
        &["`c` is not identified"],
    );
}

#[test]
fn the_columns_within_a_variable_of_coefficients_are_summarised() {
    let audit = audit("car = 'part'", "b = {}\n[variables]\npart = 'b * t_car / mean(t_rail)'", TRIPS);
    let names: Vec<_> = audit.columns.iter().map(|own| own.name.as_str()).collect();
    assert_eq!((names, audit.problems), (vec!["t_car", "t_rail"], vec![]));
}
