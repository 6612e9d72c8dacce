//! Tests between two fits of the same choices: likelihood ratio, Ben-Akiva and Swait, and Vuong.

use std::collections::HashMap;

use electio_numerics::normal;
use electio_table::Table;
use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::fitted::Fitted;
use super::nesting::{self, Restrictions};
use crate::design::Sample;
use crate::error::{Error, Result, listing};
use crate::fit::{Fit, chi_squared_tail};
use crate::spec::DrawKind;
use crate::text::significant;

/// Mean weights that differ by less than this share differ only by the order of their sums.
const SAME_UNIT: f64 = 1e-9;
/// A larger model may fit worse by this much from the optimiser's tolerance, and by this many simulation errors.
const TOLERATED_LOSS: f64 = 0.01;
const TOLERATED_ERRORS: f64 = 3.0;
/// A statistic below this is rounding, as is a spread of gaps below this share of the root of the log-likelihood.
const ROUNDING: f64 = 1e-6;
/// A spread of gaps within this many simulation errors may be nothing but those.
const NOISE_ERRORS: f64 = 2.0;

/// A fit to test.
#[derive(Clone, Copy, Debug)]
pub struct Tested<'a> {
    /// What to call it.
    pub name: &'a str,
    /// The fit.
    pub fit: &'a Fit,
    /// The data of its estimation.
    pub table: &'a Table,
}

/// The tests that suit two models. Its fields are the keys of `electio test --json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PairTest {
    /// The first model.
    pub first: String,
    /// The second model.
    pub second: String,
    /// The test for nested models.
    pub likelihood_ratio: Option<LikelihoodRatio>,
    /// A test for models that are not nested.
    pub ben_akiva_swait: Option<BenAkivaSwait>,
    /// Another, which allows for the dependence between a person's tasks.
    pub vuong: Option<Vuong>,
    /// What to know about the figures.
    pub notes: Vec<String>,
}

/// The test of a model against one that contains it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LikelihoodRatio {
    /// The larger model, which a small p-value favours.
    pub general: String,
    /// Twice its gain in log-likelihood, with one person's weight as 1.
    pub statistic: f64,
    /// The simulation error of that.
    pub simulation_error: f64,
    /// The number of restrictions.
    pub degrees_of_freedom: usize,
    /// How many of them put a parameter on the edge of its range.
    pub on_boundary: usize,
    /// The p-value, from a mixture of χ² distributions if any does.
    pub p_value: f64,
}

/// Ben-Akiva and Swait's bound on the chance that the wrong model has the higher adjusted ρ².
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BenAkivaSwait {
    /// The model with the higher adjusted ρ².
    pub favours: String,
    /// The normal deviate.
    pub statistic: f64,
    /// The bound.
    pub p_value: f64,
}

/// Vuong's test that two models are equally close to the truth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Vuong {
    /// The model with the higher log-likelihood.
    pub favours: String,
    /// The normal deviate, which is above 0 if that is the first.
    pub statistic: f64,
    /// Its two-sided p-value.
    pub p_value: f64,
    /// The deviate after BIC's penalty for parameters.
    pub corrected_statistic: f64,
    /// Its two-sided p-value.
    pub corrected_p_value: f64,
    /// The number of independent units: people or, if the fits group tasks differently, the groups that they share.
    pub clusters: usize,
}

/// Refuses models that measure evidence in different units. Each has a name and the weight that stands for one person.
pub(crate) fn refuse_different_units<'a>(mut models: impl Iterator<Item = (&'a str, f64)>) -> Result<()> {
    let Some((first, unit)) = models.next() else { return Ok(()) };
    let Some((second, other)) = models.find(|(_, other)| (other - unit).abs() > SAME_UNIT * unit) else {
        return Ok(());
    };
    let [unit, other] = [unit, other].map(significant);
    Err(Error::input(format!(
        "a weight of {unit} stands for one person in {first}, but one of {other} in {second}, so they cannot be compared"
    ))
    .with_help("estimate both with the same `person` and `counts` under [data]"))
}

/// Tests two fits against each other. With `nested`, the smaller is taken for a special case of the larger even
/// if that cannot be verified, as when it makes coefficients equal.
///
/// # Errors
/// If a fit did not converge, if its table is not that of its estimation, or if the fits explain different choices.
pub fn test(first: Tested, second: Tested, nested: bool) -> Result<PairTest> {
    [first.fit, second.fit].iter().try_for_each(|fit| fit.require_a_maximum("a test"))?;
    let (one, other) = (Fitted::new(first.fit)?, Fitted::new(second.fit)?);
    first
        .fit
        .record
        .observations
        .check_outcomes(&second.fit.record.observations, [first.name, second.name])?;
    if !first.fit.record.observations.are_same(&second.fit.record.observations) {
        return Err(Error::input(format!(
            "{} and {} explain different observations, so they cannot be tested",
            first.name, second.name
        ))
        .with_help("give the models the same data, `keep`, `weight`, availability, rankings and outcomes"));
    }
    let sides = [(first, one.on_own_data(first.table)?), (second, other.on_own_data(second.table)?)];
    let [first, second] = sides.each_ref().map(|(Tested { name, fit, .. }, (applied, integral))| Evidence {
        name,
        fit,
        spec: applied.spec.clone(),
        sample: &applied.sample,
        persons: &integral.persons,
    });
    refuse_different_units([&first, &second].map(|side| (side.name, side.sample.weight_unit())).into_iter())?;
    test_pair(&first, &second, nested)
}

