//! A model as formulas.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};

use super::utilities::{self, BETA};
use crate::description::{Description, Part, Role, Term};
use crate::error::listing;
use crate::fit::Fit;
use crate::report::Report;
use crate::report::markup::{Markup, tag};
use crate::spec::{BestWorst, CoefficientSpec, Distribution, Expr, Family, Keyword, RuleKind, Spec};

/// Adds the formulas of a fit's model. Expressions and lists are as its file has them, since the description
/// multiplies them out and sorts them.
pub(super) fn add(report: &mut Report, fit: &Fit) {
    let Ok(spec) = fit.record.spec() else { return };
    let description = &fit.record.description;

    for (owner, utility) in utilities::in_full(&spec, description) {
        let text = Markup::text(format_args!(" = {}", typeset(&utility)));
        report.add(formula([tag("i").text("U"), tag("sub").text(owner), text]));
    }
    let definitions = spec
        .data
        .variables
        .iter()
        .map(|(name, value)| Markup::text(format_args!("{name} = {}", typeset(value))));
    let of_attributes = spec.attributes.iter().filter_map(|own| coefficient(&own.coefficient, BETA));
    let declared = spec.coefficients.iter().filter_map(|own| coefficient(own, ""));
    definitions.chain(of_attributes).chain(declared).for_each(|line| report.add(formula([line])));
    if fit.mixed {
        report.paragraph(mixing(&spec, description));
    }
    if !description.lacks_choice {
        add_choice(report, &spec, fit);
    }
    add_outcomes(report, &spec, description);
    add_membership(report, &spec, description);
}

/// The way from the utilities to the probability of a choice.
fn add_choice(report: &mut Report, spec: &Spec, fit: &Fit) {
    let description = &fit.record.description;
    let rules: BTreeSet<RuleKind> = description.classes.iter().map(|class| class.rule).collect();
    for &rule in rules.iter().filter(|&&rule| rule != RuleKind::Rum) {
        add_regret(report, rule, fit);
    }
    if rules.len() > 1 && rules.contains(&RuleKind::Rum) {
        report.add(formula([Markup::literal("Under rum, <i>V<sub>i</sub></i> = <i>U<sub>i</sub></i>")]));
    }
    let mut value = vec![tag("i").text(if rules == [RuleKind::Rum].into() { "U" } else { "V" })];
    if let Some(scale) = &spec.scale {
        report.add(formula([Markup::literal("The scale is <i>s</i> = "), Markup::text(typeset(scale))]));
        value.insert(0, Markup::literal("<i>s</i>\u{a0}"));
    }
    let weight = |index: &'static str| {
        let index = tag("sub").holding([tag("i").text(index)]);
        [vec![Markup::text("exp(")], value.clone(), vec![index, Markup::text(")")]]
            .concat()
            .into_iter()
            .collect()
    };
    if description.nests.is_empty() {
        report.add(formula([
            Markup::literal("<i>P<sub>i</sub></i> = "),
            weight("i"),
            Markup::literal(" / Σ<sub><i>j</i></sub> "),
            weight("j"),
            Markup::text(", over the available alternatives"),
        ]));
    } else {
        add_nests(report, description, weight("i"));
    }
    if spec.data.rank.is_some() || !spec.data.later_choices.is_empty() {
        report.paragraph("Each later rank is such a choice among the alternatives that are left.");
    }
    if spec.best_worst == BestWorst::Paired {
        report.paragraph("The best and the worst are one such choice among ordered pairs, whose value is the best's less the worst's.");
    } else if spec.data.worst.is_some() {
        report.paragraph("The worst is such a choice among the alternatives that are left, with the sign of each value reversed.");
    }
}

fn add_outcomes(report: &mut Report, spec: &Spec, description: &Description) {
    for (declared, outcome) in spec.outcomes.iter().zip(&description.outcomes) {
        let written = |own: Option<&Expr>, terms: &[Term]| match (own, terms) {
            (Some(own), _) => typeset(own),
            (None, [only]) if !only.coefficients.is_empty() => description.product_name(&only.coefficients),
            (None, _) => terms.len().to_string(),
        };
        let (mean, spread) = (
            written(declared.mean.as_ref(), &outcome.mean),
            written(declared.spread.as_ref(), &outcome.spread),
        );
        let law = if outcome.family == Family::OrderedLogit { "logistic" } else { "normal" };
        let once = if outcome.per_person { ", once for each person" } else { "" };
        let error = if spread == "1" { "ε".to_owned() } else { format!("({spread}) · ε") };
        let star = if outcome.levels.is_empty() { "" } else { "*" };
        let thresholds = outcome
            .thresholds
            .iter()
            .enumerate()
            .map(|(k, terms)| written(declared.thresholds.get(k), terms));
        let cuts =
            format!(", cut into {} at {}", outcome.levels.join(", "), Vec::from_iter(thresholds).join("; "));
        let cuts = if outcome.levels.is_empty() { "" } else { &cuts };
        report.add(formula([Markup::text(format!(
            "{}{star} = {mean} + {error}, with a standard {law} ε{once}{cuts}",
            outcome.name
        ))]));
    }
}

