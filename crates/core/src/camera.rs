//! Cameras, and the matrices that rule 1 makes of them.

use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, DVec4};

use crate::{Error, Result, Size};

/// How view space maps to the image.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Projection {
    /// A centred perspective with square pixels.
    Perspective {
        /// The vertical field of view in degrees.
        yfov_degrees: f64,
    },
    /// A parallel projection with square pixels.
    Orthographic {
        /// The vertical extent in scene units.
        height: f64,
    },
    /// A calibrated perspective. Both fields are in units of the image's width and height, so they
    /// hold at any size.
    Pinhole {
        /// The focal lengths along x and y.
        focal: DVec2,
        /// Where the view axis meets the image, from its top-left corner. The centre is (0.5, 0.5).
        principal_point: DVec2,
    },
}

/// A right-handed camera that looks along -z of view space, with y up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Camera {
    /// The pose, as the transform from world to view space. It must not mirror.
    pub view_from_world: DAffine3,
    /// The lens.
    pub projection: Projection,
    /// The distance of the near plane.
    pub near: f64,
    /// The distance of the far plane. A perspective camera's may be infinite.
    pub far: f64,
}

/// Turns raw depth `d` into distance along the view axis:
/// `fma(d, numerator[0], numerator[1]) / fma(d, denominator[0], denominator[1])`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthDecoder {
    /// The slope and offset of the numerator.
    pub numerator: [f32; 2],
    /// The slope and offset of the denominator.
    pub denominator: [f32; 2],
}

impl DepthDecoder {
    /// The distance of a surface whose raw depth is `raw`.
    #[inline]
    pub fn distance(&self, raw: f32) -> f32 {
        raw.mul_add(self.numerator[0], self.numerator[1])
            / raw.mul_add(self.denominator[0], self.denominator[1])
    }
}

impl Camera {
    /// A camera with the given pose, lens and planes.
    pub fn new(
        view_from_world: DAffine3,
        projection: Projection,
        near: f64,
        far: f64,
    ) -> Result<Self> {
        let camera = Self { view_from_world, projection, near, far };
        camera.validate()?;
        Ok(camera)
    }

    /// A camera at `eye` that looks at `target`. When it looks along `up`, the top of the image
    /// is where it would be had the camera tilted there from looking along -z (+y for a z-up world).
    pub fn look_at(
        eye: DVec3,
        target: DVec3,
        up: DVec3,
        projection: Projection,
        near: f64,
        far: f64,
    ) -> Result<Self> {
        if !eye.distance(target).is_finite() {
            return Err(invalid(
                "eye and target must be finite, and so must their distance".into(),
            ));
        }
        let back = (eye - target)
            .try_normalize()
            .ok_or_else(|| invalid(format!("eye and target are the same point, {eye}")))?;
        let up = up.try_normalize().ok_or_else(|| invalid(format!("up, {up}, is no direction")))?;
        let mut right = up.cross(back);
        if right.length() < 1e-12 {
            let axis = if back.x.abs() < 0.9 { DVec3::X } else { DVec3::Z };
            right = axis.reject_from_normalized(back);
        }
        let right = right.normalize();
        let matrix3 = DMat3::from_cols(right, back.cross(right), back).transpose();
        Self::new(DAffine3 { matrix3, translation: -(matrix3 * eye) }, projection, near, far)
    }

    /// Fails, naming the value, unless this camera can be rendered.
    pub fn validate(&self) -> Result<()> {
        let Self { view_from_world, projection, near, far } = *self;
        if !(view_from_world.is_finite() && view_from_world.matrix3.determinant() > 0.0) {
            return Err(invalid("pose is not finite, is flat or mirrors".into()));
        }
        let positive = |value: f64| value > 0.0 && value.is_finite();
        let fault = match projection {
            Projection::Perspective { yfov_degrees: fov } if !(fov > 0.0 && fov < 180.0) => {
                format!("field of view is {fov}, but must be between 0 and 180 degrees")
            }
            Projection::Pinhole { focal, .. } if !(positive(focal.x) && positive(focal.y)) => {
                format!("focal lengths, {focal}, must be positive")
            }
            Projection::Pinhole { principal_point, .. } if !principal_point.is_finite() => {
                format!("principal point, {principal_point}, must be finite")
            }
            Projection::Orthographic { height } if !positive(height) => {
                format!("orthographic height is {height}, but must be positive")
            }
            Projection::Orthographic { .. } if !(near.is_finite() && far.is_finite()) => {
                format!("planes, {near} and {far}, must be finite when it is orthographic")
            }
            _ if !self.is_orthographic() && !positive(near) => {
                format!("near plane is at {near}, but must be positive")
            }
            _ if far > near => return Ok(()),
            _ => format!("far plane, at {far}, must lie beyond its near plane, at {near}"),
        };
        Err(invalid(fault))
    }

    /// Whether the projection is parallel.
    pub fn is_orthographic(&self) -> bool {
        matches!(self.projection, Projection::Orthographic { .. })
    }

    /// The camera's position in the world.
    pub fn eye(&self) -> DVec3 {
        self.view_from_world.inverse().translation
    }

