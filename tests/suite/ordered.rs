//! Blending, stencil, multisampling and transparency, against a serial loop.

use fastrand::Rng;
use glam::{DAffine3, DVec2, DVec3, Vec3};
use rastrum_core::inspect::Inspect;
use rastrum_core::pixel_history::Fate;
use rastrum_core::{
    Blend, BlendEquation, BlendFactor, BlendOperation, Compare, DrawState, Output, Size, Stencil,
    StencilFace, StencilOperation, Transparency, WriteOrder,
};
use rastrum_cpu::CpuBackend;
use rastrum_tests::cases::scattered;
use rastrum_tests::{
    Canvas, Dice, Outcome, Painted, Processor, Suite, Target, ensure, for_seeds, must_match, oracle,
};

pub fn register(suite: &mut Suite) {
    suite.test_on(Target::all_with_tiny_queues(), "any_states_mix", any_states_mix);
    suite.test_on(Target::all(), "every_sample_count", every_sample_count);
    suite.test_on(Target::all(), "whole_warps_hit_one_pixel", whole_warps_hit_one_pixel);
    suite.test_on(Target::all(), "three_triangles_interlock", three_triangles_interlock);
    suite.test_on(Target::all_with_tiny_queues(), "a_thousand_layers", a_thousand_layers);
    suite.test_on(
        Target::cuda(),
        "sanitizer::deep_layers_take_one_walk",
        deep_layers_take_one_walk,
    );
    suite.test_on(Target::all(), "a_stencil_cuts_a_window", a_stencil_cuts_a_window);
    suite.test_on(Target::all(), "views_of_a_batch_stay_apart", views_of_a_batch_stay_apart);
    suite.test_on(Target::all_with_tiny_queues(), "many_draws", many_draws);
    suite.test_on(Target::all_with_tiny_queues(), "plainly_blended_draws", plainly_blended_draws);
    suite.test_on(Target::all(), "draws_of_one_colour", draws_of_one_color);
    suite.test("cpu_batches_and_slabs_change_nothing", small_batches);
    suite.test("a_pixels_history_adds_up_to_the_serial_loops_pixel", histories_add_up);
}

const SIZE: Size = Size::new(90, 70);
const SAMPLE_COUNTS: [u32; 5] = [1, 2, 4, 8, 16];

fn write_orders(target: Target) -> &'static [WriteOrder] {
    if target.processor == Processor::Cpu { &[WriteOrder::Owner] } else { WriteOrder::ALL }
}

fn color(rng: &mut Rng) -> [f32; 4] {
    [(); 4].map(|()| rng.f32())
}

fn colored(rng: &mut Rng, triangles: Vec<[Vec3; 3]>) -> Vec<([Vec3; 3], [f32; 4])> {
    triangles.into_iter().map(|triangle| (triangle, color(rng))).collect()
}

fn any_compare(rng: &mut Rng) -> Compare {
    use Compare::*;
    rng.pick(&[Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always, Always])
}

fn any_equation(rng: &mut Rng) -> BlendEquation {
    use {BlendFactor::*, BlendOperation::*};
    let plain = [Zero, One, Source, SourceAlpha, Destination, DestinationAlpha, Constant];
    let inverse = [OneMinusSource, OneMinusSourceAlpha, OneMinusDestination, OneMinusConstant];
    let factors =
        [&plain[..], &inverse, &[OneMinusDestinationAlpha, SourceAlphaSaturated]].concat();
    let operation = rng.pick(&[Add, Add, Subtract, ReverseSubtract, Min, Max]);
    BlendEquation { source: rng.pick(&factors), destination: rng.pick(&factors), operation }
}

fn any_face(rng: &mut Rng) -> StencilFace {
    use StencilOperation::*;
    let operations =
        [Keep, Zero, Replace, Invert, IncrementClamp, DecrementClamp, IncrementWrap, DecrementWrap];
    let [fail, depth_fail, pass] = [(); 3].map(|()| rng.pick(&operations));
    StencilFace { compare: any_compare(rng), fail, depth_fail, pass }
}