pub(crate) fn test_pair(first: &Evidence, second: &Evidence, nested: bool) -> Result<PairTest> {
    let mut test = PairTest { first: first.name.into(), second: second.name.into(), ..PairTest::default() };
    // The smaller model is the larger one with an empty class, whose parameters are then not identified.
    if first.fit.classes.len().max(1) != second.fit.classes.len().max(1) {
        if nested {
            return Err(not_nested("the likelihood ratio has no χ² distribution between numbers of classes"));
        }
        test.notes
            .push("No test has a known distribution between numbers of classes; compare their BIC.".into());
        return Ok(test);
    }
    test.likelihood_ratio = likelihood_ratio(first, second, nested, &mut test.notes)?;
    if test.likelihood_ratio.is_none() {
        test.ben_akiva_swait = Some(BenAkivaSwait::new(first, second));
        test.vuong = Vuong::new(first, second)
            .map_err(|cause| test.notes.push(format!("Vuong's test is not possible: {cause}.")))
            .ok();
    }
    let weights = first.sample.weights();
    if !first.sample.has_counts() && weights.iter().any(|&weight| weight != weights[0]) {
        test.notes.push(
            "The tests scale the weights to a mean of 1. Only Vuong's allows for the variance that unequal weights add."
                .into(),
        );
    }
    Ok(test)
}

fn not_nested(cause: &str) -> Error {
    Error::input(cause).with_help("leave out --nested, and compare BIC")
}

fn likelihood_ratio(
    first: &Evidence,
    second: &Evidence,
    asserted: bool,
    notes: &mut Vec<String>,
) -> Result<Option<LikelihoodRatio>> {
    let (small, large) = if first.fit.estimated_parameters < second.fit.estimated_parameters {
        (first, second)
    } else {
        (second, first)
    };
    let degrees_of_freedom = large.fit.estimated_parameters - small.fit.estimated_parameters;
    if degrees_of_freedom == 0 && asserted {
        return Err(not_nested("models with as many parameters are not nested"));
    } else if degrees_of_freedom == 0 {
        return Ok(None);
    }
    let Some(Restrictions { on_boundary, idle }) = nesting::restrictions(small, large, asserted)? else {
        return Ok(None);
    };
    if !idle.is_empty() {
        notes.push(format!(
            "Warning: where {} equals {}, the data say nothing of {}. The likelihood ratio then has no χ² distribution, \
             and its p-value is only a guide.",
            large.name,
            small.name,
            listing(&idle)
        ));
    }
    let statistic = 2.0 * (large.log_likelihood() - small.log_likelihood());
    let simulation_error = 2.0 * large.simulation_error().hypot(small.simulation_error());
    if statistic < -TOLERATED_LOSS - TOLERATED_ERRORS * simulation_error {
        notes.push(format!(
            "{} fits worse than {}, so it is at a local maximum or does not contain it.",
            large.name, small.name
        ));
    }
    let on_boundary = on_boundary.min(degrees_of_freedom);
    let p_value = chi_bar_tail(statistic, degrees_of_freedom, on_boundary);
    Ok(Some(LikelihoodRatio {
        general: large.name.into(),
        statistic,
        simulation_error,
        degrees_of_freedom,
        on_boundary,
        p_value,
    }))
}

/// The tail when each restriction on a boundary binds half of the time (Self and Liang 1987).
fn chi_bar_tail(x: f64, degrees: usize, on_boundary: usize) -> f64 {
    if x <= ROUNDING {
        return 1.0;
    }
    let (mut log_weight, mut tail) = (-(on_boundary as f64) * std::f64::consts::LN_2, 0.0);
    for binding in 0..=on_boundary {
        tail += log_weight.exp() * chi_squared_tail(x, degrees - binding);
        log_weight += ((on_boundary - binding) as f64 / (binding + 1) as f64).ln();
    }
    tail.min(1.0)
}

impl BenAkivaSwait {
    fn new(first: &Evidence, second: &Evidence) -> Self {
        let aic = |side: &Evidence| 2.0 * (side.parameters() - side.log_likelihood());
        let (better, worse) = if aic(first) <= aic(second) { (first, second) } else { (second, first) };
        // −2 z L(0), for a lead of z in adjusted ρ², is the lead in AIC.
        let statistic = (aic(worse) - aic(better) + better.parameters() - worse.parameters()).max(0.0).sqrt();
        Self { favours: better.name.into(), statistic, p_value: normal::cdf(-statistic) }
    }
}

