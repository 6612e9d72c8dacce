//! A model bound to its data.

use std::cmp::Reverse;

use electio_numerics::lanes::Level;

use crate::batch::{Data, NO_LABEL};
use crate::centring::{Centring, centrings};
use crate::mixing::Conditional;
use crate::{Model, Panel};

/// The likelihood of a model on a panel. See [`Likelihood::evaluate`] and [`Likelihood::predict`].
#[derive(Clone, Debug)]
pub struct Likelihood<'a> {
    /// The model.
    pub model: &'a Model,
    /// The data.
    pub panel: &'a Panel,
    /// The vector instructions to use; the best that the processor has, unless changed.
    pub level: Level,
    /// A censored normal has a kink that no draw hits, so the Hessian on draws lacks curvature that the integral
    /// has. If this is above 0, that curvature is added over so many standard deviations to either side.
    pub kink_width: f64,
    /// The coefficients whose scale depends on a Box-Cox power.
    pub centrings: Vec<Centring>,
    /// The people with the most tasks first, so that those who share a block have about as many.
    pub(crate) by_tasks: Vec<usize>,
    /// The nest and the constant of each alternative of each task; empty if the model has none.
    labels: [Vec<f64>; 2],
}

impl<'a> Likelihood<'a> {
    /// Binds a model to the panel that it was built for.
    pub fn new(model: &'a Model, panel: &'a Panel) -> Self {
        let mut by_tasks: Vec<usize> = (0..panel.persons()).collect();
        by_tasks.sort_by_key(|&person| Reverse(panel.tasks_of(person).len()));
        let mut constants = vec![None; if panel.constants.is_empty() { 0 } else { panel.alternatives }];
        panel.constants.iter().enumerate().for_each(|(index, &own)| constants[own] = Some(index));
        let nests = model.nests.as_ref().map_or(&[][..], |nests| &nests.of_alternative);
        let labels = [nests, &constants].map(|of_alternative| {
            let tasks = 0..if of_alternative.is_empty() { 0 } else { panel.tasks() };
            let label =
                |alternative: usize| of_alternative[alternative].map_or(NO_LABEL, |index| index as f64);
            tasks.flat_map(|task| panel.available(task)).map(label).collect()
        });
        let centrings = centrings(model, panel);
        Self { model, panel, level: Level::new(), kink_width: 0.0, centrings, by_tasks, labels }
    }

    /// The work space of each class.
    pub(crate) fn conditionals(&self, parameters: &[f64]) -> Vec<Conditional> {
        self.model.classes.iter().map(|class| Conditional::new(self, class, parameters)).collect()
    }

    pub(crate) fn data<'b>(&'b self, differences: &'b [f64]) -> Data<'b> {
        Data { panel: self.panel, differences, labels: &self.labels }
    }
}
