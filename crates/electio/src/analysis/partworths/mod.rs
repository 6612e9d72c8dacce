//! The main table of a conjoint study: each level's part-worth and willingness to pay, and each attribute's test and importance.

mod importance;
mod rates;

use electio_numerics::linear::{Column, solve, submatrix};
use electio_table::Table;

use self::importance::importances;
use self::rates::Rates;
use super::fitted::{Applied, Fitted};
use super::inputs::{Inputs, contains};
use super::range::{Range, widened};
use crate::description::{Attribute, Contrast, Description, Term};
use crate::error::{Error, Result};
use crate::fit::{
    AttributeWorth, ClassWorths, Fit, LevelWorth, Partworths, Quantity, WaldTest, chi_squared_tail,
};
use crate::prediction::Population;
use crate::spec::LevelCoding;

/// How to find part-worths.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PartworthOptions {
    /// The rows to use, in place of the model's own `keep`.
    pub keep: Option<String>,
    /// The amount in whose units to give willingness to pay, in place of the price.
    pub against: Option<String>,
    /// The seed of the Krinsky–Robb draws.
    pub seed: u64,
}

impl Default for PartworthOptions {
    fn default() -> Self {
        Self { keep: None, against: None, seed: 1 }
    }
}

/// Whom a figure is of: one latent class, or everyone.
type Who = Option<usize>;

/// A fit on its people.
struct Study<'a> {
    fitted: &'a Fitted<'a>,
    applied: &'a Applied,
    population: Population<'a>,
    /// Everyone, and then each class if there are several. Lists of figures have a run for each.
    whose: Vec<Who>,
}

/// Finds the part-worths of a model that declares `[attributes]`, over the people in `table`.
///
/// # Errors
/// If the fit did not converge or has no attributes, if the data do not suit it, or if `against` is no amount.
pub fn partworths(fit: &Fit, table: &Table, options: &PartworthOptions) -> Result<Partworths> {
    let fitted = Fitted::new(fit)?;
    let Description { attributes, classes, .. } = fitted.description;
    if attributes.is_empty() {
        return Err(Error::input("the model declares no attributes")
            .with_help("write its terms under [attributes]; `electio wtp` takes single coefficients"));
    }
    let applied = fitted.on(table, options.keep.as_deref())?;
    let whose =
        [None].into_iter().chain((0..classes.len()).filter(|_| classes.len() > 1).map(Some)).collect();
    let study =
        Study { fitted: &fitted, applied: &applied, population: Population::new(&applied.design), whose };

    let ranges = attributes.iter().map(|own| study.range(own)).collect::<Result<Vec<_>>>()?;
    let rates = Rates::new(&study, options.against.as_deref())?;
    let mut worths = study.means_and_deviations().into_iter().zip(&rates.values);
    let mut importances = importances(&study, &ranges, options.seed).into_iter();
    let mut tables = study.whose.iter().map(|&who| {
        let describe = |((attribute, range), (importance, importance_interval)): ((&Attribute, _), _)| {
            let levels = worths.by_ref().take(attribute.levels.len().max(1)).enumerate();
            AttributeWorth {
                name: attribute.name.clone(),
                label: attribute.label.clone(),
                importance,
                importance_interval,
                test: study.test(attribute, who),
                range,
                levels: levels
                    .map(|(index, (worth, rate))| study.level(attribute, index, worth, *rate))
                    .collect(),
            }
        };
        attributes.iter().zip(ranges.iter().copied()).zip(importances.by_ref()).map(describe).collect()
    });
    let overall = tables.next().unwrap_or_default();
    let in_class = |(class, attributes): (usize, _)| ClassWorths {
        name: classes[class].name.clone(),
        share: study.population.class_share(fitted.theta, class),
        attributes,
    };
    Ok(Partworths {
        attributes: overall,
        classes: tables.enumerate().map(in_class).collect(),
        against: rates.against.map(|own| own.name.clone()),
        is_against_price: rates.against.is_some_and(|own| own.is_price),
        notes: [study.notes(), rates.notes, applied.notes.clone()].concat(),
    })
}

impl Fit {
    /// Adds the part-worths of its attributes for its report, if it can have any and `table` gives its data.
    pub fn add_partworths(&mut self, table: impl FnOnce(&Self) -> Option<Table>) {
        if self.converged && self.partworths.is_none() && !self.record.description.attributes.is_empty() {
            self.partworths =
                table(self).and_then(|table| partworths(self, &table, &PartworthOptions::default()).ok());
        }
    }
}

