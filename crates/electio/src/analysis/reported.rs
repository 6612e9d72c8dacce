//! The reported parameters as functions of those that the likelihood takes.
//!
//! They differ only for correlated coefficients, whose Cholesky factor is reported as standard deviations and
//! correlations. The factor's shape is read from the names, so that no data are needed.

use std::collections::HashMap;

/// A row of a Cholesky factor: the parameter of each column's diagonal, and the row's own in that column.
type Row = Vec<(usize, usize)>;

enum Source {
    Parameter(usize),
    Deviation(Row),
    Correlation(Row, Row),
}

/// Finds the value of a parameter by its name.
pub(super) struct Reported(HashMap<String, Source>);

impl Reported {
    pub fn new(names: &[String]) -> Self {
        let diagonal = |stem: &str| {
            names.iter().position(|name| matches!(name.strip_prefix(stem), Some(".sd" | ".log_sd")))
        };
        let (mut rows, mut pairs) = (HashMap::<usize, Row>::new(), Vec::new());
        for (p, name) in names.iter().enumerate() {
            let Some((class, pair)) = name.strip_suffix(')').and_then(|name| name.split_once("chol(")) else {
                continue;
            };
            // The name of a category may hold a comma too.
            let split = |(at, _)| {
                let [own, other] = [&pair[..at], &pair[at + 2..]].map(|name| format!("{class}{name}"));
                Some((diagonal(&own)?, diagonal(&other)?, format!("corr({other}, {own})")))
            };
            let Some((own, other, label)) = pair.match_indices(", ").find_map(split) else { continue };
            rows.entry(other).or_insert_with(|| vec![(other, other)]);
            rows.entry(own).or_insert_with(|| vec![(own, own)]).push((other, p));
            pairs.push((label, own, other));
        }
        let source = |p: usize| rows.get(&p).cloned().map_or(Source::Parameter(p), Source::Deviation);
        let correlations = (pairs.into_iter()).map(|(label, own, other)| {
            (label, Source::Correlation(rows[&own].clone(), rows[&other].clone()))
        });
        Self(
            names.iter().enumerate().map(|(p, name)| (name.clone(), source(p))).chain(correlations).collect(),
        )
    }

    pub fn value(&self, name: &str, theta: &[f64]) -> Option<f64> {
        let product = |a: &Row, b: &Row| -> f64 {
            let matching = a.iter().flat_map(|a| b.iter().filter(|b| b.0 == a.0).map(|b| (a.1, b.1)));
            matching.map(|(a, b)| theta[a] * theta[b]).sum()
        };
        Some(match self.0.get(name)? {
            Source::Parameter(p) => theta[*p],
            Source::Deviation(row) => product(row, row).sqrt(),
            Source::Correlation(a, b) => product(a, b) / (product(a, a) * product(b, b)).sqrt(),
        })
    }
}