fn any_state(rng: &mut Rng) -> DrawState {
    let mut blend = Blend::new(any_equation(rng), any_equation(rng));
    blend.constant = color(rng);
    let mut stencil = Stencil::new(Compare::Always, rng.pick(&[0, 1, 255]), StencilOperation::Keep);
    (stencil.front, stencil.back) = (any_face(rng), any_face(rng));
    [stencil.read_mask, stencil.write_mask] = [(); 2].map(|()| rng.pick(&[255, 255, 0x81, 0x0e]));
    let mut state = DrawState::OPAQUE;
    state.blend = rng.pick(&[None, Some(Blend::OVER), Some(blend), Some(blend)]);
    state.stencil = rng.bool().then_some(stencil);
    (state.depth_compare, state.depth_write) = (any_compare(rng), rng.bool());
    state.color_write = [(); 4].map(|()| rng.u8(..6) != 0);
    state
}

/// Opaque, transparent and freely set draws in any order. Some repeat another's triangles, so
/// that depths tie, and some are mirrored or clipped.
fn any_frame(
    target: Target,
    rng: &mut Rng,
    largest: Size,
    draw_count: u32,
    triangles_each: u32,
) -> Painted {
    let size = rng.size(if target.is_emulated() {
        Size::new(largest.width / 2, largest.height / 2)
    } else {
        largest
    });
    let canvas = rng.canvas(size);
    let mut frame = Painted::new(target, &canvas);
    let mut triangles = Vec::new();
    for draw in 0..draw_count {
        if draw == 0 || rng.u8(..4) != 0 {
            triangles = scattered(rng, &canvas, triangles_each, 0.5..40.0);
            triangles.extend(scattered(rng, &canvas, 1, 100.0..1e5));
        }
        let (state, mirror) = ((rng.u8(..5) < 3).then(|| any_state(rng)), rng.u8(..4) == 0);
        let scale = if mirror { Vec3::new(-1.0, 1.0, 1.0) } else { Vec3::ONE };
        let placed = triangles.iter().map(|corners| corners.map(|at| at * scale)).collect();
        frame.add(colored(rng, placed), rng.bool(), state);
        frame.scene.instances[draw as usize].world_from_model = DAffine3::from_scale(scale.into());
    }
    let settings = &mut frame.settings;
    settings.outputs = vec![Output::Color, Output::Triangle, Output::Coverage, Output::Overdraw];
    (settings.background, settings.cull) = (color(rng), rng.cull());
    (settings.msaa, settings.transparency) = (rng.pick(&[1, 1, 2, 4]), rng.pick(Transparency::ALL));
    frame
}

fn any_states_mix(target: Target) -> Outcome {
    for_seeds(if target.is_emulated() { 3 } else { 24 }, |seed, rng| {
        let mut frame = any_frame(target, rng, SIZE, 12, 15);
        let orders = write_orders(target);
        frame.settings.write_order = orders[seed as usize % orders.len()];
        frame.settings.opacity = (seed % 8 == 5).then_some(0.3);
        frame.settings.outputs.extend((seed % 4 == 1).then_some(Output::Albedo));
        frame.check(&mut *target.open(seed)?).map(drop)
    })
}

fn histories_add_up() -> Outcome {
    for_seeds(12, |_, rng| {
        let (frame, mut backend) = (any_frame(Target::CPU, rng, SIZE, 12, 15), CpuBackend::new());
        let Painted { scene, camera, settings } = &frame;
        let (serial, size) = (oracle::draw_ordered(scene, camera, settings), settings.size);
        frame.draw(&mut backend)?;
        for _ in 0..30 {
            let pixel @ [x, y] = [rng.u32(..size.width), rng.u32(..size.height)];
            let (at, samples) =
                ((y * size.width + x) as usize, backend.history(camera, settings, pixel)?);
            let ends =
                samples.iter().map(|it| it.last().map_or(settings.background, |it| it.result));
            let sum = ends.map(glam::Vec4::from).reduce(|sum, end| sum + end).unwrap_or_default();
            let color = (sum * (1.0 / settings.msaa as f32)).to_array();
            ensure!(
                color == serial.color[4 * at..][..4],
                "{pixel:?} ends as {color:?}: {samples:?}"
            );
            let count = samples[0].iter().filter(|fragment| fragment.fate != Fate::Culled).count();
            ensure!(
                settings.msaa > 1 || count == serial.overdraw[at] as usize,
                "{pixel:?} has {count}"
            );
        }
        Ok(())
    })
}

