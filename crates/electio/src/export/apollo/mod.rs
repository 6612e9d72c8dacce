//! The script for Apollo.

use std::fmt::Display;

use super::Parts;
use super::code::{block, joined, number, quoted};
use super::model::{Class, Nest, Nesting};

pub(super) const PRELUDE: &str = include_str!("prelude.R.in");

pub(super) fn script(parts: &Parts) -> String {
    let Parts { database, file, .. } = parts;
    let sections = [
        parts.introduction("Apollo 0.3", "Rscript model_apollo.R [DATA]"),
        PRELUDE.to_owned(),
        format!("# ---- Data\n\nDATA = c(commandArgs(trailingOnly = TRUE), {file})[1]\n{}", database.code()),
        format!("# ---- Model\n\n{}", settings(parts)),
        mixing(parts),
        membership(parts),
        probabilities(parts),
        format!(
            "# ---- Estimation\n\n\
             apollo_inputs = apollo_validateInputs()\n\
             model = apollo_estimate(apollo_beta, apollo_fixed, apollo_probabilities, apollo_inputs)\n\
             apollo_modelOutput(model)\n\
             writeLines({})\n\
             writeLines(sprintf(\"Apollo's at its own maximum: %.3f\", {}))\n",
            parts.our_result(),
            parts.as_ours("model$maximum"),
        ),
    ];
    joined(sections.iter().filter(|section| !section.is_empty()), "\n")
}

/// A vector of strings.
fn strings<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    format!("c({})", joined(texts.into_iter().map(|text| quoted(text)), ", "))
}

/// `a = x, b = y`.
fn named(names: impl IntoIterator<Item: Display>, values: impl IntoIterator<Item: Display>) -> String {
    joined(names.into_iter().zip(values).map(|(name, value)| format!("{name} = {value}")), ", ")
}

/// The lines that fill the list `V`.
fn utilities<'a>(values: impl Iterator<Item = (&'a String, &'a String)>) -> Vec<String> {
    let entries = values.map(|(name, value)| format!("V[[{}]] = {value}", quoted(name)));
    ["V = list()".to_owned()].into_iter().chain(entries).collect()
}

fn settings(parts: &Parts) -> String {
    let Parts { model, database, fit, .. } = parts;
    let mut control = vec!["modelName = \"model_apollo\"", "indivID = \"person_id\"", "nCores = 1"];
    control.extend(fit.mixed.then_some("mixing = TRUE"));
    control.extend(database.is_weighted.then_some("weights = \"weight\""));
    // Apollo cannot differentiate the functions of the prelude.
    let formulas = mixing(parts) + &probabilities(parts);
    let calls =
        ["regret(", "positive_part(", "raised(", "box_cox_from_log(", "larger(", "smaller(", "qnorm("];
    control.extend(calls.iter().any(|call| formulas.contains(call)).then_some("analyticGrad = FALSE"));
    let starts = model.parameters.iter().map(|it| format!("  {} = {}", it.name, number(it.value)));
    let held = model.parameters.iter().filter(|it| it.is_held).map(|it| &it.name);
    format!(
        "apollo_control = list({})\n\napollo_beta = c(\n{}\n)\n\
         # The script sets no constraints, so a parameter that ended at a bound is fixed too.\napollo_fixed = {}\n",
        control.join(", "),
        joined(starts, ",\n"),
        strings(held),
    )
}

fn mixing(parts: &Parts) -> String {
    let model = &parts.model;
    if model.random.is_empty() {
        return String::new();
    }
    let coefficients =
        model.random.iter().map(|(name, formula)| format!("randcoeff[[{}]] = {formula}", quoted(name)));
    format!(
        "apollo_draws = list(\n  interDrawsType = \"mlhs\",\n  interNDraws = {},\n  interNormDraws = {},\n  \
         interUnifDraws = {}\n)\n\n\
         apollo_randCoeff = function(apollo_beta, apollo_inputs) {{\n  randcoeff = list()\n{}  return(randcoeff)\n}}\n",
        parts.draws,
        strings(&model.normal_draws),
        strings(&model.uniform_draws),
        block("  ", coefficients),
    )
}

fn membership(parts: &Parts) -> String {
    let classes = &parts.model.classes;
    if classes.len() < 2 {
        return String::new();
    }
    format!(
        "apollo_lcPars = function(apollo_beta, apollo_inputs) {{\n  lcpars = list()\n{}  \
         lcpars[[\"pi_values\"]] = apollo_classAlloc(list(classes = c({}), utilities = V))\n  return(lcpars)\n}}\n",
        block("  ", utilities(classes.iter().map(|class| (&class.name, &class.membership)))),
        named(classes.iter().map(|class| &class.name), 1..),
    )
}

