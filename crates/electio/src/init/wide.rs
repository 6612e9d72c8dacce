//! Recognises data with one row for each task.

use super::families::{Family, families, tags};
use super::field::{Field, Fields, Groups, Level, question};
use super::names::{AVAILABLE, words};
use super::plan::{Candidate, Plan};
use super::{InitOptions, roles};
use crate::design::refuse_mistyped;
use crate::error::{Error, Result, listing};
use crate::limits;
use crate::spec::expression::Code;
use crate::spec::{ALL, AlternativeSpec, Cell, Expr, Operator};

/// An alternative that would be chosen this often where a column is 0, but never is, is unavailable there.
const CONVINCING_CHOICES: usize = 20;

/// What stands for an alternative in the model, in the names of columns, and in the column of choices.
struct Alternative {
    name: String,
    tag: Vec<String>,
    code: String,
}

impl Alternative {
    fn new(name: &str, code: &str) -> Self {
        Self { name: name.to_owned(), tag: words(name), code: code.to_owned() }
    }

    fn is(&self, choice: &Field, row: usize) -> bool {
        Code::new(&self.code).matches(&Cell::of(choice.column, row))
    }

    /// The rows on which it is chosen.
    fn rows(&self, choice: &Field) -> Vec<usize> {
        let level = choice.levels.iter().position(|level| self.is(choice, level.first_row));
        (0..choice.codes.len()).filter(|&row| Some(choice.codes[row] as usize) == level).collect()
    }
}

/// Fills in the plan.
pub(super) fn describe(
    plan: &mut Plan,
    fields: &Fields,
    choice: &Field,
    options: &InitOptions,
) -> Result<()> {
    limits::ALTERNATIVES.check(choice.levels.len())?;
    let columns = plan.unused(fields);
    let alternatives = match &options.alternatives[..] {
        [] => alternatives(choice, &columns)?,
        given => given.iter().map(|(name, code)| Alternative::new(name, code)).collect(),
    };
    let families = find_families(&columns, &alternatives);
    if families.iter().all(|family| family.members.len() < 2) && choice.is_mostly_binary() && !options.wide {
        let text = format!(
            "which column of {} numbers the tasks? None has one chosen row for each value",
            fields.table.source()
        );
        return Err(question(text, "--task COLUMN, or --wide if each row is a whole task", &[]));
    }
    plan.assume("The data are wide, with a row for each task.");
    let person = roles::person(fields, &Groups::single(fields.table.rows()), &plan.roles(), options)?;
    plan.set_person(person);
    list(plan, &alternatives);
    drop_other_choices(plan, choice, &alternatives);

    let chosen: Vec<_> = alternatives.iter().map(|alternative| alternative.rows(choice)).collect();
    let (flags, attributes): (Vec<_>, Vec<_>) =
        families.iter().partition(|family| is_availability(family, &chosen));
    set_availability(plan, &flags, &attributes, &chosen);
    let bare = (0..alternatives.len()).filter(|&a| attributes.iter().all(|own| own.column(a).is_none()));
    for alternative in bare.filter(|_| !attributes.is_empty()) {
        plan.assume(format!(
            "`{}` has no attributes, like an opt-out; if it means no answer, list the others with --alternatives.",
            alternatives[alternative].name
        ));
    }
    if attributes.is_empty() {
        plan.assume(
            "No column is an attribute: their names would hold the alternative, as `time_bus` or `time1` do.",
        );
    }
    attributes.iter().for_each(|family| add_attribute(plan, family));
    let is_member =
        |field: &Field| families.iter().flat_map(|family| &family.members).any(|m| m.1.name == field.name);
    for field in plan.unused(fields).into_iter().filter(|field| !is_member(field)) {
        plan.add_column(field, false);
    }
    Ok(())
}

fn find_families<'f, 'a>(columns: &[&'f Field<'a>], alternatives: &[Alternative]) -> Vec<Family<'f, 'a>> {
    families(columns, &alternatives.iter().map(|alternative| alternative.tag.clone()).collect::<Vec<_>>())
}

