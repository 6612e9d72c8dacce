//! Model files and expressions.

mod expressions;
mod files;
mod idle;
mod properties;
