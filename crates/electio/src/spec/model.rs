//! A whole model file.

use std::path::Path;

use electio_table::Table;

use super::attribute::AttributeSpec;
use super::coefficient::CoefficientSpec;
use super::data::DataSpec;
use super::document::{Document, Entry};
use super::draws::DrawSpec;
use super::expression::{ALTERNATIVE, Expr, same_text};
use super::keyword::{Keyword, keywords};
use super::nests::NestSpec;
use super::outcome::OutcomeSpec;
use super::write::TomlWriter;
use crate::error::{Error, Problems, Result};

keywords! {
    /// A decision rule.
    #[derive(Default)]
    pub enum RuleKind as "rule" {
        /// Utility maximisation.
        #[default]
        Rum = "rum",
        /// Classical regret.
        Rrm = "rrm",
        /// Regret with an estimated scale μ.
        MuRrm = "mu-rrm",
        /// Pure regret, the limit μ → 0.
        PRrm = "p-rrm",
        /// Regret with an estimated weight γ.
        GRrm = "g-rrm",
    }
}

impl RuleKind {
    /// The name of the coefficient that the rule adds.
    pub fn shape(self) -> Option<&'static str> {
        match self {
            Self::MuRrm => Some("mu"),
            Self::GRrm => Some("gamma"),
            Self::Rum | Self::Rrm | Self::PRrm => None,
        }
    }
}

keywords! {
    /// How the best and the worst of a task are chosen.
    #[derive(Default)]
    pub enum BestWorst as "kind of best-worst model" {
        /// The best, and then the worst of the rest.
        #[default]
        Sequential = "sequential",
        /// Both at once, among the ordered pairs.
        Paired = "paired",
    }
}

/// The Γ of the correction that multiplies regret by Γ / (number of available alternatives).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SizeCorrection {
    /// The number of alternatives in the model.
    Alternatives,
    /// A given number.
    Value(f64),
}

/// One `[[classes]]` entry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClassSpec {
    /// Its name; else `class1`, `class2` and so on.
    pub name: Option<String>,
    /// Its rule; else that of the model.
    pub rule: Option<RuleKind>,
    /// The utility of membership; else a constant, which is 0 for the first class.
    pub membership: Option<Expr>,
}

/// The `[simulate]` section.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SimulateSpec {
    /// The number of people.
    pub persons: Option<usize>,
    /// The number of tasks for each.
    pub tasks: Option<usize>,
    /// Each column to generate, and how.
    pub columns: Vec<(String, String)>,
}

/// A model file. Reading checks each key alone; the whole is checked against the data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spec {
    /// `[data]`, `[alternatives]` and `[variables]`.
    pub data: DataSpec,
    /// The attributes, each of which adds its terms to the utilities.
    pub attributes: Vec<AttributeSpec>,
    /// The utility of each alternative named, and of [`ALL`](super::ALL).
    pub utilities: Vec<(String, Expr)>,
    /// The answers besides the choice, or in its place.
    pub outcomes: Vec<OutcomeSpec>,
    /// The coefficients, in the order of declaration.
    pub coefficients: Vec<CoefficientSpec>,
    /// The decision rule.
    pub rule: RuleKind,
    /// Coefficients that regret does not compare.
    pub linear: Vec<String>,
    /// Blocks of correlated coefficients.
    pub correlated: Vec<Vec<String>>,
    /// Whether all coefficients that can be correlated form one block, in place of those.
    pub correlates_all: bool,
    /// What multiplies the value of every alternative.
    pub scale: Option<Expr>,
    /// The correction of regret for the size of the choice set.
    pub size_correction: Option<SizeCorrection>,
    /// How the worst is chosen, if the data have it.
    pub best_worst: BestWorst,
    /// The nests.
    pub nests: Vec<NestSpec>,
    /// The latent classes; none in an ordinary model.
    pub classes: Vec<ClassSpec>,
    /// The draws.
    pub draws: DrawSpec,
    /// How to generate data for a simulation.
    pub simulate: SimulateSpec,
}

const SECTIONS: [&str; 12] = [
    "data",
    "alternatives",
    "variables",
    "attributes",
    "utility",
    "outcomes",
    "coefficients",
    "model",
    "nests",
    "classes",
    "draws",
    "simulate",
];

