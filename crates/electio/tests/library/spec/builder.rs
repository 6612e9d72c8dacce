//! A model built in code is the model of the same file, and meets the same checks.

use electio::{Spec, SpecBuilder};

fn logit() -> SpecBuilder {
    SpecBuilder::new()
        .set("data", "choice", "mode")
        .utility("all", "b_time * time_{alt}")
        .coefficient("b_time")
}

#[test]
fn a_built_model_is_that_of_its_file() {
    let built = (logit().with("distribution", "normal").with("start", -0.1))
        .alternative("bus/tram")
        .with("code", 1)
        .alternative("car")
        .with("code", 2)
        .class("careful")
        .with("rule", "rrm")
        .class("quick")
        .set("draws", "seed", 7);
    let file = r#"
        data = { choice = "mode" }
        alternatives = { "bus/tram" = { code = 1 }, car = { code = 2 } }
        utility = { all = "b_time * time_{alt}" }
        coefficients = { b_time = { distribution = "normal", start = -0.1 } }
        classes = [{ name = "careful", rule = "rrm" }, { name = "quick" }]
        draws = { seed = 7 }
    "#;
    assert_eq!(built.build().unwrap().to_toml(), Spec::parse(file, "model.toml", "").unwrap().to_toml());
}

#[test]
fn a_built_model_is_checked() {
    for (builder, expected) in [
        (logit().with("distribtion", "normal"), "`distribution`"),
        (logit().with("fixed", f64::NAN), "`fixed` has no finite value"),
        (logit().coefficient("b_time"), "`b_time` is set twice"),
        (logit().set("model", "rule", "regret"), "regret"),
        (SpecBuilder::new().with("start", 1), "belongs to no"),
        (SpecBuilder::new().set("data", "choice", "mode"), "no utilities"),
    ] {
        let message = builder.build().unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
