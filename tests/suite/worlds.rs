//! Each of many worlds draws as a fresh scene in its arrangement does.

use std::sync::Arc;

use bytemuck::{NoUninit, cast_slice};
use fastrand::Rng;
use glam::{DAffine3, DMat4, DVec3, Vec3};
use rastrum::unstable::from_backend;
use rastrum::{
    AlphaMode, BackendKind, Batch, Camera, DeviceArray, DrawState, Exposure, GpuSlice, Light,
    LightKind, Lighting, NumberType, Output, Renderer, Sampler, Scene, SceneObject, Settings, Size,
    Source, Stream, Topology, Transparency, Worlds,
};
use rastrum_cuda::CudaBackend;
use rastrum_gpu::Device;
use rastrum_tests::{Dice, Need, Outcome, Suite, Target, ensure};

use crate::shading::random_scene;

const WORLDS: usize = 3;
const VIEWS: usize = 2;
const OBJECTS: usize = 4;
const SLOTS: usize = 3;
const LIGHTS: usize = 3;

pub fn register(suite: &mut Suite) {
    suite.test_on(Target::every_variant(), "sanitizer::worlds_equal_fresh_scenes", |target| {
        equal_fresh_scenes(Bench::new(target)?, |_, _| ())
    });
    let changes: [(&str, Change); 4] = [
        ("worlds_in_turn", |scene, _| scene.instances[0].state = Some(DrawState::OPAQUE)),
        ("supersampled_worlds", |_, settings| (settings.ssaa, settings.msaa) = (2, 2)),
        ("blended_worlds", |scene, _| {
            scene
                .materials
                .iter_mut()
                .for_each(|it| (it.alpha_mode, it.unlit) = (AlphaMode::Blend, true));
            scene.materials[0].base_color_texture = None;
            scene.primitives[0].colors.clear();
        }),
        ("worlds_of_points", |scene, _| scene.primitives[0].topology = Topology::Points),
    ];
    for (name, change) in changes {
        suite.test_on([Target::CPU, Target::EMULATED[1], Target::GPU[1]], name, move |target| {
            equal_fresh_scenes(Bench::new(target)?, change)
        });
    }
    // The emulator would take minutes over the shadow maps of every world.
    suite.test_on([Target::CPU, Target::GPU[1]], "shadowed_worlds", |target| {
        equal_fresh_scenes(Bench::new(target)?, |scene, settings| {
            let sun = scene.lights[0];
            scene.lights.fill(sun);
            (settings.lighting, settings.light_quality) = (Lighting::Shadowed, 1);
        })
    });
    suite.test("worlds_equal_fresh_scenes::wgpu", || {
        let renderer = Renderer::on(BackendKind::Wgpu).map_err(|it| Need::Adapter.lacking(it))?;
        let mut bench = Bench::new(Target::CPU)?;
        bench.renderer = renderer;
        equal_fresh_scenes(bench, |_, settings| settings.transparency = Transparency::Ordered)
    });
    suite.test_on(Target::all(), "bad_worlds_are_named", bad_worlds_are_named);
    suite.test_on(Target::cuda(), "worlds_share_one_frame_and_their_meshes", share_one_frame);
    let tiny = [Target::EMULATED[1], Target::GPU[1]].map(|it| Target { tiny_queues: true, ..it });
    suite.test_on(tiny, "queued_worlds_are_rescued", queued_worlds_are_rescued);
}

type Change = fn(&mut Scene, &mut Settings);

/// A renderer, and the arrays that its user holds on the same device.
struct Bench {
    renderer: Renderer,
    settings: Settings,
    device: Option<Arc<dyn Device>>,
    arrays: Vec<u64>,
}

impl Bench {
    fn new(target: Target) -> Outcome<Self> {
        let device = (target != Target::CPU).then(|| target.device(1)).transpose()?;
        let renderer = match device.clone() {
            Some(it) => from_backend(Box::new(CudaBackend::on_device(it, target.capacities())?)),
            None => Renderer::on(BackendKind::Cpu)?,
        };
        let mut settings = target.settings(Size::new(24, 18));
        settings.outputs.extend([Output::Instance, Output::Color, Output::Normal]);
        (settings.exposure, settings.sampler) = (Exposure::Stops(0.0), Sampler::Exact);
        Ok(Self { renderer, settings, device, arrays: Vec::new() })
    }

