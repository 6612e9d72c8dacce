//! A specification in words.

use super::{Space, Specification, Term};
use crate::search::file::Transform;
use crate::spec::{DistributionKind, Keyword};

fn distribution_name(kind: DistributionKind) -> &'static str {
    if kind.is_lognormal() { DistributionKind::Lognormal.name() } else { kind.name() }
}

impl Space {
    /// The alternatives of a term in brackets, unless it has all that its attribute can enter.
    fn scope(&self, term: &Term) -> String {
        let candidate = &self.candidates[term.candidate];
        if candidate.is_attribute && term.alternatives == candidate.alternatives {
            return String::new();
        }
        let names: Vec<&str> = term.alternatives.iter().map(|&a| self.alternatives[a].as_str()).collect();
        format!("[{}]", names.join("+"))
    }

    /// The terms on one line, such as `constants[car], log(time)~lognormal*, cost:income`.
    pub fn describe(&self, specification: &Specification) -> String {
        let describe = |term: &Term| {
            let name = &self.candidates[term.candidate].name;
            let mut text = match term.transform {
                Transform::Linear => name.clone(),
                other => format!("{}({name})", other.name()),
            };
            text += &self.scope(term);
            term.interactions
                .iter()
                .for_each(|&partner| text += &format!(":{}", self.candidates[partner].name));
            term.distribution.iter().for_each(|&kind| text += &format!("~{}", distribution_name(kind)));
            text + if term.correlated { "*" } else { "" }
        };
        specification.terms.iter().map(describe).collect::<Vec<_>>().join(", ")
    }

    /// Each decision that a specification makes and the search file leaves open.
    pub fn decisions(&self, specification: &Specification) -> Vec<String> {
        let mut decisions = Vec::new();
        if self.rules.len() > 1 {
            decisions.push(format!("rule: {}", specification.rule.name()));
        }
        for gene in specification.terms.chunk_by(|a, b| a.candidate == b.candidate) {
            let candidate = &self.candidates[gene[0].candidate];
            let name = &candidate.name;
            if candidate.fewest == 0 {
                decisions.push(format!("{name}: included"));
            }
            if candidate.sharings.len() > 1 && (gene.len() > 1 || gene[0].is_generic()) {
                decisions.push(format!("{name}: {}", if gene.len() > 1 { "specific" } else { "generic" }));
            }
            if candidate.transforms.len() > 1 && gene[0].transform != Transform::Linear {
                decisions.push(format!("{name}: {}", gene[0].transform.name()));
            }
            for term in gene {
                let scope = self.scope(term);
                let mut made: Vec<String> = Vec::new();
                made.extend((!scope.is_empty() && candidate.fewest == 0).then(|| "included".into()));
                made.extend(term.distribution.map(|kind| distribution_name(kind).into()));
                made.extend(term.correlated.then(|| "correlated".into()));
                made.extend(
                    term.interactions.iter().map(|&i| format!("varies with {}", self.candidates[i].name)),
                );
                decisions.extend(made.iter().map(|decision| format!("{name}{scope}: {decision}")));
            }
        }
        decisions
    }
}
