//! Forecasts: probabilities, market shares, and a scenario against its base.

use electio_table::Table;
use serde::{Deserialize, Serialize};

use super::answers::{AnswerForecast, Expected};
use super::by_task::ByTask;
use super::fitted::{Applied, Fitted};
use super::range::Range;
use super::scenario::Scenario;
use super::surplus::{Numeraire, Surplus};
use super::uncertainty::SLOPE_DRAWS;
use super::validate::Score;
use super::{Named, named};
use crate::error::{Error, Result};
use crate::fit::{FindingKind, Fit, Quantity};
use crate::prediction::{self, PredictionDraws, Request, ShareFit, shares};

/// What to predict.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PredictOptions {
    /// The rows to use, in place of the model's own `keep`.
    pub keep: Option<String>,
    /// The changes to the data and the parameters.
    pub scenario: Scenario,
    /// The tables that the scenario has in place of those with these names. The main one is `data`.
    pub replace: Vec<(String, Table)>,
    /// The coefficient of the price, if consumer surplus is wanted.
    pub surplus: Option<String>,
    /// Whether each task is predicted given the person's choices in their earlier tasks.
    pub conditional: bool,
    /// The draws for each person, if not the default.
    pub draws: Option<usize>,
    /// Whether to give only shares and probabilities, without intervals or measures of fit.
    pub shares_only: bool,
    /// Whether to keep [`Prediction::probabilities`].
    pub probabilities: bool,
    /// Columns or variables of the data that this table starts with, such as an origin and a destination.
    pub ids: Vec<String>,
    /// Whether a model without logsums is an error. Otherwise the table has them if they exist.
    pub logsums: bool,
    /// The seed, if the table is to have a drawn choice for each task.
    pub draw_choices: Option<u64>,
}

/// A forecast. Its fields but `probabilities` are the keys of `electio predict --json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Prediction {
    /// The market share of each alternative; in the scenario, if there is one.
    pub shares: Named,
    /// The shares with their errors.
    pub alternatives: Vec<Forecast>,
    /// The forecasts of the outcomes whose columns the data have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outcomes: Vec<AnswerForecast>,
    /// The number of tasks.
    pub tasks: usize,
    /// The number of people.
    pub persons: usize,
    /// How well the choices are predicted, if the data hold any and there is no scenario.
    #[serde(flatten)]
    pub score: Option<Score>,
    /// The scenario.
    pub scenario: Option<Scenario>,
    /// Consumer surplus, if asked for.
    pub surplus: Option<Surplus>,
    /// Whether each task was predicted given the person's earlier choices.
    pub conditional: bool,
    /// The draws for each person, in a mixed model.
    pub draws: Option<usize>,
    /// What else there is, if the shares are those of typed products. Each person then has one task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub market: Option<Market>,
    /// What to know about the figures.
    pub notes: Vec<String>,
    /// If asked for, a row for each task: `person`, `task`, any `choice`, and `p_NAME` for each alternative. With a
    /// scenario, `base_NAME` follows. Then come `p_OUTCOME.LEVEL` for each level, or `mean_OUTCOME`, and last any
    /// `logsum` and `drawn`, each with its `base_`.
    #[serde(skip)]
    pub probabilities: Option<Table>,
}

/// The share of one alternative.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Forecast {
    /// Its name.
    pub name: String,
    /// Its predicted share.
    pub share: Quantity,
    /// The share of tasks in which it was chosen.
    pub observed: Option<f64>,
    /// With a scenario, its share in the base.
    pub base: Option<Quantity>,
    /// Its share in the scenario less that in the base.
    pub change: Option<Quantity>,
}

impl Forecast {
    /// A share with nothing to compare it with.
    pub(super) fn of(name: &str, share: Quantity) -> Self {
        Self { name: name.to_owned(), share, observed: None, base: None, change: None }
    }
}

/// The further results of a [simulated market](super::market).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Market {
    /// Whether each person takes the product that they like best.
    pub first_choice: bool,
    /// What divides the people into groups.
    pub by: Option<String>,
    /// The shares in each group.
    pub groups: Vec<MarketCase>,
    /// The shares as one product changes.
    pub sweep: Option<Sweep>,
}

