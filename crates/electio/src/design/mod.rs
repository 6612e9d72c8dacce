//! From a model file and a table to the model and the packed data that the kernel reads.
//!
//! A [`Sample`] holds the observations, and is made once. A [`Design`] puts one model on it: `dummies` finds the
//! levels that the description needs, `layout` gives each term a column, `pack` evaluates the data, `variation` shows
//! what regret compares, `outcomes` reads any other answers, and `compile` writes the model for the kernel.

mod attributes;
mod block;
mod categories;
mod compile;
mod context;
mod domain;
mod dummies;
mod formula;
mod layout;
mod means;
mod outcomes;
mod pack;
mod sample;
mod storage;
mod variation;

use std::ops::Range;

use electio_likelihood::{Model, Panel, Stage};

pub(crate) use self::categories::categories_on;
use self::context::Context;
use self::layout::Layout;
use self::outcomes::Readings;
use self::sample::Stages;
pub use self::sample::{Choices, Sample, SampleOptions};
pub(crate) use self::sample::{Groups, joined, kept_table, refuse_mistyped, rows_in_use};
use self::variation::Variation;
use crate::description::expansion::Expansions;
use crate::description::{Characteristic, Description, Instance, Levels, Vocabulary};
use crate::error::{Error, Problems, Result, listing};
use crate::spec::{RuleKind, Spec};

/// One model on one sample, in the user's units.
///
/// A *cell* is an available alternative in a task. Cells run task by task, each with its chosen alternative first.
/// They are those of the [first choices](Self::choices), which is all that is predicted.
#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    /// The model.
    pub description: Description,
    /// The same for the kernel.
    pub model: Model,
    /// The data of the likelihood, packed for the kernel. Each stage of a ranking is a task here.
    pub panel: Panel,
    /// With rankings: their first choices alone.
    first_choices: Option<Panel>,
    /// The coefficients that are alternative-specific constants.
    pub constants: Vec<usize>,
    /// What must be reused on other data.
    pub vocabulary: Vocabulary,
    /// For each of the panel's curves, its terms in the description.
    curve_terms: Vec<Vec<usize>>,
}

impl Design {
    /// Checks the model against the sample and packs the data for estimation.
    pub fn new(spec: &Spec, sample: &Sample) -> Result<Self> {
        Self::build(spec, sample, None)
    }

    /// The same model as an earlier design on other data, with the levels that logsums need.
    ///
    /// The sample must have the vocabulary's alternatives: see [`SampleOptions::alternatives`].
    pub fn for_prediction(spec: &Spec, sample: &Sample, vocabulary: &Vocabulary) -> Result<Self> {
        if sample.alternatives() != vocabulary.alternatives {
            let (ours, theirs) = (listing(sample.alternatives()), listing(&vocabulary.alternatives));
            return Err(Error::input(format!(
                "the data have the alternatives {ours}, but the fit has {theirs}"
            )));
        }
        Self::build(spec, sample, Some(vocabulary))
    }

    /// A description of other alternatives than a fit's, whose terms read nothing but columns of the sample.
    pub(crate) fn of_description(
        description: Description,
        sample: &Sample,
        vocabulary: &Vocabulary,
    ) -> Result<Self> {
        let spec = Spec::default();
        Self::complete(
            &Context::new(&spec, sample, Some(vocabulary)),
            description,
            Levels::new(),
            Problems::default(),
        )
    }

    fn build(spec: &Spec, sample: &Sample, vocabulary: Option<&Vocabulary>) -> Result<Self> {
        spec.check_sampling()?;
        if sample.has_repeats() && !spec.nests.is_empty() {
            let error = Error::input("a task has an alternative twice, which a nest cannot hold")
                .with_help("remove [nests]; on sampled alternatives their estimates would be biased too");
            return Err(spec.data.origin.at_key(error, "nests"));
        }
        let stages = sample.in_stages(spec.best_worst, spec.expressions_and_variables());
        let readings = Readings::new(spec, sample, vocabulary)?;
        let sample = stages.as_ref().map_or(sample, |own| &own.sample);
        let context = &Context {
            stages: stages.as_ref(),
            readings: Some(&readings),
            ..Context::new(spec, sample, vocabulary)
        };
        let expansions = Expansions::new(spec, sample.alternatives())?;
        let levels = dummies::levels(context, &expansions)?;
        let mut in_model = Problems::default();
        let draft = Description::draft(spec, sample.alternatives(), expansions, &levels, &mut in_model)?;

        attributes::check_levels(context, &draft)?;
        Self::complete(context, draft, levels, in_model)
    }

