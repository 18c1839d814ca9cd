//! Culling what is hidden changes no pixel, and does cull.

use std::sync::Arc;

use fastrand::Rng;
use glam::{DAffine3, DVec2, DVec3, Vec3};
use rastrum_core::inspect::Fate;
use rastrum_core::{
    AlphaMode, Backend, Cull, Instance, Material, Output, Sampler, Scene, Settings, Shading, Size,
};
use rastrum_cuda::Occlusion;
use rastrum_gpu::MemoryLimits;
use rastrum_tests::cases::{Family, HIDING_FAMILIES, Scale};
use rastrum_tests::{
    Canvas, Case, Dice, Outcome, Processor, Suite, Target, View, ensure, for_seeds, meshes,
    must_match, oracle,
};

pub fn register(suite: &mut Suite) {
    let all = || [Target::CPU].into_iter().chain(Target::IN_ROUNDS);
    let tiny = Target::IN_ROUNDS.map(|target| Target { tiny_queues: true, ..target });
    for family in HIDING_FAMILIES {
        suite.test_on(all(), family.name, |target| equals_the_oracle(family, target));
    }
    suite.test_on(tiny, "sanitizer::in_parts", in_parts);
    suite.test_on(all(), "masks_and_samples", masks_and_samples);
    suite.test_on(all(), "boxes_follow_moves", boxes_follow_moves);
    suite.test_on(all(), "each_triangle_has_its_fate", each_triangle_has_its_fate);
    suite.test_on(Target::IN_ROUNDS, "a_hidden_instance_costs_one_test", one_test_for_an_instance);
    suite.test_on(Target::IN_ROUNDS, "a_dense_mesh_hides_its_far_side", far_side);
    suite.test_on(Target::IN_ROUNDS, "under_a_memory_limit", under_a_memory_limit);
}

/// One of a profiled frame's counters.
pub fn count(
    backend: &mut dyn Backend,
    case: &Case,
    settings: &Settings,
    name: &str,
) -> Outcome<u64> {
    let counters = backend.profile(&case.cameras, settings)?.counters;
    Ok(counters.iter().find(|counter| counter.0 == name).ok_or("there is no such counter")?.1)
}

fn equals_the_oracle(family: &Family, target: Target) -> Outcome {
    let (scale, mut hidden) = (Scale::of(target), 0);
    for_seeds(scale.seeds + 1, |seed, _| {
        let occlusion = Occlusion::Rounds(2 + seed as u32 % 5);
        let (mut backend, case) =
            (Target { occlusion, ..target }.open(seed)?, family.case(seed, scale));
        case.check(&case.draw(&mut *backend, target)?)?;
        hidden += count(&mut *backend, &case, &case.settings(target), "clusters_hidden")?;
        Ok(())
    })?;
    ensure!(hidden >= 20, "only {hidden} clusters were hidden, which proves little");
    Ok(())
}

/// Every queue fills, and a view's groups are split among parts in the middle of an instance.
fn in_parts(target: Target) -> Outcome {
    for_seeds(2, |seed, _| {
        let scale = Scale { size: Size::new(90, 90), ..Scale::SMALL };
        let case = Family::named(["through_a_wall", "ties_with_a_wall"][seed as usize % 2])
            .case(seed, scale);
        let mut backend = target.open(seed)?;
        case.check(&case.draw(&mut *backend, target)?)?;
        let hidden = count(&mut *backend, &case, &case.settings(target), "clusters_hidden")?;
        ensure!(hidden > 0, "nothing was hidden");
        Ok(())
    })
}

