//! The utility of a product that is not in the data: that of one alternative, over the columns of a table of products.

use std::collections::BTreeMap;

use electio_table::Table;

use crate::analysis::fitted::{Applied, Fitted};
use crate::analysis::inputs::written_out;
use crate::description::{Attribute, Characteristic, Link, Nonlinear, Term};
use crate::error::{Error, Result, listing};
use crate::spec::expression::same_text;
use crate::spec::{Expr, Operator};

/// A column of the table of products that the model reads.
pub(super) struct Feature<'a> {
    /// The attribute that it gives, if it gives one.
    pub attribute: Option<&'a Attribute>,
    /// The data that it stands in for, each with its alternative.
    pub sources: Vec<(usize, Expr)>,
    /// Whether the model compares it with a label, so that it must hold one that the data have.
    pub is_category: bool,
}

/// What an alternative lends to a product.
#[derive(Clone, PartialEq)]
pub(super) struct Template {
    pub terms: Vec<Term>,
    pub links: Vec<Link>,
}

impl Template {
    /// The data and the curves of its terms.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.terms
            .iter()
            .flat_map(|term| term.curve.iter().map(|curve| &curve.expression).chain([&term.data]))
    }

    pub fn has_constant(&self) -> bool {
        self.terms.iter().any(|term| term.is_constant() && term.data.constant() != Some(0.0))
    }
}

/// Rewrites a model's expressions over the columns of the products and of the people.
pub(super) struct Translator<'a> {
    fitted: &'a Fitted<'a>,
    base: &'a Applied,
    products: &'a Table,
    rows: Vec<Vec<u32>>,
    /// The columns of the products in use, by their place in that table.
    pub features: BTreeMap<usize, Feature<'a>>,
    /// The columns of the data that are read from each person.
    pub personal: Vec<String>,
}

/// What the rewritten expressions call the column of the products in this place. No model can spell it.
pub(super) fn feature_name(place: usize) -> String {
    format!("`{place}`")
}

impl<'a> Translator<'a> {
    pub fn new(fitted: &'a Fitted<'a>, base: &'a Applied, products: &'a Table) -> Self {
        let rows = base.sample.rows_by_alternative();
        Self { fitted, base, products, rows, features: BTreeMap::new(), personal: Vec::new() }
    }

    /// The template of one alternative.
    pub fn of(&mut self, alternative: usize) -> Result<Template> {
        let description = self.fitted.description;
        let own =
            description.terms.iter().filter(|term| term.alternative.is_none_or(|own| own == alternative));
        let term = |term: &Term| {
            let data = self.unfixed(term, alternative)?;
            Ok(Term {
                alternative: None,
                coefficients: term.coefficients.clone(),
                data: self.rewrite(&data, None, alternative)?,
                curve: term.curve.as_ref().map(|curve| self.function(curve, alternative)).transpose()?,
                key: String::new(),
            })
        };
        let terms = own.map(term).collect::<Result<_>>()?;
        Ok(Template { terms, links: description.links.get(alternative).cloned().unwrap_or_default() })
    }

    /// The template of a product without a place, if the alternatives differ in nothing but constants, and whether they
    /// differ in those. It has their mean.
    pub fn of_any(&mut self, alternatives: &[usize]) -> Result<(Template, bool)> {
        let (mut templates, mut constants) = (Vec::new(), Vec::new());
        for &alternative in alternatives {
            let mut template = self.of(alternative)?;
            constants.push(template.terms.extract_if(.., |term| term.is_constant()).collect::<Vec<_>>());
            templates.push(template);
        }
        let is_like = |a: &Template, b: &Template| {
            a.links == b.links && a.terms.iter().all(|term| b.terms.contains(term))
        };
        if !templates.iter().all(|own| is_like(own, &templates[0]) && is_like(&templates[0], own)) {
            let names = alternatives.iter().map(|&own| &self.fitted.description.alternatives[own]);
            return Err(Error::input(format!(
                "the alternatives differ in their utilities or nests, and {} does not say which each product is",
                self.products.source()
            ))
            .with_help(format!("add a column `alternative` with one of {}, or name the products so", listing(names))));
        }
        let have_own = constants.iter().any(|own| *own != constants[0]);
        let share = |term: Term| Term {
            data: term.data.times(Expr::Number(1.0 / alternatives.len() as f64)),
            ..term
        };
        let mut template = templates.swap_remove(0);
        template.terms.extend(constants.into_iter().flatten().map(share));
        Ok((template, have_own))
    }

    pub fn function(&mut self, function: &Nonlinear, alternative: usize) -> Result<Nonlinear> {
        let expression = self.rewrite(&function.expression, Some(function), alternative)?;
        Ok(Nonlinear { expression, coefficients: function.coefficients.clone(), key: String::new() })
    }

    /// The model's characteristics, which the people keep whatever the products hold.
    pub fn characteristics(&mut self) -> Result<Vec<Characteristic>> {
        let all = &self.fitted.description.characteristics;
        let rewrite = |own: &Characteristic| {
            let data = written_out(&self.base.spec, &own.data, None);
            for name in data.names() {
                if self.products.position(name)?.is_some_and(|place| self.features.contains_key(&place)) {
                    let source = self.products.source();
                    return Err(Error::input(format!(
                        "{source} has a column `{name}`, which describes people"
                    ))
                    .with_help("remove it; choose people with --keep, or divide them with --by"));
                }
                self.add_personal(name)?;
            }
            Ok(Characteristic { data, key: String::new() })
        };
        all.iter().map(rewrite).collect()
    }

