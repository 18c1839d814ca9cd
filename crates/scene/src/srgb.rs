//! The sRGB transfer curve, for colours that files store in it.

use std::sync::LazyLock;

use glam::Vec4;

static LINEAR_OF_BYTE: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| to_linear(byte as f32 / 255.0)));

pub fn to_linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

fn from_linear(value: f32) -> f32 {
    if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
}

pub fn byte(fraction: f32) -> u8 {
    (fraction * 255.0 + 0.5) as u8
}

/// Alpha is linear on both sides.
pub fn decode(texel: [u8; 4]) -> Vec4 {
    let [red, green, blue, _] = texel.map(|byte| LINEAR_OF_BYTE[usize::from(byte)]);
    Vec4::new(red, green, blue, f32::from(texel[3]) / 255.0)
}

pub fn encode(color: Vec4) -> [u8; 4] {
    [from_linear(color.x), from_linear(color.y), from_linear(color.z), color.w].map(byte)
}

/// Converts vertex colours that run from 0 to `full` into linear ones. Alpha is left as it is.
pub fn linearise(colors: &mut [[f32; 4]], full: f32) {
    let of_byte = &*LINEAR_OF_BYTE;
    for value in colors.iter_mut().flat_map(|color| &mut color[..3]) {
        let byte = *value as u8;
        *value = if full == 255.0 && f32::from(byte) == *value {
            of_byte[usize::from(byte)]
        } else {
            to_linear((*value / full).clamp(0.0, 1.0))
        };
    }
}

/// The value of white among floating-point `colors`, which some programs count to 255.
pub fn guess_full_scale(colors: &[[f32; 4]]) -> f32 {
    if colors.iter().flat_map(|color| &color[..3]).any(|&value| value >= 2.0) { 255.0 } else { 1.0 }
}
