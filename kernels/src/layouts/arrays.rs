//! Geometry that comes from a user's arrays on the device.

use super::{DrawRecord, Position, SurfaceDraw, SurfaceInstance};
use crate::Span;

shared! {
    /// Threads in a block of each kernel whose parameters are here.
    const ARRAY_THREADS: u32 = 256;
    /// In `GatherPosesParams::fault`: every pose is sound.
    const NO_FAULT: u32 = u32::MAX;

    structs {
        /// Matrices of numbers, laid out in any way. A vector is a matrix of one column.
        struct StridedArray {
            /// Where the first number is.
            address: u64,
            /// The numbers from one matrix, row and column to the next.
            strides: [i64; 3],
            /// The rows of a matrix.
            rows: u32,
            /// 1 if the numbers are f64, 0 if f32.
            is_f64: u32,
        }

        /// An instance's transform.
        struct Pose {
            /// By rows.
            world_from_model: [f64; 12],
        }

        /// The parameters of the kernel that gathers vectors.
        struct GatherVectorsParams {
            /// Vectors of three numbers.
            source: StridedArray,
            /// Where they go.
            target: Span<Position>,
        }

        /// The parameters of the kernel that gathers poses.
        struct GatherPosesParams {
            /// Matrices of 3×4 or 4×4.
            source: StridedArray,
            /// One for each of them.
            poses: Span<Pose>,
            /// One element: the first pose that is not a finite affine transform.
            fault: Span<u32>,
            /// 0 to find `fault`, 1 to write `poses` unless there is one.
            writes: u32,
            /// Unused.
            padding: u32,
        }

        /// The parameters of the place kernel.
        struct PlaceParams {
            /// One for each instance.
            poses: Span<Pose>,
            /// The scene's draws.
            draws: Span<DrawRecord>,
            /// One for each draw, or none.
            surface_draws: Span<SurfaceDraw>,
            /// One for each instance, or none.
            surface_instances: Span<SurfaceInstance>,
        }
    }
}
