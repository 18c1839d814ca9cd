//! The perspective-correct weights of an element's corners at a pixel's centre.

use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

use glam::{DVec2, DVec3, I64Vec2, Vec3, Vec4};
use rastrum_core::rules::{SUBPIXEL_BITS, guard_band, half_viewport};
use rastrum_core::{Size, Topology};

use super::saturate;

const SUBPIXELS: i64 = 1 << SUBPIXEL_BITS;

/// The weights of the three corners, and their change per pixel along x and y.
#[derive(Clone, Copy, Debug)]
pub struct Weights {
    pub at: Vec3,
    pub along_x: Vec3,
    pub along_y: Vec3,
}

/// A value that can be interpolated.
pub trait Attribute:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<f32, Output = Self>
{
}
impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>> Attribute for T {}

impl Weights {
    pub fn interpolate<T: Attribute>(&self, corners: [T; 3]) -> T {
        corners[0] + offset(corners, self.at)
    }

    /// The change of an attribute per pixel, along x and y.
    pub fn derivatives<T: Attribute>(&self, corners: [T; 3]) -> [T; 2] {
        [offset(corners, self.along_x), offset(corners, self.along_y)]
    }
}

fn offset<T: Attribute>([a, b, c]: [T; 3], weights: Vec3) -> T {
    (b - a) * weights.y + (c - a) * weights.z
}

/// An element as it lies in the image.
#[derive(Clone, Copy, Debug)]
pub enum Projected {
    /// A triangle that is not clipped.
    Snapped { corners: [I64Vec2; 3], inverse_w: Vec3 },
    /// A clipped triangle.
    Clipped(Homogeneous),
    /// A line or a point.
    Segment(Homogeneous),
}

/// Corners in sub-pixels from the image's centre, not yet divided by `w`.
#[derive(Clone, Copy, Debug)]
pub struct Homogeneous {
    corners: [DVec2; 3],
    w: DVec3,
    image_centre: DVec2,
}

impl Projected {
    pub fn new(topology: Topology, clip: [Vec4; 3], size: Size) -> Self {
        let ([guard_x, guard_y], [half_x, half_y]) = (guard_band(size), half_viewport(size));
        let is_inside =
            |c: &Vec4| c.z <= c.w && c.x.abs() <= guard_x * c.w && c.y.abs() <= guard_y * c.w;
        let w = Vec3::from_array(clip.map(|corner| corner.w));
        if topology == Topology::Triangles && clip.iter().all(is_inside) {
            let inverse_w = 1.0 / w;
            let snap =
                |ndc: f32, scale: f32, half: f32| (ndc * scale + half).round_ties_even() as i32;
            let corners = from_fn(|i| {
                let ndc = clip[i] * inverse_w[i];
                I64Vec2::new(
                    snap(ndc.x, half_x, half_x).into(),
                    snap(ndc.y, -half_y, half_y).into(),
                )
            });
            return Self::Snapped { corners, inverse_w };
        }
        let image_centre = DVec2::new(half_x.into(), half_y.into());
        let corners = clip.map(|c| DVec2::new(c.x.into(), (-c.y).into()) * image_centre);
        let corners = Homogeneous { corners, w: w.as_dvec3(), image_centre };
        if topology == Topology::Triangles {
            Self::Clipped(corners)
        } else {
            Self::Segment(corners)
        }
    }

    /// Whether a triangle runs counter-clockwise in the image.
    pub fn is_counter_clockwise(&self) -> bool {
        match self {
            Self::Snapped { corners: [a, b, c], .. } => (b - a).perp_dot(c - a) < 0,
            Self::Clipped(Homogeneous { corners, w, .. }) => {
                DVec3::from_array(opposite(|j, k| corners[j].perp_dot(corners[k]))).dot(*w) < 0.0
            }
            Self::Segment(_) => false,
        }
    }

    pub fn weights(&self, x: u32, y: u32) -> Weights {
        let centre = I64Vec2::new(x.into(), y.into()) * SUBPIXELS + SUBPIXELS / 2;
        match self {
            Self::Snapped { corners, inverse_w } => {
                snapped_weights(corners.map(|corner| corner - centre), *inverse_w)
            }
            Self::Clipped(triangle) => clipped_weights(triangle.around(centre), triangle.w),
            Self::Segment(segment) => segment_weights(segment.around(centre), segment.w),
        }
    }
}

impl Homogeneous {
    fn around(&self, centre: I64Vec2) -> [DVec2; 3] {
        from_fn(|i| self.corners[i] - (centre.as_dvec2() - self.image_centre) * self.w[i])
    }
}

/// `value` of the edge opposite each corner.
fn opposite<T>(value: impl Fn(usize, usize) -> T) -> [T; 3] {
    [value(1, 2), value(2, 0), value(0, 1)]
}

fn snapped_weights(p: [I64Vec2; 3], inverse_w: Vec3) -> Weights {
    let over_w = |values: [i64; 3]| Vec3::from_array(values.map(|v| v as f32)) * inverse_w;
    let areas = over_w(opposite(|j, k| p[j].perp_dot(p[k])));
    let scale = 1.0 / (areas.x + areas.y + areas.z);
    let at = areas * scale;
    let change = |g: Vec3| (g - at * (g.x + g.y + g.z)) * (SUBPIXELS as f32 * scale);
    Weights {
        at,
        along_x: change(over_w(opposite(|j, k| p[j].y - p[k].y))),
        along_y: change(over_w(opposite(|j, k| p[k].x - p[j].x))),
    }
}

fn clipped_weights(p: [DVec2; 3], w: DVec3) -> Weights {
    let areas = DVec3::from_array(opposite(|j, k| p[j].perp_dot(p[k])));
    let scale = 1.0 / (areas.x + areas.y + areas.z);
    let at = areas * scale;
    let change = |g: DVec3| ((g - at * (g.x + g.y + g.z)) * (SUBPIXELS as f64 * scale)).as_vec3();
    Weights {
        at: at.as_vec3(),
        along_x: change(opposite(|j, k| p[j].y * w[k] - p[k].y * w[j]).into()),
        along_y: change(opposite(|j, k| p[k].x * w[j] - p[j].x * w[k]).into()),
    }
}

fn segment_weights([a, b, _]: [DVec2; 3], w: DVec3) -> Weights {
    let direction = b * w.x - a * w.y;
    let t = saturate((a.dot(direction) / (a - b).dot(direction)) as f32);
    Weights { at: Vec3::new(1.0 - t, t, 0.0), along_x: Vec3::ZERO, along_y: Vec3::ZERO }
}
