//! Model files and expressions.

mod builder;
mod expressions;
mod files;
mod idle;
mod properties;
