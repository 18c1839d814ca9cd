//! Of two faces that a file has back to back, the one that faces the camera shows.

use std::borrow::Cow;
use std::sync::Arc;

use fastrand::Rng;
use glam::{DMat3, DVec3, Vec3};
use rastrum::unstable::{on_device, set_scene_separated};
use rastrum_core::{Backend, Camera, Output, Projection, Settings, Size, Transparency};
use rastrum_core::{MeshArray, Primitive, ResidentMesh, Scene, Topology};
use rastrum_cuda::CudaBackend;
use rastrum_scene::{LoadOptions, load_bytes, separate_doubled_faces, suspects};
use rastrum_tests::{Outcome, Suite, Target, ensure};

/// A red square that faces +z, a single blue triangle beside it, and the square again in green,
/// facing −z and cut along its other diagonal. The ids are 1 and 2, 3, and 4 and 5.
const OBJ: &str = "v 0 0 0 1 0 0\nv 4 0 0 1 0 0\nv 4 4 0 1 0 0\nv 0 4 0 1 0 0\n\
    v 4 0 0 0 0 1\nv 6 0 0 0 0 1\nv 4 4 0 0 0 1\n\
    v 0 0 0 0 1 0\nv 4 0 0 0 1 0\nv 4 4 0 0 1 0\nv 0 4 0 0 1 0\n\
    s 1\nf 1 2 3 4\nf 5 6 7\nf 11 10 9 8\n";
/// The same, with one set of vertices and normals for both sides.
const PLY: &str = "ply\nformat ascii 1.0\nelement vertex 5\nproperty float x\nproperty float y\n\
    property float nx\nproperty float ny\nproperty float nz\n\
    element face 3\nproperty list uchar int vertex_indices\n\
    property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n\
    0 0 0 0 1\n4 0 0 0 1\n4 4 0 0 1\n0 4 0 0 1\n6 0 0 0 1\n\
    4 0 1 2 3 255 0 0\n3 1 4 2 0 0 255\n4 3 2 1 0 0 255 0\n";
const TRIANGLES: [[[u8; 2]; 3]; 5] = [
    [[0, 0], [4, 0], [4, 4]],
    [[0, 0], [4, 4], [0, 4]],
    [[4, 0], [6, 0], [4, 4]],
    [[0, 4], [4, 4], [4, 0]],
    [[0, 4], [4, 0], [0, 0]],
];

pub fn register(suite: &mut Suite) {
    suite.test_on(Target::all(), "the_facing_twin_shows", |target| {
        the_facing_twin_shows(&mut *target.open(0)?, target.settings(Size::new(48, 32)))
    });
    let hybrid = [Target::EMULATED[1], Target::GPU[1]];
    suite.test_on(hybrid, "sanitizer::the_device_sieves_as_the_host_does", sieves_agree);
    suite.test_on(hybrid, "a_failed_search_leaves_the_earlier_scene", failed_search);
    suite.test("the_facing_twin_shows_on_wgpu", || {
        let mut settings = Target::CPU.settings(Size::new(48, 32));
        settings.transparency = Transparency::Ordered;
        the_facing_twin_shows(&mut *crate::hardware::hardware()?, settings)
    });
}

/// Two bumpy sheets. The second has some faces of the first from behind, slivers, and corners that
/// are not finite.
fn sheets_with_twins() -> Scene {
    const SIDE: u32 = 42;
    let mut rng = Rng::with_seed(3);
    let point = |at| Vec3::new((at % SIDE) as f32, (at / SIDE) as f32, rng.f32() - 0.5);
    let positions = Vec::from_iter((0..SIDE * SIDE).map(point));
    let quads = (0..SIDE * (SIDE - 1)).filter(|at| at % SIDE < SIDE - 1);
    let corners = quads.flat_map(|at| [0, 1, SIDE, 1, SIDE + 1, SIDE].map(|step| at + step));
    let front = Primitive::triangles(positions, corners.collect());
    let mut back = front.clone();
    back.indices.reverse();
    back.indices.extend([0, 0, 1, 5, 5, 5]);
    back.positions[0].x = -0.0;
    back.positions[700..].iter_mut().for_each(|position| position.z += 3.0 * rng.f32());
    (back.positions[900].y, back.positions[1000].x) = (f32::NAN, f32::INFINITY);
    let mut scene = Scene::from_primitive(front);
    scene.primitives.push(back);
    (scene.instances[0].primitives, scene.materials[0].double_sided) = (0..2, true);
    scene
}

fn sieves_agree(target: Target) -> Outcome {
    let scene = Arc::new(sheets_with_twins());
    let mut cuda = CudaBackend::on_device(target.device(0)?, Default::default())?;
    cuda.set_scene(scene.clone())?;
    for group in [&[0, 1][..], &[1], &[1, 0]] {
        let expected = suspects(&Vec::from_iter(group.iter().map(|&it| &scene.primitives[it])));
        ensure!((8..4000).contains(&expected.len()), "{} suspects", expected.len());
        ensure!(cuda.sieve(group)? == Some(expected), "other suspects in {group:?}");
    }
    let mut expected = Cow::Borrowed(&*scene);
    separate_doubled_faces(&mut expected)?;
    let cuts = |scene: &Scene| {
        Vec::from_iter(scene.primitives.iter().map(|it| (it.front_only, it.indices.clone())))
    };
    ensure!(cuts(&expected).len() > 2, "nothing was cut");
    // With a limit, the host sieves.
    for memory_limit in [None, Some(1 << 30)] {
        let mut options = rastrum::RendererOptions::default();
        options.memory_limit = memory_limit;
        let mut renderer = on_device(target.device(0)?, &options)?;
        set_scene_separated(&mut renderer, &scene)?;
        ensure!(cuts(&*renderer.scene()?) == cuts(&expected), "other cuts in {memory_limit:?}");
    }
    Ok(())
}

