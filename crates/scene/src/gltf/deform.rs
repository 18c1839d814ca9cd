//! Morph targets and skins, which are baked into the vertices.

use glam::{Affine3A, DAffine3, DMat4, DVec3, Mat3A, Mat4, Vec3, Vec3A};
use rastrum_core::Primitive;

use super::accessor::Data;
use super::primitive::Vertices;
use super::schema::Skin;
use crate::json::Checked;

/// What a node does to its mesh.
pub struct Deformation<'a> {
    pub weights: &'a [f32],
    pub skin: Option<&'a PosedSkin>,
}

/// A skin's joints in their present pose.
pub struct PosedSkin {
    /// The space of the skinned vertices. It lies at the first joint, to keep their precision,
    /// and mirrors if that joint does, to keep their front.
    pub world_from_model: DAffine3,
    model_from_bind: Vec<Affine3A>,
}

impl PosedSkin {
    pub fn new(skin: &Skin, world_from_node: &[DAffine3], data: &Data) -> Checked<Self> {
        let inverse_binds = skin.inverse_bind_matrices.map(|at| data.accessor(at)).transpose()?;
        if inverse_binds.is_some_and(|matrices| matrices.count < skin.joints.len()) {
            return Err("it has fewer inverse bind matrices than joints".into());
        }
        let mut world_from_bind = Vec::new();
        for (index, joint) in skin.joints.iter().enumerate() {
            let identity = Mat4::IDENTITY.to_cols_array();
            let matrix = inverse_binds.map_or(identity, |matrices| matrices.get(index, identity));
            let joint_from_bind =
                DAffine3::from_mat4(DMat4::from_cols_array(&matrix.map(f64::from)));
            world_from_bind.push(*joint.of(world_from_node, "node")? * joint_from_bind);
        }
        let first = world_from_bind.first().ok_or("it has no joints")?;
        let mirror =
            DVec3::new(if first.matrix3.determinant() < 0.0 { -1.0 } else { 1.0 }, 1.0, 1.0);
        let mut world_from_model = DAffine3::from_scale(mirror);
        world_from_model.translation = world_from_node[skin.joints[0].0].translation;
        let model_from_world = world_from_model.inverse();
        let in_model = |world: &DAffine3| {
            Affine3A::from_mat4(DMat4::from(model_from_world * *world).as_mat4())
        };
        Ok(Self {
            world_from_model,
            model_from_bind: world_from_bind.iter().map(in_model).collect(),
        })
    }

    fn apply(&self, primitive: &mut Primitive, vertices: &Vertices) -> Checked<()> {
        let mut sets = Vec::new();
        while let Some(joints) = vertices.attribute(&format!("JOINTS_{}", sets.len()))?
            && let Some(weights) = vertices.attribute(&format!("WEIGHTS_{}", sets.len()))?
        {
            sets.push((joints, weights.fractions()));
        }
        for (index, vertex) in vertices.numbers().enumerate() {
            let influences = sets.iter().flat_map(|(joints, weights)| {
                joints.get(vertex, [0.0; 4]).into_iter().zip(weights.get(vertex, [0.0; 4]))
            });
            transform_vertex(primitive, index, &self.blend(influences)?);
        }
        Ok(())
    }

    /// Weights are scaled to add up to 1. A vertex with none follows the first joint.
    fn blend(&self, influences: impl Iterator<Item = (f32, f32)>) -> Checked<Affine3A> {
        let (mut matrix3, mut translation, mut total) = (Mat3A::ZERO, Vec3A::ZERO, 0.0);
        for (joint, weight) in influences.filter(|&(_, weight)| weight > 0.0) {
            let joints = &self.model_from_bind;
            let joint = (joints.get(joint as usize)).ok_or_else(|| {
                format!("joint {joint} does not exist: there are {}", joints.len())
            })?;
            matrix3 += joint.matrix3 * weight;
            translation += joint.translation * weight;
            total += weight;
        }
        if total == 0.0 {
            return Ok(self.model_from_bind[0]);
        }
        Ok(Affine3A { matrix3: matrix3 / total, translation: translation / total })
    }
}

fn transform_vertex(primitive: &mut Primitive, index: usize, transform: &Affine3A) {
    primitive.positions[index] = transform.transform_point3(primitive.positions[index]);
    if let Some(normal) = primitive.normals.get_mut(index) {
        // The cofactors: the inverse transpose, but for a factor, and defined for a flat joint too.
        let [x, y, z] = [0, 1, 2].map(|axis| transform.matrix3.col(axis));
        let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
        *normal =
            (cofactors * *normal).normalize_or_zero() * transform.matrix3.determinant().signum();
    }
    if let Some(tangent) = primitive.tangents.get_mut(index) {
        let along = transform.transform_vector3(Vec3::from_slice(tangent));
        along.normalize_or_zero().write_to_slice(tangent);
    }
}

impl Deformation<'_> {
    pub fn apply(
        &self,
        primitive: &mut Primitive,
        vertices: &Vertices,
        uv_sets: [usize; 2],
    ) -> Checked<()> {
        use bytemuck::cast_slice_mut as lanes;
        self.morph::<3>("POSITION", lanes(&mut primitive.positions), vertices)?;
        self.morph::<3>("NORMAL", lanes(&mut primitive.normals), vertices)?;
        self.morph::<4>("TANGENT", &mut primitive.tangents, vertices)?;
        self.morph::<4>("COLOR_0", &mut primitive.colors, vertices)?;
        for (uvs, set) in primitive.uvs.iter_mut().zip(uv_sets) {
            self.morph::<2>(&format!("TEXCOORD_{set}"), bytemuck::cast_slice_mut(uvs), vertices)?;
        }
        self.skin.map_or(Ok(()), |skin| skin.apply(primitive, vertices))
    }

    fn morph<const N: usize>(
        &self,
        name: &str,
        values: &mut [[f32; N]],
        vertices: &Vertices,
    ) -> Checked<()> {
        for (target, &weight) in vertices.json.targets.iter().zip(self.weights) {
            let Some(&accessor) = target.get(name).filter(|_| weight != 0.0) else { continue };
            let shifts = vertices.checked(name, vertices.data.accessor(accessor)?)?;
            for (value, vertex) in values.iter_mut().zip(vertices.numbers()) {
                let shift = shifts.get(vertex, [0.0; N]);
                *value = std::array::from_fn(|lane| value[lane] + weight * shift[lane]);
            }
        }
        Ok(())
    }
}
