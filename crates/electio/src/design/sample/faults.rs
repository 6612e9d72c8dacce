//! The kinds of faulty task. One message stands for all of a kind.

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
    pub fn remedy(self) -> &'static str {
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
