//! Morph targets and skins applied to vertices.

use crate::Span;

shared! {
    /// Threads in a block of the deform kernel.
    const DEFORM_THREADS: u32 = 128;

    structs {
        /// A morph target that counts at this moment.
        struct WeightedTarget {
            /// One for each of its attribute's numbers.
            shifts: Span<f32>,
            /// What scales them.
            weight: f32,
            /// Unused.
            padding: u32,
        }

        /// One attribute of a primitive. All is empty if it does not change.
        struct DeformedAttribute {
            /// Its numbers at rest.
            rest: Span<f32>,
            /// What is added to them, in this order.
            targets: Span<WeightedTarget>,
            /// As many as `rest`.
            posed: Span<f32>,
        }

        /// A joint's share in a vertex.
        struct JointWeight {
            /// An index into `DeformParams::joints`.
            joint: u32,
            /// With 0, the joint is not read.
            weight: f32,
        }

        /// An affine transform.
        struct JointMatrix {
            /// The images of the three axes, and the translation.
            columns: [[f32; 3]; 4],
        }

        /// The parameters of the deform kernel.
        struct DeformParams {
            /// Position, normal, tangent, both texture coordinates and colour.
            attributes: [DeformedAttribute; 6],
            /// Empty if there is no skin.
            joints: Span<JointMatrix>,
            /// `influences_per_vertex` for each vertex.
            influences: Span<JointWeight>,
            /// It may be 0.
            influences_per_vertex: u32,
            /// The primitive's.
            vertex_count: u32,
        }
    }
}
