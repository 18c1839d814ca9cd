//! The shaded outputs of a small scene that uses every part of a material.

use glam::{Affine2, DAffine3, DVec3, Vec2, Vec3};
use rastrum_core::fixed_function::has_output;
use rastrum_core::{
    AlphaMode, Backend, Camera, Instance, Light, LightKind, NormalSpace, Output, Projection, Scene,
    Size, Texture, TextureUse, Tonemap,
};
use rastrum_tests::{Outcome, Suite, Target, ensure, meshes};

use super::{Pair, TARGETS, hardware, settings};

const SIZE: Size = Size::new(320, 240);

pub fn register(suite: &mut Suite) {
    suite.test_on(TARGETS, "every_output", every_output);
    suite.test_on(TARGETS, "lights_tangents_and_tone_map", lights_tangents_and_tone_map);
    suite.test_on(TARGETS, "alpha_mask", alpha_mask);
    suite.test_on(TARGETS, "wireframe", wireframe);
    suite.test("each_output_is_drawn_or_refused", each_output_is_drawn_or_refused);
}

/// wgpu finds an output's shader by name, so no compiler notices one that is missing.
fn each_output_is_drawn_or_refused() -> Outcome {
    let mut backend = hardware()?;
    backend.set_scene(hills().into())?;
    Output::ALL.iter().try_for_each(|&output| {
        let drawn = backend.draw(&[camera()?], &settings(Size::new(8, 8), &[output]));
        ensure!(drawn.is_ok() == has_output(output), "{output}: {:?}", drawn.err());
        Ok(())
    })
}

/// A textured hill, and its mirror image seen from below.
pub fn hills() -> Scene {
    let height = |x: f64, y: f64| 0.2 * (3.0 * x).sin() * (2.0 * y).cos();
    let mut hill = meshes::sheet([5, 5], |at| at.extend(height(at.x, at.y)).as_vec3());
    hill.uvs =
        [1.0, 0.5].map(|scale| hill.positions.iter().map(|at| at.truncate() * scale).collect());
    hill.colors = hill.positions.iter().map(|at| [1.0, 1.0 - 0.5 * at.x, 1.0, 1.0]).collect();
    let mut scene = Scene::from_primitive(hill);
    let mirror = DAffine3::from_scale(DVec3::new(-1.1, 0.8, 1.0)) * DAffine3::from_rotation_x(3.0);
    scene.instances.push(Instance::new(0..1, mirror));

    let texel = |index: u8| [70 + index % 4 * 40, 90 + index / 4 * 30, 230, 40 + index % 3 * 100];
    scene.textures.push(Texture::new(Size::new(4, 4), (0..16).map(texel).collect()));
    // Without mip levels there is no anisotropy, which each adapter does in its own way.
    let mut plain = TextureUse::new(0);
    plain.sampler.mipmap = None;
    let mut turned = plain;
    turned.uv_set = 1;
    turned.transform = Affine2::from_angle_translation(0.6, Vec2::new(0.3, 0.1));
    let material = &mut scene.materials[0];
    (material.base_color_texture, material.normal_texture) = (Some(turned), Some(turned));
    (material.metallic_roughness_texture, material.metallic) = (Some(plain), 0.5);
    (material.emissive_texture, material.emissive) = (Some(plain), [0.1; 3]);
    material.occlusion_texture = Some(plain);
    // A sharp highlight would magnify the rounding of an adapter's filtered normal map.
    material.roughness = 1.0;
    scene
}

pub fn camera() -> Outcome<Camera> {
    let lens = Projection::Perspective { yfov_degrees: 45.0 };
    Ok(Camera::look_at(DVec3::new(0.4, 0.3, 2.6), DVec3::ZERO, DVec3::Y, lens, 0.1, 9.0)?)
}

/// Texture units weigh texels with as few as 8 bits, hence the tolerances.
fn every_output(target: Target) -> Outcome {
    let tolerances = [
        (Output::Color, 0.02),
        (Output::Albedo, 0.01),
        (Output::Normal, 0.02),
        (Output::Uv, 1e-4),
        (Output::Barycentric, 1e-3),
        (Output::Depth, 1e-4),
    ];
    let mut settings = settings(SIZE, &tolerances.map(|(output, _)| output));
    settings.normal_space = NormalSpace::Camera;
    let mut pair = Pair::new(target, hills())?;
    pair.draw(&[camera()?], &settings)?;
    tolerances.into_iter().try_for_each(|(output, most)| pair.must_agree(output, 0, most, 100))
}

fn lights_tangents_and_tone_map(target: Target) -> Outcome {
    let mut scene = hills();
    let hill = &mut scene.primitives[0];
    hill.normals = hill.positions.iter().map(|at| (*at * 0.4 + Vec3::Z).normalize()).collect();
    hill.tangents = vec![[0.8, 0.6, 0.0, -1.0]; hill.positions.len()];
    let (position, direction) = (DVec3::new(0.5, 0.5, 1.0), DVec3::NEG_Z);
    let spot = LightKind::Spot { position, direction, inner_radians: 0.2, outer_radians: 0.4 };
    let mut bulb = Light::new(LightKind::Point { position: DVec3::new(-0.6, -0.3, 0.7) }, [2.0; 3]);
    bulb.range = 1.2;
    scene.lights = vec![Light::new(spot, [6.0, 3.0, 1.0]), bulb];
    let mut settings = settings(SIZE, &[Output::Color]);
    (settings.tonemap, settings.up) = (Tonemap::Neutral, DVec3::Z);
    let mut pair = Pair::new(target, scene)?;
    pair.draw(&[camera()?], &settings)?;
    pair.must_agree(Output::Color, 0, 0.02, 100)
}

fn alpha_mask(target: Target) -> Outcome {
    let mut scene = hills();
    scene.materials[0].alpha_mode = AlphaMode::Mask { cutoff: 0.5 };
    let mut pair = Pair::new(target, scene)?;
    let settings = settings(SIZE, &[Output::Triangle, Output::Overdraw, Output::Albedo]);
    pair.draw(&[camera()?], &settings)?;
    settings.outputs.iter().try_for_each(|&output| pair.must_agree(output, 0, 0.01, 100))
}

fn wireframe(target: Target) -> Outcome {
    let mut pair = Pair::new(target, hills())?;
    let mut settings = settings(SIZE, &[Output::Color]);
    (settings.wireframe, settings.line_width) = (Some([1.0, 0.0, 0.0]), 2.0);
    pair.draw(&[camera()?], &settings)?;
    let [_, hardware] = pair.read(Output::Color, 0)?;
    let pixels = hardware.image().as_f32().unwrap_or_default().as_chunks().0;
    ensure!(pixels.contains(&[1.0, 0.0, 0.0, 1.0]), "there are no wires");
    pair.must_agree(Output::Color, 0, 0.02, 500)
}
