//! A network drawn from left to right: a root, boxes in columns, and labelled leaves in rows.

use super::style::{INK, MUTED, Style};
use super::text::{WIDTH, canvas, length, text};
use super::{Picture, Point};
use crate::report::markup::{Markup, tag};

const MARGIN: f64 = 12.0;
const ROW_HEIGHT: f64 = 28.0;
/// The height of each further line of a leaf, and of each labelled link into it.
const LINE_HEIGHT: f64 = 19.0;
const BOX_HEIGHT: f64 = 38.0;
const BOX_PADDING: f64 = 7.0;
/// The least room above and below a box.
const CLEARANCE: f64 = 5.0;
/// The least room between columns, in which links bend.
const BEND: f64 = 30.0;
/// The room in which several links into a leaf meet.
const JOIN: f64 = 12.0;

/// The boxes, each after those within it, and the leaves from top to bottom.
pub(in crate::report) struct Network {
    pub nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
}

/// A box. It is drawn only if it leads to a leaf.
pub(in crate::report) struct Node {
    pub title: String,
    pub detail: String,
    /// `None` for the root.
    pub parent: Option<usize>,
}

pub(in crate::report) struct Leaf {
    pub lines: Vec<String>,
    /// The boxes that it hangs from, or `None` for the root, each with the label of the link.
    pub links: Vec<(Option<usize>, String)>,
}

/// Where everything lies.
struct Layout {
    /// The left and right edges of the root and of each further column.
    columns: Vec<(f64, f64)>,
    /// The middle of each box, of the root, and of each leaf.
    node_y: Vec<Option<f64>>,
    root_y: f64,
    leaf_y: Vec<f64>,
    /// Where the labels of links start, and where the leaves are.
    label_x: f64,
    leaf_x: f64,
    width: f64,
    height: f64,
}

impl Network {
    /// The column of a box. The root's is 0.
    fn depth(&self, node: Option<usize>) -> usize {
        std::iter::successors(node, |&own| self.nodes[own].parent).count()
    }

    fn layout(&self) -> Layout {
        let (mut leaf_y, mut bottom) = (Vec::new(), MARGIN);
        for leaf in &self.leaves {
            let height = ROW_HEIGHT + LINE_HEIGHT * (leaf.lines.len().max(leaf.links.len()) - 1) as f64;
            leaf_y.push(bottom + height / 2.0);
            bottom += height;
        }
        let (node_y, root_y) = self.heights(&leaf_y);
        let height = node_y.iter().flatten().map(|y| y + BOX_HEIGHT / 2.0).fold(bottom, f64::max) + MARGIN;

        let mut widths = vec![length("root")];
        for (index, node) in self.nodes.iter().enumerate().filter(|&(index, _)| node_y[index].is_some()) {
            let (depth, title) = (self.depth(Some(index)), &node.title);
            widths.resize(widths.len().max(depth + 1), 0.0);
            widths[depth] = widths[depth].max(length(title).max(length(&node.detail)) + 2.0 * BOX_PADDING);
        }
        let labels = self.leaves.iter().flat_map(|leaf| &leaf.links).map(|(_, label)| length(label));
        let label_width = labels.fold(0.0, f64::max) + JOIN;
        let lines = self.leaves.iter().flat_map(|leaf| &leaf.lines);
        let leaf_width = lines.map(|line| length(line)).fold(0.0, f64::max) + MARGIN;
        let taken = 2.0 * MARGIN + widths.iter().sum::<f64>() + label_width + leaf_width;
        let bend = ((WIDTH - taken) / widths.len() as f64).max(BEND);
        let (mut columns, mut x) = (Vec::new(), MARGIN);
        for width in widths {
            columns.push((x, x + width));
            x += width + bend;
        }
        let (leaf_x, width) = (x + label_width, (x + label_width + leaf_width + MARGIN).round());
        Layout { columns, node_y, root_y, leaf_y, label_x: x, leaf_x, width, height: height.round() }
    }

    /// The heights of the boxes and of the root. Each box is as near its place as other boxes and links allow.
    fn heights(&self, leaf_y: &[f64]) -> (Vec<Option<f64>>, f64) {
        let depths: Vec<usize> = (0..self.nodes.len()).map(|node| self.depth(Some(node))).collect();
        let mut node_y: Vec<Option<f64>> = vec![None; depths.len()];
        for (node, &depth) in depths.iter().enumerate() {
            let Some(place) = self.place(Some(node), &node_y, leaf_y) else { continue };
            let column = (0..node).filter(|&other| depths[other] == depth);
            let taken: Vec<f64> = column.filter_map(|other| node_y[other]).collect();
            let is_free = |&y: &f64| {
                y >= CLEARANCE + BOX_HEIGHT / 2.0
                    && taken.iter().all(|other| (y - other).abs() >= BOX_HEIGHT + CLEARANCE)
                    && !self.is_crossed(depth, y, leaf_y)
            };
            node_y[node] = (0..).map(f64::from).flat_map(|step| [place + step, place - step]).find(is_free);
        }
        let root_y = self.place(None, &node_y, leaf_y).unwrap_or(MARGIN);
        (node_y, root_y)
    }

