//! One fit from default settings, held to the best of many starts and to the models that it contains.

use electio::fit::FindingKind;
use electio::{Fit, FitOptions, Result, Table};

use super::models::{Feature, Model};

const MANY_STARTS: usize = 8;
/// Two log-likelihoods differ if they are apart by this, plus three of their simulation errors.
const TOLERANCE: f64 = 0.1;
/// What the tail of a distribution may gain by running off, as the manual says, before a fit is refused for it.
const CHANCE: f64 = 3.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Converged,
    /// Nothing found a proper maximum that is as high.
    Refused,
    FalselyConverged(String),
    NeedlesslyRefused(String),
}

fn fit(model: &Model, table: &Table, seed: u64, starts: Option<usize>) -> Result<Fit> {
    let mut spec = model.spec()?;
    spec.draws.seed = seed;
    let mut options = FitOptions::default();
    options.starts = starts;
    electio::estimate(&spec, table, options)
}

/// How far `rival` lies above `own`, beyond what noise explains; negative if it lies that far below.
fn lead(rival: &Fit, own: &Fit) -> f64 {
    let gap = rival.log_likelihood - own.log_likelihood;
    let noise = TOLERANCE + 3.0 * rival.simulation_error.hypot(own.simulation_error);
    if gap.abs() > noise { gap } else { 0.0 }
}

pub fn finds(fit: &Fit, kind: FindingKind) -> bool {
    fit.findings.iter().any(|finding| finding.kind == kind)
}

pub fn run(seed: u64) -> Result<(Fit, Outcome)> {
    let model = Model::draw(seed);
    let table = model.simulate(seed)?;
    let own = fit(&model, &table, 1, None)?;
    let starts = if model.feature == Feature::Classes { 20 * MANY_STARTS } else { MANY_STARTS };
    let many = fit(&model.reversed(), &table, 2, Some(starts))?;
    if !own.converged {
        let outcome =
            if many.converged && lead(&many, &own) >= 0.0 && !finds(&many, FindingKind::DoubtfulSign) {
                Outcome::NeedlesslyRefused(format!("many starts converge at {:.2}", many.log_likelihood))
            } else if model.is_sound() {
                Outcome::NeedlesslyRefused("the model is sound".into())
            } else {
                Outcome::Refused
            };
        return Ok((own, outcome));
    }
    let mut rivals = vec![("from many starts".to_owned(), many)];
    for (name, contained) in model.contained() {
        // Below a class that runs off, dropping a term can turn its ridge into a maximum. The fit has said so.
        let has_run_off = model.feature == Feature::Classes && finds(&own, FindingKind::DegenerateHigher);
        if has_run_off && contained.feature == Feature::Classes {
            continue;
        }
        rivals.push((name, fit(&contained, &table, 1, None)?));
    }
    // A class, or the tail of a distribution, can run off. The estimate is then the best proper maximum.
    let is_passed_over =
        |rival: &Fit| model.feature == Feature::Classes || (own.mixed && lead(rival, &own) < CHANCE);
    rivals.retain(|(_, rival)| rival.converged || !is_passed_over(rival));
    let higher = rivals.iter().find(|(_, rival)| lead(rival, &own) > 0.0);
    let outcome = higher.map_or(Outcome::Converged, |(name, rival)| {
        let state = if rival.converged { "" } else { ", with no maximum" };
        Outcome::FalselyConverged(format!("{:.2} higher {name}{state}", lead(rival, &own)))
    });
    Ok((own, outcome))
}
