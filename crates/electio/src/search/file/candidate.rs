//! The `[candidates]` section: what may enter the utilities, and which decisions are open.

use indexmap::IndexSet;

use crate::error::{Problems, Result};
use crate::spec::{DistributionKind, Entry, Expr, Sign, keywords};

/// The candidate that stands for the alternative-specific constants.
const CONSTANTS: &str = "constants";

keywords! {
    /// How a variable enters.
    pub enum Transform as "transform" {
        Linear = "linear",
        Log = "log",
        /// With one estimated power for all alternatives.
        BoxCox = "box-cox",
        /// A coefficient for each category but the commonest.
        Dummies = "dummies",
    }
}

keywords! {
    /// Whether alternatives share a coefficient.
    pub enum Sharing as "kind of coefficient" {
        Generic = "generic",
        Specific = "specific",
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
}

impl Freedom {
    pub(super) const KEYS: [&str; 5] =
        ["together", "coefficients", "transforms", "distributions", "correlated"];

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
        })
    }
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
    /// The characteristics that may shift its coefficients, and those that must.
    pub interactions: Vec<String>,
    pub required_interactions: Vec<String>,
}

const KEYS: [&str; 6] =
    ["values", "alternatives", "sign", "required", "interactions", "required_interactions"];

impl CandidateSpec {
    /// The constants, whether the file mentions them or not, and then the other candidates.
    pub(super) fn read_all(root: &Entry<'_>) -> Result<Vec<Self>> {
        let mut candidates = root.each_entry("candidates", Self::read)?;
        if candidates.is_empty() {
            let help = "add a section such as [candidates.time], with values = \"time_{alt}\"";
            return Err(root.error("the search has no candidates").with_help(help));
        }
        let constants = match candidates.iter().position(|candidate| candidate.name == CONSTANTS) {
            Some(position) => candidates.remove(position),
            None => Self { name: CONSTANTS.to_owned(), ..Self::default() },
        };
        candidates.insert(0, Self { values: vec![(None, Expr::Number(1.0))], ..constants });
        Ok(candidates)
    }

    fn read(entry: &Entry<'_>) -> Result<Self> {
        entry.allow(&[&KEYS[..], &Freedom::KEYS].concat())?;
        let name = entry.key().to_owned();
        let values = match (entry.get("values"), name == CONSTANTS) {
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
        Ok(Self {
            name,
            values,
            alternatives: entry.optional("alternatives", |_| labels("alternatives"))?,
            sign: entry.optional("sign", Entry::keyword)?,
            required: required.unwrap_or(false),
            required_in: if required.is_some() { Vec::new() } else { labels("required")? },
            freedom: Freedom::read(entry)?,
            interactions: labels("interactions")?,
            required_interactions: labels("required_interactions")?,
        })
    }
}
