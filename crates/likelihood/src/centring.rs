//! Derivatives in the power of `x ^ power` or of a Box-Cox transform, taken at the same effect on a typical x.
//!
//! A change δ in the power multiplies the transform of a typical x by about e^(cδ), with c = ln x, and the
//! coefficient must undo that. Where x is far from 1 this makes a narrow ridge, and noise in the derivatives
//! across the ridge would swamp those along it. So the kernel differentiates e^(−cδ) times the transform, and the
//! factor e^(cδ) is put back into the coefficient's parameters exactly, after the sum over draws.

use electio_numerics::linear::{Matrix, sandwich};

use crate::{Curve, Distribution, Evaluation, Formula, Model, Panel};

/// A coefficient that multiplies nothing but transforms with one power, which is the same for everyone.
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
    /// Its curves, and the coefficient that is their power.
    pub(crate) curves: Vec<usize>,
    coefficient: usize,
}

impl Centring {
    /// The formula that the kernel differentiates in place of a transform.
    pub(crate) fn apply(&self, formula: &Formula) -> Formula {
        let exponent =
            Formula::Product(vec![Formula::Number(-self.typical_log), Formula::Offset(self.coefficient)]);
        Formula::Product(vec![formula.clone(), Formula::Exp(exponent.into())])
    }
}

/// The coefficient that is the power, if a curve is a transform of its datum.
fn power_of(curve: &Curve) -> Option<usize> {
    let (Formula::BoxCox(pair) | Formula::Power(pair)) = &curve.formula else { return None };
    if let [Formula::Datum(0), Formula::Coefficient(power)] = **pair { Some(power) } else { None }
}

/// ln x in the cells in which a transform has a value.
fn logs<'a>(curve: &'a Curve, panel: &'a Panel) -> impl Iterator<Item = f64> + Clone {
    let is_log = matches!(curve.formula, Formula::BoxCox(_));
    curve.data[0]
        .iter(panel)
        .filter(|datum| *datum != 0.0)
        .map(move |datum| if is_log { datum } else { datum.abs().ln() })
}

pub(crate) fn centrings(model: &Model, panel: &Panel) -> Vec<Centring> {
    let mut centrings: Vec<Centring> = Vec::new();
    let factors = |curve: &Curve| &model.terms[curve.columns.start];
    for (curve, &k) in panel.curves.iter().flat_map(|curve| factors(curve).iter().map(move |k| (curve, k))) {
        let Some(coefficient) = power_of(curve).filter(|&power| model.is_common(power) && power != k) else {
            continue;
        };
        let is_alike = |&index: &usize| {
            power_of(&panel.curves[index]) == Some(coefficient) && factors(&panel.curves[index]).contains(&k)
        };
        let curves: Vec<usize> = (0..panel.curves.len()).filter(is_alike).collect();
        let uses = model.terms.iter().flatten().filter(|&&factor| model.sources(factor).contains(&k)).count();
        let is_taken = centrings.iter().flat_map(|known| &known.curves).any(|own| curves.contains(own));
        let is_alone = uses == curve.columns.len() * curves.len()
            && model.outcomes.iter().all(|outcome| !outcome.coefficients().contains(&k));
        if !is_alone || is_taken || model.formula(k).is_some() {
            continue;
        }
        let logs = curves.iter().flat_map(|&index| logs(&panel.curves[index], panel));
        let typical_log = logs.clone().sum::<f64>() / logs.count().max(1) as f64;
        let power = model.classes[0].coefficients[coefficient].location;
        let mut centring =
            Centring { power, typical_log, scaled: Vec::new(), logs: Vec::new(), curves, coefficient };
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
