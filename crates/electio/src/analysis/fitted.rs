//! A checked fit, and that fit put on a sample: where every analysis starts.

use std::collections::{BTreeMap, HashMap};

use electio_table::Table;

use super::parameter_change::ParameterChange;
use super::range::Range;
use super::uncertainty::Uncertainty;
use crate::description::{Description, ReportedParameter, Role};
use crate::design::{Choices, Design, Sample, SampleOptions, joined};
use crate::error::{Error, Result, listing};
use crate::fit::{Effort, Estimator, Fit, Observations, summarise};
use crate::limits;
use crate::prediction::{Integral, PredictionDraws, check_domain};
use crate::progress::Progress;
use crate::spec::{DataSpec, DrawKind, Expr, Scope, Spec};

/// A fit that converged and is whole.
pub(super) struct Fitted<'a> {
    pub fit: &'a Fit,
    pub spec: Spec,
    pub description: &'a Description,
    pub theta: &'a [f64],
    pub uncertainty: Uncertainty<'a>,
    /// The reported and the estimated parameters, by name.
    named: HashMap<String, ReportedParameter<'a>>,
    /// The class and the index of each derived coefficient that is one number there, by its name as an instance.
    pub derived: BTreeMap<String, (usize, usize)>,
}

/// The fitted model on a sample.
pub(super) struct Applied {
    /// The model, as it reads these data.
    pub spec: Spec,
    pub sample: Sample,
    pub design: Design,
    /// How the data are read otherwise than in the estimation.
    pub notes: Vec<String>,
    /// What a scenario does to the parameters.
    pub changes: Vec<ParameterChange>,
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("the saved fit is damaged: {cause}")).with_help("estimate the model again")
}

fn derived_numbers(description: &Description) -> BTreeMap<String, (usize, usize)> {
    let mut all = BTreeMap::new();
    for (k, own) in description.coefficients.iter().enumerate().filter(|(_, own)| own.formula.is_some()) {
        if description.varies_in_a_class(k) {
            continue;
        }
        let copies = description.copies(&description.sources(k)).into_iter();
        all.extend(copies.map(|(class, prefix)| (format!("{prefix}{}", own.name), (class, k))));
    }
    all
}

impl<'a> Fitted<'a> {
    pub fn new(fit: &'a Fit) -> Result<Self> {
        if !fit.converged || fit.ensure_converged().is_err() {
            let cause = fit.ensure_converged().err().map(|error| format!(": {}", error.message()));
            return Err(Error::estimation(format!("the fit did not converge{}", cause.unwrap_or_default()))
                .with_help("its estimates should not be used; mend the model and estimate it again"));
        }
        let spec = fit.spec()?;
        if fit.compared != fit.record.vocabulary.compared {
            return Err(damaged("it has two lists of what regret compares"));
        }
        let (description, theta) = (&fit.record.description, &fit.solution.values[..]);
        if !description.parameters.iter().map(|parameter| &parameter.name).eq(&fit.solution.names) {
            return Err(damaged("its parameters are not those of its model"));
        }
        let mismatch = || damaged("its names, values and covariances do not match");
        let uncertainty = Uncertainty::new(&fit.solution, &description.parameters).ok_or_else(mismatch)?;
        let estimated = fit.solution.names.iter().cloned().zip((0..).map(ReportedParameter::Parameter));
        let named = estimated.chain(description.reported()).collect();
        let fitted =
            Self { fit, spec, description, theta, uncertainty, named, derived: derived_numbers(description) };
        for parameter in &fit.parameters {
            let value = fitted.value(&parameter.name, theta);
            if value.is_some_and(|value| (value - parameter.estimate).abs() > 1e-9 * value.abs().max(1e-3)) {
                return Err(damaged(format!("it has two values for `{}`", parameter.name)));
            }
        }
        Ok(fitted)
    }

    /// The parameter or derived number with this name, at the estimates `theta`.
    pub fn value(&self, name: &str, theta: &[f64]) -> Option<f64> {
        let derived =
            || self.derived.get(name).map(|&(class, k)| self.description.values_at(theta, class, 0.0)[k]);
        self.named.get(name).map(|parameter| parameter.value(theta)).or_else(derived)
    }

    /// The values that it can take at all.
    pub fn range(&self, name: &str) -> Range {
        match (self.fit.parameter(name), self.derived.get(name)) {
            (Some(parameter), _) => Range::of_parameter(parameter),
            (_, Some(&(_, k))) if self.description.coefficients[k].role == Role::Share => Range::SHARE,
            (_, Some(&(_, k))) => Range::of_coefficient(self.description, k),
            _ => Range::ALL,
        }
    }

    /// Refuses a model of outcomes alone, in which `purpose` has no meaning.
    pub fn require_a_choice(&self, purpose: &str) -> Result<()> {
        if !self.description.lacks_choice {
            return Ok(());
        }
        Err(Error::input(format!(
            "{purpose} needs a choice among alternatives, but the model has only outcomes"
        ))
        .with_help("`predict`, `elasticities` and `derive` describe those"))
    }

