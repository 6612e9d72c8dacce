//! The search for a specification.
//!
//! | part | job |
//! |---|---|
//! | `file`, `split`, `space` | the search file, the people held out, and the specifications that are allowed |
//! | `strategy` | proposes jobs and takes in their outcomes; it fits nothing |
//! | `screen`, `executor` | fit jobs quickly, here or on other machines |
//! | `driver`, `journal` | join the two, keep the time, and record every outcome |
//! | `finalists`, `simplify`, `refit` | check the best models against their simplifications, and fit them at full accuracy |
//! | `recommend`, `rules`, `variables`, `conclude` | make the result |

mod conclude;
mod driver;
mod executor;
mod file;
mod finalists;
mod journal;
mod recommend;
mod refit;
mod result;
mod rules;
mod screen;
mod simplify;
mod space;
mod split;
mod strategy;
mod variables;

use std::sync::Arc;
use std::time::{Duration, Instant};

use electio_table::Table;

use self::conclude::conclude;
use self::driver::Driver;
use self::executor::Threads;
pub use self::executor::{Delivery, Executor};
pub use self::file::{Method, Objective, SearchSpec};
use self::finalists::Finalists;
use self::journal::{Header, Journal};
use self::refit::Refit;
pub use self::result::{
    Curve, Decision, Dropped, Effect, Ending, Figures, Kind, Member, Pooled, RuleComparison, RuleStages,
    Scored, SearchResult, Shape,
};
pub use self::screen::{Evaluator, Job, Outcome};
pub(crate) use self::space::telltale::find as telltale;
pub use self::split::SplitSizes;
use self::strategy::Search;
use crate::error::{Error, ErrorKind, Problems, Result};
use crate::files::{Folder, Output};
use crate::progress::{Headed, Progress};

/// Settings of a search that are not part of its file. Without `time` or `models` it ends when the front no
/// longer improves.
#[derive(Default)]
#[non_exhaustive]
pub struct SearchOptions<'a> {
    /// The wall time of this run, with the final refits. It is exceeded only to report the best model.
    pub time: Option<Duration>,
    /// The number of distinct models to fit to convergence, with those of an earlier run.
    pub models: Option<usize>,
    /// The folder for the journal and the results. A search that finds its journal there resumes.
    pub folder: Option<&'a Folder>,
    /// What fits the models, if not this process's threads.
    pub executor: Option<&'a mut dyn Executor>,
    /// The watcher of the work. If it cancels, the result is the front so far.
    pub progress: &'a dyn Progress,
}

/// Runs a search. In a folder it checks that `output` can be written, and calls `save` while the journal is locked.
pub(crate) fn run(
    spec: &SearchSpec,
    table: &Table,
    options: SearchOptions,
    output: &Output,
    save: fn(&SearchResult, &Folder) -> Result<()>,
) -> Result<SearchResult> {
    let began = Instant::now();
    let SearchOptions { time, models, folder, executor, progress } = options;
    if models == Some(0) {
        return Err(Error::input("a search needs at least one model").with_help("raise the number of models"));
    }
    let mut evaluator = Evaluator::new(spec, table)?;
    evaluator.deadline = time.and_then(|time| began.checked_add(time));
    let evaluator = Arc::new(evaluator);
    let Evaluator { space, split, settings, .. } = &*evaluator;
    let starts = Problems::gather(
        settings.start.iter().map(|path| space.import(&split.adopt(path)?, &split.training)),
    )?;
    let inputs = settings.start.iter().chain(&settings.benchmarks).chain(spec.data.paths());
    let folder = folder.map(|folder| folder.clone().reading(inputs).ready_for(output)).transpose()?;
    let open = |folder| Journal::open(folder, &Header::new(spec, table, &starts), &evaluator);
    let (journal, earlier) = folder.as_ref().map(open).transpose()?.unzip();
    let warnings = space.warnings();
    warnings.iter().for_each(|warning| progress.warn(warning));
    let (mut benchmarks, notes) = fit_benchmarks(&evaluator, progress)?;

    let models_resumed = earlier.as_ref().map_or(0, |earlier| earlier.len());
    let executor: &mut dyn Executor = match executor {
        Some(executor) => executor,
        None => &mut Threads::new(Arc::clone(&evaluator))?,
    };
    let mut driver = Driver {
        search: Search::new(&evaluator, starts, earlier.unwrap_or_default()),
        finalists: Finalists::new(&evaluator),
        executor,
        journal,
        watcher: progress,
        models,
        began,
        time,
        in_flight: Default::default(),
        finished: 0,
    };
    let ending = driver.run()?;
    let result =
        conclude(&evaluator, &driver.search, &driver.finalists, ending, progress).inspect_err(|error| {
            // The remedy is another search file, which the journal would refuse.
            if let Some(journal) = driver.journal.take_if(|_| error.kind() == ErrorKind::Estimation) {
                journal.abandon();
            }
        })?;
    if ending != Ending::Interrupted {
        benchmarks.iter_mut().try_for_each(|refit| refit.score_test(split))?;
    }
    let (seconds, notes) = (began.elapsed().as_secs_f64(), [warnings, notes, result.notes].concat());
    let benchmarks = benchmarks.into_iter().map(|refit| refit.member).collect();
    let result = SearchResult { seconds, models_resumed, benchmarks, notes, ..result };
    folder.map_or(Ok(()), |folder| save(&result, &folder))?;
    Ok(result)
}

/// The benchmarks that can be estimated, and a note on each of the others.
fn fit_benchmarks(evaluator: &Evaluator, progress: &dyn Progress) -> Result<(Vec<Refit>, Vec<String>)> {
    let (mut members, mut notes) = (Vec::new(), Vec::new());
    for (index, path) in evaluator.settings.benchmarks.iter().enumerate() {
        match Refit::benchmark(evaluator, index, path, &Headed("benchmark", progress)) {
            Ok(refit) => members.push(refit),
            Err(error) if error.kind() == ErrorKind::Estimation => {
                notes.push(format!("The benchmark {} is left out: {}.", path.display(), error.message()));
            }
            Err(error) => return Err(error),
        }
    }
    Ok((members, notes))
}
