//! Scenes whose pixels can be worked out by hand.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, PI};

use glam::{DAffine3, DQuat, DVec2, DVec3, Vec2, Vec3, Vec4};
use rastrum_core::{
    AlphaMode, Camera, Light, LightKind, Output, Primitive, Projection, Scene, Size, Texture,
    TextureFilter, TextureUse, Wrap,
};
use rastrum_tests::{Outcome, Suite, Target, ensure};

use super::Drawn;

/// Odd, so that one pixel is on the camera's axis.
const SIDE: usize = 9;
const MIDDLE: [usize; 2] = [SIDE / 2; 2];
const LENS: Projection = Projection::Perspective { yfov_degrees: 90.0 };

pub fn register(suite: &mut Suite) {
    suite.test_on(Target::all(), "weights_lead_to_the_pixel_centre", weights_lead_to_the_centre);
    suite.test_on(Target::all(), "textures_are_upright_and_decoded", textures_are_upright);
    suite.test_on(Target::all(), "distant_texels_average_in_linear_light", distant_texels_average);
    suite.test_on(Target::all(), "wrap_modes", wrap_modes);
    suite.test_on(Target::all(), "a_mask_cuts_depth_too", a_mask_cuts_depth_too);
    suite.test_on(Target::all(), "normal_maps_follow_the_picture", normal_maps_follow_the_picture);
    suite.test_on(Target::all(), "lights_have_physical_units", lights_have_physical_units);
    suite.test_on(Target::all(), "the_default_lighting_turns_with_up", lighting_turns_with_up);
}

/// A white, rough square that fills the view, upright, with `texels` in two columns if any.
fn wall(texels: &[[u8; 4]]) -> Scene {
    let uvs = [Vec2::ZERO, Vec2::Y, Vec2::X, Vec2::ONE];
    let positions = uvs.map(|uv| Vec3::new(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0));
    let mut scene =
        Scene::from_primitive(Primitive::triangles(positions.into(), vec![0, 1, 2, 2, 1, 3]));
    scene.primitives[0].uvs[0] = uvs.into();
    (scene.materials[0].base_color, scene.materials[0].roughness) = ([1.0; 4], 1.0);
    if !texels.is_empty() {
        scene.textures.push(Texture::new(Size::new(2, texels.len() as u32 / 2), texels.into()));
    }
    scene
}

fn unfiltered() -> TextureUse {
    let mut used = TextureUse::new(0);
    used.sampler.magnify = TextureFilter::Nearest;
    used
}

/// The pixels of `output`, seen from 1 along z from the first instance.
fn draw(
    target: Target,
    scene: &Scene,
    output: Output,
) -> Outcome<impl Fn([usize; 2]) -> Vec4 + use<>> {
    let centre = scene.instances[0].world_from_model.translation;
    let camera = Camera::look_at(centre + DVec3::Z, centre, DVec3::Y, LENS, 0.1, 100.0)?;
    let mut settings = target.settings(Size::new(SIDE as u32, SIDE as u32));
    settings.outputs = vec![output];
    let values = Drawn::new(target, scene, &[camera], &settings)?.floats(output, 0)?;
    let channels = output.channels() as usize;
    Ok(move |[x, y]: [usize; 2]| {
        let mut pixel = [0.0; 4];
        pixel[..channels].copy_from_slice(&values[(y * SIDE + x) * channels..][..channels]);
        Vec4::from(pixel)
    })
}

fn near(found: Vec4, expected: impl Into<Vec4>, what: &str) -> Outcome {
    let expected = expected.into();
    ensure!(found.abs_diff_eq(expected, 0.005), "{what} is {found}, not {expected}");
    Ok(())
}

