//! Cuts meshes into clusters of triangles that lie close together, on the device.
//!
//! Each primitive's triangles are split in half again and again, as in a k-d tree, until each leaf
//! fills one cluster. Only positions decide the cut, so a mesh draws as fast shuffled as in order.

use std::cmp::Reverse;
use std::mem::offset_of;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable, cast, cast_slice, from_bytes};
use rastrum_core::{Error, MeshArray, Result};
use rastrum_gpu::{Buffer, Launch, Role};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{
    CLUSTER_CUT, CLUSTER_FILL, CLUSTER_ITEMS, CLUSTER_SPLIT, CLUSTER_SUM, REFIT,
};

use super::meshes::DeviceMeshes;

/// While nodes are fewer than this, several blocks share each.
const SPLIT_BLOCKS: u32 = 1024;
/// Each of those adds up the counts of all the others, so they must not be too many.
const MAX_SHARES: u32 = 128;
/// A share has about 2^this leaves or more, as sharing takes a launch for each step.
const SHARE_HEIGHT: u32 = 5;
/// Records are expanded if a frame draws each triangle this many times, so that decoding would be
/// repeated, and if they then fit the cache of a large GPU.
const EXPANDED_DRAWS: u64 = 8;
const MAX_EXPANDED_BYTES: usize = 32 << 20;
/// A warp reads as many vertices as a cluster can have, so the last record is followed by this much.
const SPARE_UNITS: usize =
    CLUSTER_VERTICES as usize * size_of::<Position>() / size_of::<ClusterUnit>();

/// The clusters of some primitives, end to end.
pub(crate) struct Clusters {
    /// Their records, as `kernels/geometry/cluster.cuh` describes them.
    pub clusters: Buffer<ClusterUnit>,
    pub bounds: Buffer<ClusterBounds>,
    /// The clusters of each of the scene's primitives.
    pub ranges: Vec<Range<u32>>,
    /// Whether the records are an array of `Cluster`.
    pub are_expanded: bool,
    /// Tells these clusters from all others.
    pub serial: u64,
    /// How often their boxes have changed.
    pub refits: u64,
    /// One for each cluster, or none if no vertex has moved.
    sources: Buffer<ClusterSources>,
}

/// The trees of some primitives, as the host knows them.
pub(super) struct Trees {
    /// The highest is first.
    trees: Vec<Tree>,
    /// One for each tree.
    primitives: Vec<usize>,
    item_count: u32,
    leaf_count: u32,
}

impl Trees {
    /// Each of `primitives` must have triangles.
    pub fn new(meshes: &DeviceMeshes, mut primitives: Vec<usize>) -> Self {
        let triangles = |primitive| meshes.range(primitive, MeshArray::Indices).len() as u32 / 3;
        let leaves = |primitive| triangles(primitive).div_ceil(CLUSTER_TRIANGLES);
        let height = |primitive| leaves(primitive).next_power_of_two().ilog2();
        primitives.sort_by_key(|&primitive| Reverse(height(primitive)));
        let (mut trees, mut item_count, mut leaf_count, mut node_count) = (Vec::new(), 0, 0, 0);
        for &primitive in &primitives {
            trees.push(Tree {
                first_item: item_count,
                item_count: triangles(primitive),
                first_leaf: leaf_count,
                first_node: node_count,
                height: height(primitive),
                first_index: meshes.range(primitive, MeshArray::Indices).start,
                first_vertex: meshes.range(primitive, MeshArray::Positions).start,
                is_movable: meshes.moved().contains(&primitive).into(),
            });
            item_count += triangles(primitive);
            leaf_count += leaves(primitive);
            node_count += 1 << height(primitive);
        }
        Self { trees, primitives, item_count, leaf_count }
    }

    /// About the memory that building takes. Leaves with many vertices take more.
    pub fn building_bytes(&self) -> u64 {
        let cluster = size_of::<(ClusterBody, [Position; 96], ClusterBounds)>() as u64;
        let item = 2 * size_of::<[u32; ITEM_WORDS as usize]>() as u64;
        cluster * u64::from(self.leaf_count) + item * u64::from(self.item_count)
    }