    /// Packs the data for a draft, whose faults are `in_model`.
    fn complete(
        context: &Context<'_>,
        draft: Description,
        levels: Levels,
        mut in_model: Problems,
    ) -> Result<Self> {
        let (spec, sample, mut problems) = (context.spec, context.sample, Problems::default());
        // An unknown name comes first, since it is the cause of many a fault in the model.
        let layout = Layout::new(context, &draft, &mut problems)?;
        let characteristics =
            Problems::gather(draft.characteristics.iter().map(|own| person_values(context, own)));
        let characteristics = problems.note(characteristics).unwrap_or_default();
        problems.note(in_model.finish());
        let packed = problems.note(pack::pack(sample, &layout, context.vocabulary.is_some()));
        let outcomes = context.readings.and_then(|readings| problems.note(readings.pack(&draft)));
        problems.finish()?;
        let ((panel, variations), (outcomes, answers)) =
            (packed.unwrap_or_default(), outcomes.unwrap_or_default());
        check_scale(spec, sample, &panel)?;

        let description = Description { compared: compared(context, &draft, &layout, &variations)?, ..draft };
        attributes::check_opt_outs(context, &description)?;
        let compared: Vec<_> = description.compared.iter().map(|own| description.product_name(own)).collect();
        if !compared.is_empty() {
            let most = (0..panel.tasks()).map(|task| panel.cells_of(task).len()).max().unwrap_or(1);
            crate::limits::REGRET_COMPARISONS.check(most * (most - 1) / 2 * compared.len())?;
        }
        let first_choices = |Stages { first, .. }: &Stages| {
            let (panel, _) = pack::pack(first, &layout, context.vocabulary.is_some())?;
            Ok::<_, Error>(Panel {
                characteristics: characteristics.clone(),
                answers: answers.clone(),
                ..panel
            })
        };
        Ok(Self {
            first_choices: context.stages.map(first_choices).transpose()?,
            constants: constants(&layout, &variations, description.coefficients.len()),
            curve_terms: layout.curves.iter().map(|curve| curve.terms.clone()).collect(),
            model: compile::model(&description, layout, outcomes),
            panel: Panel {
                characteristics,
                answers,
                later_stages: context.stages.map_or(0, |own| own.later),
                ..panel
            },
            vocabulary: Vocabulary { alternatives: description.alternatives.clone(), levels, compared },
            description,
        })
    }

    /// The panel with one choice for each task of the sample.
    pub fn choices(&self) -> &Panel {
        self.first_choices.as_ref().unwrap_or(&self.panel)
    }

