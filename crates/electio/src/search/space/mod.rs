//! The specifications that a search file allows.

mod candidate;
mod describe;
mod estimates;
mod form;
mod groups;
mod idle;
mod import;
mod keys;
mod knots;
mod model;
mod names;
mod neighbours;
mod picks;
mod profile;
mod specification;
mod structure;
pub(super) mod telltale;

use std::collections::HashSet;

pub use self::candidate::Candidate;
pub use self::estimates::{Estimates, Place, TermValues, plain_power};
pub use self::form::{Form, Part};
use self::groups::Groups;
use self::keys::Keys;
pub use self::keys::MANY_ALTERNATIVES;
pub use self::specification::{Bond, Change, Grouping, Specification, Term, Tier, key};
use super::file::{SearchSpec, Sharing, Transform};
use super::split::Split;
use crate::design::Design;
use crate::error::{Error, Problems, Result};
use crate::spec::{DataSpec, DistributionKind, DrawSpec, Expr, RuleKind, STAGE};

/// The candidates and rules of a search.
#[derive(Clone, Debug)]
pub struct Space {
    pub candidates: Vec<Candidate>,
    pub rules: Vec<RuleKind>,
    pub groups: Groups,
    pub alternatives: Vec<String>,
    /// The numbers of latent classes, in ascending order.
    classes: Vec<usize>,
    max_random: usize,
    /// Whether people have several tasks.
    is_panel: bool,
    data: DataSpec,
    draws: DrawSpec,
    /// The names of the data, which no coefficient may have.
    taken: HashSet<String>,
}

impl Space {
    pub(super) fn new(search: &SearchSpec, split: &Split) -> Result<Self> {
        refuse_stage(search)?;
        let keys: Vec<Keys> =
            (0..search.candidates.len()).map(|index| Keys::new(search, split, index)).collect();
        let candidates = Problems::gather(keys.iter().map(Keys::candidate))?;
        let in_use = search.data.wanted_columns(search.expressions());
        let used = candidates.iter().flat_map(|own| own.values.iter().flatten()).flat_map(Expr::names);
        let variables = search.data.variables.iter().map(|(name, _)| name.clone());
        let mut space = Self {
            taken: in_use.into_iter().flatten().chain(used.map(str::to_owned)).chain(variables).collect(),
            groups: Groups::new(search, &split.training, &candidates)?,
            rules: search.settings.rules.clone(),
            classes: search.settings.classes.clone(),
            max_random: search.settings.max_random,
            is_panel: split.training.tasks() > split.training.persons(),
            alternatives: split.everyone.alternatives().to_vec(),
            data: split.data.clone(),
            draws: search.draws.clone(),
            candidates,
        };
        (0..keys.len()).for_each(|index| space.complete(index, search, split));
        let partners = Problems::gather(keys.iter().map(|keys| keys.partners(&space.candidates)))?;
        for (own, partners) in space.candidates.iter_mut().zip(partners) {
            [own.interactions, own.required_interactions, own.divisors] = partners;
        }
        Problems::gather(space.candidates.iter().map(|candidate| space.check(candidate, split)))?;
        space.check_attributes(split)?;
        if space.simplest().is_none() {
            let error = Error::input("no model meets the requirements of the search file").with_help(
                "raise `max_random`, require fewer random coefficients and none with classes, or require no nests that cross",
            );
            return Err(search.data.origin.at_key(error, "search"));
        }
        idle::refuse_idle_keys(search, &space)?;
        space.candidates.iter_mut().filter(|own| own.is_left_out).for_each(Candidate::leave_out);
        Ok(space)
    }

