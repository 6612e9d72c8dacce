//! One column: a number for every row and, where a cell is text, a code into a dictionary.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::TableError;
use crate::cells::{self, Builder, Convention, Mark};
use crate::spellings::{Spelling, Spellings};

/// The code of a cell that has no text.
pub(crate) const NO_TEXT: u32 = u32::MAX;

/// A column of a [`Table`](crate::Table). A cell has a number, text, both (`TRUE`, a labelled value) or
/// neither (it is missing).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Column {
    pub(crate) numbers: Vec<f64>,
    /// Indices into `words`. Rows past the end have no text, so a column of numbers stores none.
    pub(crate) codes: Vec<u32>,
    pub(crate) words: Vec<String>,
    pub(crate) value_labels: ValueLabels,
    pub(crate) spellings: Spellings,
    /// What [`Self::ids`] gives, if that is not this column.
    #[serde(skip)]
    pub(crate) ids: OnceLock<Option<Box<Column>>>,
    /// What [`Self::spelled`] gives.
    #[serde(skip)]
    pub(crate) spelled: OnceLock<Box<Column>>,
    #[serde(skip)]
    pub(crate) fault: Option<Fault>,
}

/// Whether a column's texts are labels that its file attaches to numbers, as Stata does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ValueLabels {
    /// They are not: a cell's number is what its text spells.
    #[default]
    None,
    /// They are, so `No` may stand for 1.
    Words,
    /// They are, and some label reads as another number than it stands for.
    Numbers,
}

/// Why a column cannot be trusted. The table reports it only if the column is used.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub row: Option<usize>,
    pub error: TableError,
}

impl Column {
    /// A column of numbers, in which NaN is a missing value.
    pub fn from_numbers(numbers: Vec<f64>) -> Self {
        Self { numbers, ..Self::default() }
    }

