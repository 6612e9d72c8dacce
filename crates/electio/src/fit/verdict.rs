//! Whether a fit can be trusted and, if not, why.

use electio_likelihood::{Distribution, Draws};
use electio_numerics::linear::{Column, Matrix, eigen};
use electio_numerics::trust_region::Stop;

use super::axes::{MU_RANGE, Map, Role, shapes};
use super::coordinates::Coordinates;
use super::coupling::DEEPEST_CUT;
use super::finding::{Finding, FindingKind, list};
use super::pivot::blocks;
use super::problem::{Peak, Problem};

/// A direction with less curvature than this, in working coordinates, is probed: its standard error moves utilities
/// by over 4. Upward curvature beyond it is more than noise.
const SUSPICIOUS_CURVATURE: f64 = 0.05;
/// The longest step that is taken to probe one. Every probability that it affects is 0 or 1 by then.
pub(super) const LONGEST_PROBE: f64 = 300.0;
/// A maximum loses about 0.5 at a probe. Less than this is no loss, in a closed form and on draws.
const LEVEL: (f64, f64) = (0.005, 0.02);
/// More than this is clearly a loss.
const CLEAR_LOSS: f64 = 0.1;
/// More than this is a wall: the probe has left a ridge that bends.
const WALL: f64 = 20.0;
/// Between walls, less curvature than this is that of a flat ridge.
const FLAT_RIDGE: f64 = 1e-3;
/// A coordinate beyond this is far out: its term alone decides nearly every choice.
pub(super) const FAR: f64 = 5.0;
/// Curvature below this share of the largest is rounding error.
const ROUNDING: f64 = 1e-13;
/// Classical and robust errors that differ by more than this factor are pointed out.
const ERROR_RATIO: f64 = 10.0;

/// The estimated parameters that are at a bound or held at a special value. They have no standard errors.
pub(crate) fn pinned(problem: &Problem, peak: &Peak) -> Vec<usize> {
    let coordinates = problem.coordinates(&peak.theta, &peak.held);
    let bounds = coordinates.bounds();
    let x = bounds.project(&coordinates.working(&peak.theta));
    let at_bound = (0..x.len()).filter(|&i| x[i] == bounds.lower[i] || x[i] == bounds.upper[i]);
    let mut pinned: Vec<usize> =
        at_bound.map(|i| coordinates.free[i]).chain(peak.held.iter().copied()).collect();
    pinned.sort_unstable();
    pinned.dedup();
    pinned
}

/// Everything to say about a peak.
pub(crate) fn judge(problem: &Problem, peak: &Peak, draws: &mut Draws) -> Vec<Finding> {
    if peak.stop == Stop::NotFinite {
        let message = "the log-likelihood or its derivatives are not finite at the start values".to_owned();
        return vec![Finding::new(
            FindingKind::NoMaximum,
            &[],
            message,
            "remove extreme `start` and `fixed` values, and check the data for huge numbers",
        )];
    }
    let pinned = pinned(problem, peak);
    let mut findings = weak_directions(problem, peak, &problem.coordinates(&peak.theta, &pinned), draws);
    if findings.is_empty() && peak.stop != Stop::Converged {
        let how = if peak.stop == Stop::Exhausted { "ran out of steps" } else { "stalled" };
        let message = format!(
            "no maximum was found: the optimiser {how} while a step still promised a gain of {:.2e}",
            peak.promise
        );
        findings.push(Finding::new(
            FindingKind::NoMaximum,
            &[],
            message,
            "try `--starts 20`, other `start` values, or a simpler model",
        ));
    }
    findings.extend(pinned.iter().filter_map(|&p| explain_pinned(problem, p, &peak.theta)));
    findings.extend(singular_blocks(problem, &pinned));
    findings
}

/// A finding for each block of correlated coefficients with a diagonal element at 0.
fn singular_blocks(problem: &Problem, pinned: &[usize]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for class in &problem.likelihood.model.classes {
        for block in blocks(class) {
            let diagonal = block.iter().filter_map(|&k| class.coefficients[k].spread.last());
            let mut diagonal: Vec<usize> = diagonal.map(|loading| loading.parameter).collect();
            diagonal.sort_unstable();
            let rank = diagonal.iter().filter(|p| !pinned.contains(p)).count();
            let names: Vec<&str> = diagonal.iter().map(|&p| problem.parameters[p].name.as_str()).collect();
            let message = format!(
                "the covariance matrix behind {} is singular: its rank is {rank}, not {}",
                list(names.iter().copied()),
                names.len()
            );
            let finding =
                Finding::new(FindingKind::ZeroSpread, &names, message, "correlate fewer coefficients");
            if rank < names.len() && !findings.contains(&finding) {
                findings.push(finding);
            }
        }
    }
    findings
}

