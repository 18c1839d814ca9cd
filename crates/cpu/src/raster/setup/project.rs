//! Rules 1 and 3: from model space to snapped screen coordinates.

use glam::{DAffine3, DMat4, DVec3, DVec4, Vec3, Vec4};
use rastrum_core::Size;
use rastrum_core::rules::{self, GUARD_BAND_PIXELS, MIN_CLIP_W, MIN_VERTEX_DEPTH, SUBPIXEL_BITS};

/// A vertex's roundings cost under 2^-21 of its terms' magnitudes, or a few denormals.
const RELATIVE_ERROR: f64 = 1.0 / (1 << 20) as f64;
const DENORMALS: f64 = 1e-36;

/// The matrix of rule 1, by rows.
#[derive(Clone, Copy)]
pub struct ClipFromModel(pub [[f32; 4]; 4]);

impl ClipFromModel {
    /// Composes the two in f64 and rounds once.
    #[inline(always)]
    pub fn new(clip_from_world: &DMat4, world_from_model: &DAffine3) -> Self {
        let mut rows = [[0.0; 4]; 4];
        for (column, b) in world_from_model.to_cols_array_2d().into_iter().enumerate() {
            for (index, row) in rows.iter_mut().enumerate() {
                let a = clip_from_world.row(index);
                let t = if column == 3 { a.w } else { 0.0 };
                row[column] = a.x.mul_add(b[0], a.y.mul_add(b[1], a.z.mul_add(b[2], t))) as f32;
            }
        }
        Self(rows)
    }

    /// The clip coordinates of a point.
    #[inline(always)]
    pub fn coordinates(&self, x: f32, y: f32, z: f32) -> [f32; 4] {
        let mut clip = [0.0; 4];
        for (value, m) in clip.iter_mut().zip(&self.0) {
            *value = m[0].mul_add(x, m[1].mul_add(y, m[2].mul_add(z, m[3])));
        }
        clip
    }

    /// The same, for a vector.
    #[inline(always)]
    pub fn apply(&self, point: Vec3) -> Vec4 {
        self.coordinates(point.x, point.y, point.z).into()
    }

    /// Whether all of a box is beyond one plane of the frustum, however its points are rounded.
    /// The sides of the frustum are at ±`reach` in normalised device coordinates.
    #[inline(always)]
    pub fn excludes(&self, [min, max]: [Vec3; 2], reach: [f64; 2]) -> bool {
        let (min, max) = (min.as_dvec3().extend(1.0), max.as_dvec3().extend(1.0));
        let magnitude = min.abs().max(max.abs());
        let [x, y, z, w] = self.0.map(|row| Vec4::from(row).as_dvec4());
        let beyond = |a: DVec4, b: DVec4| {
            let error = (a.abs() + b.abs()).dot(magnitude) * RELATIVE_ERROR + DENORMALS;
            ((a + b) * min).max((a + b) * max).element_sum() + error < 0.0
        };
        let (wx, wy) = (w * reach[0], w * reach[1]);
        let sides = beyond(wx, x) || beyond(wx, -x) || beyond(wy, y) || beyond(wy, -y);
        sides || beyond(w, -z) || beyond(z, DVec4::ZERO)
    }

    /// The least and greatest x, y and z over w of the points in a box, however they are rounded or
    /// clipped. None if it may reach the camera's plane, or is not finite.
    #[inline(always)]
    pub fn projected(&self, [min, max]: [Vec3; 2]) -> Option<[DVec3; 2]> {
        let rows = DMat4::from_cols_array_2d(&self.0.map(|row| row.map(f64::from)));
        let (matrix, min, max) = (rows.transpose(), min.as_dvec3(), max.as_dvec3());
        let magnitude = min.abs().max(max.abs()).extend(1.0);
        let error = matrix.abs() * magnitude * RELATIVE_ERROR + DENORMALS;
        let (first, sides) = (matrix * min.extend(1.0), max - min);
        let steps = [matrix.x_axis * sides.x, matrix.y_axis * sides.y, matrix.z_axis * sides.z];
        let least_w = first.w + steps.iter().map(|step| step.w.min(0.0)).sum::<f64>() - error.w;
        if !(error.is_finite() && least_w > 0.0) {
            return None;
        }
        let (mut low, mut high) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
        for corner in 0..8 {
            let step =
                |axis: usize| if corner >> axis & 1 == 1 { steps[axis] } else { DVec4::ZERO };
            let clip = first + step(0) + step(1) + step(2);
            let point = clip.truncate() * clip.w.recip();
            (low, high) = (low.min(point), high.max(point));
        }
        let slack = (error.truncate() + low.abs().max(high.abs()) * error.w) / least_w + DENORMALS;
        Some([low - slack, high + slack])
    }
}

/// A projected vertex.
#[derive(Clone, Copy, Default)]
pub struct Vertex {
    /// Sub-pixels from the left.
    pub x: i32,
    /// Sub-pixels from the top.
    pub y: i32,
    /// Reversed depth.
    pub z: f32,
}

/// The constants of rules 2 and 3 for one image size.
#[derive(Clone, Copy)]
pub struct Viewport {
    /// The guard band in normalised device coordinates.
    pub guard: [f32; 2],
    /// Half the image, in sub-pixels.
    pub half: [f32; 2],
}

impl Viewport {
    pub fn new(size: Size) -> Self {
        Self { guard: rules::guard_band(size), half: rules::half_viewport(size) }
    }

    /// Whether a vertex needs no clipping.
    #[inline(always)]
    pub fn is_inside(&self, [x, y, z, w]: [f32; 4]) -> bool {
        (z <= w) & (x.abs() <= self.guard[0] * w) & (y.abs() <= self.guard[1] * w)
    }

    /// Projects a vertex that is inside. The flag says whether it may be drawn, and is false for
    /// any that is not finite.
    #[inline(always)]
    pub fn project(&self, clip: [f32; 4]) -> (Vertex, bool) {
        self.project_within(clip, (2 * GUARD_BAND_PIXELS) << SUBPIXEL_BITS)
    }

    /// Projects a vertex that the clipper returned.
    #[inline(always)]
    pub fn project_clipped(&self, clip: [f32; 4]) -> Option<Vertex> {
        let (vertex, drawn) = self.project_within(clip, GUARD_BAND_PIXELS << SUBPIXEL_BITS);
        drawn.then_some(vertex)
    }

    #[inline(always)]
    fn project_within(&self, [x, y, z, w]: [f32; 4], limit: u32) -> (Vertex, bool) {
        let ([hx, hy], r, limit) = (self.half, 1.0 / w, limit as f32);
        let vertex = Vertex {
            x: snap(x * r * hx + hx, hx - limit, hx + limit),
            y: snap(hy - y * r * hy, hy - limit, hy + limit),
            z: z * r,
        };
        let finite = x.is_finite() & y.is_finite() & z.is_finite() & w.is_finite();
        (vertex, finite & (w >= MIN_CLIP_W) & (vertex.z >= MIN_VERTEX_DEPTH))
    }
}

/// Rounds ties to even and clamps. Unlike `as`, this becomes vector instructions.
#[inline(always)]
fn snap(value: f32, low: f32, high: f32) -> i32 {
    let value = if value > low { value } else { low };
    let value = if value < high { value } else { high };
    // SAFETY: the comparisons turn NaN into `low`, and both limits are within ±2^24.
    unsafe { value.round_ties_even().to_int_unchecked() }
}
