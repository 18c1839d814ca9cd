//! What the device does between a frame and its destination equals what the host does: supersampling
//! and lenses. A frame that nobody waits for is whole, even if a queue was full.

use std::sync::Arc;

use fastrand::Rng;
use glam::{DAffine3, DVec2, DVec3};
use rastrum::unstable::on_device;
use rastrum::{BackendKind, Batch, Distortion, Renderer, RendererOptions};
use rastrum_core::{AlphaMode, Backend, Camera, NormalSpace, Output, PixelFilter, Projection};
use rastrum_core::{Pipeline, Sampler, Scene, Settings, Size, Supersampler, Tonemap};
use rastrum_cuda::{Capacities, CudaBackend, Delivery, Encoding, GpuSlice, Occlusion, Source};
use rastrum_gpu::{Device, MemoryLimits};
use rastrum_tests::{Dice, Outcome, Suite, Target, ensure, for_seeds};

use crate::shading::random_scene;

pub fn register(suite: &mut Suite) {
    let hybrid = || Target::cuda().filter(|target| target.pipeline == Pipeline::Hybrid);
    let tiny = || hybrid().map(|target| Target { tiny_queues: true, ..target });
    suite.test_on(hybrid(), "sanitizer::lenses_equal_the_hosts", lenses_equal_the_hosts);
    suite.test_on(hybrid(), "sanitizer::picked_samples_are_textured", picked_samples);
    suite.test_on(
        hybrid().chain(tiny()),
        "sanitizer::supersampling_equals_the_hosts",
        supersampling,
    );
    let in_rounds = Target::IN_ROUNDS.map(|target| Target { tiny_queues: true, ..target });
    suite.test_on(
        tiny().chain(in_rounds),
        "sanitizer::a_full_queue_is_mended_on_the_device",
        full_queue,
    );
    suite.test_on(Target::all(), "linear_colour_lacks_only_the_tone_map", linear_color);
    suite.test_on(Target::cuda(), "kept_passes_see_a_new_background", new_background);
}

fn settings(target: Target, size: Size, outputs: &[Output]) -> Settings {
    let mut settings = target.settings(size);
    (settings.outputs, settings.sampler) = (outputs.into(), Sampler::Exact);
    settings.background = [0.1, 0.2, 0.3, 0.5];
    settings
}

/// Device memory for each output of a frame.
struct Arrays {
    device: Arc<dyn Device>,
    arrays: Vec<(u64, usize)>,
}

impl Arrays {
    fn new(device: Arc<dyn Device>, batch: &Batch) -> Outcome<Self> {
        let take = |&output| Ok((device.allocate(4 * batch.words(output))?, batch.words(output)));
        Ok(Self {
            arrays: batch.settings.outputs.iter().map(take).collect::<Outcome<_>>()?,
            device,
        })
    }

    fn targets(&self) -> Vec<GpuSlice> {
        // SAFETY: they are freed only when this is dropped.
        self.arrays
            .iter()
            .map(|&(address, words)| unsafe { GpuSlice::new(address, words) })
            .collect()
    }

    fn read(&self) -> Outcome<Vec<Vec<u32>>> {
        let read = |&(address, length): &(u64, usize)| {
            let mut words = vec![0; length];
            self.device.download(address, bytemuck::cast_slice_mut(&mut words))?;
            Ok(words)
        };
        self.arrays.iter().map(read).collect()
    }
}

impl Drop for Arrays {
    fn drop(&mut self) {
        self.arrays.iter().for_each(|&(address, _)| self.device.free(address));
    }
}

/// The bits of each output, for all views.
fn drawn(
    backend: &mut dyn Backend,
    cameras: &[Camera],
    settings: &Settings,
) -> Outcome<Vec<Vec<u32>>> {
    backend.draw(cameras, settings)?;
    let mut arrays = vec![Vec::new(); settings.outputs.len()];
    for (&output, array) in settings.outputs.iter().zip(&mut arrays) {
        for view in 0..cameras.len() {
            let image = backend.read(output, view)?;
            array.extend(
                image.as_u32().or(image.as_f32().map(bytemuck::cast_slice)).unwrap_or_default(),
            );
        }
    }
    Ok(arrays)
}

