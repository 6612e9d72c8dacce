//! The outcomes for the kernel: their formulas, their answers, and the data that the formulas read.

mod reading;

use electio_likelihood::{self as kernel, Answers};
use electio_numerics::normal::LN_SQRT_TAU;

pub(super) use self::reading::Reading;
use super::Design;
use super::formula::translate_sums;
use super::sample::Sample;
use crate::description::{Description, Levels, Outcome, Vocabulary};
use crate::error::{Error, Problems, Result};
use crate::spec::expression::number_text;
use crate::spec::{Expr, Family, Formula, OutcomeSpec, Scope, Spec};

/// What a sample holds of a model's outcomes.
pub(super) struct Readings<'a> {
    spec: &'a Spec,
    sample: &'a Sample,
    pub scope: Scope<'a>,
    /// `None` for one that is left out of a prediction of choices, since the data have neither it nor its columns.
    pub all: Vec<Option<Reading>>,
}

impl<'a> Readings<'a> {
    pub fn new(spec: &'a Spec, sample: &'a Sample, vocabulary: Option<&Vocabulary>) -> Result<Self> {
        let scope = Scope::new(sample.table(), &spec.data).with_coefficients(&spec.coefficients);
        let all = Problems::gather(spec.outcomes.iter().map(|own| Reading::new(own, sample, vocabulary)))?;
        let holders = if all.is_empty() { Default::default() } else { spec.variables_with_coefficients()? };
        let has_data = |expression: &Expr| {
            let whole = expression.with_names(|name| holders.get(name).cloned());
            let is_known =
                |name: &str| spec.coefficient(name).is_some() || scope.bind(&Expr::name(name), "").is_ok();
            whole.names().into_iter().all(is_known)
        };
        let may_lack = vocabulary.is_some() && !spec.data.lacks_choice;
        let kept = all.into_iter().zip(&spec.outcomes).map(|(reading, outcome)| {
            let is_needed = !may_lack || reading.answers().next().is_some();
            (is_needed || outcome.parts().all(|(.., own)| has_data(own))).then_some(reading)
        });
        Ok(Self { spec, sample, scope, all: kept.collect() })
    }

    /// Adds the levels of each ordered outcome, under its path.
    pub fn add_levels(&self, vocabulary: Option<&Vocabulary>, levels: &mut Levels) {
        for (outcome, reading) in self.spec.outcomes.iter().zip(&self.all).filter(|(own, _)| own.is_ordered())
        {
            let known = || vocabulary?.levels.get(&outcome.path());
            levels.extend(
                reading
                    .as_ref()
                    .map(|own| &own.levels)
                    .or_else(known)
                    .map(|own| (outcome.path(), own.clone())),
            );
        }
    }

    /// Each outcome's formulas and data.
    pub fn pack(&self, description: &Description) -> Result<(Vec<kernel::Outcome>, Vec<Answers>)> {
        let packed = description.outcomes.iter().zip(&self.all).map(|(outcome, reading)| {
            let (formulas, data) = translate_sums(description, outcome.parts());
            let family = match outcome.family {
                Family::OrderedLogit => kernel::Family::OrderedLogit,
                Family::OrderedProbit => kernel::Family::OrderedProbit,
                Family::Normal => kernel::Family::Normal,
            };
            let nothing =
                vec![f64::NAN; if outcome.per_person { self.sample.persons() } else { self.sample.tasks() }];
            let datum = |(datum, key): &(Expr, &str)| match reading {
                Some(reading) => self.values(outcome, reading, &self.scope.bind(datum, key)?, (datum, key)),
                None => Ok(nothing.clone()),
            };
            let data = Problems::gather(data.iter().map(datum))?;
            let observed = reading.as_ref().map_or(nothing, |own| own.observed.clone());
            Ok((
                kernel::Outcome { family, formulas, per_person: outcome.per_person },
                Answers { observed, data },
            ))
        });
        Ok(Problems::gather(packed)?.into_iter().unzip())
    }

