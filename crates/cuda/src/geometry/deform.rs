//! Morph targets and skins applied on the device. A moment uploads only its weights and joints.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Zeroable, cast_slice};
use rastrum_core::animation::{Deformation, Deformer, Moment};
use rastrum_core::{MeshArray, Result};
use rastrum_gpu::{Buffer, Heap, Launch, Role};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{DEFORM, Span};

use super::meshes::DeviceMeshes;

/// What deforms a scene's primitives.
pub(super) struct Deformers {
    /// By primitive. Each is uploaded when it is first played.
    resident: HashMap<usize, Resident>,
    /// Those of the last moment.
    joints: Buffer<JointMatrix>,
    targets: Buffer<WeightedTarget>,
}

/// A `Deformer` on the device.
struct Resident {
    source: Arc<Deformer>,
    /// Its influences, attributes at rest and targets, end to end.
    numbers: Buffer<f32>,
    /// Where each of those lies.
    parts: Vec<Range<usize>>,
}

impl Deformers {
    pub fn new(heap: &Arc<Heap>) -> Self {
        Self {
            resident: HashMap::new(),
            joints: Buffer::with_role(heap, Role::Geometry),
            targets: Buffer::with_role(heap, Role::Geometry),
        }
    }

    /// Queues the deforming of `meshes`, and waits for nothing.
    pub fn apply(&mut self, moment: &Moment, meshes: &mut DeviceMeshes) -> Result<()> {
        self.apply_to(moment, meshes, DeviceMeshes::overwrite_array)
    }

    /// The same, but each attribute of a primitive goes where `posed` says, which may be nowhere.
    pub fn apply_to(
        &mut self,
        moment: &Moment,
        meshes: &mut DeviceMeshes,
        posed: impl Fn(&mut DeviceMeshes, usize, MeshArray) -> Result<Span<f32>>,
    ) -> Result<()> {
        let mut target_count = 0;
        for Deformation { primitive, deformer, .. } in &moment.deformations {
            if !self.resident.get(primitive).is_some_and(|it| Arc::ptr_eq(&it.source, deformer)) {
                self.resident.insert(*primitive, Resident::new(&meshes.heap, deformer)?);
            }
            target_count += deformer.targets.len();
        }
        self.joints.assign(cast_slice(&moment.joints))?;
        // There is room for all, so that no later moment needs more.
        self.targets.resize(target_count)?;
        let mut targets = Vec::new();
        let launches = (moment.deformations.iter())
            .map(|deformation| self.launch(deformation, meshes, &posed, &mut targets))
            .collect::<Result<Vec<_>>>()?;
        self.targets.write(0, &targets)?;
        meshes.heap.device.queue(&launches)
    }

    /// Appends the targets that it reads to `targets`.
    fn launch(
        &self,
        Deformation { primitive, deformer, weights, joints }: &Deformation,
        meshes: &mut DeviceMeshes,
        posed: impl Fn(&mut DeviceMeshes, usize, MeshArray) -> Result<Span<f32>>,
        targets: &mut Vec<WeightedTarget>,
    ) -> Result<Launch> {
        let resident = &self.resident[primitive];
        let mut params = DeformParams {
            attributes: Zeroable::zeroed(),
            joints: self.joints.slice(joints.start, joints.len()),
            influences: resident.influences(),
            influences_per_vertex: deformer.influences_per_vertex as u32,
            vertex_count: meshes.range(*primitive, MeshArray::Positions).len() as u32,
        };
        for (place, &(attribute, _)) in deformer.rest.iter().enumerate() {
            let first = targets.len();
            for (target, weight) in deformer.weighted(weights) {
                if deformer.targets[target].attribute == attribute {
                    targets.push(WeightedTarget {
                        shifts: resident.shifts(target),
                        weight,
                        padding: 0,
                    });
                }
            }
            params.attributes[attribute.attribute_slot()] = DeformedAttribute {
                rest: resident.rest(place),
                targets: self.targets.slice(first, targets.len() - first),
                posed: posed(meshes, *primitive, attribute)?,
            };
        }
        Ok(Launch::new(DEFORM, params.vertex_count.div_ceil(DEFORM_THREADS), &params))
    }
}

impl Resident {
    fn new(heap: &Arc<Heap>, source: &Arc<Deformer>) -> Result<Self> {
        let mut arrays: Vec<&[f32]> = vec![cast_slice(&source.influences)];
        arrays.extend(source.rest.iter().map(|(_, numbers)| &numbers[..]));
        arrays.extend(source.targets.iter().map(|target| &target.shifts[..]));
        let (mut numbers, mut parts) = (Buffer::with_role(heap, Role::Geometry), Vec::new());
        numbers.resize(arrays.iter().map(|array| array.len()).sum())?;
        let mut end = 0;
        for array in arrays {
            numbers.write(end, array)?;
            parts.push(end..end + array.len());
            end += array.len();
        }
        Ok(Self { source: source.clone(), numbers, parts })
    }

    fn influences(&self) -> Span<JointWeight> {
        self.part(0).cast()
    }

    fn rest(&self, place: usize) -> Span<f32> {
        self.part(1 + place)
    }

    fn shifts(&self, target: usize) -> Span<f32> {
        self.part(1 + self.source.rest.len() + target)
    }

    fn part(&self, index: usize) -> Span<f32> {
        self.numbers.slice(self.parts[index].start, self.parts[index].len())
    }
}
