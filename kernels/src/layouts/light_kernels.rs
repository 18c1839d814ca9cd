//! The parameters of the kernels of `kernels/lighting`.

use super::{Illumination, ShadeView, Surfel, SurfelGrid, SurfelLight};
use crate::{Float4, Span};

shared! {
    /// Threads in each of their blocks.
    const LIGHT_THREADS: u32 = 128;
    /// The most suns in an environment.
    const MAX_SUNS: u32 = 4;

    structs {
        /// The parameters of the kernel that resizes an equirectangular picture.
        struct ShrinkParams align(16) {
            /// Rows from the top.
            source: Span<f32>,
            /// The result, which is twice as wide as high.
            texels: Span<Float4>,
            /// Each sun's direction, and the least cosine with it of a texel that is part of it.
            suns: [Float4; MAX_SUNS as usize],
            /// The width and height of `source`.
            size: [u32; 2],
            /// In each of its texels: 3 or 4.
            channels: u32,
            /// The rows of `texels`.
            height: u32,
            /// How many of `suns` there are.
            sun_count: u32,
            /// The most that is left of a sun's texel, as the sum of its channels.
            ceiling: f32,
            /// Unused.
            padding: [u32; 2],
        }

        /// The parameters of the kernel that makes one level of an environment.
        struct PrefilterParams {
            /// An equirectangular picture, twice as wide as high, and its halves down to one row.
            pyramid: Span<Float4>,
            /// The level.
            texels: Span<Float4>,
            /// The first picture's rows, a power of two.
            height: u32,
            /// Cells along the level's side.
            side: u32,
            /// GGX's, or 0.
            alpha: f32,
            /// For each texel.
            samples: u32,
        }

        /// The parameters of the kernel that makes surfels of the views through a grid's slabs.
        struct SurfelCollectParams {
            /// By slab, row and column, as are the next three.
            raw_depths: Span<f32>,
            /// Three for each pixel.
            normals: Span<f32>,
            /// Premultiplied.
            albedos: Span<Float4>,
            /// Premultiplied.
            emissions: Span<Float4>,
            /// It may be too short.
            surfels: Span<Surfel>,
            /// How many there are, with those that did not fit.
            count: Span<u32>,
            /// Its `faces` are written.
            grid: SurfelGrid,
            /// 2 × the views' axis, plus 1 if they show surfaces that face its negative end.
            face: u32,
            /// The first of the grid's seeds.
            seed: u32,
            /// How far a view reaches past either side of its slab, in cells.
            overlap: f32,
            /// Unused.
            padding: u32,
        }

        /// The parameters of the kernel that finds a grid's clearance along one more axis.
        struct SurfelClearanceParams {
            /// Its `clearance` is written.
            grid: SurfelGrid,
            /// The clearance along the earlier axes.
            before: Span<u8>,
            /// From 0 to 2.
            axis: u32,
            /// Unused.
            padding: u32,
        }

        /// The parameters of the kernels that light surfels.
        struct SurfelLightParams align(16) {
            /// Its surfels have the light of the last bounce.
            illumination: Illumination,
            /// Their light after this one.
            next: Span<SurfelLight>,
            /// From each surfel.
            rays: u32,
            /// Counts the bounces, so that each has rays of its own.
            round: u32,
            /// Unused.
            padding: [u32; 2],
        }

        /// The parameters of the kernel that puts the environment and the ground behind colour.
        struct BackdropParams align(16) {
            /// For the ground's shadows.
            illumination: Illumination,
            /// The views.
            views: Span<ShadeView>,
            /// By view, row and column: premultiplied, and drawn over nothing.
            colors: Span<Float4>,
            /// The environment as it was given, three for each texel, or none.
            picture: Span<f32>,
            /// What shows if there is no picture.
            background: Float4,
            /// The ground's unit normal and its height over the origin, or zero.
            ground: Float4,
            /// The width and height of `picture`.
            picture_size: [u32; 2],
            /// Those of a view.
            size: [u32; 2],
            /// The tone map of the picture.
            tonemap: u32,
            /// Unused.
            padding: [u32; 3],
        }
    }
}
