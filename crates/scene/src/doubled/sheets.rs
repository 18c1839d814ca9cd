//! Decides which triangles are covered by others that face the opposite way.
//!
//! The two sides of a doubled polygon close each other, however each is cut into triangles. So across
//! every edge of a doubled triangle, the surface either folds back or goes on into another doubled
//! triangle. Triangles that fail this are struck out until none is left.

use std::collections::HashMap;

use glam::Vec3;
use rayon::prelude::*;

use super::BACK_TO_BACK;
use super::sieve::Facing;
use crate::mesh::{area_vector, position_bits};

/// The cosine of the most that one side may bend between two of its triangles.
const SAME_SIDE: f32 = 0.5;
/// How many of the triangles on an edge are looked at, each way, which keeps the time linear.
const REACH: usize = 16;

struct Face {
    /// Corners at one position have one number.
    corners: [u32; 3],
    facing: Facing,
    normal: Vec3,
    /// The places of its edges in `Sheets::edges`.
    edges: [usize; 3],
}

/// One edge of one face.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    /// The lower number first.
    ends: [u32; 2],
    face: u32,
    side: u8,
    /// Whether the face runs along it from the lower number.
    rises: bool,
}

struct Sheets {
    faces: Vec<Face>,
    /// Sorted, so that the faces on an edge are neighbours.
    edges: Vec<Edge>,
    doubled: Vec<bool>,
}

/// Whether each of `triangles` is doubled. A sliver never is.
pub fn doubled(triangles: impl Iterator<Item = [Vec3; 3]>) -> Vec<bool> {
    let mut sheets = Sheets::new(triangles);
    let mut waiting: Vec<usize> = (0..sheets.faces.len()).collect();
    while let Some(index) = waiting.pop() {
        let edges = sheets.faces[index].edges;
        if sheets.doubled[index] && !edges.iter().all(|&edge| sheets.is_closed(edge)) {
            sheets.doubled[index] = false;
            let neighbours = edges.iter().flat_map(|&edge| sheets.others_on(edge));
            waiting.extend(neighbours.map(|other| other.face as usize));
        }
    }
    let faces = sheets.faces.iter().zip(sheets.doubled);
    faces.map(|(face, doubled)| doubled && !face.facing.is_sliver()).collect()
}

impl Sheets {
    fn new(triangles: impl Iterator<Item = [Vec3; 3]>) -> Self {
        let mut numbers = HashMap::new();
        let face = |points: [Vec3; 3]| Face {
            corners: points.map(|point| {
                let next = numbers.len() as u32;
                *numbers.entry(position_bits(point)).or_insert(next)
            }),
            facing: Facing::of(points),
            normal: area_vector(3, |corner| points[corner].into()).normalize_or_zero().as_vec3(),
            edges: [0; 3],
        };
        let mut faces: Vec<Face> = triangles.map(face).collect();
        // The sieve's test again, without its collisions.
        let mut leans = vec![0; numbers.len()];
        for face in &faces {
            face.corners.iter().for_each(|&corner| leans[corner as usize] |= face.facing.leans);
        }
        let (mut edges, mut doubled) = (Vec::new(), vec![false; faces.len()]);
        for (index, Face { corners, facing, .. }) in faces.iter().enumerate() {
            let [a, b, c] = *corners;
            let is_suspect = facing.is_sliver() || facing.is_opposed(*corners, &leans);
            if is_suspect && a != b && b != c && c != a {
                doubled[index] = true;
                edges.extend([[a, b], [b, c], [c, a]].into_iter().zip(0..).map(
                    |([a, b], side)| Edge {
                        ends: [a.min(b), a.max(b)],
                        face: index as u32,
                        side,
                        rises: a < b,
                    },
                ));
            }
        }
        edges.par_sort_unstable();
        for (place, edge) in edges.iter().enumerate() {
            faces[edge.face as usize].edges[usize::from(edge.side)] = place;
        }
        Self { faces, edges, doubled }
    }

    fn others_on(&self, place: usize) -> impl Iterator<Item = &Edge> {
        let alike = move |edge: &&Edge| edge.ends == self.edges[place].ends;
        let before = self.edges[..place].iter().rev().take_while(alike).take(REACH);
        before.chain(self.edges[place + 1..].iter().take_while(alike).take(REACH))
    }

    fn is_closed(&self, place: usize) -> bool {
        let edge = &self.edges[place];
        let own = &self.faces[edge.face as usize];
        let (mut goes_on, mut back_begins) = (false, false);
        for other in self.others_on(place) {
            let face = &self.faces[other.face as usize];
            // Corners on a straight line leave slivers within a polygon, which lie in any plane.
            let has_sliver = own.facing.is_sliver() || face.facing.is_sliver();
            let cosine = if has_sliver { 1.0 } else { own.normal.dot(face.normal) };
            if other.rises == edge.rises {
                // If the back starts beyond this edge, the face lies over a hole in it.
                back_begins |= cosine < BACK_TO_BACK;
            } else if self.doubled[other.face as usize] {
                if cosine < BACK_TO_BACK {
                    return true;
                }
                goes_on |= cosine > SAME_SIDE;
            }
        }
        goes_on && !back_begins
    }
}
