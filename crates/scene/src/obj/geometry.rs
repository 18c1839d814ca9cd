//! Turns the lists of an OBJ file into primitives.

use glam::{Vec2, Vec3};
use rastrum_core::{Primitive, Topology};

use super::normals;
use super::parse::{ABSENT, Corner, Obj, Run};
use crate::Parsed;
use crate::mesh::{self, Triangulator, Welder};

/// One primitive for each run. Lines and points come last, so that they do not shift faces' ids.
pub fn primitives(obj: &mut Obj, positions: Vec<Vec3>) -> Parsed<Vec<Primitive>> {
    if obj.runs.is_empty() {
        return Ok(point_cloud(obj, positions));
    }
    normals::make_missing(obj, &positions);
    obj.runs.sort_by_key(|run| run.topology != Topology::Triangles);
    let mut triangulator = Triangulator::default();
    if let [run] = &obj.runs[..]
        && obj.uvs.is_empty()
        && obj.normals.is_empty()
    {
        let mut primitive = connect(obj, run, &positions, &mut triangulator, |corner| corner[0])?;
        primitive.positions = positions;
        primitive.colors = std::mem::take(&mut obj.colors);
        return Ok(vec![primitive]);
    }
    let mut welder = Welder::new(positions.len());
    let build = |run| {
        let vertex = |[position, uv, normal]: Corner| welder.vertex(position, [uv, normal]);
        let mut primitive = connect(obj, run, &positions, &mut triangulator, vertex)?;
        fill_attributes(&mut primitive, obj, &positions, &welder.finish());
        Ok(primitive)
    };
    obj.runs.iter().map(build).collect()
}

/// A file of vertices alone is how scanners save points.
fn point_cloud(obj: &mut Obj, positions: Vec<Vec3>) -> Vec<Primitive> {
    if positions.is_empty() {
        return Vec::new();
    }
    let indices = (0..positions.len() as u32).collect();
    let mut primitive = Primitive::triangles(positions, indices);
    primitive.topology = Topology::Points;
    primitive.colors = std::mem::take(&mut obj.colors);
    if obj.normals.len() == primitive.positions.len() {
        primitive.normals = std::mem::take(&mut obj.normals);
    }
    obj.material_names = vec![String::new()];
    vec![primitive]
}

/// A primitive with the indices of `run`, as `vertex` numbers its corners, and no attributes yet.
fn connect(
    obj: &Obj,
    run: &Run,
    positions: &[Vec3],
    triangulator: &mut Triangulator,
    mut vertex: impl FnMut(Corner) -> u32,
) -> Parsed<Primitive> {
    let mut indices = Vec::with_capacity(run.elements.len() * run.topology.corners());
    for element in &obj.elements[run.elements.clone()] {
        let corners = &obj.corners[element.range()];
        match run.topology {
            Topology::Triangles => {
                let point = |i: usize| positions[corners[i][0] as usize].as_dvec3();
                let order = triangulator.triangulate(corners.len(), point).map_err(|fault| {
                    format!("the face that starts at vertex {}: {fault}", corners[0][0] + 1)
                })?;
                indices.extend(order.iter().map(|&i| vertex(corners[i as usize])));
            }
            Topology::Lines => indices.extend(corners.windows(2).flatten().map(|&c| vertex(c))),
            _ => indices.extend(corners.iter().map(|&corner| vertex(corner))),
        }
    }
    let mut primitive = Primitive::triangles(Vec::new(), indices);
    (primitive.topology, primitive.material) = (run.topology, run.material);
    Ok(primitive)
}

fn fill_attributes(
    primitive: &mut Primitive,
    obj: &Obj,
    positions: &[Vec3],
    vertices: &[(u32, [u32; 2])],
) {
    let places = || vertices.iter().map(|&(position, _)| position);
    let indices = |slot: usize| vertices.iter().map(move |(_, key)| key[slot]);
    primitive.positions = mesh::gather(positions, places());
    primitive.colors = mesh::gather(&obj.colors, places());
    if indices(0).any(|uv| uv != ABSENT) {
        let uv = |index: u32| obj.uvs.get(index as usize).copied().unwrap_or(Vec2::Y);
        primitive.uvs[0] = indices(0).map(uv).collect();
    }
    if indices(1).all(|normal| normal != ABSENT) {
        primitive.normals = mesh::gather(&obj.normals, indices(1));
    }
}
