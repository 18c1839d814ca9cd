//! The differentiable operators. Kernels see these in the namespace `diff` of the generated
//! `diff/layouts.cuh`. An optional array that is absent has no elements.

use crate::{Float4, Span};

shared! {
    /// Threads in a block of every kernel.
    const THREADS: u32 = 256;
    /// The most ranges that one launch draws.
    const MAX_RANGES: u32 = 256;
    /// The most channels that can be listed for derivatives.
    const MAX_LISTED_CHANNELS: u32 = 64;
    /// The most levels of a texture, with its base.
    const MAX_LEVELS: u32 = 17;
    /// The most arrays that one launch clears.
    const MAX_CLEARED: u32 = 4;
    /// The 16-byte words that one thread clears.
    const CLEARED_PER_THREAD: u32 = 4;

    /// A pass of `Sums`: adds floats, in any order.
    const PASS_FLOAT: u32 = 0;
    /// A pass of `Sums`: finds each element's largest term.
    const PASS_MEASURE: u32 = 1;
    /// A pass of `Sums`: adds integers, in units that follow from the largest term.
    const PASS_INTEGER: u32 = 2;

    /// Takes the texel that holds the coordinate.
    const FILTER_NEAREST: u32 = 0;
    /// Bilinear in the base level.
    const FILTER_LINEAR: u32 = 1;
    /// Bilinear in one level.
    const FILTER_MIPMAP_NEAREST: u32 = 2;
    /// Bilinear in two levels.
    const FILTER_MIPMAP_LINEAR: u32 = 3;

    /// The texture repeats.
    const BOUNDARY_WRAP: u32 = 0;
    /// Coordinates stop at the outermost texels.
    const BOUNDARY_CLAMP: u32 = 1;
    /// Texels outside are 0.
    const BOUNDARY_ZERO: u32 = 2;
    /// The texture is the six faces of a cube.
    const BOUNDARY_CUBE: u32 = 3;

    structs {
        /// The size of a stack of images.
        struct Stack {
            /// Pixels in a row.
            width: u32,
            /// Rows.
            height: u32,
            /// Pixels in an image.
            image_pixels: u32,
            /// Pixels in all images.
            pixels: u32,
            /// (2^32 - 1) / the width and height, to divide by them.
            inverse_size: [u32; 2],
            /// The width and height of a pixel in normalised device coordinates.
            pixel_size: [f32; 2],
        }

        /// Triangles as indices into vertices, which each view may have its own of.
        struct Faces {
            /// Three for each triangle. They may be out of range.
            indices: Span<u32>,
            /// The number of triangles.
            count: u32,
            /// The number of vertices in a view.
            vertices: u32,
            /// How far apart the views' vertices start: `vertices` or 0.
            view_stride: u64,
        }

        /// Triangles in OpenGL's clip space.
        struct Mesh {
            /// The vertices.
            positions: Span<Float4>,
            /// The triangles.
            faces: Faces,
        }

        /// A gradient that many threads add to. It starts at 0.
        struct Sums {
            /// The sums. After `PASS_MEASURE`, the size of each one's largest term.
            values: Span<f32>,
            /// The sums of `PASS_INTEGER`.
            integers: Span<u64>,
            /// One of the `PASS_` constants.
            pass: u64,
        }

        /// The parameters of the clear kernel.
        struct ClearParams {
            /// What becomes 0. Each starts at a multiple of 16 bytes.
            arrays: [Span<u32>; MAX_CLEARED as usize],
            /// The block after each array's last.
            end_blocks: [u32; MAX_CLEARED as usize],
        }

        /// The parameters of the two draw kernels. An item is one triangle in one view.
        struct DrawParams {
            /// What is drawn.
            mesh: Mesh,
            /// A key for each pixel: its depth above its id.
            keys: Span<u64>,
            /// Optional: the keys of the layer in front.
            peeled: Span<u64>,
            /// A place for each item. Medium ones queue from its start, large ones from its end.
            queue: Span<u32>,
            /// The lengths of those two queues, which start at 0.
            queued: Span<u32>,
            /// The size of `keys`.
            stack: Stack,
            /// Half the width and height in sub-pixels.
            half_viewport: [f32; 2],
            /// The guard band in normalised device coordinates.
            guard_band: [f32; 2],
            /// The number of items.
            items: u32,
            /// Blocks in the grid of the second kernel.
            queue_blocks: u32,
            /// The view of the first range. Each further range is in the next view.
            first_view: u32,
            /// The number of ranges. Those past `MAX_RANGES` need `repeated_items`.
            range_count: u32,
            /// If not 0, every range is the first one, and has this many items.
            repeated_items: u32,
            /// Unused.
            padding: u32,
            /// Each range's first item.
            first_items: [u32; MAX_RANGES as usize],
            /// Each range's first triangle.
            first_triangles: [u32; MAX_RANGES as usize],
        }

        /// The parameters of the barycentrics kernel and its gradient.
        struct BarycentricsParams {
            /// What was drawn.
            mesh: Mesh,
            /// What the draw kernels left.
            keys: Span<u64>,
            /// (u, v, z/w, id), or optionally its gradient.
            rast: Span<Float4>,
            /// The derivatives of u and v on the screen, or optionally their gradient.
            rast_db: Span<Float4>,
            /// The gradient of the positions.
            grad_positions: Sums,
            /// The size of the images.
            stack: Stack,
        }

        /// The parameters of the interpolate kernel and its gradient.
        struct InterpolateParams {
            /// `[vertex][channel]`.
            attributes: Span<f32>,
            /// Indices into those.
            faces: Faces,
            /// (u, v, z/w, id).
            rast: Span<Float4>,
            /// Optional: the derivatives of u and v.
            rast_db: Span<Float4>,
            /// `[pixel][channel]`: the result, or optionally its gradient.
            out: Span<f32>,
            /// Optional, `[pixel][derived channel][x, y]`: its derivatives, or their gradient.
            out_da: Span<f32>,
            /// Optional.
            grad_attributes: Sums,
            /// Optional.
            grad_rast: Span<Float4>,
            /// Optional.
            grad_rast_db: Span<Float4>,
            /// The size of the images.
            stack: Stack,
            /// Channels of an attribute.
            channels: u32,
            /// The length of `listed`, or 0 if all channels have derivatives.
            listed_count: u32,
            /// The channels that have derivatives.
            listed: [u32; MAX_LISTED_CHANNELS as usize],
        }

        /// The sizes of a texture's levels. Each is `[layer][row][column][channel]`.
        struct Pyramid {
            /// Where each level after the base starts in the mipmaps, in texels.
            first_texels: [u32; MAX_LEVELS as usize],
            /// Texels in a row of the base.
            width: u32,
            /// Rows of the base.
            height: u32,
            /// Images, or six times the number of cubes.
            layers: u32,
            /// Channels of a texel.
            channels: u32,
            /// The number of levels after the base.
            last_level: u32,
        }

        /// The parameters of the mipmap kernel and its gradient.
        struct MipmapParams {
            /// The base level, or its gradient.
            base: Span<f32>,
            /// The other levels, or their gradient.
            mipmaps: Span<f32>,
            /// Their sizes.
            pyramid: Pyramid,
            /// The size of the level that is written.
            stack: Stack,
            /// That level.
            level: u32,
            /// The coarsest level whose gradient is added to it.
            coarsest: u32,
        }

        /// The parameters of the texture kernels and their gradients.
        struct TextureParams {
            /// The base level.
            base: Span<f32>,
            /// The other levels.
            mipmaps: Span<f32>,
            /// Two coordinates for each pixel, or three for a cube.
            uv: Span<f32>,
            /// Optional: each coordinate's derivatives along x and y.
            uv_da: Span<f32>,
            /// Optional: what is added to each pixel's level.
            bias: Span<f32>,
            /// `[pixel][channel]`: the result, or its gradient.
            out: Span<f32>,
            /// Optional.
            grad_base: Sums,
            /// Optional.
            grad_mipmaps: Sums,
            /// Optional.
            grad_uv: Span<f32>,
            /// Optional.
            grad_uv_da: Span<f32>,
            /// Optional.
            grad_bias: Span<f32>,
            /// The size of the images.
            stack: Stack,
            /// The size of the texture.
            pyramid: Pyramid,
            /// One of the `FILTER_` constants.
            filter: u32,
            /// One of the `BOUNDARY_` constants.
            boundary: u32,
        }

        /// An entry in the hash table of edges, which starts at 0. A corner is 3 × its triangle
        /// plus its place there, and stands for the edge opposite.
        struct EdgeSlot align(16) {
            /// The greater vertex above the lesser.
            vertices: u64,
            /// The greatest corner that has this edge.
            last_corner: u32,
            /// The least, with its bits inverted.
            first_corner_inverted: u32,
        }

        /// The parameters of the two topology kernels.
        struct TopologyParams {
            /// Three vertices for each triangle.
            indices: Span<u32>,
            /// More slots than there are corners.
            table: Span<EdgeSlot>,
            /// For each corner, another that has the same edge, or all ones.
            neighbors: Span<u32>,
        }

        /// The parameters of the antialias kernels and of the gradient of edges.
        struct VisibilityParams {
            /// What was drawn.
            mesh: Mesh,
            /// What the topology kernels left.
            neighbors: Span<u32>,
            /// (u, v, z/w, id).
            rast: Span<Float4>,
            /// `[pixel][channel]`.
            color: Span<f32>,
            /// How each pixel blends with the one to its right, and above bit 16 with the one above.
            blends: Span<u32>,
            /// The result, or its gradient.
            out: Span<f32>,
            /// Optional.
            grad_color: Span<f32>,
            /// Optional.
            grad_positions: Sums,
            /// Two places for each pixel, for the pairs that something may separate. A pair is
            /// 2 × its first pixel, plus 1 if the second is above.
            queue: Span<u32>,
            /// Their number, which starts at 0.
            queued: Span<u32>,
            /// The threads that share them.
            queue_threads: u64,
            /// The size of the images.
            stack: Stack,
            /// Channels of a colour.
            channels: u32,
            /// What the gradient of the positions is multiplied by.
            boost: f32,
        }
    }
}

impl Stack {
    /// `images` images of this size.
    pub fn new(images: u32, height: u32, width: u32) -> Self {
        Self {
            width,
            height,
            image_pixels: width.wrapping_mul(height),
            pixels: images * width * height,
            inverse_size: [width, height].map(|side| u32::MAX / side.max(1)),
            pixel_size: [width, height].map(|side| 2.0 / side as f32),
        }
    }
}

pub(crate) fn header() -> String {
    let mut header =
        String::from("#pragma once\n#include \"common/base.cuh\"\n\nnamespace diff {\n");
    write_twins(&mut header);
    header + "}\n"
}
