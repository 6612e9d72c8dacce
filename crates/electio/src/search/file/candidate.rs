//! The `[candidates]` section: what may enter the utilities, and which decisions are open.

use indexmap::IndexSet;

use crate::error::{Error, Problems, Result};
use crate::spec::{ALL, AttributeSpec, DistributionKind, Entry, Expr, Sign, keywords};

/// The candidate that stands for the alternative-specific constants.
const CONSTANTS: &str = "constants";
/// The most knots that a candidate may list.
const MOST_KNOTS: usize = 30;

keywords! {
    /// How a variable enters.
    pub enum Transform as "transform" {
        Linear = "linear",
        Log = "log",
        /// With one estimated power for all alternatives.
        BoxCox = "box-cox",
        /// A coefficient for each category but the base.
        Dummies = "dummies",
        /// A slope over part of its range.
        Piecewise = "piecewise",
        /// An indicator of some of its categories.
        Levels = "levels",
    }
}

keywords! {
    /// Whether alternatives share a coefficient.
    pub enum Sharing as "kind of coefficient" {
        Generic = "generic",
        Specific = "specific",
        /// The alternatives are divided at will, and each part has a form of its own.
        Grouped = "grouped",
    }
}

/// The options for each decision. A list of one requires it, and `None` leaves the default.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Freedom {
    /// Whether it is in all of its alternatives or in none.
    pub together: Option<bool>,
    pub coefficients: Option<Vec<Sharing>>,
    pub transforms: Option<Vec<Transform>>,
    /// `None` in the list is a coefficient that is not random.
    pub distributions: Option<Vec<Option<DistributionKind>>>,
    pub correlated: Option<bool>,
    /// The characteristics that may shift its coefficients.
    pub interactions: Option<Vec<String>>,
    /// The characteristics that it may be divided by.
    pub divisors: Option<Vec<String>>,
}

impl Freedom {
    pub(super) const KEYS: [&str; 7] =
        ["together", "coefficients", "transforms", "distributions", "correlated", "interactions", "divisors"];

    pub(super) fn read(table: &Entry<'_>) -> Result<Self> {
        let distribution = |entry: &Entry<'_>| match entry.text()?.trim().to_lowercase().as_str() {
            "fixed" | "none" => Ok(None),
            _ => entry.keyword().map(Some),
        };
        Ok(Self {
            together: table.optional("together", Entry::flag)?,
            coefficients: some_of(table, "coefficients", |item| item.keyword())?,
            transforms: some_of(table, "transforms", |item| item.keyword())?,
            distributions: some_of(table, "distributions", distribution)?,
            correlated: table.optional("correlated", Entry::flag)?,
            interactions: table.optional("interactions", names)?,
            divisors: table.optional("divisors", names)?,
        })
    }
}

/// A list of names. `false` is an empty one.
pub(super) fn names(entry: &Entry<'_>) -> Result<Vec<String>> {
    match entry.value().as_bool() {
        Some(false) => Ok(Vec::new()),
        Some(true) => Err(entry.expected("a list of names, or false")),
        None => Problems::gather(entry.items().iter().map(Entry::label)),
    }
}

fn knots(entry: &Entry<'_>) -> Result<Vec<f64>> {
    let knots = Problems::gather(entry.items().iter().map(Entry::number))?;
    let is_valid = (1..=MOST_KNOTS).contains(&knots.len()) && knots.is_sorted_by(|a, b| a < b);
    is_valid
        .then_some(knots)
        .ok_or_else(|| entry.expected(&format!("1 to {MOST_KNOTS} numbers in ascending order")))
}

/// The distinct items of a list that may be absent but not empty.
pub(super) fn some_of<T: Eq + std::hash::Hash>(
    table: &Entry<'_>,
    key: &str,
    read: impl Fn(&Entry<'_>) -> Result<T>,
) -> Result<Option<Vec<T>>> {
    let Some(entry) = table.get(key) else { return Ok(None) };
    let distinct = Vec::from_iter(IndexSet::<T>::from_iter(table.each_item(key, read)?));
    if distinct.is_empty() { Err(entry.expected("a list of at least one")) } else { Ok(Some(distinct)) }
}

/// The data of a candidate: an expression for each alternative named or, with `None`, one for all, which may hold `{alt}`.
type Values = Vec<(Option<String>, Expr)>;

fn read_values(entry: &Entry<'_>) -> Result<Values> {
    if !entry.value().is_object() {
        return Ok(vec![(None, entry.expression()?)]);
    }
    Problems::gather(entry.entries()?.iter().map(|one| Ok((Some(one.key().to_owned()), one.expression()?))))
}

/// One entry of `[candidates]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CandidateSpec {
    pub name: String,
    pub values: Values,
    /// The alternatives that it may enter, if not all that have values.
    pub alternatives: Option<Vec<String>>,
    pub sign: Option<Sign>,
    /// Whether it is in every model, for every alternative that it can be in.
    pub required: bool,
    /// Else the alternatives for which it is.
    pub required_in: Vec<String>,
    pub freedom: Freedom,
    /// The characteristics that must shift its coefficients.
    pub required_interactions: Vec<String>,
    /// Where its slope may change, if not at round quantiles.
    pub knots: Option<Vec<f64>>,
    /// The base of its dummies, if not the commonest category.
    pub reference: Option<String>,
    /// Whether it stays in the search even if it looks like an outcome of the choice.
    pub is_exogenous: bool,
    /// Its entry under `[attributes]`, if that is where it is declared.
    pub attribute: Option<AttributeSpec>,
}

