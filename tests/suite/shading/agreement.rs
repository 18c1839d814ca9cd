//! The CUDA back end against the CPU's, on random scenes.

use fastrand::Rng;
use glam::DVec3;
use rastrum_core::{
    Backend, Camera, NormalSpace, Output, Sampler, Scene, Settings, Shading, Size, Tonemap,
    Transparency,
};
use rastrum_cuda::Encoding;
use rastrum_tests::{Dice, Outcome, Suite, Target, View, ensure, for_seeds};

use super::{Drawn, random_scene};

/// One step of an sRGB byte where the curve is steepest, in linear light.
const DARKEST_STEP: f32 = 1.0 / (255.0 * 12.92);

pub fn register(suite: &mut Suite) {
    // Their masked fragments overflow the queue.
    let tiny = [Target::EMULATED[1], Target::GPU[1]].map(|it| Target { tiny_queues: true, ..it });
    let tiny = tiny.into_iter().chain(Target::INDEXED);
    suite.test_on(
        Target::cuda().chain(tiny),
        "exact_sampler_matches_the_cpu",
        exact_sampler_matches_the_cpu,
    );
    suite.test_on(Target::cuda(), "multisampling_matches_the_cpu", multisampling_matches_the_cpu);
    suite.test_on(Target::cuda(), "blending_matches_the_cpu", blending_matches_the_cpu);
    suite.test_on(Target::cuda(), "texture_units_are_close", texture_units_are_close);
    suite.test_on(Target::all(), "settings_may_change_between_frames", settings_may_change);
    suite.test_on(Target::cuda(), "pinned_views_equal_those_read", pinned_views_equal_those_read);
    suite.test_on(Target::GPU, "sanitizer::every_shade_kernel", every_shade_kernel);
}

fn seeds(target: Target) -> u64 {
    if target.is_emulated() { 6 } else { 40 }
}

fn random_settings(target: Target, rng: &mut Rng) -> Settings {
    let largest = if target.is_emulated() { Size::new(70, 50) } else { Size::new(400, 300) };
    let mut settings = target.settings(rng.size(largest));
    settings.sampler = Sampler::Exact;
    settings.background = [0.1, 0.2, 0.3, 0.5];
    settings.shading = rng.pick(&[Shading::Pbr, Shading::Pbr, Shading::Unlit]);
    settings.tonemap = rng.pick(Tonemap::ALL);
    settings.normal_space = rng.pick(NormalSpace::ALL);
    settings.materials = rng.u32(..8) > 0;
    settings.up = rng.pick(&[DVec3::Y, DVec3::Z, DVec3::new(1.0, -2.0, 0.5)]);
    settings.wireframe = (rng.u32(..6) == 0).then_some([1.0, 0.5, 0.0]);
    settings
}

/// Draws two views of a random scene on `target` and on the CPU.
fn draw_both(target: Target, settings: &Settings, rng: &mut Rng) -> Outcome<[Drawn; 2]> {
    let (scene, cameras) = (random_scene::scene(rng), random_scene::cameras(rng));
    let draw = |target| Drawn::new(target, &scene, &cameras, settings);
    Ok([draw(target)?, draw(Target::CPU)?])
}

fn compare([found, expected]: &mut [Drawn; 2], output: Output) -> Outcome {
    for view in 0..2 {
        let pairs = std::iter::zip(found.floats(output, view)?, expected.floats(output, view)?);
        for (index, (found, expected)) in pairs.enumerate() {
            let allowed = match output {
                Output::Uv | Output::Barycentric => 0.0,
                Output::Normal => 1e-3,
                // Never more than one step of an sRGB byte.
                _ => DARKEST_STEP.max(expected / 255.0),
            };
            ensure!(
                (found - expected).abs() <= allowed,
                "value {index} of {output} in view {view} is {found}, but {expected} on the CPU"
            );
        }
    }
    Ok(())
}

fn exact_sampler_matches_the_cpu(target: Target) -> Outcome {
    let shaded = || Output::ALL.iter().copied().filter(|output| output.is_shaded());
    for_seeds(seeds(target), |_, rng| {
        let mut settings = random_settings(target, rng);
        settings.outputs.extend(shaded());
        let mut both = draw_both(target, &settings, rng)?;
        for view in 0..2 {
            let expected = View::read(&mut *both[1].0, view)?;
            ensure!(expected.visible_ids().len() > 20, "the scene is out of view");
            View::read(&mut *both[0].0, view)?.must_equal(&expected)?;
        }
        shaded().try_for_each(|output| compare(&mut both, output))
    })
}

fn multisampling_matches_the_cpu(target: Target) -> Outcome {
    for_seeds(seeds(target), |seed, rng| {
        let mut settings = random_settings(target, rng);
        settings.msaa = 2 << (seed % 4);
        settings.outputs = vec![Output::Color, Output::Albedo];
        settings.outputs.extend(rng.bool().then_some(Output::Uv));
        let mut both = draw_both(target, &settings, rng)?;
        settings.outputs.iter().try_for_each(|&output| compare(&mut both, output))
    })
}

fn blending_matches_the_cpu(target: Target) -> Outcome {
    for_seeds(seeds(target), |seed, rng| {
        let mut settings = random_settings(target, rng);
        (settings.materials, settings.msaa) = (true, rng.pick(&[1, 1, 4]));
        settings.transparency = Transparency::ALL[seed as usize % 2];
        settings.outputs = vec![Output::Color, Output::Albedo];
        let (scene, cameras) = (random_scene::blended_scene(rng), random_scene::cameras(rng));
        let draw = |target| Drawn::new(target, &scene, &cameras, &settings);
        let mut both = [draw(target)?, draw(Target::CPU)?];
        settings.outputs.iter().try_for_each(|&output| compare(&mut both, output))
    })
}

