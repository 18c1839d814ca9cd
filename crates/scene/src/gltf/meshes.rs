//! Turns the nodes that hold meshes into instances and primitives.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use rastrum_core::animation::{
    Anchor, Deformer, PosedSkin, RiggedInstances, RiggedPrimitive, unit_rotation,
};
use rastrum_core::{Instance, Primitive, Scene};
use rayon::prelude::*;

use super::accessor::{Accessor, Data};
use super::deform::{Deformation, read_skin};
use super::rig::{Rigging, Visit};
use super::schema::{self, Document, Node};
use super::{material, primitive};
use crate::context::Context;
use crate::json::{Blame, Checked, Whole};
use crate::limits;

/// A mesh under a skin and morph weights. Nodes that agree in all of it share primitives.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Shape {
    mesh: usize,
    /// An index into `Rig::skins`.
    skin: Option<usize>,
    weight_bits: Vec<u32>,
    /// The node, if an animation that is kept changes its weights.
    morphing_node: Option<usize>,
}

pub struct Meshes<'a, 'r> {
    document: &'a Document,
    data: &'a Data<'a>,
    rigging: &'r mut Rigging,
    /// The place of each link of the skeleton.
    skeleton: Vec<DAffine3>,
    /// One for each of `Rig::skins`.
    skins: Vec<PosedSkin>,
    /// The place among those of each of the file's skins.
    skin_places: HashMap<usize, usize>,
    shapes: Vec<Shape>,
    ranges: HashMap<Shape, Range<u32>>,
    /// What the shapes so far will take, checked before any of them is read.
    primitive_count: u32,
    claimed_bytes: u64,
}

impl<'a, 'r> Meshes<'a, 'r> {
    pub fn new(document: &'a Document, data: &'a Data<'a>, rigging: &'r mut Rigging) -> Self {
        let (skins, skin_places, shapes, ranges) = Default::default();
        Self {
            document,
            data,
            skeleton: rigging.rig.skeleton.worlds(&rigging.poses),
            rigging,
            skins,
            skin_places,
            shapes,
            ranges,
            primitive_count: 0,
            claimed_bytes: 0,
        }
    }

    /// Adds the instances of a node.
    pub fn place(&mut self, visit: &Visit, scene: &mut Scene) -> Checked<()> {
        let node = &self.document.nodes[visit.node];
        let Some(mesh) = node.mesh else { return Ok(()) };
        let shape = self.shape_of(visit.node, mesh)?;
        let (anchor, world) = match shape.skin {
            Some(skin) => (Anchor::Skin(skin), self.skins[skin].world_from_model),
            None => (Anchor::Visit(visit.link), visit.world),
        };
        let skin = shape.skin.filter(|_| self.rigging.is_kept());
        let body = (shape.morphing_node)
            .or(skin.map(|skin| self.document.nodes.len() + skin))
            .or(visit.mover);
        let range = self.range_of(shape)?;
        let (copies, first) = (Copies::new(node, self.data)?, scene.instances.len());
        let copies = (0..copies.count).map(|index| copies.get(index));
        let mut named = Instance::new(range, world);
        named.name = node.name.as_deref().map_or(named.name, Arc::from);
        scene.instances.extend(copies.clone().map(|at| {
            let mut copy = named.clone();
            copy.world_from_model = world * at;
            copy
        }));
        if let Some(body) = body {
            let copies = copies.collect();
            self.rigging.rig.instances.push(RiggedInstances { first, anchor, body, copies });
        }
        Ok(())
    }

    fn shape_of(&mut self, node: usize, index: Whole) -> Checked<Shape> {
        let mesh = index.of(&self.document.meshes, "mesh")?;
        let has_joints =
            || mesh.primitives.iter().any(|part| part.attributes.contains_key("JOINTS_0"));
        let skin = self.document.nodes[node].skin.filter(|_| has_joints());
        let skin = skin.map(|skin| self.skin_place(skin)).transpose()?;
        let weights = self.rigging.poses[node].weights.as_ref().unwrap_or(&mesh.weights);
        let used = weights.iter().rposition(|&weight| weight != 0.0).map_or(0, |last| last + 1);
        let weight_bits = weights[..used].iter().map(|weight| weight.to_bits()).collect();
        let morphs =
            self.rigging.morphs[node] && mesh.primitives.iter().any(|it| !it.targets.is_empty());
        Ok(Shape { mesh: index.0, skin, weight_bits, morphing_node: morphs.then_some(node) })
    }

    fn is_rigged(&self, shape: &Shape) -> bool {
        shape.morphing_node.is_some() || (shape.skin.is_some() && self.rigging.is_kept())
    }

