//! The bootstrap by person, as small jobs that any executor can run.

use std::sync::atomic::{AtomicUsize, Ordering};

use electio_numerics::sequence::derive_seed;
use electio_table::Table;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::derive;
use super::fitted::Fitted;
use super::roster::Roster;
use super::uncertainty::percentile_interval;
use crate::design::{Choices, Sample};
use crate::error::{Error, ErrorKind, Result};
use crate::fit::Fit;
use crate::prediction::default_error;
use crate::progress::{Progress, Silent};
use crate::spec::{Expr, Spec};

const MOST_REPLICATES: usize = 100_000;

/// How to bootstrap.
#[derive(Clone)]
#[non_exhaustive]
pub struct BootstrapOptions<'a> {
    /// The number of resamples.
    pub replicates: usize,
    /// Their seed.
    pub seed: u64,
    /// Functions of the parameters to report besides the parameters.
    pub expressions: Vec<String>,
    /// What runs the jobs. It has no effect on the result.
    pub executor: &'a dyn BootstrapExecutor,
    /// The watcher of the work.
    pub progress: &'a dyn Progress,
}

impl Default for BootstrapOptions<'_> {
    fn default() -> Self {
        Self { replicates: 200, seed: 1, expressions: Vec::new(), executor: &Threads, progress: &Silent }
    }
}

/// One resample to fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BootstrapJob {
    /// Its number.
    pub replicate: usize,
    /// The seed of its people and draws.
    pub seed: u64,
}

/// The result of a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BootstrapOutcome {
    /// The number of the job.
    pub replicate: usize,
    /// The parameters of the likelihood, or why there is no proper maximum.
    pub values: Result<Vec<f64>, String>,
}

/// Runs jobs, here or elsewhere.
pub trait BootstrapExecutor {
    /// The outcome of every job, in any order. Another process needs [`BootstrapWorker::to_bytes`] once.
    fn run(
        &self,
        worker: &BootstrapWorker,
        jobs: &[BootstrapJob],
        progress: &dyn Progress,
    ) -> Result<Vec<BootstrapOutcome>>;
}

/// Runs the jobs on this process's threads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Threads;

impl BootstrapExecutor for Threads {
    fn run(
        &self,
        worker: &BootstrapWorker,
        jobs: &[BootstrapJob],
        progress: &dyn Progress,
    ) -> Result<Vec<BootstrapOutcome>> {
        let done = AtomicUsize::new(0);
        let run = |job: &BootstrapJob| {
            if progress.is_cancelled() {
                return Err(Error::interrupted());
            }
            let outcome = worker.run(job);
            progress.update(&format!(
                "{} of {} resamples",
                done.fetch_add(1, Ordering::Relaxed) + 1,
                jobs.len()
            ));
            outcome
        };
        // A thread that waits within a fit takes up another job, so batches bound the resamples in memory.
        let batch = |jobs: &[BootstrapJob]| jobs.par_iter().map(run).collect::<Result<Vec<_>>>();
        Ok(jobs.chunks(8 * rayon::current_num_threads()).map(batch).collect::<Result<Vec<_>>>()?.concat())
    }
}

/// All that jobs share: a fit and its data.
#[derive(Clone, Debug)]
pub struct BootstrapWorker {
    fit: Fit,
    spec: Spec,
    sample: Sample,
}

impl BootstrapWorker {
    /// Prepares to resample the people of a fit. `table` must be the data of its estimation.
    pub fn new(fit: &Fit, table: &Table) -> Result<Self> {
        fit.require_a_maximum("the bootstrap")?;
        let applied = Fitted::new(fit)?.apply(fit.spec()?, table, Choices::Required)?;
        let mut spec = applied.spec;
        // No one reads a resample's log-likelihood, so it may be rougher.
        spec.draws.target_error = Some(5.0 * default_error(&applied.design));
        Ok(Self { fit: fit.clone(), spec, sample: applied.sample })
    }

    /// The worker in a form to send to another process.
    pub fn to_bytes(&self) -> Vec<u8> {
        let fit = serde_json::to_vec(&self.fit).expect("a fit has only text keys");
        [fit, vec![0], self.sample.table().to_bytes()].concat()
    }

    /// The worker that [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut parts = bytes.splitn(2, |&byte| byte == 0);
        let fit = serde_json::from_slice(parts.next().unwrap_or_default()).map_err(super::fitted::damaged)?;
        Self::new(&fit, &Table::from_bytes(parts.next().unwrap_or_default())?)
    }

    /// Fits one resample.
    pub fn run(&self, job: &BootstrapJob) -> Result<BootstrapOutcome> {
        let (mut random, roster) = (ChaCha8Rng::seed_from_u64(job.seed), Roster::new(&self.sample)?);
        let people =
            roster.select((0..roster.size).map(|_| random.random_range(0..roster.size as u64) as usize));
        let mut spec = self.spec.clone();
        spec.draws.seed = derive_seed(job.seed, 1);
        let values = match Fitted::new(&self.fit)?.refit(&spec, &roster.sample(&people), &Silent) {
            Ok(values) => Ok(values),
            Err(error) if error.kind() == ErrorKind::Estimation => Err(error.message().to_owned()),
            Err(error) => return Err(error),
        };
        Ok(BootstrapOutcome { replicate: job.replicate, values })
    }
}

