//! The front holds the best model, and no model that a simpler one beats.

use std::time::Duration;

use electio::search::{Delivery, Evaluator, Executor, Job};
use electio::{Progress, Result, SearchOptions, SearchResult, SearchSpec, Silent, Table};
use serde_json::{Value, json};

use super::{candidates, data, file, search};

fn lowest_bic(result: &SearchResult) -> [f64; 2] {
    let front = result.front.iter().map(|member| member.scored.figures.bic).fold(f64::INFINITY, f64::min);
    [front, result.history.iter().map(|model| model.figures.bic).fold(f64::INFINITY, f64::min)]
}

/// The result of a search that fits nothing but one starting model.
fn from_start(start: &str, mut settings: Value, table: &Table) -> SearchResult {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("start.toml");
    std::fs::write(&path, start).unwrap();
    settings["start"] = json!([path]);
    search(file(settings, candidates()), table, 1).unwrap()
}

#[test]
fn idle_spreads_powers_and_shapes_are_simplified_away() {
    let table = data("logit", 300);
    let plain = r#"utility = { all = "t * time_{alt} + c * cost_{alt}", bus = "k" }"#;
    let normals = "t.distribution = 'normal', c.distribution = 'normal', k = {}";
    let starts = [
        format!("{plain}\ncoefficients = {{ {normals} }}"),
        format!("{plain}\ncoefficients = {{ {normals} }}\nmodel.correlated = [['t', 'c']]"),
        format!("{plain}\ncoefficients = {{ t = {{}}, c = {{}}, k = {{}} }}\nmodel.rule = 'mu-rrm'"),
        plain.replace("time_{alt}", "boxcox(time_{alt}, p)")
            + "\ncoefficients = { t = {}, c = {}, k = {}, p = {} }",
    ];
    for start in starts {
        let result = from_start(&start, json!({ "rules": ["rum", "mu-rrm"] }), &table);
        let best = &result.recommended.scored;
        assert_eq!((&*best.specification, &*best.rule), ("constants[bus], time, cost", "rum"), "{start}");
        assert_eq!((result.models_estimated, result.near_best >= 1), (1, true));
        assert!(result.decisions.iter().all(|decision| !decision.recommended || decision.share > 0.0));
        assert!(best.number > 1 && !result.reason.contains("Nothing beats"));
    }
}

#[test]
fn no_member_has_a_parameter_at_a_bound_or_a_twin() {
    let settings = json!({ "rules": ["rum", "rrm", "mu-rrm", "p-rrm"], "max_random": 2, "front": 10 });
    let table = data("logit", 100);
    let result = search(file(settings, candidates()), &table, 80).unwrap();
    for member in &result.front {
        let spec = electio::Spec::parse(&member.model_text, "", "").unwrap();
        let fit = electio::estimate(&spec, &table, Default::default()).unwrap();
        assert!(fit.random_coefficients.iter().all(|one| one.sd > 0.0), "{}", member.model_text);
        assert!(fit.parameter("mu").is_none_or(|mu| !mu.at_bound), "{}", member.model_text);
    }
    let maes: Vec<f64> = result.front.iter().filter_map(|member| member.scored.figures.mae).collect();
    assert!(maes.len() > 1 && maes.windows(2).all(|pair| pair[1] < pair[0] - 0.01), "{maes:?}");
}

#[test]
fn on_noise_nothing_beats_the_constants() {
    let table = data("logit", 200);
    let noise = json!({ "a": { "values": "noise_a_{alt}" }, "k": { "values": "noise_k" }, "l": { "values": "noise_l" } });
    let mut required = noise.clone();
    required["a"]["required"] = true.into();
    for (candidates, is_free) in [(noise, true), (required, false)] {
        let result = search(file(json!({ "max_random": 1 }), candidates), &table, 15).unwrap();
        assert!(result.reason.starts_with("Nothing beats the constants"), "{}", result.reason);
        let mut terms = result.recommended.scored.specification.split(", ");
        assert_eq!(terms.all(|term| term.starts_with("constants")), is_free);
    }
}

#[test]
fn a_candidate_that_stands_in_for_a_constant_does_not_beat_the_constants() {
    let table = data("logit", 200);
    let mut found = Vec::new();
    for noise in 'k'..='t' {
        let size = json!({ "size": { "values": format!("3 + noise_{noise} / 2") } });
        let settings = json!({ "objectives": ["bic"], "distributions": "fixed", "transforms": "linear" });
        let result = search(file(settings, size), &table, 99).unwrap();
        assert!(result.reason.starts_with("Nothing beats the constants"), "{noise}: {}", result.reason);
        found.push(result.recommended.scored.specification);
    }
    assert!(found.iter().all(|model| !model.contains("size")), "{found:?}");
}

/// Delivers the first model in time for it to be refitted, and the better second one when the time is up.
struct Late {
    evaluator: Evaluator,
    jobs: Vec<Job>,
    delivered: usize,
}

impl Executor for Late {
    fn submit(&mut self, job: &Job) -> Result<()> {
        self.jobs.push(job.clone());
        Ok(())
    }

    fn receive(&mut self, _: Duration) -> Result<Option<Delivery>> {
        self.delivered += 1;
        if self.delivered <= 2 {
            std::thread::sleep(TIME.mul_f64(0.3 * self.delivered as f64 + 0.1));
        }
        Ok(Some(Delivery::Done(self.evaluator.run(&self.jobs.remove(0), &Silent)?)))
    }
}

const TIME: Duration = Duration::from_secs(2);

#[test]
fn the_best_model_is_reported_though_the_time_is_up() {
    let (spec, table) =
        (SearchSpec::from_json(file(json!({}), candidates())).unwrap(), data("correlated normals", 100));
    let mut late = Late { evaluator: Evaluator::new(&spec, &table).unwrap(), jobs: Vec::new(), delivered: 0 };
    let options = options!(SearchOptions { time: Some(TIME), executor: Some(&mut late) });
    let [reported, found] = lowest_bic(&electio::search(&spec, &table, options).unwrap());
    assert!(reported < found + 4.0, "{reported} for {found}");
}

/// Cancels when the first refit begins.
#[derive(Default)]
struct AtRefit(std::sync::atomic::AtomicBool);

impl Progress for AtRefit {
    fn update(&self, message: &str) {
        self.0.fetch_or(message.starts_with("refitting"), std::sync::atomic::Ordering::Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.0.load(std::sync::atomic::Ordering::Relaxed)
    }
}

#[test]
fn the_best_model_is_reported_after_an_interruption() {
    let (spec, table) =
        (SearchSpec::from_json(file(json!({}), candidates())).unwrap(), data("correlated normals", 100));
    let progress = AtRefit::default();
    let options = options!(SearchOptions { models: Some(12), progress: &progress });
    let result = electio::search(&spec, &table, options).unwrap();
    let [reported, found] = lowest_bic(&result);
    assert!(
        result.ending == electio::search::Ending::Interrupted && reported < found + 4.0,
        "{reported} for {found}"
    );
}
