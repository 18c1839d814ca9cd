//! What kernels derive from a scene's meshes: clusters, shading's vertex rows and normals.

use super::{CLUSTER_VERTICES, ClusterBounds, ClusterUnit, CornerRows, Meshes, Position};
use crate::{Float4, Span};

shared! {
    /// The values of one digit of a key. The split kernel has a thread for each.
    const DIGIT_VALUES: u32 = 256;
    /// The steps of a split: one for each digit of a key, and one that moves the items.
    const SPLIT_STEPS: u32 = 5;
    /// The words of an item: its centre along x, y and z, then its triangle.
    const ITEM_WORDS: u32 = 4;
    /// The steps of the normals kernel.
    const NORMAL_STEPS: u32 = 4;
    /// In `RowSource`: the primitive lacks this attribute.
    const NO_ATTRIBUTE: u32 = u32::MAX;

    structs {
        /// Where a cluster's vertices come from.
        struct ClusterSources {
            /// For each of the cluster's vertices, an index into `Meshes::positions`.
            vertices: [u32; CLUSTER_VERTICES as usize],
        }

        /// The k-d tree of one primitive's triangles. Every leaf but the last is a full cluster.
        ///
        /// Of n leaves, node i of level l has those from floor(i n / 2^l) on, so no node is stored.
        struct Tree {
            /// Its first item. It has one for each triangle.
            first_item: u32,
            /// The number of items.
            item_count: u32,
            /// The leaves of the trees before it.
            first_leaf: u32,
            /// The sum of 2^height over the trees before it, none of which is lower.
            first_node: u32,
            /// The splits from its root to a leaf.
            height: u32,
            /// Where the primitive starts in `Meshes::indices`.
            first_index: u32,
            /// What its indices count from in `Meshes::positions`.
            first_vertex: u32,
            /// 1 if its vertices may move, so that none may be merged or left out.
            is_movable: u32,
        }

        /// The trees of a scene, and their triangles in the order found so far.
        struct Forest {
            /// The scene's meshes.
            meshes: Meshes,
            /// The highest is first.
            trees: Span<Tree>,
            /// Each is `[word][item]`. Nodes of height h have their items in number h mod 2.
            items: [Span<u32>; 2],
        }

        /// What a block knows of the key at which its node is split.
        struct Pivot {
            /// The axis of the keys.
            axis: u32,
            /// The digits found so far.
            key: u32,
            /// How many of the items that have those digits go to the low half.
            wanted: u32,
            /// The items of the node's earlier blocks whose digits are lower.
            lower_before: u32,
            /// Those whose digits are the same.
            equal_before: u32,
        }

        /// The parameters of the split kernel.
        struct SplitParams {
            /// What is split.
            forest: Forest,
            /// One for each block, from one launch to the next. Unused if there is one share.
            pivots: Span<Pivot>,
            /// `[step mod 2][block][digit]`, likewise.
            histograms: Span<u32>,
            /// The height of the nodes to split.
            height: u32,
            /// The blocks that share a node. If there are several, a launch takes one step.
            shares: u32,
            /// The steps to take: the first, and the one after the last.
            steps: [u32; 2],
        }

        /// What a leaf becomes.
        struct LeafSize {
            /// Its clusters beyond one.
            extras: u32,
            /// The length of their records, unless those are expanded.
            units: u32,
        }

        /// The parameters of the kernels that make leaves into clusters.
        struct LeafParams {
            /// Trees that are fully split.
            forest: Forest,
            /// One for each leaf. Once summed, it counts the leaves before it too.
            sizes: Span<LeafSize>,
            /// For each tree, the sum at its last leaf.
            tree_sizes: Span<LeafSize>,
            /// The records of all trees.
            clusters: Span<ClusterUnit>,
            /// One for each cluster.
            bounds: Span<ClusterBounds>,
            /// One for each cluster, or none if nothing is movable.
            sources: Span<ClusterSources>,
            /// 1 if the records are to be expanded.
            expands: u32,
            /// Unused.
            padding: u32,
        }

        /// The parameters of the refit kernel.
        struct RefitParams {
            /// The scene's vertices.
            positions: Span<Position>,
            /// All records.
            clusters: Span<ClusterUnit>,
            /// One for each cluster whose vertices have moved.
            bounds: Span<ClusterBounds>,
            /// One for each cluster.
            sources: Span<ClusterSources>,
        }

        /// A primitive that shading reads.
        struct RowSource {
            /// The vertices of those before it.
            vertices_before: u32,
            /// Their elements, and so its first place in `Surfaces::corners`.
            elements_before: u32,
            /// Its first place in `Surfaces::vertex_rows`.
            first_row: u32,
            /// The rows of one vertex.
            rows: u32,
            /// The indices of one element.
            corners: u32,
            /// Where it starts in `Meshes::indices`, or `NO_INDICES`.
            first_index: u32,
            /// Where it starts in `Meshes::positions`.
            first_position: u32,
            /// Where it starts among the normals, or `NO_ATTRIBUTE`.
            first_normal: u32,
            /// Likewise.
            first_tangent: u32,
            /// Likewise.
            first_color: u32,
            /// Likewise, for each set of texture coordinates.
            first_uv: [u32; 2],
        }

        /// A place in a texture.
        struct Uv align(8) {
            /// To the right.
            u: f32,
            /// Down.
            v: f32,
        }

        /// The parameters of the kernel that lays vertices out for shading.
        struct VertexRowsParams {
            /// The primitives, in the scene's order.
            sources: Span<RowSource>,
            /// The scene's meshes.
            meshes: Meshes,
            /// The normals of those that have any, end to end.
            normals: Span<Position>,
            /// Likewise.
            tangents: Span<Float4>,
            /// Likewise.
            colors: Span<Float4>,
            /// Likewise, for each set.
            uvs: [Span<Uv>; 2],
            /// As in `Surfaces`.
            vertex_rows: Span<Float4>,
            /// As in `Surfaces`, or none if only vertices are to be written.
            corners: Span<CornerRows>,
            /// The vertices to write, counted through `sources`: the first, and the one after the last.
            vertices: [u32; 2],
        }

        /// A box, which is empty if `low` is above `high`.
        struct WideBox {
            /// The lowest corner.
            low: [f64; 3],
            /// The highest corner.
            high: [f64; 3],
        }

        /// The parameters of the kernel that finds a mesh's box.
        struct MeshBoundsParams {
            /// One primitive.
            mesh: Meshes,
            /// One for each warp.
            boxes: Span<WideBox>,
            /// The linear map.
            columns: [[f64; 3]; 3],
        }

        /// The triangles around one vertex.
        struct NormalSum {
            /// The bits of the largest component of any one's cross product, as f64.
            largest: u64,
            /// The sum of the cross products, in units of 2^-30 of that.
            sum: [u64; 3],
        }

        /// The parameters of the normals kernel.
        struct NormalsParams {
            /// One primitive of triangles.
            mesh: Meshes,
            /// One for each vertex.
            sums: Span<NormalSum>,
            /// Likewise.
            normals: Span<Position>,
            /// The step to take.
            step: u32,
            /// Unused.
            padding: u32,
        }
    }
}
