//! From a specification and a table to the model and the packed data that a likelihood reads.
//!
//! A [`Sample`] holds the observations, and is made once. A [`Design`] puts one model on it:
//! `terms` multiplies the utilities out, `catalogue` lists their coefficients, `layout` gives each term a
//! column, `parameters` names what is estimated, and `pack` evaluates the data.

mod catalogue;
mod categories;
mod characteristics;
mod checks;
mod dummies;
mod formulas;
mod layout;
mod mixing;
mod pack;
mod parameters;
mod rules;
mod sample;
mod terms;
mod variation;

use std::collections::BTreeMap;

use electio_likelihood::{Class, Model, Nests, Panel};
use serde::{Deserialize, Serialize};

use self::catalogue::{Catalogue, Role};
use self::characteristics::Characteristics;
pub(crate) use self::formulas::{Formulas, WrittenTerm};
use self::layout::Layout;
pub use self::parameters::Parameter;
use self::rules::Comparison;
pub use self::sample::{Choices, Sample, SampleOptions};
pub(crate) use self::sample::{kept_table, refuse_mistyped, rows_in_use};
use self::terms::{Expander, Target};
use crate::error::{Error, Problems, Result, listing};
use crate::spec::expression::Code;
use crate::spec::{Origin, Scope, Spec};

/// For each coefficient that multiplies dummies, its levels other than the base.
pub type Levels = BTreeMap<String, Vec<String>>;

/// What a model learnt from the estimation data, and must reuse on other data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vocabulary {
    /// The alternatives.
    pub alternatives: Vec<String>,
    /// The levels of dummies.
    pub levels: Levels,
    /// The products of coefficients that regret compares.
    pub compared: Vec<String>,
}

impl Vocabulary {
    /// The options for a sample to predict on.
    pub fn sample_options(&self) -> SampleOptions {
        SampleOptions { choices: Choices::IfPresent, alternatives: Some(self.alternatives.clone()) }
    }
}

/// One model on one sample, in the user's units.
#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    /// The model's structure.
    pub model: Model,
    /// The data.
    pub panel: Panel,
    /// The parameters: of the coefficients in the order of declaration, then of rules, nests and membership.
    pub parameters: Vec<Parameter>,
    /// The name of each of a class's coefficients.
    pub coefficients: Vec<String>,
    /// The name of each class; an ordinary model has one.
    pub classes: Vec<String>,
    /// The name of each alternative.
    pub alternatives: Vec<String>,
    /// The products of coefficients that regret compares; none in a utility model.
    pub compared: Vec<String>,
    /// The coefficients that are alternative-specific constants.
    pub constants: Vec<usize>,
    /// What must be reused on other data.
    pub vocabulary: Vocabulary,
}

impl Design {
    /// Checks the model against the sample and packs the data for estimation.
    pub fn new(spec: &Spec, sample: &Sample) -> Result<Self> {
        Self::build(&Context::new(spec, sample, None))
    }

    /// The same model as an earlier design on other data, with the levels that logsums need.
    ///
    /// The sample must have the vocabulary's alternatives: see [`Vocabulary::sample_options`].
    pub fn for_prediction(spec: &Spec, sample: &Sample, vocabulary: &Vocabulary) -> Result<Self> {
        if sample.alternatives() != vocabulary.alternatives {
            let (ours, theirs) = (listing(sample.alternatives()), listing(&vocabulary.alternatives));
            return Err(Error::input(format!(
                "the data have the alternatives {ours}, but the fit has {theirs}"
            )));
        }
        Self::build(&Context::new(spec, sample, Some(vocabulary)))
    }

