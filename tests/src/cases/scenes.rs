//! Many instances, primitives and views.

use std::sync::Arc;

use fastrand::Rng;
use glam::{DAffine3, DVec3};
use rastrum_core::rules::MIN_CLIP_W;
use rastrum_core::{Camera, Instance, Material, Primitive, Projection, Scene, Size};

use super::Scale;
use super::soups::any_canvas;
use crate::meshes::{ball, cube, sheet};
use crate::{Canvas, Case, Dice};

/// A scene of `primitives` with no instances yet. Each is single- or double-sided at random.
pub(super) fn stock(rng: &mut Rng, mut primitives: Vec<Primitive>) -> Scene {
    let mut scene = Scene::default();
    scene.materials = vec![Material::default(); 2];
    scene.materials[0].double_sided = false;
    primitives.iter_mut().for_each(|primitive| primitive.material = rng.u32(..2));
    scene.primitives = primitives;
    scene
}

/// Any rotation, stretched unevenly, and mirrored half of the time.
fn pose(rng: &mut Rng, position: DVec3, radius: f64) -> DAffine3 {
    let stretch = radius * (1.0 + 0.5 * rng.in_cube()) * rng.in_cube().signum();
    DAffine3::from_scale_rotation_translation(stretch, rng.rotation(), position)
}

/// A pose in the view of `canvas` that makes a unit ball about `pixels` in radius.
pub(super) fn pose_in_view(rng: &mut Rng, canvas: &Canvas, pixels: f64) -> DAffine3 {
    let (pixel, distance) = (rng.pixel(canvas), rng.uniform(3.0..15.0));
    let centre = canvas.point(pixel, distance);
    let radius = centre.distance(canvas.point(pixel + pixels, distance));
    pose(rng, centre.as_dvec3(), radius.into())
}

fn culled(rng: &mut Rng, scene: Scene, canvas: &Canvas) -> Case {
    Case { cull: rng.cull(), ..Case::new(scene, canvas.camera, canvas.size) }
}

pub fn mirrored_instances(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    let mut scene = stock(rng, vec![ball(5), cube(1), ball(2), cube(3)]);
    for index in 0..16 {
        let primitive = index % 4;
        let pose = pose_in_view(rng, &canvas, 12.0);
        scene.instances.push(Instance::new(primitive..primitive + 1, pose));
    }
    // A flat transform has no inverse, and one that is not finite draws nothing.
    for flatten in [0.0, f64::NAN] {
        let squash = DAffine3::from_scale(DVec3::new(1.0, flatten, 1.0));
        scene.instances.insert(3, Instance::new(0..2, pose_in_view(rng, &canvas, 12.0) * squash));
    }
    culled(rng, scene, &canvas)
}

/// Instances all round the camera: most are outside the view, and some cross its planes.
fn crowd(rng: &mut Rng, count: u32) -> Scene {
    let mut scene = stock(rng, vec![cube(1), ball(2), ball(5)]);
    for _ in 0..count {
        let position = rng.in_cube().normalize_or(DVec3::X) * rng.uniform(2.0..24.0);
        let (primitive, radius) = (rng.pick(&[0, 0, 0, 1, 1, 2]), rng.magnitude(0.1..1.5));
        scene.instances.push(Instance::new(primitive..primitive + 1, pose(rng, position, radius)));
    }
    scene
}

pub fn many_instances(rng: &mut Rng, scale: Scale) -> Case {
    let (canvas, scene) = (any_canvas(rng, scale), crowd(rng, scale.triangles));
    culled(rng, scene, &canvas)
}

/// Whole instances that hold one sample or none.
pub fn subpixel_instances(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    let mut scene = stock(rng, vec![ball(2)]);
    for _ in 0..scale.triangles / 2 {
        let pixels = rng.magnitude(0.1..1.0);
        scene.instances.push(Instance::new(0..1, pose_in_view(rng, &canvas, pixels)));
    }
    culled(rng, scene, &canvas)
}

