//! The script for Biogeme.

use super::Parts;
use super::code::{block, joined, number, quoted};
use super::model::{Class, Model, Nest, Nesting, Parameter};
use crate::error::{Error, Result, listing};

pub(super) const PRELUDE: &str = include_str!("prelude.py.in");

pub(super) fn script(parts: &Parts) -> Result<String> {
    let Parts { database, model, file, .. } = parts;
    if !model.truncated.is_empty() {
        return Err(Error::input(format!(
            "Biogeme cannot express the truncated-normal distribution of {}: it has no inverse of the normal \
             distribution function",
            listing(&model.truncated)
        ))
        .with_help("export to Apollo, or use a censored-normal or lognormal distribution"));
    }
    if model.nesting == Nesting::SeveralLevels {
        return Err(Error::input(
            "the model has nests within nests, but Biogeme's nested logit has one level",
        )
        .with_help("export to Apollo"));
    }
    let variables = database.columns.iter().map(|name| format!("{name} = Variable({})", quoted(name)));
    let draws = |names: &[String], kind: &str| {
        block("", names.iter().map(|name| format!("{name} = Draws({}, \"{kind}_MLHS\")", quoted(name))))
    };
    let sections = [
        parts.introduction("Biogeme 3.3", "python model_biogeme.py [DATA]"),
        PRELUDE.to_owned(),
        format!("# ---- Data\n\nDATA = sys.argv[1] if len(sys.argv) > 1 else {file}\n{}", database.code()),
        format!("# ---- Model\n\n{}", block("", variables)),
        "# Name, start, bounds, and 1 if it is fixed or ended at a bound.\n".to_owned()
            + &block("", model.parameters.iter().map(beta)),
        draws(&model.normal_draws, "NORMAL")
            + &draws(&model.uniform_draws, "UNIFORM")
            + &block("", model.random.iter().map(|(name, formula)| format!("{name} = {formula}")))
            + &block("", &model.definitions),
        format!("availability = {}\n", by_alternative(&database.availabilities)),
        likelihood(parts),
        estimation(parts),
    ];
    Ok(joined(sections.iter().filter(|section| !section.is_empty()), "\n"))
}

fn beta(Parameter { name, value, bounds, is_held }: &Parameter) -> String {
    let [lower, upper] =
        bounds.map(|bound| if bound.is_finite() { number(bound) } else { "None".to_owned() });
    format!("{name} = Beta({}, {}, {lower}, {upper}, {})", quoted(name), number(*value), u8::from(*is_held))
}

/// A dictionary whose keys count from 1.
fn by_alternative(values: &[String]) -> String {
    let entries = values.iter().zip(1..).map(|(value, key)| format!("{key}: {value},"));
    format!("{{\n{}}}", block("    ", entries))
}

/// The lines that end in `probability`: that of a person's choices in one class.
fn class(parts: &Parts, class: &Class) -> String {
    let mut code = block("", &class.attributes) + &format!("V = {}\n", by_alternative(&class.values));
    let logarithm = match parts.model.nesting {
        Nesting::None => "models.loglogit(V, availability, choice_number)",
        Nesting::Crossed => {
            // An alternative in no nest would have no probability, so those of the root get a nest too.
            code +=
                &nests("CrossNestedLogit", &class.nests, ['{', '}'], |key, share| format!("{key}: {share}"));
            "models.logcnl(V, availability, nests, choice_number)"
        }
        Nesting::OneLevel | Nesting::SeveralLevels => {
            let but_root = &class.nests[..class.nests.len() - 1];
            code += &nests("NestedLogit", but_root, ['[', ']'], |key, _| key.to_string());
            "models.lognested(V, availability, nests, choice_number)"
        }
    };
    code += &format!("probability = exp({logarithm})\n");
    if parts.is_panel() { code + "probability = product_over_tasks(probability)\n" } else { code }
}

/// The line that defines `nests`. Biogeme's μ is 1 / λ, and its α is our share: a member enters as (α exp V)^μ.
fn nests(kind: &str, nests: &[Nest], [open, close]: [char; 2], member: fn(usize, &str) -> String) -> String {
    let nest = |Nest { name, lambda, alternatives, .. }: &Nest| {
        let members = joined(alternatives.iter().map(|(index, share)| member(index + 1, share)), ", ");
        format!("OneNestFor{kind}(1 / {lambda}, {open}{members}{close}, {}),", quoted(name))
    };
    let lines = block("    ", nests.iter().filter(|own| !own.alternatives.is_empty()).map(nest));
    format!("nests = NestsFor{kind}(list(V), (\n{lines}))\n")
}

fn likelihood(parts: &Parts) -> String {
    let Model { classes, random, .. } = &parts.model;
    let code = if let [only] = &classes[..] {
        class(parts, only)
    } else {
        let each = classes.iter().map(|one| {
            let gather = format!("classes.append((exp({}), probability))", one.membership);
            format!("# Class {}\n{}{gather}\n\n", one.name, class(parts, one))
        });
        format!(
            "classes = []\n\n{}probability = sum(size * within for size, within in classes) / sum(size for size, _ in classes)\n",
            each.collect::<String>()
        )
    };
    let integral = if random.is_empty() { "probability" } else { "MonteCarlo(probability)" };
    format!("{code}log_likelihood = log({integral})\n")
}

fn estimation(parts: &Parts) -> String {
    let panel = if parts.is_panel() { "database.panel(\"person_id\")\n" } else { "" };
    let weight = if parts.database.is_weighted { ", \"weight\": weight" } else { "" };
    let draws =
        if parts.fit.mixed { format!("number_of_draws={}, seed=1, ", parts.draws) } else { String::new() };
    format!(
        r#"# ---- Estimation

database = Database("data", pd.DataFrame(database))
{panel}biogeme = BIOGEME(
    database, {{"log_like": log_likelihood{weight}}}, parameters=Parameters(),
    {draws}save_iterations=False, generate_html=False, generate_yaml=False,
)
biogeme.model_name = "model_biogeme"
results = biogeme.estimate()
print_estimates(results)
print({})
print(f"Biogeme's at those estimates: {{{}:.3f}}")
print(f"Biogeme's at its own maximum: {{{}:.3f}}")
"#,
        parts.our_result(),
        parts.as_ours("results.raw_estimation_results.initial_log_likelihood"),
        parts.as_ours("results.final_log_likelihood"),
    )
}
