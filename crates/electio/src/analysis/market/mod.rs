//! A market simulator: the shares of products that a user types, over the people of a sample.
//!
//! `templates` gives each product a utility, `products` and `sweep` read what was typed, `shelf` makes a design of it
//! all, and `shares` evaluates that.

mod products;
mod shares;
mod shelf;
mod sweep;
mod templates;

use std::sync::Arc;

use electio_table::Table;

use self::products::{Domain, Product, column_like};
use self::shares::{Cell, Simulator};
use self::shelf::{Kind, Shelf};
use self::sweep::Plan;
use self::templates::{Translator, feature_name};
use super::fitted::{Applied, Fitted};
use super::inputs::{Inputs, contains};
use super::named;
use super::predict::{Forecast, Market, MarketCase, Prediction, Sweep};
use super::range::Range;
use crate::description::find_alternative;
use crate::design::Groups;
use crate::error::{Error, Result, listing};
use crate::fit::{Fit, Quantity};
use crate::limits;
use crate::spec::Expr;

/// How to simulate a market.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MarketOptions {
    /// The rows whose people to use, in place of the model's own `keep`.
    pub keep: Option<String>,
    /// The opt-outs to leave out.
    pub withdraw: Vec<String>,
    /// Whether each person's coefficients are those given their own choices, and not those of people like them.
    pub conditional: bool,
    /// Whether a person takes the product that they like best, and not each with its probability.
    pub first_choice: bool,
    /// A column or expression that divides the people into groups.
    pub by: Option<String>,
    /// A column of the products to vary: `price`, `price=1..3` or `price=1,2,4`.
    pub sweep: Option<String>,
    /// The product to vary it in; else the first.
    pub of: Option<String>,
    /// The draws for each person, if not the default.
    pub draws: Option<usize>,
    /// Whether to leave out the intervals.
    pub shares_only: bool,
}

/// Predicts the shares of `products`, which has a row for each and a column for each attribute, among the people of `table`.
///
/// # Errors
/// As for [`predict`](super::predict), and if the products lack a column or hold a value that the model cannot take.
pub fn market(fit: &Fit, table: &Table, products: &Table, options: &MarketOptions) -> Result<Prediction> {
    let fitted = Fitted::new(fit)?;
    fitted.draws(options.draws)?;
    let base = fitted.on(table, options.keep.as_deref())?;
    if options.conditional {
        base.require_choices("a conditional prediction")?;
    }
    let (sample, mut notes) = (&base.sample, base.notes.clone());
    let (shelf, plan) = stock(&fitted, &base, products, options, &mut notes)?;
    let groups = options
        .by
        .as_ref()
        .map(|by| Groups::new(&sample.person_cells(&sample.expression(by)?)?))
        .transpose()?;
    let closed = shelf.closed(&fitted, &base);
    if let Some(by) = options.by.as_ref().filter(|_| !options.conditional) {
        notes.extend(check_groups(&fitted, &base, &shelf, &closed, by)?);
    }
    let lacking = closed.iter().filter(|own| !own.is_empty()).count();
    notes.extend((lacking > 0).then(|| {
        format!("{lacking} people are not offered an alternative that was never available to them.")
    }));
    let each =
        || sample.weights().iter().enumerate().map(|(person, &weight)| Kind { person, weight }).collect();
    let kinds = if options.conditional { each() } else { shelf.kinds(sample, groups.as_ref(), &closed)? };

    let parts = parts(&kinds, groups.as_ref(), sample.weights());
    let cases = || (0..shelf.markets.len()).flat_map(|market| parts.iter().map(move |part| (market, part)));
    let cells = cases().flat_map(|(market, part)| {
        shelf.markets[market].iter().map(move |&item| Cell { market, item, kinds: part.kinds.clone() })
    });
    let design = shelf.design(&fitted, sample, &kinds, &closed)?;
    let (shares, draws) =
        Simulator { fitted: &fitted, base: &base, design, cells: cells.collect(), kinds, options }.run();
    if !shares.iter().all(|share| share.estimate.is_finite()) {
        return Err(Error::input("the shares are not finite")
            .with_help("check the products for values that a function cannot take"));
    }

    let names: Vec<String> = shelf.markets[0].iter().map(|&item| shelf.items[item].name.clone()).collect();
    let case = |((market, part), shares): ((usize, &Part), &[Quantity])| MarketCase {
        value: market
            .checked_sub(1)
            .zip(plan.as_ref())
            .map(|(version, plan)| plan.versions[version].0.clone()),
        group: part.label.clone(),
        persons: part.persons,
        shares: named(&names, shares.iter().map(|share| share.estimate)),
        alternatives: names
            .iter()
            .zip(shares)
            .map(|(name, share)| Forecast::of(name, share.within(Range::SHARE)))
            .collect(),
    };
    let mut cases: Vec<MarketCase> = cases().zip(shares.chunks(names.len())).map(case).collect();
    let (swept, overall) = (cases.split_off(parts.len()), cases.remove(0));
    let sweep = plan.map(|plan| Sweep {
        column: products.names()[plan.column].clone(),
        product: names[plan.product].clone(),
        is_amount: plan.is_amount,
        points: swept,
    });
    if !fitted.description.compared.is_empty() && fitted.description.opt_outs.len() > options.withdraw.len() {
        notes.push("Regret compares products with each other alone, so making all of them better takes nothing from an opt-out.".into());
    }
    Ok(Prediction {
        outcomes: Vec::new(),
        shares: overall.shares,
        alternatives: overall.alternatives,
        tasks: sample.persons(),
        persons: sample.persons(),
        score: None,
        scenario: None,
        surplus: None,
        conditional: options.conditional,
        draws: fit.mixed.then_some(draws),
        market: Some(Market {
            first_choice: options.first_choice,
            by: options.by.clone(),
            groups: cases,
            sweep,
        }),
        notes,
        probabilities: None,
    })
}

