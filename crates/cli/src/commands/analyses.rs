//! The commands that start from a saved fit.

use std::path::{Path, PathBuf};

use electio::analysis::{BootstrapOptions, IndividualOptions};
use electio::command::{Answer, Data, Form, Request};
use electio::report::TableFormat;
use electio::spec::Keyword;
use electio::{Fit, Result, Saved};
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::common::{Common, named_data, named_file, run, show};
use crate::terminal::{print_with, remark};

#[derive(clap::Subcommand)]
pub enum Analysis {
    /// Forecast market shares from a saved fit: on its data, on new data, in a scenario, or for products that you type
    #[command(after_help = "Examples:
  electio predict fit
  electio predict fit --data next-year.csv --probabilities > probabilities.csv
  electio predict fit --set \"cost_car = cost_car * 1.2\" --surplus b_cost
  electio predict fit --set \"cost = 0 where mode == 'bus'\" --withdraw train
  electio predict fit --set \"b_time = b_time * 0.8\"
  electio predict fit --data pairs.csv --logsums --ids origin,destination > logsums.csv
  electio predict fit --data population.csv --draw-choices --seed 7 > choices.csv
  electio predict fit --products products.csv --by region --sweep price")]
    Predict(OnFit<Selection<Predict>>),
    /// Adjust the constants of a saved fit so that it predicts target shares, overall or by segment
    ///
    /// The result is a fit, whose data are those that it was calibrated on. Constants that the model lacks are added.
    #[command(after_help = "Examples:
  electio calibrate fit --shares car=0.6,bus=0.4 --out calibrated
  electio calibrate fit --data population.csv --shares car=60%,bus=40% --out calibrated
  electio calibrate fit --by region --shares targets.csv --out calibrated
  electio calibrate fit --by region --shares \"city: car=40, bus=60; rural: car=90, bus=10\"")]
    Calibrate(Calibrate),
    /// Measure how well a saved fit predicts people whom it did not see
    ///
    /// With --keep or --data that select other people, the estimates are applied as they are. On the fit's own people
    /// the model is fitted again without each of five folds.
    #[command(after_help = "Examples:
  electio validate fit --keep \"TRAINING == 0\"
  electio validate fit --folds 10
  electio validate fit --holdout 0.2")]
    Validate(OnFit<Selection<Validate>>),
    /// Willingness to pay for an attribute, and the ratio A / B of its coefficient to that of the price
    ///
    /// If either is random, both are medians over people. Under regret, and where utility is not linear in an
    /// attribute, the willingness to pay comes from the marginal rate of substitution, and not from the ratio.
    #[command(after_help = "Example:\n  electio wtp fit b_time b_cost --scale 60")]
    Wtp(OnFit<Selection<Wtp>>),
    /// The part-worths, importance and willingness to pay of a saved fit's attributes
    ///
    /// --out also saves the tables as LaTeX and Markdown, and the figures.
    #[command(after_help = "Examples:
  electio partworths fit
  electio partworths fit --against risk --table latex
  electio partworths fit --out paper")]
    Partworths(OnFit<Selection<Partworths>>),
    /// Describe the people in each latent class of a saved fit
    #[command(after_help = "Examples:\n  electio profiles fit\n  electio profiles fit region \"age >= 65\"")]
    Profiles(OnFit<Selection<Profiles>>),
    /// Evaluate any function of a saved fit's parameters, with its errors and intervals
    ///
    /// No data are read. Put -- before an expression that starts with a minus sign.
    #[command(
    mut_arg("data", |data| data.hide(true)),
    after_help = "Example:\n  electio derive fit \"60 * b_time.mean / b_cost\" \"b_time.sd / b_time.mean\""
)]
    Derive(OnFit<Derive>),
    /// Direct and cross elasticities of the market shares of a saved fit, and marginal effects
    #[command(after_help = "Examples:
  electio elasticities fit
  electio elasticities fit cost_car time_car
  electio elasticities fit cost --of car")]
    Elasticities(OnFit<Selection<Elasticities>>),
    /// Each person's conditional coefficients, class probabilities and fit, from a saved fit
    #[command(
        after_help = "Examples:\n  electio individuals fit --worst 20\n  electio individuals fit --csv > people.csv"
    )]
    Individuals(OnFit<Selection<Individuals>>),
    /// Test two saved fits against each other
    ///
    /// Nested models get the likelihood-ratio test, and others those of Ben-Akiva and Swait and of Vuong.
    #[command(after_help = "Examples:\n  electio test logit mixed\n  electio test generic specific --nested")]
    Test {
        /// A folder that `estimate`, `compare` or `search` wrote; of a comparison, the model with the lowest BIC
        first: PathBuf,

        /// Another, from the same choices
        second: PathBuf,

        /// Take the smaller model for a special case of the larger, as when it makes coefficients equal
        #[arg(long)]
        nested: bool,
        #[command(flatten)]
        output: Output,
    },
    /// The profundity of regret in each attribute of a saved fit: from 0, as under utility, to 1
    #[command(after_help = "Example:\n  electio profundity fit")]
    Profundity(OnFit<Selection<Profundity>>),
    /// Errors and intervals for a saved fit, from fits to resamples of its people
    #[command(
        after_help = "Example:\n  electio bootstrap fit --replicates 500 --derive \"60 * b_time / b_cost\""
    )]
    Bootstrap(OnFit<Bootstrap>),
}

