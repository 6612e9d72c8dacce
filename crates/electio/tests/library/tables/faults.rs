//! No row is dropped or doubled in silence.

use super::{Region, SIZE_TERM, assert_same, crossed, estimate, long, with_companions};
use crate::design::{assert_refused, table};

/// The text without its first line that starts so.
fn without(text: &str, start: &str) -> String {
    let line = text.lines().find(|line| line.starts_with(start)).unwrap();
    text.replacen(&format!("\n{line}"), "", 1)
}

#[test]
fn a_key_without_a_match_names_both_files_unless_its_row_is_not_used() {
    let whole = Region::new(200, 5);
    let region = Region { homes: without(&whole.homes, "H3,"), ..Region::new(200, 5) };
    assert_refused(
        estimate(&crossed("", SIZE_TERM), &region.tables()),
        &["main.csv, row 4", "homes.csv has no row for household h3"],
    );
    let expected = estimate(&long("keep = \"household != 'h3'\"", SIZE_TERM), &table(&whole.long)).unwrap();
    assert_same(
        &estimate(&crossed("keep = \"not missing(income)\"", SIZE_TERM), &region.tables()).unwrap(),
        &expected,
    );

    let region = Region { zones: whole.zones.clone() + "\n99,1,1,d0", ..Region::new(200, 5) };
    assert_refused(
        estimate(&crossed("", SIZE_TERM), &region.tables()),
        &["row 1", "skims.csv has no row for home", "alternative 99"],
    );
    let found =
        estimate(&crossed("available = \"not missing(distance)\"", SIZE_TERM), &region.tables()).unwrap();
    assert_same(&found, &estimate(&long("", SIZE_TERM), &table(&whole.long)).unwrap());
}

#[test]
fn a_key_with_two_matches_names_both_rows() {
    let mut region = Region::new(200, 5);
    region.homes += "\nh7,10,3";
    let message = ["main.csv, row 8", "household h7", "homes.csv, row 8", "homes.csv, row 101"];
    assert_refused(estimate(&crossed("", SIZE_TERM), &region.tables()), &message);
}

#[test]
fn a_name_in_two_tables_is_at_fault_only_if_it_is_used() {
    let whole = Region::new(200, 5);
    let expected = estimate(&crossed("", SIZE_TERM), &whole.tables()).unwrap();
    let unused = Region { homes: whole.homes.replace("income", "District"), ..Region::new(200, 5) };
    assert_same(&estimate(&crossed("", SIZE_TERM), &unused.tables()).unwrap(), &expected);
    let used = Region { homes: whole.homes.replace("income", "Shops"), ..Region::new(200, 5) };
    assert_refused(
        estimate(&crossed("", SIZE_TERM), &used.tables()),
        &["homes.csv and zones.csv", "zones.shops"],
    );
    let qualified = SIZE_TERM.replace("shops", "zones.shops");
    assert_same(&estimate(&crossed("", &qualified), &used.tables()).unwrap(), &expected);
}

#[test]
fn a_faulty_cell_is_named_in_its_own_file() {
    let mut region = Region::new(200, 5);
    region.zones = without(&region.zones, "13,") + "\n13,,5,d1";
    assert_refused(
        estimate(&crossed("", SIZE_TERM), &region.tables()),
        &["zones.csv, row 5", "`shops` has no value"],
    );
}

#[test]
fn mistakes_in_the_model_are_named() {
    let region = Region::new(200, 5);
    assert_refused(estimate(&crossed("", SIZE_TERM), &table(&region.trips)), &["`homes`", "not given"]);
    assert_refused(
        estimate(&crossed("keep = \"distance < 9\"", SIZE_TERM), &region.tables()),
        &["`keep` differs", "`available`"],
    );
    let misspelt = crossed("", SIZE_TERM).replace("{ origin", "{ orign");
    assert_refused(estimate(&misspelt, &region.tables()), &["skims.csv has no column `orign`"]);
    let keyless = crossed("", SIZE_TERM).replace("on = \"household\"", "");
    assert_refused(electio::Spec::parse(&keyless, "model.toml", ""), &["which row of `homes`"]);
}

#[test]
fn a_key_that_has_the_name_of_the_choice_is_never_taken_for_it() {
    let mut region = Region::new(200, 5);
    let expected = estimate(&crossed("", SIZE_TERM), &region.tables()).unwrap();
    region.skims = region.skims.replacen(",to,", ",destination,", 1);
    let model = |text: &str| crossed("", text).replace("\"to\"", "\"destination\"");
    let fit = estimate(&model(SIZE_TERM), &region.tables()).unwrap();
    assert_same(&fit, &expected);
    let leaky = model(&SIZE_TERM.replace("* distance", "* distance * (destination > 13)"));
    assert_refused(estimate(&leaky, &region.tables()), &["data.destination", "skims.destination"]);
    region.trips = region.trips.replacen("destination", "unknown", 1);
    assert!(electio::analysis::predict(&fit, &region.tables(), &Default::default()).unwrap().score.is_none());
}

#[test]
fn ids_that_differ_only_in_their_spelling_match_whichever_table_has_both() {
    let model = "data = { choice = 'y', join = [{ name = 'homes', on = 'id' }] }\nalternatives = { a = {}, b = {} }\n\
                 utility = { a = 'g * x' }\ncoefficients = { g = {} }";
    let fit = |trips: &str, homes: &str| estimate(model, &with_companions(trips, &[("homes", homes)]));
    let some = fit("id,y\n1.10,a\n1.10,a\n1.10,b", "id,x\n1.1,-1\n1.10,1").unwrap();
    assert!((some.parameters[0].estimate - 2f64.ln()).abs() < 1e-6, "{some}");
    assert_refused(fit("id,y\n1.1,a\n1.10,b", "id,x\n1.1,1"), &["main.csv, row 2", "no row"]);
}
