//! Whether a search finds the model that made its data, among twenty columns of noise.

use electio::{Result, SearchOptions, SearchResult, SearchSpec, Spec, Table};
use serde_json::{Value, json};

/// A model to simulate from.
pub struct Truth {
    pub name: &'static str,
    /// Its `[utility]`, `[coefficients]` and `[model]`.
    pub model: &'static str,
}

pub const TRUTHS: [Truth; 15] = [
    Truth {
        name: "logit",
        model: r#"
            utility = { all = "t * time_{alt} + c * cost_{alt}", bus = "k" }
            coefficients = { t.start = -0.05, c.start = -0.3, k.start = -0.6 }"#,
    },
    Truth {
        name: "specific coefficients",
        model: r#"
            utility = { all = "c * cost_{alt}", bus = "t1 * time_bus + h * wait_bus", car = "t2 * time_car", rail = "t3 * time_rail" }
            coefficients = { t1.start = -0.03, t2.start = -0.08, t3.start = -0.05, c.start = -0.3, h.start = -0.06 }"#,
    },
    Truth {
        name: "characteristics and dummies",
        model: r#"
            utility = { all = "t * time_{alt} + c * cost_{alt}", car = "k + i * income", rail = "r * dummies(region, 'city')" }
            coefficients = { t.start = -0.05, c.start = -0.3, k.start = -1, i.start = 0.3, r.start = { suburb = 0.8, rural = -0.8 } }"#,
    },
    Truth {
        name: "Box-Cox and logarithm",
        model: r#"
            utility = { all = "t * boxcox(time_{alt}, p) + c * log(cost_{alt})" }
            coefficients = { t.start = -0.6, c.start = -1.5, p.start = 0.45 }"#,
    },
    Truth {
        name: "interaction",
        model: r#"
            utility = { all = "t * time_{alt} + c * cost_{alt} + h * wait_{alt}", car = "k" }
            coefficients = { t.start = -0.05, h.start = -0.04, k.start = 0.5, c = { covariates = ["income"], start = { value = -0.7, income = 0.1 } } }"#,
    },
    Truth {
        name: "lognormal, random constant",
        model: r#"
            utility = { all = "t * time_{alt} + c * cost_{alt}", car = "k" }
            [coefficients]
            t.start = -0.05
            c = { distribution = "negative-lognormal", start = { log_mean = -1.2, log_sd = 0.9 } }
            k = { distribution = "normal", start = { mean = 0.5, sd = 1.2 } }"#,
    },
    Truth {
        name: "correlated normals",
        model: r#"
            utility = { all = "t * time_{alt} + c * cost_{alt}" }
            model.correlated = [["t", "c"]]
            [coefficients]
            t = { distribution = "normal", start = { mean = -0.06, sd = 0.04 } }
            c = { distribution = "normal", start = { mean = -0.35, cholesky = [0.18, 0.15] } }"#,
    },
    Truth {
        name: "regret",
        model: r#"
            utility = { all = "t * time_{alt} + c * cost_{alt}", rail = "k" }
            coefficients = { t.start = -0.07, c.start = -0.35, k.start = 0.5 }
            model.rule = "rrm""#,
    },
    Truth {
        name: "μ-regret",
        model: r#"
            utility = { all = "t * time_{alt} + c * cost_{alt} + h * wait_{alt}", car = "i * income" }
            coefficients = { t.start = -0.05, c.start = -0.25, h.start = -0.05, i.start = 0.15, mu.start = 0.2 }
            model.rule = "mu-rrm""#,
    },
    Truth {
        name: "mixed regret",
        model: r#"
            utility = { all = "t * time_{alt} + c * cost_{alt}", bus = "k" }
            coefficients = { t = { distribution = "normal", start = { mean = -0.07, sd = 0.035 } }, c.start = -0.35, k.start = -0.5 }
            model.rule = "rrm""#,
    },
    Truth {
        name: "kink",
        model: r#"
            utility = { all = "t * piecewise(time_{alt}, [30]) + c * cost_{alt}" }
            coefficients = { t.start = { 1 = -0.12, 2 = -0.025 }, c.start = -0.3 }"#,
    },
    Truth {
        name: "group, level and ratio",
        model: r#"
            utility = { all = "c * cost_{alt} / income", bus = "t * time_bus", rail = "t * time_rail", car = "u * time_car + r * (region == 'rural')" }
            coefficients = { t.start = -0.04, u.start = -0.07, c.start = -0.8, r.start = 1.2 }"#,
    },
    Truth {
        name: "nest",
        model: r#"
            utility = { all = "t * time_{alt} + c * cost_{alt}" }
            nests.public = ["bus", "rail"]
            coefficients = { t.start = -0.04, c.start = -0.2, public.lambda.start = 0.45 }"#,
    },
    Truth {
        name: "error component",
        model: r#"
            utility = { all = "t * time_{alt} + c * cost_{alt}", bus = "e", rail = "e" }
            coefficients = { t.start = -0.05, c.start = -0.3, e = { distribution = "normal", fixed.mean = 0, start.sd = 1.5 } }"#,
    },
    Truth {
        name: "two classes",
        model: r#"
            utility = { all = "t * time_{alt} + c * cost_{alt}" }
            classes = [{}, { rule = "p-rrm" }]
            coefficients = { t.start = [-0.02, -0.09], c.start = [-0.7, -0.25], class2.constant.start = 0.2 }"#,
    },
];

