//! No text makes a parser panic, and what is written reads back the same. `PROPTEST_CASES` runs more cases.

use electio::internals::Scope;
use electio::spec::{DataSpec, Expr, Spec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::files::EVERYTHING;
use crate::design::{TRIPS, build, table, trips_model};

const TOKENS: &[&str] = &[
    "+",
    "-",
    "*",
    "/",
    "^",
    "(",
    ")",
    "[",
    "]",
    ",",
    "==",
    "<",
    " and ",
    " not ",
    " in ",
    "'",
    "\"",
    "`",
    "{alt}",
    "1",
    "0.5",
    "1e",
    "e-",
    ".",
    "x",
    "é",
    " ",
    "\n",
    "log(",
    "boxcox(",
    "dummies(",
    "=",
    "{",
    "}",
    "#",
    "\\",
    "inf",
    "[[classes]]\n",
    "start",
    "true",
];

fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn noise(length: usize) -> impl Strategy<Value = String> {
    let piece =
        prop_oneof![9 => select(TOKENS).prop_map(str::to_owned), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..length).prop_map(|pieces| pieces.concat())
}

/// Well-formed expressions, fully bracketed.
fn expression(leaves: &'static [&'static str]) -> impl Strategy<Value = String> {
    const FORMS: &[&str] = &[
        "(A + B)",
        "(A - B)",
        "(A * B)",
        "(A * B)",
        "(A / B)",
        "(A ^ B)",
        "(-A)",
        "(not A)",
        "(A < B)",
        "(A == B)",
        "(A != B)",
        "(A and B)",
        "(A or B)",
        "(A in [B, 1])",
        "log(A)",
        "min(A, B)",
        "missing(A)",
        "boxcox(A, B)",
    ];
    select(leaves).prop_map(str::to_owned).prop_recursive(4, 16, 2, |inner| {
        (select(FORMS), inner.clone(), inner).prop_map(|(form, a, b)| form.replace('A', &a).replace('B', &b))
    })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_text_is_an_expression_or_an_error(text in noise(12)) {
        match Expr::parse(&text) {
            Ok(expression) => prop_assert_eq!(Expr::parse(&expression.to_string()), Ok(expression)),
            Err(error) => prop_assert!(error.to_string().contains("expression:")),
        }
    }

    #[test]
    fn columns_scalars_and_written_text_agree(text in expression(&["x", "`y z`", "gap", "0", "2", "0.5"])) {
        let expression = Expr::parse(&text).unwrap();
        prop_assert_eq!(&Expr::parse(&expression.to_string()).unwrap(), &expression);
        let (table, data) = (table("x,y z,gap\n3,-1,\n0,1,2"), DataSpec::default());
        for (row, value) in Scope::new(&table, &data).bind(&expression, "").unwrap().column().into_iter().enumerate() {
            let scalar = expression.value(&|name| Some(table.column(name).ok()??.numbers()[row])).unwrap();
            prop_assert!(value == scalar || (value.is_nan() && scalar.is_nan()), "{value} and {scalar}");
        }
    }

    #[test]
    fn any_damaged_file_is_a_model_or_an_error(at in any::<Index>(), cut in 0..12_usize, insert in noise(3)) {
        let start = at.index(EVERYTHING.len());
        let text = [&EVERYTHING[..start], &insert, EVERYTHING.get(start + cut..).unwrap_or_default()].concat();
        match Spec::parse(&text, "m.toml", "") {
            Ok(spec) => prop_assert_eq!(Spec::parse(&spec.to_toml(), "m.toml", ""), Ok(spec)),
            Err(error) => prop_assert!(error.to_string().contains("m.toml")),
        }
    }

    #[test]
    fn a_design_holds_the_utility_that_was_written(
        text in expression(&["b", "c", "t_bus", "c_bus", "2", "b * income", "c * dummies(region, 'north')"]),
    ) {
        let utility = format!("bus = \"{text}\"\nrail = '0 * b'");
        let declared = if Expr::parse(&text).unwrap().names().contains(&"c") { "c = {}" } else { "" };
        match build(&trips_model(&utility, &format!("b = {{}}\n{declared}")), TRIPS) {
            Err(error) => prop_assert!(error.help().is_some(), "{error}"),
            Ok(design) if design.vocabulary.levels.is_empty() => {
                let mut values = design.description.values_at(&[0.7, -1.3], 0, 0.0);
                for k in 0..design.model.coefficients() {
                    values.resize(design.model.coefficients(), 0.0);
                    values[k] = design.model.formula(k).map_or(values[k], |formula| formula.expansion(&values)[0]);
                }
                let mut row = design.panel.differences[..design.panel.columns].to_vec();
                for curve in &design.panel.curves {
                    let own = electio_likelihood::CurveEvaluator::new(&curve.formula).values(&curve.data_in(&design.panel, 0..1), &values).to_vec();
                    row[curve.columns.start] = own[1] - own[0];
                }
                let product = |term: &Vec<usize>| term.iter().map(|&index| values[index]).product::<f64>();
                let packed: f64 = design.model.terms.iter().zip(&row).map(|(t, x)| product(t) * x).sum();
                let first_trip = [("b", 0.7), ("c", -1.3), ("t_bus", 30.0), ("c_bus", 1.0), ("income", 10.0)];
                let lookup = |name: &str| first_trip.iter().find(|(other, _)| *other == name).map(|(_, value)| *value);
                let bus = Expr::parse(&text).unwrap().value(&lookup).unwrap();
                // Outside a function's domain the kernel has no value, which other tests cover.
                let is_undefined = design.description.has_functions() && !(packed + bus).is_finite();
                prop_assert!(is_undefined || (packed + bus).abs() <= 1e-9 * (1.0 + bus.abs()), "{packed} and {bus}");
            }
            Ok(design) => prop_assert_eq!(design.panel.differences.len(), 7 * design.model.terms.len()),
        }
    }
}

