//! The end of a frame: finishing it after a queue was full, lenses, and encoding.

use rastrum_core::{KeyOutput, Output, SurfaceOutput, lens};

use super::{Counters, Frame, Meshes, Position};
use crate::{Float4, Span};

shared! {
    /// Threads in a block of the rescue kernel.
    const RESCUE_THREADS: u32 = 128;
    /// Threads in a block of the lens kernel.
    const LENS_THREADS: u32 = 128;
    /// In `LensParams::picks`: the pixel takes nothing from this face.
    const NO_PICK: u32 = u32::MAX;
    /// A bit of any other pick: the ray meets the sample's triangle.
    const PICK_IS_MET: u32 = 1 << 31;
    /// The side of the square of samples that is searched for the tip of a triangle.
    const LENS_SIDE: u32 = lens::SEARCHED_SAMPLES.isqrt() as u32;
    /// As `lens::SAME_SURFACE`.
    const SAME_SURFACE: f64 = lens::SAME_SURFACE;
    /// As `lens::CLEARLY_NEARER`.
    const CLEARLY_NEARER: f64 = lens::CLEARLY_NEARER;
    /// Threads in a block of the encode kernel.
    const ENCODE_THREADS: u32 = 256;
    /// How many outputs follow from a key.
    const KEY_OUTPUTS: u32 = KeyOutput::COUNT;
    /// How many are interpolated over a surface.
    const SURFACE_OUTPUTS: u32 = SurfaceOutput::COUNT;
    /// Each item is a word that is copied.
    const ENCODE_WORD: u32 = 0;
    /// Each item is a key, which gives a word.
    const ENCODE_KEY: u32 = 1;
    /// Each item is a colour that is copied.
    const ENCODE_PREMULTIPLIED: u32 = 2;
    /// Each item is a colour whose alpha is divided out.
    const ENCODE_STRAIGHT: u32 = 3;
    /// Each item is a colour, which gives a word of 8-bit sRGB with straight alpha, red lowest.
    const ENCODE_SRGB8: u32 = 4;

    structs {
        /// The parameters of the rescue kernel.
        struct RescueParams {
            /// Every draw is drawn.
            frame: Frame,
            /// For each draw, the corners of an element. Lines and points have a pass with no queue.
            corner_counts: Span<u32>,
            /// The scene's.
            meshes: Meshes,
            /// What each part of the pass asked of its queues.
            counters: Span<Counters>,
            /// One word in host memory, which is set to 1 if there was work to do.
            was_needed: Span<u32>,
            /// The room for `Counters::triangles`.
            triangles: u64,
            /// The room for `Counters::clip_jobs`.
            clip_jobs: u64,
            /// The ids in a view.
            id_count: u32,
            /// The first of the pass's views.
            first_view: u32,
            /// Their number.
            view_count: u32,
            /// 1 if the pass drops the masked fragments that do not fit their queue.
            drops_masks: u32,
        }

        /// One output of a distorted view.
        struct LensOutput {
            /// The face's image, or nothing if the output follows from its keys.
            source: Span<u32>,
            /// The distorted image.
            target: Span<u32>,
            /// An `OUTPUT_` value.
            output: u32,
            /// The values in a pixel.
            channels: u32,
            /// 1 for a colour.
            is_color: u32,
            /// Unused.
            padding: u32,
        }

        /// The parameters of the lens kernel.
        struct LensParams {
            /// The colour of a pixel that sees nothing.
            background: Float4,
            /// The face, whose first view has keys at pixel centres.
            frame: Frame,
            /// The scene's.
            meshes: Meshes,
            /// For each draw, the id of its object. It is read only for the `object` output.
            object_ids: Span<u32>,
            /// For each draw, the corners of an element.
            corner_counts: Span<u32>,
            /// For each pixel, its direction in the lens's view space, or zero.
            rays: Span<Position>,
            /// For each pixel, the sample that it takes.
            picks: Span<u32>,
            /// The first `output_count` are made.
            outputs: [LensOutput; Output::ALL.len()],
            /// The lens's pose, by rows.
            view_from_world: [f64; 12],
            /// From the face's plane at distance 1 to its samples.
            scale: [f64; 2],
            /// Added after that.
            offset: [f64; 2],
            /// Raw depth is the first over the distance, less the second.
            depth_encoder: [f64; 2],
            /// By rows. Each entry is -1, 0 or 1.
            face_from_view: [[f32; 3]; 3],
            /// The samples around a ray, nearest first, `LENS_SIDE` to a row.
            search_order: [[[i32; 2]; LENS_SIDE as usize]; LENS_SIDE as usize],
            /// Which face of the cube this is, or -1 if it is the only one.
            side: i32,
            /// The number of outputs.
            output_count: u32,
            /// 1 if this launch also writes the pixels that see nothing.
            writes_blanks: u32,
            /// 0 if a shader has moved the triangles, so that no ray can be met with them.
            meets_triangles: u32,
            /// 1 if colours are interpolated.
            filters_colors: u32,
            /// 1 if normals are in the face's axes, and so must be turned.
            turns_normals: u32,
            /// 1 to find the picks, and 0 to read the face's images at them.
            is_picking: u32,
            /// Unused.
            padding: [u32; 2],
        }

        /// The parameters of the encode kernel.
        struct EncodeParams {
            /// What keys are read from. Its first views are the cameras at pixel centres.
            frame: Frame,
            /// For each draw, the id of its object. It is read only for the `object` output.
            object_ids: Span<u32>,
            /// What all else is read from.
            image: Span<u32>,
            /// It is filled.
            target: Span<u32>,
            /// The item that `target` starts with.
            first: u64,
            /// An `ENCODE_` value.
            mode: u32,
            /// An `OUTPUT_` value.
            output: u32,
            /// If it is not 0, the words from one row of `target` to the next. Only sRGB has it.
            row_length: u32,
            /// Pixels in a row.
            width: u32,
            /// The lowest linear value that rounds above each sRGB code.
            steps: [f32; 256],
        }
    }
}
