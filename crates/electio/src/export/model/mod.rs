//! A model's parameters, coefficients and utilities, as formulas over the columns of the database.

mod builder;

use self::builder::Builder;
use super::code::{Names, operand};
use super::database::Database;
use crate::description::{Characteristic, Description, Nest};
use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::spec::{Expr, Function};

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
    /// λ of each nest.
    pub lambdas: Vec<String>,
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
    /// The lines that define those that depend only on covariates.
    pub shifted: Vec<String>,
    /// The coefficients that need the inverse of the normal distribution function.
    pub truncated: Vec<String>,
    /// Whether any is censored, which takes a function of the prelude.
    pub has_censored: bool,
    pub classes: Vec<Class>,
    pub alternatives: Vec<String>,
    /// Each nest's name and alternatives.
    pub nests: Vec<(String, Vec<usize>)>,
}

/// All that one product of coefficients multiplies.
struct Attribute {
    coefficients: Vec<usize>,
    /// The terms of each alternative.
    terms: Vec<Vec<Factors>>,
}

/// Data, which may be nothing for 1, and a Box-Cox transform's ln x and power.
type Factors = (Option<String>, Option<(String, usize)>);

impl Model {
    pub fn new(fit: &Fit, database: &mut Database) -> Result<Self> {
        let description = &fit.record.description;
        check_size(description)?;
        let parameters =
            description.parameters.iter().zip(&fit.solution.values).map(|(parameter, &value)| Parameter {
                name: database.translator.names.fresh(&parameter.name),
                value,
                bounds: [parameter.lower, parameter.upper],
                is_held: parameter.fixed.is_some()
                    || fit.parameter(&parameter.name).is_some_and(|it| it.at_bound),
            });
        let mut model = Self { parameters: parameters.collect(), ..Self::default() };
        // These only ever stand in strings and as R's list names, so they may repeat other names.
        let mut labels = Names::avoiding(&[]);
        model.alternatives = description.alternatives.iter().map(|name| labels.fresh(name)).collect();
        let nest = |(index, nest): (usize, &Nest)| {
            (labels.fresh(&nest.name), description.alternatives_in(Some(index)).collect())
        };
        model.nests = description.nests.iter().enumerate().map(nest).collect();
        let attributes = attributes(description, database)?;
        let characteristic =
            |Characteristic { data, .. }: &_| column(database, &format!("x_{data}"), data, None);
        let characteristics =
            description.characteristics.iter().map(characteristic).collect::<Result<_>>()?;
        let mut builder = Builder::new(description, &mut database.translator.names, model, characteristics);
        for (index, class) in description.classes.iter().enumerate() {
            builder.add_class(index, labels.fresh(&class.name), &attributes, &database.availabilities);
        }
        Ok(builder.model)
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

/// The formula of some data: a number, a new column of the database, or nothing for 1.
fn column(
    database: &mut Database,
    name: &str,
    data: &Expr,
    alternative: Option<usize>,
) -> Result<Option<String>> {
    match data {
        Expr::Number(1.0) => Ok(None),
        Expr::Number(value) => Ok(Some(operand(*value))),
        _ => database.add(name, data, alternative).map(Some),
    }
}

fn attributes(description: &Description, database: &mut Database) -> Result<Vec<Attribute>> {
    let (mut attributes, count): (Vec<Attribute>, _) = (Vec::new(), description.alternatives.len());
    for term in &description.terms {
        let known = attributes.iter().position(|attribute| attribute.coefficients == term.coefficients);
        let index = known.unwrap_or_else(|| {
            let coefficients = term.coefficients.clone();
            attributes.push(Attribute { coefficients, terms: vec![Vec::new(); count] });
            attributes.len() - 1
        });
        let name = description.product_name(&term.coefficients);
        for alternative in term.alternative.map_or(0..count, |one| one..one + 1) {
            let stem = format!("{name} {}", description.alternatives[alternative]);
            let data = column(database, &format!("x {stem}"), &term.data, Some(alternative))?;
            // With a power of 0 the transform is ln x, and 0 where x is 0.
            let log = |curve: &crate::description::Nonlinear| {
                let (x, power) = (curve.expression.operands().next().unwrap(), &curve.coefficients[0]);
                let log = Expr::Call(Function::BoxCox, vec![x.clone(), Expr::Number(0.0)]);
                database.add(&format!("ln {stem}"), &log, Some(alternative)).map(|name| (name, *power))
            };
            attributes[index].terms[alternative].push((data, term.curve.as_ref().map(log).transpose()?));
        }
    }
    Ok(attributes)
}
