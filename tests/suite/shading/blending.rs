//! Lit, textured and blended layers against a ray caster in f64.

use fastrand::Rng;
use glam::{DAffine3, DVec2, DVec3, DVec4, Vec2, Vec3, Vec4};
use rastrum_core::{
    AlphaMode, Backend, BackendKind, Instance, Light, LightKind, Material, Primitive, Scene,
    Settings, Size, Texture, TextureUse, Tonemap, Transparency,
};
use rastrum_tests::oracle::{LitPoint, tonemapped};
use rastrum_tests::{Canvas, Dice, Outcome, Suite, for_seeds, meshes};

use super::{colors, must_be_near, test_everywhere};

const SIZE: Size = Size::new(21, 13);
const LAYERS: u32 = 5;
const TEXTURE_SIDE: u32 = 4;

pub fn register(suite: &mut Suite) {
    test_everywhere(suite, "lit_layers_blend_as_rays_find_them", lit_layers_blend);
}

fn lit_layers_blend(backend: &mut dyn Backend, mut settings: Settings) -> Outcome {
    let is_hardware = backend.device().backend == BackendKind::Wgpu;
    // Texture units weigh texels with as few as 8 bits.
    let tolerance = if is_hardware { 0.04 } else { 2e-5 };
    (settings.size, settings.background) = (SIZE, [0.1, 0.2, 0.3, 0.5]);
    for_seeds(8, |seed, rng| {
        let is_exact = seed & 1 != 0 && !is_hardware;
        settings.transparency = if is_exact { Transparency::Exact } else { Transparency::Ordered };
        settings.tonemap = if seed & 2 != 0 { Tonemap::Neutral } else { Tonemap::None };
        let canvas = rng.canvas(SIZE);
        let scene = layers(rng, &canvas, seed & 4 != 0);
        let pixels = (0..SIZE.height).flat_map(|y| (0..SIZE.width).map(move |x| [x, y]));
        let through = |pixel: [u32; 2]| canvas.point(DVec2::from(pixel.map(f64::from)) + 0.5, 9.0);
        let cast = |pixel| cast(&scene, &settings, canvas.camera.eye(), through(pixel).as_dvec3());
        let expected: Vec<_> = pixels.map(cast).collect();
        must_be_near(&colors(backend, scene, canvas.camera, &settings)?, &expected, tolerance)
    })
}

/// Triangles that fill the view and cut through each other. Their corners need no snapping.
fn layers(rng: &mut Rng, canvas: &Canvas, has_opaque: bool) -> Scene {
    let mut scene = Scene::default();
    let eye = canvas.camera.eye();
    for layer in 0..LAYERS {
        let mut pixels = [[-3.0, -2.0], [-2.0, 40.0], [50.0, -3.0]];
        // Some show their backs.
        rng.shuffle(&mut pixels);
        let corners @ [a, b, c] = pixels.map(|at| canvas.point(at.into(), rng.uniform(2.0..6.0)));
        let mut triangle = meshes::soup([corners]);
        let flat = (b - a).cross(c - a).normalize();
        triangle.normals = (0..3).map(|_| flat + 0.2 * rng.in_cube().as_vec3()).collect();
        triangle.tangents = vec![(b - a).normalize().extend(rng.pick(&[-1.0, 1.0])).into(); 3];
        triangle.uvs[0] = (0..3).map(|_| rng.in_square().as_vec2()).collect();
        triangle.colors = (0..3).map(|_| [(); 4].map(|()| 0.5 + 0.5 * rng.f32())).collect();
        triangle.material = layer;
        scene.primitives.push(triangle);
        let is_opaque = has_opaque && layer == LAYERS / 2;
        scene.materials.push(material(rng, is_opaque));
    }
    scene.instances.push(Instance::new(0..LAYERS, DAffine3::IDENTITY));
    let mut texture = |_| {
        let texels = (0..TEXTURE_SIDE.pow(2)).map(|_| [(); 4].map(|()| rng.u8(100..)));
        Texture::new(Size::new(TEXTURE_SIDE, TEXTURE_SIDE), texels.collect())
    };
    scene.textures = (0..3).map(&mut texture).collect();
    let direction = canvas.point(DVec2::ZERO, 1.0).as_dvec3() - eye;
    scene.lights = vec![
        Light::new(LightKind::Directional { direction }, [3.0, 2.5, 2.0]),
        Light::new(LightKind::Point { position: eye + 0.5 * rng.in_cube() }, [5.0, 9.0, 14.0]),
    ];
    scene
}

fn material(rng: &mut Rng, is_opaque: bool) -> Material {
    let mut material = Material::default();
    material.alpha_mode = if is_opaque { AlphaMode::Opaque } else { AlphaMode::Blend };
    material.base_color = [(); 4].map(|()| 0.6 + 0.4 * rng.f32());
    material.emissive = [(); 3].map(|()| rng.f32());
    [material.metallic, material.occlusion_strength] = [(); 2].map(|()| rng.f32());
    (material.roughness, material.normal_scale) = (0.9, 0.3);
    [
        material.base_color_texture,
        material.metallic_roughness_texture,
        material.normal_texture,
        material.occlusion_texture,
        material.emissive_texture,
    ] = [(); 5].map(|()| {
        let mut used = TextureUse::new(rng.u32(..3));
        used.sampler.mipmap = None;
        Some(used)
    });
    material
}

