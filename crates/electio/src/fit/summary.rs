//! From a maximum to a [`Fit`]: covariances, reported parameters and statistics.

use electio_numerics::linear::Matrix;

use super::calibration::Calibration;
use super::delta::{delta_method, standard_errors};
use super::marginal::{Marginal, curve_steps};
use super::maximum::Maximum;
use super::record::Record;
use super::result::{Estimate, Fit, RandomCoefficient, Solution};
use super::{classes, implied};
use crate::description::{Description, Instance, ReportedParameter, Role};
use crate::design::{Design, Sample};
use crate::prediction::class_priors;
use crate::spec::{Distribution, Keyword, Spec};

/// A correlation this close to ±1 is on its bound. Its gradient is 0 there but for rounding, which would pass for a
/// tiny error.
const PERFECT_CORRELATION: f64 = 1.0 - 1e-9;
/// The steps in the range of people's locations, within each of which they are merged. It bounds the work.
const MERGED_LOCATIONS: f64 = 2000.0;
/// The share in each tail that a distribution's curve leaves out. That of a lognormal would leave no room for its bulk.
const TAIL: f64 = 0.001;
const LOGNORMAL_TAIL: f64 = 0.03;

/// Summarises a maximum of `design`.
pub(crate) fn summarise(
    spec: &Spec,
    sample: &Sample,
    design: &Design,
    maximum: Maximum,
    record: Record,
    seconds: f64,
) -> Fit {
    let converged = maximum.is_converged();
    let Maximum {
        theta,
        log_likelihood,
        persons,
        pinned,
        covariances,
        findings,
        starts,
        simulation,
        error,
        ..
    } = maximum;
    let (description, [clusters, _]) = (&design.description, design.counted_size());
    let clustered = spec.data.person.is_some();
    let correction = if clustered && clusters > 1.0 { clusters / (clusters - 1.0) } else { 1.0 };
    let rows = |matrix: Matrix| matrix.row_iter().map(|row| row.iter().copied().collect()).collect();
    let (covariance, robust_covariance) = covariances
        .filter(|_| converged)
        .map_or_else(Default::default, |[classical, robust]| (rows(classical), rows(robust * correction)));
    let names = description.parameters.iter().map(|parameter| parameter.name.clone()).collect();
    let solution = Solution { names, values: theta.clone(), covariance, robust_covariance };

    let weight_unit = sample.weight_unit();
    let null_log_likelihood = design.null_log_likelihood();
    let estimated_parameters = description.parameters.iter().filter(|own| own.fixed.is_none()).count();
    let count = estimated_parameters as f64;
    let mut rules: Vec<&str> = description.classes.iter().map(|class| class.rule.name()).collect();
    if rules.iter().all(|rule| *rule == rules[0]) {
        rules.truncate(1);
    }
    Fit {
        converged,
        rule: rules.join("+"),
        mixed: description.is_mixed(),
        log_likelihood,
        simulation_error: error,
        null_log_likelihood,
        adjusted_rho_squared: 1.0 - (log_likelihood - count * weight_unit) / null_log_likelihood,
        bic: count * sample.counted_tasks().ln() - 2.0 * log_likelihood / weight_unit,
        aic: 2.0 * count - 2.0 * log_likelihood / weight_unit,
        weight_unit,
        tasks: sample.tasks(),
        persons: sample.persons(),
        dropped_tasks: (!spec.data.dropped.is_empty()).then(|| sample.dropped_tasks()),
        sampled_alternatives: sample.sampling().map(|own| own.size),
        clustered,
        estimated_parameters,
        seconds,
        parameters: estimates(description, &solution, &pinned),
        implied: implied::estimates(spec, design, &solution, &pinned),
        random_coefficients: random_coefficients(spec, sample, design, &theta),
        classes: if spec.classes.is_empty() { Vec::new() } else { classes::shares(design, &solution) },
        entropy: None,
        compared: design.vocabulary.compared.clone(),
        shares: None,
        answers: Vec::new(),
        choices_alone: None,
        partworths: None,
        calibration: None,
        findings: [findings, implied::high_lambdas(description, &theta)].concat(),
        starts,
        draws: simulation,
        solution,
        record,
        person_log_likelihoods: persons,
    }
}

