//! A model as formulas.

use std::collections::BTreeSet;

use crate::fit::Fit;
use crate::report::Report;
use crate::report::markup::{Markup, tag};
use crate::spec::{ALL, CoefficientSpec, Distribution, Expr, Keyword, RuleKind, Spec};

/// Adds the formulas of a fit's model. Expressions and lists are as its file has them, since the description
/// multiplies them out and sorts them.
pub(super) fn add(report: &mut Report, fit: &Fit) {
    let Ok(spec) = fit.record.spec() else { return };
    let description = &fit.record.description;
    let rules: BTreeSet<RuleKind> = description.classes.iter().map(|class| class.rule).collect();

    let has_common_part = spec.utilities.len() > 1;
    for (alternative, utility) in &spec.utilities {
        let is_common = alternative.eq_ignore_ascii_case(ALL);
        let owner = if is_common { "every alternative" } else { alternative };
        let sign = if is_common && has_common_part { "also has" } else { "=" };
        let text = Markup::text(format_args!(" {sign} {}", typeset(utility)));
        report.add(formula([tag("i").text("U"), tag("sub").text(owner), text]));
    }
    let definitions = spec.data.variables.iter().map(|(name, value)| format!("{name} = {}", typeset(value)));
    for line in definitions.chain(spec.coefficients.iter().filter_map(coefficient)) {
        report.add(formula([Markup::text(line)]));
    }
    if fit.mixed {
        report.paragraph(mixing(&spec));
    }
    for &rule in rules.iter().filter(|&&rule| rule != RuleKind::Rum) {
        add_regret(report, rule, fit);
    }
    add_probability(report, &spec, rules == [RuleKind::Rum].into());
    if !spec.classes.is_empty() {
        report.paragraph("A person belongs to one class for all tasks, with a logit probability in:");
    }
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
fn coefficient(coefficient: &CoefficientSpec) -> Option<String> {
    let name = &coefficient.name;
    let shift = |covariate| format!(" + {name}.{covariate} · ({})", typeset(covariate));
    let shifts: String = coefficient.covariates.iter().map(shift).collect();
    let Some(kind) = coefficient.distribution else {
        return (!shifts.is_empty()).then(|| format!("a person's {name} = {name}{shifts}"));
    };
    let ((location, spread), distribution) = (kind.suffixes(), Distribution::new(kind, coefficient.sign));
    let value = distribution.in_words(&format!("{name}.{location}{shifts}"), &format!("{name}.{spread}"));
    Some(format!("{name} = {value}"))
}

fn mixing(spec: &Spec) -> String {
    let unit = if spec.data.person.is_some() { "person" } else { "task" };
    let blocks =
        spec.correlated.iter().map(|block| format!(" Those of {} are correlated.", block.join(", ")));
    format!(
        "Each random coefficient is drawn once for each {unit}; z is standard normal.{}",
        blocks.collect::<String>()
    )
}

fn add_regret(report: &mut Report, rule: RuleKind, fit: &Fit) {
    report.paragraph(format_args!(
        "Under {}, regret compares the terms of {}. The other terms of U add up to L.",
        rule.name(),
        fit.compared.join(", ")
    ));
    let (before, after) = match rule {
        RuleKind::MuRrm => ("<i>μ</i> ln(1 + exp(", " / <i>μ</i>))"),
        RuleKind::GRrm => ("ln(<i>γ</i> + exp(", "))"),
        RuleKind::PRrm => ("max(0, ", ")"),
        RuleKind::Rrm | RuleKind::Rum => ("ln(1 + exp(", "))"),
    };
    let correction = fit.record.description.size_correction;
    report.add(formula([
        Markup::literal("<i>V<sub>i</sub></i> = <i>L<sub>i</sub></i> − "),
        correction.map(|size| Markup::text(format!("({size} / number available) "))).unwrap_or_default(),
        Markup::literal("Σ<sub><i>k</i></sub> Σ<sub><i>j</i> ≠ <i>i</i></sub> "),
        Markup::literal(before),
        Markup::literal("<i>β<sub>k</sub></i> (<i>x<sub>jk</sub></i> − <i>x<sub>ik</sub></i>)"),
        Markup::literal(after),
    ]));
}

fn add_probability(report: &mut Report, spec: &Spec, is_utility: bool) {
    let value = if is_utility { "U" } else { "V" };
    if !spec.nests.is_empty() {
        let nests: Vec<_> =
            spec.nests.iter().map(|nest| format!("{} ({})", nest.name, nest.members.join(", "))).collect();
        return report.paragraph(format_args!(
            "The choice is a nested logit in {value}, which is divided by λ within each nest: {}.",
            nests.join("; ")
        ));
    }
    let indexed = |index: &str| tag("i").holding([Markup::text(value), tag("sub").text(index)]);
    report.add(formula([
        Markup::literal("<i>P<sub>i</sub></i> = exp("),
        indexed("i"),
        Markup::literal(") / Σ<sub><i>j</i></sub> exp("),
        indexed("j"),
        Markup::text("), over the available alternatives"),
    ]));
}
