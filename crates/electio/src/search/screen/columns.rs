//! The data of terms as the plain logit reads them. Each column is evaluated once, and serves every model.

use std::sync::{PoisonError, RwLock};

use foldhash::HashMap;

use crate::design::Sample;
use crate::fit::{PlainSample, Regressor, TaskValues};
use crate::search::file::Transform;
use crate::search::space::{Form, Part, Space, Term};

/// The most alternatives × tasks. The tests of one candidate hold some dozens of numbers for each.
const MOST_CELLS: usize = 1 << 22;
/// If tasks offer less than this share of the alternatives, a design is the more compact.
const LEAST_OFFERED: f64 = 0.1;
/// The numbers that are kept, after which the columns are evaluated anew.
const MOST_KEPT: usize = 1 << 25;

/// What one parameter multiplies, in any alternative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Feature {
    pub candidate: usize,
    pub form: Form,
    /// A further factor: a characteristic, and which of its covariates.
    pub covariate: Option<[usize; 2]>,
}

/// The features of a term, with its shifts last. A Box-Cox term has a line and a logarithm, which span its usual powers.
pub fn features(space: &Space, term: &Term) -> Vec<Feature> {
    let plain = |form| Feature { candidate: term.candidate, form, covariate: None };
    let level = |level| plain(Form { part: Part::only(level), ..term.form });
    let mut features = match term.form.transform {
        Transform::Dummies => (1..space.candidates[term.candidate].categories.len()).map(level).collect(),
        Transform::BoxCox => vec![plain(Form::whole(Transform::Log)), plain(Form::LINEAR)],
        _ => vec![plain(term.form)],
    };
    for &partner in &term.interactions {
        let first = features[0];
        let shift = |which| Feature { covariate: Some([partner, which]), ..first };
        features.extend((0..space.candidates[partner].covariate_count()).map(shift));
    }
    features
}

/// One sample in columns.
#[derive(Debug)]
pub struct Columns {
    pub plain: PlainSample,
    sample: Sample,
    /// For each alternative, the tasks that offer it and their rows in the table.
    offers: Vec<(Vec<usize>, Vec<u32>)>,
    kept: RwLock<HashMap<(Feature, usize), TaskValues>>,
}

impl Columns {
    /// Whether a sample is small and dense enough, and has one choice in each task.
    pub fn suit(sample: &Sample) -> bool {
        let cells = sample.alternatives().len() * sample.tasks();
        sample.rankings().is_empty()
            && cells <= MOST_CELLS
            && sample.rows_offering(None).len() as f64 >= LEAST_OFFERED * cells as f64
    }

    pub fn new(sample: &Sample, weight_unit: f64) -> Self {
        let mut offers = vec![(Vec::new(), Vec::new()); sample.alternatives().len()];
        for task in 0..sample.tasks() {
            for (&alternative, &row) in sample.available(task).iter().zip(sample.rows(task)) {
                offers[alternative as usize].0.push(task);
                offers[alternative as usize].1.push(row);
            }
        }
        Self {
            plain: PlainSample::new(sample, weight_unit),
            sample: sample.clone(),
            offers,
            kept: RwLock::default(),
        }
    }

    /// A regressor for each feature of each term.
    pub fn of_terms(&self, space: &Space, terms: &[Term]) -> Vec<Regressor> {
        let of_term = |term: &Term| {
            features(space, term)
                .into_iter()
                .map(|one| self.regressor(space, one, &term.alternatives))
                .collect::<Vec<_>>()
        };
        terms.iter().flat_map(of_term).collect()
    }

    pub fn regressor(&self, space: &Space, feature: Feature, alternatives: &[usize]) -> Regressor {
        alternatives
            .iter()
            .map(|&alternative| (alternative, self.column(space, feature, alternative)))
            .collect()
    }

    fn column(&self, space: &Space, feature: Feature, alternative: usize) -> TaskValues {
        let key = (feature, alternative);
        if let Some(known) = self.kept.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return known.clone();
        }
        let mut data = space.data(feature.candidate, feature.form, alternative, "");
        if let Some([partner, which]) = feature.covariate {
            data = data.times(space.candidates[partner].covariates().swap_remove(which));
        }
        let formula = self.sample.scope().bind(&data, "").expect("the space has checked its candidates");
        let ((tasks, rows), mut values) = (&self.offers[alternative], vec![0.0; self.sample.tasks()]);
        tasks.iter().zip(formula.values(rows)).for_each(|(&task, value)| values[task] = value);
        let mut kept = self.kept.write().unwrap_or_else(PoisonError::into_inner);
        if kept.len() * values.len() > MOST_KEPT {
            kept.clear();
        }
        kept.entry(key).or_insert(TaskValues::new(&values)).clone()
    }
}