/// One column of one product at each of some values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sweep {
    /// The column.
    pub column: String,
    /// The product.
    pub product: String,
    /// Whether the values are numbers, and not levels.
    pub is_amount: bool,
    /// The shares at each value: over everyone, and then in each group.
    pub points: Vec<MarketCase>,
}

/// The shares in one group, or at one value of a sweep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MarketCase {
    /// The value, in a sweep.
    pub value: Option<String>,
    /// The group; `None` for everyone.
    pub group: Option<String>,
    /// The number of people.
    pub persons: usize,
    /// The share of each product and opt-out.
    pub shares: Named,
    /// The same with their errors.
    pub alternatives: Vec<Forecast>,
}

/// Predicts the choices in a table.
///
/// # Errors
/// If the fit did not converge, if the data do not suit its model, or if an option is at fault.
pub fn predict(fit: &Fit, table: &Table, options: &PredictOptions) -> Result<Prediction> {
    let fitted = Fitted::new(fit)?;
    let base = fitted.on(table, options.keep.as_deref())?;
    for (is_asked, purpose) in [
        (options.conditional, "a conditional prediction"),
        (options.surplus.is_some(), "consumer surplus"),
        (!options.scenario.withdraw.is_empty(), "a withdrawal"),
        (options.draw_choices.is_some(), "a drawn choice"),
    ] {
        is_asked.then(|| fitted.require_a_choice(purpose)).transpose()?;
    }
    check_conditional(&base, options)?;
    let replaced =
        options.replace.iter().map(|(name, table)| [name.clone(), table.source().to_owned()]).collect();
    let scenario = Scenario { replaced, ..options.scenario.clone() };
    let scenario = Some(&scenario).filter(|own| !own.is_empty());
    let changed = scenario.map(|scenario| scenario.apply(&fitted, &base, &options.replace)).transpose()?;
    if options.surplus.is_some() && changed.as_ref().is_some_and(|own| !own.changes.is_empty()) {
        return Err(Error::input(
            "the scenario changes a parameter, and surplus cannot be compared between different preferences",
        )
        .with_help(
            "change the data that it multiplies, as in \"time = time * 0.8\", or predict without --surplus",
        ));
    }
    let numeraire = options.surplus.as_ref().map(|name| Numeraire::new(&fitted, &base, name)).transpose()?;
    let forecaster = Forecaster {
        cases: changed.iter().chain([&base]).collect(),
        numeraire,
        conditional: options.conditional,
    };

    let mut notes: Vec<String> = changed.iter().chain([&base]).flat_map(|own| own.notes.clone()).collect();
    if numeraire.is_some() {
        Numeraire::check_scale(&fitted, &forecaster.cases)?;
    }
    if numeraire.is_some() || options.logsums {
        let high = fit.findings.iter().filter(|finding| finding.kind == FindingKind::HighLambda);
        notes.extend(
            high.map(|own| format!("Warning: {}. The logsum is then no measure of welfare.", own.message)),
        );
    }

    let draws = fitted.draws(options.draws)?;
    if options.draw_choices.is_some() && base.sample.weights().iter().any(|&weight| weight != 1.0) {
        notes.push("Each task has one drawn choice, whatever its weight.".to_owned());
    }
    let (values, probabilities) = forecaster.run(fitted.theta, draws);
    if !values.iter().all(|value| value.is_finite()) {
        return Err(
            Error::input("the predictions are not finite").with_help("check the data for huge numbers")
        );
    }
    let expected = Expected::new(&forecaster.cases, fitted.theta, draws);
    let tasks = ByTask { fitted: &fitted, cases: &forecaster.cases };
    let table = task_table(&tasks, (&probabilities, &expected), draws, options)?;
    // Conditioning leaves few draws with any weight, so its slopes need them all.
    let few = if options.conditional { draws } else { draws.thinned(SLOPE_DRAWS, base.sample.persons()) };
    let quantities = if options.shares_only || fitted.description.lacks_choice {
        values.iter().map(|&value| Quantity::new(value, [None; 2])).collect()
    } else {
        fitted.uncertainty.quantities(&values, |theta| forecaster.run(theta, few).0)
    };
    let (names, width) = (fitted.description.choice_set(), forecaster.width());
    let of = |case: usize, index: usize| quantities.get(case * width + index).copied();

    let is_scored = changed.is_none() && base.is_observed() && !options.shares_only;
    let share_fit = is_scored.then(|| ShareFit::new(&base.design, &probabilities[0]));
    let forecast = |(j, name): (usize, &String)| Forecast {
        name: name.clone(),
        share: quantities[j].within(Range::SHARE),
        observed: share_fit.as_ref().map(|share_fit| share_fit.observed[j]),
        base: of(1, j).map(|share| share.within(Range::SHARE)),
        change: of(2, j).map(|change| change.within(Range::CHANGE_IN_SHARE)),
    };
    let surplus =
        |coefficient| Surplus { coefficient, level: quantities[names.len()], change: of(2, names.len()) };
    Ok(Prediction {
        shares: named(names, values),
        alternatives: names.iter().enumerate().map(forecast).collect(),
        outcomes: expected.forecasts(&fitted, draws, !options.shares_only),
        tasks: base.sample.tasks(),
        persons: base.sample.persons(),
        score: is_scored.then(|| {
            Score::new(
                &base.design,
                [&probabilities[0], &expected.values[0]],
                &fitted.scored_log_likelihood(&base),
            )
        }),
        scenario: scenario.cloned(),
        surplus: options.surplus.clone().map(surplus),
        conditional: options.conditional,
        draws: fit.mixed.then_some(draws.count()),
        market: None,
        notes,
        probabilities: table,
    })
}

