//! Filtering a supersampled image down to size.

use crate::{Float4, Span};

shared! {
    /// Threads in a block of the resolve kernel.
    const RESOLVE_THREADS: u32 = 256;
    /// The rows that a block makes through shared memory.
    const RESOLVE_SHARED_ROWS: u32 = 4;
    /// The most weights along an axis.
    const RESOLVE_MAX_TAPS: u32 = 48;

    structs {
        /// The parameters of the resolve kernel.
        struct ResolveParams {
            /// `[view][y][x]`: the large images.
            large: Span<Float4>,
            /// `[view][y][x]`: the small images.
            small: Span<Float4>,
            /// If it is not empty, it is read in place of `weights`.
            global_weights: Span<f32>,
            /// A texture object over the one image of `large`, for the variant that reads through one.
            texture: u64,
            /// The large image's width and height.
            large_size: [u32; 2],
            /// The width and height of what a block makes of the small image.
            block_size: [u32; 2],
            /// The blocks that make one small image.
            view_blocks: u32,
            /// How many times as wide and high the large image is.
            scale: u32,
            /// How far the weights reach past a pixel's own samples, on each side.
            margin: u32,
            /// Unused.
            padding: u32,
            /// `scale + 2 * margin` weights. Parameters lie in constant memory.
            weights: [f32; RESOLVE_MAX_TAPS as usize],
        }
    }
}
