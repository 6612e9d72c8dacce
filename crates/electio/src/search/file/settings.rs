//! The `[search]` section.

use std::path::PathBuf;

use super::candidate::{Freedom, names, some_of};
use crate::error::Result;
use crate::spec::expression::as_number;
use crate::spec::{Document, Entry, Expr, Keyword, RuleKind, keywords};

keywords! {
    /// What a search minimises.
    pub enum Objective as "objective" {
        /// The Bayesian information criterion, with N = tasks.
        Bic = "bic",
        /// Akaike's information criterion.
        Aic = "aic",
        /// The number of parameters.
        Parameters = "parameters",
        /// The mean absolute error of the validation people's market shares, in percentage points.
        Mae = "mae",
        /// Minus the log-likelihood of the validation people.
        ValidationLl = "validation-ll",
    }
}

impl Objective {
    /// The first information criterion among some objectives, or else BIC.
    pub fn criterion(among: &[Self]) -> Self {
        among
            .iter()
            .copied()
            .find(|objective| matches!(objective, Self::Bic | Self::Aic))
            .unwrap_or(Self::Bic)
    }

    /// Whether it is measured on the validation people.
    pub fn is_held_out(self) -> bool {
        matches!(self, Self::Mae | Self::ValidationLl)
    }

    /// Its name in a table or on an axis.
    pub fn label(self) -> &'static str {
        match self {
            Self::Bic => "BIC",
            Self::Aic => "AIC",
            Self::Parameters => "parameters",
            Self::Mae => "MAE",
            Self::ValidationLl => "validation log-likelihood",
        }
    }
}

keywords! {
    /// How models are proposed.
    #[derive(Default)]
    pub enum Method as "method" {
        /// Harmony search, and moves that score tests, Wald tests and earlier fits rank.
        #[default]
        Guided = "guided",
        /// The multi-objective global-best harmony search of Beeramoole et al. (2022).
        Harmony = "harmony",
        /// Independent random specifications.
        Random = "random",
    }
}

/// People who are left out of the fits.
#[derive(Clone, Debug, PartialEq)]
pub enum Holdout {
    /// A random share of them, which may be 0.
    Share(f64),
    /// Those for whom an expression holds.
    Where(Expr),
}

impl Holdout {
    fn read(entry: &Entry<'_>) -> Result<Self> {
        let share = match entry.value().as_str().map(as_number) {
            Some(None) => return entry.expression().map(Self::Where),
            Some(quoted) => quoted,
            None => entry.value().as_f64(),
        };
        let share = share.filter(|share| (0.0..1.0).contains(share));
        share.map(Self::Share).ok_or_else(|| {
            entry.expected("a share of the people below 1, such as 0.2, or an expression in quotes")
        })
    }
}

/// Whether a search may form nests, or error components, and which it must.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupingKeys {
    /// `None` leaves it to the data.
    pub is_open: Option<bool>,
    /// Names of groups.
    pub required: Vec<String>,
}

impl GroupingKeys {
    fn read(search: &Entry<'_>, key: &str) -> Result<Self> {
        let required = search.optional(&format!("required_{key}"), names)?.unwrap_or_default();
        Ok(Self { is_open: search.optional(key, Entry::flag)?, required })
    }
}

/// The `[search]` section.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub validation: Holdout,
    pub test: Holdout,
    /// The split has a seed of its own, so that searches from different seeds can be compared.
    pub split_seed: u64,
    pub objectives: Vec<Objective>,
    /// Whether those are the default, which the data may change.
    pub has_default_objectives: bool,
    pub rules: Vec<RuleKind>,
    /// The numbers of latent classes, in ascending order.
    pub classes: Vec<usize>,
    /// The groups of alternatives that may share a coefficient, a nest or an error component, if not any.
    pub groups: Vec<(String, Vec<String>)>,
    pub nests: GroupingKeys,
    pub error_components: GroupingKeys,
    pub seed: u64,
    /// Model files that join the first memory.
    pub start: Vec<PathBuf>,
    /// Model files to show beside the front.
    pub benchmarks: Vec<PathBuf>,
    /// What holds for a candidate that does not say.
    pub freedom: Freedom,
    pub max_random: usize,
    pub method: Method,
    /// The size of the harmony memory.
    pub memory: usize,
    /// The harmony memory considering rate, at the start and at the end.
    pub hmcr: [f64; 2],
    /// The pitch adjusting rate, likewise.
    pub par: [f64; 2],
    /// Terms with a higher p-value are removed.
    pub significance: f64,
    /// Without a budget, the search ends when this many models in a row have not improved the front.
    pub patience: usize,
    /// The most models in flight.
    pub window: usize,
    /// The most models on the final front.
    pub front: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self::read(&Document::from_json(serde_json::json!({})).root()).expect("every key is optional")
    }
}