    /// Gives a candidate its groups and the values for interactions, and decides whether it is left out.
    fn complete(&mut self, index: usize, search: &SearchSpec, split: &Split) {
        let (own, keys, groups) = (&mut self.candidates[index], &search.candidates[index], &self.groups);
        let general = search.settings.freedom.coefficients.as_ref();
        let is_offered = general.map_or(!groups.listed.is_empty(), |list| list.contains(&Sharing::Grouped));
        // Few would accept one constant for two alternatives.
        if keys.freedom.coefficients.is_none() && index > 0 && is_offered && !own.is_grouped() {
            own.sharings.push(Sharing::Grouped);
        }
        let within = |group: &Vec<usize>| {
            group.iter().copied().filter(|&a| own.values[a].is_some()).collect::<Vec<_>>()
        };
        let named = groups.listed.iter().map(within).filter(|group| group.len() > 1);
        own.groups = (!groups.is_open && !groups.listed.is_empty()).then(|| named.collect());
        if !own.is_attribute {
            let values = |covariate: &Expr| {
                split
                    .everyone
                    .person_values(covariate, "")
                    .and_then(|_| split.training.person_values(covariate, ""))
            };
            own.personal_values =
                own.covariates().iter().map(values).collect::<Result<_>>().unwrap_or_default();
        }
        // A sign or a designed attribute says that it is a cause.
        let is_vouched_for =
            own.fewest > 0 || keys.is_exogenous || own.sign.is_some() || own.attribute.is_some();
        own.is_left_out = own.telltale.is_some() && !is_vouched_for;
    }

    /// Checks what a candidate's keys imply together, and for its partners in interactions.
    fn check(&self, candidate: &Candidate, split: &Split) -> Result<()> {
        let path = format!("candidates.{}", candidate.name);
        for partner in candidate.interactions.iter().map(|&partner| &self.candidates[partner]) {
            if partner.datum.is_none() || partner.index == candidate.index || partner.index == 0 {
                let error =
                    Error::input(format!("`{}` cannot interact with `{}`", candidate.name, partner.name))
                        .with_help(
                            "name a characteristic of the person, or make the product a candidate of its own",
                        );
                return Err(self.data.origin.at_key(error, &path));
            }
            for covariate in partner.covariates().iter().filter(|_| partner.personal_values.is_empty()) {
                split.everyone.person_values(covariate, &format!("{path}.interactions"))?;
            }
        }
        if !candidate.admits(&candidate.full_gene()) {
            let error = Error::input(format!("the keys of `{}` contradict each other", candidate.name)).with_help(
                "dummies need the distribution \"fixed\" and no interactions, and groups must cover what is required",
            );
            return Err(self.data.origin.at_key(error, &path));
        }
        Ok(())
    }

    /// Checks the declared levels against the data, which screening takes on trust.
    fn check_attributes(&self, split: &Split) -> Result<()> {
        let declared = self.candidates.iter().filter(|own| own.attribute.is_some());
        let terms: Vec<Term> = declared.flat_map(Candidate::full_gene).collect();
        if terms.is_empty() {
            return Ok(());
        }
        let spec = self.model(&Specification::new(RuleKind::Rum, terms), None);
        [&split.everyone, &split.training]
            .into_iter()
            .try_for_each(|sample| Design::new(&spec, sample).map(drop))
    }

    /// A sentence on each candidate that looks like an outcome of the choice.
    pub fn warnings(&self) -> Vec<String> {
        let warning = |own: &Candidate| {
            let evidence = own.telltale.as_ref()?;
            let fate = match own.is_left_out {
                true => "It is left out; if it is known before the choice, set `exogenous = true` for it.",
                false => "It stays in, as the search file asks.",
            };
            Some(format!(
                "`{}` looks like an outcome of the choice: in {:.0}% of the tasks its value rules out an alternative, as {} does `{}`. {fate}",
                own.name,
                100.0 * evidence.share,
                evidence.value,
                self.alternatives[evidence.alternative],
            ))
        };
        self.candidates.iter().filter_map(warning).collect()
    }

    /// The simplest model with the constants and every attribute or, if not `is_full`, with what is required.
    pub fn plain(&self, rule: RuleKind, is_full: bool) -> Option<Specification> {
        let gene = |own: &Candidate| {
            if is_full && (own.index == 0 || own.is_attribute) { own.full_gene() } else { own.least_gene() }
        };
        self.settle(Specification::new(rule, self.candidates.iter().flat_map(gene).collect()))
    }

