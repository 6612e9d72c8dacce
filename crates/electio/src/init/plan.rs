//! What has been recognised in a table so far.

use std::collections::{BTreeMap, HashSet};

use super::LeftOut;
use super::field::{Field, Fields};
use super::names::{WEIGHT, is_identifier, words};
use crate::error::{Error, listing};
use crate::spec::{ALL, DataSpec, Expr, Operator};

/// Text with more values than this is free text or an id, and not a category.
const MOST_CATEGORIES: usize = 12;

/// Something that a coefficient could multiply.
pub(super) struct Candidate {
    pub name: String,
    /// Its values in the utility of each alternative that has it, or of [`ALL`].
    pub values: Vec<(String, Expr)>,
}

/// The layout, the candidates and the reasons for them.
#[derive(Default)]
pub(super) struct Plan {
    pub data: DataSpec,
    /// Whether the alternatives keep their identity from task to task.
    pub has_constants: bool,
    pub attributes: Vec<Candidate>,
    pub characteristics: Vec<Candidate>,
    pub assumptions: Vec<String>,
    pub left_out: Vec<LeftOut>,
}

impl Plan {
    pub fn assume(&mut self, sentence: impl Into<String>) {
        self.assumptions.push(sentence.into());
    }

    pub fn leave_out(&mut self, name: &str, reason: impl Into<String>) {
        self.left_out.push(LeftOut { name: name.to_owned(), reason: reason.into() });
    }

    pub fn leave_out_for(&mut self, name: &str, error: &Error) {
        let remedy = error.column_help().map(|help| format!("; {help}")).unwrap_or_default();
        self.leave_out(name, format!("{}{remedy}", error.message()));
    }

    pub fn set_person(&mut self, person: Option<&Field>) {
        self.data.person = person.map(|field| field.name.to_owned());
        self.assume(match person {
            Some(field) => format!("`{}` identifies people.", field.name),
            None => "Each task is from a different person.".to_owned(),
        });
    }

    /// The columns that describe the layout.
    pub fn roles(&self) -> Vec<&str> {
        let data = &self.data;
        let keys = [&data.choice, &data.person, &data.task, &data.alternative, &data.weight];
        keys.into_iter()
            .flatten()
            .map(String::as_str)
            .chain(data.available.iter().flat_map(Expr::names))
            .collect()
    }

    /// The columns that may explain the choice.
    pub fn unused<'f, 'a>(&self, fields: &'f Fields<'a>) -> Vec<&'f Field<'a>> {
        let mut taken = self.roles();
        taken.extend(self.data.variables.iter().flat_map(|(_, definition)| definition.names()));
        fields.that(|field| !taken.contains(&field.name))
    }

    /// Adds a column that serves all alternatives, unless it is of no use.
    pub fn add_column(&mut self, field: &Field, is_attribute: bool) {
        if field.levels.len() < 2 {
            self.leave_out(field.name, "it never varies");
        } else if is_identifier(&field.words) || field.is_counter() {
            self.leave_out(field.name, "it looks like an id");
        } else if !is_attribute && field.words.last().is_some_and(|word| WEIGHT.has(word)) {
            self.leave_out(
                field.name,
                "it may hold weights, which apply only if `weight` under [data] names it",
            );
        } else {
            for (name, mut values) in self.encode(&field.words, &[field]) {
                let list = if is_attribute { &mut self.attributes } else { &mut self.characteristics };
                list.push(Candidate { name, values: vec![(ALL.to_owned(), values.remove(0))] });
            }
        }
    }

    /// Columns of one kind as numbers: themselves, or an indicator of each category but the most frequent.
    pub fn encode(&mut self, stem: &[String], columns: &[&Field]) -> Vec<(String, Vec<Expr>)> {
        if !columns.iter().any(|field| field.is_text()) {
            return vec![(identifier(stem), columns.iter().map(|field| field.expression()).collect())];
        }
        let mut categories: BTreeMap<String, (usize, Expr)> = BTreeMap::new();
        for (field, level) in
            columns.iter().flat_map(|&field| field.levels.iter().map(move |level| (field, level)))
        {
            categories.entry(field.label(level).to_lowercase()).or_insert((0, field.literal(level))).0 +=
                level.count;
            if categories.len() > MOST_CATEGORIES {
                let reason = format!("it is text with more than {MOST_CATEGORIES} values");
                self.leave_out(&listing(columns.iter().map(|field| field.name)), reason);
                return Vec::new();
            }
        }
        let base = categories.iter().max_by_key(|(_, (count, _))| *count).map(|(label, _)| label.clone());
        let indicator = |(label, (_, value)): (String, (usize, Expr))| {
            let test = |field: &&Field| Expr::binary(Operator::Equal, field.expression(), value.clone());
            (identifier(&[stem, &words(&label)].concat()), columns.iter().map(test).collect())
        };
        categories.into_iter().filter(|(label, _)| Some(label) != base.as_ref()).map(indicator).collect()
    }

    /// Gives each candidate a name of its own.
    pub fn tell_names_apart(&mut self) {
        let mut taken = HashSet::new();
        for candidate in self.attributes.iter_mut().chain(&mut self.characteristics) {
            candidate.name = unique(&candidate.name, &mut taken);
        }
    }
}

/// Words as one name that needs no quotes.
pub(super) fn identifier(words: &[String]) -> String {
    let mut name = String::new();
    for word in words {
        let is_joined =
            name.is_empty() || (word.starts_with(char::is_numeric) && !name.ends_with(char::is_numeric));
        name += &format!("{}{word}", if is_joined { "" } else { "_" });
    }
    if name.is_empty() { "value".to_owned() } else { name }
}

/// `name`, with a number if it is taken.
pub(super) fn unique(name: &str, taken: &mut HashSet<String>) -> String {
    let mut forms = (1..).map(|count| if count == 1 { name.to_owned() } else { format!("{name}_{count}") });
    forms.find(|form| taken.insert(form.clone())).unwrap_or_default()
}
