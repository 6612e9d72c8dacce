//! Lists the readings with a row for each task: the ways in which the choices can match tags in the names of columns.

use super::InitOptions;
use super::families::{Family, covered, families, is_position};
use super::field::Level;
use super::names::{identifier, words};
use super::reading::Reading;
use crate::design::refuse_mistyped;
use crate::error::{Result, listing};
use crate::limits;
use crate::spec::expression::{ALTERNATIVE, Code};
use crate::spec::{ALL, AlternativeSpec, Expr};

/// Up to so many labelled alternatives are tried in every order.
const MOST_PERMUTED: usize = 5;
/// So many sets of tags are tried.
const MOST_SETS: usize = 4;

/// Each alternative's tag, which is empty if it has none, and its code.
type Matches = Vec<(String, String)>;

/// The readings of one column of choices, given the [sets of tags](super::families::tag_sets) of the table.
pub(super) fn readings<'a>(
    plain: &Reading<'a>,
    tag_sets: &[Vec<String>],
    options: &InitOptions,
) -> Result<Vec<Reading<'a>>> {
    let own_columns = by_own_columns(plain, tag_sets).filter(|_| options.alternatives.is_empty());
    // `choice1` and `choice2` may be the ranks of two alternatives, or the first two choices.
    if own_columns
        .as_ref()
        .is_some_and(|own| own.data.rank.is_none() || options.wide || own.data.alternatives[0].name != "1")
    {
        return Ok(Vec::from_iter(own_columns));
    }
    limits::ALTERNATIVES.check(plain.choice.levels.len())?;
    let both_ends = |matches: &Matches| {
        let mut pair = Vec::from([true, false].map(|is_last| by_codes(plain, matches, is_last, options)));
        let most = pair.iter().map(|own| covered(&own.families).len()).max();
        pair.retain(|own| Some(covered(&own.families).len()) == most);
        pair
    };
    if !options.alternatives.is_empty() {
        return Ok(both_ends(&options.alternatives));
    }
    let mut levels: Vec<&Level> = plain.choice.levels.iter().collect();
    let labels: Vec<String> = levels.iter().map(|level| level.cell.label()).collect();
    refuse_mistyped(
        &labels,
        &format!(" in column `{}`", plain.choice.name),
        "list them with --alternatives",
    )?;
    // A negative code beside two others stands for no answer.
    levels.drain(
        ..levels.iter().filter(|own| own.cell.number < 0.0).count().min(levels.len().saturating_sub(2)),
    );
    let matched = |tags: &[String]| -> Matches {
        tags.iter().zip(&levels).map(|(tag, level)| (tag.clone(), level.cell.label())).collect()
    };
    let spelled = spellings(&levels).into_iter().rev().map(|tags| both_ends(&matched(&tags)));

    let mut found = spelled.max_by_key(|pair| covered(&pair[0].families).len()).unwrap_or_default();
    let known = covered(&found[0].families);
    // The codes 0, 1 and 2 beside the tags 1 and 2 may as well count from 0.
    let is_shifted = levels[0].cell.number == 0.0
        && found[0].families.iter().all(|own| own.columns.len() < levels.len() || own.columns[0].is_none());
    found.iter_mut().for_each(|own| own.is_literal = !known.is_empty() && !is_shifted);
    let has_all = |own: &Reading| own.families.iter().any(|family| family.members().count() == levels.len());
    let is_numbered = levels.iter().all(|level| !level.cell.number.is_nan());
    let is_settled = !is_numbered || found.iter().any(has_all);
    let is_open = |tags: &&Vec<String>| {
        (levels.len().saturating_sub(2)..=levels.len() + 1).contains(&tags.len())
            && !(is_settled && covered(&families(&plain.unused(), tags, true)).is_subset(&known))
    };
    for tags in tag_sets.iter().filter(is_open).take(MOST_SETS) {
        let is_ordered = is_numbered && tags.iter().all(|tag| is_position(tag));
        let mut tags = tags.clone();
        tags.resize(tags.len().max(levels.len()), String::new());
        let is_guess = !is_ordered && tags.len() > MOST_PERMUTED;
        let orders = if is_ordered || is_guess { rotations(&tags) } else { permutations(&tags) };
        found.extend(
            orders.iter().flat_map(|order| both_ends(&matched(order))).map(|own| Reading { is_guess, ..own }),
        );
    }
    Ok(found.into_iter().chain(own_columns).collect())
}