/// What a search made of one data set.
pub struct Found {
    pub result: SearchResult,
    /// The best BIC less that of the true specification.
    pub excess: f64,
    /// The noise columns in the recommended model.
    pub noise_columns: usize,
}

/// Ten attributes and ten characteristics that have no effect: name, column and recipe.
fn noise() -> impl Iterator<Item = (String, String, &'static str)> {
    let attributes =
        ('a'..='j').map(|x| (format!("noise_{x}"), format!("noise_{x}_{{alt}}"), "normal(0, 1)"));
    attributes
        .chain(('k'..='t').map(|x| (format!("noise_{x}"), format!("noise_{x}"), "normal(0, 1) per person")))
}

/// The true model, and `persons` people with eight choices each.
pub fn simulate(truth: &Truth, persons: usize, seed: u64) -> Result<(Spec, Table)> {
    let noise: String = noise().map(|(_, column, recipe)| format!("\"{column}\" = \"{recipe}\"\n")).collect();
    let text = format!(
        r#"data = {{ choice = "choice", person = "person" }}
        alternatives = {{ bus = {{}}, car = {{}}, rail = {{}} }}
        {}
        [simulate]
        persons = {persons}
        tasks = 8
        [simulate.columns]
        "time_{{alt}}" = "uniform(5, 65)"
        "cost_{{alt}}" = "uniform(1, 11)"
        "wait_{{alt}}" = "levels(5, 10, 20, 30)"
        income = "levels(1, 2, 3, 4, 5) per person"
        region = "levels(city, city, suburb, rural) per person"
        {noise}"#,
        truth.model
    );
    let spec = Spec::parse(&text, truth.name, "")?;
    let table = electio::simulate(&spec, None, seed)?.table;
    Ok((spec, table))
}

/// The search, which is the same for every truth.
pub fn search_file(seed: u64) -> Value {
    let mut file = json!({
        "data": { "choice": "choice", "person": "person" },
        "alternatives": { "bus": {}, "car": {}, "rail": {} },
        "search": {
            "objectives": ["bic"],
            "rules": ["rum", "rrm", "mu-rrm", "p-rrm"],
            "classes": [1, 2],
            "seed": seed,
        },
        "candidates": {
            "time": { "values": "time_{alt}", "sign": "negative" },
            "cost": { "values": "cost_{alt}", "sign": "negative", "divisors": ["income"] },
            "wait": { "values": "wait_{alt}", "sign": "negative" },
            "income": { "values": "income" },
            "region": { "values": "region" },
        },
    });
    noise().for_each(|(name, column, _)| file["candidates"][name] = json!({ "values": column }));
    file
}

/// Without a number of `models`, the search ends by its own rule.
pub fn run(truth: &Truth, persons: usize, seed: u64, models: Option<usize>) -> Result<Found> {
    let (spec, table) = simulate(truth, persons, seed)?;
    let true_fit = electio::estimate(&spec, &table, Default::default())?;
    true_fit.ensure_converged()?;
    let mut options = SearchOptions::default();
    options.models = models;
    let result = electio::search(&SearchSpec::from_json(search_file(seed))?, &table, options)?;
    let best = &result.recommended.scored;
    let noise_columns = noise().filter(|(name, ..)| best.specification.contains(name)).count();
    Ok(Found { excess: best.figures.bic - true_fit.bic, noise_columns, result })
}
