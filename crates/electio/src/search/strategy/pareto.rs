//! Non-dominated sorting and crowding (Deb et al. 2002). Lower is better in every objective.

/// An item and its objectives.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    pub id: usize,
    pub losses: Vec<f64>,
}

impl Point {
    /// Whether it is at least as good in every objective.
    fn covers(&self, other: &Self) -> bool {
        self.losses.iter().zip(&other.losses).all(|(own, other)| own <= other)
    }
}

/// Adds a point to a front, unless a member is as good in every objective. Returns the points left out.
pub fn admit(front: &mut Vec<Point>, point: Point) -> Vec<Point> {
    if front.iter().any(|member| member.covers(&point)) {
        return vec![point];
    }
    let beaten = front.extract_if(.., |member| point.covers(member)).collect();
    front.push(point);
    beaten
}

/// The points that no other beats, and the rest. Of equal points the first is on the front.
pub fn divide(points: impl IntoIterator<Item = Point>) -> (Vec<Point>, Vec<Point>) {
    let mut front = Vec::new();
    let rest = points.into_iter().flat_map(|point| admit(&mut front, point)).collect();
    (front, rest)
}

/// The best `size` points: front by front, and of the last front the least crowded.
pub fn select(mut points: Vec<Point>, size: usize) -> Vec<Point> {
    let mut selected = Vec::new();
    while selected.len() < size && !points.is_empty() {
        let front;
        (front, points) = divide(points);
        selected.extend(thin(front, size - selected.len()));
    }
    selected
}

/// Removes the most crowded member of a front until `size` are left, in the order of the first objective. The
/// best in that objective always stays.
pub fn thin(mut front: Vec<Point>, size: usize) -> Vec<Point> {
    front.sort_by(|a, b| a.losses[0].total_cmp(&b.losses[0]));
    while front.len() > size.max(1) {
        let room = crowding(&front);
        let crowded = (1..front.len()).rev().min_by(|&a, &b| room[a].total_cmp(&room[b]));
        front.remove(crowded.unwrap_or(1));
    }
    front
}

/// The distance between each member's neighbours, summed over the objectives; infinite at the ends.
fn crowding(front: &[Point]) -> Vec<f64> {
    let mut room = vec![0.0; front.len()];
    for objective in 0..front[0].losses.len() {
        let loss = |i: usize| front[i].losses[objective];
        let mut order: Vec<usize> = (0..front.len()).collect();
        order.sort_by(|&a, &b| loss(a).total_cmp(&loss(b)));
        let (first, last) = (order[0], order[order.len() - 1]);
        let range = (loss(last) - loss(first)).max(f64::MIN_POSITIVE);
        order.windows(3).for_each(|three| room[three[1]] += (loss(three[2]) - loss(three[0])) / range);
        (room[first], room[last]) = (f64::INFINITY, f64::INFINITY);
    }
    room
}

#[cfg(test)]
mod tests {
    use super::*;

    fn points(all: &[[f64; 2]]) -> Vec<Point> {
        all.iter().enumerate().map(|(id, losses)| Point { id, losses: losses.to_vec() }).collect()
    }

    fn ids(points: &[Point]) -> Vec<usize> {
        points.iter().map(|point| point.id).collect()
    }

    #[test]
    fn selection_takes_whole_fronts_and_then_the_least_crowded() {
        let all =
            points(&[[9.0, 9.0], [0.0, 8.0], [4.0, 4.0], [0.1, 7.9], [8.0, 0.0], [5.0, 5.0], [4.0, 4.0]]);
        assert_eq!(ids(&divide(all.clone()).0), [1, 2, 3, 4]);
        assert_eq!(ids(&select(all.clone(), 6)), [1, 3, 2, 4, 6, 5]);
        assert_eq!(ids(&select(all.clone(), 3)), [1, 2, 4]);
        assert_eq!(ids(&select(all, 1)), [1]);
    }
}
