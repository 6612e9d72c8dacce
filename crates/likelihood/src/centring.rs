//! Derivatives in a Box-Cox power, taken at the same effect on a typical x.
//!
//! A change δ in the power multiplies the transform of a typical x by about e^(cδ), with c = ln x, and the
//! coefficient must undo that. Where x is far from 1 this makes a narrow ridge, and noise in the derivatives
//! across the ridge would swamp those along it. So the kernel differentiates e^(−cδ) times the transform, and the
//! factor e^(cδ) is put back into the coefficient's parameters exactly, after the sum over draws.

use electio_numerics::linear::{Matrix, sandwich};

use crate::{Distribution, Evaluation, Model, Panel};

/// A coefficient that multiplies nothing but Box-Cox transforms with one power.
#[derive(Clone, Debug, PartialEq)]
pub struct Centring {
    /// The parameter that is the power.
    pub power: usize,
    /// The mean of ln x.
    pub typical_log: f64,
    /// The parameters that scale with the coefficient.
    pub scaled: Vec<usize>,
    /// The parameters that add to its logarithm.
    pub logs: Vec<usize>,
    /// The first column of each of its terms.
    pub(crate) columns: Vec<usize>,
}

pub(crate) fn centrings(model: &Model, panel: &Panel) -> Vec<Centring> {
    let mut centrings: Vec<Centring> = Vec::new();
    for (term, k) in
        panel.box_cox.iter().flat_map(|term| model.terms[term.column].iter().map(move |&k| (term, k)))
    {
        let terms = panel
            .box_cox
            .iter()
            .filter(|other| other.parameter == term.parameter && model.terms[other.column].contains(&k));
        let columns: Vec<usize> = terms.clone().map(|term| term.column).collect();
        let uses = model.terms.iter().flatten().filter(|&&factor| factor == k).count();
        if uses != 3 * columns.len()
            || centrings.iter().flat_map(|known| &known.columns).any(|column| columns.contains(column))
        {
            continue;
        }
        let logs = terms.flat_map(|term| &term.log_x).filter(|log| **log != 0.0);
        let typical_log = logs.clone().sum::<f64>() / logs.count().max(1) as f64;
        let mut centring =
            Centring { power: term.parameter, typical_log, scaled: Vec::new(), logs: Vec::new(), columns };
        for coefficient in model.classes.iter().map(|class| &class.coefficients[k]) {
            if matches!(coefficient.distribution, Distribution::Lognormal { .. }) {
                centring.logs.push(coefficient.location);
            } else {
                centring.scaled.push(coefficient.location);
                centring.scaled.extend(
                    coefficient.shifts.iter().chain(&coefficient.spread).map(|loading| loading.parameter),
                );
            }
        }
        for parameters in [&mut centring.scaled, &mut centring.logs] {
            parameters.sort_unstable();
            parameters.dedup();
        }
        centrings.push(centring);
    }
    centrings
}

/// Turns the kernel's derivatives into those in the parameters.
pub(crate) fn undo(centrings: &[Centring], parameters: &[f64], at: &mut Evaluation) {
    let size = at.gradient.len();
    if centrings.is_empty() || size == 0 {
        return;
    }
    let (mut slopes, mut bends) = (Matrix::identity(size, size), Matrix::zeros(size, size));
    for &Centring { power, typical_log, ref scaled, ref logs, .. } in centrings {
        logs.iter().for_each(|&p| slopes[(power, p)] = typical_log);
        for &p in scaled {
            slopes[(power, p)] = typical_log * parameters[p];
            let bend = typical_log * at.gradient[p];
            bends[(p, power)] += bend;
            bends[(power, p)] += bend;
            bends[(power, power)] += bend * slopes[(power, p)];
        }
    }
    at.gradient = &slopes * &at.gradient;
    if !at.hessian.is_empty() {
        at.hessian = sandwich(&slopes, &at.hessian) + bends;
    }
    if !at.score_products.is_empty() {
        at.score_products = sandwich(&slopes, &at.score_products);
    }
}