fn weights_lead_to_the_centre(target: Target) -> Outcome {
    // At 5, the last corner is behind the camera.
    for last_z in [0.3, 5.0] {
        let corners =
            [Vec3::new(-9.0, 9.0, -3.0), Vec3::new(9.0, 8.0, -6.0), Vec3::new(0.0, -20.0, last_z)];
        let scene = Scene::from_primitive(Primitive::triangles(corners.into(), vec![0, 1, 2]));
        let weights = draw(target, &scene, Output::Barycentric)?;
        for pixel in [MIDDLE, [3, 2], [5, 3]] {
            let point: Vec3 = (0..3).map(|i| corners[i] * weights(pixel)[i]).sum();
            let ndc = point.truncate().as_dvec2() / f64::from(1.0 - point.z);
            let found = (DVec2::new(ndc.x, -ndc.y) + 1.0) * SIDE as f64 / 2.0 - 0.5;
            let error = found.distance(pixel.map(|at| at as f64).into());
            ensure!(error < 0.005, "the weights at {pixel:?} lead to {found}");
        }
    }
    Ok(())
}

fn textures_are_upright(target: Target) -> Outcome {
    let mut scene = wall(&[[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [128; 4]]);
    scene.materials[0].base_color_texture = Some(unfiltered());
    scene.primitives[0].colors = vec![[0.5, 1.0, 1.0, 1.0]; 4];
    let albedo = draw(target, &scene, Output::Albedo)?;
    near(albedo([3, 3]), [0.5, 0.0, 0.0, 1.0], "the top left")?;
    near(albedo([5, 3]), [0.0, 1.0, 0.0, 1.0], "the top right")?;
    near(albedo([5, 5]), [0.108, 0.216, 0.216, 1.0], "the bottom right")
}

fn distant_texels_average(target: Target) -> Outcome {
    let mut scene = wall(&[[0; 4], [255; 4], [255; 4], [0; 4]]);
    let mut used = TextureUse::new(0);
    used.transform.matrix2 *= 1000.3;
    scene.materials[0].base_color_texture = Some(used);
    near(draw(target, &scene, Output::Albedo)?([2, 7]), [0.5, 0.5, 0.5, 1.0], "the far chequer")
}

fn wrap_modes(target: Target) -> Outcome {
    for (wrap, expected) in [
        (Wrap::Repeat, [0.0, 1.0, 0.0, 1.0]),
        (Wrap::Mirror, [1.0, 0.0, 1.0, 0.0]),
        (Wrap::Clamp, [0.0, 0.0, 1.0, 1.0]),
    ] {
        let mut scene = wall(&[[0; 4], [255; 4]]);
        let mut used = unfiltered();
        used.sampler.wrap[0] = wrap;
        used.transform.matrix2.x_axis.x = 3.0;
        used.transform.translation.x = -1.0;
        scene.materials[0].base_color_texture = Some(used);
        let albedo = draw(target, &scene, Output::Albedo)?;
        near([0, 2, 6, 8].map(|x| albedo([x, 4]).x).into(), expected, &format!("{wrap:?}"))?;
    }
    Ok(())
}

fn a_mask_cuts_depth_too(target: Target) -> Outcome {
    let mut scene = wall(&[[255, 255, 255, 100], [255, 255, 255, 150]]);
    scene.materials[0].base_color_texture = Some(unfiltered());
    scene.materials[0].alpha_mode = AlphaMode::Mask { cutoff: 0.5 };
    for (output, solid) in [(Output::Albedo, Vec4::ONE), (Output::Depth, Vec4::X)] {
        let image = draw(target, &scene, output)?;
        near(image([2, 4]), Vec4::ZERO, "the hole")?;
        near(image([6, 4]), solid, "the solid half")?;
    }
    Ok(())
}

fn normal_maps_follow_the_picture(target: Target) -> Outcome {
    const TILT: f32 = 0.5;
    // The texel leans right and up. Mirroring turns the picture; a back face reverses the normal.
    for (scale, expected) in [
        (DVec3::ONE, [TILT, TILT]),
        (DVec3::new(-1.0, 1.0, 1.0), [-TILT, TILT]),
        (DVec3::new(-1.0, 1.0, -1.0), [TILT, -TILT]),
    ] {
        for has_tangents in [false, true] {
            let mut scene = wall(&[[191, 191, 218, 255]; 2]);
            scene.materials[0].normal_texture = Some(TextureUse::new(0));
            scene.instances[0].world_from_model = DAffine3::from_scale(scale);
            if has_tangents {
                scene.primitives[0].normals = vec![Vec3::Z; 4];
                scene.primitives[0].tangents = vec![[1.0, 0.0, 0.0, 1.0]; 4];
            }
            let normal = draw(target, &scene, Output::Normal)?(MIDDLE);
            let what = format!("scaled by {scale}, tangents {has_tangents}: it");
            near(normal, [expected[0], expected[1], FRAC_1_SQRT_2, 0.0], &what)?;
        }
    }
    Ok(())
}

fn lights_have_physical_units(target: Target) -> Outcome {
    // Head on at roughness 1, all bounces raise the reflectance of 0.04 to 0.0425. The glossy lobe
    // takes 1 - ln 2 of that from the diffuse one, and its highlight is a quarter of it.
    const FULL: f32 = 1.0 + 0.0425 * (0.25 - (1.0 - LN_2));
    let centre = DVec3::new(7e6 + 0.3, -5e6, 3e6 + 0.1);
    let (position, direction) = (centre + 2.0 * DVec3::Z, DVec3::NEG_Z);
    let spot =
        |direction| LightKind::Spot { position, direction, inner_radians: 0.1, outer_radians: 0.2 };
    let lit_by = |kind, intensity, range| -> Outcome<Vec4> {
        let mut scene = wall(&[]);
        scene.instances[0].world_from_model = DAffine3::from_translation(centre);
        scene.lights.push(Light::new(kind, [intensity; 3]));
        scene.lights[0].range = range;
        Ok(draw(target, &scene, Output::Color)?(MIDDLE))
    };
    let unlit = lit_by(LightKind::Directional { direction }, 0.0, f32::INFINITY)?;
    for (kind, intensity, range, expected) in [
        (LightKind::Directional { direction }, PI, f32::INFINITY, FULL),
        (LightKind::Directional { direction: -direction }, PI, f32::INFINITY, 0.0),
        (LightKind::Point { position }, 4.0 * PI, f32::INFINITY, FULL),
        (LightKind::Point { position }, 4.0 * PI, 4.0, FULL * 15.0 / 16.0),
        (spot(direction), 4.0 * PI, f32::INFINITY, FULL),
        (spot(direction + 0.25 * DVec3::X), 4.0 * PI, f32::INFINITY, 0.0),
    ] {
        let added = lit_by(kind, intensity, range)? - unlit;
        near(added, Vec3::splat(expected).extend(0.0), &format!("the light of {kind:?}"))?;
    }
    Ok(())
}

fn lighting_turns_with_up(target: Target) -> Outcome {
    let color = |world_up: DVec3, lighting_up: DVec3| {
        let (mut scene, turn) = (wall(&[]), DQuat::from_rotation_arc(DVec3::Y, world_up));
        scene.instances[0].world_from_model = DAffine3::from_quat(turn);
        let camera = Camera::look_at(turn * DVec3::Z, DVec3::ZERO, world_up, LENS, 0.1, 10.0)?;
        let mut settings = target.settings(Size::new(SIDE as u32, SIDE as u32));
        (settings.outputs, settings.up) = (vec![Output::Color], lighting_up);
        Drawn::new(target, &scene, &[camera], &settings)?.floats(Output::Color, 0)
    };
    let upright = color(DVec3::Y, DVec3::Y)?;
    let is_same = |found: Vec<f32>| found.iter().zip(&upright).all(|(a, b)| (a - b).abs() < 1e-4);
    ensure!(is_same(color(DVec3::Z, DVec3::Z * 3.0)?), "a turned world looks different");
    ensure!(!is_same(color(DVec3::Z, DVec3::Y)?), "the lighting does not depend on up");
    Ok(())
}
