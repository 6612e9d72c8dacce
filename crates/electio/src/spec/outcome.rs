//! The `[outcomes]` section: ordered and normal answers, beside a choice or in its place.

use super::coefficient::Per;
use super::document::Entry;
use super::expression::{Code, Expr};
use super::keyword::{Keyword, keywords};
use super::write::{TomlWriter, label};
use crate::error::Result;
use crate::limits;

keywords! {
    /// The distribution of an answer.
    pub enum Family as "family" {
        /// Ordered levels, with logistic errors.
        OrderedLogit = "ordered-logit",
        /// Ordered levels, with normal errors. Two levels make a binary probit.
        OrderedProbit = "ordered-probit",
        /// A number with a normal error.
        Normal = "normal",
    }
}

/// One entry of `[outcomes]`.
#[derive(Clone, Debug, PartialEq)]
pub struct OutcomeSpec {
    /// Its name.
    pub name: String,
    /// The column or variable of the answers, if that has another name.
    pub observed: Option<String>,
    /// Their distribution.
    pub family: Family,
    /// Its mean; else 0.
    pub mean: Option<Expr>,
    /// Its spread; else 1 or, for a normal, the parameter `NAME.sd`.
    pub spread: Option<Expr>,
    /// The thresholds between the levels; else the parameters `NAME.threshold1` and so on.
    pub thresholds: Vec<Expr>,
    /// The levels in their order; else the values in the data.
    pub levels: Vec<String>,
    /// The codes that stand for no answer.
    pub skip: Vec<String>,
    /// How often it is answered, if the file says; else in each task.
    pub per: Option<Per>,
}

const KEYS: [&str; 8] = ["observed", "family", "mean", "spread", "thresholds", "levels", "skip", "per"];

impl OutcomeSpec {
    pub(super) fn read(entry: &Entry<'_>) -> Result<Self> {
        if !entry.value().is_object() {
            return Err(entry
                .expected("a table")
                .with_help(format!("write a line [outcomes.{}]", entry.key())));
        }
        entry.allow(&KEYS)?;
        let no_family = || {
            let help = "set `family` to \"ordered-logit\", \"ordered-probit\" or \"normal\"";
            entry.key_error(format!("the outcome `{}` has no `family`", entry.key())).with_help(help)
        };
        let outcome = Self {
            name: entry.key().to_owned(),
            observed: entry
                .optional("observed", |own| Ok(own.label()?.trim().trim_matches('`').to_owned()))?,
            family: entry.optional("family", Entry::keyword)?.ok_or_else(no_family)?,
            mean: entry.optional("mean", Entry::expression)?,
            spread: entry.optional("spread", Entry::expression)?,
            thresholds: entry.each_item("thresholds", Entry::expression)?,
            levels: entry.each_item("levels", Entry::label)?,
            skip: entry.each_item("skip", Entry::label)?,
            per: entry.optional("per", Entry::keyword)?,
        };
        outcome.check(entry).map(|()| outcome)
    }

    fn check(&self, entry: &Entry<'_>) -> Result<()> {
        if let Some(key) = entry.get("levels").or(entry.get("thresholds")).filter(|_| !self.is_ordered()) {
            return Err(entry.origin().idle_key(
                &format!("{}.{}", self.path(), key.key()),
                "on a normal answer",
                "use an ordered family",
            ));
        }
        let most = self.levels.len().max(self.thresholds.len() + 1);
        limits::ANSWER_LEVELS.check(most).map_err(|error| entry.locate(error))?;
        let Some(levels) = entry.get("levels") else { return Ok(()) };
        let all: Vec<&String> = self.levels.iter().chain(&self.skip).collect();
        let is_repeated =
            |&i: &usize| all[..i].iter().any(|other| Code::new(other).matches(&Code::new(all[i]).cell()));
        if let Some(repeated) = (0..self.levels.len() + self.skip.len()).find(is_repeated) {
            let problem = format!("\"{}\" stands twice in `levels` and `skip`", all[repeated]);
            return Err(levels.error(problem).with_help("list each code once"));
        }
        if self.levels.len() < 2 {
            return Err(levels.expected("two or more levels, the lowest first"));
        }
        Ok(())
    }

    pub(super) fn write(&self, out: &mut TomlWriter) {
        out.subsection("outcomes", &self.name);
        out.optional("observed", self.observed.as_ref());
        out.set("family", self.family.name());
        for (key, expression) in [("mean", &self.mean), ("spread", &self.spread)] {
            expression.iter().for_each(|own| out.expression(key, own));
        }
        out.optional("thresholds", (!self.thresholds.is_empty()).then_some(&self.thresholds));
        for (key, codes) in [("levels", &self.levels), ("skip", &self.skip)] {
            out.optional(
                key,
                (!codes.is_empty()).then(|| Vec::from_iter(codes.iter().map(|own| label(own)))),
            );
        }
        out.optional("per", self.per.map(Keyword::name));
    }

    /// Whether its answers are levels, and not numbers.
    pub fn is_ordered(&self) -> bool {
        self.family != Family::Normal
    }

    /// The column or variable of the answers.
    pub fn column(&self) -> &str {
        self.observed.as_ref().unwrap_or(&self.name)
    }

    /// The dotted path of its table.
    pub(crate) fn path(&self) -> String {
        format!("outcomes.{}", self.name)
    }

    /// The expressions that it has, each with its place among the mean, the spread and the thresholds, and its path.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (usize, String, &Expr)> {
        let named = [("mean", &self.mean), ("spread", &self.spread)].into_iter().enumerate();
        let named = named.filter_map(|(place, (key, own))| Some((place, key.to_owned(), own.as_ref()?)));
        let thresholds =
            self.thresholds.iter().enumerate().map(|(k, own)| (2 + k, format!("thresholds.{k}"), own));
        named.chain(thresholds).map(|(place, key, own)| (place, format!("{}.{key}", self.path()), own))
    }

    /// The same expressions, to change.
    pub(crate) fn parts_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.mean.iter_mut().chain(&mut self.spread).chain(&mut self.thresholds)
    }
}
