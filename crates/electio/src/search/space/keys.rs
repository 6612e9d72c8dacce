//! Reads one candidate's keys against the data, and fills in the defaults that suit it.

use std::collections::BTreeSet;

use super::candidate::Candidate;
use super::profile::{Formulas, Profile};
use crate::description::find_alternative;
use crate::error::{Error, Result};
use crate::search::file::{CandidateSpec, SearchSpec, Sharing, Transform};
use crate::search::split::Split;
use crate::spec::expression::Code;
use crate::spec::{ALL, AttributeSpec, DistributionKind, Expr, Keyword, Sign};

/// With more alternatives than this, a candidate is by default in all or none, and an attribute is generic.
pub const MANY_ALTERNATIVES: usize = 12;

/// A category with less than this share of the values is too rare for a coefficient of its own.
const RARE: f64 = 0.02;

/// One candidate's keys, with errors that point at them.
pub struct Keys<'a> {
    search: &'a SearchSpec,
    split: &'a Split,
    index: usize,
    own: &'a CandidateSpec,
    alternatives: &'a [String],
}

impl<'a> Keys<'a> {
    pub fn new(search: &'a SearchSpec, split: &'a Split, index: usize) -> Self {
        Self {
            search,
            split,
            index,
            own: &split.candidates[index],
            alternatives: split.everyone.alternatives(),
        }
    }

    /// The candidate, without what depends on the others: its groups and partners.
    pub fn candidate(&self) -> Result<Candidate> {
        let (own, count) = (self.own, self.alternatives.len());
        let (freedom, general) = (&own.freedom, &self.search.settings.freedom);
        let mut values = self.values()?;
        let formulas = Formulas::bind(self.split, &values, |alternative| match own.values[..] {
            [(None, _)] => self.path("values"),
            _ => self.path(&format!("values.{}", self.alternatives[alternative])),
        })?;
        let profile = formulas.profile()?;
        let is_missing = |a: usize| values[a].is_none() && !self.is_opt_out(a);
        let is_attribute = !profile.is_level || (0..count).any(is_missing) || own.attribute.is_some();
        let mut transforms = self.transforms(&profile, is_attribute)?;
        transforms.sort_unstable();
        let has_dummies = transforms.contains(&Transform::Dummies);
        let has_categories = has_dummies || transforms.contains(&Transform::Levels);
        let categories = match &own.attribute {
            Some(attribute) => {
                let levels =
                    attribute.levels.get(attribute.reference).into_iter().chain(attribute.estimated_levels());
                Ok(levels.map(|level| (1, level.label.clone())).collect())
            }
            None if has_categories => formulas.categories(has_dummies).or_else(|error| {
                // Levels that nobody asked for give way, if the numbers do not make categories.
                transforms.retain(|&transform| transform != Transform::Levels);
                let is_needed = has_dummies || freedom.transforms.is_some() || transforms.is_empty();
                if is_needed { Err(error) } else { Ok(Vec::new()) }
            }),
            None => Ok(Vec::new()),
        };
        let mut categories = categories.map_err(|error| self.locate(error, "values"))?;
        if let Some(reference) = &own.reference {
            let base = Code::new(reference);
            let place = categories.iter().position(|(_, label)| base.matches(&Code::new(label).cell()));
            let absent = || self.error("reference", "has no such category", "name one that the data have");
            categories[..=place.ok_or_else(absent)?].rotate_right(1);
        }
        let (counts, categories): (Vec<usize>, _) = categories.into_iter().unzip();
        let least = RARE * counts.iter().sum::<usize>() as f64;
        let telltale = formulas.telltale();
        let datum = (!is_attribute).then(|| values[formulas.representative()?].clone()).flatten();

        if let Some(names) = &own.alternatives {
            let listed = self.find(names, "alternatives")?;
            (0..count).filter(|a| !listed.contains(a)).for_each(|a| values[a] = None);
        }
        let alternatives: Vec<usize> = (0..count).filter(|&a| values[a].is_some()).collect();
        let most = if is_attribute { alternatives.len() } else { alternatives.len().min(count - 1) };
        let required = self.find(&own.required_in, "required")?;
        if required.len() > most || required.iter().any(|&a| values[a].is_none()) {
            let help =
                "list only alternatives that it has values for, and for a characteristic leave one out";
            return Err(self.error("required", "cannot enter all of these alternatives", help));
        }
        let mut sharings = match (&freedom.coefficients, &general.coefficients) {
            (Some(listed), _) => listed.clone(),
            _ if !is_attribute => vec![Sharing::Specific],
            (_, Some(listed)) => listed.clone(),
            _ if count > MANY_ALTERNATIVES => vec![Sharing::Generic],
            _ => vec![Sharing::Generic, Sharing::Specific],
        };
        // A `mean()` in the values has been worked out since the attribute was read.
        let keyed =
            |(key, value): &(Option<String>, Expr)| (key.clone().unwrap_or(ALL.to_owned()), value.clone());
        sharings.sort_by_key(|&sharing| sharing == Sharing::Grouped);
        Ok(Candidate {
            index: self.index,
            name: own.name.clone(),
            fewest: if own.required { most } else { required.len() },
            together: freedom.together.or(general.together).unwrap_or(count > MANY_ALTERNATIVES),
            distributions: self.distributions()?,
            correlated: if self.has_several_levels() {
                Some(false)
            } else {
                freedom.correlated.or(general.correlated)
            },
            attribute: own.attribute.clone().map(|attribute| AttributeSpec {
                values: own.values.iter().map(keyed).collect(),
                ..attribute
            }),
            base: alternatives.iter().copied().rfind(|a| !required.contains(a) && !self.is_opt_out(*a)),
            categories,
            common: counts.partition_point(|&count| count as f64 >= least),
            knots: own.knots.clone().unwrap_or(profile.knots.clone()),
            sign: own.sign,
            datum,
            values,
            alternatives,
            is_attribute,
            required,
            most,
            sharings,
            transforms,
            profile,
            telltale,
            ..Candidate::default()
        })
    }