/// The alternatives, if the choices show which columns belong to each.
fn alternatives(choice: &Field, columns: &[&Field]) -> Result<Vec<Alternative>> {
    let mut levels: Vec<&Level> = choice.levels.iter().collect();
    levels.sort_by(|a, b| {
        choice.number(a).total_cmp(&choice.number(b)).then(choice.label(a).cmp(&choice.label(b)))
    });
    let labels: Vec<String> = levels.iter().map(|level| choice.label(level)).collect();
    refuse_mistyped(&labels, &format!(" in column `{}`", choice.name), "list them with --alternatives")?;
    let as_labelled = |level: &&Level| Alternative::new(&choice.label(level), &choice.label(level));
    let mut labelled: Vec<_> = levels.iter().map(as_labelled).collect();
    // `Option A` and `Option B` go with `price_a` and `price_b`.
    let mut shared = labelled.first().map_or(Vec::new(), |first| first.tag.clone());
    shared.retain(|word| {
        labelled.iter().filter(|alternative| alternative.tag.contains(word)).count() + 1
            >= labelled.len().max(3)
    });
    labelled.iter_mut().for_each(|alternative| alternative.tag.retain(|word| !shared.contains(word)));
    let tagged = |tag: &dyn Fn(f64) -> String| -> Vec<Alternative> {
        levels
            .iter()
            .map(|level| Alternative { tag: words(&tag(choice.number(level))), ..as_labelled(level) })
            .collect()
    };
    let letter = |number: f64| {
        ('a'..='z').zip(1..).find(|&(_, code)| f64::from(code) == number).map(|(letter, _)| letter)
    };
    let (numbered, lettered) = (tagged(&|x| x.to_string()), tagged(&|x| letter(x).into_iter().collect()));

    let tags = tags(columns, levels.len());
    let coverage = |families: &[Family]| {
        families.iter().map(|family| family.members.len()).filter(|&size| size > 1).sum()
    };
    let by_tags: usize = coverage(&families(columns, &tags.iter().map(|tag| words(tag)).collect::<Vec<_>>()));
    for mut alternatives in [labelled, numbered, lettered] {
        let mut families = find_families(columns, &alternatives);
        families.retain(|family| family.members.len() > 1);
        let has_columns = |a: usize| families.iter().any(|family| family.column(a).is_some());
        let strangers: Vec<_> = families.iter().map(|family| family.strangers(columns)).collect();
        let Some(first) = strangers.first() else { continue };
        let unchosen: Vec<_> =
            first.iter().filter(|tag| strangers.iter().all(|tags| tags.contains(tag))).collect();
        // Codes 0, 1, 2 match columns for 1, 2, 3 only by accident, and so do 1, 2, 3 a few survey questions.
        let is_accident = !choice.is_text() && 2 * coverage(&families) <= by_tags;
        if !is_accident && (unchosen.is_empty() || (0..alternatives.len()).all(has_columns)) {
            alternatives.extend(
                unchosen.into_iter().filter(|_| families.len() > 1).map(|tag| Alternative::new(tag, tag)),
            );
            return Ok(alternatives);
        }
    }
    if tags.is_empty() {
        Ok(levels.iter().map(as_labelled).collect())
    } else {
        Err(ask_for_codes(choice, levels, &tags))
    }
}

/// A wrong match would give wrong estimates that look right, so the likeliest one is only offered.
fn ask_for_codes(choice: &Field, mut levels: Vec<&Level>, tags: &[String]) -> Error {
    let counts =
        listing(levels.iter().map(|level| format!("{} ({} times)", choice.label(level), level.count)));
    while levels.len() > tags.len() {
        levels.remove((0..levels.len()).min_by_key(|&index| levels[index].count).unwrap_or(0));
    }
    let code = |index: usize| levels.get(index).map_or("CODE".to_owned(), |level| choice.label(level));
    let pairs: Vec<_> =
        tags.iter().enumerate().map(|(index, tag)| format!("{tag}={}", code(index))).collect();
    let pairs = pairs.join(",");
    let is_plain = pairs.chars().all(|letter| letter.is_alphanumeric() || "_=,.-".contains(letter));
    let quote = if is_plain { "" } else { "\"" };
    Error::input(format!(
        "which code stands for which alternative? The columns are named for {}, and `{}` holds {counts}",
        listing(tags),
        choice.name
    ))
    .with_help(format!(
        "if the codes follow the order of the columns, pass --alternatives {quote}{pairs}{quote}\n        \
         Rows with other codes are dropped; an alternative without columns can be listed too"
    ))
}

