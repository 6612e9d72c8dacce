//! The changes that leave the terms where they are: to the rule, the classes, the nests and the distributions.

use super::neighbours::toggled;
use super::{Change, Grouping, Space, Specification, Term};
use crate::spec::{DistributionKind, RuleKind};

impl Space {
    /// Some are not admitted, which only settling shows.
    pub fn structural_changes(&self, from: &Specification) -> Vec<Change> {
        let rules = self
            .class_rules(from)
            .into_iter()
            .map(|after| Change { rules: Some([from.rules(), after]), ..Change::default() });
        let blocks = self
            .blocks(from)
            .into_iter()
            .map(|to| from.change_to(&to))
            .filter(|change| !change.added.is_empty());
        rules.chain(self.regroupings(from)).chain(self.redistributions(from)).chain(blocks).collect()
    }

    /// One class or all under another rule, and the next numbers of classes.
    fn class_rules(&self, from: &Specification) -> Vec<Vec<RuleKind>> {
        let (now, mut all) = (from.rules(), Vec::new());
        let position = self.classes.partition_point(|&count| count < now.len());
        for &rule in &self.rules {
            all.push(vec![rule; now.len()]);
            all.extend((0..now.len()).map(|class| [&now[..class], &[rule], &now[class + 1..]].concat()));
            all.extend(
                self.classes
                    .get(position + 1)
                    .map(|&more| [now.clone(), vec![rule; more - now.len()]].concat()),
            );
        }
        if let Some(&fewer) = self.classes[..position].last() {
            all.extend([now[..fewer].to_vec(), now[now.len() - fewer..].to_vec()]);
        }
        all.retain(|rules| *rules != now);
        all
    }

    /// The same with the next number of classes, if there is one.
    pub fn with_more_classes(&self, from: &Specification) -> Option<Specification> {
        let count = self.classes.iter().find(|&&count| count > 1 + from.other_classes.len())?;
        let mut more = from.clone();
        more.other_classes.resize(count - 1, from.rule);
        Some(more)
    }

    /// A nest or an error component more or fewer, or one with an alternative more or fewer, or of the other kind.
    fn regroupings(&self, from: &Specification) -> Vec<Change> {
        let mut changes = Vec::new();
        let mut replace = |old: Option<&Grouping>, new: Option<Grouping>| {
            if new.as_ref().is_none_or(|new| !from.groupings.contains(new)) {
                changes.push(Change {
                    dissolved: old.cloned().into_iter().collect(),
                    formed: new.into_iter().collect(),
                    ..Change::default()
                });
            }
        };
        for &bond in &self.groups.bonds {
            let of = |alternatives: &Vec<usize>| Some(Grouping { bond, alternatives: alternatives.clone() });
            self.groups.listed.iter().for_each(|group| replace(None, of(group)));
            from.groupings.iter().for_each(|old| replace(Some(old), of(&old.alternatives)));
        }
        for old in &from.groupings {
            replace(Some(old), None);
            for a in (0..self.alternatives.len()).filter(|_| self.groups.is_open) {
                replace(Some(old), Some(Grouping { alternatives: toggled(&old.alternatives, a), ..*old }));
            }
        }
        changes
    }

    /// One term, or all of a candidate's, with another distribution. A fixed one tries the normal and the lognormal first.
    fn redistributions(&self, from: &Specification) -> Vec<Change> {
        let mut changes = Vec::new();
        for gene in from.genes() {
            let options = &self.candidates[gene[0].candidate].distributions;
            let is_usual = |kind: &DistributionKind| *kind == DistributionKind::Normal || kind.is_lognormal();
            let has_usual = options.iter().flatten().any(is_usual);
            for terms in gene.chunks(1).chain((gene.len() > 1).then_some(gene)) {
                let is_random = terms.iter().any(|term| term.distribution.is_some());
                for &option in options
                    .iter()
                    .filter(|option| is_random || !has_usual || option.as_ref().is_some_and(is_usual))
                {
                    let old: Vec<Term> =
                        terms.iter().filter(|term| term.distribution != option).cloned().collect();
                    let new = old.iter().map(|term| term.distributed(option)).collect();
                    changes.extend((!old.is_empty()).then(|| Change::of_terms(old, new)));
                }
            }
        }
        changes
    }

    /// The specification with another block of correlated coefficients. One that joins becomes a normal if need be.
    fn blocks(&self, from: &Specification) -> Vec<Specification> {
        let joined = |term: &Term| {
            let candidate = &self.candidates[term.candidate];
            let mut kinds = term.distribution.iter().chain(candidate.distributions.iter().flatten());
            let kind = kinds.find(|kind| {
                kind.can_correlate() && term.distribution.is_some() && candidate.correlated != Some(false)
            })?;
            Some(Term { correlated: true, ..term.distributed(Some(*kind)) })
        };
        let (members, others): (Vec<usize>, Vec<usize>) = (0..from.terms.len())
            .filter(|&t| joined(&from.terms[t]).is_some())
            .partition(|&t| from.terms[t].correlated);
        let mut toggles: Vec<Vec<usize>> =
            members.iter().chain(others.iter().filter(|_| !members.is_empty())).map(|&t| vec![t]).collect();
        for (i, &first) in others.iter().enumerate() {
            toggles.extend(others[..i].iter().map(|&second| vec![first, second]));
        }
        toggles.extend([members, others]);
        let toggle = |toggled: Vec<usize>| {
            from.edited(|t, term| match (toggled.contains(&t), term.correlated) {
                (true, false) => joined(term),
                (is_toggled, is_in) => Some(Term { correlated: is_in && !is_toggled, ..term.clone() }),
            })
        };
        toggles.into_iter().map(toggle).collect()
    }
}
