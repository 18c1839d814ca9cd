//! Makes the demo scene: a raked gravel garden in a tray, with a maple and a stone lantern.
//!
//! Lengths are in metres, y is up, and the gravel lies at y = 0.

mod glb;
mod gravel;
mod maple;
mod mesh;
mod noise;
mod props;
mod stones;

use std::path::Path;

use glam::{DAffine3, UVec2, Vec2, Vec3, Vec4};
use rastrum_core::{
    Instance, Light, LightKind, Material, Primitive, Result, Scene, Size, Texture, TextureUse,
};
use rastrum_image::srgb8_from_linear;

/// Half the gravel's extent along x and z.
const HALF_EXTENT: Vec2 = Vec2::new(1.75, 1.15);
const TOWARD_SUN: Vec3 = Vec3::new(-0.66, 0.56, 0.50);
const SUNLIGHT: Vec3 = Vec3::new(4.3, 3.5, 2.5);

/// A mound of moss with rings raked around it.
struct Island {
    centre: Vec2,
    radius: f32,
    rings: u32,
}

/// Where rings meet, the later island's lie on top.
const ISLANDS: [Island; 3] = [
    Island { centre: Vec2::new(1.0, -0.42), radius: 0.27, rings: 4 },
    Island { centre: Vec2::new(-0.92, -0.3), radius: 0.46, rings: 4 },
    Island { centre: Vec2::new(0.3, 0.36), radius: 0.25, rings: 5 },
];

/// Writes the scene as a GLB file.
pub fn write(path: &Path) -> Result<()> {
    let mut garden = Garden::default();
    garden.0.lights.push(Light::new(
        LightKind::Directional { direction: -TOWARD_SUN.normalize().as_dvec3() },
        SUNLIGHT.into(),
    ));
    gravel::add(&mut garden);
    let stone = stones::add(&mut garden);
    maple::add(&mut garden);
    props::add(&mut garden, stone);
    let Garden(mut scene) = garden;
    scene.instances = vec![Instance::new(0..scene.primitives.len() as u32, DAffine3::IDENTITY)];
    rastrum_image::write_atomically(path, glb::encode(&scene)?)
}

#[derive(Default)]
struct Garden(Scene);

impl Garden {
    /// Adds `parts` as one primitive in `material`.
    fn add(&mut self, material: Material, parts: impl IntoIterator<Item = Primitive>) {
        let mut primitive = mesh::join(parts);
        if material.textures().iter().all(Option::is_none) {
            primitive.uvs = Default::default();
        }
        primitive.material = self.0.materials.len() as u32;
        self.0.materials.push(material);
        self.0.primitives.push(primitive);
    }

    /// Adds a picture, given the bytes at each texel's coordinates.
    fn texture(&mut self, size: Size, texel: impl Fn(Vec2) -> [u8; 4]) -> TextureUse {
        self.0.textures.push(Texture::new(size, texel_centres(size).map(texel).collect()));
        TextureUse::new(self.0.textures.len() as u32 - 1)
    }

    /// Adds the normal map of a height field whose slopes are per unit of its coordinates.
    fn normal_map(&mut self, size: Size, height: impl Fn(Vec2) -> f32) -> TextureUse {
        let step = 0.5 / size.width as f32;
        self.texture(size, |uv| {
            let slope =
                |along: Vec2| (height(uv + along * step) - height(uv - along * step)) / step;
            // A normal map's y points up the picture, against v.
            let normal = Vec3::new(-slope(Vec2::X), slope(Vec2::Y), 2.0).normalize();
            (normal * 127.5 + 128.0).extend(255.0).to_array().map(|value| value as u8)
        })
    }
}

fn texel_centres(Size { width, height }: Size) -> impl Iterator<Item = Vec2> {
    let extent = UVec2::new(width, height).as_vec2();
    (0..width * height).map(move |i| (UVec2::new(i % width, i / width).as_vec2() + 0.5) / extent)
}

fn srgb_bytes(color: Vec4) -> [u8; 4] {
    let [r, g, b] = color.truncate().to_array().map(srgb8_from_linear);
    [r, g, b, (color.w * 255.0).round() as u8]
}

/// A one-sided dielectric whose colour comes from its vertices.
fn dielectric(roughness: f32) -> Material {
    let mut material = Material::default();
    material.base_color = [1.0; 4];
    material.roughness = roughness;
    material.double_sided = false;
    material
}

fn on_ground(at: Vec2, height: f32) -> Vec3 {
    Vec3::new(at.x, height, at.y)
}

fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
