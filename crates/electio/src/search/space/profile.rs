//! What the data say about a candidate: whether it is a characteristic, and which transforms suit it.

use std::collections::{BTreeMap, HashSet};

use crate::design::Sample;
use crate::error::{Error, Result};
use crate::search::split::Split;
use crate::spec::{Expr, Formula};

/// A variable with fewer distinct values than this gets a Box-Cox power only on request.
const MANY_VALUES: usize = 8;
/// The most categories for dummies.
const MOST_CATEGORIES: usize = 50;

/// A summary of a candidate's values for the available alternatives.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// Why it is not a number, if it is text.
    pub text: Option<Error>,
    /// Whether it is the same for all alternatives of every task.
    pub is_level: bool,
    pub has_negatives: bool,
    pub has_zeros: bool,
    /// The geometric mean of the values above 0.
    pub typical: f64,
    has_fractions: bool,
    /// How many different numbers it has, up to the most categories.
    pub distinct: usize,
}

/// A candidate's formula for each alternative that has one.
pub struct Formulas<'a> {
    split: &'a Split,
    each: Vec<(usize, Formula<'a>)>,
}

impl<'a> Formulas<'a> {
    pub fn bind(split: &'a Split, values: &[Option<Expr>], path: impl Fn(usize) -> String) -> Result<Self> {
        let scope = split.everyone.scope();
        let each = values.iter().enumerate().filter_map(|(alternative, value)| {
            Some(scope.bind(value.as_ref()?, &path(alternative)).map(|formula| (alternative, formula)))
        });
        Ok(Self { split, each: crate::error::Problems::gather(each)? })
    }

    /// Fails if a value is missing.
    pub fn profile(&self) -> Result<Profile> {
        let sample = &self.split.everyone;
        let mut profile = Profile { is_level: self.is_level(), ..Profile::default() };
        let (mut distinct, mut logs, mut positives) = (HashSet::new(), 0.0, 0.0);
        for (alternative, formula) in &self.each {
            let rows = sample.rows_offering(Some(*alternative));
            for (&row, value) in rows.iter().zip(formula.values(&rows)) {
                if !value.is_finite() {
                    if formula.cell(row).text.is_none() {
                        return Err(formula.explain(row));
                    }
                    profile.text.get_or_insert_with(|| formula.explain(row));
                } else if distinct.len() < MOST_CATEGORIES {
                    distinct.insert((value + 0.0).to_bits());
                }
                profile.has_negatives |= value < 0.0;
                profile.has_zeros |= value == 0.0;
                profile.has_fractions |= value > 0.0 && value < 1.0;
                if value > 0.0 {
                    (logs, positives) = (logs + value.ln(), positives + 1.0);
                }
            }
        }
        Ok(Profile { typical: (logs / f64::max(positives, 1.0)).exp(), distinct: distinct.len(), ..profile })
    }

    fn is_level(&self) -> bool {
        let sample = &self.split.everyone;
        self.each.len() > 1
            && (0..sample.tasks()).all(|task| {
                let offers = sample.available(task).iter().zip(sample.rows(task));
                let mut cells = offers.filter_map(|(&alternative, &row)| {
                    let position =
                        self.each.binary_search_by_key(&(alternative as usize), |(a, _)| *a).ok()?;
                    Some(self.each[position].1.cell(row))
                });
                cells.next().is_none_or(|first| cells.all(|cell| cell.equals(&first)))
            })
    }

    /// The categories, the commonest first. Every one that held-out people have must be among the training data.
    pub fn categories(&self) -> Result<Vec<String>> {
        let mut totals = BTreeMap::<String, (usize, String)>::new();
        for (alternative, formula) in &self.each {
            formula.refuse_respelled(&self.split.everyone.rows_offering(Some(*alternative)))?;
            let count = |sample: &Sample| {
                let mut counts = BTreeMap::<String, (usize, String)>::new();
                for row in sample.rows_offering(Some(*alternative)) {
                    let label = formula.cell(row).label();
                    counts.entry(label.to_lowercase()).or_insert((0, label)).0 += 1;
                }
                counts
            };
            let (all, training) = (count(&self.split.everyone), count(&self.split.training));
            if all.len() > MOST_CATEGORIES {
                return Err(Error::input(format!(
                    "dummies allow {MOST_CATEGORIES} categories, not {}",
                    all.len()
                ))
                .with_help("group the values under [variables]"));
            }
            if let Some((_, (_, label))) = all.iter().find(|(key, _)| !training.contains_key(*key)) {
                let name = &self.split.everyone.alternatives()[*alternative];
                let message =
                    format!("no training person who is offered `{name}` has the category \"{label}\"");
                return Err(
                    Error::input(message).with_help("drop that category with `keep`, or change the split")
                );
            }
            training.into_iter().for_each(|(key, (n, label))| totals.entry(key).or_insert((0, label)).0 += n);
        }
        let mut categories: Vec<_> = totals.into_values().collect();
        categories.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
        Ok(categories.into_iter().map(|(_, label)| label).collect())
    }
}

impl Profile {
    /// Whether a logarithm or Box-Cox transform makes sense without being asked for. Both are 0 at 0, so values
    /// between 0 and 1 would lie on the wrong side of it.
    pub fn suits_curves(&self) -> bool {
        let is_out_of_order = self.has_zeros && self.has_fractions;
        !self.has_negatives && !is_out_of_order && self.distinct >= MANY_VALUES
    }

    /// The same for dummies.
    pub fn suits_dummies(&self) -> bool {
        (3..MANY_VALUES).contains(&self.distinct)
    }
}
