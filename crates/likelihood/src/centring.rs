//! Derivatives in a Box-Cox power, taken at the same effect on a typical x.
//!
//! A change δ in the power multiplies the transform of a typical x by about e^(cδ), with c = ln x, and the
//! coefficient must undo that. Where x is far from 1 this makes a narrow ridge, and noise in the derivatives
//! across the ridge would swamp those along it. So the kernel differentiates e^(−cδ) times the transform, and the
//! factor e^(cδ) is put back into the coefficient's parameters exactly, after the sum over draws.

use electio_numerics::linear::{Matrix, sandwich};

use crate::{BoxCox, Distribution, Evaluation, Model, Panel};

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
    let factors = |term: &BoxCox| &model.terms[term.column];
    for (term, &k) in panel.box_cox.iter().flat_map(|term| factors(term).iter().map(move |k| (term, k))) {
        let is_alike = |other: &&BoxCox| other.parameter == term.parameter && factors(other).contains(&k);
        let terms = panel.box_cox.iter().filter(is_alike);
        let columns: Vec<usize> = terms.clone().map(|term| term.column).collect();
        let uses = model.terms.iter().flatten().filter(|&&factor| factor == k).count();
        let is_taken = centrings.iter().flat_map(|known| &known.columns).any(|own| columns.contains(own));
        if uses != 3 * columns.len() || is_taken {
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
                let loadings = coefficient.shifts.iter().chain(&coefficient.spread);
                centring.scaled.extend(loadings.map(|loading| loading.parameter));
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
    let (mut jacobian, mut curvature) = (Matrix::identity(size, size), Matrix::zeros(size, size));
    for &Centring { power, typical_log, ref scaled, ref logs, .. } in centrings {
        logs.iter().for_each(|&p| jacobian[(power, p)] = typical_log);
        for &p in scaled {
            jacobian[(power, p)] = typical_log * parameters[p];
            let second = typical_log * at.gradient[p];
            curvature[(p, power)] += second;
            curvature[(power, p)] += second;
            curvature[(power, power)] += second * jacobian[(power, p)];
        }
    }
    at.gradient = &jacobian * &at.gradient;
    if !at.hessian.is_empty() {
        at.hessian = sandwich(&jacobian, &at.hessian) + curvature;
    }
    if !at.score_products.is_empty() {
        at.score_products = sandwich(&jacobian, &at.score_products);
    }
}
