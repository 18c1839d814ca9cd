//! Geometry that needs no file.

use glam::{DVec3, UVec3};
use rastrum_core::rules::MAX_IDS;
use rastrum_core::{Error, Instance, Primitive, Result, Scene};
use rayon::prelude::*;

use crate::limits;

/// The surface y = `height` sin(20x) cos(17z) over x and z in [-1, 1], as `quads` × `quads` pairs
/// of triangles that face up. Vertices and quads run along x first.
pub fn height_field(quads: u32, height: f64) -> Result<Primitive> {
    if quads == 0 || !height.is_finite() {
        return Err(Error::Invalid(format!(
            "a height field needs at least 1 quad and a finite height, not {quads} and {height}"
        )));
    }
    let triangles = u64::from(quads).pow(2).saturating_mul(2);
    Error::check_limit("the height field's number of triangles", triangles, MAX_IDS)?;
    // A triangle has 3 indices and half a vertex.
    limits::DECODED_BYTES.enforce(18 * triangles)?;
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
    if count.contains(&0) || !step.is_finite() {
        return Err(Error::Invalid(format!(
            "a grid needs counts of at least 1 and a finite step, not {count:?} and {step}"
        )));
    }
    let originals = scene.instances.len().max(1) as u64;
    let total = count.iter().fold(originals, |total, &n| total.saturating_mul(n.into()));
    limits::INSTANCES.enforce(total)?;
    let [nx, ny, nz] = count;
    let copy = |index: u32| {
        let shift = UVec3::new(index % nx, index / nx % ny, index / nx / ny).as_dvec3() * step;
        scene.instances.iter().cloned().map(move |mut instance: Instance| {
            instance.world_from_model.translation += shift;
            instance
        })
    };
    scene.instances = (0..nx * ny * nz).flat_map(copy).collect();
    Ok(())
}
