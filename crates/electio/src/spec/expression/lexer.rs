//! Splits an expression into tokens.

use std::ops::Range;

use super::{ALTERNATIVE, Operator, TASK, as_number};
use crate::error::Error;

/// A mistake, and the bytes of the expression that hold it.
pub(crate) type SyntaxError = (Error, Range<usize>);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Number(f64),
    Text(String),
    Name(String),
    Operator(Operator),
    Not,
    In,
    /// One of `+ - ( ) [ ] ,`.
    Mark(char),
    End,
}

/// Spellings from other languages, and ours.
const FOREIGN: [(&str, &str); 8] = [
    ("**", "^"),
    ("<>", "!="),
    ("%in%", "in"),
    ("&", "and"),
    ("|", "or"),
    ("=", "=="),
    ("!", "not"),
    ("\u{d7}", "*"),
];

/// The tokens with their places, ending in [`Token::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<(Token, Range<usize>)>, SyntaxError> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let at = text.len() - rest.len();
        let (token, length) = token(rest, first).map_err(|error| (error, at..at + first.len_utf8()))?;
        tokens.push((token, at..at + length));
        rest = rest[length..].trim_start();
    }
    let end = text.trim_end().len();
    tokens.push((Token::End, end..end));
    Ok(tokens)
}

/// Whether `name` can be written without backticks.
pub(super) fn is_plain_name(name: &str) -> bool {
    starts_name(name) && name_length(name) == name.len() && matches!(word(name), Token::Name(_))
}

fn token(rest: &str, first: char) -> Result<(Token, usize), Error> {
    match first {
        '+' | '-' | '(' | ')' | '[' | ']' | ',' => Ok((Token::Mark(first), 1)),
        // The minus sign of a formula pasted from a paper.
        '\u{2212}' => Ok((Token::Mark('-'), first.len_utf8())),
        '"' | '\'' => quoted(rest, first).map(|(text, length)| (Token::Text(text), length)),
        '`' => quoted(rest, first).map(|(name, length)| (Token::Name(name), length)),
        '0'..='9' | '.' => number(rest),
        _ if starts_name(rest) => {
            let length = name_length(rest);
            Ok((word(&rest[..length]), length))
        }
        _ => operator(rest, first),
    }
}

fn operator(rest: &str, first: char) -> Result<(Token, usize), Error> {
    use Operator::{Divide, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, Multiply, NotEqual, Power};
    let ours = [Equal, NotEqual, LessOrEqual, GreaterOrEqual, Less, Greater, Multiply, Divide, Power]
        .into_iter()
        .find(|operator| rest.starts_with(operator.symbol()));
    let length = ours.map_or(0, |operator| operator.symbol().len());
    match (ours, FOREIGN.iter().find(|(theirs, _)| rest.starts_with(theirs) && theirs.len() > length)) {
        (_, Some((theirs, ours))) => {
            Err(Error::input(format!("`{theirs}` is not an operator")).with_help(format!("write `{ours}`")))
        }
        (Some(operator), None) => Ok((Token::Operator(operator), length)),
        (None, None) => Err(Error::input(format!("unexpected character {first:?}"))
            .with_help("text goes in straight quotes, and a name with unusual characters in `backticks`")),
    }
}

fn starts_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        || text.starts_with(ALTERNATIVE)
        || text.starts_with(TASK)
}

fn name_length(text: &str) -> usize {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '.');
        match rest.strip_prefix(ALTERNATIVE).or_else(|| rest.strip_prefix(TASK)) {
            Some(after) => rest = after,
            None => return text.len() - rest.len(),
        }
    }
}

fn word(word: &str) -> Token {
    match word.to_ascii_lowercase().as_str() {
        "and" => Token::Operator(Operator::And),
        "or" => Token::Operator(Operator::Or),
        "not" => Token::Not,
        "in" => Token::In,
        "true" => Token::Number(1.0),
        "false" => Token::Number(0.0),
        _ => Token::Name(word.to_owned()),
    }
}

fn number(rest: &str) -> Result<(Token, usize), Error> {
    let mut length = name_length(rest);
    if rest[..length].ends_with(['e', 'E']) && rest[length..].starts_with(['+', '-']) {
        length += 1 + name_length(&rest[length + 1..]);
    }
    let text = &rest[..length];
    as_number(text).map(|number| (Token::Number(number), length)).ok_or_else(|| {
        Error::input(format!("`{text}` is not a number"))
            .with_help("a product needs `*`, and a name that starts with a digit goes in `backticks`")
    })
}

/// The text up to the closing `quote`, in which a doubled quote stands for itself, and the length read.
fn quoted(rest: &str, quote: char) -> Result<(String, usize), Error> {
    let mut text = String::new();
    let mut characters = rest.char_indices().skip(1).peekable();
    while let Some((at, character)) = characters.next() {
        if character == quote && characters.next_if(|&(_, next)| next == quote).is_none() {
            return Ok((text, at + 1));
        }
        text.push(character);
    }
    Err(Error::input(format!("this {quote} is never closed")))
}