/// Against `tiled`, which draws in order and looks for nothing hidden.
fn masks_and_samples(target: Target) -> Outcome {
    let on_gpu = target.processor == Processor::Gpu;
    let reference = if on_gpu { Target::GPU[0] } else { Target::EMULATED[0] };
    let scale = if on_gpu {
        Scale::of(target)
    } else {
        Scale { size: Size::new(100, 100), ..Scale::SMALL }
    };
    for_seeds(3, |seed, rng| {
        let name = ["thin_slats", "pinholes", "ties_with_a_wall"][seed as usize % 3];
        let mut case = Family::named(name).case(seed, scale);
        mask_at_random(case.scene_mut(), rng);
        let draw = |target: Target| -> Outcome<Vec<_>> {
            let (mut backend, mut settings) = (target.open(seed)?, case.settings(target));
            (settings.msaa, settings.shading, settings.sampler) =
                (4, Shading::Unlit, Sampler::Exact);
            // The CPU's interpolation rounds in its own way.
            settings.outputs.extend((target.processor != Processor::Cpu).then_some(Output::Color));
            backend.set_scene(case.scene.clone())?;
            ensure!(
                target == reference
                    || count(&mut *backend, &case, &settings, "clusters_hidden")? > 0,
                "nothing was hidden"
            );
            backend.draw(&case.cameras, &settings)?;
            settings.outputs.iter().map(|&output| Ok(backend.read(output, 0)?)).collect()
        };
        let (found, expected) = (draw(target)?, draw(reference)?);
        found.iter().zip(&expected).try_for_each(|(found, expected)| must_match(found, expected))
    })
}

/// Gives each triangle a colour of its own, and cuts a few of them out by a mask.
fn mask_at_random(scene: &mut Scene, rng: &mut Rng) {
    let mut material = Material::default();
    (material.base_color, material.alpha_mode) = ([1.0; 4], AlphaMode::Mask { cutoff: 0.5 });
    scene.materials = vec![material];
    for primitive in &mut scene.primitives {
        let corners = primitive.indices.as_chunks().0.iter();
        *primitive = meshes::soup(corners.map(|it| it.map(|at| primitive.positions[at as usize])));
        let color = |_| [[rng.f32(), rng.f32(), rng.f32(), f32::from(rng.u32(..40) > 0)]; 3];
        primitive.colors = (0..primitive.element_count()).flat_map(color).collect();
    }
}

/// A wall, which is instance 0, with `count` dense balls behind it, and one more ball out of view.
fn walled(count: u32) -> (Canvas, Case) {
    let canvas = Canvas::flat(Size::new(48, 30));
    let wall = |at: DVec2| canvas.point(at * (canvas.extent() + 2.0) - 1.0, 1.0);
    let mut case = canvas.case(meshes::sheet([8, 8], wall));
    let (scene, rng) = (case.scene_mut(), &mut Rng::with_seed(0));
    scene.primitives.push(meshes::ball(20));
    let pixels = (0..count).map(|_| canvas.extent() * (0.5 + 0.3 * rng.in_square()));
    for pixel in pixels.chain([DVec2::splat(-50.0)]) {
        let pose = DAffine3::from_translation(canvas.point(pixel, 8.0).into());
        scene.instances.push(Instance::new(1..2, pose * DAffine3::from_scale(DVec3::splat(3.0))));
    }
    (canvas, case)
}

/// Boxes that stayed where they were would hide the balls when they come through the wall.
fn boxes_follow_moves(target: Target) -> Outcome {
    let (mut backend, (_, mut case)) = (target.open(0)?, walled(5));
    let settings = case.settings(target);
    backend.set_scene(case.scene.clone())?;
    for (step, shift) in [0.0, 1.6, -1.6, 1.6, -1.6].into_iter().enumerate() {
        let scene = Arc::make_mut(&mut case.scene);
        if step < 3 {
            let positions = &mut scene.primitives[1].positions;
            positions.iter_mut().for_each(|position| *position += shift * Vec3::Z);
            backend.set_vertices(1, positions, None)?;
        } else {
            scene.instances[4].world_from_model.translation.z += 3.0 * f64::from(shift);
            backend.set_poses(4, &[scene.instances[4].world_from_model])?;
        }
        let views = View::draw(&mut *backend, &case.cameras, &settings)?;
        case.check(&views).map_err(|stop| stop.within(format!("step {step}")))?;
        let shows_a_ball = views[0].ids.iter().any(|&id| id > 128);
        ensure!(shows_a_ball == (shift > 0.0), "step {step} does not test what it should");
        let hidden = count(&mut *backend, &case, &settings, "clusters_hidden")?;
        ensure!(shows_a_ball || hidden > 0, "nothing is hidden in step {step}");
    }
    Ok(())
}

