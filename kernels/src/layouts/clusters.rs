//! Clusters: triangles that lie close together, laid out for one warp. `geometry/cluster.cuh` says
//! how their records are put together.

shared! {
    /// The most triangles in a cluster: four for each lane.
    const CLUSTER_TRIANGLES: u32 = 128;
    /// The most vertices in a cluster. Most have at most 96, and then the rest are not read.
    const CLUSTER_VERTICES: u32 = 128;
    /// In a cluster's form: its record is compact. Otherwise it is expanded, and the form is 0.
    const CLUSTER_COMPACT: u32 = 1 << 31;
    /// In a cluster's form: an element takes 4 bytes and not 2.
    const CLUSTER_WIDE: u32 = 1 << 30;
    /// In a cluster's form: a vertex takes 8 bytes and not 12.
    const CLUSTER_PACKED: u32 = 1 << 29;
    /// The bits of a cluster's address that are not its form.
    const CLUSTER_PLACE: u32 = CLUSTER_PACKED - 1;

    structs {
        /// Records are made of these, so that each starts a sector of the cache.
        struct ClusterUnit align(32) {
            /// Any part of a record.
            words: [u32; 8],
        }

        /// How to read a cluster's numbers. A packed vertex is a 64-bit word with a field for each
        /// axis, which holds the bits of the coordinate less `least`.
        struct ClusterHead align(16) {
            /// The fields of x and y, as they are when they start at bit 0. That of x does.
            masks: [u32; 2],
            /// Where the field of y starts.
            y_shift: u32,
            /// The number of triangles, above 5 bits that say where the field of z starts in the
            /// upper half of the word. It has the rest.
            count_and_z_shift: u32,
            /// Along each axis.
            least: [u32; 3],
            /// What its elements count from.
            first_element: u32,
        }

        /// The part of a record that is the same in all compact forms. Unused triangles have three equal
        /// corners, and the first element.
        struct ClusterBody align(32) {
            /// How to read the rest.
            head: ClusterHead,
            /// For each lane. Word k below 3 starts with a byte for the vertex at each corner of
            /// triangle `32 k + lane`, and their last bytes are the corners of triangle `96 + lane`.
            /// Word 3 has the lower halves of the elements of triangles `4 lane` and `4 lane + 1`.
            words: [[u32; 4]; 32],
            /// Those of the next two.
            last_words: [u32; 32],
        }

        /// An expanded record, which needs no decoding, in whole lines of the cache. A user's `cull` or
        /// `clusters` stage meets no other kind.
        struct Cluster align(128) {
            /// Only its count of triangles is used.
            head: ClusterHead,
            /// Unused.
            padding: [u32; 24],
            /// Triangle `32 k + lane` is at `4 lane + k`: a byte for each corner's vertex, then its
            /// own number.
            triangles: [u32; CLUSTER_TRIANGLES as usize],
            /// The vertices' x. Spare places repeat a vertex.
            x: [f32; CLUSTER_VERTICES as usize],
            /// The vertices' y.
            y: [f32; CLUSTER_VERTICES as usize],
            /// The vertices' z.
            z: [f32; CLUSTER_VERTICES as usize],
            /// Each triangle's place in its primitive.
            elements: [u32; CLUSTER_TRIANGLES as usize],
        }

        /// A box that holds a cluster's vertices.
        struct ClusterBounds align(16) {
            /// The centre.
            centre: [f32; 3],
            /// Its form, above the unit at which its body starts. If it is expanded, just its number.
            address: u32,
            /// Half the size.
            extent: [f32; 3],
            /// The number of vertices.
            vertex_count: u16,
            /// The number of triangles.
            triangle_count: u16,
        }
    }
}
