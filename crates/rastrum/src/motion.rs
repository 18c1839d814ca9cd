//! Moving what a renderer draws, with no new scene.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, Vec3};
use rastrum_core::animation::Moment;
use rastrum_core::{Backend, MeshArray};
use rastrum_cuda::{CudaBackend, Source};

use crate::renderer::{GPU_ARRAYS, LastFrame};
use crate::{BackendKind, Error, Renderer, Result, Scene};

/// What a renderer's copy of its scene lacks.
#[derive(Default)]
pub(crate) struct Moved {
    /// Whether the back end's scene has changed.
    anything: bool,
    /// The back end's scene, if it has been asked for since it last changed.
    copy: Option<Arc<Scene>>,
    /// The last one that was set, before `objects` moved its instances.
    pub moment: Option<Moment>,
    /// The animation that was named for it.
    pub animation: Option<String>,
    /// The poses that objects have been given.
    pub objects: BTreeMap<usize, DAffine3>,
    /// How many lights have replaced the scene's. No animation moves them.
    pub new_lights: Option<usize>,
    pub added_textures: usize,
}

impl Renderer {
    /// Replaces the positions of one of the scene's primitives, and its normals if they are given.
    /// There must be as many as before. Only this renderer sees the change, and it prepares only
    /// that primitive again. The last frame can no longer be read.
    ///
    /// ```
    /// use rastrum::glam::Vec3;
    /// use rastrum::{Primitive, Renderer, Scene, Source};
    ///
    /// let corners = vec![Vec3::ZERO, Vec3::X, Vec3::Y];
    /// let mut renderer = Renderer::new()?;
    /// renderer.set_scene(Scene::from_primitive(Primitive::triangles(corners, vec![0, 1, 2])))?;
    /// renderer.set_vertices(0, Source::Host(&[Vec3::ZERO, Vec3::X, 3.0 * Vec3::Y]), None)?;
    /// assert_eq!(renderer.scene()?.bounds().unwrap().max.y, 3.0);
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn set_vertices(
        &mut self,
        primitive: usize,
        positions: Source<Vec3>,
        normals: Option<Source<Vec3>>,
    ) -> Result<()> {
        self.check_counts(primitive, positions.count(), normals.map(|normals| normals.count()))?;
        match (positions, normals) {
            (Source::Host(positions), None) => {
                self.moving().set_vertices(primitive, positions, None)
            }
            (Source::Host(positions), Some(Source::Host(normals))) => {
                self.moving().set_vertices(primitive, positions, Some(normals))
            }
            _ => self.moving_on_gpu()?.set_vertices(primitive, positions, normals),
        }
    }

    /// Like [`set_vertices`](Self::set_vertices), and gives the primitive the
    /// [`smooth_normals`](crate::Primitive::smooth_normals) of its new shape. CUDA computes them on
    /// the GPU. The primitive must have normals already. Its tangents stay as they are.
    ///
    /// ```
    /// use rastrum::glam::Vec3;
    /// use rastrum::{Primitive, Renderer, Scene, Source};
    ///
    /// let mut triangle = Primitive::triangles(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![0, 1, 2]);
    /// triangle.normals = triangle.smooth_normals();
    /// let mut renderer = Renderer::new()?;
    /// renderer.set_scene(Scene::from_primitive(triangle))?;
    /// renderer.set_smooth_vertices(0, Source::Host(&[Vec3::ZERO, Vec3::Y, Vec3::Z]))?;
    /// assert_eq!(renderer.scene()?.primitives[0].normals, [Vec3::X; 3]);
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn set_smooth_vertices(&mut self, primitive: usize, positions: Source<Vec3>) -> Result<()> {
        self.check_counts(primitive, positions.count(), None)?;
        let old = &self.scene.primitives[primitive];
        if old.len_of(MeshArray::Normals) != old.vertex_count() {
            let fault = format!("mesh {primitive} has no normals to replace: make it with some");
            return Err(Error::Invalid(fault));
        }
        match positions {
            Source::Host(vectors) if self.device().backend != BackendKind::Cuda => {
                let normals = old.smooth_normals_at(vectors);
                self.moving().set_vertices(primitive, vectors, Some(&normals))
            }
            _ => {
                let cuda = self.moving_on_gpu()?;
                cuda.set_vertices(primitive, positions, None)?;
                cuda.recompute_normals(primitive)
            }
        }
    }

