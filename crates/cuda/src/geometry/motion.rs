//! Poses that change on the device.
//!
//! The host's scene stays as it was, and the tables of draws are still made from it when a frame
//! first needs them. The poses are kept here, and are written over those tables before they are read.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::DAffine3;
use rastrum_core::{BackendKind, Error, Instance, Result, Scene};
use rastrum_gpu::{Buffer, Heap, Launch, Role};
use rastrum_kernels::PLACE;
use rastrum_kernels::layouts::*;

use super::scene::DeviceScene;
use super::source::{Source, pose};
use super::surfaces::Geometry;

/// The poses that have been set since the scene was.
pub(crate) struct Motion {
    heap: Arc<Heap>,
    /// Every instance's, once one has moved.
    poses: Option<Buffer<Pose>>,
    poses_are_settled: bool,
    pose_fault: Buffer<u32>,
}

impl Motion {
    pub fn new(heap: &Arc<Heap>) -> Self {
        Self {
            heap: heap.clone(),
            poses: None,
            poses_are_settled: false,
            pose_fault: Buffer::empty(heap),
        }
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
        // The host orders a stencil's two rules by whether the pose mirrors.
        let mut stencils = scene.list.states.iter().filter_map(|state| state.stencil);
        if stencils.any(|stencil| stencil.front != stencil.back) {
            let what = "moving the instances of a scene that has a two-sided stencil".into();
            return Err(Error::Unsupported { backend: BackendKind::Cuda, what });
        }
        let all = match &mut self.poses {
            Some(all) => all,
            none => {
                let instances = scene.scene.instances.iter();
                let all: Vec<_> = instances.map(|each| pose(&each.world_from_model)).collect();
                none.insert(Buffer::with_role(&self.heap, Role::Geometry).holding(&all)?)
            }
        };
        self.poses_are_settled = false;
        poses.copy_to(&*self.heap.device, (all, first), &mut self.pose_fault)
    }

    /// A copy of the scene as it now stands.
    pub fn copy_scene(&self, held: &DeviceScene) -> Result<Scene> {
        let mut scene = Scene::clone(&held.scene);
        for &index in held.meshes.moved() {
            scene.primitives[index] = held.copy_moved(index)?;
        }
        (scene.instances, scene.lights) = (self.copy_instances(held)?, held.lights.clone());
        Ok(scene)
    }

    /// The same for its instances.
    pub fn copy_instances(&self, held: &DeviceScene) -> Result<Vec<Instance>> {
        let mut instances = held.scene.instances.clone();
        for (index, instance) in instances.iter_mut().enumerate() {
            (instance.visible, instance.tint) = (held.visible[index], held.tints[index]);
        }
        if let Some(poses) = &self.poses {
            let mut all = vec![Pose::zeroed(); poses.len()];
            poses.read(0, &mut all)?;
            for (instance, pose) in instances.iter_mut().zip(all) {
                let entry = |index: usize| pose.world_from_model[index % 3 * 4 + index / 3];
                instance.world_from_model = DAffine3::from_cols_array(&std::array::from_fn(entry));
            }
        }
        Ok(instances)
    }

    /// Must be called whenever a table of draws may be made anew.
    pub fn unsettle(&mut self) {
        self.poses_are_settled = false;
    }

    /// Brings everything that has been derived from the meshes and poses up to date.
    pub fn settle(&mut self, scene: &mut DeviceScene, surfaces: Option<&Geometry>) -> Result<()> {
        scene.follow_vertices(surfaces)?;
        if let Some(poses) = self.poses.as_ref().filter(|_| !self.poses_are_settled) {
            self.heap.device.queue(&[place(poses, scene, surfaces)])?;
        }
        self.poses_are_settled = true;
        Ok(())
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
