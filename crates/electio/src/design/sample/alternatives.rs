//! The list of alternatives, and which of them a cell stands for.

use std::collections::HashMap;

use electio_table::Table;

use super::SampleOptions;
use crate::design::categories::{Distinct, categories};
use crate::error::{Error, Problems, Result, listing};
use crate::limits;
use crate::spec::expression::{Code, same_text};
use crate::spec::{ALL, AlternativeSpec, Cell, DataSpec, Formula};

/// The alternatives' names, and what stands for each in the data.
pub(super) struct Alternatives {
    pub names: Vec<String>,
    codes: Vec<(Code, String)>,
}

impl Alternatives {
    /// Those of `[alternatives]`, which may be none.
    pub fn declared(data: &DataSpec) -> Result<Self> {
        Self::of(data, &data.alternatives)
    }

    /// Those that it drops.
    pub fn dropped(data: &DataSpec) -> Result<Self> {
        Self::of(data, &[&data.alternatives[..], &data.dropped].concat())?;
        Self::of(data, &data.dropped)
    }

    fn of(data: &DataSpec, listed: &[AlternativeSpec]) -> Result<Self> {
        let code = |code: &String| (Code::new(code), code.clone());
        let names: Vec<_> = listed.iter().map(|alternative| alternative.name.clone()).collect();
        let codes: Vec<_> = listed.iter().map(|a| code(a.code.as_ref().unwrap_or(&a.name))).collect();
        for (index, name) in names.iter().enumerate() {
            let twin = codes[..index].iter().position(|(other, _)| other.matches(&codes[index].0.cell()));
            let problem = match twin {
                Some(twin) => format!("alternatives `{}` and `{name}` have the same code", names[twin]),
                None if name.eq_ignore_ascii_case(ALL) => {
                    format!("no alternative can be named `{ALL}`, which [utility] reserves")
                }
                None => continue,
            };
            let error =
                Error::input(problem).with_help("give each alternative a name and a `code` of its own");
            return Err(data.origin.at_key(error, &format!("alternatives.{name}")));
        }
        Ok(Self { names, codes })
    }

    /// Those of a model whose data have a column of alternatives: as listed, as in an earlier fit, or as they occur.
    pub fn of_column(
        data: &DataSpec,
        column: &Formula<'_>,
        rows: &[u32],
        options: &SampleOptions,
    ) -> Result<Self> {
        let declared = Self::declared(data)?;
        match &options.alternatives {
            _ if data.lists_alternatives() => Ok(declared),
            Some(known) => declared.after(known.clone()),
            None => declared.after_those_of(column, rows),
        }
    }

    /// The categories of a column that are none of these, and then these.
    pub fn after_those_of(self, column: &Formula<'_>, rows: &[u32]) -> Result<Self> {
        column.refuse_respelled(rows)?;
        let cells = Distinct::new(column, rows)?.cells().into_iter().map(|(cell, _)| cell);
        let names = categories(cells.filter(|cell| self.position(cell).is_none()).collect());
        refuse_mistyped(&names, &column.source(), "list them under [alternatives]")?;
        self.after(names)
    }

    /// Those of `names` that are none of these, with their names as codes, and then these.
    pub fn after(mut self, mut names: Vec<String>) -> Result<Self> {
        names.retain(|name| !self.names.contains(name));
        limits::ALTERNATIVES.check(names.len())?;
        self.codes.splice(..0, names.iter().map(|name| (Code::new(name), name.clone())));
        self.names.splice(..0, names);
        Ok(self)
    }

    /// What stands for each in the data.
    pub fn codes(&self) -> impl Iterator<Item = &str> {
        self.codes.iter().map(|(_, text)| text.as_str())
    }

    /// The alternative with this code or, failing that, this word as its name.
    pub fn position(&self, cell: &Cell<'_>) -> Option<u32> {
        let by_name = || {
            let word = cell.text.filter(|_| cell.number.is_nan())?;
            self.names.iter().position(|name| same_text(name, word))
        };
        self.codes.iter().position(|(code, _)| code.matches(cell)).or_else(by_name).map(|index| index as u32)
    }

    /// The alternative that the column `name` gives on each of `rows`.
    pub fn read(&self, column: &Formula<'_>, name: &str, rows: &[u32], table: &Table) -> Result<Vec<u32>> {
        let distinct = Distinct::new(column, rows)?;
        let (cells, mut of_row) = (distinct.cells(), distinct.of_row);
        limits::ALTERNATIVES.check(cells.len())?;
        let position = |(cell, row): &(Cell<'_>, u32)| {
            self.position(cell).ok_or_else(|| {
                let (place, label) = (table.locate(*row as usize), cell.label());
                Error::input(format!("{place}: column `{name}` holds \"{label}\", which is no alternative of the model"))
                    .with_help(format!(
                        "the codes are {}; set `code` under [alternatives], or drop such rows with `keep` under [data]",
                        listing(self.codes())
                    ))
                    .with_suggestion(&label, self.codes())
            })
        };
        let unknown = cells.iter().filter(|(cell, _)| self.position(cell).is_none());
        Problems::gather(unknown.take(3).map(position))?;
        let positions = Problems::gather(cells.iter().map(position))?;
        of_row.iter_mut().for_each(|index| *index = positions[*index as usize]);
        Ok(of_row)
    }
}

/// Refuses labels that differ only in stray marks, since one would silently become an alternative of its own.
pub(crate) fn refuse_mistyped(labels: &[String], source: &str, remedy: &str) -> Result<()> {
    let narrow = |letter: char| match letter {
        '\u{ff01}'..='\u{ff5e}' => char::from((letter as u32 - 0xfee0) as u8),
        _ => letter,
    };
    let mut seen = HashMap::new();
    for label in labels {
        let plain: String = label.to_lowercase().chars().map(narrow).filter(|c| !c.is_whitespace()).collect();
        let plain = plain.trim_matches(|c: char| c.is_control() || ".,;:!?*'\"".contains(c)).to_owned();
        if let Some(twin) = seen.insert(plain, label) {
            return Err(Error::input(format!(
                "the labels {twin:?} and {label:?}{source} look like one alternative"
            ))
            .with_help(format!("correct the data or, if they are two, {remedy}")));
        }
    }
    Ok(())
}
