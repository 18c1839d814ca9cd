//! Cuts a large polygon into triangles in O(n log n), where ear cutting may take O(n²).
//!
//! A line sweeps along x. Behind it, each stretch of the interior is bounded by a chain of reflex
//! corners, and a new corner cuts off the triangles of the chains that it sees.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap, HashSet};

use glam::DVec2;

/// Appends triangles that cover the counter-clockwise `outline`. It may have holes that are joined
/// to it by pairs of edges. `None` if it crosses or touches itself in another way.
pub fn triangulate(outline: &[DVec2], triangles: &mut Vec<u32>) -> Option<()> {
    let (rings, mut corners) = rings(outline)?;
    corners.sort_by(|&a, &b| order(outline[a], outline[b]));
    let mut sweep = Sweep { outline, nodes: rings.clone(), floors: BTreeMap::new(), triangles };
    corners.into_iter().try_for_each(|corner| sweep.reach(rings[corner]))?;
    // No triangle runs clockwise, so they cover the polygon once if their areas add up to its own.
    let area = |[a, b, c]: [usize; 3]| turn(outline[a], outline[b], outline[c]);
    let whole: f64 = (2..outline.len()).map(|i| area([0, i - 1, i])).sum();
    let cut: f64 = triangles.as_chunks().0.iter().map(|it| area(it.map(|i| i as usize))).sum();
    ((cut - whole).abs() <= 1e-9 * whole).then_some(())
}

fn turn(a: DVec2, b: DVec2, c: DVec2) -> f64 {
    (b - a).perp_dot(c - a)
}

/// The order in which the line reaches points.
fn order(a: DVec2, b: DVec2) -> Ordering {
    a.to_array().partial_cmp(&b.to_array()).unwrap_or(Ordering::Equal)
}

/// A corner in a ring of nodes. At first, node `i` is corner `i`.
#[derive(Clone, Copy, Default)]
struct Node {
    corner: usize,
    before: usize,
    after: usize,
}

/// The outline without the edges that it runs along both ways, and the corners that are left.
fn rings(outline: &[DVec2]) -> Option<(Vec<Node>, Vec<usize>)> {
    let point = |i: usize| (outline[i % outline.len()] + 0.0).to_array().map(f64::to_bits);
    let edges: HashSet<_> = (0..outline.len()).map(|i| [point(i), point(i + 1)]).collect();
    let corners: Vec<usize> =
        (0..outline.len()).filter(|&i| !edges.contains(&[point(i + 1), point(i)])).collect();
    let at: HashMap<_, _> = corners.iter().map(|&i| (point(i), i)).collect();
    let mut nodes = vec![Node::default(); outline.len()];
    for &corner in &corners {
        let after = *at.get(&point(corner + 1))?;
        (nodes[corner].corner, nodes[corner].after, nodes[after].before) = (corner, after, corner);
    }
    (at.len() == corners.len()).then_some((nodes, corners))
}

/// An edge that has the interior above it, from left to right. Floors that the line crosses are
/// ordered from the lowest.
#[derive(PartialEq)]
struct Floor(DVec2, DVec2);

impl Eq for Floor {}

impl Ord for Floor {
    fn cmp(&self, other: &Self) -> Ordering {
        if order(self.0, other.0).is_lt() {
            return other.cmp(self).reverse();
        }
        let heights = [self.0, self.1].map(|end| turn(other.0, other.1, end));
        heights.partial_cmp(&[0.0; 2]).unwrap_or(Ordering::Equal)
    }
}

impl PartialOrd for Floor {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

struct Sweep<'a> {
    outline: &'a [DVec2],
    /// What has not been cut off yet.
    nodes: Vec<Node>,
    /// Each floor that the line crosses, with the latest node of the stretch above it.
    floors: BTreeMap<Floor, usize>,
    triangles: &'a mut Vec<u32>,
}

impl Sweep<'_> {
    /// Moves the line to a corner, given with its neighbours in the outline.
    fn reach(&mut self, Node { corner, before, after }: Node) -> Option<()> {
        let [from, point, to] = [before, corner, after].map(|i| self.outline[i]);
        let (ends_floor, ends_ceiling) = (order(from, point).is_lt(), order(to, point).is_lt());
        let is_reflex = turn(from, point, to) < 0.0;
        let splits = is_reflex && !ends_floor && !ends_ceiling;
        let upper = if splits { self.split(corner)? } else { corner };
        if ends_floor {
            self.floors.remove(&Floor(from, point))?;
        }
        if ends_floor || splits {
            while self.cut(upper, self.nodes[upper].before)? {}
        }
        if ends_ceiling || splits {
            while self.cut(corner, self.nodes[corner].after)? {}
        }
        if splits || ends_ceiling && (is_reflex || !ends_floor) {
            *self.latest_below(point)? = corner;
        }
        if !ends_ceiling {
            self.floors.insert(Floor(point, to), upper);
        }
        Some(())
    }

    fn latest_below(&mut self, point: DVec2) -> Option<&mut usize> {
        self.floors.range_mut(..Floor(point, point)).next_back().map(|(_, latest)| latest)
    }

    /// Cuts from `node` to the latest node of the stretch that it lies in. `node` stays in the lower
    /// part, and its copy in the upper part is returned.
    fn split(&mut self, node: usize) -> Option<usize> {
        let latest = *self.latest_below(self.outline[node])?;
        let (upper, upper_latest) = (self.nodes.len(), self.nodes.len() + 1);
        self.nodes.extend([self.nodes[node], self.nodes[latest]]);
        self.link(self.nodes[latest].before, upper_latest);
        self.link(upper_latest, upper);
        self.link(upper, self.nodes[node].after);
        self.link(node, latest);
        Some(upper)
    }

    fn link(&mut self, from: usize, to: usize) {
        (self.nodes[from].after, self.nodes[to].before) = (to, from);
    }

    /// Cuts off `ear`, a neighbour of `node`, if it is convex and all of it is behind the line.
    fn cut(&mut self, node: usize, ear: usize) -> Option<bool> {
        let Node { before, after, .. } = self.nodes[ear];
        let corners = [before, ear, after].map(|node| self.nodes[node].corner);
        let [a, b, c] = corners.map(|corner| self.outline[corner]);
        let line = self.outline[self.nodes[node].corner];
        if [a, b, c].iter().any(|&point| order(point, line).is_gt()) || turn(a, b, c) <= 0.0 {
            return Some(false);
        }
        self.triangles.extend(corners.map(|corner| corner as u32));
        self.link(before, after);
        (self.triangles.len() <= 3 * (self.outline.len() - 2)).then_some(true)
    }
}
