//! Finds in the data the levels of each coefficient that multiplies `dummies()`, `effects()` or `piecewise()`.

use std::collections::BTreeMap;

use super::categories::{Distinct, categories};
use super::context::Context;
use crate::description::Levels;
use crate::description::expansion::{Coding, Expansion, Expansions, Target};
use crate::error::{Error, Result, listing};
use crate::limits;
use crate::spec::expression::Code;
use crate::spec::{Cell, Scope};

/// The levels but the base: those of an earlier fit, or else those that occur.
pub(super) fn levels(context: &Context<'_>, expansions: &Expansions) -> Result<Levels> {
    let mut levels = Levels::new();
    for (declared, usage) in usages(context, &expansions.all)? {
        let name = &context.spec.declaration(declared).name;
        let found =
            match (&usage.coding, context.vocabulary.and_then(|vocabulary| vocabulary.levels.get(name))) {
                (Coding::Pieces(knots), _) => {
                    Ok((1..=knots.len() + 1).map(|piece| piece.to_string()).collect())
                }
                (Coding::Categories { base }, Some(known)) => {
                    usage.check_known(base, known, context).map(|()| known.clone())
                }
                (Coding::Categories { base }, None) => usage.levels(base),
            };
        levels.insert(
            name.clone(),
            found.map_err(|error| context.spec.data.origin.at_value(error, &usage.path))?,
        );
    }
    context.readings.iter().for_each(|readings| readings.add_levels(context.vocabulary, &mut levels));
    Ok(levels)
}

/// The rows on which an expression counts, and the scope that they belong to; `None` if these data need not have it.
fn rows_of<'a>(context: &Context<'a>, target: Target) -> Option<(Vec<u32>, Scope<'a>)> {
    if let (Target::Outcome(index, _), Some(readings)) = (target, context.readings) {
        return Some((readings.all[index].as_ref()?.telling_rows(), readings.scope));
    }
    context
        .needs(target.alternative())
        .then(|| (context.sample.rows_offering(target.alternative()), context.scope))
}

/// The categories that one coefficient meets.
struct Usage<'a> {
    column: String,
    coding: Coding,
    path: String,
    cells: Vec<(Cell<'a>, u32)>,
}

fn usages<'a>(context: &Context<'a>, expansions: &[Expansion]) -> Result<BTreeMap<usize, Usage<'a>>> {
    let mut usages = BTreeMap::new();
    for Expansion { target, path, products } in expansions {
        for term in products {
            let Some((split, owner)) = term.split.as_ref().and_then(|d| Some((d, d.owner?))) else {
                continue;
            };
            let declared = term.factors[owner].declared;
            let usage = usages.entry(declared).or_insert_with(|| {
                let column = split.column.to_string();
                Usage { column, coding: split.coding.clone(), path: path.clone(), cells: Vec::new() }
            });
            let is_alike = match (&usage.coding, &split.coding) {
                (Coding::Categories { base: a }, Coding::Categories { base: b }) => {
                    Code::new(a).matches(&Code::new(b).cell())
                }
                (Coding::Pieces(a), Coding::Pieces(b)) => a.len() == b.len(),
                _ => false,
            };
            if !is_alike {
                let name = &context.spec.declaration(declared).name;
                let error = Error::input(format!(
                    "`{name}` multiplies dummies with different bases, or different numbers of pieces"
                ));
                return Err(context
                    .spec
                    .data
                    .origin
                    .at_value(error.with_help("make them alike, or use two coefficients"), path));
            }
            if matches!(split.coding, Coding::Categories { .. })
                && let Some((rows, scope)) = rows_of(context, *target)
            {
                let column = scope.bind(&split.column, path)?;
                column.refuse_respelled(&rows)?;
                usage.cells.extend(Distinct::new(&column, &rows)?.cells());
            }
        }
    }
    Ok(usages)
}

impl Usage<'_> {
    fn levels(&self, label: &str) -> Result<Vec<String>> {
        let (column, base) = (&self.column, Code::new(label));
        let (bases, others): (Vec<_>, Vec<_>) =
            self.cells.iter().map(|(cell, _)| *cell).partition(|c| base.matches(c));
        let levels = categories(others);
        limits::PARAMETERS.check(levels.len())?;
        if bases.is_empty() {
            return Err(Error::input(format!("the base \"{label}\" does not occur in `{column}`"))
                .with_help(format!("its categories are {}", listing(&levels)))
                .with_suggestion(label, &levels));
        }
        if levels.is_empty() {
            return Err(
                Error::input(format!("`{column}` has no category but the base")).with_help("remove the term")
            );
        }
        Ok(levels)
    }

    fn check_known(&self, base: &String, levels: &[String], context: &Context<'_>) -> Result<()> {
        let names = || std::iter::once(base).chain(levels);
        let known: Vec<_> = names().map(|level| Code::new(level)).collect();
        let unseen = self.cells.iter().find(|(cell, _)| !known.iter().any(|code| code.matches(cell)));
        let Some((cell, row)) = unseen else { return Ok(()) };
        let (place, label) = (context.sample.table().locate(*row as usize), cell.label());
        Err(Error::input(format!(
            "{place}: `{}` is \"{label}\", a category that the fit has not seen",
            self.column
        ))
        .with_help(format!("the fit knows {}; recode such rows or drop them with `keep`", listing(names())))
        .with_suggestion(&label, names()))
    }
}