    fn allocate(&mut self, bytes: &[u8]) -> Outcome<u64> {
        let device = self.device.as_ref().ok_or("there is no device")?;
        let address = device.allocate(bytes.len())?;
        self.arrays.push(address);
        Ok(device.upload(address, bytes).map(|()| address)?)
    }

    /// `items` on the device, each as a matrix of `shape` by columns.
    fn array<T>(
        &mut self,
        items: &[impl NoUninit],
        [rows, columns]: [usize; 2],
        numbers: NumberType,
    ) -> Outcome<Option<Source<'static, T>>> {
        let (shape, strides) = ([items.len(), rows, columns], [rows * columns, 1, rows]);
        let address = self.allocate(cast_slice(items))?;
        // SAFETY: the array is freed with the bench.
        let array =
            unsafe { DeviceArray::new(address, shape, strides.map(|it| it as i64), numbers) };
        Ok(Some(Source::Device(array)))
    }

    /// Each output of all views.
    fn draw(
        &mut self,
        cameras: &[Camera],
        worlds: Option<&Worlds>,
        views_per_frame: usize,
    ) -> rastrum::Result<Vec<Vec<u32>>> {
        let mut batch = Batch::new(cameras, &self.settings);
        (batch.worlds, batch.views_per_frame) = (worlds, views_per_frame);
        let mut arrays =
            Vec::from_iter(self.settings.outputs.iter().map(|&it| vec![0; batch.words(it)]));
        self.renderer
            .render(&batch, &mut Vec::from_iter(arrays.iter_mut().map(|it| &mut it[..])))?;
        Ok(arrays)
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        self.device.iter().for_each(|it| self.arrays.iter().for_each(|&address| it.free(address)));
    }
}

/// A scene, the arrays of its worlds, and their cameras.
struct Plan {
    scene: Scene,
    cameras: Vec<Camera>,
    objects: Vec<i32>,
    poses: Vec<DAffine3>,
    visible: Vec<bool>,
    tints: Vec<Vec3>,
    light_vectors: [Vec<DVec3>; 2],
    light_tints: Vec<Vec3>,
}

impl Plan {
    /// Each object has several instances. Their poses hold in the objects' own space.
    fn new(rng: &mut Rng) -> Self {
        let mut scene = random_scene::scene(rng);
        scene.objects = (1..=OBJECTS as u32).map(|id| SceneObject::new("", id)).collect();
        for (instance, index) in scene.instances.iter_mut().zip(0..) {
            (instance.object, instance.tint) = (index % OBJECTS as u32, [0.5, 1.0, 0.8]);
        }
        let (position, direction) = (DVec3::Y * 3.0, DVec3::NEG_Y);
        let kinds = [
            LightKind::Directional { direction },
            LightKind::Point { position },
            LightKind::Spot { position, direction, inner_radians: 0.5, outer_radians: 1.4 },
        ];
        scene.lights = kinds.map(|kind| Light::new(kind, [1.5; 3])).into();
        let pose = |rng: &mut Rng| {
            let scale = DVec3::new(rng.pick(&[-1.0, 1.0]), rng.uniform(0.7..1.2), 1.0);
            let turn = glam::DQuat::from_rotation_y(rng.uniform(0.0..6.0));
            DAffine3::from_scale_rotation_translation(scale, turn, 0.4 * rng.in_cube())
        };
        let tint = |rng: &mut Rng| rng.in_cube().abs().as_vec3();
        fn each<T>(count: usize, rng: &mut Rng, make: impl Fn(&mut Rng) -> T) -> Vec<T> {
            (0..WORLDS * count).map(|_| make(rng)).collect()
        }
        Self {
            scene,
            cameras: (0..WORLDS).flat_map(|_| random_scene::cameras(rng)).collect(),
            objects: vec![2, 0, 1, 3, 3, 0, -1, 1, 2],
            poses: each(SLOTS, rng, pose),
            visible: (0..WORLDS * SLOTS).map(|slot| slot != 1).collect(),
            tints: each(SLOTS, rng, tint),
            light_vectors: [3.0, -1.0]
                .map(|y| each(LIGHTS, rng, |rng| rng.in_cube() + y * DVec3::Y)),
            light_tints: each(LIGHTS, rng, tint),
        }
    }

