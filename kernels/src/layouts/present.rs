//! Colour for a window.

use crate::{Float4, Span};

shared! {
    /// Threads in a block of the present kernel.
    const PRESENT_THREADS: u32 = 256;

    structs {
        /// The parameters of the present kernel.
        struct PresentParams {
            /// Premultiplied linear colour, of which as many rows are read as `codes` has.
            colors: Span<Float4>,
            /// `[y][x]`: RGBA in 8-bit sRGB with straight alpha, red lowest.
            codes: Span<u32>,
            /// Pixels in a row of `colors`.
            width: u32,
            /// Elements in a row of `codes`.
            row_length: u32,
            /// The lowest linear value that rounds above each code.
            steps: [f32; 256],
        }
    }
}
