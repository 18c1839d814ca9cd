//! Turns the nodes that hold meshes into instances and primitives.

use std::collections::HashMap;
use std::ops::Range;

use glam::{DAffine3, DVec3};
use rastrum_core::{Instance, Primitive, Scene};
use rayon::prelude::*;

use super::accessor::{Accessor, Data};
use super::animation::unit_rotation;
use super::deform::{Deformation, PosedSkin};
use super::nodes::Pose;
use super::schema::{self, Document, Node};
use super::{material, primitive};
use crate::json::{Blame, Checked, Whole};
use crate::limits;

/// A mesh under a skin and morph weights. Nodes that agree in all three share primitives.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Shape {
    mesh: usize,
    skin: Option<usize>,
    weight_bits: Vec<u32>,
}

pub struct Meshes<'a> {
    document: &'a Document,
    data: &'a Data<'a>,
    world_from_node: Vec<DAffine3>,
    skins: HashMap<usize, PosedSkin>,
    shapes: Vec<Shape>,
    ranges: HashMap<Shape, Range<u32>>,
    /// What the shapes so far will take, checked before any of them is read.
    primitive_count: u32,
    claimed_bytes: u64,
}

impl<'a> Meshes<'a> {
    pub fn new(document: &'a Document, data: &'a Data<'a>, world_from_node: Vec<DAffine3>) -> Self {
        let (skins, shapes, ranges) = Default::default();
        Self {
            document,
            data,
            world_from_node,
            skins,
            shapes,
            ranges,
            primitive_count: 0,
            claimed_bytes: 0,
        }
    }

    /// Adds the instances of `node`, which stands at `world`.
    pub fn place(
        &mut self,
        node: &Node,
        pose: &Pose,
        mut world: DAffine3,
        scene: &mut Scene,
    ) -> Checked<()> {
        let Some(index) = node.mesh else { return Ok(()) };
        let mesh = index.of(&self.document.meshes, "mesh")?;
        let has_joints =
            || mesh.primitives.iter().any(|part| part.attributes.contains_key("JOINTS_0"));
        let skin = node.skin.filter(|_| has_joints());
        if let Some(skin) = skin {
            // Only the joints move a skinned mesh, not its own node.
            world = self.posed_skin(skin)?.world_from_model;
        }
        let weights = pose.weights.as_ref().unwrap_or(&mesh.weights);
        let used = weights.iter().rposition(|&weight| weight != 0.0).map_or(0, |last| last + 1);
        let weight_bits = weights[..used].iter().map(|weight| weight.to_bits()).collect();
        let range =
            self.range_of(Shape { mesh: index.0, skin: skin.map(|skin| skin.0), weight_bits })?;
        let copies = Copies::new(node, self.data)?;
        scene
            .instances
            .extend((0..copies.count).map(|i| Instance::new(range.clone(), world * copies.get(i))));
        Ok(())
    }

    fn posed_skin(&mut self, index: Whole) -> Checked<&PosedSkin> {
        if !self.skins.contains_key(&index.0) {
            let skin = index.of(&self.document.skins, "skin")?;
            let posed =
                PosedSkin::new(skin, &self.world_from_node, self.data).at("skins", index.0)?;
            self.skins.insert(index.0, posed);
        }
        Ok(&self.skins[&index.0])
    }

    fn range_of(&mut self, shape: Shape) -> Checked<Range<u32>> {
        if let Some(range) = self.ranges.get(&shape) {
            return Ok(range.clone());
        }
        let parts = &self.document.meshes[shape.mesh].primitives;
        limits::PRIMITIVES.check(u64::from(self.primitive_count) + parts.len() as u64)?;
        for part in parts {
            self.claimed_bytes += self.bytes_of(part).at("meshes", shape.mesh)?;
            limits::DECODED_BYTES.check(self.claimed_bytes).at("meshes", shape.mesh)?;
        }
        let range = self.primitive_count..self.primitive_count + parts.len() as u32;
        self.primitive_count = range.end;
        self.shapes.push(shape.clone());
        self.ranges.insert(shape, range.clone());
        Ok(range)
    }

    /// About how much memory `part` takes once it is read.
    fn bytes_of(&self, part: &schema::Primitive) -> Checked<u64> {
        let count = |accessor: Whole| -> Checked<usize> {
            Ok(match part.extensions.draco {
                Some(_) => accessor.of(&self.document.accessors, "accessor")?.count.0,
                None => self.data.accessor(accessor)?.count,
            })
        };
        let vertices =
            part.attributes.get("POSITION").map_or(Ok(0), |&accessor| count(accessor))?;
        let indices = part.indices.map_or(Ok(vertices), count)?;
        Ok((4 * indices + 12 * part.attributes.len().min(6) * vertices.min(indices)) as u64)
    }

    /// Reads the primitives that the instances refer to. One without a material gets the number
    /// after the file's last.
    pub fn read(&self, progress: &crate::Progress) -> Checked<Vec<Primitive>> {
        limits::check_memory("the meshes", self.claimed_bytes)?;
        let parts_of = |shape: &Shape| &self.document.meshes[shape.mesh].primitives;
        let parts: Vec<_> = self
            .shapes
            .iter()
            .flat_map(|shape| parts_of(shape).iter().map(move |part| (shape, part)))
            .collect();
        let read =
            |(shape, part): (&Shape, _)| self.read_part(shape, part).at("meshes", shape.mesh);
        progress.begin("reading meshes", parts.len());
        // Gathered first, so that the fault reported is always the first in the file.
        let primitives: Vec<_> =
            parts.into_par_iter().map(read).inspect(|_| progress.tick()).collect();
        primitives.into_iter().collect()
    }

    fn read_part(&self, shape: &Shape, part: &'a schema::Primitive) -> Checked<Primitive> {
        let materials = &self.document.materials;
        let json = part.material.map(|index| index.of(materials, "material")).transpose()?;
        let deformation = Deformation {
            weights: bytemuck::cast_slice(&shape.weight_bits),
            skin: shape.skin.map(|skin| &self.skins[&skin]),
        };
        let mut primitive =
            primitive::read(part, json.map_or([0, 1], material::uv_sets), &deformation, self.data)?;
        primitive.material = part.material.map_or(materials.len(), |index| index.0) as u32;
        Ok(primitive)
    }
}

/// The transforms of `EXT_mesh_gpu_instancing`. A plain node has one, the identity.
struct Copies<'a> {
    translation_rotation_scale: [Option<&'a Accessor<'a>>; 3],
    count: usize,
}

impl<'a> Copies<'a> {
    fn new(node: &Node, data: &'a Data) -> Checked<Self> {
        let attributes = &node.extensions.instancing.attributes;
        let part = |name: &str| attributes.get(name).map(|&at| data.accessor(at)).transpose();
        let parts = [part("TRANSLATION")?, part("ROTATION")?, part("SCALE")?];
        let count = parts.iter().flatten().map(|part| part.count).min().unwrap_or(1);
        Ok(Self { translation_rotation_scale: parts, count })
    }

    fn get(&self, index: usize) -> DAffine3 {
        let value = |part: usize, default: [f32; 4]| {
            let accessor = self.translation_rotation_scale[part];
            accessor.map_or(default, |accessor| accessor.get(index, default)).map(f64::from)
        };
        DAffine3::from_scale_rotation_translation(
            DVec3::from_slice(&value(2, [1.0; 4])),
            unit_rotation(value(1, [0.0, 0.0, 0.0, 1.0]).into()),
            DVec3::from_slice(&value(0, [0.0; 4])),
        )
    }
}
