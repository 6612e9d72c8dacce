//! A candidate of the search file, tied to the data, with the options for each of its decisions.

use super::form::{Form, Part};
use super::profile::Profile;
use super::specification::Term;
use super::telltale::Telltale;
use crate::search::file::{Sharing, Transform};
use crate::spec::{AttributeSpec, DistributionKind, Expr, Operator, Sign};

/// The most knots in what a candidate adds to one alternative. More would be read as noise.
const MOST_BENDS: u32 = 3;

/// One candidate. Each list of options has the simplest first.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    /// Its position among the candidates.
    pub index: usize,
    pub name: String,
    /// Its data for each alternative of the model that it may enter.
    pub values: Vec<Option<Expr>>,
    /// Those alternatives.
    pub alternatives: Vec<usize>,
    /// For a characteristic, the data of an alternative that hold for all, whichever are available.
    pub datum: Option<Expr>,
    /// Whether it differs between alternatives. If not, each of its forms enters at most J − 1.
    pub is_attribute: bool,
    pub sign: Option<Sign>,
    /// The alternatives that it must enter.
    pub required: Vec<usize>,
    /// The fewest that it enters, and the most that one form does.
    pub fewest: usize,
    pub most: usize,
    pub together: bool,
    /// The alternative that is left out if it cannot enter all.
    pub base: Option<usize>,
    /// Its entry under `[attributes]`, if it has one.
    pub attribute: Option<AttributeSpec>,
    pub sharings: Vec<Sharing>,
    /// The only groups that may share a coefficient, if the search file names them.
    pub groups: Option<Vec<Vec<usize>>>,
    pub transforms: Vec<Transform>,
    pub distributions: Vec<Option<DistributionKind>>,
    pub correlated: Option<bool>,
    pub interactions: Vec<usize>,
    pub required_interactions: Vec<usize>,
    pub divisors: Vec<usize>,
    /// Its categories, the base first, if it may be dummies or levels.
    pub categories: Vec<String>,
    /// How many of them are not rare. The others only go with their neighbours.
    pub common: usize,
    pub knots: Vec<f64>,
    /// For each of its [covariates](Self::covariates), the value of each training person. None if it varies within people.
    pub personal_values: Vec<Vec<f64>>,
    pub profile: Profile,
    /// Why it looks like an outcome of the choice, and whether it is left out for that.
    pub telltale: Option<Telltale>,
    pub is_left_out: bool,
}

impl Candidate {
    /// Whether its values are only labels.
    pub fn is_category(&self) -> bool {
        self.transforms.iter().all(|transform| matches!(transform, Transform::Dummies | Transform::Levels))
    }

    /// Whether it is a declared attribute with two levels, and so with one coefficient like any amount.
    pub fn is_binary_attribute(&self) -> bool {
        self.attribute.is_some() && self.categories.len() == 2
    }

    /// The number of coefficients that one of its terms has in a class.
    pub fn width(&self, term: &Term) -> usize {
        if term.is(Transform::Dummies) { self.categories.len().saturating_sub(1) } else { 1 }
    }

    pub fn is_grouped(&self) -> bool {
        self.sharings.contains(&Sharing::Grouped)
    }

    /// The number of segments between knots, or of categories, that a transform takes a part of.
    pub fn pieces(&self, transform: Transform) -> usize {
        if transform == Transform::Levels { self.categories.len() } else { self.knots.len() + 1 }
    }

    /// The knots at which a piece starts and ends, unless it has no limit there.
    pub fn ends(&self, part: Part) -> [Option<f64>; 2] {
        let span = part.span();
        [span.start.checked_sub(1).map(|knot| self.knots[knot]), self.knots.get(span.end - 1).copied()]
    }

    /// The labels of some categories: numbers by their value, and else the commonest first.
    pub fn labels(&self, part: Part) -> Vec<&str> {
        let mut labels: Vec<&str> = part.members().map(|level| self.categories[level].as_str()).collect();
        let number = |label: &str| label.parse().unwrap_or(f64::INFINITY);
        labels.sort_by(|a, b| number(a).total_cmp(&number(b)));
        labels
    }

    /// Those labels with a separator or, if they have a [threshold](Self::threshold), that and `or_more`.
    pub fn list(&self, part: Part, separator: &str, or_more: &str) -> String {
        self.threshold(part)
            .map_or_else(|| self.labels(part).join(separator), |least| format!("{least}{or_more}"))
    }

    /// Keeps it out of every utility.
    pub fn leave_out(&mut self) {
        self.values.fill(None);
        (self.alternatives, self.most) = (Vec::new(), 0);
    }

    /// The form in which a transform first enters.
    pub fn first_form(&self, transform: Transform) -> Form {
        let part = match transform {
            Transform::Piecewise => Part::first(self.pieces(transform) / 2),
            Transform::Levels => Part::only(0),
            _ => Part::default(),
        };
        Form { transform, part, divisor: None }
    }

