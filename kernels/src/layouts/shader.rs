//! What a user's shader reads besides the scene.

use rastrum_core::MAX_UNIFORM_WORDS;

use super::{DrawRecord, ShadeUniforms, View};
use crate::Span;

shared! {
    structs {
        /// It lies in global memory, where the rasterizing stages can reach it too.
        struct ShaderInputs align(16) {
            /// What the shade stages have in their parameter.
            frame: ShadeUniforms,
            /// The scene's draws.
            draws: Span<DrawRecord>,
            /// The frame's views.
            views: Span<View>,
            /// How many of `views` lie between a camera's first and the next camera's.
            view_step: u32,
            /// Unused.
            padding: [u32; 3],
            /// The shader's `struct Uniforms`.
            uniforms: [u32; MAX_UNIFORM_WORDS],
        }
    }
}
