//! Rings over a floor, and many worlds in which they have other poses and colours.
//! `tools/worlds_benchmark.py` draws its own from the same distributions.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec3, Vec3};
use rastrum_core::{Error, Instance, Material, Primitive, Result, Scene, SceneObject};

const SEED: u64 = 1;
const MAX_RINGS: u64 = 1 << 12;
const MAX_POSES: u64 = 1 << 24;
/// The quads around a ring, and around its tube.
const QUADS: [u32; 2] = [40, 25];
/// The box in which the rings' centres lie.
const PLACES: [DVec3; 2] = [DVec3::new(-2.5, 0.5, -2.5), DVec3::new(2.5, 1.5, 2.5)];

/// What differs between the worlds of a workload. Both arrays run through the worlds, and within
/// a world through the scene's objects.
#[derive(Clone, Debug)]
pub struct Arrangements {
    /// How many worlds there are.
    pub count: usize,
    /// From each object to the world.
    pub poses: Vec<DAffine3>,
    /// Linear RGB that multiplies each one's colour.
    pub tints: Vec<Vec3>,
}

pub(crate) fn check_counts(worlds: u32, rings: u32) -> Result<()> {
    Error::check_limit("the number of rings", rings.into(), MAX_RINGS)?;
    let poses = u64::from(worlds) * (u64::from(rings) + 1);
    Error::check_limit("the number of objects in all worlds", poses, MAX_POSES)
}

impl Arrangements {
    /// The first world is the same for any count.
    pub(crate) fn new(worlds: u32, rings: u32) -> Self {
        let (rng, [low, high]) = (&mut Rng::with_seed(SEED), PLACES);
        let (mut poses, mut tints) = (Vec::new(), Vec::new());
        for object in (0..worlds).flat_map(|_| 0..=rings) {
            let place = low + (high - low) * DVec3::new(rng.f64(), rng.f64(), rng.f64());
            let pose = DAffine3::from_rotation_translation(rotation(rng), place);
            poses.push(if object == 0 { DAffine3::IDENTITY } else { pose });
            tints.push(Vec3::new(rng.f32(), rng.f32(), rng.f32()));
        }
        Self { count: worlds as usize, poses, tints }
    }
}

/// A floor and `count` rings, each an object, as the first world has them.
pub(crate) fn rings(count: u32) -> Scene {
    let (rng, mut scene) = (&mut Rng::with_seed(SEED), Scene::default());
    let mut white = Material::default();
    white.base_color = [1.0; 4];
    scene.materials = vec![Material::default(), white];
    let corners = [(-4.0, -4.0), (-4.0, 4.0), (4.0, 4.0), (4.0, -4.0)];
    let corners = corners.map(|(x, z)| Vec3::new(x, 0.0, z));
    scene.primitives.push(Primitive::triangles(corners.into(), vec![0, 1, 2, 0, 2, 3]));
    scene.primitives.extend((0..count).map(|_| ring(rng)));
    let Arrangements { poses, tints, .. } = Arrangements::new(1, count);
    for ((pose, tint), index) in poses.into_iter().zip(tints).zip(0..) {
        let (mut instance, mut object) =
            (Instance::new(index..index + 1, pose), SceneObject::new("", index + 1));
        (instance.object, instance.tint, object.world_from_object) = (index, tint.into(), pose);
        scene.instances.push(instance);
        scene.objects.push(object);
    }
    scene
}

/// A torus with bulges, about 0.9 across.
fn ring(rng: &mut Rng) -> Primitive {
    let (thickness, bulges) = (0.1 + 0.06 * rng.f32(), rng.u32(2..7) as f32);
    let ([rings, sides], mut positions, mut indices) = (QUADS, Vec::new(), Vec::new());
    for (u, v) in (0..rings).flat_map(|u| (0..sides).map(move |v| (u, v))) {
        let (around, across) = (TAU * u as f32 / rings as f32, TAU * v as f32 / sides as f32);
        let tube = thickness * (1.0 + 0.3 * (bulges * around).sin());
        let reach = 0.3 + tube * across.cos();
        positions.push(Vec3::new(reach * around.cos(), tube * across.sin(), reach * around.sin()));
        let corner = |(i, j): (u32, u32)| (u + i) % rings * sides + (v + j) % sides;
        indices.extend([(0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0)].map(corner));
    }
    let mut ring = Primitive::triangles(positions, indices);
    (ring.normals, ring.material) = (ring.smooth_normals(), 1);
    ring
}

/// Every rotation is as likely as any other (Shoemake, "Uniform Random Rotations").
fn rotation(rng: &mut Rng) -> DQuat {
    let share = rng.f64();
    let [(x, y), (z, w)] = [share, 1.0 - share].map(|share| {
        let (sine, cosine) = (std::f64::consts::TAU * rng.f64()).sin_cos();
        (share.sqrt() * sine, share.sqrt() * cosine)
    });
    DQuat::from_xyzw(x, y, z, w)
}

#[test]
fn the_scene_is_the_first_of_worlds_that_all_differ() {
    let (scene, worlds) = (rings(32), Arrangements::new(3, 32));
    scene.validate().unwrap();
    assert_eq!(scene.triangle_count(), 2 + 32 * 2000);
    assert!(scene.instances.iter().zip(&worlds.poses).all(|it| it.0.world_from_model == *it.1));
    let moved = worlds.poses.iter().zip(&worlds.poses[33..]).filter(|(a, b)| a != b);
    assert_eq!(moved.count(), 2 * 32);
    assert!(worlds.poses.iter().all(|pose| (pose.matrix3.determinant() - 1.0).abs() < 1e-9));
    assert!(scene.primitives[1].normals[0].x > 0.9, "the rings face inward");
}