/// The textures are white noise, so a wrong wrap mode, level or encoding is far off.
fn texture_units_are_close(target: Target) -> Outcome {
    for_seeds(seeds(target), |_, rng| {
        let mut settings = random_settings(target, rng);
        settings.sampler = Sampler::Hardware;
        settings.tonemap = Tonemap::Neutral;
        settings.msaa = rng.pick(&[1, 1, 4]);
        settings.outputs.push(Output::Color);
        let [mut found, mut expected] = draw_both(target, &settings, rng)?;
        View::read(&mut *found.0, 0)?.must_equal(&View::read(&mut *expected.0, 0)?)?;
        let (found, expected) =
            (found.floats(Output::Color, 0)?, expected.floats(Output::Color, 0)?);
        let error: f32 = std::iter::zip(&found, &expected).map(|(a, b)| (a - b).abs()).sum();
        let mean = error / found.len() as f32;
        ensure!(mean < 0.01, "colour is off by {mean} in the mean");
        Ok(())
    })
}

/// Few and small frames, for compute-sanitizer.
fn every_shade_kernel(target: Target) -> Outcome {
    for (sampler, msaa) in Sampler::ALL.iter().flat_map(|&sampler| [(sampler, 1), (sampler, 8)]) {
        let mut settings = target.settings(Size::new(45, 27));
        (settings.sampler, settings.msaa) = (sampler, msaa);
        settings.outputs = vec![Output::Color, Output::Albedo, Output::Normal, Output::Uv];
        compare(&mut draw_both(target, &settings, &mut Rng::with_seed(2))?, Output::Uv)?;
    }
    Ok(())
}

/// Each frame needs something that the ones before it did not upload.
fn settings_may_change(target: Target) -> Outcome {
    let rng = &mut Rng::with_seed(1);
    let (mut scene, cameras) = (random_scene::scene(rng), random_scene::cameras(rng));
    change_settings(target, &scene, &cameras)?;
    // Only the default lights turn with `up`.
    scene.lights.clear();
    change_settings(target, &scene, &cameras)
}

fn change_settings(target: Target, scene: &Scene, cameras: &[Camera]) -> Outcome {
    let mut settings = target.settings(Size::new(40, 30));
    let mut reused = Drawn::new(target, scene, cameras, &settings)?;
    for (output, sampler, materials, up, msaa) in [
        (Output::Uv, Sampler::Hardware, true, DVec3::Y, 1),
        (Output::Albedo, Sampler::Hardware, true, DVec3::Y, 1),
        (Output::Color, Sampler::Hardware, false, DVec3::Y, 1),
        (Output::Normal, Sampler::Exact, true, DVec3::Y, 1),
        (Output::Color, Sampler::Hardware, true, DVec3::Y, 1),
        (Output::Color, Sampler::Exact, true, DVec3::Y, 1),
        (Output::Color, Sampler::Exact, true, DVec3::Z, 1),
        (Output::Color, Sampler::Exact, false, DVec3::Z, 1),
        (Output::Color, Sampler::Exact, false, DVec3::Z, 4),
    ] {
        (settings.up, settings.msaa) = (up, msaa);
        (settings.outputs, settings.sampler, settings.materials) =
            (vec![output], sampler, materials);
        reused.0.draw(cameras, &settings)?;
        let allocations = reused.0.draw(cameras, &settings)?.allocations;
        ensure!(allocations == 0, "drawing {output} again made {allocations} allocations");
        let fresh = Drawn::new(target, scene, cameras, &settings)?.floats(output, 1)?;
        ensure!(reused.floats(output, 1)? == fresh, "{output} depends on the frames before it");
    }
    Ok(())
}

fn pinned_views_equal_those_read(target: Target) -> Outcome {
    for_seeds(seeds(target) / 2, |_, rng| {
        let mut settings = random_settings(target, rng);
        (settings.outputs, settings.msaa) = (Output::ALL.to_vec(), rng.pick(&[1, 4]));
        let (scene, cameras) = (random_scene::scene(rng), random_scene::cameras(rng));
        let mut backend = target.open_cuda(0)?;
        backend.set_scene(scene.into())?;
        backend.draw(&cameras, &settings)?;
        let plain = Output::ALL.iter().map(|&output| (output, false));
        for (output, as_srgb8) in plain.chain([(Output::Color, true), (Output::Albedo, true)]) {
            let mut expected: Vec<u8> = Vec::new();
            for view in 0..cameras.len() {
                let image = backend.read(output, view)?;
                match image.as_f32() {
                    Some(colors) if as_srgb8 => {
                        expected.extend(rastrum_image::straight_srgb8(colors))
                    }
                    Some(values) => expected.extend(values.iter().flat_map(|it| it.to_le_bytes())),
                    None => expected.extend(
                        image.as_u32().into_iter().flatten().flat_map(|it| it.to_le_bytes()),
                    ),
                }
            }
            let encoding = if as_srgb8 { Encoding::Srgb8 } else { Encoding::Premultiplied };
            let mut words = vec![0; expected.len() / 4];
            backend.read_into(output, 0..cameras.len(), encoding, &mut words)?;
            let found = words.iter().flat_map(|word| word.to_le_bytes());
            ensure!(found.eq(expected), "{output} differs, with as_srgb8 {as_srgb8}");
        }
        Ok(())
    })
}
