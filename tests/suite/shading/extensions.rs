//! glTF's material extensions against their specifications, a material in each pixel.

use fastrand::Rng;
use glam::{DAffine3, DVec3};
use rastrum_core::srgb::LINEAR_OF_BYTE;
use rastrum_core::{
    AlphaMode, Instance, Light, LightKind, Material, Scene, Size, Texture, TextureUse, Transparency,
};
use rastrum_tests::oracle::LitPoint;
use rastrum_tests::{Dice, Outcome, Suite, Target, ensure, for_seeds, meshes};

use super::formulas::{SIZE, dressed, mosaic, random_point};
use super::{color_settings, colors, must_be_near};

/// Of every instance, which a volume's thickness follows.
const SCALE: f32 = 2.0;

pub fn register(suite: &mut Suite) {
    suite.test_on(Target::all(), "extensions_are_those_of_gltf", extensions_are_those_of_gltf);
    suite.test_on(Target::all(), "the_plain_shader_has_ior_and_specular", plain_reflectance);
}

/// Materials with no more than these do not take the rich shader.
fn plain_reflectance(target: Target) -> Outcome {
    let (mut backend, mut settings) = (target.open(0)?, color_settings(target));
    (settings.size, settings.exposure) = (SIZE, "0".parse()?);
    for_seeds(6, |seed, rng| {
        let (canvas, toward_light) = (rng.canvas(SIZE), rng.in_cube().normalize());
        let light = Light::new(LightKind::Directional { direction: -toward_light }, [3.0; 3]);
        let point = |(_, at): (_, DVec3)| {
            random_point(rng, at, (canvas.camera.eye() - at).normalize(), toward_light)
        };
        let points = Vec::from_iter(mosaic(&canvas).map(point));
        let mut scene = dressed(&canvas, &points);
        let material = &mut scene.materials[0];
        (material.ior, material.specular) = ([1.45, 2.4, 0.0][seed as usize % 3], rng.f32());
        material.specular_color = [3.0 * rng.f32(); 3];
        ensure!(!material.has_extensions(), "{material:?} takes the rich shader");
        let radiance = |it: &LitPoint| {
            it.extended(material, it.normal.any_orthonormal_vector(), it.normal, &[light])
                .extend(1.0)
        };
        let expected = Vec::from_iter(points.iter().map(radiance));
        scene.lights.push(light);
        must_be_near(&colors(&mut *backend, scene, canvas.camera, &settings)?, &expected, 1e-3)
    })
}

/// The seeds take turns with the kernels that shade.
fn extensions_are_those_of_gltf(target: Target) -> Outcome {
    let mut backend = target.open(0)?;
    for_seeds(4, |seed, rng| {
        let (canvas, mut settings) = (rng.canvas(SIZE), color_settings(target));
        settings.size = SIZE;
        settings.transparency =
            if seed % 4 == 2 { Transparency::Ordered } else { Transparency::Exact };
        let toward_light = rng.in_cube().normalize();
        let light =
            Light::new(LightKind::Directional { direction: -toward_light }, [3.0, 2.0, 1.0]);
        let (mut scene, mut expected) = (Scene::default(), Vec::new());
        for (corners, at) in mosaic(&canvas) {
            let mut point =
                random_point(rng, at, (canvas.camera.eye() - at).normalize(), toward_light);
            point.emissive = 0.1 * rng.in_cube().abs();
            let tangent = rng.in_cube().reject_from(point.normal).normalize();
            let (mut material, mut seen) = (random_material(rng, &point, seed % 2 == 1), None);
            if rng.bool() {
                seen = Some(add_textures(rng, &mut scene, &mut material, (point.normal, tangent)));
            }
            let (mut seen, coat_normal) = seen.unwrap_or((material.clone(), point.normal));
            seen.thickness *= SCALE;
            expected.push(point.extended(&seen, tangent, coat_normal, &[light]).extend(1.0));

            material.alpha_mode = if seed % 4 < 2 { AlphaMode::Opaque } else { AlphaMode::Blend };
            let mut primitive = meshes::soup([corners.map(|corner| corner / SCALE)]);
            primitive.normals = vec![point.normal.as_vec3(); 3];
            primitive.tangents = vec![tangent.as_vec3().extend(1.0).to_array(); 3];
            primitive.material = scene.materials.len() as u32;
            scene.materials.push(material);
            scene.primitives.push(primitive);
        }
        let enlarged = DAffine3::from_scale(DVec3::splat(SCALE.into()));
        scene.instances.push(Instance::new(0..SIZE.pixel_count() as u32, enlarged));
        scene.lights.push(light);
        settings.exposure = "0".parse()?;
        must_be_near(&colors(&mut *backend, scene, canvas.camera, &settings)?, &expected, 2e-3)
    })
}

