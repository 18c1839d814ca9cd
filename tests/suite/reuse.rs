//! One back end over many frames: nothing carries over, and a steady frame allocates nothing.

use std::sync::Arc;

use glam::DAffine3;
use rastrum_core::{Instance, Output, Pipeline, Primitive, Scene, SceneObject, Shading, Size};
use rastrum_tests::cases::{FAMILIES, Family, Scale};
use rastrum_tests::{Case, Dice, Outcome, Suite, Target, View, ensure, for_seeds};

pub fn register(suite: &mut Suite) {
    let with_tiny_queues = Target::all_with_tiny_queues;
    suite.test_on(with_tiny_queues(), "scenes_may_change", scenes_may_change);
    suite.test_on(with_tiny_queues(), "settings_and_cameras_may_change", settings_may_change);
    // Not with tiny queues: trading cameras moves work between their parts, which rightly regrow.
    suite.test_on(
        Target::all().chain(Target::INDEXED),
        "a_steady_frame_allocates_nothing",
        steady_frame,
    );
    suite.test_on(
        Target::all().chain(Target::INDEXED),
        "an_empty_scene_is_all_background",
        empty_scenes,
    );
    suite.test_on(
        Target::all().chain(Target::INDEXED),
        "a_profiled_frame_is_the_same_frame",
        profiled_frame,
    );
    suite.test_on(Target::all(), "instance_and_material_follow_the_triangle", owner_outputs);
    suite.test_on(Target::all(), "a_refused_call_leaves_it_usable", refused_calls);
    suite.test_on(Target::cuda(), "tiny_queues_fill_up_and_grow", tiny_queues_grow);
    suite.test_on(Target::GPU, "a_gpu_may_open_while_another_thread_draws", open_while_drawing);
}

fn small_case(family: &str) -> Case {
    Family::named(family).case(0, Scale::SMALL)
}

fn scenes_may_change(target: Target) -> Outcome {
    for_seeds(1, |seed, rng| {
        let mut backend = target.open(seed)?;
        for _ in 0..if target.is_emulated() { 6 } else { 40 } {
            let family = rng.pick(FAMILIES);
            let case = family.case(rng.u64(..), Scale::SMALL);
            case.check(&case.draw(&mut *backend, target)?).map_err(|s| s.within(family.name))?;
        }
        Ok(())
    })
}

/// Each frame differs from the last in one thing, which a stale table or graph would miss.
fn settings_may_change(target: Target) -> Outcome {
    for_seeds(1, |seed, rng| {
        let (mut backend, mut target) = (target.open(seed)?, target);
        let mut case = Family::named("view_batch").case(seed, Scale::SMALL);
        case.cameras.truncate(2);
        backend.set_scene(Arc::clone(&case.scene))?;
        for frame in 0..if target.is_emulated() { 12 } else { 60 } {
            let camera = rng.canvas(case.size).camera;
            match frame % 6 {
                0 => case.cameras[0] = camera,
                1 => case.size = rng.size(Size::new(120, 120)),
                2 => case.size = Size::new(case.size.height, case.size.width),
                3 => case.cameras.resize(rng.usize(1..5), camera),
                4 => case.cull = rng.cull(),
                _ => target.pipeline = rng.pick(Pipeline::ALL),
            }
            let views = View::draw(&mut *backend, &case.cameras, &case.settings(target))?;
            case.check(&views).map_err(|stop| stop.within(format_args!("frame {frame}")))?;
        }
        Ok(())
    })
}

fn steady_frame(target: Target) -> Outcome {
    let (case, mut backend) = (small_case("view_batch"), target.open(0)?);
    let (mut cameras, settings) = (case.cameras.clone(), case.settings(target));
    backend.set_scene(case.scene)?;
    let first = backend.draw(&cameras, &settings)?;
    ensure!(first.memory_bytes > 0, "the first frame holds no memory");
    for _ in 0..3 {
        cameras.rotate_left(1);
        let next = backend.draw(&cameras, &settings)?;
        assert_eq!(next.allocations, 0);
    }
    Ok(())
}

fn empty_scenes(target: Target) -> Outcome {
    let (full, mut backend) = (small_case("mixed_triangles"), target.open(0)?);
    let mut unplaced = Scene::clone(&full.scene);
    unplaced.instances.clear();
    let mut hollow = unplaced.clone();
    hollow.instances.push(Instance::new(1..1, DAffine3::IDENTITY));
    let mut out_of_sight = Scene::clone(&full.scene);
    out_of_sight.instances[0].world_from_model.translation.x = 1e9;
    let no_triangles = Scene::from_primitive(Primitive::default());
    for scene in [Scene::default(), unplaced, hollow, out_of_sight, no_triangles] {
        let empty = Case { scene: Arc::new(scene), ..full.clone() };
        empty.draw(&mut *backend, target)?[0].must_equal(&View::background(full.size))?;
        for msaa in [1, 4] {
            let mut lit = empty.settings(target);
            (lit.outputs, lit.shading, lit.msaa) = (vec![Output::Color], Shading::Pbr, msaa);
            lit.materials = true;
            backend.draw(&empty.cameras, &lit)?;
            let image = backend.read(Output::Color, 0)?;
            let is_clear =
                image.as_f32().is_some_and(|all| all.chunks(4).all(|it| it == lit.background));
            ensure!(is_clear, "an empty scene has colour, with {msaa} samples");
        }
        full.check(&full.draw(&mut *backend, target)?)?;
    }
    Ok(())
}

