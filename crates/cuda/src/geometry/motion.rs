//! Vertices and poses that change on the device.
//!
//! The host's scene stays as it was, and each form of the geometry is still made from it when a
//! frame first needs it. What has moved since is kept here, and is written over those forms before
//! they are drawn.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{DAffine3, Vec3};
use rastrum_core::{BackendKind, Error, Result, Scene};
use rastrum_gpu::{Buffer, Heap, Launch, Role};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{PLACE, REFIT};

use super::scene::DeviceScene;
use super::source::{Source, pose, spread};
use super::surfaces::Geometry;

/// What has moved since the scene was set.
pub(crate) struct Motion {
    heap: Arc<Heap>,
    /// By primitive.
    vertices: BTreeMap<usize, MovedVertices>,
    /// Every instance's, once one has moved.
    poses: Option<Buffer<Pose>>,
    poses_are_settled: bool,
    pose_fault: Buffer<u32>,
}

struct MovedVertices {
    positions: Buffer<Position>,
    /// Empty if the primitive has none.
    normals: Buffer<Position>,
    /// Whether every form of the geometry has them.
    is_settled: bool,
}

impl Motion {
    /// Replaces a primitive's positions, and its normals if they are given.
    ///
    /// # Panics
    /// Unless the primitive exists and has as many of each as are given.
    pub fn set_vertices(
        &mut self,
        scene: &Scene,
        primitive: usize,
        positions: Source<Vec3>,
        normals: Option<Source<Vec3>>,
    ) -> Result<()> {
        let (original, motion) = (&scene.primitives[primitive], self);
        let upload = |vectors| {
            Buffer::with_role(&motion.heap, Role::Geometry).holding(bytemuck::cast_slice(vectors))
        };
        let moved = match motion.vertices.entry(primitive) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(MovedVertices {
                positions: upload(&original.positions)?,
                normals: upload(&original.normals)?,
                is_settled: false,
            }),
        };
        moved.is_settled = false;
        positions.copy_to(&*motion.heap.device, &moved.positions)?;
        normals.map_or(Ok(()), |normals| normals.copy_to(&*motion.heap.device, &moved.normals))
    }

    /// Replaces the poses of the instances from `first` on.
    ///
    /// # Panics
    /// Unless they all exist.
    pub fn set_poses(
        &mut self,
        scene: &DeviceScene,
        first: usize,
        poses: Source<DAffine3>,
    ) -> Result<()> {
        let motion = self;
        // The host orders a stencil's two rules by whether the pose mirrors.
        let mut stencils = scene.list.states.iter().filter_map(|state| state.stencil);
        if stencils.any(|stencil| stencil.front != stencil.back) {
            let what = "moving the instances of a scene that has a two-sided stencil".into();
            return Err(Error::Unsupported { backend: BackendKind::Cuda, what });
        }
        let all = match &mut motion.poses {
            Some(all) => all,
            none => {
                let instances = scene.scene.instances.iter();
                let all: Vec<_> = instances.map(|each| pose(&each.world_from_model)).collect();
                none.insert(Buffer::with_role(&motion.heap, Role::Geometry).holding(&all)?)
            }
        };
        motion.poses_are_settled = false;
        poses.copy_to(&*motion.heap.device, (all, first), &mut motion.pose_fault)
    }

    /// A copy of the scene as it now stands, if anything has moved.
    pub fn moved_scene(&self, scene: &Scene) -> Result<Option<Scene>> {
        let Motion { vertices, poses, .. } = self;
        if vertices.is_empty() && poses.is_none() {
            return Ok(None);
        }
        let mut scene = scene.clone();
        for (&index, moved) in vertices {
            let primitive = &mut scene.primitives[index];
            moved.positions.read(0, bytemuck::cast_slice_mut(&mut primitive.positions))?;
            moved.normals.read(0, bytemuck::cast_slice_mut(&mut primitive.normals))?;
        }
        if let Some(poses) = poses {
            let mut all = vec![Pose::zeroed(); poses.len()];
            poses.read(0, &mut all)?;
            for (instance, pose) in scene.instances.iter_mut().zip(all) {
                let entry = |index: usize| pose.world_from_model[index % 3 * 4 + index / 3];
                instance.world_from_model = DAffine3::from_cols_array(&std::array::from_fn(entry));
            }
        }
        Ok(Some(scene))
    }

    pub fn new(heap: &Arc<Heap>) -> Self {
        Self {
            heap: heap.clone(),
            vertices: BTreeMap::new(),
            poses: None,
            poses_are_settled: false,
            pose_fault: Buffer::empty(heap),
        }
    }

    /// Must be called whenever a form of the geometry may be made anew.
    pub fn unsettle(&mut self) {
        self.vertices.values_mut().for_each(|moved| moved.is_settled = false);
        self.poses_are_settled = false;
    }

    /// Brings every form that has been made up to date.
    pub fn settle(&mut self, scene: &DeviceScene, surfaces: Option<&Geometry>) -> Result<()> {
        let mut launches = Vec::new();
        for (&primitive, moved) in self.vertices.iter().filter(|(_, moved)| !moved.is_settled) {
            moved.record(primitive, scene, surfaces, &mut launches);
        }
        if let Some(poses) = self.poses.as_ref().filter(|_| !self.poses_are_settled) {
            launches.push(place(poses, scene, surfaces));
        }
        if !launches.is_empty() {
            self.heap.device.run(&launches)?;
        }
        self.vertices.values_mut().for_each(|moved| moved.is_settled = true);
        self.poses_are_settled = true;
        Ok(())
    }
}

impl MovedVertices {
    fn record(
        &self,
        primitive: usize,
        scene: &DeviceScene,
        surfaces: Option<&Geometry>,
        launches: &mut Vec<Launch>,
    ) {
        if let Some(target) = scene.stored_positions(primitive) {
            launches.push(spread(&self.positions, target.cast(), 3));
        }
        if let Some(held) = scene.stored_clusters() {
            let (first, count) = (held.ranges[primitive].start, held.ranges[primitive].len());
            let params = RefitParams {
                positions: self.positions.span(),
                clusters: held.clusters.slice(first as usize, count),
                bounds: held.bounds.slice(first as usize, count),
                sources: held.sources.slice(held.first_sources[primitive], count),
            };
            launches.push(Launch::new(REFIT, (count as u32).div_ceil(ARRAY_THREADS / 32), &params));
        }
        if let Some((rows, stride)) = surfaces.and_then(|held| held.rows_of(primitive)) {
            let from_row = |row| rows.slice(row, self.positions.len() * stride - row).cast();
            launches.push(spread(&self.positions, from_row(0), 4 * stride as u32));
            if self.normals.len() > 0 {
                launches.push(spread(&self.normals, from_row(1), 4 * stride as u32));
            }
        }
    }
}

fn place(poses: &Buffer<Pose>, scene: &DeviceScene, surfaces: Option<&Geometry>) -> Launch {
    let surfaces = surfaces.map_or(Surfaces::zeroed(), |held| held.surfaces());
    let params = PlaceParams {
        poses: poses.span(),
        draws: scene.draws.span(),
        surface_draws: surfaces.draws,
        surface_instances: surfaces.instances,
    };
    let threads = poses.len().max(scene.draws.len()) as u32;
    Launch::new(PLACE, threads.div_ceil(ARRAY_THREADS), &params)
}