    /// The characteristics that may shift its coefficients, those that must, and those that may divide it. Unless it
    /// names its own, an attribute takes those under `[search]`, or all that suit.
    pub fn partners(&self, all: &[Candidate]) -> Result<[Vec<usize>; 3]> {
        let (own, general, it) = (&self.own.freedom, &self.search.settings.freedom, &all[self.index]);
        let has_slope =
            it.is_attribute && !it.alternatives.is_empty() && (!it.is_category() || it.is_binary_attribute());
        let choose = |key, own: &Option<Vec<_>>, general: &Option<Vec<_>>, suits: fn(&Candidate) -> bool| {
            let is_default = |other: &&Candidate| {
                other.index > 0 && other.index != self.index && !other.is_left_out && suits(other)
            };
            match (own, general) {
                (Some(names), _) => self.find_candidates(names, key, &self.path(key)),
                _ if !has_slope => Ok(Vec::new()),
                (_, Some(names)) => self.find_candidates(names, key, &format!("search.{key}")),
                _ => Ok(all.iter().filter(is_default).map(|other| other.index).collect()),
            }
        };
        let key = "required_interactions";
        let required = self.find_candidates(&self.own.required_interactions, key, &self.path(key))?;
        let open = choose("interactions", &own.interactions, &general.interactions, |other| {
            !other.personal_values.is_empty()
        })?;
        let mut divisors = choose("divisors", &own.divisors, &general.divisors, |other| {
            other.datum.is_some() && other.profile.suits_divisor()
        })?;
        // A ratio is linear in the candidate.
        divisors.retain(|_| own.divisors.is_some() || it.transforms.contains(&Transform::Linear));
        if let Some(&unfit) = divisors
            .iter()
            .find(|&&d| all[d].datum.is_none() || !all[d].profile.is_positive() || d == 0 || d == self.index)
        {
            let problem = format!("cannot be divided by `{}`", all[unfit].name);
            return Err(self.error(
                "divisors",
                &problem,
                "name another characteristic, which is above 0 for everyone",
            ));
        }
        let interactions = Vec::from_iter(BTreeSet::from_iter(open.into_iter().chain(required.clone())));
        Ok([interactions, required, divisors])
    }

    fn path(&self, key: &str) -> String {
        let section = if self.own.attribute.is_some() && key.starts_with("values") {
            "attributes"
        } else {
            "candidates"
        };
        format!("{section}.{}.{key}", self.own.name)
    }

    fn is_opt_out(&self, alternative: usize) -> bool {
        self.search.data.is_opt_out(&self.alternatives[alternative])
    }