    /// Midway between the outermost members of a box. Those that it shares count only if it has no others.
    fn place(&self, node: Option<usize>, node_y: &[Option<f64>], leaf_y: &[f64]) -> Option<f64> {
        let middle = |with_shared: bool| {
            let is_member = |(leaf, _): &(&Leaf, &f64)| {
                (with_shared || leaf.links.len() == 1) && leaf.links.iter().any(|link| link.0 == node)
            };
            let leaves = self.leaves.iter().zip(leaf_y).filter(is_member).map(|(_, &y)| y);
            let inner = self.nodes.iter().zip(node_y).filter(|(own, _)| own.parent == node);
            let all = leaves.chain(inner.filter_map(|(_, &y)| y));
            Some((all.clone().reduce(f64::min)? + all.reduce(f64::max)?) / 2.0)
        };
        middle(false).or_else(|| middle(true))
    }

    /// Whether a link from an earlier column to a leaf would run behind a box at this height.
    fn is_crossed(&self, depth: usize, y: f64, leaf_y: &[f64]) -> bool {
        self.leaves.iter().zip(leaf_y).any(|(leaf, own)| {
            let reach = (BOX_HEIGHT + LINE_HEIGHT * (leaf.links.len() - 1) as f64) / 2.0 + CLEARANCE;
            (y - own).abs() < reach && leaf.links.iter().any(|link| self.depth(link.0) < depth)
        })
    }

    /// Where the links from a box start, and the column that they bend before.
    fn outlet(&self, layout: &Layout, node: Option<usize>) -> (Point, f64) {
        let (depth, y) = (self.depth(node), node.and_then(|own| layout.node_y[own]));
        let next = layout.columns.get(depth + 1).map_or(layout.label_x, |column| column.0);
        ((layout.columns[depth].1, y.unwrap_or(layout.root_y)), next)
    }

    /// A link from a box, as far as the next column.
    fn bend(&self, layout: &Layout, from: Option<usize>, to_y: f64) -> String {
        let ((x, y), next) = self.outlet(layout, from);
        let middle = (x + next) / 2.0;
        format!("M{x:.1} {y:.1}C{middle:.1} {y:.1} {middle:.1} {to_y:.1} {next:.1} {to_y:.1}")
    }

    /// The link into a box, and the box.
    fn node(&self, layout: &Layout, index: usize) -> Option<(Markup, Markup)> {
        let (Node { title, detail, parent }, y) = (&self.nodes[index], layout.node_y[index]?);
        let (left, right) = layout.columns[self.depth(Some(index))];
        let outline = format!("M{left:.1} {:.1}H{right:.1}v{BOX_HEIGHT}H{left:.1}z", y - BOX_HEIGHT / 2.0);
        let parts = [
            tag("title").text(title),
            tag("path")
                .set("d", outline)
                .set("fill", "#eef6fb")
                .set("stroke", Style::series(0).colour)
                .empty(),
            text(((left + right) / 2.0, y - 3.0), "middle").text(title),
            text(((left + right) / 2.0, y + 13.0), "middle").set("font-size", 12).text(detail),
        ];
        Some((stroke(&self.bend(layout, *parent, y), MUTED), tag("g").holding(parts)))
    }

    /// The links into a leaf, and the leaf. Each link runs level at its end, so that no two labels meet.
    fn leaf(&self, layout: &Layout, leaf: &Leaf, y: f64) -> (Markup, Markup) {
        let line_y = |index: usize, count: usize| y + LINE_HEIGHT * (index as f64 - (count - 1) as f64 / 2.0);
        let (mut sorted, x): (Vec<_>, _) = (leaf.links.iter().collect(), layout.leaf_x);
        sorted.sort_by(|a, b| self.outlet(layout, a.0).0.1.total_cmp(&self.outlet(layout, b.0).0.1));
        let colour = if sorted.len() > 1 { Style::series(1).colour } else { MUTED };
        let (mut links, mut parts) = (Vec::new(), vec![tag("title").text(leaf.lines.join(": "))]);
        for (index, (from, label)) in sorted.iter().enumerate() {
            let level = line_y(index, sorted.len());
            let path = format!("{}H{:.1}L{x:.1} {y:.1}", self.bend(layout, *from, level), x - JOIN);
            links.push(stroke(&path, colour));
            let place = text((x - JOIN - 2.0, level - 3.0), "end").set("font-size", 12);
            parts.extend((!label.is_empty()).then(|| place.text(label)));
        }
        parts.push(dot((x, y)));
        for (index, line) in leaf.lines.iter().enumerate() {
            let place = text((x + 8.0, line_y(index, leaf.lines.len()) + 4.5), "start");
            parts.push(place.set("fill", if index == 0 { INK } else { MUTED }).text(line));
        }
        (links.into_iter().collect(), tag("g").holding(parts))
    }
}

impl Picture for Network {
    fn finish(self, description: &str) -> Markup {
        let layout = self.layout();
        let nodes = (0..self.nodes.len()).filter_map(|index| self.node(&layout, index));
        let leaves = self.leaves.iter().zip(&layout.leaf_y).map(|(leaf, &y)| self.leaf(&layout, leaf, y));
        let (links, shapes): (Vec<_>, Vec<_>) = nodes.chain(leaves).unzip();
        let ((x, y), _) = self.outlet(&layout, None);
        let root = [dot((x, y)), text((x - 7.0, y + 4.5), "end").text("root")];
        canvas((layout.width, layout.height), "img", description, links.into_iter().chain(shapes).chain(root))
    }
}

fn stroke(path: &str, colour: &'static str) -> Markup {
    tag("path").set("d", path).set("fill", "none").set("stroke", colour).set("stroke-width", 1.25).empty()
}

fn dot((x, y): Point) -> Markup {
    tag("path").set("d", Style { size: 3.0, ..Style::series(0) }.outline(x, y)).empty()
}
