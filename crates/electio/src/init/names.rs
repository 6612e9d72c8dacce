//! What the name of a column suggests.

use std::collections::HashSet;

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

/// Words as one name that needs no quotes.
pub(super) fn identifier(words: &[String]) -> String {
    let spaced =
        |word: &String| if word.starts_with(char::is_numeric) { word.clone() } else { format!("_{word}") };
    let name = words.iter().map(spaced).collect::<String>();
    if name.is_empty() { "value".to_owned() } else { name.trim_start_matches('_').to_owned() }
}

/// `name`, with a number if it is taken.
pub(super) fn unique(name: &str, taken: &mut HashSet<String>) -> String {
    let mut forms = (1..).map(|count| if count == 1 { name.to_owned() } else { format!("{name}_{count}") });
    forms.find(|form| taken.insert(form.clone())).unwrap_or_default()
}

/// A list of words, separated by spaces.
#[derive(Clone, Copy)]
pub(super) struct Words(pub &'static str);

pub(super) const CHOICE: Words = Words("choice chosen chose depvar choix wahl keuze scelta eleccion escolha");
pub(super) const ANSWER: Words =
    Words("choose selected selection pick decision response answer outcome y ch vote best most first rank");
/// Later answers of a ranking, in order, and then the worst.
pub(super) const LATER: [Words; 4] =
    [Words("second 2"), Words("third 3"), Words("fourth 4"), Words("worst least last")];
pub(super) const PERSON: Words =
    Words("person pers respondent resp individual indiv ind subject subj participant personne pid rid uid");
pub(super) const UNIT: Words =
    Words("id response user customer consumer panel panelist patient household hh hid");
pub(super) const PERSONAL: Words = Words("age sex gender male female");
pub(super) const TASK: Words =
    Words("task chid obs observation case set situation scenario question ques card trial block cs gid str");
pub(super) const ALTERNATIVE: Words = Words("alt alts altern alternative option opt concept profile mode");
pub(super) const NONE: Words = Words("none neither no optout out outside nothing");
pub(super) const AVAILABLE: Words = Words("av avl avail available unavail");
pub(super) const WEIGHT: Words = Words("weight weights wt wgt");
pub(super) const PLACE: Words = Words("zone taz zip postcode origin dest destination code");
pub(super) const REPORT: Words =
    Words("attitude reported actual certainty satisfaction pred predicted fitted");
/// Attributes that may as well be what a person or an earlier model made of the choice.
pub(super) const JUDGED: Words = Words("weight wt rating score prob");
pub(super) const ITEM: Words = Words("q item");
pub(super) const COUNT: Words = Words("n nb num numb number size change transfers rooms cars children years");
pub(super) const DISTANCE: Words = Words("dist km miles");
const COST: Words = Words("cost price fare fee toll tc invc prix preis kosten prijs precio");
const TIME: Words = Words("time tt ivtt ovtt ivt ovt invt ttme dur duration wait headway delay zeit tijd");
const NO_BURDEN: Words =
    Words("dep departure arr arrival start day stay life survival battery saving saved free");
const COUNTER: Words = Words("id idx index no nr num number code");
const SYNONYMS: [Words; 4] = [
    Words("pt transit publictransport"),
    Words("car auto drive"),
    Words("bike bicycle cycle"),
    Words("rail train"),
];

impl Words {
    /// Whether `word` is listed.
    pub fn has(self, word: &str) -> bool {
        self.0.split(' ').any(|listed| listed == word)
    }

    /// Whether any of a name's words is listed. A longer one may be part of a word, as in `totcost`.
    pub fn occur_in(self, name: &[String]) -> bool {
        let is_part = |word: &str, of: &str| {
            (word.len() > 3 || word == "num") && (of.starts_with(word) || of.ends_with(word))
        };
        name.iter().any(|own| self.0.split(' ').any(|word| word == own || is_part(word, own)))
    }

    /// Whether a name is a listed word, alone or as in `person_id`, `respnr` and `idcase`.
    pub fn make(self, name: &[String]) -> bool {
        let name = name.concat();
        let mut rests =
            self.0.split(' ').filter_map(|word| name.strip_prefix(word).or(name.strip_suffix(word)));
        rests.any(|rest| rest.is_empty() || COUNTER.has(rest))
    }
}

/// What people want less of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Burden {
    Cost,
    Time,
}

pub(super) fn burden(name: &[String]) -> Option<Burden> {
    let cost = (COST.occur_in(name) || name == ["co"] || name == ["gc"]).then_some(Burden::Cost);
    cost.or(TIME.occur_in(name).then_some(Burden::Time)).filter(|_| !NO_BURDEN.occur_in(name))
}

/// Whether a name is that of a label for rows, alternatives, tasks or people, and so measures nothing.
pub(super) fn is_identifier(name: &[String]) -> bool {
    name.iter().any(|word| Words("id unnamed index rownames").has(word))
        || [PERSON, UNIT, TASK, Words("alt alternative choiceid")].iter().any(|words| words.make(name))
}

/// Whether `word` is another word for an alternative, as `driving` and `auto` are for `drive`.
pub(super) fn is_variant(word: &str, tag: &str) -> bool {
    let is_form = |of: &str| word == of || word.strip_suffix("ing") == Some(of.trim_end_matches('e'));
    is_form(tag) || SYNONYMS.iter().any(|same| same.has(tag) && same.0.split(' ').any(is_form))
}
