//! The constants that a calibration shifts: those of the model, and those that it adds.

use super::segments::Segment;
use crate::analysis::fitted::{Applied, Fitted};
use crate::analysis::inputs::written_out;
use crate::description::{Description, Role, Term, Vocabulary, find_alternative};
use crate::error::Result;
use crate::spec::expression::same_text;
use crate::spec::{CoefficientSpec, Expr, Function, Spec};

/// A model in which each alternative that needs it can be shifted in each segment.
pub(super) struct Extended {
    pub spec: Spec,
    pub vocabulary: Vocabulary,
    /// For each segment, the alternatives that are shifted. One that is on offer is not.
    pub shifted: Vec<Vec<usize>>,
    /// For each alternative that is shifted anywhere, the name of its constant, and that of the coefficient whose levels
    /// add to it in each segment but the first.
    coefficients: Vec<(usize, String, Option<String>)>,
}

impl Extended {
    /// `spec` is the fitted model.
    pub fn new(
        fitted: &Fitted,
        base: &Applied,
        spec: Spec,
        by: Option<&Expr>,
        segments: &[Segment],
    ) -> Result<Self> {
        let (names, own) = (&fitted.description.alternatives, own_constants(fitted.description, base)?);
        // The model's own reference stays the reference, where it is on offer.
        let shifted = |segment: &Segment| {
            let reference = segment.offered().min_by_key(|&j| own[j].is_some());
            segment.offered().filter(|&j| Some(j) != reference).collect::<Vec<_>>()
        };
        let mut model = Self {
            spec,
            vocabulary: fitted.fit.record.vocabulary.clone(),
            shifted: segments.iter().map(shifted).collect(),
            coefficients: Vec::new(),
        };
        let labels: Vec<String> = segments.iter().filter_map(|own| own.label.clone()).collect();
        for j in 0..names.len() {
            if !model.shifted.iter().any(|own| own.contains(&j)) {
                continue;
            }
            let constant = match own[j] {
                Some(k) => fitted.description.coefficients[k].name.clone(),
                None => model.add(base, j, &format!("asc_{}", names[j]), Expr::Number(1.0)),
            };
            let by_segment = by.filter(|_| labels.len() > 1).map(|by| {
                // Unlike a comparison, dummies refuse new data with a segment that has no constants.
                let dummies = Expr::Call(Function::Dummies, vec![by.clone(), Expr::Text(labels[0].clone())]);
                let stem = if let Expr::Name(column) = by { column } else { "segment" };
                let name = model.add(base, j, &format!("asc_{}_{stem}", names[j]), dummies);
                model.vocabulary.levels.insert(name.clone(), labels[1..].to_vec());
                name
            });
            model.coefficients.push((j, constant, by_segment));
        }
        Ok(model)
    }

    /// Adds a new coefficient times `data` to the utility of an alternative, and gives its name.
    fn add(&mut self, base: &Applied, alternative: usize, wish: &str, data: Expr) -> String {
        let (spec, names) = (&mut self.spec, &self.vocabulary.alternatives);
        let is_taken =
            |name: &str| base.sample.scope().knows(name) || spec.declarations().any(|own| own.name == name);
        let mut name = wish.to_owned();
        while is_taken(&name) {
            name += "_calibrated";
        }
        spec.coefficients
            .push(CoefficientSpec { shared: spec.classes.len() > 1, ..CoefficientSpec::new(&name) });
        let term = Expr::name(&name).times(data);
        let is_own = |key: &str| find_alternative(key, names).is_ok_and(|own| own == alternative);
        match spec.utilities.iter_mut().find(|(key, _)| is_own(key)) {
            Some((_, Expr::Sum(terms))) => terms.push(term),
            Some((_, utility)) => *utility = Expr::Sum(vec![utility.clone(), term]),
            None => spec.utilities.push((names[alternative].clone(), term)),
        }
        name
    }

