//! Assigns the terms of the utilities to the columns of the panel.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use electio_likelihood as kernel;

use super::context::Context;
use super::formula::translate;
use super::sample::WEIGHT_KEY;
use crate::description::{Description, Nonlinear, Role, Term};
use crate::error::{Problems, Result};
use crate::limits;
use crate::spec::{Expr, Formula};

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
    pub curves: Vec<Curve>,
    /// The curve that is the scale.
    pub scale: Option<usize>,
    /// The number of factors and data that the curves have together.
    pub data: usize,
    /// The coefficients whose offsets the terms hold. Those are numbered after the derived coefficients.
    pub offsets: Vec<usize>,
    /// The multiplicand of each attribute.
    attributes: HashMap<Vec<usize>, usize>,
    size: usize,
}

/// Terms of one form in different alternatives, which share their columns.
pub(super) struct Curve {
    pub columns: Range<usize>,
    pub formula: kernel::Formula,
    /// Its factor, and then its data.
    pub data: Range<usize>,
    /// The terms, by their index in the description.
    pub terms: Vec<usize>,
}

/// Data that are added to a column or to a datum of a curve, for one alternative or for all.
pub(super) struct Part<'a> {
    pub alternative: Option<usize>,
    pub slot: Slot,
    pub formula: Formula<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Slot {
    Column(usize),
    Datum(usize),
}

/// All the terms of one [attribute](Term::attribute).
pub(super) struct Multiplicand {
    pub coefficients: Vec<usize>,
    /// The column of plain data, if it has one.
    pub plain: Option<usize>,
    pub curves: Vec<usize>,
    /// Whether each alternative's utility has it.
    pub present: Vec<bool>,
    /// Whether it depends on any column of the table.
    pub reads_data: bool,
    /// Its alternative, if it is nothing but a bare coefficient in one utility.
    constant_of: Option<usize>,
}

impl<'a> Layout<'a> {
    /// Unknown names are added to `problems`, and leave the layout incomplete.
    pub fn new(context: &Context<'a>, description: &Description, problems: &mut Problems) -> Result<Self> {
        let mut layout = Self::default();
        for index in 0..description.terms.len() {
            if problems.is_full() {
                problems.finish()?;
            }
            problems.note(layout.add(context, description, index));
            limits::TERMS.check(layout.terms.len())?;
            limits::EXPANDED_SIZE.check(layout.size)?;
        }
        if let Some(correction) = context.sample.sampling_correction() {
            let multiplicand = layout.multiplicand(Vec::new(), context.sample.alternatives().len());
            layout.multiplicands[multiplicand].present.fill(true);
            let column = layout.plain_column(multiplicand, &[]);
            layout.fill(context, Slot::Column(column), None, &correction, WEIGHT_KEY)?;
        }
        if let Some(scale) = &description.scale {
            let (formula, data) = translate(description, scale);
            let curve = layout.new_curve(description, &[], formula, data.len());
            layout.scale = Some(curve);
            problems.note(layout.fill_curve(context, curve, None, &Expr::Number(1.0), &data, scale));
        }
        layout.arrange(description);
        Ok(layout)
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.terms.len() - self.constants.len()
    }

    /// The columns of a multiplicand.
    pub fn columns_of(&self, multiplicand: &Multiplicand) -> Vec<usize> {
        let of_curves = multiplicand.curves.iter().flat_map(|&curve| self.curves[curve].columns.clone());
        multiplicand.plain.into_iter().chain(of_curves).collect()
    }

    /// Puts the terms in the order that a likelihood is quickest on: first those of one fixed coefficient, with the
    /// ones that regret cannot compare leading, and last the curves. Many constants follow without columns.
    ///
    /// The order must follow from the model alone: analyses use one index for a term in the designs of several samples.
    fn arrange(&mut self, description: &Description) {
        let is_fixed = |multiplicand: &Multiplicand| {
            let [k] = multiplicand.coefficients[..] else { return false };
            description.coefficients[k].distribution.is_none()
                && description.coefficients[k].formula.is_none()
        };
        let mut ranks = vec![3; self.terms.len()];
        for multiplicand in &self.multiplicands {
            let is_shared = multiplicand.present.iter().filter(|&&is| is).count() > 1;
            let rank = match () {
                () if !multiplicand.curves.is_empty() => 3,
                () if !is_fixed(multiplicand) => 2,
                () => usize::from(is_shared),
            };
            multiplicand.plain.into_iter().for_each(|column| ranks[column] = rank);
        }
        let fixed = self.multiplicands.iter().filter(|multiplicand| is_fixed(multiplicand));
        let constants: BTreeMap<usize, usize> =
            fixed.filter_map(|own| own.constant_of.zip(own.plain)).collect();
        if constants.len() >= MANY_CONSTANTS {
            constants.iter().for_each(|(alternative, &column)| ranks[column] = 4 + alternative);
            self.parts.retain(|part| !matches!(part.slot, Slot::Column(column) if ranks[column] >= 4));
            self.constants = constants.into_keys().collect();
        }
        let mut order: Vec<usize> = (0..ranks.len()).collect();
        order.sort_by_key(|&column| ranks[column]);
        self.terms = order.iter().map(|&column| std::mem::take(&mut self.terms[column])).collect();
        let mut moved = vec![0; order.len()];
        order.iter().enumerate().for_each(|(new, &old)| moved[old] = new);
        let of_parts = self
            .parts
            .iter_mut()
            .filter_map(|part| if let Slot::Column(column) = &mut part.slot { Some(column) } else { None });
        self.multiplicands
            .iter_mut()
            .flat_map(|own| &mut own.plain)
            .chain(of_parts)
            .for_each(|column| *column = moved[*column]);
        for Curve { columns, .. } in &mut self.curves {
            *columns = moved[columns.start]..moved[columns.start] + columns.len();
        }
    }