    /// Every form in which it may enter without another term's help, the simplest first.
    pub fn forms(&self) -> Vec<Form> {
        let mut forms = Vec::new();
        for &transform in &self.transforms {
            let count = self.pieces(transform);
            let parts: Vec<Part> = match transform {
                Transform::Piecewise => (1..count)
                    .flat_map(|below| [Part::first(below), Part::first(count) ^ Part::first(below)])
                    .collect(),
                Transform::Levels => (0..self.common).map(Part::only).chain(self.steps()).collect(),
                _ => vec![Part::default()],
            };
            forms.extend(parts.into_iter().map(|part| Form { transform, part, divisor: None }));
        }
        let ratio = |&divisor: &usize| Form { divisor: Some(divisor), ..Form::LINEAR };
        forms.into_iter().chain(self.divisors.iter().map(ratio)).collect()
    }

    /// Its categories in ascending order, if they are numbers.
    fn ascending(&self) -> Option<Vec<usize>> {
        let number = |label: &String| label.parse().ok().filter(|_| self.profile.text.is_none());
        let numbers = self.categories.iter().map(number).collect::<Option<Vec<f64>>>()?;
        let mut order = Vec::from_iter(0..numbers.len());
        order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
        Some(order)
    }

    /// If its categories are numbers, all from each on, but for single ones and their opposites.
    fn steps(&self) -> Vec<Part> {
        let order = self.ascending().unwrap_or_default();
        (2..order.len().saturating_sub(1)).map(|from| order[from..].iter().copied().collect()).collect()
    }

    /// The least of some categories, if they are several numbers and all from there on. A greater one in new data joins them.
    pub fn threshold(&self, part: Part) -> Option<&str> {
        let order = self.ascending()?;
        let top = &order[order.len().checked_sub(part.count())?..];
        (top.len() > 1 && top.iter().copied().collect::<Part>() == part).then(|| &*self.categories[top[0]])
    }

    /// The number of stretches of neighbouring values in some categories. Labels have no neighbours.
    pub fn runs(&self, part: Part) -> usize {
        let is_in = |level: &usize| Part::only(*level).is_within(part);
        self.ascending().map_or(part.count(), |order| {
            order.chunk_by(|a, b| is_in(a) == is_in(b)).filter(|run| is_in(&run[0])).count()
        })
    }

    /// Its simplest term in a form.
    pub fn term(&self, alternatives: &[usize], form: Form) -> Term {
        Term {
            candidate: self.index,
            alternatives: alternatives.to_vec(),
            form,
            distribution: self.distributions[0],
            correlated: false,
            interactions: self.required_interactions.clone(),
        }
    }

    /// Some alternatives, divided as a kind of coefficient says.
    pub fn divide(&self, alternatives: &[usize], sharing: Sharing) -> Vec<Vec<usize>> {
        let size = match (sharing, &self.groups) {
            (Sharing::Specific, _) => 1,
            (Sharing::Generic, _) => alternatives.len().max(1),
            (Sharing::Grouped, None) => alternatives.len().div_ceil(2).max(2),
            (Sharing::Grouped, Some(groups)) => {
                let mut parts: Vec<Vec<usize>> = Vec::new();
                for group in groups.iter().filter(|_| !alternatives.is_empty()) {
                    if !parts.iter().flatten().any(|a| group.contains(a)) {
                        parts.push(group.clone());
                    }
                }
                parts.sort_unstable();
                return parts;
            }
        };
        alternatives.chunks(size).map(<[usize]>::to_vec).collect()
    }

    /// Its simplest terms for some alternatives.
    pub fn gene(&self, alternatives: &[usize], sharing: Sharing) -> Vec<Term> {
        let form = self.first_form(self.transforms[0]);
        self.divide(alternatives, sharing).iter().map(|part| self.term(part, form)).collect()
    }

    /// Its simplest terms for as many alternatives as it can enter.
    pub fn full_gene(&self) -> Vec<Term> {
        self.gene(&self.widest(), self.sharings[0])
    }

    /// Its simplest terms for as few.
    pub fn least_gene(&self) -> Vec<Term> {
        let is_whole = self.fewest > self.required.len() || (self.together && self.fewest > 0);
        if is_whole { self.full_gene() } else { self.gene(&self.required, self.sharings[0]) }
    }

    /// As many alternatives as one form can enter, the required ones among them.
    pub fn widest(&self) -> Vec<usize> {
        let base =
            self.base.as_ref().or_else(|| self.alternatives.iter().rfind(|a| !self.required.contains(a)));
        let has_base = self.most < self.alternatives.len();
        self.alternatives.iter().filter(|&a| !has_base || Some(a) != base).copied().collect()
    }

