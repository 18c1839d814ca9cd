//! Shadows fall where the casters' outlines do, and no surface shadows itself.

use std::f64::consts::PI;

use glam::{DAffine3, DQuat, DVec3};
use rastrum_core::{
    AlphaMode, Light, LightKind, Lighting, Material, Size, Texture, TextureFilter, TextureUse,
};
use rastrum_tests::{Outcome, Suite, Target, meshes};

use super::{Studio, TARGETS, matt, must_be, roof_share, roofed, scene_of, square};

pub fn register(suite: &mut Suite) {
    suite.test_on(TARGETS, "lights_cast_shadows_at_any_scale", every_light);
    suite.test_on(TARGETS, "a_roof_hides_its_share_of_the_sky", roof);
    suite.test_on(TARGETS, "a_sun_in_the_picture_casts_a_sharp_shadow", sun);
    suite.test_on(TARGETS, "light_passes_masks_and_glass", translucent);
    suite.test_on(TARGETS, "opacity_casts_as_the_same_alpha_in_materials_does", opacity);
    suite.test_on(TARGETS, "a_wide_floor_does_not_blur_shadows", wide_floor);
    suite.test_on(TARGETS, "the_ground_catches_shadows", ground);
}

fn slanting() -> Light {
    Light::new(LightKind::Directional { direction: DVec3::new(1.0, -1.0, 0.0) }, [3.0; 3])
}

fn every_light(target: Target) -> Outcome {
    let far_away = DVec3::new(3e6, -2e6, 1e6);
    let places = [(1.0, DVec3::ZERO), (1e-4, DVec3::ZERO), (1e4, DVec3::ZERO), (1.0, far_away)];
    for (scale, shift) in places.into_iter().take(if target.is_emulated() { 1 } else { 4 }) {
        let mut studio = Studio::new(target, Lighting::Shadowed)?;
        studio.place =
            DAffine3::from_scale_rotation_translation(DVec3::splat(scale), DQuat::IDENTITY, shift);
        let over = |height: f64| shift + DVec3::Y * height * scale;
        let spot = LightKind::Spot {
            position: over(2.0),
            direction: DVec3::NEG_Y,
            inner_radians: 0.7,
            outer_radians: 0.8,
        };
        for (kind, [left, right]) in [
            (slanting().kind, [0.5, 1.5]),
            (LightKind::Point { position: over(2.0) }, [-1.0, 1.0]),
            (LightKind::Point { position: over(51.0) }, [-0.51, 0.51]),
            (LightKind::Point { position: over(1e5) }, [-0.5, 0.5]),
            (spot, [-1.0, 1.0]),
        ] {
            let mut scene = roofed(Material::default(), Material::default());
            scene.lights.push(Light::new(kind, [1.0; 3]));
            studio.set(scene)?;
            let xs = [-1.8, left - 0.05, left + 0.05, right - 0.05, right + 0.05, 1.9];
            must_be(studio.lit_share(xs)?, [1.0, 1.0, 0.0, 0.0, 1.0, 1.0], 1e-4)
                .map_err(|stop| stop.within(format!("{kind:?} at a scale of {scale}")))?;
        }
    }
    Ok(())
}

fn roof(target: Target) -> Outcome {
    let mut studio = Studio::new(target, Lighting::Shadowed)?;
    studio.shine(|_| DVec3::ONE)?;
    studio.settings.light_quality = if target.is_emulated() { 2 } else { 8 };
    studio.set(roofed(matt(1.0), matt(1.0)))?;
    // One patch near the zenith is 4 / their number of the light.
    let tolerance = 1.5 * 4.0 / f64::from(24 * studio.settings.light_quality);
    let xs = [0.0, 0.6, 1.2, 2.9];
    must_be(studio.floor_at(xs)?, xs.map(|x| 1.0 - roof_share(x)), tolerance)
}

fn sun(target: Target) -> Outcome {
    let mut studio = Studio::new(target, Lighting::Shadowed)?;
    // The four texels about the direction of (-1, 1, 0).
    let toward = DVec3::new(-1.0, 1.0, 0.0).normalize();
    studio.shine(|direction| {
        DVec3::splat(if direction.distance(toward) < 0.04 { 1e3 } else { 0.0 })
    })?;
    studio.set(roofed(matt(1.0), matt(1.0)))?;
    let solid_angle = 4.0 * (PI / 64.0).powi(2) * toward.x.abs();
    let lit = 1e3 * solid_angle * toward.y / PI;
    must_be(studio.floor_at([0.35, 0.65, 1.35, 1.65])?, [lit, 0.0, 0.0, lit], 0.02 * lit)
}

