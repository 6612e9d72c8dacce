//! What a fit reports.

use electio_numerics::linear::Matrix;
use electio_numerics::normal;
use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::finding::Finding;
use super::partworths::Partworths;
use super::record::Record;
use crate::error::{Error, Problems};
use crate::spec::DrawKind;

/// A fitted model. Its fields are the keys of `electio estimate --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fit {
    /// Whether a proper maximum was found. If not, the estimates should not be used.
    pub converged: bool,
    /// The decision rule; for latent classes, those of the classes, joined by `+`.
    pub rule: String,
    /// Whether any coefficient is random.
    pub mixed: bool,
    /// The log-likelihood at the estimates.
    #[serde(deserialize_with = "number_or_nan")]
    pub log_likelihood: f64,
    /// The root-mean-square error of that against the integral; 0 for a closed form.
    #[serde(deserialize_with = "number_or_nan")]
    pub simulation_error: f64,
    /// With outcomes beside the choice, the log-likelihood above is that of both. Only this compares with a plain model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub choices_alone: Option<ChoicesAlone>,
    /// The log-likelihood of equal shares. A normal answer has its own mean and standard deviation in it.
    pub null_log_likelihood: f64,
    /// 1 − (log-likelihood − parameters) / null log-likelihood.
    #[serde(deserialize_with = "number_or_nan")]
    pub adjusted_rho_squared: f64,
    /// The Bayesian information criterion, with N = tasks.
    #[serde(deserialize_with = "number_or_nan")]
    pub bic: f64,
    /// Akaike's information criterion.
    #[serde(deserialize_with = "number_or_nan")]
    pub aic: f64,
    /// The weight that stands for one person: the mean weight or, if weights are counts, 1.
    #[serde(default = "one")]
    pub weight_unit: f64,
    /// The number of choice tasks.
    pub tasks: usize,
    /// The number of people; without a `person` column, of tasks.
    pub persons: usize,
    /// The further tasks that were left out for choosing an alternative with `drop = true`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dropped_tasks: Option<usize>,
    /// The alternatives in each task, if they were sampled. The log-likelihood and the criteria are then those of the sample.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sampled_alternatives: Option<usize>,
    /// Whether robust errors are clustered by person.
    pub clustered: bool,
    /// The number of parameters that were not fixed.
    pub estimated_parameters: usize,
    /// The time that the fit took.
    pub seconds: f64,
    /// The parameters. Correlated coefficients appear as standard deviations and correlations.
    pub parameters: Vec<Estimate>,
    /// What follows from the parameters: the lower bound and range of a uniform or triangular μ, the last share of an
    /// alternative in several nests, and each variable that is one number made of coefficients.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub implied: Vec<Estimate>,
    /// The distribution of each random coefficient, and of each variable that is made of some.
    pub random_coefficients: Vec<RandomCoefficient>,
    /// The latent classes, if there are several.
    pub classes: Vec<ClassShare>,
    /// How well people's choices tell their classes: from 0 to 1, where they leave no doubt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entropy: Option<f64>,
    /// The coefficients that regret compares.
    pub compared: Vec<String>,
    /// Observed against predicted shares, if the fit converged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shares: Option<Vec<MarketShare>>,
    /// The same for the answers to the outcomes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<AnswerShare>,
    /// The part-worths of its attributes, once [`Fit::add_partworths`] has added them, as the commands do to a fit that
    /// they save.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partworths: Option<Partworths>,
    /// The targets, if its constants were calibrated. It then has no ρ², AIC or BIC, and a log-likelihood only if that
    /// was done on the observations of the estimation. The data of its [record](Self::record) are those of the calibration.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calibration: Option<Calibration>,
    /// What to know before using the estimates; empty if all is well.
    pub findings: Vec<Finding>,
    /// How many starts reached this maximum.
    pub starts: Starts,
    /// The draws of a mixed model.
    pub draws: Option<Simulation>,
    /// The parameters as the likelihood takes them.
    pub solution: Solution,
    /// What was fitted, and to what.
    pub record: Record,
    /// Each person's log-likelihood, without their weight. It is not stored.
    #[serde(skip)]
    pub person_log_likelihoods: Vec<f64>,
}

fn one() -> f64 {
    1.0
}

/// JSON writes a number that is not finite as null.
pub(crate) fn number_or_nan<'de, D: serde::Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or(f64::NAN))
}

/// One reported parameter. One that is fixed or at a bound has no errors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// Its name.
    pub name: String,
    /// Its value.
    pub estimate: f64,
    /// The standard error from the Hessian.
    pub std_error: Option<f64>,
    /// The sandwich standard error.
    pub robust_std_error: Option<f64>,
    /// The estimate over its robust error.
    pub t_ratio: Option<f64>,
    /// The two-sided p-value of that.
    pub p_value: Option<f64>,
    /// The robust t-ratio against 1, for μ, γ, a nest's λ, a Box-Cox power and a coefficient of the scale.
    pub t_ratio_against_one: Option<f64>,
    /// Whether the model file fixes it.
    pub fixed: bool,
    /// Whether it ended at a bound.
    pub at_bound: bool,
    /// The least and the greatest value that it can take, where it has one.
    #[serde(default)]
    pub limits: [Option<f64>; 2],
}

