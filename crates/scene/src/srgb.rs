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

/// The value of white among `colors`: 1, 255 or 65535, and at least `least`. Files do not say which,
/// so it is the lowest that holds half of the colours that are not black. Some overshoot is allowed.
pub fn full_scale(colors: &[[f32; 4]], least: f32) -> f32 {
    let count_from = |floor: f32| {
        colors.iter().filter(|color| color[..3].iter().any(|&value| value >= floor)).count()
    };
    let half = count_from(f32::MIN_POSITIVE) / 2;
    let holds = |&full: &f32| full >= least && count_from(full + 1.0) <= half;
    [1.0, 255.0].into_iter().find(holds).unwrap_or(65535.0)
}