impl Spec {
    /// Reads a model file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_root(&Document::read(path.as_ref())?.root())
    }

    /// Parses a model file. Messages call it `file_name`, and the path of the data starts from `base_dir`.
    pub fn parse(text: &str, file_name: &str, base_dir: impl AsRef<Path>) -> Result<Self> {
        Self::from_root(&Document::parse(text, file_name, base_dir.as_ref())?.root())
    }

    /// Takes a dictionary of the file's shape.
    pub fn from_json(value: serde_json::Value) -> Result<Self> {
        Self::from_root(&Document::from_json(value).root())
    }

    pub(crate) fn from_root(root: &Entry<'_>) -> Result<Self> {
        if let Some(search) = root.get("candidates").or_else(|| root.get("search")) {
            return Err(search
                .key_error("this is a search file, not a model file")
                .with_help("run `electio search`"));
        }
        root.allow(&SECTIONS)?;
        let mut problems = Problems::default();
        let coefficients = |table: &Entry<'_>| CoefficientSpec::read_all(table, "");
        let mut spec = Self {
            data: problems.note(DataSpec::from_root(root)).unwrap_or_default(),
            attributes: problems.note(AttributeSpec::read_all(root)).unwrap_or_default(),
            utilities: problems.note(read_utilities(root)).unwrap_or_default(),
            outcomes: problems.note(root.each_entry("outcomes", OutcomeSpec::read)).unwrap_or_default(),
            coefficients: problems
                .note(root.optional("coefficients", coefficients))
                .flatten()
                .unwrap_or_default(),
            nests: problems.note(root.each_entry("nests", NestSpec::read)).unwrap_or_default(),
            classes: problems.note(root.each_item("classes", read_class)).unwrap_or_default(),
            draws: problems.note(DrawSpec::from_root(root)).unwrap_or_default(),
            simulate: problems.note(root.optional("simulate", read_simulate)).flatten().unwrap_or_default(),
            ..Self::default()
        };
        spec.data.lacks_choice = spec.utilities.is_empty() && spec.attributes.is_empty();
        problems.note(root.optional("model", |model| spec.read_model(model)));
        spec.remove_dropped();
        problems.finish().map(|()| spec)
    }

    fn read_model(&mut self, model: &Entry<'_>) -> Result<()> {
        model.allow(&["rule", "linear", "correlated", "scale", "size_correction", "best_worst"])?;
        self.best_worst = model.optional("best_worst", Entry::keyword)?.unwrap_or_default();
        self.rule = model.optional("rule", Entry::keyword)?.unwrap_or_default();
        self.linear = model.each_item("linear", Entry::text)?;
        self.scale = model.optional("scale", Entry::expression)?;
        self.correlates_all = model.get("correlated").is_some_and(|entry| *entry.value() == true);
        self.correlated = match model.get("correlated") {
            Some(entry) if entry.value().is_boolean() => Vec::new(),
            Some(entry) if !entry.value().is_array() => {
                return Err(entry.expected("true, or a list of blocks such as [[\"b_time\", \"b_cost\"]]"));
            }
            Some(entry) if entry.value()[0].is_string() => vec![labels(&entry)?],
            _ => model.each_item("correlated", labels)?,
        };
        if let Some(entry) = model.get("size_correction") {
            self.size_correction = match entry.value().as_bool() {
                Some(wanted) => wanted.then_some(SizeCorrection::Alternatives),
                None => Some(SizeCorrection::Value(entry.positive()?)),
            };
        }
        Ok(())
    }

    /// The model as a file. The path of the data is written as it stands in [`DataSpec::path`].
    pub fn to_toml(&self) -> String {
        let mut out = TomlWriter::default();
        self.data.write(&mut out);
        out.section("attributes");
        self.attributes.iter().for_each(|attribute| attribute.write(&mut out));
        out.section("utility");
        self.utilities.iter().for_each(|(name, utility)| out.expression(name, utility));
        out.section("coefficients");
        self.coefficients.iter().for_each(|own| own.write(&mut out));
        self.outcomes.iter().for_each(|outcome| outcome.write(&mut out));
        out.section("model");
        out.optional("rule", (self.rule != RuleKind::Rum).then(|| self.rule.name()));
        out.optional("linear", (!self.linear.is_empty()).then_some(&self.linear));
        out.optional("correlated", (!self.correlated.is_empty()).then_some(&self.correlated));
        out.optional("correlated", self.correlates_all.then_some(true));
        out.optional("best_worst", (self.best_worst == BestWorst::Paired).then(|| self.best_worst.name()));
        out.optional("scale", self.scale.as_ref());
        match self.size_correction {
            Some(SizeCorrection::Alternatives) => out.set("size_correction", true),
            Some(SizeCorrection::Value(value)) => out.set("size_correction", value),
            None => {}
        }
        out.section("nests");
        self.nests.iter().for_each(|nest| nest.write(&mut out));
        for class in &self.classes {
            out.header("[[classes]]");
            out.optional("name", class.name.as_ref());
            out.optional("rule", class.rule.map(Keyword::name));
            out.optional("membership", class.membership.as_ref());
        }
        self.draws.write(&mut out);
        out.section("simulate");
        out.optional("persons", self.simulate.persons.map(|count| count as u64));
        out.optional("tasks", self.simulate.tasks.map(|count| count as u64));
        out.section("simulate.columns");
        self.simulate.columns.iter().for_each(|(name, recipe)| out.set(name, recipe));
        out.finish()
    }

    /// Reads the columns that the model uses, from `path` or else from the file that it names.
    pub fn read_data(&self, path: Option<&Path>) -> Result<Table> {
        self.data.read_table(path, self.expressions().chain(&self.observed()))
    }

    /// Every name that may be a column; `None` if that depends on alternatives that only the data name.
    pub fn wanted_columns(&self) -> Option<Vec<String>> {
        self.data.wanted_columns(self.expressions().chain(&self.observed()))
    }

    /// The columns of the outcomes.
    pub(crate) fn observed(&self) -> Vec<Expr> {
        self.outcomes.iter().map(|outcome| Expr::name(outcome.column())).collect()
    }

    /// Every expression outside `[data]`, `[alternatives]` and `[variables]`.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.utility_parts().map(|(_, part)| part).chain(self.common_expressions())
    }

    /// The values of the attributes and the utilities, each with its alternative or [`ALL`](super::ALL).
    pub(crate) fn utility_parts(&self) -> impl Iterator<Item = &(String, Expr)> {
        self.attributes.iter().flat_map(|attribute| &attribute.values).chain(&self.utilities)
    }

    /// The expressions that belong to no alternative: covariates, memberships, the scale and those of the outcomes.
    pub(crate) fn common_expressions(&self) -> impl Iterator<Item = &Expr> {
        (self.declarations().flat_map(|coefficient| &coefficient.covariates))
            .chain(self.classes.iter().filter_map(|class| class.membership.as_ref()))
            .chain(&self.scale)
            .chain(self.outcomes.iter().flat_map(|outcome| outcome.parts().map(|(.., own)| own)))
    }

    /// The declaration of a coefficient that expressions can name, which that of an attribute is not.
    pub fn coefficient(&self, name: &str) -> Option<&CoefficientSpec> {
        self.coefficients.iter().find(|coefficient| coefficient.name == name)
    }

    /// Fills in `{alt}`. `asc_{alt}` finds `asc_car` even if it is the data that name the alternative, as `CAR`.
    pub(crate) fn for_alternative(&self, utility: &Expr, alternative: &str) -> Expr {
        let declared = |part: &Expr| {
            let Expr::Name(pattern) = part else { return None };
            let (before, after) =
                pattern.split_once(ALTERNATIVE).filter(|_| !self.data.lists_alternatives())?;
            let fits = |name: &&String| {
                let middle = name.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
                middle.is_some_and(|middle| same_text(middle, alternative))
            };
            self.coefficients.iter().map(|coefficient| &coefficient.name).find(fits).map(Expr::name)
        };
        utility.replace(&declared).for_alternative(alternative)
    }

    /// The coefficients of the attributes, and then those of `[coefficients]`.
    pub fn declarations(&self) -> impl Iterator<Item = &CoefficientSpec> + Clone {
        self.attributes.iter().map(|attribute| &attribute.coefficient).chain(&self.coefficients)
    }

    /// The same, to change.
    pub fn declarations_mut(&mut self) -> impl Iterator<Item = &mut CoefficientSpec> {
        self.attributes.iter_mut().map(|attribute| &mut attribute.coefficient).chain(&mut self.coefficients)
    }

    /// Whether any coefficient is random.
    pub fn is_mixed(&self) -> bool {
        self.declarations().any(|coefficient| coefficient.distribution.is_some())
    }

    /// The name and rule of each class. An ordinary model has one.
    pub fn class_rules(&self) -> Vec<(String, RuleKind)> {
        let ordinary = [ClassSpec::default()];
        let classes = if self.classes.is_empty() { &ordinary[..] } else { &self.classes };
        let name =
            |index: usize, class: &ClassSpec| class.name.clone().unwrap_or(format!("class{}", index + 1));
        classes
            .iter()
            .enumerate()
            .map(|(i, class)| (name(i, class), class.rule.unwrap_or(self.rule)))
            .collect()
    }

    /// The [expressions](Self::expressions), and then the definitions of the variables.
    pub(crate) fn expressions_and_variables(&self) -> impl Iterator<Item = &Expr> {
        self.expressions().chain(self.data.variables.iter().map(|(_, own)| own))
    }

    /// The same model with one rule in every class, and without the settings, `mu` or `gamma` that the rule lacks.
    #[must_use]
    pub fn with_rule(&self, rule: RuleKind) -> Self {
        let mut spec = Self { rule, ..self.clone() };
        spec.classes.iter_mut().for_each(|class| class.rule = None);
        if rule == RuleKind::Rum {
            (spec.linear, spec.size_correction) = (Vec::new(), None);
        }
        let is_stale = |name: &str| {
            matches!(name, "mu" | "gamma")
                && rule.shape() != Some(name)
                && !self.nests.iter().any(|nest| nest.lambda.as_deref() == Some(name))
                && !self.expressions_and_variables().any(|expression| expression.names().contains(&name))
        };
        spec.coefficients.retain(|coefficient| !is_stale(&coefficient.name));
        spec
    }

    /// The same model without distributions or correlations.
    #[must_use]
    pub fn without_mixing(&self) -> Self {
        let mut spec = Self { correlated: Vec::new(), correlates_all: false, ..self.clone() };
        spec.declarations_mut().for_each(|own| *own = own.without_distribution());
        spec
    }
}

