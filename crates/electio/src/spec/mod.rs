//! Model files: reading, writing, and the expressions in them.

mod coefficient;
mod data;
mod declarations;
mod distribution;
mod document;
mod draws;
pub(crate) mod expression;
mod idle;
mod model;
mod origin;
mod write;

pub use coefficient::{CoefficientSpec, Values};
pub use data::{AlternativeSpec, DataSpec};
pub use distribution::{Distribution, DistributionKind, Sign};
pub use document::{Document, Entry, Keyword};
pub use draws::{DrawKind, DrawSpec};
pub use expression::{Cell, Expr, Formula, Function, Operator, Scope};
pub(crate) use idle::IdleKeys;
pub use model::{ALL, ClassSpec, RuleKind, SimulateSpec, SizeCorrection, Spec};
pub use origin::Origin;
pub use write::{InlineTable, ToToml, Toml, TomlWriter};
