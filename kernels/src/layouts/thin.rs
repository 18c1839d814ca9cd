//! Opaque lines and points under `hybrid`.

use super::{Frame, Meshes};
use crate::Span;

shared! {
    /// Threads in a block of the kernels for lines and points.
    const THIN_THREADS: u32 = 128;
    /// The points that a lane has under way at once.
    const LANE_POINTS: u32 = 4;

    structs {
        /// A draw of lines or points. A task is what one warp does in one view.
        struct ThinDraw {
            /// The number of tasks before its own.
            first_task: u32,
            /// An index into `Frame::draws`.
            draw: u32,
            /// The indices in an element: 2 for lines and 1 for points.
            corners: u32,
            /// Half their width in sub-pixels, which is not 0.
            half_width: i32,
            /// The elements of a task. The last may have fewer.
            task_elements: u32,
            /// The consecutive tasks that have the same elements, and divide the work on them.
            shares: u32,
        }

        /// The parameters of both kernels.
        struct ThinParams {
            /// The frame.
            frame: Frame,
            /// The geometry.
            meshes: Meshes,
            /// What to draw.
            draws: Span<ThinDraw>,
            /// The first view.
            first_view: u32,
            /// The number of views.
            view_count: u32,
            /// The tasks of one view.
            view_tasks: u32,
            /// Unused.
            padding: u32,
        }
    }
}
