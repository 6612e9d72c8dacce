//! A coefficient as a function of its underlying variables, with derivatives.

use electio_numerics::lanes::{Lanes, Load, Simd, Vector};

use crate::Distribution;

/// Keeps a lognormal finite where the optimiser tries something wild.
const LARGEST_LOG: f64 = 100.0;
/// Further out than this many standard deviations, the normal's density nears the point where `exp` gives 0.
const FARTHEST_Z: f64 = 20.0;
/// The limits on a draw of a truncated normal, beyond which its probability rounds to 0 or 1.
const TRUNCATED_DRAWS: [f64; 2] = [-8.0, 7.0];
/// Stands for a standard deviation of 0, which could not divide.
const LEAST_SD: f64 = 1e-100;

impl Distribution {
    /// Whether the coefficient has three underlying variables (location, spread and a standard normal) and not one.
    pub(crate) fn is_compound(self) -> bool {
        match self {
            Self::Truncated { .. } | Self::Uniform | Self::Triangular => true,
            Self::Point | Self::Normal | Self::Lognormal { .. } | Self::Censored { .. } => false,
        }
    }

    /// The pairs of underlying variables whose second derivatives [`Distribution::apply`] writes.
    pub(crate) fn second_pairs(self) -> &'static [(usize, usize)] {
        match self {
            Self::Point | Self::Normal => &[],
            Self::Lognormal { .. } | Self::Censored { .. } => &[(0, 0)],
            Self::Uniform | Self::Triangular => &[(2, 1), (2, 2)],
            Self::Truncated { .. } => &[(0, 0), (1, 0), (1, 1), (2, 0), (2, 1), (2, 2)],
        }
    }

    /// The coefficient at its underlying variables u. Writes the derivatives that are not always 1 or 0. The
    /// curvature of a kink is spread over `kink_width` to either side of it.
    #[inline(always)]
    pub(crate) fn apply<S: Simd>(
        self,
        s: S,
        kink_width: f64,
        u: &[Lanes],
        first: &mut [Lanes],
        second: &mut [Lanes],
    ) -> Vector<S> {
        let location = u[0].get(s);
        match self {
            Self::Point | Self::Normal => location,
            Self::Lognormal { sign } => {
                let value = location.min(LARGEST_LOG).exp() * sign;
                first[0].set(value);
                second[0].set(value);
                value
            }
            Self::Censored { sign } => {
                let is_cut = (location * sign).below(0.0);
                first[0].set(is_cut.select(0.0, 1.0));
                if kink_width > 0.0 {
                    let nearness = (-location.abs() + kink_width).max(0.0);
                    second[0].set(nearness * (sign / (kink_width * kink_width)));
                }
                is_cut.select(0.0, location)
            }
            Self::Uniform | Self::Triangular => {
                let (spread, z) = (u[1].get(s), u[2].get(s).max(-FARTHEST_Z).min(FARTHEST_Z));
                let (tails, density) = (z.normal_tail() * 2.0, z.normal_density());
                let (distance, in_z, second_over_first) = if self == Self::Uniform {
                    (tails, density * 2.0, -z)
                } else {
                    let root = tails.sqrt();
                    (root, density / root, (density / tails).copysign(z) - z)
                };
                let position = distance.complement().copysign(z);
                first[1].set(position);
                first[2].set(spread * in_z);
                second[0].set(in_z);
                second[1].set(spread * in_z * second_over_first);
                spread.mul_add(position, location)
            }
            Self::Truncated { sign } => truncated(s, sign, u, first, second),
        }
    }
}

/// With a = sign × mean / sd and t = −sign × z, the value is sign × sd × (a − w), where Φ(w) = Φ(a) Φ(t).
#[inline(always)]
fn truncated<S: Simd>(s: S, sign: f64, u: &[Lanes], first: &mut [Lanes], second: &mut [Lanes]) -> Vector<S> {
    let sd = u[1].get(s).max(LEAST_SD);
    let per_sd = sd.recip();
    let mean = (u[0].get(s) * sign).max(sd * -FARTHEST_Z);
    let a = (mean * per_sd).min(FARTHEST_Z);
    let t = (u[2].get(s) * -sign).max(TRUNCATED_DRAWS[0]).min(TRUNCATED_DRAWS[1]);
    let (cdf_a, cdf_t, density_a, density_t) =
        (a.normal_cdf(), t.normal_cdf(), a.normal_density(), t.normal_density());
    // Far from the cut nothing depends on it, however small the standard deviation is.
    let density_a = a.below(FARTHEST_Z).select(density_a, 0.0);
    let w = (cdf_a * cdf_t).precise_normal_quantile();
    let per_density = w.normal_density().recip();
    let (w_a, w_t) = (cdf_t * density_a * per_density, density_t * cdf_a * per_density);
    let (w_aa, w_tt) = (w_a * (w * w_a - a), w_t * (w * w_t - t));
    let w_at = density_t * density_a * per_density + w * w_a * w_t;
    // A mean that is held at its limit moves with the standard deviation alone, which these derivatives express.
    let is_held = (u[0].get(s) * sign).below(mean);
    let (w_a, w_aa, w_at) = (is_held.select(1.0, w_a), is_held.select(0.0, w_aa), is_held.select(0.0, w_at));

    first[0].set(w_a.complement());
    first[1].set((a * w_a - w) * sign);
    first[2].set(sd * w_t);
    second[0].set(w_aa * per_sd * -sign);
    second[1].set(a * w_aa * per_sd);
    second[2].set(a * a * w_aa * per_sd * -sign);
    second[3].set(w_at * sign);
    second[4].set(w_t - a * w_at);
    second[5].set(sd * w_tt * -sign);
    (mean - sd * w) * sign
}
