//! The answers after the first choice: the second, the third, and the worst.

use super::attributes::sample;
use super::field::Field;
use super::names::LATER;
use super::reading::Reading;
use crate::error::listing;

/// Adds each column that is named for such an answer, if it never repeats an earlier one in any task.
pub(super) fn find_later(reading: &mut Reading, alternatives: usize) {
    for (place, words) in LATER.iter().enumerate().filter(|_| reading.data.rank.is_none()).collect::<Vec<_>>()
    {
        let (is_worst, given) = (place + 1 == LATER.len(), reading.data.later_choices.len());
        // The one alternative that is left says nothing.
        if given + 2 >= alternatives || !(is_worst || place == given) {
            continue;
        }
        let with = |field: &&Field| {
            let mut own = reading.clone();
            let name = field.name.to_owned();
            if is_worst {
                own.data.worst = Some(name)
            } else {
                own.data.later_choices.push(name)
            }
            sample(&own).is_ok().then_some(own)
        };
        let is_named = |field: &&&Field| {
            words.occur_in(&field.words) && (2..=alternatives).contains(&field.levels.len())
        };
        if let Some(extended) = reading.unused().iter().filter(is_named).find_map(with) {
            *reading = extended;
        }
    }
    let later = &reading.data.later_choices;
    reading
        .assumptions
        .extend((!later.is_empty()).then(|| format!("The ranking goes on in {}.", listing(later))));
    reading
        .assumptions
        .extend(reading.data.worst.iter().map(|name| format!("`{name}` holds the worst alternative.")));
}
