//! The underlying variables of a class, such as the normal under a lognormal: the linear part of each coefficient.
//!
//! Each is u = (its location) + Σ (a scale) × z_d. The location of each variable and each estimated scale is a
//! *slot*. Integrals are differentiated in the slots, and a last step goes from the slots to the parameters.
//!
//! To that integral, the estimated scale of a dimension that is drawn for each task is a variable of its own. Those come last.

use electio_numerics::lanes::{Lanes, Load, Simd};

use crate::{Class, Coefficient, Loading, Panel};

/// What becomes of the dimensions that are drawn for each task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tasks {
    /// They have an integral of their own in each.
    Apart,
    /// They are drawn with the person's. That is right for what concerns one task at a time.
    Together,
}

/// A parameter, times a characteristic or times 1, in a location.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Location {
    pub variable: usize,
    pub parameter: usize,
    pub characteristic: Option<usize>,
}

/// A dimension of the draws in an underlying variable.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub variable: usize,
    pub dimension: usize,
    /// The dimension that the variable owns: its last.
    pub own_dimension: usize,
    /// None for a scale of 1.
    pub parameter: Option<usize>,
    /// The current value.
    pub value: f64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Underlying {
    pub dimensions: usize,
    pub locations: Vec<Location>,
    pub scales: Vec<Scale>,
    /// The same for the dimensions of a task.
    pub task_dimensions: usize,
    pub task_scales: Vec<Scale>,
    /// For each dimension of the class, whether it is one of those, and its place among its kind.
    places: Vec<(bool, usize)>,
    /// The location of each variable, for the people in the lanes.
    centres: Vec<Lanes>,
    /// Each variable at the last draw.
    pub values: Vec<Lanes>,
}

/// A characteristic of some people, or 1. One person fills all lanes.
pub(crate) fn characteristic(panel: &Panel, characteristic: Option<usize>, people: &[usize]) -> Lanes {
    let Some(characteristic) = characteristic else { return Lanes::splat(1.0) };
    let values = &panel.characteristics[characteristic];
    Lanes(std::array::from_fn(|lane| values[*people.get(lane).unwrap_or(&people[0])]))
}

impl Underlying {
    /// The dimensions of a class, without variables.
    pub fn new(class: &Class, tasks: Tasks) -> Self {
        let (mut places, mut counts) = (Vec::new(), [0; 2]);
        for dimension in 0..class.dimensions() {
            let is_per_task = tasks == Tasks::Apart && class.is_per_task(dimension);
            places.push((is_per_task, counts[usize::from(is_per_task)]));
            counts[usize::from(is_per_task)] += 1;
        }
        Self { dimensions: counts[0], task_dimensions: counts[1], places, ..Self::default() }
    }

    /// Adds the variables of a coefficient.
    pub fn push(&mut self, coefficient: &Coefficient, parameters: &[f64]) {
        let variable = self.len();
        let plain = Location { variable, parameter: coefficient.location, characteristic: None };
        self.locations.push(plain);
        for &Loading { parameter, on } in &coefficient.shifts {
            self.locations.push(Location { parameter, characteristic: Some(on), ..plain });
        }
        let mut count = 1;
        for &Loading { parameter, on } in &coefficient.spread {
            let (is_per_task, dimension) = self.places[on];
            let (_, own_dimension) = self.places[coefficient.spread[coefficient.spread.len() - 1].on];
            let scales = if is_per_task { &mut self.task_scales } else { &mut self.scales };
            scales.push(if coefficient.distribution.is_compound() {
                count = 3;
                self.locations.push(Location { variable: variable + 1, parameter, ..plain });
                Scale { variable: variable + 2, dimension, own_dimension, parameter: None, value: 1.0 }
            } else {
                let value = parameters[parameter];
                Scale { variable, dimension, own_dimension, parameter: Some(parameter), value }
            });
        }
        self.centres.resize(variable + count, Lanes::ZERO);
        self.values.resize(variable + count, Lanes::ZERO);
    }

    /// Adds the variables that follow those of the coefficients.
    pub fn push_task_scales(&mut self) {
        for parameter in Vec::from_iter(self.task_scales.iter().filter_map(|scale| scale.parameter)) {
            self.push(&Coefficient::point(parameter), &[]);
        }
    }

    /// The number of variables.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// The scales that are slots. They follow the locations.
    #[inline(always)]
    pub fn estimated_scales(&self) -> impl Iterator<Item = &Scale> {
        self.scales.iter().filter(|scale| scale.parameter.is_some())
    }

    /// One scale for each random variable.
    #[inline(always)]
    pub fn diagonal_scales(&self) -> impl Iterator<Item = &Scale> {
        self.scales.iter().filter(|scale| scale.dimension == scale.own_dimension)
    }

    /// Sets the locations for some people.
    #[inline(always)]
    pub fn set_people<S: Simd>(&mut self, s: S, panel: &Panel, people: &[usize], parameters: &[f64]) {
        self.centres.fill(Lanes::ZERO);
        for location in &self.locations {
            let factor = characteristic(panel, location.characteristic, people).get(s);
            self.centres[location.variable].add_product(factor, parameters[location.parameter].get(s));
        }
    }

    /// Sets the variables for a draw.
    #[inline(always)]
    pub fn place<S: Simd>(&mut self, s: S, z: &[Lanes]) {
        for (value, centre) in self.values.iter_mut().zip(&self.centres) {
            value.set(centre.get(s));
        }
        for scale in &self.scales {
            self.values[scale.variable].add_product(z[scale.dimension].get(s), scale.value.get(s));
        }
    }
}