/// Where a ray meets a layer.
struct Hit {
    distance: f64,
    /// With straight alpha.
    color: DVec4,
    is_opaque: bool,
}

/// The premultiplied colour along the ray from `eye` through `target`.
fn cast(scene: &Scene, settings: &Settings, eye: DVec3, target: DVec3) -> DVec4 {
    let ray = (target - eye).normalize();
    let mut hits: Vec<_> = scene.primitives.iter().map(|it| hit(scene, it, eye, ray)).collect();
    let wall = hits.iter().find(|hit| hit.is_opaque).map_or(f64::INFINITY, |hit| hit.distance);
    hits.retain(|hit| hit.distance <= wall);
    match settings.transparency {
        Transparency::Exact => hits.sort_by(|a, b| b.distance.total_cmp(&a.distance)),
        _ => hits.sort_by_key(|hit| !hit.is_opaque),
    }
    hits.iter().fold(Vec4::from(settings.background).as_dvec4(), |behind, Hit { color, .. }| {
        let shown = tonemapped(settings.tonemap, color.truncate());
        behind.lerp(shown.extend(1.0), color.w)
    })
}

fn hit(scene: &Scene, triangle: &Primitive, eye: DVec3, ray: DVec3) -> Hit {
    let [a, b, c] = [0, 1, 2].map(|corner| triangle.positions[corner].as_dvec3() - eye);
    let volumes = DVec3::new(ray.dot(b.cross(c)), ray.dot(c.cross(a)), ray.dot(a.cross(b)));
    let weights = volumes / volumes.element_sum();
    assert!(weights.min_element() > 0.0, "a layer does not fill the view");
    let mix = |value: &dyn Fn(usize) -> Vec4| -> DVec4 {
        (0..3).map(|corner| value(corner).as_dvec4() * weights[corner]).sum()
    };
    let offset = a * weights.x + b * weights.y + c * weights.z;
    let uv = mix(&|corner| (triangle.uvs[0][corner], Vec2::ZERO).into()).truncate().truncate();
    let material = &scene.materials[triangle.material as usize];
    let texel = |used: Option<TextureUse>, is_srgb| {
        bilinear(&scene.textures[used.expect("it has all five").texture as usize], uv, is_srgb)
    };

    let normal = mix(&|corner| triangle.normals[corner].extend(0.0)).truncate().normalize();
    let along_u = Vec4::from(triangle.tangents[0]).as_dvec4();
    let tangent = along_u.truncate().reject_from(normal).normalize();
    let bent = 2.0 * texel(material.normal_texture, false) - 1.0;
    let sideways = tangent * bent.x + normal.cross(tangent) * along_u.w * bent.y;
    let normal = (sideways * f64::from(material.normal_scale) + normal * bent.z).normalize();
    let is_front = (b - a).cross(c - a).dot(ray) < 0.0;

    let base = texel(material.base_color_texture, true)
        * Vec4::from(material.base_color).as_dvec4()
        * mix(&|corner| triangle.colors[corner].into());
    let finish = texel(material.metallic_roughness_texture, false);
    let occlusion = texel(material.occlusion_texture, false).x;
    let point = LitPoint {
        position: eye + offset,
        normal: if is_front { normal } else { -normal },
        toward_camera: -ray,
        base_color: base.truncate(),
        metallic: f64::from(material.metallic) * finish.z,
        roughness: f64::from(material.roughness) * finish.y,
        occlusion: 1.0 + f64::from(material.occlusion_strength) * (occlusion - 1.0),
        emissive: texel(material.emissive_texture, true).truncate()
            * Vec3::from(material.emissive).as_dvec3(),
    };
    let is_opaque = material.alpha_mode == AlphaMode::Opaque;
    let color = point.radiance(&scene.lights).extend(if is_opaque { 1.0 } else { base.w });
    Hit { distance: offset.length(), color, is_opaque }
}

/// A repeating texture, decoded before it is filtered.
fn bilinear(texture: &Texture, uv: DVec2, is_srgb: bool) -> DVec4 {
    let side = f64::from(TEXTURE_SIDE);
    let place = uv * side - 0.5;
    let texel = |dx: f64, dy: f64| {
        let at = (place.floor() + DVec2::new(dx, dy)).rem_euclid(DVec2::splat(side));
        let bytes = texture.texels[(at.y * side + at.x) as usize];
        let stored = DVec4::from(bytes.map(f64::from)) / 255.0;
        // No byte here is on the straight part of the sRGB curve.
        let decoded = ((stored.truncate() + 0.055) / 1.055).powf(2.4);
        if is_srgb { decoded.extend(stored.w) } else { stored }
    };
    let share = place - place.floor();
    let row = |dy| texel(0.0, dy).lerp(texel(1.0, dy), share.x);
    row(0.0).lerp(row(1.0), share.y)
}
