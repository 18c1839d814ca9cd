//! Geometry that comes from a user's arrays on the device.

use rastrum_core::sieve;

use super::{DrawRecord, Meshes, SurfaceDraw, SurfaceInstance};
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
    /// Likewise.
    const NUMBER_U8: u32 = 5;
    /// As `sieve::SLIVER_ASPECT`.
    const SLIVER_ASPECT: f32 = sieve::SLIVER_ASPECT;
    /// As `sieve::LEAST_LEAN`.
    const LEAST_LEAN: f32 = sieve::LEAST_LEAN;
    /// The sieve's first step, which empties `SieveParams::leans`.
    const SIEVE_CLEAR: u32 = 0;
    /// The second fills it, from each mesh of a group.
    const SIEVE_LEAN: u32 = 1;
    /// The third writes each mesh's suspects.
    const SIEVE_MARK: u32 = 2;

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

        /// The parameters of the sieve for doubled faces.
        struct SieveParams {
            /// One mesh of triangles.
            mesh: Meshes,
            /// A hash table of positions. Each byte has the directions that triangles lean to there.
            leans: Span<u32>,
            /// A bit for each triangle.
            suspects: Span<u32>,
            /// One of the `SIEVE_` constants.
            step: u32,
            /// Unused.
            padding: u32,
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
