//! Rule 2: cutting by the near plane and the guard band.

use glam::{DVec4, Vec4};

use super::project::Viewport;

const PLANE_COUNT: usize = 5;
const MAX_VERTICES: usize = 8;

/// What is left of a triangle.
#[derive(Default)]
pub struct Polygon {
    vertices: [DVec4; MAX_VERTICES],
    count: usize,
}

impl Polygon {
    /// The vertices in clip space, to be drawn as a fan.
    #[inline(always)]
    pub fn vertices(&self) -> &[DVec4] {
        &self.vertices[..self.count]
    }

    #[inline(always)]
    fn push(&mut self, vertex: DVec4) {
        if self.count < MAX_VERTICES {
            self.vertices[self.count] = vertex;
            self.count += 1;
        }
    }
}

/// Whether all three corners are beyond one plane of the frustum.
#[inline(always)]
pub fn is_outside(corners: [Vec4; 3]) -> bool {
    let planes_failed = |v: Vec4| {
        let failed = [v.x > v.w, v.x < -v.w, v.y > v.w, v.y < -v.w, v.z > v.w, v.z < 0.0];
        failed.into_iter().fold(0, |mask, failed| mask << 1 | u32::from(failed))
    };
    planes_failed(corners[0]) & planes_failed(corners[1]) & planes_failed(corners[2]) != 0
}

/// Cuts a triangle with finite corners.
#[inline(always)]
pub fn triangle(corners: [Vec4; 3], viewport: &Viewport) -> Polygon {
    let mut polygon = Polygon::default();
    for corner in corners {
        polygon.push(corner.as_dvec4());
    }
    for plane in 0..PLANE_COUNT {
        let uncut = std::mem::take(&mut polygon);
        for (index, &a) in uncut.vertices().iter().enumerate() {
            let b = uncut.vertices[if index + 1 == uncut.count { 0 } else { index + 1 }];
            let (da, db) = (distance(plane, a, viewport), distance(plane, b, viewport));
            if da >= 0.0 {
                polygon.push(a);
            }
            match (da >= 0.0, db >= 0.0) {
                (true, false) => polygon.push(crossing(a, da, b, db)),
                (false, true) => polygon.push(crossing(b, db, a, da)),
                _ => {}
            }
        }
    }
    polygon
}

/// Cuts a line with finite ends.
#[inline(always)]
pub fn line(a: Vec4, b: Vec4, viewport: &Viewport) -> Option<[Vec4; 2]> {
    let (mut a, mut b) = (a.as_dvec4(), b.as_dvec4());
    for plane in 0..PLANE_COUNT {
        let (da, db) = (distance(plane, a, viewport), distance(plane, b, viewport));
        match (da >= 0.0, db >= 0.0) {
            (true, true) => {}
            (true, false) => b = crossing(a, da, b, db),
            (false, true) => a = crossing(b, db, a, da),
            (false, false) => return None,
        }
    }
    Some([a.as_vec4(), b.as_vec4()])
}

#[inline(always)]
fn distance(plane: usize, v: DVec4, viewport: &Viewport) -> f64 {
    let [gx, gy] = viewport.guard.map(f64::from);
    match plane {
        0 => v.w - v.z,
        1 => gx.mul_add(v.w, v.x),
        2 => gx.mul_add(v.w, -v.x),
        3 => gy.mul_add(v.w, v.y),
        _ => gy.mul_add(v.w, -v.y),
    }
}

/// Measured from the kept end, so that both triangles on an edge get the same vertex.
#[inline(always)]
fn crossing(kept: DVec4, kept_distance: f64, cut: DVec4, cut_distance: f64) -> DVec4 {
    let t = kept_distance / (kept_distance - cut_distance);
    let along = cut - kept;
    DVec4::new(
        t.mul_add(along.x, kept.x),
        t.mul_add(along.y, kept.y),
        t.mul_add(along.z, kept.z),
        t.mul_add(along.w, kept.w),
    )
}
