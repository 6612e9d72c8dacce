//! A coefficient as a function of its latent variables, with derivatives.

use electio_numerics::lanes::{Lanes, Load, Simd, Vector};

use crate::Distribution;

/// Keeps a lognormal finite where the optimiser tries something wild.
const LARGEST_LOG: f64 = 100.0;

impl Distribution {
    /// Whether the coefficient has three latent variables (location, spread and a standard normal) and not one.
    pub(crate) fn is_compound(self) -> bool {
        matches!(self, Self::Truncated { .. } | Self::Uniform | Self::Triangular)
    }

    /// Whether the coefficient is its latent variable.
    pub(crate) fn is_linear(self) -> bool {
        self.bends().is_empty()
    }

    /// The pairs of latent variables whose second derivatives [`Distribution::apply`] writes.
    pub(crate) fn bends(self) -> &'static [(usize, usize)] {
        match self {
            Self::Point | Self::Power | Self::Normal => &[],

            Self::Lognormal { .. } | Self::Censored { .. } => &[(0, 0)],
            Self::Uniform | Self::Triangular => &[(2, 1), (2, 2)],
            Self::Truncated { .. } => &[(0, 0), (1, 0), (1, 1), (2, 0), (2, 1), (2, 2)],
        }
    }

    /// The coefficient. Writes the derivatives that are not always 1 or 0. The curvature of a kink is spread
    /// over `kink_width` to either side of it.
    #[inline(always)]
    pub(crate) fn apply<S: Simd>(
        self,
        s: S,
        kink_width: f64,
        latent: &[Lanes],
        first: &mut [Lanes],
        second: &mut [Lanes],
    ) -> Vector<S> {
        let location = latent[0].get(s);
        match self {
            Self::Point | Self::Power | Self::Normal => location,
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
                    second[0]
                        .set((-location.abs() + kink_width).max(0.0) * (sign / (kink_width * kink_width)));
                }
                is_cut.select(0.0, location)
            }
            Self::Uniform | Self::Triangular => {
                let (spread, z) = (latent[1].get(s), latent[2].get(s).max(-20.0).min(20.0));
                let (tails, density) = (z.normal_tail() * 2.0, z.normal_density());
                let (distance, slope, bend) = if self == Self::Uniform {
                    (tails, density * 2.0, -z)
                } else {
                    let root = tails.sqrt();
                    (root, density / root, (density / tails).copysign(z) - z)
                };
                let position = distance.complement().copysign(z);
                first[1].set(position);
                first[2].set(spread * slope);
                second[0].set(slope);
                second[1].set(spread * slope * bend);
                spread.mul_add(position, location)
            }
            Self::Truncated { sign } => truncated(s, sign, latent, first, second),
        }
    }
}

/// With a = sign × mean / sd and t = −sign × z, the value is sign × sd × (a − w), where Φ(w) = Φ(a) Φ(t).
#[inline(always)]
fn truncated<S: Simd>(
    s: S,
    sign: f64,
    latent: &[Lanes],
    first: &mut [Lanes],
    second: &mut [Lanes],
) -> Vector<S> {
    let sd = latent[1].get(s).max(1e-100);
    let per_sd = sd.recip();
    let mean = (latent[0].get(s) * sign).max(sd * -20.0);
    // Beyond these limits the probabilities round to 0 or 1.
    let (a, t) = ((mean * per_sd).min(20.0), (latent[2].get(s) * -sign).max(-8.0).min(7.0));
    let (cdf_a, cdf_t, density_a, density_t) =
        (a.normal_cdf(), t.normal_cdf(), a.normal_density(), t.normal_density());
    // Far from the cut nothing depends on it, however small the standard deviation is.
    let density_a = a.below(20.0).select(density_a, 0.0);
    let w = (cdf_a * cdf_t).precise_normal_quantile();
    let per_density = w.normal_density().recip();
    let (w_a, w_t) = (cdf_t * density_a * per_density, density_t * cdf_a * per_density);
    let (w_aa, w_tt) = (w_a * (w * w_a - a), w_t * (w * w_t - t));
    let w_at = density_t * density_a * per_density + w * w_a * w_t;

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
