//! A model bound to its data.

use std::borrow::Cow;
use std::cmp::Reverse;

use electio_numerics::lanes::Level;

use crate::batch::{Data, NO_LABEL};
use crate::centring::{Centring, centrings};
use crate::formula::{CurveProgram, fill_columns};
use crate::mixing::{Conditional, Tasks};
use crate::storage::interleave;
use crate::{CellValues, Class, Curve, Model, Panel, Rule};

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
    /// The points in each task for coefficients that are drawn anew there, if not as many as suit a person's draws: a
    /// power of two.
    pub task_points: Option<usize>,
    /// Whether the answers to the outcomes count, if the panel has them. They do unless this is changed.
    pub counts_answers: bool,
    /// The coefficients whose scale depends on a power.
    pub centrings: Vec<Centring>,
    /// The people with the most tasks first, so that those who share a block have about as many.
    pub(crate) by_tasks: Vec<usize>,
    /// The curves, by index, whose coefficients are the same for everyone, so that an evaluation fills their columns once.
    common_curves: Vec<(usize, CurveProgram)>,
    /// The others, which are evaluated at each draw.
    pub(crate) drawn_curves: Vec<(usize, CurveProgram)>,
    pub(crate) scale_columns: std::ops::Range<usize>,
    /// See [`Data::fields`] and [`Data::cells`].
    fields: [Vec<Cow<'a, CellValues>>; 4],
    cells: [Vec<f64>; 4],
}

impl<'a> Likelihood<'a> {
    /// Binds a model to the panel that it was built for.
    pub fn new(model: &'a Model, panel: &'a Panel) -> Self {
        // With one class and no draws each cell is met once anyway, and is best evaluated while it is in the cache.
        let is_repeated = model.is_mixed() || model.classes.len() > 1;
        Self::with_common_curves(model, panel, |curve| {
            is_repeated && curve.formula.coefficients().iter().all(|&k| model.is_common(k))
        })
    }

    pub(crate) fn with_common_curves(
        model: &'a Model,
        panel: &'a Panel,
        is_common: impl Fn(&Curve) -> bool,
    ) -> Self {
        let mut by_tasks: Vec<usize> = (0..panel.persons()).collect();
        by_tasks.sort_by_key(|&person| Reverse(panel.tasks_of(person).len()));
        let centrings = centrings(model, panel);
        let program = |index: usize| {
            let (formula, centring) =
                (&panel.curves[index].formula, centrings.iter().find(|own| own.curves.contains(&index)));
            (index, CurveProgram::new(&centring.map_or(formula.clone(), |centring| centring.apply(formula))))
        };
        let (common_curves, drawn_curves): (Vec<_>, Vec<_>) =
            (0..panel.curves.len()).map(program).partition(|&(index, _)| is_common(&panel.curves[index]));

        let mut constants = vec![NO_LABEL; panel.alternatives];
        panel.constants.iter().enumerate().for_each(|(index, &own)| constants[own] = index as f64);
        let labels = |is_needed: bool, values: Vec<f64>| {
            Vec::from_iter(
                is_needed.then(|| Cow::Owned(CellValues::ByAlternative { values, groups: [].into() })),
            )
        };
        let has_opt_outs =
            |class: &Class| matches!(&class.rule, Rule::Regret(own) if !own.opt_outs.is_empty());
        let stages =
            CellValues::ByTask { values: panel.stages.iter().map(|own| own.label()).collect(), only: None };
        let drawn = drawn_curves.iter().map(|&(index, _)| &panel.curves[index]);
        let fields = [
            labels(
                model.nests.is_some() || model.classes.iter().any(has_opt_outs),
                (0..panel.alternatives).map(|alternative| alternative as f64).collect(),
            ),
            labels(!panel.constants.is_empty(), constants),
            Vec::from_iter((!panel.stages.is_empty()).then_some(Cow::Owned(stages))),
            drawn
                .flat_map(|curve| std::iter::once(&curve.factor).chain(&curve.data))
                .map(Cow::Borrowed)
                .collect(),
        ];
        let mut cells: [Vec<f64>; 4] = Default::default();
        for (own, out) in fields
            .iter()
            .zip(&mut cells)
            .filter(|(own, _)| panel.compact.is_none() && !own.is_empty() && panel.tasks() > 0)
        {
            interleave(own, panel, 0..panel.tasks(), out);
        }
        Self {
            model,
            panel,
            level: Level::new(),
            kink_width: 0.0,
            task_points: None,
            counts_answers: true,
            centrings,
            by_tasks,
            common_curves,
            drawn_curves,
            scale_columns: panel.scale_columns(),
            fields,
            cells,
        }
    }

    /// The same with the columns of the [scale](Panel::scale) as plain terms, for a model that gives each column a
    /// coefficient of its own.
    #[must_use]
    pub fn without_scale(self) -> Self {
        Self { scale_columns: 0..0, ..self }
    }

    /// That of every `step`-th person. It gives sums over them, and nothing by person.
    #[must_use]
    pub fn thinned(&self, step: usize) -> Self {
        Self { by_tasks: self.by_tasks.iter().copied().step_by(step).collect(), ..self.clone() }
    }

    /// The work space of each class.
    pub(crate) fn conditionals(&self, parameters: &[f64], tasks: Tasks) -> Vec<Conditional> {
        self.model.classes.iter().map(|class| Conditional::new(self, class, parameters, tasks)).collect()
    }

    /// [`Panel::differences`] with the columns of the common curves, and whether those are finite.
    pub(crate) fn differences(&self, parameters: &[f64]) -> (Cow<'a, [f64]>, bool) {
        if self.common_curves.is_empty() {
            return (Cow::Borrowed(&self.panel.differences), true);
        }
        let coefficients: Vec<f64> =
            self.model.classes[0].coefficients.iter().map(|own| parameters[own.location]).collect();
        let (differences, are_finite) = fill_columns(self.panel, &self.common_curves, &coefficients);
        (Cow::Owned(differences), are_finite)
    }

    pub(crate) fn data<'b>(&'b self, differences: &'b [f64], tasks: Tasks) -> Data<'b> {
        let cells = std::array::from_fn(|kind| (&self.cells[kind][..], self.fields[kind].len()));
        let has_all_columns = self.panel.compact.is_none() || !self.common_curves.is_empty();
        let is_by_task = tasks == Tasks::Apart
            && self.model.classes.iter().any(|class| class.person_dimensions() < class.dimensions());
        Data { panel: self.panel, differences, has_all_columns, fields: &self.fields, cells, is_by_task }
    }
}