    /// A model with what is required or, if nothing is, with the first candidate that can enter.
    pub fn simplest(&self) -> Option<Specification> {
        let rule = self.rules[0];
        let alone = |candidate: &Candidate| self.settle(Specification::new(rule, candidate.full_gene()));
        self.plain(rule, false).or_else(|| self.candidates.iter().find_map(alone))
    }

    /// Logits with nothing but fixed constants: those that a specification has, and all. The search file may forbid
    /// them.
    pub fn constants_alone(&self, specification: &Specification) -> Vec<Specification> {
        let all = self.candidates[0].gene(&self.candidates[0].widest(), Sharing::Specific);
        let own = specification.gene(0).iter().map(|term| Term { interactions: Vec::new(), ..term.clone() });
        let genes = [own.collect(), all].into_iter().filter(|terms| !terms.is_empty());
        let fixed = |terms: Vec<Term>| terms.iter().map(|term| term.distributed(None)).collect();
        genes.map(|terms| Specification::new(RuleKind::Rum, fixed(terms))).collect()
    }

    /// The one form that all equivalent specifications share, or `None` if the search file forbids them.
    pub fn settle(&self, mut specification: Specification) -> Option<Specification> {
        let Specification { terms, groupings, .. } = &mut specification;
        for term in terms.iter_mut() {
            let is_forced = self.candidates.get(term.candidate)?.correlated == Some(true);
            self.choose_side(term);
            term.correlated = (term.correlated || is_forced)
                && term.distribution.is_some_and(DistributionKind::can_correlate);
        }
        terms.sort_unstable();
        if terms.iter().filter(|term| term.correlated).count() < 2 {
            terms.iter_mut().for_each(|term| term.correlated = false);
        }
        terms.chunk_by_mut(|a, b| a.candidate == b.candidate).for_each(|gene| self.choose_base(gene));
        groupings.extend_from_slice(&self.groups.required);
        groupings.sort_unstable();
        groupings.dedup();
        self.settle_rules(&mut specification);
        let classes = 1 + specification.other_classes.len();
        // Classes and random coefficients are two accounts of the same differences between people.
        let most_random = if classes > 1 { 0 } else { self.max_random };
        let is_admitted = !specification.terms.is_empty()
            && self.dimensions(&specification) <= most_random
            && self.classes.contains(&classes)
            && self.groups.admits(&specification.groupings, self.alternatives.len())
            && self.candidates.iter().all(|candidate| candidate.admits(specification.gene(candidate.index)));
        is_admitted.then_some(specification)
    }

    /// The settled result of a change.
    pub fn apply(&self, from: &Specification, change: &Change) -> Option<Specification> {
        self.settle(from.changed(change))
    }

    fn settle_rules(&self, specification: &mut Specification) {
        // With nothing to compare, and between two alternatives, regret is a logit.
        let is_logit =
            !specification.terms.iter().any(|term| self.is_comparable(term)) || self.alternatives.len() == 2;
        let mut rules = specification.rules();
        rules.resize(rules.len().max(self.classes[0]), specification.rule);
        for rule in rules.iter_mut().filter(|rule| is_logit || !self.rules.contains(rule)) {
            *rule = if is_logit { RuleKind::Rum } else { self.rules[0] };
        }
        rules.sort_unstable();
        (specification.rule, specification.other_classes) = (rules.remove(0), rules);
    }

    /// A fixed coefficient of a characteristic makes the same model for a group as for all the others, so it gets the fewer.
    fn choose_side(&self, term: &mut Term) {
        let (own, count) = (&self.candidates[term.candidate], self.alternatives.len());
        let is_free = own.is_grouped()
            && own.groups.is_none()
            && own.sharings.contains(&Sharing::Specific)
            && (own.most + 1, own.alternatives.len(), own.fewest) == (count, count, 0)
            && !own.together
            && own.sign.is_none();
        let is_larger = 2 * term.alternatives.len() + usize::from(term.alternatives.contains(&0)) > count;
        if is_free && is_larger && term.distribution.is_none() {
            term.alternatives = (0..count).filter(|a| !term.alternatives.contains(a)).collect();
        }
    }

