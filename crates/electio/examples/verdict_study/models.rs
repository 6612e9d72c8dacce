//! Random models and data, with the mistakes that users make: wrong signs, null effects and small samples.

use electio::{Result, Spec, Table};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A coefficient, which multiplies the column `x{number}`.
#[derive(Clone)]
pub struct Term {
    number: usize,
    /// The range of its column. Coefficients scale inversely.
    range: f64,
    /// The true mean and standard deviation, for a range of 1.
    truth: (f64, f64),
    distribution: Option<&'static str>,
    /// The declared sign, or 0.
    sign: f64,
}

/// What a model has besides its terms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    Plain,
    Correlation,
    Nest,
    BoxCox,
    MoneyUnits,
    PooledScale,
    Covariate,
    Classes,
    RandomMu(&'static str),
}

/// A model as a user might write it, and the truth behind its data.
#[derive(Clone)]
pub struct Model {
    persons: usize,
    tasks: usize,
    alternatives: usize,
    terms: Vec<Term>,
    rule: &'static str,
    true_rule: &'static str,
    pub feature: Feature,
    /// Whether the data have the feature too.
    has_feature: bool,
}

const SIGNED: [&str; 3] = ["lognormal", "censored-normal", "truncated-normal"];

impl Term {
    fn draw(number: usize, is_mixed: bool, random: &mut ChaCha8Rng) -> Self {
        // The first effect is always strong, so that there is something to explain.
        let size = if number == 0 { 3.0 } else { *[3.0, 2.0, 1.0, 0.3, 0.0].choose(random).unwrap() };
        let true_sign = if random.random_bool(0.7) { -1.0 } else { 1.0 };
        let distributions = ["normal", "normal", "uniform", "triangular", SIGNED[0], SIGNED[1], SIGNED[2]];
        let distribution =
            distributions.choose(random).copied().filter(|_| is_mixed && random.random_bool(0.7));
        let variation = if distribution.is_some() { *[0.0, 0.5, 0.8].choose(random).unwrap() } else { 0.0 };
        let is_signed = distribution.map_or(random.random_bool(0.15), |name| SIGNED.contains(&name));
        let is_mistaken = number > 0 && random.random_bool(0.25);
        Self {
            number,
            range: *[1.0, 1.0, 60.0, 0.02].choose(random).unwrap(),
            truth: (true_sign * size, variation * size),
            distribution,
            sign: f64::from(is_signed) * if is_mistaken { -true_sign } else { true_sign },
        }
    }

    fn declaration(&self) -> String {
        let mut settings = Vec::new();
        match self.distribution {
            Some("lognormal") if self.sign < 0.0 => {
                settings.push("distribution = 'negative-lognormal'".to_owned())
            }
            Some(name) => settings.push(format!("distribution = '{name}'")),
            None => {}
        }
        if self.sign != 0.0 {
            settings.push(format!("sign = '{}'", if self.sign > 0.0 { "positive" } else { "negative" }));
        }
        settings.join(", ")
    }

    /// A signed distribution has a lognormal truth, and any other a normal one.
    fn true_declaration(&self) -> String {
        let (mean, sd) = (self.truth.0 / self.range, self.truth.1 / self.range);
        if sd == 0.0 {
            format!("start = {mean:?}")
        } else if self.sign == 0.0 {
            format!("distribution = 'normal', start = {{ mean = {mean:?}, sd = {sd:?} }}")
        } else {
            let (name, log_variance) =
                (if mean < 0.0 { "negative-" } else { "" }, (sd / mean).powi(2).ln_1p());
            let (log_mean, log_sd) = (mean.abs().ln() - log_variance / 2.0, log_variance.sqrt());
            format!(
                "distribution = '{name}lognormal', start = {{ log_mean = {log_mean:?}, log_sd = {log_sd:?} }}"
            )
        }
    }

    fn can_correlate(&self) -> bool {
        matches!(self.distribution, Some("normal" | "lognormal" | "censored-normal"))
    }
}

