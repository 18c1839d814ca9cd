//! The rays of a lens. Finding them costs more than a frame, so the last lens's are kept.

use std::sync::Arc;

use glam::{DVec2, Vec3};
use rastrum_core::lens::LensMap;
use rayon::prelude::*;

use crate::{Camera, Distortion, Error, Projection, Result, Settings, Size};

/// All that a map depends on. The number is `Settings::ssaa`.
type Lens = (Projection, Distortion, Size, u32);

#[derive(Default)]
pub struct LensMaps(Option<(Lens, Arc<LensMap>)>);

impl LensMaps {
    pub fn get(
        &mut self,
        camera: &Camera,
        distortion: Distortion,
        settings: &Settings,
    ) -> Result<Arc<LensMap>> {
        settings.validate()?;
        camera.validate()?;
        distortion.validate()?;
        let lens = (camera.projection, distortion, settings.size, settings.ssaa);
        let map = match self.0.take().filter(|last| last.0 == lens) {
            Some((_, map)) => map,
            None => {
                let (rays, focal) = pixel_rays(camera, distortion, settings.size)?;
                Arc::new(LensMap::new(rays, focal, settings.ssaa))
            }
        };
        Ok(self.0.insert((lens, map)).1.clone())
    }
}

/// Each pixel's direction in view space, or zero if it sees nothing, and the focal lengths in pixels.
fn pixel_rays(camera: &Camera, distortion: Distortion, size: Size) -> Result<(Vec<Vec3>, DVec2)> {
    let Projection::Pinhole { focal, principal_point } = camera.projection else {
        return Err(Error::Invalid(
            "lens distortion needs a camera with a pinhole projection".into(),
        ));
    };
    let (extent, width) = (DVec2::new(size.width.into(), size.height.into()), size.width as usize);
    let ray_through = distortion.rays();
    let ray = |pixel: usize| {
        let centre = DVec2::new((pixel % width) as f64, (pixel / width) as f64) + 0.5;
        let ray = ray_through((centre / extent - principal_point) / focal).unwrap_or_default();
        ray.as_vec3() * Vec3::new(1.0, -1.0, -1.0)
    };
    Ok(((0..size.pixel_count()).into_par_iter().map(ray).collect(), focal * extent))
}
