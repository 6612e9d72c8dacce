//! What a coefficient multiplies in the utilities, and so whether it is the slope in an attribute.

use super::direction::{Slope, sign, slopes};
use super::fitted::Applied;
use super::inputs::{Inputs, contains, is_step, written_out};
use super::levels::{between_knots, split_of};
use crate::description::expansion::Coding;
use crate::description::{Description, Term};
use crate::spec::{Expr, Operator, Spec};

/// The terms of the utilities, as one declared coefficient divides them.
pub(super) struct Usage<'a> {
    spec: &'a Spec,
    description: &'a Description,
    pub name: &'a str,
    own: Vec<&'a Term>,
    others: Vec<&'a Term>,
    /// Those of `piecewise`, if it multiplies that.
    knots: Vec<f64>,
}

impl<'a> Usage<'a> {
    /// Its own terms are those that it multiplies. If there are none, they are those in whose coefficient it stands,
    /// as in `exp(b) * cost`, or in whose curve if that has no coefficient before it, as in `log(1 + b * time)`.
    pub fn new(spec: &'a Spec, description: &'a Description, name: &'a str) -> Self {
        let multiplies = |term: &Term| declared(description, term).contains(&name);
        if description.terms.iter().any(multiplies) {
            return Self::owning(spec, description, name, multiplies);
        }
        Self::owning(spec, description, name, |term| {
            let mut inside = term.attribute().iter().flat_map(|&k| description.sources(k));
            inside.any(|k| description.coefficients[k].declared == name)
        })
    }

    /// The same, where only the terms without another coefficient are its own.
    pub fn alone(spec: &'a Spec, description: &'a Description, name: &'a str) -> Self {
        Self::owning(spec, description, name, |term| declared(description, term) == [name])
    }

    fn owning(
        spec: &'a Spec,
        description: &'a Description,
        name: &'a str,
        owns: impl Fn(&Term) -> bool,
    ) -> Self {
        let (own, others) = description.terms.iter().partition(|term| owns(term));
        let knots = match split_of(spec, description, name).map(|split| split.coding) {
            Some(Coding::Pieces(knots)) => knots,
            _ => Vec::new(),
        };
        Self { spec, description, name, own, others, knots }
    }

    pub fn has_pieces(&self) -> bool {
        !self.knots.is_empty()
    }

    /// The function that it stands in, in words, if it multiplies nothing itself.
    fn enclosure(&self) -> Option<String> {
        let term = self.own.first().filter(|term| !declared(self.description, term).contains(&self.name))?;
        let function = match &term.curve {
            Some(curve) if term.coefficients.is_empty() => curve.expression.to_string(),
            _ => self.description.product_name(&term.coefficients),
        };
        Some(format!("`{}` stands inside `{function}`", self.name))
    }

    /// One of `columns` that is in the curve of another term or in the scale, in words.
    pub fn in_a_function(&self, columns: &[String]) -> Option<String> {
        let find = |inputs: Vec<String>| columns.iter().find(|column| contains(&inputs, column));
        let in_term = self.others.iter().find_map(|term| {
            let curve = &term.curve.as_ref()?.expression;
            Some(format!("`{}` is in a term with `{curve}` too", find(self.columns([*term], false))?))
        });
        let of_scale =
            Inputs::new(self.spec, false).with(self.description.scale.iter().map(|own| &own.expression));
        in_term.or_else(|| Some(format!("`{}` is in the scale too", find(of_scale.columns)?)))
    }

    pub fn is_in_a_utility(&self) -> bool {
        !self.own.is_empty()
    }

    /// Whether `other` multiplies it wherever it stands, as the scale does in willingness-to-pay space.
    pub fn is_scaled_by(&self, other: &Self) -> bool {
        self.name != other.name
            && self.is_in_a_utility()
            && self.own.iter().all(|term| declared(self.description, term).contains(&other.name))
    }

    /// Why the ratio of the two may not be that of the slopes in two attributes, from the model file alone. A term
    /// must be linear in the columns that `counts`.
    pub fn obstacle(pair: &[Self; 2], counts: &dyn Fn(&str) -> bool) -> Option<String> {
        let factors: Vec<_> = pair
            .iter()
            .flat_map(|usage| usage.own.iter().map(|term| (usage.name, usage.factors(term))))
            .collect();
        // A factor of every term of both cancels.
        let cancel = factors.iter().all(|(_, own)| *own == factors[0].1);
        let product =
            |(name, own): &(&str, Vec<&str>)| Some(format!("`{name}` is multiplied by `{}`", own.first()?));
        let enclosure = pair.iter().find_map(Self::enclosure);
        enclosure.or_else(|| factors.iter().filter(|_| !cancel).find_map(product)).or_else(|| {
            pair.iter().find_map(|usage| {
                usage.curvature(counts).or_else(|| usage.second_term(&|_| true, false, None))
            })
        })
    }

