//! Turns the lists of an OBJ file into primitives.

use std::collections::HashMap;

use glam::{DVec3, Vec2, Vec3};
use rastrum_core::{Primitive, Topology};

use super::parse::{ABSENT, Corner, Element, Obj, Run};
use crate::mesh::{self, Triangulator, Welder};

/// One primitive for each run. Lines and points come last, so that they do not shift faces' ids.
pub fn primitives(obj: &mut Obj, positions: Vec<Vec3>) -> Vec<Primitive> {
    if obj.runs.is_empty() {
        return point_cloud(obj, positions);
    }
    make_missing_normals(obj, &positions);
    obj.runs.sort_by_key(|run| run.topology != Topology::Triangles);
    let mut triangulator = Triangulator::default();
    if let [run] = &obj.runs[..]
        && obj.uvs.is_empty()
        && obj.normals.is_empty()
    {
        let mut primitive = connect(obj, run, &positions, &mut triangulator, |corner| corner[0]);
        primitive.positions = positions;
        primitive.colors = std::mem::take(&mut obj.colors);
        return vec![primitive];
    }
    let mut welder = Welder::new(positions.len());
    let build = |run| {
        let vertex = |[position, uv, normal]: Corner| welder.vertex(position, [uv, normal]);
        let mut primitive = connect(obj, run, &positions, &mut triangulator, vertex);
        fill_attributes(&mut primitive, obj, &positions, &welder.finish());
        primitive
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

fn range(element: &Element) -> std::ops::Range<usize> {
    element.corners.start as usize..element.corners.end as usize
}

/// A primitive with the indices of `run`, as `vertex` numbers its corners, and no attributes yet.
fn connect(
    obj: &Obj,
    run: &Run,
    positions: &[Vec3],
    triangulator: &mut Triangulator,
    mut vertex: impl FnMut(Corner) -> u32,
) -> Primitive {
    let mut indices = Vec::with_capacity(run.elements.len() * run.topology.corners());
    for element in &obj.elements[run.elements.clone()] {
        let corners = &obj.corners[range(element)];
        match run.topology {
            Topology::Triangles => {
                let point = |i: usize| positions[corners[i][0] as usize].as_dvec3();
                let order = triangulator.triangulate(corners.len(), point);
                indices.extend(order.iter().map(|&i| vertex(corners[i as usize])));
            }
            Topology::Lines => indices.extend(corners.windows(2).flatten().map(|&c| vertex(c))),
            _ => indices.extend(corners.iter().map(|&corner| vertex(corner))),
        }
    }
    let mut primitive = Primitive::triangles(Vec::new(), indices);
    (primitive.topology, primitive.material) = (run.topology, run.material);
    primitive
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

/// Gives a normal to each face corner that has no usable one: its face's, or the area-weighted
/// mean over its smoothing group. A run that is flat all over needs none.
fn make_missing_normals(obj: &mut Obj, positions: &[Vec3]) {
    let Obj { runs, elements, corners, normals, .. } = obj;
    let given = normals.len();
    normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
    let usable = |normals: &[Vec3], corner: &Corner| {
        normals[..given].get(corner[2] as usize).is_some_and(|&normal| normal != Vec3::ZERO)
    };
    let mut shared = HashMap::new();
    let mut sums: Vec<DVec3> = Vec::new();
    for run in runs.iter().filter(|run| run.topology == Topology::Triangles) {
        let faces = &elements[run.elements.clone()];
        let all_corners = range(&faces[0]).start..range(&faces[faces.len() - 1]).end;
        if faces.iter().all(|face| face.smoothing_group == 0)
            && !corners[all_corners.clone()].iter().any(|corner| usable(normals, corner))
        {
            corners[all_corners].iter_mut().for_each(|corner| corner[2] = ABSENT);
            continue;
        }
        for face in faces {
            let corners = &mut corners[range(face)];
            if corners.iter().all(|corner| usable(normals, corner)) {
                continue;
            }
            let area =
                mesh::area_vector(corners.len(), |i| positions[corners[i][0] as usize].into());
            let mut flat = None;
            for corner in corners.iter_mut().filter(|corner| !usable(normals, corner)) {
                let new_sum = || {
                    sums.push(DVec3::ZERO);
                    sums.len() - 1
                };
                let sum = match face.smoothing_group {
                    0 => *flat.get_or_insert_with(new_sum),
                    group => *shared.entry((corner[0], group)).or_insert_with(new_sum),
                };
                sums[sum] += if area.is_finite() { area } else { DVec3::ZERO };
                corner[2] = (given + sum) as u32;
            }
        }
    }
    normals.extend(sums.iter().map(|sum| sum.normalize_or(DVec3::Z).as_vec3()));
}
