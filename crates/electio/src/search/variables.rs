//! A fitted specification by variable: what each parameter means, and the shape of each effect.

use indexmap::IndexMap;

use super::file::Transform;
use super::result::{Curve, Effect, Shape};
use super::space::{Bond, Candidate, Estimates, Form, Space, Specification, Term, TermValues};
use crate::fit::Fit;
use crate::spec::{DistributionKind, Expr, Keyword};

/// The points of a smooth curve.
const POINTS: usize = 48;

/// The meaning of every parameter of a fit, by variable.
pub fn effects(space: &Space, specification: &Specification, fit: &Fit) -> Vec<Effect> {
    let (names, mut effects) = (space.names(specification), Vec::<Effect>::new());
    let mut add =
        |owner: &str, variable: &str, alternatives: &[usize], form: &dyn Fn(Option<&str>) -> String| {
            for name in fit.parameters.iter().filter(|own| !own.fixed).map(|own| &own.name) {
                let class = fit
                    .classes
                    .iter()
                    .map(|class| &class.name)
                    .find(|class| name.starts_with(&format!("{class}.")));
                let Some(rest) = name[class.map_or(0, |class| class.len() + 1)..].strip_prefix(owner) else {
                    continue;
                };
                if (rest.is_empty() || rest.starts_with('.'))
                    && effects.iter().all(|known| known.parameter != *name)
                {
                    let all = alternatives.len() == space.alternatives.len();
                    effects.push(Effect {
                        variable: variable.to_owned(),
                        alternatives: if all { "all".to_owned() } else { space.set_name(alternatives, ", ") },
                        form: form(rest.strip_prefix('.')),
                        class: class.cloned(),
                        parameter: name.clone(),
                    });
                }
            }
        };
    for (t, term) in specification.terms.iter().enumerate() {
        let variable = &space.candidates[term.candidate].name;
        add(&names.terms[t], variable, &term.alternatives, &|suffix| in_words(space, term, suffix));
        let is_last = !names.powers[t + 1..].contains(&names.powers[t]);
        names.powers[t]
            .iter()
            .filter(|_| is_last)
            .for_each(|power| add(power, variable, &[], &|_| "Box-Cox power".to_owned()));
    }
    for (own, name) in specification.groupings.iter().zip(&names.groupings) {
        let (variable, form) =
            if own.bond == Bond::Nest { ("nest", "λ") } else { ("error component", "sd") };
        add(name, variable, &own.alternatives, &|_| form.to_owned());
    }
    let others = fit
        .parameters
        .iter()
        .filter(|own| !own.fixed && effects.iter().all(|known| known.parameter != own.name));
    let other = |name: &String| Effect {
        variable: "other".into(),
        form: name.clone(),
        parameter: name.clone(),
        ..Effect::default()
    };
    let others: Vec<Effect> = others.map(|own| other(&own.name)).collect();
    [effects, others].concat()
}

/// What the parameter of a term with this suffix is.
fn in_words(space: &Space, term: &Term, suffix: Option<&str>) -> String {
    let form = space.form_in_words(term);
    let Some(suffix) = suffix else { return form };
    let own = term
        .distribution
        .filter(|kind| <[&str; 2]>::from(kind.suffixes()).iter().any(|one| suffix.ends_with(one)));
    match own {
        Some(kind) if term.is(Transform::Dummies) => {
            format!("is {}, {}", suffix.replace('.', ", "), kind.name())
        }
        Some(kind) => format!("{form}, {} {suffix}", kind.name()),
        None if term.is(Transform::Dummies) => {
            let categories = &space.candidates[term.candidate].categories;
            let shift = |level: &String| {
                Some(format!("is {level}, × {}", suffix.strip_prefix(&format!("{level}."))?))
            };
            let shifted = categories.get(1).filter(|_| !term.interactions.is_empty()).and_then(shift);
            shifted.unwrap_or_else(|| format!("is {suffix}"))
        }
        None => format!("{form}, × {suffix}"),
    }
}

