//! On every back end, a scene that has been moved or played draws as a fresh one in that pose does.

use std::sync::Arc;

use fastrand::Rng;
use glam::{DAffine3, DVec3, Vec3};
use rastrum_core::animation::{Deformation, Deformer, Influence, Moment, MorphTarget};
use rastrum_core::{
    AlphaMode, Backend, Camera, Edit, Image, Light, LightKind, MeshArray, Output, Projection,
    Scene, Settings, Size, Texture, Topology, Transparency,
};
use rastrum_gpu::MemoryLimits;
use rastrum_hardware::HardwareBackend;
use rastrum_scene::{LoadOptions, load};
use rastrum_tests::{Dice, Need, Outcome, Suite, Target, ensure, for_seeds, must_match, test_data};

use crate::shading::random_scene;

const JOINTS: u32 = 5;
const TARGETS: usize = 3;

/// A test of a back end, which starts from settings that suit it.
type Test = fn(&mut dyn Backend, Settings) -> Outcome;

pub fn register(suite: &mut Suite) {
    let tests: [(&str, Test); 6] = [
        ("hidden_instances_are_absent", hidden_instances_are_absent),
        ("sanitizer::moves_and_moments_equal_fresh_scenes", equal_fresh_scenes),
        ("edits_equal_fresh_scenes", edits_equal_fresh_scenes),
        ("a_move_forgets_the_last_frame", a_move_forgets_the_last_frame),
        ("steady_playing_allocates_nothing", steady_playing_allocates_nothing),
        ("files_play_as_they_load", files_play_as_they_load),
    ];
    let size = Size::new(45, 31);
    for (name, test) in tests {
        suite.test_on(Target::all(), name, move |target| {
            test(&mut *target.open(1)?, target.settings(size))
        });
        suite.test(&format!("{name}::wgpu"), move || {
            let backend = HardwareBackend::open(None).map_err(|it| Need::Adapter.lacking(it));
            let mut settings = Target::CPU.settings(size);
            settings.transparency = Transparency::Ordered;
            test(&mut backend?, settings)
        });
    }
    suite.test_on(Target::cuda(), "a_moment_outlasts_a_shortage", a_moment_outlasts_a_shortage);
}

/// What a back end drew, and the scene that must give the same.
struct Shot {
    scene: Scene,
    camera: Camera,
    settings: Settings,
    images: Vec<Image>,
}

impl Shot {
    fn take(
        backend: &mut dyn Backend,
        scene: &Scene,
        camera: Camera,
        settings: &Settings,
    ) -> Outcome<Self> {
        backend.draw(&[camera], settings)?;
        let images = settings.outputs.iter().map(|&output| backend.read(output, 0));
        let images = images.collect::<Result<_, _>>()?;
        Ok(Self { scene: scene.clone(), camera, settings: settings.clone(), images })
    }
}

fn must_equal_fresh_scenes(backend: &mut dyn Backend, shots: &[Shot]) -> Outcome {
    for (step, Shot { scene, camera, settings, images }) in shots.iter().enumerate() {
        backend.set_scene(Arc::new(scene.clone()))?;
        let fresh = Shot::take(backend, scene, *camera, settings)?;
        for ((moved, fresh), output) in images.iter().zip(&fresh.images).zip(&settings.outputs) {
            must_match(moved, fresh)
                .map_err(|stop| stop.within(format!("{output}, step {step}")))?;
        }
    }
    let first = shots[0].images[0].as_u32();
    ensure!(shots.iter().any(|shot| shot.images[0].as_u32() != first), "nothing was seen to move");
    Ok(())
}

fn random_pose(rng: &mut Rng) -> DAffine3 {
    let scale = DVec3::new(rng.pick(&[-0.7, 0.4]), rng.uniform(0.3..0.9), 0.5);
    DAffine3::from_scale_rotation_translation(scale, rng.rotation(), rng.in_cube())
}

