//! Primitives cut into runs of consecutive elements, each with its own copy of its vertices.
//!
//! A cluster fits the first-level cache, can be culled as a whole, and keeps draw order.

use glam::Vec3;
use rastrum_core::Primitive;
use rayon::prelude::*;

/// The most vertices in a cluster, so that a `u8` names one and needs no bounds check.
pub const MAX_VERTICES: usize = 256;

/// The most elements in a cluster.
pub const MAX_ELEMENTS: usize = 384;

/// Elements that one thread cuts at a time.
const ELEMENTS_PER_TASK: usize = 64 * MAX_ELEMENTS;

/// Consecutive elements of one primitive.
pub struct Cluster {
    /// The place of the first element in the primitive.
    pub first_element: u32,
    /// The lowest and highest corner of the vertices' box. Not finite if any vertex is not.
    pub bounds: [Vec3; 2],
    /// All x, then all y, then all z.
    coordinates: Box<[f32]>,
    /// All first corners, then all second, then all third. Lines and points repeat their last.
    corners: Box<[u8]>,
}

impl Cluster {
    /// The vertices' x, y and z.
    #[inline(always)]
    pub fn coordinates(&self) -> [&[f32]; 3] {
        thirds(&self.coordinates)
    }

    /// The elements' first, second and third corners.
    #[inline(always)]
    pub fn corners(&self) -> [&[u8]; 3] {
        thirds(&self.corners)
    }

    /// The position of a corner's vertex.
    #[inline(always)]
    pub fn position(&self, vertex: u8) -> Vec3 {
        let ([x, y, z], at) = (self.coordinates(), usize::from(vertex));
        Vec3::new(x[at], y[at], z[at])
    }

    /// The memory that this takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.coordinates) + self.corners.len()
    }

    fn new(first_element: usize, positions: &[Vec3], elements: &[[u8; 3]]) -> Self {
        let widen = |[min, max]: [Vec3; 2], &point: &Vec3| [min.min(point), max.max(point)];
        let finite = positions.iter().all(|position| position.is_finite());
        let bounds = positions.iter().fold([Vec3::MAX, Vec3::MIN], widen);
        Self {
            first_element: first_element as u32,
            bounds: if finite { bounds } else { [Vec3::NAN; 2] },
            coordinates: transposed(positions, |position| position.to_array()),
            corners: transposed(elements, |&element| element),
        }
    }
}

#[inline(always)]
fn thirds<T>(values: &[T]) -> [&[T]; 3] {
    let count = values.len() / 3;
    [&values[..count], &values[count..][..count], &values[2 * count..][..count]]
}

fn transposed<T, U: Copy>(rows: &[T], columns: impl Fn(&T) -> [U; 3]) -> Box<[U]> {
    let mut values = Vec::with_capacity(3 * rows.len());
    for column in 0..3 {
        values.extend(rows.iter().map(|row| columns(row)[column]));
    }
    values.into()
}

/// Cuts a valid `primitive` into clusters, in draw order.
pub fn cut(primitive: &Primitive) -> Vec<Cluster> {
    let corner_count = primitive.topology.corners();
    (primitive.indices.par_chunks(ELEMENTS_PER_TASK * corner_count).enumerate())
        .flat_map_iter(|(task, indices)| {
            let mut elements = indices.chunks_exact(corner_count);
            let end = task * ELEMENTS_PER_TASK + elements.len();
            std::iter::from_fn(move || {
                let first = end - elements.len();
                (first < end).then(|| take_cluster(first, &mut elements, &primitive.positions))
            })
        })
        .collect()
}

/// Takes elements until the cluster is full.
fn take_cluster<'a>(
    first_element: usize,
    elements: &mut impl Iterator<Item = &'a [u32]>,
    positions: &[Vec3],
) -> Cluster {
    // A direct-mapped cache from a primitive's index to the cluster's. A miss only repeats a vertex.
    const CACHE_BITS: u32 = 11;
    let mut cache = [None; 1 << CACHE_BITS];
    let mut vertices = Vec::with_capacity(MAX_VERTICES);
    let mut corners = Vec::with_capacity(MAX_ELEMENTS);
    while corners.len() < MAX_ELEMENTS && vertices.len() + 3 <= MAX_VERTICES {
        let Some(element) = elements.next() else { break };
        corners.push(std::array::from_fn(|corner| {
            let index = element[corner.min(element.len() - 1)];
            let slot = &mut cache[(index.wrapping_mul(0x9e37_79b1) >> (32 - CACHE_BITS)) as usize];
            match *slot {
                Some((cached, local)) if cached == index => local,
                _ => {
                    vertices.push(positions[index as usize]);
                    slot.insert((index, (vertices.len() - 1) as u8)).1
                }
            }
        }));
    }
    Cluster::new(first_element, &vertices, &corners)
}
