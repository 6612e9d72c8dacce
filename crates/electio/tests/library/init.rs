//! The same choices, laid out and named in many ways, give the same first model or one question.

use electio::spec::Expr;
use electio::{Draft, InitOptions, Result, Silent, Spec, Table};

use crate::design::{assert_refused, spec, table};

const MODES: [&str; 3] = ["bus", "car", "rail"];

const TRUTH: &str = r#"
    data = { choice = "choice", person = "id" }
    alternatives = { bus = {}, car = { available = "av" }, rail = {} }
    utility = { all = "t * time_{alt} + c * cost_{alt}", car = "k_car", rail = "k_rail" }
    coefficients = { t = { start = -0.05 }, c = { start = -0.3 }, k_car = { start = 0.5 }, k_rail = { start = 0.2 } }
    [simulate]
    persons = 60
    tasks = 5
    columns = { "time_{alt}" = "uniform(10, 60)", "cost_{alt}" = "uniform(1, 9)", av = "bernoulli(0.7)", age = "levels(20, 40, 60) per person" }
"#;

/// One simulated task.
struct Task {
    row: usize,
    person: usize,
    chosen: usize,
    has_car: bool,
    age: String,
    times: [String; 3],
    costs: [String; 3],
}

/// The tasks, and the log-likelihood of the true specification.
fn tasks() -> (Vec<Task>, f64) {
    let table = electio::simulate(&spec(TRUTH), None, 1).unwrap().table;
    let task = |row: usize| {
        let cell = |name: &str| table.column(name).unwrap().unwrap().label(row);
        Task {
            row,
            person: row / 5 + 1,
            chosen: MODES.iter().position(|mode| *mode == cell("choice")).unwrap(),
            has_car: cell("av") == "1",
            age: cell("age"),
            times: MODES.map(|mode| cell(&format!("time_{mode}"))),
            costs: MODES.map(|mode| cell(&format!("cost_{mode}"))),
        }
    };
    ((0..table.rows()).map(task).collect(), log_likelihood(&spec(TRUTH), &table))
}

fn log_likelihood(spec: &Spec, table: &Table) -> f64 {
    let fit = electio::estimate(spec, table, Default::default()).unwrap();
    assert!(fit.converged);
    fit.log_likelihood
}

/// Wide data: the person, the choice, the car's availability, three times, three costs and age.
fn wide(header: &str, choice: impl Fn(usize) -> String) -> String {
    let line = |task: &Task| {
        let Task { person, age, times, costs, .. } = task;
        let (choice, has_car) = (choice(task.chosen), u8::from(task.has_car));
        format!("\n{person},{choice},{has_car},{},{},{age}", times.join(","), costs.join(","))
    };
    header.to_owned() + &tasks().0.iter().map(line).collect::<String>()
}

