//! The `[attributes]` section: what the alternatives of a conjoint study are made of.

use serde_json::{Map, Value};

use super::coefficient::{self, CoefficientSpec};
use super::document::Entry;
use super::expression::{ALL, Code, Expr, Function, same_text};
use super::keyword::{Keyword, keywords};
use super::write::{InlineTable, ToToml, TomlWriter};
use crate::error::{Error, Result, listing};
use crate::limits;

keywords! {
    /// How the levels of an attribute become columns.
    #[derive(Default)]
    pub enum LevelCoding as "coding" {
        /// The reference is 0, and the other levels are differences from it.
        #[default]
        Dummy = "dummy",
        /// The levels sum to 0.
        Effects = "effects",
    }
}

/// One level of an attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LevelSpec {
    /// What stands for it in the data.
    pub code: String,
    /// What parameters, tables and figures call it.
    pub label: String,
}

/// One entry of `[attributes]`.
#[derive(Clone, Debug, PartialEq)]
pub struct AttributeSpec {
    /// Its coefficient, which has the attribute's name and label. In an expression that name means the data.
    pub coefficient: CoefficientSpec,
    /// Its data in each alternative named, or in [`ALL`].
    pub values: Vec<(String, Expr)>,
    /// Its levels; none for an amount.
    pub levels: Vec<LevelSpec>,
    /// The level that has no parameter.
    pub reference: usize,
    /// How the levels are coded.
    pub coding: LevelCoding,
    /// Whether willingness to pay is in its units.
    pub is_price: bool,
}

const KEYS: [&str; 5] = ["values", "levels", "reference", "coding", "price"];

impl AttributeSpec {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.coefficient.name
    }

    /// The dotted path of its entry.
    pub(crate) fn path(&self) -> String {
        format!("attributes.{}", self.name())
    }

    /// The levels that have a parameter.
    pub(crate) fn estimated_levels(&self) -> impl Iterator<Item = &LevelSpec> {
        self.levels.iter().enumerate().filter(|(index, _)| *index != self.reference).map(|(_, level)| level)
    }

    /// The code of the level with this label or code.
    pub(crate) fn code_of(&self, level: &str) -> Result<&str> {
        if self.levels.is_empty() {
            return Err(Error::input(format!("`{}` is an amount, but this is text", self.name()))
                .with_help("write a number, or list the `levels`"));
        }
        Ok(&self.levels[find_level(level, &self.levels)?].code)
    }

    /// What its coefficient would multiply in a utility, given its `values` there.
    pub(crate) fn as_factor(&self, values: &Expr) -> Expr {
        let function =
            if self.coding == LevelCoding::Effects { Function::Effects } else { Function::Dummies };
        let with_base =
            |base: &LevelSpec| Expr::Call(function, vec![values.clone(), Expr::Text(base.code.clone())]);
        self.levels.get(self.reference).map_or_else(|| values.clone(), with_base)
    }

    /// Reads the section from the top-level table of a file.
    pub(crate) fn read_all(root: &Entry<'_>) -> Result<Vec<Self>> {
        let all = root.each_entry("attributes", Self::read)?;
        let mut prices = all.iter().filter(|own| own.is_price);
        if let (Some(first), Some(second)) = (prices.next(), prices.next()) {
            let error =
                Error::input(format!("both `{}` and `{}` are the price", first.name(), second.name()))
                    .with_help("keep `price = true` on one; `partworths --against` gives rates in the other");
            return Err(root.origin().at_key(error, &format!("{}.price", second.path())));
        }
        Ok(all)
    }

    fn read(entry: &Entry<'_>) -> Result<Self> {
        let name = entry.key().to_owned();
        if !entry.value().is_object() {
            let help = format!("write {name} = {{}} for an amount, or {{ levels = [\"low\", \"high\"] }}");
            return Err(entry.expected("a table").with_help(help));
        }
        entry.allow(&[&KEYS[..], &coefficient::KEYS].concat())?;
        let values = match entry.get("values") {
            None => vec![(ALL.to_owned(), Expr::name(&name))],
            Some(table) if table.value().as_object().is_some_and(|own| !own.is_empty()) => {
                entry.each_entry("values", |own| Ok((own.key().to_owned(), own.expression()?)))?
            }
            Some(one) => vec![(ALL.to_owned(), one.expression()?)],
        };
        let levels = entry.optional("levels", read_levels)?.unwrap_or_default();
        let is_price = entry.optional("price", Entry::flag)?.unwrap_or(false);
        if let Some(key) = ["reference", "coding"].iter().find(|key| entry.get(key).is_some())
            && levels.is_empty()
        {
            let path = format!("attributes.{name}.{key}");
            return Err(entry.origin().idle_key(&path, "on an amount", "list the `levels`"));
        }
        if is_price && !levels.is_empty() {
            return Err(entry
                .key_error(format!("`{name}` has levels, so there is no one rate at which it is paid"))
                .with_help("remove `levels` to get willingness to pay, or remove `price = true`"));
        }
        let reference =
            |own: &Entry<'_>| find_level(&own.label()?, &levels).map_err(|error| own.locate(error));
        Ok(Self {
            values,
            reference: entry.optional("reference", reference)?.unwrap_or(0),
            coding: entry.optional("coding", Entry::keyword)?.unwrap_or_default(),
            levels,
            is_price,
            coefficient: CoefficientSpec::from_settings(entry, name)?,
        })
    }

    pub(crate) fn write(&self, out: &mut TomlWriter) {
        let values = match &self.values[..] {
            [(key, Expr::Name(name))] if key == ALL && name == self.name() => None,
            [(key, only)] if key == ALL => Some(only.to_toml()),
            all => Some(Value::Object(all.iter().map(|(key, own)| (key.clone(), own.to_toml())).collect())),
        };
        let levels = if self.levels.iter().all(|level| level.code == level.label) {
            self.levels.iter().map(|level| level.code.to_toml()).collect()
        } else {
            let pair = |level: &LevelSpec| (level.code.clone(), level.label.to_toml());
            Value::Object(self.levels.iter().map(pair).collect::<Map<_, _>>())
        };
        let own = InlineTable::default()
            .with("values", values)
            .with("label", self.coefficient.label.as_ref())
            .with("levels", (!self.levels.is_empty()).then_some(levels))
            .with("reference", (self.reference > 0).then(|| &self.levels[self.reference].label))
            .with("coding", (self.coding != LevelCoding::Dummy).then(|| self.coding.name()))
            .with("price", self.is_price.then_some(true));
        out.set(self.name(), self.coefficient.add_settings(own));
    }
}

