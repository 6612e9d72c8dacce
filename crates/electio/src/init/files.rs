//! The text of the model file and of the search file.

use std::collections::HashSet;

use toml_writer::ToTomlKey;

use super::characteristics::Characteristic;
use super::families::is_position;
use super::names::{Burden, identifier, unique};
use super::trial::{CLEAR_T, Trial, t_ratio};
use crate::spec::{ALL, AttributeSpec, InlineTable, Sign, TomlWriter};

fn opening(title: &str, trial: &Trial) -> TomlWriter {
    let (mut out, reading) = (TomlWriter::default(), &trial.reading);
    out.comment(title);
    out.comment("`electio init` wrote this file. Check what it assumed:");
    reading
        .doubts
        .iter()
        .chain(&reading.assumptions)
        .for_each(|sentence| out.comment(&format!("- {sentence}")));
    reading.data.write(&mut out);
    out
}

pub(super) fn model(trial: &Trial) -> String {
    let (mut out, spec) =
        (opening("A first model, for `electio estimate` and `electio compare`.", trial), &trial.spec);
    out.header("[attributes]");
    out.comment("One without `levels` is an amount. distribution = \"normal\" lets it vary between people.");
    spec.attributes.iter().for_each(|attribute| attribute.write(&mut out));
    out.header("[utility]");
    out.comment(
        "Further terms of each alternative, such as b_income * income. Declare their coefficients below.",
    );
    spec.utilities.iter().for_each(|(name, utility)| out.expression(name, utility));
    out.header("[coefficients]");
    spec.coefficients.iter().for_each(|coefficient| out.set(&coefficient.name, InlineTable::default()));
    out.header("[model]");
    out.comment("For regret: rrm, mu-rrm, p-rrm or g-rrm.");
    out.set("rule", "rum");
    out.finish()
}

pub(super) fn search(trial: &Trial, characteristics: &[Characteristic]) -> String {
    let mut out = opening("A search for a specification, for `electio search`.", trial);
    out.header("[search]");
    out.comment("The share of people held out to judge predictions.");
    out.set("validation", 0.2);
    out.comment("Add \"mu-rrm\" to try regret too.");
    out.set("rules", vec!["rum"]);
    let all: Vec<&AttributeSpec> = trial.spec.attributes.iter().chain(&trial.overlapping).collect();
    // More of a time can be welcome, as with a warranty.
    let is_negative = |own: &AttributeSpec| match trial.reading.burden(own) {
        Some(Burden::Time) => t_ratio(&trial.fit, own) < CLEAR_T,
        other => other.is_some(),
    };
    // Part-worths need the price, and in a conjoint study every attribute. Other amounts are candidates, which may take any shape.
    let has_levels = all.iter().any(|own| !own.levels.is_empty());
    let is_unlabelled = trial.sample.alternatives().iter().filter(|name| is_position(name)).count() > 1;
    let (whole, amounts): (Vec<&AttributeSpec>, Vec<_>) =
        all.iter().partition(|own| !own.levels.is_empty() || (has_levels && (own.is_price || is_unlabelled)));
    out.section("attributes");
    for mut attribute in whole.into_iter().cloned() {
        attribute.coefficient.sign = is_negative(&attribute).then_some(Sign::Negative);
        attribute.write(&mut out);
    }
    for attribute in amounts {
        out.header(&format!("[candidates.{}]", attribute.name().to_toml_key()));
        match &attribute.values[..] {
            [(key, shared)] if key == ALL => out.set("values", shared),
            each => out.set(
                "values",
                each.iter().fold(InlineTable::default(), |table, (key, own)| table.with(key, Some(own))),
            ),
        }
        out.optional("sign", is_negative(attribute).then_some("negative"));
    }
    let mut taken: HashSet<String> =
        all.iter().map(|own| own.name()).chain(["constants"]).map(str::to_owned).collect();
    let mut text = out.finish();
    for Characteristic { field, categories, objection } in characteristics {
        let mut out = TomlWriter::default();
        out.header(&format!("[candidates.{}]", unique(&identifier(&field.words), &mut taken).to_toml_key()));
        out.set("values", field.expression());
        out.optional("transforms", categories.filter(|&count| count > 2).map(|_| ["levels"]));
        let (entry, mut aside) = (out.finish(), TomlWriter::default());
        let reason = objection.as_ref().map(|reason| format!("Left out: {reason}."));
        reason.iter().map(String::as_str).chain(entry.lines()).for_each(|line| aside.comment(line));
        text += &format!("\n{}", if reason.is_some() { aside.finish() } else { entry });
    }
    text
}
