//! Geometry that needs no file.

use glam::{DVec3, UVec3};
use rastrum_core::{Error, Instance, Primitive, Result, Scene};
use rayon::prelude::*;

use crate::limits;

/// For each triangle of a height field, which has 3 indices and half a vertex.
pub(crate) const HEIGHT_FIELD_BYTES: u64 = 18;

/// Checks a height field without making it, and counts its triangles.
pub(crate) fn height_field_triangles(quads: u32, height: f64) -> Result<u64> {
    if quads == 0 || !height.is_finite() {
        return Err(Error::Invalid(format!(
            "a height field needs at least 1 quad and a finite height, not {quads} and {height}"
        )));
    }
    let triangles = u64::from(quads).pow(2).saturating_mul(2);
    limits::ELEMENTS.enforce(triangles)?;
    limits::DECODED_BYTES.enforce(HEIGHT_FIELD_BYTES * triangles)?;
    Ok(triangles)
}

/// Checks a grid without making it, and counts its places.
pub(crate) fn grid_places(count: [u32; 3], step: DVec3) -> Result<u64> {
    if count.contains(&0) || !step.is_finite() {
        return Err(Error::Invalid(format!(
            "a grid needs counts of at least 1 and a finite step, not {count:?} and {step}"
        )));
    }
    let places = count.iter().fold(1, |total: u64, &n| total.saturating_mul(n.into()));
    limits::INSTANCES.enforce(places).map(|()| places)
}

/// The surface y = `height` sin(20x) cos(17z) over x and z in [-1, 1], as `quads` × `quads` pairs
/// of triangles that face up. Vertices and quads run along x first.
pub fn height_field(quads: u32, height: f64) -> Result<Primitive> {
    let triangles = height_field_triangles(quads, height)?;
    limits::check_memory("the height field", HEIGHT_FIELD_BYTES * triangles)
        .map_err(Error::Invalid)?;
    let row = quads + 1;
    let axis: Vec<f64> = (0..row).map(|i| 2.0 * f64::from(i) / f64::from(quads) - 1.0).collect();
    let along_x: Vec<f64> = axis.iter().map(|x| height * (20.0 * x).sin()).collect();
    let along_z: Vec<f64> = axis.iter().map(|z| (17.0 * z).cos()).collect();
    let vertex = |index: u32| {
        let (i, k) = ((index % row) as usize, (index / row) as usize);
        DVec3::new(axis[i], along_x[i] * along_z[k], axis[k]).as_vec3()
    };
    let quad = |index: u32| {
        let a = index / quads * row + index % quads;
        [a, a + row, a + 1, a + 1, a + row, a + row + 1]
    };
    let positions = (0..row * row).into_par_iter().map(vertex).collect();
    let indices: Vec<_> = (0..quads * quads).into_par_iter().map(quad).collect();
    Ok(Primitive::triangles(positions, indices.into_flattened()))
}

/// Replaces the instances of `scene` by `count` copies of them along x, y and z. Copy (i, j, k) is
/// moved by (i, j, k) × `step`, and i runs fastest, then j.
pub fn grid(scene: &mut Scene, count: [u32; 3], step: DVec3) -> Result<()> {
    let total = grid_places(count, step)? * scene.instances.len() as u64;
    limits::check_instances(total).map_err(Error::Invalid)?;
    let copy = |shift: DVec3| {
        scene.instances.iter().cloned().map(move |mut instance: Instance| {
            instance.world_from_model.translation += shift;
            instance
        })
    };
    let mut copies = Vec::with_capacity(total as usize);
    copies.extend(grid_shifts(count, step).flat_map(copy));
    scene.instances = copies;
    Ok(())
}

/// How far each copy of a valid [`grid`] is moved.
pub(crate) fn grid_shifts([nx, ny, nz]: [u32; 3], step: DVec3) -> impl Iterator<Item = DVec3> {
    (0..nx * ny * nz).map(move |index| {
        UVec3::new(index % nx, index / nx % ny, index / nx / ny).as_dvec3() * step
    })
}
