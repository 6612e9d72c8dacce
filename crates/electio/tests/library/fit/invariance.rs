//! What must not change a fit: order, ids, layout, units, the space of the parameters, and threads.

use electio::analysis::{PredictOptions, predict, wtp};
use electio::internals::{Design, Sample};
use electio::spec::DrawKind;

use super::*;
use crate::design::{assert_refused, table};

const LONG: &str = "
    data = { choice = 'chosen', person = 'id', task = 'task', alternative = 'mode', available = 'av' }
    utility = { all = 'p * x + q * y' }
    coefficients = { p = {}, q = {} }
    model = { rule = 'rrm' }";

/// The lines of a wide table in long form, with task numbers that restart for each person.
fn long_lines(wide: &Table) -> Vec<String> {
    let line = |row: usize, mode: &str| {
        let [id, x, y, has_c] =
            ["id", &format!("x_{mode}"), &format!("y_{mode}"), "has_c"].map(|name| numbers(wide, name)[row]);
        let chosen = u8::from(wide.column("choice").unwrap().unwrap().label(row) == mode);
        format!("{id},{},{mode},{x},{y},{chosen},{}", row % 6, if mode == "c" { has_c } else { 1.0 })
    };
    (0..wide.rows()).flat_map(|row| ["a", "b", "c"].map(|mode| line(row, mode))).collect()
}

fn long_table(lines: &[String]) -> Table {
    table(&format!("id,task,mode,x,y,chosen,av\n{}", lines.join("\n")))
}

#[test]
fn shuffled_rows_and_other_ids() {
    for coefficients in [FIXED, MIXED] {
        let spec = under("rrm", coefficients);
        let table = data(&spec);
        let shuffled =
            table.select_rows(&(0..table.rows()).map(|row| row * 7 % table.rows()).collect::<Vec<_>>());
        let texts: Vec<_> =
            numbers(&shuffled, "id").iter().map(|id| format!("p{}", id * 37.0 % 1009.0)).collect();
        let named = shuffled.with_column("id", Column::from_text(texts.iter().map(|id| Some(id.as_str()))));
        let expected = fit(&spec, &table);
        assert_same(&fit(&spec, &changed(&shuffled, "id", |_, id| 1000.0 * id + 7.0)), &expected);
        let found = fit(&spec, &named);
        let error = found.simulation_error.hypot(expected.simulation_error);
        assert_close(found.log_likelihood, expected.log_likelihood, 3.0 * error + 1e-6);
    }
}

#[test]
fn long_data_with_restarting_tasks_and_missing_rows() {
    let wide = data(&under("rrm", FIXED));
    let (expected, mut lines) = (fit(&under("rrm", FIXED), &wide), long_lines(&wide));
    assert_same(&fit(&spec(LONG), &long_table(&lines)), &expected);
    lines.retain(|line| line.ends_with('1'));
    assert!(lines.len() < 3 * wide.rows());
    assert_same(&fit(&spec(LONG), &long_table(&lines)), &expected);
}

#[test]
fn only_cells_of_available_alternatives_count() {
    let spec = under("mu-rrm", &format!("{FIXED}\nmu = {{ start = 1 }}"));
    let table = data(&spec);
    let has_c = numbers(&table, "has_c");
    for junk in [f64::NAN, -999.0, 1e9] {
        let filled = changed(&table, "x_c", |row, x| if has_c[row] == 0.0 { junk } else { x });
        assert_same(&fit(&spec, &filled), &fit(&spec, &table));
    }
    let with_gap = changed(&table, "x_a", |row, x| if row == 41 { f64::NAN } else { x });
    assert_refused(attempt(&spec, &with_gap), &["row 42", "`x_a`"]);
}

#[test]
fn faulty_tasks_stop_a_fit() {
    for (marks, problem) in
        [("0,1 0,1", "no chosen row"), ("1,1 1,1", "more than one"), ("1,0 0,1", "not available")]
    {
        let lines = marks.split(' ').zip(["a", "b"]).map(|(marks, mode)| format!("7,3,{mode},1,2,{marks}"));
        assert_refused(
            attempt(&spec(LONG), &long_table(&lines.collect::<Vec<_>>())),
            &["task 3 of person 7", problem],
        );
    }
}

#[test]
fn people_with_1_2_and_200_tasks_share_a_panel() {
    let spec = under("rrm", MIXED);
    let person = |row: usize| [row, 1000 + row / 2, 10_000 + row / 200][(row / 200).min(2)] as f64;
    let table = changed(&simulate(&spec, 1, 8400).table, "id", |row, _| person(row));
    let table = electio::simulate(&spec, Some(&table), 1).unwrap().table;
    let whole = fit(&spec, &table);
    assert_eq!((whole.persons, whole.tasks), (340, 8400));
    for (name, truth) in [("p.mean", -1.0), ("p.sd", 0.6), ("q", 0.6)] {
        assert_close(get(&whole, name).estimate, truth, 3.0 * get(&whole, name).std_error.unwrap());
    }
    assert!(whole.simulation_error <= 0.2 && whole.findings.is_empty(), "{whole}");
}

