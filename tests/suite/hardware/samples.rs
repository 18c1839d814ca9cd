//! Colour and sample coverage on Khronos's test models and on Sponza.

use glam::DVec3;
use rastrum_core::{Camera, Output, Projection, Scene, Size, Tonemap};
use rastrum_scene::LoadOptions;
use rastrum_tests::{Outcome, Processor, Suite, Target, ensure, test_data};

use super::{ALLOWED_PER_MILLION, Pair, TARGETS, settings};

const MAX_MEAN_FLIP: f64 = 0.02;
const LENS: Projection = Projection::Perspective { yfov_degrees: 60.0 };

pub fn register(suite: &mut Suite) {
    for name in [
        "AlphaBlendModeTest",
        "DamagedHelmet",
        "MetalRoughSpheresNoTextures",
        "NegativeScaleTest",
        "NormalTangentMirrorTest",
        "TextureCoordinateTest",
        "TextureSettingsTest",
        "TextureTransformTest",
        "UnlitTest",
        "VertexColorTest",
    ] {
        suite.test_on(TARGETS, name, move |target| model(target, name));
    }
    suite.test_on(TARGETS, "Sponza", sponza);
}

fn load(file: &str) -> Outcome<Scene> {
    Ok(rastrum_scene::load(&test_data(file)?, &LoadOptions::default())?.scene)
}

fn model(target: Target, name: &str) -> Outcome {
    let (folder, extension) =
        if name == "TextureTransformTest" { ("glTF", "gltf") } else { ("glTF-Binary", "glb") };
    let scene = load(&format!("corpus/gltf/samples/{name}/{folder}/{name}.{extension}"))?;
    let bounds = scene.bounds().ok_or("the scene is empty")?;
    let (centre, radius) = ((bounds.min + bounds.max) / 2.0, bounds.min.distance(bounds.max) / 2.0);
    let eye = centre + radius * DVec3::new(0.4, 0.3, 1.5);
    let camera = Camera::look_at(eye, centre, DVec3::Y, LENS, 0.1 * radius, 4.0 * radius)?;
    must_look_alike(target, name, scene, camera)
}

fn sponza(target: Target) -> Outcome {
    let (eye, centre) = (DVec3::new(-10.0, 1.8, -0.3), DVec3::new(10.0, 3.5, -0.3));
    let camera = Camera::look_at(eye, centre, DVec3::Y, LENS, 0.05, 100.0)?;
    must_look_alike(target, "Sponza", load("bench/scenes/crytek-sponza/Sponza.gltf")?, camera)
}

fn must_look_alike(target: Target, name: &str, scene: Scene, camera: Camera) -> Outcome {
    let size =
        if target.processor == Processor::Gpu { Size::new(1280, 720) } else { Size::new(640, 360) };
    let mut pair = Pair::new(target, scene)?;
    let mut settings = settings(size, &[Output::Color]);
    settings.tonemap = Tonemap::Neutral;
    pair.draw(&[camera], &settings)?;
    let flip = pair.compare(Output::Color, 0)?.figures.flip_mean.ok_or("colour has no FLIP")?;
    println!("{name}, {target} against wgpu at {size}: mean FLIP {flip:.4}");
    ensure!(flip < MAX_MEAN_FLIP, "the mean FLIP is {flip}");

    settings.outputs = vec![Output::Coverage];
    for msaa in pair.sample_counts(camera) {
        settings.msaa = msaa;
        pair.draw(&[camera], &settings)?;
        let agreement = pair.must_agree(Output::Coverage, 0, 0.0, ALLOWED_PER_MILLION);
        agreement.map_err(|stop| stop.within(format!("msaa {msaa}")))?;
    }
    Ok(())
}
