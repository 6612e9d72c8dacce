//! A table of products as people type it: their names, the alternatives that they stand for, and their cells.

use electio_table::{Column, Table};

use super::templates::{Feature, Template, Translator};
use crate::analysis::fitted::Applied;
use crate::analysis::range::widened;
use crate::analysis::scenario::with_labels;
use crate::description::{Description, find_alternative};
use crate::design::categories_on;
use crate::error::{Error, Result, listing};
use crate::limits;
use crate::spec::expression::{Code, as_number, number_text, same_text};
use crate::spec::{Expr, Scope, level_named};
use crate::text::significant;

/// The headers of a column of names, and that of the column of alternatives.
const NAMES: [&str; 2] = ["name", "product"];
const ALTERNATIVE: &str = "alternative";

/// One thing on offer: a product, a version of it in a sweep, or an opt-out.
#[derive(Clone)]
pub(super) struct Product {
    pub name: String,
    /// The alternative of the model that it is, if it is said to be one.
    pub alternative: Option<usize>,
    pub template: Template,
    /// Its cell in each column of the table, as the data would have it. Those that nothing reads are empty.
    pub cells: Vec<Option<String>>,
}

/// The products of a table, each with its row. A row that names an opt-out is none, since opt-outs are offered anyway.
pub(super) fn read(
    translator: &mut Translator,
    table: &Table,
    description: &Description,
    notes: &mut Vec<String>,
) -> Result<Vec<(usize, Product)>> {
    limits::PRODUCTS.check(table.rows())?;
    let is_attribute = |header: &str| {
        description.attributes.iter().any(|own| same_text(&own.name, header) || same_text(&own.label, header))
    };
    let header = |name: &str| Ok::<_, Error>(table.column(name)?.filter(|_| !is_attribute(name)));
    let (names, places) = (
        header(NAMES[0])?.or(header(NAMES[1])?).or_else(|| first_words(table, &is_attribute)),
        header(ALTERNATIVE)?,
    );
    let others: Vec<usize> =
        (0..description.alternatives.len()).filter(|own| !description.opt_outs.contains(own)).collect();
    let (mut products, mut unplaced) = (Vec::<(usize, Product)>::new(), None);
    for row in 0..table.rows() {
        let text =
            |column: Option<&Column>| column.filter(|own| !own.is_missing(row)).map(|own| own.label(row));
        let locate = |error: Error| error.with_place(table.locate(row));
        let stated = text(places)
            .map(|own| find_alternative(&own, &description.alternatives))
            .transpose()
            .map_err(locate)?;
        // A number is no label of an alternative, but the product's place in the list.
        let named = text(names).filter(|own| as_number(own).is_none());
        let alternative = stated.or_else(|| find_alternative(&named?, &description.alternatives).ok());
        if let Some(opt_out) = alternative.filter(|own| description.opt_outs.contains(own)) {
            let is_filled = |header: &&String| {
                let column = table.column(header).ok().flatten();
                text(column) != text(names) && text(column).is_some_and(|own| as_number(&own) != Some(0.0))
            };
            if let Some(header) = table.names().iter().find(is_filled).filter(|_| stated.is_none()) {
                let name = &description.alternatives[opt_out];
                let error =
                    Error::input(format!("`{name}` is the opt-out, but this row fills in its `{header}`"));
                return Err(locate(
                    error.with_help("rename the product, or remove the row: opt-outs are offered anyway"),
                ));
            }
            continue;
        }
        let name = text(names).or(text(places)).unwrap_or_else(|| format!("product {}", products.len() + 1));
        if products.iter().any(|(_, own)| same_text(&own.name, &name))
            || description.opt_outs.iter().any(|&own| same_text(&description.alternatives[own], &name))
        {
            return Err(locate(
                Error::input(format!("two products are named \"{name}\""))
                    .with_help("give each a name of its own, in a column `name`"),
            ));
        }
        let template = match (alternative, &mut unplaced) {
            (Some(own), _) => translator.of(own)?,
            (None, Some((known, _))) => Template::clone(known),
            (None, None) => unplaced.insert(translator.of_any(&others)?).0.clone(),
        };
        if stated.is_none() && alternative.is_some() && template.has_constant() {
            notes
                .push(format!("\"{name}\" is named as an alternative, and has that alternative's constant."));
        }
        let cells = table.names().iter().map(|header| text(table.column(header).ok().flatten())).collect();
        products.push((row, Product { name, alternative, template, cells }));
    }
    if let Some((_, true)) = unplaced {
        notes.push("The alternatives have constants, and a product has their mean unless a column `alternative` names one.".into());
    }
    if products.is_empty() {
        return Err(Error::input(format!("{} has no products", table.source()))
            .with_help("write a row for each, under a header"));
    }
    Ok(products)
}