    /// What every result of a calibrated fit says.
    pub fn calibration_note(&self) -> Option<String> {
        let by = self.fit.calibration.as_ref()?.by.as_ref().map(|by| format!(" by {by}")).unwrap_or_default();
        Some(format!("The constants are calibrated to target shares{by}, which are taken as exact."))
    }

    /// Whether there are outcomes beside the choice.
    pub fn is_joint(&self) -> bool {
        !self.description.outcomes.is_empty() && !self.description.lacks_choice
    }

    /// The index of the coefficient `name`.
    pub fn coefficient(&self, name: &str) -> Result<usize> {
        let names = || self.description.coefficients.iter().map(|coefficient| &coefficient.name);
        self.description.find_coefficient(name).ok_or_else(|| {
            if self.spec.variables_with_coefficients().is_ok_and(|all| all.contains_key(name)) {
                return Error::input(format!(
                    "the variable `{name}` holds data too, or is no factor of a term"
                ))
                .with_help(format!("name a coefficient in it; the fit has {}", listing(names())));
            }
            Error::input(format!("`{name}` is not a coefficient of the fit"))
                .with_help(format!("its coefficients are {}", listing(names())))
                .with_suggestion(name, names())
        })
    }

    /// Puts the fit on the rows of `table` that `keep`, or else the model's own filter, selects.
    pub fn on(&self, table: &Table, keep: Option<&str>) -> Result<Applied> {
        let (mut spec, mut notes) = (self.spec.clone(), Vec::from_iter(self.calibration_note()));
        let table = &*joined(&spec.data, table)?;
        let scope = Scope::new(table, &self.spec.data);
        if let Some(keep) = keep {
            spec.data.keep = Some(Expr::parse(keep)?);
            // Messages must not point at the filter that this one replaces.
            spec.data.origin = Default::default();
        } else if let Some(Err(error)) = spec.data.keep.as_ref().map(|keep| scope.bind(keep, "data.keep")) {
            return Err(
                error.with_help("the model's `keep` needs it; replace that with --keep, or --keep true")
            );
        }
        if let Some(name) = spec.data.person.take_if(|name| !scope.knows(name)) {
            notes.push(format!("The data have no column `{name}`, so each task counts as a person."));
        }
        let weight = spec.data.weight_in(table);
        if let Some(name) = weight.iter().flat_map(Expr::names).find(|name| !scope.knows(name)) {
            spec.data.weight = None;
            notes.push(format!("The data have no column `{name}`, so all weights are 1."));
        }
        let is_absent = |name: &mut String| {
            let definition = self.spec.data.variable(name);
            definition.is_some_and(|expr| expr.names().iter().any(|&n| n != name && !scope.knows(n)))
        };
        spec.data.choice.take_if(is_absent);
        let applied = self.apply(spec, table, Choices::IfPresent)?;
        let dropped = applied.sample.dropped_tasks();
        notes.extend(
            (dropped > 0).then(|| format!("{dropped} tasks chose a dropped alternative, and are left out.")),
        );
        Ok(Applied { notes, ..applied })
    }

    /// Puts the fit on `table`, as `spec` reads it.
    pub fn apply(&self, spec: Spec, table: &Table, choices: Choices) -> Result<Applied> {
        let options = SampleOptions { choices, alternatives: Some(self.description.alternatives.clone()) };
        let sample = Sample::new(&spec.data, table, &options)?;
        let design = self.design_at(&spec, &sample, self.theta)?;
        Ok(Applied { spec, sample, design, notes: Vec::new(), changes: Vec::new() })
    }

    pub fn design(&self, spec: &Spec, sample: &Sample) -> Result<Design> {
        Design::for_prediction(spec, sample, &self.fit.record.vocabulary)
    }

    /// The same, unless the data lie outside the domain of a function at the estimates `theta`.
    pub fn design_at(&self, spec: &Spec, sample: &Sample, theta: &[f64]) -> Result<Design> {
        let design = self.design(spec, sample)?;
        check_domain(&design, spec, sample, theta, "the estimates").map(|()| design)
    }

    /// The parameters at the nearest maximum on other people, which keeps latent classes in their order. `spec` is the
    /// fitted model, perhaps with other draws. Fails if there is no proper maximum.
    pub fn refit(&self, spec: &Spec, sample: &Sample, progress: &dyn Progress) -> Result<Vec<f64>> {
        let design = self.design(spec, sample)?;
        if let Some(lacking) = (0..spec.outcomes.len()).find(|&index| design.answer_moments(index)[0] == 0.0)
        {
            return Err(Error::estimation(format!(
                "there are no answers to `{}` to fit",
                spec.outcomes[lacking].name
            )));
        }
        let maximum =
            Estimator::new(spec, sample, &design, progress)?.maximise(Effort::Local { from: self.theta })?;
        let fit = summarise(spec, sample, &design, maximum, self.fit.record.clone(), 0.0);
        fit.ensure_converged().map(|()| fit.solution.values)
    }

