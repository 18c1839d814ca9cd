//! Bounced light adds up to what radiosity gives in closed form.

use glam::DVec3;
use rastrum_core::{Lighting, Material};
use rastrum_tests::{Outcome, Suite, Target, meshes};

use super::{Studio, TARGETS, matt, must_be, roof_share, roofed, scene_of};

pub fn register(suite: &mut Suite) {
    suite.test_on(TARGETS, "a_glowing_panel_lights_the_floor", panel);
    suite.test_on(TARGETS, "a_closed_room_keeps_all_bounces_and_no_sky", closed_room);
    suite.test_on(TARGETS, "a_furnace_hides_surfaces_that_shade_each_other", furnace);
    suite.test_on(TARGETS, "a_mirror_shows_its_neighbour", mirror);
}

fn glowing(albedo: f32) -> Material {
    let mut material = matt(albedo);
    material.emissive = [1.0; 3];
    material
}

fn panel(target: Target) -> Outcome {
    let mut studio = Studio::new(target, Lighting::Bounced)?;
    studio.set(roofed(matt(1.0), glowing(0.0)))?;
    let xs = [0.0, 0.7, 1.5];
    must_be(studio.floor_at(xs)?, xs.map(roof_share), 0.035)
}

fn closed_room(target: Target) -> Outcome {
    let mut studio = Studio::new(target, Lighting::Bounced)?;
    studio.shine(|_| DVec3::splat(100.0))?;
    studio.set(scene_of([(meshes::cube(1), glowing(0.5))]))?;
    let seen =
        studio.see(&[DVec3::NEG_Y, DVec3::new(0.8, 0.5, 0.3)].map(|to| (DVec3::ZERO, to)))?;
    // 1 + 1/2 + 1/4 and so on.
    must_be([seen[0].y.into(), seen[1].y.into()], [2.0; 2], 0.06)
}

fn furnace(target: Target) -> Outcome {
    let mut studio = Studio::new(target, Lighting::Bounced)?;
    studio.shine(|_| DVec3::ONE)?;
    for (metallic, roughness) in [(0.0, 1.0), (1.0, 0.4)] {
        let mut white = Material::default();
        (white.base_color, white.metallic, white.roughness) = ([1.0; 4], metallic, roughness);
        studio.set(roofed(white.clone(), white))?;
        must_be(studio.floor_at([0.0, 0.6, 2.0])?, [1.0; 3], 0.01)?;
    }
    Ok(())
}

fn mirror(target: Target) -> Outcome {
    let mut studio = Studio::new(target, Lighting::Bounced)?;
    let mut metal = Material::default();
    (metal.base_color, metal.metallic, metal.roughness) = ([1.0; 4], 1.0, 0.0);
    studio.set(roofed(metal, glowing(0.0)))?;
    must_be(studio.floor_at([0.0, 0.35, 0.65])?, [1.0, 1.0, 0.0], 0.03)
}
