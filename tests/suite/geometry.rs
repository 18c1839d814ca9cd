//! What the device derives from a mesh: clusters, when it builds them, and normals.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use glam::{UVec2, Vec3};
use rastrum_core::inspect::Aspect;
use rastrum_core::{Backend, FrameStats, Output, Primitive, Scene, Size, SourceFile, Stage};
use rastrum_cuda::{Capacities, Clustering, CudaBackend, Source};
use rastrum_gpu::{DryDevice, MemoryLimits};
use rastrum_tests::{Canvas, Case, Dice, Outcome, Suite, Target, View, ensure, meshes, must_match};

const HYBRID: [Target; 2] = [Target::EMULATED[1], Target::GPU[1]];

pub fn register(suite: &mut Suite) {
    suite.test_on(HYBRID, "clusters_are_compact_in_any_order", compact_clusters);
    suite.test_on(HYBRID, "clusters_are_the_same_in_every_run", repeatable_clusters);
    suite.test_on(HYBRID, "sanitizer::awkward_meshes_keep_every_triangle", awkward_meshes);
    suite.test_on(HYBRID, "a_dense_mesh_takes_at_most_14_bytes_a_triangle", small_records);
    suite.test_on(HYBRID, "a_mesh_that_is_drawn_often_is_expanded", expanded_records);
    suite.test_on(HYBRID, "clusters_hold_elements_that_are_far_apart", distant_elements);
    suite.test_on(HYBRID, "clusters_come_within_five_frames", clusters_come);
    suite.test_on(HYBRID, "clusters_give_way_to_a_memory_limit", clusters_give_way);
    suite.test_on(HYBRID, "a_replaced_stage_gets_clusters_at_once", replaced_stage);
    suite.test("very_many_views_get_clusters_at_once", many_views);
    suite.test_on(HYBRID, "sanitizer::recomputed_normals_are_the_hosts", recomputed_normals);
}

/// A sheet that fills the image, with one pixel for each quad.
fn sheet(quads: [u32; 2]) -> (Canvas, Primitive) {
    let canvas = Canvas::flat(Size::new(quads[0], quads[1]));
    let sheet = meshes::sheet(quads, |at| canvas.point(at * canvas.extent(), 4.0));
    (canvas, sheet)
}

/// The same triangles, sharing no vertex.
fn unwelded(mesh: &Primitive) -> Primitive {
    let triangles = mesh.indices.as_chunks::<3>().0.iter();
    meshes::soup(triangles.map(|triangle| triangle.map(|index| mesh.positions[index as usize])))
}

fn cluster_map(target: Target, seed: u64, case: &Case) -> Outcome<Vec<u32>> {
    let mut backend = target.open(seed)?;
    case.check(&case.draw(&mut *backend, target)?)?;
    let inspector = backend.inspector().ok_or("there is no inspector")?;
    Ok(inspector.dissect(&case.cameras[0], &case.settings(target), Aspect::Cluster)?)
}

/// The sheet is large enough for several blocks to share the first splits.
fn compact_clusters(target: Target) -> Outcome {
    let (canvas, sheet) = sheet([128, 64]);
    let mixed = unwelded(&meshes::shuffled(sheet.clone(), &mut Rng::with_seed(0)));
    for mesh in [sheet, mixed] {
        let mut boxes = BTreeMap::new();
        for (index, cluster) in (0..).zip(cluster_map(target, 0, &canvas.case(mesh))?) {
            let pixel = UVec2::new(index % 128, index / 128);
            let (low, high) = boxes.entry(cluster).or_insert((pixel, pixel));
            (*low, *high) = (low.min(pixel), high.max(pixel));
        }
        assert_eq!(boxes.len(), 128);
        for (low, high) in boxes.into_values() {
            assert_eq!(high - low + 1, UVec2::splat(8), "the cluster from {low} is no square");
        }
    }
    Ok(())
}

/// Most splits of this sheet fall among triangles with equal keys.
fn repeatable_clusters(target: Target) -> Outcome {
    let (canvas, sheet) = sheet([75, 57]);
    let case = canvas.case(meshes::shuffled(sheet, &mut Rng::with_seed(1)));
    ensure!(
        cluster_map(target, 1, &case)? == cluster_map(target, 2, &case)?,
        "the clusters differ"
    );
    Ok(())
}

