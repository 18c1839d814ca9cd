//! The `tiled` pipeline.

use super::{ClusterBounds, ClusterUnit, Frame, Meshes, Part, Triangle};
use crate::Span;

shared! {
    /// Triangles in a chunk, and threads in a block of the setup kernel.
    const CHUNK_TRIANGLES: u32 = 128;
    /// The side of the tile that a warp draws is 2^this pixels. Its coverage mask is one u64.
    const TILE_SHIFT: i32 = 3;
    /// Bins along the side of a window: the most that one block sorts into.
    const WINDOW_BINS: u32 = 32;
    /// The most runs that one block reads.
    const MAX_RUNS: u32 = 1024;
    /// The most blocks that share a bin. The fine stage reads their runs with one lane each.
    const MAX_SLICES: u32 = 16;
    /// Threads in a block of the sieve.
    const SIEVE_THREADS: u32 = 128;
    /// Threads in a block of the bin and coarse kernels.
    const SORT_THREADS: u32 = 128;
    /// Threads in a block of the fine kernel.
    const FINE_THREADS: u32 = 128;

    structs {
        /// A stretch of a queue that is in draw order. A list is a sequence of runs.
        struct Run align(8) {
            /// The first index.
            start: u32,
            /// The length.
            count: u32,
        }

        /// The like-named fields of a `Triangle`.
        struct PackedBox align(8) {
            /// Its first column and row.
            box_start: u32,
            /// Those after its last.
            box_end: u32,
        }

        /// A draw of a pass. No chunk spans two draws.
        struct ChunkedDraw {
            /// The number of chunks before it in the pass.
            first_chunk: u32,
            /// An index into `Frame::draws`.
            draw: u32,
            /// The indices in an element: 3, or 2 for lines and 1 for points.
            corners: u32,
            /// For lines and points, half their width in sub-pixels.
            half_width: i32,
        }

        /// A bit for each triangle of a chunk.
        struct ChunkMarks align(16) {
            /// The lowest bit of the first word is the first triangle's.
            words: [u32; CHUNK_TRIANGLES as usize / 32],
        }

        /// The triangles that may cover a sample. Lines and points have no marks.
        struct Marks {
            /// `[view][chunk]`, from the part's first view. It is empty if the pass is not sieved.
            chunks: Span<ChunkMarks>,
            /// The first chunk, as the pass numbers them.
            first_chunk: u32,
            /// The chunks of a view.
            view_chunks: u32,
            /// Unused.
            padding: [u32; 2],
        }

        /// A draw of a pass, for the sieve.
        struct SievedDraw {
            /// An index into `Frame::draws`.
            draw: u32,
            /// The number of chunks before it in the pass.
            first_chunk: u32,
            /// The number of clusters before it in the pass.
            clusters_before: u32,
            /// An index into the scene's clusters.
            first_cluster: u32,
            /// The number of clusters.
            cluster_count: u32,
        }

        /// The parameters of the sieve.
        struct MarkParams {
            /// The frame.
            frame: Frame,
            /// The draws to mark.
            draws: Span<SievedDraw>,
            /// The geometry.
            clusters: Span<ClusterUnit>,
            /// The box of each cluster.
            bounds: Span<ClusterBounds>,
            /// Those of `draws`.
            marks: Marks,
            /// The first view.
            first_view: u32,
            /// The number of views.
            view_count: u32,
            /// That of the first draw.
            clusters_before: u32,
            /// The sum over `draws`.
            cluster_count: u32,
            /// The clusters that a warp takes, at most 32.
            task_clusters: u32,
            /// Unused.
            padding: u32,
        }

        /// The parameters of all four stages. Views are counted from the part's first.
        struct TiledParams {
            /// The frame.
            frame: Frame,
            /// The chunks and views to draw.
            part: Part,
            /// The geometry.
            meshes: Meshes,
            /// The pass, in draw order.
            draws: Span<ChunkedDraw>,
            /// Setup's output.
            triangles: Span<Triangle>,
            /// Their boxes again, as sorting seldom reads more. It is empty under a user's setup.
            boxes: Span<PackedBox>,
            /// `[view][chunk]`: runs of `triangles`.
            chunk_runs: Span<Run>,
            /// The bin stage's output: indices into `triangles`.
            bin_entries: Span<u32>,
            /// `[view][bin][partition]`: runs of `bin_entries`.
            bin_runs: Span<Run>,
            /// The coarse stage's output: indices into `triangles`.
            tile_entries: Span<u32>,
            /// `[view][bin][slice][tile]`: runs of `tile_entries`.
            tile_runs: Span<Run>,
            /// Bins in a row.
            bin_columns: u32,
            /// Rows of bins.
            bin_rows: u32,
            /// The blocks among which the bin stage divides a view's chunks.
            partitions: u32,
            /// The blocks among which the coarse stage divides a bin's list.
            slices: u32,
            /// The first row of pixels that is drawn, and the row after the last.
            rows: [i32; 2],
            /// How far a pixel's samples lie before and after the view's own, in sub-pixels.
            reach: [i32; 2],
            /// 1 if a triangle covers each pixel that it overlaps. The views then sample centres.
            conservative: u32,
            /// The chunks that a block of the setup stage takes, at most `CHUNK_TRIANGLES`.
            task_chunks: u32,
            /// The sieve's output.
            marks: Marks,
        }
    }
}
