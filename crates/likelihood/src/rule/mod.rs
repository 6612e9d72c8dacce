//! Decision rules: from the multipliers of a panel's columns to the probability of a person's choices.
//!
//! Every rule ends in a logit over *values*, one for each row, with the reference alternative at 0. Utility
//! gives the values directly. Regret and a scale each transform them, keep their Jacobian in the inputs, and add their
//! own curvature once the logit has said how much each value matters. Nests take the logit's place in that, and so
//! do questions for the worst.
//!
//! The inputs are the multipliers of the columns, then the constants, then the rule's estimated shape parameter if it has one, and
//! then the λ and the shares of the nests.

mod best_worst;
mod constants;
mod logit;
mod nested;
mod pairs;
mod regret;
mod scale;
mod utility;

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

use self::best_worst::BestWorst;
use self::constants::Constants;
pub(crate) use self::logit::{LogProduct, Logit};
use self::nested::Nesting;
use self::regret::RegretStage;
use self::scale::Scaling;
use self::utility::Utility;
use crate::batch::{Batch, Datum};
use crate::derivatives::{Derivatives, Order, scratch};
use crate::formula::Expansion;
use crate::{Class, Likelihood, Rule};

/// The value of a row that a lane does not have.
const ABSENT: f64 = -1e300;

/// A rule and its work space.
#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    /// The columns that add up as utility.
    linear: Vec<usize>,
    utility: Utility,
    /// For each input, whether its first derivatives are always 0, so that it needs no row of the Hessian.
    flat: Vec<bool>,
    constants: Option<Constants>,
    regret: Option<RegretStage>,
    scaling: Option<Scaling>,
    nesting: Option<Nesting>,
    best_worst: Option<BestWorst>,
    /// The curves that are evaluated at each draw.
    pub curves: Option<Expansion>,
    pub logit: Logit,
    rows: Rows,
}

/// What the stages of a rule pass on, for each row of a batch.
#[derive(Clone, Debug, Default)]
struct Rows {
    values: Vec<Lanes>,
    /// Rows × width: the derivatives of the values in the inputs. The width is 0 if none are wanted.
    jacobian: Vec<Lanes>,
    width: usize,
    /// The derivative of the log-probability in each value; empty if no stage needs it.
    residuals: Vec<Lanes>,
}

impl Kernel {
    /// The kernel, and for each of its inputs the coefficients whose product it is.
    pub fn new(
        Likelihood { model, panel, scale_columns, .. }: &Likelihood,
        class: &Class,
    ) -> (Self, Vec<Vec<usize>>) {
        let columns = model.terms.len() - panel.constants.len();
        let constants = (!panel.constants.is_empty()).then(|| Constants::new(columns..model.terms.len()));
        let mut inputs = model.terms.clone();
        let mut linear: Vec<usize> = (0..columns).filter(|own| !scale_columns.contains(own)).collect();
        let regret = match &class.rule {
            Rule::Utility => None,
            Rule::Regret(regret) => {
                linear.retain(|column| !regret.attributes.iter().any(|compared| compared.contains(column)));
                Some(RegretStage::new(regret, &mut inputs))
            }
        };
        let scaling = (!scale_columns.is_empty()).then(|| Scaling::new(scale_columns.clone()));
        let nesting = model.nests.as_ref().map(|nests| Nesting::new(nests, &mut inputs));
        let best_worst = (!panel.stages.is_empty()).then(BestWorst::default);
        let offsets = |input: usize| inputs[input].iter().filter(|&&k| model.is_offset(k)).count();
        // The multipliers of a curve's derivatives are 0.
        let summed: Vec<usize> = linear.iter().copied().filter(|&column| offsets(column) == 0).collect();
        let has_draws = class.dimensions() > 0;
        let is_fixed = |column: usize| {
            let mut sources = inputs[column].iter().flat_map(|&k| model.sources(k));
            has_draws && sources.all(|k| class.coefficients[k].spread.is_empty())
        };
        let utility = Utility::new(&summed, is_fixed);
        let flat = (0..inputs.len()).map(|input| inputs[input].is_empty() || offsets(input) > 1).collect();
        let (logit, rows, curves) = Default::default();
        (
            Self {
                linear,
                utility,
                flat,
                constants,
                regret,
                scaling,
                nesting,
                best_worst,
                curves,
                logit,
                rows,
            },
            inputs,
        )
    }

    /// Whether a row's derivative in an input is just its datum.
    pub fn is_plain_in(&self, input: usize) -> bool {
        self.scaling.is_none()
            && self.nesting.is_none()
            && self.best_worst.is_none()
            && self.linear.binary_search(&input).is_ok()
    }

