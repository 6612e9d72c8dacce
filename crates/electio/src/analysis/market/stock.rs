//! Fills the shelf: the products that were typed, the opt-outs, and the versions of a sweep.

use electio_table::Table;

use super::products::{self, Domain, Product, column_like};
use super::shelf::Shelf;
use super::sweep::{self, Plan};
use super::templates::{Translator, feature_name};
use crate::analysis::fitted::{Applied, Fitted};
use crate::description::find_alternative;
use crate::error::{Error, Result, listing};
use crate::limits;
use crate::spec::Expr;

/// What is to be on offer.
pub(super) struct Order<'a> {
    pub products: &'a Table,
    pub withdrawn: &'a [String],
    /// The text of a sweep, and the product that it changes.
    pub sweep: Option<&'a str>,
    pub of: Option<&'a str>,
}

/// The shelf, and the plan of any sweep.
pub(super) fn stock(
    fitted: &Fitted,
    base: &Applied,
    order: Order,
    notes: &mut Vec<String>,
) -> Result<(Shelf, Option<Plan>)> {
    let (description, table) = (fitted.description, order.products);
    let mut translator = Translator::new(fitted, base, table);
    let (rows, mut items): (Vec<usize>, Vec<Product>) =
        products::read(&mut translator, table, description, notes)?.into_iter().unzip();
    let first =
        (0..description.alternatives.len()).find(|own| !description.opt_outs.contains(own)).unwrap_or(0);
    let scale = description.scale.as_ref().map(|own| translator.function(own, first)).transpose()?;
    let opt_outs = offered_opt_outs(fitted, order.withdrawn)?;
    let opt_outs =
        opt_outs.into_iter().map(|own| Ok((own, translator.of(own)?))).collect::<Result<Vec<_>>>()?;
    let characteristics = translator.characteristics()?;
    let unused = products::unused(table, &translator, &items);
    if !unused.is_empty() {
        let unused = listing(unused.iter().map(|own| format!("`{own}`")));
        notes.push(format!("The model does not read {unused} of the products."));
    }

    let domain = |(&place, feature): (&usize, _)| Ok((place, Domain::of(feature, base)?));
    let domains = translator.features.iter().map(domain).collect::<Result<Vec<_>>>()?;
    // A column that an opt-out or the scale reads describes the whole market.
    let common: Vec<&str> = (opt_outs.iter().flat_map(|(_, own)| own.expressions()))
        .chain(scale.iter().map(|own| &own.expression))
        .flat_map(Expr::names)
        .collect();
    let is_common = |place: usize| common.contains(&feature_name(place).as_str());
    for (place, domain) in &domains {
        read_column((table, &rows), (*place, domain), is_common(*place), &mut items, notes)?;
    }
    let plan =
        order.sweep.map(|text| sweep::plan(text, order.of, (table, &items), &domains, notes)).transpose()?;
    if order.of.is_some() && plan.is_none() {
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
        if is_common(plan.column) {
            limits::PRODUCTS.check(items.len() * plan.versions.len())?;
            let header = &table.names()[plan.column];
            notes.push(format!(
                "`{header}` describes the whole market, so the sweep changes it for every product."
            ));
        }
        markets.extend(swept_markets(plan, is_common(plan.column), &mut items));
    }
    let column = |(&place, feature): (&usize, _)| {
        let cells: Vec<Option<&str>> = items.iter().map(|item| item.cells[place].as_deref()).collect();
        (feature_name(place), column_like(feature, base, &cells))
    };
    let columns = translator.features.iter().map(column).collect();
    Ok((Shelf { items, markets, columns, personal: translator.personal, scale, characteristics }, plan))
}

/// Turns the products' cells in one column into those that the data would have. `rows` are theirs in the table.
fn read_column(
    (table, rows): (&Table, &[usize]),
    (place, domain): (usize, &Domain),
    is_common: bool,
    items: &mut [Product],
    notes: &mut Vec<String>,
) -> Result<()> {
    let (name, header) = (feature_name(place), &table.names()[place]);
    for (item, &row) in items.iter_mut().zip(rows) {
        let is_read =
            is_common || item.template.expressions().any(|own| own.names().contains(&name.as_str()));
        let cell = is_read.then(|| domain.cell(header, item.cells[place].as_deref(), notes));
        item.cells[place] = cell.transpose().map_err(|error| error.with_place(table.locate(row)))?;
    }
    match items.iter().position(|own| is_common && own.cells[place] != items[0].cells[place]) {
        Some(other) => {
            Err(Error::input(format!("the products differ in `{header}`, which describes the whole market"))
                .with_place(table.locate(rows[other]))
                .with_help("give them all the same value; --sweep varies it"))
        }
        None => Ok(()),
    }
}

/// The items of the market at each value of a sweep. The versions that it makes are added to `items`.
fn swept_markets(plan: &Plan, changes_all: bool, items: &mut Vec<Product>) -> Vec<Vec<usize>> {
    let count = items.len();
    let market = |(_, cell): &(String, String)| {
        let offer = |item: usize| {
            if !changes_all && item != plan.product {
                return item;
            }
            let mut version = items[item].clone();
            version.cells[plan.column] = Some(cell.clone());
            items.push(version);
            items.len() - 1
        };
        (0..count).map(offer).collect()
    };
    plan.versions.iter().map(market).collect()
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
