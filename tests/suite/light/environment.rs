//! An environment lies where its convention says, and lights what its integrals say.

use glam::{DQuat, DVec3};
use rastrum_core::{Lighting, Material, Scene};
use rastrum_tests::{Outcome, Suite, Target};

use super::{Studio, TARGETS, matt, must_be, scene_of, square};

pub fn register(suite: &mut Suite) {
    suite.test_on(TARGETS, "the_background_follows_the_turn_and_up", background);
    suite.test_on(TARGETS, "a_matt_floor_has_the_cosine_mean", matt_floor);
    suite.test_on(TARGETS, "a_mirror_shows_the_environment", mirror);
    suite.test_on(TARGETS, "the_sky_dims_to_nothing", dark_sky);
}

/// Its colour tells its direction.
fn compass(direction: DVec3) -> DVec3 {
    direction + 1.0
}

fn background(target: Target) -> Outcome {
    let mut studio = Studio::new(target, Lighting::Direct)?;
    studio.shine(compass)?;
    studio.set(Scene::default())?;
    (studio.settings.environment_background, studio.settings.environment_strength) = (true, 0.5);
    let directions = [DVec3::X, DVec3::NEG_Z, DVec3::new(-0.48, 0.6, 0.64)];
    for (up, turn) in [(DVec3::Y, 0.0), (DVec3::Y, 90.0), (DVec3::Z, 30.0)] {
        (studio.settings.up, studio.settings.environment_turn) = (up, turn);
        let turned = DQuat::from_axis_angle(up, f64::from(turn).to_radians())
            * DQuat::from_rotation_arc(DVec3::Y, up);
        let seen = studio.see(&directions.map(|own| (DVec3::ZERO, turned * own)))?;
        for (pixel, own) in seen.into_iter().zip(directions) {
            must_be(pixel.as_dvec4().into(), (compass(own) / 2.0).extend(1.0).into(), 2e-3)?;
        }
    }
    Ok(())
}

fn floor_under_compass(target: Target, material: Material, along: DVec3) -> Outcome<[f64; 3]> {
    let mut studio = Studio::new(target, Lighting::Direct)?;
    studio.shine(compass)?;
    studio.set(scene_of([(square(3.0, 0.0), material)]))?;
    Ok(studio.see(&[(-along, along)])?[0].truncate().as_dvec3().into())
}

fn matt_floor(target: Target) -> Outcome {
    must_be(floor_under_compass(target, matt(1.0), DVec3::NEG_Y)?, [1.0, 5.0 / 3.0, 1.0], 0.015)
}

fn mirror(target: Target) -> Outcome {
    let mut metal = Material::default();
    (metal.base_color, metal.metallic, metal.roughness) = ([1.0; 4], 1.0, 0.0);
    let along = DVec3::new(0.48, -0.6, -0.64);
    let expected = compass(along.reflect(DVec3::Y));
    must_be(floor_under_compass(target, metal, along)?, expected.into(), 0.015)
}

fn dark_sky(target: Target) -> Outcome {
    for lighting in [Lighting::Direct, Lighting::Shadowed] {
        let mut studio = Studio::new(target, lighting)?;
        studio.set(scene_of([(square(3.0, 0.0), matt(1.0))]))?;
        must_be(studio.floor_at([0.0])?, [0.0], 0.0)?;
        studio.settings.environment_strength = 1.0;
        // Between the zenith's and the horizon's.
        must_be(studio.floor_at([0.0])?, [0.49], 0.12)?;
    }
    Ok(())
}
