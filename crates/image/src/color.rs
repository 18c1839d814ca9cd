//! The sRGB transfer function and alpha.

use std::sync::LazyLock;

/// sRGB rises by at most 3,295 codes per unit, so a bin holds at most one step between codes.
const BINS: usize = 4096;

/// Rounds linear values to sRGB codes exactly, without a power function for each.
struct Quantizer {
    code_at_bin_start: [u8; BINS + 1],
    /// The lowest value that rounds above each code.
    next_step: [f32; 256],
}

static QUANTIZER: LazyLock<Quantizer> = LazyLock::new(|| {
    let next_step = std::array::from_fn(|code| rastrum_core::shading::srgb_step(code as u8));
    let code_at_bin_start = std::array::from_fn(|bin| {
        next_step.partition_point(|&step| step <= bin as f32 / BINS as f32) as u8
    });
    Quantizer { code_at_bin_start, next_step }
});

impl Quantizer {
    fn code(&self, linear: f32) -> u8 {
        let linear = linear.clamp(0.0, 1.0);
        let code = self.code_at_bin_start[(linear * BINS as f32) as usize];
        code + u8::from(linear >= self.next_step[usize::from(code)])
    }
}

/// Decodes an sRGB value from 0 to 1.
pub fn linear_from_srgb(encoded: f32) -> f32 {
    let encoded = f64::from(encoded);
    (if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) })
        as f32
}

/// The nearest 8-bit sRGB code. Values outside 0 to 1 are clamped, and NaN is 0.
pub fn srgb8_from_linear(linear: f32) -> u8 {
    QUANTIZER.code(linear)
}

/// Turns premultiplied linear RGBA into 8-bit sRGB with straight alpha.
pub fn straight_srgb8(premultiplied: &[f32]) -> Vec<u8> {
    let quantizer = &*QUANTIZER;
    let encode = |&pixel: &[f32; 4]| {
        let [red, green, blue, alpha] = unpremultiply(pixel);
        match (alpha * 255.0 + 0.5) as u8 {
            0 => [0; 4],
            alpha => [quantizer.code(red), quantizer.code(green), quantizer.code(blue), alpha],
        }
    };
    premultiplied.as_chunks().0.iter().map(encode).collect::<Vec<_>>().into_flattened()
}

pub(crate) fn premultiply([red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
    [red * alpha, green * alpha, blue * alpha, alpha]
}

pub(crate) fn unpremultiply([red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
    if alpha > 0.0 { [red / alpha, green / alpha, blue / alpha, alpha] } else { [0.0; 4] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_the_nearest_by_the_srgb_formula() {
        for step in 0..=100_000 {
            let linear = f64::from(step as f32 / 1e5);
            let curve = 1.055 * linear.powf(1.0 / 2.4) - 0.055;
            let exact = 255.0 * if linear <= 0.0031308 { 12.92 * linear } else { curve };
            assert!((f64::from(srgb8_from_linear(linear as f32)) - exact).abs() < 0.5001);
        }
        let odd = [f32::NAN, -1.0, 7.0, f32::INFINITY];
        assert_eq!(odd.map(srgb8_from_linear), [0, 0, 255, 255]);
    }

    #[test]
    fn partly_covered_pixels_keep_their_colour() {
        assert_eq!(straight_srgb8(&[0.25, 0.0, 0.25, 0.25]), [255, 0, 255, 64]);
    }
}
