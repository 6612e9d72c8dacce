//! The expressions behind a design's numbers, for writing the model in another language.

use super::catalogue::Catalogue;
use super::characteristics::Characteristics;
use super::terms::{Expander, Factor, Target};
use super::{Context, Sample, dummies, parameters, rules};
use crate::error::Result;
use crate::spec::{Expr, Spec};

/// One term of a utility: a product of coefficients times data.
pub(crate) struct Summand {
    /// The alternative that has it; `None` for all.
    pub alternative: Option<usize>,
    /// Indices into [`Design::coefficients`](super::Design::coefficients), in ascending order.
    pub coefficients: Vec<usize>,
    pub data: Expr,
    /// A further factor: what is Box-Cox transformed, and the coefficient that is the power.
    pub box_cox: Option<(Expr, usize)>,
}

/// What a [`Design`](super::Design) of the same model and sample evaluated.
pub(crate) struct Formulas {
    pub summands: Vec<Summand>,
    /// In the order of the panel's characteristics.
    pub characteristics: Vec<Expr>,
    /// The name of each nest that has a λ.
    pub nests: Vec<String>,
}

impl Formulas {
    pub fn new(spec: &Spec, sample: &Sample) -> Result<Self> {
        let context = &Context::new(spec, sample, None);
        let mut expander = Expander::new(spec);
        let mut expansions = expander.expand_all(sample.alternatives())?;
        let levels = dummies::expand(context, &mut expansions)?;
        let (nests, _) = rules::nests(context)?;
        let catalogue = Catalogue::new(context, &expansions, &expander.fixed_powers, &levels, &nests)?;
        let mut characteristics = Characteristics::new(context);
        let (_, by_class) = parameters::build(context, &catalogue, &mut characteristics)?;
        for (class, coefficients) in by_class.iter().enumerate() {
            characteristics.membership(class, &expansions, &catalogue, coefficients)?;
        }
        let mut summands = Vec::new();
        for expansion in expansions.into_iter().filter(|e| !matches!(e.target, Target::Membership(_))) {
            for term in expansion.terms {
                let mut coefficients: Vec<_> = term.factors.iter().map(|&f| catalogue.item_of(f)).collect();
                coefficients.sort_unstable();
                let box_cox =
                    term.box_cox.map(|(x, declared)| (x, catalogue.item_of(Factor { declared, level: 0 })));
                let alternative = expansion.target.alternative();
                summands.push(Summand { alternative, coefficients, data: term.data, box_cox });
            }
        }
        Ok(Self { summands, characteristics: characteristics.expressions, nests })
    }
}

/// One term of a utility as the model file has it, whatever the data.
pub(crate) struct WrittenTerm<'a> {
    /// The alternative that has it; `None` for all.
    pub alternative: Option<usize>,
    /// The declared coefficients that it multiplies.
    pub coefficients: Vec<&'a str>,
    /// Its data, and what it Box-Cox transforms.
    pub data: Vec<Expr>,
}

impl<'a> WrittenTerm<'a> {
    pub fn all(spec: &'a Spec, alternatives: &[String]) -> Result<Vec<Self>> {
        let expansions = Expander::new(spec).expand_all(alternatives)?;
        let utilities = expansions.into_iter().filter(|e| !matches!(e.target, Target::Membership(_)));
        let terms = utilities.flat_map(|expansion| {
            expansion.terms.into_iter().map(move |term| Self {
                alternative: expansion.target.alternative(),
                coefficients: term
                    .factors
                    .iter()
                    .map(|f| spec.coefficients[f.declared].name.as_str())
                    .collect(),
                data: [term.data].into_iter().chain(term.box_cox.map(|(x, _)| x)).collect(),
            })
        });
        Ok(terms.collect())
    }
}
