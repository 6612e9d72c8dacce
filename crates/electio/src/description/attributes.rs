//! The attributes of a conjoint study, with the coefficients and the data behind their levels.

use serde::Serialize;

use super::Term;
use super::catalogue::Catalogue;
use super::expansion::{Factor, values_by_alternative};
use crate::error::Result;
use crate::spec::{Expr, LevelCoding, LevelSpec, Spec};

/// An entry of `[attributes]`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Attribute {
    /// Its name.
    pub name: String,
    /// What tables and figures call it.
    pub label: String,
    /// Its data in each alternative that has it.
    pub values: Vec<Option<Expr>>,
    /// Its levels; none for an amount.
    pub levels: Vec<Level>,
    /// The level that has no coefficient.
    pub reference: usize,
    /// How the levels are coded.
    pub coding: LevelCoding,
    /// The coefficient of each other level, or the one of an amount.
    pub coefficients: Vec<usize>,
    /// Whether willingness to pay is in its units.
    pub is_price: bool,
}

/// One level of an attribute.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Level {
    /// What stands for it in the data.
    pub code: String,
    /// What tables and figures call it.
    pub label: String,
}

/// A sum of coefficients, each with its weight.
pub(crate) type Contrast = Vec<(usize, f64)>;

impl Attribute {
    /// `declared` is the attribute's place among the declarations.
    pub(super) fn new(
        spec: &Spec,
        declared: usize,
        alternatives: &[String],
        catalogue: &Catalogue,
    ) -> Result<Self> {
        let own = &spec.attributes[declared];
        let count = own.levels.len().saturating_sub(1).max(1);
        let level = |own: &LevelSpec| Level { code: own.code.clone(), label: own.label.clone() };
        Ok(Self {
            name: own.name().to_owned(),
            label: own.coefficient.label.clone().unwrap_or_else(|| own.name().to_owned()),
            values: values_by_alternative(spec, own, alternatives)?,
            levels: own.levels.iter().map(level).collect(),
            reference: own.reference,
            coding: own.coding,
            coefficients: (0..count).map(|level| catalogue.item_of(Factor { declared, level })).collect(),
            is_price: own.is_price,
        })
    }

    /// Whether it is a number, with one coefficient for each unit.
    pub fn is_amount(&self) -> bool {
        self.levels.is_empty()
    }

    /// Whether a term is one of those that its declaration adds.
    pub(crate) fn owns(&self, term: &Term) -> bool {
        matches!(term.coefficients[..], [k] if self.coefficients.contains(&k))
    }

    /// The part-worth of each level, or that of one unit of an amount.
    pub(crate) fn partworths(&self) -> Vec<Contrast> {
        let mut all: Vec<Contrast> = self.coefficients.iter().map(|&k| vec![(k, 1.0)]).collect();
        if !self.is_amount() {
            let others = self.coefficients.iter().filter(|_| self.coding == LevelCoding::Effects);
            all.insert(self.reference, others.map(|&k| (k, -1.0)).collect());
        }
        all
    }

    /// What each level gains over the reference, whatever the coding; or one unit of an amount.
    pub(crate) fn gains(&self) -> Vec<Contrast> {
        let of_reference = if self.coding == LevelCoding::Effects { 1.0 } else { 0.0 };
        let gain = |own: usize| {
            let weights = self.coefficients.iter().map(|&k| (k, f64::from(k == own) + of_reference));
            weights.filter(|&(_, weight)| weight != 0.0).collect()
        };
        let mut all: Vec<Contrast> = self.coefficients.iter().copied().map(gain).collect();
        if !self.is_amount() {
            all.insert(self.reference, Vec::new());
        }
        all
    }
}
