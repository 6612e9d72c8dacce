//! Joins a model's tables. No cell is copied: each join finds a [`Link`] to the rows of its table.

mod index;
mod respondents;

use std::borrow::Cow;

use electio_table::{Column, Grain, Link, NO_ROW, Table};
use rayon::prelude::*;

use self::index::{Index, Match};
use super::alternatives::Alternatives;
use crate::design::categories::Distinct;
use crate::error::{Error, Result};
use crate::limits;
use crate::spec::{DataSpec, Expr, Formula, JoinSpec, Scope};

/// In a widened table, the column with each row's alternative. No expression can spell it.
pub(super) const ALTERNATIVE_COLUMN: &str = "`alternative`";

/// The table that a model reads: `table` with its companions joined, unless they are already.
pub(crate) fn joined<'t>(data: &DataSpec, table: &'t Table) -> Result<Cow<'t, Table>> {
    if table.is_joined() || (data.joins.is_empty() && !data.is_by_respondent()) {
        return Ok(Cow::Borrowed(table));
    }
    let records = if data.is_by_respondent() { respondents::by_task(data, table)? } else { table.clone() };
    let mut all = records.as_records_of(table);
    for (place, join) in data.joins.iter().enumerate() {
        let (other, path) = (table.companion(&join.name), format!("data.join.{place}"));
        let other = other.ok_or_else(|| data.origin.at_key(join.not_given(), &path))?;
        all = add(all, data, (join, &path), other)?;
    }
    Ok(Cow::Owned(all))
}

