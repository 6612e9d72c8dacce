//! Means in a search file, and model files that hold functions of coefficients.

use electio::Spec;
use serde_json::json;

use super::{data, file, search};

#[test]
fn a_mean_is_that_of_the_training_people() {
    let table = data("logit", 80);
    let candidates = json!({
        "time": { "values": "time_{alt} / mean(time_{alt})", "required": true },
        "income": { "values": "centred" },
    });
    let mut file = file(json!({ "validation": "person > 50", "distributions": "fixed" }), candidates);
    file["variables"] = json!({ "centred": "income - mean(income)" });
    file["data"]["weight"] = "income / mean(income)".into();
    let model = Spec::parse(&search(file, &table, 3).unwrap().recommended.model_text, "", "").unwrap();
    let column = |name: &str| table.column(name).unwrap().unwrap().numbers();
    for name in ["income", "time_bus"] {
        let rows = column(name).iter().zip(column("person")).filter(|(_, person)| **person <= 50.0);
        let expected = rows.clone().map(|(value, _)| value).sum::<f64>() / rows.count() as f64;
        let found = model.data.variable(&format!("mean({name})")).unwrap().value(&|_| None).unwrap();
        assert!((found - expected).abs() < 1e-12 * expected.abs(), "{found} is not {expected}");
    }
}

#[test]
fn a_model_with_functions_can_be_a_benchmark_but_no_start() {
    let (directory, table) = (tempfile::tempdir().unwrap(), data("logit", 80));
    for (model, cause) in [
        ("utility.all = '-exp(b) * time_{alt} / mean(time_bus)'\ncoefficients.b = {}", "inside a function"),
        (
            "utility.all = 'b * time_{alt}'\nmodel.scale = 'exp(g * income / 100)'\ncoefficients = { b = {}, g = {} }",
            "scale",
        ),
    ] {
        let path = directory.path().join("model.toml");
        std::fs::write(&path, model).unwrap();
        let with = |key: &str| {
            search(
                file(
                    json!({ key: [path], "distributions": "fixed" }),
                    json!({ "time": { "values": "time_{alt}" } }),
                ),
                &table,
                1,
            )
        };
        assert!(with("start").unwrap_err().message().contains(cause));
        assert!(with("benchmarks").unwrap().benchmarks[0].scored.figures.mae.unwrap().is_finite());
    }
}
