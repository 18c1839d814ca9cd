//! glTF 2.0 and GLB.

mod accessor;
mod animation;
mod buffers;
mod container;
mod deform;
mod draco;
mod extensions;
mod fixtures;
mod material;
mod meshes;
#[cfg_attr(not(feature = "compressed"), path = "no_meshopt.rs")]
mod meshopt;
mod nodes;
mod primitive;
mod rig;
mod schema;
mod specular_glossiness;
mod support;
mod uri;
mod variants;

use rastrum_core::Scene;
use rastrum_core::animation::{AnimationInfo, Rig};

use crate::context::Context;
use crate::json::{Blame, Checked, Whole};
use crate::text::choose;
use crate::{LoadedScene, Parsed, limits};
use accessor::Data;
pub use container::GLB_MAGIC;
use meshes::Meshes;
use nodes::Tree;
use rig::{Rigging, Visit};
use schema::{Document, Node, Preamble};

pub fn load(bytes: &[u8], context: &mut Context) -> Parsed<LoadedScene> {
    let (json, binary_chunk) = container::split(bytes)?;
    let mut document: Document = json.parse_without_nulls().or_else(|fault| {
        // Version 1 has another shape, and its number says more than the first mismatch does.
        if let Ok(Preamble { asset }) = json.parse() {
            support::check_version(asset.as_ref())?;
        }
        Err(fault)
    })?;
    support::check_version(document.asset.as_ref())?;
    support::check_extensions(&document, context)?;
    if document.nodes.is_empty() && document.scenes.is_empty() {
        let node_of = |mesh| Node { mesh: Some(Whole(mesh)), ..Node::default() };
        document.nodes = (0..document.meshes.len()).map(node_of).collect();
    }
    if let Some(wanted) = &context.options.variant {
        variants::select(&mut document, wanted)?;
    }
    read(&document, binary_chunk, context).map_err(|fault| json.explain(fault))
}

fn read(
    document: &Document,
    binary_chunk: Option<&[u8]>,
    context: &mut Context,
) -> Checked<LoadedScene> {
    let tree = Tree::new(&document.nodes)?;
    let buffers = buffers::read(document, binary_chunk, context)?;
    let views = buffers::views(document, &buffers)?;
    let data = Data::new(document, &buffers, &views);
    let mut loaded = LoadedScene::plain(Scene::default());
    loaded.scenes =
        document.scenes.iter().map(|scene| scene.name.clone().unwrap_or_default()).collect();
    loaded.variants = variants::names(document);
    loaded.animations = (document.animations.iter())
        .map(|json| {
            let name = json.name.clone().unwrap_or_default();
            AnimationInfo::new(name, animation::seconds(json, &data))
        })
        .collect();

    let kept = if context.options.keep_animations { &loaded.animations[..] } else { &[] };
    let mut rigging =
        Rigging::new(document, &tree, &data, chosen_animation(&loaded, context)?, kept)?;
    let visits = rigging.visit(match chosen_scene(document, &loaded, context)? {
        Some(index) => tree.walk(&document.scenes[index].nodes).at("scenes", index)?,
        None => tree.walk(&tree.roots)?,
    });
    let scene = &mut loaded.scene;
    scene.instances.reserve_exact(instance_count(document, &visits)?);
    let mut meshes = Meshes::new(document, &data, &mut rigging);
    for visit in &visits {
        meshes.place(visit, scene).at("nodes", visit.node)?;
    }
    scene.primitives = meshes.read(context)?;
    add_fixtures(document, visits, scene, &mut rigging.rig, context);
    scene.rigs.extend(rigging.finish(scene.instances.len()));
    material::attach(document, &data, scene, context)?;
    Ok(loaded)
}

/// The number of instances that `visits` will make, checked before any is made.
fn instance_count(document: &Document, visits: &[Visit]) -> Parsed<usize> {
    let copies = |node: &Node| {
        let parts = ["TRANSLATION", "ROTATION", "SCALE"].iter();
        let parts = parts.filter_map(|&name| node.extensions.instancing.attributes.get(name));
        parts.filter_map(|part| Some(document.accessors.get(part.0)?.count.0)).min().unwrap_or(1)
    };
    let nodes = visits.iter().map(|visit| &document.nodes[visit.node]);
    let count = nodes.filter(|node| node.mesh.is_some()).map(copies).fold(0, usize::saturating_add);
    limits::check_instances(count as u64).map(|()| count)
}

fn chosen_scene(
    document: &Document,
    loaded: &LoadedScene,
    context: &Context,
) -> Parsed<Option<usize>> {
    match (&context.options.scene, document.scene) {
        (Some(wanted), _) => {
            choose(wanted, loaded.scenes.iter().map(String::as_str), "scene").map(Some)
        }
        _ if document.scenes.is_empty() => Ok(None),
        (None, default) => {
            let index = default.unwrap_or_default();
            index.of(&document.scenes, "the default scene").map(|_| Some(index.0))
        }
    }
}

/// The animation to play and the time in it.
fn chosen_animation(loaded: &LoadedScene, context: &Context) -> Parsed<Option<(usize, f64)>> {
    let names = loaded.animations.iter().map(|animation| animation.name.as_str());
    Ok(match (&context.options.animation, context.options.time) {
        (Some(wanted), time) => Some((choose(wanted, names, "animation")?, time.unwrap_or(0.0))),
        (None, Some(time)) if !loaded.animations.is_empty() => Some((0, time)),
        _ => None,
    })
}

/// Cameras keep the order of the file's list. A faulty camera or light costs only itself.
fn add_fixtures(
    document: &Document,
    mut visits: Vec<Visit>,
    scene: &mut Scene,
    rig: &mut Rig,
    context: &mut Context,
) {
    visits.sort_by_key(|visit| document.nodes[visit.node].camera);
    for Visit { node, link, world, mover } in visits {
        let node = &document.nodes[node];
        if let Some(camera) = node.camera {
            match camera
                .of(&document.cameras, "camera")
                .and_then(|json| fixtures::camera(json, node, world))
            {
                Ok(camera) => {
                    rig.cameras.extend(mover.map(|_| (scene.cameras.len(), link)));
                    scene.cameras.push(camera);
                }
                Err(fault) => context.warn(format!("camera {} is left out: {fault}", camera.0)),
            }
        }
        if let Some(light) = node.extensions.punctual.light {
            let lights = &document.extensions.punctual.lights;
            match light.of(lights, "light").and_then(|json| fixtures::light(json, world)) {
                Ok(light) => {
                    rig.lights.extend(mover.map(|_| (scene.lights.len(), link)));
                    scene.lights.push(light);
                }
                Err(fault) => context.warn(format!("light {} is left out: {fault}", light.0)),
            }
        }
    }
}
