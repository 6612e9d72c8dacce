//! Refuses keys that have no effect, since the user who wrote one expects another model than would be fitted.
//!
//! A key that only states what holds anyway, such as the `sign` of a lognormal, misleads nobody and may stay. So may
//! `[draws]` without a random coefficient, which serves the mixed models that `compare` makes of the file. Stored
//! models are not checked: those of release 0.2.0 may have such keys.

use super::{CoefficientSpec, DataSpec, Expr, NestSpec, Origin, RuleKind, Spec, Values};
use crate::error::{Error, Problems, Result};

/// Collects the keys of one file that have no effect.
pub(crate) struct IdleKeys<'a> {
    origin: &'a Origin,
    problems: Problems,
}

impl<'a> IdleKeys<'a> {
    /// Begins with those of the sections that model and search files share.
    pub fn of(data: &'a DataSpec) -> Self {
        let mut idle = Self { origin: &data.origin, problems: Problems::default() };
        if data.counts && data.weight.is_none() {
            idle.add("data.counts", "without `weight`", "set `weight` to the column of counts");
        }
        let coded = data.alternatives.iter().find(|alternative| alternative.code.is_some());
        if let Some(coded) = coded.filter(|_| data.is_long() && data.alternative.is_none()) {
            let path = format!("alternatives.{}.code", coded.name);
            idle.add(
                &path,
                "while rows are taken in the order of the file",
                "set `alternative` under [data]",
            );
        }
        idle
    }

    /// Notes that the key at `path` has no effect `when`, and what would give it one.
    pub fn add(&mut self, path: &str, when: &str, remedy: &str) {
        self.problems.push(self.origin.idle_key(path, when, remedy));
    }

    /// Notes each of the `keys` of a table that is given.
    pub fn add_given(&mut self, table: &str, keys: &[(&str, bool)], when: &str, remedy: &str) {
        for (key, _) in keys.iter().filter(|(_, is_given)| *is_given) {
            self.add(&format!("{table}.{key}"), when, remedy);
        }
    }

    pub fn finish(mut self) -> Result<()> {
        self.problems.finish()
    }

    fn add_coefficient(&mut self, coefficient: &CoefficientSpec, table: &str, classes: usize) {
        let CoefficientSpec { distribution, start, fixed, .. } = coefficient;
        if coefficient.shared && classes < 2 {
            self.add(&format!("{table}.shared"), "without latent classes", "add two or more [[classes]]");
        }
        if coefficient.per_task && distribution.is_none() {
            self.add(
                &format!("{table}.per"),
                "on a coefficient that is not random",
                "give it a `distribution`",
            );
        }
        let is_overruled = |(class, values): (usize, &Values)| {
            let rivals = if fixed.len() == start.len() { &fixed[class..=class] } else { &fixed[..] };
            let is_fixed =
                |part: &str| !rivals.is_empty() && rivals.iter().all(|rival| parts(rival).contains(&part));
            // Beside a fixed spread, a row of a Cholesky factor still starts the correlations.
            let is_row = |part: &&str| *part == ".spread" && values.cholesky.len() > 1;
            parts(values).iter().filter(|part| !is_row(part)).any(|part| is_fixed(part))
        };
        if start.iter().enumerate().any(is_overruled) {
            self.add(
                &format!("{table}.start"),
                "on a parameter that is fixed",
                "estimate it without `fixed`",
            );
        }
        if coefficient.has_fixed_location() {
            // The sign of a censored or truncated normal is part of the distribution.
            let is_bound =
                coefficient.sign.is_some() && distribution.is_none_or(|kind| kind.has_signed_mean());
            let keys = [
                ("sign", is_bound),
                ("lower", coefficient.lower.is_some()),
                ("upper", coefficient.upper.is_some()),
            ];
            self.add_given(
                table,
                &keys,
                "on a value that is fixed",
                "estimate it with `start` in place of `fixed`",
            );
        }
        for (key, list) in [("start", start), ("fixed", fixed)] {
            if list.iter().any(|values| values.spread.is_some() && !values.cholesky.is_empty()) {
                let error = Error::input(format!("the spread in `{key}` has no effect beside `cholesky`"))
                    .with_help("remove it; the row of the Cholesky factor gives the spread");
                self.problems.push(self.origin.at_value(error, &format!("{table}.{key}")));
            }
        }
    }
}

