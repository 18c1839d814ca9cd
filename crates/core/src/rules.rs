//! The numbers that `docs/reference/rasterization.md` fixes for every back end.

use crate::Size;

/// Fraction bits of a snapped screen coordinate.
pub const SUBPIXEL_BITS: u32 = 8;

/// The largest image width and height.
pub const MAX_IMAGE_SIDE: u32 = 16384;

/// The most triangles, lines and points in one view. 0 is the background's id.
pub const MAX_IDS: u64 = 1 << 40;

/// Back ends draw with ids of 32 bits, so they cut a scene that has more into spans of draws.
pub const MAX_SPAN_IDS: u32 = u32::MAX;

/// How far the guard band reaches from the image's centre, in pixels. Two snapped coordinates
/// then differ by about 2^23 at most, which f32 holds exactly.
pub const GUARD_BAND_PIXELS: u32 = 16384;

/// The smallest clip `w` that is projected, 2^-100: its reciprocal is finite.
pub const MIN_CLIP_W: f32 = f32::from_bits((127 - 100) << 23);

/// The lowest vertex depth that is drawn, -2^60: no step of the depth formula can overflow.
pub const MIN_VERTEX_DEPTH: f32 = -f32::from_bits((127 + 60) << 23);

/// The guard band in normalised device coordinates, along x and y.
pub fn guard_band(size: Size) -> [f32; 2] {
    [size.width, size.height].map(|side| (2 * GUARD_BAND_PIXELS) as f32 / side as f32)
}

/// Half the image's width and height in sub-pixels: the scale and offset of the viewport.
pub fn half_viewport(size: Size) -> [f32; 2] {
    [size.width, size.height].map(|side| (side << (SUBPIXEL_BITS - 1)) as f32)
}

/// The widest line and point, in pixels of the supersampled image.
pub const MAX_LINE_WIDTH: f32 = 256.0;

/// The most samples in a pixel.
pub const MAX_SAMPLES: usize = 16;

/// Half of a line's width or a point's side, in sub-pixels.
pub fn half_width(pixels: f32) -> i32 {
    (pixels * (1 << (SUBPIXEL_BITS - 1)) as f32).round_ties_even() as i32
}

/// Where a pixel with `count` samples has them, in sixteenths from its top-left corner. A count
/// that is not offered has none.
#[rustfmt::skip]
pub fn sample_positions(count: u32) -> &'static [[u8; 2]] {
    match count {
        1 => &[[8, 8]],
        2 => &[[12, 12], [4, 4]],
        4 => &[[6, 2], [14, 6], [2, 10], [10, 14]],
        8 => &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
        16 => &[
            [9, 9], [7, 5], [5, 10], [12, 7], [3, 6], [10, 13], [13, 11], [11, 3],
            [6, 14], [8, 1], [4, 2], [2, 12], [0, 8], [15, 4], [14, 15], [1, 0],
        ],
        _ => &[],
    }
}
