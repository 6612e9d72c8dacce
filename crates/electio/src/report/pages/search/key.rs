//! What the notation of a search's specifications means.

use crate::search::SearchResult;

/// The sign by which a notation is known, an example of it, and its meaning.
const NOTATION: [(&str, &str, &str); 12] = [
    (
        "[",
        "x[bus+rail]",
        "one coefficient for these alternatives alone; without brackets, one for all that have x",
    ),
    ("..", "x(30..60)", "the slope of x between these values; a missing end is open"),
    ("|", "x(north|east)", "levels of x that share a coefficient"),
    ("+)", "x(2+)", "x is 2 or more"),
    ("(", "log(x), x(3)", "a transform of x; one level of x"),
    ("/", "x/income", "x divided by income"),
    (":", "x:income", "income shifts the coefficient of x"),
    ("~", "x~normal", "a random coefficient, and its distribution"),
    ("*", "x~normal*", "a random coefficient that is correlated with the others marked so"),
    ("nest[", "nest[bus+rail]", "a nest"),
    ("error[", "error[bus+rail]", "an error component"),
    ("classes[", "classes[rum+rrm]", "latent classes, and the rule of each"),
];

/// The notations that the report uses, in its tables or its figures.
pub(super) fn notation(search: &SearchResult) -> Vec<(&'static str, String)> {
    let models = || search.members().map(|member| &member.scored).chain(&search.history);
    let is_used = |sign: &str| models().any(|model| model.number > 0 && model.specification.contains(sign));
    let used = NOTATION.into_iter().filter(|(sign, ..)| is_used(sign));
    used.map(|(_, example, meaning)| (example, meaning.to_owned())).collect()
}