    fn skin_place(&mut self, index: Whole) -> Checked<usize> {
        if !self.skin_places.contains_key(&index.0) {
            let json = index.of(&self.document.skins, "skin")?;
            let skin = read_skin(json, &self.rigging.links, self.data).at("skins", index.0)?;
            self.skin_places.insert(index.0, self.skins.len());
            self.skins.push(skin.posed(&self.skeleton));
            self.rigging.rig.skins.push(skin);
        }
        Ok(self.skin_places[&index.0])
    }

    fn range_of(&mut self, shape: Shape) -> Checked<Range<u32>> {
        if let Some(range) = self.ranges.get(&shape) {
            return Ok(range.clone());
        }
        let parts = &self.document.meshes[shape.mesh].primitives;
        limits::PRIMITIVES.check(u64::from(self.primitive_count) + parts.len() as u64)?;
        for part in parts {
            self.claimed_bytes += self.bytes_of(part, &shape).at("meshes", shape.mesh)?;
            limits::DECODED_BYTES.check(self.claimed_bytes).at("meshes", shape.mesh)?;
        }
        let range = self.primitive_count..self.primitive_count + parts.len() as u32;
        self.primitive_count = range.end;
        self.shapes.push(shape.clone());
        self.ranges.insert(shape, range.clone());
        Ok(range)
    }

    /// About how much memory `part` takes once it is read.
    fn bytes_of(&self, part: &schema::Primitive, shape: &Shape) -> Checked<u64> {
        let count = |accessor: Whole| -> Checked<usize> {
            Ok(match part.extensions.draco {
                Some(_) => accessor.of(&self.document.accessors, "accessor")?.count.0,
                None => self.data.accessor(accessor)?.count,
            })
        };
        let vertices =
            part.attributes.get("POSITION").map_or(Ok(0), |&accessor| count(accessor))?;
        let indices = part.indices.map_or(Ok(vertices), count)?;
        let mut arrays = part.attributes.len().min(6);
        if shape.skin.is_some() {
            arrays += part.attributes.len();
        }
        let targets =
            if shape.morphing_node.is_some() { usize::MAX } else { shape.weight_bits.len() };
        arrays += part.targets.iter().take(targets).map(|it| it.len().min(6)).sum::<usize>();
        Ok((4 * indices + 12 * arrays * vertices.min(indices)) as u64)
    }

    /// Reads the primitives that the instances refer to. One without a material gets the number
    /// after the file's last.
    pub fn read(self, context: &mut Context) -> Checked<Vec<Primitive>> {
        limits::check_memory("the meshes", self.claimed_bytes)?;
        let parts_of = |shape: &Shape| &self.document.meshes[shape.mesh].primitives;
        let parts: Vec<_> = self
            .shapes
            .iter()
            .flat_map(|shape| parts_of(shape).iter().map(move |part| (shape, part)))
            .collect();
        let names = parts.iter().flat_map(|(_, part)| part.attributes.keys());
        context.channel_names.extend(names.filter(|name| primitive::is_channel(name)).cloned());
        let (progress, channels) = (&context.progress, &context.options.channels);
        let read = |(shape, part): (&Shape, _)| {
            self.read_part(shape, part, channels).at("meshes", shape.mesh)
        };
        progress.begin("reading meshes", parts.len());
        // Gathered first, so that the fault reported is always the first in the file.
        let results: Vec<_> =
            parts.par_iter().copied().map(read).inspect(|_| progress.tick()).collect();
        let mut primitives = Vec::new();
        for (index, (result, (shape, _))) in results.into_iter().zip(parts).enumerate() {
            let (primitive, deformer) = result?;
            primitives.push(primitive);
            let Some(deformer) = deformer.map(Arc::new) else { continue };
            let (skin, node) = (shape.skin, shape.morphing_node);
            let weights = match node {
                Some(_) => self.document.meshes[shape.mesh].weights.clone(),
                None => bytemuck::cast_slice(&shape.weight_bits).to_vec(),
            };
            let rigged = RiggedPrimitive { index, deformer, skin, node, weights };
            self.rigging.rig.primitives.push(rigged);
        }
        Ok(primitives)
    }

    fn read_part(
        &self,
        shape: &Shape,
        part: &'a schema::Primitive,
        channels: &[String],
    ) -> Checked<(Primitive, Option<Deformer>)> {
        let materials = &self.document.materials;
        let json = part.material.map(|index| index.of(materials, "material")).transpose()?;
        let deformation = Deformation {
            weights: bytemuck::cast_slice(&shape.weight_bits),
            joints: shape.skin.map_or(&[], |skin| &self.skins[skin].joints),
            weights_change: shape.morphing_node.is_some(),
            is_rigged: self.is_rigged(shape),
        };
        let uv_sets = json.map_or([0, 1], material::uv_sets);
        let (mut primitive, deformer) =
            primitive::read(part, uv_sets, channels, &deformation, self.data)?;
        primitive.material = part.material.map_or(materials.len(), |index| index.0) as u32;
        primitive.name = self.document.meshes[shape.mesh].name.clone().unwrap_or_default();
        Ok((primitive, deformer))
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
