//! The whole utility of each alternative, from its own terms, those of the attributes, and those of `all`.

use crate::description::{Description, find_alternative};
use crate::spec::{ALL, Expr, Spec};

/// What sets the coefficient of an attribute apart from data of the same name.
pub(super) const BETA: &str = "β_";
/// More alternatives than this share one formula, if they differ only in what `{alt}` stands for.
const MOST_SPELLED_OUT: usize = 8;

/// Each utility, with the alternative or alternatives that have it.
pub(super) fn in_full(spec: &Spec, description: &Description) -> Vec<(String, Expr)> {
    let names = description.choice_set();
    let keys = spec.utilities.iter().chain(spec.attributes.iter().flat_map(|own| &own.values));
    let mut is_apart: Vec<bool> = names.iter().map(|name| spec.data.is_opt_out(name)).collect();
    keys.filter_map(|(key, _)| alternative(key, names)).for_each(|index| is_apart[index] = true);

    let of_attributes = spec.attributes.iter().map(|own| common(&own.values));
    let general = sum(spec, Vec::new(), of_attributes, common(&spec.utilities).cloned());
    let alike = is_apart.iter().filter(|is_apart| !**is_apart).count();
    let is_shared = alike > if general.mentions_alternative() { MOST_SPELLED_OUT } else { 1 };

    let mut own = vec![Vec::new(); names.len()];
    for (key, utility) in &spec.utilities {
        alternative(key, names).into_iter().for_each(|index| own[index].push(utility.clone()));
    }
    let single = |(index, own): (usize, Vec<Expr>)| {
        let name = &names[index];
        let all = common(&spec.utilities).filter(|_| !spec.data.is_opt_out(name));
        let values = description.attributes.iter().map(|own| own.values[index].as_ref());
        (name.clone(), sum(spec, own, values, all.map(|all| spec.for_alternative(all, name))))
    };
    let singles = own.into_iter().enumerate().filter(|&(index, _)| is_apart[index] || !is_shared).map(single);
    let others = if alike == names.len() { "every alternative" } else { "every other alternative" };
    singles.chain(is_shared.then(|| (others.to_owned(), general))).collect()
}

fn alternative(key: &str, names: &[String]) -> Option<usize> {
    (!key.eq_ignore_ascii_case(ALL)).then(|| find_alternative(key, names).ok())?
}

fn common(entries: &[(String, Expr)]) -> Option<&Expr> {
    entries.iter().find(|(key, _)| key.eq_ignore_ascii_case(ALL)).map(|(_, own)| own)
}

/// `values` has the data of each attribute.
fn sum<'a>(
    spec: &Spec,
    own: Vec<Expr>,
    values: impl Iterator<Item = Option<&'a Expr>>,
    all: Option<Expr>,
) -> Expr {
    let of_attributes = spec.attributes.iter().zip(values).filter_map(|(attribute, values)| {
        Some(Expr::name(format!("{BETA}{}", attribute.name())).times(attribute.as_factor(values?)))
    });
    let terms = own.into_iter().chain(of_attributes).chain(all).flat_map(|part| match part {
        Expr::Sum(terms) => terms,
        Expr::Number(0.0) => Vec::new(),
        term => vec![term],
    });
    Expr::sum(terms.collect())
}
