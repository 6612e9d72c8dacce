//! Assigns the terms of the utilities to the columns of the panel.

use std::collections::{BTreeMap, HashMap};

use super::context::Context;
use crate::description::{Description, Term};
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
    pub multiplicands: Vec<Multiplicand>,
    /// The first of the three columns of each Box-Cox transform, and the coefficient that is its power.
    pub box_cox: Vec<(usize, usize)>,
    /// The multiplicand of each product of coefficients.
    products: HashMap<Vec<usize>, usize>,
    /// The column of each multiplicand's plain data, and the first of each of its transforms.
    columns: HashMap<(usize, Option<Transform>), usize>,
    /// The transforms met so far, by multiplicand, power and alternative.
    occurrences: HashMap<(usize, usize, Option<usize>), usize>,
    size: usize,
}

/// What tells the Box-Cox transforms of one multiplicand apart.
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
pub(super) struct Multiplicand {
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

impl Multiplicand {
    pub fn columns(&self) -> Vec<usize> {
        self.plain.into_iter().chain(self.transforms.iter().flat_map(|&first| first..first + 3)).collect()
    }
}

impl<'a> Layout<'a> {
    /// Unknown names are added to `problems`, and leave the layout incomplete.
    pub fn new(context: &Context<'a>, description: &Description, problems: &mut Problems) -> Result<Self> {
        let mut layout = Self::default();
        for term in &description.terms {
            if problems.is_full() {
                problems.finish()?;
            }
            problems.note(layout.add(context, term));
            limits::TERMS.check(layout.terms.len())?;
            limits::EXPANDED_SIZE.check(layout.size)?;
        }
        layout.arrange(description);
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
    fn arrange(&mut self, description: &Description) {
        let is_fixed = |multiplicand: &Multiplicand| matches!(multiplicand.coefficients[..], [k] if description.coefficients[k].distribution.is_none());
        let mut ranks = vec![0; self.terms.len()];
        for multiplicand in &self.multiplicands {
            let is_shared = multiplicand.present.iter().filter(|&&is| is).count() > 1;
            let rank = match () {
                () if !multiplicand.transforms.is_empty() => 3,
                () if !is_fixed(multiplicand) => 2,
                () => usize::from(is_shared),
            };
            multiplicand.columns().into_iter().for_each(|column| ranks[column] = rank);
        }
        let fixed = self.multiplicands.iter().filter(|multiplicand| is_fixed(multiplicand));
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
        let columns = (self.multiplicands.iter_mut())
            .flat_map(|multiplicand| multiplicand.plain.iter_mut().chain(&mut multiplicand.transforms))
            .chain(self.parts.iter_mut().map(|part| &mut part.column))
            .chain(self.box_cox.iter_mut().map(|(column, _)| column));
        columns.for_each(|column| *column = moved[*column]);
    }

    fn add(&mut self, context: &Context<'a>, term: &Term) -> Result<()> {
        if term.coefficients.is_empty() && term.data == Expr::Number(0.0) {
            return Ok(());
        }
        let multiplicand = self.multiplicand(term.coefficients.clone(), context.sample.alternatives().len());
        let alternative = term.alternative;
        let is_bare = term.data == Expr::Number(1.0) && term.box_cox.is_none();
        let own = &mut self.multiplicands[multiplicand];
        own.constant_of = alternative.filter(|_| is_bare && own.columns().is_empty());
        match alternative {
            Some(alternative) => self.multiplicands[multiplicand].present[alternative] = true,
            None => self.multiplicands[multiplicand].present.fill(true),
        }
        let power = term.box_cox.as_ref().map(|&(_, power)| power);
        let column = self.column(multiplicand, power, alternative);
        if !context.needs(alternative) {
            return Ok(());
        }
        // With a power of 0 the transform is ln x, and 0 where x is 0.
        let log = |(x, _): &(Expr, usize)| Expr::Call(Function::BoxCox, vec![x.clone(), Expr::Number(0.0)]);
        let log = term.box_cox.as_ref().map(log);
        for (column, data) in (column..).zip([&term.data].into_iter().chain(&log)) {
            let formula = context.scope.bind(data, &term.key)?;
            self.size += formula.size();
            self.multiplicands[multiplicand].reads_data |= formula.reads_data();
            self.parts.push(Part { alternative, column, formula });
        }
        Ok(())
    }

    fn multiplicand(&mut self, coefficients: Vec<usize>, alternatives: usize) -> usize {
        *self.products.entry(coefficients).or_insert_with_key(|coefficients| {
            let (coefficients, present) = (coefficients.clone(), vec![false; alternatives]);
            self.multiplicands.push(Multiplicand {
                coefficients,
                plain: None,
                transforms: Vec::new(),
                present,
                reads_data: false,
                constant_of: None,
            });
            self.multiplicands.len() - 1
        })
    }

    /// Plain terms add up in one column, but an alternative can put only one x in a transform's columns.
    fn column(&mut self, index: usize, power: Option<usize>, alternative: Option<usize>) -> usize {
        let transform = power.map(|power| {
            let count = self.occurrences.entry((index, power, alternative)).or_default();
            *count += 1;
            Transform { power, in_every_alternative: alternative.is_none(), occurrence: *count }
        });
        *self.columns.entry((index, transform)).or_insert_with(|| {
            let (multiplicand, column) = (&mut self.multiplicands[index], self.terms.len());
            let product = &multiplicand.coefficients[..];
            self.terms.push(product.to_vec());
            if let Some(power) = power {
                self.terms.extend([[product, &[power]].concat(), [product, &[power, power]].concat()]);
                self.box_cox.push((column, power));
                multiplicand.transforms.push(column);
            } else {
                multiplicand.plain = Some(column);
            }
            column
        })
    }
}
