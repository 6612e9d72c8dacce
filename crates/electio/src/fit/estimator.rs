//! The one maximisation, which estimation, refits and the search's screening run with more or less effort.

use super::finish::screening::Floors;
use super::local::Thoroughness;
use super::maximum::Maximum;
use super::problem::scales::Scales;
use super::problem::{Problem, identification, origin};
use super::{global, normalisation, start};
use crate::design::{Design, Sample};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::spec::{DrawKind, Spec};

/// Where a maximisation starts, and how far it goes.
#[derive(Clone, Copy)]
pub(crate) enum Effort<'a> {
    /// The highest maximum from several starts, at least `starts` if the user chose a number.
    Global { starts: Option<usize> },
    /// The maximum nearest to earlier estimates, which keeps latent classes in their order.
    Local { from: &'a [f64] },
    /// One start on few draws, with a simulation error of about 1. A warm one trusts the model's start values.
    Screening { is_warm: bool, floors: Floors },
}

/// A model that nothing rules out before its fit.
pub(crate) struct Estimator<'a> {
    design: &'a Design,
    pub(super) problem: Problem<'a>,
}

impl<'a> Estimator<'a> {
    pub fn new(spec: &Spec, sample: &Sample, design: &'a Design, progress: &'a dyn Progress) -> Result<Self> {
        let (Design { description, model, panel, .. }, values) = (design, origin::find(design));
        if description.has_functions() {
            design.check_domain(
                spec,
                sample,
                &origin::parameters(description, &values),
                true,
                "the start values",
            )?;
        }
        let (scales, draws) = (Scales::new(design, &values).into(), spec.draws.clone());
        let mut problem =
            Problem::new(description, model, panel, &description.parameters, scales, draws, progress);
        if spec.draws.kind == DrawKind::Adaptive {
            problem.free_cholesky_signs();
        }
        identification::check(&problem)?;
        normalisation::check(&problem)?;
        Ok(Self { design, problem })
    }

    /// The number of estimated parameters.
    pub fn parameters(&self) -> usize {
        self.problem.free(|_| true).len()
    }

    /// The mean weight of a person.
    pub fn mean_weight(&self) -> f64 {
        self.problem.scales.weight
    }

    /// The result has its verdict, whatever that is. The only error is that the work was cancelled.
    pub fn maximise(&self, effort: Effort) -> Result<Maximum> {
        let moved = self.design.description.has_functions().then(|| {
            let values = match effort {
                Effort::Local { from } => self.design.description.values_at(from, 0, 0.0),
                _ => start::functions::best_origin(self.design, &self.problem),
            };
            self.problem.at_origin(self.design, &values)
        });
        let problem = moved.as_ref().unwrap_or(&self.problem);
        let maximum = match effort {
            Effort::Global { starts } => global::maximise(problem, starts),
            Effort::Local { from } => {
                Thoroughness::Full.maximise(problem, &start::within_bounds(problem, from))
            }
            Effort::Screening { is_warm, floors } => {
                Thoroughness::Screening(floors).maximise(problem, &start::single(problem, is_warm))
            }
        };
        if problem.progress.is_cancelled() { Err(Error::interrupted()) } else { Ok(maximum) }
    }
}
