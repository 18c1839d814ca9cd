//! The pinhole views that together see all that a lens does.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{DAffine3, DVec2, Mat3, Vec2, Vec3, Vec4};
use rastrum_core::rules::MAX_IMAGE_SIDE;
use rastrum_core::{Camera, Projection, Size};

/// Samples to a pixel, along each axis, at the lens's centre.
pub const OVERSAMPLING: u32 = 2;
/// One view serves while it needs no more than this tangent from its axis. Wider lenses get the
/// faces of a cube.
const WIDEST_TANGENT: f32 = 2.0;
/// Samples beyond the outermost ray, so that each ray has neighbours all round.
const MARGIN: f64 = super::pick::REACH as f64 + 1.0;

pub struct Face {
    pub face_from_view: Mat3,
    pub size: Size,
    /// Which face of the cube this is, unless it is the only one.
    side: Option<usize>,
    /// From the plane at distance 1, with y down, to samples.
    scale: DVec2,
    offset: DVec2,
}

/// The face of the cube that `ray` meets, in the order of `face_from_view`.
fn side_of(ray: Vec3) -> usize {
    let axis = ray.abs().max_position();
    2 * axis + usize::from(ray[axis] > 0.0)
}

/// Turns -x, +x, -y, +y, -z or +z to -z. Rounding makes the quarter turns exact.
fn face_from_view(side: usize) -> Mat3 {
    let turn = match side {
        0 => Mat3::from_rotation_y(-FRAC_PI_2),
        1 => Mat3::from_rotation_y(FRAC_PI_2),
        2 => Mat3::from_rotation_x(FRAC_PI_2),
        3 => Mat3::from_rotation_x(-FRAC_PI_2),
        4 => Mat3::IDENTITY,
        _ => Mat3::from_rotation_y(PI),
    };
    Mat3::from_cols_array(&turn.to_cols_array().map(f32::round))
}

/// `focal` is the lens's, in pixels. The faces leave room to be drawn `ssaa` times as large.
pub fn faces(rays: &[Vec3], focal: DVec2, ssaa: u32) -> Vec<Face> {
    let narrow =
        rays.iter().all(|ray| ray.truncate().abs().max_element() <= -WIDEST_TANGENT * ray.z);
    let sides = if narrow { vec![None] } else { (0..6).map(Some).collect() };
    sides
        .into_iter()
        .filter_map(|side| Face::fit(side, rays, focal, MAX_IMAGE_SIDE / ssaa))
        .collect()
}

impl Face {
    fn fit(side: Option<usize>, rays: &[Vec3], focal: DVec2, longest_side: u32) -> Option<Self> {
        let face_from_view = side.map_or(Mat3::IDENTITY, face_from_view);
        let mut face = Self {
            face_from_view,
            size: Size::new(1, 1),
            side,
            scale: DVec2::ONE,
            offset: DVec2::ZERO,
        };
        let points = rays.iter().filter_map(|&ray| face.place_of(ray)).map(|point| (point, point));
        let (low, high) = points.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let room = f64::from(longest_side) - 2.0 * MARGIN - 1.0;
        face.scale = (focal * f64::from(OVERSAMPLING)).min(room / (high - low));
        face.offset = MARGIN - low * face.scale;
        let extent = ((high - low) * face.scale + 2.0 * MARGIN).ceil().as_uvec2();
        face.size = Size::new(extent.x, extent.y);
        Some(face)
    }

    /// Where `ray` meets this face, in samples from its top-left corner, if it is this face's.
    pub fn place_of(&self, ray: Vec3) -> Option<DVec2> {
        if ray == Vec3::ZERO || self.side.is_some_and(|side| side != side_of(ray)) {
            return None;
        }
        let ray = (self.face_from_view * ray).as_dvec3();
        Some(DVec2::new(ray.x, -ray.y) / -ray.z * self.scale + self.offset)
    }

    pub fn camera(&self, lens: &Camera) -> Camera {
        let (mut camera, extent) =
            (*lens, DVec2::new(self.size.width.into(), self.size.height.into()));
        camera.view_from_world =
            DAffine3::from_mat3(self.face_from_view.as_dmat3()) * lens.view_from_world;
        camera.projection = Projection::Pinhole {
            focal: self.scale / extent,
            principal_point: self.offset / extent,
        };
        camera
    }

    /// Bilinear, which over samples half a pixel apart is close to the mean over the pixel.
    pub fn interpolate(&self, colors: &[[f32; 4]], place: Vec2) -> Vec4 {
        let (corner, share) = ((place - 0.5).floor().as_uvec2(), (place - 0.5).fract());
        let at = |x: u32, y: u32| {
            Vec4::from(colors[((corner.y + y) * self.size.width + corner.x + x) as usize])
        };
        let mix = |from: Vec4, to: Vec4, share: f32| from + (to - from) * share;
        mix(mix(at(0, 0), at(1, 0), share.x), mix(at(0, 1), at(1, 1), share.x), share.y)
    }
}