    /// The task and the alternative of each cell.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize)> {
        self.choices().cells()
    }

    /// The cells of one task.
    pub fn cells_of(&self, task: usize) -> Range<usize> {
        self.choices().cells_of(task)
    }

    /// The alternative of each of those.
    pub fn available(&self, task: usize) -> impl Iterator<Item = usize> {
        self.choices().available(task)
    }

    /// Each person's weight and tasks.
    pub fn people(&self) -> impl Iterator<Item = (f64, Range<usize>)> {
        (0..self.panel.persons()).map(|person| (self.panel.weights[person], self.choices().tasks_of(person)))
    }

    /// The same with each weight divided by `unit`.
    pub(crate) fn in_weights_of(mut self, unit: f64) -> Self {
        let first = self.first_choices.iter_mut().flat_map(|first| &mut first.weights);
        self.panel.weights.iter_mut().chain(first).for_each(|weight| *weight /= unit);
        self
    }

    /// The number of available alternatives that were not chosen, each of which is a row of packed data.
    pub(crate) fn rows(&self) -> usize {
        self.panel.row_alternative.len()
    }

    /// Each person's location of a coefficient.
    pub(crate) fn locations(&self, instance: &Instance, theta: &[f64]) -> impl Iterator<Item = f64> {
        (0..self.panel.persons()).map(|n| instance.location_for(theta, &self.panel.characteristics, n))
    }

    /// The log-likelihood of equal shares.
    pub fn null_log_likelihood(&self) -> f64 {
        let panel = &self.panel;
        let equal_shares = |task: usize| {
            let count = panel.cells_of(task).len() as f64;
            -(if panel.stages.get(task) == Some(&Stage::Pair) { count * (count - 1.0) } else { count }).ln()
        };
        let of_person =
            |(n, weight): (usize, &f64)| weight * panel.tasks_of(n).map(equal_shares).sum::<f64>();
        panel.weights.iter().enumerate().map(of_person).sum::<f64>() + self.null_of_answers()
    }

    /// The sum of the weights of all tasks.
    pub fn total_weight(&self) -> f64 {
        self.people().map(|(weight, tasks)| weight * tasks.len() as f64).sum()
    }

    /// The numbers of people and of tasks, each as often as it counts.
    pub fn counted_size(&self) -> [f64; 2] {
        if self.panel.counts {
            [self.panel.weights.iter().sum(), self.total_weight()]
        } else {
            [self.panel.persons() as f64, self.choices().tasks() as f64]
        }
    }
}

/// Refuses a scale whose data differ between the alternatives of a task.
fn check_scale(spec: &Spec, sample: &Sample, panel: &Panel) -> Result<()> {
    let data = panel.scale.map_or(&[][..], |scale| &panel.curves[scale].data);
    let differs = |&task: &usize| {
        data.iter()
            .any(|datum| datum.of_tasks(panel, task..task + 1).windows(2).any(|pair| pair[0] != pair[1]))
    };
    let Some(task) = (0..if data.is_empty() { 0 } else { panel.tasks() }).find(differs) else {
        return Ok(());
    };
    let place = sample.table().locate(sample.rows(task)[0] as usize);
    let error = Error::input(format!("{place}: the scale differs between the alternatives of this task"))
        .with_help("let it read only columns of the task or the person, or multiply single utilities under [utility]");
    Err(spec.data.origin.at_value(error, "model.scale"))
}

fn person_values(context: &Context<'_>, Characteristic { data, key }: &Characteristic) -> Result<Vec<f64>> {
    let values = context.sample.constant_by_person(&context.scope.bind(data, key)?, data);
    values.map_err(|error| context.spec.data.origin.at_value(error, key))
}

/// The products of coefficients that regret compares: as in an earlier fit, or else as the data vary.
fn compared(
    context: &Context<'_>,
    description: &Description,
    layout: &Layout<'_>,
    variations: &[Variation],
) -> Result<Vec<Vec<usize>>> {
    if description.classes.iter().all(|class| class.rule == RuleKind::Rum) {
        return Ok(Vec::new());
    }
    let mut compared = Vec::new();
    for (multiplicand, variation) in layout.multiplicands.iter().zip(variations) {
        let product = &multiplicand.coefficients;
        let is_exempt = product.iter().any(|&k| description.coefficients[k].is_linear);
        let is_compared = match context.vocabulary {
            Some(vocabulary) => vocabulary.compared.contains(&description.product_name(product)),
            None => variation.is_comparable(multiplicand) && !is_exempt,
        };
        compared.extend(is_compared.then(|| product.clone()));
    }
    if compared.is_empty() {
        let key = if context.spec.rule == RuleKind::Rum { "classes" } else { "model.rule" };
        return Err(context.spec.data.origin.at_key(Error::nothing_compared(), key));
    }
    Ok(compared)
}

/// The coefficients that multiply nothing but alternative-specific constants.
fn constants(layout: &Layout<'_>, variations: &[Variation], coefficients: usize) -> Vec<usize> {
    let mut verdicts: Vec<Option<bool>> = vec![None; coefficients];
    for (multiplicand, variation) in layout.multiplicands.iter().zip(variations) {
        for &coefficient in &multiplicand.coefficients {
            *verdicts[coefficient].get_or_insert(true) &= variation.is_constant(multiplicand);
        }
    }
    (0..coefficients).filter(|&coefficient| verdicts[coefficient] == Some(true)).collect()
}
