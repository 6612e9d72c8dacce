//! The part-worths of a conjoint study. `analysis` finds them, and a saved fit keeps them so that its report needs no data.

use serde::{Deserialize, Serialize};

use super::quantity::Quantity;

/// What each level of each attribute is worth. Its fields are the keys of `electio partworths --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Partworths {
    /// The attributes, over all people.
    pub attributes: Vec<AttributeWorth>,
    /// The same within each latent class, if there are several.
    pub classes: Vec<ClassWorths>,
    /// The attribute in whose units willingness to pay is given.
    pub against: Option<String>,
    /// Whether that is the price.
    pub is_against_price: bool,
    /// What to know about the figures.
    pub notes: Vec<String>,
}

/// The part-worths of one latent class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClassWorths {
    /// The class.
    pub name: String,
    /// Its share of the people.
    pub share: f64,
    /// The attributes.
    pub attributes: Vec<AttributeWorth>,
}

/// One attribute.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AttributeWorth {
    /// Its name.
    pub name: String,
    /// What tables and figures call it.
    pub label: String,
    /// The range of its mean part-worths, as a share of the sum of all those ranges.
    pub importance: f64,
    /// The 95% interval of that, by Krinsky and Robb's method.
    pub importance_interval: Option<[f64; 2]>,
    /// The test that all of its mean part-worths are 0.
    pub test: Option<WaldTest>,
    /// For an amount, its least and greatest value in the data.
    pub range: Option<[f64; 2]>,
    /// Its levels, the reference included. An amount has one, for a unit of it.
    pub levels: Vec<LevelWorth>,
}

/// A joint test, from the robust covariance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WaldTest {
    /// The χ² statistic.
    pub statistic: f64,
    /// The number of parameters tested.
    pub degrees_of_freedom: usize,
    /// The p-value.
    pub p_value: f64,
}

/// One level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LevelWorth {
    /// What tables and figures call it.
    pub label: String,
    /// Whether it is the reference.
    pub is_reference: bool,
    /// Its mean part-worth over people.
    #[serde(flatten)]
    pub value: Quantity,
    /// The standard deviation of its part-worth over people, if that is random.
    pub sd: Option<Quantity>,
    /// What a person gives for it in place of the reference, or for one unit more; below 0 for what people avoid.
    pub willingness_to_pay: Option<f64>,
    /// The robust standard error of that.
    pub willingness_to_pay_std_error: Option<f64>,
    /// Its 95% interval, by the delta method.
    pub willingness_to_pay_interval: Option<[f64; 2]>,
}
