//! The uniforms of shaders, and the parameters of the stages that run them.

use rastrum_core::shading;

use super::{
    BehindView, DrawRecord, Illumination, ShadeView, SurfaceExtensions, SurfaceMatrix, Surfaces,
    View,
};
use crate::{Float4, Span};

shared! {
    /// Threads in a block of the shade kernels.
    const SHADE_THREADS: u32 = 128;
    /// The most samples that a warp of the multisample shade kernel works on.
    const SHADE_WARP_SAMPLES: u32 = 512;

    /// The most pixels that a warp shades from one square of planes.
    const PLANE_WARP_PIXELS: u32 = 128;

    /// The most probes along a texture footprint.
    const MAX_ANISOTROPY: u32 = shading::MAX_ANISOTROPY;
    /// How much further away than a pixel's own point a corner of a huge element lies.
    const HUGE_RATIO: f32 = shading::HUGE_RATIO;

    structs {
        /// All that a shader reads. As part of a kernel's parameter it lies in constant memory.
        struct ShadeUniforms align(16) {
            /// The lights and the environment.
            illumination: Illumination,
            /// The defaults, and then what `SurfaceMaterial::extensions` points to.
            extensions: Span<SurfaceExtensions>,
            /// One for each view once what lies behind glass has been drawn, or else none.
            behind: Span<BehindView>,
            /// The views.
            views: Span<ShadeView>,
            /// The scene.
            surfaces: Surfaces,
            /// When 0, every material shows its base colour.
            lit: u16,
            /// A `TONEMAP_` value, for lit colour.
            tonemap: u16,
            /// The alpha of every material, or a negative number to leave each its own.
            opacity: f32,
            /// How many pixels the wireframe reaches in from an edge, or 0 for none.
            wireframe_reach: f32,
            /// The wireframe's linear RGB.
            wireframe_color: [f32; 3],
            /// 1 / the width and height of a view.
            inverse_size: [f32; 2],
            /// 1 for the `albedo` output, which a user's shader does not colour.
            is_albedo: u32,
            /// Unused.
            padding: u32,
        }

        /// The parameters of the compose kernel.
        struct ComposeParams {
            /// The frame's views.
            views: Span<View>,
            /// `Frame::camera_draws`.
            draws: Span<DrawRecord>,
            /// By camera, then by draw.
            matrices: Span<SurfaceMatrix>,
            /// How many of `views` lie between a camera's first and the next camera's.
            view_step: u32,
            /// The draws of a camera.
            draw_count: u32,
        }

        /// The visible surfaces of a frame.
        struct Visibility {
            /// `depth_bits << 32 | ~id`, or 0: by camera, sample, row and column.
            keys: Span<u64>,
            /// The width and height of a view, in pixels.
            size: [u32; 2],
            /// How many blocks cover a view, across and down.
            blocks: [u32; 2],
            /// The width and height of a block's tile, in pixels.
            tile: [u32; 2],
            /// `u32::MAX` / `blocks`, with which a thread divides by multiplying.
            inverse_blocks: [u32; 2],
        }

        /// The parameters of the kernels that shade colour.
        struct ShadeParams align(16) {
            /// For the shader.
            uniforms: ShadeUniforms,
            /// What is shaded.
            visibility: Visibility,
            /// Premultiplied RGBA for each pixel, or for each key unless `resolve` is set.
            colors: Span<Float4>,
            /// The colour of an empty key.
            background: Float4,
            /// Samples in a pixel.
            samples: u32,
            /// Whether a pixel's samples are averaged.
            resolve: u32,
            /// 1 / `samples`.
            sample_share: f32,
            /// How many pixels a warp shades.
            warp_pixels: u32,
            /// For a kernel that shades only the samples that a lens reads: `LensParams::picks`.
            picks: Span<u32>,
        }

        /// The parameters of the kernel that writes a value of the visible surface.
        struct SurfaceOutputParams align(16) {
            /// The scene and views.
            uniforms: ShadeUniforms,
            /// What is visible, with one sample in a pixel.
            visibility: Visibility,
            /// The channels of each pixel.
            values: Span<f32>,
            /// The three rows of each of `Scene::object_spaces`, for their output.
            object_spaces: Span<Float4>,
            /// An `OUTPUT_` value.
            output: u32,
            /// The values in a pixel.
            channels: u32,
            /// Unused.
            padding: [u32; 2],
        }
    }
}
