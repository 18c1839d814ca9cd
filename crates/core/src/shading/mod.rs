//! What every back end prepares on the host before it shades. See `docs/reference/shading.md`.

mod albedo_fits;
mod casters;
mod frames;
mod lights;
mod meter;
mod mipmaps;

pub use albedo_fits::{GGX_EDGE, GGX_LOSS, SHEEN_ALBEDO};
pub use casters::CasterCutoff;
pub use frames::{DrawFrame, ViewFrame};
pub use lights::{ShadingLight, lights, max_light_count};
pub use meter::{auto_stops, auto_stops_under};
pub use mipmaps::{MipChains, mip_sizes, smaller_levels};

pub use crate::scene::slots::Encoding;
use crate::{AlphaMode, Lighting, Material, Settings, Shading, Slot, TextureUse};

/// The most probes along a texture footprint.
pub const MAX_ANISOTROPY: u32 = 16;

/// The least perceptual roughness. Below it a point light's highlight falls between pixels.
pub const MIN_ROUGHNESS: f32 = 0.06;

/// An element is *huge* at a pixel if a corner's clip x, y or w is over this many times the w
/// there. Interpolating in f32 would then lose more than 10 of its 24 bits.
pub const HUGE_RATIO: f32 = 1024.0;

/// The environment's radiance from below.
pub const SKY_FLOOR: [f32; 3] = [0.21, 0.20, 0.19];

/// The environment's radiance from just above the horizon.
pub const SKY_HORIZON: [f32; 3] = [0.62, 0.61, 0.60];

/// The environment's radiance from overhead.
pub const SKY_ZENITH: [f32; 3] = [0.34, 0.38, 0.45];

/// The sizes of the shader of lit colour. Each has all of the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShaderSize {
    /// Lights and the plain sky.
    Plain,
    /// An environment and shadows.
    Shadowed,
    /// Bounced light and glTF's extensions.
    Rich,
}

/// The least that a frame needs. `has_extensions` is whether `Material::has_extensions` holds for
/// any of the materials in question.
pub fn shader_size(has_extensions: bool, settings: &Settings) -> ShaderSize {
    if (has_extensions && settings.materials) || settings.lighting == Lighting::Bounced {
        ShaderSize::Rich
    } else if settings.has_plain_sky() {
        ShaderSize::Plain
    } else {
        ShaderSize::Shadowed
    }
}

/// Whether lit colour needs the rich shader, where the plain one is the only other.
pub fn is_rich(has_extensions: bool, settings: &Settings) -> bool {
    shader_size(has_extensions, settings) != ShaderSize::Plain
}

/// Whether a frame first draws what lies behind glass, if it has any. See [`is_glass`].
pub fn shows_glass(settings: &Settings) -> bool {
    let is_lit = settings.shading == Shading::Pbr && settings.outputs.iter().any(|it| it.is_lit());
    is_lit && settings.materials && settings.caster_cutoff.is_none()
}

/// Whether `material` shows the scene behind it, by transmission.
pub fn is_glass(material: &Material) -> bool {
    material.transmission > 0.0 && !material.unlit
}

/// The polynomial in `x` and `y` with the coefficients `rows`, as nested calls of a shading
/// language's function `fma`.
pub fn polynomial_code<const N: usize>(rows: &[[f32; N]], [x, y]: [&str; 2], fma: &str) -> String {
    let horner = |terms: Vec<String>, variable| {
        let step = |sum, term| format!("{fma}({sum}, {variable}, {term})");
        terms.into_iter().rev().reduce(step).unwrap_or_default()
    };
    let row = |row: &[f32; N]| horner(row.iter().map(|it| format!("{it:?}f")).collect(), y);
    horner(rows.iter().map(row).collect(), x)
}

/// Whether one of the outputs of `settings` shows the texture in `slot` even without lighting.
pub fn shows_slot(slot: Slot, settings: &Settings) -> bool {
    settings.outputs.iter().any(|output| output.slots().contains(&slot))
}

/// Those of `Material::textures` that a frame with `settings` reads.
pub fn textures_read(
    material: &Material,
    settings: &Settings,
) -> [Option<TextureUse>; Slot::COUNT] {
    let masked = matches!(material.alpha_mode, AlphaMode::Mask { .. });
    let lit = settings.outputs.iter().any(|output| output.is_lit())
        && settings.shading == Shading::Pbr
        && !material.unlit;
    let built_in = |slot| lit || shows_slot(slot, settings) || (masked && slot == Slot::BaseColor);
    let is_read = |slot| settings.materials && (settings.shader.is_some() || built_in(slot));
    let textures = material.textures();
    Slot::ALL.map(|slot| textures[slot as usize].filter(|_| is_read(slot)))
}
