//! The `[coefficients]` section: distributions, start values and bounds.

use super::distribution::{DistributionKind, Sign};
use super::document::Entry;
use super::expression::Expr;
use super::keyword::{Keyword, keywords};
use super::write::{InlineTable, ToToml, TomlWriter};
use crate::error::{Problems, Result, did_you_mean};

keywords! {
    /// How often a coefficient is drawn, or an answer given.
    pub enum Per as "unit" {
        /// Once for a person.
        Person = "person",
        /// Anew in each task.
        Task = "task",
    }
}

/// Values for some of a coefficient's parameters: one `start` or `fixed`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values {
    /// The value, mean or log-mean.
    pub location: Option<f64>,
    /// The standard deviation or spread.
    pub spread: Option<f64>,
    /// Its row of the Cholesky factor, the diagonal last; else empty.
    pub cholesky: Vec<f64>,
    /// Values by covariate, or by category as `LEVEL` or `LEVEL.sd`.
    pub named: Vec<(String, f64)>,
}

/// One declared coefficient.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CoefficientSpec {
    /// Its name.
    pub name: String,
    /// What tables and figures call it; else its name.
    pub label: Option<String>,
    /// Its distribution, if it is random.
    pub distribution: Option<DistributionKind>,
    /// Whether it is drawn anew in each task.
    pub per_task: bool,
    /// Start values: none, one for all classes, or one for each.
    pub start: Vec<Values>,
    /// Values that are not estimated, in the same form.
    pub fixed: Vec<Values>,
    /// Its sign.
    pub sign: Option<Sign>,
    /// The least value of its location.
    pub lower: Option<f64>,
    /// The greatest value of its location.
    pub upper: Option<f64>,
    /// Characteristics of a person that shift its location.
    pub covariates: Vec<Expr>,
    /// Whether all latent classes use the same parameters.
    pub shared: bool,
}

pub(super) const KEYS: [&str; 10] =
    ["label", "distribution", "per", "start", "fixed", "sign", "lower", "upper", "covariates", "shared"];

impl CoefficientSpec {
    /// A coefficient that is the same for everyone and has no settings.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Whether its value, mean or log-mean is fixed in every class.
    pub(super) fn has_fixed_location(&self) -> bool {
        !self.fixed.is_empty() && self.fixed.iter().all(|values| values.location.is_some())
    }

    /// Whether `correlated = true` takes it in: it has a normal behind it, whose spread is estimated.
    pub(crate) fn can_correlate(&self) -> bool {
        let has_fixed_spread = |values: &Values| values.spread.is_some() || !values.cholesky.is_empty();
        self.distribution.is_some_and(DistributionKind::can_correlate)
            && !self.fixed.iter().any(has_fixed_spread)
    }

    /// The same coefficient without its distribution. A lognormal leaves its sign, and its median as value.
    #[must_use]
    pub fn without_distribution(&self) -> Self {
        let sign = self.distribution.and_then(DistributionKind::own_sign);
        let value = |location: f64| sign.map_or(location, |sign| sign.factor() * location.exp());
        let keeps = |name: &str| sign.is_none() && !name.ends_with(".sd") && !name.ends_with(".spread");
        let convert = |values: &Values| Values {
            location: values.location.map(value),
            named: (values.named.iter().filter(|(name, _)| keeps(name)))
                .map(|(name, value)| (name.strip_suffix(".mean").unwrap_or(name).to_owned(), *value))
                .collect(),
            ..Values::default()
        };
        let (lower, upper) = (self.lower.map(value), self.upper.map(value));
        let (lower, upper) = if sign == Some(Sign::Negative) { (upper, lower) } else { (lower, upper) };
        let fixed = self.fixed.iter().map(convert).collect();
        let mut start: Vec<_> = self.start.iter().map(convert).collect();
        // The mean of a censored or truncated normal may have the wrong sign, which a plain value may not.
        for values in &mut start {
            values.location.take_if(|value| self.sign.is_some_and(|sign| sign.factor() * *value < 0.0));
        }
        let sign = if sign.is_some() && self.has_fixed_location() { None } else { self.sign.or(sign) };
        Self { distribution: None, per_task: false, sign, start, fixed, lower, upper, ..self.clone() }
    }

