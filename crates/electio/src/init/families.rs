//! Columns of wide data whose names differ only in the alternative: `time_bus` and `time_car`, or `TT1` and `TT2`.

use std::collections::{BTreeMap, HashSet};

use super::field::Field;
use super::names::{ALTERNATIVE, ATTRIBUTE, AVAILABLE};

/// The words of a name before and after the alternative.
type Pattern = (Vec<String>, Vec<String>);

/// One attribute of wide data.
pub(super) struct Family<'f, 'a> {
    pattern: Pattern,
    /// Each alternative that has it, and its column.
    pub members: Vec<(usize, &'f Field<'a>)>,
    /// Whether one column is enough to show it.
    may_be_alone: bool,
}

impl<'a> Family<'_, 'a> {
    /// The column of an alternative, if it has the attribute.
    pub fn column(&self, alternative: usize) -> Option<&Field<'a>> {
        self.members.iter().find(|member| member.0 == alternative).map(|member| member.1)
    }

    /// The words that the names share.
    pub fn stem(&self) -> Vec<String> {
        let (before, after) = &self.pattern;
        [&before[..before.len() - usize::from(self.is_announced())], after].concat()
    }

    /// Whether a word such as `alt` stands before the alternative.
    fn is_announced(&self) -> bool {
        self.pattern.0.last().is_some_and(|word| ALTERNATIVE.has(word))
    }

    /// The tags of the columns that fit the pattern but are not members.
    pub fn strangers(&self, fields: &[&Field]) -> Vec<String> {
        let (before, after) = &self.pattern;
        let others = fields.iter().filter(|field| self.members.iter().all(|(_, own)| own.name != field.name));
        let tags = others.filter_map(|field| field.words.strip_prefix(&before[..])?.strip_suffix(&after[..]));
        tags.filter(|tag| tag.len() == 1).map(|tag| tag[0].clone()).collect()
    }
}

/// Each way in which `tag` stands in a name, and whether it stands there as whole words.
fn patterns(name: &[String], tag: &[String]) -> Vec<(Pattern, bool)> {
    let places = (0..name.len()).filter(|&at| !tag.is_empty() && name[at..].starts_with(tag));
    let mut found: Vec<_> =
        places.map(|at| ((name[..at].to_vec(), name[at + tag.len()..].to_vec()), true)).collect();
    let (name, tag) = (name.concat(), tag.concat());
    if found.is_empty() && tag.len() > 1 && tag.parse::<u64>().is_err() {
        found.extend(name.strip_suffix(&tag).map(|stem| ((vec![stem.to_owned()], Vec::new()), false)));
        found.extend(name.strip_prefix(&tag).map(|stem| ((Vec::new(), vec![stem.to_owned()]), false)));
    }
    found
}

/// Sorts columns into families, given what stands for each alternative in their names. No column is in two.
pub(super) fn families<'f, 'a>(fields: &[&'f Field<'a>], tags: &[Vec<String>]) -> Vec<Family<'f, 'a>> {
    let mut groups: BTreeMap<Pattern, Family> = BTreeMap::new();
    for (alternative, tag) in tags.iter().enumerate() {
        // A lone `q1` or `card` says too little about alternative 1 or `car`.
        let is_word = tag.concat().chars().filter(|letter| letter.is_alphabetic()).count() > 1;
        for &field in fields {
            for (pattern, is_whole) in patterns(&field.words, tag) {
                let new = Family { pattern, members: Vec::new(), may_be_alone: is_whole && is_word };
                let family = groups.entry(new.pattern.clone()).or_insert(new);
                if family.column(alternative).is_none() {
                    family.members.push((alternative, field));
                }
            }
        }
    }
    let mut all: Vec<_> = groups.into_values().collect();
    // `x1_2` is the first attribute of the second alternative, but `alt1_x2` is the reverse.
    all.sort_by_key(|family| {
        (!family.is_announced(), usize::MAX - family.members.len(), family.pattern.1.len())
    });
    let mut used = HashSet::new();
    let mut kept = Vec::new();
    for family in all {
        let is_free = family.members.iter().all(|(_, field)| !used.contains(field.name));
        let is_telling = family.may_be_alone || family.is_announced() || AVAILABLE.occur_in(&family.stem());
        if is_free && (family.members.len() > 1 || is_telling) {
            used.extend(family.members.iter().map(|(_, field)| field.name));
            kept.push(family);
        }
    }
    kept.sort_by_key(|family| fields.iter().position(|field| field.name == family.members[0].1.name));
    kept
}

/// What seems to stand for the alternatives in the names, in the order of the columns. About `count` are expected.
pub(super) fn tags(fields: &[&Field], count: usize) -> Vec<String> {
    // For each side of a name, the tags that go with each remainder.
    let mut sets: BTreeMap<(bool, &[String]), Vec<String>> = BTreeMap::new();
    for field in fields {
        for (front, back) in (1..field.words.len()).map(|at| field.words.split_at(at)) {
            sets.entry((true, front)).or_default().push(back.join("_"));
            sets.entry((false, back)).or_default().push(front.join("_"));
        }
    }
    let is_attribute = |tag: &String| tag.split('_').any(|word| ATTRIBUTE.has(word) || AVAILABLE.has(word));
    sets.retain(|_, set| set.len() > 1 && !set.iter().any(is_attribute));
    let support =
        |set: &[String]| sets.values().filter(|other| other.iter().all(|tag| set.contains(tag))).count();
    let is_near = |set: &[String]| set.len().abs_diff(count) <= 2;
    // Columns of availability often come in another order than the attributes.
    let rank = |&(&(is_last, rest), set): &(&(bool, &[String]), &Vec<String>)| {
        (support(set), set.len(), !AVAILABLE.occur_in(rest), is_last)
    };
    sets.iter().filter(|(_, set)| is_near(set)).max_by_key(rank).map_or(Vec::new(), |(_, set)| set.clone())
}
