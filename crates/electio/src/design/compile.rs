//! A description as the kernel takes it: indices in place of names, and columns in place of terms.

use electio_likelihood::{
    Class, Coefficient, Distribution, Formula, Link, Loading, Model, Nest, Nests, Outcome, Regret, Rule,
    Setting,
};

use super::formula::translate;
use super::layout::Layout;
use crate::description::{self, Description, Role};
use crate::spec::{DistributionKind, RuleKind};

/// The kernel's coefficients are those of the description. Offsets take the place of the last ones, which belong to
/// class membership.
pub(super) fn model(description: &Description, layout: Layout<'_>, outcomes: Vec<Outcome>) -> Model {
    let is_plain = |own: &&description::Coefficient| own.formula.is_none() && own.role != Role::Membership;
    let count = description.coefficients.iter().take_while(is_plain).count();
    let compared = layout.multiplicands.iter().filter(|own| description.compared.contains(&own.coefficients));
    let compared: Vec<Vec<usize>> = compared.map(|own| layout.columns_of(own)).collect();
    let class = |class: &description::Class| Class {
        rule: rule(description, class.rule, &compared),
        coefficients: (0..count).map(|k| coefficient(description, class, k)).collect(),
        membership: class.membership.iter().map(loading).collect(),
    };
    let derived = description
        .coefficients
        .iter()
        .filter_map(|own| Some(translate(description, own.formula.as_ref()?).0));
    Model {
        parameters: description.parameters.len(),
        derived: derived.chain(layout.offsets.into_iter().map(Formula::Offset)).collect(),
        classes: description.classes.iter().map(class).collect(),
        nests: (!description.nests.is_empty()).then(|| nests(description)),
        terms: layout.terms,
        outcomes,
    }
}

fn nests(Description { nests, links, .. }: &Description) -> Nests {
    let link = |&description::Link { nest, share }: &description::Link| Link { nest, share };
    Nests {
        nests: nests.iter().map(|nest| Nest { lambda: nest.lambda, parent: nest.parent }).collect(),
        links: links.iter().map(|own| own.iter().map(link).collect()).collect(),
    }
}

fn loading(&description::Loading { parameter, on }: &description::Loading) -> Loading {
    Loading { parameter, on }
}

fn coefficient(description: &Description, class: &description::Class, k: usize) -> Coefficient {
    let Some(instance) = class.instances[k].map(|index| &description.instances[index]) else {
        // The kernel ignores a coefficient that the class does not use.
        return Coefficient::point(0);
    };
    let on_dimension = |own: &description::Loading| Loading {
        parameter: own.parameter,
        on: class
            .random
            .iter()
            .position(|&random| random == own.on)
            .expect("a block lies in the same classes"),
    };
    Coefficient {
        distribution: distribution(&description.coefficients[k]),
        location: instance.location,
        shifts: instance.shifts.iter().map(loading).collect(),
        spread: instance.spread.iter().map(on_dimension).collect(),
        per_task: description.coefficients[k].per_task,
    }
}

fn distribution(coefficient: &description::Coefficient) -> Distribution {
    let Some(crate::spec::Distribution { kind, sign }) = coefficient.distribution else {
        return Distribution::Point;
    };
    match kind {
        DistributionKind::Normal => Distribution::Normal,
        DistributionKind::Lognormal | DistributionKind::NegativeLognormal => Distribution::Lognormal { sign },
        DistributionKind::CensoredNormal => Distribution::Censored { sign },
        DistributionKind::TruncatedNormal => Distribution::Truncated { sign },
        DistributionKind::Uniform => Distribution::Uniform,
        DistributionKind::Triangular => Distribution::Triangular,
    }
}

fn rule(description: &Description, kind: RuleKind, compared: &[Vec<usize>]) -> Rule {
    let one = Setting::Constant(1.0);
    let estimated = |role| description.with_role(role).map_or(one, Setting::Coefficient);
    let (mu, gamma) = match kind {
        RuleKind::Rum => return Rule::Utility,
        RuleKind::Rrm => (one, one),
        RuleKind::MuRrm => (estimated(Role::Mu), one),
        RuleKind::PRrm => (Setting::Constant(Regret::PURE_MU), one),
        RuleKind::GRrm => (one, estimated(Role::Gamma)),
    };
    Rule::Regret(Regret {
        attributes: compared.to_vec(),
        mu,
        gamma,
        size_correction: description.size_correction,
        opt_outs: description.opt_outs.clone(),
    })
}