    /// Builds the clusters for frames of `drawn` triangles, or with `None` expanded whatever that costs.
    /// It waits once, to learn how many there are.
    pub fn build(&self, meshes: &DeviceMeshes, drawn: Option<u64>) -> Result<Clusters> {
        if self.trees.is_empty() {
            return self.allocate_clusters(meshes, &[], 0);
        }
        let (device, shapes) = (&meshes.heap.device, meshes.shapes()?);
        let trees = Buffer::with_role(&meshes.heap, Role::Geometry).holding(&self.trees)?;
        let item_words = self.item_count as usize * ITEM_WORDS as usize;
        let items = [allocate(meshes, item_words)?, allocate(meshes, item_words)?];
        let shared_blocks =
            self.splits().filter(|split| split.shares > 1).map(|split| split.blocks);
        let shared_blocks = shared_blocks.max().unwrap_or(0) as usize;
        let pivots = allocate(meshes, shared_blocks)?;
        let histograms = allocate(meshes, 2 * shared_blocks * DIGIT_VALUES as usize)?;
        let sizes = allocate(meshes, self.leaf_count as usize)?;
        let tree_sizes = allocate(meshes, self.trees.len())?;

        let forest = Forest {
            meshes: shapes,
            trees: trees.span(),
            items: items.each_ref().map(Buffer::span),
        };
        let item_blocks = self.item_count.div_ceil(ARRAY_THREADS);
        let mut launches = vec![Launch::new(CLUSTER_ITEMS, item_blocks, &forest)];
        for Split { height, shares, blocks } in self.splits() {
            let (pivots, histograms) = (pivots.span(), histograms.span());
            let at_once = if shares > 1 { 1 } else { SPLIT_STEPS };
            launches.extend((0..SPLIT_STEPS).step_by(at_once as usize).map(|step| {
                let steps = [step, step + at_once];
                let params = SplitParams { forest, pivots, histograms, height, shares, steps };
                Launch::new(CLUSTER_SPLIT, blocks, &params)
            }));
        }
        let mut params = LeafParams::zeroed();
        (params.forest, params.sizes) = (forest, sizes.span());
        params.tree_sizes = tree_sizes.span();
        launches.push(Launch::new(CLUSTER_CUT, self.leaf_count, &params));
        launches.push(Launch::new(CLUSTER_SUM, 1, &params));
        device.queue(&launches)?;

        let mut sums = vec![LeafSize::zeroed(); self.trees.len()];
        tree_sizes.read(0, &mut sums)?;
        let LeafSize { extras, units } = sums[sums.len() - 1];
        let expanded = (self.leaf_count + extras) as usize * size_of::<Cluster>();
        let expands = drawn.is_none_or(|drawn| {
            drawn >= EXPANDED_DRAWS * u64::from(self.item_count) && expanded <= MAX_EXPANDED_BYTES
        });
        params.expands = expands.into();
        let units = if expands { expanded / size_of::<ClusterUnit>() } else { units as usize };
        let built = self.allocate_clusters(meshes, &sums, units + SPARE_UNITS)?;
        (params.clusters, params.bounds) = (built.clusters.span(), built.bounds.span());
        params.sources = built.sources.span();
        device.queue(&[Launch::new(CLUSTER_FILL, self.leaf_count, &params)])?;
        Ok(Clusters { are_expanded: expands, ..built })
    }

    /// From the top. Trees join in at their own heights, so all nodes of a split are of like size.
    fn splits(&self) -> impl Iterator<Item = Split> {
        (1..=self.trees[0].height).rev().map(|height| {
            let last = &self.trees[self.trees.partition_point(|tree| tree.height >= height) - 1];
            let nodes = (last.first_node + (1 << last.height)) >> height;
            let by_size = 1 << height.saturating_sub(SHARE_HEIGHT);
            let shares = (SPLIT_BLOCKS / nodes).min(by_size).clamp(1, MAX_SHARES);
            Split { height, shares, blocks: nodes * shares }
        })
    }

