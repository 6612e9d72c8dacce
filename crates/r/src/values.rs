//! R's values as JSON, and back, with every digit.
//!
//! A bare `Sexp` is not protected from R's collector. So each one that is made here goes into a list, or back to R,
//! before anything else is allocated.

use std::collections::HashSet;

use electio::Error;
use savvy::{
    ListSexp, NotAvailableValue, NullSexp, OwnedIntegerSexp, OwnedListSexp, OwnedLogicalSexp, OwnedRealSexp,
    OwnedStringSexp, Sexp, TypedSexp,
};
use serde_json::Value;

/// The deepest list that is read. It spares R's stack.
const DEEPEST: usize = 32;

/// Why a call failed.
pub enum Failure {
    Own(Error),
    /// R refused something, or is unwinding.
    R(savvy::Error),
}

pub type Result<T> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Own(error)
    }
}

impl From<savvy::Error> for Failure {
    fn from(error: savvy::Error) -> Self {
        Self::R(error)
    }
}

/// The element of a list, or `NULL`.
pub fn element(list: &ListSexp, name: &str) -> Sexp {
    list.get(name).unwrap_or_else(|| NullSexp.into())
}

/// An argument as JSON. Names make an object, as does `list()`. One value stands alone unless it is in `I()`.
pub fn from_r(value: Sexp, argument: &str) -> Result<Value> {
    read(value, argument, 0).map_err(|problem| Error::input(problem).into())
}

fn read(value: Sexp, path: &str, depth: usize) -> std::result::Result<Value, String> {
    let refusal = |what: &str| format!("`{path}` cannot be used: it {what}");
    let (names, type_name) = (value.get_names(), value.get_human_readable_type_name());
    let is_as_is = value.get_class().is_some_and(|classes| classes.contains(&"AsIs"));
    let is_list = value.is_list();
    let items: Option<Vec<Value>> = match value.into_typed() {
        TypedSexp::Null(_) => return Ok(Value::Null),
        TypedSexp::Real(all) => all.iter().map(|x| (!x.is_na()).then(|| number(*x))).collect(),
        TypedSexp::Integer(all) => all.iter().map(|x| (!x.is_na()).then(|| (*x).into())).collect(),
        TypedSexp::Logical(all) => {
            all.as_slice_raw().iter().map(|x| (!x.is_na()).then(|| (*x != 0).into())).collect()
        }
        TypedSexp::String(all) => all.iter().map(|x| (!x.is_na()).then(|| x.into())).collect(),
        TypedSexp::List(all) if depth < DEEPEST => {
            // A model is the root of its own paths.
            let inner = |name: &str| match name {
                "" => path.to_owned(),
                _ if path == "specs" => name.to_owned(),
                _ => format!("{path}${name}"),
            };
            let each = all.iter().map(|(name, own)| read(own, &inner(name), depth + 1));
            Some(each.collect::<std::result::Result<_, _>>()?)
        }
        TypedSexp::List(_) => return Err(refusal("is nested too deeply")),
        _ => {
            return Err(refusal(&format!(
                "is of type {type_name}\n  help: write expressions as text in quotes"
            )));
        }
    };
    let mut items = items.ok_or_else(|| refusal("holds NA"))?;
    Ok(match names {
        Some(names) if names.contains(&"") || HashSet::<&&str>::from_iter(&names).len() < names.len() => {
            return Err(refusal("needs a different name for each of its elements, or no names"));
        }
        Some(names) => names.into_iter().zip(items).collect(),
        None if is_as_is => items.into(),
        None if is_list && items.is_empty() => Value::Object(Default::default()),
        None if !is_list && items.len() == 1 => items.remove(0),
        None => items.into(),
    })
}

/// R writes whole numbers as doubles. What JSON has no number for goes as text, as from a model file.
fn number(x: f64) -> Value {
    match x {
        _ if !x.is_finite() => x.to_string().into(),
        _ if x.fract() == 0.0 && x.abs() < 2f64.powi(53) => (x as i64).into(),
        _ => x.into(),
    }
}