/// The tags that the choices themselves spell: their labels, what sets those apart, their numbers, and A, B, C for 1, 2, 3.
fn spellings(levels: &[&Level]) -> [Vec<String>; 4] {
    let labels: Vec<Vec<String>> = levels.iter().map(|level| words(&level.cell.label())).collect();
    let is_own =
        |word: &String| labels.iter().filter(|label| label.contains(word)).count() < labels.len().max(3) - 1;
    let letter = |level: &&Level| ('a'..='z').zip(1..).find(|own| f64::from(own.1) == level.cell.number);
    [
        levels.iter().map(|level| level.cell.label()).collect(),
        labels
            .iter()
            .map(|label| identifier(&label.iter().filter(|w| is_own(w)).cloned().collect::<Vec<_>>()))
            .collect(),
        levels.iter().map(|level| level.cell.number.to_string()).collect(),
        levels.iter().map(|level| letter(level).map(|own| own.0).into_iter().collect()).collect(),
    ]
}

fn rotations(tags: &[String]) -> Vec<Vec<String>> {
    (0..tags.len()).map(|start| [&tags[start..], &tags[..start]].concat()).collect()
}

fn permutations(tags: &[String]) -> Vec<Vec<String>> {
    let Some((first, rest)) = tags.split_first() else { return vec![Vec::new()] };
    permutations(rest)
        .iter()
        .flat_map(|order| rotations(&[std::slice::from_ref(first), order].concat()))
        .collect()
}

/// The reading in which these codes are the alternatives.
fn by_codes<'a>(plain: &Reading<'a>, matches: &Matches, is_last: bool, options: &InitOptions) -> Reading<'a> {
    let (mut reading, choice, mut matches) = (plain.clone(), plain.choice, matches.clone());
    let is_code = |level: &Level, code: &str| Code::new(code).matches(&level.cell);
    let tags = |matches: &Matches| matches.iter().map(|(tag, _)| tag.clone()).collect::<Vec<_>>();
    let found = families(&plain.unused(), &tags(&matches), is_last);
    if options.alternatives.is_empty() && !covered(&found).is_empty() {
        let is_bare =
            |index: usize| found.iter().all(|own| own.columns[index].is_none() || own.members().count() < 2);
        let is_labelled = (0..matches.len()).any(|index| !is_bare(index) && !is_position(&matches[index].0));
        let mut taken = tags(&matches).into_iter().collect();
        for (_, (tag, code)) in matches.iter_mut().enumerate().filter(|(index, _)| is_bare(*index)) {
            let is_rare =
                choice.levels.iter().any(|own| is_code(own, code) && 100 * own.count < choice.codes.len());
            *tag = match code.parse::<f64>() {
                Err(_) => code.clone(),
                Ok(_) if is_rare => String::new(),
                Ok(_) => super::names::unique(if is_labelled { "other" } else { "none" }, &mut taken),
            };
        }
    }
    matches.retain(|(tag, _)| !tag.is_empty());
    reading.option("choice", Some(choice.name));
    let pair =
        |(tag, code): &(String, String)| if tag == code { tag.clone() } else { format!("{tag}={code}") };
    let is_plain = matches.iter().all(|(tag, code)| !(tag.clone() + code).contains([',', '=']));
    let pairs = is_plain.then(|| matches.iter().map(pair).collect::<Vec<_>>().join(","));
    reading.option(if is_plain { "alternatives" } else { "wide" }, pairs.as_deref());
    reading.assumptions.push(format!("`{}` holds the choice.", choice.name));

    let (listed, others): (Vec<&Level>, Vec<_>) =
        choice.levels.iter().partition(|level| matches.iter().any(|(_, code)| is_code(level, code)));
    if choice.has_gaps() {
        reading.keep(choice.is_present());
    }
    if !others.is_empty() {
        let codes = others.iter().map(|level| level.literal()).collect();
        reading.keep(Expr::Not(Box::new(Expr::In(Box::new(choice.expression()), codes))));
    }
    let (rows, kept) = (choice.codes.len(), listed.iter().map(|level| level.count).sum::<usize>());
    if kept < rows {
        let codes = listing(
            others.iter().map(|own| own.cell.label()).chain(choice.has_gaps().then(|| "empty".into())),
        );
        reading.doubts.push(format!("Rows whose choice is {codes} are dropped: {} of {rows}.", rows - kept));
    }
    laid_out(reading, &matches, is_last)
}