fn rendered(renderer: &mut Renderer, batch: &Batch) -> Outcome<Vec<Vec<u32>>> {
    let outputs = batch.settings.outputs.iter();
    let mut arrays: Vec<_> = outputs.map(|&output| vec![0; batch.words(output)]).collect();
    renderer.render(batch, &mut Vec::from_iter(arrays.iter_mut().map(Vec::as_mut_slice)))?;
    Ok(arrays)
}

fn lenses_equal_the_hosts(target: Target) -> Outcome {
    let bent = Distortion::from_opencv(&[-0.3, 0.02, 0.01, -0.02])?;
    let lenses = [Some(Distortion::Fisheye { radial: [-0.02, 0.0, 0.0, 0.0] }), None, bent];
    for_seeds(4, |seed, rng| {
        use Output::*;
        let outputs = [Triangle, Depth, RawDepth, Instance, Coverage, Albedo, Normal, Barycentric];
        let outputs = [&outputs[..], &[Color, Uv]].concat();
        let mut settings = settings(target, Size::new(21, 16), &outputs);
        // Without materials no draw keeps order, so that only the picked samples' colours are shaded.
        settings.materials = seed % 6 != 3;
        (settings.ssaa, settings.normal_space) =
            ([1, 2, 3][seed as usize % 3], NormalSpace::Camera);
        let (scene, [mut camera, _]) = (random_scene::scene(rng), random_scene::cameras(rng));
        let focal = DVec2::new(0.22, 0.3) * (1.0 + seed as f64 % 2.0);
        camera.projection = Projection::Pinhole { focal, principal_point: DVec2::new(0.48, 0.5) };
        let cameras = [camera; 3];
        let mut batch = Batch::new(&cameras, &settings);
        batch.distortions = &lenses;

        // The lens must see vertices that have moved on the device.
        let (device, mut before) = (target.device(seed)?, scene.clone());
        before.primitives[0].positions.reverse();
        let mut cuda = on_device(device.clone(), &RendererOptions::default())?;
        cuda.set_scene(before)?;
        cuda.set_vertices(0, Source::Host(&scene.primitives[0].positions), None)?;
        let mut cpu = Renderer::on(BackendKind::Cpu)?;
        cpu.set_scene(scene)?;
        let (found, expected) = (rendered(&mut cuda, &batch)?, rendered(&mut cpu, &batch)?);
        ensure!(expected[0][..21 * 16].iter().any(|&id| id != 0), "the fisheye sees nothing");
        for ((output, found), expected) in outputs.iter().zip(&found).zip(&expected) {
            let tolerance = if output.is_shaded() { 2e-3 } else { 0.0 };
            let differs = |(&a, &b): (&u32, &u32)| {
                let is_near = (f32::from_bits(a) - f32::from_bits(b)).abs() < tolerance;
                a != b && !is_near
            };
            let place = found.iter().zip(expected).position(differs);
            ensure!(place.is_none(), "{output} differs at {place:?}");
        }
        let arrays = Arrays::new(device, &batch)?;
        cuda.render_into(&batch, &arrays.targets())?;
        ensure!(arrays.read()? == found, "the arrays on the device differ from those on the host");
        Ok(())
    })
}

