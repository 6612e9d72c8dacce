//! Whether a fit can be trusted and, if not, why.

use electio_likelihood::{Distribution, Draws, Wanted};
use electio_numerics::linear::{Column, eigen};
use electio_numerics::trust_region::Stop;
use serde::{Deserialize, Serialize};

use super::accuracy::MOST_MEAN_DRAWS;
use super::axes::{MU_LIMITS, MU_RANGE, Map, Role};
use super::coordinates::Coordinates;
use super::problem::{Peak, Problem};

/// A direction with less curvature than this, in working coordinates, is examined.
const SUSPICIOUS_CURVATURE: f64 = 0.05;
/// The longest step that is taken to examine one.
const LONGEST_PROBE: f64 = 300.0;

/// The kinds of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FindingKind {
    /// The likelihood does not depend on some combination of parameters. A failure.
    Unidentified,
    /// The likelihood keeps rising as some parameters grow without limit. A failure.
    PerfectPrediction,
    /// The optimiser stopped at a point that is not a maximum. A failure.
    NoMaximum,
    /// A parameter is at a bound.
    AtBound,
    /// μ is at 0 or at infinity.
    MuAtEnd,
    /// A standard deviation or spread is 0, or a covariance matrix is singular.
    ZeroSpread,
    /// The simulation error is above its target.
    TargetMissed,
    /// A start went higher, but not to a maximum.
    DegenerateHigher,
    /// μ was held at 1 in a comparison, since it has no effect with two alternatives.
    SameAsLogit,
}

/// Something about a fit that its user should know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// What kind of thing it is.
    pub kind: FindingKind,
    /// The parameters that it concerns.
    pub parameters: Vec<String>,
    /// What was found.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
}

impl Finding {
    fn new(kind: FindingKind, parameters: &[&str], message: String, remedy: &str) -> Self {
        Self {
            kind,
            parameters: parameters.iter().map(|&name| name.to_owned()).collect(),
            message,
            remedy: remedy.to_owned(),
        }
    }

    /// Whether the estimates should not be used.
    pub fn is_failure(&self) -> bool {
        matches!(
            self.kind,
            FindingKind::Unidentified | FindingKind::PerfectPrediction | FindingKind::NoMaximum
        )
    }

    pub(crate) fn is_perfect_prediction(&self) -> bool {
        self.kind == FindingKind::PerfectPrediction
    }

    pub(crate) fn target_missed(error: f64, target: f64) -> Self {
        let message = format!(
            "the simulation error is {error:.2}; the target of {target:.2} is out of reach within {MOST_MEAN_DRAWS} draws for the average person"
        );
        Self::new(
            FindingKind::TargetMissed,
            &[],
            message,
            "use fewer random coefficients, or allow for this error when you rank models",
        )
    }

    pub(crate) fn same_as_logit() -> Self {
        let message =
            "with two alternatives regret is a logit whatever μ is, so `mu` is held at 1".to_owned();
        Self::new(
            FindingKind::SameAsLogit,
            &["mu"],
            message,
            "only tasks with three or more alternatives tell the rules apart",
        )
    }

    pub(crate) fn degenerate_higher(log_likelihood: f64) -> Self {
        let message = format!(
            "a start reached {log_likelihood:.2} with a class that has no finite estimates; the best proper maximum is shown"
        );
        Self::new(
            FindingKind::DegenerateHigher,
            &[],
            message,
            "bound that class's coefficients to explore it, or use fewer classes",
        )
    }
}

/// Names in a sentence.
pub(crate) fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}

/// The estimated parameters that are at a bound or held at a special value. They have no standard errors.
pub(crate) fn pinned(problem: &Problem, peak: &Peak) -> Vec<usize> {
    let coordinates = problem.coordinates(&peak.theta, &peak.held);
    let bounds = coordinates.bounds();
    let x = bounds.project(&coordinates.working(&peak.theta));
    let at_bound = (0..x.len()).filter(|&i| x[i] == bounds.lower[i] || x[i] == bounds.upper[i]);
    let mut pinned: Vec<usize> =
        at_bound.map(|i| coordinates.free[i]).chain(peak.held.iter().copied()).collect();
    pinned.sort_unstable();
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
    findings.extend(pinned.into_iter().map(|p| explain_pinned(problem, p, peak.theta[p])));
    findings
}

