//! A maple in autumn. Its leaves are sprays on alpha-masked cards.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Quat, Vec2, Vec3, Vec4};
use rastrum_core::{AlphaMode, Primitive, Size, Wrap};

use super::mesh::{mapped, painted, sheet, tube};
use super::noise::{fractal, noise};
use super::{Garden, ISLANDS, dielectric, on_ground, smoothstep, srgb_bytes};

/// Multiplies the lengths below.
const SCALE: f32 = 1.28;

/// From the tree's foot: the trunk's bends, each with its radius.
const TRUNK: [(Vec3, f32); 6] = [
    (Vec3::new(0.0, 0.0, 0.0), 0.115),
    (Vec3::new(-0.04, 0.2, 0.0), 0.058),
    (Vec3::new(-0.13, 0.42, 0.04), 0.052),
    (Vec3::new(0.08, 0.62, -0.02), 0.04),
    (Vec3::new(0.2, 0.82, -0.03), 0.028),
    (Vec3::new(0.08, 1.1, 0.0), 0.008),
];

/// For each cloud of leaves: where along the trunk its bough starts, its centre and its radius.
const CLOUDS: [(f32, Vec3, f32); 7] = [
    (0.38, Vec3::new(-0.52, 0.6, 0.2), 0.27),
    (0.55, Vec3::new(0.66, 0.72, 0.02), 0.3),
    (0.5, Vec3::new(-0.1, 0.76, -0.42), 0.26),
    (0.66, Vec3::new(-0.3, 0.92, 0.0), 0.27),
    (0.76, Vec3::new(0.44, 0.98, -0.16), 0.25),
    (0.72, Vec3::new(0.2, 0.9, 0.32), 0.2),
    (0.88, Vec3::new(0.06, 1.15, 0.0), 0.29),
];

/// Where the leaves lie on a card, and which way each points in turns. The first is alone in its
/// quarter.
const SPRAY: [(Vec2, f32); 5] = [
    (Vec2::new(0.25, 0.25), 0.62),
    (Vec2::new(0.73, 0.27), 0.9),
    (Vec2::new(0.27, 0.73), 0.35),
    (Vec2::new(0.75, 0.75), 0.1),
    (Vec2::new(0.62, 0.6), 0.2),
];

pub fn add(garden: &mut Garden) {
    let rng = &mut Rng::with_seed(3);
    let foot = on_ground(ISLANDS[1].centre + Vec2::new(-0.06, -0.08), 0.02);
    let trunk = |t| {
        let point = curve(&TRUNK.map(|(point, radius)| point.extend(radius)), t) * SCALE;
        (foot + point.truncate(), point.w)
    };
    let mut wood = vec![tube(&steps(24, trunk), 10)];
    let mut leaves = Vec::new();
    for (start, centre, radius) in CLOUDS {
        let ((from, girth), centre) = (trunk(start), foot + centre * SCALE);
        let radius = radius * SCALE;
        let fork = from.lerp(centre, 0.75) - 0.04 * Vec3::Y;
        wood.push(bough(from, fork, [0.6 * girth, 0.011]));
        wood.extend((0..4).map(|_| bough(fork, centre + in_cloud(rng) * radius, [0.009, 0.003])));
        for _ in 0..(1550.0 * radius * radius) as u32 {
            let offset = in_cloud(rng);
            let facing = Vec3::Y + 0.7 * offset + 0.9 * (in_cube(rng) - 0.5);
            leaves.push(card(centre + offset * radius, facing, 1.0, rng));
        }
    }
    for _ in 0..70 {
        let drift = Vec2::from_angle(rng.f32() * 3.4 - 0.9) * (0.5 + 0.75 * rng.f32().powi(2));
        let facing = Vec3::Y + 0.4 * (in_cube(rng) - 0.5);
        leaves.push(card(on_ground(ISLANDS[1].centre + drift, 0.014), facing, 0.5, rng));
    }

    let bark = |at: Vec3, _| Vec3::new(0.11, 0.07, 0.045) * (1.0 + 0.6 * noise(at * 40.0));
    garden.add(dielectric(0.8), wood.into_iter().map(|part| painted(part, bark)));
    let mut foliage = dielectric(0.7);
    let mut spray = garden.texture(Size::new(128, 128), |uv| srgb_bytes(spray_color(uv)));
    spray.sampler.wrap = [Wrap::Clamp; 2];
    foliage.base_color_texture = Some(spray);
    foliage.alpha_mode = AlphaMode::Mask { cutoff: 0.4 };
    foliage.double_sided = true;
    // Stands in for the light that comes through a leaf.
    foliage.emissive = [0.07, 0.004, 0.001];
    garden.add(foliage, leaves);
}

