//! A scenario's change to a parameter. It is a function of the estimates, so their uncertainty passes through it.

use crate::description::{Description, Instance, ReportedParameter, Role};
use crate::error::{Error, Result, listing};
use crate::spec::Expr;
use crate::text::significant;

/// What tells the coefficient of an attribute from its data, which may have the same name.
pub(super) const VALUE: &str = ".value";

#[derive(Clone, Debug)]
pub(super) enum ParameterChange {
    /// A reported parameter becomes a function of those.
    One { name: String, value: Expr },
    /// For everyone, some instances of a coefficient are multiplied by `factor`, and then get `shift` added.
    Whole { instances: Vec<usize>, factor: f64, shift: f64 },
}

fn reported<'a>(description: &'a Description, name: &str) -> Option<ReportedParameter<'a>> {
    description.reported().into_iter().find(|(own, _)| own == name).map(|(_, own)| own)
}

/// The instances that a name stands for: those of a coefficient, or that of one class.
fn instances(description: &Description, name: &str) -> Vec<usize> {
    let is_named =
        |own: &Instance| own.name == name || description.coefficients[own.coefficient].name == name;
    (0..description.instances.len()).filter(|&own| is_named(&description.instances[own])).collect()
}

/// A name without [`VALUE`], unless that is a part of it.
fn plain<'n>(description: &Description, name: &'n str) -> &'n str {
    let is_known = reported(description, name).is_some() || !instances(description, name).is_empty();
    name.strip_suffix(VALUE).filter(|_| !is_known).unwrap_or(name)
}

impl ParameterChange {
    /// `target = value`, or `None` if `target` names no parameter or coefficient.
    pub fn new(description: &Description, target: &str, value: &Expr) -> Result<Option<Self>> {
        if description.attributes.iter().any(|own| own.name == target) {
            return Ok(None);
        }
        let value = value.with_names(|name| Some(Expr::name(plain(description, name))));
        let (name, reports) = (plain(description, target), description.reported());
        let instances = instances(description, name);
        let is_one_number = |&own: &usize| {
            description.instances[own].shifts.is_empty() && description.instances[own].spread.is_empty()
        };
        let name = match (&instances[..], reported(description, name)) {
            ([], None) => return Ok(None),
            ([], Some(ReportedParameter::Correlation(..))) => {
                return Err(Error::input("a scenario cannot change a correlation")
                    .with_help("change a mean or a standard deviation"));
            }
            ([], Some(_)) | ([_], Some(_)) if instances.iter().all(is_one_number) => name.to_owned(),
            _ => return Self::whole(description, name, instances, &value).map(Some),
        };
        let known = || reports.iter().map(|(own, _)| own);
        if let Some(other) = value.names().into_iter().find(|other| !known().any(|own| own == other)) {
            return Err(Error::input(format!(
                "`{name}` is a parameter, so it cannot depend on `{other}`, which is none"
            ))
            .with_help(format!("use numbers and {}", listing(known())))
            .with_suggestion(other, known()));
        }
        value.value(&|_| Some(1.0))?;
        Ok(Some(Self::One { name, value }))
    }

    /// A change to a coefficient that differs between people. It must keep its kind of distribution.
    fn whole(description: &Description, name: &str, instances: Vec<usize>, value: &Expr) -> Result<Self> {
        let at = |x: f64| value.value(&|own| (own == name).then_some(x)).unwrap_or(f64::NAN);
        let (shift, factor) = (at(0.0), at(1.0) - at(0.0));
        let is_straight = [-1e6, -0.7, 1e-4, 1e6].into_iter().all(|x| {
            (at(x) - (factor * x + shift)).abs() <= 1e-9 * (1.0 + x.abs()) * (factor.abs() + shift.abs())
        });
        let coefficient = &description.coefficients[description.instances[instances[0]].coefficient];
        let has_sign = coefficient.distribution.is_some_and(|own| own.only_sign().is_some());
        if is_straight && if has_sign { factor > 0.0 && shift == 0.0 } else { factor >= 0.0 } {
            return Ok(Self::Whole { instances, factor, shift });
        }
        let parts = description.reported().into_iter().map(|(own, _)| own).filter(|own| {
            own != name
                && description.find_parameter(own).is_some_and(|own| instances.contains(&own.instance))
        });
        let or_shifted = if has_sign { "" } else { ", or have a number added" };
        Err(Error::input(format!(
            "`{name}` differs between people, so it can only be multiplied by a positive number{or_shifted}"
        ))
        .with_help(format!("write \"{name} = {name} * 0.8\", or set one of {}", listing(parts))))
    }

