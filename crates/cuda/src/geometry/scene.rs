//! A scene on the device. Each form of its geometry is made when a frame first needs it.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use rastrum_core::{AlphaMode, Cull, Draw, DrawList, Effects, Error, Result, Scene, Settings};
use rastrum_gpu::{Buffer, Heap, Role};
use rastrum_kernels::Span;
use rastrum_kernels::layouts::*;
use rayon::prelude::*;

use super::clusters;

pub(crate) struct DeviceScene {
    heap: Arc<Heap>,
    pub scene: Arc<Scene>,
    pub list: DrawList,
    /// One for each of `list`'s.
    pub draws: Buffer<DrawRecord>,
    /// Whether any of `draws` has an alpha mask.
    pub has_masks: bool,
    /// The cull mode, use of materials and shader that the draws' flags were made for.
    flags_for: Option<(Cull, bool, Effects)>,
    /// Whether each primitive's vertices may move on the device.
    movable: Vec<bool>,
    meshes: OnceCell<(Buffer<Position>, Buffer<u32>)>,
    clusters: OnceCell<Clusters>,
}

/// Every primitive's clusters, end to end.
pub(crate) struct Clusters {
    pub clusters: Buffer<Cluster>,
    pub bounds: Buffer<ClusterBounds>,
    /// The clusters of each primitive.
    pub ranges: Vec<Range<u32>>,
    /// One for each cluster of the movable primitives, and where each primitive's start.
    pub sources: Buffer<ClusterSources>,
    pub first_sources: Vec<usize>,
}

impl DeviceScene {
    pub fn new(heap: &Arc<Heap>, scene: Arc<Scene>) -> Result<Self> {
        let list = DrawList::new(&scene)?;
        let indices = scene.primitives.iter().map(|primitive| primitive.indices.len() as u64);
        let vertices = scene.primitives.iter().map(|primitive| primitive.positions.len() as u64);
        Error::check_limit("the number of stored indices", indices.sum(), u32::MAX.into())?;
        Error::check_limit("the number of stored vertices", vertices.sum(), u32::MAX.into())?;
        let max_draws = 1 << (32 - DRAW_FLAG_BITS);
        Error::check_limit("the number of draws", list.draws.len() as u64, max_draws)?;
        Ok(Self {
            heap: heap.clone(),
            movable: vec![false; scene.primitives.len()],
            scene,
            list,
            draws: Buffer::with_role(heap, Role::Geometry),
            has_masks: false,
            flags_for: None,
            meshes: OnceCell::new(),
            clusters: OnceCell::new(),
        })
    }

    /// Brings `draws` up to date with `settings`.
    pub fn apply(&mut self, settings: &Settings) -> Result<()> {
        let wanted = Some((settings.cull, settings.materials, Effects::of(settings)));
        if self.flags_for == wanted {
            return Ok(());
        }
        let mut starts = vec![(0, 0)];
        for primitive in &self.scene.primitives {
            let (index, vertex) = starts[starts.len() - 1];
            starts.push((index + primitive.indices.len(), vertex + primitive.positions.len()));
        }
        let record = |draw: &Draw| {
            let (first_index, first_vertex) = starts[draw.primitive as usize];
            let columns = draw.world_from_model.to_cols_array_2d();
            DrawRecord {
                world_from_model: std::array::from_fn(|index| columns[index % 4][index / 4]),
                first_id: draw.first_id,
                element_count: draw.element_count,
                flags: draw_flags(&self.scene, draw, settings),
                first_index: first_index as u32,
                first_vertex: first_vertex as u32,
                primitive: draw.primitive,
                instance: draw.instance,
                material: draw.material,
            }
        };
        let records: Vec<_> = self.list.draws.iter().map(record).collect();
        self.flags_for = None;
        self.draws.assign(&records)?;
        self.has_masks = records.iter().any(|record| record.flags & ALPHA_MASKED != 0);
        self.flags_for = wanted;
        Ok(())
    }

    /// Lets go of the meshes and clusters. No pass that reads them may be left.
    pub fn drop_forms(&mut self) {
        (self.meshes, self.clusters) = Default::default();
    }

    /// The primitives as the scene gives them.
    pub fn meshes(&self) -> Result<Meshes> {
        let (positions, indices) = get_or_make(&self.meshes, || {
            let primitives = self.scene.primitives.iter();
            let positions = primitives.clone().map(|each| bytemuck::cast_slice(&each.positions));
            let indices = primitives.map(|each| &each.indices[..]);
            Ok((Buffer::concat(&self.heap, positions)?, Buffer::concat(&self.heap, indices)?))
        })?;
        Ok(Meshes { positions: positions.span(), indices: indices.span() })
    }

    /// The primitives as clusters.
    pub fn clusters(&self) -> Result<&Clusters> {
        get_or_make(&self.clusters, || {
            let primitives = self.scene.primitives.par_iter().zip(&self.movable);
            let built: Vec<_> =
                primitives.map(|(each, &moves)| clusters::build(each, moves)).collect();
            let mut end = 0;
            let next_range = |batches: &Vec<clusters::Batch>| {
                let start = end;
                end += batches.iter().map(|batch| batch.clusters.len() as u32).sum::<u32>();
                start..end
            };
            let next_sources = |end: &mut usize, batches: &Vec<clusters::Batch>| {
                let count: usize = batches.iter().map(|batch| batch.sources.len()).sum();
                Some(std::mem::replace(end, *end + count))
            };
            let batches = || built.iter().flatten();
            Ok(Clusters {
                ranges: built.iter().map(next_range).collect(),
                clusters: Buffer::concat(&self.heap, batches().map(|batch| &batch.clusters[..]))?,
                bounds: Buffer::concat(&self.heap, batches().map(|batch| &batch.bounds[..]))?,
                sources: Buffer::concat(&self.heap, batches().map(|batch| &batch.sources[..]))?,
                first_sources: built.iter().scan(0, next_sources).collect(),
            })
        })
    }

    /// Lets a primitive's clusters follow its vertices. Returns true if all must be cut again.
    pub fn make_movable(&mut self, primitive: usize) -> bool {
        !std::mem::replace(&mut self.movable[primitive], true) && self.clusters.take().is_some()
    }

    /// The clusters, if a frame has needed them.
    pub fn stored_clusters(&self) -> Option<&Clusters> {
        self.clusters.get()
    }

    /// A primitive's share of `Meshes::positions`, if a frame has needed them.
    pub fn stored_positions(&self, primitive: usize) -> Option<Span<Position>> {
        let (positions, _) = self.meshes.get()?;
        let counts = self.scene.primitives.iter().map(|each| each.positions.len());
        let count = self.scene.primitives[primitive].positions.len();
        Some(positions.slice(counts.take(primitive).sum(), count))
    }
}

fn draw_flags(scene: &Scene, draw: &Draw, settings: &Settings) -> u32 {
    let faces = draw.faces(settings.cull);
    let masked =
        matches!(scene.materials[draw.material as usize].alpha_mode, AlphaMode::Mask { .. });
    let flag = |set: bool, flag: u32| if set { flag } else { 0 };
    flag(faces.counter_clockwise, KEEP_COUNTER_CLOCKWISE)
        | flag(faces.clockwise, KEEP_CLOCKWISE)
        | flag(masked && settings.materials, ALPHA_MASKED)
        | flag(Effects::of(settings).decides_visibility(), ALPHA_MASKED)
}

fn get_or_make<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
