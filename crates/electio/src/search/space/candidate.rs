//! A candidate of the search file, tied to the data, with the options for each of its decisions.

use std::collections::BTreeSet;

use super::profile::{Formulas, Profile};
use super::specification::Term;
use crate::description::find_alternative;
use crate::error::{Error, Result};
use crate::search::file::{CandidateSpec, SearchSpec, Sharing, Transform};
use crate::search::split::Split;
use crate::spec::{DistributionKind, Expr, Keyword, Operator, Sign};

/// With more alternatives than this, a candidate is by default in all or none, and an attribute is generic.
const MANY_ALTERNATIVES: usize = 12;

/// One candidate. Each list of options has the simplest first.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// Its position among the candidates.
    pub index: usize,
    pub name: String,
    /// Its data for each alternative of the model that it may enter.
    pub values: Vec<Option<Expr>>,
    /// Those alternatives.
    pub alternatives: Vec<usize>,
    /// Whether it differs between alternatives. If not, it enters at most J − 1.
    pub is_attribute: bool,
    pub sign: Option<Sign>,
    /// The alternatives that it must enter.
    pub required: Vec<usize>,
    /// The fewest and the most that it enters.
    pub fewest: usize,
    pub most: usize,
    pub together: bool,
    pub sharings: Vec<Sharing>,
    pub transforms: Vec<Transform>,
    pub distributions: Vec<Option<DistributionKind>>,
    pub correlated: Option<bool>,
    pub interactions: Vec<usize>,
    pub required_interactions: Vec<usize>,
    /// Its categories, the base first, if it may be dummies.
    pub categories: Vec<String>,
    pub profile: Profile,
}

/// One candidate's keys, with errors that point at them.
struct Keys<'a> {
    search: &'a SearchSpec,
    own: &'a CandidateSpec,
    alternatives: &'a [String],
    is_constants: bool,
}

impl Candidate {
    pub fn new(search: &SearchSpec, index: usize, split: &Split) -> Result<Self> {
        let own = &split.candidates[index];
        let keys =
            Keys { search, own, alternatives: split.everyone.alternatives(), is_constants: index == 0 };
        let (freedom, general, count) = (&own.freedom, &search.settings.freedom, keys.alternatives.len());
        let mut values = keys.values()?;
        let formulas = Formulas::bind(split, &values, |alternative| match own.values[..] {
            [(None, _)] => keys.path("values"),
            _ => keys.path(&format!("values.{}", keys.alternatives[alternative])),
        })?;
        let profile = formulas.profile()?;
        let is_attribute = !profile.is_level || values.iter().any(Option::is_none);
        let mut transforms = keys.transforms(&profile, is_attribute)?;
        transforms.sort_unstable();
        let categories =
            if transforms.contains(&Transform::Dummies) { formulas.categories() } else { Ok(Vec::new()) };

        if let Some(names) = &own.alternatives {
            let listed = keys.find(names, "alternatives")?;
            (0..count).filter(|a| !listed.contains(a)).for_each(|a| values[a] = None);
        }
        let alternatives: Vec<usize> = (0..count).filter(|&a| values[a].is_some()).collect();
        let most = if is_attribute { alternatives.len() } else { alternatives.len().min(count - 1) };
        let required = keys.find(&own.required_in, "required")?;
        if required.len() > most || required.iter().any(|&a| values[a].is_none()) {
            let help =
                "list only alternatives that it has values for, and for a characteristic leave one out";
            return Err(keys.error("required", "cannot enter all of these alternatives", help));
        }
        let sharings = match (&freedom.coefficients, &general.coefficients) {
            (Some(listed), _) => listed.clone(),
            _ if !is_attribute => vec![Sharing::Specific],
            (_, Some(listed)) => listed.clone(),
            _ if count > MANY_ALTERNATIVES => vec![Sharing::Generic],
            _ => vec![Sharing::Generic, Sharing::Specific],
        };
        let correlated = freedom.correlated.or(general.correlated);
        Ok(Self {
            name: own.name.clone(),
            fewest: if own.required { most } else { required.len() },
            together: freedom.together.or(general.together).unwrap_or(count > MANY_ALTERNATIVES),
            distributions: keys.distributions()?,
            interactions: keys.partners(own.interactions.iter().chain(&own.required_interactions))?,
            required_interactions: keys.partners(&own.required_interactions)?,
            categories: categories.map_err(|error| keys.locate(error, "values"))?,
            sign: own.sign,
            index,
            values,
            alternatives,
            is_attribute,
            required,
            most,
            sharings,
            transforms,
            correlated,
            profile,
        })
    }

