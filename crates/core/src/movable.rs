//! A scene that moves on the host. The scene itself is shared and never changes or is copied: what
//! has moved is kept beside it.

use std::sync::Arc;

use glam::{DAffine3, DMat3, Vec3};
use rayon::prelude::*;

use crate::animation::Moment;
use crate::shading::auto_stops;
use crate::{Bounds, DrawList, Instance, Light, Primitive, Result, Scene};

/// A scene and its draws, as they now stand.
///
/// Its methods panic unless what they are given fits the scene.
#[derive(Clone, Debug, Default)]
pub struct MovableScene {
    /// As it was given. Its vertices, poses and lights may be out of date.
    pub original: Arc<Scene>,
    /// The draws, in their present poses.
    pub list: DrawList,
    /// The lights, where they now are.
    pub lights: Vec<Light>,
    /// By which `Exposure::Auto` changes them. It is metered once, so that motion does not flicker.
    pub auto_stops: f64,
    /// A place for each primitive, which holds a copy of it once it has moved.
    primitives: Vec<Option<Box<Primitive>>>,
    /// Each instance's.
    poses: Vec<DAffine3>,
}

impl MovableScene {
    /// Validates `scene`, and downloads any of its primitives that are on a GPU.
    pub fn new(scene: Arc<Scene>) -> Result<Self> {
        let scene = scene.on_host()?;
        let list = DrawList::new(&scene)?;
        Ok(Self {
            auto_stops: auto_stops(&scene, &list),
            list,
            lights: scene.lights.clone(),
            primitives: vec![None; scene.primitives.len()],
            poses: scene.instances.iter().map(|instance| instance.world_from_model).collect(),
            original: scene,
        })
    }

    /// A primitive with its present vertices.
    #[inline]
    pub fn primitive(&self, index: usize) -> &Primitive {
        self.primitives[index].as_deref().unwrap_or(&self.original.primitives[index])
    }

    /// A primitive whose vertices may be changed, but not their number.
    pub fn primitive_mut(&mut self, index: usize) -> &mut Primitive {
        self.primitives[index].get_or_insert_with(|| self.original.primitives[index].clone().into())
    }

    /// Replaces a primitive's positions, and its normals if they are given.
    pub fn set_vertices(&mut self, index: usize, positions: &[Vec3], normals: Option<&[Vec3]>) {
        let primitive = self.primitive_mut(index);
        primitive.positions.copy_from_slice(positions);
        normals.inspect(|normals| primitive.normals.copy_from_slice(normals));
    }

    /// Replaces the poses of the instances from `first` on.
    pub fn set_poses(&mut self, first: usize, poses: &[DAffine3]) {
        self.poses[first..][..poses.len()].copy_from_slice(poses);
        self.list.set_poses(first, poses);
    }

    /// Applies a moment of the scene's animation.
    pub fn set_moment(&mut self, moment: &Moment) {
        for (first, poses) in &moment.poses {
            self.set_poses(*first, poses);
        }
        moment.move_lights(&mut self.lights);
        let mut jobs = Vec::new();
        for deformation in &moment.deformations {
            jobs.push((deformation, std::mem::take(self.primitive_mut(deformation.primitive))));
        }
        jobs.par_iter_mut().for_each(|(deformation, moved)| moment.deform(deformation, moved));
        for (deformation, moved) in jobs {
            *self.primitive_mut(deformation.primitive) = moved;
        }
    }

    /// The box of some instances, as [`Scene::bounds`] finds it.
    pub fn bounds_of(&self, instances: impl Iterator<Item = usize>) -> Option<Bounds> {
        let placed = |index: usize| {
            Instance::new(self.original.instances[index].primitives.clone(), self.poses[index])
        };
        Bounds::of(instances.map(placed), |index| Some(self.primitive(index)), DMat3::IDENTITY)
    }

    /// A copy of the whole scene, with its present vertices and poses.
    pub fn to_scene(&self) -> Scene {
        let mut scene = Scene::clone(&self.original);
        for (primitive, moved) in scene.primitives.iter_mut().zip(&self.primitives) {
            moved.as_deref().inspect(|moved| primitive.clone_from(moved));
        }
        let instances = scene.instances.iter_mut().zip(&self.poses);
        instances.for_each(|(instance, &pose)| instance.world_from_model = pose);
        scene
    }
}
