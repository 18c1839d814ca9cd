//! Reads one primitive of a mesh.

use glam::{Vec2, Vec3};
use rastrum_core::animation::Deformer;
use rastrum_core::{Channel, Primitive, Topology};

use super::accessor::{Accessor, Data};
use super::deform::Deformation;
use super::{draco, schema};
use crate::json::{Checked, Whole};
use crate::{Parsed, limits};

/// The vertices of a primitive that are kept, and their attributes.
pub struct Vertices<'a> {
    pub json: &'a schema::Primitive,
    pub data: &'a Data<'a>,
    decoded: draco::Decoded,
    /// How many the file has.
    count: usize,
    /// Which are kept, if not all.
    kept: Option<Vec<u32>>,
}

impl<'a> Vertices<'a> {
    fn unchecked(&self, name: &str) -> Checked<Option<&Accessor<'a>>> {
        match self.decoded.attributes.get(name) {
            Some(accessor) => Ok(Some(accessor)),
            None => self.json.attributes.get(name).map(|&at| self.data.accessor(at)).transpose(),
        }
    }

    pub fn attribute(&self, name: &str) -> Checked<Option<&Accessor<'a>>> {
        Ok(self.unchecked(name)?.map(|accessor| self.checked(name, accessor)).transpose()?)
    }

    /// Returns `accessor` if it has a value for each vertex.
    pub fn checked<'b>(&self, name: &str, accessor: &'b Accessor<'a>) -> Parsed<&'b Accessor<'a>> {
        if accessor.count < self.count {
            return Err(format!(
                "{name} has {} values for {} vertices",
                accessor.count, self.count
            ));
        }
        Ok(accessor)
    }

    /// The file's number of each kept vertex.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = usize> {
        let kept = self.kept.as_deref();
        (0..kept.map_or(self.count, <[u32]>::len))
            .map(move |i| kept.map_or(i, |kept| kept[i] as usize))
    }

    fn read<const N: usize, T: From<[f32; N]>>(
        &self,
        name: &str,
        defaults: [f32; N],
    ) -> Checked<Vec<T>> {
        let Some(accessor) = self.attribute(name)? else { return Ok(Vec::new()) };
        Ok(self.numbers().map(|vertex| accessor.get(vertex, defaults).into()).collect())
    }

    fn colors(&self) -> Checked<Vec<[f32; 4]>> {
        let Some(accessor) = self.attribute("COLOR_0")? else { return Ok(Vec::new()) };
        let accessor = accessor.fractions();
        Ok(self.numbers().map(|vertex| accessor.get(vertex, [1.0; 4])).collect())
    }

    fn channel(&self, name: &str) -> Checked<Option<Channel>> {
        let Some(accessor) = self.attribute(name)? else { return Ok(None) };
        let width = accessor.layout.width;
        let of_vertex = |vertex| accessor.get(vertex, [0.0; 16]).into_iter().take(width);
        Ok(Some(Channel::new(width as u32, self.numbers().flat_map(of_vertex).collect())))
    }

    /// Many primitives may share one large vertex array. Each keeps only the part that it uses, so
    /// that memory follows the size of the file.
    fn keep_only(&mut self, indices: &mut [u32]) {
        let mut kept = indices.to_vec();
        kept.sort_unstable();
        kept.dedup();
        indices.iter_mut().for_each(|index| *index = kept.partition_point(|k| k < index) as u32);
        self.kept = Some(kept);
    }
}

/// Whether glTF leaves the attribute `name` to applications.
pub fn is_channel(name: &str) -> bool {
    name.starts_with('_')
}

/// `uv_sets` says which of the file's sets of texture coordinates become the two of the result.
pub fn read<'a>(
    json: &'a schema::Primitive,
    uv_sets: [usize; 2],
    channels: &[String],
    deformation: &Deformation,
    data: &'a Data<'a>,
) -> Checked<(Primitive, Option<Deformer>)> {
    let decoded = json.extensions.draco.as_ref().map(|draco| draco::decode(json, draco, data));
    let decoded = decoded.transpose()?.unwrap_or_default();
    let mut vertices = Vertices { json, data, decoded, count: 0, kept: None };
    let mut primitive = Primitive::default();
    // The specification asks that a primitive without positions be skipped.
    let Some(positions) = vertices.unchecked("POSITION")? else { return Ok((primitive, None)) };
    vertices.count = positions.count;
    limits::VERTICES.check(vertices.count as u64)?;
    (primitive.topology, primitive.indices) = elements(&mut vertices)?;
    if primitive.indices.len() < vertices.count {
        vertices.keep_only(&mut primitive.indices);
    }
    primitive.positions = vertices.read::<3, Vec3>("POSITION", [0.0; 3])?;
    primitive.normals = vertices.read::<3, Vec3>("NORMAL", [0.0; 3])?;
    if !primitive.normals.is_empty() {
        primitive.tangents = vertices.read("TANGENT", [1.0; 4])?;
    }
    for (uvs, set) in primitive.uvs.iter_mut().zip(uv_sets) {
        *uvs = vertices.read::<2, Vec2>(&format!("TEXCOORD_{set}"), [0.0; 2])?;
    }
    primitive.colors = vertices.colors()?;
    for name in channels.iter().filter(|name| is_channel(name)) {
        primitive.channels.extend(vertices.channel(name)?.map(|channel| (name.clone(), channel)));
    }
    let deformer = deformation.apply(&mut primitive, &vertices, uv_sets)?;
    Ok((primitive, deformer))
}

fn elements(vertices: &mut Vertices) -> Checked<(Topology, Vec<u32>)> {
    let (json, count) = (vertices.json, vertices.count);
    // Draco gives a list of triangles even for a strip.
    let (mode, indices) = match (vertices.decoded.indices.take(), json.indices) {
        (Some(indices), _) => (None, indices),
        (None, Some(accessor)) => (json.mode, vertices.data.accessor(accessor)?.integers()),
        (None, None) => (json.mode, (0..count as u32).collect()),
    };
    if let Some(index) = indices.iter().copied().max().filter(|&index| index as usize >= count) {
        return Err(format!("vertex {index} does not exist: there are {count}").into());
    }
    Ok(unroll(mode.unwrap_or(Whole(4)).0, indices)?)
}

/// Turns loops, strips and fans into lists, with the corner order of the specification.
fn unroll(mode: usize, mut indices: Vec<u32>) -> Parsed<(Topology, Vec<u32>)> {
    let triangles = 0..indices.len().saturating_sub(2);
    let (topology, mut list) = match mode {
        0 => (Topology::Points, indices),
        1 => (Topology::Lines, indices),
        2 | 3 => {
            if mode == 2 && indices.len() > 1 {
                indices.push(indices[0]);
            }
            (Topology::Lines, indices.windows(2).flatten().copied().collect())
        }
        4 => (Topology::Triangles, indices),
        5 => {
            let corners = triangles.flat_map(|i| [i, i + 1 + i % 2, i + 2 - i % 2]);
            (Topology::Triangles, corners.map(|at| indices[at]).collect())
        }
        6 => {
            let corners = triangles.flat_map(|i| [i + 1, i + 2, 0]);
            (Topology::Triangles, corners.map(|at| indices[at]).collect())
        }
        _ => return Err(format!("{mode} is not a primitive mode")),
    };
    list.truncate(list.len() - list.len() % topology.corners());
    Ok((topology, list))
}
