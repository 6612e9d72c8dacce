//! A model's parameters, coefficients and utilities, as formulas over the columns of the database.

mod builder;
mod formula;
mod nesting;

use indexmap::IndexMap;

use self::builder::Builder;
use self::formula::Formula;
pub(super) use self::nesting::{Nest, Nesting};
use super::code::Names;
use super::database::Database;
use crate::description::{Characteristic, Description};
use crate::error::{Error, Result};
use crate::fit::Fit;

/// The most terms that the utilities of a script may have. Neither target gets far with more.
const MOST_TERMS: usize = 50_000;

pub(super) struct Parameter {
    pub name: String,
    pub value: f64,
    pub bounds: [f64; 2],
    /// Whether it is fixed, or ended at a bound.
    pub is_held: bool,
}

pub(super) struct Class {
    pub name: String,
    /// The lines that define the attributes that regret compares.
    pub attributes: Vec<String>,
    /// V of each alternative.
    pub values: Vec<String>,
    /// The nests, and then the root.
    pub nests: Vec<Nest>,
    pub membership: String,
}

#[derive(Default)]
pub(super) struct Model {
    pub parameters: Vec<Parameter>,
    /// The names of standard normal draws, and of uniform ones on [0, 1].
    pub normal_draws: Vec<String>,
    pub uniform_draws: Vec<String>,
    /// The name and the formula of each coefficient that depends on draws.
    pub random: Vec<(String, String)>,
    /// The lines that define those that follow from covariates or from other coefficients, and the scale.
    pub definitions: Vec<String>,
    /// The coefficients that need the inverse of the normal distribution function.
    pub truncated: Vec<String>,
    pub classes: Vec<Class>,
    pub alternatives: Vec<String>,
    pub nesting: Nesting,
}

/// What all classes have in common.
struct Formulas<'a> {
    /// For each [attribute](crate::description::Term::attribute), the terms of each alternative.
    attributes: IndexMap<&'a [usize], Vec<Vec<Formula>>>,
    /// The formula of each coefficient that is derived.
    derived: Vec<Option<Formula>>,
    scale: Option<Formula>,
    /// The column of each characteristic, or nothing for 1.
    characteristics: Vec<Option<String>>,
}

impl Model {
    pub fn new(fit: &Fit, database: &mut Database) -> Result<Self> {
        let description = &fit.record.description;
        check_size(description)?;
        let nesting = Nesting::of(description)?;
        let parameters =
            description.parameters.iter().zip(&fit.solution.values).map(|(parameter, &value)| Parameter {
                name: database.translator.names.fresh(&parameter.name),
                value,
                bounds: [parameter.lower, parameter.upper],
                is_held: parameter.fixed.is_some()
                    || fit.parameter(&parameter.name).is_some_and(|it| it.at_bound),
            });
        let mut model = Self { parameters: parameters.collect(), nesting, ..Self::default() };
        // These only ever stand in strings and as R's list names, so they may repeat other names.
        let mut labels = Names::avoiding(&[]);
        model.alternatives = description.alternatives.iter().map(|name| labels.fresh(name)).collect();
        let nests: Vec<String> = description.nests.iter().map(|nest| labels.fresh(&nest.name)).collect();
        let formulas = Formulas::new(description, database)?;
        let mut builder = Builder::new(description, &formulas, &mut database.translator.names, model);
        for (index, class) in description.classes.iter().enumerate() {
            builder.add_class(index, labels.fresh(&class.name), &nests, &database.availabilities);
        }
        Ok(builder.model)
    }
}

impl<'a> Formulas<'a> {
    fn new(description: &'a Description, database: &mut Database) -> Result<Self> {
        let (mut attributes, count) = (IndexMap::new(), description.alternatives.len());
        for term in &description.terms {
            let terms: &mut Vec<Vec<_>> = attributes.entry(term.attribute()).or_default();
            terms.resize_with(count, Vec::new);
            for alternative in term.alternative.map_or(0..count, |one| one..one + 1) {
                terms[alternative].extend(Formula::of_term(description, database, term, alternative)?);
            }
        }
        let mut function = |function: &Option<_>, stem: &str| {
            function.as_ref().map(|own| Formula::of_function(description, database, own, stem)).transpose()
        };
        let derived = description.coefficients.iter().map(|own| function(&own.formula, "x"));
        let (derived, scale) = (derived.collect::<Result<_>>()?, function(&description.scale, "x_scale")?);
        let characteristic =
            |Characteristic { data, .. }: &_| database.factor(&format!("x_{data}"), data, None);
        let characteristics =
            description.characteristics.iter().map(characteristic).collect::<Result<_>>()?;
        Ok(Self { attributes, derived, scale, characteristics })
    }
}

fn check_size(description: &Description) -> Result<()> {
    let alternatives = description.alternatives.len();
    let linear: usize =
        description.terms.iter().map(|term| term.alternative.map_or(alternatives, |_| 1)).sum();
    let terms =
        (linear + description.compared.len() * alternatives * (alternatives - 1)) * description.classes.len();
    if terms <= MOST_TERMS {
        return Ok(());
    }
    Err(Error::input(format!(
        "the script would have {terms} terms, but an export is limited to {MOST_TERMS}"
    ))
    .with_help("export a model with fewer alternatives"))
}
