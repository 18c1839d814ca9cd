//! Ids, depth and coverage.

use glam::{DAffine3, DVec2, DVec3, Vec3};
use rastrum_core::{Backend, Error, Output, Primitive, Scene, Size, Topology};
use rastrum_tests::cases::{Family, Scale};
use rastrum_tests::{Canvas, Case, Outcome, Suite, Target, ensure, meshes};

use super::{ALLOWED_PER_MILLION, Pair, TARGETS, hardware, settings};

const SCALE: Scale = Scale { size: Size::new(500, 400), triangles: 600, seeds: 1 };

pub fn register(suite: &mut Suite) {
    for name in [
        "corners_on_samples",
        "dense_mesh",
        "many_instances",
        "many_primitives",
        "off_centre_lens",
        "view_batch",
    ] {
        suite.test_on(TARGETS, name, move |target| {
            ids_agree(target, Family::named(name).case(1, SCALE))
        });
    }
    suite.test_on(TARGETS, "mirrored_instances_far_from_the_origin", mirrored_and_far);
    suite.test_on(TARGETS, "the_earlier_instance_keeps_a_tie", ties);
    suite.test_on(TARGETS, "coverage_and_overdraw", counts);
    suite.test_on(TARGETS, "points_and_lines", points_and_lines);
    suite.test_on(TARGETS, "conservative_or_refused", conservative);
    suite.test("instances_share_a_call_and_frames_reuse_memory", instancing);
}

fn ids_agree(target: Target, case: Case) -> Outcome {
    let outputs = [Output::Triangle, Output::Instance, Output::Material];
    let mut settings = settings(case.size, &outputs);
    settings.cull = case.cull;
    let mut pair = Pair::new(target, case.scene)?;
    pair.draw(&case.cameras, &settings)?;
    for view in 0..case.cameras.len() {
        outputs
            .iter()
            .try_for_each(|&output| pair.must_agree(output, view, 0.0, ALLOWED_PER_MILLION))?;
    }
    Ok(())
}

/// Only matrices composed in f64 survive this distance. The family's flattened instance is left
/// out: its faces coincide, so rounding alone picks their ids.
fn mirrored_and_far(target: Target) -> Outcome {
    let mut case = Family::named("mirrored_instances").case(1, SCALE);
    let shift = DAffine3::from_translation(DVec3::splat(1e7));
    case.cameras[0].view_from_world *= shift.inverse();
    case.scene_mut().instances.retain_mut(|instance| {
        instance.world_from_model = shift * instance.world_from_model;
        instance.world_from_model.matrix3.determinant() != 0.0
    });
    ids_agree(target, case)
}

/// `copies` instances of one triangle, all in one place.
fn stack(canvas: Canvas, copies: usize) -> Scene {
    let triangle = canvas.triangle([[3.25, 2.0], [9.5, 29.75], [30.0, 12.5]], 5.0);
    let mut scene = Scene::from_primitive(meshes::soup([triangle]));
    scene.instances = vec![scene.instances[0].clone(); copies];
    scene
}

fn canvas() -> Canvas {
    Canvas::flat(Size::new(32, 32))
}

fn ties(target: Target) -> Outcome {
    let mut pair = Pair::new(target, stack(canvas(), 3))?;
    pair.draw(&[canvas().camera], &settings(canvas().size, &[Output::Instance, Output::Depth]))?;
    pair.must_agree(Output::Instance, 0, 0.0, 0)?;
    pair.must_agree(Output::Depth, 0, 1e-5, 0)
}

fn counts(target: Target) -> Outcome {
    let mut pair = Pair::new(target, stack(canvas(), 3))?;
    let mut settings = settings(canvas().size, &[Output::Coverage, Output::Overdraw]);
    for msaa in [vec![1], pair.sample_counts(canvas().camera)].concat() {
        settings.msaa = msaa;
        pair.draw(&[canvas().camera; 2], &settings)?;
        let agree = |&output| pair.must_agree(output, 1, 0.0, 0);
        settings
            .outputs
            .iter()
            .try_for_each(agree)
            .map_err(|stop| stop.within(format!("msaa {msaa}")))?;
    }
    Ok(())
}

/// Each adapter has its own rule for lines, so their pixels need only have a neighbour in common.
fn points_and_lines(target: Target) -> Outcome {
    let place = |pixel: [f64; 2]| -> Vec3 { canvas().point(DVec2::from(pixel), 4.0) };
    let positions =
        [[-4.0, 3.3], [40.0, 17.6], [20.2, -3.0], [9.1, 37.0], [5.3, 7.8], [21.6, 30.1]];
    for (topology, count) in [(Topology::Lines, 4), (Topology::Points, 6)] {
        let mut primitive =
            Primitive::triangles(positions.map(place).to_vec(), (0..count).collect());
        primitive.topology = topology;
        let mut pair = Pair::new(target, Scene::from_primitive(primitive))?;
        pair.draw(&[canvas().camera], &settings(canvas().size, &[Output::Triangle]))?;
        let pictures = pair.read(Output::Triangle, 0)?;
        let [a, b] =
            pictures.each_ref().map(|picture| picture.image().as_u32().unwrap_or_default());
        let reach = usize::from(topology == Topology::Lines);
        ensure!(a.iter().any(|&id| id > 0), "no {topology:?} were drawn");
        ensure!(lies_near(a, b, reach) && lies_near(b, a, reach), "the {topology:?} are apart");
    }
    Ok(())
}

/// Whether each id of `a` is in `b` too, at most `reach` pixels away.
fn lies_near(a: &[u32], b: &[u32], reach: usize) -> bool {
    let width = canvas().size.width as usize;
    let is_near = |i: usize, j: usize| {
        (i % width).abs_diff(j % width).max((i / width).abs_diff(j / width)) <= reach
    };
    (0..a.len()).all(|i| a[i] == 0 || (0..b.len()).any(|j| b[j] == a[i] && is_near(i, j)))
}

/// Hardware may also cover a pixel that a triangle only touches or narrowly misses.
fn conservative(target: Target) -> Outcome {
    let triangle = canvas().triangle([[3.3, 2.4], [3.6, 29.7], [30.4, 29.4]], 5.0);
    let mut pair = Pair::new(target, Scene::from_primitive(meshes::soup([triangle])))?;
    let mut settings = settings(canvas().size, &[Output::Triangle]);
    settings.conservative = true;
    if let Err(Error::Unsupported { what, .. }) = pair.hardware.draw(&[canvas().camera], &settings)
    {
        ensure!(what.contains("conservative"), "the refusal names {what}");
        return Ok(());
    }
    pair.draw(&[canvas().camera], &settings)?;
    pair.must_agree(Output::Triangle, 0, 0.0, 2000)
}

fn instancing() -> Outcome {
    let mut hardware = hardware()?;
    hardware.set_scene(stack(canvas(), 50).into())?;
    let (cameras, settings) = ([canvas().camera; 3], settings(canvas().size, &[Output::Triangle]));
    let first = hardware.profile(&cameras, &settings)?;
    let second = hardware.profile(&cameras, &settings)?;
    ensure!(second.counters == [("draw_calls", 3)], "{:?}", second.counters);
    ensure!(first.allocations > 0 && second.allocations == 0, "{first:?}, then {second:?}");
    ensure!(second.ms > 0.0 && second.stages[0].name == "ids", "{second:?}");
    Ok(())
}