/// A few frames that reach every ordered kernel. They leave out `lane-race`, which races on purpose.
pub fn frames_without_races(target: Target) -> Outcome {
    let mut rng = Rng::with_seed(0);
    for (write_order, msaa) in [(WriteOrder::Owner, 8), (WriteOrder::Ranked, 1)] {
        let mut frame = any_frame(target, &mut rng, SIZE, 12, 15);
        let last = frame.scene.instances.len() - 1;
        (frame.scene.instances[last].state, frame.scene.primitives[last].material) = (None, 1);
        (frame.settings.write_order, frame.settings.msaa) = (write_order, msaa);
        frame.settings.transparency = Transparency::Exact;
        frame.check(&mut *target.open(0)?)?;
    }
    draws_of_one_color(target)
}

/// With states, and with opaque draws alone, which may take another path.
fn every_sample_count(target: Target) -> Outcome {
    for_seeds(SAMPLE_COUNTS.len() as u64, |seed, rng| {
        let (mut backend, mut frame) = (target.open(seed)?, any_frame(target, rng, SIZE, 5, 10));
        frame.settings.msaa = SAMPLE_COUNTS[seed as usize % SAMPLE_COUNTS.len()];
        frame.settings.write_order = rng.pick(write_orders(target));
        frame.check(&mut *backend)?;
        frame.scene.instances.iter_mut().for_each(|instance| instance.state = None);
        frame.scene.primitives.iter_mut().for_each(|primitive| primitive.material = 0);
        frame.settings.outputs = vec![Output::Color];
        let serial = oracle::draw_ordered(&frame.scene, &frame.camera, &frame.settings).color;
        let image = frame.draw(&mut *backend)?.remove(0);
        let pairs = image.as_f32().ok_or("colour is not f32")?.iter().zip(serial);
        let error = pairs.map(|(found, wanted)| (found - wanted).abs()).max_by(f32::total_cmp);
        // Their samples may be summed in any order, which costs under 16 roundings.
        ensure!(error < Some(16.0 * f32::EPSILON), "opaque samples are off by {error:?}");
        Ok(())
    })
}

/// More draws than tiny queues take at once, so that samples are put aside and taken up again.
fn many_draws(target: Target) -> Outcome {
    for_seeds(2, |seed, rng| {
        let mut frame = any_frame(target, rng, Size::new(24, 20), 70, 1);
        frame.scene.instances[0].state = Some(DrawState::BLENDED);
        frame.settings.msaa = 1 << (seed % 2);
        frame.check(&mut *target.open(seed)?).map(drop)
    })
}

/// Without vertex colours there is nothing to shade, and CUDA takes a short cut.
fn draws_of_one_color(target: Target) -> Outcome {
    for_seeds(2, |seed, rng| {
        let mut frame = any_frame(target, rng, SIZE, 8, 20);
        let scene = &mut frame.scene;
        for (primitive, instance) in scene.primitives.iter_mut().zip(&mut scene.instances) {
            let mut material = scene.materials[primitive.material as usize].clone();
            material.base_color = color(rng);
            (primitive.colors, primitive.material) = (Vec::new(), scene.materials.len() as u32);
            scene.materials.push(material);
            instance.state = None;
        }
        (frame.settings.msaa, frame.settings.transparency) = (1, Transparency::Ordered);
        frame.settings.opacity = (seed % 2 == 1).then_some(0.3);
        frame.settings.outputs = vec![Output::Color];
        frame.check(&mut *target.open(seed)?).map(drop)
    })
}

/// With no state and one sample, CUDA has a stage that packs fragments across batches.
fn plainly_blended_draws(target: Target) -> Outcome {
    for_seeds(2, |seed, rng| {
        let mut frame = any_frame(target, rng, SIZE, 6, 60);
        frame.scene.instances.iter_mut().for_each(|instance| instance.state = None);
        let settings = &mut frame.settings;
        (settings.msaa, settings.transparency) = (1, Transparency::Ordered);
        (settings.outputs, settings.opacity) =
            (vec![Output::Color], (seed % 2 == 1).then_some(0.3));
        frame.check(&mut *target.open(seed)?).map(drop)
    })
}

