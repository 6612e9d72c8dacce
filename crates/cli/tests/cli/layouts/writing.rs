//! A study as someone might have saved it: with any names, codes, order, and columns that distract.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng as Random;

use super::study::{Kind, Study, Task};

/// The columns that a search may use, as `init` names them.
pub const TRAITS: [&str; 10] = ["age", "income", "region", "female", "nb_car", "q1", "q2", "q3", "q4", "q5"];

/// A name, and the cell for a task and an alternative.
type Column<'a> = (String, Box<dyn Fn(&Task, usize) -> String + 'a>);

fn column<'a, T: ToString>(name: impl ToString, cell: impl Fn(&Task, usize) -> T + 'a) -> Column<'a> {
    (name.to_string(), Box::new(move |task, own| cell(task, own).to_string()))
}

/// One of some words.
fn any(words: &'static str, random: &mut Random) -> &'static str {
    words.split(' ').collect::<Vec<_>>().choose(random).unwrap()
}

/// A number below `count` that looks random, and is the same for equal keys.
fn scattered(key: usize, count: usize) -> usize {
    let mixed = (key as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as usize % count
}

fn serial(task: &Task) -> usize {
    10 * task.person + task.number
}

/// The text of a table, and whether it lets the alternatives have constants.
pub fn table(study: &Study, random: &mut Random) -> (String, bool) {
    let tags =
        ["1 2 3 4 5", "1 2 3 4 5", "A B C D E", "bus car rail walk taxi", "heinz41 heinz32 hunts32 acme stb"];
    let tags: Vec<&str> = tags.choose(random).unwrap().split(' ').take(study.products).collect();
    let is_long = random.random_bool(0.5);
    let (mut columns, mut rows, has_constants) =
        if is_long { long(study, &tags, random) } else { wide(study, &tags, random) };
    columns.extend(people(study, random));
    if random.random_bool(0.5) {
        columns.shuffle(random);
    }
    if random.random_bool(0.3) {
        rows.shuffle(random);
    }
    let (separator, has_index) = (any(", , ; \t |", random), random.random_bool(0.2));
    let mark = if separator == ";" { any(", .", random) } else { "." };
    let line = |first: String, cells: Vec<String>| {
        has_index.then_some(first).into_iter().chain(cells).collect::<Vec<_>>().join(separator) + "\n"
    };
    let mut text =
        line(any(" rownames X", random).to_owned(), columns.iter().map(|own| own.0.clone()).collect());
    for (index, (task, own)) in rows.into_iter().enumerate() {
        text += &line(
            (index + 1).to_string(),
            columns.iter().map(|(_, cell)| cell(task, own).replace('.', mark)).collect(),
        );
    }
    (text, has_constants)
}

/// The person's id and traits, and what a search must not use.
fn people<'a>(study: &Study, random: &mut Random) -> Vec<Column<'a>> {
    let (start, name) =
        (any("1 100 R", random), any("id ID respondent RespID person_id uuid token nr", random));
    let mut columns = vec![
        column("age", |task, _| 18 + scattered(task.person, 50)),
        column("Income", |task, _| 1000 * (1 + scattered(task.person + 999, 6))),
        column("region", |task, _| ["north", "south", "east"][scattered(task.person + 5000, 3)]),
        column("female", |task, _| scattered(task.person + 7000, 2)),
        column("NbCar", |task, _| scattered(task.person + 9000, 3)),
        column(any("weight wgt", random), |task, _| 0.5 + scattered(task.person + 11_000, 8) as f64 / 8.0),
        column("home_zone", |task, _| 100 + scattered(task.person + 13_000, 40)),
        column("duration", |task, _| 5 + scattered(serial(task), 40) + 10 * task.chosen),
    ];
    columns.retain(|_| random.random_bool(0.4));
    let items = if random.random_bool(0.2) { random.random_range(3..6) } else { 0 };
    columns.extend(
        (1..=items)
            .map(|item| column(format!("q{item}"), move |task, _| 1 + scattered(task.person * 7 + item, 5))),
    );
    if study.is_panel || random.random_bool(0.7) {
        columns.insert(0, column(name, move |task, _| format!("{start}{}", task.person + 10)));
    }
    columns
}

type Spelling = fn(f64) -> String;

/// Each attribute's name, and how its values are written.
fn attributes(study: &Study, random: &mut Random) -> Vec<(&'static str, Spelling)> {
    let of = |kind: &Kind| -> (_, Spelling) {
        let is_dressed = random.random_bool(0.25);
        match kind {
            Kind::Cost if is_dressed => (any("price cost fee", random), |x| format!("${x:.2}")),
            Kind::Cost => (any("price cost Cost fare tc p prezzo", random), |x| x.to_string()),
            Kind::Time => (any("time TT travel_time dur tempo", random), |x| x.to_string()),
            Kind::Amount if is_dressed => (any("efficacy share", random), |x| format!("{x}%")),
            Kind::Amount => (any("range quality x1", random), |x| x.to_string()),
            Kind::Dummy if is_dressed => {
                (any("wifi organic", random), |x| ["no", "yes"][x as usize].to_owned())
            }
            Kind::Dummy => (any("wifi feat x2", random), |x| x.to_string()),
            Kind::Levels if is_dressed => {
                (any("brand form", random), |x| ["low", "mid", "top"][x as usize - 1].to_owned())
            }
            Kind::Levels => (any("brand comfort att3", random), |x| x.to_string()),
        }
    };
    study.kinds.iter().map(of).collect()
}

type Layout<'a> = (Vec<Column<'a>>, Vec<(&'a Task, usize)>, bool);

fn wide<'a>(study: &'a Study, tags: &[&'a str], random: &mut Random) -> Layout<'a> {
    let is_numbered = tags[0] == "1";
    let form = any(if is_numbered { "@_# @# @.# alt#_@ @_alt#" } else { "@_# @.# #_@ #.@" }, random);
    let name = |stem: &str, own: usize| form.replace('@', stem).replace('#', tags[own]);
    let (mut columns, is_blanked) = (Vec::new(), random.random_bool(0.4));
    for (index, (stem, write)) in attributes(study, random).into_iter().enumerate() {
        columns.extend((0..study.products).map(|own| {
            column(name(stem, own), move |task, _| {
                if is_blanked && !task.is_available[own] {
                    String::new()
                } else {
                    write(task.values[own][index])
                }
            })
        }));
    }
    let flag = any("av avail offered", random);
    let flagged =
        (0..study.products).filter(|&own| study.is_restricted && !is_blanked && (own == 1 || flag == "av"));
    columns
        .extend(flagged.map(|own| column(name(flag, own), move |task, _| u8::from(task.is_available[own]))));

    let count = study.products + usize::from(study.has_opt_out);
    let mut codes: Vec<String> = match random.random_range(0..6) {
        0 => (0..count).map(|code| code.to_string()).collect(),
        1 => (1..=count).map(|code| (code % (study.products + 1)).to_string()).collect(),
        2 | 3 => (1..=count).map(|code| code.to_string()).collect(),
        _ => {
            let start =
                if tags[0].len() == 1 { *["", "Option ", "choice"].choose(random).unwrap() } else { "" };
            tags.iter()
                .map(|tag| format!("{start}{tag}"))
                .chain([any("none Neither", random).to_owned()])
                .collect()
        }
    };
    if tags[0].len() > 1 && codes[0].len() == 1 {
        codes[..study.products].shuffle(random);
    }
    let (has_marks, is_marked_alone) =
        (!study.has_opt_out && random.random_bool(0.25), random.random_bool(0.5));
    let stem = any("Ch choice y", random);
    columns.extend(
        (0..count)
            .filter(|_| has_marks)
            .map(|own| column(name(stem, own), move |task, _| u8::from(task.chosen == own))),
    );
    if !(has_marks && is_marked_alone) {
        columns.push(column(any("choice CHOICE chosen pref answer mode v7", random), move |task, _| {
            codes[task.chosen].clone()
        }));
    }
    columns.extend(
        (study.is_panel && random.random_bool(0.5))
            .then(|| column(any("task scenario", random), |task, _| task.number)),
    );
    (columns, study.tasks.iter().map(|task| (task, 0)).collect(), true)
}

fn long<'a>(study: &'a Study, tags: &[&'a str], random: &mut Random) -> Layout<'a> {
    let (products, has_row, blank) =
        (study.products, study.has_opt_out && random.random_bool(0.7), any(" NA 0", random));
    let labels: Vec<String> = tags
        .iter()
        .map(|tag| tag.to_string())
        .chain([if tags[0] == "1" { (products + 1).to_string() } else { "none".into() }])
        .collect();
    let mut columns = Vec::new();
    for (index, (name, write)) in attributes(study, random).into_iter().enumerate() {
        columns.push(column(name, move |task, own| {
            task.values.get(own).map_or(blank.to_owned(), |values| write(values[index]))
        }));
    }
    let is_restarting = study.is_panel && random.random_bool(0.5);
    let name = any("task chid obsID set qID screen situation", random);
    columns.push(column(name, move |task, _| if is_restarting { task.number } else { serial(task) }));
    let is_named = study.has_opt_out || study.is_restricted || random.random_bool(0.85);
    let (own_labels, name) = (labels.clone(), any("alt altID alternative option product", random));
    columns.extend(is_named.then(|| column(name, move |_, own| own_labels[own].clone())));

    let marks = *[
        ["0", "1"],
        ["0", "1"],
        ["0", "1"],
        ["FALSE", "TRUE"],
        ["no", "yes"],
        ["2", "1"],
        ["1", "2"],
        ["", "x"],
    ]
    .choose(random)
    .unwrap();
    let (has_code, name) =
        (is_named && random.random_bool(0.15), any("choice Chosen selected y RES picked", random));
    columns.push(column(name, move |task, own| {
        if has_code { labels[task.chosen].clone() } else { marks[usize::from(task.chosen == own)].to_owned() }
    }));
    let is_flagged = study.is_restricted && random.random_bool(0.5);
    let is_offered = |task: &Task, own: usize| task.is_available.get(own) != Some(&false);
    columns.extend(is_flagged.then(|| {
        column(any("av available shown", random), move |task, own| u8::from(is_offered(task, own)))
    }));
    columns.extend(
        (is_named && random.random_bool(0.25))
            .then(|| column("asc", move |_, own| u8::from(own == products - usize::from(!has_row)))),
    );

    let rows =
        study.tasks.iter().flat_map(|task| (0..products + usize::from(has_row)).map(move |own| (task, own)));
    let are_alike = study.has_opt_out && !has_row && tags[0].len() == 1;
    (
        columns,
        rows.filter(|&(task, own)| is_flagged || is_offered(task, own)).collect(),
        is_named && !are_alike,
    )
}
