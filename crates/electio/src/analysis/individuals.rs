//! What each person's own choices say about them.

use electio_table::Table;
use serde::{Deserialize, Serialize};

use super::fitted::Fitted;
use super::moments::Moments;
use super::{Named, named};
use crate::description::{Description, Role};
use crate::error::Result;
use crate::fit::Fit;
use crate::prediction::{self, Population};

/// Which people to describe.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IndividualOptions {
    /// The rows to use, in place of the model's own `keep`.
    pub keep: Option<String>,
    /// How many of the worst-fitting people to name.
    pub worst: usize,
}

impl Default for IndividualOptions {
    fn default() -> Self {
        Self { keep: None, worst: 10 }
    }
}

/// Results for each person. Its fields are the keys of `electio individuals --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Individuals {
    /// The weighted sum of their log-likelihoods.
    pub log_likelihood: f64,
    /// Its simulation error.
    pub simulation_error: f64,
    /// The people with the lowest `mean_probability`, the worst first.
    pub worst: Vec<Person>,
    /// Everyone, in ascending order of id.
    pub people: Vec<Person>,
    /// What to know about the figures.
    pub notes: Vec<String>,
}

/// One person, given their choices and answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Person {
    /// Their id.
    pub id: String,
    /// The number of their tasks.
    pub tasks: usize,
    /// Their weight.
    pub weight: f64,
    /// Their log-likelihood, without the weight.
    pub log_likelihood: f64,
    /// The geometric mean of the probabilities of their choices.
    pub mean_probability: f64,
    /// The probability of each latent class.
    pub classes: Named,
    /// The conditional mean of each coefficient that differs between people.
    pub means: Named,
    /// The conditional standard deviation of each.
    pub sds: Named,
}

/// Finds each person's fit, conditional coefficients and class probabilities.
///
/// # Errors
/// As for [`predict`](super::predict), and if the data hold no choices.
pub fn individuals(fit: &Fit, table: &Table, options: &IndividualOptions) -> Result<Individuals> {
    let fitted = Fitted::new(fit)?;
    let applied = fitted.on(table, options.keep.as_deref())?;
    applied.require_choices("a result for each person")?;
    let (design, sample, integral) = (&applied.design, &applied.sample, fitted.log_likelihood(&applied));
    let scored = fitted.is_joint().then(|| fitted.scored(design, fitted.theta));
    let posteriors = prediction::posteriors(design, fitted.theta, fitted.spec.draws.seed);

    let (description, mut notes) = (fitted.description, applied.notes.clone());
    let moments = Moments::of_classes(description, &Population::new(design), fitted.theta);
    let has_mean = |&k: &usize| moments.iter().all(|class| class.tails(&class.written(k)).has_moments);
    let (varying, wild): (Vec<usize>, Vec<usize>) = varying(description).into_iter().partition(has_mean);
    notes.extend(wild.iter().map(|&k| {
        format!("`{}` is left out, since it is not known to have a mean.", description.coefficients[k].name)
    }));
    notes.extend((0..description.coefficients.len()).filter(|&k| description.coefficients[k].per_task).map(
        |k| {
            format!(
                "`{}` is left out with all that holds it, since it is drawn anew in each task.",
                description.coefficients[k].name
            )
        },
    ));
    let names = || varying.iter().map(|&k| &description.coefficients[k].name);
    let person = |(n, [classes, means, squares]): (usize, [Vec<f64>; 3])| Person {
        id: sample.person_id(n),
        tasks: sample.tasks_of(n).len(),
        weight: sample.weights()[n],
        log_likelihood: integral.persons[n],
        mean_probability: (scored.as_ref().unwrap_or(&integral).persons[n] / sample.tasks_of(n).len() as f64)
            .exp(),
        classes: named(
            description.classes.iter().map(|own| &own.name).filter(|_| description.classes.len() > 1),
            classes,
        ),
        means: named(names(), varying.iter().map(|&k| means[k])),
        sds: named(names(), varying.iter().map(|&k| (squares[k] - means[k] * means[k]).max(0.0).sqrt())),
    };
    let people: Vec<Person> = posteriors.into_iter().enumerate().map(person).collect();
    let mut ranked: Vec<&Person> = people.iter().collect();
    ranked.sort_by(|a, b| a.mean_probability.total_cmp(&b.mean_probability));
    Ok(Individuals {
        log_likelihood: integral.log_likelihood,
        simulation_error: integral.error,
        worst: ranked.into_iter().take(options.worst).cloned().collect(),
        people,
        notes,
    })
}

/// The coefficients that differ between people. One that some class lacks, such as a rule's, has no mean over classes.
fn varying(description: &Description) -> Vec<usize> {
    let varies = |&k: &usize| {
        let sources = description.sources(k);
        let is_everywhere =
            description.classes.iter().all(|class| sources.iter().all(|&k| class.instances[k].is_some()));
        let differs = sources.iter().any(|&k| description.instances_of(k).count() > 1)
            || description.varies_in_a_class(k);
        is_everywhere
            && differs
            && !description.varies_by_task(k)
            && description.coefficients[k].role != Role::Membership
    };
    (0..description.coefficients.len()).filter(varies).collect()
}
