//! Simple geometry for tests.

use fastrand::Rng;
use glam::{DVec2, DVec3, Vec3};
use rastrum_core::Primitive;

/// Triangles that share no vertices.
pub fn soup(triangles: impl IntoIterator<Item = [Vec3; 3]>) -> Primitive {
    let positions: Vec<_> = triangles.into_iter().flatten().collect();
    let indices = (0..positions.len() as u32).collect();
    Primitive::triangles(positions, indices)
}

/// `columns` × `rows` quads. `place` is given each vertex's place in the unit square.
pub fn sheet([columns, rows]: [u32; 2], mut place: impl FnMut(DVec2) -> Vec3) -> Primitive {
    let stride = columns + 1;
    let quads = DVec2::new(columns.into(), rows.into());
    let positions = (0..stride * (rows + 1))
        .map(|index| place(DVec2::new((index % stride).into(), (index / stride).into()) / quads))
        .collect();
    let indices = (0..rows * columns)
        .map(|quad| quad / columns * stride + quad % columns)
        .flat_map(|a| [a, a + stride, a + 1, a + 1, a + stride, a + stride + 1])
        .collect();
    Primitive::triangles(positions, indices)
}

/// The closed surface of the cube from -1 to 1, facing out, with `quads` along each edge.
pub fn cube(quads: u32) -> Primitive {
    let mut cube = Primitive::default();
    for face in 0..6 {
        let side = if face < 3 { 1.0 } else { -1.0 };
        let sheet = sheet([quads; 2], |at| {
            let (u, v) = if face < 3 { (at.y, at.x) } else { (at.x, at.y) };
            let mut position = [side, 2.0 * u - 1.0, 2.0 * v - 1.0];
            position.rotate_right(face % 3);
            DVec3::from(position).as_vec3()
        });
        append(&mut cube, &sheet);
    }
    cube
}

/// A closed, bumpy ball of about unit radius, facing out.
pub fn ball(quads: u32) -> Primitive {
    let mut ball = cube(quads);
    for position in &mut ball.positions {
        let direction = position.normalize();
        *position =
            direction * (1.0 + 0.15 * (7.0 * direction.x).sin() * (5.0 * direction.y).cos());
    }
    ball
}

/// Adds the triangles of `more` to `primitive`.
pub fn append(primitive: &mut Primitive, more: &Primitive) {
    let first = primitive.positions.len() as u32;
    primitive.positions.extend(&more.positions);
    primitive.indices.extend(more.indices.iter().map(|index| first + index));
}

/// The same triangles in a random order.
pub fn shuffled(mut primitive: Primitive, rng: &mut Rng) -> Primitive {
    rng.shuffle(primitive.indices.as_chunks_mut::<3>().0);
    primitive
}