fn each_triangle_has_its_fate(target: Target) -> Outcome {
    let (mut backend, (canvas, case)) = (target.open(0)?, walled(5));
    backend.set_scene(case.scene.clone())?;
    let inspector = backend.inspector().ok_or("there is no inspector")?;
    let culling = inspector.culling(&canvas.camera, &case.settings(target))?;
    let last = case.scene.triangle_count() as u32;
    let ball = case.scene.primitives[1].element_count() as u32;
    ensure!((1..=128).all(|id| culling.fate_of(id) == Fate::Drawn), "the wall is not drawn");
    let hidden = (129..=last - ball).filter(|&id| culling.fate_of(id) == Fate::Hidden).count();
    // The CPU's first round must have more triangles than the wall has.
    ensure!(hidden >= 4 * ball as usize, "only {hidden} triangles are hidden");
    let is_outside = (last - ball + 1..=last).all(|id| culling.fate_of(id) == Fate::Outside);
    ensure!(is_outside, "the last ball is not outside");

    let case = Family::named("pinholes").case(0, Scale::SMALL);
    backend.set_scene(case.scene.clone())?;
    let inspector = backend.inspector().ok_or("there is no inspector")?;
    let culling = inspector.culling(&case.cameras[0], &case.settings(target))?;
    let shown = oracle::draw(&case.scene, &case.cameras[0], case.size, case.cull).visible_ids();
    ensure!(shown.iter().all(|&id| culling.fate_of(id) == Fate::Drawn), "a dropped triangle shows");
    for (fate, name) in [(Fate::Hidden, "clusters_hidden"), (Fate::Outside, "clusters_outside")] {
        let counted = count(&mut *backend, &case, &case.settings(target), name)?;
        ensure!(culling.count(fate) as u64 == counted, "the frame counts {counted} {name}");
    }
    Ok(())
}

fn one_test_for_an_instance(target: Target) -> Outcome {
    let tests = |balls| {
        let (mut backend, (_, mut case)) = (target.open(0)?, walled(balls));
        // A first round has a share of the clusters, whatever it hides.
        let wall = case.scene.primitives[0].clone();
        (0..30).for_each(|_| meshes::append(&mut case.scene_mut().primitives[0], &wall));
        backend.set_scene(case.scene.clone())?;
        count(&mut *backend, &case, &case.settings(target), "boxes_tested")
    };
    let (few, many) = (tests(5)?, tests(25)?);
    ensure!(many == few + 20, "5 balls take {few} tests, and 25 take {many}");
    Ok(())
}

/// The ball is one node, so only its normals can give it a second round.
fn far_side(target: Target) -> Outcome {
    let canvas = Canvas::flat(Size::new(16, 16));
    let mut case = Case { cull: Cull::Back, ..canvas.case(meshes::ball(64)) };
    for mirror in [1.0, -1.0] {
        let scale = DAffine3::from_scale(DVec3::new(6.0 * mirror, 6.0, 6.0));
        case.scene_mut().instances[0].world_from_model =
            DAffine3::from_translation(-8.0 * DVec3::Z) * scale;
        let (mut backend, settings) = (target.open(0)?, case.settings(target));
        case.check(&case.draw(&mut *backend, target)?)?;
        let hidden = count(&mut *backend, &case, &settings, "clusters_hidden")?;
        let drawn = count(&mut *backend, &case, &settings, "clusters_drawn")?;
        ensure!(3 * hidden > drawn, "{hidden} clusters are hidden and {drawn} drawn");
    }
    Ok(())
}

fn under_a_memory_limit(target: Target) -> Outcome {
    let case =
        Family::named("through_a_wall").case(1, Scale { size: Size::new(90, 90), ..Scale::SMALL });
    let (mut backend, settings) = (target.open_cuda(0)?, case.settings(target));
    backend.set_scene(case.scene.clone())?;
    let limit = backend.draw(&case.cameras, &settings)?.memory_bytes / 2;
    backend.set_memory_limits(MemoryLimits { device: Some(limit), host: None });
    let used = backend.draw(&case.cameras, &settings)?.memory_bytes;
    ensure!(used <= limit, "{used} bytes are over the limit of {limit}");
    case.check(&View::draw(&mut backend, &case.cameras, &settings)?)
}
