//! The picture of a view without its glass, which the glass then shows.

use crate::{Float4, Span};

shared! {
    structs {
        /// A pixel of that picture, or a weighted mean of several.
        struct BehindTexel {
            /// Linear RGBA, premultiplied.
            color: [f32; 4],
            /// 1 at the near plane, and 0 at the far one or where nothing is drawn.
            depth: f32,
        }

        /// That picture for one camera.
        struct BehindView align(16) {
            /// Takes eye space to clip coordinates, by rows.
            clip_from_eye: [Float4; 4],
            /// The picture and its halves down to one texel, each by rows. Halving rounds up.
            texels: Span<BehindTexel>,
            /// The picture's width and height.
            size: [u32; 2],
            /// The number of halvings.
            last_level: u32,
            /// Unused.
            padding: u32,
        }

        /// The parameters of the kernel that makes one level of each view.
        struct BehindParams {
            /// They are all of one size.
            views: Span<BehindView>,
            /// Their colours, from which level 0 is made.
            colors: Span<Float4>,
            /// Their keys at the pixels' centres, likewise.
            keys: Span<u64>,
            /// The level.
            level: u32,
            /// Unused.
            padding: u32,
        }
    }
}
