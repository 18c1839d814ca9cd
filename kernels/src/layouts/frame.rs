//! What both pipelines share.

use super::{MAX_SAMPLES, Surfaces};
use crate::Span;

shared! {
    /// Fraction bits of a snapped coordinate.
    const SUBPIXEL_BITS: i32 = 8;
    /// How far the guard band reaches from the image's centre, in sub-pixels.
    const GUARD_BAND_SUBPIXELS: i32 = 1 << 22;
    /// The smallest clip w that is projected.
    const MIN_CLIP_W: f32 = f32::from_bits((127 - 100) << 23);
    /// The lowest vertex depth that is drawn.
    const MIN_VERTEX_DEPTH: f32 = -f32::from_bits((127 + 60) << 23);
    /// The most triangles that clipping makes of one.
    const MAX_PIECES: u32 = 6;

    /// In place of a first index: the primitive's points are its vertices, in order.
    const NO_INDICES: u32 = u32::MAX;

    /// A draw flag: triangles that run counter-clockwise in the image are kept.
    const KEEP_COUNTER_CLOCKWISE: u32 = 1;
    /// A draw flag: triangles that run clockwise in the image are kept.
    const KEEP_CLOCKWISE: u32 = 2;
    /// A draw flag: fragments must pass the material's alpha mask, or the user's shader.
    const ALPHA_MASKED: u32 = 4;
    /// The bits that the draw flags take.
    const DRAW_FLAG_BITS: u32 = 3;

    structs {
        /// One image of keys: a camera, sampled at one place in each pixel.
        struct View align(16) {
            /// Projection × view, by rows.
            clip_from_world: [f64; 16],
            /// The sample's place from a pixel's top-left corner, in sub-pixels.
            sample_offset: [i32; 2],
            /// The camera's place among the frame's.
            camera: u32,
            /// Where its draws start in `Frame::camera_draws`.
            first_draw: u32,
            /// From raw depth to distance: the slope and offset of a numerator, then a denominator.
            depth_decoder: [f32; 4],
        }

        /// Where the samples of a pixel lie, measured from the first in sub-pixels. All 0 is one sample.
        struct SampleSpread {
            /// Each sample's place.
            steps: [[i32; 2]; MAX_SAMPLES as usize],
            /// The least x and y among them.
            least: [i32; 2],
            /// The greatest.
            most: [i32; 2],
            /// There are 2^this samples.
            shift: u32,
            /// Unused.
            padding: u32,
        }

        /// One primitive of one instance. The table is in order of id.
        struct DrawRecord align(16) {
            /// The instance's transform, by rows.
            world_from_model: [f64; 12],
            /// The id of the first element, within its span.
            first_id: u32,
            /// The number of elements.
            element_count: u32,
            /// The draw flags.
            flags: u32,
            /// Where the primitive starts in `Meshes::indices`, or `NO_INDICES`.
            first_index: u32,
            /// What its indices count from in `Meshes::positions`.
            first_vertex: u32,
            /// The primitive's place in the scene.
            primitive: u32,
            /// The instance's place in the scene.
            instance: u32,
            /// The material's place in the scene.
            material: u32,
        }

        /// A point of a model.
        struct Position {
            /// Along x.
            x: f32,
            /// Along y.
            y: f32,
            /// Along z.
            z: f32,
        }

        /// Every primitive as the scene gives it, end to end.
        struct Meshes {
            /// The vertices.
            positions: Span<Position>,
            /// The corners of the elements.
            indices: Span<u32>,
        }

        /// Where a triangle comes from.
        struct Origin {
            /// Its id.
            id: u32,
            /// An index into `Frame::views`.
            view: u32,
            /// An index into `Frame::draws`, above that draw's flags.
            draw_and_flags: u32,
        }

        /// A triangle after setup. Its area is positive, and its box is in the image and not empty.
        struct Triangle align(16) {
            /// The corners in sub-pixels, measured from the sample of pixel (0, 0).
            x: [i32; 3],
            /// Likewise.
            y: [i32; 3],
            /// The depth at corner 0.
            z: f32,
            /// The change of depth for a sub-pixel along x.
            dz_dx: f32,
            /// The change of depth for a sub-pixel along y.
            dz_dy: f32,
            /// The least depth of a fragment.
            z_min: f32,
            /// The greatest depth of a fragment.
            z_max: f32,
            /// Where it comes from.
            origin: Origin,
            /// The first column that it may cover, and above bit 16 the first row.
            box_start: u32,
            /// The column and row after the last, likewise.
            box_end: u32,
        }

        /// Work done and avoided. Only a profiled frame counts it.
        struct Tally {
            /// Boxes that culling tested: those of clusters, groups and nodes.
            boxes_tested: u64,
            /// Clusters dropped as outside the view.
            clusters_outside: u64,
            /// Clusters dropped for holding no sample.
            clusters_between_samples: u64,
            /// Clusters dropped as hidden.
            clusters_hidden: u64,
            /// Clusters whose vertices were transformed.
            clusters_drawn: u64,
            /// Triangles whose box holds a sample, which go on to setup.
            triangles_set_up: u64,
            /// Lanes that were started for those, busy or not.
            setup_lanes: u64,
            /// Triangles dropped in setup, for their facing or for missing the image.
            triangles_culled_in_setup: u64,
            /// Triangles that were clipped.
            triangles_clipped: u64,
            /// Triangles drawn by one lane.
            triangles_tiny: u64,
            /// Triangles drawn row by row.
            triangles_medium: u64,
            /// Triangles sent to tiles.
            triangles_binned: u64,
            /// Pairs of a triangle and a piece of the image that the last stage looked at.
            tile_pairs_tested: u64,
            /// Those of them that it drew.
            tile_pairs_drawn: u64,
            /// Covered samples whose depth was computed.
            fragments: u64,
            /// Lanes that were started for those, busy or not.
            fragment_lanes: u64,
        }

        /// What every stage knows of the frame.
        struct Frame {
            /// `[view][y][x]`: depth bits above the inverted id, or 0 for the background.
            keys: Span<u64>,
            /// The views.
            views: Span<View>,
            /// The scene's draws.
            draws: Span<DrawRecord>,
            /// The same, or in a frame of worlds each camera's own. `draw_in` reads them.
            camera_draws: Span<DrawRecord>,
            /// One element in a profiled frame, else none.
            tally: Span<Tally>,
            /// Pixels in a row.
            width: i32,
            /// Rows.
            height: i32,
            /// Half the width and height in sub-pixels.
            half_viewport: [f32; 2],
            /// The guard band in normalised device coordinates.
            guard_band: [f32; 2],
            /// What alpha masks read. It is all zero in a frame that has none.
            surfaces: Surfaces,
        }

        /// How much a part asked of each queue, whether it fitted or not. All start at 0.
        struct Counters {
            /// Triangles after setup.
            triangles: u64,
            /// Triangles waiting to be clipped.
            clip_jobs: u64,
            /// Entries in the lists of bins.
            bin_entries: u64,
            /// Entries in the lists of tiles.
            tile_entries: u64,
            /// Clusters that survived culling.
            clusters: u32,
            /// Not 0 if a tile's list holds anything.
            any_listed: u32,
            /// Not 0 if a queue of masked fragments was full.
            masks_overflowed: u32,
            /// Runs of groups whose node survived culling.
            group_runs: u32,
            /// Groups that survived culling.
            groups: u32,
            /// The most transparent layers of a sample that did not fit `LayerSlots`.
            layers: u32,
        }

        /// The share of a pass that goes through the queues at once: some items in some views.
        struct Part {
            /// One element, this part's own.
            counters: Span<Counters>,
            /// The first view.
            first_view: u32,
            /// The number of views.
            view_count: u32,
            /// The first item, which is a group of clusters, or a run or chunk of triangles.
            first_item: u32,
            /// The number of items.
            item_count: u32,
            /// 1 if the views start from the background, 0 if from the keys that they hold.
            clears: u32,
            /// Unused.
            padding: u32,
        }
    }
}
