//! Each thing that a shader can do, against a frame that gets the same result without one.

use std::sync::Arc;

use fastrand::Rng;
use glam::Vec3;
use rastrum_core::{
    Backend, Camera, Error, Image, Output, Pipeline, Sampler, Scene, Settings, Shader, Size,
    Transparency,
};
use rastrum_gpu::{Nvrtc, Target as Code, sources};
use rastrum_kernels::{Edits, KERNELS};
use rastrum_tests::cases::{Family, Scale};
use rastrum_tests::{Canvas, Need, Outcome, Painted, Suite, Target, View, ensure, must_match};

use super::{example, test_on};
use crate::shading::random_scene;

const EXAMPLES: [(&str, &str); 5] = [
    example!("shaders/contours.cu"),
    example!("shaders/ripple.cu"),
    example!("shaders/cutaway.cu"),
    example!("shaders/relief.cu"),
    example!("shaders/glaze.cu"),
];

/// It does everything at once.
const ALL_EFFECTS: &str = "#pragma rastrum moves_vertices discards writes_depth
    DEVICE void vertex(Vertex& v) { v.move_to(v.position() + v.normal * 0.1f); v.uv *= 2; }
    DEVICE float4 shade(Fragment& f) {
        if ((f.pixel.x + f.triangle()) % 3 == 0) return f.discard();
        f.set_depth(f.depth() * (0.5f + f.barycentric().x));
        return extend(f.normal(), 0.5f);
    }";

pub fn register(suite: &mut Suite) {
    let one_each = [Target::EMULATED[1], Target::GPU[1]];
    for example in EXAMPLES {
        let name = format!("hybrid_equals_tiled::{}", example.0.trim_start_matches("shaders/"));
        let targets = one_each.into_iter().chain(Target::IN_ROUNDS);
        test_on(suite, targets, &name, move |target| pipelines_agree(target, example.1));
    }
    let tiny = one_each.map(|target| Target { tiny_queues: true, ..target });
    test_on(
        suite,
        one_each.into_iter().chain(tiny).chain(Target::INDEXED),
        "hybrid_equals_tiled::all_effects",
        |target| pipelines_agree(target, ALL_EFFECTS),
    );
    test_on(suite, [tiny[1]], "sanitizer::all_effects", |target| {
        pipelines_agree(target, ALL_EFFECTS)
    });
    test_on(suite, one_each, "hybrid_equals_tiled::lines_and_points", lines_and_points_agree);
    test_on(suite, one_each, "the_built_in_shader_is_one", the_built_in_shader_is_one);
    let with_rounds = Target::cuda().chain(Target::IN_ROUNDS);
    test_on(suite, with_rounds, "moved_vertices_equal_a_moved_mesh", moved_vertices);
    test_on(suite, Target::cuda(), "discard_and_depth_decide_what_shows", discard_and_depth);
    test_on(suite, one_each, "blend_sees_fragments_in_order", blend_sees_fragments_in_order);
    test_on(suite, one_each, "an_error_names_the_users_line", an_error_names_the_users_line);
    suite.test("nvrtc_compiles_a_shader_into_every_stage", nvrtc_compiles_every_stage);
}

fn images(
    backend: &mut dyn Backend,
    cameras: &[Camera],
    settings: &Settings,
) -> Outcome<Vec<Image>> {
    backend.draw(cameras, settings)?;
    let all =
        (0..cameras.len()).flat_map(|view| settings.outputs.iter().map(move |&it| (it, view)));
    all.map(|(output, view)| Ok(backend.read(output, view)?)).collect()
}

fn all_match(found: &[Image], expected: &[Image]) -> Outcome {
    found.iter().zip(expected).try_for_each(|(found, expected)| must_match(found, expected))
}

fn textured(target: Target, seed: u64) -> Outcome<(Box<dyn Backend>, [Camera; 2], Settings)> {
    let (rng, mut backend) = (&mut Rng::with_seed(seed), target.open(seed)?);
    backend.set_scene(Arc::new(random_scene::scene(rng)))?;
    let size = if target.is_emulated() || target.tiny_queues {
        Size::new(60, 40)
    } else {
        Size::new(330, 200)
    };
    let mut settings = target.settings(size);
    settings.outputs.push(Output::Color);
    Ok((backend, random_scene::cameras(rng), settings))
}

