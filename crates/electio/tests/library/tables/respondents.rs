//! One row for each respondent, and a design by version and task.

use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{assert_same, estimate, with_companions};
use crate::design::{assert_refused, table};

const MODEL: &str = r#"
    [alternatives]
    none = { code = 4, opt_out = true }
    [attributes]
    price = {}
    brand = { levels = ["a", "b"] }
    [utility]
    none = "asc + b_slow * seconds"
    [coefficients]
    asc = {}
    b_slow = {}
"#;

const JOIN: &str = r#"
    [variables]
    seconds = "time_{task}"
    [[data.join]]
    name = "design"
    on = ["version", "task"]
    alternative = "concept"
"#;

/// The answers, the design, and both in one long table.
fn survey() -> [String; 3] {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let tasks = [1, 2, 10];
    let mut design = "Version,Task,Concept,price,brand".to_owned();
    let mut cards = Vec::new();
    for (version, task, concept) in
        (1..=4).flat_map(|v| tasks.into_iter().flat_map(move |t| (1..=3).map(move |c| (v, t, c))))
    {
        let card = format!(
            "{concept},{},{}",
            random.random_range(1..9),
            ["a", "b"][usize::from(random.random_bool(0.5))]
        );
        write!(design, "\n{version},{task},{card}").unwrap();
        cards.push((version, task, card));
    }
    let mut answers = "version,Q1,time_1,Q2,time_2,Q10,time_10,Q10_best".to_owned();
    let mut long = "id,task,chosen,seconds,concept,price,brand".to_owned();
    for id in 0..80 {
        write!(answers, "\n{}", id % 4 + 1).unwrap();
        for task in tasks {
            let (chosen, seconds) = (random.random_range(1..=4), random.random_range(5..30));
            write!(answers, ",{chosen},{seconds}").unwrap();
            for ((.., card), concept) in
                cards.iter().filter(|own| (own.0, own.1) == (id % 4 + 1, task)).zip(1..)
            {
                write!(long, "\n{id},{task},{},{seconds},{card}", u8::from(concept == chosen)).unwrap();
            }
        }
        answers += ",x";
    }
    [answers, design, long]
}

fn by_respondent(keys: &str) -> String {
    format!("[data]\nchoice = \"Q{{task}}\"\n{keys}\n{JOIN}\n{MODEL}")
}

#[test]
fn answers_by_respondent_give_the_fit_of_the_long_table() {
    let [answers, design, long] = survey();
    let data = "[data]\nchoice = \"chosen\"\nperson = \"id\"\ntask = \"task\"\nalternative = \"concept\"";
    let expected = estimate(&format!("{data}\n{MODEL}"), &table(&long)).unwrap();
    let tables = with_companions(&answers, &[("design", &design)]);
    let found = estimate(&by_respondent(""), &tables).unwrap();
    assert_same(&found, &expected);
    assert_same(
        &electio::estimate(&found.record.spec().unwrap(), &tables, Default::default()).unwrap(),
        &expected,
    );
}

#[test]
fn an_unanswered_task_or_an_unknown_version_is_named() {
    let [answers, design, _] = survey();
    let unanswered = with_companions(&format!("{answers}\n1,2,9,,9,3,9,x"), &[("design", &design)]);
    assert_refused(estimate(&by_respondent(""), &unanswered), &["row 81", "not missing(Q{task})"]);
    assert_eq!(estimate(&by_respondent("keep = \"not missing(Q{task})\""), &unanswered).unwrap().tasks, 242);
    let unknown = with_companions(&format!("{answers}\n5,2,9,1,9,3,9,x"), &[("design", &design)]);
    assert_refused(
        estimate(&by_respondent(""), &unknown),
        &["row 81", "design.csv has no row for version 5 and task 1"],
    );
}
