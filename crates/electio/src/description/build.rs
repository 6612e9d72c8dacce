//! Puts a description together.

use super::catalogue::{Catalogue, Item};
use super::expansion::{Expansion, Expansions, Target};
use super::network::{DraftLink, Network};
use super::parameters::Builder;
use super::{
    Attribute, Class, Coefficient, Description, Levels, Link, Loading, Nest, Outcome, Role, Term, Vocabulary,
    checks,
};
use crate::error::{Error, Problems, Result};
use crate::spec::{Distribution, Expr, NestSpec, SizeCorrection, Spec};

impl Description {
    /// The description of a model that has met its data before.
    pub(crate) fn new(spec: &Spec, vocabulary: &Vocabulary) -> Result<Self> {
        let mut problems = Problems::default();
        let expansions = Expansions::new(spec, &vocabulary.alternatives)?;
        let draft =
            Self::draft(spec, &vocabulary.alternatives, expansions, &vocabulary.levels, &mut problems)?;
        problems.finish()?;
        let product = |name: &String| {
            let term = draft.terms.iter().find(|term| draft.product_name(term.attribute()) == *name);
            let unknown = || Error::input(format!("regret compares `{name}`, which is not in the model"));
            term.map(|term| term.attribute().to_vec()).ok_or_else(unknown)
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
        expansions.split_levels(spec, levels)?;
        let network = Network::new(spec, alternatives)?;
        let catalogue = Catalogue::new(spec, &expansions, levels, &network)?;
        catalogue.check_unused(spec, problems);
        checks::settings(spec, &catalogue, problems);
        let linear = spec.linear.iter().map(|name| catalogue.named(spec, name, "model.linear"));
        let linear = problems.note(Problems::gather(linear)).unwrap_or_default().concat();

        let mut builder = Builder::new(spec, &catalogue);
        let classes = problems.note(builder.classes()).unwrap_or_default();
        let (memberships, mut utilities): (Vec<_>, Vec<_>) =
            expansions.all.into_iter().partition(|own| matches!(own.target, Target::Membership(_)));
        let with_membership = |(index, class): (usize, Class)| {
            let membership = membership(&mut builder, &class, index, &memberships);
            Class { membership: problems.note(membership).unwrap_or_default(), ..class }
        };
        let classes = classes.into_iter().enumerate().map(with_membership).collect();

        let coefficient = |(index, item): (usize, &Item)| {
            let key =
                if item.role == Role::Share { String::new() } else { format!("variables.{}", item.name) };
            Ok(Coefficient {
                name: item.name.clone(),
                declared: item.spec.name.clone(),
                label: item.spec.label.clone(),
                level: item.level.clone(),
                role: item.role,
                distribution: item.spec.distribution.map(|kind| Distribution::new(kind, item.spec.sign)),
                per_task: item.spec.per_task,
                formula: item.formula.as_ref().map(|own| catalogue.nonlinear(own, &key)).transpose()?,
                neutral: item.neutral,
                is_linear: linear.contains(&index),
            })
        };
        let mut outcomes = Vec::new();
        for (index, outcome) in spec.outcomes.iter().enumerate() {
            let mut written = Vec::new();
            for (place, ..) in outcome.parts() {
                let own = utilities.extract_if(.., |own| own.target == Target::Outcome(index, place));
                written.push((place, terms(spec, own, &catalogue)?));
            }
            outcomes.push(Outcome::new(spec, outcome, written, (&catalogue, levels))?);
        }
        let scale = terms(spec, utilities.pop_if(|own| own.target == Target::Scale), &catalogue)?.pop();
        let (nests, links) = nests(spec, &network, &catalogue);
        let attribute = |declared| Attribute::new(spec, declared, alternatives, &catalogue);
        let opt_outs: Vec<_> =
            (0..alternatives.len()).filter(|&j| spec.data.is_opt_out(&alternatives[j])).collect();
        let description = Self {
            lacks_choice: spec.data.lacks_choice,
            outcomes,
            alternatives: alternatives.to_vec(),
            attributes: (0..spec.attributes.len()).map(attribute).collect::<Result<_>>()?,
            terms: terms(spec, utilities, &catalogue)?,
            scale: scale.and_then(|term| term.curve),
            coefficients: catalogue.items.iter().enumerate().map(coefficient).collect::<Result<_>>()?,
            instances: builder.instances,
            parameters: builder.parameters,
            classes,
            characteristics: builder.characteristics,
            nests,
            links,
            compared: Vec::new(),
            size_correction: spec.size_correction.map(|correction| match correction {
                SizeCorrection::Alternatives => (alternatives.len() - opt_outs.len()) as f64,
                SizeCorrection::Value(value) => value,
            }),
            opt_outs,
        };
        problems.note(description.check_outcomes(spec));
        Ok(description)
    }
}

fn terms(
    spec: &Spec,
    utilities: impl IntoIterator<Item = Expansion>,
    catalogue: &Catalogue,
) -> Result<Vec<Term>> {
    let mut terms = Vec::new();
    for Expansion { target, path, products } in utilities {
        for product in products {
            let mut coefficients: Vec<_> =
                product.factors.iter().map(|&own| catalogue.item_of(own)).collect();
            coefficients.sort_unstable();
            let curve = product.curve.map(|own| catalogue.nonlinear(&own, &path)).transpose();
            terms.push(Term {
                alternative: target.alternative(),
                coefficients,
                data: product.data,
                curve: curve.map_err(|error| spec.data.origin.at_value(error, &path))?,
                key: path.clone(),
            });
        }
    }
    Ok(terms)
}

fn nests(spec: &Spec, network: &Network, catalogue: &Catalogue) -> (Vec<Nest>, Vec<Vec<Link>>) {
    let nest = |&(own, parent): &(&NestSpec, _)| Nest {
        name: own.name.clone(),
        parent,
        lambda: catalogue.find(Role::Lambda, &own.lambda_name()),
        may_exceed_parent: spec.coefficient(&own.lambda_name()).is_some_and(|lambda| lambda.upper.is_some()),
    };
    let link = |own: &DraftLink| Link {
        nest: own.nest,
        share: own.share.as_ref().map(|share| catalogue.find(Role::Share, &share.name)),
    };
    (
        network.nests.iter().map(nest).collect(),
        network.links.iter().map(|own| own.iter().map(link).collect()).collect(),
    )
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
            match (&product.factors[..], &product.curve) {
                ([], None) if product.data == Expr::Number(0.0) => {}
                (&[factor], None) if factor.declared < spec.declaration_count() => {
                    add(builder, catalogue.item_of(factor), &product.data, path)
                }
                _ => {
                    // A misspelt coefficient looks like data, and is the likelier slip. Reading those data names it.
                    builder.characteristic(&product.data, path);
                    let error =
                        Error::input("each term of a membership formula must have exactly one coefficient, outside any function")
                            .with_help("write a sum such as \"g_constant + g_income * income\"");
                    return Err(spec.data.origin.at_value(error, path));
                }
            }
        }
    }
    Ok(loadings)
}