/// The lines that put the probability of each task's choice, in one class, in `P[[component]]`.
fn class(parts: &Parts, class: &Class, component: &str) -> Vec<String> {
    let alternatives = &parts.model.alternatives;
    let mut lines = class.attributes.clone();
    lines.extend(utilities(alternatives.iter().zip(&class.values)));
    let mut settings = vec![
        format!("alternatives = c({})", named(alternatives, 1..)),
        format!("avail = list({})", named(alternatives, &parts.database.availabilities)),
        "choiceVar = choice_number".to_owned(),
        "utilities = V".to_owned(),
        format!("componentName = {component}"),
    ];
    let (function, nests) = match parts.model.nesting {
        Nesting::None => ("apollo_mnl", None),
        Nesting::OneLevel | Nesting::SeveralLevels => ("apollo_nl", Some(tree(&class.nests, alternatives))),
        Nesting::Crossed => ("apollo_cnl", Some(crossed_nests(&class.nests, alternatives.len()))),
    };
    settings.extend(nests.into_iter().flatten());
    lines.push(format!("settings = list(\n  {}\n)", settings.join(",\n  ")));
    lines.push(format!("P[[{component}]] = {function}(settings, functionality)"));
    lines
}

/// The settings of `apollo_nl`, whose every λ is relative to the root, as ours are.
fn tree(nests: &[Nest], alternatives: &[String]) -> [String; 2] {
    let each = |value: &dyn Fn(&Nest) -> String| {
        named(nests.iter().rev().map(|nest| &nest.name), nests.iter().rev().map(value))
    };
    let members = |nest: &Nest| {
        strings(nest.alternatives.iter().map(|(index, _)| &alternatives[*index]).chain(&nest.nests))
    };
    [
        format!("nlNests = list({})", each(&|nest| nest.lambda.clone())),
        format!("nlStructure = list({})", each(&members)),
    ]
}

/// The settings of `apollo_cnl`: a row of shares for each nest. It has no root, so the root's alternatives get a nest.
fn crossed_nests(nests: &[Nest], alternatives: usize) -> [String; 2] {
    let filled = || nests.iter().filter(|nest| !nest.alternatives.is_empty());
    let names = filled().map(|nest| if nest.nests.is_empty() { &nest.name } else { "unnested" });
    let row = |nest: &Nest| {
        let mut shares = vec!["0"; alternatives];
        nest.alternatives.iter().for_each(|(index, share)| shares[*index] = share);
        format!("c({})", shares.join(", "))
    };
    [
        format!("cnlNests = list({})", named(names, filled().map(|nest| &nest.lambda))),
        format!("cnlStructure = rbind(\n    {}\n  )", joined(filled().map(row), ",\n    ")),
    ]
}

fn probabilities(parts: &Parts) -> String {
    let step = |function: &str, value: &str| {
        format!("{value} = apollo_{function}({value}, apollo_inputs, functionality)")
    };
    let mut lines = parts.model.definitions.clone();
    lines.push("P = list()".to_owned());
    if let [only] = &parts.model.classes[..] {
        lines.extend(class(parts, only, "\"model\""));
        lines.extend(parts.is_panel().then(|| step("panelProd", "P")));
    } else {
        for one in &parts.model.classes {
            let component = quoted(&one.name);
            lines.extend(class(parts, one, &component));
            lines.extend(parts.is_panel().then(|| step("panelProd", &format!("P[[{component}]]"))));
        }
        let settings = "list(inClassProb = P, classProb = pi_values)";
        lines.push(format!("P[[\"model\"]] = apollo_lc({settings}, apollo_inputs, functionality)"));
    }
    lines.extend(parts.fit.mixed.then(|| step("avgInterDraws", "P")));
    lines.extend(parts.database.is_weighted.then(|| step("weighting", "P")));
    lines.extend([step("prepareProb", "P"), "return(P)".to_owned()]);
    format!(
        "apollo_probabilities = function(apollo_beta, apollo_inputs, functionality = \"estimate\") {{\n  \
         apollo_attach(apollo_beta, apollo_inputs)\n  on.exit(apollo_detach(apollo_beta, apollo_inputs))\n{}}}\n",
        block("  ", lines)
    )
}
