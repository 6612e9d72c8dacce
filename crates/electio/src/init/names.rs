//! What the name of a column suggests.

/// The words of a name in lower case: `TT1`, `ic.gc` and `opCost` each have two.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut last = ' ';
    for letter in name.chars() {
        let is_new = !last.is_alphanumeric()
            || last.is_numeric() != letter.is_numeric()
            || (last.is_lowercase() && letter.is_uppercase());
        match words.last_mut() {
            _ if !letter.is_alphanumeric() => {}
            Some(word) if !is_new => word.extend(letter.to_lowercase()),
            _ => words.push(letter.to_lowercase().collect()),
        }
        last = letter;
    }
    // `01` and `1` number the same alternative.
    let plain = |word: String| word.parse::<u64>().map_or(word, |number| number.to_string());
    words.into_iter().map(plain).collect()
}

/// A list of words, separated by spaces.
#[derive(Clone, Copy)]
pub(super) struct Words(&'static str);

pub(super) const CHOICE: Words = Words("choice chosen choix wahl keuze scelta eleccion escolha");
pub(super) const OUTCOME: Words =
    Words("chose choose selected selection picked decision response answer outcome depvar y");
pub(super) const PERSON: Words =
    Words("person pers respondent resp individual indiv ind subject subj participant personne pid rid uid");
pub(super) const UNIT: Words =
    Words("id response user customer consumer panel panelist patient household hh");
pub(super) const TASK: Words =
    Words("task chid obs observation case set situation scenario question ques card trial block cs gid str");
pub(super) const ALTERNATIVE: Words = Words("alt alts altern alternative option opt concept profile mode");
pub(super) const AVAILABLE: Words = Words("av avl avail available availability");
pub(super) const WEIGHT: Words = Words("weight weights wt wgt");
pub(super) const ATTRIBUTE: Words = Words("time tt cost co tc price fare distance dist wait headway");
const COUNTER: Words = Words("id idx index no nr num number code");

impl Words {
    /// Whether `word` is listed.
    pub fn has(self, word: &str) -> bool {
        self.0.split(' ').any(|listed| listed == word)
    }

    /// Whether any of a name's words is listed.
    pub fn occur_in(self, name: &[String]) -> bool {
        name.iter().any(|word| self.has(word))
    }

    /// Whether a name is a listed word, alone or as in `person_id`, `respnr` and `idcase`.
    pub fn make(self, name: &[String]) -> bool {
        let name = name.concat();
        let is_counter = |rest: &str| rest.is_empty() || COUNTER.has(rest);
        self.0
            .split(' ')
            .filter_map(|word| name.strip_prefix(word).or(name.strip_suffix(word)))
            .any(is_counter)
    }
}

/// Whether a name is that of a label for rows, tasks or people, and so measures nothing.
pub(super) fn is_identifier(name: &[String]) -> bool {
    name.iter().any(|word| matches!(word.as_str(), "id" | "unnamed" | "index"))
        || PERSON.make(name)
        || TASK.make(name)
}