/// Objects become lists. Arrays become vectors, matrices or data frames where their items allow.
pub fn to_r(value: &Value) -> savvy::Result<Sexp> {
    match value {
        Value::Null => Ok(NullSexp.into()),
        Value::Object(entries) => {
            list(&Vec::from_iter(entries.iter().map(|(key, own)| (&**key, own))))?.into()
        }
        Value::Array(items) if items.is_empty() => list(&[])?.into(),
        Value::Array(items) if items.iter().all(Value::is_object) => records(items),
        Value::Array(items) => match matrix_width(items) {
            Some(width) => matrix(items, width),
            None => vector(&Vec::from_iter(items)),
        },
        scalar => vector(&[scalar]),
    }
}

pub fn list(entries: &[(&str, &Value)]) -> savvy::Result<OwnedListSexp> {
    let mut list = OwnedListSexp::new(entries.len(), !entries.is_empty())?;
    for (index, (name, value)) in entries.iter().enumerate() {
        list.set_name_and_value(index, name, to_r(value)?)?;
    }
    Ok(list)
}

/// Scalars as a vector with `NA` for null, and anything else as a list.
pub fn vector(items: &[&Value]) -> savvy::Result<Sexp> {
    let are = |is: fn(&Value) -> bool| items.iter().all(|own| own.is_null() || is(own));
    if are(Value::is_number) {
        numbers(items.iter().copied())?.into()
    } else if are(Value::is_boolean) {
        let mut all = OwnedLogicalSexp::new(items.len())?;
        for (index, item) in items.iter().enumerate() {
            match item.as_bool() {
                Some(truth) => all.set_elt(index, truth)?,
                None => all.set_na(index)?,
            }
        }
        all.into()
    } else if are(|own| !own.is_array() && !own.is_object()) {
        let text = |own: &&Value| {
            (!own.is_null()).then(|| own.as_str().map_or_else(|| own.to_string(), str::to_owned))
        };
        texts(&Vec::from_iter(items.iter().map(text)))
    } else {
        let mut all = OwnedListSexp::new(items.len(), false)?;
        items.iter().enumerate().try_for_each(|(index, own)| all.set_value(index, to_r(own)?))?;
        all.into()
    }
}

fn numbers<'a>(items: impl Iterator<Item = &'a Value>) -> savvy::Result<OwnedRealSexp> {
    Vec::from_iter(items.map(|own| own.as_f64().unwrap_or_else(f64::na))).try_into()
}

pub fn texts(items: &[Option<String>]) -> savvy::Result<Sexp> {
    let mut all = OwnedStringSexp::new(items.len())?;
    for (index, item) in items.iter().enumerate() {
        all.set_elt(index, item.as_deref().unwrap_or_else(<&str>::na))?;
    }
    all.into()
}

fn matrix_width(rows: &[Value]) -> Option<usize> {
    let width = rows[0].as_array()?.len();
    let fits =
        |row: &Vec<Value>| row.len() == width && row.iter().all(|own| own.is_number() || own.is_null());
    rows.iter().all(|row| row.as_array().is_some_and(fits)).then_some(width)
}

fn matrix(rows: &[Value], width: usize) -> savvy::Result<Sexp> {
    let mut cells = numbers((0..width).flat_map(|column| rows.iter().map(move |row| &row[column])))?;
    let size = OwnedIntegerSexp::try_from_slice([rows.len() as i32, width as i32])?;
    cells.set_attrib("dim", Sexp(size.inner()))?;
    cells.into()
}

fn records(rows: &[Value]) -> savvy::Result<Sexp> {
    let mut seen = HashSet::new();
    let keys = rows.iter().filter_map(Value::as_object).flat_map(|row| row.keys());
    let names: Vec<&str> = keys.filter(|key| seen.insert(*key)).map(String::as_str).collect();
    data_frame(&names, rows.len(), |column| {
        vector(&Vec::from_iter(rows.iter().map(|row| &row[names[column]])))
    })
}

pub fn data_frame(
    names: &[&str],
    rows: usize,
    column: impl Fn(usize) -> savvy::Result<Sexp>,
) -> savvy::Result<Sexp> {
    let mut frame = OwnedListSexp::new(names.len(), true)?;
    for (index, name) in names.iter().enumerate() {
        frame.set_name_and_value(index, name, column(index)?)?;
    }
    // R's short form of the row names 1, 2, ...
    let row_names = OwnedIntegerSexp::try_from_slice([i32::na(), -(rows as i32)])?;
    frame.set_attrib("row.names", Sexp(row_names.inner()))?;
    frame.set_class(["data.frame"])?;
    frame.into()
}
