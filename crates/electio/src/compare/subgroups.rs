//! One model in each group of people, and Swait and Louviere's (1993) test of whether the groups differ.
//!
//! Coefficients are confounded with the scale of the errors. So the groups' own fits are tested against one pooled fit
//! with a scale for each group, and that in turn against a pooled fit without.

use serde::{Deserialize, Serialize};

use super::{Comparison, Contender, fit_named};
use crate::description::{Description, Term};
use crate::design::{Groups, Sample, SampleOptions};
use crate::error::{Error, Result};
use crate::fit::{Estimate, Fit, FitOptions, chi_squared_tail};
use crate::spec::{CoefficientSpec, Expr, Keyword, Operator, RuleKind, Sign, Spec};

const POOLED: &str = "pooled";
const SCALED: &str = "pooled with scales";

/// The two steps of the test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SwaitLouviere {
    /// What divides the groups.
    pub by: String,
    /// The test that the groups have the same coefficients, up to a scale.
    pub preferences: GroupTest,
    /// The test that they then have the same scale too. It has a meaning only if the first is passed.
    pub scale: GroupTest,
    /// The scale of each group but the first, whose scale is 1.
    pub scales: Vec<Estimate>,
}

/// A likelihood-ratio test.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GroupTest {
    /// Twice the gain in log-likelihood, with one person's weight as 1.
    pub statistic: f64,
    /// The simulation error of that.
    pub simulation_error: f64,
    /// The number of restrictions.
    pub degrees_of_freedom: usize,
    /// The p-value.
    pub p_value: f64,
}

/// Fits a model to each group that the column or expression `by` makes, and to all of them with and without scales.
///
/// # Errors
/// As for [`estimate`](crate::estimate), if `by` makes no groups, and if no scale can make one group's model into another's.
pub fn compare_groups(contender: &Contender, by: &str, options: FitOptions) -> Result<Comparison> {
    let Contender { spec, table, .. } = contender;
    spec.refuse_idle_keys(&[spec])?;
    if spec.data.lacks_choice {
        return Err(Error::input(
            "the test of groups is one of the scale of choices, and this model has none",
        )
        .with_help("add terms for the group to the outcomes, and `test` that model against this one"));
    }
    let sample = Sample::new(&spec.data, table, &SampleOptions::default())?;
    let (spec, expression) = (&*sample.with_means(spec)?, sample.expression(by)?);
    let labels = labels(spec, &sample, &expression)?;
    let is_in = |label: &String| Expr::binary(Operator::Equal, expression.clone(), Expr::Text(label.clone()));
    let pooled = fit_named(POOLED, spec, &sample, options)?;
    refuse_unscalable(&pooled.record.description)?;

    let mut fits = Vec::new();
    for label in &labels {
        let (name, mut own) = (format!("{by} = {label}"), spec.clone());
        own.data.keep =
            own.data.keep.into_iter().chain([is_in(label)]).reduce(|a, b| Expr::binary(Operator::And, a, b));
        let fit = Sample::new(&own.data, table, &SampleOptions::default())
            .and_then(|sample| fit_named(&name, &own, &sample, options));
        fits.push((name.clone(), fit.map_err(|error| error.prefixed(&format!("where {name}, ")))?));
    }
    let names: Vec<String> = labels[1..].iter().map(|label| format!("scale.{label}")).collect();
    let mut with_scales = spec.clone();
    let others = names.iter().zip(&labels[1..]).map(|(name, label)| Expr::name(name).times(is_in(label)));
    let scale = Expr::Sum([is_in(&labels[0])].into_iter().chain(others).collect());
    with_scales.scale = spec.scale.iter().cloned().chain([scale]).reduce(Expr::times);
    with_scales.coefficients.extend(
        names.iter().map(|name| CoefficientSpec { sign: Some(Sign::Positive), ..CoefficientSpec::new(name) }),
    );
    let scaled = fit_named(SCALED, &with_scales, &sample, options)?;

    let groups: Vec<&Fit> = fits.iter().map(|(_, fit)| fit).collect();
    let tests = test(&groups, &scaled).zip(test(&[&scaled], &pooled));
    let is_scale = |own: &&Estimate| names.iter().any(|name| own.name.ends_with(name));
    let scales = scaled.parameters.iter().filter(is_scale).cloned().collect();
    let swait_louviere =
        tests.map(|(preferences, scale)| SwaitLouviere { by: by.to_owned(), preferences, scale, scales });
    let mut notes = Vec::new();
    if swait_louviere.is_none() {
        notes.push(
            "There is no test, since a fit missed its highest maximum or the model has only one coefficient."
                .to_owned(),
        );
    } else if pooled.persons < pooled.tasks && !pooled.mixed && pooled.classes.len() < 2 {
        notes.push("This model takes a person's tasks for independent. If tastes vary, the p-values are too small: test a mixed model.".to_owned());
    }
    fits.extend([(SCALED.to_owned(), scaled), (POOLED.to_owned(), pooled)]);
    Ok(Comparison { swait_louviere, notes, ..Comparison::unranked(fits) })
}