fn in_other_unit(table: &Table, factor: f64) -> Table {
    ["x_a", "x_b", "x_c"].iter().fold(table.clone(), |table, name| changed(&table, name, |_, x| x * factor))
}

#[test]
fn the_unit_of_a_column() {
    for coefficients in [FIXED, MIXED] {
        for (rule, shape) in [("rum", ""), ("rrm", ""), ("mu-rrm", "mu = { start = 1 }")] {
            let spec = under(rule, &format!("{coefficients}\n{shape}"));
            let table = data(&spec);
            let expected = fit(&spec, &table);
            for factor in [1e6, 1e-6] {
                assert_same(&fit(&spec, &in_other_unit(&table, factor)), &expected);
            }
        }
    }
}

#[test]
fn the_unit_under_a_box_cox_power() {
    let utility = "all = 'p * boxcox(x_{alt}, power) + q * y_{alt}'";
    for (coefficients, draws) in [(FIXED, ""), (MIXED, "kind = 'halton'\ncount = 64")] {
        let spec = model(utility, &format!("{coefficients}\npower = {{ start = 0.5 }}\n[draws]\n{draws}"));
        let table = data(&spec);
        let expected = fit(&spec, &table);
        for factor in [1e6, 1e-3] {
            let found = fit(&spec, &in_other_unit(&table, factor));
            assert_close(found.log_likelihood, expected.log_likelihood, 1e-4);
            let [found, expected] = [&found, &expected].map(|fit| get(fit, "power"));
            assert_close(found.estimate, expected.estimate, 1e-3);
            assert_close(found.t_ratio.unwrap(), expected.t_ratio.unwrap(), 1e-2);
        }
    }
}

#[test]
fn the_unit_under_a_box_cox_power_on_adaptive_draws() {
    let utility = "all = 'p * boxcox(x_{alt}, power) + q * y_{alt}'";
    let spec = model(utility, &format!("{MIXED}\npower = {{ start = 0.5 }}"));
    let table = data(&spec);
    let expected = fit(&spec, &table);
    for factor in [1e6, 1e-3] {
        let found = fit(&spec, &in_other_unit(&table, factor));
        assert!((found.log_likelihood - expected.log_likelihood).abs() < 3.0 * expected.simulation_error);
        let [found, expected] = [&found, &expected].map(|fit| get(fit, "power").t_ratio.unwrap());
        assert!((found / expected - 1.0).abs() < 0.02, "{found} for {expected}");
    }
}

#[test]
fn preference_and_willingness_to_pay_space() {
    let table = data(&model(LINEAR, FIXED));
    let preference = fit(&model(LINEAR, FIXED), &table);
    for sign in ["-", "+"] {
        let utility = format!("all = 'scale * (value * y_{{alt}} {sign} x_{{alt}})'");
        let money = fit(&model(&utility, "scale = {}\nvalue = {}"), &table);
        assert_close(money.log_likelihood, preference.log_likelihood, 1e-6);
        let ratio = get(&preference, "q").estimate / get(&preference, "p").estimate;
        assert_close(get(&money, "value").estimate.abs(), ratio.abs(), 1e-4);
    }
}

fn weighted(coefficients: &str) -> Spec {
    let mut spec = under("rrm", coefficients);
    spec.data.weight = Some("w".into());
    spec
}

#[test]
fn the_scale_of_the_weights() {
    for coefficients in [FIXED, MIXED] {
        let mut spec = weighted(coefficients);
        (spec.draws.kind, spec.draws.count) = (DrawKind::Halton, Some(64));
        let table = data(&spec);
        let (expected, found) = (fit(&spec, &table), fit(&spec, &changed(&table, "w", |_, w| 1000.0 * w)));
        assert_close(found.log_likelihood / 1000.0, expected.log_likelihood, 1e-6);
        assert_close(found.bic, expected.bic, 1e-5);
        for (found, expected) in found.parameters.iter().zip(&expected.parameters) {
            assert_close(found.std_error.unwrap() / expected.std_error.unwrap(), 1.0, 1e-4);
            assert_close(found.robust_std_error.unwrap() / expected.robust_std_error.unwrap(), 1.0, 1e-4);
        }
    }
}

