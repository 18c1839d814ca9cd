//! A loaded file, in one pose.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DVec3, DVec4};
use rastrum::{AnimationInfo, LoadOptions};
use rastrum_core::{Bounds, Camera, Draw, DrawList, Result, Scene, Size};
use rastrum_scene::Progress;

pub struct Model {
    pub path: PathBuf,
    /// What gives this pose.
    pub options: LoadOptions,
    pub scene: Arc<Scene>,
    pub bounds: Bounds,
    pub triangles: u64,
    pub animations: Vec<AnimationInfo>,
    pub warnings: Vec<String>,
    draws: DrawList,
}

impl Model {
    pub fn load(path: &Path, options: LoadOptions, progress: &Progress) -> Result<Self> {
        let loaded = rastrum_scene::load_watched(path, &options, progress)?;
        Self::new(path, options, loaded.scene, loaded.animations, loaded.warnings)
    }

    /// The same file at `seconds` into an animation. Its textures are not decoded again.
    pub fn posed(&self, animation: usize, seconds: f64) -> Result<Self> {
        let mut options = self.options.clone();
        (options.animation, options.time) = (Some(animation.to_string()), Some(seconds));
        let mut bare = options.clone();
        bare.textures = false;
        let mut scene = rastrum::load(&self.path, &bare)?.scene;
        (scene.materials, scene.textures) =
            (self.scene.materials.clone(), self.scene.textures.clone());
        Self::new(&self.path, options, scene, self.animations.clone(), self.warnings.clone())
    }

    fn new(
        path: &Path,
        options: LoadOptions,
        scene: Scene,
        animations: Vec<AnimationInfo>,
        warnings: Vec<String>,
    ) -> Result<Self> {
        Ok(Self {
            path: path.into(),
            options,
            draws: DrawList::new(&scene)?,
            bounds: scene.bounds().unwrap_or(Bounds { min: DVec3::NEG_ONE, max: DVec3::ONE }),
            triangles: scene.triangle_count(),
            scene: Arc::new(scene),
            animations,
            warnings,
        })
    }

    /// The draw that holds `id`. The background has none.
    pub fn draw_of(&self, id: u32) -> Option<&Draw> {
        (id > 0).then(|| &self.draws.draws[self.draws.index_of(id)])
    }

    /// The clip coordinates of the corners of element `id`.
    pub fn corners(&self, id: u32, camera: &Camera, size: Size) -> Vec<DVec4> {
        let Some(draw) = self.draw_of(id) else { return Vec::new() };
        let primitive = &self.scene.primitives[draw.primitive as usize];
        let count = draw.topology.corners();
        let place = |&index: &u32| {
            let world =
                draw.world_from_model.transform_point3(primitive.positions[index as usize].into());
            camera.clip_from_world(size) * world.extend(1.0)
        };
        primitive.indices[(id - draw.first_id) as usize * count..][..count]
            .iter()
            .map(place)
            .collect()
    }
}

/// What the window calls the file at `path`.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}