/// It has each extension by chance. All of a scene are glass or none, so none shows another.
fn random_material(rng: &mut Rng, point: &LitPoint, is_glass: bool) -> Material {
    let color = |rng: &mut Rng| rng.in_cube().abs().as_vec3().to_array();
    let mut material = Material::default();
    material.base_color = point.base_color.as_vec3().extend(1.0).into();
    (material.metallic, material.roughness) = (point.metallic as f32, point.roughness as f32);
    material.emissive = point.emissive.as_vec3().into();
    material.ior = rng.pick(&[1.5, 1.5, 0.0, 1.0, 1.33, 2.4]);
    if rng.bool() {
        (material.specular, material.specular_color) = (rng.f32(), color(rng).map(|it| 9.0 * it));
    }
    if rng.bool() {
        (material.sheen_color, material.sheen_roughness) = (color(rng), rng.f32());
    }
    if rng.bool() {
        (material.clearcoat, material.clearcoat_roughness) = (rng.f32(), rng.f32());
        material.clearcoat_normal_scale = rng.f32();
    }
    if is_glass {
        (material.transmission, material.thickness) = (1.0 - rng.f32(), rng.pick(&[0.0, 0.1, 0.5]));
        (material.attenuation_color, material.attenuation_distance) = (color(rng), 0.5 + rng.f32());
    }
    if rng.bool() {
        (material.iridescence, material.iridescence_ior) = (rng.f32(), 1.1 + rng.f32());
        material.iridescence_thickness = [50.0, 50.0 + 900.0 * rng.f32()];
    }
    if rng.bool() {
        (material.anisotropy, material.anisotropy_rotation) = (rng.f32(), 7.0 * rng.f32());
    }
    material
}

/// Gives `material` a texture of one texel in each slot of an extension. Returns the material with
/// the same look and no textures, and its coat's normal.
fn add_textures(
    rng: &mut Rng,
    scene: &mut Scene,
    material: &mut Material,
    (normal, tangent): (DVec3, DVec3),
) -> (Material, DVec3) {
    let mut seen = material.clone();
    let mut add = |slot: &mut Option<TextureUse>| {
        let texel = [(); 4].map(|()| rng.u8(1..));
        *slot = Some(TextureUse::new(scene.textures.len() as u32));
        scene.textures.push(Texture::new(Size::new(1, 1), vec![texel]));
        texel
    };
    let share = |texel: [u8; 4], channel: usize| f32::from(texel[channel]) / 255.0;
    let tint = |color: [f32; 3], texel: [u8; 4]| {
        [0, 1, 2].map(|at| color[at] * LINEAR_OF_BYTE[usize::from(texel[at])])
    };
    let signed =
        |texel: [u8; 4]| DVec3::from_array([0, 1, 2].map(|at| f64::from(texel[at]) / 127.5 - 1.0));
    seen.specular *= share(add(&mut material.specular_texture), 3);
    seen.specular_color = tint(seen.specular_color, add(&mut material.specular_color_texture));
    seen.sheen_color = tint(seen.sheen_color, add(&mut material.sheen_color_texture));
    seen.sheen_roughness *= share(add(&mut material.sheen_roughness_texture), 3);
    seen.clearcoat *= share(add(&mut material.clearcoat_texture), 0);
    seen.clearcoat_roughness *= share(add(&mut material.clearcoat_roughness_texture), 1);
    seen.transmission *= share(add(&mut material.transmission_texture), 0);
    seen.thickness *= share(add(&mut material.thickness_texture), 1);
    seen.iridescence *= share(add(&mut material.iridescence_texture), 0);
    let [least, most] = &mut seen.iridescence_thickness;
    *most = *least + (*most - *least) * share(add(&mut material.iridescence_thickness_texture), 1);
    let grain = add(&mut material.anisotropy_texture);
    seen.anisotropy *= share(grain, 2);
    seen.anisotropy_rotation += signed(grain).truncate().to_angle() as f32;
    let bent = signed(add(&mut material.clearcoat_normal_texture));
    let sideways = tangent * bent.x + normal.cross(tangent) * bent.y;
    (seen, (sideways * f64::from(material.clearcoat_normal_scale) + normal * bent.z).normalize())
}
