//! Assigns the terms of the utilities to the columns of the panel.

use std::collections::{BTreeMap, HashMap};

use super::Context;
use super::catalogue::Catalogue;
use super::terms::{Expansion, Factor, Target, Term};
use crate::error::{Problems, Result};
use crate::limits;
use crate::spec::{Expr, Formula, Function};

/// From this many on, constants are quicker without columns.
const MANY_CONSTANTS: usize = 16;

/// The columns of the panel, and the data that add up to each.
#[derive(Default)]
pub(super) struct Layout<'a> {
    /// For each column and then each constant, the coefficients that multiply it.
    pub terms: Vec<Vec<usize>>,
    /// The alternative of each constant that has no column.
    pub constants: Vec<usize>,
    pub parts: Vec<Part<'a>>,
    pub attributes: Vec<Attribute>,
    /// The first of the three columns of each Box-Cox transform, and the coefficient that is its power.
    pub box_cox: Vec<(usize, usize)>,
    /// The attribute of each product of coefficients.
    products: HashMap<Vec<usize>, usize>,
    /// The column of each attribute's plain data, and the first of each of its transforms.
    columns: HashMap<(usize, Option<Transform>), usize>,
    /// The transforms met so far, by attribute, power and target.
    occurrences: HashMap<(usize, usize, Target), usize>,
    size: usize,
}

/// What tells the Box-Cox transforms of one attribute apart.
#[derive(PartialEq, Eq, Hash)]
struct Transform {
    power: usize,
    in_every_alternative: bool,
    occurrence: usize,
}

/// Data that are added to a column, for one alternative or for all.
///
/// The first column of a Box-Cox transform gathers its factor, and the second its logarithm.
pub(super) struct Part<'a> {
    pub alternative: Option<usize>,
    pub column: usize,
    pub formula: Formula<'a>,
}

/// All that one product of coefficients multiplies.
pub(super) struct Attribute {
    pub coefficients: Vec<usize>,
    /// The column of plain data, if it has one.
    pub plain: Option<usize>,
    /// The first column of each of its Box-Cox transforms.
    pub transforms: Vec<usize>,
    /// Whether each alternative's utility has it.
    pub present: Vec<bool>,
    /// Whether it depends on any column of the table.
    pub reads_data: bool,
    /// Its alternative, if it is nothing but a bare coefficient in one utility.
    constant_of: Option<usize>,
}

impl Attribute {
    pub fn columns(&self) -> Vec<usize> {
        self.plain.into_iter().chain(self.transforms.iter().flat_map(|&first| first..first + 3)).collect()
    }
}

impl<'a> Layout<'a> {
    /// Unknown names are added to `problems`, and leave the layout incomplete.
    pub fn new(
        context: &Context<'a>,
        expansions: &[Expansion],
        catalogue: &Catalogue,
        problems: &mut Problems,
    ) -> Result<Self> {
        let mut layout = Self::default();
        for expansion in
            expansions.iter().filter(|expansion| !matches!(expansion.target, Target::Membership(_)))
        {
            for term in &expansion.terms {
                if problems.is_full() {
                    problems.finish()?;
                }
                problems.note(layout.add(context, catalogue, expansion, term));
                limits::TERMS.check(layout.terms.len())?;
                limits::EXPANDED_SIZE.check(layout.size)?;
            }
        }
        layout.arrange(catalogue);
        Ok(layout)
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.terms.len() - self.constants.len()
    }

