//! Colours that files store in sRGB.

use glam::Vec4;
use rastrum_core::srgb::{Encoder, LINEAR_OF_BYTE, to_linear};

pub fn byte(fraction: f32) -> u8 {
    (fraction * 255.0 + 0.5) as u8
}

/// Alpha is linear on both sides.
pub fn decode(texel: [u8; 4]) -> Vec4 {
    let [red, green, blue, _] = texel.map(|byte| LINEAR_OF_BYTE[usize::from(byte)]);
    Vec4::new(red, green, blue, f32::from(texel[3]) / 255.0)
}

pub fn encode(color: Vec4) -> [u8; 4] {
    Encoder::get().bytes(color.into())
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
