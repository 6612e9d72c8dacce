//! Puts a description together.

use super::catalogue::Catalogue;
use super::expansion::{Expansion, Expansions, Factor, Target, find_alternative};
use super::parameters::Builder;
use super::{Class, Coefficient, Description, Levels, Loading, Nest, Role, Term, Vocabulary, checks};
use crate::error::{Error, Problems, Result};
use crate::spec::{Distribution, Expr, SizeCorrection, Spec};

impl Description {
    /// The description of a model that has met its data before.
    pub(crate) fn new(spec: &Spec, vocabulary: &Vocabulary) -> Result<Self> {
        let mut problems = Problems::default();
        let expansions = Expansions::new(spec, &vocabulary.alternatives)?;
        let draft =
            Self::draft(spec, &vocabulary.alternatives, expansions, &vocabulary.levels, &mut problems)?;
        problems.finish()?;
        let product = |name: &String| {
            let term = draft.terms.iter().find(|term| draft.product_name(&term.coefficients) == *name);
            let unknown = || Error::input(format!("regret compares `{name}`, which is not in the model"));
            term.map(|term| term.coefficients.clone()).ok_or_else(unknown)
        };
        let compared = vocabulary.compared.iter().map(product).collect::<Result<_>>()?;
        Ok(Self { compared, ..draft })
    }

    /// All but what regret compares, which the data decide.
    ///
    /// Faults that leave the terms whole go to `problems`, so that the caller can report them together with those of
    /// the data. The parameters may then be missing.
    pub(crate) fn draft(
        spec: &Spec,
        alternatives: &[String],
        mut expansions: Expansions,
        levels: &Levels,
        problems: &mut Problems,
    ) -> Result<Self> {
        expansions.split_dummies(spec, levels)?;
        let nests = nests(spec, alternatives)?;
        let catalogue = Catalogue::new(spec, &expansions, levels, nests.iter().map(|(name, _)| name))?;
        catalogue.check_unused(spec, problems);
        checks::settings(spec, &catalogue, problems);
        let linear = spec.linear.iter().map(|name| catalogue.named(spec, name, "model.linear"));
        let linear = problems.note(Problems::gather(linear)).unwrap_or_default().concat();

        let mut builder = Builder::new(spec, &catalogue);
        let classes = problems.note(builder.classes()).unwrap_or_default();
        let (memberships, utilities): (Vec<_>, Vec<_>) =
            expansions.all.into_iter().partition(|own| matches!(own.target, Target::Membership(_)));
        let with_membership = |(index, class): (usize, Class)| {
            let membership = membership(&mut builder, &class, index, &memberships);
            Class { membership: problems.note(membership).unwrap_or_default(), ..class }
        };
        let classes = classes.into_iter().enumerate().map(with_membership).collect();

        let coefficients = catalogue.items.iter().enumerate().map(|(index, item)| Coefficient {
            name: item.name.clone(),
            declared: item.spec.name.clone(),
            level: item.level.clone(),
            role: item.role,
            distribution: item.spec.distribution.map(|kind| Distribution::new(kind, item.spec.sign)),
            is_linear: linear.contains(&index),
        });
        let nest = |((name, alternatives), lambda)| Nest { name, alternatives, lambda };
        Ok(Self {
            alternatives: alternatives.to_vec(),
            terms: terms(utilities, &catalogue),
            coefficients: coefficients.collect(),
            instances: builder.instances,
            parameters: builder.parameters,
            classes,
            characteristics: builder.characteristics,
            nests: nests.into_iter().zip(catalogue.with_role(Role::Lambda)).map(nest).collect(),
            compared: Vec::new(),
            size_correction: spec.size_correction.map(|correction| match correction {
                SizeCorrection::Alternatives => alternatives.len() as f64,
                SizeCorrection::Value(value) => value,
            }),
        })
    }
}

fn terms(utilities: Vec<Expansion>, catalogue: &Catalogue) -> Vec<Term> {
    let mut terms = Vec::new();
    for Expansion { target, path, products } in utilities {
        for product in products {
            let mut coefficients: Vec<_> =
                product.factors.iter().map(|&own| catalogue.item_of(own)).collect();
            coefficients.sort_unstable();
            terms.push(Term {
                alternative: target.alternative(),
                coefficients,
                data: product.data,
                box_cox: product
                    .box_cox
                    .map(|(x, declared)| (x, catalogue.item_of(Factor { declared, level: 0 }))),
                key: path.clone(),
            });
        }
    }
    terms
}

/// The name and the alternatives of each nest that has a λ. A nest of one is no nest.
fn nests(spec: &Spec, alternatives: &[String]) -> Result<Vec<(String, Vec<usize>)>> {
    let (mut nests, mut listed) = (Vec::new(), vec![false; alternatives.len()]);
    for (nest, names) in &spec.nests {
        let mut members = Vec::new();
        for name in names {
            let locate = |error| spec.data.origin.at_word(error, &format!("nests.{nest}"), name);
            let alternative = find_alternative(name, alternatives).map_err(locate)?;
            if std::mem::replace(&mut listed[alternative], true) {
                let error = Error::input(format!("`{name}` is listed twice in [nests]"));
                return Err(locate(error.with_help("an alternative belongs to one nest at most")));
            }
            members.push(alternative);
        }
        members.sort_unstable();
        nests.extend((members.len() > 1).then(|| (nest.clone(), members)));
    }
    Ok(nests)
}

/// The utility of belonging to the class with this index.
fn membership(
    builder: &mut Builder,
    class: &Class,
    index: usize,
    formulas: &[Expansion],
) -> Result<Vec<Loading>> {
    let (spec, catalogue) = (builder.spec, builder.catalogue);
    let mut loadings = Vec::new();
    let mut add = |builder: &mut Builder, item: usize, data: &Expr, path: &str| {
        let parameter = class.instances[item].map(|instance| builder.instances[instance].location);
        loadings
            .extend(parameter.map(|parameter| Loading { parameter, on: builder.characteristic(data, path) }));
    };
    if let Some(&(_, item)) = catalogue.constants.iter().find(|(owner, _)| *owner == index) {
        add(builder, item, &Expr::Number(1.0), "");
    }
    for Expansion { path, products, .. } in
        formulas.iter().filter(|own| own.target == Target::Membership(index))
    {
        for product in products {
            match (&product.factors[..], &product.box_cox) {
                ([], None) if product.data == Expr::Number(0.0) => {}
                (&[factor], None) => add(builder, catalogue.item_of(factor), &product.data, path),
                _ => {
                    // A misspelt coefficient looks like data, and is the likelier slip. Reading those data names it.
                    builder.characteristic(&product.data, path);
                    let error =
                        Error::input("each term of a membership formula must have exactly one coefficient")
                            .with_help("write a sum such as \"g_constant + g_income * income\"");
                    return Err(spec.data.origin.at_value(error, path));
                }
            }
        }
    }
    Ok(loadings)
}
