//! The probes of the memory system.

use super::MaterialTexture;
use crate::{Float4, Span};

shared! {
    /// Threads in a block of the read probe, which gives each multiprocessor one block.
    const READS_THREADS: u32 = 1024;
    /// The loads that a thread has in flight. Its steps are a multiple of this.
    const READS_IN_FLIGHT: u32 = 8;
    /// The 16-byte elements that fit constant memory.
    const READS_CONSTANT_ELEMENTS: u32 = 4096;
    /// The elements that the read probe has room for in shared memory.
    const READS_SHARED_ELEMENTS: u32 = 2048;
    /// Threads in a block of the copy probe.
    const COPY_THREADS: u32 = 256;
    /// Threads in a block of the sampler probe.
    const SAMPLER_THREADS: u32 = 128;

    /// Plain loads.
    const SPACE_GLOBAL: u32 = 0;
    /// `__ldg`.
    const SPACE_READ_ONLY: u32 = 1;
    /// `tex2D` on a CUDA array.
    const SPACE_TEXTURE: u32 = 2;
    /// A `__constant__` array.
    const SPACE_CONSTANT: u32 = 3;
    /// A `__shared__` array.
    const SPACE_SHARED: u32 = 4;

    /// A warp reads 32 elements in a row.
    const ACCESS_LINEAR: u32 = 0;
    /// A warp reads a tile 4 elements wide and 8 high.
    const ACCESS_TILED: u32 = 1;
    /// Each lane reads anywhere.
    const ACCESS_RANDOM: u32 = 2;
    /// All lanes of a warp read one element.
    const ACCESS_UNIFORM: u32 = 3;
    /// One thread follows the index in each element's first word, so that each load waits.
    const ACCESS_CHASE: u32 = 4;

    /// A linear congruential generator's multiplier, from Numerical Recipes.
    const RANDOM_MULTIPLIER: u32 = 1_664_525;
    /// Its increment.
    const RANDOM_INCREMENT: u32 = 1_013_904_223;

    structs {
        /// The parameters of the read probe.
        struct ReadsParams {
            /// An image of elements that are each four `u32`. But for a chase, its sides are
            /// powers of two and at least 8.
            elements: Span<Float4>,
            /// Each thread's first position, which is a seed for random access.
            starts: Span<u32>,
            /// Each thread's sum of the words that it read, or where a chase ended.
            sums: Span<u32>,
            /// A texture object over a copy of `elements`.
            texture: u64,
            /// The image is 2^`width_shift` elements wide.
            width_shift: u32,
            /// The elements that each thread reads.
            steps: u32,
            /// A `SPACE_` value.
            space: u32,
            /// An `ACCESS_` value.
            access: u32,
        }

        /// The parameters of the sampler probe.
        struct SamplerParams {
            /// A linear texture, bound to the texture units and in global memory too.
            texture: MaterialTexture,
            /// Six numbers for each footprint: the coordinates, and their change along x and y.
            footprints: Span<f32>,
            /// Two colours for each: the texture units', and the software sampler's.
            colors: Span<Float4>,
        }

        /// One copy.
        struct CopyJob {
            /// What is read.
            from: Span<Float4>,
            /// What is written, of the same length.
            to: Span<Float4>,
        }

        /// The parameters of the copy probe.
        struct CopyParams {
            /// Even blocks do the first, and odd blocks the second.
            jobs: [CopyJob; 2],
        }
    }
}