    fn allocate_clusters(
        &self,
        meshes: &DeviceMeshes,
        sums: &[LeafSize],
        units: usize,
    ) -> Result<Clusters> {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);
        let (mut ranges, mut count) = (vec![0..0; meshes.scene.primitives.len()], 0);
        for ((tree, &primitive), sum) in self.trees.iter().zip(&self.primitives).zip(sums) {
            let end = tree.first_leaf + tree.item_count.div_ceil(CLUSTER_TRIANGLES) + sum.extras;
            ranges[primitive] = std::mem::replace(&mut count, end)..end;
        }
        // Kernels count words in 32 bits. A scene that needs more does without clusters.
        if units * size_of::<ClusterUnit>() / 4 > u32::MAX as usize {
            return Err(Error::OutOfMemory { bytes: (units * size_of::<ClusterUnit>()) as u64 });
        }
        let mut clusters = Buffer::with_role(&meshes.heap, Role::Clusters);
        clusters.resize(units)?;
        Ok(Clusters {
            clusters,
            bounds: allocate(meshes, count as usize)?,
            sources: allocate(meshes, if meshes.moved().is_empty() { 0 } else { count as usize })?,
            ranges,
            are_expanded: true,
            serial: NEXT_SERIAL.fetch_add(1, Relaxed),
            refits: 0,
        })
    }
}

/// The splitting of all nodes of one height.
struct Split {
    height: u32,
    shares: u32,
    blocks: u32,
}

impl Clusters {
    /// What drawing reads: the records and their boxes.
    pub fn bytes(&self) -> u64 {
        let records = self.clusters.len() * size_of::<ClusterUnit>();
        (records + self.bounds.len() * size_of::<ClusterBounds>()) as u64
    }

    /// What dropping them would free, at least.
    pub fn held_bytes(&self) -> u64 {
        self.clusters.bytes() + self.bounds.bytes() + self.sources.bytes()
    }

    /// For each cluster, its triangles' places in their primitive.
    pub fn read_elements(&self) -> Result<Vec<Vec<u32>>> {
        let mut units = vec![ClusterUnit::zeroed(); self.clusters.len()];
        let mut bounds = vec![ClusterBounds::zeroed(); self.bounds.len()];
        self.clusters.read(0, &mut units)?;
        self.bounds.read(0, &mut bounds)?;
        let elements = |&ClusterBounds { address, triangle_count, .. }: &ClusterBounds| {
            if self.are_expanded {
                let record =
                    &cast_slice::<_, u8>(&units)[address as usize * size_of::<Cluster>()..];
                let elements: &[u32] = cast_slice(&record[offset_of!(Cluster, elements)..]);
                return elements[..triangle_count.into()].to_vec();
            }
            let (before, rest) = units.split_at((address & CLUSTER_PLACE) as usize);
            let body: &ClusterBody = from_bytes(&cast_slice(rest)[..size_of::<ClusterBody>()]);
            let upper = cast_slice::<_, u16>(before).last_chunk::<{ CLUSTER_TRIANGLES as usize }>();
            let upper = upper.filter(|_| address & CLUSTER_WIDE != 0);
            let element = |triangle: usize| {
                let words = [body.words[triangle / 4][3], body.last_words[triangle / 4]];
                let lower = cast::<_, [u16; 4]>(words)[triangle % 4];
                let upper = upper.map_or(0, |upper| upper[triangle]);
                body.head.first_element + (u32::from(upper) << 16 | u32::from(lower))
            };
            (0..triangle_count.into()).map(element).collect()
        };
        Ok(bounds.iter().map(elements).collect())
    }

    /// The launches that give clusters their vertices' new positions.
    pub(super) fn refit(&mut self, meshes: &DeviceMeshes) -> Result<Vec<Launch>> {
        self.refits += 1;
        let positions = meshes.whole(MeshArray::Positions)?;
        let ranges = meshes.changed().iter().map(|&primitive| &self.ranges[primitive]);
        let mut ranges: Vec<_> = ranges.filter(|range| !range.is_empty()).collect();
        ranges.sort_by_key(|range| range.start);
        let launch = |run: &[&Range<u32>]| {
            let (first, count) = (run[0].start as usize, run.iter().map(|it| it.len()).sum());
            let params = RefitParams {
                positions,
                clusters: self.clusters.span(),
                bounds: self.bounds.slice(first, count),
                sources: self.sources.slice(first, count),
            };
            Launch::new(REFIT, (count as u32).div_ceil(ARRAY_THREADS / 32), &params)
        };
        Ok(ranges.chunk_by(|one, next| one.end == next.start).map(launch).collect())
    }
}

/// No atomic lands on any of these arrays, so they may be on the host.
fn allocate<T: Pod>(meshes: &DeviceMeshes, len: usize) -> Result<Buffer<T>> {
    let mut buffer = Buffer::with_role(&meshes.heap, Role::Geometry);
    buffer.resize(len).map(|()| buffer)
}