/// The spread of the estimates over resamples. Its fields are the keys of `electio bootstrap --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bootstrap {
    /// The number of resamples.
    pub replicates: usize,
    /// How many had no proper maximum, and are left out.
    pub failed: usize,
    /// Their seed.
    pub seed: u64,
    /// The parameters, and then any functions of them.
    pub parameters: Vec<Resampled>,
    /// What to know about the figures.
    pub notes: Vec<String>,
}

/// One parameter, or function of the parameters, over the resamples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Resampled {
    /// Its name.
    pub name: String,
    /// Its value in the fit.
    pub estimate: f64,
    /// Its robust error in the fit, or by the delta method.
    pub robust_std_error: Option<f64>,
    /// Its standard deviation over the resamples.
    pub bootstrap_std_error: Option<f64>,
    /// Its mean over them, less the estimate.
    pub bias: Option<f64>,
    /// Their 2.5th percentile.
    pub lower: Option<f64>,
    /// Their 97.5th percentile.
    pub upper: Option<f64>,
    /// Its value in each resample that has a maximum; `None` where it is undefined.
    pub values: Vec<Option<f64>>,
}

/// Fits the model to resamples of its people, drawn with replacement.
///
/// # Errors
/// If the fit did not converge, if `table` is not the data of its estimation, or if most resamples fail.
pub fn bootstrap(fit: &Fit, table: &Table, options: &BootstrapOptions) -> Result<Bootstrap> {
    fit.require_a_maximum("the bootstrap")?;
    let (fitted, replicates) = (Fitted::new(fit)?, options.replicates);
    if !(2..=MOST_REPLICATES).contains(&replicates) {
        return Err(Error::input(format!("the number of resamples must be from 2 to {MOST_REPLICATES}")));
    }
    let free = fit.parameters.iter().filter(|parameter| !parameter.fixed);
    let mut rows: Vec<_> = free
        .map(|own| (own.name.clone(), Expr::name(&own.name), own.estimate, own.robust_std_error))
        .collect();
    if rows.is_empty() {
        return Err(Error::input("every parameter of the fit is fixed, so no resample would change any")
            .with_help(
                "remove `fixed` from the coefficients whose errors you want, and estimate the model again",
            ));
    }
    for text in &options.expressions {
        let expression = Expr::parse(text)?;
        let found = derive::evaluate(&fitted, &expression, options.seed)?;
        rows.push((found.expression, expression, found.value.estimate, found.value.robust_std_error));
    }
    fitted.on_own_data(table)?;
    let job =
        |replicate: usize| BootstrapJob { replicate, seed: derive_seed(options.seed, replicate as u64) };
    let jobs: Vec<BootstrapJob> = (0..replicates).map(job).collect();
    let mut outcomes = options.executor.run(&BootstrapWorker::new(fit, table)?, &jobs, options.progress)?;
    outcomes.sort_by_key(|outcome| outcome.replicate);
    outcomes.dedup_by_key(|outcome| outcome.replicate);
    let is_whole =
        |outcome: &BootstrapOutcome| outcome.values.iter().all(|values| values.len() == fitted.theta.len());
    if !outcomes.iter().map(|outcome| outcome.replicate).eq(0..replicates) || !outcomes.iter().all(is_whole) {
        return Err(Error::input("the executor did not return the outcome of every job"));
    }

    let thetas: Vec<&Vec<f64>> = outcomes.iter().flat_map(|outcome| &outcome.values).collect();
    let failed = replicates - thetas.len();
    let cause = outcomes.iter().find_map(|outcome| outcome.values.as_ref().err());
    let failure = cause.map(|cause| {
        format!("{failed} of {replicates} resamples have no proper maximum; in the first, {cause}")
    });
    if let Some(failure) = failure.as_ref().filter(|_| 2 * failed >= replicates) {
        return Err(Error::estimation(failure)
            .with_help("too few people identify some parameter; simplify the model"));
    }
    let resampled = |(name, expression, estimate, error): (String, Expr, f64, Option<f64>)| {
        let value = |theta: &&Vec<f64>| {
            expression.value(&|name| fitted.value(name, theta)).ok().filter(|value| value.is_finite())
        };
        Resampled::new(name, estimate, error, thetas.iter().map(value).collect())
    };
    let parameters: Vec<Resampled> = rows.into_iter().map(resampled).collect();
    let warning =
        failure.map(|failure| format!("Warning: {failure}. Without them the errors may be too small."));
    let notes = warning.into_iter().chain(parameters.iter().filter_map(Resampled::note)).collect();
    Ok(Bootstrap { replicates, failed, seed: options.seed, parameters, notes })
}

impl Resampled {
    fn new(name: String, estimate: f64, robust_std_error: Option<f64>, values: Vec<Option<f64>>) -> Self {
        let known: Vec<f64> = values.iter().flatten().copied().collect();
        let count = known.len() as f64;
        let mean = (known.len() > 1).then(|| known.iter().sum::<f64>() / count);
        let deviation = |mean: f64| {
            (known.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt()
        };
        let (bootstrap_std_error, bias) = (mean.map(deviation), mean.map(|mean| mean - estimate));
        let [lower, upper] = mean.map_or([None; 2], |_| percentile_interval(known).map(Some));
        Self { name, estimate, robust_std_error, bootstrap_std_error, bias, lower, upper, values }
    }

    /// A warning if some resamples lie far out, as when μ runs off to a limit.
    fn note(&self) -> Option<String> {
        (self.bootstrap_std_error? > 3.0 * self.robust_std_error?).then(|| {
            format!("`{}` varies far more than its robust error says; rely on its interval.", self.name)
        })
    }
}