    /// The projection matrix for an image of `size`. Clip z/w is 1 at the near plane and 0 at the
    /// far plane, and clip y points up.
    pub fn clip_from_view(&self, size: Size) -> DMat4 {
        let aspect = f64::from(size.width) / f64::from(size.height);
        let (scale, shift) = match self.projection {
            Projection::Perspective { yfov_degrees } => {
                let focal = 1.0 / (yfov_degrees.to_radians() / 2.0).tan();
                (DVec2::new(focal / aspect, focal), DVec2::ZERO)
            }
            Projection::Orthographic { height } => {
                (DVec2::new(2.0 / (height * aspect), 2.0 / height), DVec2::ZERO)
            }
            Projection::Pinhole { focal, principal_point: centre } => {
                (2.0 * focal, DVec2::new(1.0 - 2.0 * centre.x, 2.0 * centre.y - 1.0))
            }
        };
        let [z_slope, z_offset] = self.depth_row();
        let [w_slope, w_offset] = if self.is_orthographic() { [0.0, 1.0] } else { [-1.0, 0.0] };
        DMat4::from_cols(
            DVec4::X * scale.x,
            DVec4::Y * scale.y,
            DVec4::new(shift.x, shift.y, z_slope, w_slope),
            DVec4::new(0.0, 0.0, z_offset, w_offset),
        )
    }

    /// The focal lengths and the principal point in units of the image's sides, as
    /// [`Projection::Pinhole`] has them. An orthographic camera's are for any distance.
    #[doc(hidden)]
    pub fn intrinsics(&self, size: Size) -> [DVec2; 2] {
        let clip = self.clip_from_view(size);
        let focal = DVec2::new(clip.x_axis.x, clip.y_axis.y);
        [focal / 2.0, DVec2::new(1.0 - clip.z_axis.x, 1.0 + clip.z_axis.y) / 2.0]
    }

    /// Projection × view, in f64. Every back end starts rule 1 from this matrix.
    pub fn clip_from_world(&self, size: Size) -> DMat4 {
        self.clip_from_view(size) * DMat4::from(self.view_from_world)
    }

    /// The coefficients that turn raw depth back into distance.
    #[doc(hidden)]
    pub fn depth_decoder(&self) -> DepthDecoder {
        let [slope, offset] = self.depth_row().map(|value| value as f32);
        if self.is_orthographic() {
            let numerator = [(self.near - self.far) as f32, self.far as f32];
            DepthDecoder { numerator, denominator: [0.0, 1.0] }
        } else {
            DepthDecoder { numerator: [0.0, offset], denominator: [1.0, slope] }
        }
    }

    /// Clip z as a slope and an offset over view z.
    fn depth_row(&self) -> [f64; 2] {
        let Self { near, far, .. } = *self;
        if self.is_orthographic() {
            [1.0 / (far - near), far / (far - near)]
        } else if far.is_infinite() {
            [0.0, near]
        } else {
            [near / (far - near), near * (far / (far - near))]
        }
    }
}

fn invalid(fault: String) -> Error {
    Error::Invalid(format!("the camera's {fault}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: Size = Size::new(200, 100);
    const LENS: Projection = Projection::Perspective { yfov_degrees: 90.0 };

    fn at_origin(projection: Projection, far: f64) -> Camera {
        Camera::new(DAffine3::IDENTITY, projection, 0.5, far).unwrap()
    }

    #[test]
    fn raw_depth_is_reversed_and_decodes_to_distance() {
        let ortho = Projection::Orthographic { height: 2.0 };
        for (projection, far) in [(LENS, 40.0), (LENS, f64::INFINITY), (ortho, 40.0)] {
            let camera = at_origin(projection, far);
            let raw = |distance: f64| {
                camera.clip_from_world(SIZE).project_point3(DVec3::NEG_Z * distance).z
            };
            assert!((raw(0.5) - 1.0).abs() < 1e-12);
            assert!(raw(far.min(1e15)).abs() < 1e-12);
            assert!((camera.depth_decoder().distance(raw(7.0) as f32) - 7.0).abs() < 1e-5);
        }
    }

    #[test]
    fn the_view_axis_meets_the_principal_point() {
        let principal_point = DVec2::new(0.25, 0.125);
        let camera = at_origin(Projection::Pinhole { focal: DVec2::ONE, principal_point }, 9.0);
        let ndc = camera.clip_from_world(SIZE).project_point3(DVec3::NEG_Z);
        assert_eq!((ndc.x, ndc.y), (-0.5, 0.75));
    }

    #[test]
    fn looking_straight_down_puts_negative_z_on_top() {
        let camera = Camera::look_at(DVec3::Y, DVec3::ZERO, DVec3::Y, LENS, 0.1, 9.0).unwrap();
        assert_eq!(camera.view_from_world.transform_vector3(DVec3::NEG_Z), DVec3::Y);
    }

    #[test]
    fn bad_cameras_name_their_fault() {
        let fault = |target, near, far| {
            Camera::look_at(DVec3::Z, target, DVec3::Y, LENS, near, far).unwrap_err().to_string()
        };
        assert!(fault(DVec3::Z, 0.1, 9.0).contains("same point"));
        assert!(fault(DVec3::ZERO, 0.0, 9.0).contains("near plane is at 0"));
        assert!(fault(DVec3::ZERO, 2.0, 1.0).contains("far plane"));
        assert!(fault(DVec3::ZERO, 2.0, f64::NAN).contains("far plane"));
    }
}
