//! Whether a fit can be trusted and, if not, why.

mod probe;
pub(super) mod runaway;

use electio_likelihood::{Distribution, Draws};
use electio_numerics::linear::Matrix;
use electio_numerics::trust_region::Stop;

use super::finding::{Finding, FindingKind, list};
use super::problem::Problem;
use super::problem::axes::{AxisRole, LEAST_LAMBDA, LEAST_SHARE, MU_RANGE, Map, blocks};
use super::problem::coupling::DEEPEST_CUT;
use super::problem::optimiser::Optimum;
use crate::description::Role;

/// Classical and robust errors that differ by more than this factor are pointed out.
const ERROR_RATIO: f64 = 10.0;
/// The same for a smaller robust error in functions of random coefficients. Where their shape is hardly identified the scores vanish, and the robust
/// errors with them.
const OWN_DISTRIBUTION_RATIO: f64 = 3.0;
/// The rounding error of a lognormal μ's median at an end of its range.
const ON_LIMIT: f64 = 1e-9;
/// A γ that is pinned below this is at its own limit, not at a bound of the user's.
const ZERO_GAMMA: f64 = 1e-6;

/// Everything to say about an optimum.
pub(crate) fn judge(problem: &Problem, optimum: &Optimum, draws: &mut Draws) -> Vec<Finding> {
    if optimum.stop == Stop::NotFinite {
        let message = "the log-likelihood or its derivatives are not finite at the start values".to_owned();
        let remedy = if !problem.description.outcomes.is_empty() {
            "give the outcomes' coefficients a `start` at which, for everyone, each spread is above 0 and the thresholds rise"
        } else if problem.description.has_functions() {
            "check that each function is defined for every value that its random coefficients and covariates can give"
        } else {
            "remove extreme `start` and `fixed` values, and check the data for huge numbers"
        };
        return vec![Finding::new(FindingKind::NoMaximum, &[], message, remedy)];
    }
    let faults = probe::faults(problem, optimum, draws).into_iter();
    let mut findings: Vec<_> =
        faults.map(|(kind, involved)| explain_fault(problem, kind, involved)).collect();
    if findings.is_empty() && optimum.stop != Stop::Converged {
        let how = if optimum.stop == Stop::Exhausted { "ran out of steps" } else { "stalled" };
        let message = format!(
            "no maximum was found: the optimiser {how} while a step still promised a gain of {:.2e}",
            optimum.predicted_improvement
        );
        let remedy = if optimum.stop == Stop::Stalled && !problem.in_corners().is_empty() {
            "the best corner of `min`, `max` or `abs` may lie at a value that the data often take; fix it there"
        } else {
            "try `--starts 20`, other `start` values, or a simpler model"
        };
        findings.push(Finding::new(FindingKind::NoMaximum, &[], message, remedy));
    }
    let pinned = problem.pinned(optimum);
    findings.extend(pinned.iter().filter_map(|&p| explain_pinned(problem, p, &optimum.theta)));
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
            let names = problem.names(&diagonal);
            let message = format!(
                "the covariance matrix behind {} is singular: its rank is {rank}, not {}",
                list(&names),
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
    let of_draws = problem.has_functions_of_draws();
    let ratio = |p: usize| (classical[(p, p)] / robust[(p, p)]).sqrt();
    let is_weak_shape = |p: usize| of_draws && problem.is_inner(p) && ratio(p) > OWN_DISTRIBUTION_RATIO;
    let differs = |&p: &usize| ratio(p).ln().abs() > ERROR_RATIO.ln() || is_weak_shape(p);
    let words = if problem.free(|_| true).into_iter().any(is_weak_shape) {
        "threefold: the data hardly tell the shape of the distribution"
    } else {
        "tenfold: very few people inform the estimate"
    };
    let parameters = problem.free(|role| !matches!(role, AxisRole::Spread | AxisRole::Cholesky { .. }));
    let names = problem.names(&parameters.into_iter().filter(differs).collect::<Vec<_>>());
    let message = format!("the classical and robust errors of {} differ over {words}", list(&names));
    let remedy = "go by the larger error, not by the robust t; or remove or merge the term";
    (!names.is_empty()).then(|| Finding::new(FindingKind::ErrorsDiffer, &names, message, remedy))
}

fn explain_pinned(problem: &Problem, p: usize, theta: &[f64]) -> Option<Finding> {
    use FindingKind::{AtBound, MuAtEnd, ZeroSpread};
    let (name, axis) = (problem.parameters[p].name.as_str(), &problem.axes[p]);
    // Regret's limit is then not the logit, in which better products take from the opt-out.
    const LINEAR_REGRET: &str =
        "regret is linear, and weighs each product against the mean of those in its task";
    const TRY_UTILITY: &str = "the data show no regret; compare the BIC with that of `rule = \"rum\"`";
    let has_opt_out = !problem.description.opt_outs.is_empty();
    // The limits of a lognormal μ are those of its median.
    let (role, value) = match axis.role {
        AxisRole::LogLocation if axis.is_of_mu => (AxisRole::Mu, theta[p].exp()),
        role => (role, theta[p]),
    };
    let owner = problem.description.coefficient_of(&problem.parameters[p]);
    let (kind, what, remedy) = match role {
        _ if owner.role == Role::Threshold && axis.range[0] != axis.lower => {
            (AtBound, "is at its limit, the threshold below it: the level between them is never given".into(), "merge that level with a neighbour, or share the thresholds between classes")
        }
        _ if owner.role == Role::Deviation && problem.parameters[p].lower == 0.0 && value == axis.lower => {
            (AtBound, "is at its limit of 0: the rest of the model gives this answer exactly".into(), "measure the latent variable with more answers, or fix this at a plausible value")
        }
        AxisRole::Spread if value == 0.0 && owner.per_task => (ZeroSpread, "is 0: the data show no variation between a person's tasks".into(), "drop the coefficient's `distribution` and `per`"),
        AxisRole::Cholesky { .. } => return None,
        AxisRole::Spread if value > 0.0 && axis.is_of_mu && problem.axes[problem.owner(p)?.location].role != AxisRole::Mu => (
            MuAtEnd,
            "runs off to its limit: people divide into some with pure regret and some with none".to_owned(),
            "use two latent classes, with the rules \"p-rrm\" and \"rum\"",
        ),
        AxisRole::Spread if value > 0.0 && axis.is_of_mu => (
            MuAtEnd,
            "equals the mean, which is its limit: the lowest μ is 0".to_owned(),
            "a μ that is the same for everyone may fit as well",
        ),
        AxisRole::Spread if value > 0.0 && axis.map == Map::Share => (
            AtBound,
            format!("is at its limit: the normal is cut {DEEPEST_CUT} standard deviations from its mean, which leaves nearly an exponential"),
            "read the implied mean and standard deviation; a lognormal allows a longer tail",
        ),
        AxisRole::Mu if value <= MU_RANGE.0 * (1.0 + ON_LIMIT) => {
            (MuAtEnd, "is at its limit of 0: the model is pure regret (P-RRM)".into(), "`rule = \"p-rrm\"` fits as well with one parameter fewer")
        }
        AxisRole::Mu if value >= MU_RANGE.1 * (1.0 - ON_LIMIT) && has_opt_out => (MuAtEnd, format!("is at its limit of infinity: {LINEAR_REGRET}"), TRY_UTILITY),
        AxisRole::Gamma if value <= ZERO_GAMMA && has_opt_out => (AtBound, format!("is at its bound of 0: {LINEAR_REGRET}"), TRY_UTILITY),
        AxisRole::Mu if value >= MU_RANGE.1 * (1.0 - ON_LIMIT) => (
            MuAtEnd,
            "is at its limit of infinity: the model is a logit with coefficients J / 2 times these, where J counts the available alternatives".into(),
            "the data show no regret; if J is constant, `rule = \"rum\"` fits as well with one parameter fewer",
        ),
        AxisRole::Spread if value == 0.0 => (ZeroSpread, "is 0: the data show no variation between people".into(), "drop the coefficient's `distribution`"),
        AxisRole::Lambda if axis.map == Map::Share && value > axis.lower => {
            (AtBound, "is at its limit, the λ of the nest above it: the inner nest adds nothing".into(), "move its members up into that nest")
        }
        AxisRole::Lambda if value <= LEAST_LAMBDA => {
            (AtBound, format!("is at its limit of {LEAST_LAMBDA}: within the nest the best member is always chosen"), "few choices are made within the nest, or its members are one alternative; try other nests")
        }
        AxisRole::Share if value < 2.0 * LEAST_SHARE => (AtBound, "is at its bound of 0: the alternative is not in this nest".into(), "take it out of the nest"),
        AxisRole::Share if problem.parameters[p].lower < value && value < problem.parameters[p].upper => {
            (AtBound, "takes all that is left: the alternative is in no later nest".into(), "take it out of those")
        }
        AxisRole::Lambda if value == 1.0 => (AtBound, "is at its bound of 1: the nest adds nothing to a logit".into(), "remove the nest"),
        AxisRole::Gamma if value >= 1.0 => (AtBound, "is at its bound of 1: the model is classical regret".into(), "`rule = \"rrm\"` fits as well"),
        AxisRole::Gamma if value <= ZERO_GAMMA => {
            (AtBound, "is at its bound of 0: the model is a logit with coefficients J times these".into(), "the data show no regret")
        }
        AxisRole::Location if value == 0.0 && axis.lower < 0.0 && axis.upper > 0.0 => {
            (AtBound, "is 0, where pure regret has a kink".into(), "the term can be removed")
        }
        AxisRole::Location if axis.range != [axis.lower, axis.upper] => {
            (FindingKind::WrongSign, "is at its limit: the average person has no effect of this sign".into(), "use a normal, which allows both signs")
        }
        _ => (AtBound, format!("is at its bound of {}", crate::text::significant(value)), "the data would take it further; check the bound or `sign`"),
    };
    Some(Finding::new(kind, &[name], format!("`{name}` {what}"), remedy))
}

pub(super) fn explain_fault(problem: &Problem, kind: FindingKind, mut parameters: Vec<usize>) -> Finding {
    parameters.sort_unstable();
    parameters.dedup();
    let names = problem.names(&parameters);
    let listed = list(&names);
    let are_all = |test: fn(Distribution) -> bool| {
        parameters.iter().all(|&p| problem.owner(p).is_some_and(|own| test(own.distribution)))
    };
    let is_lognormal = are_all(|own| matches!(own, Distribution::Lognormal { .. }));
    let is_cut_off =
        are_all(|own| matches!(own, Distribution::Censored { .. } | Distribution::Truncated { .. }));
    let multiplies_function = |p: usize| {
        let k = problem.coefficient(p);
        problem.description.terms.iter().any(|term| term.curve.is_some() && term.coefficients.contains(&k))
    };
    let rising = |why| format!("no finite estimate of {listed} exists: the likelihood keeps rising{why}");
    let (message, remedy) = match kind {
        FindingKind::PerfectPrediction if is_lognormal => (
            rising(" as a lognormal coefficient goes to 0 or infinity"),
            "check the sign of the lognormal (`lognormal` or `negative-lognormal`), or use a normal",
        ),
        FindingKind::PerfectPrediction if is_cut_off => (
            rising(" as the normal moves past its cut-off"),
            "check the coefficient's `sign`, or use a lognormal",
        ),
        FindingKind::PerfectPrediction
            if parameters.iter().any(|&p| problem.is_inner(p) || multiplies_function(p)) =>
        {
            (
                rising(" as a function approaches a limit, or is level there"),
                "the data may want a sign or a shape that the function cannot take, or it may change no difference between alternatives; simplify it, or give these parameters bounds",
            )
        }
        FindingKind::PerfectPrediction
            if parameters.iter().any(|&p| problem.description.is_in_outcomes(problem.coefficient(p))) =>
        {
            (
                rising(", since some answers are predicted perfectly"),
                "look for a group that always gives the highest or the lowest answer, or for an answer that alone measures a latent variable; remove the term, or fix a parameter",
            )
        }
        FindingKind::PerfectPrediction if problem.classes() > 1 || problem.is_mixed() => (
            rising(", since a class or a tail of a distribution predicts some people's choices perfectly"),
            "use fewer classes or random coefficients, or give these parameters bounds",
        ),
        FindingKind::PerfectPrediction => (
            rising(", since some choices are predicted perfectly"),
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
