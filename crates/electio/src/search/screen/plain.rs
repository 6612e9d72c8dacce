//! Screens a plain logit on columns, without a model file or a design.

use super::columns::{Columns, features};
use super::prune::Significance;
use super::{Evaluator, Job, Score, Screened, Verdict};
use crate::fit::{PlainFault, wald};
use crate::search::file::Method;
use crate::search::result::Figures;
use crate::search::space::{Estimates, Place, Space, Specification, Term, TermValues, Tier, plain_power};

/// The digits of an estimate that are kept. It only starts other fits, and more would swell the journal.
const DIGITS: usize = 5;

/// Where each term's parameters are among the regressors of a specification.
pub(super) fn places(space: &Space, terms: &[Term]) -> Vec<Place> {
    let mut next = 0;
    let place = |term: &Term| {
        let (all, first) = (features(space, term), next);
        let shifts = first + all.iter().filter(|one| one.covariate.is_none()).count();
        next += all.len();
        Place { locations: (first..shifts).collect(), shifts: (shifts..next).collect(), spread: Vec::new() }
    };
    terms.iter().map(place).collect()
}

/// The coefficients of a plain logit's regressors; 0 where they are not known.
fn coefficients(space: &Space, specification: &Specification, estimates: &Estimates) -> Vec<f64> {
    let of_term = |(term, values): (&Term, &Option<TermValues>)| {
        let Some(values) = values else { return vec![0.0; features(space, term).len()] };
        if values.levels.is_empty() {
            return [&[values.location], &values.shifts[..]].concat();
        }
        let known =
            |label: &String| values.levels.iter().find(|(own, _)| own == label).map_or(0.0, |own| own.1);
        space.candidates[term.candidate].categories[1..].iter().map(known).collect()
    };
    specification.terms.iter().zip(&estimates.terms).flat_map(of_term).collect()
}

fn estimates(space: &Space, specification: &Specification, places: &[Place], theta: &[f64]) -> Estimates {
    let value = |&p: &usize| format!("{:.*e}", DIGITS - 1, theta[p]).parse().unwrap_or(theta[p]);
    let of_term = |(term, place): (&Term, &Place)| {
        let labels =
            space.candidates[term.candidate].categories.iter().skip(1).filter(|_| place.locations.len() > 1);
        Some(TermValues {
            location: value(place.locations.first()?),
            spread: Vec::new(),
            shifts: place.shifts.iter().map(value).collect(),
            levels: labels.cloned().zip(place.locations.iter().map(value)).collect(),
            power: plain_power(term.form.transform),
        })
    };
    Estimates { terms: specification.terms.iter().zip(places).map(of_term).collect(), ..Estimates::default() }
}

impl Evaluator {
    pub(super) fn screen_plain(&self, job: &Job, training: &Columns) -> Screened {
        let (space, specification) = (&self.space, &job.specification);
        let (regressors, places) =
            (training.of_terms(space, &specification.terms), places(space, &specification.terms));
        let (near, values) = match &job.parent {
            None => Default::default(),
            Some((parent, known)) if parent.tier() == Tier::Plain => {
                (training.of_terms(space, &parent.terms), coefficients(space, parent, known))
            }
            Some((parent, known)) => (
                regressors.clone(),
                coefficients(space, specification, &space.inherit(parent, known, specification)),
            ),
        };
        // A related model can be worse than none, if it is sure of choices that it gets wrong.
        let fitted =
            training.plain.fit(&regressors, (&near, &values)).or_else(|fault| match near.is_empty() {
                true => Err(fault),
                false => training.plain.fit(&regressors, (&[], &[])),
            });
        let fit = match fitted {
            Ok(fit) => fit,
            Err(fault) => return self.unidentified(specification, &places, fault),
        };
        let theta = &fit.coefficients;
        let is_wrong: Vec<bool> = specification
            .terms
            .iter()
            .zip(&places)
            .map(|(term, place)| self.is_against_sign(term, place, theta))
            .collect();
        if let Some(screened) = self.wrongly_signed(specification, &is_wrong) {
            return screened;
        }
        let (sample, unit) = (&self.split.training, self.split.training.weight_unit());
        let mut figures = Figures::new(fit.log_likelihood * unit, theta.len(), sample, None);
        if let Some(validation) = &self.validation_columns {
            let [log_likelihood, mae] =
                validation.plain.predict(&validation.of_terms(space, &specification.terms), theta);
            (figures.validation_log_likelihood, figures.mae) = (Some(log_likelihood * unit), Some(mae));
        }
        let score =
            Score { figures, estimates: estimates(space, specification, &places, theta), ..Score::default() };
        let wald = |parameters: &[usize]| wald(theta, &fit.covariance, parameters);
        let significance = Significance { evaluator: self, specification, places: &places, wald: &wald };
        // The tests of a guided search find every removal that pays.
        (Verdict::scored(score), (self.settings.method != Method::Guided).then(|| significance.pruned()))
    }

    fn unidentified(&self, specification: &Specification, places: &[Place], fault: PlainFault) -> Screened {
        let (regressor, problem) = match fault {
            PlainFault::Collinear(regressor) => (regressor, "is not identified"),
            PlainFault::PerfectPrediction(regressor) => {
                (regressor, "predicts some choices perfectly, and has no finite estimate")
            }
        };
        let culprit = places
            .partition_point(|place| place.locations.first().is_none_or(|&first| first <= regressor))
            - 1;
        let cause = format!("`{}` {problem}", self.space.names(specification).terms[culprit]);
        (
            Verdict::Unidentified(cause),
            Some(specification.edited(|t, term| (t != culprit).then(|| term.clone()))),
        )
    }

    /// Whether a term's coefficient lacks its declared sign for any training person.
    pub(super) fn is_against_sign(&self, term: &Term, place: &Place, theta: &[f64]) -> bool {
        let Some(sign) = self.space.candidates[term.candidate].sign else { return false };
        let covariates =
            || term.interactions.iter().flat_map(|&partner| &self.space.candidates[partner].personal_values);
        let shift = |person: usize| {
            covariates().zip(&place.shifts).map(|(values, &p)| values[person] * theta[p]).sum::<f64>()
        };
        let is_against = |&p: &usize| {
            let mut shifts = (0..covariates().next().map_or(1, Vec::len)).map(shift);
            shifts.any(|shift| sign.factor() * (theta[p] + shift) <= 0.0)
        };
        place.locations.iter().any(is_against)
    }
}
