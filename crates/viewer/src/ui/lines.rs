//! Lines of the world, as they lie over a frame.

use egui::{Pos2, Rect, pos2};
use glam::{DMat4, DVec3, DVec4};
use rastrum_core::{Camera, Size};

/// Takes lines to pixels, within a part of a frame.
pub struct Projector {
    /// To homogeneous pixel coordinates and raw depth.
    pixel_from_world: DMat4,
    pixels: Rect,
}

impl Projector {
    pub fn new(camera: &Camera, size: Size, pixels: Rect) -> Self {
        let half = DVec3::new(size.width.into(), size.height.into(), 0.0) / 2.0;
        let pixel_from_clip =
            DMat4::from_translation(half) * DMat4::from_scale(DVec3::new(half.x, -half.y, 1.0));
        Self { pixel_from_world: pixel_from_clip * camera.clip_from_world(size), pixels }
    }

    /// The column, row and raw depth of each end of the part that shows.
    pub fn line(&self, ends: [DVec3; 2]) -> Option<[DVec3; 2]> {
        cut(ends.map(|end| self.pixel_from_world * end.extend(1.0)), self.pixels)
    }

    /// The parts that show of the edges of a triangle, a line or a point, in pixels.
    pub fn edges(&self, corners: &[DVec3]) -> Vec<[Pos2; 2]> {
        let pairs = corners.iter().zip(corners.iter().cycle().skip(1));
        pairs.filter_map(|(&a, &b)| Some(self.line([a, b])?.map(flat))).collect()
    }
}

/// `camera` with planes that also hold lines around a scene of this `radius`.
pub fn with_wide_planes(mut camera: Camera, radius: f64) -> Camera {
    (camera.near, camera.far) = match camera.is_orthographic() {
        true => (camera.near - 4.0 * radius, camera.far),
        false => (1e-4 * radius, f64::INFINITY),
    };
    camera
}

/// Without its depth.
pub fn flat(place: DVec3) -> Pos2 {
    pos2(place.x as f32, place.y as f32)
}

/// Cutting comes before the division, since an end may lie behind the camera.
fn cut(mut ends: [DVec4; 2], pixels: Rect) -> Option<[DVec3; 2]> {
    let planes = [
        DVec4::W - DVec4::Z,
        DVec4::X - DVec4::W * f64::from(pixels.left()),
        DVec4::Y - DVec4::W * f64::from(pixels.top()),
        DVec4::W * f64::from(pixels.right()) - DVec4::X,
        DVec4::W * f64::from(pixels.bottom()) - DVec4::Y,
    ];
    for plane in planes {
        let [a, b] = ends.map(|end| end.dot(plane));
        match (a >= 0.0, b >= 0.0) {
            (true, true) => {}
            (false, false) => return None,
            (keeps_a, _) => ends[usize::from(keeps_a)] = ends[0].lerp(ends[1], a / (a - b)),
        }
    }
    Some(ends.map(|end| end.truncate() / end.w)).filter(|ends| ends.iter().all(|it| it.is_finite()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edge_that_passes_behind_the_camera_leaves_on_its_own_side() {
        let pixels = Rect::from_min_max(pos2(10.0, 10.0), pos2(20.0, 20.0));
        let (ahead, behind) =
            (DVec4::new(30.0, 30.0, 0.1, 2.0), DVec4::new(30.0, -15.0, 0.1, -1.0));
        let shown = cut([ahead, behind], pixels).map(|ends| ends.map(flat));
        assert_eq!(shown, Some([pos2(15.0, 15.0), pos2(20.0, 15.0)]));
        assert_eq!(cut([behind, behind], pixels), None);
    }
}
