//! What lies near the eye on a huge triangle or line shades as it would on a small one.

use glam::{DAffine3, DVec3, Vec3, Vec3Swizzles};
use rastrum_core::{
    Backend, BackendKind, Camera, Light, LightKind, Output, Primitive, Projection, Scene, Settings,
    Size, Texture, TextureUse, Topology,
};
use rastrum_tests::{Outcome, Suite, Target, ensure, meshes};

use super::{colors, must_be_near, test_everywhere};

const SIZE: Size = Size::new(32, 32);
/// About 1e5, 1e8 and 1e9. With the cameras below, powers of two reach clip space unrounded.
const REACHES: [f32; 3] = [131_072.0, 134_217_728.0, 1_073_741_824.0];

/// A scene that reaches so far.
type Shape = fn(f32) -> Scene;

pub fn register(suite: &mut Suite) {
    test_everywhere(suite, "a_huge_floor_is_lit_as_a_small_one", a_huge_floor_is_lit);
    suite.test_on(Target::all(), "a_huge_floor_keeps_its_texture", a_huge_floor_keeps_its_texture);
    suite.test_on(Target::all(), "a_long_line_is_lit_as_a_short_one", a_long_line_is_lit);
}

/// Level at the origin, looking along -z.
fn level_camera() -> Outcome<Camera> {
    let lens = Projection::Pinhole { focal: [0.5; 2].into(), principal_point: [0.5; 2].into() };
    Ok(Camera::new(DAffine3::IDENTITY, lens, 0.25, f64::INFINITY)?)
}

/// One unit under the eye, with a lamp that shows where each pixel takes itself to be.
fn lit(mut primitive: Primitive) -> Scene {
    primitive.uvs[0] = primitive.positions.iter().map(|at| at.xz()).collect();
    let mut scene = Scene::from_primitive(primitive);
    let position = DVec3::new(0.5, 0.0, -2.0);
    scene.lights.push(Light::new(LightKind::Point { position }, [2.0; 3]));
    scene
}

fn floor(reach: f32) -> Scene {
    let corners = [[0.0, -reach], [-reach, reach], [reach, reach]];
    lit(meshes::soup([corners.map(|[x, z]| Vec3::new(x, -1.0, z))]))
}

/// It needs no clipping, and its far corner is the one that attributes are measured from.
fn road(reach: f32) -> Scene {
    let corners = [[0.0, -reach], [-64.0, -0.5], [64.0, -0.5]];
    lit(meshes::soup([corners.map(|[x, z]| Vec3::new(x, -1.0, z))]))
}

/// Fails unless the pixels that both scenes cover have the same colour, and are `least` or more.
fn must_look_alike(
    backend: &mut dyn Backend,
    [huge, small]: [Scene; 2],
    (camera, settings): (Camera, &Settings),
    (least, tolerance): (usize, f64),
) -> Outcome {
    let (found, expected) =
        (colors(backend, huge, camera, settings)?, colors(backend, small, camera, settings)?);
    let (found, expected): (Vec<_>, Vec<_>) =
        std::iter::zip(found, expected).filter(|(a, b)| a.w > 0.0 && b.w > 0.0).unzip();
    ensure!(found.len() >= least, "only {} pixels are covered", found.len());
    must_be_near(&found, &expected, tolerance)
}

fn a_huge_floor_is_lit(backend: &mut dyn Backend, mut settings: Settings) -> Outcome {
    settings.size = SIZE;
    let (mut camera, mut reaches) = (level_camera()?, &REACHES[..]);
    if backend.device().backend == BackendKind::Wgpu {
        // Hardware clips in f32: a turned camera shows that, and a larger floor loses pixels.
        camera.view_from_world = DAffine3::from_rotation_y(0.1);
        reaches = &[3e6, 1e7];
    }
    for (&reach, shape) in reaches.iter().flat_map(|it| [floor, road].map(|shape| (it, shape))) {
        let scenes = [shape(reach), floor(128.0)];
        must_look_alike(backend, scenes, (camera, &settings), (450, 0.002))
            .map_err(|stop| stop.within(format!("reach {reach}")))?;
    }
    Ok(())
}

fn a_huge_floor_keeps_its_texture(target: Target) -> Outcome {
    let (backend, mut settings) = (&mut *target.open(0)?, super::color_settings(target));
    (settings.size, settings.outputs) = (SIZE, vec![Output::Albedo]);
    let textured = |mut scene: Scene| {
        let texels = (0..16).map(|index| [16 * index, 255 - 60 * (index % 4), 0, 255]);
        scene.textures.push(Texture::new(Size::new(4, 4), texels.collect()));
        scene.materials[0].base_color_texture = Some(TextureUse::new(0));
        scene
    };
    let down = DAffine3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y, DVec3::ZERO);
    let from_above = Camera::new(down, Projection::Orthographic { height: 2.0 }, 0.0, 2.0)?;
    let shapes: [(Shape, _); 3] =
        [(floor, level_camera()?), (road, level_camera()?), (floor, from_above)];
    for (reach, (shape, camera)) in REACHES.into_iter().flat_map(|it| shapes.map(|s| (it, s))) {
        let scenes = [shape(reach), floor(128.0)].map(textured);
        must_look_alike(backend, scenes, (camera, &settings), (450, 0.01))
            .map_err(|stop| stop.within(format!("reach {reach}, {:?}", camera.projection)))?;
    }
    Ok(())
}

fn a_long_line_is_lit(target: Target) -> Outcome {
    let (backend, mut settings) = (&mut *target.open(0)?, super::color_settings(target));
    settings.size = SIZE;
    let line = |reach: f32| {
        let ends = [-reach, reach].map(|z| Vec3::new(0.5, -1.0, z));
        let mut line = Primitive::triangles(ends.into(), vec![0, 1]);
        (line.topology, line.normals) = (Topology::Lines, vec![Vec3::Y; 2]);
        lit(line)
    };
    REACHES.into_iter().try_for_each(|reach| {
        must_look_alike(backend, [reach, 128.0].map(line), (level_camera()?, &settings), (12, 0.01))
            .map_err(|stop| stop.within(format!("reach {reach}")))
    })
}
