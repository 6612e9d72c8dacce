//! Names, numbers and strings that mean the same in Python and R, whatever a user's text holds.

use std::collections::HashSet;

/// The words of the two languages, and those that the scripts use outside their preludes.
const RESERVED: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield print \
    function repeat next TRUE FALSE NULL Inf NaN NA NA_integer_ NA_real_ NA_character_ NA_complex_ T F pi abs rbind \
    DATA DECIMAL DRAWS WEIGHT_UNIT P V availability alternatives available biogeme choice choice_number classes kept \
    lcpars likelihood log_likelihood membership model nest_structure nests person person_id pi_values position \
    probability randcoeff results root unnested functionality settings table task weight database draws apollo_beta \
    apollo_control apollo_draws apollo_fixed apollo_inputs apollo_probabilities apollo_randCoeff apollo_lcPars";

const LONGEST_NAME: usize = 60;

/// The identifiers in use.
pub(super) struct Names(HashSet<String>);

impl Names {
    /// Identifiers that differ from every word in the code of `preludes`.
    pub fn avoiding(preludes: &[&str]) -> Self {
        let lines = preludes.iter().flat_map(|prelude| prelude.lines());
        let code = lines.filter(|line| !line.trim_start().starts_with('#')).chain([RESERVED]);
        Self(code.flat_map(words).map(str::to_owned).collect())
    }

    /// A new identifier that resembles `name`.
    pub fn fresh(&mut self, name: &str) -> String {
        let mut stem = words(name).collect::<Vec<_>>().join("_");
        if !stem.starts_with(|first: char| first.is_ascii_alphabetic()) {
            stem.insert(0, 'x');
        }
        stem.truncate(LONGEST_NAME);
        let mut forms =
            [stem.clone(), format!("{stem}_")].into_iter().chain((2..).map(|n| format!("{stem}_{n}")));
        forms.find(|form| self.0.insert(form.clone())).unwrap_or_default()
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// A string literal in ASCII.
pub(super) fn quoted(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        '\t' => "\\t".to_owned(),
        ' '..='~' => character.to_string(),
        _ => format!("\\U{:08x}", character as u32),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// A finite number in full.
pub(super) fn number(value: f64) -> String {
    format!("{value:?}")
}

/// The same, fit to stand beside an operator.
pub(super) fn operand(value: f64) -> String {
    if value.is_sign_negative() { format!("({value:?})") } else { number(value) }
}

/// A sum; 0 if there are no terms.
pub(super) fn sum(terms: impl IntoIterator<Item = String>) -> String {
    Some(joined(terms, " + ")).filter(|sum| !sum.is_empty()).unwrap_or_else(|| "0".to_owned())
}

pub(super) fn joined(items: impl IntoIterator<Item = impl AsRef<str>>, separator: &str) -> String {
    items.into_iter().map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(separator)
}

/// Lines of code, each indented and ended.
pub(super) fn block(indent: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let indented = |line: &str| format!("{indent}{}\n", line.replace('\n', &format!("\n{indent}")));
    lines.into_iter().map(|line| indented(line.as_ref())).collect()
}