fn list(plan: &mut Plan, alternatives: &[Alternative]) {
    let mut described = Vec::new();
    for Alternative { name, code, .. } in alternatives {
        let name = if name.eq_ignore_ascii_case(ALL) { format!("{name}_") } else { name.clone() };
        let code = (*code != name).then(|| code.clone());
        described.push(code.as_ref().map_or(name.clone(), |code| format!("{name} (code {code})")));
        plan.data.alternatives.push(AlternativeSpec { is_opt_out: false, name, code, available: None });
    }
    plan.has_constants = true;
    plan.assume(format!("The alternatives are {}.", listing(described)));
}

/// Leaves out the rows whose choice is missing or is no alternative.
fn drop_other_choices(plan: &mut Plan, choice: &Field, alternatives: &[Alternative]) {
    let is_listed =
        |level: &&Level| alternatives.iter().any(|alternative| alternative.is(choice, level.first_row));
    let (listed, others): (Vec<_>, Vec<_>) = choice.levels.iter().partition(is_listed);
    let mut conditions = Vec::from_iter(choice.has_gaps().then(|| choice.is_present()));
    if !others.is_empty() {
        let codes = others.iter().map(|level| choice.literal(level)).collect();
        conditions.push(Expr::Not(Box::new(Expr::In(Box::new(choice.expression()), codes))));
    }
    if !conditions.is_empty() {
        let dropped = choice.codes.len() - listed.iter().map(|level| level.count).sum::<usize>();
        plan.assume(format!(
            "Rows that choose none of these are dropped: {dropped} of {}.",
            choice.codes.len()
        ));
        let all = plan.data.keep.take().into_iter().chain(conditions);
        plan.data.keep = all.reduce(|left, right| Expr::binary(Operator::And, left, right));
    }
}

/// Whether the columns say where alternatives are available: by their names, or because 0 rules a choice out.
fn is_availability(family: &Family, chosen: &[Vec<usize>]) -> bool {
    let rules_out = |&(alternative, field): &(usize, &Field)| {
        let (flags, chosen) = (field.column.numbers(), &chosen[alternative]);
        let zeros = flags.iter().filter(|&&flag| flag == 0.0).count();
        chosen.iter().all(|&row| flags[row] == 1.0)
            && (zeros == 0 || zeros * chosen.len() >= CONVINCING_CHOICES * (flags.len() - zeros))
    };
    family.members.iter().all(|(_, field)| field.is_binary() && !field.has_gaps())
        && (AVAILABLE.occur_in(&family.stem()) || family.members.iter().all(rules_out))
}

fn set_availability(plan: &mut Plan, flags: &[&Family], attributes: &[&Family], chosen: &[Vec<usize>]) {
    let mut described = Vec::new();
    for (index, alternative) in plan.data.alternatives.iter_mut().enumerate() {
        let flagged = flags.iter().filter_map(|family| family.column(index)).map(Field::expression);
        // Without a flag, an alternative is unavailable where all its attributes are empty and it is never chosen.
        let own = attributes.iter().filter_map(|family| family.column(index));
        let is_telling = |field: &Field| {
            field.has_gaps() && chosen[index].iter().all(|&row| !field.column.is_missing(row))
        };
        let present = own.clone().all(is_telling).then_some(own).into_iter().flatten().map(Field::is_present);
        alternative.available = (flagged.reduce(|a, b| Expr::binary(Operator::And, a, b)))
            .or_else(|| present.reduce(|a, b| Expr::binary(Operator::Or, a, b)));
        described
            .extend(alternative.available.as_ref().map(|rule| format!("{} by `{rule}`", alternative.name)));
    }
    plan.assume(match described[..] {
        [] => "Every alternative is always available.".to_owned(),
        _ => format!("Availability is given for {}.", listing(described)),
    });
}

fn add_attribute(plan: &mut Plan, family: &Family) {
    let columns: Vec<&Field> = family.members.iter().map(|(_, field)| *field).collect();
    let names: Vec<_> =
        family.members.iter().map(|&(index, _)| plan.data.alternatives[index].name.clone()).collect();
    for (name, values) in plan.encode(&family.stem(), &columns) {
        plan.attributes.push(Candidate { name, values: names.iter().cloned().zip(values).collect() });
    }
}
