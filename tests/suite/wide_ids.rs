//! Scenes of more than 2^32 − 1 triangles, which are drawn in spans. Most tests make the spans so
//! short that a small scene has many, and compare it with the same scene in one.

use std::sync::Arc;

use fastrand::Rng;
use glam::{DAffine3, DVec2, DVec3, Vec3};
use rastrum::unstable::from_backend;
use rastrum::{Batch, DerivedOutput, Distortion, Renderer};
use rastrum_core::inspect::Aspect;
use rastrum_core::{
    AlphaMode, Backend, Camera, Image, Instance, Output, Projection, Sampler, Scene, Settings,
    Size, Supersampler, Topology, Transparency,
};
use rastrum_cpu::CpuBackend;
use rastrum_cuda::{Capacities, CudaBackend};
use rastrum_gpu::MemoryLimits;
use rastrum_tests::{Canvas, Outcome, Suite, Target, ensure, for_seeds, meshes, must_match};

use crate::shading::random_scene;

const OUTPUTS: [Output; 9] = [
    Output::Triangle,
    Output::RawDepth,
    Output::Instance,
    Output::Material,
    Output::Object,
    Output::Barycentric,
    Output::Color,
    Output::Coverage,
    Output::Overdraw,
];

pub fn register(suite: &mut Suite) {
    suite.test_on(Target::every_variant(), "spans_change_no_output", spans_change_no_output);
    suite.test_on(Target::all(), "sanitizer::spans_blend_in_order", spans_blend_in_order);
    let hybrid = [Target::EMULATED[1], Target::GPU[1]];
    suite.test_on(hybrid, "many_spans_blend_in_little_memory", many_spans);
    suite.test_on(Target::all(), "a_lens_and_arrays_take_wide_ids", lens_and_arrays);
    suite.test_on(Target::all(), "what_is_narrow_refuses", refusals);
    let quick = [Target::CPU, Target::IN_ROUNDS[0]].into_iter().chain(Target::GPU);
    suite.test_on(quick, "ids_above_2_to_the_32", real_ids);
}

fn open(target: Target, span_ids: u32, scene: &Arc<Scene>) -> Outcome<Box<dyn Backend>> {
    let mut backend: Box<dyn Backend> = if target == Target::CPU {
        Box::new(Supersampler::new(Box::new(CpuBackend::new().with_span_ids(span_ids))))
    } else {
        let capacities = target.capacities().with_span_ids(span_ids);
        Box::new(CudaBackend::on_device(target.device(0)?, capacities)?)
    };
    backend.set_scene(scene.clone())?;
    Ok(backend)
}

/// Balls, some masked, and lines. Two of them and the floor come again at the end, and so tie.
/// Also returns a length of span that holds a few balls.
fn scene(mut scene: Scene) -> (Arc<Scene>, u32) {
    scene.materials[0].alpha_mode = AlphaMode::Mask { cutoff: 0.5 };
    let mut lines = meshes::ball(1);
    lines.topology = Topology::Lines;
    lines.indices.truncate(lines.indices.len() / 2 * 2);
    let index = scene.primitives.len() as u32;
    scene.primitives.push(lines);
    scene.instances.insert(7, Instance::new(index..index + 1, DAffine3::IDENTITY));
    let again = [2, 5, scene.instances.len() - 1].map(|at| scene.instances[at].clone());
    scene.instances.extend(again);
    let span_ids = 4 * scene.primitives[0].element_count() as u32;
    (Arc::new(scene), span_ids)
}

fn settings(target: Target, outputs: &[Output]) -> Settings {
    let mut settings = target.settings(Size::new(40, 24));
    (settings.outputs, settings.sampler) = (outputs.into(), Sampler::Exact);
    settings
}

/// Fails unless `wide` is `narrow` with each id, but the background's, raised by `shift`.
fn must_be_shifted(wide: &Image, narrow: &Image, shift: u64) -> Outcome {
    let ids = narrow.as_u32().ok_or("the ids are not narrow")?;
    let expected = ids.iter().map(|&id| if id == 0 { 0 } else { u64::from(id) + shift });
    let found = wide.as_u64().ok_or("the ids are not wide")?;
    ensure!(ids.iter().any(|&id| id != 0), "nothing is visible");
    let fault =
        found.iter().zip(expected).enumerate().find(|(_, (found, wanted))| *found != wanted);
    fault
        .map_or(Ok(()), |fault| Err(format!("a pixel, its id and the right one: {fault:?}").into()))
}

