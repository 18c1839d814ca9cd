//! Occlusion culling in `hybrid`: rounds, the hierarchy of boxes, and the depth pyramid.

use super::{ClusterBounds, ClusterUnit, HybridParams, Run};
use crate::Span;

shared! {
    /// The most rounds in a pass.
    const MAX_ROUNDS: u32 = 6;
    /// The most groups in a node.
    const NODE_GROUPS: u32 = 256;
    /// A box is tested against at most this many texels each way.
    const TESTED_TEXELS: i32 = 4;
    /// Enough levels of depth for the largest image. Level 0 is the keys.
    const MAX_DEPTH_LEVELS: u32 = 14;
    /// The levels that one launch of the pyramid kernel makes.
    const LEVELS_AT_ONCE: u32 = 6;
    /// Threads in a block of the pyramid kernel.
    const PYRAMID_THREADS: u32 = 256;

    structs {
        /// The box of a group or a node.
        struct CullBox align(16) {
            /// For a group, its count of triangles is the sum over its clusters.
            bounds: ClusterBounds,
            /// For a group, the mean of some triangles' unit normals, weighted by area.
            normal: [f32; 3],
            /// The clusters inside.
            cluster_count: u32,
        }

        /// Consecutive groups of one instance: all of them, unless there are over `NODE_GROUPS`.
        struct CullNode {
            /// Any of the instance's draws, for its transform.
            draw: u32,
            /// Indices into `HybridParams::groups`.
            first_group: u32,
            /// An index into the groups' boxes. Instances of one mesh share theirs.
            first_box: u32,
            /// The number of groups.
            group_count: u32,
            /// An index into the nodes' boxes, which are shared likewise.
            own_box: u32,
        }

        /// The parameters of the kernel that fits boxes.
        struct BoxesParams {
            /// What each box holds: a run of `inner` if there are any, and else of clusters.
            contents: Span<Run>,
            /// The boxes to fit.
            boxes: Span<CullBox>,
            /// The boxes of the level below.
            inner: Span<CullBox>,
            /// The geometry.
            clusters: Span<ClusterUnit>,
            /// The box of each cluster.
            bounds: Span<ClusterBounds>,
        }

        /// How one view's nodes are divided among the rounds.
        struct ViewRounds {
            /// A node is in the first round whose entry is below the bits of its nearest depth.
            ends: [i32; MAX_ROUNDS as usize],
            /// Not 0 if a round after the first has anything to test.
            is_needed: [u32; MAX_ROUNDS as usize],
        }

        /// Up to 32 consecutive groups of a node that may show.
        struct GroupRun align(16) {
            /// The first one's index into `HybridParams::placed_groups`.
            first_placed: u32,
            /// Its index into the groups' boxes.
            first_box: u32,
            /// As in `CullNode`.
            draw: u32,
            /// The number of groups.
            count: u16,
            /// 1 for the groups that the last round put off, 0 for the others.
            is_late: u16,
        }

        /// A group that may show.
        struct ListedGroup align(16) {
            /// An index into `HybridParams::placed_groups`.
            placed: u32,
            /// An index into `Frame::views`.
            view: u32,
            /// The first cluster.
            first_cluster: u32,
            /// The number of clusters.
            cluster_count: u32,
        }

        /// A texel of level l has the bits of the farthest depth among its 2^l × 2^l pixels.
        struct DepthPyramid {
            /// `[view][level][y][x]`, from level 1 and from the part's first view.
            texels: Span<i32>,
            /// Where each level starts in a view.
            starts: [u32; MAX_DEPTH_LEVELS as usize],
            /// The texels of a view.
            view_texels: u32,
            /// The highest level, which has at most `TESTED_TEXELS` each way.
            top: u32,
        }

        /// The parameters of the stages that cull in rounds. Views count from the part's first.
        struct RoundParams {
            /// What the later stages get.
            hybrid: HybridParams,
            /// What the earlier rounds have drawn.
            pyramid: DepthPyramid,
            /// The pass.
            nodes: Span<CullNode>,
            /// Their boxes.
            node_boxes: Span<CullBox>,
            /// Those of the groups.
            group_boxes: Span<CullBox>,
            /// One for each view.
            views: Span<ViewRounds>,
            /// `[view][group]` of the pass. At a node's first group in the part: the node's round.
            node_rounds: Span<u8>,
            /// The node stage's output. It has room for every group of the part.
            group_runs: Span<GroupRun>,
            /// The group stage's output, likewise.
            listed_groups: Span<ListedGroup>,
            /// The first node that has groups in the part.
            first_node: u32,
            /// The number of those.
            node_count: u32,
            /// This round, from 0.
            round: u32,
            /// The number of rounds.
            round_count: u32,
            /// The level from which the pyramid kernel starts.
            source_level: u32,
            /// Unused.
            padding: u32,
        }
    }
}