    /// Puts the terms in the order that a likelihood is quickest on: first those of one fixed coefficient, with the
    /// ones that regret cannot compare leading, and last the Box-Cox transforms. Many constants follow without columns.
    ///
    /// The order must follow from the model alone: analyses use one index for a term in the designs of several samples.
    fn arrange(&mut self, catalogue: &Catalogue) {
        let is_fixed = |attribute: &Attribute| matches!(attribute.coefficients[..], [k] if catalogue.items[k].spec.distribution.is_none());
        let mut ranks = vec![0; self.terms.len()];
        for attribute in &self.attributes {
            let is_shared = attribute.present.iter().filter(|&&is| is).count() > 1;
            let rank = match () {
                () if !attribute.transforms.is_empty() => 3,
                () if !is_fixed(attribute) => 2,
                () => usize::from(is_shared),
            };
            attribute.columns().into_iter().for_each(|column| ranks[column] = rank);
        }
        let fixed = self.attributes.iter().filter(|attribute| is_fixed(attribute));
        let constants: BTreeMap<usize, usize> =
            fixed.filter_map(|own| own.constant_of.zip(own.plain)).collect();
        if constants.len() >= MANY_CONSTANTS {
            constants.iter().for_each(|(alternative, &column)| ranks[column] = 4 + alternative);
            self.parts.retain(|part| ranks[part.column] < 4);
            self.constants = constants.into_keys().collect();
        }
        let mut order: Vec<usize> = (0..ranks.len()).collect();
        order.sort_by_key(|&column| ranks[column]);
        self.terms = order.iter().map(|&column| std::mem::take(&mut self.terms[column])).collect();
        let mut moved = vec![0; order.len()];
        order.iter().enumerate().for_each(|(new, &old)| moved[old] = new);
        let columns = (self.attributes.iter_mut())
            .flat_map(|attribute| attribute.plain.iter_mut().chain(&mut attribute.transforms))
            .chain(self.parts.iter_mut().map(|part| &mut part.column))
            .chain(self.box_cox.iter_mut().map(|(column, _)| column));
        columns.for_each(|column| *column = moved[*column]);
    }

    fn add(
        &mut self,
        context: &Context<'a>,
        catalogue: &Catalogue,
        source: &Expansion,
        term: &Term,
    ) -> Result<()> {
        if term.factors.is_empty() && term.data == Expr::Number(0.0) {
            return Ok(());
        }
        let mut coefficients: Vec<_> = term.factors.iter().map(|&factor| catalogue.item_of(factor)).collect();
        coefficients.sort_unstable();
        let attribute = self.attribute(coefficients, context.sample.alternatives().len());
        let alternative = source.target.alternative();
        let is_bare = term.data == Expr::Number(1.0) && term.box_cox.is_none();
        let own = &mut self.attributes[attribute];
        own.constant_of = alternative.filter(|_| is_bare && own.columns().is_empty());
        match alternative {
            Some(alternative) => self.attributes[attribute].present[alternative] = true,
            None => self.attributes[attribute].present.fill(true),
        }
        let power =
            term.box_cox.as_ref().map(|&(_, declared)| catalogue.item_of(Factor { declared, level: 0 }));
        let column = self.column(attribute, power, source.target);
        if !context.needs(source.target) {
            return Ok(());
        }
        // With a power of 0 the transform is ln x, and 0 where x is 0.
        let log = |(x, _): &(Expr, usize)| Expr::Call(Function::BoxCox, vec![x.clone(), Expr::Number(0.0)]);
        let log = term.box_cox.as_ref().map(log);
        for (column, data) in (column..).zip([&term.data].into_iter().chain(&log)) {
            let formula = context.scope.bind(data, &source.path)?;
            self.size += formula.size();
            self.attributes[attribute].reads_data |= formula.reads_data();
            self.parts.push(Part { alternative, column, formula });
        }
        Ok(())
    }

    fn attribute(&mut self, coefficients: Vec<usize>, alternatives: usize) -> usize {
        *self.products.entry(coefficients).or_insert_with_key(|coefficients| {
            let (coefficients, present) = (coefficients.clone(), vec![false; alternatives]);
            self.attributes.push(Attribute {
                coefficients,
                plain: None,
                transforms: Vec::new(),
                present,
                reads_data: false,
                constant_of: None,
            });
            self.attributes.len() - 1
        })
    }

    /// Plain terms add up in one column, but an alternative can put only one x in a transform's columns.
    fn column(&mut self, index: usize, power: Option<usize>, target: Target) -> usize {
        let transform = power.map(|power| {
            let count = self.occurrences.entry((index, power, target)).or_default();
            *count += 1;
            Transform { power, in_every_alternative: target == Target::EveryAlternative, occurrence: *count }
        });
        *self.columns.entry((index, transform)).or_insert_with(|| {
            let (attribute, column) = (&mut self.attributes[index], self.terms.len());
            let product = &attribute.coefficients[..];
            self.terms.push(product.to_vec());
            if let Some(power) = power {
                self.terms.extend([[product, &[power]].concat(), [product, &[power, power]].concat()]);
                self.box_cox.push((column, power));
                attribute.transforms.push(column);
            } else {
                attribute.plain = Some(column);
            }
            column
        })
    }
}