/// Primitive 0 is morphed and skinned, 1 is only morphed, and 2 is only skinned.
fn random_deformer(scene: &Scene, index: usize, rng: &mut Rng) -> Arc<Deformer> {
    let (primitive, mut deformer) = (&scene.primitives[index], Deformer::default());
    for attribute in
        MeshArray::ATTRIBUTES.into_iter().filter(|each| !primitive.numbers_of(*each).is_empty())
    {
        for target in (0..TARGETS).filter(|_| index != 2) {
            let shifts = primitive.numbers_of(attribute).iter().map(|_| 0.2 * rng.f32()).collect();
            deformer.targets.push(MorphTarget { index: target, attribute, shifts });
        }
    }
    if index != 1 {
        deformer.influences_per_vertex = rng.pick(&[4, 8]);
        let count = deformer.influences_per_vertex * primitive.positions.len();
        let mut influence = || Influence {
            joint: rng.u32(..JOINTS),
            weight: rng.pick(&[0.0, 0.0, 1.0]) * rng.f32(),
        };
        deformer.influences = (0..count).map(|_| influence()).collect();
    }
    deformer.keep_rest(primitive, index != 1);
    Arc::new(deformer)
}

/// A scene with a light to move, a camera, and the deformers of its first primitives.
fn puppets(rng: &mut Rng) -> (Scene, Camera, [Arc<Deformer>; 3]) {
    let (mut scene, [camera, _]) = (random_scene::scene(rng), random_scene::cameras(rng));
    scene.lights.push(Light::new(LightKind::Point { position: DVec3::Y }, [5.0; 3]));
    let deformers = [0, 1, 2].map(|index| random_deformer(&scene, index, rng));
    (scene, camera, deformers)
}

fn random_moment(deformers: &[Arc<Deformer>], rng: &mut Rng) -> Moment {
    let mut moment = Moment::default();
    for first in [1, 7] {
        moment.poses.push((first, vec![random_pose(rng), random_pose(rng)]));
    }
    for (primitive, deformer) in deformers.iter().cloned().enumerate() {
        let weights = (0..TARGETS).map(|_| rng.pick(&[0.0, -1.0, 1.0]) * rng.f32()).collect();
        let first = moment.joints.len();
        for _ in (0..JOINTS).filter(|_| deformer.influences_per_vertex > 0) {
            let columns = random_pose(rng).to_cols_array_2d();
            moment.joints.push(columns.map(|column| DVec3::from(column).as_vec3()));
        }
        let joints = first..moment.joints.len();
        moment.deformations.push(Deformation { primitive, deformer, weights, joints });
    }
    moment.lights.push((0, LightKind::Point { position: 3.0 * rng.in_cube() }));
    moment
}

fn move_something(backend: &mut dyn Backend, scene: &mut Scene, rng: &mut Rng) -> Outcome {
    let index = rng.usize(..scene.primitives.len());
    let (primitive, shift) = (&mut scene.primitives[index], rng.in_cube().as_vec3());
    primitive.positions.iter_mut().for_each(|at| *at += shift + 0.1 * rng.in_cube().as_vec3());
    let turns_normals = !primitive.normals.is_empty() && rng.bool();
    if turns_normals {
        primitive.normals.iter_mut().for_each(|normal| *normal += shift);
    }
    let normals = turns_normals.then_some(&primitive.normals[..]);
    backend.set_vertices(index, &primitive.positions, normals)?;
    let (first, poses) = (rng.usize(..6), [(); 4].map(|()| random_pose(rng)));
    let instances = scene.instances[first..].iter_mut();
    instances.zip(poses).for_each(|(instance, pose)| instance.world_from_model = pose);
    Ok(backend.set_poses(first, &poses)?)
}

/// The outputs change on the way, so that some of the scene is first uploaded after a move.
fn equal_fresh_scenes(backend: &mut dyn Backend, plain: Settings) -> Outcome {
    for_seeds(2, |_, rng| {
        let (mut scene, camera, deformers) = puppets(rng);
        backend.set_scene(Arc::new(scene.clone()))?;
        let (mut settings, mut shots) = (plain.clone(), Vec::new());
        for step in 0..5 {
            match step {
                1 => settings.outputs.extend([Output::Color, Output::Normal, Output::Barycentric]),
                2 => move_something(backend, &mut scene, rng)?,
                _ => {
                    let moment = random_moment(&deformers, rng);
                    scene.set_moment(&moment);
                    backend.set_moment(&moment)?;
                }
            }
            shots.push(Shot::take(backend, &scene, camera, &settings)?);
            let copy = backend.copy_scene()?;
            ensure!(copy.primitives == scene.primitives, "vertices differ at step {step}");
            ensure!(copy.instances == scene.instances, "poses differ at step {step}");
        }
        must_equal_fresh_scenes(backend, &shots)
    })
}