    /// Whether these are the observations of the estimation, with all alternatives where that sampled them.
    pub fn is_own(&self, Applied { spec, sample, .. }: &Applied) -> bool {
        let are_same =
            |sample: &Sample| self.fit.record.observations.are_same(&Observations::new(&self.spec, sample));
        match spec.data.sample {
            None => are_same(sample),
            Some(_) => Sample::new(&spec.data, sample.table(), &SampleOptions::default())
                .is_ok_and(|own| are_same(&own)),
        }
    }

    /// Puts the fit on the data of its estimation, and refuses any others.
    pub fn on_own_data(&self, table: &Table) -> Result<(Applied, Integral)> {
        let applied = self.apply(self.spec.clone(), table, Choices::Required)?;
        if self.fit.record.observations.are_same(&Observations::new(&self.spec, &applied.sample)) {
            // Another reader may round a number differently, so the likelihood decides and not the fingerprint.
            let integral = self.integral(&applied, true);
            let noise = if self.spec.draws.kind != DrawKind::Adaptive { 0.0 } else { integral.error };
            let allowed = 1e-6 * self.fit.log_likelihood.abs() + 10.0 * noise;
            let is_noisy = noise > 0.0 && self.fit.has_fingerprint_of(&self.spec, table);
            if is_noisy || (integral.log_likelihood - self.fit.log_likelihood).abs() <= allowed {
                return Ok((applied, integral));
            }
        }
        Err(Error::input(format!("{} does not give the log-likelihood of the fit", table.source()))
            .with_help("this needs the data that the model was estimated on"))
    }

    /// The log-likelihood of a sample with choices. On that of the estimation, fixed draws are those of the fit.
    pub fn log_likelihood(&self, applied: &Applied) -> Integral {
        self.integral(applied, self.has_own_draws(applied))
    }

    /// That of the choices alone or, if the model has none, of the answers. It lacks each person's part if the fit has it
    /// already.
    pub fn scored_log_likelihood(&self, applied: &Applied) -> Integral {
        if !self.has_own_draws(applied) || self.is_joint() || self.fit.calibration.is_some() {
            return self.scored(&applied.design, self.theta);
        }
        Integral {
            log_likelihood: self.fit.log_likelihood,
            error: self.fit.simulation_error,
            persons: Vec::new(),
        }
    }

    /// The same on new draws, at any parameters.
    pub fn scored(&self, design: &Design, theta: &[f64]) -> Integral {
        let integrate = if self.description.lacks_choice { Integral::new } else { Integral::of_choices };
        integrate(design, theta, &self.spec.draws)
    }

    /// Whether the fit has fixed draws, and the sample is that of its estimation.
    fn has_own_draws(&self, Applied { sample, .. }: &Applied) -> bool {
        self.fit.mixed
            && self.spec.draws.kind != DrawKind::Adaptive
            && sample.persons() == self.fit.persons
            && self.fit.record.observations == Observations::new(&self.spec, sample)
            && self.fit.has_fingerprint_of(&self.spec, sample.table())
    }

    fn integral(&self, Applied { design, .. }: &Applied, is_own: bool) -> Integral {
        let own =
            || Integral::on_fixed_draws(design, self.theta, &self.spec.draws, self.fit.simulation_error);
        is_own.then(own).flatten().unwrap_or_else(|| Integral::new(design, self.theta, &self.spec.draws))
    }

    /// The draws to predict with; `count` if the user chose a number.
    pub fn draws(&self, count: Option<usize>) -> Result<PredictionDraws> {
        let draws = PredictionDraws::of(&self.spec.draws);
        if count == Some(0) {
            return Err(Error::input("there must be at least one draw"));
        }
        limits::DRAWS.check(count.unwrap_or(0)).map_err(|error| error.with_help("ask for fewer"))?;
        Ok(draws.with_count(count.unwrap_or(draws.count())))
    }
}

impl Applied {
    /// Its parameters, if the estimates are `theta`.
    pub fn parameters(&self, theta: &[f64]) -> Vec<f64> {
        let mut theta = theta.to_vec();
        self.changes.iter().for_each(|change| change.apply(&self.design.description, &mut theta));
        theta
    }

    /// What a user typed for a column, a variable or an expression. A fault in it does not point at the model.
    pub fn typed(&self, text: &str) -> Result<Expr> {
        let expression = self.sample.expression(text)?;
        let data = DataSpec { origin: Default::default(), ..self.spec.data.clone() };
        Scope::new(self.sample.table(), &data).bind(&expression, "").map(|_| expression)
    }

    /// Whether the data hold choices or, if the model has none, answers.
    pub fn is_observed(&self) -> bool {
        if self.spec.data.lacks_choice { self.design.has_answers() } else { self.sample.choices().is_some() }
    }

    /// Refuses data without them, which `purpose` needs.
    pub fn require_choices(&self, purpose: &str) -> Result<()> {
        let (what, source) =
            (if self.spec.data.lacks_choice { "answers" } else { "choices" }, self.sample.table().source());
        self.is_observed().then_some(()).ok_or_else(|| {
            Error::input(format!("{purpose} needs {what}, but {source} has none"))
                .with_help(format!("use data with the model's column of {what}"))
        })
    }
}