/// What the latent classes differ in, and what they share.
fn class_differences(description: &Description) -> String {
    let classes = &description.classes;
    let (mut own, mut shared) = (IndexSet::new(), IndexSet::new());
    for instance in &description.instances {
        let coefficient = &description.coefficients[instance.coefficient];
        let users = classes.iter().filter(|class| class.instances[instance.coefficient].is_some());
        let users: Vec<&str> = users.map(|class| &*class.name).collect();
        let only = if users.len() < classes.len() {
            format!(" (only in {})", users.join(", "))
        } else {
            String::new()
        };
        if coefficient.role != Role::Membership {
            let list = if instance.classes.len() > 1 { &mut shared } else { &mut own };
            list.insert(format!("{}{only}", coefficient.declared));
        }
    }
    let rules = classes.iter().map(|class| format!("{} follows {}", class.name, class.rule.name()));
    let has_several_rules = classes.iter().any(|class| class.rule != classes[0].rule);
    let lists = [
        ("The classes differ in their rule:", rules.filter(|_| has_several_rules).collect()),
        ("Each class has its own", own),
        ("The classes share", shared),
    ];
    let sentences = lists.into_iter().filter(|(_, list)| !list.is_empty());
    sentences.map(|(start, list)| format!("{start} {}. ", Vec::from_iter(list).join(", "))).collect()
}

fn add_membership(report: &mut Report, spec: &Spec, description: &Description) {
    if spec.classes.len() < 2 {
        return;
    }
    let differences = class_differences(description);
    report.paragraph(format_args!(
        "{differences}A person belongs to one class for all tasks, with a logit probability in:"
    ));
    for (declared, class) in spec.classes.iter().zip(&description.classes) {
        let constant =
            class.membership.first().map_or("0", |own| &description.parameters[own.parameter].name);
        let utility = declared.membership.as_ref().map_or(constant.to_owned(), typeset);
        report.add(formula([
            tag("i").text("M"),
            tag("sub").text(&class.name),
            Markup::text(format!(" = {utility}")),
        ]));
    }
}

fn formula(parts: impl IntoIterator<Item = Markup>) -> Markup {
    tag("p").class("formula").holding(parts)
}

/// An expression whose lines break between terms, if they can.
fn typeset(expression: &Expr) -> String {
    let piece = |piece: &String| piece.replace(" * ", " · ").replace("- ", "− ").replace(' ', "\u{a0}");
    expression.pieces().iter().map(piece).collect::<Vec<_>>().join(" ")
}

/// The definition of a coefficient that is more than one parameter.
fn coefficient(coefficient: &CoefficientSpec, prefix: &str) -> Option<Markup> {
    let name = &coefficient.name;
    let shift = |covariate| format!(" + {name}.{covariate} · ({})", typeset(covariate));
    let shifts: String = coefficient.covariates.iter().map(shift).collect();
    let Some(kind) = coefficient.distribution else {
        return (!shifts.is_empty())
            .then(|| Markup::text(format_args!("a person's {prefix}{name} = {name}{shifts}")));
    };
    let ((location, spread), [before, draw, after]) =
        (kind.suffixes(), Distribution::new(kind, coefficient.sign).in_words());
    let start = format!("{prefix}{name} = {before}{name}.{location}{shifts} + {name}.{spread} · ");
    Some(
        [Markup::text(start), tag("i").text(draw), tag("sub").text(name), Markup::text(after)]
            .into_iter()
            .collect(),
    )
}

fn mixing(spec: &Spec, description: &Description) -> String {
    let unit = if spec.data.person.is_some() { "person" } else { "task" };
    // Every row of a Cholesky factor starts with the same draw.
    let mut blocks: IndexMap<usize, IndexSet<&str>> = IndexMap::new();
    for own in description.parameters.iter().filter(|own| own.part == Part::Diagonal) {
        let first = &description.instances[description.instances[own.instance].spread[0].on];
        blocks.entry(first.coefficient).or_default().insert(&description.coefficient_of(own).name);
    }
    blocks.retain(|_, block| block.len() > 1);
    let random = || description.coefficients.iter().filter(|own| own.distribution.is_some());
    let independence = match random().count() {
        _ if !blocks.is_empty() => " Any other two are independent.",
        1 => "",
        _ => " The draws are independent.",
    };
    let levels = if random().any(|own| own.level.is_some()) { ", and each of its levels," } else { "" };
    let sentence = |block| format!(" Those of {} are correlated.", Vec::from_iter(block).join(", "));
    let per_task = Vec::from_iter(
        description.coefficients.iter().filter(|own| own.per_task).map(|own| own.name.as_str()),
    );
    let but = if per_task.is_empty() {
        String::new()
    } else {
        format!(", but {} anew in each task", per_task.join(", "))
    };
    format!(
        "Each random coefficient{levels} has a draw of its own, made once for each {unit}{but}; every z is standard normal.{}{independence}",
        blocks.into_values().map(sentence).collect::<String>()
    )
}

