//! A search's result depends on neither its threads, its executor nor an interruption.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use electio::search::{Delivery, Ending, Evaluator, Executor, Job};
use electio::{Folder, Progress, Result, SearchOptions, SearchSpec, Silent, Table};
use serde_json::json;

use super::{candidates, data, file, substance};

const MODELS: Option<usize> = Some(45);

fn setup() -> (SearchSpec, Table) {
    let settings = json!({ "rules": ["rum", "rrm"], "front": 2, "max_random": 2 });
    (SearchSpec::from_json(file(settings, candidates())).unwrap(), data("mixed regret", 60))
}

/// A worker that gets everything as bytes and JSON, does the newest job first, and loses some.
struct Unruly {
    evaluator: Evaluator,
    queue: Vec<String>,
    deliveries: usize,
    loses_every: usize,
}

impl Unruly {
    fn new(spec: &SearchSpec, table: &Table, loses_every: usize) -> Self {
        let (spec, table) = (SearchSpec::from_json(spec.to_json()), Table::from_bytes(&table.to_bytes()));
        let evaluator = Evaluator::new(&spec.unwrap(), &table.unwrap()).unwrap();
        Self { evaluator, queue: Vec::new(), deliveries: 0, loses_every }
    }
}

impl Executor for Unruly {
    fn submit(&mut self, job: &Job) -> Result<()> {
        self.queue.push(serde_json::to_string(job).unwrap());
        Ok(())
    }

    fn receive(&mut self, _: Duration) -> Result<Option<Delivery>> {
        let job: Job =
            serde_json::from_str(&self.queue.pop().expect("the search waits for nothing")).unwrap();
        self.deliveries += 1;
        if self.deliveries.is_multiple_of(self.loses_every) {
            return Ok(Some(Delivery::Lost(job.number)));
        }
        let outcome = serde_json::to_string(&self.evaluator.run(&job, &Silent)?).unwrap();
        Ok(Some(Delivery::Done(serde_json::from_str(&outcome).unwrap())))
    }
}

/// Cancels after some updates.
struct Impatient(AtomicUsize);

impl Progress for Impatient {
    fn update(&self, _: &str) {
        let _ = self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1));
    }

    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed) == 0
    }
}

#[test]
fn threads_executors_and_resumes_give_one_result() {
    let (spec, table) = setup();
    let run = |options: SearchOptions| {
        electio::search(&spec, &table, options!(SearchOptions { models: MODELS, ..options })).unwrap()
    };
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        substance(pool.install(|| run(SearchOptions::default())))
    };
    let expected = on(1);
    assert_eq!((Some(expected.models_estimated), expected.ending), (MODELS, Ending::Models));
    assert_eq!(on(3), expected);

    // The newest job goes first, so each interruption leaves gaps in the journal.
    let directory = tempfile::tempdir().unwrap();
    let folder = Folder::create(directory.path()).unwrap();
    let mut resumed = 0;
    for updates in [5, 17, 13, usize::MAX] {
        let (mut executor, progress) = (Unruly::new(&spec, &table, 4), Impatient(updates.into()));
        let result = run(options!(SearchOptions {
            folder: Some(&folder),
            executor: Some(&mut executor),
            progress: &progress,
            ..Default::default()
        }));
        assert!(result.models_resumed >= resumed && !result.front.is_empty());
        resumed = result.models_estimated;
        if updates == usize::MAX {
            assert_eq!(substance(result), expected);
        } else {
            assert_eq!(result.ending, Ending::Interrupted);
        }
    }
}

#[test]
fn workers_that_lose_every_job_end_the_search() {
    let (spec, table) = setup();
    let mut executor = Unruly::new(&spec, &table, 1);
    let error = electio::search(&spec, &table, options!(SearchOptions { executor: Some(&mut executor) }));
    assert!(error.unwrap_err().message().contains("the workers lost model"));
}

#[test]
fn a_search_without_time_still_reports_a_model() {
    let (spec, table) = setup();
    let result =
        electio::search(&spec, &table, options!(SearchOptions { time: Some(Duration::ZERO) })).unwrap();
    assert_eq!((result.ending, result.front.is_empty()), (Ending::Time, false));
}