impl Model {
    pub fn draw(seed: u64) -> Self {
        use Feature::*;
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let mu = RandomMu(["triangular", "uniform", "lognormal"].choose(random).unwrap());
        let features = [
            Plain,
            Plain,
            Plain,
            Correlation,
            Correlation,
            Nest,
            BoxCox,
            MoneyUnits,
            PooledScale,
            Covariate,
            Classes,
            mu,
        ];
        let feature = *features.choose(random).unwrap();
        let is_mixed =
            feature == Correlation || random.random_bool(if feature == Classes { 0.2 } else { 0.7 });
        let mut terms: Vec<Term> =
            (0..random.random_range(2..=4)).map(|k| Term::draw(k, is_mixed, random)).collect();
        if feature == Correlation {
            for term in terms.iter_mut().filter(|term| !term.can_correlate()) {
                (term.distribution, term.sign) = (Some("normal"), 0.0);
            }
        }
        let regret = ["rrm", "mu-rrm", "mu-rrm", "p-rrm", "g-rrm"].choose(random).unwrap();
        let rule = if feature == mu {
            "mu-rrm"
        } else if random.random_bool(0.7) {
            "rum"
        } else {
            regret
        };
        let tasks = *[1, 4, 8, 8, 12].choose(random).unwrap();
        Self {
            persons: [30, 60, 100, 150].choose(random).unwrap() * if tasks == 1 { 4 } else { 1 },
            tasks,
            alternatives: if rule == "rum" && feature != Nest { random.random_range(2..=4) } else { 3 },
            terms,
            rule,
            true_rule: if rule == "rum" { rule } else { ["rum", "rrm", "p-rrm"].choose(random).unwrap() },
            feature,
            has_feature: random.random_bool(0.7),
        }
    }

    /// Choices from the truth.
    pub fn simulate(&self, seed: u64) -> Result<Table> {
        let feature = match self.feature {
            Feature::Correlation | Feature::MoneyUnits | Feature::RandomMu(_) => Feature::Plain,
            feature if self.has_feature => feature,
            _ => Feature::Plain,
        };
        let truth = Self { feature, rule: self.true_rule, ..self.clone() };
        let mut text = truth.text(true);
        text +=
            &format!("[simulate]\npersons = {}\ntasks = {}\n[simulate.columns]\n", self.persons, self.tasks);
        text += "old = 'bernoulli(0.5) per person'\n";
        for Term { number, range, .. } in &self.terms {
            text += &format!("'x{number}_{{alt}}' = 'uniform({}, {})'\n", 0.1 * range, 1.1 * range);
        }
        Ok(electio::simulate(&Spec::parse(&text, "truth", "")?, None, seed)?.table)
    }

    pub fn spec(&self) -> Result<Spec> {
        Spec::parse(&self.text(false), "model", "")
    }

    /// The same model with its coefficients in the opposite order.
    pub fn reversed(&self) -> Self {
        Self { terms: self.terms.iter().rev().cloned().collect(), ..self.clone() }
    }

    /// Models that this one contains, each with its name.
    pub fn contained(&self) -> Vec<(String, Self)> {
        let mut models = Vec::new();
        let mut add = |name: String, edit: &dyn Fn(&mut Self)| {
            let mut model = self.clone();
            edit(&mut model);
            models.push((name, model));
        };
        if !matches!(self.feature, Feature::Plain | Feature::MoneyUnits) {
            add("without its feature".into(), &|model| model.feature = Feature::Plain);
        }
        if matches!(self.rule, "mu-rrm" | "g-rrm") && !matches!(self.feature, Feature::RandomMu(_)) {
            add("as classical regret".into(), &|model| model.rule = "rrm");
        }
        for (k, term) in self.terms.iter().enumerate() {
            // A covariate shifts a signed distribution and a value in different ways.
            if term.distribution.is_some()
                && !(k == 0 && self.feature == Feature::Covariate && term.sign != 0.0)
            {
                add(format!("with b{k} not random"), &|model| model.terms[k].distribution = None);
            }
            if k > 0 && term.truth.0.abs() < 1.0 || term.sign * term.truth.0 < 0.0 {
                add(format!("without b{k}"), &|model| model.terms.retain(|term| term.number != k));
            }
        }
        models
    }

