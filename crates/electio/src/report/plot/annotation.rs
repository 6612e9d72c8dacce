//! Words beside the data of a plot.

use super::frame::rule;
use super::style::MUTED;
use super::text::{LINE_HEIGHT, WIDTH, block, halo, length, lines, longest};
use super::{Plot, Point};
use crate::report::markup::Markup;

const NAME_WIDTH: f64 = 170.0;
/// The distances from a mark at which its name is tried. Past the first, a line joins the two.
const DISTANCES: [f64; 6] = [9.0, 22.0, 36.0, 52.0, 70.0, 90.0];
/// The diagonals come first, since the steps of a front run along the axes.
const DIRECTIONS: [Point; 8] =
    [(0.7, -0.7), (-0.7, 0.7), (1.0, 0.0), (-1.0, 0.0), (0.0, -1.0), (0.0, 1.0), (0.7, 0.7), (-0.7, -0.7)];
const MARK_RADIUS: f64 = 4.5;

/// The room that something takes: its middle, and half its width and height.
#[derive(Clone, Copy)]
struct Room(Point, Point);

impl Room {
    fn meets(self, Self((x, y), (across, down)): Self) -> bool {
        (self.0.0 - x).abs() < self.1.0 + across && (self.0.1 - y).abs() < self.1.1 + down
    }
}

impl Plot {
    /// A figure beside the end of a bar, on the side that has room.
    pub fn label(&mut self, point: Point, words: &str) {
        let Some((x, y)) = self.place(point) else { return };
        let (x, anchor) =
            if x + 10.0 + length(words) < WIDTH { (x + 9.0, "start") } else { (x - 9.0, "end") };
        self.layers.push(annotation(&[words.to_owned()], (x, y), anchor));
    }

    /// Names points, each in the nearest place that no other name and no mark so far has taken.
    pub fn name_points(&mut self, points: impl IntoIterator<Item = (Point, String)>) {
        let mut taken: Vec<Room> =
            self.marked.iter().map(|&at| Room(at, (MARK_RADIUS, MARK_RADIUS))).collect();
        for (point, name) in points {
            let Some((x, y)) = self.place(point) else { continue };
            let lines = lines(&name, NAME_WIDTH);
            let (across, down) = (longest(&lines) / 2.0 + 1.0, LINE_HEIGHT * lines.len() as f64 / 2.0);
            let place = |distance: f64, (right, below): Point| {
                let end = (x + distance * right, y + distance * below);
                (
                    distance,
                    end,
                    Room((end.0 + right.round() * across, end.1 + below.round() * down), (across, down)),
                )
            };
            let places = DISTANCES.iter().flat_map(|&far| DIRECTIONS.map(|direction| place(far, direction)));
            let inside = places.filter(|&(.., Room((x, y), _))| {
                x - across >= self.left && x + across <= WIDTH && y >= down && y + down <= self.bottom
            });
            let clashes =
                |&(.., room): &(f64, Point, Room)| taken.iter().filter(|&&own| own.meets(room)).count();
            let (distance, end, room) =
                inside.min_by_key(clashes).unwrap_or(place(DISTANCES[0], DIRECTIONS[0]));
            // The line goes under the marks.
            self.layers.splice(..0, (distance > DISTANCES[0]).then(|| rule((x, y), end, MUTED)));
            self.layers.push(annotation(&lines, room.0, "middle"));
            taken.push(room);
        }
    }
}

fn annotation(lines: &[String], at: Point, anchor: &'static str) -> Markup {
    block(lines, at, anchor, |text| halo(text).set("font-size", 12).set("pointer-events", "none"))
}
