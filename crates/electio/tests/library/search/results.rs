//! What a search reports, against independent fits and predictions.

use electio::analysis::{PredictOptions, predict};
use electio::search::{Ending, Objective};
use electio::{Fit, SearchResult, SearchSpec, Spec, Stored, Table};
use serde_json::json;

use super::{candidates, data, file, search};

/// The MAE and log-likelihood of a fit for some people, and their number.
fn score(fit: &Fit, table: &Table, keep: &str) -> (Option<f64>, Option<f64>, usize) {
    let options = options!(PredictOptions { keep: Some(keep.to_owned()) });
    let prediction = serde_json::to_value(predict(fit, table, &options).unwrap()).unwrap();
    let persons = prediction["persons"].as_u64().unwrap() as usize;
    (prediction["mae"].as_f64(), prediction["log_likelihood"].as_f64(), persons)
}

#[track_caller]
fn assert_close(found: Option<f64>, expected: Option<f64>) {
    assert!((found.unwrap() - expected.unwrap()).abs() < 1e-8, "{found:?} is not {expected:?}");
}

#[test]
fn each_member_refits_to_its_figures_and_none_beats_another() {
    let table = data("lognormal, random constant", 100);
    let settings = json!({ "validation": 0.2, "test": "person <= 10", "max_random": 2, "front": 3 });
    let result = search(file(settings, candidates()), &table, 50).unwrap();
    assert_eq!((result.persons.training, result.persons.validation, result.persons.test), (70, 20, 10));
    for member in &result.front {
        let (spec, own) =
            (Spec::parse(&member.model_text, &member.model, "").unwrap(), member.scored.figures);
        let fit = electio::estimate(&spec, &table, Default::default()).unwrap();
        assert_eq!(
            (fit.converged, fit.persons, fit.bic, fit.log_likelihood),
            (true, 70, own.bic, own.log_likelihood)
        );
        let others =
            result.front.iter().filter(|other| other.model != member.model).map(|other| other.scored.figures);
        assert!(others.into_iter().all(|other| other.bic > own.bic || other.mae > own.mae));
    }
    let (recommended, spec) =
        (&result.recommended, Spec::parse(&result.recommended.model_text, "", "").unwrap());
    let (fit, keep) =
        (electio::estimate(&spec, &table, Default::default()).unwrap(), spec.data.keep.unwrap());
    let (mae, log_likelihood, persons) = score(&fit, &table, &format!("person > 10 and not ({keep})"));
    assert_eq!(persons, 20);
    assert_close(mae, recommended.scored.figures.mae);
    assert_close(log_likelihood, recommended.scored.figures.validation_log_likelihood);
    let (mae, log_likelihood, _) = score(&fit, &table, "person <= 10");
    assert_close(mae, recommended.test_mae);
    assert_close(log_likelihood, recommended.test_log_likelihood);

    let refit = result.refit.as_ref().unwrap();
    let pooled =
        electio::estimate(&Spec::parse(&refit.model_text, "", "").unwrap(), &table, Default::default())
            .unwrap();
    assert_eq!((pooled.persons, pooled.log_likelihood), (90, result.fit.log_likelihood));
    assert_close(score(&result.fit, &table, "person <= 10").1, refit.test_log_likelihood);
    assert_eq!(SearchResult::from_json(&result.to_json(), "").unwrap().summary(), result.summary());
}

#[test]
fn the_test_people_have_no_influence() {
    let table = data("logit", 100);
    let first_people = |row: usize| table.column("person").unwrap().unwrap().numbers()[row] <= 20.0;
    let choices = table.column("choice").unwrap().unwrap();
    let cells = (0..table.rows()).map(|row| if first_people(row) { Some("bus") } else { choices.text(row) });
    let altered = table.with_column("choice", electio::Column::from_text(cells));
    let settings = json!({ "test": "person <= 20", "distributions": "fixed" });
    let [first, second] =
        [&table, &altered].map(|table| search(file(settings.clone(), candidates()), table, 60).unwrap());
    assert_eq!((&first.history, &first.reason), (&second.history, &second.reason));
    assert!(first.recommended.test_mae < second.recommended.test_mae);
}

#[test]
fn a_share_is_exact_and_holds_without_a_person_column() {
    let table = data("logit", 50);
    let mut keys = file(json!({ "validation": 0.25, "test": 0.1, "distributions": "fixed" }), candidates());
    keys["data"] = json!({ "choice": "choice" });
    let result = search(keys, &table, 12).unwrap();
    assert_eq!((result.fit.tasks, result.persons.validation, result.persons.test), (360, 100, 40));
}

#[test]
fn the_last_fit_leaves_out_only_the_test_people_however_they_are_chosen() {
    let table = data("logit", 50);
    for (validation, test) in
        [(json!("person > 40"), json!(0.2)), (json!(0.2), json!("person > 40")), (json!(0.2), json!(0.2))]
    {
        let settings = json!({ "validation": validation, "test": test, "distributions": "fixed" });
        let result = search(file(settings, candidates()), &table, 5).unwrap();
        let keep = result.fit.record.spec().unwrap().data.keep.unwrap();
        let (_, log_likelihood, persons) = score(&result.fit, &table, &format!("not ({keep})"));
        assert_eq!((result.fit.persons, persons), (40, 10));
        assert_close(log_likelihood, result.refit.unwrap().test_log_likelihood);
    }
}