    /// Whether these terms are a way for it to enter.
    pub fn admits(&self, gene: &[Term]) -> bool {
        let mut entered: Vec<usize> = gene.iter().flat_map(|term| &term.alternatives).copied().collect();
        entered.sort_unstable();
        entered.dedup();
        let in_form = |form: Form| {
            gene.iter().filter(|term| term.form == form).map(|term| term.alternatives.len()).sum::<usize>()
        };
        let bends = |alternative: &usize| {
            let pieces = gene.iter().filter(|term| term.alternatives.contains(alternative));
            pieces.fold(0, |all, term| all | self.bends(term.form)).count_ones()
        };
        entered.len() >= if self.together && !entered.is_empty() { self.most } else { self.fewest }
            && entered.iter().all(|a| self.alternatives.binary_search(a).is_ok() && bends(a) <= MOST_BENDS)
            && self.required.iter().all(|a| entered.contains(a))
            && gene.iter().all(|term| self.suits(term) && in_form(term.form) <= self.most)
            && gene
                .iter()
                .enumerate()
                .all(|(t, term)| gene[..t].iter().all(|other| !term.clashes_with(other)))
            && self.admits_sharing(gene)
    }

    /// The knots at which a form bends, as bits.
    pub fn bends(&self, form: Form) -> u64 {
        if form.transform == Transform::Piecewise { form.part.boundaries(self.knots.len() + 1) } else { 0 }
    }

    /// Whether a term is allowed, whatever the others are.
    pub fn suits(&self, term: &Term) -> bool {
        let Form { transform, part, divisor } = term.form;
        let is_proper = !part.is_empty()
            && part.is_within(Part::first(self.pieces(transform)))
            && part.count() < self.pieces(transform);
        let has_form = match (transform, divisor) {
            (_, Some(divisor)) => {
                self.divisors.contains(&divisor) && Form { divisor: None, ..term.form } == Form::LINEAR
            }
            _ if !self.transforms.contains(&transform) => false,
            (Transform::Piecewise, _) => is_proper && part.is_run(),
            (Transform::Levels, _) => {
                term.distribution.is_none()
                    && term.interactions.is_empty()
                    && is_proper
                    && (1..self.common.max(2)).contains(&(part & Part::first(self.common)).count())
            }
            (Transform::Dummies, _) => {
                part.is_empty()
                    && (term.distribution.is_none() || self.attribute.is_some())
                    && (term.interactions.is_empty() || self.is_binary_attribute())
            }
            _ => part.is_empty(),
        };
        has_form
            && !term.alternatives.is_empty()
            && term.alternatives.is_sorted_by(|a, b| a < b)
            && self.distributions.contains(&term.distribution)
            && !(term.correlated && self.correlated == Some(false))
            && term.interactions.iter().all(|partner| self.interactions.contains(partner))
            && self.required_interactions.iter().all(|partner| term.interactions.contains(partner))
    }

    /// Without groups, all terms have the same alternatives or one each, and those over the whole range have one transform.
    fn admits_sharing(&self, gene: &[Term]) -> bool {
        let allows = |sharing: Sharing| self.sharings.contains(&sharing);
        let is_one_set = gene.iter().all(|term| term.alternatives == gene[0].alternatives);
        if self.is_grouped() {
            let is_allowed = |term: &Term| match &term.alternatives[..] {
                [_] => allows(Sharing::Specific) || (is_one_set && allows(Sharing::Generic)),
                all if self.is_attribute && all == self.alternatives => allows(Sharing::Generic),
                _ if is_one_set && allows(Sharing::Generic) => true,
                group => self.groups.as_ref().is_none_or(|named| named.iter().any(|one| one == group)),
            };
            return gene.iter().all(is_allowed);
        }
        let mut wholes = gene.iter().filter(|term| term.form.is_whole()).map(|term| term.form.transform);
        let is_uniform = wholes.next().is_none_or(|first| wholes.all(|other| other == first));
        is_uniform
            && match gene.iter().any(Term::is_generic) {
                true => is_one_set && allows(Sharing::Generic),
                false => is_one_set || allows(Sharing::Specific),
            }
    }

    /// What it adds to the covariates of a coefficient that it interacts with.
    pub fn covariates(&self) -> Vec<Expr> {
        let Some(value) = &self.datum else { return Vec::new() };
        if !self.is_category() {
            return vec![value.clone()];
        }
        let is = |level: &String| Expr::binary(Operator::Equal, value.clone(), Expr::Text(level.clone()));
        self.categories.iter().skip(1).map(is).collect()
    }

    /// The number of those.
    pub fn covariate_count(&self) -> usize {
        if self.is_category() { self.categories.len().saturating_sub(1) } else { 1 }
    }
}
