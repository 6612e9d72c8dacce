//! The tables and sentences of a calibration.

use super::grid::{Cell, Grid};
use crate::fit::{Calibration, Fit};

impl Calibration {
    /// Each target, beside the share that the fit gave before.
    pub fn targets_table(&self) -> Grid {
        let percent = |share: f64| Cell::Number(share, format!("{:.2}%", 100.0 * share));
        Grid::of_records(self.shares.iter().map(|own| {
            [
                ("segment", own.segment.as_ref().map_or(Cell::Empty, Cell::from)),
                ("alternative", Cell::from(&own.alternative)),
                ("before", percent(own.before)),
                ("target", percent(own.target)),
            ]
        }))
    }

    /// Each constant that was set, before and after.
    pub fn constants_table(&self) -> Grid {
        Grid::of_records(self.constants.iter().map(|own| {
            [
                ("constant", Cell::from(&own.name)),
                ("before", Cell::significant(own.before)),
                ("calibrated", Cell::significant(own.calibrated)),
                ("note", if own.before.is_none() { Cell::from("added") } else { Cell::Empty }),
            ]
        }))
    }

    /// What was done, in one line.
    pub(super) fn verdict(&self, fit: &Fit) -> String {
        let by = self.by.as_ref().map(|by| format!(" by {by}")).unwrap_or_default();
        let file = fit.record.data_path.as_ref().and_then(|path| path.file_name());
        let file = file.map(|name| format!(" of {}", name.to_string_lossy())).unwrap_or_default();
        format!("Calibrated: the constants give target shares{by} in {} tasks{file}.", self.tasks)
    }

    /// What that means for the figures.
    pub(super) fn remarks(&self) -> impl Iterator<Item = String> {
        let meaning = [
            "The other parameters are as estimated. The errors of the constants follow from theirs, and take the targets as exact.",
            "This is no maximum of the likelihood, so there is no ρ², AIC or BIC.",
        ];
        meaning.map(str::to_owned).into_iter().chain(self.notes.iter().cloned())
    }
}
