//! Numbers that are written with a unit, such as `40%`, `$2.50`, `2,50 €` and `15 min`.

use super::decimal::Convention;
use super::number::Mark;

const SYMBOLS: &str = "%$€£¥₹₩";

/// The words without the unit that they all have, and the convention to read them with.
pub(super) fn strip<'a>(
    mut words: impl Iterator<Item = &'a String>,
    convention: Convention,
) -> Option<(Vec<String>, Convention)> {
    let (first, unit) = split(words.next()?)?;
    let others = words.map(|word| split(word).filter(|(_, own)| *own == unit).map(|(amount, _)| amount));
    let amounts: Vec<String> = [Some(first)].into_iter().chain(others).collect::<Option<_>>()?;
    // Such cells were typed for people, so `1.200 €` may stand among numbers that a program wrote with points.
    // But whoever writes `$1,200` there means thousands.
    let could_be_grouped = |amount: &String| amount.rsplit_once('.').is_some_and(|(_, end)| end.len() == 3);
    let is_english = matches!(unit, ["$" | "£", ""]) && !amounts.iter().any(could_be_grouped);
    let convention = match convention {
        Convention::Likely(Mark::Point) if is_english => Convention::Stated(Mark::Point),
        Convention::Likely(Mark::Point) => Convention::Tentative(Mark::Point),
        other => other,
    };
    Some((amounts, convention))
}

/// A cell's signed amount, and what stands before and after it: a symbol, or else a word behind a space.
fn split(cell: &str) -> Option<(String, [&str; 2])> {
    let (sign, unsigned) = cell.strip_prefix('-').map_or(("", cell), |rest| ("-", rest));
    let rest = unsigned.trim_start_matches(|letter| SYMBOLS.contains(letter));
    let (amount, after) = rest.split_at(rest.rfind(|letter: char| letter.is_ascii_digit())? + 1);
    let unit = [&unsigned[..unsigned.len() - rest.len()], after.trim_start()];
    let is_word = after.starts_with(char::is_whitespace) && unit[1].chars().all(char::is_alphabetic);
    let is_unit = unit != ["", ""] && (is_word || SYMBOLS.contains(unit[1]));
    is_unit.then(|| (format!("{sign}{}", amount.trim_start()), unit))
}
