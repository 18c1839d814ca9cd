//! What every camera format comes down to, and the conventions that they differ in.

use glam::{DAffine3, DMat3, DVec2, DVec3};
use rastrum_core::{Camera, Projection, Size};

use super::{CalibratedCamera, Distortion};
use crate::Parsed;

/// Depth is reversed, so a close near plane costs no precision.
const NEAR: f64 = 1e-3;
/// How far a rotation's axes may be from perpendicular. Files round to as few as 3 digits.
const MOST_SHEAR: f64 = 0.01;

/// A lens in pixels, with the image's top-left corner at (0, 0).
#[derive(Clone, Copy)]
pub struct Intrinsics {
    pub size: Size,
    pub focal: DVec2,
    pub principal_point: DVec2,
    pub distortion: Option<Distortion>,
}

pub fn extent(size: Size) -> DVec2 {
    DVec2::new(size.width.into(), size.height.into())
}

/// The limit on rendered sizes does not apply, since a view may be rendered smaller.
pub fn picture_size(width: f64, height: f64) -> Parsed<Size> {
    if [width, height].iter().all(|side| (1.0..=f64::from(u32::MAX)).contains(side)) {
        return Ok(Size::new(width.round() as u32, height.round() as u32));
    }
    Err(format!("{width}x{height} is not a picture's size"))
}

impl Intrinsics {
    pub fn view(&self, name: &str, view_from_world: DAffine3) -> Parsed<CalibratedCamera> {
        let projection = Projection::Pinhole {
            focal: self.focal / extent(self.size),
            principal_point: self.principal_point / extent(self.size),
        };
        let camera = Camera::new(view_from_world, projection, NEAR, f64::INFINITY);
        let mut view =
            CalibratedCamera::new(name, camera.map_err(|error| error.to_string())?, self.size);
        view.distortion = self.distortion;
        Ok(view)
    }
}

pub fn orthographic(view_from_world: DAffine3, height: f64) -> Parsed<Camera> {
    let camera =
        Camera::new(view_from_world, Projection::Orthographic { height }, 0.0, height / NEAR);
    camera.map_err(|error| error.to_string())
}

/// Turns a pose whose camera has y down and z ahead into one with y up and z behind.
pub fn from_opencv_axes(camera_from_world: DAffine3) -> DAffine3 {
    DAffine3::from_scale(DVec3::new(1.0, -1.0, -1.0)) * camera_from_world
}

/// Inverts a camera's place in the world. A scale, which modellers leave on cameras, is dropped.
pub fn view_from_placement(world_from_camera: DAffine3) -> Parsed<DAffine3> {
    let [x, y, z] = [0, 1, 2].map(|axis| world_from_camera.matrix3.col(axis).normalize_or_zero());
    let matrix3 = checked_rotation(DMat3::from_cols(x, y, z))?;
    Ok(DAffine3 { matrix3, ..world_from_camera }.inverse())
}

pub fn checked_rotation(matrix: DMat3) -> Parsed<DMat3> {
    if !(matrix * matrix.transpose()).abs_diff_eq(DMat3::IDENTITY, MOST_SHEAR) {
        return Err("the pose's 3x3 part is not a rotation".into());
    }
    if matrix.determinant() < 0.0 {
        return Err("the pose mirrors: one of its axes is reversed".into());
    }
    Ok(matrix)
}

/// A 3x4 or 4x4 matrix, given row by row.
pub fn affine_of_rows(values: &[f64]) -> Parsed<DAffine3> {
    match values.split_at_checked(12) {
        Some((_, [])) => {}
        Some((_, &[x, y, z, _])) if DVec3::new(x, y, z).length() < 1e-6 => {}
        Some((_, [_, _, _, _])) => {
            return Err("the pose's last row is not 0 0 0 1: is it transposed?".into());
        }
        _ => return Err(format!("the pose has {} numbers, not 12 or 16", values.len())),
    }
    let column = |at: usize| DVec3::new(values[at], values[4 + at], values[8 + at]);
    Ok(DAffine3::from_cols(column(0), column(1), column(2), column(3)))
}