/// A finding for the parameters whose two errors are far apart. Those of a spread near 0 always are, since every
/// person's score vanishes there.
pub(super) fn differing_errors(problem: &Problem, [classical, robust]: &[Matrix; 2]) -> Option<Finding> {
    let differs = |&p: &usize| (classical[(p, p)] / robust[(p, p)]).ln().abs() > 2.0 * ERROR_RATIO.ln();
    let parameters = problem.free(|role| !matches!(role, Role::Spread | Role::Cholesky { .. }));
    let names: Vec<&str> =
        parameters.into_iter().filter(differs).map(|p| &*problem.parameters[p].name).collect();
    let message = format!(
        "the classical and robust errors of {} differ over tenfold: very few people inform the estimate",
        list(names.iter().copied())
    );
    let remedy = "go by the larger error, not by the robust t; or remove or merge the term";
    (!names.is_empty()).then(|| Finding::new(FindingKind::ErrorsDiffer, &names, message, remedy))
}

fn explain_pinned(problem: &Problem, p: usize, theta: &[f64]) -> Option<Finding> {
    use FindingKind::{AtBound, MuAtEnd, ZeroSpread};
    let (name, axis) = (problem.parameters[p].name.as_str(), &problem.axes[p]);
    let is_of_mu = shapes(&problem.likelihood.model.classes[axis.owner.0])[0] == Some(axis.owner.1);
    // The limits of a lognormal μ are those of its median.
    let (role, value) = match axis.role {
        Role::LogLocation if is_of_mu => (Role::Mu, theta[p].exp()),
        role => (role, theta[p]),
    };
    let (kind, what, remedy) = match role {
        Role::Cholesky { .. } => return None,
        Role::Spread if value > 0.0 && is_of_mu => (
            MuAtEnd,
            "equals the mean, which is its limit: the lowest μ is 0".to_owned(),
            "a μ that is the same for everyone may fit as well",
        ),
        Role::Spread if value > 0.0 && axis.map == Map::Share => (
            AtBound,
            format!("is at its limit: the normal is cut {DEEPEST_CUT} standard deviations from its mean, which leaves nearly an exponential"),
            "read the implied mean and standard deviation; a lognormal allows a longer tail",
        ),
        Role::Mu if value <= MU_RANGE.0 * (1.0 + 1e-9) => {
            (MuAtEnd, "is at its limit of 0: the model is pure regret (P-RRM)".into(), "`rule = \"p-rrm\"` fits as well with one parameter fewer")
        }
        Role::Mu if value >= MU_RANGE.1 * (1.0 - 1e-9) => (
            MuAtEnd,
            "is at its limit of infinity: the model is a logit with coefficients J / 2 times these, where J counts the available alternatives".into(),
            "the data show no regret; if J is constant, `rule = \"rum\"` fits as well with one parameter fewer",
        ),
        Role::Spread if value == 0.0 => (ZeroSpread, "is 0: the data show no variation between people".into(), "drop the coefficient's `distribution`"),
        Role::Lambda if value >= 1.0 => (AtBound, "is at its bound of 1: the nest adds nothing to a logit".into(), "remove the nest"),
        Role::Gamma if value >= 1.0 => (AtBound, "is at its bound of 1: the model is classical regret".into(), "`rule = \"rrm\"` fits as well"),
        Role::Gamma if value <= 1e-6 => {
            (AtBound, "is at its bound of 0: the model is a logit with coefficients J times these".into(), "the data show no regret")
        }
        Role::Location if value == 0.0 && axis.lower < 0.0 && axis.upper > 0.0 => {
            (AtBound, "is 0, where pure regret has a kink".into(), "the term can be removed")
        }
        _ => (AtBound, format!("is at its bound of {}", crate::text::significant(value)), "the data would take it further; check the bound or `sign`"),
    };
    Some(Finding::new(kind, &[name], format!("`{name}` {what}"), remedy))
}

