//! Places geometry by where it should land in the image.

use glam::{DAffine3, DVec2, DVec3, Vec3};
use rastrum_core::{Camera, Primitive, Projection, Scene, Size};

use crate::Case;

/// A camera and an image size.
#[derive(Clone, Copy, Debug)]
pub struct Canvas {
    /// The camera.
    pub camera: Camera,
    /// The image's size.
    pub size: Size,
}

impl Canvas {
    /// An orthographic view down -z from the origin, one unit to a pixel, with its planes at 0 and
    /// 16. Positions on the sub-pixel grid snap to themselves.
    pub fn flat(size: Size) -> Self {
        let lens = Projection::Orthographic { height: size.height.into() };
        Self {
            camera: Camera::new(DAffine3::IDENTITY, lens, 0.0, 16.0).expect("it is valid"),
            size,
        }
    }

    /// The image's width and height.
    pub fn extent(&self) -> DVec2 {
        DVec2::new(self.size.width.into(), self.size.height.into())
    }

    /// The world position that is seen at `pixel` (from the image's top-left corner), `distance`
    /// along the view axis.
    pub fn point(&self, pixel: DVec2, distance: f64) -> Vec3 {
        let ndc = (2.0 * pixel / self.extent() - 1.0) * DVec2::new(1.0, -1.0);
        let lens = self.camera.clip_from_view(self.size);
        let on_axis = lens * DVec3::new(0.0, 0.0, -distance).extend(1.0);
        let offset = ndc * on_axis.w - on_axis.truncate().truncate();
        let in_view = (offset / DVec2::new(lens.x_axis.x, lens.y_axis.y)).extend(-distance);
        self.camera.view_from_world.inverse().transform_point3(in_view).as_vec3()
    }

    /// A triangle that faces the camera's plane, with its corners at `pixels`.
    pub fn triangle(&self, pixels: [[f64; 2]; 3], distance: f64) -> [Vec3; 3] {
        pixels.map(|pixel| self.point(pixel.into(), distance))
    }

    /// This view of one primitive.
    pub fn case(&self, primitive: Primitive) -> Case {
        Case::new(Scene::from_primitive(primitive), self.camera, self.size)
    }
}
