//! The error that every reader reports.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why data could not be read or used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableError {
    /// What is wrong, and where.
    pub message: String,
    /// What the user can do about it.
    pub help: String,
    /// Whether that is a key under `[data]` which makes a faulty column usable.
    pub mends_column: bool,
}

impl TableError {
    pub(crate) fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into(), mends_column: false }
    }

    /// Puts a file, line or column in front of the message.
    pub(crate) fn at(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

impl fmt::Display for TableError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nhelp: {}", self.message, self.help)
    }
}

impl std::error::Error for TableError {}
