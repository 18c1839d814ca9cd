//! Geometry that comes from a user's arrays on the device.

use super::{DrawRecord, SurfaceDraw, SurfaceInstance};
use crate::Span;

shared! {
    /// Threads in a block of each kernel whose parameters are here.
    const ARRAY_THREADS: u32 = 256;
    /// In `GatherPosesParams::fault`: every pose is sound.
    const NO_FAULT: u32 = u32::MAX;
    /// In `StridedArray::number_type`.
    const NUMBER_F32: u32 = 0;
    /// Likewise.
    const NUMBER_F64: u32 = 1;
    /// Likewise.
    const NUMBER_I32: u32 = 2;
    /// Likewise.
    const NUMBER_U32: u32 = 3;
    /// Likewise.
    const NUMBER_I64: u32 = 4;

    structs {
        /// Matrices of numbers, laid out in any way. A vector is a matrix of one column.
        struct StridedArray {
            /// Where the first number is.
            address: u64,
            /// The numbers from one matrix, row and column to the next.
            strides: [i64; 3],
            /// The rows of a matrix.
            rows: u32,
            /// One of the `NUMBER_` constants.
            number_type: u32,
        }

        /// An instance's transform.
        struct Pose {
            /// By rows.
            world_from_model: [f64; 12],
        }

        /// The parameters of the kernel that gathers one array of a mesh.
        struct GatherArrayParams {
            /// Vectors: of floats, which become f32, or of indices, which become u32.
            source: StridedArray,
            /// Where they go.
            target: Span<u32>,
            /// None if indices need no check. Otherwise two that start at 0: how far the lowest is
            /// below 0, and the highest plus 1 if it is not below `vertex_count`.
            fault: Span<u64>,
            /// The words of a vector in `target`.
            width: u32,
            /// The number of vertices.
            vertex_count: u32,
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
