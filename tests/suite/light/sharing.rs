//! What frames share is made once, follows every change, and is the same on every back end.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use rastrum_core::{
    AlphaMode, Camera, Edit, Light, LightKind, Lighting, Material, Output, Projection, Scene, Size,
};
use rastrum_tests::{Outcome, Suite, Target, ensure, meshes};

use super::{Studio, TARGETS, roofed};

pub fn register(suite: &mut Suite) {
    let quick = [Target::CPU, Target::GPU[1]];
    suite.test_on(quick, "kept_light_follows_every_change", changes);
    suite.test_on(TARGETS.into_iter().skip(1), "light_is_that_of_the_cpu", every_kernel);
    suite.test_on([Target::GPU[1]], "a_moving_camera_makes_no_light_anew", moving_camera);
}

fn lamp(x: f64) -> Light {
    Light::new(LightKind::Point { position: DVec3::new(x, 2.5, 1.0) }, [9.0, 6.0, 3.0])
}

fn scene() -> Scene {
    let mut roof = Material::default();
    roof.base_color = [0.9, 0.2, 0.1, 1.0];
    let mut scene = roofed(Material::default(), roof);
    scene.primitives[1] = meshes::ball(6);
    scene.primitives[1].material = 1;
    scene.instances[1].world_from_model = DAffine3::from_translation(DVec3::Y * 1.1);
    scene.lights.push(lamp(1.0));
    scene
}

fn studio(target: Target, scene: Scene) -> Outcome<Studio> {
    let mut studio = Studio::new(target, Lighting::Bounced)?;
    studio.shine(|direction| (direction + 1.0) / 4.0)?;
    (studio.settings.size, studio.settings.light_quality) = (Size::new(32, 24), 1);
    (studio.settings.environment_background, studio.settings.ground) = (true, true);
    studio.backend.set_scene(Arc::new(scene))?;
    Ok(studio)
}

fn camera(x: f64) -> Outcome<Camera> {
    let lens = Projection::Perspective { yfov_degrees: 50.0 };
    Ok(Camera::look_at(DVec3::new(x, 3.0, 6.0), DVec3::Y, DVec3::Y, lens, 0.1, 50.0)?)
}

fn picture(studio: &mut Studio) -> Outcome<Vec<f32>> {
    studio.backend.draw(&[camera(1.0)?], &studio.settings)?;
    Ok(studio.backend.read(Output::Color, 0)?.as_f32().ok_or("colour is not of floats")?.to_vec())
}

fn changes(target: Target) -> Outcome {
    type Change = fn(&mut Studio) -> rastrum_core::Result<()>;
    fn with<T>(_: T) -> rastrum_core::Result<()> {
        Ok(())
    }
    let changes: [(&str, Change); 10] = [
        ("a pose", |it| it.backend.set_poses(1, &[DAffine3::from_translation(DVec3::ONE)])),
        ("vertices", |it| {
            let moved = meshes::ball(6).positions.iter().map(|at| at * 0.7).collect::<Vec<_>>();
            it.backend.set_vertices(1, &moved, None)
        }),
        ("a tint", |it| it.backend.edit(Edit::Tints { first: 0, tints: &[[0.1, 1.0, 0.1]] })),
        ("a light", |it| it.backend.edit(Edit::Lights(&[lamp(-2.0)]))),
        ("a material", |it| {
            let mut veil = Material::default();
            (veil.alpha_mode, veil.base_color[3]) = (AlphaMode::Blend, 0.4);
            it.backend.edit(Edit::Material(1, &veil))
        }),
        ("the turn", |it| with(std::mem::replace(&mut it.settings.environment_turn, 70.0))),
        ("the strength", |it| with(std::mem::replace(&mut it.settings.environment_strength, 3.0))),
        ("the environment", |it| with(it.settings.environment.take())),
        ("the quality", |it| with(std::mem::replace(&mut it.settings.light_quality, 2))),
        ("visibility", |it| it.backend.edit(Edit::Visibility { first: 1, visible: &[false] })),
    ];
    let mut kept = studio(target, scene())?;
    let mut before = picture(&mut kept)?;
    for (name, change) in changes {
        change(&mut kept)?;
        let mut fresh = studio(target, kept.backend.copy_scene()?)?;
        fresh.settings = kept.settings.clone();
        let after = picture(&mut kept)?;
        ensure!(after != before, "changing {name} changed nothing");
        ensure!(after == picture(&mut fresh)?, "after changing {name}, a new back end differs");
        before = after;
    }
    Ok(())
}

/// Compares frames that reach every kernel of lighting with the CPU's.
pub fn every_kernel(target: Target) -> Outcome {
    let mut both = [studio(target, scene())?, studio(Target::CPU, scene())?];
    for (lighting, msaa) in
        [(Lighting::Shadowed, 1), (Lighting::Shadowed, 4), (Lighting::Bounced, 1)]
    {
        let [found, expected] = both.each_mut().map(|studio| {
            (studio.settings.lighting, studio.settings.msaa) = (lighting, msaa);
            picture(studio)
        });
        // Rounding may put a point on the other side of one map's edge.
        let errors = Vec::from_iter(found?.iter().zip(expected?).map(|(a, b)| (a - b).abs()));
        let mean = errors.iter().sum::<f32>() / errors.len() as f32;
        ensure!(mean < 3e-4, "{lighting} light is off by {mean} on average");
    }
    Ok(())
}

fn moving_camera(target: Target) -> Outcome {
    let Studio { mut backend, settings, .. } = studio(target, scene())?;
    let mut allocations = Vec::new();
    for x in 0..4 {
        allocations.push(backend.draw(&[camera(x.into())?], &settings)?.allocations);
    }
    ensure!(allocations[0] > 0 && allocations[2..] == [0; 2], "the frames took {allocations:?}");
    Ok(())
}
