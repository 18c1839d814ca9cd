//! Positions and a material's inputs, against rays that are traced here.

use glam::{DAffine3, DQuat, DVec2, DVec3, Vec2, Vec3};
use rastrum_core::{
    Backend, Camera, Exposure, Instance, Output, Primitive, Projection, Scene, SceneObject,
    Settings, Size, Texture, TextureUse,
};
use rastrum_tests::{Outcome, Suite, Target, ensure};

use super::{Drawn, test_everywhere};

const SIDE: usize = 24;
/// What snapping a corner by 1/512 of a pixel can move a point by: a pixel is up to 0.6 wide here,
/// and the slope of a surface can double that.
const SNAPPING: f64 = 2.0 * 0.6 / 512.0;
const LENS: Projection = Projection::Perspective { yfov_degrees: 90.0 };

pub fn register(suite: &mut Suite) {
    suite.test_on(Target::all(), "positions_are_where_rays_meet_surfaces", positions);
    test_everywhere(suite, "a_materials_inputs_are_outputs", inputs);
}

/// From 0 to 1 along x and y.
fn square() -> Scene {
    let corners = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|corner| corner.extend(0.0));
    Scene::from_primitive(Primitive::triangles(corners.into(), vec![0, 1, 2, 2, 1, 3]))
}

/// Each of two objects is a 4 × 3 rectangle of two instances, so its diagonal is 5.
fn positions(target: Target) -> Outcome {
    let eye = DVec3::new(100.0, -20.0, 7.0);
    let poses = [(-5.0, 1.0, 0.4), (0.5, 0.7, -0.6)].map(|(x, scale, turn)| {
        let turn = DQuat::from_rotation_y(turn) * DQuat::from_rotation_z(turn);
        let place = eye + DVec3::new(x, -1.5, -5.0);
        DAffine3::from_scale_rotation_translation(DVec3::splat(scale), turn, place)
    });
    let mut scene = Scene::default();
    for pose in poses {
        let mut model = square();
        let half = |x| {
            DAffine3::from_translation(DVec3::X * x)
                * DAffine3::from_scale(DVec3::new(2.0, 3.0, 1.0))
        };
        model.instances = [0.0, 2.0].map(|x| Instance::new(0..1, half(x))).into();
        model.set_object(SceneObject::new("", 1));
        scene.merge(model, pose)?;
    }
    let camera = Camera::look_at(eye, eye - DVec3::Z, DVec3::Y, LENS, 0.1, 100.0)?;
    let mut settings = target.settings(Size::new(SIDE as u32, SIDE as u32));
    settings.outputs = vec![Output::Position, Output::ObjectPosition];
    let mut drawn = Drawn::new(target, &scene, &[camera], &settings)?;
    let (world, own) =
        (drawn.floats(Output::Position, 0)?, drawn.floats(Output::ObjectPosition, 0)?);
    let mut hits = [0; 2];
    for index in 0..SIDE * SIDE {
        let share = (DVec2::new((index % SIDE) as f64, (index / SIDE) as f64) + 0.5) / SIDE as f64;
        let ray = DVec3::new(2.0 * share.x - 1.0, 1.0 - 2.0 * share.y, -1.0);
        let mut expected = [DVec3::ZERO; 2];
        for (pose, hits) in poses.iter().zip(&mut hits) {
            let (from, along) =
                (pose.inverse().transform_point3(eye), pose.inverse().transform_vector3(ray));
            let point = from - along * (from.z / along.z);
            if (0.0..4.0).contains(&point.x) && (0.0..3.0).contains(&point.y) {
                let normalised = (point - DVec3::new(2.0, 1.5, 0.0)) / 5.0 + 0.5;
                expected = [pose.transform_point3(point), normalised];
                *hits += 1;
            }
        }
        for (values, expected) in [&world, &own].into_iter().zip(expected) {
            let found = Vec3::from_slice(&values[3 * index..]).as_dvec3();
            ensure!(
                found.abs_diff_eq(expected, SNAPPING),
                "pixel {index} is {found}, not {expected}"
            );
        }
    }
    ensure!(hits.iter().all(|&count| count > 20), "the objects cover {hits:?} pixels");
    Ok(())
}

/// The factors are times their textures, with no sRGB curve, exposure or tone map on the way out.
fn inputs(backend: &mut dyn Backend, mut settings: Settings) -> Outcome {
    let mut scene = square();
    scene.textures.push(Texture::new(Size::new(1, 1), vec![[255, 51, 0, 255]]));
    scene.textures.push(Texture::new(Size::new(1, 1), vec![[0, 102, 153, 255]]));
    let material = &mut scene.materials[0];
    (material.metallic, material.roughness, material.emissive) = (0.5, 0.25, [7.0, 2.0, 1.0]);
    material.emissive_texture = Some(TextureUse::new(0));
    material.metallic_roughness_texture = Some(TextureUse::new(1));
    backend.set_scene(scene.into())?;
    let camera = Camera::look_at(DVec3::Z, DVec3::ZERO, DVec3::Y, LENS, 0.1, 10.0)?;
    (settings.size, settings.exposure) = (Size::new(2, 2), Exposure::Stops(3.0));
    let green = ((0.2f32 + 0.055) / 1.055).powf(2.4);
    for (output, value) in [
        (Output::Metallic, &[0.3][..]),
        (Output::Emission, &[7.0, 2.0 * green, 0.0]),
        (Output::Roughness, &[0.1]),
    ] {
        settings.outputs = vec![output];
        backend.draw(&[camera], &settings)?;
        let (image, none) = (backend.read(output, 0)?, vec![0.0; value.len()]);
        let (found, expected) =
            (image.as_f32().unwrap_or_default(), [&none, value, &none, &none].concat());
        let is_near = found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-3);
        ensure!(is_near && found.len() == expected.len(), "{output} is {found:?}");
    }
    Ok(())
}
