//! The raked gravel. It is flat: the furrows are a normal map, laid along each stroke of the rake.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use rastrum_core::{Primitive, Size};

use super::mesh::{mapped, sheet};
use super::noise::tiled;
use super::{Garden, HALF_EXTENT, ISLANDS, Island, dielectric, on_ground};

const FURROW_WIDTH: f32 = 0.08;
const FURROWS_IN_TEXTURE: f32 = 2.0;
const TEXTURE_WIDTH: f32 = FURROW_WIDTH * FURROWS_IN_TEXTURE;

pub fn add(garden: &mut Garden) {
    let crest = |uv: Vec2| (uv.y * FURROWS_IN_TEXTURE * PI).sin().powi(2);
    let mut material = dielectric(0.95);
    material.base_color = [0.66, 0.62, 0.54, 1.0];
    material.normal_texture = Some(garden.normal_map(Size::new(64, 64), |uv| {
        0.125 * crest(uv) + 0.008 * tiled(uv, 24) + 0.006 * tiled(uv, 7)
    }));
    material.occlusion_texture = Some(garden.texture(Size::new(32, 32), |uv| {
        let level = (255.0 * (0.5 + 0.42 * crest(uv).sqrt() + 0.08 * tiled(uv, 24))) as u8;
        [level, level, level, 255]
    }));
    let rings = ISLANDS.iter().zip(1u8..).map(|(island, layer)| rings(island, layer));
    garden.add(material, std::iter::once(waves()).chain(rings));
}

fn waves() -> Primitive {
    let bed =
        sheet([1, 96], |at| on_ground((2.0 * Vec2::new(at.y, at.x) - 1.0) * HALF_EXTENT, 0.0));
    mapped(bed, |Vec3 { x, z, .. }, _| Vec2::new(x, z + 0.045 * (3.4 * x).sin()) / TEXTURE_WIDTH)
}

fn rings(island: &Island, layer: u8) -> Primitive {
    let outer = island.radius + island.rings as f32 * FURROW_WIDTH;
    let repeats = (TAU * 0.75 * outer / TEXTURE_WIDTH).round();
    let disc = sheet([2, 96], |at| {
        let offset = Vec2::from_angle(at.y * TAU) * outer * (1.0 - 0.8 * at.x);
        on_ground(island.centre + offset, 0.001 * f32::from(layer))
    });
    mapped(disc, |_, at| Vec2::new(at.y * repeats, 0.8 * at.x * outer / TEXTURE_WIDTH))
}
