//! Counts faulty tasks, so that one message stands for all of a kind.

use std::collections::BTreeMap;

use crate::error::{Error, Problems, Result};

/// What can be wrong with a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fault {
    Repeated,
    NoChoice,
    TwoChoices,
    Unavailable,
    Empty,
}

impl Fault {
    fn remedy(self) -> &'static str {
        match self {
            Self::Repeated | Self::TwoChoices => {
                "correct the rows; if task numbers restart for each person, set `person` under [data]"
            }
            Self::NoChoice => {
                "mark one row of each task with 1; `keep` must drop a task's other rows with it"
            }
            Self::Unavailable => {
                "correct the choice or the availability, or drop such tasks with `keep` under [data]"
            }
            Self::Empty => "correct the availability, or drop such tasks with `keep` under [data]",
        }
    }
}

/// For each kind of fault, a description of the first and their number.
#[derive(Default)]
pub(super) struct Faults(BTreeMap<Fault, (String, usize)>);

impl Faults {
    pub fn add(&mut self, fault: Fault, describe: impl FnOnce() -> String) {
        self.0.entry(fault).or_insert_with(|| (describe(), 0)).1 += 1;
    }

    pub fn finish(self) -> Result<()> {
        let mut problems = Problems::default();
        for (fault, (first, count)) in self.0 {
            let message =
                if count > 1 { format!("{first} (the first of {count} such tasks)") } else { first };
            problems.push(Error::input(message).with_help(fault.remedy()));
        }
        problems.finish()
    }
}