/// Each kind of edit follows a frame and a move, which it must not undo.
fn edits_equal_fresh_scenes(backend: &mut dyn Backend, mut settings: Settings) -> Outcome {
    settings.outputs.push(Output::Color);
    settings.exposure = rastrum_core::Exposure::Stops(0.0);
    for_seeds(2, |_, rng| {
        let (mut scene, camera, _) = puppets(rng);
        backend.set_scene(Arc::new(scene.clone()))?;
        let mut shots = vec![Shot::take(backend, &scene, camera, &settings)?];
        move_something(backend, &mut scene, rng)?;
        for step in 0..7 {
            let visible: Vec<_> = scene.instances[1..].iter().map(|_| rng.f32() < 0.7).collect();
            let texels = (0..6).map(|_| [(); 4].map(|()| rng.u8(..))).collect();
            let texture = Texture::new(Size::new(3, 2), texels);
            let bulb = |_| Light::new(LightKind::Point { position: 3.0 * rng.in_cube() }, [0.9; 3]);
            let lights: Vec<_> = (0..20).map(bulb).collect();
            let tints = [(); 4].map(|()| [(); 3].map(|()| rng.f32()));
            let mut materials = scene.materials.clone();
            for material in &mut materials {
                material.base_color = [(); 4].map(|()| rng.f32());
                if step != 5 {
                    let mask = AlphaMode::Mask { cutoff: 0.2 };
                    material.alpha_mode = rng.pick(&[AlphaMode::Opaque, AlphaMode::Blend, mask]);
                    material.double_sided = rng.bool();
                }
            }
            let edits: Vec<_> = match step {
                0 | 6 => vec![
                    Edit::Visibility { first: 1, visible: &visible },
                    Edit::Tints { first: 2, tints: &tints },
                ],
                1 => (0..=scene.textures.len()).map(|at| Edit::Texture(at, &texture)).collect(),
                2 => vec![Edit::Lights(&lights)],
                _ => materials.iter().enumerate().map(|(at, it)| Edit::Material(at, it)).collect(),
            };
            for edit in edits {
                edit.apply(&mut scene);
                backend.edit(edit)?;
            }
            ensure!(backend.read(Output::Color, 0).is_err(), "step {step} left a frame to read");
            shots.push(Shot::take(backend, &scene, camera, &settings)?);
            ensure!(backend.copy_scene()? == scene, "the copy differs at step {step}");
        }
        must_equal_fresh_scenes(backend, &shots)
    })
}

/// Hidden instances leave no trace, whatever they hold, and the others keep their ids.
fn hidden_instances_are_absent(backend: &mut dyn Backend, mut settings: Settings) -> Outcome {
    settings.outputs.extend([Output::Color, Output::Instance]);
    for_seeds(2, |_, rng| {
        let (mut scene, [camera, _]) = (random_scene::scene(rng), random_scene::cameras(rng));
        scene.lights.clear();
        (scene.primitives[0].topology, scene.primitives[1].topology) =
            (Topology::Points, Topology::Lines);
        scene.primitives[1].indices.truncate(60);
        let rest = scene.clone();
        for instance in &rest.instances {
            let mut hidden = instance.clone();
            (hidden.world_from_model, hidden.visible) = (random_pose(rng), false);
            scene.instances.push(hidden);
        }
        backend.set_scene(Arc::new(scene))?;
        let shot = Shot::take(backend, &rest, camera, &settings)?;
        backend.set_scene(Arc::new(rest.clone()))?;
        let without = Shot::take(backend, &rest, camera, &settings)?;
        shot.images.iter().zip(&without.images).try_for_each(|(a, b)| must_match(a, b))
    })
}