/// The effect of each amount that is not a straight line.
pub fn shapes(space: &Space, specification: &Specification, estimates: &Estimates) -> Vec<Shape> {
    let is_shaped = |gene: &&[Term]| {
        let is_bent = |term: &Term| Form { divisor: None, ..term.form } != Form::LINEAR;
        !space.candidates[gene[0].candidate].is_category() && gene.iter().any(is_bent)
    };
    let shape = |gene: &[Term]| {
        let candidate = &space.candidates[gene[0].candidate];
        // Alternatives with the same terms share a curve.
        let mut groups = IndexMap::<Vec<usize>, Vec<usize>>::new();
        for &a in &candidate.alternatives {
            let has = |&t: &usize| {
                specification.terms[t].candidate == candidate.index
                    && specification.terms[t].alternatives.contains(&a)
            };
            groups.entry((0..specification.terms.len()).filter(has).collect()).or_default().push(a);
        }
        let (is_discrete, mut curves) =
            (gene.iter().any(|term| term.is(Transform::Levels) || term.is(Transform::Dummies)), Vec::new());
        for (class, known) in estimates.classes().enumerate() {
            for (terms, alternatives) in groups.iter().filter(|(terms, _)| !terms.is_empty()) {
                let value = |x: f64| {
                    terms
                        .iter()
                        .filter_map(|&t| {
                            contribution(space, &specification.terms[t], known.terms[t].as_ref()?, x)
                        })
                        .sum::<f64>()
                };
                let grid = grid(candidate, is_discrete);
                let mut label = if alternatives.len() == space.alternatives.len() {
                    "all".to_owned()
                } else {
                    space.set_name(alternatives, ", ")
                };
                if !estimates.other_classes.is_empty() {
                    label = format!("class {}: {label}", class + 1);
                }
                curves.push(Curve {
                    label,
                    points: grid.iter().map(|&x| (x, value(x) - value(grid[0]))).collect(),
                });
            }
        }
        Shape { variable: candidate.name.clone(), is_discrete, curves }
    };
    specification.genes().filter(is_shaped).map(shape).collect()
}

/// The values at which a shape is drawn, in ascending order.
fn grid(candidate: &Candidate, is_discrete: bool) -> Vec<f64> {
    let [low, high] = candidate.profile.range;
    let mut grid: Vec<f64> = if is_discrete {
        candidate.categories.iter().filter_map(|label| label.parse().ok()).collect()
    } else {
        let even = (0..=POINTS).map(|i| low + (high - low) * i as f64 / POINTS as f64);
        even.chain(candidate.knots.iter().copied()).collect()
    };
    grid.retain(|x| (low..=high).contains(x));
    grid.sort_by(f64::total_cmp);
    grid
}

/// What a term adds to the utility at a value of its candidate, for a person with the median coefficient, the mean
/// covariates and a typical divisor.
fn contribution(space: &Space, term: &Term, values: &TermValues, x: f64) -> Option<f64> {
    if term.is(Transform::Dummies) {
        let label =
            space.candidates[term.candidate].categories[1..].iter().find(|label| label.parse() == Ok(x))?;
        return Some(values.levels.iter().find(|own| own.0 == *label).map_or(values.location, |own| own.1));
    }
    let covariates = term.interactions.iter().flat_map(|&partner| &space.candidates[partner].personal_values);
    let shift = |(all, shift): (&Vec<f64>, &f64)| shift * all.iter().sum::<f64>() / all.len() as f64;
    let location = values.location + covariates.zip(&values.shifts).map(shift).sum::<f64>();
    let coefficient = term
        .distribution
        .and_then(DistributionKind::own_sign)
        .map_or(location, |sign| sign.factor() * location.exp());
    let data =
        space.candidates[term.candidate].transformed(Expr::number(x), term.form, Expr::number(values.power));
    let divisor = term.form.divisor.map_or(1.0, |divisor| space.candidates[divisor].profile.typical);
    Some(coefficient * data.value(&|_| None).ok()? / divisor)
}
