//! Polygons, strips and edges, and the attributes that faces carry.

use glam::{Vec2, Vec3};
use rastrum_core::Primitive;

use super::header::Scalar;
use super::table::{Column, Table};
use super::vertices;
use crate::mesh::{self, Triangulator, Welder};
use crate::{Parsed, limits};

const INDEX_LISTS: [&str; 3] = ["vertex_indices", "vertex_index", "vertex_ids"];

pub fn index_list<'a>(table: &'a Table) -> Parsed<&'a Column<'a>> {
    let found = table.find(&INDEX_LISTS, true).map(|(_, column)| column);
    found.ok_or_else(|| table.locate(0, "the faces have no list \"vertex_indices\"".into()))
}

#[inline(always)]
fn vertex(value: f64, count: usize, table: &Table, row: usize) -> Parsed<u32> {
    let index = value as u32;
    if f64::from(index) != value || index as usize >= count {
        return Err(table.locate(row, missing_vertex(value, count)));
    }
    Ok(index)
}

#[cold]
fn missing_vertex(value: f64, count: usize) -> String {
    format!("vertex {value} does not exist: there are {count}, numbered from 0")
}

/// Calls `corner` with the row, the place in the row and the vertex of each triangle's corners.
#[inline]
fn for_each_corner(
    table: &Table,
    positions: &[Vec3],
    mut corner: impl FnMut(usize, usize, u32),
) -> Parsed<()> {
    let (list, mut triangulator, mut polygon) =
        (index_list(table)?, Triangulator::default(), Vec::new());
    for row in 0..table.element.count {
        let vertex = |place| vertex(list.item(row, place), positions.len(), table, row);
        let length = list.length(row);
        if length == 3 {
            for place in 0..3 {
                corner(row, place, vertex(place)?);
            }
            continue;
        }
        limits::POLYGON_CORNERS.check(length as u64).map_err(|fault| table.locate(row, fault))?;
        polygon.clear();
        for place in 0..length {
            polygon.push(vertex(place)?);
        }
        let order =
            triangulator.triangulate(length, |place| positions[polygon[place] as usize].into());
        for &place in order.map_err(|fault| table.locate(row, fault))? {
            corner(row, place as usize, polygon[place as usize]);
        }
    }
    Ok(())
}

fn plain_indices(table: &Table, positions: &[Vec3]) -> Parsed<Vec<u32>> {
    if let Some(triangle) = index_list(table)?.words::<3>(&[Scalar::I32, Scalar::U32]) {
        let indices = (0..table.element.count).map(triangle).collect::<Vec<_>>().into_flattened();
        // A negative index reads as too large. The general path then names the fault.
        if (indices.iter().copied().fold(0, u32::max) as usize) < positions.len() {
            return Ok(indices);
        }
    }
    let mut indices = Vec::with_capacity(3 * table.element.count);
    for_each_corner(table, positions, |_, _, vertex| indices.push(vertex))?;
    Ok(indices)
}

/// One primitive for each run of faces in one texture, whose number is its material.
pub fn polygons(
    table: &Table,
    mut shared: Primitive,
    texture_count: usize,
) -> Parsed<Vec<Primitive>> {
    let uvs = table.find(&["texcoord"], true).map(|(_, column)| column);
    let colors = if shared.colors.is_empty() { vertices::colors(table) } else { Vec::new() };
    let textures = table.scalars(["texnumber"]).filter(|_| texture_count > 1);
    if uvs.is_none() && colors.is_empty() && textures.is_none() {
        shared.indices = plain_indices(table, &shared.positions)?;
        return Ok(vec![shared]);
    }
    let mut runs = Runs {
        welder: Welder::new(shared.positions.len()),
        shared: &shared,
        done: Vec::new(),
        indices: Vec::new(),
        material: 0,
    };
    for_each_corner(table, &shared.positions, |row, place, vertex| {
        let material =
            textures.map_or(0, |[number]| (number.get(row) as usize).min(texture_count - 1) as u32);
        if material != runs.material {
            runs.finish_run();
            runs.material = material;
        }
        let uv = uvs.filter(|list| 2 * place + 1 < list.length(row));
        let uv = uv.map(|list| {
            mesh::uv_from_bottom(list.item(row, 2 * place), list.item(row, 2 * place + 1))
        });
        runs.indices.push(runs.welder.vertex(vertex, (uv, colors.get(row).copied())));
    })?;
    runs.finish_run();
    Ok(runs.done)
}

/// Splits vertices wherever the faces around them differ in texture coordinates or colour.
struct Runs<'a> {
    shared: &'a Primitive,
    welder: Welder<(Option<Vec2>, Option<[f32; 4]>)>,
    indices: Vec<u32>,
    material: u32,
    done: Vec<Primitive>,
}

impl Runs<'_> {
    fn finish_run(&mut self) {
        let (vertices, shared) = (self.welder.finish(), self.shared);
        let places = || vertices.iter().map(|&(place, _)| place);
        let mut primitive = Primitive::triangles(
            mesh::gather(&shared.positions, places()),
            std::mem::take(&mut self.indices),
        );
        primitive.material = self.material;
        primitive.normals = mesh::gather(&shared.normals, places());
        primitive.channels = mesh::gather_channels(shared, places());
        primitive.colors = mesh::gather(&shared.colors, places());
        primitive.colors.extend(vertices.iter().filter_map(|(_, (_, color))| *color));
        primitive.uvs[0] = if vertices.iter().any(|(_, (uv, _))| uv.is_some()) {
            vertices.iter().map(|(_, (uv, _))| uv.unwrap_or(Vec2::Y)).collect()
        } else {
            mesh::gather(&shared.uvs[0], places())
        };
        self.done.extend((!vertices.is_empty()).then_some(primitive));
    }
}

/// A negative index starts a new strip.
pub fn strips(table: &Table, vertex_count: usize) -> Parsed<Vec<u32>> {
    let (list, mut indices) = (index_list(table)?, Vec::new());
    for row in 0..table.element.count {
        let (mut last, mut length) = ([0; 2], 0usize);
        for value in (0..list.length(row)).map(|place| list.item(row, place)) {
            if value < 0.0 || value == f64::from(u32::MAX) {
                length = 0;
                continue;
            }
            let next = vertex(value, vertex_count, table, row)?;
            if length >= 2 {
                indices.extend([last[length % 2], last[1 - length % 2], next]);
            }
            (last, length) = ([last[1], next], length + 1);
        }
    }
    Ok(indices)
}

pub fn edges(table: &Table, vertex_count: usize) -> Parsed<Vec<u32>> {
    let Some(ends) = table.scalars(["vertex1", "vertex2"]) else { return Ok(Vec::new()) };
    let rows = 0..table.element.count;
    rows.flat_map(|row| ends.map(|end| vertex(end.get(row), vertex_count, table, row))).collect()
}
