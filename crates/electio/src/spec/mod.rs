//! Model files: reading, writing, and the expressions in them.

mod attribute;
mod builder;
mod coefficient;
mod data;
mod declarations;
mod distribution;
mod document;
mod draws;
mod dropped;
pub(crate) mod expression;
mod file;
mod idle;
mod join;
mod keyword;
mod model;
mod nests;
mod origin;
mod outcome;
mod sampling;
mod scope;
mod variables;
mod write;

pub(crate) use attribute::level_named;
pub use attribute::{AttributeSpec, LevelCoding, LevelSpec};
pub use builder::SpecBuilder;
pub use coefficient::{CoefficientSpec, Per, Values};
pub use data::{AlternativeSpec, DataSpec};
pub(crate) use data::{RESPONDENT, STAGE, STAGE_COLUMN};
pub(crate) use declarations::nests_in_rankings;
pub use distribution::{Distribution, DistributionKind, Sign};
pub(crate) use document::{Document, Entry};
pub use draws::{DrawKind, DrawSpec};
pub use expression::{ALL, Expr, Function, Operator};
pub(crate) use expression::{Cell, Formula};
pub(crate) use idle::IdleKeys;
pub use join::JoinSpec;
pub use keyword::Keyword;
pub(crate) use keyword::keywords;
pub use model::{BestWorst, ClassSpec, RuleKind, SimulateSpec, SizeCorrection, Spec};
pub use nests::NestSpec;
pub(crate) use origin::Origin;
pub use outcome::{Family, OutcomeSpec};
pub use sampling::SamplingSpec;
#[doc(hidden)]
pub use scope::Scope;
pub(crate) use write::{InlineTable, TomlWriter};
