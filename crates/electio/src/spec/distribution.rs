//! The names, moments, start values and formula of each distribution.
//!
//! The kernel's draws and their derivatives are in the likelihood crate.

use electio_numerics::normal::{cdf, density};

use self::DistributionKind::{
    CensoredNormal, Lognormal, NegativeLognormal, Normal, Triangular, TruncatedNormal, Uniform,
};
use super::keyword::keywords;

/// The most standard deviations past its cut at which the moments of a normal do not underflow.
const DEEPEST_MOMENTS: f64 = 30.0;

keywords! {
    /// How a random coefficient is distributed over people.
    pub enum DistributionKind as "distribution" {
        /// mean + sd z.
        Normal = "normal",
        /// exp(log_mean + log_sd z).
        Lognormal = "lognormal",
        /// −exp(log_mean + log_sd z).
        NegativeLognormal = "negative-lognormal",
        /// A normal whose values of the wrong sign are set to 0.
        CensoredNormal = "censored-normal",
        /// A normal conditional on the right sign.
        TruncatedNormal = "truncated-normal",
        /// Uniform on mean ± spread.
        Uniform = "uniform",
        /// Triangular on mean ± spread.
        Triangular = "triangular",
    }
}

impl DistributionKind {
    /// The suffixes in the names of its location and spread parameters.
    pub fn suffixes(self) -> (&'static str, &'static str) {
        match self {
            Self::Normal | Self::CensoredNormal | Self::TruncatedNormal => ("mean", "sd"),
            Self::Lognormal | Self::NegativeLognormal => ("log_mean", "log_sd"),
            Self::Uniform | Self::Triangular => ("mean", "spread"),
        }
    }

    /// The sign of a lognormal.
    pub fn own_sign(self) -> Option<Sign> {
        match self {
            Self::Lognormal => Some(Sign::Positive),
            Self::NegativeLognormal => Some(Sign::Negative),
            _ => None,
        }
    }

    pub(crate) fn is_lognormal(self) -> bool {
        self.own_sign().is_some()
    }

    /// Whether a `sign` bounds its mean. That of the others holds for every value.
    pub(crate) fn has_signed_mean(self) -> bool {
        match self {
            Normal | Uniform | Triangular => true,
            Lognormal | NegativeLognormal | CensoredNormal | TruncatedNormal => false,
        }
    }

    /// Its spread over its standard deviation, before any cut or exponential.
    pub fn width(self) -> f64 {
        match self {
            Self::Uniform => 3f64.sqrt(),
            Self::Triangular => 6f64.sqrt(),
            Normal | Lognormal | NegativeLognormal | CensoredNormal | TruncatedNormal => 1.0,
        }
    }

    /// Whether it is a function of a normal variable, and so can be correlated with others.
    pub fn can_correlate(self) -> bool {
        match self {
            Normal | Lognormal | NegativeLognormal | CensoredNormal => true,
            TruncatedNormal | Uniform | Triangular => false,
        }
    }
}

keywords! {
    /// The sign that theory gives a coefficient.
    pub enum Sign as "sign" {
        /// 0 or more.
        Positive = "positive",
        /// 0 or less.
        Negative = "negative",
    }
}

impl Sign {
    /// 1 or −1.
    pub fn factor(self) -> f64 {
        if self == Self::Positive { 1.0 } else { -1.0 }
    }
}

/// The distribution of a random coefficient, given its location and its scale.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Distribution {
    /// Its kind.
    pub kind: DistributionKind,
    /// The sign of its values, 1 or −1, if they have only one. Otherwise 1.
    pub sign: f64,
}

impl Distribution {
    /// That of a coefficient with this declared sign.
    pub fn new(kind: DistributionKind, sign: Option<Sign>) -> Self {
        let sign = kind.own_sign().or(sign).filter(|_| !kind.has_signed_mean());
        Self { kind, sign: sign.map_or(1.0, Sign::factor) }
    }

    /// The sign of all its values, if they have only one.
    pub fn only_sign(self) -> Option<f64> {
        (!self.kind.has_signed_mean()).then_some(self.sign)
    }

    /// Whether its location and scale are those of its logarithm.
    pub fn is_lognormal(self) -> bool {
        self.kind.is_lognormal()
    }

    /// The location to start from, given the coefficient's `value` when it is not random. A lognormal has no gradient
    /// at 0, and so starts at a size of at least `least`.
    pub(crate) fn start_location(self, value: f64, least: f64) -> f64 {
        if self.is_lognormal() { value.abs().max(least).ln() } else { value }
    }

    /// The spread to start from: half that value, kept where it moves utilities by a half to one. That is far from the
    /// saddle at 0, and leaves few choices certain. A `unit` moves them by about 1.
    pub(crate) fn start_spread(self, value: f64, unit: f64) -> f64 {
        /// People then differ by a factor of about two.
        const LOG_SD: f64 = 0.7;
        if self.is_lognormal() { LOG_SD } else { (0.5 * value.abs()).clamp(0.5 * unit, unit) }
    }

