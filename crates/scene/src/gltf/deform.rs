//! Reads morph targets and skins, and bakes them into the vertices.

use glam::{DAffine3, DMat4, Mat4};
use rastrum_core::animation::{Deformer, Influence, Joint, MorphTarget, Skin};
use rastrum_core::{MeshArray, Primitive};

use super::accessor::Data;
use super::primitive::Vertices;
use super::schema;
use crate::json::{Checked, Whole};

/// `links` has each node's link in the skeleton.
pub fn read_skin(json: &schema::Skin, links: &[usize], data: &Data) -> Checked<Skin> {
    let inverse_binds = json.inverse_bind_matrices.map(|at| data.accessor(at)).transpose()?;
    if inverse_binds.is_some_and(|matrices| matrices.count < json.joints.len()) {
        return Err("it has fewer inverse bind matrices than joints".into());
    }
    if json.joints.is_empty() {
        return Err("it has no joints".into());
    }
    let joint = |(index, node): (usize, &Whole)| -> Checked<_> {
        let identity = Mat4::IDENTITY.to_cols_array();
        let matrix = inverse_binds.map_or(identity, |matrices| matrices.get(index, identity));
        let joint_from_bind = DAffine3::from_mat4(DMat4::from_cols_array(&matrix.map(f64::from)));
        Ok((*node.of(links, "node")?, joint_from_bind))
    };
    Ok(Skin { joints: json.joints.iter().enumerate().map(joint).collect::<Checked<_>>()? })
}

/// What a node does to its mesh.
pub struct Deformation<'a> {
    pub weights: &'a [f32],
    /// Empty unless it is skinned.
    pub joints: &'a [Joint],
    /// Whether an animation will change the weights, so that every target is needed.
    pub weights_change: bool,
    /// Whether the primitive will be posed again.
    pub is_rigged: bool,
}

impl Deformation<'_> {
    /// Poses `primitive`, which is at rest. Returns what poses it again, if it is rigged.
    pub fn apply(
        &self,
        primitive: &mut Primitive,
        vertices: &Vertices,
        uv_sets: [usize; 2],
    ) -> Checked<Option<Deformer>> {
        let mut deformer = Deformer::default();
        for (attribute, name) in MeshArray::ATTRIBUTES.into_iter().zip(attribute_names(uv_sets)) {
            let is_present = !primitive.numbers_of(attribute).is_empty();
            self.read_targets(attribute, &name, vertices, &mut deformer)?;
            deformer.targets.retain(|target| is_present || target.attribute != attribute);
        }
        if !self.joints.is_empty() {
            self.read_influences(vertices, &mut deformer)?;
        }
        if self.is_rigged {
            deformer.keep_rest(primitive, !self.joints.is_empty());
        }
        deformer.apply(primitive, self.weights, self.joints);
        Ok(self.is_rigged.then_some(deformer))
    }

    fn read_targets(
        &self,
        attribute: MeshArray,
        name: &str,
        vertices: &Vertices,
        deformer: &mut Deformer,
    ) -> Checked<()> {
        for (index, target) in vertices.json.targets.iter().enumerate() {
            let counts = self.weights.get(index).is_some_and(|&weight| weight != 0.0);
            let Some(&accessor) = target.get(name).filter(|_| counts || self.weights_change) else {
                continue;
            };
            let read = || -> Checked<_> {
                let shifts = vertices.checked(name, vertices.data.accessor(accessor)?)?;
                let shift =
                    |vertex| shifts.get(vertex, [0.0; 4]).into_iter().take(attribute.words());
                let mut numbers = Vec::with_capacity(vertices.numbers().len() * attribute.words());
                numbers.extend(vertices.numbers().flat_map(shift));
                Ok(numbers)
            };
            match read() {
                Ok(shifts) => deformer.targets.push(MorphTarget { index, attribute, shifts }),
                Err(fault) if counts => return Err(fault),
                Err(fault) => deformer.faults.push((index, fault.to_string())),
            }
        }
        Ok(())
    }

    fn read_influences(&self, vertices: &Vertices, deformer: &mut Deformer) -> Checked<()> {
        let mut sets = Vec::new();
        while let Some(joints) = vertices.attribute(&format!("JOINTS_{}", sets.len()))?
            && let Some(weights) = vertices.attribute(&format!("WEIGHTS_{}", sets.len()))?
        {
            sets.push((joints, weights.fractions()));
        }
        deformer.influences_per_vertex = 4 * sets.len();
        deformer.influences.reserve_exact(4 * sets.len() * vertices.numbers().len());
        for vertex in vertices.numbers() {
            for (joints, weights) in &sets {
                let joints = joints.get(vertex, [0.0; 4]);
                for (joint, weight) in joints.into_iter().zip(weights.get(vertex, [0.0; 4])) {
                    deformer.influences.push(self.influence(joint, weight)?);
                }
            }
        }
        Ok(())
    }

    /// A joint without a positive weight need not exist.
    fn influence(&self, joint: f32, weight: f32) -> Checked<Influence> {
        let count = self.joints.len();
        match weight > 0.0 {
            true if (joint as usize) < count => Ok(Influence { joint: joint as u32, weight }),
            true => Err(format!("joint {joint} does not exist: there are {count}").into()),
            false => Ok(Influence::default()),
        }
    }
}

/// What a file calls each of `MeshArray::ATTRIBUTES`.
fn attribute_names(uv_sets: [usize; 2]) -> [String; 6] {
    let [uvs, second_uvs] = uv_sets.map(|set| format!("TEXCOORD_{set}"));
    ["POSITION".into(), "NORMAL".into(), "TANGENT".into(), uvs, second_uvs, "COLOR_0".into()]
}