/// The first column, if it is words that all differ and no attribute.
fn first_words<'a>(table: &'a Table, is_attribute: &dyn Fn(&str) -> bool) -> Option<&'a Column> {
    let header = table.names().first().filter(|header| !is_attribute(header))?;
    let column = table.column(header).ok()??;
    let is_new = |row: usize| {
        column.numbers()[row].is_nan() && (0..row).all(|other| column.text(other) != column.text(row))
    };
    (0..table.rows()).all(is_new).then_some(column)
}

/// The headers that neither name the products nor enter the model.
pub(super) fn unused<'a>(table: &'a Table, translator: &Translator, products: &[Product]) -> Vec<&'a String> {
    let is_used = |place: usize, header: &str| {
        let gives_names = products.iter().all(|own| own.cells[place].as_ref() == Some(&own.name));
        translator.features.contains_key(&place)
            || gives_names
            || NAMES.iter().chain([&ALTERNATIVE]).any(|own| same_text(own, header))
    };
    table
        .names()
        .iter()
        .enumerate()
        .filter(|(place, header)| !is_used(*place, header))
        .map(|(_, header)| header)
        .collect()
}

/// The values that the data have in the place of one column of the products.
pub(super) enum Domain {
    /// The label and the code of each.
    Levels(Vec<(String, String)>),
    /// The least and the greatest.
    Amounts([f64; 2]),
}

impl Domain {
    pub fn of(feature: &Feature, Applied { sample, .. }: &Applied) -> Result<Self> {
        if let Some(attribute) = feature.attribute.filter(|own| !own.is_amount()) {
            return Ok(Self::Levels(
                attribute.levels.iter().map(|own| (own.label.clone(), own.code.clone())).collect(),
            ));
        }
        // The sources are written out, so a variable that hides its column must not be applied again.
        let (data, rows) = (Default::default(), sample.rows_by_alternative());
        let (mut labels, mut range) = (Vec::new(), [f64::INFINITY, f64::NEG_INFINITY]);
        for (alternative, source) in &feature.sources {
            let formula = Scope::new(sample.table(), &data).bind(source, "")?;
            if feature.is_category {
                labels.extend(categories_on(&formula, &rows[*alternative])?);
            }
            range = formula.values(&rows[*alternative]).into_iter().fold(range, widened);
        }
        let mut levels = Vec::<(String, String)>::new();
        labels.into_iter().for_each(|label| {
            levels.extend(levels.iter().all(|own| own.0 != label).then(|| (label.clone(), label)))
        });
        Ok(if feature.is_category { Self::Levels(levels) } else { Self::Amounts(range) })
    }

    /// What a typed cell under `header` would be in the data. An amount beyond those of the study gets a note.
    pub fn cell(&self, header: &str, text: Option<&str>, notes: &mut Vec<String>) -> Result<String> {
        let Some(text) = text else {
            return Err(Error::input(format!("`{header}` is empty"))
                .with_help("give each product a value in every column that it needs"));
        };
        match self {
            Self::Levels(levels) => {
                let found = level_named(levels.iter().map(|(label, code)| (&**code, &**label)), text);
                let labels = || levels.iter().map(|(label, _)| label);
                found.map(|level| levels[level].1.clone()).ok_or_else(|| {
                    Error::input(format!("\"{text}\" is no level of `{header}`"))
                        .with_help(format!("its levels are {}", listing(labels())))
                        .with_suggestion(text, labels())
                })
            }
            &Self::Amounts([least, most]) => {
                let number = Some(Code::new(text).cell().number).filter(|own| own.is_finite());
                let number = number.ok_or_else(|| {
                    Error::input(format!("`{header}` is \"{text}\", which is not a number"))
                        .with_help("write it without a unit, as the data have it")
                })?;
                let [from, to] = [least, most].map(significant);
                let note = format!(
                    "Warning: `{header}` goes beyond the study's range, {from} to {to}. Check its units; such shares are extrapolated."
                );
                notes.extend((!(least..=most).contains(&number) && !notes.contains(&note)).then_some(note));
                Ok(number_text(number))
            }
        }
    }
}

/// A column of these cells. If the data have numbers with labels there, it has both as they do.
pub(super) fn column_like(feature: &Feature, base: &Applied, cells: &[Option<&str>]) -> Column {
    // Nothing reads the empty cells, so any value will do there.
    let any = cells.iter().find_map(|cell| *cell);
    let plain = Column::from_text(cells.iter().map(|cell| cell.or(any)));
    let source = |(_, source): &(usize, Expr)| {
        let Expr::Name(name) = source else { return None };
        with_labels(base.sample.table().column(name).ok()??, &plain)
    };
    feature.sources.iter().find_map(source).unwrap_or(plain)
}