impl Analysis {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Predict(command) => command.predict(),
            Self::Calibrate(command) => command.run(),
            Self::Validate(command) => show(command.run("validate")?),
            Self::Wtp(command) => show(command.run("wtp")?),
            Self::Partworths(command) => show(command.run("partworths")?),
            Self::Profiles(command) => show(command.run("profiles")?),
            Self::Derive(command) => {
                if command.output.common.data.is_some() {
                    remark(
                        "--data has no effect: these are functions of the saved estimates. `electio wtp` averages over data.",
                    );
                }
                show(command.run("derive")?)
            }
            Self::Elasticities(command) => show(command.run("elasticities")?),
            Self::Individuals(command) => show(command.run("individuals")?),
            Self::Test { first, second, nested, output } => {
                let names = [&first, &second].map(|path| path.display().to_string());
                let load = |folder| Source { folder, model: None }.load();
                let fits = vec![load(first)?, load(second)?];
                show(run("test", output.request(&json!({ "names": names, "nested": nested }), fits)?)?)
            }
            Self::Profundity(command) => show(command.run("profundity")?),
            Self::Bootstrap(command) => show(command.run("bootstrap")?),
        }
    }
}

/// A command on one saved fit, with its own options.
#[derive(clap::Args)]
pub struct OnFit<Own: clap::Args> {
    #[command(flatten)]
    fit: Source,
    #[command(flatten)]
    own: Own,
    #[command(flatten)]
    output: Output,
}

impl<Own: clap::Args + Serialize> OnFit<Own> {
    fn request(&self) -> Result<Request> {
        self.output.request(&self.own, vec![self.fit.load()?])
    }

    fn run(&self, command: &str) -> Result<Answer> {
        run(command, self.request()?)
    }
}

impl OnFit<Selection<Predict>> {
    fn predict(mut self) -> Result<()> {
        // Probabilities are CSV too, so the notes go to standard error.
        let Predict { probabilities, logsums, draw_choices, .. } = self.own.own;
        let prints_probabilities = probabilities || logsums || draw_choices;
        self.output.csv |= prints_probabilities;
        let mut request = self.request()?;
        let replacements = Data::Several(None, named_data(&self.own.own.replace));
        request.products = Some(self.own.own.products.take().map_or(replacements, Data::File));
        let answer = run("predict", request)?;
        let Some(table) = answer.table.as_ref().filter(|_| prints_probabilities) else { return show(answer) };
        let printed = print_with(|out| table.write_csv(out));
        answer.unsaved.map_or(printed, Err)
    }
}

/// The people to apply a fit to, and a command's other options.
#[derive(clap::Args, Serialize)]
pub struct Selection<Own: clap::Args> {
    /// Use the rows on which this holds, in place of the model's own `keep`
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    keep: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    own: Own,
}

