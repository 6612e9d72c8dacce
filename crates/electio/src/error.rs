//! The library's one error type: a cause, the place in the user's file, and a remedy.

use std::fmt;
use std::ops::Range;
use std::path::Path;

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ErrorKind {
    /// A mistake in a model file, the data or an option.
    #[default]
    Input,
    /// A model that cannot be estimated from these data.
    Estimation,
    /// A file that cannot be read or written.
    Io,
    /// The user stopped the work.
    Interrupted,
}

/// One problem, or several that were found together. `Display` prints them all.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, Default, PartialEq)]
struct Details {
    kind: ErrorKind,
    message: String,
    place: Option<String>,
    help: Option<String>,
    /// Whether the remedy is a key under `[data]` that makes a faulty column usable.
    mends_column: bool,
    /// Whether it arose in reading or arranging data, which the keys under `[data]` govern.
    concerns_data: bool,
    nothing_compared: bool,
    answers: Vec<Vec<String>>,
    others: Vec<Error>,
}

impl Error {
    fn new(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details { kind, message, ..Details::default() }))
    }

    /// A mistake in the user's input.
    pub fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message.into())
    }

    /// A model that cannot be estimated.
    pub fn estimation(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Estimation, message.into())
    }

    /// A failure to read or write `path`.
    pub fn io(path: impl AsRef<Path>, cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Io, format!("{}: {cause}", path.as_ref().display()))
    }

    /// Work that the user stopped.
    pub fn interrupted() -> Self {
        Self::new(ErrorKind::Interrupted, "interrupted".into())
    }

    pub(crate) fn nothing_compared() -> Self {
        let mut error = Self::input("the regret rule has nothing to compare, so the model is a plain logit");
        error.0.nothing_compared = true;
        error.with_help(
            "regret compares a coefficient that appears in two or more alternatives with data that differ, \
             and is not listed in `linear`; add one, or use rule = \"rum\"",
        )
    }

    /// Sets the remedy.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Sets a remedy that makes a faulty column usable by a key under `[data]`.
    pub(crate) fn with_column_help(mut self, help: String) -> Self {
        self.0.mends_column = true;
        self.with_help(help)
    }

    /// The remedy, if it is of that kind.
    pub(crate) fn column_help(&self) -> Option<&str> {
        self.help().filter(|_| self.0.mends_column)
    }

    /// Sets the remedy to "did you mean", if one of `known` is close to `word`.
    #[must_use]
    pub fn with_suggestion<S: AsRef<str>>(self, word: &str, known: impl IntoIterator<Item = S>) -> Self {
        match did_you_mean(word, known) {
            Some(name) => self.with_help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// Points at the bytes `span` of the file `name`, unless the error already has a place.
    #[must_use]
    pub fn with_snippet(self, name: &str, text: &str, span: Range<usize>) -> Self {
        self.with_place(snippet(name, text, span))
    }

    /// Says where the problem is, unless the error already has a place.
    #[must_use]
    pub(crate) fn with_place(mut self, place: String) -> Self {
        self.0.place.get_or_insert(place);
        self
    }

    /// Puts some words before the message.
    #[must_use]
    pub(crate) fn prefixed(mut self, words: &str) -> Self {
        self.0.message.insert_str(0, words);
        self
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause of the first problem, without its place or remedy.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The remedy for the first problem.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// Marks a fault in reading or arranging data.
    pub(crate) fn concerning_data(mut self) -> Self {
        self.0.concerns_data = true;
        self
    }

    /// Whether `init` met this in reading or arranging the data, so that a remedy speaks of keys under `[data]`.
    pub fn concerns_data(&self) -> bool {
        self.0.concerns_data
    }

    pub(crate) fn with_answers(mut self, answers: Vec<Vec<String>>) -> Self {
        self.0.answers = answers;
        self
    }

    /// If this is a question of `init`, the command-line options of each answer that it numbers.
    pub fn answers(&self) -> &[Vec<String>] {
        &self.0.answers
    }

    /// Whether this is the refusal of a regret model that is only a logit.
    pub fn is_nothing_compared(&self) -> bool {
        self.0.nothing_compared
    }

    /// Each problem as an error of its own.
    pub fn into_problems(mut self) -> Vec<Error> {
        let others = std::mem::take(&mut self.0.others);
        std::iter::once(self).chain(others).collect()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.message)?;
        if let Some(place) = &self.0.place {
            write!(f, "\n  --> {place}")?;
        }
        if let Some(help) = &self.0.help {
            write!(f, "\n  help: {help}")?;
        }
        self.0.others.iter().try_for_each(|other| write!(f, "\n\n{other}"))
    }
}

impl std::error::Error for Error {}

impl From<electio_table::TableError> for Error {
    fn from(cause: electio_table::TableError) -> Self {
        let error = Self::input(cause.message);
        if cause.mends_column { error.with_column_help(cause.help) } else { error.with_help(cause.help) }
    }
}

/// Collects problems, so that the user can mend them all in one go.
#[derive(Debug, Default)]
pub struct Problems(Vec<Error>);

impl Problems {
    /// More than this many are rarely independent, and would push the first off the screen.
    const KEPT: usize = 25;

    /// Notes a problem, unless one with the same cause is already known.
    pub fn push(&mut self, error: Error) {
        for problem in error.into_problems() {
            if !self.is_full() && self.0.iter().all(|known| known.message() != problem.message()) {
                self.0.push(problem);
            }
        }
    }

    /// Whether further problems would be dropped.
    pub fn is_full(&self) -> bool {
        self.0.len() >= Self::KEPT
    }

    /// The value of `result`, or `None` after noting its error.
    pub fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    /// One error that holds every problem noted so far, if there is any.
    pub fn finish(&mut self) -> Result<()> {
        let mut problems = self.0.drain(..);
        let Some(mut first) = problems.next() else { return Ok(()) };
        first.0.others = problems.collect();
        Err(first)
    }

    /// One error that holds all of these, if there is any.
    pub fn refuse(errors: impl IntoIterator<Item = Error>) -> Result<()> {
        Self::gather(errors.into_iter().map(Err::<(), _>)).map(drop)
    }

    /// All the values, or all the errors.
    pub fn gather<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        let mut problems = Self::default();
        let values = results.into_iter().filter_map(|result| problems.note(result)).collect();
        problems.finish().map(|()| values)
    }
}

