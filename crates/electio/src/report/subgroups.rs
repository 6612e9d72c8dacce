//! Swait and Louviere's test, as a table and in words.

use super::grid::{Cell, Grid, significant};
use crate::compare::SwaitLouviere;

/// The level at which the sentence draws its conclusion.
const LEVEL: f64 = 0.05;

impl SwaitLouviere {
    pub(super) fn table(&self) -> Grid {
        let steps =
            [("the same preferences, up to a scale", self.preferences), ("and the same scale", self.scale)];
        Grid::of_records(steps.into_iter().map(|(hypothesis, test)| {
            [
                ("Swait-Louviere test of", Cell::from(hypothesis)),
                ("statistic", Cell::decimals(test.statistic, 2)),
                (
                    "simulation error",
                    Cell::decimals(Some(test.simulation_error).filter(|&error| error > 0.0), 2),
                ),
                ("d.f.", Cell::count(test.degrees_of_freedom)),
                ("p-value", Cell::p_value(test.p_value)),
            ]
        }))
    }

    pub(super) fn conclusion(&self) -> String {
        let scales: Vec<String> =
            self.scales.iter().map(|own| format!("{} = {}", own.name, significant(own.estimate))).collect();
        let found = match [self.preferences, self.scale].map(|test| test.p_value < LEVEL) {
            [true, _] => "differ in their preferences, beyond any difference in scale".to_owned(),
            [false, true] => {
                format!("differ in scale ({}), but show no difference in preferences", scales.join(", "))
            }
            [false, false] => "show no difference in preferences or in scale".to_owned(),
        };
        format!("At the 5% level, the groups by {} {found}.", self.by)
    }
}
