//! What one back end made of the view.

use rastrum::unstable::image::{Picture, straight_srgb8};
use rastrum::{Output, Renderer, Result};
use serde::Serialize;

use crate::bench::quick_time;
use crate::options::Shot;

#[derive(Serialize)]
pub struct Rendering {
    pub backend: &'static str,
    pub device: String,
    pub ms: f64,
    #[serde(skip)]
    pub ids: Picture,
    #[serde(skip)]
    pub depths: Picture,
    /// Linear colour, and the same as 8-bit sRGB.
    #[serde(skip)]
    color: Option<(Picture, Vec<u8>)>,
}

impl Rendering {
    /// Times the outputs of `shot` alone, then draws them with the ids and depth that explain them.
    pub fn new(mut renderer: Renderer, shot: &Shot) -> Result<Self> {
        renderer.set_scene(shot.scene.clone())?;
        let ms = quick_time(&mut renderer, &shot.cameras, &shot.settings)?;
        let has_color = shot.settings.outputs.contains(&Output::Color);
        if has_color {
            let mut settings = shot.settings.clone();
            settings.outputs.extend([Output::Triangle, Output::RawDepth]);
            crate::options::warn_of(&renderer.draw(&shot.cameras, &settings)?);
        }
        let device = renderer.device();
        let mut read = |output| Picture::from_output(renderer.read(output, 0)?, output);
        let color = has_color.then(|| read(Output::Color)).transpose()?.map(|linear| {
            let codes = straight_srgb8(linear.image().as_f32().unwrap_or_default());
            (linear, codes)
        });
        let (ids, depths) = (read(Output::Triangle)?, read(Output::RawDepth)?);
        Ok(Self { backend: device.backend.name(), device: device.name, ms, ids, depths, color })
    }

    pub fn ids(&self) -> &[u32] {
        self.ids.image().as_u32().unwrap_or_default()
    }

    pub fn raw_depths(&self) -> &[f32] {
        self.depths.image().as_f32().unwrap_or_default()
    }

    /// The 8-bit sRGB colour of the pixel at `index`, if colour was drawn.
    pub fn color(&self, index: usize) -> Option<[u8; 4]> {
        self.color.as_ref().map(|(_, codes)| codes.as_chunks().0[index])
    }

    /// The colour if it was drawn, else the ids.
    pub fn picture(&self) -> &Picture {
        self.color.as_ref().map_or(&self.ids, |(linear, _)| linear)
    }
}
