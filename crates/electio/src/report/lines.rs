//! How wide text will be, and breaking it into lines. No font is at hand, so widths are estimates, in widths of a digit.

use unicode_width::UnicodeWidthChar;

/// The width of a character.
pub(super) type Measure = fn(char) -> f64;

/// Where a name that is too long for a line is best broken.
const JOINTS: [char; 7] = ['_', '.', ',', '/', ':', '-', '+'];

/// The measure of ordinary fonts.
pub(super) fn proportional(character: char) -> f64 {
    match character {
        _ if "fijlrt .,:;'|!()[]".contains(character) => 0.7,
        _ if "mwMW%@".contains(character) => 1.7,
        _ if character.is_uppercase() || "+=<>−±→~&#".contains(character) => 1.45,
        _ => character.width().unwrap_or(1) as f64,
    }
}

pub(super) fn width(text: &str, measure: Measure) -> f64 {
    text.chars().map(measure).sum()
}

pub(super) fn widest_word(text: &str, measure: Measure) -> f64 {
    text.split(' ').map(|word| width(word, measure)).fold(0.0, f64::max)
}

/// The whole text in lines of at most this width. They end at spaces, or else at joints, or else anywhere.
pub(super) fn wrapped(text: &str, most: f64, measure: Measure) -> Vec<String> {
    // Sums in another order may differ in their last digit.
    let fits = |used: f64, part: &str| used + width(part.trim_end(), measure) <= most + 1e-6;
    let parts = text
        .split_inclusive(' ')
        .flat_map(|word| word.split_inclusive(if fits(0.0, word) { &[][..] } else { &JOINTS }))
        .flat_map(|part| {
            let is_too_long = !fits(0.0, part);
            part.split_inclusive(move |_| is_too_long)
        });
    let (mut lines, mut line, mut used) = (Vec::new(), String::new(), 0.0);
    for part in parts {
        if used > 0.0 && !fits(used, part) {
            lines.push(line.trim().to_owned());
            (line, used) = (String::new(), 0.0);
        }
        line += part;
        used += width(part, measure);
    }
    lines.push(line.trim().to_owned());
    lines
}

#[cfg(test)]
mod tests {
    use super::wrapped;

    #[test]
    fn lines_end_at_the_best_place_and_lose_nothing() {
        let lines = |text| wrapped(text, 8.0, |_| 1.0);
        assert_eq!(lines("cost of a_b.c"), ["cost of", "a_b.c"]);
        assert_eq!(lines("b_time_train.sd"), ["b_time_", "train.sd"]);
        assert_eq!(lines("abcdefghij"), ["abcdefgh", "ij"]);
        assert_eq!(lines(""), [""]);
    }
}