    /// J − 1 fixed coefficients of a characteristic make the same model whichever alternative is the base.
    fn choose_base(&self, gene: &mut [Term]) {
        let (candidate, form) = (&self.candidates[gene[0].candidate], gene[0].form);
        let is_plain = |term: &Term| {
            !term.is_generic()
                && term.form == form
                && term.distribution.is_none()
                && term.interactions.is_empty()
        };
        let is_free = candidate.most < candidate.alternatives.len() && candidate.sign.is_none();
        if is_free && gene.len() == candidate.most && gene.iter().all(is_plain) {
            gene.iter_mut().zip(candidate.widest()).for_each(|(term, a)| term.alternatives = vec![a]);
        }
    }

    /// Whether regret would compare a term. It compares only generic attributes.
    fn is_comparable(&self, term: &Term) -> bool {
        term.is_generic() && self.candidates[term.candidate].is_attribute
    }

    /// The covariates of a term's coefficient.
    pub fn covariates(&self, term: &Term) -> Vec<Expr> {
        term.interactions.iter().flat_map(|&partner| self.candidates[partner].covariates()).collect()
    }

    /// The number of parameters that some terms have in one class, without powers and correlations.
    pub fn term_parameters(&self, terms: &[Term]) -> usize {
        let of_term = |term: &Term| {
            let levels = self.candidates[term.candidate].width(term);
            let shifts = term.interactions.iter().map(|&partner| self.candidates[partner].covariate_count());
            levels * (1 + usize::from(term.distribution.is_some())) + shifts.sum::<usize>()
        };
        terms.iter().map(of_term).sum()
    }

    /// The dimensions of a specification's integral. Each level of a random attribute is one.
    pub fn dimensions(&self, specification: &Specification) -> usize {
        let random = specification.terms.iter().filter(|term| term.distribution.is_some());
        specification.dimensions()
            + random.map(|term| self.candidates[term.candidate].width(term).saturating_sub(1)).sum::<usize>()
    }

    /// About how long a model takes to screen, if a plain logit with its share of surveys takes 1. Clocks would make a
    /// search depend on its machine.
    pub fn work(&self, specification: &Specification) -> f64 {
        const CLOSED: f64 = 20.0;
        const FOR_EACH_DIMENSION: f64 = 40.0;
        let size = self.dimensions(specification) + 2 * specification.other_classes.len();
        if specification.tier() == Tier::Plain { 1.0 } else { CLOSED + FOR_EACH_DIMENSION * size as f64 }
    }

    /// The number of parameters that a specification has. Classes share its powers and nests.
    pub fn parameters(&self, specification: &Specification) -> usize {
        let (terms, rules) = (&specification.terms, specification.rules());
        let block = terms.iter().filter(|term| term.correlated).count();
        rules.len() * self.term_parameters(terms)
            + specification.genes().filter(|gene| gene.iter().any(|term| term.is(Transform::BoxCox))).count()
            + block * block.saturating_sub(1) / 2
            + specification.groupings.len()
            + rules.iter().filter(|rule| rule.shape().is_some()).count()
            + specification.other_classes.len()
    }
}

/// Candidates are profiled on first choices, where `stage` would pass for a constant.
fn refuse_stage(search: &SearchSpec) -> Result<()> {
    let variables = &search.data.variables;
    let mut expressions = search.expressions().chain(variables.iter().map(|(_, value)| value));
    let is_own = variables.iter().any(|(name, _)| name == STAGE);
    if !search.data.is_ranked() || is_own || !expressions.any(|own| own.names().contains(&STAGE)) {
        return Ok(());
    }
    let error = Error::input("a search takes the stages of a ranking alike, so it cannot read `stage`")
        .with_help("search without it, and then add it to the recommended model");
    Err(search.data.origin.at_key(error, "candidates"))
}
