//! Signed distributions on effects of the other sign, or of none.
//!
//! A lognormal, censored or truncated coefficient cannot follow such an effect. It fades towards 0 instead, where its
//! parameters mean nothing however large their t-ratios are. So each one whose sign the closed form does not confirm
//! is fitted again as one value of either sign, and the verdict says what that shows.

use electio_likelihood::{Coefficient, Distribution};

use super::finding::{Finding, FindingKind};
use super::maximum::Maximum;
use super::problem::Problem;
use super::problem::reduced::NEGLIGIBLE;
use crate::text::significant;

/// A closed-form t-ratio above this confirms a sign, with room for what mixing may change.
const CONFIRMING_T: f64 = 4.0;
/// A t-ratio above this is an effect: the usual 5% level.
const CLEAR_T: f64 = 1.96;
/// Half the 5% point of χ² on the two parameters of a distribution. A coefficient that gains less shows no effect.
pub(super) const CLEAR_GAIN: f64 = 3.0;
/// A normal whose mean is this many standard deviations past the cut is cut for everyone.
const WHOLLY_CUT: f64 = 10.0;

/// A coefficient whose distribution has one sign.
#[derive(Clone, Copy)]
pub(super) struct Signed<'a> {
    pub coefficient: &'a Coefficient,
    sign: f64,
}

/// What the data show of a signed coefficient, as one value of either sign.
pub(super) struct Effect<'a> {
    pub signed: Signed<'a>,
    estimate: f64,
    t_ratio: Option<f64>,
}

/// The signed coefficients whose sign the maximum of the closed form leaves in doubt.
pub(super) fn unconfirmed<'a>(problem: &Problem<'a>, closed: &Maximum) -> Vec<Signed<'a>> {
    // Without its spread a latent variable has no effect to show.
    let latent = problem.description.latent_variables();
    let signed = |p: usize| {
        let coefficient = problem.owner(p).filter(|own| own.location == p && !problem.axes[p].is_of_mu)?;
        let sign = problem.description.coefficient_of(&problem.parameters[p]).distribution?.only_sign()?;
        Some(Signed { coefficient, sign })
    };
    let is_confirmed = |signed: &Signed| {
        closed.t_ratio(signed.coefficient.location).is_some_and(|t| t * signed.sign > CONFIRMING_T)
    };
    problem
        .free(|_| true)
        .into_iter()
        .filter(|&p| !latent.contains(&problem.coefficient(p)))
        .filter_map(signed)
        .filter(|signed| !is_confirmed(signed))
        .collect()
}

/// Puts the findings on the effects first. That of a coefficient which was switched off, and so is `held`, replaces the
/// notes on its parameters.
pub(super) fn add_findings(
    problem: &Problem,
    effects: &[Effect],
    held: &[usize],
    findings: &mut Vec<Finding>,
) {
    let is_held = |name: &String| held.iter().any(|&p| problem.parameters[p].name == *name);
    findings.retain(|own| own.is_failure() || !own.parameters.iter().any(is_held));
    let finding =
        |effect: &Effect| effect.finding(problem, held.contains(&effect.signed.coefficient.location));
    findings.splice(0..0, effects.iter().filter_map(finding));
}

impl<'a> Signed<'a> {
    /// Its effect at the maximum of a model in which it is one value.
    pub fn effect(self, plain: &Maximum) -> Effect<'a> {
        let p = self.coefficient.location;
        Effect { signed: self, estimate: plain.theta[p], t_ratio: plain.t_ratio(p) }
    }

    /// Makes it 0 for everyone, and returns the parameters to hold for that; `None` if the user's bounds forbid it.
    pub fn switch_off(&self, problem: &Problem, theta: &mut [f64]) -> Option<Vec<usize>> {
        let Coefficient { distribution, location, shifts, spread, .. } = self.coefficient;
        let mut held: Vec<usize> = shifts.iter().chain(spread).map(|loading| loading.parameter).collect();
        // Without it, its dimension would only repeat the others of its block.
        held.extend(spread.last().into_iter().flat_map(|own| problem.cholesky_column(own.parameter)));
        held.retain(|&p| problem.parameters[p].fixed.is_none());
        held.iter().for_each(|&p| theta[p] = 0.0);
        let fixed_spread = spread.iter().map(|loading| theta[loading.parameter].abs()).sum::<f64>();
        theta[*location] = match distribution {
            Distribution::Lognormal { .. } => {
                (NEGLIGIBLE * problem.scales.units[problem.axes[*location].owner.1]).ln()
                    - fixed_spread.powi(2)
            }
            Distribution::Truncated { .. } if fixed_spread > 0.0 => return None,
            _ => -self.sign * WHOLLY_CUT * fixed_spread + 0.0,
        };
        held.push(*location);
        (problem.axes[*location].clamp(theta[*location]) == theta[*location]).then_some(held)
    }
}

impl Effect<'_> {
    pub fn has_other_sign(&self) -> bool {
        self.estimate * self.signed.sign <= 0.0
    }

    /// What to tell the user, unless the effect is clearly of the distribution's sign.
    fn finding(&self, problem: &Problem, is_switched_off: bool) -> Option<Finding> {
        let is_clear = self.t_ratio.is_some_and(|t| t.abs() > CLEAR_T);
        let (shown, remedy) = match (self.has_other_sign(), is_clear) {
            (true, true) => (
                "an effect of the other sign",
                "check the column's coding and the distribution's sign, or use a normal, which allows both signs",
            ),
            (false, true) => return None,
            (false, false) if self.t_ratio.is_none() => return None,
            (_, false) => {
                ("no clear effect", "remove the term, or use one value or a normal, which allow both signs")
            }
        };
        let location = &problem.parameters[self.signed.coefficient.location];
        let name = &problem.description.instances[location.instance].name;
        let sign = if self.signed.sign > 0.0 { "positive" } else { "negative" };
        let t_ratio = self.t_ratio.map_or(String::new(), |t| format!(" (t = {t:.2})"));
        let mut message = format!(
            "`{name}` is {sign} by its distribution, but the data show {shown}: as one value of either sign it is \
             {}{t_ratio}",
            significant(self.estimate)
        );
        if is_switched_off {
            message += ". It ends at 0 for everyone, so this is the model without it";
        }
        let kind = if is_switched_off { FindingKind::WrongSign } else { FindingKind::DoubtfulSign };
        Some(Finding::new(kind, &[name, &location.name], message, remedy))
    }
}