fn coded(codes: [&'static str; 3]) -> impl Fn(usize) -> String {
    move |chosen| codes[chosen].to_owned()
}

/// Long data, with the cells that `start` gives and then time, cost and age.
fn long(header: &str, start: impl Fn(&Task, usize) -> Option<String>) -> String {
    let line = |task: &Task, mode: usize| {
        Some(format!("\n{},{},{},{}", start(task, mode)?, task.times[mode], task.costs[mode], task.age))
    };
    let lines: String =
        tasks().0.iter().flat_map(|task| (0..3).filter_map(move |mode| line(task, mode))).collect();
    format!("{header},time,cost,age{lines}")
}

fn offered(task: &Task, mode: usize) -> bool {
    mode != 1 || task.has_car
}

fn init(data: &str, options: &InitOptions) -> Result<Draft> {
    electio::init(&table(data), options, &Silent)
}

#[track_caller]
fn assert_recognised(data: &str, options: &InitOptions) -> Draft {
    let header = data.lines().next().unwrap();
    let draft = init(data, options).unwrap_or_else(|error| panic!("{header}: {error}"));
    let found = log_likelihood(&spec(&draft.model), &table(data));
    assert!((found - tasks().1).abs() < 1e-6 && draft.persons == 60, "{header}:\n{}", draft.model);
    assert_eq!(draft.characteristics, ["age"], "{header}");
    electio::SearchSpec::parse(&draft.search, "search.toml", "").unwrap();
    draft
}

const PLAIN: &str = "id,choice,av_car,time_bus,time_car,time_rail,cost_bus,cost_car,cost_rail,age";

#[test]
fn wide_layouts() {
    let numbers = ["1", "2", "3"];
    let cases = [
        (PLAIN, MODES),
        (
            "RespID,mode,has car,Bus time (min),Car time (min),Rail time (min),Bus €,Car €,Rail €,Age",
            ["BUS", "Car", "rail"],
        ),
        ("person,y,carAvail,ttbus,ttcar,ttrail,cobus,cocar,corail,age", MODES),
        ("ID,CHOICE,AV2,TT1,TT2,TT3,TC1,TC2,TC3,AGE", numbers),
        ("id,choice,alt2_av,alt1_x1,alt2_x1,alt3_x1,alt1_x2,alt2_x2,alt3_x2,age", numbers),
        ("id,choice,av_2,x1_1,x1_2,x1_3,x2_1,x2_2,x2_3,age", numbers),
        ("id,chosen_option,avail.B,time.A,time.B,time.C,cost.A,cost.B,cost.C,age", numbers),
        (
            "id,choice,av_b,time_a,time_b,time_c,cost_a,cost_b,cost_c,age",
            ["Option A", "Option B", "Option C"],
        ),
        ("id,choice,av_all,t_bus,t_all,t_fast_bus,c_bus,c_all,c_fast_bus,age", ["bus", "all", "fast bus"]),
    ];
    for (header, codes) in cases {
        assert_recognised(&wide(header, coded(codes)), &InitOptions::default());
    }
}

#[test]
fn a_column_of_marks_for_each_alternative() {
    let header = PLAIN.replace("choice", "choice_bus,choice_car,choice_rail");
    assert_recognised(&wide(&header, coded(["1,0,0", "0,1,0", "0,0,1"])), &InitOptions::default());
}

#[test]
fn empty_attributes_mean_unavailable_and_empty_choices_are_dropped() {
    let blank = |line: &str| {
        let mut cells: Vec<&str> = line.split(',').collect();
        if cells.remove(2) == "0" {
            (cells[3], cells[6]) = ("", "NA");
        }
        cells.join(",") + "\n"
    };
    let data = wide(PLAIN, coded(MODES)).lines().map(blank).collect::<String>() + "60,,1,1,1,1,1,1,20";
    let draft = assert_recognised(&data, &InitOptions::default());
    assert!(draft.to_string().contains("dropped: 1 of 301"), "{draft}");
}

#[test]
fn the_fit_shows_which_code_is_which_alternative() {
    let numbered = "id,choice,av2,t1,t2,t3,c1,c2,c3,age";
    for (header, codes) in [(PLAIN, ["1", "2", "3"]), (PLAIN, ["3", "1", "2"]), (numbered, ["0", "1", "2"])] {
        assert_recognised(&wide(header, coded(codes)), &InitOptions::default());
    }
    let unnamed = wide("nr,v7,av2,t1,t2,t3,c1,c2,c3,age", coded(["1", "2", "3"]));
    assert_recognised(&unnamed, &InitOptions::default());
}

#[test]
fn copies_of_the_choice_are_neither_attributes_nor_availability() {
    for (copies, codes) in [
        ("q1,q2,q3", ["1,1,2,3", "2,3,1,2", "3,2,3,1"]),
        ("Ch_bus,Ch_car,Ch_rail", ["1,1,0,0", "2,0,1,0", "3,0,0,1"]),
    ] {
        let header = PLAIN.replace("choice", &format!("choice,{copies}"));
        assert_recognised(&wide(&header, coded(codes)), &InitOptions::default());
    }
}

#[test]
fn a_tie_is_a_question_whose_answers_have_been_tried() {
    // Nothing says whether more of `x` is better, and so whether 0 stands for A.
    let line = |task: &Task| format!("\n{},{},{}", u8::from(task.chosen == 0), task.times[0], task.times[2]);
    let data = "choice,x_a,x_b".to_owned() + &tasks().0.iter().map(line).collect::<String>();
    let question = init(&data, &InitOptions::default()).unwrap_err();
    let mut offered: Vec<_> = question.answers().iter().map(|options| options.join(" ")).collect();
    offered.sort();
    let options = |codes: &str| format!("--choice choice --alternatives {codes} --no-person");
    assert_eq!(offered, [options("0,1"), options("a=0,b=1"), options("b=0,a=1")]);
    let alternatives = [("a", "1"), ("b", "0")].map(|(name, code)| (name.to_owned(), code.to_owned())).into();
    let draft = init(&data, &options!(InitOptions { choice: Some("choice".into()), alternatives })).unwrap();
    assert!(
        electio::estimate(&spec(&draft.model), &table(&data), Default::default()).unwrap().parameters[0]
            .estimate
            < 0.0
    );
}

#[test]
fn parts_of_a_time_and_other_words_for_a_mode_go_to_their_alternative() {
    let header = "id,choice,av_drive,dur_pt_int_walking,dur_driving,dur_walking,cost_transit,cost_driving,cost_walking,age";
    let draft = init(&wide(header, coded(["pt", "drive", "walk"])), &InitOptions::default()).unwrap();
    for part in
        ["pt = \"dur_pt_int_walking\"", "pt = \"cost_transit\"", "walk = \"dur_walking\"", "price = true"]
    {
        assert!(draft.model.contains(part), "{part}: {}", draft.model);
    }
    assert_eq!(draft.search.matches("sign = \"negative\"").count(), 3, "{}", draft.search);
}

#[test]
fn long_layouts() {
    let mark = |task: &Task, mode: usize| u8::from(task.chosen == mode);
    let layouts = [
        long("id,chid,alt,choice,avail", |task, mode| {
            Some(format!(
                "{},{},{},{},{}",
                task.person,
                task.row,
                mode + 1,
                mark(task, mode),
                u8::from(offered(task, mode))
            ))
        }),
        long("Respondent,Screen,Vehicle,Selected", |task, mode| {
            offered(task, mode)
                .then(|| format!("r{},{},{},{}", task.person, task.row % 5, MODES[mode], task.chosen == mode))
        }),
        long("person_id,task,mode,choice", |task, mode| {
            offered(task, mode)
                .then(|| format!("{},{},{},{}", task.person, task.row % 5, MODES[mode], MODES[task.chosen]))
        }),
        long("id,set,option,chosen", |task, mode| {
            let mark = if task.chosen == mode { "x" } else { "" };
            offered(task, mode).then(|| format!("{},{},{},{mark}", task.person, task.row, MODES[mode]))
        }),
    ];
    for data in layouts {
        assert_recognised(&data, &InitOptions::default());
    }
    let unnumbered = long("choice", |task, mode| Some(mark(task, mode).to_string()));
    assert_refused(init(&unnumbered, &InitOptions::default()), &["numbers the tasks", "--task"]);
}

#[test]
fn what_cannot_be_estimated_is_left_out_with_its_reason() {
    let data = long("id,task,alt,choice,seconds,leak,notes,seats,weight", |task, mode| {
        let (mark, seconds) =
            (u8::from(task.chosen == mode), 60.0 * task.times[mode].parse::<f64>().unwrap());
        let seats =
            if (task.row, mode) == (3, 0) { "?".to_owned() } else { (task.row * mode % 4).to_string() };
        let start = format!("{},{},{},{mark}", task.person, task.row, MODES[mode]);
        offered(task, mode)
            .then(|| format!("{start},{seconds},{mark},note {seconds},{seats},{}", task.person % 3))
    });
    let draft = assert_recognised(&data, &InitOptions::default());
    let reasons = [
        ("seconds", "not identified"),
        ("leak", "copy of the choice"),
        ("notes", "text"),
        ("seats", "\"?\""),
        ("weight", "weights"),
    ];
    for (name, reason) in reasons {
        assert!(
            draft.left_out.iter().any(|own| own.name == name && own.reason.contains(reason)),
            "{name}: {draft}"
        );
    }
}

#[test]
fn faulty_rows_are_named_and_can_be_dropped() {
    let data = wide(PLAIN, coded(MODES)) + "\n61,car,0,1,1,1,1,1,1,20";
    assert_refused(init(&data, &InitOptions::default()), &["row 301", "not available"]);
    assert_recognised(&data, &options!(InitOptions { keep: Some(Expr::parse("id <= 60").unwrap()) }));
}

#[test]
fn the_chosen_code_may_stand_on_the_first_row_alone() {
    let data = long("id,task,alt,choice", |task, mode| {
        let code = if mode == 0 { task.chosen + 1 } else { 0 };
        offered(task, mode).then(|| format!("{},{},{},{code}", task.person, task.row, mode + 1))
    });
    let draft = assert_recognised(&data, &InitOptions::default());
    let slip = data.replacen("\n1,0,3,0,", "\n1,0,3,2,", 1);
    assert_refused(
        electio::estimate(&spec(&draft.model), &table(&slip), Default::default()),
        &["must be 1 or 0"],
    );
}

#[test]
fn rankings_and_worst_answers_are_found() {
    let rank = |chosen: usize, mode: usize| (mode + 3 - chosen) % 3 + 1;
    let marks = |chosen, mode| [1, 3].map(|place| u8::from(rank(chosen, mode) == place));
    let start = |task: &Task, mode: usize| format!("{},{},{}", task.person, task.row, MODES[mode]);
    let header = |answers: &str| PLAIN.replace("choice,av_car", &format!("{answers},licence"));
    let cases = [
        (
            long("id,task,alt,rank", |task, mode| {
                Some(format!("{},{}", start(task, mode), rank(task.chosen, mode)))
            }),
            "rank = \"rank\"",
        ),
        (
            long("id,task,alt,best,worst", |task, mode| {
                let [best, worst] = marks(task.chosen, mode);
                Some(format!("{},{best},{worst}", start(task, mode)))
            }),
            "worst = \"worst\"",
        ),
        (
            wide(&header("Rank.Bus,Rank.Car,Rank.Rail"), coded(["1,2,3", "3,1,2", "2,3,1"])),
            "rank = \"Rank.{alt}\"",
        ),
        (
            wide(&header("first,second"), coded(["bus,car", "car,rail", "rail,bus"])),
            "choice = [\"first\", \"second\"]",
        ),
    ];
    for (data, key) in cases {
        let draft = init(&data, &InitOptions::default()).unwrap_or_else(|error| panic!("{key}: {error}"));
        assert!(draft.model.contains(key) && draft.attributes == ["cost", "time"], "{}", draft.model);
    }
}

#[test]
fn a_cost_that_one_cell_spoils_is_not_dropped_without_asking() {
    for cell in ["", "?"] {
        let data = wide(PLAIN, coded(MODES)) + &format!("\n60,bus,1,9,9,9,{cell},1,1,20");
        assert_refused(init(&data, &InitOptions::default()), &["Left out cost", "row 301", "`cost_bus`"]);
    }
}

/// The plain table, with each line's cells changed.
fn edited(header: &str, edit: impl Fn(&mut Vec<String>)) -> String {
    let line = |line: &str| {
        let mut cells = line.split(',').map(str::to_owned).collect();
        edit(&mut cells);
        format!("\n{}", cells.join(","))
    };
    header.to_owned() + &wide(PLAIN, coded(MODES)).lines().skip(1).map(line).collect::<String>()
}

#[test]
fn availability_is_found_in_any_coding() {
    for (name, [closed, open]) in
        [("av_car", ["2", "1"]), ("car_da", ["Nein", "Ja"]), ("car_unavailable", ["1", "0"])]
    {
        let recode =
            |cells: &mut Vec<String>| cells[2] = (if cells[2] == "1" { open } else { closed }).to_owned();
        assert_recognised(&edited(&PLAIN.replace("av_car", name), recode), &InitOptions::default());
    }
    for blank in ["0", "-1"] {
        let data = edited(&PLAIN.replace("av_car,", ""), |cells| {
            if cells.remove(2) == "0" {
                (cells[3], cells[6]) = (blank.to_owned(), blank.to_owned());
            }
        });
        assert_recognised(&data, &InitOptions::default());
    }
    let row = |task: &Task, mode: usize| {
        let values = if offered(task, mode) {
            format!("{},{}", task.times[mode], task.costs[mode])
        } else {
            ",".into()
        };
        format!(
            "\n{},{},{},{},{values},{}",
            task.person,
            task.row,
            MODES[mode],
            u8::from(task.chosen == mode),
            task.age
        )
    };
    let rows: String = tasks().0.iter().flat_map(|task| (0..3).map(move |mode| row(task, mode))).collect();
    assert_recognised(&format!("id,task,alt,choice,time,cost,age{rows}"), &InitOptions::default());
}

#[test]
fn a_name_alone_removes_no_cost_or_time() {
    let header = PLAIN.replace("cost_", "actual_cost_").replace("time_", "reported_time_");
    assert_recognised(&wide(&header, coded(MODES)), &InitOptions::default());
}

#[test]
fn what_may_be_misread_is_a_question_that_names_the_cause() {
    let euros = edited(PLAIN, |cells| {
        (6..9).for_each(|at| cells[at] = format!("{:.3} €", cells[at].parse::<f64>().unwrap()));
    });
    assert_refused(init(&euros, &InitOptions::default()), &["Left out cost_bus", "could be"]);
    let unanswered = wide(PLAIN, coded(MODES)) + "\n60,car,1,-99,9,9,1,1,1,20";
    assert_refused(init(&unanswered, &InitOptions::default()), &["`time`, -99", "--keep"]);
    let repeated = wide("id,choice,av.1,time,time.1,time.2,cost,cost.1,cost.2,age", coded(["0", "1", "2"]));
    assert_refused(init(&repeated, &InitOptions::default()), &["Left out `cost`"]);
}

#[test]
fn small_codes_are_levels_although_some_are_skipped() {
    let data = long("id,task,alt,choice,brand", |task, mode| {
        let (mark, brand) = (u8::from(task.chosen == mode), [1, 2, 4][(task.row / 2 + mode * task.row) % 3]);
        offered(task, mode).then(|| format!("{},{},{},{mark},{brand}", task.person, task.row, MODES[mode]))
    });
    let draft = init(&data, &InitOptions::default()).unwrap();
    assert!(draft.model.contains(r#"levels = ["1", "2", "4"]"#), "{}", draft.model);
}