    fn on_host(&self) -> Worlds<'_> {
        let mut worlds = Worlds::new(WORLDS);
        worlds.objects = Some(Source::Host(&self.objects));
        worlds.poses = Some(Source::Host(&self.poses));
        worlds.visible = Some(Source::Host(&self.visible));
        worlds.tints = Some(Source::Host(&self.tints));
        worlds.light_positions = Some(Source::Host(&self.light_vectors[0]));
        worlds.light_directions = Some(Source::Host(&self.light_vectors[1]));
        worlds.light_tints = Some(Source::Host(&self.light_tints));
        worlds
    }

    fn on_device(&self, bench: &mut Bench) -> Outcome<Worlds<'static>> {
        let mut worlds = Worlds::new(WORLDS);
        let objects = Vec::from_iter(self.objects.iter().map(|&it| i64::from(it)));
        let poses = Vec::from_iter(self.poses.iter().map(|&it| DMat4::from(it)));
        worlds.objects = bench.array(&objects, [1, 1], NumberType::I64)?;
        worlds.poses = bench.array(&poses, [4, 4], NumberType::F64)?;
        worlds.visible = bench.array(&self.visible, [1, 1], NumberType::U8)?;
        worlds.tints = bench.array(&self.tints, [3, 1], NumberType::F32)?;
        worlds.light_positions = bench.array(&self.light_vectors[0], [3, 1], NumberType::F64)?;
        worlds.light_directions = bench.array(&self.light_vectors[1], [3, 1], NumberType::F64)?;
        worlds.light_tints = bench.array(&self.light_tints, [3, 1], NumberType::F32)?;
        Ok(worlds)
    }

    fn fresh_scene(&self, world: usize) -> Scene {
        let mut scene = self.scene.clone();
        for instance in &mut scene.instances {
            let mut slots = world * SLOTS..(world + 1) * SLOTS;
            let slot = slots.find(|&slot| self.objects[slot] == instance.object as i32);
            instance.visible = slot.is_some_and(|slot| self.visible[slot]);
            if let Some(slot) = slot {
                instance.world_from_model = self.poses[slot] * instance.world_from_model;
                instance.tint = self.tints[slot].into();
            }
        }
        for (light, at) in scene.lights.iter_mut().zip(world * LIGHTS..) {
            let [position, direction] = self.light_vectors.each_ref().map(|all| all[at]);
            light.intensity = (1.5 * self.light_tints[at]).into();
            light.kind = match light.kind {
                LightKind::Spot { inner_radians, outer_radians, .. } => {
                    LightKind::Spot { position, direction, inner_radians, outer_radians }
                }
                LightKind::Point { .. } => LightKind::Point { position },
                _ => LightKind::Directional { direction },
            };
        }
        scene
    }
}

/// Shaded outputs may differ by the rounding of a light's direction.
fn must_agree(found: &[Vec<u32>], expected: &[Vec<u32>], settings: &Settings) -> Outcome {
    for ((found, expected), output) in found.iter().zip(expected).zip(&settings.outputs) {
        let agree = |(&a, &b): (&u32, &u32)| {
            a == b || (output.is_color() && (f32::from_bits(a) - f32::from_bits(b)).abs() < 1e-5)
        };
        let differing = found.iter().zip(expected).position(|pair| !agree(pair));
        ensure!(
            differing.is_none() && found.len() == expected.len(),
            "{output} differs at {differing:?}"
        );
    }
    Ok(())
}

fn equal_fresh_scenes(mut bench: Bench, change: Change) -> Outcome {
    let mut plan = Plan::new(&mut Rng::with_seed(5));
    change(&mut plan.scene, &mut bench.settings);
    let mut expected = vec![Vec::new(); bench.settings.outputs.len()];
    for (world, cameras) in plan.cameras.chunks(VIEWS).enumerate() {
        bench.renderer.set_scene(plan.fresh_scene(world))?;
        let arrays = bench.draw(cameras, None, usize::MAX)?;
        expected.iter_mut().zip(arrays).for_each(|(all, more)| all.extend(more));
    }
    bench.renderer.set_scene(plan.scene.clone())?;
    let plain = bench.draw(&plan.cameras[..1], None, 1)?;
    ensure!(plain[0] != expected[0][..plain[0].len()], "the first world is as the scene is");
    let found = bench.draw(&plan.cameras, Some(&plan.on_host()), usize::MAX)?;
    must_agree(&found, &expected, &bench.settings)?;
    if bench.device.is_some() {
        // A frame now ends in the middle of a world.
        let worlds = plan.on_device(&mut bench)?;
        must_agree(&bench.draw(&plan.cameras, Some(&worlds), 3)?, &expected, &bench.settings)?;
    }
    ensure!(*bench.renderer.scene()? == plan.scene, "the scene has changed");
    must_agree(&bench.draw(&plan.cameras[..1], None, 1)?, &plain, &bench.settings)
}