    fn add(&mut self, context: &Context<'a>, description: &Description, index: usize) -> Result<()> {
        let term = &description.terms[index];
        if term.coefficients.is_empty() && term.curve.is_none() && term.data == Expr::Number(0.0) {
            return Ok(());
        }
        let multiplicand = self.multiplicand(term.attribute().to_vec(), context.sample.alternatives().len());
        let (own, alternative) = (&mut self.multiplicands[multiplicand], term.alternative);
        let is_bare = term.data == Expr::Number(1.0) && term.curve.is_none();
        own.constant_of = alternative.filter(|_| is_bare && own.plain.is_none() && own.curves.is_empty());
        match alternative {
            Some(alternative) => own.present[alternative] = true,
            None => own.present.fill(true),
        }
        let parts = self.parts.len();
        if let Some(function) = &term.curve {
            let (formula, data) = translate(description, function);
            let curve = self.curve_for(description, multiplicand, term, formula, data.len());
            self.curves[curve].terms.push(index);
            self.fill_curve(context, curve, alternative, &term.data, &data, function)?;
        } else {
            let column = self.plain_column(multiplicand, &term.coefficients);
            self.fill(context, Slot::Column(column), alternative, &term.data, &term.key)?;
        }
        self.multiplicands[multiplicand].reads_data |=
            self.parts[parts..].iter().any(|part| part.formula.reads_data());
        Ok(())
    }

    fn plain_column(&mut self, multiplicand: usize, coefficients: &[usize]) -> usize {
        let column = *self.multiplicands[multiplicand].plain.get_or_insert(self.terms.len());
        self.terms.extend((column == self.terms.len()).then(|| coefficients.to_vec()));
        column
    }

    fn fill(
        &mut self,
        context: &Context<'a>,
        slot: Slot,
        alternative: Option<usize>,
        data: &Expr,
        key: &str,
    ) -> Result<()> {
        if context.needs(alternative) {
            let formula = context.scope.bind(data, key)?;
            self.size += formula.size();
            self.parts.push(Part { alternative, slot, formula });
        }
        Ok(())
    }

    fn fill_curve(
        &mut self,
        context: &Context<'a>,
        curve: usize,
        alternative: Option<usize>,
        factor: &Expr,
        data: &[Expr],
        function: &Nonlinear,
    ) -> Result<()> {
        let mut all = self.curves[curve].data.clone().zip(std::iter::once(factor).chain(data));
        all.try_for_each(|(slot, data)| {
            self.fill(context, Slot::Datum(slot), alternative, data, &function.key)
        })
    }

    fn multiplicand(&mut self, coefficients: Vec<usize>, alternatives: usize) -> usize {
        *self.attributes.entry(coefficients).or_insert_with_key(|coefficients| {
            let (coefficients, present) = (coefficients.clone(), vec![false; alternatives]);
            self.multiplicands.push(Multiplicand {
                coefficients,
                plain: None,
                curves: Vec::new(),
                present,
                reads_data: false,
                constant_of: None,
            });
            self.multiplicands.len() - 1
        })
    }

    /// Plain terms add up in one column, but an alternative can put only one set of data in a curve.
    fn curve_for(
        &mut self,
        description: &Description,
        multiplicand: usize,
        term: &Term,
        formula: kernel::Formula,
        data: usize,
    ) -> usize {
        let is_apart = |&other: &usize| {
            description.terms[other].alternative.zip(term.alternative).is_some_and(|(a, b)| a != b)
        };
        let has_room = |curve: &Curve| {
            curve.formula == formula
                && self.terms[curve.columns.start] == term.coefficients
                && curve.terms.iter().all(is_apart)
        };
        let known = self.multiplicands[multiplicand]
            .curves
            .iter()
            .copied()
            .find(|&curve| has_room(&self.curves[curve]));
        known.unwrap_or_else(|| {
            self.multiplicands[multiplicand].curves.push(self.curves.len());
            self.new_curve(description, &term.coefficients, formula, data)
        })
    }

    fn new_curve(
        &mut self,
        description: &Description,
        factors: &[usize],
        formula: kernel::Formula,
        data: usize,
    ) -> usize {
        let (first, first_offset) = (
            self.terms.len(),
            description.with_role(Role::Membership).unwrap_or(description.coefficients.len()),
        );
        for order in formula.orders() {
            let mut offset = |k: usize| {
                self.offsets.extend((!self.offsets.contains(&k)).then_some(k));
                first_offset + self.offsets.iter().take_while(|&&other| other != k).count()
            };
            self.terms.push(factors.iter().copied().chain(order.into_iter().map(&mut offset)).collect());
        }
        self.curves.push(Curve {
            columns: first..self.terms.len(),
            formula,
            data: self.data..self.data + 1 + data,
            terms: Vec::new(),
        });
        self.data += 1 + data;
        self.curves.len() - 1
    }
}
