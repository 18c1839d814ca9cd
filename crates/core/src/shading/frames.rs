//! Lighting works in *eye space*: the world's axes with the origin at the eye, so that f32 is as
//! good far from the world's origin as near it.

use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4, Mat3, Mat4, Vec3};

use crate::{Camera, NormalSpace, Settings, Size};

/// What shading needs of a camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ViewFrame {
    /// The origin of eye space, in the world.
    pub eye: DVec3,
    /// Takes clip coordinates to eye space, in x, y and z, with no division.
    pub eye_from_clip: Mat4,
    /// The direction toward an orthographic camera. It is zero for a perspective one.
    pub toward_camera: Vec3,
    /// The unit direction toward the zenith.
    pub up: Vec3,
    /// Takes a world normal to the axes of the `normal` output.
    pub output_from_world: Mat3,
}

impl ViewFrame {
    /// The frame of `camera` under `settings`.
    pub fn new(camera: &Camera, settings: &Settings) -> Self {
        let world_from_view = camera.view_from_world.matrix3.inverse();
        let mut projection = camera.clip_from_view(settings.size);
        let mut toward_camera = world_from_view.z_axis.normalize();
        if !camera.is_orthographic() {
            // Clip z loses distance to rounding and w does not, so invert with x, y and w alone.
            projection.z_axis.z = 0.0;
            projection.w_axis = DVec4::Z;
            toward_camera = DVec3::ZERO;
        }
        let output_from_world = match settings.normal_space {
            NormalSpace::World => DMat3::IDENTITY,
            NormalSpace::Camera => world_from_view.transpose(),
        };
        Self {
            eye: camera.eye(),
            eye_from_clip: (DMat4::from_mat3(world_from_view) * projection.inverse()).as_mat4(),
            toward_camera: toward_camera.as_vec3(),
            up: settings.up.normalize().as_vec3(),
            output_from_world: output_from_world.as_mat3(),
        }
    }

    /// Takes the column and row of a pixel, and 1, to a vector from its centre toward the camera.
    pub fn toward_camera_from_pixel(&self, size: Size) -> Mat3 {
        if self.toward_camera != Vec3::ZERO {
            return Mat3::from_cols(Vec3::ZERO, Vec3::ZERO, self.toward_camera);
        }
        let [right, up, _, ahead] = [0, 1, 2, 3].map(|it| self.eye_from_clip.col(it).truncate());
        let (along_x, along_y) =
            (right * (2.0 / size.width as f32), up * (-2.0 / size.height as f32));
        let first = ahead - right + up + 0.5 * (along_x + along_y);
        -Mat3::from_cols(along_x, along_y, first)
    }
}

/// How a draw's directions reach the world. Both matrices are scaled so that their largest entry
/// is 1, which keeps any instance's scale within f32.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DrawFrame {
    /// For tangents and edges.
    pub tangent_matrix: Mat3,
    /// For normals: the inverse transpose, also where the transform flattens.
    pub normal_matrix: Mat3,
    /// The root mean square of the axes' lengths, by which a volume's thickness grows.
    pub scale: f32,
}

impl DrawFrame {
    /// The frame of a draw placed by `world_from_model`.
    pub fn new(world_from_model: &DAffine3) -> Self {
        let linear = unit_scale(world_from_model.matrix3);
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = linear;
        let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let sign = if linear.determinant() < 0.0 { -1.0 } else { 1.0 };
        let squares = world_from_model.matrix3.to_cols_array().into_iter().map(|it| it * it);
        Self {
            tangent_matrix: linear.as_mat3(),
            normal_matrix: unit_scale(cofactors * sign).as_mat3(),
            scale: (squares.sum::<f64>() / 3.0).sqrt() as f32,
        }
    }
}

fn unit_scale(matrix: DMat3) -> DMat3 {
    let largest = matrix.abs().to_cols_array().into_iter().fold(f64::MIN_POSITIVE, f64::max);
    matrix / largest
}

#[cfg(test)]
mod tests {
    use glam::DVec2;

    use super::*;
    use crate::Projection;

    #[test]
    fn clip_coordinates_and_pixels_lead_back_to_eye_space() {
        let settings = Settings::default();
        let (eye, offset) = (DVec3::new(4e6, 1.0, -7e6), DVec3::new(0.3, -0.2, -2.0));
        for lens in [
            Projection::Perspective { yfov_degrees: 50.0 },
            Projection::Orthographic { height: 3.0 },
            Projection::Pinhole { focal: DVec2::ONE, principal_point: DVec2::new(0.3, 0.6) },
        ] {
            let target = eye + DVec3::new(0.2, 0.1, -1.0);
            let camera = Camera::look_at(eye, target, DVec3::Y, lens, 0.01, 9.0).unwrap();
            let clip = camera.clip_from_world(settings.size) * (eye + offset).extend(1.0);
            let found = ViewFrame::new(&camera, &settings).eye_from_clip * clip.as_vec4();
            assert!(found.truncate().abs_diff_eq(offset.as_vec3(), 1e-5), "{lens:?}: {found}");

            let ndc = clip.truncate().truncate() / clip.w;
            let extent = DVec2::new(settings.size.width.into(), settings.size.height.into());
            let pixel = (ndc * DVec2::new(0.5, -0.5) + 0.5) * extent - 0.5;
            let matrix = ViewFrame::new(&camera, &settings).toward_camera_from_pixel(settings.size);
            let toward = (matrix * pixel.extend(1.0).as_vec3()).normalize();
            let away = if camera.is_orthographic() { target - eye } else { offset };
            assert!(toward.abs_diff_eq(-away.normalize().as_vec3(), 1e-6), "{lens:?}: {toward}");
        }
    }
}
