//! Orders the random coefficients, and gives each its row of a Cholesky factor.

use super::Role;
use super::catalogue::{Catalogue, Item};
use crate::error::{Error, Result};
use crate::limits;
use crate::spec::{Keyword, Spec};

const PATH: &str = "model.correlated";

/// How the items of a catalogue load on the draws.
pub(super) struct Mixing {
    /// The random items, in the order of declaration.
    pub random: Vec<usize>,
    /// For each item, the items on whose draws it loads, itself last; empty if it is not random.
    pub rows: Vec<Vec<usize>>,
    /// Whether each item is in a block with others.
    pub correlated: Vec<bool>,
}

impl Mixing {
    pub fn new(spec: &Spec, catalogue: &Catalogue) -> Result<Self> {
        let items = &catalogue.items;
        let mut order: Vec<usize> =
            (0..items.len()).filter(|&i| items[i].spec.distribution.is_some()).collect();
        order.sort_by_key(|&index| items[index].declared);
        limits::RANDOM_COEFFICIENTS
            .check(order.len())
            .map_err(|e| spec.data.origin.at_key(e, "coefficients"))?;
        let mut mixing = Self {
            random: order.clone(),
            rows: vec![Vec::new(); items.len()],
            correlated: vec![false; items.len()],
        };
        order.iter().for_each(|&index| mixing.rows[index] = vec![index]);
        let mut listed = vec![false; items.len()];
        let all = order
            .iter()
            .map(|&index| &items[index])
            .filter(|item| item.spec.can_correlate() && item.role != Role::Mu);
        let drawn = |per_task| {
            all.clone().filter(|item| item.spec.per_task == per_task).map(|item| item.name.clone()).collect()
        };
        let all = [false, true].map(drawn);
        for names in spec.correlated.iter().chain(all.iter().filter(|_| spec.correlates_all)) {
            let mut block: Vec<usize> = Vec::new();
            for name in names {
                for index in catalogue.named(spec, name, PATH)? {
                    let first = &items[block.first().copied().unwrap_or(index)];
                    check_member(&items[index], first, std::mem::replace(&mut listed[index], true))
                        .map_err(|error| spec.data.origin.at_word(error, PATH, name))?;
                    block.push(index);
                }
            }
            block.sort_by_key(|&index| (items[index].declared, index));
            for (position, &index) in block.iter().enumerate() {
                mixing.rows[index] = block[..=position].to_vec();
                mixing.correlated[index] = block.len() > 1;
            }
        }
        Ok(mixing)
    }
}

fn check_member(item: &Item, first: &Item, is_repeated: bool) -> Result<()> {
    let (problem, help) = match item.spec.distribution {
        None if item.formula.is_some() => ("it is made of other coefficients".to_owned(), "list those"),
        None => ("it is not random".to_owned(), "give it a `distribution`"),
        Some(kind) if !kind.can_correlate() => (
            format!("a {} coefficient is not a function of a normal draw alone", kind.name()),
            "use normal, lognormal, negative-lognormal or censored-normal",
        ),
        _ if is_repeated => {
            ("it is listed twice".to_owned(), "a coefficient belongs to one block; join the blocks")
        }
        _ if item.spec.per_task != first.spec.per_task => {
            (format!("it is not drawn as often as `{}`", first.name), "give all of a block the same `per`")
        }
        _ if item.spec.shared != first.spec.shared || item.classes != first.classes => (
            format!("it does not belong to the same latent classes as `{}`", first.name),
            "mark all of a block as shared, or none",
        ),
        _ => return Ok(()),
    };
    Err(Error::input(format!("`{}` cannot be correlated: {problem}", item.name)).with_help(help))
}