impl Vuong {
    pub(crate) fn new(first: &Evidence, second: &Evidence) -> Result<Self, &'static str> {
        let links = links_by_row(first.sample, second.sample)
            .or_else(|| links_by_id(first, second))
            .ok_or("the people of the two data sets cannot be matched")?;
        let gaps = cluster_gaps(first, second, &links);
        let total = |of: &dyn Fn(f64) -> f64| gaps.iter().map(|&(gap, times)| times * of(gap)).sum::<f64>();
        let (count, sum) = (total(&|_| 1.0), total(&|gap| gap));
        let error = (total(&|gap| (gap - sum / count).powi(2)) * count / (count - 1.0)).sqrt();
        if count < 2.0 {
            return Err("the fits leave no independent groups of tasks");
        }
        // Gaps that are mostly simulation noise say nothing. The error of fixed draws is no guide, being mostly bias.
        let noise = |side: &Evidence| {
            if side.spec.draws.kind == DrawKind::Adaptive { side.simulation_error() } else { 0.0 }
        };
        let rounding = ROUNDING * first.log_likelihood().abs().sqrt();
        if error <= rounding + NOISE_ERRORS * noise(first).hypot(noise(second)) {
            return Err("the models predict alike");
        }
        let extra = first.parameters() - second.parameters();
        let (statistic, corrected_statistic) =
            (sum / error, (sum - extra * first.sample.counted_tasks().ln() / 2.0) / error);
        let [p_value, corrected_p_value] =
            [statistic, corrected_statistic].map(|z| 2.0 * normal::cdf(-z.abs()));
        let favours = if sum > 0.0 { first.name } else { second.name }.into();
        Ok(Self {
            favours,
            statistic,
            p_value,
            corrected_statistic,
            corrected_p_value,
            clusters: count.round() as usize,
        })
    }
}

/// Pairs of people who share a task, if the samples have their tasks on the same rows.
fn links_by_row(first: &Sample, second: &Sample) -> Option<Vec<(usize, usize)>> {
    let tasks = |sample: &Sample| {
        let chosen = |task: usize| sample.choices().map_or(0, |all| all[task]);
        let all = (0..sample.persons()).flat_map(|n| sample.tasks_of(n).map(move |task| (n, task)));
        let mut tasks: Vec<_> =
            all.map(|(n, task)| (sample.rows(task).iter().min().copied(), chosen(task), n)).collect();
        tasks.sort_unstable();
        tasks
    };
    // The models may order their alternatives differently, but shuffled rows would not map choices one to one.
    let mut names = HashMap::new();
    let link = |(a, b): ((_, u32, usize), (_, u32, usize))| {
        (a.0 == b.0 && *names.entry(a.1).or_insert(b.1) == b.1).then_some((a.2, b.2))
    };
    tasks(first).into_iter().zip(tasks(second)).map(link).collect()
}

/// Pairs of people with the same id and number of tasks, if everyone has one.
fn links_by_id(first: &Evidence, second: &Evidence) -> Option<Vec<(usize, usize)>> {
    let (a, b) = (first.sample, second.sample);
    let is_same = |n: usize| a.person_id(n) == b.person_id(n) && a.tasks_of(n) == b.tasks_of(n);
    let are_matched = first.fit.clustered
        && second.fit.clustered
        && a.persons() == b.persons()
        && (0..a.persons()).all(is_same);
    are_matched.then(|| (0..a.persons()).map(|n| (n, n)).collect())
}

/// The first fit's lead in each of the smallest groups of tasks that split no person of either fit, and how often
/// that group counts.
fn cluster_gaps(first: &Evidence, second: &Evidence, links: &[(usize, usize)]) -> Vec<(f64, f64)> {
    let mut gaps: Vec<f64> =
        first.persons.iter().copied().chain(second.persons.iter().map(|own| -own)).collect();
    let mut parents: Vec<usize> = (0..gaps.len()).collect();
    for &(a, b) in links {
        let [a, b] = [a, first.persons.len() + b].map(|mut node| {
            while parents[node] != node {
                parents[node] = parents[parents[node]];
                node = parents[node];
            }
            node
        });
        if a != b {
            parents[a.max(b)] = a.min(b);
            gaps[a.min(b)] += gaps[a.max(b)];
        }
    }
    // People who share a task share their weight.
    let (weights, unit) = (first.sample.weights(), first.sample.weight_unit());
    let weighted = |node: usize| {
        if first.sample.has_counts() {
            (gaps[node], weights[node])
        } else {
            (gaps[node] * weights[node] / unit, 1.0)
        }
    };
    (0..weights.len()).filter(|&node| parents[node] == node && weights[node] > 0.0).map(weighted).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tails_match_the_tables() {
        for (degrees, critical) in
            [(1, 3.841459), (2, 5.991465), (3, 7.814728), (10, 18.307038), (101, 125.458419)]
        {
            assert!((chi_squared_tail(critical, degrees) - 0.05).abs() < 1e-6, "{degrees}");
        }
        assert!((chi_bar_tail(2.705543, 1, 1) - 0.05).abs() < 1e-6);
        assert!((chi_bar_tail(5.138381, 2, 1) - 0.05).abs() < 1e-5);
        assert!((chi_bar_tail(4.230599, 2, 2) - 0.05).abs() < 1e-5);
    }
}
