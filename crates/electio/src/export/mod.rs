//! A fitted model as a script for Biogeme or Apollo, started at the estimates.
//!
//! Python and R write assignments, calls and arithmetic alike. So `expression` and `database` translate the
//! data, and `model` the coefficients and utilities, into lines that serve both. Each target adds a prelude with
//! the functions that those lines call, and its own calls to estimate. Users' text enters only through `code`.

mod apollo;
mod biogeme;
mod code;
mod database;
mod expression;
mod model;
mod source;

use std::path::Path;

use self::code::Names;
use self::database::Database;
use self::model::Model;
use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::limits;
use crate::spec::{Spec, keywords};

/// The draws for each person in a script, unless the user or the model file gives a number.
const DEFAULT_DRAWS: usize = 1000;

keywords! {
    /// A program to export to.
    pub enum Target as "program" {
        /// Biogeme 3.3, in Python.
        Biogeme = "biogeme",
        /// Apollo 0.3, in R.
        Apollo = "apollo",
    }
}

impl Target {
    /// A name for the script. Python could not import Biogeme beside a file called `biogeme.py`.
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Biogeme => "model_biogeme.py",
            Self::Apollo => "model_apollo.R",
        }
    }
}

/// Settings of an export.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ExportOptions<'a> {
    /// The data file, if it is not where the fit found it.
    pub data: Option<&'a Path>,
    /// The draws for each person.
    pub draws: Option<usize>,
}

/// What a target's script is made of.
struct Parts<'a> {
    fit: &'a Fit,
    /// The name of the data file, as a string literal.
    file: String,
    database: Database<'a>,
    model: Model,
    draws: usize,
}

/// Refuses the parts of a model that no script is written for.
fn refuse_unwritten(fit: &Fit, spec: &Spec) -> Result<()> {
    let description = &fit.record.description;
    let part = match () {
        () if spec.data.is_ranked() => "rankings or worst choices",
        () if !spec.data.joins.is_empty() || spec.data.is_by_respondent() => "joined tables",
        () if spec.data.sample.is_some() => "sampled alternatives",
        () if !spec.data.dropped.is_empty() => "dropped alternatives",
        () if !spec.outcomes.is_empty() => "outcomes",
        () if description.coefficients.iter().any(|own| own.per_task) => {
            "coefficients that are drawn for each task"
        }
        () if description.instances.iter().any(|own| description.fixed_deviation(own).is_some()) => {
            "a correlated coefficient whose spread is fixed"
        }
        () => return Ok(()),
    };
    Err(Error::input(format!("a model with {part} cannot be exported"))
        .with_help("its report gives the formulas"))
}

/// A script that reads the fit's data file and estimates the same model in `target`.
///
/// # Errors
/// If the fit did not converge, if the data are not those that were fitted, or if the target cannot express the
/// model.
pub fn export(fit: &Fit, target: Target, options: ExportOptions) -> Result<String> {
    fit.ensure_converged()?;
    fit.require_a_maximum("a script that estimates the model")?;
    let spec = fit.record.spec()?;
    refuse_unwritten(fit, &spec)?;
    let table = fit.read_data(options.data)?;
    let path = options.data.or(spec.data.path.as_deref()).expect("the data were read from one of these");
    let draws = options.draws.or(spec.draws.count.filter(|_| spec.draws.kind != Default::default()));
    let draws = draws.unwrap_or(DEFAULT_DRAWS).max(1);
    limits::DRAWS.check(draws)?;
    let (sample, _) = fit.rebuild(&spec, &table)?;
    if sample.has_repeats() {
        return Err(Error::input("data with an alternative twice in a task cannot be exported")
            .with_help("remove `alternative` under [data], so that rows are numbered"));
    }

    let names = Names::avoiding(&[biogeme::PRELUDE, apollo::PRELUDE]);
    let weight_unit = match target {
        Target::Biogeme => sample.weight_unit(),
        // Apollo raises a probability to the power of its weight, so even counts would underflow.
        Target::Apollo => sample.weights().iter().sum::<f64>() / sample.persons() as f64,
    };
    let reading = source::reading(path, &spec.data.read, target)?;
    let mut database = Database::new(&spec.data, &sample, reading, weight_unit, names)?;
    let model = Model::new(fit, &mut database)?;
    let file = code::quoted(&path.file_name().unwrap_or_default().to_string_lossy());
    let parts = Parts { fit, file, database, model, draws };
    match target {
        Target::Biogeme => biogeme::script(&parts),
        Target::Apollo => Ok(apollo::script(&parts)),
    }
}

impl Parts<'_> {
    /// The comment that opens a script.
    fn introduction(&self, program: &str, command: &str) -> String {
        format!(
            "# A model for {program}, written by electio {} and started at its estimates.\n\
             # Run it in the folder of the data, or give the data file as an argument:\n#\n#     {command}\n",
            env!("CARGO_PKG_VERSION"),
        )
    }

    /// What the script prints to compare with, as a string literal.
    fn our_result(&self) -> String {
        code::quoted(&format!(
            "electio's log-likelihood: {}",
            self.fit.log_likelihood_text().replace('±', "+/-")
        ))
    }

    /// The target's `log_likelihood` with the weights as given, as electio reports it.
    fn as_ours(&self, log_likelihood: &str) -> String {
        format!("{log_likelihood}{}", if self.database.is_weighted { " * WEIGHT_UNIT" } else { "" })
    }

    /// Whether a person has several tasks.
    fn is_panel(&self) -> bool {
        self.fit.persons < self.fit.tasks
    }
}
