//! Where the vertices and instances are in the state that flow leads to. The scene stays as it is.

use std::sync::Arc;

use glam::{DAffine3, Vec3};
use rastrum_core::animation::Moment;
use rastrum_core::{MeshArray, Result};
use rastrum_gpu::{Buffer, Heap, Role};
use rastrum_kernels::Span;
use rastrum_kernels::layouts::{Pose, Position};

use super::meshes::DeviceMeshes;
use super::scene::DeviceScene;
use super::source::{DeviceArray, Source};

/// What differs from the scene as it stands. It must fit that scene.
#[derive(Clone, Copy)]
pub struct SecondState<'a> {
    /// Its skins and morph targets apply. Its poses do not.
    pub moment: Option<&'a Moment>,
    /// The positions of some primitives, which count for more than the moment.
    pub vertices: &'a [(usize, Source<'a, Vec3>)],
    /// Each instance's in each world, with NaN for one that stays, or none if all stay.
    pub poses: Source<'a, DAffine3>,
}

/// The same on the device.
pub(crate) struct SecondArrays {
    /// Those of all primitives, or none if all stay.
    positions: Buffer<Position>,
    pub poses: Buffer<Pose>,
    pose_fault: Buffer<u32>,
}

impl SecondArrays {
    pub fn new(heap: &Arc<Heap>) -> Self {
        Self {
            positions: Buffer::with_role(heap, Role::Geometry),
            poses: Buffer::with_role(heap, Role::Geometry),
            pose_fault: Buffer::with_role(heap, Role::Transit),
        }
    }

    pub fn set(&mut self, scene: &mut DeviceScene, state: SecondState) -> Result<()> {
        let DeviceScene { meshes, deformers, .. } = scene;
        let device = meshes.heap.device.clone();
        self.poses.resize(state.poses.count())?;
        state.poses.copy_to(&*device, (&self.poses, 0), &mut self.pose_fault)?;
        let moment = state.moment.filter(|moment| !moment.deformations.is_empty());
        if moment.is_none() && state.vertices.is_empty() {
            return self.positions.resize(0);
        }
        let present = meshes.whole::<Position>(MeshArray::Positions)?;
        self.positions.resize(present.count())?;
        let copy = DeviceArray::of_words(present.cast());
        device.queue(&[copy.gather(self.positions.span().cast(), 1, None)])?;
        if let Some(moment) = moment {
            deformers.apply_to(moment, meshes, |meshes, primitive, attribute| {
                Ok(match attribute {
                    MeshArray::Positions => self.share(meshes, primitive).cast(),
                    _ => Span::new(0, 0),
                })
            })?;
        }
        state.vertices.iter().try_for_each(|&(primitive, source)| {
            source.copy_to(&*device, MeshArray::Positions, self.share(meshes, primitive))
        })
    }

    /// Those of all primitives, unless all stay.
    pub fn positions(&self) -> Option<Span<Position>> {
        (!self.positions.is_empty()).then(|| self.positions.span())
    }

    fn share(&self, meshes: &DeviceMeshes, primitive: usize) -> Span<Position> {
        let range = meshes.range(primitive, MeshArray::Positions);
        self.positions.slice(range.start as usize, range.len())
    }
}