    /// Replaces the poses of the scene's instances from `first` on, in this renderer alone. If one
    /// is not finite, none is taken. The last frame can no longer be read.
    ///
    /// ```
    /// use rastrum::glam::{DAffine3, DVec3, Vec3};
    /// use rastrum::{Primitive, Renderer, Scene, Source};
    ///
    /// let corners = vec![Vec3::ZERO, Vec3::X, Vec3::Y];
    /// let mut renderer = Renderer::new()?;
    /// renderer.set_scene(Scene::from_primitive(Primitive::triangles(corners, vec![0, 1, 2])))?;
    /// renderer.set_poses(0, Source::Host(&[DAffine3::from_translation(DVec3::Z)]))?;
    /// assert_eq!(renderer.scene()?.bounds().unwrap().min.z, 1.0);
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn set_poses(&mut self, first: usize, poses: Source<DAffine3>) -> Result<()> {
        let (held, given) = (self.scene.instances.len(), poses.count());
        if first.saturating_add(given) > held {
            return Err(Error::Invalid(format!(
                "the scene has {held} instances, too few for {given} poses from instance {first} on"
            )));
        }
        let Source::Host(poses) = poses else {
            return self.moving_on_gpu()?.set_poses(first, poses);
        };
        check_finite(poses)?;
        self.moving().set_poses(first, poses)
    }

    /// Poses the scene at `seconds` into an animation, exactly as loading it with that
    /// [`time`](crate::LoadOptions::time) does. Nothing is uploaded again: on CUDA, a kernel
    /// applies the skins and morph targets. The last frame can no longer be read.
    ///
    /// `animation` is a name, or an index from 0. `None` is the one that the scene was loaded with,
    /// or else the first. Whatever any of the file's animations can move is overwritten, and the
    /// rest stays as it is. Animations know the parts of a scene by their places in its lists, so a
    /// program may add to the ends of those, but not reorder them.
    ///
    /// ```no_run
    /// use rastrum::{LoadOptions, Output, Renderer, Settings, Viewpoint};
    ///
    /// let scene = rastrum::load("Fox.glb", &LoadOptions::default())?.scene;
    /// let settings = Settings::default();
    /// let cameras = Viewpoint::default().frame(&scene, settings.size)?;
    /// let mut renderer = Renderer::new()?;
    /// renderer.set_scene(scene)?;
    /// for frame in 0..24 {
    ///     renderer.set_time(Some("Walk"), f64::from(frame) / 24.0)?;
    ///     renderer.draw(&cameras, &settings)?;
    ///     let color = renderer.read(Output::Color, 0)?;
    /// }
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn set_time(&mut self, animation: Option<&str>, seconds: f64) -> Result<()> {
        let mut moment = self.scene.moment(animation, seconds)?;
        if self.moved.new_lights.is_some() {
            moment.lights.clear();
        }
        let placed = self.with_objects_moved(&moment)?;
        self.moving().set_moment(placed.as_ref().unwrap_or(&moment))?;
        (self.moved.moment, self.moved.animation) = (Some(moment), animation.map(String::from));
        Ok(())
    }

    /// The scene as it now stands. If anything has changed since the last call, this makes a copy of
    /// all of it. See [`set_poses`](Self::set_poses) for an example.
    pub fn scene(&mut self) -> Result<Arc<Scene>> {
        let moved = &mut self.moved;
        if moved.anything && moved.copy.is_none() {
            let mut scene = self.backend.copy_scene()?;
            moved.moment.iter().for_each(|moment| moment.move_cameras(&mut scene.cameras));
            for (&object, &pose) in &moved.objects {
                scene.objects[object].world_from_object = pose;
            }
            moved.copy = Some(Arc::new(scene));
        }
        Ok(moved.copy.as_ref().unwrap_or(&self.scene).clone())
    }

    pub(crate) fn check_counts(
        &self,
        primitive: usize,
        positions: usize,
        normals: Option<usize>,
    ) -> Result<()> {
        let primitives = &self.scene.primitives;
        let old = primitives.get(primitive).ok_or_else(|| {
            Error::Invalid(format!(
                "there is no mesh {primitive}: the scene has {}",
                primitives.len()
            ))
        })?;
        let counts = [
            ("vertices", old.vertex_count(), Some(positions)),
            ("normals", old.len_of(MeshArray::Normals), normals),
        ];
        for (noun, held, new) in counts {
            if let Some(given) = new.filter(|&given| given != held) {
                let fault = format!("mesh {primitive} has {held} {noun}, but {given} were given");
                return Err(Error::Invalid(fault));
            }
        }
        Ok(())
    }

    /// The back end, which is about to change its scene.
    pub(crate) fn moving(&mut self) -> &mut dyn Backend {
        (self.moved.anything, self.moved.copy, self.last_frame) =
            (true, None, LastFrame::InBackend);
        &mut *self.backend
    }

    fn moving_on_gpu(&mut self) -> Result<&mut CudaBackend> {
        if self.cuda().is_some() {
            self.moving();
        }
        self.cuda_for(GPU_ARRAYS)
    }
}

pub(crate) fn check_finite(poses: &[DAffine3]) -> Result<()> {
    match poses.iter().position(|pose| !pose.is_finite()) {
        Some(index) => Err(Error::Invalid(format!("pose {index} is not finite"))),
        None => Ok(()),
    }
}