/// Where no draw keeps order, only the samples that the lens picks are shaded.
fn picked_samples(target: Target) -> Outcome {
    let bent = Distortion::from_opencv(&[-0.3, 0.02, 0.01, -0.02])?;
    let lenses = [Some(Distortion::Fisheye { radial: [-0.02, 0.0, 0.0, 0.0] }), bent];
    for_seeds(2, |seed, rng| {
        let mut settings = settings(target, Size::new(37, 26), &[Output::Color]);
        let (mut scene, [mut camera, _]) = (random_scene::scene(rng), random_scene::cameras(rng));
        scene.materials.iter_mut().for_each(|material| material.alpha_mode = AlphaMode::Opaque);
        let (focal, principal_point) = (DVec2::new(0.3, 0.4), DVec2::new(0.48, 0.5));
        camera.projection = Projection::Pinhole { focal, principal_point };
        let mut cuda = on_device(target.device(seed)?, &RendererOptions::default())?;
        let mut cpu = Renderer::on(BackendKind::Cpu)?;
        let colors = |renderer: &mut Renderer, scene: &Scene, settings: &Settings| {
            let cameras = [camera; 2];
            let mut batch = Batch::new(&cameras, settings);
            batch.distortions = &lenses;
            renderer.set_scene(scene.clone())?;
            let words = rendered(renderer, &batch)?.remove(0);
            Outcome::Ok(Vec::from_iter(words.into_iter().map(f32::from_bits)))
        };
        let error = |a: &[f32], b: &[f32]| {
            a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap_or(f32::NAN)
        };
        let (found, expected) =
            (colors(&mut cuda, &scene, &settings)?, colors(&mut cpu, &scene, &settings)?);
        ensure!(error(&found, &expected) < 2e-3, "colour is off by {}", error(&found, &expected));

        // Texture units are not exact, so they are held to a frame that shades every sample.
        settings.sampler = Sampler::Hardware;
        let picked = colors(&mut cuda, &scene, &settings)?;
        let mut blended = scene.clone();
        let mut unseen = blended.instances[0].clone();
        (unseen.visible, unseen.state) = (false, Some(rastrum::DrawState::BLENDED));
        blended.instances.push(unseen);
        let whole = colors(&mut cuda, &blended, &settings)?;
        ensure!(error(&picked, &whole) < 2e-3, "picks are off by {}", error(&picked, &whole));

        scene.materials.iter_mut().for_each(|material| material.base_color_texture = None);
        let plain = colors(&mut cpu, &scene, &settings)?;
        ensure!(error(&plain, &expected) > 0.05, "no texture shows");
        Ok(())
    })
}

fn supersampling(target: Target) -> Outcome {
    for_seeds(2, |seed, rng| {
        let outputs = [Output::Color, Output::Depth, Output::Albedo];
        let mut settings =
            settings(target, Size::new(23, 14), &outputs[..3 - 2 * (seed as usize % 2)]);
        (settings.ssaa, settings.filter) = (rng.u32(2..4), rng.pick(PixelFilter::ALL));
        let (scene, [one, other]) =
            (Arc::new(random_scene::scene(rng)), random_scene::cameras(rng));
        let cameras = [one, other, one, one, other];
        let (mut host, mut backend) = (Supersampler::new(target.open(seed)?), open(target, seed)?);
        host.set_scene(scene.clone())?;
        backend.0.set_scene(scene)?;
        let expected = drawn(&mut host, &cameras, &settings)?;
        ensure!(drawn(&mut backend.0, &cameras, &settings)? == expected, "the images differ");

        if target.tiny_queues {
            return Ok(());
        }

        // With the least memory that is not refused, views are drawn in batches.
        backend.0.set_memory_limits(MemoryLimits { device: Some(1), host: None });
        let Err(rastrum::Error::Memory { needed, .. }) = backend.0.draw(&cameras, &settings) else {
            return Err("one byte was enough".into());
        };
        backend.0.set_memory_limits(MemoryLimits { device: Some(needed), host: None });
        let arrays = Arrays::new(backend.1, &Batch::new(&cameras, &settings))?;
        let delivery = Delivery { targets: &arrays.targets(), ..Delivery::NONE };
        backend.0.draw_to(&cameras, &settings, delivery)?;
        ensure!(arrays.read()? == expected, "the arrays differ under a memory limit");
        Ok(())
    })
}

fn open(target: Target, seed: u64) -> Outcome<(CudaBackend, Arc<dyn Device>)> {
    let capacities = if target.tiny_queues { Capacities::tiny() } else { Capacities::default() };
    // Rounds need clusters from the first frame.
    let in_rounds = target.occlusion != Occlusion::WhenItPays;
    let capacities = if in_rounds { target.capacities() } else { capacities };
    let device = target.device(seed)?;
    Ok((CudaBackend::on_device(device.clone(), capacities)?, device))
}

