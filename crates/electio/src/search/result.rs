//! What a search reports.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::file::{Method, Objective};
use super::split::{HeldOut, SplitSizes};
use crate::analysis::Vuong;
use crate::design::Sample;
use crate::fit::Fit;
use crate::spec::keywords;

/// The result of a search. Its fields but `history`, `first_front`, `shapes` and `fit` are the keys of `electio search --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SearchResult {
    /// The distinct specifications that were fitted to convergence.
    pub models_estimated: usize,
    /// Those whose fit failed numerically.
    pub models_failed: usize,
    /// Those that were dropped for another reason.
    pub models_dropped: Dropped,
    /// How many of all these came from the journal of an earlier run.
    pub models_resumed: usize,
    /// The time that this run took.
    pub seconds: f64,
    /// Why it ended.
    pub ending: Ending,
    /// How models were proposed.
    pub method: Method,
    /// The seed of the search.
    pub seed: u64,
    /// What it minimised.
    pub objectives: Vec<Objective>,
    /// The number of people in each part of the data.
    pub persons: SplitSizes,
    /// The member of the front to use.
    pub recommended: Member,
    /// Why, in a sentence or two.
    pub reason: String,
    /// The models that no other beats in every objective, refitted at full accuracy, by their first objective.
    pub front: Vec<Member>,
    /// The best model under each rule, by the information criterion.
    #[serde(default)]
    pub rules: Vec<Member>,
    /// What those say of regret, if the rules include it and utility.
    #[serde(default)]
    pub rule_comparison: Option<RuleComparison>,
    /// The recommended model on the training and validation people together, if there are any of the latter.
    #[serde(default)]
    pub refit: Option<Pooled>,
    /// What each parameter of `fit` is, by variable.
    #[serde(default)]
    pub effects: Vec<Effect>,
    /// Its effects that are not straight lines.
    #[serde(default)]
    pub shapes: Vec<Shape>,
    /// The label of each attribute that has one, by its name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// The benchmark models, on the same split.
    pub benchmarks: Vec<Member>,
    /// The front of the first memory, as positions in `history`.
    pub first_front: Vec<usize>,
    /// The number of models within [`SearchResult::NEAR_BEST`] of the best information criterion.
    pub near_best: usize,
    /// How often each decision appears among those, the commonest first.
    pub decisions: Vec<Decision>,
    /// What to know before using the result.
    pub notes: Vec<String>,
    /// Every converged model in the order proposed, at the accuracy of screening.
    pub history: Vec<Scored>,
    /// The fit of the recommended model: that of `refit`, if there is one.
    pub fit: Fit,
}

impl SearchResult {
    /// A model is near the best if its BIC (or AIC, in a search by AIC) is at most this much higher.
    pub const NEAR_BEST: f64 = 10.0;

    /// The name and text of each model file. That of `fit` has no name of its own.
    pub(crate) fn model_files(&self) -> indexmap::IndexMap<Option<&str>, &str> {
        let members = self.front.iter().chain(&self.rules).chain(&self.benchmarks);
        let recommended = self.refit.as_ref().map_or(&self.recommended.model_text, |refit| &refit.model_text);
        members
            .map(|member| (Some(&*member.model), &*member.model_text))
            .chain([(None, &**recommended)])
            .collect()
    }

    /// The result without `history`, the positions in it, `shapes` and `fit`.
    pub fn summary(&self) -> serde_json::Value {
        let mut summary = serde_json::to_value(self).expect("results have only text keys");
        if let Some(fields) = summary.as_object_mut() {
            fields.retain(|key, _| !["history", "fit", "first_front", "shapes"].contains(&key.as_str()));
        }
        summary
    }
}

/// The measures of one model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    /// The Bayesian information criterion on the training people, with N = tasks.
    pub bic: f64,
    /// Akaike's information criterion.
    pub aic: f64,
    /// The log-likelihood of the training people.
    pub log_likelihood: f64,
    /// The number of estimated parameters.
    pub parameters: usize,
    /// The mean absolute error of the validation people's market shares, in percentage points.
    pub mae: Option<f64>,
    /// The log-likelihood of the validation people.
    pub validation_log_likelihood: Option<f64>,
}

impl Figures {
    /// The measures of a fit to `training`, whose log-likelihood has the weights as given.
    pub(super) fn new(
        log_likelihood: f64,
        parameters: usize,
        training: &Sample,
        validation: Option<&HeldOut>,
    ) -> Self {
        let deviance = -2.0 * log_likelihood / training.weight_unit();
        let criterion = |penalty: f64| parameters as f64 * penalty + deviance;
        Self {
            bic: criterion(training.counted_tasks().ln()),
            aic: criterion(2.0),
            log_likelihood,
            parameters,
            mae: validation.map(|held_out| held_out.shares.mae),
            validation_log_likelihood: validation.map(|held_out| held_out.log_likelihood),
        }
    }