    /// How the shifts move the parameters of its `description`.
    pub fn levers(&self, description: &Description) -> Levers {
        let (width, mut moves) = (description.alternatives.len(), Vec::new());
        for (j, constant, by_segment) in &self.coefficients {
            for instance in &description.instances {
                let own = &description.coefficients[instance.coefficient];
                if own.name == *constant {
                    moves.push(Move { parameter: instance.location, shift: *j, less: None });
                } else if by_segment.as_ref() == Some(&own.declared) {
                    let mut levels = self.vocabulary.levels[&own.declared].iter();
                    let segment = 1 + levels.position(|level| own.level.as_ref() == Some(level)).unwrap_or(0);
                    moves.push(Move {
                        parameter: instance.location,
                        shift: segment * width + j,
                        less: Some(*j),
                    });
                }
            }
        }
        moves.sort_by_key(|own| own.parameter);
        Levers(moves)
    }
}

/// A parameter moves by one shift, less that of the first segment if it belongs to another.
struct Move {
    parameter: usize,
    shift: usize,
    less: Option<usize>,
}

/// The linear map from a shift of each alternative in each segment to the parameters.
pub(super) struct Levers(Vec<Move>);

impl Levers {
    /// The parameters that move.
    pub fn parameters(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|own| own.parameter)
    }

    /// `theta` after the shifts.
    pub fn pull(&self, mut theta: Vec<f64>, shifts: &[f64]) -> Vec<f64> {
        for own in &self.0 {
            theta[own.parameter] += shifts[own.shift] - own.less.map_or(0.0, |first| shifts[first]);
        }
        theta
    }
}

/// For each alternative, a coefficient that adds to its utility alone and is free to move, if the model has one.
fn own_constants(description: &Description, base: &Applied) -> Result<Vec<Option<usize>>> {
    let (rows, mut constants) =
        (base.sample.rows_by_alternative(), vec![None; description.alternatives.len()]);
    let is_label = |name: &&str| base.spec.data.alternative.as_ref().is_some_and(|own| same_text(own, name));
    for k in (0..description.coefficients.len()).filter(|&k| can_move(description, k)) {
        let terms: Vec<&Term> =
            description.terms.iter().filter(|term| term.coefficients.contains(&k)).collect();
        let is_bare = |term: &&Term| {
            term.coefficients == [k]
                && term.curve.is_none()
                && written_out(&base.spec, &term.data, None).names().iter().all(is_label)
        };
        if !terms.iter().all(is_bare) {
            continue;
        }
        let mut values = vec![0.0; rows.len()];
        for term in terms {
            let formula = base.sample.scope().bind(&term.data, "")?;
            for j in term.alternative.map_or(0..rows.len(), |one| one..one + 1) {
                values[j] += rows[j].first().map_or(0.0, |&row| formula.values(&[row])[0]);
            }
        }
        let mut holders = (0..values.len()).filter(|&j| values[j] != 0.0);
        if let (Some(j), None) = (holders.next(), holders.next())
            && values[j] == 1.0
        {
            constants[j].get_or_insert(k);
        }
    }
    Ok(constants)
}

/// Whether a coefficient stands only in plain terms of the utilities, and its location shifts it without any limit.
fn can_move(description: &Description, k: usize) -> bool {
    let own = &description.coefficients[k];
    let is_free = |p: usize| {
        let own = &description.parameters[p];
        own.fixed.is_none() && own.lower.is_infinite() && own.upper.is_infinite()
    };
    let holds = |term: &Term| {
        term.coefficients.contains(&k) || term.curve.as_ref().is_some_and(|own| own.coefficients.contains(&k))
    };
    let mut of_outcomes =
        description.outcomes.iter().flat_map(|own| own.thresholds.iter().chain([&own.mean, &own.spread]));
    own.role == Role::Utility
        && own.formula.is_none()
        && !own.is_inner()
        && own.distribution.is_none_or(|own| own.only_sign().is_none())
        && !description.is_compared(k)
        && description.instances_of(k).all(|instance| is_free(instance.location))
        && !of_outcomes.any(|terms| terms.iter().any(holds))
}
