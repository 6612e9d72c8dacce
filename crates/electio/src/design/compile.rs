//! A description as the kernel takes it: indices in place of names, and columns in place of terms.

use electio_likelihood::{Class, Coefficient, Distribution, Loading, Model, Nests, Regret, Rule, Setting};

use super::layout::Layout;
use crate::description::{self, Description, Role};
use crate::spec::{DistributionKind, RuleKind};

/// The kernel's coefficients are those of the description, less the last ones, which belong to class membership.
pub(super) fn model(description: &Description, layout: Layout<'_>) -> Model {
    let count = description.with_role(Role::Membership).unwrap_or(description.coefficients.len());
    let compared = layout.multiplicands.iter().filter(|own| description.compared.contains(&own.coefficients));
    let compared: Vec<Vec<usize>> = compared.map(|own| own.columns()).collect();
    let class = |class: &description::Class| Class {
        rule: rule(description, class.rule, &compared),
        coefficients: (0..count).map(|k| coefficient(description, class, k)).collect(),
        membership: class.membership.iter().map(loading).collect(),
    };
    let mut of_alternative = vec![None; description.alternatives.len()];
    for (index, nest) in description.nests.iter().enumerate() {
        nest.alternatives.iter().for_each(|&alternative| of_alternative[alternative] = Some(index));
    }
    let lambdas: Vec<usize> = description.nests.iter().map(|nest| nest.lambda).collect();
    Model {
        parameters: description.parameters.len(),
        classes: description.classes.iter().map(class).collect(),
        nests: (!lambdas.is_empty()).then_some(Nests { of_alternative, lambdas }),
        terms: layout.terms,
    }
}

fn loading(&description::Loading { parameter, on }: &description::Loading) -> Loading {
    Loading { parameter, on }
}

fn coefficient(description: &Description, class: &description::Class, k: usize) -> Coefficient {
    let Some(instance) = class.instances[k].map(|index| &description.instances[index]) else {
        // The kernel ignores a coefficient that the class does not use.
        return Coefficient {
            distribution: Distribution::Point,
            location: 0,
            shifts: Vec::new(),
            spread: Vec::new(),
        };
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
    }
}

fn distribution(coefficient: &description::Coefficient) -> Distribution {
    let Some(crate::spec::Distribution { kind, sign }) = coefficient.distribution else {
        return if coefficient.role == Role::Power { Distribution::Power } else { Distribution::Point };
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
    })
}
