//! Reports, tables and exports. The tests in tests/tools hand them to a browser, LaTeX, Biogeme and R.

use std::fs;

use serde_json::Value;

use crate::desk::Desk;
use crate::program::number;

const LOGIT: &str = r#"
    data = { path = "commute.csv", choice = "choice", person = "person" }
    alternatives = { train = {}, bus = {}, car = { available = "car_available" } }
    utility = { all = "b_time * time_{alt}", train = "asc_train", car = "`=cmd|<b>`" }
    coefficients = { asc_train = {}, "=cmd|<b>" = {}, b_time = {} }
"#;

fn mixed(distribution: &str) -> String {
    LOGIT.replace(
        "b_time = {}",
        &format!("b_time = {{ distribution = \"{distribution}\", sign = \"negative\" }}"),
    )
}

#[test]
fn the_same_report_is_written_again_without_the_data() {
    let desk = Desk::new();
    desk.estimate(LOGIT, "fit");
    fs::remove_file(desk.path("commute.csv")).unwrap();
    desk.text("report fit --out again");
    for name in ["report.html", "figures/shares.svg", "tables/estimates.tex"] {
        assert_eq!(desk.read(&format!("again/{name}")).unwrap(), desk.read(&format!("fit/{name}")).unwrap());
    }
    // A logit with all its constants reproduces the observed shares.
    let fit: Value = serde_json::from_str(&desk.read("fit/fit.json").unwrap()).unwrap();
    let shares = fit["shares"].as_array().unwrap();
    assert!((shares.iter().map(|share| number(&share["observed"])).sum::<f64>() - 1.0).abs() < 1e-12);
    assert!(
        shares.iter().all(|share| (number(&share["observed"]) - number(&share["predicted"])).abs() < 1e-5)
    );
}

#[test]
fn a_new_report_removes_the_old_figures_and_no_other_file() {
    let desk = Desk::new();
    desk.estimate(&mixed("normal"), "fit");
    assert!(desk.read("fit/figures/density-1.svg").is_some());
    desk.write("fit/figures/mine.svg", "mine");
    desk.estimate(LOGIT, "fit");
    assert_eq!(desk.read("fit/figures/density-1.svg"), None);
    assert_eq!(desk.read("fit/figures/mine.svg").unwrap(), "mine");
}

#[test]
fn names_stay_text_and_intervals_follow_the_robust_errors() {
    let desk = Desk::new();
    desk.estimate(LOGIT, "fit");
    assert!(desk.text("report fit --table markdown").contains("| =cmd\\|\\<b\\> |"));
    assert!(desk.text("report fit --table latex").contains("=cmd$|$$<$b$>$ &"));
    assert!(!desk.read("fit/report.html").unwrap().contains("|<b>"));
    let csv = desk.text("report fit --table csv");
    let row = csv.lines().find_map(|line| line.strip_prefix("'=cmd|<b>,")).unwrap();
    let cells: Vec<f64> = row.split(',').map(|cell| cell.parse().unwrap()).collect();
    assert!(((cells[0] - cells[2]) / cells[1] - 1.96).abs() < 1e-3);
    assert!(((cells[3] - cells[0]) / cells[1] - 1.96).abs() < 1e-3);
}

#[test]
fn the_output_names_nests_weights_and_the_rules_of_classes() {
    let desk = Desk::new();
    let printed = |model: &str| {
        desk.write("model.toml", model);
        desk.text("estimate model.toml")
    };
    let plain = printed(LOGIT);
    assert!(plain.starts_with("Logit, on") && !plain.contains("weights"));
    assert!(printed(&format!("{LOGIT}nests.public = ['train', 'bus']")).starts_with("Nested logit, on"));
    let weighted = printed(&LOGIT.replace("person = \"person\"", "weight = \"income\""));
    assert!(weighted.lines().any(|line| line.starts_with("weights") && line.contains("income")));
    let classes = printed(&format!("{LOGIT}classes = [{{}}, {{ rule = 'p-rrm' }}]"));
    assert!(classes.starts_with("Logit and pure regret (P-RRM) with 2 latent classes, on"), "{classes}");
}

/// What a figure says, without its tips.
fn labels(svg: &str) -> Vec<&str> {
    svg.split("</text>").filter_map(|part| part.rsplit_once('>')).map(|(_, text)| text.trim()).collect()
}

#[test]
fn cross_nests_are_drawn_with_their_values_and_the_last_share_stands_apart() {
    let desk = Desk::new();
    let fixed = "'<a>.lambda' = { fixed = [0.5, 0.8] }, 'road.lambda' = { fixed = 0.7 }, '<a>.bus' = { fixed = 0.25 }";
    let model = LOGIT.replace("b_time = {}", &format!("b_time = {{}}, {fixed}"))
        + "nests = { '<a>' = ['train', 'bus'], road = ['bus', 'car'] }\nclasses = [{ name = 'x' }, { name = 'y' }]";
    desk.write("model.toml", &model);
    let printed = desk.text("estimate model.toml --out fit");
    assert!(printed.starts_with("Cross-nested logit with 2 latent classes"), "{printed}");
    let (estimated, implied) = printed.split_once("\nimplied ").unwrap();
    assert!(!estimated.contains("road.bus") && implied.contains("road.bus"), "{printed}");
    assert!(desk.read("fit/tables/implied.csv").unwrap().contains("road.bus,0.75"));
    for (number, class, lambda) in [(1, "x", "λ = 0.5000"), (2, "y", "λ = 0.8000")] {
        let svg = desk.read(&format!("fit/figures/nests-{number}.svg")).unwrap();
        assert!(svg.contains(&format!("The nests in the class {class}.")));
        let expected =
            ["&lt;a&gt;", lambda, "road", "λ = 0.7000", "train", "0.250", "0.750", "bus", "car", "root"];
        assert_eq!(labels(&svg)[..expected.len()], expected);
    }
}

