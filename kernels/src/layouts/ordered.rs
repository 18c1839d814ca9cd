//! The fine stages that blend, sort and count.

use rastrum_core::{BlendFactor, BlendOperation, StencilOperation, rules};

use super::{ShadeUniforms, TiledParams};
use crate::{Float4, Span};

shared! {
    /// The most samples in a pixel.
    const MAX_SAMPLES: u32 = rules::MAX_SAMPLES as u32;

    /// The layers of a sample that exact transparency holds in shared memory.
    const SHARED_LAYERS: u32 = 32;

    /// A write order: each lane has its own pixels.
    const ORDER_OWNER: u32 = 0;
    /// A write order: lanes that share a pixel take turns by rank.
    const ORDER_RANKED: u32 = 1;
    /// A write order: lanes race, on a device where the lowest wins.
    const ORDER_RACE_LOWEST: u32 = 2;
    /// A write order: lanes race, on a device where the highest wins.
    const ORDER_RACE_HIGHEST: u32 = 3;

    /// Samples start as the background.
    const START_EMPTY: u32 = 0;
    /// Samples start as opaque draws left them, with a stencil value of 0.
    const START_OPAQUE: u32 = 1;
    /// Samples start as an ordered stage left them, with the stencil value in place of the id.
    const START_ORDERED: u32 = 2;

    /// For `OutputState::blending`: the colour replaces what is there.
    const BLENDING_NONE: u8 = 0;
    /// For `OutputState::blending`: `Blend::OVER`.
    const BLENDING_OVER: u8 = 1;
    /// For `OutputState::blending`: by the equations.
    const BLENDING_GENERAL: u8 = 2;

    /// `BlendFactor::Source`. Each of these factors is followed by one minus itself.
    const FACTOR_SOURCE: u8 = BlendFactor::Source as u8;
    /// `BlendFactor::SourceAlpha`.
    const FACTOR_SOURCE_ALPHA: u8 = BlendFactor::SourceAlpha as u8;
    /// `BlendFactor::Destination`.
    const FACTOR_DESTINATION: u8 = BlendFactor::Destination as u8;
    /// `BlendFactor::DestinationAlpha`.
    const FACTOR_DESTINATION_ALPHA: u8 = BlendFactor::DestinationAlpha as u8;
    /// `BlendFactor::Constant`.
    const FACTOR_CONSTANT: u8 = BlendFactor::Constant as u8;
    /// `BlendFactor::SourceAlphaSaturated`, which has no opposite.
    const FACTOR_SATURATED: u8 = BlendFactor::SourceAlphaSaturated as u8;

    /// `BlendOperation::Subtract`.
    const BLEND_SUBTRACT: u8 = BlendOperation::Subtract as u8;
    /// `BlendOperation::ReverseSubtract`.
    const BLEND_REVERSE_SUBTRACT: u8 = BlendOperation::ReverseSubtract as u8;
    /// `BlendOperation::Min`.
    const BLEND_MIN: u8 = BlendOperation::Min as u8;
    /// `BlendOperation::Max`.
    const BLEND_MAX: u8 = BlendOperation::Max as u8;

    /// `StencilOperation::Zero`.
    const STENCIL_ZERO: u8 = StencilOperation::Zero as u8;
    /// `StencilOperation::Replace`.
    const STENCIL_REPLACE: u8 = StencilOperation::Replace as u8;
    /// `StencilOperation::Invert`.
    const STENCIL_INVERT: u8 = StencilOperation::Invert as u8;
    /// `StencilOperation::IncrementClamp`.
    const STENCIL_INCREMENT_CLAMP: u8 = StencilOperation::IncrementClamp as u8;
    /// `StencilOperation::DecrementClamp`.
    const STENCIL_DECREMENT_CLAMP: u8 = StencilOperation::DecrementClamp as u8;
    /// `StencilOperation::IncrementWrap`.
    const STENCIL_INCREMENT_WRAP: u8 = StencilOperation::IncrementWrap as u8;
    /// `StencilOperation::DecrementWrap`.
    const STENCIL_DECREMENT_WRAP: u8 = StencilOperation::DecrementWrap as u8;

    /// Threads in a block of the probe of write order.
    const RACE_THREADS: u32 = 128;

    structs {
        /// A `BlendEquation`.
        struct Equation {
            /// The source's factor.
            source: u8,
            /// The destination's factor.
            destination: u8,
            /// The operation.
            operation: u8,
        }

        /// A `StencilFace`.
        struct StencilRule {
            /// A `Compare`: bits for less, equal and greater.
            compare: u8,
            /// The operation where that fails.
            fail: u8,
            /// The operation where only the depth test fails.
            depth_fail: u8,
            /// The operation where both pass.
            pass: u8,
        }

        /// The `DrawState` of one draw.
        struct OutputState align(16) {
            /// The straight colour of all its fragments, if they have but one.
            flat_color: Float4,
            /// The blend constant.
            constant: Float4,
            /// For clockwise triangles, and for counter-clockwise ones.
            stencil_rules: [StencilRule; 2],
            /// For colour, and for alpha.
            equations: [Equation; 2],
            /// A `BLENDING_` value.
            blending: u8,
            /// A bit for each channel that is written.
            color_write: u8,
            /// A `Compare`, of distances.
            depth_compare: u8,
            /// Whether depth is written.
            depth_write: u8,
            /// Whether there is a stencil test.
            has_stencil: u8,
            /// The stencil reference.
            reference: u8,
            /// The stencil bits that are compared.
            read_mask: u8,
            /// The stencil bits that are written.
            write_mask: u8,
            /// Unused.
            padding: [u8; 10],
        }

        /// Where a pixel's samples are.
        struct SamplePattern align(8) {
            /// In sixteenths of a pixel from its centre.
            offsets: [[i32; 2]; MAX_SAMPLES as usize],
            /// How many there are.
            count: u32,
            /// 1 / `count`.
            share: f32,
        }

        /// Every sample of a frame, between two stages. Both are `[camera][sample][y][x]`.
        struct SampleStore {
            /// Depth bits above an inverted id or a stencil value.
            keys: Span<u64>,
            /// Premultiplied RGBA.
            colors: Span<Float4>,
            /// A `START_` value: what these hold.
            start: u32,
            /// 1 if the stage writes the image, and 0 if it leaves its samples here.
            resolves: u32,
        }

        /// Device memory that warps borrow for the layers beyond `SHARED_LAYERS`.
        struct LayerSlots {
            /// `[slot][layer][lane]`.
            keys: Span<u64>,
            /// A bit for each slot, which is set while it is lent. Spare bits are set.
            taken: Span<u32>,
            /// The layers that a slot holds for each lane.
            layers: u32,
            /// 1 if the frame is drawn again with larger slots should a sample not fit.
            may_grow: u32,
        }

        /// The parameters of the fine stages that write colour.
        struct OrderedParams align(16) {
            /// For the shader.
            uniforms: ShadeUniforms,
            /// The colour of an empty sample.
            background: Float4,
            /// The tiles' lists, in views that are sampled at pixel centres.
            lists: TiledParams,
            /// The samples of a pixel.
            pattern: SamplePattern,
            /// One for each of the frame's draws.
            states: Span<OutputState>,
            /// Where samples come from, and where they go unless they are resolved.
            store: SampleStore,
            /// `[camera][y][x]`: premultiplied RGBA.
            image: Span<Float4>,
            /// For exact transparency.
            slots: LayerSlots,
            /// An `ORDER_` value.
            write_order: u32,
            /// Unused.
            padding: u32,
        }

        /// The parameters of the fine stage that counts fragments.
        struct CountParams {
            /// The tiles' lists, in views that are sampled at pixel centres.
            lists: TiledParams,
            /// The samples of a pixel.
            pattern: SamplePattern,
            /// `[camera][y][x]`: the `coverage` output.
            coverage: Span<u32>,
            /// Likewise the `overdraw` output.
            overdraw: Span<u32>,
        }

        /// The parameters of the probe of write order.
        struct RaceParams {
            /// For stores of 8, 32 and 64 bits: the conflicts won by the lowest lane, by the
            /// highest, and by another. They start at 0.
            wins: Span<u64>,
            /// The races that each warp runs at each width.
            rounds: u32,
            /// Unused.
            padding: u32,
        }
    }
}