    /// Whether it is an attribute with more than one coefficient.
    fn has_several_levels(&self) -> bool {
        self.own.attribute.as_ref().is_some_and(|own| own.levels.len() > 2)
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
                None => (0..values.len()).filter(|&a| self.index == 0 || !self.is_opt_out(a)).collect(),
            };
            targets.into_iter().for_each(|a| values[a] = Some(value.for_alternative(&self.alternatives[a])));
        }
        Ok(values)
    }

    fn find_candidates(&self, names: &[String], key: &str, path: &str) -> Result<Vec<usize>> {
        let known = || self.search.candidates.iter().map(|candidate| &candidate.name);
        let find = |name: &String| {
            known().position(|other| other == name).ok_or_else(|| {
                let error = Error::input(format!("`{key}` names the unknown `{name}`")).with_help(
                    "name a candidate; one with `alternatives = []` serves only as such a partner",
                );
                self.search.data.origin.at_value(error, path).with_suggestion(name, known())
            })
        };
        names.iter().map(find).collect::<Result<BTreeSet<_>>>().map(Vec::from_iter)
    }

    /// The candidate's own list must suit it. Of the list under `[search]` it takes what does.
    fn transforms(&self, profile: &Profile, is_attribute: bool) -> Result<Vec<Transform>> {
        use Transform::{BoxCox, Dummies, Levels, Linear, Log, Piecewise};
        let (own, general) = (self.own.freedom.transforms.as_ref(), &self.search.settings.freedom.transforms);
        let general = general.clone().unwrap_or(vec![Linear, Log, BoxCox, Piecewise, Levels]);
        if let Some(own) = own.filter(|own| self.own.attribute.is_some() && **own == [Dummies]) {
            return Ok(own.clone());
        }
        let has_levels = general.contains(&Levels) && self.own.sign.is_none();
        if let Some(text) = &profile.text {
            // Some text in a column of numbers is likelier a slip than a category.
            return match own {
                Some(own) if own.iter().all(|one| matches!(one, Dummies | Levels)) => Ok(own.clone()),
                None if profile.distinct == 0 => {
                    Ok([Dummies].into_iter().chain(has_levels.then_some(Levels)).collect())
                }
                _ => Err(text.clone()),
            };
        }
        let has_knots = self.own.knots.is_some();
        let Some(own) = own else {
            let suits = |transform: &Transform| match transform {
                Linear => true,
                Log | BoxCox => profile.suits_curves(),
                Dummies => profile.suits_dummies() && !is_attribute && self.own.sign.is_none(),
                Piecewise => has_knots || profile.suits_pieces(),
                Levels => has_levels && profile.suits_levels(),
            };
            let suitable: Vec<_> = general.iter().copied().filter(suits).collect();
            return Ok(if suitable.is_empty() { vec![Linear] } else { suitable });
        };
        if own.contains(&Piecewise) && !has_knots && profile.knots.is_empty() {
            return Err(self.error("transforms", "has too few values for a knot", "remove \"piecewise\""));
        }
        if profile.has_negatives && own.iter().any(|transform| matches!(transform, Log | BoxCox)) {
            return Err(self.error("transforms", "has negative values", "remove \"log\" and \"box-cox\""));
        }
        if self.index == 0 && *own != [Linear] {
            return Err(self.error("transforms", "cannot be transformed", "remove `transforms`"));
        }
        if self.own.sign.is_some() && (own.contains(&Dummies) || own.contains(&Levels)) {
            return Err(self.error(
                "transforms",
                "has a sign, which dummies and levels cannot have",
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
        let mut default = vec![None, Some(Normal), Some(Lognormal), Some(Uniform), Some(Triangular)];
        default.truncate(if self.has_several_levels() { 2 } else { default.len() });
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
            if self.has_several_levels() {
                return Err(self.error(
                    "correlated",
                    "has several levels, which a search does not correlate",
                    "remove `correlated`",
                ));
            }
            options.retain(|option| option.is_some_and(DistributionKind::can_correlate));
            if options.is_empty() {
                let help = "allow a normal or lognormal distribution";
                return Err(self.error("correlated", "has no distribution that can be correlated", help));
            }
        }
        Ok(if options.is_empty() { vec![None] } else { Vec::from_iter(options) })
    }
}
