//! A specification in words.

use super::{Bond, Grouping, Space, Specification, Term};
use crate::search::file::Transform;
use crate::spec::expression::number_text;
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
        format!("[{}]", self.set_name(&term.alternatives, "+"))
    }

    /// Such as `log(time)`, `time(..30)`, `time(30..60)`, `region(north|east)` or `cost/income`.
    fn describe_form(&self, term: &Term) -> String {
        let (candidate, form) = (&self.candidates[term.candidate], term.form);
        let name = &candidate.name;
        match (form.transform, form.divisor) {
            (_, Some(divisor)) => format!("{name}/{}", self.candidates[divisor].name),
            (Transform::Linear, _) => name.clone(),
            _ if candidate.attribute.is_some() => name.clone(),
            (Transform::Piecewise, _) => {
                let [from, to] =
                    candidate.ends(form.part).map(|knot| knot.map(number_text).unwrap_or_default());
                format!("{name}({from}..{to})")
            }
            (Transform::Levels, _) => format!("{name}({})", candidate.list(form.part, "|", "+")),
            (other, _) => format!("{}({name})", other.name()),
        }
    }

    /// A term's form for a table, such as `slope up to 30` or `per unit of income`.
    pub fn form_in_words(&self, term: &Term) -> String {
        let (candidate, form) = (&self.candidates[term.candidate], term.form);
        match (form.transform, form.divisor) {
            (_, Some(divisor)) => format!("divided by {}", self.candidates[divisor].name),
            _ if term.candidate == 0 => "constant".to_owned(),
            (Transform::Piecewise, _) => match candidate.ends(form.part).map(|knot| knot.map(number_text)) {
                [Some(from), Some(to)] => format!("slope from {from} to {to}"),
                [Some(from), None] => format!("slope from {from}"),
                [None, to] => format!("slope up to {}", to.unwrap_or_default()),
            },
            (Transform::Levels, _) => format!("is {}", candidate.list(form.part, " or ", " or more")),
            (Transform::BoxCox, _) => format!("Box-Cox around {}", number_text(candidate.centre())),
            (Transform::Log, _) => "logarithm".to_owned(),
            (other, _) => other.name().to_owned(),
        }
    }

    fn describe_grouping(&self, own: &Grouping) -> String {
        let word = if own.bond == Bond::Nest { "nest" } else { "error" };
        format!("{word}[{}]", self.set_name(&own.alternatives, "+"))
    }

    fn describe_classes(specification: &Specification) -> Option<String> {
        let rules: Vec<&str> = specification.rules().into_iter().map(Keyword::name).collect();
        (rules.len() > 1).then(|| format!("classes[{}]", rules.join("+")))
    }

    /// The terms on one line, such as `constants[car], log(time)~lognormal*, cost:income, nest[bus+rail]`.
    pub fn describe(&self, specification: &Specification) -> String {
        let describe = |term: &Term| {
            let mut text = self.describe_form(term) + &self.scope(term);
            term.interactions
                .iter()
                .for_each(|&partner| text += &format!(":{}", self.candidates[partner].name));
            term.distribution.iter().for_each(|&kind| text += &format!("~{}", distribution_name(kind)));
            text + if term.correlated { "*" } else { "" }
        };
        let groupings = specification.groupings.iter().map(|own| self.describe_grouping(own));
        let all = specification
            .terms
            .iter()
            .map(describe)
            .chain(groupings)
            .chain(Self::describe_classes(specification));
        all.collect::<Vec<_>>().join(", ")
    }

    /// Each decision that a specification makes and the search file leaves open.
    pub fn decisions(&self, specification: &Specification) -> Vec<String> {
        let mut decisions = indexmap::IndexSet::new();
        if self.rules.len() > 1 && specification.other_classes.is_empty() {
            decisions.insert(format!("rule: {}", specification.rule.name()));
        }
        decisions.extend(Self::describe_classes(specification));
        let open = specification.groupings.iter().filter(|own| !self.groups.required.contains(own));
        decisions.extend(open.map(|own| self.describe_grouping(own)));
        for gene in specification.genes() {
            let candidate = &self.candidates[gene[0].candidate];
            let name = &candidate.name;
            if candidate.fewest == 0 {
                decisions.insert(format!("{name}: included"));
            }
            if candidate.is_attribute
                && candidate.sharings.len() > 1
                && (gene.len() > 1 || gene[0].is_generic())
            {
                let is_generic = gene.iter().all(|term| term.alternatives == gene[0].alternatives);
                let has_groups = gene.iter().any(Term::is_generic);
                let sharing = if is_generic {
                    "generic"
                } else if has_groups {
                    "grouped"
                } else {
                    "specific"
                };
                decisions.extend((has_groups || !is_generic).then(|| format!("{name}: {sharing}")));
            }
            for term in gene {
                if let Some(divisor) = term.form.divisor {
                    decisions.insert(format!("{name}: divided by {}", self.candidates[divisor].name));
                } else if candidate.transforms.len() > 1 && !term.is(Transform::Linear) {
                    decisions.insert(format!("{name}: {}", term.form.transform.name()));
                }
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
        Vec::from_iter(decisions)
    }
}
