//! Cuts polygons into triangles.

use earcut::Earcut;
use glam::{DVec2, DVec3};

use super::sweep;
use crate::{Parsed, limits};

/// Ear cutting copes with any outline, but its time may grow with the square of the corners.
const MOST_CORNERS_FOR_EARS: usize = 1 << 12;

/// Twice the area of a polygon, along its normal.
pub fn area_vector(corners: usize, point: impl Fn(usize) -> DVec3) -> DVec3 {
    let first = point(0);
    (2..corners).map(|i| (point(i - 1) - first).cross(point(i) - first)).sum()
}

/// Scratch memory for one polygon after another.
#[derive(Default)]
pub struct Triangulator {
    earcut: Earcut<f64>,
    outline: Vec<DVec2>,
    triangles: Vec<u32>,
}

impl Triangulator {
    /// The corner numbers of exactly `corners` - 2 triangles that keep the polygon's winding, so
    /// that ids can be counted from the file. A convex polygon becomes a fan about its first corner.
    pub fn triangulate(
        &mut self,
        corners: usize,
        point: impl Fn(usize) -> DVec3,
    ) -> Parsed<&[u32]> {
        match corners {
            0..3 => return Ok(&[]),
            3 => return Ok(&[0, 1, 2]),
            _ => self.triangles.clear(),
        }
        if self.flatten(corners, point) && !self.fan_covers_outline() && !self.sweep() {
            limits::TANGLED_CORNERS.check(corners as u64)?;
            self.cut_ears();
        }
        if self.triangles.is_empty() {
            self.triangles.extend((2..corners as u32).flat_map(|i| [0, i - 1, i]));
        }
        // Ear cutting skips corners on a straight line. Empty triangles stand in for theirs.
        self.triangles.resize(3 * (corners - 2), 0);
        Ok(&self.triangles)
    }

    /// Projects the polygon so that it runs counter-clockwise, unless it has no area.
    fn flatten(&mut self, corners: usize, point: impl Fn(usize) -> DVec3) -> bool {
        let Some(normal) = area_vector(corners, &point).try_normalize() else { return false };
        // Dropping an axis is exact, so corners on one line stay on it.
        let axis = normal.abs().max_position();
        let (u, v, sign) = ((axis + 1) % 3, (axis + 2) % 3, normal[axis].signum());
        self.outline.clear();
        self.outline.extend((0..corners).map(point).map(|p| DVec2::new(p[u], sign * p[v])));
        true
    }

    fn turn(&self, corners: [usize; 3]) -> f64 {
        let [a, b, c] = corners.map(|corner| self.outline[corner]);
        (b - a).perp_dot(c - a)
    }

    fn fan_covers_outline(&self) -> bool {
        (2..self.outline.len()).all(|i| self.turn([0, i - 1, i]) >= 0.0)
    }

    fn sweep(&mut self) -> bool {
        self.outline.len() > MOST_CORNERS_FOR_EARS
            && sweep::triangulate(&self.outline, &mut self.triangles).is_some()
    }

    fn cut_ears(&mut self) {
        let outline = self.outline.iter().map(DVec2::to_array);
        self.earcut.earcut(outline, &[], &mut self.triangles);
        for start in (0..self.triangles.len()).step_by(3) {
            if self.turn([0, 1, 2].map(|i| self.triangles[start + i] as usize)) < 0.0 {
                self.triangles.swap(start + 1, start + 2);
            }
        }
    }
}