/// The reading in which each alternative has a column with its rank, or with 1 where it is chosen, if the column of
/// choices is one of them.
fn by_own_columns<'a>(plain: &Reading<'a>, tag_sets: &[Vec<String>]) -> Option<Reading<'a>> {
    let columns =
        plain.fields.that(|field| field.is_discrete() && field.is_binary() == plain.choice.is_binary());
    let are_ranks = |family: &Family, row: u32| {
        let ranks = || family.members().map(|field| field.at(row)).filter(|rank| !rank.is_nan());
        (1..=ranks().count().max(1)).all(|due| ranks().any(|rank| rank == due as f64))
    };
    let (tags, family) = tag_sets.iter().find_map(|tags| {
        let mut whole =
            families(&columns, tags, true).into_iter().filter(|own| own.members().count() == tags.len());
        let own = whole.find(|own| own.members().any(|field| field.name == plain.choice.name))?;
        let is_answer = own.has_ones(|ones| ones == 1.0)
            || (0..plain.choice.codes.len() as u32).all(|row| are_ranks(&own, row));
        is_answer.then_some((tags, own))
    })?;
    let mut reading =
        Reading { choice: family.members().min_by_key(|own| &own.words)?, is_literal: true, ..plain.clone() };
    let names = listing(family.members().map(|own| own.name));
    let matches: Matches = if plain.choice.is_binary() {
        let terms = family
            .members()
            .zip(1..)
            .map(|(field, code)| Expr::Number(code.into()).times(field.expression()));
        reading.data.choice = reading.define("chosen", Expr::sum(terms.collect()));
        reading.assumptions.push(format!("{names} mark the choice."));
        tags.iter().zip(1..).map(|(tag, code)| (tag.clone(), format!("{code}"))).collect()
    } else {
        // The tags as the columns spell them, which is what `{alt}` stands for.
        let columns: Vec<&str> = family.members().map(|own| own.name).collect();
        let cuts = || (0..columns[0].len()).filter_map(|at| columns[0].split_at_checked(at));
        let before = cuts().map(|own| own.0).rfind(|part| columns.iter().all(|own| own.starts_with(part)))?;
        let after = cuts()
            .map(|own| own.1)
            .find(|part| columns.iter().all(|own| own.ends_with(part)))
            .unwrap_or_default();
        let tags = columns.iter().map(|own| own.strip_prefix(before)?.strip_suffix(after).map(str::to_owned));
        let (tags, rank) = (tags.collect::<Option<Vec<_>>>()?, format!("{before}{ALTERNATIVE}{after}"));
        (reading.data.choice, reading.data.rank) = (None, Some(rank));
        reading.doubts.push(format!("{names} are taken for ranks, with 1 for the best."));
        tags.iter().map(|tag| (tag.clone(), tag.clone())).collect()
    };
    reading.option("choice", Some(reading.choice.name));
    reading.option("wide", None);
    Some(laid_out(reading, &matches, true))
}

/// Adds the alternatives and their families.
fn laid_out<'a>(mut reading: Reading<'a>, matches: &Matches, is_last: bool) -> Reading<'a> {
    let mut described = Vec::new();
    for (tag, code) in matches {
        let name = if tag.eq_ignore_ascii_case(ALL) { format!("{tag}_") } else { tag.clone() };
        let code = (*code != name).then(|| code.clone());
        described.push(code.as_ref().map_or(name.clone(), |code| format!("{name} (code {code})")));
        reading.data.alternatives.push(AlternativeSpec { name, code, ..AlternativeSpec::default() });
    }
    reading.families =
        families(&reading.unused(), &matches.iter().map(|own| own.0.clone()).collect::<Vec<_>>(), is_last);
    reading.assumptions.push(format!("The data are wide, and the alternatives are {}.", listing(described)));
    reading
}