/// The pieces of recipes under `[simulate.columns]`.
const RECIPE_TOKENS: &[&str] = &[
    "normal(",
    "uniform(",
    "bernoulli(",
    "levels(",
    ")",
    ")",
    ",",
    ",",
    " per person",
    " per task",
    "0",
    "1",
    "0.5",
    "-",
    "e99",
    "e-320",
    "1e308",
    "nan",
    "inf",
    "'",
    "é",
    " ",
];

fn recipe() -> impl Strategy<Value = String> {
    let pieces =
        |most: usize| prop::collection::vec(select(RECIPE_TOKENS), 0..most).prop_map(|all| all.concat());
    let shaped = (select(&RECIPE_TOKENS[..4]), pieces(3), pieces(3), pieces(2))
        .prop_map(|(name, first, second, rest)| format!("{name}1{first},1{second}){rest}"));
    prop_oneof![noise(8), pieces(8), shaped]
}

/// Tables whose names and cells are those that `init` looks for, in any arrangement.
fn odd_table() -> impl Strategy<Value = String> {
    const NAMES: &[&str] = &[
        "id", "task", "alt", "t1", "t2", "av1", "t_bus", "t_car", "choice_a", "choice_b", "all", "é`\"",
        "{alt}", "", "mu",
    ];
    const CELLS: &[&str] =
        &["0", "0", "1", "1", "1", "2", "2", "bus", "car", "all", "", "0.5", "1e300", "yes", "'\""];
    let column = (
        select(NAMES),
        prop::collection::vec(select(CELLS), 2..4),
        prop::collection::vec(any::<Index>(), 12),
    );
    prop::collection::vec(column, 1..7).prop_map(|mut columns| {
        columns[0].0 = "choice";
        let line = |row: usize| {
            let cells = columns
                .iter()
                .map(|(name, cells, picks)| if row == 0 { *name } else { *picks[row - 1].get(cells) });
            cells.collect::<Vec<_>>().join(",") + ",\n"
        };
        (0..=12).map(line).collect()
    })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_text_is_a_recipe_or_an_error(text in recipe()) {
        let mut spec = crate::design::spec(
            "data = { choice = 'c' }\nalternatives = { a = {}, b = {} }\nutility = { a = 'k' }\ncoefficients = { k = { start = 1 } }",
        );
        (spec.simulate.persons, spec.simulate.tasks) = (Some(3), Some(2));
        spec.simulate.columns.push(("x".into(), text));
        match electio::simulate(&spec, None, 1) {
            Ok(simulated) => {
                let numbers = simulated.table.column("x").map(|column| column.unwrap().numbers());
                prop_assert!(numbers.iter().flat_map(|numbers| *numbers).all(|number| !number.is_infinite()));
            }
            Err(error) => prop_assert!(error.message().contains("not a recipe"), "{error}"),
        }
    }

    #[test]
    fn any_table_gives_files_that_run_or_an_error(text in odd_table()) {
        let table = table(&text);
        if let Ok(draft) = electio::init(&table, &Default::default(), &electio::Silent) {
            let fit = Spec::parse(&draft.model, "m.toml", "").and_then(|spec| electio::estimate(&spec, &table, Default::default()));
            prop_assert!(fit.as_ref().is_ok_and(|fit| fit.converged), "{:?}\n{}", fit.err(), draft.model);
        }
    }
}