fn labels(list: &Entry<'_>) -> Result<Vec<String>> {
    list.items().iter().map(Entry::label).collect()
}

fn read_utilities(root: &Entry<'_>) -> Result<Vec<(String, Expr)>> {
    let utilities = root.each_entry("utility", |entry| Ok((entry.key().to_owned(), entry.expression()?)))?;
    let lacks =
        |key: &str| Ok::<_, Error>(root.optional(key, Entry::entries)?.is_none_or(|all| all.is_empty()));
    if utilities.is_empty() && lacks("attributes")? && lacks("outcomes")? {
        let help = "add [attributes], or [utility] with a line such as all = \"b_time * time\"";
        return Err(root.error("the model has no utilities").with_help(help));
    }
    Ok(utilities)
}

fn read_class(class: &Entry<'_>) -> Result<ClassSpec> {
    if !class.value().is_object() {
        return Err(class.expected("a list of tables").with_help("write a line [[classes]] for each class"));
    }
    class.allow(&["name", "rule", "membership"])?;
    Ok(ClassSpec {
        name: class.optional("name", Entry::label)?,
        rule: class.optional("rule", Entry::keyword)?,
        membership: class.optional("membership", Entry::expression)?,
    })
}

fn read_simulate(simulate: &Entry<'_>) -> Result<SimulateSpec> {
    simulate.allow(&["persons", "tasks", "columns"])?;
    Ok(SimulateSpec {
        persons: simulate.optional("persons", Entry::count)?,
        tasks: simulate.optional("tasks", Entry::count)?,
        columns: simulate.each_entry("columns", |column| Ok((column.key().to_owned(), column.label()?)))?,
    })
}