/// One that `hybrid` draws alone.
fn opaque_triangles(rng: &mut Rng) -> Scene {
    let mut scene = random_scene::scene(rng);
    for material in scene.materials.iter_mut().filter(|it| it.alpha_mode == AlphaMode::Blend) {
        material.alpha_mode = AlphaMode::Opaque;
    }
    scene
}

fn full_queue(target: Target) -> Outcome {
    for_seeds(6, |seed, rng| {
        let mut settings =
            settings(target, Size::new(45, 31), &[Output::Triangle, Output::Depth, Output::Color]);
        settings.msaa = rng.pick(&[1, 4]);
        let mut scene = opaque_triangles(rng);
        if seed % 6 >= 4 {
            crate::thin::add_lines_and_points(&mut scene);
        }
        let scene = Arc::new(scene);
        let mut cameras = [random_scene::cameras(rng)[seed as usize % 2]];
        // The near plane cuts the scene.
        let centre = scene.bounds().ok_or("the scene is empty")?.center();
        cameras[0].near = -cameras[0].view_from_world.transform_point3(centre).z;
        let away = cameras.map(|mut camera| {
            camera.view_from_world =
                DAffine3::from_translation(DVec3::Z * 1e6) * camera.view_from_world;
            camera
        });
        let ((mut backend, device), mut waiting) = (open(target, seed)?, target.open(seed)?);
        backend.set_scene(scene.clone())?;
        waiting.set_scene(scene)?;
        let expected = drawn(&mut *waiting, &cameras, &settings)?;
        let arrays = Arrays::new(device, &Batch::new(&cameras, &settings))?;
        let delivery = Delivery {
            targets: &arrays.targets(),
            encoding: Encoding::Premultiplied,
            waits: false,
        };
        for _ in 0..2 {
            backend.draw_to(&away, &settings, delivery)?;
        }
        // Only a frame that is waited for has a time. The second is, so that the queues grow.
        for (step, should_wait) in [false, true, false].into_iter().enumerate() {
            let ms = backend.draw_to(&cameras, &settings, delivery)?.ms;
            ensure!(arrays.read()? == expected, "frame {step} differs");
            ensure!((ms > 0.0) == should_wait, "frame {step} took {ms} ms");
        }
        Ok(())
    })
}

fn linear_color(target: Target) -> Outcome {
    for_seeds(2, |seed, rng| {
        let mut settings = settings(target, Size::new(30, 20), &[Output::Color]);
        settings.opacity = (seed % 2 == 1).then_some(0.6);
        let (mut backend, cameras) = (target.open(seed)?, random_scene::cameras(rng));
        let mut scene = random_scene::scene(rng);
        scene.materials.iter_mut().for_each(|material| material.unlit = false);
        backend.set_scene(scene.into())?;
        let linear = drawn(&mut *backend, &cameras, &settings)?.remove(0);
        settings.tonemap = Tonemap::Neutral;
        let mapped = drawn(&mut *backend, &cameras, &settings)?.remove(0);
        ensure!(mapped != linear, "the tone map changes nothing");
        settings.outputs.push(Output::LinearColor);
        ensure!(
            drawn(&mut *backend, &cameras, &settings)? == [mapped, linear],
            "one frame differs from two"
        );
        Ok(())
    })
}

fn new_background(target: Target) -> Outcome {
    for_seeds(2, |seed, rng| {
        let mut settings = settings(target, Size::new(30, 20), &[Output::Color, Output::Normal]);
        settings.opacity = (seed % 2 == 1).then_some(0.6);
        let (scene, cameras) = (Arc::new(random_scene::scene(rng)), random_scene::cameras(rng));
        let (mut kept, mut fresh) = (target.open(seed)?, target.open(seed)?);
        kept.set_scene(scene.clone())?;
        fresh.set_scene(scene)?;
        kept.draw(&cameras, &settings)?;
        (settings.background, settings.up) = ([0.9, 0.0, 0.1, 1.0], DVec3::X);
        (settings.tonemap, settings.normal_space) = (Tonemap::Neutral, NormalSpace::Camera);
        let expected = drawn(&mut *fresh, &cameras, &settings)?;
        ensure!(drawn(&mut *kept, &cameras, &settings)? == expected, "the old settings show");
        Ok(())
    })
}