    /// About the value that lies `z` standard deviations out, on the side that the distribution allows.
    pub(crate) fn value_near(self, location: f64, scale: f64, z: f64) -> f64 {
        let normal = location + scale * z;
        match self.kind {
            Normal => normal,
            Lognormal | NegativeLognormal => self.sign * normal.exp(),
            CensoredNormal => self.sign * (self.sign * normal).max(0.0),
            TruncatedNormal => self.sign * (self.sign * normal).max(scale * cdf(-z.abs())),
            Uniform | Triangular => location + scale * z.clamp(-1.0, 1.0),
        }
    }

    /// The mean and the mean square.
    pub fn moments(self, location: f64, scale: f64) -> (f64, f64) {
        let Self { kind, sign } = self;
        let symmetric = |variance: f64| (location, location * location + variance * scale * scale);
        match kind {
            Normal => symmetric(1.0),
            Uniform => symmetric(1.0 / 3.0),
            Triangular => symmetric(1.0 / 6.0),
            Lognormal | NegativeLognormal => {
                (sign * (location + scale * scale / 2.0).exp(), (2.0 * (location + scale * scale)).exp())
            }
            CensoredNormal | TruncatedNormal if scale == 0.0 => {
                let value = sign * (sign * location).max(0.0);
                (value, value * value)
            }
            CensoredNormal | TruncatedNormal => {
                let (mean, a) = (sign * location, (sign * location / scale).max(-DEEPEST_MOMENTS));
                let mass = if kind == TruncatedNormal { cdf(a) } else { 1.0 };
                let first = mean * cdf(a) + scale * density(a);
                (sign * first / mass, (mean * first + scale * scale * cdf(a)) / mass)
            }
        }
    }

    /// The mean of the reciprocal; NaN if there is density at 0.
    pub fn mean_reciprocal(self, location: f64, variance: f64) -> f64 {
        let t = variance.sqrt() / location.abs();
        match self.kind {
            Lognormal | NegativeLognormal => self.sign * (variance / 2.0 - location).exp(),
            CensoredNormal | TruncatedNormal if self.sign * location <= 0.0 => f64::NAN,
            _ if t == 0.0 => location.recip(),
            Uniform if t < 1.0 => t.atanh() / t / location,
            Triangular if t < 1.0 => (2.0 * t * t.atanh() + (-t * t).ln_1p()) / (t * t) / location,
            _ => f64::NAN,
        }
    }

    /// The share of the values that, times `side` (1 or −1), lie above `bound`.
    pub fn share_above(self, location: f64, scale: f64, side: f64, bound: f64) -> f64 {
        let Self { kind, sign } = self;
        if scale == 0.0 {
            return f64::from(side * self.moments(location, scale).0 > bound);
        }
        let gap = (side * location - bound) / scale;
        let uncut = || cdf((sign * location - bound.abs()) / scale);
        // For a distribution of one sign, the share that is larger in size than the bound.
        let beyond = match kind {
            Normal => return cdf(gap),
            Uniform => return (0.5 + 0.5 * gap).clamp(0.0, 1.0),
            Triangular => return 0.5 + (1.0 - (1.0 - gap.abs().min(1.0)).powi(2)).copysign(gap) / 2.0,
            Lognormal | NegativeLognormal => cdf((location - bound.abs().ln()) / scale),
            CensoredNormal => uncut(),
            TruncatedNormal => uncut() / cdf(sign * location / scale).max(f64::MIN_POSITIVE),
        };
        match (sign == side, bound < 0.0) {
            (true, true) => 1.0,
            (true, false) => beyond,
            (false, true) => 1.0 - beyond,
            (false, false) => 0.0,
        }
    }

    /// Its formula for a reader: what stands before "location + spread · draw", the letter of the draw, and what follows.
    pub fn in_words(self) -> [&'static str; 3] {
        let is_negative = self.sign < 0.0;
        match self.kind {
            Normal => ["", "z", ""],
            CensoredNormal => [if is_negative { "min(0, " } else { "max(0, " }, "z", ")"],
            TruncatedNormal if is_negative => ["", "z", ", given that it is below 0"],
            TruncatedNormal => ["", "z", ", given that it is above 0"],
            Lognormal => ["exp(", "z", ")"],
            NegativeLognormal => ["−exp(", "z", ")"],
            Uniform => ["", "u", ", with u uniform on [−1, 1]"],
            Triangular => ["", "u", ", with u triangular on [−1, 1]"],
        }
    }

    /// Its formula for an exported script. One that [can correlate](DistributionKind::can_correlate) takes its normal
    /// variable as `location`. The others ask `uniform` for the name of each new draw on [0, 1].
    pub fn as_code(self, location: &str, spread: &str, mut uniform: impl FnMut() -> String) -> String {
        let (minus, side) = if self.sign < 0.0 { ("-", '+') } else { ("", '-') };
        match self.kind {
            Normal => location.to_owned(),
            Lognormal | NegativeLognormal => format!("{minus}exp({location})"),
            CensoredNormal => format!("{minus}positive_part({minus}({location}))"),
            TruncatedNormal => {
                format!(
                    "{location} {side} {spread} * qnorm({} * pnorm({minus}({location}) / {spread}))",
                    uniform()
                )
            }
            Uniform => format!("{location} + {spread} * (2 * {} - 1)", uniform()),
            Triangular => format!("{location} + {spread} * ({} + {} - 1)", uniform(), uniform()),
        }
    }
}