const KEYS: [&str; 8] = [
    "values",
    "alternatives",
    "sign",
    "required",
    "required_interactions",
    "knots",
    "reference",
    "exogenous",
];
const ATTRIBUTE_KEYS: [&str; 7] =
    ["sign", "required", "distributions", "correlated", "interactions", "required_interactions", "exogenous"];

impl CandidateSpec {
    /// The constants, whether the file mentions them or not, and then the attributes and the other candidates.
    pub(super) fn read_all(root: &Entry<'_>) -> Result<Vec<Self>> {
        let attributes = AttributeSpec::read_all(root)?;
        let is_attribute = |name: &str| attributes.iter().any(|own| own.name() == name);
        let mut candidates =
            root.each_entry("candidates", |entry| Self::read(entry, is_attribute(entry.key())))?;
        if candidates.is_empty() && attributes.is_empty() {
            let help =
                "add [attributes], or a section such as [candidates.time] with values = \"time_{alt}\"";
            return Err(root.error("the search has no candidates").with_help(help));
        }
        let mut keys_of = |name: &str| match candidates.iter().position(|candidate| candidate.name == name) {
            Some(position) => candidates.remove(position),
            None => Self { name: name.to_owned(), ..Self::default() },
        };
        let constants = Self { values: vec![(None, Expr::Number(1.0))], ..keys_of(CONSTANTS) };
        let attributes =
            Problems::gather(attributes.iter().map(|own| keys_of(own.name()).of_attribute(own, root)))?;
        Ok([vec![constants], attributes, candidates].concat())
    }

    /// These keys for an entry of `[attributes]`, which has one coefficient for each level, in all of its alternatives.
    fn of_attribute(self, attribute: &AttributeSpec, root: &Entry<'_>) -> Result<Self> {
        let own = &attribute.coefficient;
        let refused = [
            ("start", !own.start.is_empty()),
            ("fixed", !own.fixed.is_empty()),
            ("lower", own.lower.is_some()),
            ("upper", own.upper.is_some()),
            ("shared", own.shared),
            ("covariates", !own.covariates.is_empty()),
        ];
        if let Some((key, _)) = refused.iter().find(|(_, is_given)| *is_given) {
            let error =
                Error::input(format!("an attribute of a search cannot have `{key}`")).with_help(format!(
                    "remove it; [candidates.{}] takes `required`, `distributions` and `interactions`",
                    self.name
                ));
            return Err(root.origin().at_key(error, &format!("{}.{key}", attribute.path())));
        }
        if self.name == CONSTANTS {
            let error = Error::input("`constants` stands for the alternative-specific constants")
                .with_help("rename the attribute");
            return Err(root.origin().at_key(error, &attribute.path()));
        }
        let freedom = Freedom {
            together: Some(true),
            coefficients: Some(vec![Sharing::Generic]),
            transforms: Some(vec![if attribute.levels.is_empty() {
                Transform::Linear
            } else {
                Transform::Dummies
            }]),
            distributions: self.freedom.distributions.or(own.distribution.map(|kind| vec![Some(kind)])),
            divisors: Some(Vec::new()),
            ..self.freedom
        };
        let values =
            attribute.values.iter().map(|(key, value)| ((key != ALL).then(|| key.clone()), value.clone()));
        Ok(Self {
            values: values.collect(),
            sign: self.sign.or(own.sign),
            freedom,
            attribute: Some(attribute.clone()),
            ..self
        })
    }

    /// The entry of an attribute, or of the constants, has no `values` and only adds keys.
    fn read(entry: &Entry<'_>, is_attribute: bool) -> Result<Self> {
        entry.allow(&if is_attribute {
            ATTRIBUTE_KEYS.to_vec()
        } else {
            [&KEYS[..], &Freedom::KEYS].concat()
        })?;
        let name = entry.key().to_owned();
        let values = match (entry.get("values"), name == CONSTANTS || is_attribute) {
            (Some(values), false) => read_values(&values)?,
            (None, true) => Values::new(),
            (Some(values), true) => {
                let error = values.key_error("`constants` stands for the alternative-specific constants");
                return Err(error.with_help("remove `values`, or give this candidate another name"));
            }
            (None, false) => {
                let help =
                    "write values = \"COLUMN\", or values = { bus = \"BUS_TIME\", car = \"CAR_TIME\" }";
                return Err(entry
                    .key_error(format!("the candidate `{name}` has no `values`"))
                    .with_help(help));
            }
        };
        let required = entry.get("required").and_then(|required| required.value().as_bool());
        let labels = |key| entry.each_item(key, Entry::label);
        let (mut freedom, reference) = (Freedom::read(entry)?, entry.optional("reference", Entry::label)?);
        if let Some(key) = entry.get("reference") {
            let transforms = freedom.transforms.get_or_insert(vec![Transform::Dummies, Transform::Levels]);
            if !transforms.contains(&Transform::Dummies) {
                let error = key.key_error("`reference` has no effect without dummies");
                return Err(error.with_help("remove it, or add \"dummies\" to `transforms`"));
            }
        }
        Ok(Self {
            name,
            values,
            alternatives: entry.optional("alternatives", |_| labels("alternatives"))?,
            sign: entry.optional("sign", Entry::keyword)?,
            required: required.unwrap_or(false),
            required_in: if required.is_some() { Vec::new() } else { labels("required")? },
            freedom,
            reference,
            knots: entry.optional("knots", knots)?,
            attribute: None,
            is_exogenous: entry.optional("exogenous", Entry::flag)?.unwrap_or(false),
            required_interactions: labels("required_interactions")?,
        })
    }
}
