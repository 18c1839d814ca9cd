//! The `hybrid` pipeline.

use super::{Cluster, ClusterBounds, Frame, Meshes, Origin, Part, SampleSpread, Triangle};
use crate::Span;

shared! {
    /// The most clusters in a group: one for each lane.
    const GROUP_CLUSTERS: u32 = 32;
    /// Waiting triangles and fragments are each spread over this many queues, as atomics on one
    /// counter take turns.
    const QUEUES: u32 = 64;
    /// About as many keys as stay in the L2 cache of a large GPU.
    const CACHED_KEYS: u32 = 1 << 22;
    /// The side of the finest cells that have lists is 2^this pixels.
    const CELL_SHIFT: i32 = 5;
    /// Each level's cells are 2^this times as wide as those below.
    const LEVEL_SHIFT: i32 = 2;
    /// A triangle is listed at the first level where it spans at most this many cells each way.
    const MAX_LISTED_SPAN: i32 = 8;
    /// Enough levels for the largest image.
    const MAX_LEVELS: u32 = 4;
    /// Threads in a block of the cull kernel.
    const CULL_THREADS: u32 = 256;
    /// Threads in a block of the cluster kernel.
    const CLUSTER_THREADS: u32 = 128;
    /// Threads in a block of the scatter kernel.
    const SCATTER_THREADS: u32 = 128;
    /// Threads in a block of the region kernel: a warp for each quarter of a cell.
    const REGION_THREADS: u32 = 128;
    /// Threads in a block of the mask kernel.
    const MASK_THREADS: u32 = 64;

    structs {
        /// Consecutive clusters of one draw. Where there are none, it is a whole draw, and runs of
        /// `CLUSTER_TRIANGLES` triangles stand for them, numbered through the pass.
        struct Group {
            /// An index into `Frame::draws`.
            draw: u32,
            /// The first cluster.
            first_cluster: u32,
            /// The number of clusters.
            cluster_count: u32,
        }

        /// A group in a view.
        struct PlacedGroup align(16) {
            /// Rule 1's matrix, by rows.
            clip_from_model: [f32; 16],
            /// The view's sample offset.
            sample_offset: [i32; 2],
            /// The origin of the draw's first triangle.
            origin: Origin,
            /// Unused.
            padding: [u32; 3],
        }

        /// A cluster that survived culling.
        struct VisibleCluster align(8) {
            /// As `ClusterBounds::address`.
            cluster: u32,
            /// From the top: an index into the placed groups, a bit that is set if a vertex may
            /// need clipping, and a byte that is the number of vertices.
            packed: u32,
        }

        /// A triangle that waits to be clipped.
        struct ClipJob align(16) {
            /// The clip coordinates of its corners.
            corners: [[f32; 4]; 3],
            /// Where it comes from.
            origin: Origin,
            /// Unused.
            padding: u32,
        }

        /// A fragment that waits for its alpha mask to be tested.
        struct MaskedFragment align(16) {
            /// What it would write.
            key: u64,
            /// An index into `Frame::views`.
            view: u32,
            /// Its column, and above bit 16 its row.
            pixel: u32,
        }

        /// How much was offered to one queue of each kind, alone in a cache line.
        struct QueueLengths align(128) {
            /// Masked fragments.
            fragments: u64,
            /// Triangles.
            triangles: u32,
            /// Unused.
            padding: [u32; 29],
        }

        /// A grid of cells of one size, each with an unordered list of large triangles.
        struct Level {
            /// Cells in a row.
            columns: u32,
            /// Cells in a view.
            view_cells: u32,
            /// Where the level starts in `list_lengths`.
            first_cell: u32,
            /// Where the level starts in `list_entries`.
            first_entry: u32,
            /// Entries in a list. It is 0 at a level that the image is too small to need.
            capacity: u32,
        }

        /// The parameters of all stages.
        struct HybridParams {
            /// The frame.
            frame: Frame,
            /// The groups and views to draw.
            part: Part,
            /// The geometry. Unless it is expanded, only `ClusterRecord` can read it.
            clusters: Span<Cluster>,
            /// The box of each cluster.
            bounds: Span<ClusterBounds>,
            /// The pass.
            groups: Span<Group>,
            /// `[view][group]` of the part. Only those with a visible cluster are written.
            placed_groups: Span<PlacedGroup>,
            /// The cull stage's output. It has room for every cluster of the part.
            visible: Span<VisibleCluster>,
            /// `[place][queue]`: triangles too large for one lane. Then `MAX_PIECES` places for
            /// each clip job.
            triangles: Span<Triangle>,
            /// `[queue][place]`. It is empty in a frame with no masks.
            masked_fragments: Span<MaskedFragment>,
            /// One for each of the `QUEUES`.
            queue_lengths: Span<QueueLengths>,
            /// Triangles that wait to be clipped.
            clip_jobs: Span<ClipJob>,
            /// How many triangles were offered to each cell, which may be more than it holds.
            list_lengths: Span<u32>,
            /// Indices into `triangles`.
            list_entries: Span<u32>,
            /// The levels, finest first.
            levels: [Level; MAX_LEVELS as usize],
            /// The places in each queue.
            queue_capacity: u32,
            /// Once `Counters::clusters` is this or more, the second stage draws small triangles itself.
            busy_clusters: u32,
            /// The geometry, where there are no clusters.
            meshes: Meshes,
            /// `[group][cluster]` of a pass of one view: what culling did, by the numbers of
            /// `rastrum_core::inspect::Fate`. It is empty unless the frame is being inspected.
            fates: Span<u8>,
            /// The samples that each view of the part stands for: see `hybrid/sample_views.cuh`.
            spread: SampleSpread,
        }
    }
}