    /// The other coefficients of a term.
    fn factors(&self, term: &Term) -> Vec<&'a str> {
        let mut factors = declared(self.description, term);
        if let Some(at) = factors.iter().position(|factor| *factor == self.name) {
            factors.remove(at);
        }
        factors.sort_unstable();
        factors
    }

    fn columns<'t>(&self, terms: impl IntoIterator<Item = &'t Term>, through_steps: bool) -> Vec<String> {
        Inputs::new(self.spec, through_steps).with(terms.into_iter().flat_map(data_of)).columns
    }

    fn written_out(&self, data: &Expr) -> Expr {
        written_out(self.spec, data, None)
    }

    /// A term of its own that is not linear in the columns that `counts`, in words.
    pub fn curvature(&self, counts: &dyn Fn(&str) -> bool) -> Option<String> {
        let curved = |term: &&Term| match &term.curve {
            Some(_) => Some(format!("`{}` multiplies `{}`", self.name, multiplicand(term))),
            None => {
                let data = between_knots(&term.data, &self.knots);
                let data = Some(data).filter(|data| degree(&self.written_out(data), counts) > 1)?;
                let defined = |part: &Expr| match part {
                    Expr::Name(name) => self.spec.data.variable(name).cloned(),
                    _ => None,
                };
                Some(format!("`{}` multiplies `{}`", self.name, data.replace(&defined)))
            }
        };
        self.enclosure().or_else(|| self.own.iter().find_map(curved))
    }

    /// A column that `counts` and is in a term without the coefficient too, in words. With `whole`, that term
    /// must read all such columns of its own. The terms of `partner` do not count.
    pub fn second_term(
        &self,
        counts: &dyn Fn(&str) -> bool,
        whole: bool,
        partner: Option<&str>,
    ) -> Option<String> {
        let others: Vec<_> = (self.others.iter())
            .filter(|other| {
                partner.is_none_or(|partner| !declared(self.description, other).contains(&partner))
            })
            .map(|other| (other.alternative, self.columns([*other], false)))
            .collect();
        self.own.iter().find_map(|term| {
            let mut columns = self.columns([*term], false);
            columns.retain(|column| counts(column));
            let beside =
                others.iter().filter(|(other, _)| term.alternative.zip(*other).is_none_or(|(a, b)| a == b));
            let column = beside
                .filter(|(_, read)| !whole || columns.iter().all(|column| contains(read, column)))
                .find_map(|(_, read)| columns.iter().find(|column| contains(read, column)))?;
            Some(format!("`{column}` is in another term too"))
        })
    }

    /// The columns that its terms read in one alternative, or in any.
    pub fn reads(&self, alternative: Option<usize>, through_steps: bool) -> Vec<String> {
        let terms =
            self.own.iter().filter(|term| term.alternative.zip(alternative).is_none_or(|(a, b)| a == b));
        self.columns(terms.copied(), through_steps)
    }

    /// Whether a column that it reads belongs to no one alternative.
    fn is_shared(&self, applied: &Applied, column: &str) -> bool {
        let mut readers = (0..self.description.alternatives.len())
            .filter(|&j| contains(&self.reads(Some(j), false), column));
        (!applied.spec.data.has_offer_rows() && readers.nth(1).is_some()) || is_trait(applied, column)
    }

    /// −1 if it multiplies minus its attribute wherever it stands, and else 1.
    pub fn sign(&self) -> f64 {
        self.own.iter().map(|term| sign(&self.written_out(&term.data))).reduce(f64::max).unwrap_or(1.0)
    }

    /// The slopes of what it multiplies.
    fn slopes(&self) -> Vec<Slope> {
        let all = self.own.iter().flat_map(|term| slopes(&self.written_out(&multiplicand(term)), 1.0));
        all.filter(|slope| self.spec.coefficient(&slope.column).is_none()).collect()
    }

    /// 1 if what it multiplies rises with the price, and −1 if it falls; `None` if that depends on which column is
    /// the price.
    pub fn written_price_sign(&self) -> Option<f64> {
        let slopes = self.slopes();
        let first = slopes.first().map_or(self.sign(), |slope| slope.sign);
        slopes.iter().all(|slope| slope.sign == first).then_some(first)
    }

    /// The same, where the price is the first column of amounts that belongs to an alternative and is no divisor.
    /// It is `cost` in `income - cost`, `cost / income` and `cost - rebate`.
    pub fn price_sign(&self, applied: &Applied) -> f64 {
        let rank = |slope: &Slope| {
            (!is_amount(applied, &slope.column), slope.is_divisor, self.is_shared(applied, &slope.column))
        };
        let of_price = || self.slopes().into_iter().min_by_key(rank).map(|slope| slope.sign);
        self.written_price_sign().or_else(of_price).unwrap_or(1.0)
    }

    /// For each alternative, the column of the data that is its attribute, if it has the coefficient. `None` if
    /// the attribute is not one column, as for a constant, a dummy or a sum.
    pub fn attributes(&self, applied: &Applied) -> Option<Vec<Option<String>>> {
        let present = |column: &String| matches!(applied.sample.table().view(column), Ok(Some(_)));
        let of = |j: usize| {
            let has_term = self.own.iter().any(|term| term.alternative.is_none_or(|own| own == j));
            has_term.then(|| self.reads(Some(j), false)).filter(|columns| columns.iter().all(present))
        };
        let read: Vec<_> = (0..self.description.alternatives.len()).map(of).collect();
        let mut amounts = self.reads(None, false);
        amounts.retain(|column| is_amount(applied, column));
        let traits: Vec<String> =
            amounts.iter().filter(|column| self.is_shared(applied, column)).cloned().collect();
        let attribute = |(j, columns): (usize, Option<Vec<String>>)| {
            let Some(mut columns) = columns else { return Some(None) };
            if !amounts.is_empty() {
                columns.retain(|column| contains(&amounts, column));
            } else if self.reads(Some(j), true).len() > 1 {
                return None;
            }
            // In `cost / income` the attribute is the cost.
            if columns.len() > 1 {
                columns.retain(|column| !contains(&traits, column));
            }
            (columns.len() == 1).then(|| columns.pop())
        };
        read.into_iter().enumerate().map(attribute).collect()
    }
}

