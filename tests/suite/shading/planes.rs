//! A triangle that is set up once for many pixels is shaded as one that each pixel sets up.

use fastrand::Rng;
use rastrum_core::{Output, Sampler, Scene, Size, TextureUse, Transparency, WriteOrder};
use rastrum_tests::{Outcome, Suite, Target, ensure, for_seeds};

use super::{Drawn, random_scene};

pub fn register(suite: &mut Suite) {
    let targets = [Target::EMULATED[1], Target::GPU[1]];
    suite.test_on(targets, "sanitizer::planes_equal_weights", |target| {
        for_seeds(6, |seed, rng| planes_equal_weights(target, Size::new(101, 66), seed, rng))
    });
    // Only in frames this large does a warp take 128 or 256 pixels.
    suite.test_on([Target::GPU[1]], "planes_equal_weights_in_large_frames", |target| {
        let size = |seed| Size::new([901, 1803][seed as usize % 2], 899);
        for_seeds(4, |seed, rng| planes_equal_weights(target, size(seed), seed, rng))
    });
    suite.test_on(targets, "sanitizer::plain_blending_has_the_same_planes", plain_blending);
}

/// Has every texture read plainly, by coordinates that are the same in both sets. Planes take only
/// the first set.
fn read_by(mut scene: Scene, uv_set: u32) -> Scene {
    for primitive in &mut scene.primitives {
        primitive.uvs[1] = primitive.uvs[0].clone();
    }
    for material in &mut scene.materials {
        for used in material.textures_mut().into_iter().flatten() {
            *used = TextureUse::new(used.texture);
            used.uv_set = uv_set;
        }
    }
    scene
}

fn planes_equal_weights(target: Target, size: Size, seed: u64, rng: &mut Rng) -> Outcome {
    let make = if seed < 4 { random_scene::scene } else { random_scene::blended_scene };
    let (mut scene, cameras) = (make(rng), random_scene::cameras(rng));
    // Without this, colours and a normal map would seldom let a triangle have planes.
    for primitive in scene.primitives.iter_mut().skip(seed as usize % 2).step_by(2) {
        primitive.colors.clear();
    }
    let mut settings = target.settings(size);
    (settings.outputs, settings.sampler) = (vec![Output::Color], Sampler::Hardware);
    (settings.materials, settings.msaa) = (true, [1, 4, 1][seed as usize % 3]);
    let draw = |uv_set| -> Outcome<Vec<f32>> {
        let mut drawn = Drawn::new(target, &read_by(scene.clone(), uv_set), &cameras, &settings)?;
        Ok([drawn.floats(Output::Color, 0)?, drawn.floats(Output::Color, 1)?].concat())
    };
    let errors: Vec<_> = std::iter::zip(draw(0)?, draw(1)?).map(|(a, b)| (a - b).abs()).collect();
    let share = |over: f32| {
        errors.iter().filter(|error| error.is_nan() || **error > over).count() as f32
            / errors.len() as f32
    };
    ensure!(share(0.0) > 0.02, "hardly any pixel was rounded differently, so few had planes");
    // A texture unit's weights have 8 bits, so rounding now and then moves one by a step.
    ensure!(share(1e-4) < 0.01, "{} of the values are off by over 0.0001", share(1e-4));
    ensure!(share(0.02) < 2e-4, "{} of the values are off by over 0.02", share(0.02));
    Ok(())
}

/// Plain blending has a stage of its own, which another write order does not take.
fn plain_blending(target: Target) -> Outcome {
    for_seeds(2, |seed, rng| {
        let (mut scene, cameras) = (random_scene::scene(rng), random_scene::cameras(rng));
        scene.primitives.iter_mut().skip(1).for_each(|primitive| primitive.colors.clear());
        let mut scene = read_by(scene, 0);
        // Without masks it runs lean.
        for material in scene.materials.iter_mut().filter(|_| seed % 2 == 0) {
            material.alpha_mode = rastrum_core::AlphaMode::Blend;
        }
        let mut settings = target.settings(Size::new(101, 66));
        (settings.outputs, settings.sampler) = (vec![Output::Color], Sampler::Hardware);
        (settings.opacity, settings.transparency) = (Some(0.4), Transparency::Ordered);
        let owned = Drawn::new(target, &scene, &cameras, &settings)?.floats(Output::Color, 0)?;
        settings.write_order = WriteOrder::Ranked;
        let ranked = Drawn::new(target, &scene, &cameras, &settings)?.floats(Output::Color, 0)?;
        ensure!(owned.iter().any(|&value| value > 0.5), "no two layers overlap");
        // A texture unit's last bit can depend on the lanes beside it.
        let tolerance = if target.is_emulated() { 0.0 } else { 1e-4 };
        let place = std::iter::zip(owned, ranked).position(|(a, b)| (a - b).abs() > tolerance);
        ensure!(place.is_none(), "value {place:?} differs");
        Ok(())
    })
}