#[test]
fn a_lucky_mae_is_not_paid_for() {
    let result =
        search(file(json!({ "distributions": "fixed" }), candidates()), &data("interaction", 200), 150)
            .unwrap();
    let [first, .., last] = &result.front[..] else { panic!("the front has one member") };
    assert!(last.scored.figures.mae < first.scored.figures.mae);
    assert_eq!(result.recommended, *first);
    assert!(result.reason.contains("within twice its sampling error"), "{}", result.reason);
    assert!(result.notes.iter().any(|note| note.contains("optimistic")));
    let decision =
        result.decisions.iter().find(|decision| decision.name == "cost: varies with income").unwrap();
    assert_eq!((decision.share, decision.recommended), (1.0, true));
}

#[test]
fn a_real_gain_in_prediction_is_paid_for() {
    // Among the training people income has an effect, but those held out have incomes that it has never met.
    let mut keys = file(
        json!({ "validation": "person > 200", "distributions": "fixed", "transforms": "linear", "divisors": false, "interactions": false }),
        candidates(),
    );
    keys["variables"] = json!({ "income": "income * (1 + 3 * (person > 200))" });
    keys["candidates"]["cost"] = json!({ "values": "cost_{alt}" });
    let result = search(keys, &data("characteristics and dummies", 400), 200).unwrap();
    assert!(result.front[0].scored.specification.contains("income"));
    assert_ne!(result.recommended, result.front[0]);
    assert!(result.reason.contains("predicts them worse"), "{}", result.reason);
}

#[test]
fn no_gain_in_shares_outweighs_a_clear_loss_in_log_likelihood() {
    // Among those held out the bus is slower than is recorded, so only a model that ignores time matches their shares.
    let settings = json!({ "validation": "person > 200", "distributions": "fixed", "transforms": "linear", "front": 20 });
    let time = json!({ "values": { "bus": "time_bus - 12 * (person > 200)", "car": "time_car", "rail": "time_rail" } });
    let keys = file(settings, json!({ "time": time, "cost": { "values": "cost_{alt}" } }));
    let result = search(keys, &data("logit", 400), 150).unwrap();
    let [best, shares] =
        [&result.recommended, result.front.last().unwrap()].map(|member| member.scored.figures);
    assert!(shares.mae.unwrap() < best.mae.unwrap() - 3.0, "{shares:?} against {best:?}");
    assert!(best.validation_log_likelihood >= result.front[0].scored.figures.validation_log_likelihood);
    assert!(result.reason.contains("clearly loses in validation log-likelihood"), "{}", result.reason);
}

#[test]
fn every_method_and_objective_ends_by_itself() {
    let table = data("logit", 60);
    for (method, objectives) in [
        ("guided", json!(["aic", "parameters"])),
        ("harmony", json!(["validation-ll"])),
        ("random", json!(["mae"])),
    ] {
        // With pieces or levels, the front may leave out a model that leads by luck.
        let settings = json!({
            "method": method, "objectives": objectives, "patience": 40, "distributions": "fixed",
            "transforms": ["linear", "log", "box-cox", "dummies"],
        });
        let result = electio::search(
            &SearchSpec::from_json(file(settings, candidates())).unwrap(),
            &table,
            Default::default(),
        )
        .unwrap();
        assert_eq!(result.ending, Ending::Settled, "{method}");
        let first = |objective: Objective| {
            result.history.iter().map(|model| model.figures.loss(objective)).fold(f64::INFINITY, f64::min)
        };
        let objective = result.objectives[0];
        // Only a simplification, which is not in the history, can be better than all that are.
        let (best, tried) = (&result.front[0].scored, result.history.last().unwrap().number);
        let gap = best.figures.loss(objective) - first(objective);
        assert!(gap < 0.01 && (gap > -0.01 || best.number > tried), "{method}: {gap}");
        assert_eq!(result.front.len() > 1, method == "guided");
    }
}

#[test]
fn model_files_seed_the_memory_and_serve_as_benchmarks() {
    let directory = tempfile::tempdir().unwrap();
    let write = |name: &str, utility: &str| {
        let text = format!(
            r#"variables = {{ hours = "time_car / 60" }}
            utility = {{ all = "{utility}", car = "k + t * hours", bus = "t * time_bus / 60", rail = "t * time_rail / 60" }}
            coefficients = {{ k = {{}}, t = {{ distribution = "uniform" }}, c = {{ covariates = ["income"] }} }}"#
        );
        std::fs::write(directory.path().join(name), text).unwrap();
        directory.path().join(name)
    };
    let (known, foreign) =
        (write("known.toml", "c * log(cost_{alt})"), write("foreign.toml", "c * wait_{alt}"));
    let (table, transforms) = (data("mixed regret", 80), ["linear", "log"]);
    let settings = json!({ "start": [known], "benchmarks": [known, foreign], "transforms": transforms, "front": 1, "coefficients": ["generic", "specific"] });
    // With these requirements the starting model has no simplification.
    let mut required = candidates();
    required["constants"] = json!({ "required": ["car"] });
    required["time"]["distributions"] = "uniform".into();
    (required["cost"]["required"], required["cost"]["required_interactions"]) =
        (true.into(), json!(["income"]));
    let result = search(file(settings, required), &table, 1).unwrap();
    assert_eq!(result.history[0].specification, "constants[car], time~uniform, log(cost):income");
    let [own, benchmark] = [&result.recommended, &result.benchmarks[0]].map(|member| member.scored.figures);
    assert!((own.bic - benchmark.bic).abs() < 1.0 && (own.mae.unwrap() - benchmark.mae.unwrap()).abs() < 0.1);
    assert_eq!(result.benchmarks[1].label(), "foreign.toml");

    let refusal = |settings| search(file(settings, candidates()), &table, 1).unwrap_err().to_string();
    assert!(
        refusal(json!({ "start": [foreign] }))
            .contains("`c * wait_bus` is not a coefficient times a candidate")
    );
    assert!(
        refusal(json!({ "start": [known], "transforms": "linear" }))
            .contains("rules out this starting model")
    );
}
