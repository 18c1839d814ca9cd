//! Cuts a primitive into clusters of triangles that lie close together.
//!
//! Only positions decide the cut, so a mesh draws as fast shuffled as in order.

use bytemuck::Zeroable;
use glam::Vec3;
use rastrum_core::{Primitive, Topology};
use rastrum_kernels::layouts::*;
use rayon::prelude::*;

const TRIANGLES: usize = CLUSTER_TRIANGLES as usize;
const VERTICES: usize = CLUSTER_VERTICES as usize;
/// The triangles of one task.
const BATCH_TRIANGLES: usize = 64 * TRIANGLES;

/// Consecutive clusters of a primitive.
#[derive(Default)]
pub(crate) struct Batch {
    pub clusters: Vec<Cluster>,
    pub bounds: Vec<ClusterBounds>,
    /// Empty unless the primitive is movable.
    pub sources: Vec<ClusterSources>,
}

#[derive(Clone, Copy)]
struct Item {
    centre: Vec3,
    element: u32,
}

/// The clusters of `primitive`. Unless it is `movable`, vertices at one position are merged, and a
/// triangle with a corner that is not finite is left out, as every view would drop it.
pub(crate) fn build(primitive: &Primitive, movable: bool) -> Vec<Batch> {
    if primitive.topology != Topology::Triangles {
        return Vec::new();
    }
    let item = |element| {
        let [a, b, c] = corners(primitive, element);
        let centre = a * 0.25 + b * 0.25 + c * 0.25;
        Item { centre: if movable && !centre.is_finite() { Vec3::ZERO } else { centre }, element }
    };
    let elements = (0..primitive.element_count() as u32).into_par_iter();
    let mut items: Vec<_> = elements.with_min_len(BATCH_TRIANGLES).map(item).collect();
    items.retain(|item| item.centre.is_finite());
    sort_into_leaves(&mut items);
    let batch = |items: &mut [Item]| {
        let mut batch = Batch::default();
        items.chunks_mut(TRIANGLES).for_each(|leaf| batch.add(primitive, movable, leaf));
        batch
    };
    items.par_chunks_mut(BATCH_TRIANGLES).map(batch).collect()
}

fn corners(primitive: &Primitive, element: u32) -> [Vec3; 3] {
    let indices = &primitive.indices[3 * element as usize..];
    [0, 1, 2].map(|corner| primitive.positions[indices[corner] as usize])
}

/// Orders `items` as a k-d tree in which every leaf but the last is a full cluster.
fn sort_into_leaves(items: &mut [Item]) {
    if items.len() <= TRIANGLES {
        return;
    }
    let parallel = items.len() > BATCH_TRIANGLES;
    let (low, high) = split(items, items.len().div_ceil(TRIANGLES) / 2 * TRIANGLES);
    if parallel {
        rayon::join(|| sort_into_leaves(low), || sort_into_leaves(high));
    } else {
        sort_into_leaves(low);
        sort_into_leaves(high);
    }
}

/// Splits off the `count` items that come first along the longest axis.
fn split(items: &mut [Item], count: usize) -> (&mut [Item], &mut [Item]) {
    // A sample finds the longest axis well enough. Its stride is odd, as grids repeat evenly.
    let sample = items.iter().step_by((items.len() / 256) | 1);
    let (low, high) = extremes(sample.map(|item| item.centre));
    match (high - low).max_position() {
        0 => select(items, count, |centre| centre.x),
        1 => select(items, count, |centre| centre.y),
        _ => select(items, count, |centre| centre.z),
    }
    items.split_at_mut(count)
}

fn select(items: &mut [Item], count: usize, along: impl Fn(Vec3) -> f32) {
    items.select_nth_unstable_by(count, |a, b| along(a.centre).total_cmp(&along(b.centre)));
}

fn extremes(points: impl Iterator<Item = Vec3>) -> (Vec3, Vec3) {
    points.fold((Vec3::MAX, Vec3::MIN), |(low, high), point| (low.min(point), high.max(point)))
}

