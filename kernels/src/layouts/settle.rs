//! The kernel that joins the spans of a scene whose ids take more than 32 bits.

use super::{DrawRecord, Triangle, View, Winner};
use crate::Span;

shared! {
    /// The step that follows each span.
    const SETTLE_SPAN: u32 = 0;
    /// The step that follows the last.
    const SETTLE_KEYS: u32 = 1;
    /// The step that follows setup, where one stage is to shade several spans.
    const SETTLE_TRIANGLES: u32 = 2;

    structs {
        /// Its parameters. Each step reads only some.
        struct SettleParams {
            /// One for each key or triangle.
            winners: Span<Winner>,
            /// The views that are being drawn.
            views: Span<View>,
            /// Theirs.
            keys: Span<u64>,
            /// The queue that setup fills.
            triangles: Span<Triangle>,
            /// The span's.
            draws: Span<DrawRecord>,
            /// Added to one of its ids, it gives the id in the scene.
            ids_before: u64,
            /// The place of its first draw in `Frame::draws`.
            first_draw: u32,
            /// 1 + the place of the first key in `Frame::keys`.
            first_id: u32,
            /// The step to take.
            step: u32,
            /// Unused.
            padding: u32,
        }
    }
}
