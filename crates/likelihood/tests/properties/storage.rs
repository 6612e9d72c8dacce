//! A compact panel gives the digits of the same panel in full.

use electio_likelihood::{CellValues, Compact, Draws, Likelihood, Panel};

use crate::generate::{Case, case};
use crate::{EVERYTHING, fixed, options};

/// The panel with shared values in its first column and in the first datum of its curves: in full, and compact.
fn both(mut full: Panel, seed: u64) -> [Panel; 2] {
    let numbers = |count: usize| (0..count).map(|index| (index as f64 + seed as f64).sin()).collect();
    let shared = match seed % 4 {
        0 => CellValues::ByTask { values: numbers(full.tasks()), only: Some(1) },
        1 => CellValues::ByAlternative { values: numbers(full.alternatives), groups: [].into() },
        2 => CellValues::Each(numbers(full.cell_count())),
        _ => CellValues::ByAlternative {
            values: numbers(3 * full.alternatives),
            groups: (0..full.tasks() as u32).map(|task| task % 3).collect(),
        },
    };
    let (mut compact, values) = (full.clone(), shared.iter(&full).collect::<Vec<_>>());
    for task in 0..full.tasks() {
        let own = &values[full.cells_of(task)];
        full.rows_of(task)
            .zip(&own[1..])
            .for_each(|(row, x)| full.differences[row * full.columns] = x - own[0]);
    }
    for index in (0..full.curves.len()).filter(|&index| compact.scale != Some(index)) {
        (full.curves[index].data[0], compact.curves[index].data[0]) =
            (CellValues::Each(values.clone()), shared.clone());
    }
    let stored: Vec<usize> = (1..full.curves.first().map_or(full.columns, |own| own.columns.start)).collect();
    let rows = full.differences.chunks(full.columns);
    compact.differences = rows.flat_map(|row| stored.iter().map(|&column| row[column])).collect();
    compact.compact = Some(Compact { stored, apart: vec![(0, shared)] });
    [full, compact]
}

#[test]
fn compact_panels_give_the_same_digits() {
    for seed in 0..120 {
        let Case { model, panel, theta } = case(seed, 19, true);
        let results = both(panel, seed).map(|panel| {
            let likelihood = Likelihood::new(&model, &panel);
            let found = likelihood.evaluate(&theta, &mut Draws::Fixed(fixed(seed)), EVERYTHING);
            let predicted =
                panel.stages.is_empty().then(|| likelihood.predict(&theta, options(fixed(seed), false)));
            let first: Vec<f64> = (0..panel.tasks()).flat_map(|task| panel.differences_in(task, 0)).collect();
            (found.persons, found.gradient, found.hessian, predicted.map(|own| own.probabilities), first)
        });
        assert!(results[0] == results[1], "seed {seed}");
    }
}
