//! The same observations give the same panel however they are laid out, and faulty ones are named.

use electio::internals::{Design, Sample, SampleOptions};

use super::{TRIPS, assert_refused, build, column, spec, table, trips, trips_model};

const LONG_MODEL: &str = r#"
data = { choice = "chosen", person = "id", task = "task", alternative = "mode", available = "av" }
utility = { all = "b * time", car = "asc" }
coefficients = { b = {}, asc = {} }
model = { rule = "rrm" }
"#;

const LONG: &str = "\
id,task,mode,chosen,av,time
1,1,bus,1,1,30
1,1,car,0,1,10
1,1,rail,0,1,20
1,2,bus,0,1,40
1,2,car,1,1,15
1,2,rail,0,1,25
2,1,bus,0,1,50
2,1,car,0,0,7
2,1,rail,1,1,35
10,1,bus,0,1,20
10,1,car,1,1,5
10,1,rail,0,1,10";

fn long(data: &str) -> Design {
    build(LONG_MODEL, data).unwrap()
}

#[test]
fn wide_data_are_packed_as_differences_from_the_choice() {
    let design = trips("all = 'b * t_{alt} / 5'\ncar = 'asc'", "asc = {}\nb = {}");
    assert_eq!(design.model.terms, [[0], [1]]);
    assert_eq!(column(&design, 1), [-2.0, -4.0, 5.0, 2.0, 3.0, 3.0, 1.0]);
    assert_eq!(column(&design, 0), [0.0, 1.0, -1.0, -1.0, 0.0, -1.0, -1.0]);
    assert_eq!(design.panel.reference, [0, 2, 1, 2]);
    assert_eq!(design.panel.row_alternative, [1, 2, 0, 1, 0, 0, 1]);
    assert_eq!(design.panel.task_starts, [0, 2, 4, 5, 7]);
    assert_eq!(design.panel.person_starts, [0, 2, 3, 4]);
    assert_eq!(design.constants, [0]);
}

#[test]
fn long_data_equal_wide_data_and_task_numbers_may_restart() {
    let wide = trips("all = 'b * t_{alt}'\ncar = 'asc'", "b = {}\nasc = {}\n[model]\nrule = 'rrm'");
    let listed = format!("{LONG_MODEL}alternatives = {{ bus = {{}}, rail = {{}}, car = {{}} }}");
    let long = build(&listed, LONG).unwrap();
    assert_eq!(long.description.parameters, wide.description.parameters);
    assert_eq!(
        (long.model, long.panel, long.constants, long.vocabulary),
        (wide.model, wide.panel, wide.constants, wide.vocabulary)
    );
}

#[test]
fn row_order_and_the_form_of_ids_and_labels_change_nothing() {
    let lines: Vec<_> = LONG.lines().collect();
    let shuffled: Vec<_> = std::iter::once(lines[0]).chain((0..12).map(|i| lines[1 + i * 5 % 12])).collect();
    assert_eq!(long(&shuffled.join("\n")), long(LONG));
    for [first, second, third] in [
        ["ann", "bob", "cy"],
        ["-5", "70", "1e3"],
        ["90071992547409930", "90071992547409931", "90071992547409932"],
    ] {
        let renamed = (LONG.replace("\n1,", &format!("\n{first},")).replace("\n2,", &format!("\n{second},")))
            .replace("\n10,", &format!("\n{third},"));
        assert_eq!(long(&renamed), long(LONG));
    }
    let restyled = LONG.replace("1,2,car,1,1", "1,2,CAR,TRUE,yes").replace("time", "Time");
    assert_eq!(long(&restyled).panel, long(LONG).panel);
}

#[test]
fn the_case_of_a_label_does_not_hide_its_coefficient() {
    let model = LONG_MODEL.replace("car = \"asc\"", "car = \"asc_{alt}\"").replace("asc = ", "asc_car = ");
    assert_eq!(build(&model, &LONG.to_uppercase()).unwrap().panel, long(LONG).panel);
}

#[test]
fn a_missing_row_is_an_unavailable_alternative() {
    assert_eq!(long(&LONG.replace("2,1,car,0,0,7\n", "")), long(LONG));
}

#[test]
fn cells_of_unavailable_alternatives_and_dropped_rows_are_never_read() {
    let model = trips_model("all = 'b * log(t_{alt}) + c * boxcox(c_{alt}, p)'", "b = {}\nc = {}\np = {}");
    for junk in ["NaN", "-999", "1e9", "0", "none"] {
        assert_eq!(long(&LONG.replace("car,0,0,7", &format!("car,{junk},0,{junk}"))), long(LONG));
        let filled = TRIPS.replace("35,,2,4,,", &format!("35,{junk},2,4,{junk},"));
        assert_eq!(build(&model, &filled).unwrap(), build(&model, TRIPS).unwrap());
    }
    let keeping = model.replace("[data]", "[data]\nkeep = 'not missing(id) and income > 0'");
    let padded = format!("{TRIPS}\n,boat,x,x,x,x,x,x,7,x,x");
    assert_eq!(build(&keeping, &padded).unwrap(), build(&model, TRIPS).unwrap());
}

