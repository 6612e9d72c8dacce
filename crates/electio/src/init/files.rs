//! The text of the model file and of the search file.

use super::plan::{Candidate, Plan};
use crate::spec::{ALL, Expr, InlineTable, Spec, TomlWriter};

fn opening(title: &str, plan: &Plan) -> TomlWriter {
    let mut out = TomlWriter::default();
    out.comment(title);
    out.comment("`electio init` wrote this file. Check what it assumed:");
    plan.assumptions.iter().for_each(|sentence| out.comment(&format!("- {sentence}")));
    plan.left_out.iter().for_each(|column| out.comment(&format!("- Left out {column}.")));
    plan.data.write(&mut out);
    out
}

pub(super) fn model(plan: &Plan, spec: &Spec) -> String {
    let mut out = opening("A first model, for `electio estimate` and `electio compare`.", plan);
    out.header("[utility]");
    out.comment("A line for each alternative; `all` is added to every one.");
    if let Some(Candidate { name, values }) = plan.characteristics.first() {
        let term = Expr::name(format!("b_{name}")).times(values[0].1.clone());
        out.comment(&format!("A characteristic, as in {term}, goes in some alternatives but not in all."));
    }
    spec.utilities.iter().for_each(|(name, utility)| out.expression(name, utility));
    out.header("[coefficients]");
    out.comment("Declare each one. { distribution = \"normal\" } lets it vary between people.");
    spec.coefficients.iter().for_each(|coefficient| out.set(&coefficient.name, InlineTable::default()));
    out.header("[model]");
    out.comment("For regret: rrm, mu-rrm, p-rrm or g-rrm.");
    out.set("rule", "rum");
    out.finish()
}

pub(super) fn search(plan: &Plan) -> String {
    let mut out = opening("A search for a specification, for `electio search`.", plan);
    out.header("[search]");
    out.comment("The share of people held out to judge predictions.");
    out.set("validation", 0.2);
    out.comment("Add \"mu-rrm\" to try regret too.");
    out.set("rules", vec!["rum"]);
    for (index, Candidate { name, values }) in plan.attributes.iter().chain(&plan.characteristics).enumerate()
    {
        out.header(&format!("[candidates.{}]", toml_writer::ToTomlKey::to_toml_key(name.as_str())));
        if index == plan.attributes.len() {
            out.comment("From here on, characteristics. Delete those that should not explain the choice.");
            out.comment(
                "Numbers count as amounts; for a category that is coded as a number, write \"x == 2\".",
            );
        } else if index == 0 {
            out.comment(
                "Attributes. Add what you know: sign = \"negative\" for a price, or required = true.",
            );
        }
        match &values[..] {
            [(key, shared)] if key == ALL => out.set("values", shared),
            _ => {
                let add = |table: InlineTable, (name, value): &(String, _)| table.with(name, Some(value));
                out.set("values", values.iter().fold(InlineTable::default(), add));
            }
        }
    }
    out.finish()
}