fn add(mut table: Table, data: &DataSpec, (join, path): (&JoinSpec, &str), other: &Table) -> Result<Table> {
    limits::ROWS.check(other.rows() + 1)?;
    let none = DataSpec { origin: data.origin.clone(), ..DataSpec::default() };
    let theirs =
        |name: &str, key: &str| Scope::new(other, &none).bind(&Expr::name(name), &format!("{path}.{key}"));
    let mut keys = join.on.clone();
    let mut columns = keys.iter().map(|(name, _)| theirs(name, "on")).collect::<Result<Vec<_>>>()?;
    if let Some(name) = &join.alternative {
        let column = theirs(name, "alternative")?;
        let ours = if data.is_long() { data.alternative.as_deref() } else { Some(ALTERNATIVE_COLUMN) };
        let ours = ours.ok_or_else(|| {
            let error = Error::input("the rows of the data do not say which alternative they are")
                .with_help("set `alternative` under [data] too");
            data.origin.at_key(error, &format!("{path}.alternative"))
        })?;
        if !data.is_long() && table.width() == 1 {
            let alternatives = alternatives(data, &column, other, name)?;
            limits::JOINED_ROWS.check(table.rows() * alternatives.len())?;
            table = table.widened(ALTERNATIVE_COLUMN, alternatives);
        }
        keys.push((name.clone(), ours.to_owned()));
        columns.push(column);
    }
    let ours = |(_, name): &(String, String)| {
        Scope::new(&table, data).bind(&Expr::name(name), &format!("{path}.on"))
    };
    let pairs = keys.iter().zip(columns).map(|(key, theirs)| Ok(ours(key)?.paired_with(theirs)));
    let (ours, theirs): (Vec<_>, Vec<_>) = pairs.collect::<Result<Vec<_>>>()?.into_iter().unzip();
    let index = Index::new(&theirs, other.rows())?;
    let find = |row: u32| match index.find(ours.iter().map(|key| key.cell(row))) {
        Match::None => Ok(NO_ROW),
        Match::One(own) => Ok(own),
        Match::Two(twins) => Err((row, twins)),
    };
    let link = link(&table, &ours, find)?.map_err(|(row, [first, second])| {
        let key = |((_, name), key): (&(String, String), &Formula<'_>)| format!("{} {}", name.trim_matches('`'), key.cell(row).label());
        let [first, second] = [first, second].map(|own| other.locate(own as usize));
        let key = keys.iter().zip(&ours).map(key).collect::<Vec<_>>().join(" and ");
        Error::input(format!("{}: {key} matches two rows, {first} and {second}", table.locate(row as usize))).with_help(
            "remove one, or add to `on` the column that tells them apart; if that names the alternatives, set `alternative`",
        )
    })?;
    Ok(table.join(&join.name, other, link, &keys))
}

/// The code of each alternative, as the first table with a row for each has it.
fn alternatives(data: &DataSpec, column: &Formula<'_>, table: &Table, name: &str) -> Result<Column> {
    let rows: Vec<u32> = (0..table.rows() as u32).collect();
    let cells = Distinct::new(column, &rows)?.cells();
    limits::ALTERNATIVES.check(cells.len())?;
    let mut alternatives = Alternatives::declared(data)?;
    if !data.lists_alternatives() {
        let dropped = Alternatives::dropped(data)?;
        let staying = cells.iter().filter(|(cell, _)| dropped.position(cell).is_none());
        column.refuse_respelled(&rows)?;
        alternatives =
            alternatives.after_those_of(column, &staying.map(|(_, row)| *row).collect::<Vec<_>>())?;
    }
    if alternatives.names.len() < 2 {
        return Err(Error::input(format!(
            "column `{name}` of {} gives fewer than two alternatives",
            table.source()
        ))
        .with_help("check `alternative` under [[data.join]]"));
    }
    let codes = Column::from_text(alternatives.codes().map(Some));
    let mut found: Vec<_> = (0..codes.len()).map(|own| (&codes, own)).collect();
    for (cell, row) in &cells {
        if let Some((own, column)) = alternatives.position(cell).zip(table.column(name)?) {
            found[own as usize] = (column, *row as usize);
        }
    }
    Ok(Column::from_cells(found))
}

/// Finds the match of as few rows as stand for all. The inner error is the first of `find`.
fn link<E: Send>(
    table: &Table,
    keys: &[Formula<'_>],
    find: impl Fn(u32) -> std::result::Result<u32, E> + Sync,
) -> Result<std::result::Result<Link, E>> {
    let (width, records) = (table.width() as u32, (table.rows() / table.width()) as u32);
    let find_all = |count: usize, row: &(dyn Fn(usize) -> u32 + Sync)| {
        let found = (0..count)
            .into_par_iter()
            .map(|place| find(row(place)))
            .collect::<std::result::Result<Vec<u32>, E>>();
        // Threads may meet any fault first.
        found.or_else(|_| (0..count).map(|place| find(row(place))).collect())
    };
    let is_by_record =
        |key: &&Formula<'_>| width == 1 || matches!(key.grain(), Grain::Constant | Grain::Record);
    let (of_records, others): (Vec<_>, Vec<_>) = keys.iter().partition(is_by_record);
    if others.is_empty() {
        return Ok(find_all(records as usize, &|record| record as u32 * width).map(Link::ByRecord));
    }
    let (groups, first_records) = match others.iter().all(|key| matches!(key.grain(), Grain::Alternative([])))
    {
        true if of_records.is_empty() => (Vec::new(), Vec::from_iter(0..records.min(1))),
        true => groups(&of_records, records, width),
        false => ((0..records).collect(), (0..records).collect()),
    };
    let (width, count) = (width as usize, first_records.len() * width as usize);
    limits::check_memory(count)?;
    let rows =
        find_all(count, &|place| (first_records[place / width] as usize * width + place % width) as u32);
    Ok(rows.map(|rows| Link::ByAlternative { groups: groups.into(), rows }))
}

/// The group of each record, among those with equal keys, and the first record of each group.
fn groups(keys: &[&Formula<'_>], records: u32, width: u32) -> (Vec<u32>, Vec<u32>) {
    let mut groups = vec![0; records as usize];
    let mut first_records = Vec::new();
    for key in keys {
        let mut known = foldhash::HashMap::default();
        first_records.clear();
        for (record, group) in (0..).zip(&mut groups) {
            let cell = key.cell(record * width);
            *group = *known.entry((*group, cell.number.to_bits(), cell.text)).or_insert_with(|| {
                first_records.push(record);
                first_records.len() as u32 - 1
            });
        }
    }
    (groups, first_records)
}