impl Batch {
    /// Adds `leaf` as one cluster, or as several if it has too many vertices.
    fn add(&mut self, primitive: &Primitive, movable: bool, leaf: &mut [Item]) {
        let (mut cluster, mut vertices) = (Cluster::zeroed(), VertexSet::new());
        for (number, item) in leaf.iter().enumerate() {
            let slots = [0, 1, 2].map(|corner| {
                let index = primitive.indices[3 * item.element as usize + corner];
                vertices
                    .insert(primitive.positions[index as usize], if movable { index } else { 0 })
            });
            let [Some(a), Some(b), Some(c)] = slots else {
                let (low, high) = split(leaf, leaf.len() / 2);
                self.add(primitive, movable, low);
                return self.add(primitive, movable, high);
            };
            let word = u32::from_le_bytes([a, b, c, number as u8]);
            cluster.triangles[number % 32 * 4 + number / 32] = word;
            cluster.elements[number] = item.element;
        }
        let points = &vertices.points[..vertices.count];
        for (slot, point) in points.iter().cycle().take(VERTICES).enumerate() {
            [cluster.x[slot], cluster.y[slot], cluster.z[slot]] = point.to_array();
        }
        if movable {
            let source = |slot| vertices.sources[slot % points.len()];
            self.sources.push(ClusterSources { vertices: std::array::from_fn(source) });
        }
        let (low, high) = extremes(points.iter().copied());
        let centre = low * 0.5 + high * 0.5;
        self.bounds.push(ClusterBounds {
            centre: centre.to_array(),
            vertex_count: points.len() as u32,
            // The subtraction may round down.
            extent: (high - centre).max(centre - low).to_array().map(f32::next_up),
            triangle_count: leaf.len() as u32,
        });
        self.clusters.push(cluster);
    }
}

/// A cluster's vertices. Those of equal position and source are one, whatever their other attributes.
struct VertexSet {
    points: [Vec3; VERTICES],
    sources: [u32; VERTICES],
    count: usize,
    /// An open hash table of indices into `points`.
    table: [u8; 1 << Self::TABLE_BITS],
}

impl VertexSet {
    const TABLE_BITS: u32 = 10;
    const EMPTY: u8 = u8::MAX;

    fn new() -> Self {
        Self { points: [Vec3::ZERO; _], sources: [0; _], count: 0, table: [Self::EMPTY; _] }
    }

    /// The index of `point`, or None if it is new and there is no room.
    fn insert(&mut self, point: Vec3, source: u32) -> Option<u8> {
        let bits = |point: Vec3| point.to_array().map(f32::to_bits);
        let mix = |hash: u32, word: u32| (hash.rotate_left(13) ^ word).wrapping_mul(0x9e37_79b1);
        let mut place =
            (bits(point).into_iter().fold(source, mix) >> (32 - Self::TABLE_BITS)) as usize;
        while self.table[place] != Self::EMPTY {
            let slot = usize::from(self.table[place]);
            if bits(self.points[slot]) == bits(point) && self.sources[slot] == source {
                return Some(self.table[place]);
            }
            place = (place + 1) % self.table.len();
        }
        *self.points.get_mut(self.count)? = point;
        self.sources[self.count] = source;
        self.table[place] = self.count as u8;
        self.count += 1;
        Some(self.table[place])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_finite_triangle_is_kept_once_with_its_corners_inside_the_bounds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut positions: Vec<_> =
            (0..3000).map(|_| Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 7.0 + 1e3).collect();
        positions[5].y = f32::NAN;
        let indices: Vec<_> = (0..3 * 9000).map(|_| rng.u32(0..3000)).collect();
        let primitive = Primitive::triangles(positions, indices);
        let mut found = Vec::new();
        for batch in build(&primitive, false) {
            for (cluster, bounds) in batch.clusters.iter().zip(&batch.bounds) {
                for word in cluster.triangles.into_iter().filter(|&word| word != 0) {
                    let [a, b, c, number] = word.to_le_bytes().map(usize::from);
                    let at =
                        |slot: usize| Vec3::new(cluster.x[slot], cluster.y[slot], cluster.z[slot]);
                    assert_eq!([a, b, c].map(at), corners(&primitive, cluster.elements[number]));
                    let reach = |slot| (at(slot) - Vec3::from(bounds.centre)).abs();
                    assert!(
                        [a, b, c].iter().all(|&slot| reach(slot).cmple(bounds.extent.into()).all())
                    );
                    found.push(cluster.elements[number]);
                }
            }
        }
        found.sort_unstable();
        let finite = |&element: &u32| corners(&primitive, element).iter().all(|p| p.is_finite());
        assert_eq!(found, (0..9000).filter(finite).collect::<Vec<_>>());
    }
}
