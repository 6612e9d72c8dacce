//! The example that ships with the project.

use crate::program::{json, number, repository, text};

fn model() -> String {
    repository("examples/commute.toml").to_str().unwrap().to_owned()
}

#[test]
fn simulate_reproduces_the_data() {
    let (simulated, committed) =
        (text(&["simulate", &model()]), std::fs::read_to_string(repository("examples/commute.csv")).unwrap());
    assert_eq!(simulated.lines().count(), committed.lines().count());
    for (new, old) in simulated.lines().zip(committed.lines()) {
        let is_same = |(new, old): (&str, &str)| match (new.parse::<f64>(), old.parse::<f64>()) {
            (Ok(new), Ok(old)) => (new - old).abs() < 1e-9,
            _ => new == old,
        };
        assert_eq!(new.split(',').count(), old.split(',').count());
        assert!(new.split(',').zip(old.split(',')).all(is_same), "{new} is not {old}");
    }
}

#[test]
fn compare_picks_the_true_model() {
    let comparison = json(&["compare", &model()]);
    let best =
        comparison["models"].as_array().unwrap().iter().find(|model| number(&model["bic_difference"]) == 0.0);
    assert_eq!(best.unwrap()["name"], "mixed rrm");
}