    /// Its terms for some alternatives. Each is like the term of `like` that is nearest to it, or else the simplest.
    pub fn gene(&self, alternatives: &[usize], sharing: Sharing, like: &[Term]) -> Vec<Term> {
        let size = if sharing == Sharing::Generic { alternatives.len().max(1) } else { 1 };
        let simplest = Term {
            candidate: self.index,
            alternatives: Vec::new(),
            transform: like.first().map_or(self.transforms[0], |term| term.transform),
            distribution: self.distributions[0],
            correlated: false,
            interactions: self.required_interactions.clone(),
        };
        let term = |group: &[usize]| {
            let own = like.iter().find(|term| term.alternatives.contains(&group[0]));
            let left = like.iter().find(|term| !alternatives.contains(&term.alternatives[0]));
            let nearest = own.or(left).or(like.first().filter(|_| size > 1));
            Term { alternatives: group.to_vec(), ..nearest.unwrap_or(&simplest).clone() }
        };
        alternatives.chunks(size).map(term).collect()
    }

    /// Its simplest terms for as many alternatives as it can enter.
    pub fn full_gene(&self) -> Vec<Term> {
        self.gene(&self.widest(), self.sharings[0], &[])
    }

    /// As many alternatives as it can enter, the required ones among them.
    pub fn widest(&self) -> Vec<usize> {
        let base = self.alternatives.iter().rfind(|a| !self.required.contains(a));
        let has_base = self.most < self.alternatives.len();
        self.alternatives.iter().filter(|&a| !has_base || Some(a) != base).copied().collect()
    }

    /// Whether these terms, in order, are a way for it to enter.
    pub fn admits(&self, gene: &[Term]) -> bool {
        let entered: Vec<usize> = gene.iter().flat_map(|term| term.alternatives.clone()).collect();
        let sharing = match gene {
            [only] if only.is_generic() => Some(Sharing::Generic),
            [] | [_] => None,
            _ => Some(Sharing::Specific),
        };
        let suits = |term: &Term| {
            !term.alternatives.is_empty()
                && (gene.len() == 1 || !term.is_generic())
                && term.transform == gene[0].transform
                && self.transforms.contains(&term.transform)
                && self.distributions.contains(&term.distribution)
                && !(term.correlated && self.correlated == Some(false))
                && term.interactions.iter().all(|partner| self.interactions.contains(partner))
                && self.required_interactions.iter().all(|partner| term.interactions.contains(partner))
                && (term.transform != Transform::Dummies
                    || (term.distribution.is_none() && term.interactions.is_empty()))
        };
        (self.fewest..=self.most).contains(&entered.len())
            && (!self.together || entered.is_empty() || entered.len() == self.most)
            && entered.is_sorted_by(|a, b| a < b)
            && entered.iter().all(|a| self.alternatives.binary_search(a).is_ok())
            && self.required.iter().all(|a| entered.contains(a))
            && sharing.is_none_or(|sharing| self.sharings.contains(&sharing))
            && gene.iter().all(suits)
    }

    /// What it adds to the covariates of a coefficient that it interacts with.
    pub fn covariates(&self) -> Vec<Expr> {
        let Some(value) = self.values.iter().flatten().next() else { return Vec::new() };
        if self.transforms != [Transform::Dummies] {
            return vec![value.clone()];
        }
        let is = |level: &String| Expr::binary(Operator::Equal, value.clone(), Expr::Text(level.clone()));
        self.categories.iter().skip(1).map(is).collect()
    }
}

