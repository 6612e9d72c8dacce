//! Columns of wide data whose names differ only in a *tag* for the alternative: `time_bus` and `time_car`, or `TT1` and `TT2`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::field::Field;
use super::names::{AVAILABLE, Words, burden, identifier, is_variant, words};

/// The most words in a tag that is found among the names, and in one that is known.
const TAG_WORDS: [usize; 2] = [2, 5];

/// What may be an attribute.
#[derive(Clone)]
pub(super) struct Family<'a> {
    /// The words that the names share.
    pub stem: Vec<String>,
    /// The column of each alternative. Long data have one for all.
    pub columns: Vec<Option<&'a Field<'a>>>,
}

impl<'a> Family<'a> {
    pub fn column(&self, alternative: usize) -> Option<&'a Field<'a>> {
        self.columns[alternative.min(self.columns.len() - 1)]
    }

    pub fn members(&self) -> impl Iterator<Item = &'a Field<'a>> {
        self.columns.iter().flatten().copied()
    }

    /// Whether its columns hold 0 and 1, and the number of 1s in every row passes a test.
    pub fn has_ones(&self, test: impl Fn(f64) -> bool) -> bool {
        let mut rows = 0..self.members().next().map_or(0, |field| field.codes.len() as u32);
        self.members().all(Field::is_binary)
            && rows.all(|row| test(self.members().map(|own| own.at(row)).sum()))
    }
}

/// The families that these tags make. If a name holds several, as `x1_2` does, the first or the last counts.
pub(super) fn families<'a>(fields: &[&'a Field<'a>], tags: &[String], is_last: bool) -> Vec<Family<'a>> {
    let (count, mut tags) = (tags.len(), tags.iter().map(|tag| words(tag).concat()).collect::<Vec<_>>());
    // `income_1` and `income_2` are no attribute of two alternatives if the numbers go on.
    let beyond =
        tags.iter().filter_map(|tag| tag.parse::<u32>().ok()).max().map(|last| [0, last.saturating_add(1)]);
    tags.extend(beyond.into_iter().flatten().map(|number| number.to_string()));
    let mut found = BTreeMap::<_, (Vec<_>, bool)>::new();
    for &field in fields {
        let places = tags.iter().enumerate().flat_map(|(index, tag)| {
            places(&field.words, tag).into_iter().map(move |(clarity, place, stem)| {
                ((clarity, tag.len(), if is_last { place } else { -place }, Reverse(index)), stem)
            })
        });
        if let Some(((clarity, .., Reverse(index)), mut stem)) = places.max() {
            stem.retain(|word| !Words("alt option").has(word));
            let (columns, is_clear) = found.entry(stem).or_insert((vec![None; tags.len()], false));
            *is_clear |= clarity > 0 || columns.iter().any(Option::is_some);
            columns[index].get_or_insert(field);
        }
    }
    found.retain(|_, (columns, is_clear)| *is_clear && columns.drain(count..).all(|own| own.is_none()));
    found.into_iter().map(|(stem, (columns, _))| Family { stem, columns }).collect()
}

/// Where a name holds a tag: how clearly, at which place, and the words that are left.
fn places(name: &[String], tag: &str) -> Vec<(u8, isize, Vec<String>)> {
    let (mut found, is_number) = (Vec::new(), tag.parse::<u32>().is_ok());
    for (start, word) in name.iter().enumerate().filter(|_| !tag.is_empty()) {
        let mut add = |clarity, half: isize, rest: &str, end: usize| {
            found.push((
                clarity,
                2 * start as isize + half,
                [&name[..start], &words(rest), &name[end..]].concat(),
            ));
        };
        let mut ends = start + 1..=name.len().min(start + if is_number { 1 } else { TAG_WORDS[1] });
        if let Some(end) = ends.find(|&end| name[start..end].concat() == tag) {
            add(2, 0, "", end);
        } else if is_variant(word, tag) {
            add(1, 0, "", start + 1);
        } else {
            word.strip_prefix(tag).into_iter().for_each(|rest| add(0, 0, rest, start + 1));
            word.strip_suffix(tag).into_iter().for_each(|rest| add(0, 1, rest, start + 1));
        }
    }
    found
}

/// The columns in families of two or more.
pub(super) fn covered<'a>(families: &[Family<'a>]) -> BTreeSet<&'a str> {
    families
        .iter()
        .filter(|own| own.members().count() > 1)
        .flat_map(Family::members)
        .map(|own| own.name)
        .collect()
}

/// The sets of tags in which some names differ, first those of costs or times and of the most columns.
pub(super) fn tag_sets(fields: &[&Field]) -> Vec<Vec<String>> {
    let mut by_stem = BTreeMap::<_, BTreeSet<String>>::new();
    for name in fields.iter().map(|field| &field.words) {
        for (start, length) in (0..name.len()).flat_map(|start| (1..=TAG_WORDS[0]).map(move |n| (start, n))) {
            let Some(tag) = name.get(start..start + length).filter(|_| length < name.len()) else { continue };
            if length == 1 || tag[0].parse::<u32>().is_err() {
                by_stem.entry((&name[..start], &name[start + length..])).or_default().insert(identifier(tag));
            }
        }
    }
    let sets: BTreeSet<Vec<String>> = by_stem.into_values().map(Vec::from_iter).collect();
    // The 32 and 41 of `heinz32` and `heinz41` number no alternatives.
    let is_scattered =
        |tags: &[String]| tags.iter().any(|tag| tag.parse().is_ok_and(|n: usize| n > tags.len() + 1));
    let is_attribute = |tag: &&String| burden(&words(tag)).is_some() || AVAILABLE.occur_in(&words(tag));
    let are_attributes = |tags: &[String]| 3 * tags.iter().filter(is_attribute).count() >= tags.len();
    let mut sets: Vec<_> = sets
        .into_iter()
        .filter(|tags| tags.len() > 1 && !is_scattered(tags) && !are_attributes(tags))
        .collect();
    // Codes most often follow the order of the columns.
    let place = |tag: &String| {
        fields
            .iter()
            .filter(|own| !is_position(tag) && own.words.concat().contains(&tag.replace('_', "")))
            .map(|own| own.place)
            .min()
    };
    sets.iter_mut().for_each(|tags| tags.sort_by_cached_key(|tag| (place(tag), tag.parse::<u32>().ok())));
    // `Envir01` and `Mobil01` are numbered questions, and no attribute `01`.
    let is_named = |own: &Family| own.stem.first().is_none_or(|word| word.parse::<u32>().is_err());
    let weight = |tags: &Vec<String>| {
        let found: Vec<_> = families(fields, tags, true)
            .into_iter()
            .filter(|own| own.members().count() > 1 && is_named(own))
            .collect();
        (found.iter().any(|own| burden(&own.stem).is_some()), covered(&found).len())
    };
    sets.sort_by_cached_key(|tags| (Reverse(weight(tags)), tags.concat().len()));
    sets
}

/// Whether a tag only numbers or letters an alternative.
pub(super) fn is_position(tag: &str) -> bool {
    tag.parse::<u32>().is_ok() || tag.len() == 1
}