/// A triangle on a device that has been lost.
struct Unreadable;

impl ResidentMesh for Unreadable {
    fn len_of(&self, array: MeshArray) -> usize {
        if matches!(array, MeshArray::Indices | MeshArray::Positions) { 3 } else { 0 }
    }

    fn download(&self, _: MeshArray, _: &mut [u32]) -> rastrum::Result<()> {
        Err(rastrum::Error::Device("unreadable".into()))
    }

    fn bounds_under(&self, _: DMat3) -> rastrum::Result<Option<[DVec3; 2]>> {
        Ok(None)
    }
}

/// The device reads no mesh until it sieves, which is after it has taken the scene.
fn failed_search(target: Target) -> Outcome {
    let mut renderer = on_device(target.device(0)?, &Default::default())?;
    let earlier = Primitive::triangles(Vec3::AXES.into(), vec![0, 1, 2]);
    let earlier = Arc::new(Scene::from_primitive(earlier));
    renderer.set_scene(earlier.clone())?;
    let mut scene = sheets_with_twins();
    scene.primitives.push(Primitive::from_resident(Topology::Triangles, Unreadable));
    let error = set_scene_separated(&mut renderer, &scene.into()).err().ok_or("it was taken")?;
    ensure!(error.to_string() == "unreadable", "the error is {error}");
    ensure!(renderer.scene()? == earlier, "the renderer has another scene");
    let mut settings = target.settings(Size::new(8, 8));
    settings.outputs = vec![Output::Triangle];
    renderer.draw(&rastrum::Viewpoint::default().frame(&earlier, settings.size)?, &settings)?;
    let ids = renderer.read(Output::Triangle, 0)?;
    ensure!(ids.words().iter().max() == Some(&1), "the earlier triangle is not what is drawn");
    Ok(())
}

fn stl() -> String {
    let facet = |corners: [[u8; 2]; 3]| {
        let vertices = corners.map(|[x, y]| format!("vertex {x} {y} 0\n")).concat();
        format!("facet normal 0 0 0\nouter loop\n{vertices}endloop\nendfacet\n")
    };
    format!("solid\n{}endsolid\n", TRIANGLES.map(facet).concat())
}

fn gltf() -> String {
    let corners = TRIANGLES.as_flattened().iter();
    let bytes: String = corners.map(|[x, y]| format!("%{x:02x}%{y:02x}%00%00")).collect();
    format!(
        r#"{{"asset": {{"version": "2.0"}}, "materials": [{{"doubleSided": true}}],
        "meshes": [{{"primitives": [{{"attributes": {{"POSITION": 0}}, "material": 0}}]}}],
        "accessors": [{{"bufferView": 0, "componentType": 5121, "type": "VEC3", "count": 15}}],
        "bufferViews": [{{"buffer": 0, "byteLength": 60, "byteStride": 4}}],
        "buffers": [{{"uri": "data:,{bytes}"}}]}}"#
    )
}

fn the_facing_twin_shows(backend: &mut dyn Backend, mut settings: Settings) -> Outcome {
    settings.outputs = vec![Output::Triangle, Output::Normal, Output::Color];
    let lens = Projection::Perspective { yfov_degrees: 45.0 };
    let from = |z| {
        Camera::look_at([5.0, 4.0, z].into(), [3.0, 2.0, 0.0].into(), DVec3::Y, lens, 1.0, 20.0)
    };
    for (name, text, has_colors) in [
        ("a.obj", OBJ.into(), true),
        ("a.ply", PLY.into(), true),
        ("a.stl", stl(), false),
        ("a.gltf", gltf(), false),
    ] {
        let loaded = load_bytes(text.as_bytes(), name, &LoadOptions::default())?;
        backend.set_scene(Arc::new(loaded.scene))?;
        backend.draw(&[from(7.0)?, from(-7.0)?], &settings)?;
        for (view, (expected, facing)) in
            [([1, 2, 3], Vec3::Z), ([3, 4, 5], Vec3::NEG_Z)].into_iter().enumerate()
        {
            let [ids, normals, colors] =
                [Output::Triangle, Output::Normal, Output::Color].map(|it| backend.read(it, view));
            let (ids, normals, colors) = (ids?, normals?, colors?);
            let (ids, normals) = (ids.as_u32().ok_or("ids")?, normals.as_f32().ok_or("normals")?);
            let colors = colors.as_f32().ok_or("colours")?;
            ensure!(
                expected.iter().all(|id| ids.contains(id)),
                "{name}: one of {expected:?} is hidden"
            );
            for (pixel, &id) in ids.iter().enumerate().filter(|(_, id)| **id != 0) {
                ensure!(expected.contains(&id), "{name}: view {view} shows triangle {id}");
                let normal = Vec3::from_slice(&normals[3 * pixel..]);
                ensure!(
                    normal.abs_diff_eq(facing, 1e-3),
                    "{name}: triangle {id} has the normal {normal}"
                );
                let color = Vec3::from_slice(&colors[4 * pixel..]);
                let channel = [0, 0, 2, 1, 1][id as usize - 1];
                ensure!(
                    !has_colors || color.max_position() == channel,
                    "{name}: triangle {id} is {color}"
                );
            }
        }
    }
    Ok(())
}