impl Keys<'_> {
    fn path(&self, key: &str) -> String {
        format!("candidates.{}.{key}", self.own.name)
    }

    fn locate(&self, error: Error, key: &str) -> Error {
        self.search.data.origin.at_value(error, &self.path(key))
    }

    fn error(&self, key: &str, problem: &str, help: &str) -> Error {
        self.locate(Error::input(format!("`{}` {problem}", self.own.name)).with_help(help), key)
    }

    fn find(&self, names: &[String], key: &str) -> Result<Vec<usize>> {
        let found = names.iter().map(|name| find_alternative(name, self.alternatives));
        found.collect::<Result<BTreeSet<_>>>().map(Vec::from_iter).map_err(|error| self.locate(error, key))
    }

    fn values(&self) -> Result<Vec<Option<Expr>>> {
        let mut values = vec![None; self.alternatives.len()];
        for (name, value) in &self.own.values {
            let targets = match name {
                Some(name) => self.find(std::slice::from_ref(name), "values")?,
                None => (0..values.len()).collect(),
            };
            targets.into_iter().for_each(|a| values[a] = Some(value.for_alternative(&self.alternatives[a])));
        }
        Ok(values)
    }

    fn partners<'n>(&self, names: impl IntoIterator<Item = &'n String>) -> Result<Vec<usize>> {
        let known = || self.search.candidates.iter().map(|candidate| &candidate.name);
        let find = |name: &String| {
            known().position(|other| other == name).ok_or_else(|| {
                let help = "name a candidate; one with `alternatives = []` serves only in interactions";
                let error = self.error("interactions", &format!("interacts with the unknown `{name}`"), help);
                error.with_suggestion(name, known())
            })
        };
        names.into_iter().map(find).collect::<Result<BTreeSet<_>>>().map(Vec::from_iter)
    }

    /// The candidate's own list must suit it. Of the list under `[search]` it takes what does.
    fn transforms(&self, profile: &Profile, is_attribute: bool) -> Result<Vec<Transform>> {
        use Transform::{BoxCox, Dummies, Linear, Log};
        let own = self.own.freedom.transforms.as_ref();
        if let Some(text) = &profile.text {
            // Some text in a column of numbers is likelier a slip than a category.
            let is_category = own.map_or(profile.distinct == 0, |own| *own == [Dummies]);
            return if is_category { Ok(vec![Dummies]) } else { Err(text.clone()) };
        }
        let Some(own) = own else {
            let general = self.search.settings.freedom.transforms.clone().unwrap_or(vec![Linear, BoxCox]);
            let suits = |transform: &Transform| match transform {
                Linear => true,
                Log | BoxCox => profile.suits_curves(),
                Dummies => profile.suits_dummies() && !is_attribute && self.own.sign.is_none(),
            };
            let suitable: Vec<_> = general.into_iter().filter(suits).collect();
            return Ok(if suitable.is_empty() { vec![Linear] } else { suitable });
        };
        if profile.has_negatives && own.iter().any(|transform| matches!(transform, Log | BoxCox)) {
            return Err(self.error("transforms", "has negative values", "remove \"log\" and \"box-cox\""));
        }
        if self.is_constants && *own != [Linear] {
            return Err(self.error("transforms", "cannot be transformed", "remove `transforms`"));
        }
        if self.own.sign.is_some() && own.contains(&Dummies) {
            return Err(self.error(
                "transforms",
                "has a sign, which dummies cannot have",
                "remove one of them",
            ));
        }
        Ok(own.clone())
    }

    fn distributions(&self) -> Result<Vec<Option<DistributionKind>>> {
        use DistributionKind::{
            CensoredNormal, Lognormal, NegativeLognormal, Normal, Triangular, TruncatedNormal, Uniform,
        };
        let (sign, own) = (self.own.sign, self.own.freedom.distributions.as_ref());
        let default = vec![None, Some(Normal), Some(Lognormal), Some(Uniform), Some(Triangular)];
        let mut options = BTreeSet::new();
        for &option in own.or(self.search.settings.freedom.distributions.as_ref()).unwrap_or(&default) {
            let is_negative = option == Some(Lognormal) && sign == Some(Sign::Negative);
            let option = if is_negative { Some(NegativeLognormal) } else { option };
            let suits = option.is_none_or(|kind| match (kind.own_sign(), sign) {
                (Some(its), Some(declared)) => its == declared,
                (Some(_), None) => own.is_some(),
                (None, _) => sign.is_some() || !matches!(kind, CensoredNormal | TruncatedNormal),
            });
            if let Some(kind) = option.filter(|_| !suits && own.is_some()) {
                let problem = format!("cannot be {} with its `sign`", kind.name());
                return Err(self.error(
                    "distributions",
                    &problem,
                    "declare the sign that the distribution keeps",
                ));
            }
            options.extend(suits.then_some(option));
        }
        if self.own.freedom.correlated == Some(true) {
            options.retain(|option| option.is_some_and(DistributionKind::can_correlate));
            if options.is_empty() {
                let help = "allow a normal or lognormal distribution";
                return Err(self.error("correlated", "has no distribution that can be correlated", help));
            }
        }
        Ok(if options.is_empty() { vec![None] } else { Vec::from_iter(options) })
    }
}