/// The level with this label or, failing that, this code.
pub(crate) fn level_named<'a>(
    mut levels: impl Iterator<Item = (&'a str, &'a str)> + Clone,
    text: &str,
) -> Option<usize> {
    let wanted = Code::new(text);
    (levels.clone().position(|(_, label)| same_text(label, text.trim())))
        .or_else(|| levels.position(|(code, _)| Code::new(code).matches(&wanted.cell())))
}

fn find_level(text: &str, levels: &[LevelSpec]) -> Result<usize> {
    let labels = || levels.iter().map(|level| &level.label);
    level_named(levels.iter().map(|level| (&*level.code, &*level.label)), text).ok_or_else(|| {
        Error::input(format!("\"{text}\" is not a level"))
            .with_help(format!("the levels are {}", listing(labels())))
            .with_suggestion(text, labels())
    })
}

fn read_levels(entry: &Entry<'_>) -> Result<Vec<LevelSpec>> {
    let is_labelled = entry.value().is_object();
    let items = if is_labelled { entry.entries()? } else { entry.items() };
    limits::PARAMETERS.check(items.len()).map_err(|error| entry.locate(error))?;
    if items.len() < 2 {
        return Err(entry
            .expected("two or more levels")
            .with_help("write [\"low\", \"high\"], or codes with labels as { 1 = \"low\", 2 = \"high\" }"));
    }
    let (mut levels, mut codes) = (Vec::<LevelSpec>::new(), Vec::<Code>::new());
    for item in items {
        if item.value().is_object() {
            let help = format!("put a code with a point in quotes: \"{}.5\" = \"label\"", item.key());
            return Err(item.expected("a label in quotes").with_help(help));
        }
        let label = item.label()?;
        let code = if is_labelled { item.key().trim().to_owned() } else { label.clone() };
        if label.is_empty() || code.is_empty() {
            return Err(item.error("a level has no name").with_help("an empty cell is no level; fill it in"));
        }
        codes.push(Code::new(&code));
        let is_twin =
            |&i: &usize| same_text(&levels[i].label, &label) || codes[i].matches(&codes[levels.len()].cell());
        if let Some(twin) = (0..levels.len()).find(is_twin) {
            return Err(item
                .error(format!("the levels \"{}\" and \"{label}\" cannot be told apart", levels[twin].label))
                .with_help("give each level a code and a label of its own"));
        }
        levels.push(LevelSpec { code, label });
    }
    Ok(levels)
}
