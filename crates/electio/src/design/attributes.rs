//! Holds the declared attributes and opt-outs against the data.

use super::categories::Distinct;
use super::context::Context;
use crate::description::{Attribute, Description, Level, Term};
use crate::error::{Error, Problems, Result, listing};
use crate::spec::expression::Code;
use crate::spec::{Expr, Formula};

/// Names each level that is in the data and not declared and, in an estimation, each that is declared and never shown.
pub(super) fn check_levels(context: &Context<'_>, description: &Description) -> Result<()> {
    if description.attributes.is_empty() {
        return Ok(());
    }
    let rows = context.sample.rows_by_alternative();
    let check = |attribute: &Attribute| {
        let path = format!("attributes.{}", attribute.name);
        check_attribute(context, attribute, &rows, &path)
            .map_err(|error| context.spec.data.origin.at_key(error, &path))
    };
    Problems::gather(description.attributes.iter().map(check)).map(drop)
}

fn check_attribute(
    context: &Context<'_>,
    attribute: &Attribute,
    rows: &[Vec<u32>],
    path: &str,
) -> Result<()> {
    let (name, labels) = (&attribute.name, || attribute.levels.iter().map(|level| &level.code));
    let codes: Vec<Code> = labels().map(|code| Code::new(code)).collect();
    let mut is_shown = vec![false; codes.len()];
    let alternatives = attribute.values.iter().zip(rows).zip(context.sample.alternatives());
    for ((values, rows), alternative) in alternatives.filter(|((_, rows), _)| !rows.is_empty()) {
        let Some(values) = values else { continue };
        if let Expr::Text(fixed) = values
            && let Some(level) = labels().position(|code| code == fixed)
        {
            is_shown[level] = true;
            continue;
        }
        let opt_out = format!(
            "if `{alternative}` is \"none of these\", set `opt_out = true` for it under [alternatives]"
        );
        let formula = context.scope.bind(values, path)?;
        if matches!(values, Expr::Name(_)) && rows.iter().all(|&row| formula.cell(row).is_missing()) {
            let error =
                Error::input(format!("`{values}` is empty wherever alternative `{alternative}` is offered"));
            return Err(error.with_help(opt_out));
        }
        if attribute.is_amount() {
            refuse_words(attribute, &formula, rows, context)?;
            continue;
        }
        formula.refuse_respelled(rows)?;
        let cells = Distinct::new(&formula, rows)?.cells();
        for (cell, row) in &cells {
            if let Some(level) = codes.iter().position(|code| code.matches(cell)) {
                is_shown[level] = true;
                continue;
            }
            let (place, found) = (context.sample.table().locate(*row as usize), cell.label());
            let remedy =
                if cells.len() == 1 { opt_out } else { "add it to `levels`, or correct the cell".into() };
            return Err(Error::input(format!(
                "{place}: \"{found}\"{} is no level of `{name}`",
                formula.source()
            ))
            .with_help(format!("its levels are {}; {remedy}", listing(labels())))
            .with_suggestion(&found, labels()));
        }
    }
    let unseen = attribute.levels.iter().zip(is_shown).filter(|(_, is_shown)| !is_shown);
    let unseen: Vec<String> = unseen.map(|(Level { code, .. }, _)| format!("\"{code}\"")).collect();
    if unseen.is_empty() || context.vocabulary.is_some() {
        return Ok(());
    }
    Err(Error::input(format!("`{name}` is never {} in the data", unseen.join(" or ")))
        .with_help("remove such a level from `levels`, or correct its spelling; check `keep` too"))
}

/// Refuses an amount that is all words, which are more likely levels than slips.
fn refuse_words(
    attribute: &Attribute,
    formula: &Formula<'_>,
    rows: &[u32],
    context: &Context<'_>,
) -> Result<()> {
    let is_word = |&row: &u32| formula.cell(row).number.is_nan() && formula.cell(row).text.is_some();
    if !rows.iter().all(is_word) {
        return Ok(());
    }
    let cells = Distinct::new(formula, rows)?.cells();
    let words: Vec<String> = cells.iter().map(|(cell, _)| format!("\"{}\"", cell.label())).collect();
    let place = context.sample.table().locate(rows[0] as usize);
    Err(Error::input(format!("{place}: `{}` holds words, but is declared as an amount", attribute.name))
        .with_help(format!("list its `levels`, the reference first; the data have {}", listing(&words))))
}

/// Refuses the terms of an opt-out that would have no effect under regret, or no meaning without a row of its own.
pub(super) fn check_opt_outs(context: &Context<'_>, description: &Description) -> Result<()> {
    refuse_idle_opt_out(context)?;
    let is_own = |term: &&Term| term.alternative.is_some_and(|own| description.opt_outs.contains(&own));
    for term in description.terms.iter().filter(is_own) {
        let (alternative, origin) = (term.alternative.unwrap_or_default(), &context.spec.data.origin);
        let name = &description.alternatives[alternative];
        if description.compared.iter().any(|own| own == term.attribute()) {
            let product = description.product_name(term.attribute());
            let error = Error::input(format!(
                "regret compares `{product}`, but compares the opt-out `{name}` with nothing"
            ))
            .with_help(
                "give the opt-out a coefficient of its own, or list this one in `linear` under [model]",
            );
            return Err(origin.at_value(error, &term.key));
        }
        if context.sample.rowless() != Some(alternative) || !context.needs(Some(alternative)) {
            continue;
        }
        let in_curve = term
            .curve
            .iter()
            .flat_map(|curve| curve.expression.outermost(&|part| description.is_data_in(curve, part)));
        for data in in_curve.chain([&term.data]) {
            let Some(row) = context.sample.differs_within_a_task(&context.scope.bind(data, &term.key)?)
            else {
                continue;
            };
            let place = context.sample.table().locate(row as usize);
            let error = Error::input(format!(
                "{place}: `{data}` differs within the task, and `{name}` has no row of its own"
            ))
            .with_help("let its utility read only columns of the task or the person, or give it rows");
            return Err(origin.at_value(error, &term.key));
        }
    }
    Ok(())
}

/// Refuses to estimate with an opt-out of which the data show nothing. Most likely it has rows under another code.
fn refuse_idle_opt_out(Context { spec, sample, vocabulary, .. }: &Context<'_>) -> Result<()> {
    let Some((opt_out, chosen)) = sample.rowless().zip(sample.choices()) else { return Ok(()) };
    if vocabulary.is_some() || chosen.contains(&(opt_out as u32)) {
        return Ok(());
    }
    let (name, others) = (&sample.alternatives()[opt_out], sample.alternatives().iter());
    let error =
        Error::input(format!("the opt-out `{name}` has no rows, and no task is without a chosen row"));
    let help = format!(
        "if it is one of {}, give that as its `code`; else remove it",
        listing(others.filter(|own| *own != name))
    );
    Err(spec.data.origin.at_key(error.with_help(help), &format!("alternatives.{name}")))
}