/// A name for each parameter that `values` sets. A Cholesky row sets the spread.
fn parts(values: &Values) -> Vec<&str> {
    let spread = values.spread.is_some() || !values.cholesky.is_empty();
    let own = values.location.map(|_| ".location").into_iter().chain(spread.then_some(".spread"));
    let own = own.chain((!values.cholesky.is_empty()).then_some(".cholesky"));
    own.chain(values.named.iter().map(|(name, _)| name.as_str())).collect()
}

impl Origin {
    /// The error for the key at `path`, which has no effect `when`.
    pub(super) fn idle_key(&self, path: &str, when: &str, remedy: &str) -> Error {
        let key = path.rsplit('.').next().unwrap_or(path);
        let error = Error::input(format!("`{key}` has no effect {when}"));
        self.at_key(error.with_help(format!("remove it, or {remedy}")), path)
    }
}

impl Spec {
    /// Refuses the keys that have no effect on any of the `variants` that are fitted from this file.
    pub(crate) fn refuse_idle_keys(&self, variants: &[&Self]) -> Result<()> {
        self.refuse_coefficients_in_data()?;
        let mut idle = IdleKeys::of(&self.data);
        for own in self.declarations() {
            idle.add_coefficient(own, &self.path_of(&own.name), self.classes.len());
        }
        if variants.iter().flat_map(|variant| variant.class_rules()).all(|(_, rule)| rule == RuleKind::Rum) {
            let keys =
                [("linear", !self.linear.is_empty()), ("size_correction", self.size_correction.is_some())];
            idle.add_given("model", &keys, "without a regret rule", "set a `rule` such as \"rrm\"");
        }
        if self.data.lacks_choice {
            self.add_keys_of_choices(&mut idle);
        }
        if self.rule != RuleKind::Rum && self.class_rules().iter().all(|(_, rule)| *rule != self.rule) {
            idle.add("model.rule", "while every class has another", "take `rule` out of a class");
        }
        let is_one =
            |block: &Vec<String>| block.len() < 2 && !block.iter().any(|name| self.may_have_levels(name));
        if self.correlated.iter().any(is_one) {
            idle.add(
                "model.correlated",
                "on a block of fewer than two",
                "list the coefficients together, as in [[\"a\", \"b\"]]",
            );
        }
        for NestSpec { name, members, lambda } in &self.nests {
            if members.is_empty() {
                idle.add(&format!("nests.{name}"), "without alternatives", "list those of the nest");
            } else if members.len() == 1 && lambda.is_some() {
                idle.add(&format!("nests.{name}.lambda"), "in a nest of one", "add members");
            }
        }
        let can_correlate = |own: &&CoefficientSpec| own.can_correlate();
        let correlated = self
            .declarations()
            .filter(can_correlate)
            .map(|own| 1 + usize::from(self.may_have_levels(&own.name)));
        if self.correlates_all && correlated.sum::<usize>() < 2 {
            idle.add(
                "model.correlated",
                "with fewer than two coefficients that can be correlated",
                "make more of them normal",
            );
        }
        idle.finish()
    }

    /// Notes the keys that describe a choice, in a model of outcomes alone.
    fn add_keys_of_choices(&self, idle: &mut IdleKeys) {
        let data = &self.data;
        let keys = [
            ("data.choice", data.choice.is_some()),
            ("data.rank", data.rank.is_some()),
            ("data.worst", data.worst.is_some()),
            ("data.task", data.task.is_some()),
            ("data.alternative", data.alternative.is_some()),
            ("data.available", data.available.is_some()),
            ("alternatives", !data.alternatives.is_empty()),
            ("nests", !self.nests.is_empty()),
            ("model.scale", self.scale.is_some()),
            ("model.rule", self.rule != RuleKind::Rum),
        ];
        let of_classes =
            self.classes.iter().enumerate().map(|(c, own)| (format!("classes.{c}.rule"), own.rule.is_some()));
        for (path, _) in keys
            .map(|(path, is_given)| (path.to_owned(), is_given))
            .into_iter()
            .chain(of_classes)
            .filter(|key| key.1)
        {
            idle.add(&path, "in a model of outcomes alone", "add [utility] or [attributes]");
        }
    }

    /// Whether a coefficient stands in an expression with dummies or is that of three levels, and so may be several.
    fn may_have_levels(&self, name: &str) -> bool {
        if let Some(attribute) = self.attributes.iter().find(|own| own.name() == name) {
            return attribute.levels.len() > 2;
        }
        let mut all = self.expressions_and_variables();
        all.any(|whole| whole.names().contains(&name) && whole.find(&Expr::has_levels).is_some())
    }
}