#[test]
fn many_alternatives_in_the_same_nests_share_a_row() {
    let desk = Desk::new();
    let row = |(task, zone): (usize, usize)| {
        format!("{task},z{zone},{},{}\n", (task + zone * zone) % 7, u8::from(zone == task * 13 % 200))
    };
    let rows: String = (0..60).flat_map(|task| (0..200).map(move |zone| (task, zone))).map(row).collect();
    desk.write("zones.csv", &format!("task,zone,x,chosen\n{rows}"));
    let north: Vec<String> = (0..150).map(|zone| format!("z{zone}")).collect();
    let model = format!(
        "data = {{ path = 'zones.csv', choice = 'chosen', task = 'task', alternative = 'zone' }}
        utility.all = 'b * x'
        coefficients = {{ b = {{}}, 'north.lambda' = {{ fixed = 0.5 }} }}
        nests.north = {north:?}"
    );
    desk.estimate(&model, "fit");
    let svg = desk.read("fit/figures/nests-1.svg").unwrap();
    let counts: Vec<&str> = labels(&svg).into_iter().filter(|text| text.ends_with("alternatives")).collect();
    assert_eq!(counts, ["150 alternatives", "50 alternatives"]);
}

#[test]
fn a_variable_made_of_a_bare_draw_has_a_density_and_the_draw_has_none() {
    let desk = Desk::new();
    let draw = "b = {}, c = { start = 0.01 }, z = { distribution = 'normal', fixed = { mean = 0, sd = 1 } }";
    desk.estimate(&(LOGIT.replace("b_time = {}", draw) + "variables.b_time = 'b + c * z'"), "fit");
    assert!(desk.read("fit/figures/density-1.svg").is_none());
    assert!(desk.read("fit/figures/density-2.svg").unwrap().contains("b_time, derived"));
    assert!(desk.read("fit/report.html").unwrap().contains("z = z.mean + z.sd · <i>z</i><sub>z</sub><"));
}

#[test]
fn the_formulas_have_the_scale_and_a_block_of_all_coefficients() {
    let desk = Desk::new();
    let model = mixed("normal").replace("asc_train = {}", "asc_train = { distribution = 'normal' }, g = {}");
    desk.estimate(&(model + "model = { correlated = true, scale = 'exp(g * (age > 40))' }"), "fit");
    let page = desk.read("fit/report.html").unwrap();
    assert!(page.contains("Those of asc_train, b_time are correlated."));
    assert!(page.contains("<i>s</i> = exp(g") && page.contains("exp(<i>s</i>\u{a0}<i>U</i>"));
}

#[test]
fn fits_go_side_by_side_and_are_ranked_only_on_the_same_choices() {
    let desk = Desk::new();
    desk.estimate(LOGIT, "logit");
    desk.estimate(&format!("{LOGIT}model.rule = \"rrm\""), "regret");
    desk.estimate(&LOGIT.replace("person = \"person\"", "keep = \"age > 30\""), "older");
    assert!(desk.text("report logit regret --table markdown").starts_with("|  | logit | regret |"));
    desk.refuses("report logit regret", "--out");
    assert!(desk.text("report logit regret --table csv").contains("BIC"));
    assert!(!desk.text("report logit older --table csv").contains("BIC"));
    desk.refuses("report nowhere", "holds no saved result");
    desk.refuses("report logit --table word", "latex");
}

#[test]
fn a_comparison_reports_its_gains_and_exports_any_model() {
    let desk = Desk::new();
    desk.write("model.toml", LOGIT);
    let all: Value =
        serde_json::from_str(&desk.text("compare model.toml --rules rum,rrm --out all --json")).unwrap();
    let fit = |index: usize| number(&all["models"][index]["log_likelihood"]);
    let table = desk.read("all/tables/gains.csv").unwrap();
    let gain = |change: &str| -> f64 {
        let row = table.lines().find_map(|line| line.strip_prefix(&format!("\"{change}\","))).unwrap();
        row.split(',').next().unwrap().parse().unwrap()
    };
    assert_eq!(gain("rum → rrm, fixed"), fit(1) - fit(0));
    assert_eq!(gain("rum → rrm, mixed"), fit(3) - fit(2));
    assert_eq!(gain("fixed → mixed, rrm"), fit(3) - fit(1));
    assert!(
        desk.text("export all --to biogeme --model rrm").contains("regret(a_b_time_bus - a_b_time_train, 1)")
    );
    desk.refuses("export all --to biogeme --model probit", "mixed rrm");
}

#[test]
fn an_export_refuses_what_it_cannot_reproduce() {
    let desk = Desk::new();
    desk.estimate(&mixed("truncated-normal"), "fit");
    desk.refuses("export fit --to biogeme", "truncated-normal distribution of b_time");
    desk.refuses("export fit --to stata", "apollo");
    assert!(desk.text("export fit --to apollo").contains("qnorm("));
    desk.write("other.csv", &desk.read("commute.csv").unwrap().replacen(",train\n", ",bus\n", 1));
    desk.refuses("export fit --to apollo --data other.csv", "does not hold the data that were fitted");
}