fn must_agree(output: Output, wide: &Image, narrow: &Image) -> Outcome {
    match output {
        Output::Triangle => must_be_shifted(wide, narrow, 0),
        _ => must_match(wide, narrow),
    }
    .map_err(|stop| stop.within(output))
}

fn compare(
    target: Target,
    (scene, span_ids): (Arc<Scene>, u32),
    cameras: &[Camera],
    settings: &Settings,
) -> Outcome {
    let (mut wide, mut narrow) = (open(target, span_ids, &scene)?, open(target, u32::MAX, &scene)?);
    ensure!(wide.has_wide_ids() && !narrow.has_wide_ids(), "the spans are not as meant");
    wide.draw(cameras, settings)?;
    narrow.draw(cameras, settings)?;
    for view in 0..cameras.len() {
        for &output in &settings.outputs {
            must_agree(output, &wide.read(output, view)?, &narrow.read(output, view)?)?;
        }
    }
    Ok(())
}

fn spans_change_no_output(target: Target) -> Outcome {
    for_seeds(if target.is_emulated() { 2 } else { 12 }, |seed, rng| {
        let mut settings = settings(target, &OUTPUTS);
        (settings.msaa, settings.ssaa) = [(1, 1), (4, 1), (1, 2)][seed as usize % 3];
        compare(target, scene(random_scene::scene(rng)), &random_scene::cameras(rng), &settings)
    })
}

fn spans_blend_in_order(target: Target) -> Outcome {
    for_seeds(4, |seed, rng| {
        let mut settings = settings(target, &[Output::Color, Output::Triangle]);
        settings.msaa = [1, 2][seed as usize % 2];
        settings.transparency = Transparency::ALL[seed as usize / 2 % 2];
        let scene = scene(random_scene::blended_scene(rng));
        compare(target, scene, &random_scene::cameras(rng), &settings)
    })
}

/// So many spans get smaller parts, and under a limit smaller queues too.
fn many_spans(target: Target) -> Outcome {
    let canvas = Canvas::flat(Size::new(16, 8));
    let sheet =
        |quads, width| meshes::sheet(quads, |at| canvas.point(at * DVec2::new(width, 8.0), 4.0));
    let mut case = canvas.case(sheet([4, 2], 16.0));
    case.scene_mut().primitives.push(sheet([1, 1], 5.0));
    case.scene_mut().instances.extend(vec![Instance::new(1..2, DAffine3::IDENTITY); 17]);
    let mut settings = case.settings(target);
    (settings.outputs, settings.msaa) = (vec![Output::Color], 2);
    (settings.opacity, settings.transparency) = (Some(0.1), Transparency::Ordered);
    let draw = |capacities, device| -> Outcome<(Image, u64)> {
        let mut cuda = CudaBackend::on_device(target.device(0)?, capacities)?;
        cuda.set_memory_limits(MemoryLimits { device, host: None });
        cuda.set_scene(case.scene.clone())?;
        let bytes = cuda.draw(&case.cameras, &settings)?.memory_bytes;
        Ok((cuda.read(Output::Color, 0)?, bytes))
    };
    let (narrow, _) = draw(Capacities::default(), None)?;
    ensure!(narrow.words().iter().any(|&word| word != 0), "nothing is visible");
    must_match(&draw(Capacities::tiny().with_span_ids(1), None)?.0, &narrow)?;
    let (limited, bytes) = draw(Capacities::default().with_span_ids(1), Some(64 << 20))?;
    ensure!(bytes <= 64 << 20, "the frame took {bytes} bytes");
    must_match(&limited, &narrow)
}

