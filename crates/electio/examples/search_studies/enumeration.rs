//! How soon a search finds the best model of a space that is small enough to fit whole.

use electio::search::Ending;
use electio::{Result, SearchOptions, SearchResult, SearchSpec, Table};

/// A space of which every model has been fitted.
pub struct Enumerated {
    pub size: usize,
    pub best: f64,
}

fn search(spec: &SearchSpec, table: &Table, method: &str, seed: u64, models: usize) -> Result<SearchResult> {
    let mut keys = spec.to_json();
    keys["search"]["method"] = method.into();
    keys["search"]["seed"] = seed.into();
    let mut options = SearchOptions::default();
    options.models = Some(models);
    electio::search(&SearchSpec::from_json(keys)?, table, options)
}

impl Enumerated {
    /// A random search gives up on no model, and ends when it has tried them all.
    pub fn new(spec: &SearchSpec, table: &Table) -> Result<Self> {
        let all = search(spec, table, "random", 0, usize::MAX)?;
        assert_eq!((all.ending, all.models_failed), (Ending::Exhausted, 0));
        let size = all.models_estimated + all.models_dropped.unidentified + all.models_dropped.wrong_sign;
        Ok(Self {
            size,
            best: all.history.iter().map(|model| model.figures.bic).fold(f64::INFINITY, f64::min),
        })
    }

    /// The fits, dropped ones included, that a method needs to find the best BIC, if a tenth of the space will do.
    pub fn fits_to_best(
        &self,
        spec: &SearchSpec,
        table: &Table,
        method: &str,
        seed: u64,
    ) -> Result<Option<usize>> {
        let history = search(spec, table, method, seed, self.size / 10)?.history;
        let best = history.iter().find(|model| model.figures.bic < self.best + 1e-3);
        Ok(best.map(|model| model.number).filter(|&fits| fits <= self.size / 10))
    }
}
