//! The training, validation and test people, and how a fitted model does on those held out.

use electio_table::Table;
use serde::{Deserialize, Serialize};

use super::file::{CandidateSpec, Holdout, SearchSpec};
use crate::description::Vocabulary;
use crate::design::{Design, Sample, SampleOptions};
use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::prediction::{Integral, PredictionDraws, ShareFit, check_domain, probabilities};
use crate::spec::{ALL, DataSpec, Expr, Function, Operator, Spec};

/// The number of people in each part of the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SplitSizes {
    /// Those whom models are fitted to.
    pub training: usize,
    /// Those who give the hold-out objectives.
    pub validation: usize,
    /// Those who are scored only at the end.
    pub test: usize,
}

/// The observations of a search, divided by person.
#[derive(Clone, Debug)]
pub(super) struct Split {
    /// The `[data]` of every model file, whose `keep` selects the training people.
    pub data: DataSpec,
    /// The `keep` that selects everyone but the test people.
    pub pooled_keep: Option<Expr>,
    /// The candidates. In them and in `data`, each `mean()` has its value among the training people.
    pub candidates: Vec<CandidateSpec>,
    /// The variables as the search file has them.
    written: Vec<(String, Expr)>,
    pub everyone: Sample,
    pub training: Sample,
    pub validation: Option<Sample>,
    pub test: Option<Sample>,
}

impl Split {
    pub fn new(search: &SearchSpec, table: &Table) -> Result<Self> {
        let everyone = Sample::new(&search.data, table, &SampleOptions::default())?;
        let holdouts =
            [(&search.settings.test, "search.test"), (&search.settings.validation, "search.validation")];
        let mut drawing = Drawing::new(search, &everyone)?;
        let (mut parts, mut untested) = ([None, None], None);
        // People who are named come first, and shares are drawn from the rest.
        for by_share in [false, true] {
            for (part, (holdout, path)) in parts.iter_mut().zip(holdouts) {
                let persons = match holdout {
                    Holdout::Where(who) if !by_share => drawing.take_named(who, path),
                    Holdout::Share(share) if by_share && *share > 0.0 => Ok(drawing.take_share(*share)),
                    _ => continue,
                };
                let persons = persons.and_then(|persons| drawing.check(persons));
                *part = Some(persons.map_err(|e| search.data.origin.at_value(e, path))?);
                untested = if path == holdouts[0].1 { drawing.all_but(holdout) } else { untested };
            }
        }
        let data = DataSpec { keep: drawing.keep(search.data.keep.clone()), ..search.data.clone() };
        let training = Sample::new(&data, table, &SampleOptions::default())?;
        if training.alternatives() != everyone.alternatives() {
            return Err(Error::input("some alternative is offered only to people who are held out")
                .with_help("hold out other people (`split_seed` under [search]), or drop it with `keep`"));
        }
        let (candidates, pinned) = with_means(&search.candidates, &data, &training)?;
        let [everyone, training] = if pinned == data {
            [everyone, training]
        } else {
            let sample = |keep: &Option<Expr>| {
                Sample::new(
                    &DataSpec { keep: keep.clone(), ..pinned.clone() },
                    table,
                    &SampleOptions::default(),
                )
            };
            [sample(&search.data.keep)?, sample(&data.keep)?]
        };
        let [test, validation] = parts.map(|persons| persons.map(|own| everyone.subset(&own)));
        let pooled_keep = all_of(search.data.keep.clone().into_iter().chain(untested));
        Ok(Self {
            data: pinned,
            pooled_keep,
            candidates,
            written: data.variables,
            everyone,
            training,
            validation,
            test,
        })
    }

    pub fn sizes(&self) -> SplitSizes {
        let size = |part: &Option<Sample>| part.as_ref().map_or(0, Sample::persons);
        SplitSizes {
            training: self.training.persons(),
            validation: size(&self.validation),
            test: size(&self.test),
        }
    }

    /// Reads a model file and puts it on the training people. Of its own data sections only `[variables]` count.
    pub fn adopt(&self, path: &std::path::Path) -> Result<Spec> {
        let mut spec = Spec::read(path)?;
        let mut data = DataSpec { origin: spec.data.origin.clone(), ..self.data.clone() };
        for (name, definition) in std::mem::take(&mut spec.data.variables) {
            match data.variable(&name) {
                None => data.variables.push((name, definition)),
                Some(known)
                    if *known == definition || self.written.contains(&(name.clone(), definition.clone())) => {
                }
                Some(_) => {
                    let error = Error::input(format!("the search file defines `{name}` differently"));
                    return Err(data
                        .origin
                        .at_key(error.with_help("rename one"), &format!("variables.{name}")));
                }
            }
        }
        Ok(self.training.with_means(&Spec { data, ..spec })?.into_owned())
    }
}

/// The candidates and the data sections, with the value that each `mean()` has in a sample.
fn with_means(
    candidates: &[CandidateSpec],
    data: &DataSpec,
    sample: &Sample,
) -> Result<(Vec<CandidateSpec>, DataSpec)> {
    let (mut candidates, mut data) = (candidates.to_vec(), sample.data_with_means(data)?);
    for CandidateSpec { name, values, .. } in &mut candidates {
        let utilities = values.iter().map(|(key, own)| (key.clone().unwrap_or(ALL.to_owned()), own.clone()));
        let spec = Spec { data: data.clone(), utilities: utilities.collect(), ..Spec::default() };
        let locate = |error| data.origin.at_value(error, &format!("candidates.{name}.values"));
        let pinned = sample.with_means(&spec).map_err(locate)?.into_owned();
        values.iter_mut().zip(pinned.utilities).for_each(|((_, own), (_, value))| *own = value);
        data = pinned.data;
    }
    Ok((candidates, data))
}