impl Estimate {
    /// A free parameter with its classical and robust errors.
    pub(crate) fn new(name: String, estimate: f64, [std_error, robust_std_error]: [Option<f64>; 2]) -> Self {
        let t_ratio = robust_std_error.map(|error| estimate / error);
        let p_value = t_ratio.map(|t| 2.0 * normal::cdf(-t.abs()));
        Self { name, estimate, std_error, robust_std_error, t_ratio, p_value, ..Self::default() }
    }

    /// The same with these limits, which may be infinite.
    pub(crate) fn within(self, least: f64, most: f64) -> Self {
        Self { limits: [least, most].map(|end| end.is_finite().then_some(end)), ..self }
    }
}

/// The distribution of a random coefficient over the people in the data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RandomCoefficient {
    /// Its name.
    pub name: String,
    /// Its distribution, as the model file calls it, or `derived` for a variable.
    pub distribution: String,
    /// Its mean.
    #[serde(deserialize_with = "number_or_nan")]
    pub mean: f64,
    /// Its median.
    #[serde(deserialize_with = "number_or_nan")]
    pub median: f64,
    /// Its standard deviation.
    #[serde(deserialize_with = "number_or_nan")]
    pub sd: f64,
    /// The share of people for whom it is above 0.
    pub share_positive: f64,
    /// The share for whom it is below 0.
    pub share_negative: f64,
    /// The share on the wrong side of the sign that is declared for its mean.
    pub share_wrong_sign: Option<f64>,
    /// Its distribution function, as pairs of a value and the share up to it, in even steps over its bulk.
    pub cumulative: Vec<(f64, f64)>,
}

/// A latent class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassShare {
    /// Its name.
    pub name: String,
    /// Its decision rule.
    pub rule: String,
    /// The mean probability of belonging to it.
    pub share: f64,
    /// The standard error of that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub std_error: Option<f64>,
    /// The same from the robust covariance.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub robust_std_error: Option<f64>,
}

/// One alternative's share of the choices that were fitted, as fractions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MarketShare {
    /// The alternative.
    pub alternative: String,
    /// The weighted share of tasks in which it was chosen.
    pub observed: f64,
    /// Its weighted mean probability.
    pub predicted: f64,
    /// The standard error of the difference between the two, from the sampling of people.
    pub std_error: f64,
}

/// The share of one level among the answers that were fitted, or the mean of a normal answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnswerShare {
    /// The outcome.
    pub outcome: String,
    /// The level; `None` for a mean.
    pub level: Option<String>,
    /// The weighted figure in the data.
    pub observed: f64,
    /// That of the model, for the same people.
    pub predicted: f64,
}

/// The log-likelihood of the choices at the estimates, with latent variables drawn from their structural equations.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChoicesAlone {
    /// Its value.
    pub log_likelihood: f64,
    /// Its simulation error.
    pub simulation_error: f64,
}

/// The starts of a fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Starts {
    /// How many were tried.
    pub tried: usize,
    /// How many ended at the reported log-likelihood.
    pub agreed: usize,
}

/// How the integral was taken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Simulation {
    /// The kind of draws.
    pub kind: DrawKind,
    /// Their seed.
    pub seed: u64,
    /// The draws of the average person.
    pub mean_draws: f64,
    /// The most draws of any person.
    pub most_draws: usize,
    /// The error that adaptive draws aimed for.
    pub target_error: Option<f64>,
    /// The log-likelihood of the integral at the estimates. With fixed draws it differs from the reported one.
    #[serde(deserialize_with = "number_or_nan")]
    pub integral: f64,
    /// The error of that.
    #[serde(deserialize_with = "number_or_nan")]
    pub integral_error: f64,
}

/// The parameters of the likelihood: as reported, but with a Cholesky factor for correlated coefficients.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Solution {
    /// Their names.
    pub names: Vec<String>,
    /// Their values.
    pub values: Vec<f64>,
    /// The inverse of minus the Hessian, row by row, with zeros for parameters that are fixed or at a bound.
    /// Empty if the fit did not converge.
    pub covariance: Vec<Vec<f64>>,
    /// The sandwich covariance, in the same form.
    pub robust_covariance: Vec<Vec<f64>>,
}

impl Solution {
    /// The classical and the robust covariance, if the fit has them.
    pub(crate) fn covariances(&self) -> [Option<Matrix>; 2] {
        [&self.covariance, &self.robust_covariance].map(|rows| {
            (!rows.is_empty()).then(|| Matrix::from_fn(rows.len(), rows.len(), |i, j| rows[i][j]))
        })
    }
}

impl Fit {
    /// The log-likelihood with one person's weight as 1, which information criteria and tests take.
    pub fn unit_log_likelihood(&self) -> f64 {
        self.log_likelihood / self.weight_unit
    }

    /// The reported parameter with this name.
    pub fn parameter(&self, name: &str) -> Option<&Estimate> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    /// Refuses a calibrated fit, since `purpose` needs a maximum of the likelihood.
    pub(crate) fn require_a_maximum(&self, purpose: &str) -> crate::Result<()> {
        if self.calibration.is_none() {
            return Ok(());
        }
        Err(Error::input(format!(
            "{purpose} needs maximum-likelihood estimates, but the fit is calibrated to target shares"
        ))
        .with_help("use the fit that was calibrated, as `estimate` saved it"))
    }

    /// Why the fit should not be used, as an error; `Ok` if it converged.
    pub fn ensure_converged(&self) -> crate::Result<()> {
        let failures = self.findings.iter().filter(|finding| finding.is_failure());
        Problems::refuse(failures.map(|own| Error::estimation(&own.message).with_help(&own.remedy)))
    }
}
