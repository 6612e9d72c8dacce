//! What a fit tells its user about itself.

use serde::{Deserialize, Serialize};

use crate::prediction::accuracy::MOST_MEAN_DRAWS;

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
    /// A signed distribution is 0 for everyone, since the data show the other sign or no effect. A failure.
    WrongSign,
    /// The data do not bear out the sign of a distribution, which still has a maximum.
    DoubtfulSign,
    /// The classical and the robust error of a parameter differ by an order of magnitude.
    ErrorsDiffer,
    /// A parameter is at a bound.
    AtBound,
    /// μ is at 0 or at infinity.
    MuAtEnd,
    /// A standard deviation or spread is 0, or a covariance matrix is singular.
    ZeroSpread,
    /// A nest's λ is above its parent's or above 1, which contradicts utility maximisation.
    HighLambda,
    /// The simulation error is above its target.
    TargetMissed,
    /// A start went higher, but not to a maximum.
    DegenerateHigher,
    /// μ was held at 1 in a comparison, since it has no effect with two alternatives.
    SameAsLogit,
    /// Too few starts of a latent class model agreed to rule out a higher maximum.
    Unconfirmed,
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
    pub(super) fn new(kind: FindingKind, parameters: &[&str], message: String, remedy: &str) -> Self {
        let parameters = parameters.iter().map(|&name| name.to_owned()).collect();
        Self { kind, parameters, message, remedy: remedy.to_owned() }
    }

    /// Whether the estimates should not be used.
    pub fn is_failure(&self) -> bool {
        use FindingKind::{NoMaximum, PerfectPrediction, Unidentified, WrongSign};
        matches!(self.kind, Unidentified | PerfectPrediction | NoMaximum | WrongSign)
    }

    pub(super) fn not_concave() -> Self {
        let message = "the likelihood is flat or curves upwards where the optimiser stopped".to_owned();
        Self::new(FindingKind::NoMaximum, &[], message, "try `--starts 20`, or a simpler model")
    }

    pub(super) fn below_closed_form(log_likelihood: f64) -> Self {
        let message = format!(
            "no maximum was found: without its spreads the model reaches {log_likelihood:.2}, which is higher"
        );
        Self::new(
            FindingKind::NoMaximum,
            &[],
            message,
            "use fewer random coefficients, or other distributions",
        )
    }

    pub(crate) fn target_missed(error: f64, target: f64) -> Self {
        let message = format!(
            "the simulation error is {error:.2}; the target of {target:.2} is out of reach within {MOST_MEAN_DRAWS} draws for the average person"
        );
        let remedy = "use fewer random coefficients, or allow for this error when you rank models";
        Self::new(FindingKind::TargetMissed, &[], message, remedy)
    }

    pub(super) fn unconfirmed(agreed: usize, tried: usize) -> Self {
        let message = format!(
            "this maximum is not confirmed: {agreed} of {tried} starts reached it, so a higher one may exist"
        );
        let remedy = format!("try `--starts {}`, or fewer classes", (4 * tried).max(60));
        Self::new(FindingKind::Unconfirmed, &[], message, &remedy)
    }

    pub(crate) fn same_as_logit() -> Self {
        let message =
            "with two alternatives regret is a logit whatever μ is, so `mu` is held at 1".to_owned();
        let remedy = "only tasks with three or more alternatives tell the rules apart";
        Self::new(FindingKind::SameAsLogit, &["mu"], message, remedy)
    }

    pub(crate) fn degenerate_higher(log_likelihood: f64) -> Self {
        let message = format!(
            "a start reached {log_likelihood:.2} with parameters that have no finite estimates; the best proper maximum is shown"
        );
        let remedy = "a class, or the tail of a distribution, can fit a few people perfectly; bounds on its parameters would show it";
        Self::new(FindingKind::DegenerateHigher, &[], message, remedy)
    }
}

/// Names in a sentence.
pub(crate) fn list(names: &[&str]) -> String {
    let mut names: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}
