//! The maximum nearest to a start, in the stages that every effort shares: optimise, finish, judge, and try once more.

use super::finish::screening::{self, Floors};
use super::finish::{closed, mixed};
use super::maximum::Maximum;
use super::problem::Problem;
use super::problem::optimiser::{Control, Rough};

/// How closely a maximum is found and examined.
#[derive(Clone, Copy)]
pub(super) enum Thoroughness {
    Full,
    Screening(Floors),
}

impl Thoroughness {
    pub fn maximise(self, problem: &Problem, start: &[f64]) -> Maximum {
        self.complete(problem, problem.approach(start, self.control(problem, false)))
    }

    /// Finishes a rough optimum, and starts again if the verdict says where.
    pub fn complete(self, problem: &Problem, rough: Rough) -> Maximum {
        // A closed form holds only its kinks, which a new run finds for itself.
        let held = if problem.is_mixed() { rough.optimum.held.clone() } else { Vec::new() };
        let first = self.finish(problem, rough);
        let Some(start) = &first.restart else { return first };
        self.finish(problem, problem.approach(start, self.control(problem, true).holding(&held)))
    }

    fn control(self, problem: &Problem, is_second: bool) -> Control<'static> {
        match self {
            Self::Full if problem.is_mixed() => Control::ROUGH,
            Self::Full => Control::EXACT,
            Self::Screening(floors) => {
                let on_draws = if is_second { screening::SECOND_RUN } else { screening::RUN };
                let run = if problem.is_mixed() { on_draws } else { Control::EXACT };
                Control { scores: true, floor: floors.continued, ..run }
            }
        }
    }

    fn finish(self, problem: &Problem, rough: Rough) -> Maximum {
        match self {
            Self::Full if problem.is_mixed() => mixed(problem, rough),
            Self::Full => closed(problem, rough.optimum),
            Self::Screening(floors) => screening::finish(problem, rough, floors),
        }
    }
}
