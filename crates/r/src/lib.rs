//! The Rust half of the R package. Work runs as a [`Task`] that R polls, so only R's own thread ever calls R.
//!
//! There is one entry point, and savvy's attribute does not write it. That would set a panic hook that prints through
//! R, from whichever thread panics.

mod frames;
mod values;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::Duration;

use electio::background::{Task, Worker};
use electio::command::{Answer, Arguments};
use electio::{Error, ErrorKind};
use savvy::ffi::SEXP;
use savvy::{ListSexp, OwnedListSexp, RawSexp, Sexp};
use serde_json::{Value, json};

use crate::values::{Failure, Result, element, from_r, to_r};

/// How long R's thread waits before it looks for Ctrl-C again.
const TICK: Duration = Duration::from_millis(50);

thread_local! {
    /// The running commands by number. R holds no pointer, so a saved or stale object cannot crash it.
    static TASKS: RefCell<BTreeMap<u64, Rc<Task>>> = const { RefCell::new(BTreeMap::new()) };
    /// The data of the search or bootstrap that this process serves as a node of a cluster.
    static WORKER: RefCell<Option<Worker>> = const { RefCell::new(None) };
}

/// Does what a list's `verb` says. A failure or a panic comes back as a list of class `failure`.
// SAFETY: no other symbol has this name. Its only caller is r/src/init.c, on R's thread.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
pub extern "C" fn electio_call(call: SEXP) -> SEXP {
    let outcome = catch_unwind(AssertUnwindSafe(|| act(&Sexp(call).try_into()?)));
    let value = match outcome {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(Failure::R(error))) => Err(error),
        Ok(Err(Failure::Own(error))) => failure(kind_name(error.kind()), &error.to_string()),
        Err(panic) => {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            failure(
                "internal",
                &format!("a fault in electio, which you may report: {}", cause.unwrap_or("a panic")),
            )
        }
    };
    value.map_or_else(savvy::handle_error, |value| value.0)
}

fn kind_name(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::Input => "input",
        ErrorKind::Estimation => "estimation",
        ErrorKind::Io => "file",
        ErrorKind::Interrupted => "interrupted",
    }
}

fn failure(kind: &str, message: &str) -> savvy::Result<Sexp> {
    let mut list = values::list(&[("kind", &kind.into()), ("message", &message.into())])?;
    list.set_class(["failure"])?;
    list.into()
}

fn act(call: &ListSexp) -> Result<Sexp> {
    let get = |name: &str| from_r(element(call, name), name);
    let text = |name: &str| Ok::<_, Failure>(get(name)?.as_str().unwrap_or_default().to_owned());
    let bytes = || RawSexp::try_from(element(call, "bytes"));
    let number = get("task")?.as_u64().unwrap_or_default();
    let task = || TASKS.with_borrow(|tasks| Rc::clone(tasks.get(&number).expect("the task was started")));
    let value = match text("verb")?.as_str() {
        "wanted" => {
            let arguments = arguments(call)?;
            arguments.reads(&text("command")?, &arguments.get::<Vec<_>>("columns")?)?.into()
        }
        "start" => start(text("command")?, call)?.into(),
        "wait" => json!({ "has_ended": task().wait(TICK), "message": task().message() }),
        "cancel" => {
            task().cancel();
            Value::Null
        }
        "drop" => {
            TASKS.with_borrow_mut(|tasks| tasks.remove(&number)).inspect(|task| task.cancel());
            Value::Null
        }
        "answer" => return answer(&task().answer().expect("the task has ended")?),
        "parse" => parse(&text("json")?),
        "orders" => return Ok(orders(&task())?),
        "deliver" => {
            task().deliver(text("outcome")?);
            Value::Null
        }
        "share" => {
            WORKER.set(bytes().ok().map(|shared| Worker::new(shared.as_slice())).transpose()?);
            Value::Null
        }
        "work" => {
            let job = bytes()?;
            WORKER
                .with_borrow(|worker| worker.as_ref().expect("the data were shared").run(job.as_slice()))?
                .into()
        }
        other => return Err(Error::input(format!("there is no verb `{other}`")).into()),
    };
    Ok(to_r(&value)?)
}

fn arguments(call: &ListSexp) -> Result<Arguments> {
    let options = ListSexp::try_from(element(call, "options"))?;
    let each = options.iter().map(|(name, value)| Ok((name.to_owned(), from_r(value, name)?)));
    each.collect::<Result<_>>().map(Arguments)
}

fn start(command: String, call: &ListSexp) -> Result<u64> {
    let data =
        ListSexp::try_from(element(call, "data"))?.values_iter().map(frames::data).collect::<Result<_>>()?;
    let (arguments, products) = (arguments(call)?, frames::data(element(call, "products"))?);
    let threads = arguments.get("threads")?;
    let task = Rc::new(Task::start(command, arguments, data, products, threads)?);
    Ok(TASKS.with_borrow_mut(|tasks| {
        let number = tasks.last_key_value().map_or(1, |(last, _)| last + 1);
        tasks.insert(number, task);
        number
    }))
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap_or_default()
}

/// The parts of [`Answer::to_object`], with the JSON as `fields`, each fit within it as `inner` JSON, and any `frame`.
fn answer(answer: &Answer) -> Result<Sexp> {
    let mut object = parse(&answer.to_object()?);
    let (tables, mut fields) = (object["tables"].take(), parse(object["json"].as_str().unwrap_or_default()));
    let inner = match object["kind"].as_str() {
        Some("compare") => fields["models"].take(),
        Some("search") => Value::Array(vec![fields["fit"].take()]),
        _ => Value::Null,
    };
    let stored = |fit: &Value| {
        let mut fit = fit.clone();
        fit["format_version"] = fields["format_version"].clone();
        fit.to_string()
    };
    object["inner"] = inner.as_array().into_iter().flatten().map(stored).collect();
    let figures = object["figures"].take();
    let figure = |pair: &Value| Some((pair[0].as_str()?.to_owned(), pair[1].clone()));
    object["figures"] = figures.as_array().into_iter().flatten().filter_map(figure).collect();
    object["fields"] = fields;

    let mut parts = OwnedListSexp::new(3, true)?;
    parts.set_name_and_value(0, "object", to_r(&object)?)?;
    parts.set_name_and_value(1, "tables", frames::grids(&tables)?)?;
    parts.set_name_and_value(
        2,
        "frame",
        answer.table.as_ref().map_or_else(|| to_r(&Value::Null), frames::frame)?,
    )?;
    Ok(parts.into())
}

/// The bytes of each order, under its name.
fn orders(task: &Task) -> savvy::Result<Sexp> {
    let orders = task.orders();
    let mut list = OwnedListSexp::new(orders.len(), true)?;
    for (index, (name, bytes)) in orders.into_iter().enumerate() {
        list.set_name_and_value(index, name, Sexp::try_from(bytes)?)?;
    }
    list.into()
}
