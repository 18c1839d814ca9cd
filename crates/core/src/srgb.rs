//! The sRGB transfer curve.

use std::sync::LazyLock;

/// The linear value of each byte.
pub static LINEAR_OF_BYTE: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| decode(byte as f64 / 255.0)));

/// Decodes a value from 0 to 1.
pub fn to_linear(encoded: f32) -> f32 {
    decode(encoded.into())
}

/// The nearest byte. Values outside 0 to 1 are clamped, and NaN is 0.
pub fn to_byte(linear: f32) -> u8 {
    Encoder::get().byte(linear)
}

/// The lowest linear value that rounds to a byte above `byte`.
pub fn step_above(byte: u8) -> f32 {
    to_linear((f32::from(byte) + 0.5) / 255.0)
}

fn decode(value: f64) -> f32 {
    (if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }) as f32
}

/// 2^-13, which is below the first step.
const DARKEST: f32 = 1.0 / 8192.0;

/// The 13 octaves from there to 1 have 128 bins each, and the rest pad that to a power of two.
const BINS: usize = 2048;

/// Rounds linear values to bytes exactly, with one look-up each.
///
/// The high half of a float's bits picks a bin, which holds at most one step between bytes. Its
/// entry has its first byte in the high half, and the float's low half carries into that at the step.
pub struct Encoder([u32; BINS]);

impl Encoder {
    /// The one table.
    pub fn get() -> &'static Self {
        static ENCODER: LazyLock<Encoder> = LazyLock::new(|| {
            let steps: [u32; 256] = std::array::from_fn(|byte| step_above(byte as u8).to_bits());
            let mut entries = [0; BINS];
            for bin in DARKEST.to_bits() >> 16..=1f32.to_bits() >> 16 {
                let byte = steps.partition_point(|&step| step <= bin << 16);
                let until_step = (steps[byte] - (bin << 16)).min(1 << 16);
                entries[bin as usize % BINS] = ((byte as u32 + 1) << 16) - until_step;
            }
            Encoder(entries)
        });
        &ENCODER
    }

    #[inline(always)]
    fn byte(&self, linear: f32) -> u8 {
        let linear = if linear > DARKEST { linear } else { DARKEST };
        let bits = if linear < 1.0 { linear } else { 1.0 }.to_bits();
        (self.0[(bits >> 16) as usize % BINS].wrapping_add(bits & 0xffff) >> 16) as u8
    }

    /// Encodes red, green and blue, and rounds alpha as it is.
    #[inline]
    pub fn bytes(&self, [red, green, blue, alpha]: [f32; 4]) -> [u8; 4] {
        [self.byte(red), self.byte(green), self.byte(blue), (alpha * 255.0 + 0.5) as u8]
    }

    /// Turns premultiplied colours into as many with straight alpha. Where that rounds to 0, all
    /// four bytes are 0.
    #[inline(always)]
    pub fn write_straight(&self, premultiplied: &[[f32; 4]], pixels: &mut [[u8; 4]]) {
        // An alpha of 1 is 255 under the curve too, so that all values make one vectorisable loop.
        if premultiplied.iter().fold(true, |opaque, color| opaque & (color[3] == 1.0)) {
            let values = premultiplied.as_flattened();
            for (byte, &value) in pixels.as_flattened_mut().iter_mut().zip(values) {
                *byte = self.byte(value);
            }
            return;
        }
        for (pixel, &[red, green, blue, alpha]) in pixels.iter_mut().zip(premultiplied) {
            let straight = || self.bytes([red / alpha, green / alpha, blue / alpha, alpha]);
            *pixel = if alpha * 255.0 + 0.5 >= 1.0 { straight() } else { [0; 4] };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_are_the_nearest_by_the_srgb_formula() {
        for step in 0..=100_000 {
            let linear = f64::from(step as f32 / 1e5);
            let curve = 1.055 * linear.powf(1.0 / 2.4) - 0.055;
            let exact = 255.0 * if linear <= 0.0031308 { 12.92 * linear } else { curve };
            assert!((f64::from(to_byte(linear as f32)) - exact).abs() < 0.5001);
        }
        assert_eq!([f32::NAN, -1.0, 7.0, f32::INFINITY].map(to_byte), [0, 0, 255, 255]);
    }

    #[test]
    fn each_byte_begins_exactly_at_its_step() {
        for (byte, step) in (0..255).map(|byte| (byte, step_above(byte))) {
            assert_eq!([step.next_down(), step].map(to_byte), [byte, byte + 1]);
        }
    }

    #[test]
    fn partly_covered_pixels_keep_their_colour() {
        let mut pixels = [[9; 4]; 2];
        Encoder::get()
            .write_straight(&[[0.25, 0.0, 0.25, 0.25], [0.25, 0.0, 0.0, 0.0]], &mut pixels);
        assert_eq!(pixels, [[255, 0, 255, 64], [0; 4]]);
    }
}