impl Fit {
    /// The covariance of the [`parameters`](Self::parameters) as they are reported, which has correlations where the
    /// solution has a Cholesky factor. One without a standard error has no entries.
    pub fn reported_covariance(&self, is_robust: bool) -> Vec<Vec<Option<f64>>> {
        let [classical, robust] = self.solution.covariances();
        let covariance = if is_robust { robust } else { classical };
        let reported = self.record.description.reported();
        let sides = |parameter: &Estimate| {
            if is_robust { parameter.robust_std_error } else { parameter.std_error }?;
            let (_, own) = reported.iter().find(|(name, _)| *name == parameter.name)?;
            let gradient = own.gradient(&self.solution.values);
            Some((covariance.as_ref()? * &gradient, gradient))
        };
        let sides: Vec<_> = self.parameters.iter().map(sides).collect();
        sides
            .iter()
            .map(|a| sides.iter().map(|b| Some(a.as_ref()?.0.dot(&b.as_ref()?.1))).collect())
            .collect()
    }

    /// The fit with a calibrated `solution` of `spec`, whose data are now those of `sample`. It has no measures of fit.
    pub(crate) fn calibrated(
        &self,
        (spec, sample, design): (&Spec, &Sample, &Design),
        solution: Solution,
        calibration: Calibration,
    ) -> Self {
        let is_pinned = |&p: &usize| self.parameter(&solution.names[p]).is_some_and(|own| own.at_bound);
        let pinned: Vec<usize> = (0..solution.names.len()).filter(is_pinned).collect();
        let observations = self.record.observations.clone();
        Self {
            log_likelihood: f64::NAN,
            simulation_error: 0.0,
            choices_alone: None,
            adjusted_rho_squared: f64::NAN,
            bic: f64::NAN,
            aic: f64::NAN,
            parameters: estimates(&design.description, &solution, &pinned),
            implied: implied::estimates(spec, design, &solution, &pinned),
            random_coefficients: random_coefficients(spec, sample, design, &solution.values),
            classes: if spec.classes.is_empty() { Vec::new() } else { classes::shares(design, &solution) },
            entropy: None,
            shares: None,
            answers: Vec::new(),
            partworths: None,
            draws: None,
            calibration: Some(calibration),
            solution,
            record: Record { observations, ..Record::new(spec, sample, design) },
            person_log_likelihoods: Vec::new(),
            ..self.clone()
        }
    }
}

fn random_coefficients(
    spec: &Spec,
    sample: &Sample,
    design: &Design,
    theta: &[f64],
) -> Vec<RandomCoefficient> {
    let declared =
        design.description.instances.iter().filter_map(|own| random_coefficient(design, own, theta));
    declared.chain(implied::random_variables(spec, sample, design, theta)).collect()
}

