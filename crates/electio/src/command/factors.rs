//! R's factors. What their levels imply is written into the model, so the stored one means the same for any data.

use electio_table::{Column, Table};
use serde::Deserialize;
use serde_json::Value;

use crate::spec::{Expr, Function, Operator};

/// A column of categories in an order.
#[derive(Deserialize)]
pub(super) struct Factor {
    name: String,
    levels: Vec<String>,
    /// The levels that occur.
    used: Vec<String>,
    /// Whether the order is one of size.
    ordered: bool,
}

/// Lists the levels of attributes and ordered answers that are factors, gives candidates their reference, and makes
/// dummies of other factors.
pub(super) fn spell_out(root: &mut Value, factors: &[Factor]) {
    if factors.is_empty() {
        return;
    }
    let keys = |section: &str| root[section].as_object().into_iter().flat_map(|own| own.keys().cloned());
    let factors = Factors {
        all: factors,
        alternatives: keys("alternatives").collect(),
        coefficients: keys("coefficients").collect(),
        variables: keys("variables").map(|name| (name.clone(), parse(&root["variables"][&name]))).collect(),
    };
    for (section, content) in root.as_object_mut().into_iter().flatten() {
        for (name, entry) in content.as_object_mut().into_iter().flatten() {
            if section == "candidates" {
                factors.set_reference(entry);
            }
            let levels = match section.as_str() {
                "attributes" => factors.of_values(&entry["values"], Some(name)),
                "outcomes" => factors.of_outcome(name, entry),
                _ => Vec::new(),
            };
            if let Some(entry) = entry.as_object_mut().filter(|_| !levels.is_empty()) {
                entry.entry("levels").or_insert(levels.into());
            }
        }
        if ["utility", "variables", "coefficients", "attributes", "classes", "outcomes", "model"]
            .contains(&&**section)
        {
            factors.code(content);
        }
    }
}

struct Factors<'a> {
    all: &'a [Factor],
    alternatives: Vec<String>,
    coefficients: Vec<String>,
    variables: Vec<(String, Option<Expr>)>,
}

impl Factors<'_> {
    /// The factors that an expression names, if it is no more than a name. With `{alt}` there may be several.
    fn named_by(&self, expression: &Expr) -> Vec<&Factor> {
        let find = |expression: &Expr| {
            let Expr::Name(name) = expression else { return None };
            // A variable that only renames a factor is that factor, and any other hides a column.
            let name = match self.variables.iter().find(|(own, _)| own == name) {
                Some((_, Some(Expr::Name(column)))) => column,
                Some(_) => return None,
                None => name,
            };
            let is_alike = |own: &&Factor| Table::is_wanted(name, Some(std::slice::from_ref(&own.name)));
            let found =
                self.all.iter().find(|own| own.name == *name).or_else(|| self.all.iter().find(is_alike));
            found.filter(|_| !self.coefficients.contains(name))
        };
        if expression.mentions_alternative() {
            self.alternatives.iter().filter_map(|own| find(&expression.for_alternative(own))).collect()
        } else {
            find(expression).into_iter().collect()
        }
    }

    /// A candidate that is a factor holds categories, unless it lists other forms.
    fn set_reference(&self, candidate: &mut Value) {
        let forms = &candidate["transforms"];
        let has_dummies = forms.is_null() || items(forms).iter().any(|own| own == "dummies");
        let base = self.of_values(&candidate["values"], None).into_iter().next().filter(|_| has_dummies);
        if let Some((candidate, base)) = candidate.as_object_mut().zip(base) {
            candidate.entry("reference").or_insert(base.into());
        }
    }

    /// The levels of a key `values`, which is by default the column `name`.
    fn of_values(&self, values: &Value, name: Option<&str>) -> Vec<String> {
        let values: Vec<Expr> = match values {
            Value::Null => name.map(Expr::name).into_iter().collect(),
            Value::Object(each) => each.values().filter_map(parse).collect(),
            one => parse(one).into_iter().collect(),
        };
        levels(&values.iter().flat_map(|own| self.named_by(own)).collect::<Vec<_>>())
    }

    /// The levels of a plain factor are often only in the order of the alphabet, so they are not taken.
    fn of_outcome(&self, name: &str, entry: &Value) -> Vec<String> {
        let mut factors = self.named_by(&Expr::name(entry["observed"].as_str().unwrap_or(name)));
        factors.retain(|own| own.ordered && entry["family"] != "normal");
        let skipped = items(&entry["skip"]);
        let is_skipped = |level: &str| {
            skipped.iter().any(|own| own == level || level.parse().is_ok_and(|x: f64| *own == x))
        };
        levels(&factors).into_iter().filter(|level| !is_skipped(level)).collect()
    }

    /// Puts dummies in place of each factor that is multiplied, or is a covariate, in the expressions within `value`.
    fn code(&self, value: &mut Value) {
        let is_label = |key: &str, own: &Value| key == "label" && own.is_string();
        match value {
            Value::Object(entries) => {
                for (key, own) in entries {
                    if key == "covariates" && !own.is_null() {
                        *own = items(own).iter().flat_map(|covariate| self.indicators(covariate)).collect();
                    } else if !is_label(key, own) {
                        self.code(own);
                    }
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|own| self.code(own)),
            Value::String(text) => {
                let Ok(expression) = Expr::parse(text) else { return };
                let coded = self.coded(&expression);
                if coded != expression {
                    *text = coded.to_string();
                }
            }
            _ => {}
        }
    }

    /// A covariate for each level of a factor but the first. Any other stays as it is.
    fn indicators(&self, covariate: &Value) -> Vec<Value> {
        let levels = parse(covariate).map(|own| (levels(&self.named_by(&own)), own));
        let Some((levels, column)) = levels.filter(|(levels, _)| levels.len() > 1) else {
            return vec![covariate.clone()];
        };
        let indicator = |level| Expr::binary(Operator::Equal, column.clone(), Expr::Text(level)).to_string();
        levels.into_iter().skip(1).map(|level| indicator(level).into()).collect()
    }

    fn coded(&self, expression: &Expr) -> Expr {
        expression.replace(&|part| match part {
            Expr::Binary(Operator::Multiply, left, right) => {
                Some(Expr::binary(Operator::Multiply, self.as_operand(left), self.as_operand(right)))
            }
            _ => None,
        })
    }

    fn as_operand(&self, expression: &Expr) -> Expr {
        match levels(&self.named_by(expression)).into_iter().next() {
            Some(base) => Expr::Call(Function::Dummies, vec![expression.clone(), Expr::Text(base)]),
            None => self.coded(expression),
        }
    }
}

fn parse(value: &Value) -> Option<Expr> {
    Expr::parse(value.as_str()?).ok()
}

/// Any value but a list is a list of one.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The levels that occur in any of these, in their order, without those that are read as missing.
fn levels(factors: &[&Factor]) -> Vec<String> {
    let used: foldhash::HashSet<&String> = factors.iter().flat_map(|own| &own.used).collect();
    let levels: indexmap::IndexSet<&String> = factors.iter().flat_map(|own| &own.levels).collect();
    let is_category =
        |level: &&String| used.contains(level) && !Column::from_text([Some(level.as_str())]).is_missing(0);
    levels.into_iter().filter(is_category).cloned().collect()
}