    /// The data of a term, with the products' column in the place of a level or amount that the model file fixes, as
    /// it does for a status quo. Such a number is known only by its place in the attribute's own term.
    fn unfixed(&mut self, term: &Term, alternative: usize) -> Result<Expr> {
        let fixed =
            self.fitted.description.attributes.iter().find(|own| own.owns(term)).and_then(|attribute| {
                let values = written_out(&self.base.spec, attribute.values[alternative].as_ref()?, None);
                values.names().is_empty().then_some((attribute, values))
            });
        let Some((attribute, values)) = fixed else { return Ok(term.data.clone()) };
        let Some(place) = self.place([&attribute.name, &attribute.label])? else {
            return Ok(term.data.clone());
        };
        self.add_feature(place, Some(attribute), (alternative, values), false);
        let column = Expr::name(feature_name(place));
        Ok(term.data.replace(&|part| match part {
            _ if attribute.is_amount() => Some(column.clone()),
            Expr::Binary(Operator::Equal, _, code) => {
                Some(Expr::binary(Operator::Equal, column.clone(), Expr::clone(code)))
            }
            _ => None,
        }))
    }

    fn rewrite(
        &mut self,
        expression: &Expr,
        function: Option<&Nonlinear>,
        alternative: usize,
    ) -> Result<Expr> {
        let (description, spec) = (self.fitted.description, &self.base.spec);
        let mut whole = written_out(spec, expression, None);
        for attribute in &description.attributes {
            let values = attribute.values[alternative].as_ref().map(|own| written_out(spec, own, None));
            let Some(values) = values.filter(|own| !own.names().is_empty()) else { continue };
            // An attribute that is computed from a column of its own name takes that column, in the units of the data.
            let is_computed = !matches!(values, Expr::Name(_));
            if is_computed
                && values.names().iter().any(|name| same_text(&self.stem(name, alternative), &attribute.name))
            {
                continue;
            }
            let place = self.place([&attribute.name, &attribute.label])?;
            let Some(place) = place.filter(|_| whole.find(&|part| *part == values).is_some()) else {
                continue;
            };
            whole = whole.replace(&|part| (*part == values).then(|| Expr::name(feature_name(place))));
            self.add_feature(place, Some(attribute), (alternative, values), false);
        }
        // An attribute may be the column of alternatives itself, as the items of a MaxDiff study are. So it came first.
        whole = self.with_alternative(&whole, alternative);
        let is_data = |name: &&str| {
            !name.starts_with('`')
                && function.is_none_or(|own| description.coefficient_in(own, name).is_none())
        };
        for name in whole.clone().names().into_iter().filter(is_data) {
            let (column, stem) = (Expr::name(name), self.stem(name, alternative));
            let is_values = |own: &&Attribute| {
                own.values[alternative].as_ref().is_some_and(|own| written_out(spec, own, None) == column)
            };
            let attribute = description.attributes.iter().find(is_values);
            let Some(place) = self.place([name, &stem])? else {
                if attribute.is_some() || self.add_personal(name).is_err() {
                    return Err(self.lacks(attribute.map_or(&stem, |own| &own.name)));
                }
                continue;
            };
            let is_compared = |part: &Expr| {
                part.operands().any(|own| *own == column)
                    && part.operands().any(|own| matches!(own, Expr::Text(_)))
            };
            self.add_feature(
                place,
                attribute,
                (alternative, column.clone()),
                whole.find(&is_compared).is_some(),
            );
            whole = whole.with_names(|other| (other == name).then(|| Expr::name(feature_name(place))));
        }
        Ok(whole)
    }

    /// In long data, puts numbers in the place of what reads nothing but the column of alternatives.
    fn with_alternative(&self, expression: &Expr, alternative: usize) -> Expr {
        let (Some(column), Some(&row)) = (&self.base.spec.data.alternative, self.rows[alternative].first())
        else {
            return expression.clone();
        };
        expression.replace(&|part| {
            let names = part.names();
            let is_label = !names.is_empty() && names.iter().all(|name| same_text(name, column));
            let formula = is_label.then(|| self.base.sample.scope().bind(part, "").ok()).flatten()?;
            Some(Expr::number(formula.values(&[row])[0]))
        })
    }

    /// The name of a column without that of its alternative: `price` for `price_2`.
    fn stem(&self, column: &str, alternative: usize) -> String {
        const JOINS: [char; 3] = ['_', '.', ' '];
        let (lower, name) =
            (column.to_lowercase(), self.fitted.description.alternatives[alternative].to_lowercase());
        let stem = lower
            .strip_suffix(&name)
            .or_else(|| lower.strip_prefix(&name))
            .filter(|_| !self.base.spec.data.has_offer_rows());
        stem.map(|own| own.trim_matches(JOINS)).filter(|own| !own.is_empty()).unwrap_or(column).to_owned()
    }

    /// The place in the table of products of the first of two names that it has.
    fn place(&self, [first, second]: [&str; 2]) -> Result<Option<usize>> {
        Ok(self.products.position(first)?.or(self.products.position(second)?))
    }

    fn add_feature(
        &mut self,
        place: usize,
        attribute: Option<&'a Attribute>,
        source: (usize, Expr),
        is_category: bool,
    ) {
        let feature =
            self.features.entry(place).or_insert(Feature { attribute, sources: Vec::new(), is_category });
        feature.is_category |= is_category;
        feature.sources.extend((!feature.sources.contains(&source)).then_some(source));
    }

    fn add_personal(&mut self, name: &str) -> Result<()> {
        if !self.personal.iter().any(|known| known == name) {
            self.base.sample.person_cells(&Expr::name(name))?;
            self.personal.push(name.to_owned());
        }
        Ok(())
    }

    fn lacks(&self, name: &str) -> Error {
        let columns = self.products.names();
        Error::input(format!(
            "{} has no column `{name}`, which the model needs for each product",
            self.products.source()
        ))
        .with_help(format!("add it; the file has {}", listing(columns)))
    }
}
