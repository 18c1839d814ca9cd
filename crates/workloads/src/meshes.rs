//! Meshes made to be hard for a rasterizer. Each is the same on every run.

use std::f32::consts::{FRAC_1_SQRT_2, PI, TAU};

use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec3, Vec2, Vec3};
use rastrum_core::{Error, Instance, Material, Primitive, Result, Scene};

const SEED: u64 = 1;
const MAX_ROCKS: u64 = 1 << 20;
const MAX_SLIVERS: u64 = 1 << 24;

/// `count` different closed meshes of 64 to 144 triangles, each with a transform of its own, in
/// rows over x and z in [-1, 1].
pub(crate) fn rocks(count: u32) -> Result<Scene> {
    Error::check_limit("the number of rocks", count.into(), MAX_ROCKS)?;
    let mut rng = Rng::with_seed(SEED);
    let row = f64::from(count).sqrt().ceil() as u32;
    let spacing = 2.0 / f64::from(row);
    let centre = |cell: u32| (f64::from(cell) + 0.5) * spacing - 1.0;
    let mut scene = Scene::default();
    scene.materials.push(Material::default());
    for index in 0..count {
        let world_from_model = DAffine3::from_scale_rotation_translation(
            DVec3::splat(spacing * (0.4 + 0.3 * rng.f64())),
            DQuat::from_rotation_x(rng.f64() * std::f64::consts::TAU),
            DVec3::new(centre(index % row), 0.0, centre(index / row)),
        );
        scene.primitives.push(rock(&mut rng));
        scene.instances.push(Instance::new(index..index + 1, world_from_model));
    }
    Ok(scene)
}

/// A dented unit sphere: two poles, then rings of vertices from the top down.
fn rock(rng: &mut Rng) -> Primitive {
    let (rings, sectors) = (rng.u32(4..=6), rng.u32(8..=12));
    let mut positions = vec![Vec3::Y, Vec3::NEG_Y];
    for ring in 1..=rings {
        let (radius, y) = (PI * ring as f32 / (rings + 1) as f32).sin_cos();
        for sector in 0..sectors {
            let (x, z) = (TAU * sector as f32 / sectors as f32).sin_cos();
            positions.push(Vec3::new(radius * x, y, radius * z) * (0.7 + 0.3 * rng.f32()));
        }
    }
    let mut indices = Vec::new();
    for sector in 0..sectors {
        let [left, right] = [sector, (sector + 1) % sectors]
            .map(|sector| move |ring: u32| 2 + ring * sectors + sector);
        indices.extend([0, left(0), right(0), 1, right(rings - 1), left(rings - 1)]);
        for ring in 1..rings {
            indices.extend([left(ring - 1), left(ring), right(ring)]);
            indices.extend([left(ring - 1), right(ring), right(ring - 1)]);
        }
    }
    Primitive::triangles(positions, indices)
}

/// `count` triangles that face +z and lie along the diagonals of x and y, with their centres
/// strewn over [-1, 1] × [-0.5, 0.5] × [-0.1, 0.1].
pub(crate) fn slivers(count: u32, length: f32, width: f32) -> Result<Scene> {
    Error::check_limit("the number of slivers", count.into(), MAX_SLIVERS)?;
    let mut rng = Rng::with_seed(SEED);
    let mut positions = Vec::new();
    for _ in 0..count {
        let centre = (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5) * Vec3::new(2.0, 1.0, 0.2);
        let along = Vec2::new(if rng.bool() { 1.0 } else { -1.0 }, 1.0) * FRAC_1_SQRT_2;
        let (tip, side) = (along * length / 2.0, along.perp() * width / 2.0);
        positions.extend([tip, side - tip, -side - tip].map(|corner| centre + corner.extend(0.0)));
    }
    Ok(Scene::from_primitive(Primitive::triangles(positions, (0..3 * count).collect())))
}

/// Puts each primitive's triangles in a random order.
pub(crate) fn shuffle(scene: &mut Scene, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    for primitive in scene.primitives.iter_mut().filter(|part| part.topology.corners() == 3) {
        rng.shuffle(primitive.indices.as_chunks_mut::<3>().0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn corners(primitive: &Primitive) -> impl Iterator<Item = [Vec3; 3]> {
        let triangles = primitive.indices.as_chunks::<3>().0.iter();
        triangles.map(|triangle| triangle.map(|index| primitive.positions[index as usize]))
    }

    #[test]
    fn rocks_differ_and_face_outward() {
        let scene = rocks(200).unwrap();
        scene.validate().unwrap();
        assert!((95..105).contains(&(scene.triangle_count() / 200)));
        assert!(scene.primitives.windows(2).all(|pair| pair[0] != pair[1]));
        let mut triangles = scene.primitives.iter().flat_map(corners);
        assert!(triangles.all(|[a, b, c]| a.dot(b.cross(c)) > 0.0));
    }

    #[test]
    fn slivers_face_z_with_the_stated_area() {
        for [a, b, c] in corners(&slivers(50, 2.0, 0.01).unwrap().primitives[0]) {
            assert!((b - a).cross(c - a).abs_diff_eq(Vec3::Z * 0.02, 1e-5));
        }
    }

    #[test]
    fn shuffling_changes_the_order_alone() {
        let ordered = slivers(50, 1.0, 0.1).unwrap();
        let mut shuffled = ordered.clone();
        shuffle(&mut shuffled, 7);
        assert_ne!(shuffled, ordered);
        shuffled.primitives[0].indices.as_chunks_mut::<3>().0.sort_unstable();
        assert_eq!(shuffled, ordered);
    }
}