fn pipelines_agree(target: Target, code: &str) -> Outcome {
    let (mut backend, cameras, mut settings) = textured(target, 1)?;
    let plain = images(&mut *backend, &cameras, &settings)?;
    settings.shader = Some(Shader::new("a.cu", code)?);
    for msaa in if target.is_emulated() || target.tiny_queues { &[1][..] } else { &[1, 4] } {
        (settings.pipeline, settings.msaa) = (Pipeline::Hybrid, *msaa);
        let hybrid = images(&mut *backend, &cameras, &settings)?;
        ensure!(all_match(&hybrid, &plain).is_err(), "the shader changed nothing");
        ensure!(View::read(&mut *backend, 0)?.visible_ids().len() > 20, "too little shows");
        settings.pipeline = Pipeline::Tiled;
        all_match(&images(&mut *backend, &cameras, &settings)?, &hybrid)?;
    }
    Ok(())
}

fn lines_and_points_agree(target: Target) -> Outcome {
    let (mut backend, cameras, mut settings) = textured(target, 1)?;
    let mut scene = random_scene::scene(&mut Rng::with_seed(1));
    let triangles = scene.triangle_count();
    crate::thin::add_lines_and_points(&mut scene);
    scene.materials.iter_mut().for_each(|it| it.alpha_mode = rastrum_core::AlphaMode::Opaque);
    backend.set_scene(Arc::new(scene))?;
    (settings.shader, settings.point_size) = (Some(Shader::new("a.cu", ALL_EFFECTS)?), 2.0);
    let hybrid = images(&mut *backend, &cameras, &settings)?;
    let shown = View::read(&mut *backend, 0)?.visible_ids();
    ensure!(shown.iter().filter(|&&id| u64::from(id) > triangles).count() > 50, "too few show");
    settings.pipeline = Pipeline::Tiled;
    all_match(&images(&mut *backend, &cameras, &settings)?, &hybrid)
}

fn the_built_in_shader_is_one(target: Target) -> Outcome {
    let (mut backend, cameras, mut settings) = textured(target, 2)?;
    settings.sampler = Sampler::Exact;
    settings.outputs.push(Output::Albedo);
    let built_in = images(&mut *backend, &cameras, &settings)?;
    let code = include_str!("../../../kernels/shading/pbr.cuh");
    settings.shader = Some(Shader::new("pbr.cuh", code)?);
    all_match(&images(&mut *backend, &cameras, &settings)?, &built_in)
}

/// The shader brings a mesh back from far outside the view, where every box would be culled.
fn moved_vertices(target: Target) -> Outcome {
    let code = "#pragma rastrum moves_vertices
        struct Uniforms { float3 scale; };
        DEVICE void vertex(Vertex& v) { v.move_to(v.position() * v.uniforms.scale); }
        DEVICE float4 shade(Fragment& f) { return {}; }";
    let mut shader = Shader::new("a.cu", code)?;
    shader.set_uniform("scale", &[-1.0 / 64.0, 0.25, -4.0])?;
    for family in
        ["dense_mesh", "mixed_triangles", "near_plane", "mirrored_instances", "view_batch"]
    {
        let case = Family::named(family).case(0, Scale::of(target));
        let mut scene = Scene::clone(&case.scene);
        let positions = scene.primitives.iter_mut().flat_map(|each| &mut each.positions);
        positions.for_each(|position| *position *= Vec3::new(-64.0, 4.0, -0.25));
        let (mut backend, mut settings) = (target.open(0)?, case.settings(target));
        settings.shader = Some(shader.clone());
        backend.set_scene(Arc::new(scene))?;
        let views = View::draw(&mut *backend, &case.cameras, &settings)?;
        case.check(&views).map_err(|stop| stop.within(family))?;
    }
    Ok(())
}

/// Layers that each cover the image, at the given distances, whose red is their number from 1.
fn layers(target: Target, distances: &[f64], code: &str) -> Outcome<Painted> {
    let canvas = Canvas::flat(Size::new(40, 20));
    let mut frame = Painted::new(target, &canvas);
    let layer = |distance| canvas.triangle([[-1.0, -1.0], [99.0, -1.0], [-1.0, 99.0]], distance);
    let color = |number: u8| [number.into(), 0.0, 0.0, 1.0];
    frame.add(
        distances.iter().zip(1..).map(|(&at, number)| (layer(at), color(number))),
        false,
        None,
    );
    frame.settings.shader = Some(Shader::new("a.cu", code)?);
    Ok(frame)
}

