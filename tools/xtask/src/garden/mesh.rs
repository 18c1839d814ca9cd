//! Ways to make and change geometry.

use std::collections::HashMap;
use std::f32::consts::TAU;

use glam::{Affine3A, Quat, UVec2, Vec2, Vec3};
use rastrum_core::Primitive;

/// A smooth grid of quads over the unit square, which also gives its texture coordinates. The
/// front is on the side of dP/du × dP/dv.
pub fn sheet([columns, rows]: [u32; 2], place: impl Fn(Vec2) -> Vec3) -> Primitive {
    let (stride, quads) = (columns + 1, UVec2::new(columns, rows).as_vec2());
    let uvs: Vec<_> = (0..stride * (rows + 1))
        .map(|index| UVec2::new(index % stride, index / stride).as_vec2() / quads)
        .collect();
    let indices = (0..rows * columns)
        .map(|quad| quad / columns * stride + quad % columns)
        .flat_map(|a| [a, a + 1, a + stride, a + 1, a + stride + 1, a + stride])
        .collect();
    let mut sheet = Primitive::triangles(uvs.iter().copied().map(place).collect(), indices);
    sheet.uvs[0] = uvs;
    sheet.normals = smooth_normals(&sheet);
    sheet
}

/// Vertices in one place share a normal, which hides seams and poles.
fn smooth_normals(Primitive { positions, indices, .. }: &Primitive) -> Vec<Vec3> {
    let place = |position: Vec3| (position * 2e4 + 0.37).floor().as_ivec3();
    let mut sums = HashMap::<_, Vec3>::new();
    for triangle in indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|index| positions[index as usize]);
        for corner in [a, b, c] {
            *sums.entry(place(corner)).or_default() += (b - a).cross(c - a);
        }
    }
    positions.iter().map(|&position| sums[&place(position)].normalize_or(Vec3::Y)).collect()
}

/// The item at `t` from 0 to 1.
pub fn along<T: Copy>(items: &[T], t: f32) -> T {
    items[(t * (items.len() - 1) as f32).round() as usize]
}

/// Turns a profile of radii and heights, from bottom to top, around the y axis.
pub fn lathe(profile: &[[f32; 2]], sides: u32) -> Primitive {
    sheet([profile.len() as u32 - 1, sides], |at| {
        let [radius, height] = along(profile, at.x);
        super::on_ground(Vec2::from_angle(at.y * TAU) * radius, height)
    })
}

/// A tube through points, each with a radius.
pub fn tube(points: &[(Vec3, f32)], sides: u32) -> Primitive {
    let mut frame = Quat::IDENTITY;
    let rings: Vec<_> = (0..points.len())
        .map(|i| {
            let ahead = points[(i + 1).min(points.len() - 1)].0 - points[i.saturating_sub(1)].0;
            frame = Quat::from_rotation_arc(frame * Vec3::Y, ahead.normalize()) * frame;
            (points[i], frame)
        })
        .collect();
    sheet([points.len() as u32 - 1, sides], |at| {
        let ((centre, radius), frame) = along(&rings, at.x);
        centre + frame * super::on_ground(Vec2::from_angle(at.y * TAU) * radius, 0.0)
    })
}

/// `transform` must not stretch.
pub fn placed(mut primitive: Primitive, transform: Affine3A) -> Primitive {
    for (position, normal) in primitive.positions.iter_mut().zip(&mut primitive.normals) {
        *position = transform.transform_point3(*position);
        *normal = transform.transform_vector3(*normal).normalize();
    }
    primitive
}

/// Colours each vertex by its position and normal.
pub fn painted(mut primitive: Primitive, paint: impl Fn(Vec3, Vec3) -> Vec3) -> Primitive {
    primitive.colors = std::iter::zip(&primitive.positions, &primitive.normals)
        .map(|(&position, &normal)| paint(position, normal).extend(1.0).into())
        .collect();
    primitive
}

/// Sets each vertex's texture coordinates from its position and those that it has.
pub fn mapped(mut primitive: Primitive, map: impl Fn(Vec3, Vec2) -> Vec2) -> Primitive {
    for (uv, &position) in primitive.uvs[0].iter_mut().zip(&primitive.positions) {
        *uv = map(position, *uv);
    }
    primitive
}

/// All parts must have the same attributes.
pub fn join(parts: impl IntoIterator<Item = Primitive>) -> Primitive {
    let mut whole = Primitive::default();
    for part in parts {
        let first = whole.positions.len() as u32;
        whole.indices.extend(part.indices.iter().map(|index| first + index));
        whole.positions.extend(part.positions);
        whole.normals.extend(part.normals);
        whole.colors.extend(part.colors);
        for (uvs, more) in whole.uvs.iter_mut().zip(part.uvs) {
            uvs.extend(more);
        }
    }
    whole
}
