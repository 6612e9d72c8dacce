//! Target shares as users give them: typed, in a table, or as a dictionary.

use electio_table::Table;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::spec::expression::as_number;

/// The shares to calibrate to. Those of a segment sum to 1 or to 100.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Targets(pub(super) Vec<Target>);

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Target {
    pub segment: Option<String>,
    pub alternative: String,
    /// As it was given or, if it had a per cent sign, as a fraction.
    pub share: f64,
    /// Where it stands, if in a table.
    pub place: Option<String>,
}

impl Target {
    fn new(segment: Option<&str>, alternative: &str, share: &str) -> Result<Self> {
        let (alternative, share) = (alternative.trim(), share.trim());
        let number = share.strip_suffix('%').map_or(as_number(share), |own| Some(as_number(own)? / 100.0));
        let share = number.filter(|&own| own >= 0.0).ok_or_else(|| {
            Error::input(format!("the target of `{alternative}` is \"{share}\", which is no share"))
                .with_help("write a fraction such as 0.25, or a percentage such as 25%")
        })?;
        let segment = segment.map(|own| own.trim().to_owned());
        Ok(Self { segment, alternative: alternative.to_owned(), share, place: None })
    }

    /// Points an error at its row.
    pub fn locate(&self, error: Error) -> Error {
        self.place.iter().cloned().fold(error, Error::with_place)
    }
}

impl Targets {
    /// Adds the share of an alternative in a segment, or in all tasks.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn add(&mut self, segment: Option<&str>, alternative: &str, share: f64) -> Result<()> {
        Target::new(segment, alternative, &share.to_string()).map(|target| self.0.push(target))
    }

    /// Reads `car=0.6,bus=0.4` or, for segments, `north: car=60%, bus=40%; south: car=70%, bus=30%`.
    ///
    /// # Errors
    /// If the text has another form.
    pub fn parse(text: &str) -> Result<Self> {
        let (mut targets, mut segment) = (Vec::new(), None);
        for pair in text.split([',', ';']).filter(|pair| !pair.trim().is_empty()) {
            let (mut name, share) = pair.rsplit_once('=').ok_or_else(|| {
                Error::input(format!("\"{}\" is not a target", pair.trim()))
                    .with_help("write car=0.6,bus=0.4, with a decimal point")
            })?;
            if let Some((own, alternative)) = name.rsplit_once(':') {
                (segment, name) = (Some(own), alternative);
            }
            targets.push(Target::new(segment, name, share)?);
        }
        Ok(Self(targets))
    }

    /// Reads a table with the columns `alternative` and `share`, or else with a column for each alternative. If there
    /// are segments, they are in the column `by`, or else in the first.
    ///
    /// # Errors
    /// If a cell is no share.
    pub fn from_table(table: &Table, by: Option<&str>) -> Result<Self> {
        let names = table.names();
        let cell = |place: usize, row: usize| -> Result<Option<String>> {
            let column = table.column(&names[place])?.filter(|own| !own.is_missing(row));
            Ok(column.map(|own| own.label(row)))
        };
        let long = table.position("alternative")?.zip(table.position("share")?);
        let is_free = |place: &usize| long.is_none_or(|(name, share)| ![name, share].contains(place));
        let first = (0..names.len()).find(is_free);
        let segments = by.map(|by| table.position(by.trim())).transpose()?.and_then(|own| own.or(first));
        let mut targets = Vec::new();
        for row in 0..table.rows() {
            let segment = segments.map(|place| cell(place, row)).transpose()?.flatten();
            let entries = match long {
                Some((name, share)) => vec![(cell(name, row)?.unwrap_or_default(), share)],
                None => names.iter().cloned().zip(0..).filter(|(_, own)| Some(*own) != segments).collect(),
            };
            for (alternative, place) in entries {
                let Some(share) = cell(place, row)? else { continue };
                let target = Target::new(segment.as_deref(), &alternative, &share).map_err(|error| {
                    let is_segment = by.is_none() && long.is_none() && place == 0;
                    let help = format!("if `{alternative}` holds segments, add --by {alternative}");
                    if is_segment { error.with_help(help) } else { error }.with_place(table.locate(row))
                })?;
                targets.push(Target { place: Some(table.locate(row)), ..target });
            }
        }
        Ok(Self(targets))
    }

    /// Reads a dictionary of shares by alternative, or one of those by segment.
    pub(crate) fn from_json(value: &Value) -> Result<Self> {
        let target = |segment: Option<&str>, (alternative, share): (&String, &Value)| {
            Target::new(segment, alternative, &share.as_str().map_or(share.to_string(), str::to_owned))
        };
        let of_entry = |entry @ (key, value): (&String, &Value)| match value.as_object() {
            Some(shares) => shares.iter().map(|own| target(Some(key), own)).collect(),
            None => vec![target(None, entry)],
        };
        value.as_object().into_iter().flatten().flat_map(of_entry).collect::<Result<_>>().map(Self)
    }
}