    /// Whether a fit should succeed: a panel of some size, in which every part of the model is there to be found.
    pub fn is_sound(&self) -> bool {
        let unit = |term: &Term| match self.feature {
            Feature::MoneyUnits if term.number > 0 => self.terms[0].truth.0.signum(),
            _ => 1.0,
        };
        let is_there = |term: &Term| term.sign == 0.0 || term.sign * unit(term) * term.truth.0 >= 1.0;
        self.tasks >= 8 && self.persons >= 100 && self.has_feature && self.terms.iter().all(is_there)
    }

    fn text(&self, is_truth: bool) -> String {
        let start = |value: &str| if is_truth { format!("start = {value}") } else { String::new() };
        let mut coefficients = format!("asc = {{ {} }}\n", start("0.3"));
        let mut products = Vec::new();
        for term in &self.terms {
            let (k, mut settings) =
                (term.number, if is_truth { term.true_declaration() } else { term.declaration() });
            let mut product = format!("b{k} * x{k}_{{alt}}");
            match self.feature {
                Feature::BoxCox if k == 0 => {
                    product = format!("b0 * {0} * boxcox(x0_{{alt}} / {0}, power)", term.range);
                }
                Feature::MoneyUnits if k > 0 => product = format!("b0 * {product}"),
                Feature::Covariate if k == 0 && !is_truth => {
                    settings = format!("covariates = ['old'], {settings}").trim_end_matches(", ").to_owned();
                }
                Feature::Covariate if k == 0 => product += " * (1 + 0.5 * old)",
                Feature::Classes if is_truth && term.truth.1 == 0.0 => {
                    let value = term.truth.0 / term.range;
                    settings = format!("start = [{value:?}, {:?}]", value * if k == 0 { 0.2 } else { 2.0 });
                }
                _ => {}
            }
            coefficients += &format!("b{k} = {{ {settings} }}\n");
            products.push(product);
        }
        let (mut utility, mut rest) = (products.join(" + "), String::new());
        match self.feature {
            Feature::Correlation => {
                let members = self.terms.iter().filter(|term| term.can_correlate());
                let names: Vec<String> = members.map(|term| format!("'b{}'", term.number)).collect();
                if names.len() > 1 {
                    rest = format!("correlated = [[{}]]\n", names.join(", "));
                }
            }
            Feature::Nest => {
                coefficients += &format!("'pair.lambda' = {{ {} }}\n", start("0.5"));
                rest = "[nests]\npair = ['a0', 'a1']\n".into();
            }
            Feature::BoxCox => coefficients += &format!("power = {{ {} }}\n", start("0.4")),
            Feature::PooledScale => {
                utility = format!("(1 - old + scale * old) * ({utility})");
                coefficients += &format!("scale = {{ {} }}\n", start("1.6"));
            }
            Feature::Classes => rest = "[[classes]]\n[[classes]]\n".into(),
            Feature::RandomMu(distribution) => {
                coefficients += &format!("mu = {{ distribution = '{distribution}' }}\n")
            }
            Feature::Plain | Feature::MoneyUnits | Feature::Covariate => {}
        }
        let alternatives: String = (0..self.alternatives).map(|j| format!("a{j} = {{}}\n")).collect();
        format!(
            "[data]\nchoice = 'choice'\nperson = 'id'\n[alternatives]\n{alternatives}\
             [utility]\nall = '{utility}'\na0 = 'asc'\n[coefficients]\n{coefficients}[model]\nrule = '{}'\n{rest}",
            self.rule
        )
    }
}
