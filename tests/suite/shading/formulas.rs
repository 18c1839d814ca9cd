//! The BRDF, the lights and the tone map against their specifications, a case in each pixel.

use fastrand::Rng;
use glam::{DAffine3, DVec2, DVec3, Vec2, Vec3};
use rastrum_core::{
    Backend, Instance, Light, LightKind, Material, Scene, Settings, Size, Texture, TextureFilter,
    TextureUse, Tonemap,
};
use rastrum_tests::oracle::{LitPoint, tonemapped};
use rastrum_tests::{Canvas, Dice, Outcome, Suite, for_seeds, meshes};

use super::{colors, must_be_near, test_everywhere};

pub const SIZE: Size = Size::new(20, 20);
/// Of the surfaces, along the view axis.
pub const DISTANCE: f64 = 3.0;

pub fn register(suite: &mut Suite) {
    test_everywhere(suite, "the_brdf_is_that_of_gltf", the_brdf_is_that_of_gltf);
    test_everywhere(suite, "the_tone_map_is_pbr_neutral", |backend, settings| {
        check_tonemap(backend, settings, Tonemap::Neutral, 1e-5)
    });
    // A GPU's powers are approximate.
    test_everywhere(suite, "the_tone_map_is_aces", |backend, settings| {
        check_tonemap(backend, settings, Tonemap::Aces, 1e-4)
    });
    test_everywhere(suite, "the_tone_map_is_agx", |backend, settings| {
        check_tonemap(backend, settings, Tonemap::Agx, 1e-4)
    });
}

/// For each pixel, a triangle around its centre, and that centre in the world.
pub fn mosaic(canvas: &Canvas) -> impl Iterator<Item = ([Vec3; 3], DVec3)> {
    (0..SIZE.height).flat_map(|y| (0..SIZE.width).map(move |x| (x, y))).map(|(x, y)| {
        let (x, y) = (f64::from(x), f64::from(y));
        let corners = canvas.triangle([[x, y], [x + 0.5, y + 1.0], [x + 1.0, y]], DISTANCE);
        (corners, canvas.point(DVec2::new(x, y) + 0.5, DISTANCE).as_dvec3())
    })
}

/// The mosaic with the normal, colour, metalness and roughness of each of `points`.
pub fn dressed(canvas: &Canvas, points: &[LitPoint]) -> Scene {
    let mut primitive = meshes::soup(mosaic(canvas).map(|(corners, _)| corners));
    let mut texels = Vec::new();
    for (index, point) in points.iter().enumerate() {
        primitive.normals.extend([point.normal.as_vec3(); 3]);
        primitive.colors.extend([point.base_color.extend(1.0).as_vec4().to_array(); 3]);
        primitive.uvs[0].extend([Vec2::new((index as f32 + 0.5) / points.len() as f32, 0.5); 3]);
        texels
            .push([0.0, point.roughness, point.metallic, 1.0].map(|it| (255.0 * it).round() as u8));
    }
    let mut scene = Scene::from_primitive(primitive);
    scene.textures.push(Texture::new(Size::new(points.len() as u32, 1), texels));
    let mut used = TextureUse::new(0);
    used.sampler.magnify = TextureFilter::Nearest;
    let material = &mut scene.materials[0];
    (material.base_color, material.metallic, material.roughness) = ([1.0; 4], 1.0, 1.0);
    material.metallic_roughness_texture = Some(used);
    scene
}

