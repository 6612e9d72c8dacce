//! Numbers with the value labels of Stata and SPSS.

use std::collections::HashMap;

use crate::cells::{self, trim};
use crate::{Column, ValueLabels};

pub(super) fn labelled(numbers: Vec<f64>, labels: Vec<(f64, String)>) -> Column {
    // Stata's `encode` numbers the texts 1, 10 and 2 as 1, 2 and 3.
    let is_other_number =
        |(value, label): &(f64, String)| trim(label).parse().is_ok_and(|x: f64| x != *value);
    let value_labels = match labels.iter().any(is_other_number) {
        _ if labels.is_empty() => return Column::from_numbers(numbers),
        true => ValueLabels::Numbers,
        false => ValueLabels::Words,
    };
    let labels = distinct(&labels);
    let column = cells::gather(None, |builder| {
        for &number in &numbers {
            match labels.get(&(number + 0.0).to_bits()) {
                Some(label) => builder.push_labelled(number, label),
                None => builder.push_number(number),
            }
        }
    });
    Column { value_labels, ..column }
}

/// Leaves out a label that several values share, since it would merge them as ids or categories.
fn distinct(labels: &[(f64, String)]) -> HashMap<u64, &str> {
    let mut owners = HashMap::new();
    for (value, label) in labels {
        owners.entry(trim(label)).and_modify(|owner| *owner = None).or_insert(Some(value.to_bits()));
    }
    owners.remove("");
    owners.into_iter().filter_map(|(label, owner)| Some((owner?, label))).collect()
}
