//! Round numbers: the knots at which a slope may change, and the centre of a curve.

/// The quantiles near which knots lie. The tails get one more each, since effects often level off there.
const QUANTILES: [f64; 11] = [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95];
/// A knot may miss its quantile by this share of the distance to the nearer end, to be rounder.
const LATITUDE: f64 = 0.25;
const MOST_LATITUDE: f64 = 0.04;
/// The least share of the values that lie beyond a knot on either side.
const LEAST_BEYOND: f64 = 0.02;

/// The number with the fewest digits in a range. A last digit of 5 counts as half a digit.
pub fn roundest(low: f64, high: f64) -> f64 {
    const MOST_DIGITS: i32 = 4;
    if low <= 0.0 && high >= 0.0 {
        return 0.0;
    }
    let (middle, first) = ((low + high) / 2.0, low.abs().max(high.abs()).log10().floor() as i32);
    // Going through text gives the very number that a model file will hold.
    let nearest = |(exponent, step): (i32, f64)| {
        let digits = (middle / step / 10f64.powi(exponent)).round() * step;
        format!("{digits}e{exponent}").parse().unwrap_or(middle)
    };
    let steps = (0..MOST_DIGITS).flat_map(|digit| [(first - digit, 5.0), (first - digit, 1.0)]);
    let within = steps.map(nearest).find(|number| (low..=high).contains(number));
    within.unwrap_or_else(|| nearest((first + 1 - MOST_DIGITS, 1.0)))
}

/// The knots for some values in ascending order.
pub fn round_knots(values: &[f64]) -> Vec<f64> {
    let Some(last) = values.len().checked_sub(1) else { return Vec::new() };
    let at = |share: f64| values[(share * last as f64).round() as usize];
    let knot = |share: f64| {
        let latitude = (LATITUDE * share.min(1.0 - share)).min(MOST_LATITUDE);
        roundest(at(share - latitude), at(share + latitude))
    };
    let is_inside = |&knot: &f64| at(LEAST_BEYOND) < knot && knot < at(1.0 - LEAST_BEYOND);
    let mut knots: Vec<f64> = QUANTILES.into_iter().map(knot).filter(is_inside).collect();
    knots.sort_by(f64::total_cmp);
    knots.dedup();
    knots
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knots_are_round_and_inside_the_data() {
        assert_eq!(
            [roundest(17.2, 23.9), roundest(0.31, 0.38), roundest(-128.0, -121.0)],
            [20.0, 0.35, -125.0]
        );
        let even: Vec<f64> = (0..1000).map(|i| 0.37 + f64::from(i) / 10.0).collect();
        assert_eq!(round_knots(&even), [5.0, 10.0, 20.0, 30.0, 40.0, 50.0, 60.0, 70.0, 80.0, 90.0, 95.0]);
        let few: Vec<f64> = [5.0, 10.0, 20.0, 30.0].iter().flat_map(|&level| [level; 50]).collect();
        assert_eq!(round_knots(&few), [10.0, 20.0]);
    }
}