fn estimates(description: &Description, solution: &Solution, pinned: &[usize]) -> Vec<Estimate> {
    let (theta, covariances) = (&solution.values, solution.covariances());
    let estimate = |(name, reported): (String, ReportedParameter)| {
        let value = reported.value(theta);
        let delta = |name| delta_method(name, value, &reported.gradient(theta), &covariances);
        match reported {
            ReportedParameter::Parameter(p) => {
                let (parameter, at_bound) = (&description.parameters[p], pinned.contains(&p));
                let errors =
                    if at_bound { [None; 2] } else { standard_errors(&covariances, |own| own[(p, p)]) };
                let owner = description.coefficient_of(parameter);
                let is_tested_against_one =
                    matches!(owner.role, Role::Mu | Role::Gamma | Role::Lambda | Role::Power | Role::Scale)
                        && (owner.role != Role::Scale || owner.neutral == Some(1.0))
                        && description.instances[parameter.instance].location == p
                        && !owner.distribution.is_some_and(Distribution::is_lognormal);
                Estimate {
                    t_ratio_against_one: errors[1]
                        .filter(|_| is_tested_against_one)
                        .map(|error| (value - 1.0) / error),
                    fixed: parameter.fixed.is_some(),
                    at_bound,
                    ..Estimate::new(name, value, errors).within(parameter.lower, parameter.upper)
                }
            }
            ReportedParameter::Deviation(own)
                if own
                    .spread
                    .last()
                    .is_some_and(|own| description.parameters[own.parameter].fixed.is_some()) =>
            {
                Estimate { fixed: true, ..Estimate::new(name, value, [None; 2]) }.within(0.0, f64::INFINITY)
            }
            ReportedParameter::Deviation(_) => {
                Estimate { at_bound: value == 0.0, ..delta(name).within(0.0, f64::INFINITY) }
            }
            ReportedParameter::Correlation(..) => match value {
                _ if value.is_nan() => Estimate::new(name, 0.0, [None; 2]),
                _ if value.abs() < PERFECT_CORRELATION => delta(name),
                _ => Estimate { at_bound: true, ..Estimate::new(name, value.signum(), [None; 2]) },
            }
            .within(-1.0, 1.0),
        }
    };
    description.reported().into_iter().map(estimate).collect()
}

/// The locations that covariates give an instance, each with its share of the people.
fn locations(design: &Design, instance: &Instance, theta: &[f64]) -> Vec<(f64, f64)> {
    if instance.shifts.is_empty() {
        return vec![(theta[instance.location], 1.0)];
    }
    // Covariates may bear on class membership too, so a person counts as far as they belong to the instance's classes.
    let belonging = |priors: &Vec<f64>| instance.classes.iter().map(|&class| priors[class]).sum::<f64>();
    let priors = class_priors(design, theta);
    let weights = design.panel.weights.iter().zip(&priors).map(|(weight, own)| weight * belonging(own));
    let total: f64 = weights.clone().sum();
    let shares = weights.map(|weight| weight / total.max(f64::MIN_POSITIVE));
    let mut locations: Vec<(f64, f64)> = design.locations(instance, theta).zip(shares).collect();
    locations.sort_by(|a, b| a.0.total_cmp(&b.0));
    let width = (locations[locations.len() - 1].0 - locations[0].0) / MERGED_LOCATIONS;
    locations.dedup_by(|next, kept| {
        let is_close = next.0 - kept.0 <= width;
        if is_close && next.1 > 0.0 {
            *kept = (kept.0 + (next.0 - kept.0) * next.1 / (kept.1 + next.1), kept.1 + next.1);
        }
        is_close
    });
    locations
}

/// What the parameters of an instance imply, if it is random.
fn random_coefficient(design: &Design, instance: &Instance, theta: &[f64]) -> Option<RandomCoefficient> {
    let distribution = design.description.coefficients[instance.coefficient].distribution?;
    let scale = instance.covariance(instance, theta).sqrt();
    let marginal = Marginal { distribution, locations: locations(design, instance, theta), scale };
    let (share_positive, share_negative) = (marginal.share_above(1.0, 0.0), marginal.share_above(-1.0, 0.0));
    let location = &design.description.parameters[instance.location];
    let wrong = if location.upper <= 0.0 {
        Some(share_positive)
    } else {
        (location.lower >= 0.0).then_some(share_negative)
    };
    let tail = |side: f64| {
        if distribution.is_lognormal() && distribution.sign == side { LOGNORMAL_TAIL } else { TAIL }
    };
    let (low, high) = (marginal.quantile(tail(-1.0)), marginal.quantile(1.0 - tail(1.0)));
    let cumulative = curve_steps(low, high).map(|value| (value, 1.0 - marginal.share_above(1.0, value)));
    Some(RandomCoefficient {
        name: instance.name.clone(),
        distribution: distribution.kind.name().to_owned(),
        mean: marginal.mean(),
        median: marginal.quantile(0.5),
        sd: marginal.sd(),
        share_positive,
        share_negative,
        share_wrong_sign: wrong.filter(|_| distribution.only_sign().is_none()),
        cumulative: cumulative.collect(),
    })
}
