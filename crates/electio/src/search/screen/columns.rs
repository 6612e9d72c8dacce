//! The data of terms as the plain logit reads them. Each column is evaluated once, and serves every model.

use std::sync::{PoisonError, RwLock};

use foldhash::HashMap;

use crate::design::Sample;
use crate::fit::{PlainSample, Regressor, TaskValues};
use crate::search::file::Transform;
use crate::search::space::{Form, Part, Space, Term};
use crate::spec::BestWorst;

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
    /// Whether a sample is small and dense enough.
    pub fn suit(sample: &Sample) -> bool {
        let cells = sample.alternatives().len() * sample.tasks();
        let answers = sample.rankings().iter().map(|own| 1 + own.later.len() + own.worst.iter().len());
        cells * answers.max().unwrap_or(1) <= MOST_CELLS
            && !sample.has_repeats()
            && sample.rows_offering(None).len() as f64 >= LEAST_OFFERED * cells as f64
    }

    /// Each stage of a ranking becomes a task.
    pub fn new(sample: &Sample, weight_unit: f64) -> Self {
        let (sample, stages) = match sample.in_stages(BestWorst::default(), []) {
            Some(stages) => (stages.sample, 1 + stages.later),
            None => (sample.clone(), 1),
        };
        let mut offers = vec![(Vec::new(), Vec::new()); sample.alternatives().len()];
        for task in 0..sample.tasks() {
            for (&alternative, &row) in sample.available(task).iter().zip(sample.rows(task)) {
                offers[alternative as usize].0.push(task);
                offers[alternative as usize].1.push(row);
            }
        }
        Self {
            plain: PlainSample::new(&sample, weight_unit, stages),
            sample,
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

    /// The regressor of a constant that some alternatives share.
    pub fn indicator(&self, alternatives: &[usize]) -> Regressor {
        alternatives.iter().map(|&own| (own, self.spread(own, std::iter::repeat(1.0)))).collect()
    }

    /// The values of an alternative's offers, among all tasks and in the direction of each.
    fn spread(&self, alternative: usize, values: impl IntoIterator<Item = f64>) -> TaskValues {
        let mut all = vec![0.0; self.sample.tasks()];
        for (&task, value) in self.offers[alternative].0.iter().zip(values) {
            all[task] = self.sample.direction(task) * value;
        }
        TaskValues::new(&all)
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
        let values = self.spread(alternative, formula.values(&self.offers[alternative].1));
        let mut kept = self.kept.write().unwrap_or_else(PoisonError::into_inner);
        if kept.len() * self.sample.tasks() > MOST_KEPT {
            kept.clear();
        }
        kept.entry(key).or_insert(values).clone()
    }
}