impl Study<'_> {
    fn attributes(&self) -> &[Attribute] {
        &self.fitted.description.attributes
    }

    fn is_random(&self, attribute: &Attribute) -> bool {
        self.fitted.description.coefficients[attribute.coefficients[0]].distribution.is_some()
    }

    /// The mean and the variance of each level's part-worth.
    fn moments(&self, population: &Population, theta: &[f64]) -> Vec<(f64, f64)> {
        let levels: Vec<Contrast> = self.attributes().iter().flat_map(Attribute::partworths).collect();
        self.whose.iter().flat_map(|&who| population.moments(theta, &levels, who)).collect()
    }

    fn means_and_deviations(&self) -> Vec<[Quantity; 2]> {
        let both = |theta: &[f64]| {
            let moments = self.moments(&self.population, theta).into_iter();
            moments.flat_map(|(mean, variance)| [mean + 0.0, variance.sqrt()]).collect()
        };
        self.fitted.uncertainty.smooth_quantities(both).as_chunks().0.to_vec()
    }

    fn level(
        &self,
        attribute: &Attribute,
        index: usize,
        [mean, sd]: [Quantity; 2],
        rate: Option<Quantity>,
    ) -> LevelWorth {
        let is_reference = !attribute.is_amount() && index == attribute.reference;
        let is_zero = is_reference && attribute.coding == LevelCoding::Dummy;
        let rate = rate.map(Quantity::unless_certain);
        LevelWorth {
            label: attribute.levels.get(index).map_or("per unit", |level| &level.label).to_owned(),
            is_reference,
            value: mean.unless_certain(),
            sd: (self.is_random(attribute) && !is_zero && sd.estimate.is_finite())
                .then(|| sd.unless_certain().within(Range::NOT_NEGATIVE)),
            willingness_to_pay: rate.map(|own| own.estimate + 0.0),
            willingness_to_pay_std_error: rate.and_then(|own| own.robust_std_error),
            willingness_to_pay_interval: rate.and_then(|own| Some([own.lower?, own.upper?])),
        }
    }

    /// The least and the greatest value of an amount, wherever it is on offer.
    fn range(&self, attribute: &Attribute) -> Result<Option<[f64; 2]>> {
        if !attribute.is_amount() {
            return Ok(None);
        }
        let (sample, mut range) = (&self.applied.sample, [f64::INFINITY, f64::NEG_INFINITY]);
        for (values, rows) in
            attribute.values.iter().zip(sample.rows_by_alternative()).filter(|(_, rows)| !rows.is_empty())
        {
            let Some(values) = values else { continue };
            range = sample.scope().bind(values, "")?.values(&rows).into_iter().fold(range, widened);
        }
        Ok(Some(if range[0] <= range[1] { range } else { [0.0; 2] }))
    }

    /// The Wald test of an attribute's means and their shifts. A distribution with one sign has no mean of 0 to test.
    fn test(&self, attribute: &Attribute, who: Who) -> Option<WaldTest> {
        let (description, [_, covariance]) =
            (self.fitted.description, self.fitted.fit.solution.covariances());
        let (distribution, covariance) =
            (description.coefficients[attribute.coefficients[0]].distribution, covariance?);
        let instances = attribute.coefficients.iter().flat_map(|&k| description.instances_of(k));
        let tested: Vec<usize> = (instances
            .filter(|own| who.is_none_or(|class| own.classes.contains(&class))))
        .flat_map(|own| own.shifts.iter().map(|shift| shift.parameter).chain([own.location]))
        .filter(|&p| covariance[(p, p)] > 0.0)
        .collect();
        if tested.is_empty() || distribution.is_some_and(|own| own.only_sign().is_some()) {
            return None;
        }
        let values = Column::from_iterator(tested.len(), tested.iter().map(|&p| self.fitted.theta[p]));
        let statistic = values.dot(&solve(&submatrix(&covariance, &tested), &values)?);
        Some(WaldTest {
            statistic,
            degrees_of_freedom: tested.len(),
            p_value: chi_squared_tail(statistic, tested.len()),
        })
    }

    /// Whether a term that is not the attribute's own, such as an interaction, or the scale reads its data too.
    fn has_other_terms(&self, attribute: &Attribute) -> bool {
        let (description, inputs) = (self.fitted.description, || Inputs::new(&self.fitted.spec, true));
        let is_other = |term: &&Term| !attribute.owns(term);
        attribute.values.iter().enumerate().any(|(j, values)| {
            let own = inputs().with(values).columns;
            let beside = description.terms.iter().filter(|term| term.alternative.is_none_or(|own| own == j));
            let curves =
                |term: &Term| term.curve.iter().map(|curve| curve.expression.clone()).collect::<Vec<_>>();
            let others = beside.filter(is_other).map(|term| inputs().with([&term.data]).with(curves(term)));
            let mut others =
                others.chain(description.scale.iter().map(|own| inputs().with([&own.expression])));
            !own.is_empty() && others.any(|other| own.iter().all(|column| contains(&other.columns, column)))
        })
    }

    fn notes(&self) -> Vec<String> {
        let description = self.fitted.description;
        let mut coefficients = self.attributes().iter().map(|own| own.coefficients[0]);
        let varies = self.whose.len() > 1 || coefficients.any(|k| description.varies_in_a_class(k));
        let general = [
            (varies, "Part-worths are means over people, and importance is that of those means."),
            (description.scale.is_some(), "Part-worths are those at a scale of 1."),
            (
                !description.compared.is_empty(),
                "Under regret a part-worth weighs a difference from each rival, and is no utility.",
            ),
        ];
        let partial = self.attributes().iter().filter(|own| self.has_other_terms(own)).map(|own| {
            format!(
                "`{}` is in another term too. Its part-worths and importance leave that out, and no willingness to pay \
                 that depends on it is given; `electio wtp` allows for such terms.",
                own.name
            )
        });
        general
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, note)| note.to_owned())
            .chain(partial)
            .collect()
    }
}