/// The Catmull-Rom curve through `points`, at `t` from 0 to 1.
fn curve(points: &[Vec4], t: f32) -> Vec4 {
    let place = t * (points.len() - 1) as f32;
    let [a, b, c, d] =
        [-1.0, 0.0, 1.0, 2.0].map(|step| points[((place + step) as usize).min(points.len() - 1)]);
    let s = place.fract();
    b + 0.5 * s * (c - a + s * (2.0 * a - 5.0 * b + 4.0 * c - d + s * (3.0 * (b - c) + d - a)))
}

fn steps(count: u8, point: impl Fn(f32) -> (Vec3, f32)) -> Vec<(Vec3, f32)> {
    (0..=count).map(|step| point(f32::from(step) / f32::from(count))).collect()
}

fn bough(from: Vec3, to: Vec3, [thick, thin]: [f32; 2]) -> Primitive {
    let point = |t: f32| {
        let straight = from.lerp(to, t);
        let wander = Vec3::AXES.map(|axis| noise(straight * 9.0 + 20.0 * axis));
        let wander = Vec3::from(wander) * from.distance(to) * 0.5 * t * (1.0 - t);
        (straight + wander, thick + (thin - thick) * t)
    };
    if thick > 0.01 { tube(&steps(8, point), 6) } else { tube(&steps(3, point), 3) }
}

fn in_cube(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32())
}

/// A point in a low dome of radius 1.
fn in_cloud(rng: &mut Rng) -> Vec3 {
    let spread = rng.f32();
    let height = 0.42 * (1.0 - spread) * rng.f32().sqrt() - 0.08 * rng.f32();
    on_ground(Vec2::from_angle(rng.f32() * TAU) * spread.sqrt(), height)
}

/// A card that shows `share` of the spray's width and height.
fn card(centre: Vec3, facing: Vec3, share: f32, rng: &mut Rng) -> Primitive {
    let turn = Quat::from_rotation_arc(Vec3::Z, facing.normalize())
        * Quat::from_rotation_z(rng.f32() * TAU);
    let side = share * (0.14 + 0.04 * rng.f32());
    let quad = sheet([1, 1], |at| centre + turn * ((at - 0.5) * side).extend(0.0));
    let ripeness = smoothstep(-0.3, 0.9, fractal(centre * 3.5, 2) + 0.5 * rng.f32() - 0.15);
    let color = Vec3::new(0.62, 0.025, 0.015).lerp(Vec3::new(0.95, 0.3, 0.02), ripeness);
    painted(mapped(quad, |_, at| at * share), |_, _| color)
}

fn spray_color(uv: Vec2) -> Vec4 {
    let leaf = |&(centre, turns): &(Vec2, f32)| {
        let offset = Vec2::from_angle(-turns * TAU).rotate(uv - centre);
        let lobes = offset.to_angle() / 0.78;
        let from_vein = 2.0 * (lobes - lobes.round()).abs();
        let length = 0.24 * (1.0 - 0.06 * lobes.round().powi(2));
        let edge = length * (1.0 - 0.58 * from_vein.powf(0.8));
        (edge - offset.length(), 1.0 - 0.25 * from_vein)
    };
    let (inside, light) =
        SPRAY.iter().map(leaf).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    Vec3::splat(if inside > -0.02 { light } else { 0.88 }).extend(smoothstep(-0.01, 0.01, inside))
}
