//! The sRGB transfer curve.

use std::sync::LazyLock;

/// The linear value of each byte.
pub static LINEAR_OF_BYTE: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| decode(byte as f64 / 255.0)));

/// For each byte, the lowest linear value that rounds to a higher one.
pub static STEP_ABOVE_BYTE: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| to_linear((byte as f32 + 0.5) / 255.0)));

/// Decodes a value from 0 to 1.
pub fn to_linear(encoded: f32) -> f32 {
    decode(encoded.into())
}

/// The nearest byte. Values outside 0 to 1 are clamped, and NaN is 0.
pub fn to_byte(linear: f32) -> u8 {
    Encoder::get().encode(&[linear])[0]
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
            let steps = STEP_ABOVE_BYTE.map(f32::to_bits);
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

    /// In three loops, of which a compiler vectorises the first and the last.
    #[inline(always)]
    fn encode<const N: usize>(&self, linear: &[f32; N]) -> [u8; N] {
        let (mut bits, mut entries, mut bytes) = ([0; N], [0; N], [0; N]);
        for at in 0..N {
            let value = if linear[at] > DARKEST { linear[at] } else { DARKEST };
            bits[at] = if value < 1.0 { value } else { 1.0 }.to_bits();
        }
        for at in 0..N {
            entries[at] = self.0[(bits[at] >> 16) as usize % BINS];
        }
        for at in 0..N {
            bytes[at] = (entries[at].wrapping_add(bits[at] & 0xffff) >> 16) as u8;
        }
        bytes
    }

    /// Encodes red, green and blue, and rounds alpha as it is.
    #[inline]
    pub fn bytes(&self, [red, green, blue, alpha]: [f32; 4]) -> [u8; 4] {
        let [red, green, blue] = self.encode(&[red, green, blue]);
        [red, green, blue, (alpha * 255.0 + 0.5) as u8]
    }

    /// A premultiplied colour with straight alpha. Where that rounds to 0, all four bytes are 0.
    #[inline]
    pub fn straight(&self, [red, green, blue, alpha]: [f32; 4]) -> [u8; 4] {
        let shows = alpha * 255.0 + 0.5 >= 1.0;
        if shows { self.bytes([red / alpha, green / alpha, blue / alpha, alpha]) } else { [0; 4] }
    }

    /// The same for 16 pixels, which is quicker where they are all alike or all opaque.
    #[inline(always)]
    pub fn straight_block(&self, colors: &[[f32; 4]; 16]) -> [[u8; 4]; 16] {
        let values: &[f32; 64] = bytemuck::cast_ref(colors);
        if (0..60).fold(true, |alike, at| alike & (values[at] == values[at + 4])) {
            [self.straight(colors[0]); 16]
        } else if (0..64).fold(true, |opaque, at| opaque & ((at % 4 < 3) | (values[at] == 1.0))) {
            // An alpha of 1 is 255 under the curve too.
            bytemuck::cast(self.encode(values))
        } else {
            colors.map(|color| self.straight(color))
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
        for (byte, step) in (0..255).zip(*STEP_ABOVE_BYTE) {
            assert_eq!([step.next_down(), step].map(to_byte), [byte, byte + 1]);
        }
    }

    #[test]
    fn partly_covered_pixels_keep_their_colour() {
        assert_eq!(Encoder::get().straight([0.25, 0.0, 0.25, 0.25]), [255, 0, 255, 64]);
        assert_eq!(Encoder::get().straight([0.25, 0.0, 0.25, 0.0]), [0; 4]);
    }

    #[test]
    fn a_block_is_as_its_pixels_whichever_of_them_differs() {
        for odd in [[0.5, 0.2, 0.1, 1.0], [0.5, 0.2, 0.3, 1.0], [0.5, 0.2, 0.1, 0.6]] {
            for place in 0..16 {
                let (mut colors, encoder) = ([[0.5, 0.2, 0.1, 1.0]; 16], Encoder::get());
                colors[place] = odd;
                assert_eq!(encoder.straight_block(&colors), colors.map(|it| encoder.straight(it)));
            }
        }
    }
}
