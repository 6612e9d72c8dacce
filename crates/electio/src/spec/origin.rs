//! Remembers where each key of a file was written, so that later mistakes can point at their line.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::error::Error;

/// The file that a specification came from, if any. It takes no part in comparisons.
#[derive(Clone, Default)]
pub struct Origin(Option<Arc<Source>>);

/// The places of the key and of the value, by dotted path.
pub(super) type Places = HashMap<String, (Range<usize>, Range<usize>)>;

struct Source {
    name: String,
    text: String,
    places: Places,
}

impl Origin {
    pub(super) fn new(name: &str, text: &str, places: Places) -> Self {
        Self(Some(Arc::new(Source { name: name.to_owned(), text: text.to_owned(), places })))
    }

    /// Points `error` at the key with a dotted `path`, such as `coefficients.b_time`.
    pub fn at_key(&self, error: Error, path: &str) -> Error {
        self.point(error, path, |_| None, true)
    }

    /// Points `error` at the value of a key.
    pub fn at_value(&self, error: Error, path: &str) -> Error {
        self.point(error, path, |_| None, false)
    }

    /// Points `error` at `word` in the value of a key, or else at the whole value.
    pub fn at_word(&self, error: Error, path: &str, word: &str) -> Error {
        let in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
        let find = |value: &str| {
            let mut matches = value.match_indices(word).map(|(at, _)| at..at + word.len());
            matches.find(|span| {
                !value[..span.start].ends_with(in_name) && !value[span.end..].starts_with(in_name)
            })
        };
        self.point(error, path, find, false)
    }

    /// Points `error` at the bytes `span` of the string `text` that is the value of a key.
    pub(super) fn at_span(&self, error: Error, path: &str, text: &str, span: Range<usize>) -> Error {
        // A string with escapes is not in the file as it stands; then the whole value is marked.
        self.point(error, path, |value| value.find(text).map(|at| at + span.start..at + span.end), false)
    }

    fn point(
        &self,
        error: Error,
        path: &str,
        narrow: impl FnOnce(&str) -> Option<Range<usize>>,
        at_key: bool,
    ) -> Error {
        let Some(source) = &self.0 else {
            return if path.is_empty() { error } else { error.with_place(path.to_owned()) };
        };
        let Some((key, value)) = source.places.get(path) else {
            let place =
                if path.is_empty() { source.name.clone() } else { format!("{}: {path}", source.name) };
            return error.with_place(place);
        };
        let span = match narrow(source.text.get(value.clone()).unwrap_or_default()) {
            Some(inner) => value.start + inner.start..value.start + inner.end,
            None if at_key => key.clone(),
            None => value.clone(),
        };
        error.with_snippet(&source.name, &source.text, span)
    }
}

impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Origin").field(&self.0.as_ref().map(|source| &source.name)).finish()
    }
}
