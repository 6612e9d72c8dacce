//! Which attributes two coefficients stand for, and the slopes of the utilities in them.

use super::difference::{FiniteDifference, freeze_steps};
use super::fitted::{Applied, Fitted};
use super::inputs::contains;
use super::usage::{Usage, is_amount};
use crate::error::{Error, Result, listing};
use crate::prediction::Slopes;

/// The slopes of a pair of attributes, and what to know about them.
pub(super) struct Pair {
    pub slopes: [Slopes; 2],
    /// Whether each attribute acts through its own coefficient alone, so that their ratio is that of the slopes.
    pub is_proportional: bool,
    /// Whether each slope is in columns of the data, and not in all that the coefficient multiplies.
    pub in_columns: [bool; 2],
    pub notes: Vec<String>,
}

impl Pair {
    /// `is_plain` says that the model file shows no [`Usage::obstacle`].
    pub fn new(
        fitted: &Fitted,
        applied: &Applied,
        usages: &[Usage; 2],
        pair: [usize; 2],
        is_plain: bool,
    ) -> Result<Self> {
        let (design, mut notes) = (&applied.design, Vec::new());
        let mut attributes = usages
            .each_ref()
            .map(|usage| usage.attributes(applied).filter(|_| !is_plain || usage.has_pieces()));
        // If time and cost are both made from a distance, no column changes one without the other.
        let is_shared = |side: usize| {
            let columns = attributes[side].iter().flatten().enumerate();
            let mut named = columns.filter_map(|(j, column)| Some((j, column.as_ref()?)));
            named.any(|(j, column)| contains(&usages[1 - side].reads(Some(j), false), column))
        };
        let shared = [0, 1].map(is_shared);
        let has_amounts =
            |usage: &Usage| usage.reads(None, false).iter().any(|column| is_amount(applied, column));
        for side in (0..2).filter(|&side| shared[side]) {
            attributes[side] = None;
            attributes[1 - side].take_if(|_| has_amounts(&usages[side]));
        }
        let mut find = |side: usize| {
            let (usage, k) = (&usages[side], pair[side]);
            if let Some(columns) = &attributes[side] {
                return in_columns(fitted, applied, k, columns, &mut notes);
            }
            let counts = |column: &str| is_amount(applied, column);
            let second = usage.second_term(&counts, true, Some(usages[1 - side].name));
            let curvature = usage.curvature(&counts);
            let found = Slopes::in_multiplicand(design, k, has_amounts(usage)).filter(|_| second.is_none());
            notes.extend(
                curvature.iter().map(|cause| format!("{cause}, so the figures are in units of that.")),
            );
            found.ok_or_else(|| {
                let cause = second
                    .or(curvature)
                    .unwrap_or_else(|| format!("`{}` is in several products", usage.name));
                no_rate(&format!("{cause}, and no single column is the attribute of `{}`", usage.name))
            })
        };
        let mut slopes = [find(0)?, find(1)?];
        let factors = slopes.each_ref().map(|slopes| slopes.other_factors(design));
        let is_proportional = factors[0].is_some() && factors[0] == factors[1];
        if is_proportional {
            // The rate then has the units of the ratio.
            slopes.iter_mut().for_each(Slopes::normalise);
        }
        let in_columns = attributes.map(|columns| columns.is_some() && !is_proportional);
        Ok(Self { slopes, is_proportional, in_columns, notes })
    }
}

/// The refusal of a ratio that is not a willingness to pay, where the rate that is one cannot be found.
pub(super) fn no_rate(cause: &str) -> Error {
    Error::input(format!("there is no rate of substitution, since {cause}"))
        .with_help("write the ratio of the two slopes at the values that you want, with `electio derive`")
}

/// The slopes in the columns of the data that are each alternative's attribute.
fn in_columns(
    fitted: &Fitted,
    applied: &Applied,
    coefficient: usize,
    attributes: &[Option<String>],
    notes: &mut Vec<String>,
) -> Result<Slopes> {
    let (sample, design) = (&applied.sample, &applied.design);
    let (mut slopes, mut names) = (Slopes::zero(design, coefficient), Vec::new());
    for name in attributes.iter().flatten() {
        if contains(&names, name) {
            continue;
        }
        names.push(name.clone());
        let (spec, frozen) = freeze_steps(applied, name, notes)?;
        let difference = FiniteDifference::new(fitted, &spec, &frozen, name, None)?;
        let step = |(task, j): (usize, usize)| {
            let mut offers = sample.available(task).iter().zip(sample.rows(task));
            let is_own = attributes[j].as_ref() == Some(name);
            let row = is_own.then(|| offers.find(|(offered, _)| **offered as usize == j)).flatten();
            row.map_or(0.0, |(_, &row)| difference.steps[row as usize])
        };
        slopes.add_differences(&difference.designs, &design.cells().map(step).collect::<Vec<_>>());
    }
    Ok(slopes.where_it_applies(design, listing(&names)))
}
