//! Alpha, and colour as bytes.

use rastrum_core::srgb::Encoder;
pub use rastrum_core::srgb::{to_byte as srgb8_from_linear, to_linear as linear_from_srgb};

/// Turns premultiplied linear RGBA into 8-bit sRGB with straight alpha.
pub fn straight_srgb8(premultiplied: &[f32]) -> Vec<u8> {
    let ((blocks, rest), encoder) = (premultiplied.as_chunks().0.as_chunks(), Encoder::get());
    let mut pixels = Vec::with_capacity(premultiplied.len() / 4);
    blocks.iter().for_each(|block| pixels.extend_from_slice(&encoder.straight_block(block)));
    pixels.extend(rest.iter().map(|&color| encoder.straight(color)));
    pixels.into_flattened()
}

/// The RGB that 8-bit sRGB with straight alpha shows on black, for formats that have no alpha.
pub(crate) fn over_black(rgba: &[u8]) -> Vec<u8> {
    let unit = |code: u8| f32::from(code) / 255.0;
    let flatten = |&[red, green, blue, alpha]: &[u8; 4]| match alpha {
        0 => [0; 3],
        u8::MAX => [red, green, blue],
        _ => [red, green, blue]
            .map(|code| srgb8_from_linear(linear_from_srgb(unit(code)) * unit(alpha))),
    };
    rgba.as_chunks().0.iter().map(flatten).collect::<Vec<_>>().into_flattened()
}

/// Nothing is left under an alpha of 0, not even a NaN.
pub(crate) fn premultiply([red, green, blue, alpha]: [f64; 4]) -> [f64; 4] {
    if alpha == 0.0 { [0.0; 4] } else { [red * alpha, green * alpha, blue * alpha, alpha] }
}

/// Divides alpha out of a colour. Where there is none, the result is all zero.
pub fn unpremultiply([red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
    if alpha > 0.0 { [red / alpha, green / alpha, blue / alpha, alpha] } else { [0.0; 4] }
}