    /// Reads the entries of a table of coefficients. TOML takes `nest.lambda = {}` for a table in a table.
    pub(super) fn read_all(table: &Entry<'_>, prefix: &str) -> Result<Vec<Self>> {
        let read = |entry: &Entry<'_>| {
            let name = format!("{prefix}{}", entry.key());
            let is_dotted = entry.value().as_object().is_some_and(|map| {
                // A label is never a table, so `public.cable = {}` is no slip for one.
                let is_part = |key: &str| did_you_mean(key, KEYS).is_none_or(|own| own == "label");
                !map.is_empty() && map.iter().all(|(key, value)| value.is_object() && is_part(key))
            });
            if is_dotted {
                Self::read_all(entry, &format!("{name}."))
            } else {
                Ok(vec![Self::read(entry, name)?])
            }
        };
        Ok(Problems::gather(table.entries()?.iter().map(read))?.concat())
    }

    fn read(entry: &Entry<'_>, name: String) -> Result<Self> {
        if !entry.value().is_object() {
            let help = format!("write {name} = {{}}, {{ start = -1 }} or {{ distribution = \"normal\" }}");
            return Err(entry.expected("a table").with_help(help));
        }
        entry.allow(&KEYS)?;
        Self::from_settings(entry, name)
    }

    /// Reads the [`KEYS`] of a table, which may have others too.
    pub(super) fn from_settings(entry: &Entry<'_>, name: String) -> Result<Self> {
        let distribution = entry.optional("distribution", |entry| match entry.value().as_str() {
            Some(word) if word.eq_ignore_ascii_case("none") => Ok(None),
            _ => entry.keyword().map(Some),
        });
        let distribution = distribution?.flatten();
        let bound = |key: &str, open: &str| match entry.get(key) {
            Some(bound) if bound.value().as_str().map(|text| text.trim_start_matches('+')) != Some(open) => {
                bound.number().map(Some)
            }
            _ => Ok(None),
        };
        Ok(Self {
            name,
            label: entry.optional("label", Entry::label)?.filter(|label| !label.is_empty()),
            distribution,
            per_task: entry.optional("per", Entry::keyword)? == Some(Per::Task),
            start: entry.each_item("start", |item| Values::read(item, distribution))?,
            fixed: entry.each_item("fixed", |item| Values::read(item, distribution))?,
            sign: entry.optional("sign", Entry::keyword)?,
            lower: bound("lower", "-inf")?,
            upper: bound("upper", "inf")?,
            covariates: entry.each_item("covariates", Entry::expression)?,
            shared: entry.optional("shared", Entry::flag)?.unwrap_or(false),
        })
    }

    pub(super) fn write(&self, out: &mut TomlWriter) {
        out.set(&self.name, self.add_settings(InlineTable::default().with("label", self.label.as_ref())));
    }

    /// Adds the keys that bear on the estimates.
    pub(super) fn add_settings(&self, table: InlineTable) -> InlineTable {
        let by_class = |all: &[Values]| {
            let mut written: Vec<_> = all.iter().map(|values| values.written(self.distribution)).collect();
            if written.len() > 1 { Some(written.to_toml()) } else { written.pop() }
        };
        table
            .with("distribution", self.distribution.map(Keyword::name))
            .with("per", self.per_task.then(|| Per::Task.name()))
            .with("sign", self.sign.map(Keyword::name))
            .with("covariates", (!self.covariates.is_empty()).then_some(&self.covariates))
            .with("start", by_class(&self.start))
            .with("fixed", by_class(&self.fixed))
            .with("lower", self.lower)
            .with("upper", self.upper)
            .with("shared", self.shared.then_some(true))
    }
}

impl Values {
    /// Only a value, mean or log-mean.
    pub fn at(location: f64) -> Self {
        Self { location: Some(location), ..Self::default() }
    }

    /// The keys of the location and the spread in a table.
    pub(crate) fn keys(distribution: Option<DistributionKind>) -> (&'static str, Option<&'static str>) {
        distribution.map(DistributionKind::suffixes).map_or(("value", None), |(a, b)| (a, Some(b)))
    }

    fn read(entry: &Entry<'_>, distribution: Option<DistributionKind>) -> Result<Self> {
        if entry.value().is_boolean() {
            return Err(entry.expected("a number").with_help("give the value itself, as in fixed = 0"));
        }
        if !entry.value().is_object() {
            return entry.number().map(Self::at);
        }
        let (location, spread) = Self::keys(distribution);
        let mut values = Self { cholesky: entry.each_item("cholesky", Entry::number)?, ..Self::default() };
        for part in entry.entries()? {
            match part.key() {
                "cholesky" => {}
                key if key == location => values.location = Some(part.number()?),
                key if Some(key) == spread => values.spread = Some(part.number()?),
                key if part.value().is_object() => {
                    for inner in part.entries()? {
                        values.named.push((format!("{key}.{}", inner.key()), inner.number()?));
                    }
                }
                key => values.named.push((key.to_owned(), part.number()?)),
            }
        }
        Ok(values)
    }

    fn written(&self, distribution: Option<DistributionKind>) -> serde_json::Value {
        if let (None, Some(location)) = (distribution, self.location)
            && self.named.is_empty()
        {
            return location.to_toml();
        }
        let (location, spread) = Self::keys(distribution);
        let mut table = InlineTable::default().with(location, self.location);
        if let Some(spread) = spread {
            table = table.with(spread, self.spread);
            table = table.with("cholesky", (!self.cholesky.is_empty()).then_some(&self.cholesky));
        }
        self.named.iter().fold(table, |table, (name, value)| table.with(name, Some(*value))).to_toml()
    }
}