    /// The value of an objective, as it is shown.
    pub fn value(&self, objective: Objective) -> Option<f64> {
        match objective {
            Objective::Bic => Some(self.bic),
            Objective::Aic => Some(self.aic),
            Objective::Parameters => Some(self.parameters as f64),
            Objective::Mae => self.mae,
            Objective::ValidationLl => self.validation_log_likelihood,
        }
    }

    /// The same with the sign that makes lower better.
    pub fn loss(&self, objective: Objective) -> f64 {
        let sign = if objective == Objective::ValidationLl { -1.0 } else { 1.0 };
        self.value(objective).map_or(f64::INFINITY, |value| sign * value)
    }
}

keywords! {
    /// The kinds of model that the search paper tells apart.
    pub enum Kind as "kind of model" {
        /// No random coefficients.
        Fixed = "fixed",
        /// Independent random coefficients.
        Mixed = "mixed",
        /// Correlated random coefficients.
        Correlated = "correlated",
        /// Latent classes.
        Classes = "classes",
    }
}

/// One converged model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scored {
    /// Its place among all models tried, from 1; 0 for a benchmark.
    pub number: usize,
    /// Its measures.
    #[serde(flatten)]
    pub figures: Figures,
    /// Its kind.
    pub kind: Kind,
    /// Its decision rule.
    pub rule: String,
    /// Its terms on one line; for a benchmark, the name of its file.
    pub specification: String,
}

/// A model of the final front, or a benchmark.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// Its model file, from the output folder.
    pub model: String,
    /// What it is, and its measures at full accuracy.
    #[serde(flatten)]
    pub scored: Scored,
    /// The simulation error of its log-likelihood.
    pub simulation_error: f64,
    /// The standard error of the MAE, from the sampling of the validation people.
    pub mae_error: Option<f64>,
    /// The MAE of the test people.
    pub test_mae: Option<f64>,
    /// The log-likelihood of the test people.
    pub test_log_likelihood: Option<f64>,
    /// The text of the model file, but with the absolute path of the data, so that it serves in any folder.
    pub model_text: String,
}

/// The recommended model, fitted to everyone but the test people.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pooled {
    /// The MAE of the test people.
    pub test_mae: Option<f64>,
    /// The log-likelihood of the test people.
    pub test_log_likelihood: Option<f64>,
    /// The text of `recommended.toml`, but with the absolute path of the data.
    pub model_text: String,
}

/// The best model of utility against the best of regret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RuleComparison {
    /// The rule with the lower information criterion.
    pub winner: String,
    /// Whether Vuong's test, with BIC's penalty, confirms that at 5% on one side.
    pub is_clear: bool,
    /// How much lower the criterion is under regret.
    pub gain: f64,
    /// That test, with regret as the first model. There is none if the two predict alike.
    pub vuong: Option<Vuong>,
    /// How far each rule got.
    pub stages: Vec<RuleStages>,
    /// All of that in words.
    pub sentence: String,
}

/// The best information criterion under one rule, as more is allowed. A stage that the search file rules out has none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RuleStages {
    /// The rule.
    pub rule: String,
    /// With linear terms and dummies, and fixed coefficients.
    pub linear: Option<f64>,
    /// With shapes too.
    pub shaped: Option<f64>,
    /// With random coefficients or classes too.
    pub best: f64,
}

/// What one parameter is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Effect {
    /// The candidate, or `nest`, `error component` or `other`.
    pub variable: String,
    /// The alternatives that have it, in words.
    pub alternatives: String,
    /// Such as "slope up to 30", or "linear, normal sd".
    pub form: String,
    /// Its latent class, unless all have it.
    pub class: Option<String>,
    /// Its name in the fit.
    pub parameter: String,
}

/// What a variable adds to the utilities over its range.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shape {
    /// The candidate.
    pub variable: String,
    /// Whether it has no values between the points.
    pub is_discrete: bool,
    /// One for each set of alternatives with the same terms, and for each class.
    pub curves: Vec<Curve>,
}

/// One line of a [`Shape`], for a typical person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Curve {
    /// Its alternatives, in words.
    pub label: String,
    /// Values of the variable, and the utility less that at the first.
    pub points: Vec<(f64, f64)>,
}

/// How often the models near the best make one decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Decision {
    /// The decision, such as "time: lognormal".
    pub name: String,
    /// The share of those models that make it.
    pub share: f64,
    /// Whether the recommended model does.
    pub recommended: bool,
}

/// Fits that ended without a score, but did not fail.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dropped {
    /// Given up because they could not come near the best.
    pub hopeless: usize,
    /// Not identified, or without finite estimates.
    pub unidentified: usize,
    /// With a coefficient that the data take against its declared sign.
    pub wrong_sign: usize,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// Its time was up.
    Time,
    /// It had fitted as many models as it was asked to.
    Models,
    /// The front no longer improved.
    Settled,
    /// No specification was left to try.
    Exhausted,
    /// The user stopped it.
    Interrupted,
}
