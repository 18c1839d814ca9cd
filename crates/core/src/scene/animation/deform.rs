//! Morph targets and skins applied to vertices. Ids depend on every rounding here, so its twin,
//! `kernels/geometry/deform.cu`, does the same operations in the same order.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use rayon::prelude::*;

use crate::{MeshArray, Primitive};

/// Fewer vertices are not worth another thread.
const VERTICES_PER_TASK: usize = 4096;

/// An affine transform: the images of the three axes, and the translation. `Vec3` is scalar code,
/// so it rounds alike on every processor.
pub type Joint = [Vec3; 4];

/// What one morph target adds to one attribute.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct MorphTarget {
    /// Which of the weights scales it.
    pub index: usize,
    /// What it is added to.
    pub attribute: MeshArray,
    /// One for each of the attribute's numbers.
    pub shifts: Vec<f32>,
}

/// A joint's share in a vertex.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Influence {
    /// An index into the skin's joints.
    pub joint: u32,
    /// With 0, the joint is not read.
    pub weight: f32,
}

/// All that is needed to pose one primitive.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Deformer {
    /// The numbers at rest of each attribute that can change.
    pub rest: Vec<(MeshArray, Vec<f32>)>,
    /// They are added in this order.
    pub targets: Vec<MorphTarget>,
    /// The targets that could not be read, and why. That counts only if they get a weight.
    pub faults: Vec<(usize, String)>,
    /// `influences_per_vertex` for each vertex.
    pub influences: Vec<Influence>,
    /// A vertex that has none follows the first joint.
    pub influences_per_vertex: usize,
}

impl Deformer {
    /// Keeps what can change of `primitive`, which is at rest, so that `apply` can start from it.
    pub fn keep_rest(&mut self, primitive: &Primitive, is_skinned: bool) {
        use MeshArray::{Normals, Positions, Tangents};
        let changes = |attribute: &MeshArray| {
            (is_skinned && matches!(attribute, Positions | Normals | Tangents))
                || self.targets.iter().any(|target| target.attribute == *attribute)
        };
        self.rest = (MeshArray::ATTRIBUTES.into_iter().filter(changes))
            .map(|attribute| (attribute, primitive.numbers_of(attribute).to_vec()))
            .filter(|(_, numbers)| !numbers.is_empty())
            .collect();
    }

    /// That of a primitive made of some of this one's `vertices`. Those that are marked have had
    /// their normals and tangents negated.
    pub fn gathered(&self, vertices: &[(u32, bool)]) -> Self {
        let gather = |attribute: MeshArray, numbers: &[f32]| -> Vec<f32> {
            let turns = matches!(attribute, MeshArray::Normals | MeshArray::Tangents);
            let value = |&(vertex, negated): &(u32, bool)| {
                let value = &numbers[vertex as usize * attribute.words()..][..attribute.words()];
                value.iter().map(move |&number| if turns && negated { -number } else { number })
            };
            vertices.iter().flat_map(value).collect()
        };
        let count = self.influences_per_vertex;
        let influences =
            |&(vertex, _): &(u32, _)| &self.influences[vertex as usize * count..][..count];
        let target =
            |old: &MorphTarget| MorphTarget { shifts: gather(old.attribute, &old.shifts), ..*old };
        Self {
            rest: self.rest.iter().map(|(each, numbers)| (*each, gather(*each, numbers))).collect(),
            targets: self.targets.iter().map(target).collect(),
            faults: self.faults.clone(),
            influences: vertices.iter().flat_map(influences).copied().collect(),
            influences_per_vertex: count,
        }
    }

    /// Why `weights` cannot be applied, if they cannot.
    pub fn fault(&self, weights: &[f32]) -> Option<&str> {
        let counts = |index: usize| weights.get(index).is_some_and(|&weight| weight != 0.0);
        self.faults.iter().find(|(index, _)| counts(*index)).map(|(_, fault)| fault.as_str())
    }

    /// The places among `targets` of those that count under `weights`, and their weights.
    pub fn weighted<'a>(&'a self, weights: &'a [f32]) -> impl Iterator<Item = (usize, f32)> + 'a {
        (self.targets.iter().enumerate())
            .filter_map(|(place, target)| Some((place, *weights.get(target.index)?)))
            .filter(|&(_, weight)| weight != 0.0)
    }

    /// Morphs `primitive` from its rest, and then skins it unless there are no `joints`.
    pub fn apply(&self, primitive: &mut Primitive, weights: &[f32], joints: &[Joint]) {
        for (attribute, numbers) in &self.rest {
            primitive.numbers_of_mut(*attribute).copy_from_slice(numbers);
        }
        for (place, weight) in self.weighted(weights) {
            let MorphTarget { attribute, shifts, .. } = &self.targets[place];
            let numbers = primitive.numbers_of_mut(*attribute).iter_mut();
            numbers.zip(shifts).for_each(|(number, shift)| *number += weight * shift);
        }
        if !joints.is_empty() {
            self.skin(primitive, joints);
        }
    }

    fn skin(&self, primitive: &mut Primitive, joints: &[Joint]) {
        let mut normals = primitive.normals.chunks_mut(VERTICES_PER_TASK);
        let mut tangents = primitive.tangents.chunks_mut(VERTICES_PER_TASK);
        let tasks: Vec<_> = (primitive.positions.chunks_mut(VERTICES_PER_TASK))
            .map(|positions| {
                (positions, normals.next().unwrap_or_default(), tangents.next().unwrap_or_default())
            })
            .collect();
        tasks.into_par_iter().enumerate().for_each(|(task, (positions, normals, tangents))| {
            for (index, position) in positions.iter_mut().enumerate() {
                let [x, y, z, translation] = self.blend(task * VERTICES_PER_TASK + index, joints);
                *position = combine([x, y, z], *position) + translation;
                if let Some(normal) = normals.get_mut(index) {
                    // The inverse transpose, but for a factor, and defined for a flat joint too.
                    let cofactors = [y.cross(z), z.cross(x), x.cross(y)];
                    let sign = x.dot(cofactors[0]).signum();
                    *normal = combine(cofactors, *normal).normalize_or_zero() * sign;
                }
                if let Some(tangent) = tangents.get_mut(index) {
                    let along = combine([x, y, z], Vec3::from_slice(tangent));
                    along.normalize_or_zero().write_to_slice(tangent);
                }
            }
        });
    }

    /// Weights are scaled to add up to 1.
    fn blend(&self, vertex: usize, joints: &[Joint]) -> Joint {
        let count = self.influences_per_vertex;
        let (mut sum, mut total) = ([Vec3::ZERO; 4], 0.0);
        for &Influence { joint, weight } in &self.influences[vertex * count..][..count] {
            if weight > 0.0 {
                sum.iter_mut().zip(joints[joint as usize]).for_each(|(sum, c)| *sum += c * weight);
                total += weight;
            }
        }
        if total == 0.0 { joints[0] } else { sum.map(|column| column / total) }
    }
}

fn combine([x, y, z]: [Vec3; 3], factors: Vec3) -> Vec3 {
    x * factors.x + y * factors.y + z * factors.z
}