#[test]
fn a_weight_of_two_is_a_person_listed_twice() {
    let table = changed(&data(&under("rrm", FIXED)), "w", |row, _| if row < 600 { 2.0 } else { 1.0 });
    let repeated = table.select_rows(&(0..table.rows()).chain(0..600).collect::<Vec<_>>());
    let repeated = changed(&repeated, "id", |row, _| (row / 6) as f64);
    let (found, expected) = (fit(&weighted(FIXED), &table), fit(&under("rrm", FIXED), &repeated));
    assert_close(found.log_likelihood, expected.log_likelihood, 1e-6);
    for (found, expected) in found.parameters.iter().zip(&expected.parameters) {
        assert_close(found.estimate, expected.estimate, 1e-5);
    }
    let mut counted = weighted(FIXED);
    counted.data.counts = true;
    let counted = fit(&counted, &table);
    assert_same(&counted, &expected);
    assert_close(counted.bic, expected.bic, 1e-5);
    assert_close(get(&counted, "p").std_error.unwrap(), get(&expected, "p").std_error.unwrap(), 1e-7);
}

#[test]
fn the_number_of_threads() {
    let classes =
        model(LINEAR, "p = { start = [-2, 0] }\nq = { start = 0.6 }\n[[classes]]\n[[classes]]\nrule = 'rrm'");
    let mut on_fixed_draws = under("rrm", MIXED);
    (on_fixed_draws.draws.kind, on_fixed_draws.draws.count) = (DrawKind::Mlhs, Some(50));
    let six = ["rum", "rrm", "mu-rrm"].into_iter().flat_map(|rule| [under(rule, FIXED), under(rule, MIXED)]);
    let table = simulate(&under("rrm", MIXED), 700, 6).table;
    for spec in six.chain([classes, on_fixed_draws]) {
        let [one, two] = [1, 2].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let fit = pool.install(|| fit(&spec, &table));
            (fit.log_likelihood, fit.simulation_error, fit.solution)
        });
        assert_eq!(one, two);
    }
}

/// Many bare constants are kept apart from the columns, and one times a column of ones is not.
#[test]
fn many_constants_with_or_without_columns() {
    let names: Vec<String> = (0..20).map(|j| format!("m{j}")).collect();
    let lines = |line: &dyn Fn(usize, &str) -> String| -> String {
        names.iter().enumerate().skip(1).map(|(j, name)| line(j, name) + "\n").collect()
    };
    let model = |factor: &str, rest: &str| {
        spec(&format!(
            "data = {{ choice = 'choice', person = 'id' }}
            simulate.columns = {{ 'x_{{alt}}' = 'uniform(0, 2)', 'y_{{alt}}' = 'uniform(0, 2)', has = 'bernoulli(0.7)' }}
            variables = {{ one = 'has >= 0' }}
            [alternatives]\nm0 = {{}}\n{}[utility]\n{LINEAR}\n{}[coefficients]\n{}{rest}",
            lines(&|j, name| format!("{name} = {{ available = '{}' }}", if j % 3 == 0 { "has" } else { "1" })),
            lines(&|_, name| format!("{name} = 'k_{name}{factor}'")),
            lines(&|j, name| format!("k_{name} = {{ start = {} }}", j as f64 / 20.0)),
        ))
    };
    let nested = format!("{FIXED}\n'n.lambda' = {{ start = 0.5 }}\n[nests]\nn = ['m0', 'm1', 'm2', 'm3']");
    let regret = "p = { start = -0.1 }\nq = { start = 0.06 }\n[model]\nrule = 'rrm'";
    for rest in [FIXED, MIXED, &nested, regret] {
        let (bare, multiplied) = (model("", rest), model(" * one", rest));
        let table = data(&bare);
        let columns = |spec: &Spec| {
            let sample = Sample::new(&spec.data, &table, &Default::default()).unwrap();
            Design::new(spec, &sample).unwrap().panel.columns
        };
        assert_eq!((columns(&bare), columns(&multiplied)), (2, 21));
        let fits = [fit(&bare, &table), fit(&multiplied, &table)];
        assert_same(&fits[0], &fits[1]);
        if rest != FIXED && rest != nested {
            continue;
        }
        let options = options!(PredictOptions { surplus: Some("p".into()) });
        let [found, expected] = fits.each_ref().map(|fit| {
            let prediction = predict(fit, &table, &options).unwrap();
            let value = wtp(fit, Some(&table), ["k_m7", "p"], &Default::default()).unwrap().value;
            [prediction.alternatives[7].share, prediction.surplus.unwrap().level, value]
        });
        for (found, expected) in found.iter().zip(expected) {
            assert_close(found.estimate, expected.estimate, 1e-6);
            assert_close(found.std_error.unwrap(), expected.std_error.unwrap(), 1e-6);
        }
    }
}
