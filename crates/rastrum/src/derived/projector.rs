//! Where a camera shows a point of the world.

use bytemuck::Zeroable;
use glam::{DAffine3, DVec2, DVec3};
use rastrum_cuda::{FlowCamera, by_rows};

use crate::{Camera, Distortion, Size};

pub struct Projector {
    view_from_world: DAffine3,
    is_orthographic: bool,
    lens: Option<Distortion>,
    /// These three are as in `FlowCamera`.
    scale: DVec2,
    offset: DVec2,
    reach: f64,
}

impl Projector {
    pub fn new(camera: &Camera, lens: Option<Distortion>, size: Size) -> Self {
        let extent = DVec2::new(size.width.into(), size.height.into());
        let [scale, offset] = camera.intrinsics(size).map(|it| it * extent);
        Self {
            view_from_world: camera.view_from_world,
            is_orthographic: camera.is_orthographic(),
            lens,
            scale,
            offset,
            reach: lens.map_or(f64::INFINITY, |lens| lens.reach()),
        }
    }

    /// In pixels from the image's top-left corner. It may lie outside the image.
    pub fn project(&self, world: DVec3) -> Option<DVec2> {
        let seen = self.view_from_world.transform_point3(world);
        let (across, ahead) = (DVec2::new(seen.x, -seen.y), -seen.z);
        let point = match self.lens {
            Some(Distortion::Fisheye { .. }) if across != DVec2::ZERO => {
                across.normalize() * across.length().atan2(ahead)
            }
            _ if self.is_orthographic => across,
            _ => (ahead > 0.0).then(|| across / ahead)?,
        };
        let bent = self.lens.map_or(point, |lens| lens.distort(point));
        (point.length() <= self.reach).then(|| bent * self.scale + self.offset)
    }

    /// The same for the kernel.
    pub fn record(&self) -> FlowCamera {
        let pinhole = FlowCamera {
            view_from_world: by_rows(&self.view_from_world),
            scale: self.scale.into(),
            offset: self.offset.into(),
            reach: self.reach,
            is_orthographic: self.is_orthographic.into(),
            ..Zeroable::zeroed()
        };
        match self.lens {
            Some(Distortion::RadialTangential { radial, rational, tangential }) => {
                FlowCamera { radial, rational, tangential, ..pinhole }
            }
            Some(Distortion::Fisheye { radial }) => FlowCamera { radial, is_fisheye: 1, ..pinhole },
            _ => pinhole,
        }
    }
}