/// Every triangle has a pixel of its own, so that none can be lost unseen.
fn awkward_meshes(target: Target) -> Outcome {
    let (canvas, rng) = (Canvas::flat(Size::new(96, 96)), &mut Rng::with_seed(2));
    let mut pixels: Vec<_> = (0..96 * 96).map(|at| [at % 96, at / 96].map(f64::from)).collect();
    rng.shuffle(&mut pixels);
    let (mut scene, mut finite_count) = (Scene::from_primitive(Primitive::default()), 0);
    // The triangles of each primitive, and how many of them are not finite.
    for (count, broken) in [(1, 0), (1, 1), (128, 3), (129, 0), (700, 300), (42, 0), (4500, 9)] {
        let cover = |[x, y]: [f64; 2]| canvas.triangle([[x, y], [x, y + 1.4], [x + 1.4, y]], 4.0);
        let mut triangles: Vec<_> = pixels.drain(..count).map(cover).collect();
        for triangle in &mut triangles[..broken] {
            triangle[rng.usize(..3)].y = rng.pick(&[f32::NAN, f32::INFINITY]);
        }
        scene.primitives.push(meshes::shuffled(meshes::soup(triangles), rng));
        finite_count += count - broken;
    }
    scene.instances[0].primitives = 0..scene.primitives.len() as u32;
    let case = Case::new(scene, canvas.camera, Size::new(96, 96));
    let views = case.draw(&mut *target.open(3)?, target)?;
    assert_eq!(views[0].ids.iter().filter(|&&id| id != 0).count(), finite_count);
    case.check(&views)
}

/// Clusters of 8 × 8 quads have 81 vertices. Those of 32 × 2 have 99, which fit only if packed.
fn small_records(target: Target) -> Outcome {
    for quads in [[96, 64], [512, 2]] {
        let ((canvas, mut sheet), rng) = (sheet(quads), &mut Rng::with_seed(5));
        // Every bit of every coordinate counts.
        sheet.positions.iter_mut().for_each(|at| *at += 0.001 * rng.in_cube().as_vec3());
        let (mut case, mut backend) = (canvas.case(sheet), target.open(0)?);
        // The mesh lies to one side of each axis, as a range that holds 0 has too many floats.
        let offset = Vec3::new(400.0, 40.0, 0.0);
        let scene = case.scene_mut();
        scene.primitives[0].positions.iter_mut().for_each(|at| *at += offset);
        scene.instances[0].world_from_model.translation -= offset.as_dvec3();
        case.check(&case.draw(&mut *backend, target)?)?;
        let counters = backend.profile(&case.cameras, &case.settings(target))?.counters;
        let (counters, triangles) = (BTreeMap::from_iter(counters), 2 * quads[0] * quads[1]);
        assert_eq!(counters["clustered_triangles"], u64::from(triangles));
        ensure!(counters["cluster_bytes"] <= u64::from(14 * triangles), "{counters:?}");
    }
    Ok(())
}

fn expanded_records(target: Target) -> Outcome {
    let (canvas, sheet) = sheet([64, 6]);
    let mut case = canvas.case(sheet);
    let compact = cluster_map(target, 0, &case)?;
    let copy = case.scene.instances[0].clone();
    case.scene_mut().instances.resize(8, copy);
    ensure!(cluster_map(target, 0, &case)? == compact, "the clusters differ");

    let mut backend = target.open(0)?;
    backend.set_scene(case.scene.clone())?;
    // The second move refits them.
    for _ in 0..2 {
        let positions = &mut case.scene_mut().primitives[0].positions;
        positions.iter_mut().for_each(|position| position.x *= 0.9);
        backend.set_vertices(0, positions, None)?;
        let counters = backend.profile(&case.cameras, &case.settings(target))?.counters;
        ensure!(BTreeMap::from_iter(counters)["cluster_bytes"] > 20 * 768, "they are not expanded");
        case.check(&[View::read(&mut *backend, 0)?])?;
    }
    Ok(())
}

/// Each cluster in view has triangles from both ends of a mesh of over 2^16.
fn distant_elements(target: Target) -> Outcome {
    let (canvas, sheet) = sheet([32, 16]);
    let mut mesh = meshes::shuffled(sheet, &mut Rng::with_seed(6));
    let later = mesh.indices.split_off(3 * 500);
    meshes::append(&mut mesh, &meshes::sheet([256, 128], |at| (at + 1e3).as_vec2().extend(1e3)));
    mesh.indices.extend(later);
    let mut pixels = BTreeMap::<_, u32>::new();
    for cluster in cluster_map(target, 0, &canvas.case(mesh))? {
        *pixels.entry(cluster).or_default() += 1;
    }
    assert_eq!(Vec::from_iter(pixels.into_values()), [64; 8]);
    Ok(())
}

/// A back end that decides for itself, as users' do.
fn open(target: Target, case: &Case) -> Outcome<CudaBackend> {
    let mut backend = Target { clustering: Clustering::WhenItPays, ..target }.open_cuda(0)?;
    backend.set_scene(case.scene.clone())?;
    Ok(backend)
}

fn draw(backend: &mut CudaBackend, case: &Case, target: Target) -> Outcome<FrameStats> {
    let stats = backend.draw(&case.cameras, &case.settings(target))?;
    case.check(&[View::read(backend, 0)?]).map(|()| stats)
}

