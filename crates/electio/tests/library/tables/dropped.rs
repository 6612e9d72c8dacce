//! `drop = true` gives the model that leaving out an alternative and its choosers by hand would.

use electio::analysis::{self, PredictOptions, Scenario};

use super::{Region, SIZE_TERM, assert_same, crossed, estimate, long};
use crate::design::{assert_refused, table};

#[test]
fn a_dropped_alternative_takes_its_tasks_utility_and_nest_with_it() {
    let region = Region::new(600, 18);
    let chose_it = |row: &&str| row.ends_with(",13");
    let gone: Vec<&str> =
        region.trips.lines().filter(chose_it).map(|row| row.split(',').next().unwrap()).collect();
    let keys = format!("keep = \"zone != 13 and not trip in [{}]\"", gone.join(", "));
    let expected = estimate(&long(&keys, SIZE_TERM), &table(&region.long)).unwrap();

    let with_own = SIZE_TERM.replace("[coefficients]", "13 = \"asc\"\n[coefficients]\nasc = {}");
    let model = format!("{with_own}\n[alternatives]\n13 = {{ drop = true }}\n[nests]\nnear = [10, 13]");
    for (model, data) in [(long("", &model), table(&region.long)), (crossed("", &model), region.tables())] {
        let fit = estimate(&model, &data).unwrap();
        assert_same(&fit, &expected);
        assert_eq!(fit.dropped_tasks, Some(gone.len()));
        let scenario = options!(Scenario { set: vec!["shops = 2 * shops".into()] });
        let forecast = analysis::predict(&fit, &data, &options!(PredictOptions { scenario })).unwrap();
        assert_eq!(forecast.tasks, expected.tasks);
    }
}

#[test]
fn wide_data_need_none_of_its_columns() {
    let data = table("mode,x_a,x_b\n1,1,2\n2,1,3\n3,,\n1,2,1\n2,4,1\n1,1,5");
    let model = "[data]\nchoice = \"mode\"\n[alternatives]\na = { code = 1 }\nb = { code = 2 }\nc = { code = 3, drop = true }\n[attributes]\nx = { values = \"x_{alt}\" }";
    let fit = estimate(model, &data).unwrap();
    assert!(fit.to_string().contains("5 tasks, without 1 that chose a dropped alternative"), "{fit}");
}

#[test]
fn what_cannot_be_dropped_is_refused() {
    let region = Region::new(100, 5);
    let model = format!("{SIZE_TERM}[alternatives]\nz13 = {{ drop = true }}");
    assert_refused(estimate(&crossed("", &model), &region.tables()), &["no alternative `z13`"]);
    assert_refused(estimate(&long("", &model), &table(&region.long)), &["no alternative `z13`"]);
    let by_code = table("trip,zone,chosen,x\n1,1,2,1\n1,2,0,2\n1,3,0,3\n2,1,3,2\n2,2,0,1\n2,3,0,5");
    let model = "[alternatives]\n1 = { drop = true }\n[attributes]\nx = {}";
    assert_refused(estimate(&long("", model), &by_code), &["only if 1 marks"]);
}