/// Where data come from, and where and how the result goes.
#[derive(clap::Args)]
pub struct Output {
    #[command(flatten)]
    common: Common,

    /// Print the table as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,

    /// Print the tables as latex, markdown or csv
    #[arg(long, value_name = "FORMAT", conflicts_with_all = ["json", "csv"])]
    table: Option<String>,
}

/// A saved fit.
#[derive(clap::Args)]
struct Source {
    /// The folder that `estimate`, `compare` or `search` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// The model of a comparison, such as "mixed rrm" [default: that with the lowest BIC]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
}

impl Source {
    fn load(&self) -> Result<Fit> {
        let (fit, best) = Saved::load_fit(&self.folder, self.model.as_deref())?;
        if let Some(best) = best {
            remark(format!("Using \"{best}\", the model with the lowest BIC in {}.", self.folder.display()));
        }
        Ok(fit)
    }
}

impl Output {
    fn request(&self, arguments: &impl Serialize, fits: Vec<Fit>) -> Result<Request> {
        let mut request = self.common.request(arguments);
        let format = self.table.as_deref().map(TableFormat::from_name).transpose()?;
        request.form = format.or(self.csv.then_some(TableFormat::Csv)).map_or(request.form, Form::from);
        request.fits = fits;
        Ok(request)
    }
}

/// What JSON has no number for goes as text, lest it be taken for absent.
fn number<S: Serializer>(number: &(impl Copy + Into<Option<f64>>), to: S) -> Result<S::Ok, S::Error> {
    match (*number).into() {
        Some(number) if !number.is_finite() => to.collect_str(&number),
        number => number.serialize(to),
    }
}

#[derive(clap::Args, Serialize)]
pub struct Predict {
    /// Change a column, a variable or a parameter: "NAME = EXPRESSION [where CONDITION]". May be repeated
    #[arg(long, value_name = "ASSIGNMENT")]
    set: Vec<String>,

    /// Make an alternative unavailable. May be repeated
    #[arg(long, value_name = "ALTERNATIVE")]
    withdraw: Vec<String>,

    /// Give consumer surplus, in the units of the price that this coefficient multiplies
    #[arg(long, value_name = "COEFFICIENT")]
    surplus: Option<String>,

    /// Predict each task given the person's choices in their earlier tasks; or the products given all of them
    #[arg(long)]
    conditional: bool,

    /// The draws for each person in a mixed model [default: the model's if they are fixed, else 1024]
    #[arg(long, value_name = "N")]
    draws: Option<usize>,

    /// Leave out the intervals and the measures of fit, which is faster
    #[arg(long)]
    shares_only: bool,

    /// In the scenario, read a table from this file: one of [[data.join]], or `data` for the main one
    #[arg(long, value_name = "NAME=FILE", value_parser = named_file, conflicts_with = "products")]
    #[serde(skip)]
    replace: Vec<(String, PathBuf)>,

    /// Print each task's probabilities and logsum as CSV, in place of the shares. --out always saves them
    #[arg(long, conflicts_with_all = ["json", "table"])]
    probabilities: bool,

    /// Print the same table, and fail if the model has no logsums for it
    #[arg(long, conflicts_with_all = ["json", "table"])]
    logsums: bool,

    /// Print the same table with a drawn choice for each task
    #[arg(long, conflicts_with_all = ["json", "table"])]
    draw_choices: bool,

    /// The seed of the drawn choices [default: 1]
    #[arg(long, value_name = "N", requires = "draw_choices")]
    seed: Option<u64>,

    /// Start that table with these columns of the data, such as origin,destination
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    ids: Vec<String>,

    /// Give the shares of the products in this file, which has a row for each and a column for each attribute
    #[arg(long, value_name = "FILE", help_heading = MARKET)]
    #[serde(skip)]
    products: Option<PathBuf>,

    /// Let each person take the product that they like best
    #[arg(long, help_heading = MARKET)]
    first_choice: bool,

