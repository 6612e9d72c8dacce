//! The reported parameters as functions of the estimated ones.
//!
//! They differ only for correlated coefficients, whose Cholesky factor is reported as standard deviations and
//! correlations.

use electio_numerics::linear::Column;

use super::{Description, Instance, Part};

/// One reported parameter.
#[derive(Clone, Copy)]
pub(crate) enum ReportedParameter<'a> {
    Parameter(usize),
    /// The standard deviation of a correlated instance.
    Deviation(&'a Instance),
    /// The correlation of an instance with a later one.
    Correlation(&'a Instance, &'a Instance),
}

impl Description {
    /// The reported parameters with their names: the correlations come last.
    pub(crate) fn reported(&self) -> Vec<(String, ReportedParameter<'_>)> {
        let mut all = Vec::new();
        for (p, parameter) in self.parameters.iter().enumerate() {
            let reported = match parameter.part {
                Part::OffDiagonal => continue,
                Part::Diagonal => ReportedParameter::Deviation(&self.instances[parameter.instance]),
                _ => ReportedParameter::Parameter(p),
            };
            all.push((parameter.name.clone(), reported));
        }
        for later in &self.instances {
            for loading in &later.spread[..later.spread.len().saturating_sub(1)] {
                let earlier = &self.instances[loading.on];
                all.push((
                    format!("corr({}, {})", earlier.name, later.name),
                    ReportedParameter::Correlation(earlier, later),
                ));
            }
        }
        all
    }

    /// The instance that a reported parameter belongs to; of a correlation, the earlier one.
    pub(crate) fn owner<'a>(&'a self, reported: ReportedParameter<'a>) -> &'a Instance {
        match reported {
            ReportedParameter::Parameter(p) => &self.instances[self.parameters[p].instance],
            ReportedParameter::Deviation(own) | ReportedParameter::Correlation(own, _) => own,
        }
    }

    /// The name that the copies of a reported parameter in the latent classes have in common.
    pub(crate) fn without_class(&self, name: &str, reported: ReportedParameter<'_>) -> String {
        if let ReportedParameter::Correlation(a, b) = reported {
            let [a, b] = [a, b].map(|own| &self.coefficients[own.coefficient].name);
            return format!("corr({a}, {b})");
        }
        let class = &self.classes[self.owner(reported).classes[0]];
        let stem = name.strip_prefix(&class.name).and_then(|rest| rest.strip_prefix('.'));
        stem.filter(|_| self.classes.len() > 1).unwrap_or(name).to_owned()
    }
}

impl ReportedParameter<'_> {
    pub fn value(self, theta: &[f64]) -> f64 {
        match self {
            Self::Parameter(p) => theta[p],
            Self::Deviation(own) => own.covariance(own, theta).sqrt(),
            Self::Correlation(a, b) => {
                b.covariance(a, theta) / (b.covariance(b, theta) * a.covariance(a, theta)).sqrt()
            }
        }
    }

    pub fn gradient(self, theta: &[f64]) -> Column {
        let of_covariance = |a: &Instance, b: &Instance| {
            let mut gradient = Column::zeros(theta.len());
            for (a, b) in a.common_draws(b) {
                gradient[a] += theta[b];
                gradient[b] += theta[a];
            }
            gradient
        };
        match self {
            Self::Parameter(p) => Column::from_fn(theta.len(), |q, _| f64::from(p == q)),
            Self::Deviation(own) => of_covariance(own, own) / (2.0 * self.value(theta)),
            Self::Correlation(a, b) => {
                let (a_variance, b_variance) = (a.covariance(a, theta), b.covariance(b, theta));
                let of_log_variances = of_covariance(b, b) / b_variance + of_covariance(a, a) / a_variance;
                (of_covariance(b, a) - of_log_variances * (b.covariance(a, theta) / 2.0))
                    / (b_variance * a_variance).sqrt()
            }
        }
    }
}
