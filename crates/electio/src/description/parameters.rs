//! Names the parameters behind each coefficient in each class, with their start values and bounds.

use std::collections::HashSet;

use super::catalogue::{Catalogue, Item};
use super::mixing::Mixing;
use super::{Characteristic, Class, Instance, Loading, Parameter, Part, Role};
use crate::error::{Error, Problems, Result};
use crate::limits;
use crate::spec::expression::number_text;
use crate::spec::{DistributionKind, Expr, Sign, Spec, Values};

const FREE: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);
const NOT_NEGATIVE: (f64, f64) = (0.0, f64::INFINITY);

/// Makes the instances of a catalogue's items.
pub(super) struct Builder<'a> {
    pub spec: &'a Spec,
    pub catalogue: &'a Catalogue,
    pub instances: Vec<Instance>,
    pub parameters: Vec<Parameter>,
    pub characteristics: Vec<Characteristic>,
}

/// The `start` and `fixed` of one copy of an item.
struct Given<'a> {
    tables: [Option<&'a Values>; 2],
    level: Option<&'a str>,
}

impl<'a> Given<'a> {
    fn new(item: &'a Item, copy: usize) -> Self {
        let pick = |list: &'a [Values]| match list.len() {
            0 | 1 => list.first(),
            length if length == item.classes.len() => list.get(copy),
            _ => list.get(item.classes[copy]),
        };
        Self { tables: [pick(&item.spec.start), pick(&item.spec.fixed)], level: item.level.as_deref() }
    }

    /// The start and fixed value under the key of this level, if any, or else by `general`.
    fn get(&self, suffixes: &[&str], general: impl Fn(&Values) -> Option<f64>) -> [Option<f64>; 2] {
        let for_level = |values: &Values| {
            let level = self.level?;
            suffixes
                .iter()
                .find_map(|suffix| named(values, format!("{level}.{suffix}").trim_end_matches('.')))
        };
        self.tables.map(|values| values.and_then(|values| for_level(values).or_else(|| general(values))))
    }
}

impl<'a> Builder<'a> {
    pub fn new(spec: &'a Spec, catalogue: &'a Catalogue) -> Self {
        Self { spec, catalogue, instances: Vec::new(), parameters: Vec::new(), characteristics: Vec::new() }
    }

    /// Adds every instance, and returns the classes without their membership.
    pub fn classes(&mut self) -> Result<Vec<Class>> {
        let (spec, items) = (self.spec, &self.catalogue.items);
        let mixing = Mixing::new(spec, self.catalogue)?;
        let mut of_class = vec![vec![None; items.len()]; self.catalogue.classes.len()];
        let mut problems = Problems::default();
        for (index, item) in items.iter().enumerate() {
            let sharing = if item.spec.shared { item.classes.len().max(1) } else { 1 };
            for (copy, classes) in item.classes.chunks(sharing).enumerate() {
                classes.iter().for_each(|&class| of_class[class][index] = Some(self.instances.len()));
                let instance = self.instance(index, copy, classes, &mixing);
                self.instances
                    .extend(problems.note(instance.map_err(|e| spec.at_coefficient(e, &item.spec.name))));
            }
            limits::PARAMETERS.check(self.parameters.len())?;
        }
        let mut seen = HashSet::new();
        for parameter in self.parameters.iter().filter(|parameter| !seen.insert(&parameter.name)) {
            let error = Error::input(format!("two parameters are named `{}`", parameter.name));
            problems.push(error.with_help("rename a coefficient, class or covariate"));
        }
        problems.finish()?;
        for instance in &mut self.instances {
            for loading in &mut instance.spread {
                loading.on =
                    of_class[instance.classes[0]][loading.on].expect("a block lies in the same classes");
            }
        }
        let class = |(instances, (name, rule)): (Vec<Option<usize>>, &(String, _))| Class {
            name: name.clone(),
            rule: *rule,
            random: mixing.random.iter().filter_map(|&item| instances[item]).collect(),
            instances,
            membership: Vec::new(),
        };
        Ok(of_class.into_iter().zip(&self.catalogue.classes).map(class).collect())
    }

    /// The index of a characteristic, which is added if it is new.
    pub fn characteristic(&mut self, data: &Expr, key: &str) -> usize {
        self.characteristics.iter().position(|known| known.data == *data).unwrap_or_else(|| {
            self.characteristics.push(Characteristic { data: data.clone(), key: key.to_owned() });
            self.characteristics.len() - 1
        })
    }

    /// Adds the parameters of one copy of an item. Its spread loads on items, not yet on their instances.
    fn instance(
        &mut self,
        index: usize,
        copy: usize,
        classes: &[usize],
        mixing: &Mixing,
    ) -> Result<Instance> {
        let item = &self.catalogue.items[index];
        let is_own = !item.spec.shared && self.catalogue.classes.len() > 1;
        let prefix =
            if is_own { format!("{}.", self.catalogue.classes[item.classes[copy]].0) } else { String::new() };
        let (stem, given) = (format!("{prefix}{}", item.name), Given::new(item, copy));

        let (suffix, _) = Values::keys(item.spec.distribution);
        let name = if item.spec.distribution.is_some() { format!("{stem}.{suffix}") } else { stem.clone() };
        let values = given.get(&["", suffix], |values| values.location);
        if matches!(item.role, Role::Mu | Role::Lambda | Role::Deviation)
            && !is_lognormal(item)
            && values.contains(&Some(0.0))
        {
            let error = Error::input(format!("`{name}` must be above 0"));
            return Err(if item.role == Role::Mu {
                error.with_help("the limit at 0 is rule = \"p-rrm\"")
            } else {
                error
            });
        }
        let location = self.push(name, Part::Location, values, location_bounds(item)?)?;
        let mut shifts = Vec::new();
        for (position, covariate) in item.spec.covariates.iter().enumerate() {
            let on = self.characteristic(
                covariate,
                &format!("{}.covariates.{position}", self.spec.path_of(&item.spec.name)),
            );
            let key = covariate_name(covariate);
            let values = given.get(&[&key], |values| named(values, &key));
            shifts.push(Loading {
                parameter: self.push(format!("{stem}.{key}"), Part::Shift, values, FREE)?,
                on,
            });
        }
        let spread = self.spread(index, &prefix, &given, mixing)?;
        Ok(Instance { name: stem, coefficient: index, classes: classes.to_vec(), location, shifts, spread })
    }

