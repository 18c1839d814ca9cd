//! Flow and a user's channels.

use super::{Frame, Meshes, Pose};
use crate::Span;

shared! {
    /// Threads in a block of the derive kernel.
    const DERIVE_THREADS: u32 = 256;
    /// In `DeriveParams::channel_starts`: the primitive lacks the channel.
    const NO_CHANNEL: u32 = u32::MAX;

    structs {
        /// From the world to a place in an image. The lens is OpenCV's, with 0 for a pinhole.
        struct FlowCamera {
            /// By rows.
            view_from_world: [f64; 12],
            /// From the plane at distance 1, with y down, to pixels.
            scale: [f64; 2],
            /// Added after that.
            offset: [f64; 2],
            /// The factors of r², r⁴, r⁶ and r⁸ in the lens's scale.
            radial: [f64; 4],
            /// The factors of r², r⁴ and r⁶ in its divisor.
            rational: [f64; 3],
            /// p1 and p2.
            tangential: [f64; 2],
            /// The r beyond which the lens's polynomial turns back.
            reach: f64,
            /// 1 if distance changes nothing.
            is_orthographic: u32,
            /// 1 if r is the angle from the axis.
            is_fisheye: u32,
        }

        /// What flow needs of a view.
        struct FlowView {
            /// The frame's, and that of the second state.
            cameras: [FlowCamera; 2],
            /// Where its instances start in `DeriveParams::second_poses`.
            first_pose: u64,
        }

        /// The parameters of the derive kernel.
        struct DeriveParams {
            /// Its first views are the cameras at pixel centres.
            frame: Frame,
            /// The scene's.
            meshes: Meshes,
            /// The numbers of their positions.
            positions: Span<f32>,
            /// Each pixel's id, or nothing if the frame's keys have them.
            ids: Span<u32>,
            /// If those take two words each: the id of each draw's first element in the scene.
            first_wide_ids: Span<u64>,
            /// Each pixel's three barycentric weights.
            weights: Span<f32>,
            /// For each draw, the corners of an element.
            corner_counts: Span<u32>,
            /// For each primitive, its first vertex among a channel's `values`.
            channel_starts: Span<u32>,
            /// A channel's vertices, or the second state's `positions`.
            values: Span<f32>,
            /// One for each of the frame's cameras, or none for a channel.
            flow_views: Span<FlowView>,
            /// Each instance's, with NaN for one that stays, or none if all stay.
            second_poses: Span<Pose>,
            /// It is filled.
            target: Span<f32>,
            /// The value that `target` starts with, among those of all the frame's pixels.
            first: u64,
            /// The pixels of a view.
            view_pixels: u32,
            /// The values in a pixel.
            width: u32,
        }
    }
}
