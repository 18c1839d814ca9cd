//! A quick test that every doubled triangle passes and few others do: at each of its corners, some
//! triangle faces the other way. An ordinary mesh costs little more than one cross product a triangle.
//!
//! Its twin is kernels/geometry/sieve.cu.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use glam::{Vec3, Vec3A};
use rastrum_core::Primitive;
use rastrum_core::sieve::{LEAST_LEAN, SLIVER_ASPECT, Suspects, table_bytes};
use rayon::prelude::*;

use super::mix;
use crate::mesh::position_bits;

const TASK_TRIANGLES: usize = 1 << 14;

/// Which way a triangle faces, as sets of the six axis directions.
#[derive(Clone, Copy)]
pub struct Facing {
    /// Those that it leans to.
    pub leans: u8,
    /// The one most opposite to it, which a twin leans to. A sliver has none.
    opposite: u8,
}

impl Facing {
    #[inline]
    pub fn of([a, b, c]: [Vec3; 3]) -> Self {
        let (ab, ac) = (Vec3A::from(b) - Vec3A::from(a), Vec3A::from(c) - Vec3A::from(a));
        let (normal, length) = (ab.cross(ac), ab.abs().max(ac.abs()).max_element());
        let most = normal.abs().max_element();
        let directions = |normal: Vec3A, least: f32| {
            let least = Vec3A::splat(least);
            (normal.cmpge(least).bitmask() | normal.cmple(-least).bitmask() << 3) as u8
        };
        if normal.is_finite() && SLIVER_ASPECT * most > length * length {
            let leans = directions(normal, LEAST_LEAN * most);
            return Self { leans, opposite: directions(-normal, most) };
        }
        // A corner on a straight edge of a polygon may belong to nothing but a sliver.
        Self { leans: if a != b && b != c && c != a { u8::MAX } else { 0 }, opposite: 0 }
    }

    pub fn is_sliver(self) -> bool {
        self.opposite == 0
    }

    /// Whether it could have a twin, given all that the triangles at each of its `corners` lean to.
    #[inline]
    pub fn is_opposed(self, corners: [u32; 3], leans: &[u8]) -> bool {
        corners.iter().all(|&corner| leans[corner as usize] & self.opposite != 0)
    }
}

/// The part and element of each triangle that passes, and of each sliver, in order.
pub fn suspects(parts: &[&Primitive]) -> Suspects {
    // Vertices at one position meet in a hash table. A collision only makes more suspects.
    let vertex_count: usize = parts.iter().map(|part| part.positions.len()).sum();
    let mut table = vec![0u8; table_bytes(vertex_count)];
    let last = table.len() - 1;
    let slot = |&position: &Vec3| {
        let [x, y, z] = position_bits(position).map(u64::from);
        mix(mix(x << 32 | y) ^ z) as usize & last
    };
    let (facings, leans): (Vec<_>, Vec<_>) = parts.par_iter().map(|part| survey(part)).unzip();
    // Threads would fight over the table's cache lines, so one fills it.
    for (part, leans) in parts.iter().zip(leans) {
        let vertices = part.positions.iter().zip(leans);
        vertices.for_each(|(position, leans)| table[slot(position)] |= leans.into_inner());
    }
    let of_part = |(number, (part, facings)): (usize, (&&Primitive, Vec<Facing>))| {
        let positions = part.positions.par_iter().with_min_len(TASK_TRIANGLES);
        let leans: Vec<u8> = positions.map(|position| table[slot(position)]).collect();
        let suspect = |(element, (&corners, facing)): (usize, (_, Facing))| {
            (facing.is_sliver() || facing.is_opposed(corners, &leans))
                .then_some((number as u32, element as u32))
        };
        let triangles = part.indices.as_chunks().0.par_iter().zip(facings).enumerate();
        triangles.with_min_len(TASK_TRIANGLES).filter_map(suspect).collect::<Vec<_>>()
    };
    parts.par_iter().zip(facings).enumerate().flat_map_iter(of_part).collect()
}

/// Which way each triangle faces, and all that the triangles at each vertex lean to.
fn survey(part: &Primitive) -> (Vec<Facing>, Vec<AtomicU8>) {
    let leans = Vec::from_iter(part.positions.iter().map(|_| AtomicU8::new(0)));
    let facing = |corners: &[u32; 3]| {
        let facing = Facing::of(corners.map(|corner| part.positions[corner as usize]));
        corners.iter().for_each(|&corner| include(&leans[corner as usize], facing.leans));
        facing
    };
    let triangles = part.indices.as_chunks().0.par_iter().with_min_len(TASK_TRIANGLES);
    (triangles.map(facing).collect(), leans)
}

/// Neighbours mostly lean alike, so reading first saves most of the atomic writes.
#[inline]
fn include(set: &AtomicU8, directions: u8) {
    if directions & !set.load(Relaxed) != 0 {
        set.fetch_or(directions, Relaxed);
    }
}
