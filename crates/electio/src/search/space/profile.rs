//! What the data say about a candidate: whether it is a characteristic, and which transforms suit it.

use std::collections::BTreeMap;

use super::knots::round_knots;
use super::telltale::{self, Telltale};
use crate::design::Sample;
use crate::error::{Error, Result};
use crate::search::split::Split;
use crate::spec::{Expr, Formula};

/// A variable with fewer distinct values than this gets a Box-Cox power only on request.
const MANY_VALUES: usize = 8;
/// One with fewer than this has no slopes to tell apart.
const SEVERAL_VALUES: usize = 4;
/// One with more than this is an amount, whose single values get no coefficients.
const MOST_LEVELS: usize = 12;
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
    pub has_fractions: bool,
    /// How many different numbers it has, up to the most categories.
    pub distinct: usize,
    /// Its least and greatest values among the training people, but for the extreme 1% at each end.
    pub range: [f64; 2],
    /// Round values that divide theirs about evenly.
    pub knots: Vec<f64>,
    /// Whether the alternatives have about the same values on average.
    pub is_balanced: bool,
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
        for (alternative, formula) in &self.each {
            let rows = sample.rows_offering(Some(*alternative));
            for (&row, value) in rows.iter().zip(formula.values(&rows)) {
                if !value.is_finite() {
                    if formula.cell(row).text.is_none() {
                        return Err(formula.explain(row));
                    }
                    profile.text.get_or_insert_with(|| formula.explain(row));
                }
                profile.has_negatives |= value < 0.0;
                profile.has_zeros |= value == 0.0;
                profile.has_fractions |= value > 0.0 && value < 1.0;
            }
        }
        Ok(self.summarised(profile))
    }

    /// Adds what shapes the models. That must not depend on people who are held out.
    fn summarised(&self, profile: Profile) -> Profile {
        /// Random designs differ by less than this many standard deviations between their alternatives.
        const BALANCED: f64 = 0.5;
        let of_alternative = |(alternative, formula): &(usize, Formula)| {
            let values = formula.values(&self.split.training.rows_offering(Some(*alternative)));
            values.into_iter().filter(|value| value.is_finite()).collect::<Vec<_>>()
        };
        let each: Vec<Vec<f64>> = self.each.iter().map(of_alternative).collect();
        let mut values = each.concat();
        values.sort_unstable_by(f64::total_cmp);
        let centre = mean(values.iter().copied());
        let deviation = mean(values.iter().map(|value| (value - centre).powi(2))).sqrt();
        let is_near = |own: &Vec<f64>| (mean(own.iter().copied()) - centre).abs() <= BALANCED * deviation;
        let end = |position: usize| values.get(position).copied().unwrap_or(0.0);
        Profile {
            typical: mean(values.iter().filter(|&&value| value > 0.0).map(|value| value.ln())).exp(),
            range: [end(values.len() / 100), end(values.len().saturating_sub(1 + values.len() / 100))],
            distinct: values.chunk_by(|a, b| a == b).take(MOST_CATEGORIES).count(),
            knots: round_knots(&values),
            is_balanced: each.iter().all(is_near),
            ..profile
        }
    }

    /// Why it looks like an outcome of the choice, if it does.
    pub fn telltale(&self) -> Option<Telltale> {
        telltale::find(&self.split.training, &self.each)
    }

    /// An alternative whose data are those of every other wherever that is offered. Its own may hold anything
    /// where it is not.
    pub fn representative(&self) -> Option<usize> {
        let holds_for_all = |own: &Formula| {
            self.each.iter().all(|(alternative, other)| {
                let rows = self.split.everyone.rows_offering(Some(*alternative));
                rows.into_iter().all(|row| own.cell(row).equals(&other.cell(row)))
            })
        };
        self.each.iter().find(|(_, own)| holds_for_all(own)).map(|(alternative, _)| *alternative)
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

    /// The count and label of each category, the commonest first. If `is_complete`, every one that held-out people have must be among
    /// the training data.
    pub fn categories(&self, is_complete: bool) -> Result<Vec<(usize, String)>> {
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
            if let Some((_, (_, label))) =
                all.iter().find(|(key, _)| is_complete && !training.contains_key(*key))
            {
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
        Ok(categories)
    }
}

/// 0 for no values.
fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / f64::max(count, 1.0)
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

    /// The same for single and merged levels.
    pub fn suits_levels(&self) -> bool {
        (3..=MOST_LEVELS).contains(&self.distinct)
    }

    /// The same for pieces.
    pub fn suits_pieces(&self) -> bool {
        self.distinct >= SEVERAL_VALUES && !self.knots.is_empty()
    }

    /// Whether anything can be divided by it.
    pub fn is_positive(&self) -> bool {
        self.text.is_none() && !self.has_negatives && !self.has_zeros
    }

    /// Whether it is an amount such as income or distance, and no code.
    pub fn suits_divisor(&self) -> bool {
        self.is_positive() && self.distinct >= MANY_VALUES
    }
}