fn a_move_forgets_the_last_frame(backend: &mut dyn Backend, settings: Settings) -> Outcome {
    let rng = &mut Rng::with_seed(1);
    let (scene, [camera, _]) = (Arc::new(random_scene::scene(rng)), random_scene::cameras(rng));
    backend.set_scene(scene.clone())?;
    for step in 0..3 {
        Shot::take(backend, &scene, camera, &settings)?;
        match step {
            0 => backend.set_poses(0, &[DAffine3::IDENTITY]),
            1 => backend.set_vertices(0, &vec![Vec3::X; scene.primitives[0].positions.len()], None),
            _ => backend.set_moment(&Moment::default()),
        }?;
        ensure!(backend.read(Output::Triangle, 0).is_err(), "move {step} left a frame to read");
    }
    Ok(())
}

fn steady_playing_allocates_nothing(backend: &mut dyn Backend, mut settings: Settings) -> Outcome {
    let rng = &mut Rng::with_seed(3);
    let (scene, camera, deformers) = puppets(rng);
    let moments = [(); 2].map(|()| random_moment(&deformers, rng));
    settings.outputs.push(Output::Color);
    backend.set_scene(Arc::new(scene))?;
    for (frame, moment) in moments.iter().cycle().enumerate().take(6) {
        backend.set_moment(moment)?;
        let count = backend.draw(&[camera], &settings)?.allocations;
        ensure!(frame < 4 || count == 0, "frame {frame} made {count} allocations");
    }
    Ok(())
}

/// A frame that does not fit lets go of all that it can upload again, which posed vertices are not.
fn a_moment_outlasts_a_shortage(target: Target) -> Outcome {
    let (rng, mut backend) = (&mut Rng::with_seed(4), target.open_cuda(4)?);
    let (mut scene, camera, deformers) = puppets(rng);
    let mut settings = target.settings(Size::new(45, 31));
    settings.outputs.push(Output::Color);
    backend.set_scene(Arc::new(scene.clone()))?;
    let before = Shot::take(&mut backend, &scene, camera, &settings)?;
    let moment = random_moment(&deformers, rng);
    scene.set_moment(&moment);
    backend.set_moment(&moment)?;
    backend.set_memory_limits(MemoryLimits { device: Some(48 << 10), host: Some(0) });
    ensure!(backend.draw(&[camera], &settings).is_err(), "the frame fits");
    backend.set_memory_limits(MemoryLimits::default());
    let after = Shot::take(&mut backend, &scene, camera, &settings)?;
    must_equal_fresh_scenes(&mut backend, &[before, after])
}

fn files_play_as_they_load(backend: &mut dyn Backend, mut settings: Settings) -> Outcome {
    settings.outputs.push(Output::Normal);
    for (file, animation) in [
        ("Fox/glTF-Binary/Fox.glb", "Run"),
        ("RiggedSimple/glTF-Draco/RiggedSimple.gltf", "0"),
        ("SimpleMorph/glTF/SimpleMorph.gltf", "0"),
        ("InterpolationTest/glTF-Binary/InterpolationTest.glb", "1"),
    ] {
        let (path, mut options) =
            (test_data(format!("corpus/gltf/samples/{file}"))?, LoadOptions::default());
        options.textures = false;
        let scene = Arc::new(load(&path, &options)?.scene);
        let bounds = scene.bounds().ok_or("the scene is empty")?;
        let eye = bounds.center() + bounds.radius() * DVec3::new(1.0, 0.5, 2.0);
        let lens = Projection::Perspective { yfov_degrees: 50.0 };
        let camera = Camera::look_at(eye, bounds.center(), DVec3::Y, lens, 0.01, f64::INFINITY)?;
        backend.set_scene(scene.clone())?;
        let mut shots = Vec::new();
        for seconds in [0.3, 1.05] {
            (options.animation, options.time) = (Some(animation.into()), Some(seconds));
            options.keep_animations = false;
            backend.set_moment(&scene.moment(Some(animation), seconds)?)?;
            shots.push(Shot::take(backend, &load(&path, &options)?.scene, camera, &settings)?);
        }
        must_equal_fresh_scenes(backend, &shots).map_err(|stop| stop.within(file))?;
    }
    Ok(())
}