fn translucent(target: Target) -> Outcome {
    let mut studio = Studio::new(target, Lighting::Shadowed)?;
    let mut under = |edit: &dyn Fn(&mut Material)| {
        let mut scene = roofed(matt(1.0), matt(1.0));
        let corners = &scene.primitives[1].positions;
        scene.primitives[1].uvs[0] = corners.iter().map(|at| [at.x + 0.5, 0.5].into()).collect();
        scene.textures.push(Texture::new(Size::new(2, 1), vec![[255; 4], [255, 255, 255, 0]]));
        scene.lights.push(slanting());
        edit(&mut scene.materials[1]);
        studio.set(scene)?;
        studio.lit_share([0.75, 1.25])
    };
    let mut halves = TextureUse::new(0);
    (halves.sampler.magnify, halves.sampler.mipmap) = (TextureFilter::Nearest, None);
    for mode in [AlphaMode::Mask { cutoff: 0.5 }, AlphaMode::Blend] {
        let edit =
            |it: &mut Material| (it.alpha_mode, it.base_color_texture) = (mode, Some(halves));
        must_be(under(&edit)?, [0.0, 1.0], 1e-4)?;
    }
    must_be(under(&|it| it.transmission = 1.0)?, [1.0, 1.0], 1e-4)?;

    // Under the environment, a ceiling of alpha 0.75 lets a quarter through.
    let mut veil = matt(1.0);
    (veil.alpha_mode, veil.base_color[3]) = (AlphaMode::Blend, 0.75);
    studio.shine(|_| DVec3::ONE)?;
    studio.settings.light_quality = 4;
    studio.set(scene_of([(square(3.0, 0.0), matt(1.0)), (square(3.0, 0.1), veil)]))?;
    must_be(studio.floor_at([0.0])?, [0.25], 0.08)
}

fn opacity(target: Target) -> Outcome {
    let mut studio = Studio::new(target, Lighting::Shadowed)?;
    studio.shine(|_| DVec3::ONE)?;
    studio.settings.light_quality = 1;
    let blended = |alpha| {
        let mut material = matt(0.8);
        (material.alpha_mode, material.base_color[3]) = (AlphaMode::Blend, alpha);
        material
    };
    let mut floor = |[floor, roof]: [Material; 2], opacity, lighting| {
        let mut scene = roofed(floor, roof);
        scene.lights.push(slanting());
        (studio.settings.opacity, studio.settings.lighting) = (opacity, lighting);
        studio.set(scene)?;
        studio.floor_at([0.0, 1.0])
    };
    let cases = [(0.3, Lighting::Shadowed), (0.7, Lighting::Bounced), (0.3, Lighting::Bounced)];
    for (alpha, lighting) in cases.into_iter().take(if target.is_emulated() { 1 } else { 3 }) {
        let expected = floor([blended(alpha), blended(alpha)], None, lighting)?;
        // It takes the place of a material's own alpha.
        must_be(floor([matt(0.8), blended(0.1)], Some(alpha), lighting)?, expected, 1e-5)?;
        must_be(floor([matt(0.8), matt(0.8)], Some(alpha), lighting)?, expected, 1e-5)?;
    }
    Ok(())
}

fn wide_floor(target: Target) -> Outcome {
    let mut studio = Studio::new(target, Lighting::Shadowed)?;
    let mut scene = scene_of([(square(2000.0, 0.0), matt(1.0)), (square(0.5, 1.0), matt(1.0))]);
    scene.lights.push(slanting());
    studio.set(scene)?;
    must_be(studio.lit_share([0.48, 0.52, 1.48, 1.52, 40.0])?, [1.0, 0.0, 0.0, 1.0, 1.0], 1e-4)
}

fn ground(target: Target) -> Outcome {
    let mut studio = Studio::new(target, Lighting::Shadowed)?;
    let mut scene = scene_of([(meshes::cube(1), matt(1.0))]);
    let [low, high] = scene.bounds().map(|it| [it.min, it.max]).ok_or("the cube is empty")?;
    scene.lights.push(slanting());
    studio.set(scene)?;
    studio.settings.ground = true;
    let end = high.x + (high.y - low.y);
    let rays =
        [low.x - 0.1, end - 0.1, end + 0.1].map(|x| (DVec3::new(x, high.y, 0.0), DVec3::NEG_Y));
    let seen = studio.see(&rays)?;
    must_be([0, 1, 2].map(|at| seen[at].w.into()), [0.0, 1.0, 0.0], 1e-4)?;
    studio.settings.background = [0.5, 0.5, 0.5, 1.0];
    let seen = studio.see(&rays)?;
    must_be([0, 1, 2].map(|at| seen[at].y.into()), [0.5, 0.0, 0.5], 1e-4)
}
