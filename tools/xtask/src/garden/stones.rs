//! The rocks and the moss that they stand in.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use glam::{Vec2, Vec3, Vec3Swizzles};
use rastrum_core::{Material, Primitive, Size};

use super::mesh::{mapped, painted, sheet};
use super::noise::{fractal, noise, tiled};
use super::{Garden, ISLANDS, Island, dielectric, on_ground, smoothstep, srgb_bytes};

const MOSS: [Vec3; 2] = [Vec3::new(0.045, 0.12, 0.015), Vec3::new(0.24, 0.33, 0.035)];

/// Each rock's island, its offset from that one's centre, and its radii.
const ROCKS: [(usize, Vec2, Vec3); 5] = [
    (2, Vec2::new(-0.05, -0.03), Vec3::new(0.24, 0.5, 0.2)),
    (2, Vec2::new(0.13, 0.09), Vec3::new(0.15, 0.17, 0.13)),
    (1, Vec2::new(0.27, 0.1), Vec3::new(0.2, 0.24, 0.18)),
    (1, Vec2::new(-0.12, 0.31), Vec3::new(0.13, 0.13, 0.11)),
    (0, Vec2::new(0.15, 0.15), Vec3::new(0.1, 0.1, 0.09)),
];

/// Adds them, and returns the material of stone.
pub fn add(garden: &mut Garden) -> Material {
    let grain = |uv| 0.5 * tiled(uv, 8) + 0.35 * tiled(uv, 19) + 0.3 * tiled(uv, 43);
    let mut stone = dielectric(0.75);
    stone.normal_texture = Some(garden.normal_map(Size::new(96, 96), |uv| 0.02 * grain(uv)));
    stone.base_color_texture = Some(garden.texture(Size::new(96, 96), |uv| {
        srgb_bytes(Vec3::splat(0.72 + 0.3 * grain(uv + 0.3)).extend(1.0))
    }));
    let rocks = ROCKS.into_iter().zip(11..).map(|((island, offset, radii), seed)| {
        rock(ISLANDS[island].centre + offset, radii, &mut Rng::with_seed(seed))
    });
    garden.add(stone.clone(), rocks);

    let mut moss = stone.clone();
    (moss.roughness, moss.normal_scale) = (1.0, 1.6);
    garden.add(moss, ISLANDS.iter().map(mound));
    stone
}

/// A ball with flat pieces split off it.
fn rock(centre: Vec2, radii: Vec3, rng: &mut Rng) -> Primitive {
    let mut cleave = |_| {
        let normal = (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5).normalize();
        normal / (0.62 + 0.3 * rng.f32())
    };
    let planes: [Vec3; 22] = std::array::from_fn(&mut cleave);
    let detail = (14.0 + 60.0 * radii.y) as u32;
    let shape = sheet([detail * 3 / 4, detail * 5 / 4], |at| {
        let (height, radius) = ((0.56 * at.x - 0.06) * PI).sin_cos();
        let direction = on_ground(Vec2::from_angle(at.y * TAU) * radius, height);
        // A high power makes this a maximum with worn corners.
        let reach: f32 = planes.iter().map(|plane| plane.dot(direction).max(0.0).powi(36)).sum();
        let position = on_ground(centre, 0.0) + direction * radii / (1.0 + reach).powf(1.0 / 36.0);
        position + direction * 0.012 * fractal(position * Vec3::new(11.0, 22.0, 11.0), 3)
    });
    let repeats = Vec2::new(6.0 * radii.y, (18.0 * radii.x).round());
    painted(mapped(shape, |_, at| at * repeats), |position, normal| {
        let strata = fractal(position * Vec3::new(4.0, 17.0, 4.0) + position.x * 9.0, 3);
        let bare =
            Vec3::new(0.15, 0.16, 0.18).lerp(Vec3::new(0.34, 0.31, 0.27), 0.5 + 0.6 * strata);
        let damp = 0.5 * normal.y + fractal(position * 12.0, 2) - 3.0 * position.y;
        bare.lerp(moss_color(position), smoothstep(0.05, 0.4, damp))
    })
}

fn mound(island: &Island) -> Primitive {
    let shape = sheet([12, (150.0 * island.radius) as u32 + 16], |at| {
        let direction = Vec2::from_angle(at.y * TAU);
        let shore = 1.06 + 0.13 * fractal((direction * 1.8 + island.centre * 7.0).extend(0.5), 3);
        let inland = at.x.powf(1.4);
        let place = island.centre + direction * island.radius * shore * (1.0 - inland);
        let cushions = 1.0 + 0.3 * noise((place * 13.0).extend(0.5));
        on_ground(place, 0.17 * island.radius * (inland * (2.0 - inland)).powf(0.6) * cushions)
    });
    painted(mapped(shape, |position, _| position.xz() * 4.5), |position, _| moss_color(position))
}

fn moss_color(position: Vec3) -> Vec3 {
    MOSS[0].lerp(MOSS[1], smoothstep(-0.6, 0.6, fractal(position * 8.0, 3)))
}
