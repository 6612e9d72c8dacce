//! Whether a function of random coefficients is known to have a mean.
//!
//! Draws cannot tell, since the mean of any draws is finite. The rules here read the expression. They prove that all
//! moments exist, so that a product of such functions has a mean too, whatever their correlation.

use super::range::Range;
use crate::description::{Description, Instance};
use crate::prediction::Population;
use crate::spec::{DistributionKind, Expr, Function, Operator};

/// The coefficients of one class at the estimates.
pub(super) struct Moments<'a> {
    description: &'a Description,
    /// The values of each declared coefficient over people.
    ranges: Vec<Range>,
    /// The distribution of each that has a spread.
    kinds: Vec<Option<DistributionKind>>,
}

/// What is known of the size of an expression. Each field is false where it is not proven.
#[derive(Clone, Copy)]
pub(super) struct Tails {
    /// It has limits, for given data.
    is_bounded: bool,
    /// It grows no faster than a normal, so that its exponential has moments.
    is_light: bool,
    pub has_moments: bool,
    pub reciprocal_has_moments: bool,
}

impl Tails {
    const CONSTANT: Self =
        Self { is_bounded: true, is_light: true, has_moments: true, reciprocal_has_moments: true };

    fn unbounded(has_moments: bool, reciprocal_has_moments: bool) -> Self {
        Self { is_bounded: false, is_light: false, has_moments, reciprocal_has_moments }
    }

    fn times(self, other: Self) -> Self {
        Self {
            is_bounded: self.is_bounded && other.is_bounded,
            is_light: (self.is_light && other.is_bounded) || (self.is_bounded && other.is_light),
            has_moments: self.has_moments && other.has_moments,
            reciprocal_has_moments: self.reciprocal_has_moments && other.reciprocal_has_moments,
        }
    }
}

impl<'a> Moments<'a> {
    /// Those of each class.
    pub fn of_classes(description: &'a Description, population: &Population, theta: &[f64]) -> Vec<Self> {
        let of = |own: &Instance| {
            let locations = population.locations(own, theta).map(Range::point).reduce(Range::join);
            let (locations, spread) = (locations.unwrap_or(Range::ALL), own.covariance(own, theta).sqrt());
            match description.coefficients[own.coefficient].distribution {
                None => (locations, None),
                Some(fixed) if spread == 0.0 => (locations.map(|end| fixed.moments(end, 0.0).0), None),
                Some(random)
                    if matches!(random.kind, DistributionKind::Uniform | DistributionKind::Triangular) =>
                {
                    (
                        Range { least: locations.least - spread, most: locations.most + spread },
                        Some(random.kind),
                    )
                }
                Some(random) => (Range::of_coefficient(description, own.coefficient), Some(random.kind)),
            }
        };
        let of_class = |class: usize| {
            let instances = (0..description.coefficients.len()).map(|k| description.instance(class, k));
            let (ranges, kinds) = instances.map(|own| own.map_or((Range::ALL, None), of)).unzip();
            Self { description, ranges, kinds }
        };
        (0..description.classes.len()).map(of_class).collect()
    }

    /// A coefficient in terms of declared ones.
    pub fn written(&self, k: usize) -> Expr {
        let own = &self.description.coefficients[k];
        own.formula.as_ref().map_or_else(|| Expr::name(&own.name), |formula| formula.expression.clone())
    }

    /// The values of an expression over people. Data may have any.
    pub fn range(&self, expression: &Expr) -> Range {
        let of_name =
            |name: &str| self.description.find_coefficient(name).map_or(Range::ALL, |k| self.ranges[k]);
        Range::of_expression(expression, &of_name)
    }

    fn kind(&self, name: &str) -> Option<DistributionKind> {
        self.kinds[self.description.find_coefficient(name)?]
    }

    fn is_constant(&self, expression: &Expr) -> bool {
        expression.names().iter().all(|name| self.kind(name).is_none())
    }

    pub fn tails(&self, expression: &Expr) -> Tails {
        if self.is_constant(expression) {
            return Tails::CONSTANT;
        }
        let (Range { least, most }, mut tails) = (self.range(expression), self.by_form(expression));
        tails.reciprocal_has_moments |= least > 0.0 || most < 0.0;
        if least.is_finite() && most.is_finite() {
            tails = Tails { reciprocal_has_moments: tails.reciprocal_has_moments, ..Tails::CONSTANT };
        }
        tails
    }

    fn by_form(&self, expression: &Expr) -> Tails {
        let parts: Vec<&Expr> = expression.operands().collect();
        let of_parts: Vec<Tails> = parts.iter().map(|part| self.tails(part)).collect();
        let reciprocal = |own: Tails| Tails::unbounded(own.reciprocal_has_moments, own.has_moments);
        match (expression, &of_parts[..]) {
            (Expr::Name(name), _) if self.kind(name).is_some_and(DistributionKind::is_lognormal) => {
                Tails::unbounded(true, true)
            }
            (Expr::Name(_), _) => Tails { is_light: true, ..Tails::unbounded(true, false) },
            (Expr::Negative(_) | Expr::Call(Function::Abs | Function::Sqrt, _), &[x]) => x,
            (Expr::Sum(_) | Expr::Call(Function::Min | Function::Max, _), all) => {
                let ranges = parts.iter().map(|part| self.range(part)).reduce(Range::join);
                let adds_up = matches!(expression, Expr::Sum(_))
                    && ranges.is_some_and(|own| own.least >= 0.0 || own.most <= 0.0);
                // A constant may be 0. If it is not, the range shows it.
                let keeps_away =
                    |(part, own): (&&Expr, &Tails)| own.reciprocal_has_moments && !self.is_constant(part);
                Tails {
                    is_bounded: all.iter().all(|own| own.is_bounded),
                    is_light: all.iter().all(|own| own.is_light),
                    has_moments: all.iter().all(|own| own.has_moments),
                    reciprocal_has_moments: adds_up && parts.iter().zip(all).any(keeps_away),
                }
            }
            (Expr::Binary(Operator::Multiply, ..), &[x, y]) => x.times(y),
            (Expr::Binary(Operator::Divide, ..), &[x, _]) if self.is_constant(parts[1]) => x,
            (Expr::Binary(Operator::Divide, ..), &[x, y]) => x.times(reciprocal(y)),
            (Expr::Call(Function::Exp, _), &[x]) => {
                let Range { least, most } = self.range(parts[0]);
                Tails::unbounded(x.is_light || most.is_finite(), x.is_light || least.is_finite())
            }
            (Expr::Call(Function::Log, _), &[x]) => {
                Tails::unbounded(x.has_moments && x.reciprocal_has_moments, false)
            }
            (Expr::Binary(Operator::Power, ..) | Expr::Call(Function::BoxCox, _), &[x, power]) => {
                let (is_power, powers) = (matches!(expression, Expr::Binary(..)), self.range(parts[1]));
                let is_tame = (self.is_constant(parts[0]) && power.is_light)
                    || (power.is_bounded && x.has_moments && x.reciprocal_has_moments);
                let rises = power.is_bounded && powers.least > 0.0 && x.has_moments;
                Tails::unbounded(is_tame || rises, is_tame && is_power)
            }
            _ => Tails::unbounded(false, false),
        }
    }

    /// Whether the ratio of two coefficients has a mean.
    pub fn has_mean_ratio(&self, [a, b]: [usize; 2]) -> bool {
        self.tails(&self.written(a)).has_moments && self.tails(&self.written(b)).reciprocal_has_moments
    }
}