    /// A datum for each unit. It must have one value where there is an answer, and is NaN where it has not.
    fn values(
        &self,
        outcome: &Outcome,
        reading: &Reading,
        formula: &Formula<'_>,
        (datum, key): (&Expr, &str),
    ) -> Result<Vec<f64>> {
        let all = formula.values(&reading.rows.concat());
        let mut rest = &all[..];
        let of_unit = |(rows, answer): (&Vec<u32>, &f64)| {
            let own = rest.split_off(..rows.len()).unwrap_or_default();
            match own.iter().position(|value| !value.is_finite() || *value != own[0]) {
                None => Ok(own[0]),
                Some(_) if answer.is_nan() => Ok(f64::NAN),
                Some(odd) if !own[odd].is_finite() => Err(formula.explain(rows[odd])),
                Some(odd) => {
                    let locate = |at: usize| self.sample.table().locate(rows[at] as usize);
                    let [here, there] =
                        [0, odd].map(|at| format!("{} ({})", number_text(own[at]), locate(at)));
                    let unit = if outcome.per_person { "person" } else { "task" };
                    let problem = format!(
                        "`{}` has one answer for a {unit}, but `{datum}` is {here} and {there}",
                        outcome.name
                    );
                    let error =
                        Error::input(problem).with_help(format!("let it read only columns of the {unit}"));
                    Err(self.spec.data.origin.at_value(error, key))
                }
            }
        };
        reading.rows.iter().zip(&reading.observed).map(of_unit).collect()
    }
}

impl Sample {
    /// The answers that are given to an outcome: numbers, or levels counted from 0.
    pub(crate) fn answers(&self, outcome: &OutcomeSpec) -> Result<Vec<f64>> {
        Ok(Reading::new(outcome, self, None)?.answers().collect())
    }
}

impl Design {
    /// The weight and the answer of each person or task that an outcome is asked of. No answer is NaN.
    pub fn answers(&self, outcome: usize) -> impl Iterator<Item = (f64, f64)> + Clone {
        let (panel, per_person) = (self.choices(), self.description.outcomes[outcome].per_person);
        let weights = (0..panel.persons()).flat_map(move |person| {
            std::iter::repeat_n(
                panel.weights[person],
                if per_person { 1 } else { panel.tasks_of(person).len() },
            )
        });
        weights.zip(panel.answers[outcome].observed.iter().copied())
    }

    /// Whether the data hold any answer to an outcome.
    pub fn has_answers(&self) -> bool {
        self.panel.answers.iter().flat_map(|own| &own.observed).any(|answer| !answer.is_nan())
    }

    /// The sum of the weights of an outcome's answers, their mean and their standard deviation.
    pub(crate) fn answer_moments(&self, outcome: usize) -> [f64; 3] {
        let given = self.answers(outcome).filter(|(_, answer)| !answer.is_nan());
        let sum =
            |of: &dyn Fn(f64) -> f64| given.clone().map(|(weight, answer)| weight * of(answer)).sum::<f64>();
        let (total, mean) = (sum(&|_| 1.0), sum(&|answer| answer) / sum(&|_| 1.0));
        [total, mean, (sum(&|answer| (answer - mean).powi(2)) / total).sqrt()]
    }

    /// The log-likelihood of the answers if levels are equally likely, and numbers have their own mean and deviation.
    pub(super) fn null_of_answers(&self) -> f64 {
        let of_outcome = |(index, outcome): (usize, &Outcome)| match self.answer_moments(index) {
            [0.0, ..] => 0.0,
            [total, _, deviation] if outcome.levels.is_empty() => {
                -total * (0.5 + LN_SQRT_TAU + deviation.ln())
            }
            [total, ..] => -total * (outcome.levels.len() as f64).ln(),
        };
        self.description.outcomes.iter().enumerate().map(of_outcome).sum()
    }
}