    /// A column whose cells are read as those of a CSV file are: `"2.5"` is a number and `"NA"` is missing.
    pub fn from_text<'a>(cells: impl IntoIterator<Item = Option<&'a str>>) -> Self {
        let texts: Vec<&str> = cells.into_iter().map(Option::unwrap_or_default).collect();
        cells::gather(None, |builder| texts.iter().for_each(|text| builder.push_bytes(text.as_bytes())))
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }

    /// Each row's number: NaN where the cell is missing or not a number, 1 and 0 for true and false.
    #[inline]
    pub fn numbers(&self) -> &[f64] {
        &self.numbers
    }

    /// The trimmed cell where it is a word, a value label or an integer too long for an `f64`.
    #[inline]
    pub fn text(&self, row: usize) -> Option<&str> {
        self.words.get(self.code(row) as usize).map(String::as_str)
    }

    /// Whether the cell has neither a number nor text.
    pub fn is_missing(&self, row: usize) -> bool {
        self.numbers[row].is_nan() && self.code(row) == NO_TEXT
    }

    /// Whether every cell that is not missing has a number.
    pub fn is_numeric(&self) -> bool {
        self.codes.iter().zip(&self.numbers).all(|(&code, number)| code == NO_TEXT || !number.is_nan())
    }

    /// The cell as messages and ids show it: its text, else its number, else `NA`.
    pub fn label(&self, row: usize) -> String {
        match self.text(row) {
            Some(text) => text.to_owned(),
            None if self.is_missing(row) => "NA".to_owned(),
            // Adding zero turns -0 into 0.
            None => (self.numbers[row] + 0.0).to_string(),
        }
    }

    /// Each cell's label, or `None` if it is missing, unless the numbers say all. A data frame then needs text.
    pub fn labels(&self) -> Option<Vec<Option<String>>> {
        let label = |row| (!self.is_missing(row)).then(|| self.label(row));
        // An id that is too long for a double has text, though its column is numeric.
        let is_long = |row: usize| self.text(row).is_some() && self.numbers[row].abs() >= 2f64.powi(53);
        let rows = 0..self.len();
        (!self.is_numeric() || rows.clone().any(is_long)).then(|| rows.map(label).collect())
    }

    /// Whether the texts are labels of the numbers.
    pub fn value_labels(&self) -> ValueLabels {
        self.value_labels
    }

    /// The column as ids, which are equal only if they are spelled alike. Where it has one number in several
    /// spellings, such as `1.1` and `1.10`, those cells are text.
    pub fn ids(&self) -> &Self {
        self.ids.get_or_init(|| self.with_spellings_as_text().map(Box::new)).as_deref().unwrap_or(self)
    }

    /// Whether that is another column than this.
    pub fn has_respellings(&self) -> bool {
        !std::ptr::eq(self.ids(), self)
    }

    /// The column with every number as the text that spells it, to compare with ids that only spelling tells apart.
    pub fn spelled(&self) -> &Self {
        self.spelled.get_or_init(|| Box::new(self.with_text_for(|_| true)))
    }

    /// Whether the cell may mean something else than another with its number, as `1.10` may beside `1.1`, and `01`
    /// beside `1`. `1.0` is only how programs print 1.
    pub fn is_respelled(&self, row: usize) -> bool {
        let Some(text) = self.ids().text(row).filter(|_| self.text(row).is_none()) else { return false };
        let whole = text.split_once(['.', ',']).filter(|(_, zeros)| zeros.bytes().all(|byte| byte == b'0'));
        let number = self.numbers[row];
        ![number, number + 0.0].iter().any(|x| x.to_string() == whole.map_or(text, |(whole, _)| whole))
    }

    fn with_spellings_as_text(&self) -> Option<Self> {
        if self.spellings.is_empty() {
            return None;
        }
        let cells = || (0..self.len()).zip(self.spellings.iter());
        let key = |row: usize| self.text(row).is_none().then(|| (self.numbers[row] + 0.0).to_bits());
        let cell = |row: usize, spelling: Option<Spelling>| spelling.map(|own| own.of(self.numbers[row]));
        let is_negative = |row: usize| self.numbers[row].is_sign_negative();
        let (mut first, mut respelled) = (HashMap::new(), HashSet::new());
        for (row, spelling) in cells() {
            let Some(key) = key(row).filter(|key| !respelled.contains(key)) else { continue };
            let (first_row, first_spelling) = *first.entry(key).or_insert((row, spelling));
            // One cell can be kept in either form, and 0 shares its key with -0.
            let may_differ = first_spelling != spelling || is_negative(first_row) != is_negative(row);
            if may_differ && cell(first_row, first_spelling) != cell(row, spelling) {
                respelled.insert(key);
            }
        }
        (!respelled.is_empty()).then(|| self.with_text_for(|key| respelled.contains(&key)))
    }

    /// The column with its spelling in place of each number whose bits are `chosen`.
    fn with_text_for(&self, chosen: impl Fn(u64) -> bool) -> Self {
        let mut ids = Builder::new(Convention::Stated(Mark::Point));
        for ((row, &number), spelling) in self.numbers.iter().enumerate().zip(self.spellings.iter()) {
            match self.text(row) {
                Some(text) => ids.push_labelled(number, text),
                None if !number.is_nan() && chosen((number + 0.0).to_bits()) => {
                    ids.push_labelled(
                        f64::NAN,
                        &spelling.map_or_else(|| self.label(row), |own| own.of(number)),
                    );
                }
                None => ids.push_number(number),
            }
        }
        ids.finish()
    }

    #[inline]
    fn code(&self, row: usize) -> u32 {
        self.codes.get(row).copied().unwrap_or(NO_TEXT)
    }

    /// A column of single cells of others, each given by its row.
    pub fn from_cells<'a>(cells: impl IntoIterator<Item = (&'a Self, usize)>) -> Self {
        let (mut builder, mut value_labels) =
            (Builder::new(Convention::Stated(Mark::Point)), ValueLabels::None);
        for (column, row) in cells {
            value_labels = value_labels.max(column.value_labels);
            match column.text(row) {
                Some(text) => builder.push_labelled(column.numbers[row], text),
                None => builder.push_number(column.numbers[row]),
            }
        }
        Self { value_labels, ..builder.finish() }
    }

    /// The given rows in the given order. One past the end is missing.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let coded = if self.codes.is_empty() { &[] } else { rows };
        Self {
            numbers: rows.iter().map(|&row| self.numbers.get(row).copied().unwrap_or(f64::NAN)).collect(),
            codes: coded.iter().map(|&row| self.code(row)).collect(),
            words: self.words.clone(),
            value_labels: self.value_labels,
            spellings: self.spellings.select(rows),
            ..Self::default()
        }
    }
}