/// The groups. Where a person's tasks share their coefficients, a group must hold all of them.
fn labels(spec: &Spec, sample: &Sample, by: &Expr) -> Result<Vec<String>> {
    if spec.is_mixed() || spec.classes.len() > 1 {
        sample.person_cells(by)?;
    }
    let Groups { labels, of_cell } = Groups::new(&sample.task_cells(by)?)?;
    if let Some(task) = of_cell.iter().position(Option::is_none) {
        let place = sample.table().locate(sample.rows(task)[0] as usize);
        return Err(Error::input(format!("{place}: `{by}` has no value, so this task is in no group"))
            .with_help("fill it in, or leave such people out with `keep` under [data]"));
    }
    if labels.len() < 2 {
        return Err(Error::input(format!("`{by}` is {} throughout, so it makes no groups", labels.concat())));
    }
    Ok(labels)
}

/// Refuses a model whose pooled form with scales is no special case of the groups' own.
fn refuse_unscalable(description: &Description) -> Result<()> {
    let is_held = |&k: &usize| {
        description
            .instances_of(k)
            .all(|own| description.parameters[own.location].fixed.is_some_and(|value| value != 0.0))
    };
    let is_rigid = |term: &&Term| term.coefficients.iter().all(is_held) && term.data.constant() != Some(0.0);
    let has_own_scale = description.scale.as_ref().is_some_and(|scale| !scale.coefficients.is_empty());
    let rule = description
        .classes
        .iter()
        .map(|class| class.rule)
        .find(|rule| matches!(rule, RuleKind::Rrm | RuleKind::GRrm));
    let (cause, help) = match (rule, description.terms.iter().find(is_rigid)) {
        _ if has_own_scale => return Ok(()),
        (Some(rule), _) => (
            format!("under {} the size of the coefficients also sets how much regret there is", rule.name()),
            "use rule = \"mu-rrm\"",
        ),
        (_, Some(term)) => (
            format!("no estimated coefficient multiplies `{}`", term.data),
            "give that term a coefficient, or the model a `scale`",
        ),
        _ => return Ok(()),
    };
    Err(Error::input(format!("scale and preferences cannot be told apart, since {cause}")).with_help(help))
}

/// The test of `restricted` against some fits that explain the same choices together; `None` if it cannot be made.
fn test(general: &[&Fit], restricted: &Fit) -> Option<GroupTest> {
    /// A general model may fit worse by this much from the optimiser's tolerance, and by this many simulation errors.
    const TOLERANCE: (f64, f64) = (0.02, 3.0);
    let all = || general.iter().copied().chain([restricted]);
    let gain = general.iter().map(|fit| fit.log_likelihood).sum::<f64>() - restricted.log_likelihood;
    let error = all().map(|fit| fit.simulation_error.powi(2)).sum::<f64>().sqrt();
    let [statistic, simulation_error] = [gain, error].map(|own| 2.0 * own / restricted.weight_unit);
    let degrees_of_freedom = general
        .iter()
        .map(|fit| fit.estimated_parameters)
        .sum::<usize>()
        .checked_sub(restricted.estimated_parameters)?;
    let is_sound =
        all().all(|fit| fit.converged) && statistic > -TOLERANCE.0 - TOLERANCE.1 * simulation_error;
    (is_sound && degrees_of_freedom > 0).then(|| {
        let statistic = statistic.max(0.0);
        GroupTest {
            statistic,
            simulation_error,
            degrees_of_freedom,
            p_value: chi_squared_tail(statistic, degrees_of_freedom),
        }
    })
}
