//! Finds the columns that say when an alternative is on offer: it is never chosen where they rule it out.

use super::families::Family;
use super::field::{Field, Level};
use super::names::{AVAILABLE, burden};
use super::reading::{Reading, is_flag};
use crate::design::Sample;
use crate::error::listing;
use crate::spec::{Expr, Operator};

/// An alternative that would be chosen this often on some rows, but never is, is unavailable there.
const CONVINCING_CHOICES: usize = 12;

/// The rows of one alternative, or in long data of all.
struct Rows<'a> {
    offered: &'a [u32],
    chosen: &'a [u32],
}

/// Sets the availability, from a column of two values or from attributes that are empty, 0 or negative.
pub(super) fn find(reading: &mut Reading, sample: &Sample) {
    let (offered, mut chosen) = (sample.rows_by_alternative(), vec![Vec::new(); sample.alternatives().len()]);
    for (task, &own) in sample.choices().unwrap_or_default().iter().enumerate() {
        chosen[own as usize]
            .extend((sample.rowless() != Some(own as usize)).then(|| sample.row_of(task, own as usize)));
    }
    let mut families = std::mem::take(&mut reading.families);
    let is_long = reading.data.is_long();
    let rule = |index: usize, rows: Rows| {
        let columns = families.iter().filter_map(|family| family.column(index));
        let flags = columns.filter_map(|own| Some((!AVAILABLE.occur_in(&own.words), rows.flag(own)?)));
        let shared: Vec<&Family> =
            families.iter().filter(|own| is_long || own.members().count() > 1).collect();
        let shared: Vec<&Field> = shared.iter().filter_map(|own| own.column(index)).collect();
        flags.min_by_key(|own| own.0).map(|own| own.1).or_else(|| rows.filled(&shared))
    };
    if is_long {
        reading.data.available = rule(0, Rows { offered: &offered.concat(), chosen: &chosen.concat() });
    } else {
        for (index, alternative) in reading.data.alternatives.iter_mut().enumerate() {
            alternative.available = rule(index, Rows { offered: &offered[index], chosen: &chosen[index] });
        }
    }
    let rules =
        reading.data.alternatives.iter().flat_map(|own| &own.available).chain(&reading.data.available);
    let mut rules: Vec<String> = rules
        .map(|rule| if is_flag(rule) { format!("`{rule}`") } else { "blank attributes".into() })
        .collect();
    rules.dedup();
    reading
        .assumptions
        .extend((!rules.is_empty()).then(|| format!("Availability is given by {}.", listing(rules))));
    let unused = reading.unused();
    families.retain(|family| family.members().all(|own| unused.iter().any(|other| other.name == own.name)));
    reading.families = families;
}

impl Rows<'_> {
    /// Whether chance cannot explain that nobody chose on so many rows.
    fn is_convincing(&self, closed: usize) -> bool {
        closed * self.chosen.len() >= CONVINCING_CHOICES * (self.offered.len() - closed)
    }

    /// The rule that a column of two values gives.
    fn flag(&self, field: &Field) -> Option<Expr> {
        if field.has_gaps() || field.levels.len() > 2 {
            return None;
        }
        let count = |rows: &[u32], level: &Level| {
            rows.iter().filter(|&&row| field.codes[row as usize] == level.code).count()
        };
        let open = field.levels.iter().max_by_key(|own| count(self.chosen, own))?;
        let (offers, slips) = (count(self.offered, open), self.chosen.len() - count(self.chosen, open));
        let is_named = AVAILABLE.occur_in(&field.words) && 50 * slips <= self.chosen.len();
        // The mark of a worst or second choice is also 0 on every chosen row, so that coding needs the name.
        let is_reversed = field.is_binary() && open.cell.number == 0.0;
        let is_shown = !is_reversed && slips == 0 && self.is_convincing(self.offered.len() - offers);
        // A copy of the choice rules out everything else.
        let is_copy = offers <= self.chosen.len();
        let is_plain = field.is_binary() && !is_reversed;
        let test = || Expr::binary(Operator::Equal, field.expression(), open.literal());
        (!is_copy && (is_named || is_shown)).then(|| if is_plain { field.expression() } else { test() })
    }

    /// The rule that some attribute is filled in, if most of them are blank on rows where nobody chose.
    fn filled(&self, columns: &[&Field]) -> Option<Expr> {
        let is_blank =
            |field: &Field, row: u32| field.column.is_missing(row as usize) || field.at(row) <= 0.0;
        let is_closed = |field: &Field, row: u32| {
            if field.has_gaps() { field.column.is_missing(row as usize) } else { is_blank(field, row) }
        };
        // 0 is a level like any other, unless it is a cost or time.
        let can_tell = |field: &Field| {
            field.has_gaps()
                || (!field.is_binary()
                    && (burden(&field.words).is_some() || field.levels[0].cell.number < 0.0))
        };
        let is_telling = |field: &&Field| {
            can_tell(field)
                && self.offered.iter().any(|&row| is_closed(field, row))
                && !self.chosen.iter().any(|&row| is_closed(field, row))
        };
        let telling: Vec<&Field> = columns.iter().copied().filter(is_telling).collect();
        let has_gaps = telling.iter().any(|own| own.has_gaps());
        let closed: Vec<u32> = self
            .offered
            .iter()
            .copied()
            .filter(|&row| telling.iter().all(|own| is_closed(own, row)))
            .collect();
        let agreeing = columns.iter().filter(|own| closed.iter().all(|&row| is_blank(own, row))).count();
        let is_shown = has_gaps || telling.len() > 1 || self.is_convincing(closed.len());
        let is_found = !closed.is_empty()
            && closed.len() < self.offered.len()
            && 2 * agreeing >= columns.len()
            && is_shown;
        let is_open = |own: &&Field| match own.has_gaps() {
            true => own.is_present(),
            false => Expr::binary(Operator::Greater, own.expression(), Expr::number(0.0)),
        };
        telling.iter().filter(|_| is_found).map(is_open).reduce(|a, b| Expr::binary(Operator::Or, a, b))
    }
}
