//! What one back end made of the view.

use rastrum::glam::{DVec3, Vec3};
use rastrum::unstable::image::{Picture, straight_srgb8};
use rastrum::{Output, Renderer, Result, Scene, Size, Texture};
use serde::Serialize;

use crate::Subject;
use crate::levels::Levels;

/// 8-bit sRGB with straight alpha.
pub type Rgba = [u8; 4];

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
    pub color: Option<(Picture, Vec<Rgba>)>,
    /// If the colour may come from textures: the colour with each texture flattened to its mean.
    #[serde(skip)]
    pub flat_colors: Vec<Rgba>,
    /// Only the first back end has them, and only beside `flat_colors`.
    #[serde(skip)]
    pub levels: Option<Levels>,
}

impl Rendering {
    /// `renderer` has just drawn `shot` with ids and raw depth, and took `ms` for its outputs alone.
    pub fn read(mut renderer: Renderer, shot: Subject, ms: f64, is_first: bool) -> Result<Self> {
        let has_color = shot.settings.outputs.contains(&Output::Color);
        let device = renderer.device();
        let mut read = |output| Picture::from_output(renderer.read(output, 0)?, output);
        let color = has_color.then(|| read(Output::Color)).transpose()?.map(|linear| {
            let codes = encode(linear.image().as_f32());
            (linear, codes)
        });
        let (ids, depths) = (read(Output::Triangle)?, read(Output::RawDepth)?);
        let (mut flat_colors, mut levels) = (Vec::new(), None);
        if has_color && shot.settings.materials && !shot.scene.textures.is_empty() {
            levels = is_first.then(|| Levels::new(&mut renderer, shot)).transpose()?;
            renderer.set_scene(with_flat_textures(shot.scene))?;
            renderer.draw(shot.cameras, shot.settings)?;
            flat_colors = read_colors(&mut renderer)?;
        }
        let (backend, device) = (device.backend.name(), device.name);
        Ok(Self { backend, device, ms, ids, depths, color, flat_colors, levels })
    }

    pub fn ids(&self) -> &[u32] {
        self.ids.image().as_u32().unwrap_or_default()
    }

    pub fn raw_depths(&self) -> &[f32] {
        self.depths.image().as_f32().unwrap_or_default()
    }

    /// The 8-bit sRGB colour of the pixel at `index`, if colour was drawn.
    pub fn color(&self, index: usize) -> Option<Rgba> {
        self.color.as_ref().map(|(_, codes)| codes[index])
    }

    /// The colour if it was drawn, else the ids.
    pub fn picture(&self) -> &Picture {
        self.color.as_ref().map_or(&self.ids, |(linear, _)| linear)
    }
}

/// The colour of the last frame.
pub fn read_colors(renderer: &mut Renderer) -> Result<Vec<Rgba>> {
    Ok(encode(renderer.read(Output::Color, 0)?.as_f32()))
}

/// The largest difference in one channel.
pub fn steps_apart(a: Rgba, b: Rgba) -> u8 {
    a.into_iter().zip(b).map(|(a, b)| a.abs_diff(b)).max().unwrap_or_default()
}

fn encode(linear: Option<&[f32]>) -> Vec<Rgba> {
    straight_srgb8(linear.unwrap_or_default()).as_chunks().0.into()
}

/// No way of filtering can change the colours of this scene.
fn with_flat_textures(scene: &Scene) -> Scene {
    let mut flat = scene.clone();
    for texture in &mut flat.textures {
        let sum = |at: usize| texture.texels.iter().map(|texel| u64::from(texel[at])).sum::<u64>();
        let mean = [0, 1, 2, 3].map(|at| (sum(at) / texture.texels.len().max(1) as u64) as u8);
        let count = texture.floats.len() as f64;
        let sum: DVec3 = texture.floats.iter().map(|&texel| Vec3::from(texel).as_dvec3()).sum();
        *texture = Texture::new(Size::new(1, 1), vec![mean]);
        texture.floats.extend((count > 0.0).then(|| (sum / count).as_vec3().to_array()));
    }
    flat
}
