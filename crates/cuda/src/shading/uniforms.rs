//! Cameras and lights in the kernels' form.

use glam::DVec3;
use rastrum_core::shading::{ShadingLight, ViewFrame};
use rastrum_core::{Camera, Settings};
use rastrum_kernels::Float4;
use rastrum_kernels::layouts::{ShadeLight, ShadeView, WorldPoint};

use crate::geometry::rows;

pub fn shade_view(camera: &Camera, settings: &Settings) -> ShadeView {
    let frame = ViewFrame::new(camera, settings);
    ShadeView {
        eye_from_clip: [0, 1, 2].map(|row| Float4(frame.eye_from_clip.row(row).into())),
        output_from_world: rows(frame.output_from_world),
        toward_camera: frame.toward_camera.into(),
        orthographic: camera.is_orthographic().into(),
        eye: world_point(frame.eye),
        padding: [0; 2],
    }
}

pub fn shade_light(light: &ShadingLight) -> ShadeLight {
    ShadeLight {
        toward: light.toward.into(),
        positioned: light.position.is_some().into(),
        intensity: light.intensity.into(),
        softness: light.softness,
        position: world_point(light.position.unwrap_or_default()),
        cone: light.cone,
        inverse_range_squared: light.inverse_range_squared,
        padding: [0; 3],
    }
}

fn world_point(point: DVec3) -> WorldPoint {
    let coarse = point.as_vec3();
    WorldPoint { coarse: coarse.into(), fine: (point - coarse.as_dvec3()).as_vec3().into() }
}