    /// Give the shares in each group of people that this column or expression makes
    #[arg(long, value_name = "COLUMN", help_heading = MARKET)]
    by: Option<String>,

    /// Vary one attribute of one product: "price", "price=1..3" or "price=1,2,4"
    #[arg(long, value_name = "ATTRIBUTE", help_heading = MARKET)]
    sweep: Option<String>,

    /// The product of the sweep [default: the first]
    #[arg(long, value_name = "PRODUCT", help_heading = MARKET)]
    of: Option<String>,
}

const MARKET: &str = "Market simulator";

#[derive(clap::Args)]
pub struct Calibrate {
    #[command(flatten)]
    fit: Source,
    #[command(flatten)]
    own: Selection<Targets>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args, Serialize)]
struct Targets {
    /// The targets, as fractions or percentages: "car=0.6,bus=0.4", or a file with a column for each alternative
    #[arg(long, value_name = "TARGETS")]
    shares: String,

    /// Give each segment of this column or expression its own targets. A file then has a row for each
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
}

impl Calibrate {
    fn run(self) -> Result<()> {
        let mut request = self.common.request(&self.own);
        request.fits = vec![self.fit.load()?];
        let shares = &self.own.own.shares;
        let file = Path::new(shares);
        request.products =
            (file.is_file() || !shares.contains(['=', ',', ':'])).then(|| Data::File(file.to_owned()));
        show(run("calibrate", request)?)
    }
}

#[derive(clap::Args, Serialize)]
pub struct Partworths {
    /// Give rates in this amount, and not in the price: the most risk or waiting that people accept
    #[arg(long, value_name = "ATTRIBUTE")]
    against: Option<String>,

    /// The seed of the Krinsky-Robb draws
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

#[derive(clap::Args, Serialize)]
pub struct Profiles {
    /// Columns or expressions that describe people [default: all such columns]
    columns: Vec<String>,
}

#[derive(clap::Args, Serialize)]
pub struct Validate {
    /// Split the people into this many folds, and predict each from a fit on the others
    #[arg(long, value_name = "K", conflicts_with = "holdout")]
    folds: Option<usize>,

    /// Set this share of the people aside, and predict them from a fit on the others
    #[arg(long, value_name = "SHARE")]
    #[serde(serialize_with = "number")]
    holdout: Option<f64>,

    /// The seed of the split
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

#[derive(clap::Args, Serialize)]
pub struct Wtp {
    /// The coefficient of the attribute
    a: String,

    /// The coefficient of the price
    b: String,

    /// Multiply the ratio by this, such as 60 for a value of time by the hour
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0)]
    #[serde(serialize_with = "number")]
    scale: f64,

    /// The seed of the Krinsky-Robb draws
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

#[derive(clap::Args, Serialize)]
pub struct Derive {
    /// Expressions in the names of the parameters
    #[arg(required = true)]
    expressions: Vec<String>,

    /// The seed of the Krinsky-Robb draws
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

#[derive(clap::Args, Serialize)]
pub struct Elasticities {
    /// Columns of the data [default: all in which the model has a slope]
    columns: Vec<String>,

    /// In long data, change only the rows of this alternative. May be repeated [default: each in turn]
    #[arg(long, value_name = "ALTERNATIVE")]
    of: Vec<String>,

    /// The draws for each person in a mixed model [default: as for predict]
    #[arg(long, value_name = "N")]
    draws: Option<usize>,
}

#[derive(clap::Args, Serialize)]
pub struct Individuals {
    /// How many of the worst-fitting people to show
    #[arg(long, value_name = "N", default_value_t = IndividualOptions::default().worst)]
    worst: usize,
}

#[derive(clap::Args, Serialize)]
pub struct Profundity {}

#[derive(clap::Args, Serialize)]
pub struct Bootstrap {
    /// The number of resamples
    #[arg(long, value_name = "N", default_value_t = BootstrapOptions::default().replicates)]
    replicates: usize,

    /// A function of the parameters to report too. May be repeated
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    derive: Vec<String>,

    /// The seed of the resamples
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}
