//! Collects cells into a column.

use indexmap::IndexSet;

use super::decimal::{Convention, Evidence};
use super::number::{EXACT_LIMIT, parse_long_fraction, parse_plain};
use super::{composed, decode, is_missing, trim, truth_value, undecodable, units};
use crate::Column;
use crate::column::{Fault, NO_TEXT};
use crate::spellings::{Spelling, Spellings, is_padded, is_shortest};

/// So many words are found faster by a scan than by trimming, decoding and hashing the cell.
const FAMILIAR_CELLS: usize = 8;

/// A column, or a run of its rows, while it is being read.
pub(crate) struct Builder {
    convention: Convention,
    evidence: Evidence,
    numbers: Vec<f64>,
    codes: Vec<u32>,
    dictionary: IndexSet<String>,
    spellings: Spellings,
    /// The first few words as the file has them, with number and code. Most columns of words have no others.
    familiar: Vec<(Vec<u8>, f64, u32)>,
}

impl Builder {
    pub fn new(convention: Convention) -> Self {
        let (evidence, numbers, codes, dictionary, spellings, familiar) = Default::default();
        Self { convention, evidence, numbers, codes, dictionary, spellings, familiar }
    }

    pub fn rows(&self) -> usize {
        self.numbers.len()
    }

    pub fn reserve(&mut self, rows: usize) {
        self.numbers.reserve(rows);
    }

    /// Adds a number, or NaN for a missing value.
    #[inline]
    pub fn push_number(&mut self, number: f64) {
        self.numbers.push(number);
    }

    /// Adds an integer, with its digits as text if an `f64` cannot tell it from its neighbours.
    #[cfg(feature = "formats")]
    #[inline]
    pub fn push_integer(&mut self, integer: i128) {
        match i32::try_from(integer) {
            Ok(small) => self.push_number(small.into()),
            Err(_) => self.push_long_integer(integer),
        }
    }

    /// Out of line, or the slow conversion would be done for every integer.
    #[cfg(feature = "formats")]
    #[inline(never)]
    fn push_long_integer(&mut self, integer: i128) {
        match integer as f64 {
            number if number.abs() < EXACT_LIMIT => self.push_number(number),
            number => self.push_labelled(number, &integer.to_string()),
        }
    }

    #[cfg(feature = "formats")]
    pub fn push_truth(&mut self, truth: bool) {
        self.push_labelled(truth.into(), if truth { "TRUE" } else { "FALSE" });
    }

    /// Adds a cell that has text, and a number unless that is NaN.
    pub fn push_labelled(&mut self, number: f64, text: &str) {
        let code = self.intern(&composed(text));
        self.push_coded(number, code);
    }

    fn push_coded(&mut self, number: f64, code: u32) {
        if code != NO_TEXT {
            self.codes.resize(self.numbers.len(), NO_TEXT);
            self.codes.push(code);
        }
        self.numbers.push(number);
    }

    /// Adds a cell of a text file, which is checked for UTF-8 only if it is not a plain number.
    #[inline(always)]
    pub fn push_bytes(&mut self, cell: &[u8]) {
        match parse_plain(cell, self.convention.mark(), self.evidence.is_settled()) {
            Some((number, 0)) => self.push_written(number, cell, !is_padded(cell, false)),
            Some((number, decimals)) => {
                self.evidence.confirmed = true;
                let has_plain_start = !is_padded(cell, false);
                if has_plain_start && cell.ends_with(b"0") {
                    self.spellings
                        .push(self.rows(), Spelling::with_decimals(decimals, self.convention.mark()));
                }
                self.push_written(number, cell, has_plain_start);
            }
            None => self.push_other_bytes(cell),
        }
    }

    /// Adds the number that `cell` spells, and the cell itself unless it can be told from what is kept.
    #[inline]
    fn push_written(&mut self, number: f64, cell: &[u8], is_told: bool) {
        if !is_told {
            self.spellings.push(self.rows(), Spelling::Text(cell));
        }
        self.numbers.push(number);
    }