#[test]
fn a_needed_cell_without_a_number_is_named() {
    let cases = [("", "has no value"), ("ten", "holds \"ten\"")];
    for (cell, problem) in cases {
        let data = LONG.replace("1,2,rail,0,1,25", &format!("1,2,rail,0,1,{cell}"));
        assert_refused(build(LONG_MODEL, &data), &["trips.csv, row 6", "column `time`", problem]);
    }
    let logarithm = LONG_MODEL.replace("b * time", "b * log(time - 5)");
    assert_refused(build(&logarithm, LONG), &["row 11", "log(0)", "`time`"]);
    let comparison = LONG_MODEL.replace("b * time", "b * (time > 20)");
    assert_refused(build(&comparison, &LONG.replace(",25", ",")), &["row 6", "`time` has no value"]);
    let filter = LONG_MODEL.replace("data = {", "data = { keep = 'time < 99',");
    assert_refused(build(&filter, &LONG.replace(",25", ",")), &["row 6", "`time`", "missing(x)"]);
}

#[test]
fn faulty_tasks_are_named() {
    let cases: [(&str, &str, &[&str]); 7] = [
        ("1,2,car,1", "1,2,car,0", &["row 4", "task 2 of person 1 has no chosen row"]),
        ("1,2,rail,0", "1,2,rail,1", &["row 6", "task 2 of person 1 has more than one chosen row"]),
        ("2,1,rail,1,1", "2,1,rail,1,0", &["row 9", "task 1 of person 2 has `rail` chosen, but it is not"]),
        ("1,2,rail", "1,2,Bus", &["row 6", "twice"]),
        ("1,2,rail,0,1", "1,2,rail,0,2", &["row 6", "`av` is 2"]),
        ("1,2,rail,0", "1,2,rail,3", &["row 6", "`chosen` is \"3\""]),
        ("1,2,rail", ",2,rail", &["row 6", "`id` has no value"]),
    ];
    for (good, bad, parts) in cases {
        assert_refused(build(LONG_MODEL, &LONG.replace(good, bad)), parts);
    }
    assert_refused(build(LONG_MODEL, &LONG.replace("1,2,rail", "1,2,rail.")), &["look like one alternative"]);
    assert_refused(build(&LONG_MODEL.replace("person = \"id\",", ""), LONG), &["twice", "set `person`"]);
    let model = trips_model("all = 'b * t_{alt}'", "b = {}");
    assert_refused(build(&model, &TRIPS.replace("2,rail", "2,car")), &["row 3", "person 2 has `car` chosen"]);
    assert_refused(build(&model, &TRIPS.replace("2,rail", "2,rial")), &["row 3", "did you mean `rail`"]);
}

#[test]
fn rows_without_an_alternative_column_are_numbered() {
    let model = LONG_MODEL.replace("alternative = \"mode\",", "").replace("car =", "2 =");
    let design = build(&model, LONG).unwrap();
    assert_eq!(design.description.alternatives, ["1", "2", "3"]);
    assert_eq!(design.panel, long(LONG).panel);
}

#[test]
fn weights_belong_to_people() {
    let weighted = |column: &str| {
        let model = trips_model("all = 'b * t_{alt}'", "b = {}\n[variables]\ndebt = '-income'");
        build(&model.replace("[data]", &format!("[data]\nweight = '{column}'")), TRIPS)
    };
    assert_eq!(weighted("income").unwrap().panel.weights, [10.0, 20.0, 30.0]);
    assert_refused(weighted("t_bus"), &["constant within a person", "30 (trips.csv, row 1)", "40"]);
    assert_refused(weighted("debt"), &["negative"]);
}

#[test]
fn a_subset_is_the_sample_of_those_people() {
    let spec = spec(LONG_MODEL);
    let sample = Sample::new(&spec.data, &table(LONG), &SampleOptions::default()).unwrap();
    let others: Vec<_> = LONG.lines().filter(|line| !line.starts_with("2,")).collect();
    assert_eq!(Design::new(&spec, &sample.subset(&[0, 2])).unwrap(), long(&others.join("\n")));
    let repeated = sample.subset(&[2, 0, 0]);
    assert_eq!((repeated.persons(), repeated.tasks(), repeated.person_id(0)), (3, 5, "10".to_owned()));
}

#[test]
fn blocks_of_many_tasks_join_up() {
    let time = |task: usize, mode: usize| ((task * 7 + mode * 13) % 31 + 1) as f64;
    let mut data = "id,task,mode,chosen,av,time".to_owned();
    let (mut differences, mut logs) = (Vec::new(), Vec::new());
    for task in 0..3000 {
        let (size, chosen) = (1 + task % 3, task / 3 % (1 + task % 3));
        logs.push(time(task, chosen).ln());
        for (mode, name) in ["bus", "car", "rail"].iter().enumerate().take(size) {
            data += &format!(
                "\n{},{task},{name},{},1,{}",
                task / 200,
                u8::from(mode == chosen),
                time(task, mode)
            );
            if mode != chosen {
                differences.push(time(task, mode) - time(task, chosen));
                logs.push(time(task, mode).ln());
            }
        }
    }
    let design = long(&data);
    assert_eq!((column(&design, 1), design.constants), (differences, vec![1]));
    let model = LONG_MODEL.replace("* time", "* boxcox(time, p)").replace("b = {}", "b = {}, p = {}");
    assert_eq!(
        build(&model, &data).unwrap().panel.curves[0].data[0],
        electio_likelihood::CellValues::Each(logs)
    );
}