/// Runs of 1 to 70 one-pixel triangles on a few pixels, so that up to all 32 lanes conflict.
fn whole_warps_hit_one_pixel(target: Target) -> Outcome {
    for_seeds(2, |seed, rng| {
        let canvas = Canvas::flat(Size::new(5, 3));
        let mut triangles = Vec::new();
        for run in [70, 1, 2, 31, 32, 33, 7, 64] {
            let (x, y) = (f64::from(rng.u8(..2)), f64::from(rng.u8(..2)));
            let outline = [[x, y], [x + 1.4, y], [x, y + 1.4]];
            triangles.extend((0..run).map(|_| canvas.triangle(outline, rng.uniform(1.0..9.0))));
        }
        let (mut backend, mut frame) = (target.open(seed)?, Painted::new(target, &canvas));
        // A high alpha would hide a mistake in the early layers.
        let faint = |(corners, [r, g, b, a]): (_, [f32; 4])| (corners, [r, g, b, 0.05 * a]);
        frame.add(colored(rng, triangles).into_iter().map(faint), true, Some(DrawState::BLENDED));
        for &write_order in write_orders(target) {
            (frame.settings.write_order, frame.settings.msaa) =
                (write_order, 1 + 3 * seed as u32 % 6);
            frame.check(&mut *backend)?;
        }
        Ok(())
    })
}

/// Each lies over the next at one end, so no order of whole triangles is right.
fn three_triangles_interlock(target: Target) -> Outcome {
    let canvas = Canvas::flat(Size::new(48, 48));
    let corners = [[8.5, 8.5], [40.5, 8.5], [24.5, 40.5]].map(DVec2::from);
    let bars = [0, 1, 2].map(|index| {
        let (near, far) = (corners[index], corners[(index + 1) % 3]);
        let (along, across) = (far - near, (far - near).perp() * 0.2);
        let [left, right] =
            [across, -across].map(|side| canvas.point(near - 0.2 * along + side, 1.0));
        let mut color = [0.0, 0.0, 0.0, 0.5];
        color[index] = 1.0;
        ([left, right, canvas.point(far + 0.5 * along, 5.0)], color)
    });
    let mut backend = target.open(0)?;
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let mut frame = Painted::new(target, &canvas);
        frame.add(order.map(|index| bars[index]), true, None);
        let image = frame.check(&mut *backend)?.remove(0);
        for (front, at) in corners.iter().enumerate() {
            let mut expected = [0.0, 0.0, 0.0, 0.75];
            (expected[front], expected[(front + 2) % 3]) = (0.5, 0.25);
            let pixels = image.as_f32().ok_or("colour is not f32")?.as_chunks::<4>().0;
            let found = pixels[at.y as usize * 48 + at.x as usize];
            ensure!(found == expected, "in the order {order:?}, {at} is {found:?}");
        }
    }
    Ok(())
}

/// Shuffled, with many at equal depths, and cut by an opaque triangle.
fn a_thousand_layers(target: Target) -> Outcome {
    for_seeds(2, |seed, rng| {
        let canvas =
            Canvas::flat(if target.is_emulated() { Size::new(3, 2) } else { Size::new(21, 9) });
        let layer = |_| {
            let distance = 1.0 + f64::from(rng.u16(..700)) / 64.0;
            let outline = [[-1.0, -1.0], [99.0, -1.0], [-1.0, 99.0]];
            (canvas.triangle(outline, distance), [rng.f32(), rng.f32(), rng.f32(), 0.004])
        };
        let mut frame = Painted::new(target, &canvas);
        frame.add((0..1000).map(layer), true, None);
        frame.add(
            [(canvas.triangle([[0.0, 0.0], [2.3, 0.0], [0.0, 2.1]], 6.0), [1.0; 4])],
            false,
            None,
        );
        frame.settings.msaa = 1 << (seed % 2);
        frame.check(&mut *target.open(seed)?).map(drop)
    })
}