fn the_brdf_is_that_of_gltf(backend: &mut dyn Backend, mut settings: Settings) -> Outcome {
    settings.size = SIZE;
    for_seeds(6, |seed, rng| {
        let canvas = rng.canvas(SIZE);
        let centre = canvas.point(canvas.extent() / 2.0, DISTANCE).as_dvec3();
        // Anywhere around the surfaces, so that some lights graze them from behind.
        let position = centre + 4.0 * rng.in_cube().normalize();
        let direction = centre - position;
        let kind = [
            LightKind::Directional { direction },
            LightKind::Point { position },
            LightKind::Spot { position, direction, inner_radians: 0.2, outer_radians: 0.7 },
        ][seed as usize % 3];
        let strength = if seed % 3 == 0 { 1.0 } else { 8.0 };
        let mut light = Light::new(kind, [3.0, 2.0, 1.0].map(|channel| strength * channel));
        light.range = if seed < 3 { f32::INFINITY } else { 6.0 };

        let point = |(_, at): (_, DVec3)| {
            let toward_light = if seed % 3 == 0 { -direction } else { position - at }.normalize();
            random_point(rng, at, (canvas.camera.eye() - at).normalize(), toward_light)
        };
        let points: Vec<_> = mosaic(&canvas).map(point).collect();
        let expected: Vec<_> = points.iter().map(|it| it.radiance(&[light]).extend(1.0)).collect();
        let mut scene = dressed(&canvas, &points);
        scene.lights.push(light);
        // The narrowest highlight turns the rounding of a direction into this much.
        must_be_near(&colors(backend, scene, canvas.camera, &settings)?, &expected, 1e-3)
    })
}

/// Half of them lie in or beside the highlight, however narrow it is.
pub fn random_point(
    rng: &mut Rng,
    position: DVec3,
    toward_camera: DVec3,
    toward_light: DVec3,
) -> LitPoint {
    let (any_metallic, any_roughness) = (rng.u8(..), rng.u8(..));
    let roughness = f64::from(rng.pick(&[0, 25, 255, any_roughness, any_roughness])) / 255.0;
    let half = (toward_camera + toward_light).normalize();
    let is_near = rng.bool() && half.dot(toward_camera) > 0.02;
    let spread = if is_near { 2.0 * roughness.max(0.06).powi(2) } else { 3.0 };
    let normal = std::iter::repeat_with(|| (half + spread * rng.in_cube()).normalize())
        .find(|normal| normal.dot(toward_camera) > 0.01)
        .expect("half of all directions face the camera");
    LitPoint {
        position,
        normal,
        toward_camera,
        base_color: rng.in_cube().abs(),
        metallic: f64::from(rng.pick(&[0, 255, any_metallic])) / 255.0,
        roughness,
        occlusion: 1.0,
        emissive: DVec3::ZERO,
    }
}

/// Each surface shows its emission alone, as its occlusion map shuts out the default lighting.
fn check_tonemap(
    backend: &mut dyn Backend,
    mut settings: Settings,
    tonemap: Tonemap,
    tolerance: f64,
) -> Outcome {
    (settings.size, settings.tonemap) = (SIZE, tonemap);
    let (canvas, rng, mut expected) = (Canvas::flat(SIZE), &mut Rng::with_seed(0), Vec::new());
    let mut scene = Scene::default();
    for (index, (corners, _)) in (0..).zip(mosaic(&canvas)) {
        let peak = rng.magnitude(0.02..100.0);
        let (share, other) = (rng.f64(), rng.f64());
        let mut emissive = [1.0, rng.pick(&[0.0, 1.0, share]), other].map(|it| (peak * it) as f32);
        rng.shuffle(&mut emissive);
        expected.push(tonemapped(tonemap, Vec3::from(emissive).as_dvec3()).extend(1.0));
        let mut material = Material::default();
        (material.emissive, material.occlusion_texture) = (emissive, Some(TextureUse::new(0)));
        scene.materials.push(material);
        scene.primitives.push(meshes::soup([corners]));
        scene.primitives[index as usize].material = index;
    }
    scene.instances.push(Instance::new(0..SIZE.pixel_count() as u32, DAffine3::IDENTITY));
    scene.textures.push(Texture::new(Size::new(1, 1), vec![[0; 4]]));
    must_be_near(&colors(backend, scene, canvas.camera, &settings)?, &expected, tolerance)
}