    pub fn apply(&self, description: &Description, theta: &mut [f64]) {
        match self {
            Self::One { name, value } => {
                let new =
                    value.value(&|own| Some(reported(description, own)?.value(theta))).unwrap_or(f64::NAN);
                match reported(description, name) {
                    Some(ReportedParameter::Parameter(p)) => theta[p] = new,
                    // Its row of the Cholesky factor keeps its direction, and so the correlations stay.
                    Some(deviation @ ReportedParameter::Deviation(own)) => {
                        let old = deviation.value(theta);
                        for (nth, loading) in own.spread.iter().enumerate() {
                            let is_diagonal = nth + 1 == own.spread.len();
                            let part = if old > 0.0 {
                                theta[loading.parameter] / old
                            } else {
                                f64::from(is_diagonal)
                            };
                            theta[loading.parameter] = part * new;
                        }
                    }
                    _ => {}
                }
            }
            Self::Whole { instances, factor, shift } => {
                for own in instances.iter().map(|&own| &description.instances[own]) {
                    if description.coefficients[own.coefficient]
                        .distribution
                        .is_some_and(|own| own.is_lognormal())
                    {
                        theta[own.location] += factor.ln();
                        continue;
                    }
                    theta[own.location] = factor * theta[own.location] + shift;
                    own.shifts.iter().chain(&own.spread).for_each(|own| theta[own.parameter] *= factor);
                }
            }
        }
    }
}

/// Refuses parameters `new` that the model cannot have, and else says in words how they differ from `old`.
pub(super) fn describe(description: &Description, old: &[f64], new: &[f64]) -> Result<String> {
    let refusal = |name: &str, value: f64, rule: String| {
        Error::input(format!("the scenario makes `{name}` {}, but it must be {rule}", significant(value)))
            .with_help("change the scenario")
    };
    for (p, own) in description.parameters.iter().enumerate().filter(|&(p, _)| new[p] != old[p]) {
        let rule = match new[p] {
            value if !value.is_finite() => "a finite number".to_owned(),
            value if value < own.lower => format!("at least {}", own.lower),
            value if value > own.upper => format!("at most {}", own.upper),
            _ => continue,
        };
        return Err(refusal(&own.name, new[p], rule));
    }
    for own in &description.instances {
        let coefficient = &description.coefficients[own.coefficient];
        let is_positive = matches!(coefficient.role, Role::Mu | Role::Lambda | Role::Deviation)
            && !coefficient.distribution.is_some_and(|own| own.is_lognormal());
        let least = |theta: &[f64]| theta[own.location] - own.covariance(own, theta).sqrt();
        if is_positive && least(new) <= 0.0 && least(new) < least(old) {
            return Err(refusal(&own.name, least(new), "above 0 for everyone".to_owned()));
        }
    }
    for class in 0..description.classes.len() {
        let mut values = description.coefficients.iter().zip(description.values_at(new, class, 0.0));
        if let Some((own, value)) = values.find(|(own, value)| own.role == Role::Share && *value < -1e-12) {
            return Err(refusal(&own.name, value, "at least 0".to_owned()));
        }
    }
    let change = |(name, own): (String, ReportedParameter)| {
        let [old, new] = [old, new].map(|theta| own.value(theta));
        ((new - old).abs() > 1e-12 * old.abs())
            .then(|| format!("`{name}` from {} to {}", significant(old), significant(new)))
    };
    Ok(match listing(description.reported().into_iter().filter_map(change)) {
        changes if changes.is_empty() => "The scenario leaves every parameter as it is.".to_owned(),
        changes => format!("The scenario changes {changes}."),
    })
}