/// The table by task, if it is asked for.
fn task_table(
    tasks: &ByTask,
    (probabilities, expected): (&[Vec<f64>], &Expected),
    draws: PredictionDraws,
    options: &PredictOptions,
) -> Result<Option<Table>> {
    if !(options.probabilities
        || options.logsums
        || options.draw_choices.is_some()
        || !options.ids.is_empty())
    {
        return Ok(None);
    }
    let ids = tasks.ids(&options.ids)?;
    let mut columns = tasks.probabilities(probabilities)?;
    columns.extend(expected.columns());
    match tasks.logsums(draws, options.conditional) {
        Err(error) if options.logsums => return Err(error),
        logsums => columns.extend(logsums.unwrap_or_default()),
    }
    columns.extend(options.draw_choices.into_iter().flat_map(|seed| tasks.drawn_choices(seed)));
    tasks.table(ids, columns).map(Some)
}

fn check_conditional(base: &Applied, options: &PredictOptions) -> Result<()> {
    if !options.conditional {
        return Ok(());
    }
    base.require_choices("a conditional prediction")?;
    if !options.scenario.is_empty() || !options.replace.is_empty() {
        return Err(Error::input(
            "a conditional prediction cannot have a scenario, in which no one has chosen yet",
        )
        .with_help("ask for one of the two"));
    }
    if options.draw_choices.is_some() {
        return Err(Error::input(
            "drawn choices follow from drawn people, and not from the choices in the data",
        )
        .with_help("ask for them without --conditional"));
    }
    if base.spec.data.person.is_none() {
        return Err(Error::input("a conditional prediction needs several tasks for each person")
            .with_help("set `person` under [data], and use data with that column"));
    }
    Ok(())
}

struct Forecaster<'a> {
    /// The scenario, if there is one, and the base.
    cases: Vec<&'a Applied>,
    numeraire: Option<Numeraire>,
    conditional: bool,
}

impl Forecaster<'_> {
    /// The number of values of one case: the shares, and any surplus.
    fn width(&self) -> usize {
        self.cases[0].sample.alternatives().len() + usize::from(self.numeraire.is_some())
    }

    /// The values of each case and then their differences; and the probabilities of each case.
    fn run(&self, theta: &[f64], draws: PredictionDraws) -> (Vec<f64>, Vec<Vec<f64>>) {
        let numeraire = self.numeraire.map(|numeraire| numeraire.coefficient);
        let request = Request { conditional: self.conditional, numeraire, ..Request::default() };
        let (mut values, mut probabilities) = (Vec::new(), Vec::new());
        for case @ Applied { design, .. } in &self.cases {
            let [own, surplus] = prediction::predict(design, &case.parameters(theta), draws, request);
            values.extend(shares(design, &own));
            values.extend(self.numeraire.map(|numeraire| numeraire.mean(design, &surplus)));
            probabilities.push(own);
        }
        let changes: Vec<f64> =
            values.iter().zip(&values[self.width()..]).map(|(new, old)| new - old).collect();
        ([values, changes].concat(), probabilities)
    }
}