/// The member of `known` that `word` is most likely a misspelling of.
pub fn did_you_mean<S: AsRef<str>>(word: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let word = word.to_lowercase();
    let length = word.chars().count();
    let allowed = ((length + 1) / 3).min(3);
    known
        .into_iter()
        .filter(|name| length <= 100 && name.as_ref().chars().count().abs_diff(length) <= allowed)
        .map(|name| (strsim::osa_distance(&word, &name.as_ref().to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name.as_ref().to_owned())
}

/// Names for a message, cut short if there are many.
pub(crate) fn listing<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(20).map(|name| name.as_ref().to_owned()).collect();
    shown.join(", ") + if names.next().is_some() { ", ..." } else { "" }
}

/// `name:line:column`, then the line, or the part of a long one around `span`, with `span` underlined.
fn snippet(name: &str, text: &str, span: Range<usize>) -> String {
    const CONTEXT: usize = 60;
    let start = (0..=span.start.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    let (before, after) = text.split_at(start);
    let number = before.matches('\n').count() + 1;
    let head = before.rsplit('\n').next().unwrap_or_default();
    let tail = after.lines().next().unwrap_or_default();
    let column = head.chars().count();

    let printable = |c: char| if c.is_control() { ' ' } else { c };
    let mut left: String = head.chars().skip(column.saturating_sub(CONTEXT)).map(printable).collect();
    let mut right: String = tail.chars().take(CONTEXT).map(printable).collect();
    let marked = right.char_indices().take_while(|&(at, _)| at < span.len()).count().max(1);
    if column > CONTEXT {
        left.insert_str(0, "...");
    }
    if tail.chars().nth(CONTEXT).is_some() {
        right.push_str("...");
    }
    let gutter = " ".repeat(number.to_string().len());
    let (indent, marks) = (" ".repeat(left.chars().count()), "^".repeat(marked));
    format!("{name}:{number}:{}\n  {number} | {left}{right}\n  {gutter} | {indent}{marks}", column + 1)
}