    fn build(context: &Context<'_>) -> Result<Self> {
        let alternatives = context.sample.alternatives().to_vec();
        checks::declarations(context)?;
        let mut expander = Expander::new(context.spec);
        let mut expansions = expander.expand_all(&alternatives)?;
        let levels = dummies::expand(context, &mut expansions)?;
        let (nests, of_alternative) = rules::nests(context)?;
        let catalogue = Catalogue::new(context, &expansions, &expander.fixed_powers, &levels, &nests)?;

        let mut problems = Problems::default();
        let layout = Layout::new(context, &expansions, &catalogue, &mut problems)?;
        catalogue.check_unused(context, &mut problems);
        checks::settings(context, &catalogue, &mut problems);
        let mut characteristics = Characteristics::new(context);
        let built = problems.note(parameters::build(context, &catalogue, &mut characteristics));
        let (parameters, by_class) = built.unwrap_or_default();
        let mut memberships = Vec::new();
        for (class, coefficients) in by_class.iter().enumerate() {
            memberships.extend(problems.note(characteristics.membership(
                class,
                &expansions,
                &catalogue,
                coefficients,
            )));
        }
        let power_parameter = |power: usize| by_class.first().map_or(0, |class| class[power].location);
        let packed =
            problems.note(pack::pack(context.sample, &layout, context.vocabulary.is_some(), power_parameter));
        problems.finish()?;
        let (panel, variations) = packed.unwrap_or_default();

        let comparison = Comparison::new(context, &catalogue, &layout, &variations)?;
        if !comparison.names.is_empty() {
            let most = (0..panel.tasks()).map(|task| panel.cells_of(task).len()).max().unwrap_or(1);
            crate::limits::REGRET_COMPARISONS.check(most * (most - 1) / 2 * comparison.names.len())?;
        }
        let coefficients: Vec<_> = catalogue.coefficients().iter().map(|item| item.name.clone()).collect();
        let classes = (by_class.into_iter().zip(memberships).zip(&catalogue.classes))
            .map(|((mut all, membership), &(_, kind))| {
                all.truncate(coefficients.len());
                Class { rule: comparison.rule(kind, context, &catalogue), coefficients: all, membership }
            })
            .collect();
        let lambdas: Vec<_> = catalogue.with_role(Role::Lambda).collect();
        let nests = (!lambdas.is_empty()).then_some(Nests { of_alternative, lambdas });
        Ok(Self {
            constants: rules::constants(&layout, &variations, coefficients.len()),
            model: Model { parameters: parameters.len(), terms: layout.terms, classes, nests },
            panel: Panel { characteristics: characteristics.values, ..panel },
            parameters,
            coefficients,
            classes: catalogue.classes.into_iter().map(|(name, _)| name).collect(),
            compared: comparison.names.clone(),
            vocabulary: Vocabulary { alternatives: alternatives.clone(), levels, compared: comparison.names },
            alternatives,
        })
    }
}

/// What every step of building a design reads.
struct Context<'a> {
    spec: &'a Spec,
    sample: &'a Sample,
    vocabulary: Option<&'a Vocabulary>,
    scope: Scope<'a>,
    /// In prediction, whether each alternative is ever available.
    offered: Option<Vec<bool>>,
}

impl<'a> Context<'a> {
    fn new(spec: &'a Spec, sample: &'a Sample, vocabulary: Option<&'a Vocabulary>) -> Self {
        let scope = Scope::new(sample.table(), &spec.data).with_coefficients(&spec.coefficients);
        let offered = vocabulary.map(|_| {
            let mut offered = vec![false; sample.alternatives().len()];
            sample.offer_alternative.iter().for_each(|&alternative| offered[alternative as usize] = true);
            offered
        });
        Self { spec, sample, vocabulary, scope, offered }
    }

    fn origin(&self) -> &Origin {
        &self.spec.data.origin
    }

    fn at_coefficient(&self, error: Error, name: &str) -> Error {
        self.origin().at_key(error, &format!("coefficients.{name}"))
    }

    /// Whether the data must have a target's columns. New data may lack those of an alternative not on offer.
    fn needs(&self, target: Target) -> bool {
        self.offered
            .as_ref()
            .zip(target.alternative())
            .is_none_or(|(offered, alternative)| offered[alternative])
    }
}

/// The alternative that a model file calls `name`, in any letter case.
pub fn find_alternative(name: &str, alternatives: &[String]) -> Result<usize> {
    let loosely = || {
        let code = Code::new(name);
        alternatives.iter().position(|other| code.matches(&Code::new(other).cell()))
    };
    alternatives.iter().position(|other| other == name).or_else(loosely).ok_or_else(|| {
        Error::input(format!("`{name}` is not an alternative"))
            .with_help(format!("the alternatives are {}", listing(alternatives)))
            .with_suggestion(name, alternatives)
    })
}
