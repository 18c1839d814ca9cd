//! New scenes from old ones.

use std::collections::HashMap;
use std::sync::Arc;

use pyo3::prelude::*;
use rastrum::{Instance, Result, SceneObject};

use crate::cameras::pose_of;
use crate::changes::Change;
use crate::process::work;
use crate::scene::Scene;

/// A scene to merge, its pose, and its name and id if it is to become one object.
type Model = (Py<Scene>, [[f64; 4]; 3], Option<String>, Option<u32>);

/// A copy with `changes`.
#[pyfunction]
pub fn changed(py: Python, scene: &Scene, changes: Vec<Change>) -> PyResult<Scene> {
    work(py, || {
        let mut scene = rastrum::Scene::clone(&scene.0);
        changes.iter().for_each(|change| change.make_in_scene(&mut scene));
        scene.validate_but_indices().map(|()| Scene(scene.into()))
    })
}

/// A copy in which each instance is an object that was placed at the pose beside it.
#[pyfunction]
pub fn ungrouped(py: Python, scene: &Scene, poses: Vec<[[f64; 4]; 3]>) -> Scene {
    let mut scene = py.detach(|| rastrum::Scene::clone(&scene.0));
    scene.objects.clear();
    for ((instance, pose), index) in scene.instances.iter_mut().zip(poses).zip(0..) {
        let mut object = SceneObject::new(instance.name.clone(), index + 1);
        (instance.object, object.world_from_object) = (index, pose_of(&pose));
        scene.objects.push(object);
    }
    Scene(scene.into())
}

/// Also says for each model whether its meshes were added. A still one that comes again shares them.
#[pyfunction]
pub fn merged(py: Python, models: Vec<Model>) -> PyResult<(Scene, Vec<bool>)> {
    work(py, || {
        let (mut scene, mut first_meshes) = (rastrum::Scene::default(), HashMap::new());
        let mut are_new = Vec::new();
        for (model, pose, name, _) in &models {
            let model = &model.get().0;
            let next = scene.primitives.len() as u32;
            let known = first_meshes.get(&Arc::as_ptr(model)).filter(|_| model.rigs.is_empty());
            are_new.push(known.is_none());
            add(&mut scene, model, known.copied(), pose, name.as_deref())?;
            first_meshes.entry(Arc::as_ptr(model)).or_insert(next);
        }
        for (object, (.., id)) in scene.objects.iter_mut().zip(&models) {
            object.id = id.unwrap_or(object.id);
        }
        scene.validate_but_indices().map(|()| (Scene(scene.into()), are_new))
    })
}

/// `first_mesh` is where `scene` has the model's meshes, if it has them already.
fn add(
    scene: &mut rastrum::Scene,
    model: &rastrum::Scene,
    first_mesh: Option<u32>,
    pose: &[[f64; 4]],
    name: Option<&str>,
) -> Result<()> {
    let mut copy = if first_mesh.is_some() { without_meshes(model) } else { model.clone() };
    name.inspect(|&name| copy.set_object(SceneObject::new(name, 1)));
    let first = scene.instances.len();
    scene.merge(copy, pose_of(pose))?;
    if let Some(shift) = first_mesh {
        for (placed, Instance { primitives, .. }) in
            scene.instances[first..].iter_mut().zip(&model.instances)
        {
            placed.primitives = primitives.start + shift..primitives.end + shift;
        }
    }
    Ok(())
}

fn without_meshes(model: &rastrum::Scene) -> rastrum::Scene {
    let mut bare = rastrum::Scene::default();
    (bare.instances, bare.objects) = (model.instances.clone(), model.objects.clone());
    bare.instances.iter_mut().for_each(|instance| instance.primitives = 0..0);
    bare.lights.clone_from(&model.lights);
    bare
}
