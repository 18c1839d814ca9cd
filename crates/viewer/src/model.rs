//! A loaded file, in one pose.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::DVec3;
use rastrum::{AnimationInfo, LoadOptions};
use rastrum_core::animation::Moment;
use rastrum_core::{Bounds, Draw, Edit, MovableScene, Result, Scene, SceneCamera};
use rastrum_scene::Progress;

#[derive(Clone)]
pub struct Model {
    pub path: PathBuf,
    /// What gives this pose.
    pub options: LoadOptions,
    /// As it was loaded. Every pose shares it, so a back end takes it only once.
    pub scene: Arc<Scene>,
    /// What moves `scene` to this pose, unless it was loaded in it.
    pub moment: Option<Arc<Moment>>,
    pub cameras: Vec<SceneCamera>,
    pub bounds: Bounds,
    pub triangles: u64,
    pub animations: Vec<AnimationInfo>,
    pub warnings: Vec<String>,
    pub objects: Arc<Vec<Object>>,
    /// Whether the file shows each instance.
    pub visible_at_first: Arc<Vec<bool>>,
    /// The host's own view of this pose, with nothing hidden, for the camera's planes and outlines.
    posed: MovableScene,
    /// The box of the instances that no animation changes, once there is a `moment`.
    still_bounds: Option<Bounds>,
}

/// A model that the scene was put together from.
pub struct Object {
    pub name: Arc<str>,
    /// In rising order.
    pub instances: Vec<u32>,
}

/// What is framed when there is nothing to draw.
const EMPTY_BOUNDS: Bounds = Bounds { min: DVec3::NEG_ONE, max: DVec3::ONE };

impl Model {
    pub fn load(path: &Path, mut options: LoadOptions, progress: &Progress) -> Result<Self> {
        options.keep_animations = true;
        let loaded = rastrum_scene::load_watched(path, &options, progress)?;
        let scene = Arc::new(loaded.scene);
        let (mut posed, count) = (MovableScene::new(scene.clone())?, scene.instances.len());
        posed.list.check_narrow("the viewer")?;
        posed.edit(Edit::Visibility { first: 0, visible: &vec![true; count] });
        Ok(Self {
            path: path.into(),
            options,
            moment: None,
            cameras: scene.cameras.clone(),
            bounds: posed.bounds_of(0..count).unwrap_or(EMPTY_BOUNDS),
            triangles: scene.triangle_count(),
            animations: scene.animations(),
            warnings: loaded.warnings,
            objects: Arc::new(objects(&scene)),
            visible_at_first: Arc::new(scene.instances.iter().map(|each| each.visible).collect()),
            posed,
            still_bounds: None,
            scene,
        })
    }

    /// The same file at `seconds` into an animation.
    pub fn posed(&self, animation: usize, seconds: f64) -> Result<Self> {
        let (mut model, moment) = (self.clone(), self.scene.moment_of(Some(animation), seconds)?);
        model.posed.set_moment(&moment);
        moment.move_cameras(&mut model.cameras);
        let moving = || moment.poses.iter().flat_map(|(first, run)| *first..first + run.len());
        if self.moment.is_none() {
            let mut is_still = vec![true; self.scene.instances.len()];
            moving().for_each(|index| is_still[index] = false);
            model.still_bounds = self.posed.bounds_of((0..is_still.len()).filter(|&i| is_still[i]));
        }
        let boxes = model.posed.bounds_of(moving()).into_iter().chain(model.still_bounds);
        model.bounds = boxes.reduce(Bounds::union).unwrap_or(EMPTY_BOUNDS);
        // A scene file chooses its models' animations itself.
        let chooses = self.path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
        model.options.animation = (!chooses).then(|| animation.to_string());
        (model.options.time, model.moment) = (Some(seconds), Some(Arc::new(moment)));
        Ok(model)
    }

    /// The draw that holds `id`. The background has none.
    pub fn draw_of(&self, id: u32) -> Option<&Draw> {
        (1..=self.posed.list.id_count)
            .contains(&id)
            .then(|| &self.posed.list.draws[self.posed.list.index_of(id)])
    }

    /// Where the corners of element `id` are in the world.
    pub fn corners(&self, id: u32) -> Vec<DVec3> {
        let Some(draw) = self.draw_of(id) else { return Vec::new() };
        let primitive = self.posed.primitive(draw.primitive as usize);
        let count = draw.topology.corners();
        let place = |&index: &u32| {
            draw.world_from_model.transform_point3(primitive.positions[index as usize].into())
        };
        primitive.indices[(id - draw.first_id) as usize * count..][..count]
            .iter()
            .map(place)
            .collect()
    }

    /// The box of the instances that are `visible`, or of all if none is.
    pub fn bounds_of(&self, visible: &[bool]) -> Bounds {
        let shown = (0..visible.len()).filter(|&index| visible[index]);
        visible
            .contains(&false)
            .then(|| self.posed.bounds_of(shown))
            .flatten()
            .unwrap_or(self.bounds)
    }

    /// Its number in the `instance` output, and the name of its node or else of its mesh.
    pub fn instance_name(&self, index: u32) -> String {
        let instance = &self.scene.instances[index as usize];
        let mesh = instance.primitives.clone().next().map(|at| &self.scene.primitives[at as usize]);
        let name = mesh.filter(|_| instance.name.is_empty()).map_or(&*instance.name, |it| &it.name);
        format!("{} {name}", index + 1)
    }
}

fn objects(scene: &Scene) -> Vec<Object> {
    let mut members = BTreeMap::<u32, Vec<u32>>::new();
    for (index, instance) in (0..).zip(&scene.instances) {
        members.entry(instance.object).or_default().push(index);
    }
    let name = |object: u32| scene.objects.get(object as usize).map(|listed| listed.name.clone());
    let object = |(object, instances)| Object { name: name(object).unwrap_or_default(), instances };
    members.into_iter().map(object).collect()
}

/// What the window calls the file at `path`.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two instances of a unit triangle. The second slides from x = 0 to x = 8 in one second.
    const SLIDING: &str = r#"{
        "asset": { "version": "2.0" },
        "nodes": [{ "mesh": 0 }, { "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "animations": [{
            "samplers": [{ "input": 1, "output": 2 }],
            "channels": [{ "sampler": 0, "target": { "node": 1, "path": "translation" } }]
        }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3 },
            { "bufferView": 0, "byteOffset": 36, "componentType": 5126, "type": "SCALAR", "count": 2 },
            { "bufferView": 0, "byteOffset": 44, "componentType": 5126, "type": "VEC3", "count": 2 }
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 68 }],
        "buffers": [{ "uri": "a.bin" }]
    }"#;

    #[test]
    fn a_pose_shares_the_scene_and_reads_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let numbers = [0u8, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 8, 0, 0].map(f32::from);
        std::fs::write(folder.path().join("a.bin"), numbers.map(f32::to_le_bytes).concat())
            .unwrap();
        std::fs::write(folder.path().join("a.gltf"), SLIDING).unwrap();
        let path = folder.path().join("a.gltf");
        let loaded = Model::load(&path, LoadOptions::default(), &Progress::default()).unwrap();
        drop(folder);
        let posed = loaded.posed(0, 1.0).unwrap().posed(0, 0.5).unwrap();
        assert!(Arc::ptr_eq(&posed.scene, &loaded.scene));
        assert_eq!((posed.bounds.min.x, posed.bounds.max.x), (0.0, 5.0));
        assert_eq!(posed.draw_of(2).unwrap().world_from_model.translation.x, 4.0);
    }
}
