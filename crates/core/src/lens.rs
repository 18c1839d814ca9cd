//! The pinhole views that together see all that a distorting lens does.
//!
//! A distorted edge is a curve, which no rasterizer draws. So the lens's field is drawn by pinhole
//! cameras at twice the resolution, and each pixel takes its values from the samples around its
//! ray. The triangles that those samples show are tested against the ray itself, so that ids,
//! depth and barycentrics are those of the pixel's centre and not of a point near it.

use std::f32::consts::{FRAC_PI_2, PI};
use std::sync::LazyLock;

use glam::{DAffine3, DVec2, IVec2, Mat3, Vec3};
use rayon::prelude::*;

use crate::rules::{MAX_IMAGE_SIDE, MAX_LINE_WIDTH};
use crate::{Camera, Output, Projection, Settings, Size};

/// Samples to a pixel, along each axis, at the lens's centre.
const OVERSAMPLING: u32 = 2;
/// One view serves while it needs no more than this tangent from its axis. Wider lenses get the
/// faces of a cube.
const WIDEST_TANGENT: f32 = 2.0;
/// Samples beyond the outermost ray, so that each ray has neighbours all round.
const MARGIN: f64 = REACH as f64 + 1.0;

/// How many samples each way are searched for the tip of a triangle, which may show in none of the
/// nearest nine.
const REACH: i32 = 3;
/// The samples within that reach.
pub const SEARCHED_SAMPLES: usize = (2 * REACH + 1).pow(2) as usize;
/// Such a tip continues the surface under the ray, so its distance is within this share of that.
pub const SAME_SURFACE: f64 = 0.05;
/// A neighbour's triangle must be nearer by this factor, so that coincident faces do not flicker.
pub const CLEARLY_NEARER: f64 = 1.0 - 1e-6;

/// The offsets of the searched samples, nearest first.
pub static SEARCH_ORDER: LazyLock<[IVec2; SEARCHED_SAMPLES]> = LazyLock::new(|| {
    let side = 2 * REACH + 1;
    let mut offsets =
        std::array::from_fn(|index| IVec2::new(index as i32 % side, index as i32 / side) - REACH);
    offsets.sort_by_key(|offset: &IVec2| offset.length_squared());
    offsets
});

/// What each pixel of a lens sees, wherever the camera stands.
pub struct LensMap {
    /// Each pixel's direction in view space, or zero if it sees nothing.
    pub rays: Vec<Vec3>,
    /// At least one. Every ray meets exactly one of them.
    pub faces: Vec<Face>,
}

/// One of the pinhole views.
pub struct Face {
    /// A turn by right angles.
    pub face_from_view: Mat3,
    /// In samples.
    pub size: Size,
    /// Which face of the cube this is, unless it is the only one.
    pub side: Option<usize>,
    /// From the plane at distance 1, with y down, to samples.
    pub scale: DVec2,
    /// Added after that.
    pub offset: DVec2,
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

impl LensMap {
    /// `focal` is the lens's, in pixels. The faces leave room for supersampling by `ssaa`.
    pub fn new(rays: Vec<Vec3>, focal: DVec2, ssaa: u32) -> Self {
        let is_narrow = |ray: &Vec3| ray.truncate().abs().max_element() <= -WIDEST_TANGENT * ray.z;
        let sides =
            if rays.par_iter().all(is_narrow) { vec![None] } else { (0..6).map(Some).collect() };
        let longest_side = MAX_IMAGE_SIDE / ssaa.div_ceil(OVERSAMPLING);
        let fit = |side, rays| Face::fit(side, rays, focal, longest_side);
        let mut faces: Vec<_> = sides.into_iter().filter_map(|side| fit(side, &rays[..])).collect();
        if faces.is_empty() {
            faces.extend(fit(None, &[Vec3::NEG_Z]));
        }
        Self { rays, faces }
    }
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
        let points =
            rays.par_iter().filter_map(|&ray| face.place_of(ray)).map(|point| (point, point));
        let (low, high) = points.reduce_with(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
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

    /// Its camera, for a lens that stands as `lens` does.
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

    /// What it is drawn with, for a distorted view with `settings`.
    pub fn settings(&self, settings: &Settings) -> Settings {
        let mut inner = Settings { size: self.size, ..settings.clone() };
        inner.ssaa = settings.ssaa.div_ceil(OVERSAMPLING);
        for width in [&mut inner.point_size, &mut inner.line_width] {
            *width = (*width * OVERSAMPLING as f32).min(MAX_LINE_WIDTH / inner.ssaa as f32);
        }
        inner.outputs.extend([Output::Triangle, Output::Depth]);
        inner.outputs.sort();
        inner.outputs.dedup();
        inner
    }
}