/// Takes people out of the training data, and remembers how to say so in a model file.
struct Drawing<'a> {
    everyone: &'a Sample,
    lottery: Expr,
    /// The people who are left and their lottery numbers, the highest first.
    left: Vec<(usize, f64)>,
    named: Vec<Expr>,
    /// The highest lottery number drawn.
    drawn: Option<f64>,
}

impl<'a> Drawing<'a> {
    fn new(search: &SearchSpec, everyone: &'a Sample) -> Result<Self> {
        let id = search.data.person.as_ref().or(search.data.task.as_ref()).map(Expr::name);
        let seed = Expr::Number(search.settings.split_seed as f64);
        let lottery = Expr::Call(Function::Lottery, id.into_iter().chain([seed]).collect());
        let mut left: Vec<_> = everyone.person_values(&lottery, "search")?.into_iter().enumerate().collect();
        left.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(Self { everyone, lottery, left, named: Vec::new(), drawn: None })
    }

    fn take_named(&mut self, who: &Expr, path: &str) -> Result<Vec<usize>> {
        let values = self.everyone.person_values(who, path)?;
        let persons: Vec<usize> = (0..values.len()).filter(|&person| values[person] != 0.0).collect();
        let before = self.left.len();
        self.left.retain(|&(person, _)| values[person] == 0.0);
        if before - self.left.len() < persons.len() {
            return Err(Error::input("some people are in both `validation` and `test`")
                .with_help("change one of the expressions"));
        }
        self.named.push(who.clone());
        Ok(persons)
    }

    fn take_share(&mut self, share: f64) -> Vec<usize> {
        let count = (share * self.everyone.persons() as f64).round() as usize;
        let taken = self.left.split_off(self.left.len().saturating_sub(count));
        self.drawn = taken.first().map(|&(_, number)| number);
        let mut persons: Vec<usize> = taken.into_iter().map(|(person, _)| person).collect();
        persons.sort_unstable();
        persons
    }

    fn check(&self, persons: Vec<usize>) -> Result<Vec<usize>> {
        let (held, all) = (persons.len(), self.everyone.persons());
        if held < 2 || self.left.len() < 2 {
            let message =
                format!("this holds out {held} of {all} people and leaves {} to train on", self.left.len());
            return Err(Error::input(message).with_help("each part of the data needs at least two people"));
        }
        Ok(persons)
    }

    /// What holds for those whose lottery numbers have not been drawn, if any have.
    fn lucky(&self) -> Option<Expr> {
        let (drawn, &(_, lowest)) = self.drawn.zip(self.left.last())?;
        let mut cuts = (1..16).map(|digits| 10f64.powi(digits)).map(|scale| (lowest * scale).floor() / scale);
        let cut = cuts.find(|&cut| cut > drawn && cut <= lowest).unwrap_or(lowest);
        Some(Expr::binary(Operator::GreaterOrEqual, self.lottery.clone(), Expr::Number(cut)))
    }

    /// What holds for everyone but those who were just taken, if they were named or are the first share.
    fn all_but(&self, taken: &Holdout) -> Option<Expr> {
        match taken {
            Holdout::Where(who) => Some(Expr::Not(Box::new(who.clone()))),
            Holdout::Share(_) => self
                .lucky()
                .into_iter()
                .chain(self.named.clone())
                .reduce(|a, b| Expr::binary(Operator::Or, a, b)),
        }
    }

    /// The `keep` that selects the people who are left.
    fn keep(&self, own: Option<Expr>) -> Option<Expr> {
        let unnamed = self.named.iter().map(|who| Expr::Not(Box::new(who.clone())));
        all_of(own.into_iter().chain(unnamed).chain(self.lucky()))
    }
}

fn all_of(conditions: impl Iterator<Item = Expr>) -> Option<Expr> {
    conditions.reduce(|a, b| Expr::binary(Operator::And, a, b))
}

/// How a model does on people that it was not fitted to.
#[derive(Clone, Debug)]
pub(super) struct HeldOut {
    pub shares: ShareFit,
    pub log_likelihood: f64,
    /// Each person's log-likelihood, without their weight; empty after screening.
    pub persons: Vec<f64>,
}

impl HeldOut {
    /// The draws for each person while screening.
    const FEW_DRAWS: usize = 64;

    /// At the accuracy of screening.
    pub fn rough(spec: &Spec, vocabulary: &Vocabulary, theta: &[f64], sample: &Sample) -> Result<Self> {
        let (design, seed) = (&Design::for_prediction(spec, sample, vocabulary)?, spec.draws.seed);
        let draws = PredictionDraws::new(electio_numerics::sequence::Sequence::Sobol, Self::FEW_DRAWS, seed);
        let shares = ShareFit::new(design, &probabilities(design, theta, draws));
        let at = Integral::rough(design, theta, seed);
        Ok(Self { shares, log_likelihood: at.log_likelihood, persons: Vec::new() })
    }

    /// At full accuracy.
    pub fn exact(spec: &Spec, fit: &Fit, sample: &Sample) -> Result<Self> {
        let design = Design::for_prediction(spec, sample, &fit.record.vocabulary)?;
        let theta = &fit.solution.values;
        check_domain(&design, spec, sample, theta, "the estimates")?;
        let persons = Integral::new(&design, theta, &spec.draws).persons;
        let log_likelihood = persons.iter().zip(sample.weights()).map(|(log, weight)| log * weight).sum();
        let shares = ShareFit::new(&design, &probabilities(&design, theta, PredictionDraws::of(&spec.draws)));
        Ok(Self { shares, log_likelihood, persons })
    }
}