    /// Multiplies `probability` by that of the batch's reference alternatives, and adds the derivatives of its
    /// logarithm to `into`.
    #[inline(always)]
    pub fn run<S: Simd, T: Datum>(
        &mut self,
        s: S,
        batch: &Batch<T>,
        inputs: &[Lanes],
        order: Order,
        probability: &mut LogProduct,
        into: &mut Derivatives,
    ) {
        if self.curves.is_none() {
            return self.run_on_columns(s, batch, inputs, order, probability, into);
        }
        let mut curves = self.curves.take().unwrap_or_default();
        self.run_on_columns(s, &curves.of(s, batch, order), inputs, order, probability, into);
        probability.spoil(curves.fault.get(s));
        self.curves = Some(curves);
    }

    #[simd]
    fn run_on_columns<S: Simd, T: Datum>(
        &mut self,
        s: S,
        batch: &Batch<T>,
        inputs: &[Lanes],
        order: Order,
        probability: &mut LogProduct,
        into: &mut Derivatives,
    ) {
        let is_curved = self.regret.is_some() || self.scaling.is_some();
        let is_plain = !is_curved && self.nesting.is_none() && self.best_worst.is_none();
        let values = scratch(&mut self.rows.values, batch.rows());
        self.utility.set(s, batch, inputs, values);
        if let Some(constants) = &self.constants {
            constants.add_to(s, batch, inputs, values);
        }
        if !is_plain {
            self.start_jacobian(s, batch, if order == Order::Value { 0 } else { inputs.len() });
        }
        if let Some(regret) = &mut self.regret {
            regret.transform(s, batch, inputs, order, &mut self.rows);
        }
        if let Some(scaling) = &mut self.scaling {
            scaling.transform(s, batch, &mut self.rows);
        }
        let has_residuals = is_curved && order == Order::Hessian;
        self.rows.residuals.resize(if has_residuals { batch.rows() } else { 0 }, Lanes::ZERO);
        if let Some(nesting) = &mut self.nesting {
            nesting.run(s, batch, inputs, &mut self.rows, &self.flat, into);
        }
        let values = &mut self.rows.values[..batch.rows()];
        if let Some(best_worst) = &mut self.best_worst {
            best_worst.probabilities(s, batch, values, probability);
        } else {
            for (value, present) in values.iter_mut().zip(batch.present) {
                value.set(present.get(s).above(0.0).select(value.get(s), ABSENT));
            }
            self.logit.probabilities(s, batch, values, probability);
        }

        if order == Order::Value {
            return;
        }
        if is_plain {
            if let Some(constants) = &mut self.constants {
                constants.differentiate(s, batch, &self.logit, into);
            }
            return self.logit.differentiate(s, batch, batch.x, &self.flat[..batch.columns], into);
        }
        if let Some(best_worst) = &mut self.best_worst {
            best_worst.differentiate(s, batch, &mut self.rows, &self.flat, into);
        } else if self.nesting.is_none() {
            self.logit.differentiate(s, batch, &self.rows.jacobian, &self.flat, into);
            for (residual, p) in self.rows.residuals.iter_mut().zip(&self.logit.rows) {
                residual.set(-p.get(s));
            }
        }
        if let Some(scaling) = self.scaling.as_mut().filter(|_| has_residuals) {
            scaling.add_curvature(s, batch, &mut self.rows, &mut into.hessian);
        }
        if let Some(regret) = self.regret.as_mut().filter(|_| has_residuals) {
            regret.add_curvature(s, batch, &self.rows.residuals, inputs, &mut into.hessian);
        }
    }

    /// After a run: the logsum of a task, less the reference alternative's utility.
    #[inline(always)]
    pub fn logsum<S: Simd>(&self, s: S, task: usize) -> Lanes {
        match &self.nesting {
            Some(nesting) => nesting.logsums[task],
            None => (-self.logit.log_reference(s, task)).lanes(),
        }
    }

    #[inline(always)]
    fn start_jacobian<S: Simd, T: Datum>(&mut self, s: S, batch: &Batch<T>, width: usize) {
        // The stages write the other derivatives.
        self.rows.width = width;
        self.rows.jacobian.resize(batch.rows() * width, Lanes::ZERO);
        for (row, jacobian) in self.rows.jacobian.chunks_exact_mut(width.max(1)).enumerate() {
            for &column in &self.linear {
                jacobian[column].set(batch.x[row * batch.columns + column].get(s));
            }
        }
        if let Some(constants) = self.constants.as_ref().filter(|_| width > 0) {
            constants.set_jacobian(s, batch, &mut self.rows.jacobian, width);
        }
    }
}