fn clusters_come(target: Target) -> Outcome {
    let (canvas, sheet) = sheet([40, 30]);
    let mut case = canvas.case(sheet);
    let mut backend = open(target, &case)?;
    // The second round follows the mesh's first move, and moves it in every frame.
    for moves in [false, true] {
        let mut frames = Vec::new();
        for _ in 0..7 {
            if moves {
                let positions = &mut case.scene_mut().primitives[0].positions;
                positions.iter_mut().for_each(|position| position.x *= 0.9);
                backend.set_vertices(0, Source::Host(positions), None)?;
            }
            frames.push(draw(&mut backend, &case, target)?);
        }
        let bytes: Vec<_> = frames.iter().map(|frame| frame.scene_bytes).collect();
        ensure!(bytes[0] == bytes[1] && bytes[1] < bytes[4], "the scene took {bytes:?}");
        assert_eq!([1, 5, 6].map(|frame| frames[frame].allocations), [0; 3]);
    }
    Ok(())
}

fn clusters_give_way(target: Target) -> Outcome {
    let (canvas, sheet) = sheet([40, 30]);
    let mut case = canvas.case(sheet);
    // It is drawn, but out of sight.
    let side = if target.is_emulated() { 60 } else { 1500 };
    let far = meshes::sheet([side; 2], |at| at.as_vec2().extend(1e3));
    meshes::append(&mut case.scene_mut().primitives[0], &far);
    let (mut backend, settings) = (open(target, &case)?, case.settings(target));
    let plain = backend.draw(&case.cameras, &settings)?.scene_bytes;
    let clustered = backend.profile(&case.cameras, &settings)?.scene_bytes;
    let mut limit = 64 * clustered;
    // Whatever the limit, the clusters never cost the mesh its place on the device.
    loop {
        backend.set_memory_limits(MemoryLimits { device: Some(limit), host: None });
        let stats = backend.draw(&case.cameras, &settings)?;
        ensure!(stats.pinned_bytes == 0 && stats.memory_bytes <= limit, "{limit}: {stats:?}");
        if stats.scene_bytes < clustered {
            break ensure!(stats.scene_bytes <= plain, "{stats:?}");
        }
        limit -= limit / 4;
    }
    assert_eq!(draw(&mut backend, &case, target)?.allocations, 0);
    backend.set_memory_limits(MemoryLimits::default());
    ensure!(draw(&mut backend, &case, target)?.scene_bytes > plain, "the clusters stay away");
    Ok(())
}

fn replaced_stage(target: Target) -> Outcome {
    let (canvas, sheet) = sheet([40, 30]);
    let case = canvas.case(sheet);
    let (mut backend, mut settings) = (open(target, &case)?, case.settings(target));
    let copy = SourceFile::new("own.cu", include_str!("../../kernels/hybrid/hybrid_clusters.cu"))?;
    settings.experiment.stages.insert(Stage::Clusters, copy);
    if !target.is_emulated() {
        rastrum_gpu::Nvrtc::find().map_err(|error| rastrum_tests::Need::Nvrtc.lacking(error))?;
    }
    assert_eq!(backend.draw(&case.cameras, &settings)?.idle_stage, None);
    case.check(&[View::read(&mut backend, 0)?])
}

fn many_views() -> Outcome {
    let (canvas, sheet) = sheet([256, 256]);
    let case = canvas.case(sheet);
    let scene_bytes = |views| -> Outcome<u64> {
        let device = Arc::new(DryDevice::default());
        let mut backend = CudaBackend::on_device(device, Capacities::default())?;
        backend.set_scene(case.scene.clone())?;
        Ok(backend.draw(&vec![canvas.camera; views], &case.settings(HYBRID[0]))?.scene_bytes)
    };
    assert_eq!(scene_bytes(1)?, scene_bytes(24)?);
    ensure!(scene_bytes(1000)? > scene_bytes(1)?, "a thousand views have no clusters");
    Ok(())
}

fn recomputed_normals(target: Target) -> Outcome {
    let ((canvas, mut sheet), rng) = (sheet([21, 17]), &mut Rng::with_seed(4));
    sheet.normals = vec![Vec3::X; sheet.positions.len()];
    let mut case = canvas.case(sheet.clone());
    case.scene_mut().primitives.push(sheet);
    case.scene_mut().instances[0].primitives = 1..2;
    let (mut backend, mut settings) = (open(target, &case)?, case.settings(target));
    settings.outputs.push(Output::Normal);
    backend.draw(&case.cameras, &settings)?;

    let mesh = &mut case.scene_mut().primitives[1];
    mesh.positions.iter_mut().for_each(|at| *at += 0.3 * rng.in_cube().as_vec3());
    (mesh.positions[30], mesh.positions[50]) = (Vec3::NAN, Vec3::splat(1e30));
    mesh.normals = mesh.smooth_normals();
    backend.set_vertices(1, Source::Host(&mesh.positions), None)?;
    backend.recompute_normals(1)?;
    let moved = backend.copy_scene()?;
    ensure!(moved.primitives[1].normals == mesh.normals, "the normals are not the host's");
    let mut fresh = open(target, &case)?;
    backend.draw(&case.cameras, &settings)?;
    fresh.draw(&case.cameras, &settings)?;
    must_match(&backend.read(Output::Normal, 0)?, &fresh.read(Output::Normal, 0)?)
}
