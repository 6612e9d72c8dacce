//! Which parameters of two models mean the same.

use crate::description::{Description, Loading, Part, Role};
use crate::spec::{DistributionKind, Expr};

/// What a parameter is to its instance, in terms that hold across models.
#[derive(PartialEq)]
pub(super) enum Meaning<'a> {
    Value,
    Mean {
        of_log: bool,
    },
    Deviation {
        of_log: bool,
    },
    HalfWidth,
    Shift(&'a Expr),
    /// Its loading on the draw of another instance.
    Loading(&'a str),
}

pub(super) fn meaning(description: &Description, p: usize) -> Meaning<'_> {
    let parameter = &description.parameters[p];
    let instance = &description.instances[parameter.instance];
    let on = |all: &[Loading]| all.iter().find(|own| own.parameter == p).expect("its instance lists it").on;
    match (parameter.part, description.coefficient_of(parameter).distribution.map(|own| own.kind)) {
        (Part::Shift, _) => Meaning::Shift(&description.characteristics[on(&instance.shifts)].data),
        (Part::OffDiagonal, _) => Meaning::Loading(&description.instances[on(&instance.spread)].name),
        (_, None) => Meaning::Value,
        (Part::Location, Some(kind)) => Meaning::Mean { of_log: kind.is_lognormal() },
        (_, Some(DistributionKind::Uniform | DistributionKind::Triangular)) => Meaning::HalfWidth,
        (_, Some(kind)) => Meaning::Deviation { of_log: kind.is_lognormal() },
    }
}

/// Whether parameter `p` of one model and `q` of another mean the same to the same instance. A coefficient that is
/// not random also corresponds to the location of one that is.
pub(super) fn is_counterpart(inner: &Description, p: usize, outer: &Description, q: usize) -> bool {
    let [small, large] =
        [(inner, p), (outer, q)].map(|(model, p)| &model.instances[model.parameters[p].instance]);
    let (own, other) = (&inner.coefficients[small.coefficient], &outer.coefficients[large.coefficient]);
    // One slope stands for all the pieces of a line, and a shared λ for that of each of its nests.
    let is_split = own.level.is_none() && other.level.is_some() && own.declared == other.declared;
    let shares_a_nest = || {
        let mut nests = inner.nests.iter().filter(|nest| nest.lambda == small.coefficient);
        nests.any(|nest| {
            outer.nests.iter().any(|own| own.lambda == large.coefficient && own.name == nest.name)
        })
    };
    let is_related = || is_split || (own.role == Role::Lambda && shares_a_nest());
    (small.name == large.name || (small.classes == large.classes && is_related()))
        && match (meaning(inner, p), meaning(outer, q)) {
            (Meaning::Value, Meaning::Mean { .. }) => true,
            (small, large) => small == large,
        }
}