fn bad_worlds_are_named(target: Target) -> Outcome {
    let (mut bench, mut plan) = (Bench::new(target)?, Plan::new(&mut Rng::with_seed(5)));
    bench.renderer.set_scene(plan.scene.clone())?;
    bench.settings.outputs.truncate(1);
    let refused = |bench: &mut Bench, cameras: &[Camera], worlds: &Worlds, expected: &str| {
        let fault = bench.draw(cameras, Some(worlds), usize::MAX).err().map(|it| it.to_string());
        ensure!(
            fault.as_ref().is_some_and(|it| it.contains(expected)),
            "{fault:?} lacks {expected}"
        );
        Outcome::Ok(())
    };
    refused(&mut bench, &plan.cameras[1..], &plan.on_host(), "5 cameras cannot be shared")?;
    refused(&mut bench, &plan.cameras, &Worlds::new(0), "at least one world")?;
    let mut worlds = plan.on_host();
    worlds.objects = None;
    refused(
        &mut bench,
        &plan.cameras,
        &worlds,
        "`poses` has 9 items, but there are 3 worlds of 4",
    )?;
    plan.poses[5].translation.x = f64::NAN;
    refused(&mut bench, &plan.cameras, &plan.on_host(), "item 2 of world 1 in `poses`")?;
    if bench.device.is_some() {
        let mut worlds = plan.on_device(&mut bench)?;
        refused(&mut bench, &plan.cameras, &worlds, "item 2 of world 1 in `poses`")?;
        worlds.visible = bench.array(&plan.tints, [3, 1], NumberType::F32)?;
        refused(&mut bench, &plan.cameras, &worlds, "`visible` must hold single bytes")?;
    }
    Ok(())
}

fn share_one_frame(target: Target) -> Outcome {
    let (mut bench, plan) = (Bench::new(target)?, Plan::new(&mut Rng::with_seed(5)));
    bench.renderer.set_scene(plan.scene.clone())?;
    bench.settings.outputs = vec![Output::Color];
    let worlds = plan.on_device(&mut bench)?;
    let mut batch = Batch::new(&plan.cameras, &bench.settings);
    let mut colors = vec![0; batch.words(Output::Color)];
    let mut one = Worlds::new(1);
    one.light_tints = Some(Source::Host(&plan.light_tints[..LIGHTS]));
    batch.worlds = Some(&one);
    let alone = bench.renderer.render(&batch, &mut [&mut colors])?;
    batch.worlds = Some(&worlds);
    bench.renderer.render(&batch, &mut [&mut colors])?;
    let steady = bench.renderer.render(&batch, &mut [&mut colors])?;
    ensure!(steady.allocations == 0, "a steady frame made {} allocations", steady.allocations);
    ensure!(steady.scene_bytes == alone.scene_bytes, "worlds take copies of the scene");
    Ok(())
}

/// The first frames fit their queues, as nothing is visible. The one that nobody waits for does not.
fn queued_worlds_are_rescued(target: Target) -> Outcome {
    let (mut bench, plan) = (Bench::new(target)?, Plan::new(&mut Rng::with_seed(5)));
    bench.renderer.set_scene(plan.scene.clone())?;
    bench.settings.outputs.truncate(1);
    let mut ids = vec![0u32; plan.cameras.len() * bench.settings.size.pixel_count()];
    let address = bench.allocate(cast_slice(&ids))?;
    let (worlds, mut empty) = (plan.on_host(), plan.on_host());
    empty.visible = Some(Source::Host(&[false; WORLDS * SLOTS]));
    let mut batch = Batch::new(&plan.cameras, &bench.settings);
    for (worlds, wait) in [(&empty, true), (&worlds, false)] {
        (batch.worlds, batch.wait, batch.stream) = (Some(worlds), wait, Some(Stream::DEFAULT));
        // SAFETY: the array is freed with the bench.
        bench.renderer.render_into(&batch, &[unsafe { GpuSlice::new(address, ids.len()) }])?;
    }
    let device = bench.device.clone().ok_or("there is no device")?;
    device.download(address, bytemuck::cast_slice_mut(&mut ids))?;
    must_agree(&[ids], &bench.draw(&plan.cameras, Some(&worlds), usize::MAX)?, &bench.settings)
}