/// Examines each direction of little curvature by stepping one standard error to either side.
fn weak_directions(
    problem: &Problem,
    peak: &Peak,
    coordinates: &Coordinates,
    draws: &mut Draws,
) -> Vec<Finding> {
    let weight = problem.scales.weight;
    let quadratic = coordinates.quadratic(&peak.theta, &peak.at, weight);
    if !quadratic.is_finite() {
        return Vec::new();
    }
    let (x, bounds) = (coordinates.working(&peak.theta), coordinates.bounds());
    let mut height = |x: &Column| problem.log_likelihood(&coordinates.parameters(x), draws) / weight;
    let axes = eigen(&-&quadratic.hessian);
    let rounding = ROUNDING * axes.last().map_or(0.0, |(value, _)| value.abs());
    let level = if problem.likelihood.model.is_mixed() { LEVEL.1 } else { LEVEL.0 };

    let mut faults: Vec<(FindingKind, Vec<usize>)> = Vec::new();
    let mut top = None;
    for (curvature, direction) in axes.iter().filter(|(value, _)| *value < SUSPICIOUS_CURVATURE) {
        let top = *top.get_or_insert_with(|| height(&x));
        let length = curvature.abs().sqrt().recip().min(LONGEST_PROBE);
        let mut is_cut = false;
        let [first, second] = [-length, length].map(|length| {
            let aim = &x + direction * length;
            let probe = bounds.project(&aim);
            is_cut |= (&probe - aim).norm() > 0.5 * length.abs();
            let drop = top - height(&probe);
            if drop.is_nan() { f64::INFINITY } else { drop }
        });
        // A true maximum drops by about a half on each side, or by less if the step was capped.
        let level = level * (curvature * length * length).clamp(1e-3, 1.0);
        let (least, most) = (first.min(second), first.max(second));
        let involved = involved(direction);
        let is_far = involved
            .iter()
            .any(|&i| x[i].abs() > FAR || problem.axes[coordinates.free[i]].role == Role::LogLocation);
        let kind = if is_cut && *curvature > rounding {
            continue;
        } else if least < level && most > CLEAR_LOSS && *curvature > -SUSPICIOUS_CURVATURE {
            FindingKind::PerfectPrediction
        } else if *curvature < -SUSPICIOUS_CURVATURE {
            FindingKind::NoMaximum
        } else if most < level || *curvature <= rounding || (least > WALL && *curvature < FLAT_RIDGE) {
            if is_far && least > WALL { FindingKind::PerfectPrediction } else { FindingKind::Unidentified }
        } else {
            continue;
        };
        match faults.iter_mut().find(|(known, _)| *known == kind) {
            Some((_, known)) => known.extend(involved),
            None => faults.push((kind, involved)),
        }
    }
    faults
        .into_iter()
        .map(|(kind, involved)| {
            explain_fault(problem, kind, involved.iter().map(|&i| coordinates.free[i]).collect())
        })
        .collect()
}

/// The coordinates that make up most of a direction.
pub(super) fn involved(direction: &Column) -> Vec<usize> {
    (0..direction.len()).filter(|&i| direction[i].abs() > 0.1 * direction.amax()).collect()
}

pub(super) fn explain_fault(problem: &Problem, kind: FindingKind, mut parameters: Vec<usize>) -> Finding {
    parameters.sort_unstable();
    parameters.dedup();
    let names: Vec<&str> = parameters.iter().map(|&p| problem.parameters[p].name.as_str()).collect();
    let listed = list(names.iter().copied());
    let model = problem.likelihood.model;
    let are_all = |test: fn(Distribution) -> bool| {
        parameters.iter().all(|&p| problem.owner(p).is_some_and(|own| test(own.distribution)))
    };
    let is_lognormal = are_all(|own| matches!(own, Distribution::Lognormal { .. }));
    let is_cut_off =
        are_all(|own| matches!(own, Distribution::Censored { .. } | Distribution::Truncated { .. }));
    let (message, remedy) = match kind {
        FindingKind::PerfectPrediction if is_lognormal => (
            format!(
                "no finite estimate of {listed} exists: the likelihood keeps rising as a lognormal coefficient goes to 0 or infinity"
            ),
            "check the sign of the lognormal (`lognormal` or `negative-lognormal`), or use a normal",
        ),
        FindingKind::PerfectPrediction if is_cut_off => (
            format!(
                "no finite estimate of {listed} exists: the likelihood keeps rising as the normal moves past its cut-off"
            ),
            "check the coefficient's `sign`, or use a lognormal",
        ),
        FindingKind::PerfectPrediction if model.classes.len() > 1 || model.is_mixed() => (
            format!(
                "no finite estimate of {listed} exists: the likelihood keeps rising, since a class or a tail of a distribution predicts some people's choices perfectly"
            ),
            "use fewer classes or random coefficients, or give these parameters bounds",
        ),
        FindingKind::PerfectPrediction => (
            format!(
                "no finite estimate of {listed} exists: the likelihood keeps rising, since some choices are predicted perfectly"
            ),
            "look for an alternative that a group always or never chooses; remove or merge the term, or give it a bound",
        ),
        FindingKind::Unidentified => (
            format!("the data do not identify {listed}: the likelihood is flat in that direction"),
            "remove one of these or give it a `fixed` value",
        ),
        _ => (
            format!(
                "the optimiser stopped where the likelihood curves upwards in {listed}, which is no maximum"
            ),
            "try `--starts 20`, or simplify that part of the model",
        ),
    };
    Finding::new(kind, &names, message, remedy)
}