/// Tilted layers cross, so each pixel has an order of its own. Some seeds sort them beforehand.
fn deep_layers_take_one_walk(target: Target) -> Outcome {
    for_seeds(4, |seed, rng| {
        let (columns, rows) = if target.is_emulated() { (3, 1) } else { (20, 9) };
        let canvas = Canvas::flat(Size::new(8 * columns, 8 * rows));
        let count = [33, 150, 70, 70][seed as usize % 4];
        let layer = |index: u32| {
            let corners = [[-1.0, -1.0], [999.0, -1.0], [-1.0, 999.0]].map(|pixel| {
                let distance = match seed % 4 {
                    2 => 2.0 + f64::from(index) / 16.0,
                    3 => 9.0 - f64::from(index) / 16.0,
                    _ if pixel == [-1.0, -1.0] => rng.uniform(5.0..5.1),
                    _ => rng.uniform(1.0..9.0),
                };
                canvas.point(pixel.into(), distance)
            });
            (corners, [rng.f32(), rng.f32(), rng.f32(), 0.02])
        };
        let (mut frame, mut backend) = (Painted::new(target, &canvas), target.open(seed)?);
        frame.add((0..count).map(layer), true, None);
        frame.check(&mut *backend)?;
        let stats = backend.profile(&[frame.camera], &frame.settings)?;
        // Each half of a tile walks its list.
        let once = ("tile_pairs_tested", u64::from(2 * columns * rows * count));
        ensure!(stats.counters.contains(&once), "not {once:?}, but {:?}", stats.counters);
        let allocations = backend.draw(&[frame.camera], &frame.settings)?.allocations;
        ensure!(allocations == 0, "a steady frame made {allocations} allocations");
        Ok(())
    })
}

/// The example in `docs/reference/ordered-output.md`, with the result written out.
fn a_stencil_cuts_a_window(target: Target) -> Outcome {
    let canvas = Canvas::flat(Size::new(4, 1));
    let (mut mark, mut inside) = (DrawState::OPAQUE, DrawState::OPAQUE);
    (mark.color_write, mark.depth_write) = ([false; 4], false);
    mark.stencil = Some(Stencil::new(Compare::Always, 1, StencilOperation::Replace));
    inside.stencil = Some(Stencil::new(Compare::Equal, 1, StencilOperation::Keep));
    let from = |x: f64, distance| canvas.triangle([[x, -9.0], [x + 40.0, 0.5], [x, 9.0]], distance);
    let [red, green, blue] = [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]];
    let mut frame = Painted::new(target, &canvas);
    frame.add([(from(2.0, 1.0), red)], false, Some(mark));
    frame.add([(from(0.0, 3.0), green)], false, Some(inside));
    frame.add([(from(1.0, 5.0), blue)], false, None);
    let image = frame.draw(&mut *target.open(0)?)?.remove(0);
    ensure!(image.as_f32() == Some([[0.0; 4], blue, green, green].as_flattened()), "{image:?}");
    Ok(())
}

fn views_of_a_batch_stay_apart(target: Target) -> Outcome {
    for_seeds(2, |seed, rng| {
        let (mut backend, mut frame) = (target.open(seed)?, any_frame(target, rng, SIZE, 5, 10));
        let mut cameras = [frame.camera; 3];
        let mut alone = Vec::new();
        for (view, camera) in cameras.iter_mut().enumerate() {
            camera.view_from_world.translation += DVec3::X * 0.3 * view as f64;
            frame.camera = *camera;
            alone.push(frame.check(&mut *backend)?);
        }
        backend.draw(&cameras, &frame.settings)?;
        for (view, images) in alone.iter().enumerate() {
            for (&output, image) in frame.settings.outputs.iter().zip(images) {
                must_match(&backend.read(output, view)?, image)?;
            }
        }
        Ok(())
    })
}

fn small_batches() -> Outcome {
    for_seeds(3, |_, rng| {
        any_frame(Target::CPU, rng, SIZE, 50, 4)
            .check(&mut CpuBackend::with_batch_bytes(1))
            .map(drop)
    })
}
