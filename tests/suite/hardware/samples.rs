//! Colour and sample coverage on Khronos's test models and on Sponza.

use glam::DVec3;
use rastrum_core::{Camera, Output, Projection, Scene, Size, Tonemap};
use rastrum_scene::LoadOptions;
use rastrum_tests::{Outcome, Processor, Suite, Target, ensure, test_data};

use super::{ALLOWED_PER_MILLION, Pair, TARGETS, settings};

const LENS: Projection = Projection::Perspective { yfov_degrees: 60.0 };

/// The most mean FLIP, a quarter to a half above what is measured.
#[derive(Clone, Copy)]
struct MaxFlip {
    /// For the CPU back end, as measured against Mesa's lavapipe.
    cpu: f64,
    /// For CUDA against the same GPU's rasterizer, whose texture units it shares.
    gpu: f64,
}

pub fn register(suite: &mut Suite) {
    for (name, cpu) in [
        ("AlphaBlendModeTest", 0.0054),
        ("DamagedHelmet", 0.0051),
        ("MetalRoughSpheresNoTextures", 0.0005),
        ("NegativeScaleTest", 0.0016),
        ("NormalTangentMirrorTest", 0.0044),
        ("TextureCoordinateTest", 0.0027),
        ("TextureSettingsTest", 0.0021),
        ("TextureTransformTest", 0.0016),
        ("UnlitTest", 0.0001),
        ("VertexColorTest", 0.0043),
    ] {
        let most = MaxFlip { cpu, gpu: 0.0006 };
        suite.test_on(TARGETS, name, move |target| model(target, name, most));
    }
    // FLIP rounds to 8 bits, and lavapipe decodes sRGB up to a third of a step off. A whole flat area
    // of these two can then differ by a step, so their light is also compared unrounded.
    for name in ["TextureSettingsTest", "TextureTransformTest"] {
        let test = format!("{name}_is_lit_alike");
        suite.test_on([Target::CPU], &test, move |target| must_be_lit_alike(target, name));
    }
    suite.test_on(TARGETS, "Sponza", sponza);
}

fn load(file: &str) -> Outcome<Scene> {
    Ok(rastrum_scene::load(&test_data(file)?, &LoadOptions::default())?.scene)
}

fn framed(name: &str) -> Outcome<(Scene, Camera)> {
    let (folder, extension) =
        if name == "TextureTransformTest" { ("glTF", "gltf") } else { ("glTF-Binary", "glb") };
    let scene = load(&format!("corpus/gltf/samples/{name}/{folder}/{name}.{extension}"))?;
    let bounds = scene.bounds().ok_or("the scene is empty")?;
    let (centre, radius) = ((bounds.min + bounds.max) / 2.0, bounds.min.distance(bounds.max) / 2.0);
    let eye = centre + radius * DVec3::new(0.4, 0.3, 1.5);
    let camera = Camera::look_at(eye, centre, DVec3::Y, LENS, 0.1 * radius, 4.0 * radius)?;
    Ok((scene, camera))
}

fn model(target: Target, name: &str, most: MaxFlip) -> Outcome {
    let (scene, camera) = framed(name)?;
    must_look_alike(target, name, scene, camera, most)
}

/// Lit colour may differ only by what the difference in albedo explains.
fn must_be_lit_alike(target: Target, name: &str) -> Outcome {
    let (scene, camera) = framed(name)?;
    let mut pair = Pair::new(target, scene)?;
    pair.draw(&[camera], &settings(Size::new(640, 360), &[Output::Color, Output::Albedo]))?;
    let (color, albedo) = (pair.compare(Output::Color, 0)?, pair.compare(Output::Albedo, 0)?);
    let beyond = |(color, albedo): (&f32, &f32)| color - 1.5 * albedo;
    let worst = color.errors().iter().zip(albedo.errors()).map(beyond).fold(0.0, f32::max);
    ensure!(worst < 2e-4, "lit colour is off by {worst} more than the albedo explains");
    Ok(())
}

fn sponza(target: Target) -> Outcome {
    let (eye, centre) = (DVec3::new(-10.0, 1.8, -0.3), DVec3::new(10.0, 3.5, -0.3));
    let camera = Camera::look_at(eye, centre, DVec3::Y, LENS, 0.05, 100.0)?;
    let scene = load("bench/scenes/crytek-sponza/Sponza.gltf")?;
    must_look_alike(target, "Sponza", scene, camera, MaxFlip { cpu: 0.019, gpu: 0.002 })
}

fn must_look_alike(
    target: Target,
    name: &str,
    scene: Scene,
    camera: Camera,
    most: MaxFlip,
) -> Outcome {
    let (size, most) = match target.processor {
        Processor::Gpu => (Size::new(1280, 720), most.gpu),
        _ => (Size::new(640, 360), most.cpu),
    };
    let mut pair = Pair::new(target, scene)?;
    let mut settings = settings(size, &[Output::Color]);
    settings.tonemap = Tonemap::Neutral;
    pair.draw(&[camera], &settings)?;
    let flip = pair.compare(Output::Color, 0)?.figures.flip_mean.ok_or("colour has no FLIP")?;
    println!("{name}, {target} against wgpu at {size}: mean FLIP {flip:.5}");
    ensure!(flip < most, "the mean FLIP is {flip}, over {most}");

    settings.outputs = vec![Output::Coverage];
    for msaa in pair.sample_counts(camera) {
        settings.msaa = msaa;
        pair.draw(&[camera], &settings)?;
        let agreement = pair.must_agree(Output::Coverage, 0, 0.0, ALLOWED_PER_MILLION);
        agreement.map_err(|stop| stop.within(format!("msaa {msaa}")))?;
    }
    Ok(())
}