fn lens_and_arrays(target: Target) -> Outcome {
    let rng = &mut Rng::with_seed(0);
    let (scene, span_ids) = scene(random_scene::scene(rng));
    let lens = Projection::Pinhole { focal: DVec2::splat(0.8), principal_point: DVec2::splat(0.5) };
    let camera = Camera::new(random_scene::cameras(rng)[0].view_from_world, lens, 0.1, 50.0)?;
    let outputs = [Output::Instance, Output::Triangle, Output::Barycentric];
    let (cameras, settings) = ([camera; 3], settings(target, &outputs));
    let distortions = [None, Some(Distortion::Fisheye { radial: [0.0; 4] }), None];
    let (derived, mut later) = ([DerivedOutput::Flow], cameras);
    later.iter_mut().for_each(|camera| camera.view_from_world.translation.x += 0.1);
    let render = |span_ids, wide_ids| -> Outcome<Vec<Vec<u32>>> {
        let mut renderer: Renderer = from_backend(open(target, span_ids, &scene)?);
        renderer.set_scene(scene.clone())?;
        let mut batch = Batch::new(&cameras, &settings);
        (batch.distortions, batch.wide_ids) = (&distortions, wide_ids);
        (batch.derived, batch.flow_to.cameras) = (&derived, &later);
        let mut arrays = Vec::from(outputs.map(|output| vec![0; batch.words(output)]));
        arrays.push(vec![0; renderer.derived_words(&batch, &derived[0])?]);
        renderer.render(&batch, &mut Vec::from_iter(arrays.iter_mut().map(Vec::as_mut_slice)))?;
        Ok(arrays)
    };
    let (wide, narrow) = (render(span_ids, true)?, render(u32::MAX, false)?);
    ensure!(wide[3] == narrow[3] && wide[3].iter().any(|&it| it != 0), "the flow differs");
    for ((output, wide), narrow) in outputs.into_iter().zip(wide).zip(narrow) {
        let stack = |words| Image::from_words(Size::new(40, 3 * 24), output, words);
        must_agree(output, &stack(wide)?, &stack(narrow)?)?;
    }
    ensure!(render(span_ids, false).is_err(), "wide ids went into a narrow array");
    Ok(())
}

fn refusals(target: Target) -> Outcome {
    let rng = &mut Rng::with_seed(0);
    let (scene, span_ids) = scene(random_scene::scene(rng));
    let (mut backend, camera) = (open(target, span_ids, &scene)?, random_scene::cameras(rng)[0]);
    let settings = settings(target, &[Output::Color]);
    let inspector = backend.inspector().ok_or("there is no inspector")?;
    let errors = [
        inspector.dissect(&camera, &settings, Aspect::Cluster).err(),
        inspector.culling(&camera, &settings).err(),
    ];
    for error in errors {
        let text = error.ok_or("a wide scene was not refused")?.to_string();
        ensure!(text.contains("over the limit of 4294967295"), "{text}");
    }
    Ok(())
}

/// Copies of 2^16 triangles, of which three are in view: the last of the first span and the first
/// two of the next. The first two of those tie, and the third is in front over part of the image.
fn real_ids(target: Target) -> Outcome {
    const HIDDEN: usize = (1 << 16) - 2;
    let canvas = Canvas::flat(Size::new(48, 32));
    let mut sheet = meshes::sheet([256, 128], |at| canvas.point(at * at * 5000.0, 4.0));
    sheet.normals = vec![Vec3::Z; sheet.positions.len()];
    let mut case = canvas.case(sheet);
    let moved = |by: DVec3| Instance::new(0..1, DAffine3::from_translation(by));
    let nearer =
        DVec3::from(canvas.point(DVec2::splat(16.0), 3.0) - canvas.point(DVec2::ZERO, 4.0));
    case.scene_mut().instances = vec![moved(DVec3::ZERO), moved(DVec3::ZERO), moved(nearer)];
    let mut settings = case.settings(target);
    settings.outputs.extend([Output::Instance, Output::Barycentric, Output::Color]);
    let draw = |scene: &Arc<Scene>| -> Outcome<Vec<Image>> {
        let mut backend = open(target, u32::MAX, scene)?;
        backend.draw(&case.cameras, &settings)?;
        settings.outputs.iter().map(|&output| Ok(backend.read(output, 0)?)).collect()
    };
    let mut scene = Scene::clone(&case.scene);
    scene.instances.splice(0..0, vec![moved(DVec3::X * 1e6); HIDDEN]);
    let (few, many) = (draw(&case.scene)?, draw(&Arc::new(scene))?);
    must_be_shifted(&many[0], &few[0], (HIDDEN as u64) << 16)?;
    let [instances, shifted] = [&few, &many].map(|images| images[2].words());
    ensure!(instances.contains(&3) && instances.contains(&1), "a copy does not show");
    ensure!(
        instances.iter().zip(shifted).all(|(&a, &b)| a != 2 && a + HIDDEN as u32 == b),
        "wrong instances"
    );
    [1, 3, 4].into_iter().try_for_each(|index| must_match(&many[index], &few[index]))
}
