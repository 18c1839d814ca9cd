//! A scene that moves on the host. The scene itself is shared, so what has moved is kept beside it.
//! It is copied once, when a material or a texture first changes.

use std::sync::{Arc, OnceLock};

use glam::{Affine3A, DAffine3, DMat3, Vec3};
use rayon::prelude::*;

use crate::animation::Moment;
use crate::shading::{auto_stops, auto_stops_under};
use crate::{Bounds, DrawList, Edit, Instance, Light, Primitive, Result, Scene};

/// A scene and its draws, as they now stand.
///
/// Its methods panic unless what they are given fits the scene.
#[derive(Clone, Debug, Default)]
pub struct MovableScene {
    /// As it was given. Its vertices, instances and lights may be out of date.
    pub original: Arc<Scene>,
    /// The draws, in their present poses.
    pub list: DrawList,
    /// The lights, where they now are.
    pub lights: Vec<Light>,
    /// By which `Exposure::Auto` changes them. Motion leaves it as it is, so as not to flicker.
    pub auto_stops: f64,
    /// A place for each primitive, which holds a copy of it once it has moved.
    primitives: Vec<Option<Box<Primitive>>>,
    /// Each instance's.
    poses: Vec<DAffine3>,
    object_spaces: OnceLock<Vec<Affine3A>>,
    /// Likewise.
    visible: Vec<bool>,
    /// Likewise.
    tints: Vec<[f32; 3]>,
}

impl MovableScene {
    /// Validates `scene`, and downloads any of its primitives that are on a GPU.
    pub fn new(scene: Arc<Scene>) -> Result<Self> {
        Self::in_spans_of(scene, crate::rules::MAX_SPAN_IDS)
    }

    /// The same, with the draws of [`DrawList::in_spans_of`].
    pub fn in_spans_of(scene: Arc<Scene>, span_ids: u32) -> Result<Self> {
        let scene = scene.on_host()?;
        let list = DrawList::in_spans_of(&scene, span_ids)?;
        Ok(Self {
            auto_stops: auto_stops(&scene, &list),
            list,
            lights: scene.lights.clone(),
            primitives: vec![None; scene.primitives.len()],
            poses: scene.instances.iter().map(|instance| instance.world_from_model).collect(),
            visible: scene.instances.iter().map(|instance| instance.visible).collect(),
            tints: scene.instances.iter().map(|instance| instance.tint).collect(),
            original: scene,
            object_spaces: OnceLock::new(),
        })
    }

    /// [`Scene::object_spaces`] of the scene as it was given, so that a point keeps its coordinates
    /// when its instance moves. The first call starts work on other threads, and must not be on one.
    pub fn object_spaces(&self) -> &[Affine3A] {
        self.object_spaces.get_or_init(|| self.original.object_spaces())
    }

    /// A primitive with its present vertices.
    #[inline]
    pub fn primitive(&self, index: usize) -> &Primitive {
        self.primitives[index].as_deref().unwrap_or(&self.original.primitives[index])
    }

    /// A primitive whose vertices may be changed, but not their number.
    fn primitive_mut(&mut self, index: usize) -> &mut Primitive {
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

    /// Makes a change that moves no geometry.
    pub fn edit(&mut self, edit: Edit) {
        match edit {
            Edit::Visibility { first, visible } => {
                self.visible[first..][..visible.len()].copy_from_slice(visible);
                self.list.set_visible(first, visible);
            }
            Edit::Tints { first, tints } => {
                self.tints[first..][..tints.len()].copy_from_slice(tints);
                self.list.set_tints(first, tints);
            }
            Edit::UnmeteredLights(lights) => self.lights.copy_from_slice(lights),
            Edit::Material(index, _) => {
                edit.apply(Arc::make_mut(&mut self.original));
                self.list.follow_material(&self.original, index);
            }
            Edit::Texture(..) => edit.apply(Arc::make_mut(&mut self.original)),
            Edit::Lights(lights) => {
                self.lights = lights.to_vec();
                self.auto_stops = auto_stops_under(lights, &self.original, &self.list);
            }
        }
    }

    /// The box of some instances, as [`Scene::bounds`] finds it.
    pub fn bounds_of(&self, instances: impl Iterator<Item = usize>) -> Option<Bounds> {
        let placed = |index| self.instance(index);
        Bounds::of(instances.map(placed), |index| Some(self.primitive(index)), DMat3::IDENTITY)
    }

    /// A copy of the whole scene, as it now stands.
    pub fn to_scene(&self) -> Scene {
        let mut scene = Scene::clone(&self.original);
        for (primitive, moved) in scene.primitives.iter_mut().zip(&self.primitives) {
            moved.as_deref().inspect(|moved| primitive.clone_from(moved));
        }
        (scene.instances, scene.lights) = self.placements();
        scene
    }

    /// A copy of its instances and lights as they now stand.
    pub fn placements(&self) -> (Vec<Instance>, Vec<Light>) {
        ((0..self.poses.len()).map(|index| self.instance(index)).collect(), self.lights.clone())
    }

    fn instance(&self, index: usize) -> Instance {
        Instance {
            world_from_model: self.poses[index],
            visible: self.visible[index],
            tint: self.tints[index],
            ..self.original.instances[index].clone()
        }
    }
}
