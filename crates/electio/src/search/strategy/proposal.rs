//! A model to try.

use crate::search::space::Specification;

#[derive(Clone, Debug)]
pub struct Proposal {
    pub specification: Specification,
    pub parent: Option<usize>,
    /// Whether it is of use only if it comes near its parent's criterion.
    pub is_step: bool,
    /// Whether it begins a descent of its own.
    pub is_restart: bool,
}

impl Proposal {
    /// One that is neither a step nor a restart.
    pub fn new(specification: Specification, parent: Option<usize>) -> Self {
        Self { specification, parent, is_step: false, is_restart: false }
    }

    pub fn step(specification: Specification, parent: usize) -> Self {
        Self { is_step: true, ..Self::new(specification, Some(parent)) }
    }
}