fn profiled_frame(target: Target) -> Outcome {
    let (case, mut backend) = (small_case("floor_to_the_horizon"), target.open(0)?);
    backend.set_scene(Arc::clone(&case.scene))?;
    let stats = backend.profile(&case.cameras, &case.settings(target))?;
    ensure!(!stats.stages.is_empty(), "the profile has no stages");
    case.check(&[View::read(&mut *backend, 0)?])
}

fn owner_outputs(target: Target) -> Outcome {
    let (case, mut backend) = (small_case("many_primitives"), target.open(0)?);
    let (mut scene, object_ids) = (Scene::clone(&case.scene), [7, u32::MAX, 7]);
    scene.objects = object_ids.map(|id| SceneObject::new("", id)).into();
    (0..).zip(&mut scene.instances).for_each(|(index, placed)| placed.object = index % 3);
    let mut owners = vec![[0; 4]];
    for (instance, placed) in (1..).zip(&scene.instances) {
        for primitive in placed.primitives.clone().map(|at| &case.scene.primitives[at as usize]) {
            let owner = [instance, primitive.material + 1, object_ids[placed.object as usize], 1];
            owners.extend(vec![owner; primitive.element_count()]);
        }
    }
    let mut settings = case.settings(target);
    let outputs = [Output::Instance, Output::Material, Output::Object, Output::Mask];
    settings.outputs.extend(outputs);
    backend.set_scene(Arc::new(scene))?;
    let views = View::draw(&mut *backend, &case.cameras, &settings)?;
    for (column, output) in outputs.into_iter().enumerate() {
        let expected: Vec<_> = views[0].ids.iter().map(|&id| owners[id as usize][column]).collect();
        ensure!(backend.read(output, 0)?.as_u32() == Some(&expected), "the {output} ids are wrong");
    }
    case.check(&views)
}

fn refused_calls(target: Target) -> Outcome {
    let (case, mut backend) = (small_case("medium_triangles"), target.open(0)?);
    let settings = case.settings(target);
    ensure!(backend.read(Output::Triangle, 0).is_err(), "a frame is read before any is drawn");
    case.draw(&mut *backend, target)?;
    ensure!(backend.read(Output::Triangle, 1).is_err(), "a view past the last is read");
    ensure!(backend.read(Output::Normal, 0).is_err(), "an output that was not asked for is read");
    ensure!(backend.draw(&[], &settings).is_err(), "a frame is drawn with no camera");
    for size in [Size::new(0, 8), Size::new(8, 16385)] {
        ensure!(backend.draw(&case.cameras, &target.settings(size)).is_err(), "{size} is drawn");
    }
    let mut broken = Scene::clone(&case.scene);
    broken.primitives[0].indices[0] = u32::MAX;
    ensure!(backend.set_scene(Arc::new(broken)).is_err(), "an index out of range is accepted");
    case.check(&View::draw(&mut *backend, &case.cameras, &settings)?)
}

/// Shows that the `-tiny` targets test what they claim to.
fn tiny_queues_grow(target: Target) -> Outcome {
    let target = Target { tiny_queues: true, ..target };
    let (mut case, mut backend) = (small_case("large_triangles"), target.open(0)?);
    let (facing, settings) = (case.cameras.clone(), case.settings(target));
    case.cameras[0].view_from_world.translation.z += 1e6;
    backend.set_scene(Arc::clone(&case.scene))?;
    backend.draw(&case.cameras, &settings)?;
    assert_eq!(backend.draw(&case.cameras, &settings)?.allocations, 0);
    ensure!(backend.draw(&facing, &settings)?.allocations > 0, "no queue grew");
    Ok(())
}

/// Each frame has a new size, and so records a new graph.
fn open_while_drawing(target: Target) -> Outcome {
    let (case, mut backend) = (small_case("mixed_triangles"), target.open(0)?);
    let mut settings = case.settings(target);
    backend.set_scene(Arc::clone(&case.scene))?;
    std::thread::scope(|scope| {
        let opener = scope.spawn(|| (0..300).try_for_each(|_| rastrum_gpu::Gpu::open(0).map(drop)));
        while !opener.is_finished() {
            settings.size.width = settings.size.width % 64 + 1;
            backend.draw(&case.cameras, &settings)?;
        }
        Ok(opener.join().expect("opening does not panic")?)
    })
}