/// The declared coefficients of a term.
fn declared<'a>(description: &'a Description, term: &Term) -> Vec<&'a str> {
    term.coefficients.iter().map(|&k| description.coefficients[k].declared.as_str()).collect()
}

/// All that the coefficients of a term multiply.
fn multiplicand(term: &Term) -> Expr {
    data_of(term).cloned().fold(Expr::Number(1.0), Expr::times)
}

/// The data of a term, and its curve.
fn data_of(term: &Term) -> impl Iterator<Item = &Expr> {
    [&term.data].into_iter().chain(term.curve.as_ref().map(|curve| &curve.expression))
}

/// Whether a column holds more than 1 and 0, which only say to whom a term applies.
pub(super) fn is_amount(applied: &Applied, column: &str) -> bool {
    let found = applied.sample.table().view(column).ok().flatten().map(|view| view.column);
    found.is_some_and(|found| found.numbers().iter().any(|&x| x.is_finite() && x != 0.0 && x != 1.0))
}

/// Whether a column describes the person or, in long data, the task, and so no alternative.
fn is_trait(Applied { spec, sample, .. }: &Applied, column: &str) -> bool {
    let Ok(Some(values)) = sample.table().column(column) else { return false };
    let is_constant = |tasks: std::ops::Range<usize>| {
        let mut all =
            tasks.flat_map(|task| sample.rows(task)).map(|&row| values.numbers()[row as usize].to_bits());
        let first = all.next();
        all.all(|value| Some(value) == first)
    };
    if spec.data.has_offer_rows() {
        (0..sample.tasks()).all(|task| is_constant(task..task + 1))
    } else {
        sample.persons() < sample.tasks() && (0..sample.persons()).all(|n| is_constant(sample.tasks_of(n)))
    }
}

/// 0 if an expression has no slope in the columns that `counts`, 1 if it is linear in them, and else more.
fn degree(expression: &Expr, counts: &dyn Fn(&str) -> bool) -> usize {
    let of = |part: &Expr| degree(part, counts).min(2);
    let highest = || expression.operands().map(of).max().unwrap_or(0);
    match expression {
        _ if is_step(expression) => 0,
        Expr::Name(name) => usize::from(counts(name)),
        Expr::Negative(_) | Expr::Sum(_) => highest(),
        Expr::Binary(Operator::Multiply, left, right) => of(left) + of(right),
        Expr::Binary(Operator::Divide, left, right) => of(left) + 2 * of(right),
        _ => 2 * highest(),
    }
}
