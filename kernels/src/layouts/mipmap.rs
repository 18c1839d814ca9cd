//! Making a texture's mip levels.

use crate::Span;

shared! {
    /// Threads in a block of the mipmap kernel.
    const MIPMAP_THREADS: u32 = 256;

    structs {
        /// The parameters of the mipmap kernel.
        struct MipmapParams {
            /// The level to start from, and all smaller ones, end to end.
            levels: Span<u32>,
            /// The width and height of the first.
            size: [u32; 2],
            /// 1 if red, green and blue are under the sRGB curve.
            srgb: u32,
            /// Unused.
            padding: u32,
            /// The linear value of each sRGB byte.
            srgb_to_linear: [f32; 256],
            /// For each sRGB byte, the lowest linear value that rounds to a higher one.
            steps: [f32; 256],
        }
    }
}
