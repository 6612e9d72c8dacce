//! The nests of one class, in the two forms that the targets have: a tree, and one level with shares.

use crate::description::{Description, Link};
use crate::error::{Error, Result};

/// A nest, or the root.
pub(in crate::export) struct Nest {
    pub name: String,
    pub lambda: String,
    /// Its alternatives, each with its share.
    pub alternatives: Vec<(usize, String)>,
    /// The names of the nests within it.
    pub nests: Vec<String>,
}

/// How the nests are arranged.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::export) enum Nesting {
    #[default]
    None,
    OneLevel,
    SeveralLevels,
    /// One level, with alternatives in several nests.
    Crossed,
}

impl Nesting {
    pub(super) fn of(description: &Description) -> Result<Self> {
        check_links(description)?;
        let has_levels = description.nests.iter().any(|nest| nest.parent.is_some());
        match (has_levels, description.is_cross_nested()) {
            _ if description.nests.is_empty() => Ok(Self::None),
            (false, false) => Ok(Self::OneLevel),
            (true, false) => Ok(Self::SeveralLevels),
            (false, true) => Ok(Self::Crossed),
            (true, true) => Err(Error::input(
                "the model has both nests within nests and alternatives in several nests, but the cross-nested logits \
                 of Biogeme and Apollo have one level",
            )
            .with_help("export a model that has only one of the two")),
        }
    }
}

/// The nests, called `names`, and then the root. `coefficient` gives the code of a λ or a share.
pub(super) fn nests(
    description: &Description,
    names: &[String],
    mut coefficient: impl FnMut(usize) -> String,
) -> Vec<Nest> {
    let nest = |own: Option<usize>| {
        let lambda = own.map_or("1".to_owned(), |own| coefficient(description.nests[own].lambda));
        let member = |alternative: usize| {
            let share = description.links[alternative]
                .iter()
                .find(|link| link.nest == own)
                .and_then(|link| link.share);
            (alternative, share.map_or("1".to_owned(), &mut coefficient))
        };
        Nest {
            name: own.map_or("root", |own| &names[own]).to_owned(),
            alternatives: description.alternatives_in(own).map(member).collect(),
            nests: description.nests_in(own).map(|inner| names[inner].clone()).collect(),
            lambda,
        }
    };
    (0..names.len()).map(Some).chain([None]).map(nest).collect()
}

/// A nest of one passes its member to the nest above, which may so get the same alternative twice.
fn check_links(description: &Description) -> Result<()> {
    let has_twins = |links: &Vec<Link>| {
        links
            .iter()
            .enumerate()
            .any(|(index, link)| links[..index].iter().any(|other| other.nest == link.nest))
    };
    let Some(alternative) = description.links.iter().position(has_twins) else { return Ok(()) };
    Err(Error::input(format!(
        "through a nest of one, `{}` has two shares in the same nest, but Biogeme and Apollo take one",
        description.alternatives[alternative]
    ))
    .with_help("remove that nest from the model"))
}
