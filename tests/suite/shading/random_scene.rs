//! Scenes that use every feature of materials and lights, in random combinations.

use fastrand::Rng;
use glam::{Affine2, DAffine3, DVec2, DVec3, Vec2, Vec3, Vec3Swizzles};
use rastrum_core::{
    AlphaMode, Camera, Instance, Light, LightKind, Material, Primitive, Projection, Scene, Size,
    Texture, TextureFilter, TextureUse, Wrap,
};
use rastrum_tests::{Dice, meshes};

const TEXTURES: u32 = 4;
const BALLS: u32 = 6;

/// Balls around the origin, over a floor that reaches behind any of `cameras`.
pub fn scene(rng: &mut Rng) -> Scene {
    let mut scene = Scene::default();
    scene.textures = (0..TEXTURES).map(|_| texture(rng)).collect();
    scene.materials = (0..=BALLS).map(|_| material(rng)).collect();
    for index in 0..BALLS {
        scene.primitives.push(dressed(meshes::ball(3), index, rng));
        for _ in 0..2 {
            let scale = DVec3::new(rng.pick(&[-0.5, 0.5]), rng.uniform(0.3..0.7), 0.6);
            let place = 1.5 * rng.in_cube();
            let pose = DAffine3::from_scale_rotation_translation(scale, rng.rotation(), place);
            scene.instances.push(Instance::new(index..index + 1, pose));
        }
    }
    let floor = meshes::sheet([2, 2], |at| Vec3::new(at.x as f32 - 0.5, 0.0, at.y as f32 - 0.5));
    scene.primitives.push(dressed(floor, BALLS, rng));
    let pose = DAffine3::from_translation(-DVec3::Y) * DAffine3::from_scale(DVec3::splat(30.0));
    scene.instances.push(Instance::new(BALLS..BALLS + 1, pose));
    // The most are more than constant memory is given.
    scene.lights = (0..rng.pick(&[0, 3, 21])).map(|_| light(rng)).collect();
    scene
}

/// A [`scene`] in which every other material is blended.
pub fn blended_scene(rng: &mut Rng) -> Scene {
    let mut scene = scene(rng);
    for material in scene.materials.iter_mut().skip(rng.usize(..2)).step_by(2) {
        material.alpha_mode = AlphaMode::Blend;
    }
    scene
}

/// A perspective camera and an orthographic one.
pub fn cameras(rng: &mut Rng) -> [Camera; 2] {
    [Projection::Perspective { yfov_degrees: 60.0 }, Projection::Orthographic { height: 4.0 }].map(
        |lens| {
            let DVec2 { x, y: z } = 4.0 * rng.direction();
            let eye = DVec3::new(x, rng.uniform(0.2..2.0), z);
            Camera::look_at(eye, DVec3::ZERO, DVec3::Y, lens, 0.1, 50.0).expect("it is valid")
        },
    )
}

fn texture(rng: &mut Rng) -> Texture {
    let size = Size::new(rng.pick(&[1, 7, 32, 100]), rng.pick(&[2, 13, 64]));
    let texels = (0..size.pixel_count()).map(|_| rng.u32(..).to_le_bytes()).collect();
    Texture::new(size, texels)
}

fn texture_use(rng: &mut Rng) -> Option<TextureUse> {
    let mut used = TextureUse::new(rng.u32(..TEXTURES));
    used.sampler.wrap = [(); 2].map(|()| rng.pick(&[Wrap::Repeat, Wrap::Mirror, Wrap::Clamp]));
    if rng.bool() {
        let mut filter = || rng.pick(&[TextureFilter::Nearest, TextureFilter::Linear]);
        (used.sampler.minify, used.sampler.magnify) = (filter(), filter());
        used.sampler.mipmap = Some(filter()).filter(|_| rng.bool());
    }
    if rng.bool() {
        let (scale, offset) = (3.0 * rng.in_square().as_vec2(), rng.in_square().as_vec2());
        used.transform = Affine2::from_scale_angle_translation(scale, rng.f32(), offset);
        used.uv_set = rng.u32(..2);
    }
    (rng.u32(..4) > 0).then_some(used)
}

fn material(rng: &mut Rng) -> Material {
    let mut material = Material::default();
    material.base_color = [(); 4].map(|()| 0.6 + 0.4 * rng.f32());
    material.emissive = [(); 3].map(|()| 0.2 * rng.f32());
    [material.metallic, material.roughness, material.normal_scale, material.occlusion_strength] =
        [(); 4].map(|()| rng.f32());
    [
        material.base_color_texture,
        material.metallic_roughness_texture,
        material.normal_texture,
        material.occlusion_texture,
        material.emissive_texture,
    ] = [(); 5].map(|()| texture_use(rng));
    material.alpha_mode = rng.pick(&[AlphaMode::Opaque, AlphaMode::Mask { cutoff: 0.35 }]);
    material.double_sided = rng.u32(..4) > 0;
    material.unlit = rng.u32(..6) == 0;
    material
}

/// Gives `primitive` most of the attributes.
fn dressed(mut primitive: Primitive, material: u32, rng: &mut Rng) -> Primitive {
    fn often<T>(rng: &mut Rng, positions: &[Vec3], value: impl Fn(Vec3) -> T) -> Vec<T> {
        positions.iter().copied().map(value).take(rng.pick(&[0, !0, !0, !0])).collect()
    }
    let (positions, sign) = (&primitive.positions, rng.pick(&[-1.0, 1.0]));
    primitive.normals = often(rng, positions, |at| (at + 0.4 * Vec3::Y).normalize());
    primitive.tangents = often(rng, positions, |at| [at.z + 0.1, 0.3, -at.x, sign]);
    primitive.colors = often(rng, positions, |at| (0.8 + 0.15 * at.xyzx()).into());
    primitive.uvs = [
        often(rng, positions, |at| 1.5 * at.xz() + 0.37 * at.y),
        often(rng, positions, |at| Vec2::new(at.y - at.z, 0.7 * at.x)),
    ];
    primitive.material = material;
    primitive
}

fn light(rng: &mut Rng) -> Light {
    let position = 4.0 * rng.in_cube();
    let (direction, inner_radians, outer_radians) = (-position, 0.2, 0.6);
    let kind = rng.pick(&[
        LightKind::Directional { direction },
        LightKind::Point { position },
        LightKind::Spot { position, direction, inner_radians, outer_radians },
    ]);
    let strength = if matches!(kind, LightKind::Directional { .. }) { 0.5 } else { 5.0 };
    let mut light = Light::new(kind, [(); 3].map(|()| strength * rng.f32()));
    light.range = rng.pick(&[6.0, f32::INFINITY]);
    light
}