fn add_regret(report: &mut Report, rule: RuleKind, fit: &Fit) {
    let description = &fit.record.description;
    let is_curved = |term: &&Term| term.curve.is_some();
    let has_curves = description
        .terms
        .iter()
        .filter(is_curved)
        .any(|term| description.compared.iter().any(|own| own == term.attribute()));
    let (sums, advantage) = if has_curves {
        (
            " Those of each, <i>k</i>, add up to <i>a<sub>ik</sub></i> in alternative <i>i</i>.",
            "(<i>a<sub>jk</sub></i> − <i>a<sub>ik</sub></i>)",
        )
    } else {
        ("", "<i>β<sub>k</sub></i> (<i>x<sub>jk</sub></i> − <i>x<sub>ik</sub></i>)")
    };
    report.add(tag("p").holding([
        Markup::text(format_args!(
            "Under {}, regret compares the terms of {}.",
            rule.name(),
            fit.compared.join(", ")
        )),
        Markup::literal(sums),
        Markup::text(" The other terms of U add up to L."),
        Markup::text(if description.opt_outs.is_empty() {
            ""
        } else {
            " An opt-out has V = L and is no j, and each comparison is less its value at a tie."
        }),
    ]));
    let (before, after) = match rule {
        RuleKind::MuRrm => ("<i>μ</i> ln(1 + exp(", " / <i>μ</i>))"),
        RuleKind::GRrm => ("ln(<i>γ</i> + exp(", "))"),
        RuleKind::PRrm => ("max(0, ", ")"),
        RuleKind::Rrm | RuleKind::Rum => ("ln(1 + exp(", "))"),
    };
    let correction = description.size_correction;
    report.add(formula([
        Markup::literal("<i>V<sub>i</sub></i> = <i>L<sub>i</sub></i> − "),
        correction.map(|size| Markup::text(format!("({size} / number available) "))).unwrap_or_default(),
        Markup::literal("Σ<sub><i>k</i></sub> Σ<sub><i>j</i> ≠ <i>i</i></sub> "),
        Markup::literal(before),
        Markup::literal(advantage),
        Markup::literal(after),
    ]));
}

/// The members of each nest, and the probability. `weight` is exp(V) of alternative i.
fn add_nests(report: &mut Report, description: &Description, weight: Markup) {
    let nest = |index: usize| {
        let alternatives = description.alternatives_in(Some(index)).map(|own| &description.alternatives[own]);
        let inner = description.nests_in(Some(index)).map(|own| &description.nests[own].name);
        let members = listing(inner.chain(alternatives));
        let own = &description.nests[index];
        format!("{} ({}), with λ = {}", own.name, members, description.coefficients[own.lambda].name)
    };
    let nests: Vec<String> = (0..description.nests.len()).map(nest).collect();
    report
        .paragraph(format_args!("The nests are {}. The root holds the rest, with λ = 1.", nests.join("; ")));
    let (share, paths) = if description.is_cross_nested() {
        (
            "<i>α<sub>im</sub></i> ",
            "<i>P<sub>i</sub></i> is the product of these along a path from the root to <i>i</i>, summed over its paths. \
             The shares <i>α</i> of an alternative in its nests sum to 1.",
        )
    } else {
        ("", "<i>P<sub>i</sub></i> is the product of these along the path from the root to <i>i</i>.")
    };
    report.add(formula([
        Markup::literal("<i>y<sub>i</sub></i> = "),
        Markup::literal(share),
        weight,
        Markup::literal(" for an available alternative <i>i</i> in nest <i>m</i>"),
    ]));
    report.add(formula([Markup::literal(
        "<i>y<sub>m</sub></i> = (Σ<sub><i>k</i></sub> <i>y<sub>k</sub></i><sup>1/<i>λ<sub>m</sub></i></sup>)\
         <sup><i>λ<sub>m</sub></i></sup> for a nest <i>m</i>, over its members <i>k</i>",
    )]));
    report.add(formula([Markup::literal(
        "<i>P</i>(<i>k</i> | <i>m</i>) = (<i>y<sub>k</sub></i> / <i>y<sub>m</sub></i>)<sup>1/<i>λ<sub>m</sub></i></sup>",
    )]));
    report.add(tag("p").holding([Markup::literal(paths)]));
}