    #[inline(never)]
    fn push_other_bytes(&mut self, cell: &[u8]) {
        if let Some(number) = parse_long_fraction(cell, self.convention.mark()) {
            self.evidence.confirmed = true;
            return self.push_written(number, cell, is_shortest(cell, b'.'));
        }
        // Words are short, and a call of `memcmp` costs more than this loop.
        let is_cell = |bytes: &[u8]| bytes.len() == cell.len() && bytes.iter().zip(cell).all(|(a, b)| a == b);
        if let Some(&(_, number, code)) = self.familiar.iter().find(|(bytes, ..)| is_cell(bytes)) {
            return self.push_coded(number, code);
        }
        let row = self.rows();
        self.push_cell(&decode(cell));
        let (number, code) = (self.numbers[row], *self.codes.get(row).unwrap_or(&NO_TEXT));
        let is_word = (number.is_nan() || code != NO_TEXT) && !cell.first().is_some_and(u8::is_ascii_digit);
        if self.familiar.len() < FAMILIAR_CELLS && is_word {
            self.familiar.push((cell.to_vec(), number, code));
        }
    }

    /// Adds a cell as someone typed it.
    pub fn push_cell(&mut self, cell: &str) {
        let cell = trim(cell);
        if is_missing(cell) {
            return self.push_number(f64::NAN);
        }
        let is_word = cell.starts_with(|first: char| first.is_ascii_alphabetic());
        let row = self.numbers.len();
        match if is_word { None } else { self.evidence.read(cell, self.convention, row) } {
            Some(number) if number.abs() >= EXACT_LIMIT && is_integer(cell) => {
                self.push_labelled(number, cell)
            }
            Some(number) => {
                let (cell, mark) = (cell.as_bytes(), self.convention.mark().symbol() as u8);
                self.push_written(number, cell, is_shortest(cell, mark));
            }
            None => self.push_labelled(truth_value(cell).unwrap_or(f64::NAN), cell),
        }
    }

    fn intern(&mut self, word: &str) -> u32 {
        let known = self.dictionary.get_index_of(word);
        known.unwrap_or_else(|| self.dictionary.insert_full(word.to_owned()).0) as u32
    }

    /// Adds the rows that follow these.
    pub fn append(&mut self, later: Self) {
        let offset = self.numbers.len();
        if !later.codes.is_empty() {
            let recoded: Vec<u32> = later.dictionary.iter().map(|word| self.intern(word)).collect();
            self.codes.resize(offset, NO_TEXT);
            self.codes
                .extend(later.codes.iter().map(|&code| *recoded.get(code as usize).unwrap_or(&NO_TEXT)));
        }
        self.numbers.extend(later.numbers);
        self.spellings.append(later.spellings, offset);
        self.evidence.append(later.evidence, offset);
    }

    /// See [`Evidence::correction`].
    pub fn correction(&self) -> Option<Convention> {
        self.evidence.correction(self.convention)
    }

    /// Gives the cells their numbers if all but zeros have the same unit. They keep their text, as labels.
    fn read_units(&mut self) -> Option<Fault> {
        // One cell alone is a label, as `1 year` is beside `1 month` in a model file.
        let (amounts, convention) =
            units::strip(self.dictionary.iter(), self.convention).filter(|_| self.rows() > 1)?;
        let code =
            |row: usize| self.codes.get(row).map(|&code| code as usize).filter(|&code| code < amounts.len());
        if (0..self.rows()).any(|row| self.numbers[row].abs() > 0.0) {
            return None;
        }
        let read = |convention| {
            let mut evidence = Evidence::default();
            let numbers =
                amounts.iter().enumerate().map(|(code, amount)| evidence.read(amount, convention, code));
            (numbers.collect::<Option<Vec<f64>>>(), evidence, convention)
        };
        let first = read(convention);
        let (numbers, evidence, convention) = first.1.correction(convention).map_or(first, read);
        let numbers = numbers?;
        for (row, number) in self.numbers.iter_mut().enumerate() {
            *number = code(row).map_or(*number, |code| numbers[code]);
        }
        let fault = evidence.fault(convention)?;
        Some(Fault { row: (0..self.rows()).find(|&row| code(row) == fault.row), ..fault })
    }

    pub fn finish(mut self) -> Column {
        let ambiguity = self.read_units();
        let words = Vec::from_iter(self.dictionary);
        // Two different labels can be garbled alike, so they must not be used.
        let fault = self.evidence.fault(self.convention).or(ambiguity).or_else(|| {
            let code = words.iter().position(|word| word.contains(char::REPLACEMENT_CHARACTER))?;
            let row = self.codes.iter().position(|&other| other as usize == code);
            Some(Fault { row, error: undecodable(&words[code]) })
        });
        self.numbers.shrink_to_fit();
        let Self { numbers, codes, spellings, .. } = self;
        Column { numbers, codes, words, spellings, fault, ..Column::default() }
    }
}

fn is_integer(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+']).bytes().all(|byte| byte.is_ascii_digit())
}