fn explain_pinned(problem: &Problem, p: usize, value: f64) -> Finding {
    use FindingKind::{AtBound, MuAtEnd, ZeroSpread};
    let (name, axis) = (problem.parameters[p].name.as_str(), &problem.axes[p]);
    let (kind, what, remedy) = match axis.role {
        Role::Mu if axis.map != (Map::Mu { spread: None }) => {
            let end = if value < MU_RANGE.1 { "lowest μ is 0" } else { "mean has no upper limit" };
            (MuAtEnd, format!("is at an end of its range: the {end}"), "a μ that is the same for everyone may fit as well")
        }
        Role::Mu if value <= MU_RANGE.0 || value == MU_LIMITS.0 => {
            (MuAtEnd, "is at its limit of 0: the model is pure regret (P-RRM)".into(), "`rule = \"p-rrm\"` fits as well with one parameter fewer")
        }
        Role::Mu if value >= MU_RANGE.1 => (
            MuAtEnd,
            "is at its limit of infinity: the model is a logit with coefficients J / 2 times these, where J counts the available alternatives".into(),
            "the data show no regret; if J is constant, `rule = \"rum\"` fits as well with one parameter fewer",
        ),
        Role::Spread if value == 0.0 => (ZeroSpread, "is 0: the data show no variation between people".into(), "drop the coefficient's `distribution`"),
        Role::Cholesky { .. } => {
            (ZeroSpread, "adds no variance of its own: the covariance matrix is singular".into(), "correlate fewer coefficients")
        }
        Role::Lambda if value >= 1.0 => (AtBound, "is at its bound of 1: the nest adds nothing to a logit".into(), "remove the nest"),
        Role::Gamma if value >= 1.0 => (AtBound, "is at its bound of 1: the model is classical regret".into(), "`rule = \"rrm\"` fits as well"),
        Role::Gamma if value <= 1e-6 => {
            (AtBound, "is at its bound of 0: the model is a logit with coefficients J times these".into(), "the data show no regret")
        }
        Role::Location if value > axis.lower && value < axis.upper => {
            (AtBound, "is 0, where pure regret has a kink".into(), "the term can be removed")
        }
        _ => (AtBound, format!("is at its bound of {}", crate::report::significant(value)), "the data would take it further; check the bound or `sign`"),
    };
    Finding::new(kind, &[name], format!("`{name}` {what}"), remedy)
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
    let mut height = |x: &Column| {
        problem.likelihood.evaluate(&coordinates.parameters(x), draws, Wanted::VALUE).log_likelihood / weight
    };
    let axes = eigen(&-&quadratic.hessian);
    let rounding = 1e-13 * axes.last().map_or(0.0, |(value, _)| value.abs());
    let level = if problem.likelihood.model.is_mixed() { 0.02 } else { 0.005 };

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
            .any(|&i| x[i].abs() > 5.0 || problem.axes[coordinates.free[i]].role == Role::LogLocation);
        let kind = if is_cut && *curvature > rounding {
            continue;
        } else if least < level && most > 0.1 && *curvature > -SUSPICIOUS_CURVATURE {
            FindingKind::PerfectPrediction
        } else if *curvature < -SUSPICIOUS_CURVATURE {
            FindingKind::NoMaximum
        } else if most < level || *curvature <= rounding || (least > 20.0 && *curvature < 1e-3) {
            if is_far && least > 20.0 { FindingKind::PerfectPrediction } else { FindingKind::Unidentified }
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
fn involved(direction: &Column) -> Vec<usize> {
    (0..direction.len()).filter(|&i| direction[i].abs() > 0.1 * direction.amax()).collect()
}

fn explain_fault(problem: &Problem, kind: FindingKind, mut parameters: Vec<usize>) -> Finding {
    parameters.sort_unstable();
    parameters.dedup();
    let names: Vec<&str> = parameters.iter().map(|&p| problem.parameters[p].name.as_str()).collect();
    let listed = list(names.iter().copied());
    let is_lognormal = parameters.iter().any(|&p| problem.axes[p].role == Role::LogLocation);
    let is_cut_off = |&p: &usize| {
        let (class, k) = problem.axes[p].owner;
        let distribution =
            problem.likelihood.model.classes[class].coefficients.get(k).map(|own| own.distribution);
        problem.axes[p].role == Role::Location
            && matches!(distribution, Some(Distribution::Censored { .. } | Distribution::Truncated { .. }))
    };
    let (message, remedy) = match kind {
        FindingKind::PerfectPrediction if is_lognormal => (
            format!(
                "no finite estimate of {listed} exists: the likelihood keeps rising as a lognormal coefficient goes to 0 or infinity"
            ),
            "check the sign of the lognormal (`lognormal` or `negative-lognormal`), or use a normal",
        ),
        FindingKind::PerfectPrediction if parameters.iter().any(is_cut_off) => (
            format!(
                "no finite estimate of {listed} exists: the likelihood keeps rising as the normal moves past its cut-off"
            ),
            "check the coefficient's `sign`, or use a lognormal",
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
