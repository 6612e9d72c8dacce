//! The profundity of regret.

use electio_table::Table;
use serde::{Deserialize, Serialize};

use super::fitted::Fitted;
use super::range::Range;
use crate::error::{Error, Result};
use crate::fit::{Fit, Quantity};
use crate::prediction::each_case;
use crate::spec::RuleKind;

/// How much regret a fit implies. Its fields are the keys of `electio profundity --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Profundity {
    /// Each attribute that regret compares, in each class that follows it.
    pub attributes: Vec<AttributeProfundity>,
    /// What to know about the figures.
    pub notes: Vec<String>,
}

/// The profundity of regret in one attribute: 0 if gains and losses count alike, and 1 if only losses do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AttributeProfundity {
    /// Its coefficient.
    pub name: String,
    /// The latent class, if there are several.
    pub class: Option<String>,
    /// The profundity.
    #[serde(flatten)]
    pub value: Quantity,
}

/// The profundity of regret (van Cranenburgh, Guevara and Chorus 2015) on the rows that `keep`, or else the
/// model's own filter, selects.
///
/// # Errors
/// As for [`predict`](super::predict), and if the model has no regret.
pub fn profundity(fit: &Fit, table: &Table, keep: Option<&str>) -> Result<Profundity> {
    let fitted = Fitted::new(fit)?;
    let applied = fitted.on(table, keep)?;
    let (design, classes, count) = (&applied.design, &fitted.description.classes, fit.compared.len());
    if count == 0 {
        return Err(
            Error::input("a utility model has no regret").with_help("estimate it with rule = \"mu-rrm\"")
        );
    }
    let total = design.total_weight();
    let function = |theta: &[f64]| {
        let (mut sums, mut values) = (vec![(0.0, 0.0); classes.len() * count], Vec::new());
        each_case(design, theta, |case| {
            case.each_asymmetry(&mut values, |attribute, asymmetry| {
                let (sum, pairs) = &mut sums[case.class * count + attribute];
                *sum += case.weight / total * asymmetry;
                *pairs += case.weight / total;
            });
        });
        sums.iter().map(|&(sum, pairs)| if pairs > 0.0 { sum / pairs } else { 0.0 }).collect::<Vec<f64>>()
    };
    let values = fitted.uncertainty.quantities(&function(fitted.theta), function);
    let attribute = |(index, value): (usize, Quantity)| AttributeProfundity {
        name: fit.compared[index % count].clone(),
        class: (classes.len() > 1).then(|| classes[index / count].name.clone()),
        value: value.within(Range::SHARE),
    };
    let has_regret = |(index, _): &(usize, Quantity)| classes[index / count].rule != RuleKind::Rum;
    let attributes = values.into_iter().enumerate().filter(has_regret).map(attribute).collect();
    Ok(Profundity { attributes, notes: applied.notes })
}