    fn spread(
        &mut self,
        index: usize,
        prefix: &str,
        given: &Given<'_>,
        mixing: &Mixing,
    ) -> Result<Vec<Loading>> {
        let (items, row) = (&self.catalogue.items, &mixing.rows[index]);
        let name = &items[index].name;
        if given.tables.iter().flatten().any(|values| ![0, row.len()].contains(&values.cholesky.len())) {
            return Err(Error::input(format!(
                "the `cholesky` row of `{name}` must have length {}",
                row.len()
            ))
            .with_help(
                "give one for each member of its block that is declared before it, and then the diagonal",
            ));
        }
        let (_, Some(suffix)) = Values::keys(items[index].spec.distribution) else { return Ok(Vec::new()) };
        let [start, fixed] = given.get(&[suffix], |values| values.spread);
        if fixed == Some(0.0) && mixing.correlated[index] {
            return Err(Error::input(format!("`{name}` has no spread, so it cannot be correlated"))
                .with_help("take it out of `correlated`"));
        }
        let mut loadings = Vec::new();
        for (position, &on) in row.iter().enumerate() {
            let values = given.get(&[], |values| values.cholesky.get(position).copied());
            let parameter = if on == index {
                self.push(
                    format!("{prefix}{name}.{suffix}"),
                    if mixing.correlated[index] { Part::Diagonal } else { Part::Spread },
                    [values[0].or(start), values[1].or(fixed)],
                    NOT_NEGATIVE,
                )?
            } else {
                self.push(
                    format!("{prefix}chol({name}, {})", items[on].name),
                    Part::OffDiagonal,
                    values,
                    FREE,
                )?
            };
            loadings.push(Loading { parameter, on });
        }
        Ok(loadings)
    }

    fn push(
        &mut self,
        name: String,
        part: Part,
        [start, fixed]: [Option<f64>; 2],
        (lower, upper): (f64, f64),
    ) -> Result<usize> {
        for (key, value) in [("start", start), ("fixed", fixed)] {
            if let Some(value) = value.filter(|value| !(lower..=upper).contains(value)) {
                let [value, lower, upper] = [value, lower, upper].map(number_text);
                return Err(Error::input(format!(
                    "the {key} value {value} of `{name}` is outside [{lower}, {upper}]"
                ))
                .with_help("change the value, or the `sign`, `lower` or `upper` that it breaks"));
            }
        }
        self.parameters.push(Parameter {
            name,
            instance: self.instances.len(),
            part,
            start,
            fixed,
            lower,
            upper,
        });
        Ok(self.parameters.len() - 1)
    }
}

fn is_lognormal(item: &Item) -> bool {
    item.spec.distribution.is_some_and(DistributionKind::is_lognormal)
}

fn location_bounds(item: &Item) -> Result<(f64, f64)> {
    let spec = &item.spec;
    let (mut lower, mut upper) = match item.role {
        Role::Mu if !is_lognormal(item) => NOT_NEGATIVE,
        Role::Deviation => NOT_NEGATIVE,
        Role::Gamma | Role::Share => (0.0, 1.0),
        Role::Lambda => (0.0, spec.upper.unwrap_or(1.0)),
        _ => FREE,
    };
    if spec.upper.is_some_and(|declared| declared > upper) {
        let error = Error::input(format!("`{}` is {}, and cannot exceed 1", spec.name, item.role.describe()));
        return Err(error.with_help("remove `upper`, or lower it"));
    }
    match spec.sign.filter(|_| spec.distribution.is_none_or(DistributionKind::has_signed_mean)) {
        Some(Sign::Positive) => lower = lower.max(0.0),
        Some(Sign::Negative) => upper = upper.min(0.0),
        None => {}
    }
    lower = spec.lower.map_or(lower, |declared| declared.max(lower));
    upper = spec.upper.map_or(upper, |declared| declared.min(upper));
    if lower >= upper {
        return Err(Error::input(format!("the bounds and sign of `{}` leave it no range", spec.name))
            .with_help("`lower` must be below `upper`; to hold it at one value, use `fixed`"));
    }
    Ok((lower, upper))
}

fn named(values: &Values, key: &str) -> Option<f64> {
    values.named.iter().find(|(other, _)| same_key(other, key)).map(|(_, value)| *value)
}

/// The suffix of the parameter that multiplies a covariate.
pub(super) fn covariate_name(covariate: &Expr) -> String {
    if let Expr::Name(name) = covariate { name.clone() } else { covariate.to_string() }
}

/// Whether two keys are equal but for spaces, letter case and the kind of quotes.
pub(super) fn same_key(a: &str, b: &str) -> bool {
    let tidy = |key: &str| key.to_lowercase().replace([' ', '"', '\'', '`'], "");
    tidy(a) == tidy(b)
}