/// Primitives of 0 to 130 triangles, in ranges that overlap and that may be empty.
pub fn many_primitives(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    let count = scale.triangles / 8;
    let patch = |_| {
        let (centre, turn) = (2.0 * rng.in_cube(), rng.rotation());
        let mut patch = sheet([13, 5], |at| (centre + turn * at.extend(at.x * at.y)).as_vec3());
        let any = rng.usize(..=130);
        patch.indices.truncate(3 * rng.pick(&[any, any, 0, 1, 32, 33, 64, 65, 96, 97, 128, 129]));
        patch
    };
    let primitives = (0..count).map(patch).collect();
    let mut scene = stock(rng, primitives);
    for _ in 0..count / 2 {
        let first = rng.u32(..count);
        let primitives = first..(first + rng.u32(..6)).min(count);
        scene.instances.push(Instance::new(primitives, pose_in_view(rng, &canvas, 10.0)));
    }
    culled(rng, scene, &canvas)
}

/// Positions so large that rule 1 rounds by whole pixels, which bounds for culling must allow for.
pub fn far_from_the_origin(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    let offset = rng.in_cube().signum() * rng.magnitude(1e4..1e6);
    let mut shifted = ball(4);
    shifted.positions.iter_mut().for_each(|position| *position += offset.as_vec3());
    let mut scene = stock(rng, vec![shifted]);
    for _ in 0..scale.triangles / 10 {
        let pixels = rng.magnitude(0.3..15.0);
        let pose = pose_in_view(rng, &canvas, pixels) * DAffine3::from_translation(-offset);
        scene.instances.push(Instance::new(0..1, pose));
    }
    culled(rng, scene, &canvas)
}

/// The same kind of scene in units from 1e-25 to 1e25, for both the model and the world.
pub fn extreme_scales(rng: &mut Rng, scale: Scale) -> Case {
    let world_unit = rng.pick(&[1e-25, 1e-12, 1e12, 1e25]);
    in_unit(rng, scale, world_unit)
}

/// A world so small that rule 3 drops the nearer half of it.
pub fn smallest_w(rng: &mut Rng, scale: Scale) -> Case {
    in_unit(rng, scale, f64::from(MIN_CLIP_W) / 8.0)
}

fn in_unit(rng: &mut Rng, scale: Scale, world_unit: f64) -> Case {
    let case = mirrored_instances(rng, scale);
    let model_unit = rng.pick(&[world_unit, 1.0]);
    let mut scene = Arc::unwrap_or_clone(case.scene);
    for position in scene.primitives.iter_mut().flat_map(|primitive| &mut primitive.positions) {
        *position *= model_unit as f32;
    }
    for instance in &mut scene.instances {
        instance.world_from_model.matrix3 *= world_unit / model_unit;
        instance.world_from_model.translation *= world_unit;
    }
    let mut camera = case.cameras[0];
    camera.view_from_world.translation *= world_unit;
    (camera.near, camera.far) = (camera.near * world_unit, camera.far * world_unit);
    Case { scene: Arc::new(scene), cameras: vec![camera], ..case }
}

/// `count` views of `size` with different lenses, inside a room full of instances.
fn views(rng: &mut Rng, instances: u32, size: Size, count: usize) -> Case {
    let mut scene = crowd(rng, instances);
    let inside_out = DAffine3::from_scale(DVec3::splat(13.0));
    scene.instances.push(Instance::new(0..1, inside_out));
    scene.primitives[0].material = 1;
    let camera = |index: usize| -> Camera {
        match index % 4 {
            3 => rng.camera(Projection::Orthographic { height: 15.0 }),
            _ => rng.canvas(size).camera,
        }
    };
    let cameras = (0..count).map(camera).collect();
    Case { scene: Arc::new(scene), cameras, size, cull: rng.cull() }
}

pub fn view_batch(rng: &mut Rng, scale: Scale) -> Case {
    let size = rng.size(Size::new(scale.size.width / 2, scale.size.height / 2));
    let count = rng.usize(2..8);
    views(rng, scale.triangles / 4, size, count)
}

pub fn many_small_views(rng: &mut Rng, scale: Scale) -> Case {
    let size = rng.size(Size::new(40, 24));
    views(rng, 30, size, 33 + scale.triangles as usize / 16)
}