/// Groups differ only through what the model reads of people. Refuses them if that is nothing, since equal shares would
/// pass for a finding, and gives a note if it is other columns alone.
fn check_groups(
    fitted: &Fitted,
    base: &Applied,
    shelf: &Shelf,
    closed: &[Vec<usize>],
    by: &str,
) -> Result<Option<String>> {
    let columns = Inputs::new(&base.spec, true).with([base.sample.expression(by)?]).columns;
    let varies = fitted.description.is_mixed() || fitted.description.classes.len() > 1;
    let help = if varies {
        "add --conditional, which takes each person's part-worths from their own choices"
    } else {
        "give attributes `covariates` or a `distribution`, and estimate again"
    };
    if shelf.personal.is_empty() && closed.iter().all(Vec::is_empty) {
        let message =
            format!("the model reads nothing about people, so it gives the same shares whatever `{by}` is");
        return Err(Error::input(message).with_help(help));
    }
    let is_read = columns.iter().any(|column| contains(&shelf.personal, column));
    Ok((!is_read).then(|| format!("The model does not read `{by}`, so the groups differ only through other columns. For more, {help}.")))
}

/// Reads the products, and adds the opt-outs and the versions of a sweep.
fn stock(
    fitted: &Fitted,
    base: &Applied,
    table: &Table,
    options: &MarketOptions,
    notes: &mut Vec<String>,
) -> Result<(Shelf, Option<Plan>)> {
    let (description, mut translator) = (fitted.description, Translator::new(fitted, base, table));
    let (rows, mut items): (Vec<usize>, Vec<Product>) =
        products::read(&mut translator, table, description, notes)?.into_iter().unzip();
    let first =
        (0..description.alternatives.len()).find(|own| !description.opt_outs.contains(own)).unwrap_or(0);
    let scale = description.scale.as_ref().map(|own| translator.function(own, first)).transpose()?;
    let opt_outs = offered_opt_outs(fitted, &options.withdraw)?;
    let opt_outs =
        opt_outs.into_iter().map(|own| Ok((own, translator.of(own)?))).collect::<Result<Vec<_>>>()?;
    let characteristics = translator.characteristics()?;
    let unused = products::unused(table, &translator, &items);
    notes.extend((!unused.is_empty()).then(|| {
        format!(
            "The model does not read {} of the products.",
            listing(unused.iter().map(|own| format!("`{own}`")))
        )
    }));

    let domain = |(&place, feature): (&usize, _)| Ok((place, Domain::of(feature, base)?));
    let domains = translator.features.iter().map(domain).collect::<Result<Vec<_>>>()?;
    // A column that an opt-out or the scale reads describes the whole market.
    let common: Vec<&str> = (opt_outs.iter().flat_map(|(_, own)| own.expressions()))
        .chain(scale.iter().map(|own| &own.expression))
        .flat_map(Expr::names)
        .collect();
    for (place, domain) in &domains {
        let (name, header) = (feature_name(*place), &table.names()[*place]);
        let is_common = common.contains(&name.as_str());
        for (item, &row) in items.iter_mut().zip(&rows) {
            let is_read =
                is_common || item.template.expressions().any(|own| own.names().contains(&name.as_str()));
            let cell = is_read.then(|| domain.cell(header, item.cells[*place].as_deref(), notes));
            item.cells[*place] = cell.transpose().map_err(|error| error.with_place(table.locate(row)))?;
        }
        let other = items.iter().position(|own| is_common && own.cells[*place] != items[0].cells[*place]);
        if let Some(other) = other {
            return Err(Error::input(format!(
                "the products differ in `{header}`, which describes the whole market"
            ))
            .with_place(table.locate(rows[other]))
            .with_help("give them all the same value; --sweep varies it"));
        }
    }
    let plan = options
        .sweep
        .as_ref()
        .map(|text| sweep::plan(text, options.of.as_deref(), (table, &items), &domains, notes))
        .transpose()?;
    if options.of.is_some() && plan.is_none() {
        return Err(Error::input("a product is named, but nothing to vary in it")
            .with_help("add a sweep, such as --sweep price"));
    }
    for (own, template) in &opt_outs {
        let (name, cells) = (description.alternatives[*own].clone(), items[0].cells.clone());
        items.push(Product { name, alternative: Some(*own), template: template.clone(), cells });
    }
    if items.len() < 2 {
        return Err(Error::input("one product has the whole market, since there is no opt-out")
            .with_help("add a rival, or today's choice"));
    }

    let mut markets = vec![Vec::from_iter(0..items.len())];
    if let Some(plan) = &plan {
        let mut changed = vec![plan.product];
        if common.contains(&feature_name(plan.column).as_str()) {
            limits::PRODUCTS.check(items.len() * plan.versions.len())?;
            changed.clone_from(&markets[0]);
            let header = &table.names()[plan.column];
            notes.push(format!(
                "`{header}` describes the whole market, so the sweep changes it for every product."
            ));
        }
        for (_, cell) in &plan.versions {
            let mut market = markets[0].clone();
            for &item in &changed {
                let mut version = items[item].clone();
                version.cells[plan.column] = Some(cell.clone());
                market[item] = items.len();
                items.push(version);
            }
            markets.push(market);
        }
    }
    let column = |(&place, feature): (&usize, _)| {
        let cells: Vec<Option<&str>> = items.iter().map(|item| item.cells[place].as_deref()).collect();
        (feature_name(place), column_like(feature, base, &cells))
    };
    let columns = translator.features.iter().map(column).collect();
    Ok((Shelf { items, markets, columns, personal: translator.personal, scale, characteristics }, plan))
}