const KEYS: [&str; 23] = [
    "validation",
    "test",
    "split_seed",
    "objectives",
    "rules",
    "classes",
    "groups",
    "nests",
    "required_nests",
    "error_components",
    "required_error_components",
    "seed",
    "start",
    "benchmarks",
    "max_random",
    "method",
    "memory",
    "hmcr",
    "par",
    "significance",
    "patience",
    "window",
    "front",
];

impl Settings {
    pub(super) fn read(search: &Entry<'_>) -> Result<Self> {
        search.allow(&[&KEYS[..], &Freedom::KEYS].concat())?;
        let objectives = some_of(search, "objectives", |item| item.keyword())?
            .unwrap_or(vec![Objective::Bic, Objective::Mae]);
        let held_out = objectives.iter().find(|objective| objective.is_held_out());
        let validation = match (search.get("validation"), held_out) {
            (None, Some(_)) => Holdout::Share(0.2),
            (None, None) => Holdout::Share(0.0),
            (Some(entry), Some(objective)) if Holdout::read(&entry)? == Holdout::Share(0.0) => {
                let error =
                    entry.error(format!("the objective `{}` needs validation people", objective.name()));
                return Err(error.with_help("raise `validation`, or set objectives = [\"bic\"]"));
            }
            (Some(entry), _) => Holdout::read(&entry)?,
        };
        let max_random = search.optional("max_random", Entry::integer)?.unwrap_or(10);
        let mut classes = some_of(search, "classes", class_count)?.unwrap_or(vec![1]);
        classes.sort_unstable();
        Ok(Self {
            validation,
            has_default_objectives: search.get("objectives").is_none(),
            classes,
            groups: search.each_entry("groups", |group| Ok((group.key().to_owned(), names(group)?)))?,
            nests: GroupingKeys::read(search, "nests")?,
            error_components: GroupingKeys::read(search, "error_components")?,
            test: search.optional("test", Holdout::read)?.unwrap_or(Holdout::Share(0.0)),
            split_seed: search.optional("split_seed", Entry::integer)?.unwrap_or(1),
            objectives,
            rules: some_of(search, "rules", |item| item.keyword())?.unwrap_or(vec![RuleKind::Rum]),
            seed: search.optional("seed", Entry::integer)?.unwrap_or(1),
            start: search.each_item("start", Entry::file_path)?,
            benchmarks: search.each_item("benchmarks", Entry::file_path)?,
            freedom: Freedom::read(search)?,
            max_random: max_random.min(crate::limits::RANDOM_COEFFICIENTS.max as u64) as usize,
            method: search.optional("method", Entry::keyword)?.unwrap_or_default(),
            memory: search.optional("memory", size)?.unwrap_or(10),
            hmcr: search.optional("hmcr", rates)?.unwrap_or([0.6, 0.95]),
            par: search.optional("par", rates)?.unwrap_or([0.2, 0.8]),
            significance: search.optional("significance", probability)?.unwrap_or(0.05),
            patience: search.optional("patience", Entry::count)?.unwrap_or(300),
            window: search.optional("window", size)?.unwrap_or(8),
            front: search.optional("front", size)?.unwrap_or(6),
        })
    }

    /// The information criterion that guides the moves and picks the recommended model.
    pub fn criterion(&self) -> Objective {
        Objective::criterion(&self.objectives)
    }

    /// Whether that criterion is one of the objectives.
    pub fn is_by_criterion(&self) -> bool {
        self.objectives.contains(&self.criterion())
    }
}

fn size(entry: &Entry<'_>) -> Result<usize> {
    entry
        .count()
        .ok()
        .filter(|&count| count <= 1000)
        .ok_or_else(|| entry.expected("a whole number from 1 to 1000"))
}

fn class_count(entry: &Entry<'_>) -> Result<usize> {
    let count = entry.count()?;
    crate::limits::CLASSES.check(count).map(|()| count).map_err(|error| entry.locate(error))
}

fn probability(entry: &Entry<'_>) -> Result<f64> {
    let number = entry.value().as_f64().filter(|number| (0.0..=1.0).contains(number));
    number.ok_or_else(|| entry.expected("a number from 0 to 1"))
}

fn rates(entry: &Entry<'_>) -> Result<[f64; 2]> {
    match entry.items().iter().map(probability).collect::<Result<Vec<_>>>()?[..] {
        [rate] => Ok([rate; 2]),
        [first, last] => Ok([first, last]),
        _ => Err(entry.expected("one rate, or the first and the last, such as [0.6, 0.95]")),
    }
}