fn discard_and_depth(target: Target) -> Outcome {
    let code = "#pragma rastrum discards writes_depth
        DEVICE float4 shade(Fragment& f) {
            if (f.triangle() == 1 && f.pixel.x % 2) return f.discard();
            if (f.triangle() == 3 && f.pixel.y < 5) f.set_depth(f.depth_at({0, 0, -1}));
            return f.base_color();
        }";
    let mut frame = layers(target, &[4.0, 8.0, 12.0], code)?;
    frame.settings.outputs = vec![Output::Triangle, Output::Depth, Output::Color, Output::Overdraw];
    let images = frame.draw(&mut *target.open(0)?)?;
    let [ids, counts] = [0, 3].map(|index| images[index].as_u32().unwrap_or_default());
    let [depths, colors] = [1, 2].map(|index| images[index].as_f32().unwrap_or_default());
    for pixel in 0..40 * 20 {
        let is_odd = pixel % 2 == 1;
        let (id, depth) = if pixel / 40 < 5 { (3, 1.0) } else { [(1, 4.0), (2, 8.0)][pixel % 2] };
        let found = (ids[pixel], depths[pixel], colors[4 * pixel], counts[pixel]);
        let is_right = (found.0, found.2, found.3) == (id, id as f32, 3 - u32::from(is_odd));
        ensure!(is_right && (found.1 - depth).abs() < 1e-4, "pixel {pixel} is {found:?}");
    }
    Ok(())
}

/// The blend function writes the layers' numbers down as digits.
fn blend_sees_fragments_in_order(target: Target) -> Outcome {
    let code = "struct Uniforms { int base = 10; };
        DEVICE float4 shade(Fragment& f) { return f.base_color(); }
        DEVICE float4 blend(float4 source, float4 stored, const Uniforms& uniforms) {
            return stored * uniforms.base + source;
        }";
    let (mut frame, mut backend) = (layers(target, &[8.0, 4.0, 12.0], code)?, target.open(0)?);
    for (transparency, base, expected) in [
        (Transparency::Exact, 10.0, 312.0),
        (Transparency::Ordered, 10.0, 123.0),
        (Transparency::Ordered, 100.0, 10203.0),
    ] {
        frame.settings.transparency = transparency;
        frame.settings.shader.iter_mut().try_for_each(|it| it.set_uniform("base", &[base]))?;
        let image = frame.draw(&mut *backend)?.remove(0);
        let mut reds = image.as_f32().unwrap_or_default().iter().step_by(4);
        let wrong = reds.find(|&&red| red != expected);
        ensure!(wrong.is_none(), "{transparency} blending gave {wrong:?}, not {expected}");
    }
    Ok(())
}

fn an_error_names_the_users_line(target: Target) -> Outcome {
    let code = "// One.\nDEVICE float4 shade(Fragment& f) {\n    return f.colour();\n}";
    let (mut frame, mut backend) = (layers(target, &[4.0], code)?, target.open(0)?);
    backend.set_scene(Arc::new(frame.scene.clone()))?;
    let refusal = backend.draw(&[frame.camera], &frame.settings);
    let names_line = |log: &str| log.contains("a.cu(3)") || log.contains("a.cu:3:");
    ensure!(matches!(&refusal, Err(Error::Compile(log)) if names_line(log)), "it gave {refusal:?}");
    frame.settings.shader = None;
    frame.check(&mut *backend).map(drop)
}

fn nvrtc_compiles_every_stage() -> Outcome {
    let nvrtc = Nvrtc::find().map_err(|error| Need::Nvrtc.lacking(error))?;
    let blend = "DEVICE float4 blend(float4 a, float4 b, const Uniforms&) { return a / b; }";
    let mut settings = Settings::default();
    settings.shader = Some(Shader::new("a.cu", &format!("{ALL_EFFECTS}{blend}"))?);
    for kernel in KERNELS {
        let edits = Edits::new(kernel, &settings);
        if !edits.is_empty() {
            nvrtc.compile(kernel, &edits.apply(kernel, sources()?), Code::Ptx(75))?;
        }
    }
    Ok(())
}