fn offered_opt_outs(Fitted { description, .. }: &Fitted, withdrawn: &[String]) -> Result<Vec<usize>> {
    let mut offered = description.opt_outs.clone();
    for name in withdrawn {
        let found = find_alternative(name, &description.alternatives)
            .ok()
            .filter(|own| description.opt_outs.contains(own));
        let found = found.ok_or_else(|| {
            Error::input(format!("`{name}` is not an opt-out of the model"))
                .with_help("to withdraw a product, take its row out of the table")
        })?;
        offered.retain(|own| *own != found);
    }
    Ok(offered)
}

/// Everyone, or one group.
struct Part {
    label: Option<String>,
    persons: usize,
    kinds: Arc<[usize]>,
}

/// Everyone, then each group that has any weight, and last those without a group.
fn parts(kinds: &[Kind], groups: Option<&Groups>, weights: &[f64]) -> Vec<Part> {
    let everyone = Part { label: None, persons: weights.len(), kinds: (0..kinds.len()).collect() };
    let Some(Groups { labels, of_cell }) = groups else { return vec![everyone] };
    let part = |group: Option<usize>| Part {
        label: Some(group.map_or("(empty)", |own| &labels[own]).to_owned()),
        persons: of_cell.iter().filter(|own| **own == group).count(),
        kinds: (0..kinds.len())
            .filter(|&kind| of_cell[kinds[kind].person] == group && kinds[kind].weight > 0.0)
            .collect(),
    };
    let groups = (0..labels.len()).map(Some).chain([None]).map(part).filter(|part| !part.kinds.is_empty());
    [everyone].into_iter().chain(groups).collect()
}
