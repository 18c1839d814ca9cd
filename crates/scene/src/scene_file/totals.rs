//! What the models of a scene file add up to. It is checked before any grid or height field is made.

use rastrum_core::{Instance, Primitive, Scene, SceneObject};

use crate::procedural::HEIGHT_FIELD_BYTES;
use crate::{Parsed, limits};

/// What each copy of a model adds to a view.
#[derive(Clone, Copy)]
pub struct Counts {
    instances: u64,
    draws: u64,
    elements: u64,
}

#[derive(Default)]
pub struct Totals {
    objects: u64,
    instances: u64,
    draws: u64,
    elements: u64,
    geometry_bytes: u64,
    /// The part of `geometry_bytes` that is still to be made.
    field_bytes: u64,
}

impl Totals {
    /// Counts a model that has been read, once however often it is placed.
    pub fn add_model(&mut self, model: &Scene) -> Parsed<Counts> {
        self.geometry_bytes += model.primitives.iter().map(bytes_of).sum::<u64>();
        limits::DECODED_BYTES.check(self.geometry_bytes)?;
        Ok(Counts {
            instances: model.instances.len() as u64,
            draws: model.instances.iter().map(|it| it.primitives.len() as u64).sum(),
            elements: model.count_elements(|_| true),
        })
    }

    /// The same for a height field, which is made later.
    pub fn add_height_field(&mut self, triangles: u64) -> Parsed<Counts> {
        self.field_bytes += HEIGHT_FIELD_BYTES * triangles;
        self.geometry_bytes += HEIGHT_FIELD_BYTES * triangles;
        limits::DECODED_BYTES.check(self.geometry_bytes)?;
        Ok(Counts { instances: 1, draws: 1, elements: triangles })
    }

    pub fn add_copies(&mut self, each: Counts, copies: u64) -> Parsed<()> {
        for (total, each, limit) in [
            (&mut self.objects, 1, limits::INSTANCES),
            (&mut self.instances, each.instances, limits::INSTANCES),
            (&mut self.draws, each.draws, limits::PRIMITIVES),
            (&mut self.elements, each.elements, limits::ELEMENTS),
        ] {
            *total = total.saturating_add(each.saturating_mul(copies));
            limit.check(*total)?;
        }
        Ok(())
    }

    /// Makes room in `scene` for the instances, unless memory is too short for what is to come.
    pub fn reserve(&self, scene: &mut Scene) -> Parsed<()> {
        let instance_bytes = self.instances * size_of::<Instance>() as u64
            + self.objects * size_of::<SceneObject>() as u64;
        limits::check_memory("its height fields and grids", self.field_bytes + instance_bytes)?;
        scene.instances.reserve_exact(self.instances as usize);
        scene.objects.reserve_exact(self.objects as usize);
        Ok(())
    }
}

fn bytes_of(primitive: &Primitive) -> u64 {
    let Primitive { indices, positions, normals, tangents, uvs, colors, .. } = primitive;
    let vectors = 12 * (positions.len() + normals.len()) + 16 * (tangents.len() + colors.len());
    (4 * indices.len() + vectors + 8 * (uvs[0].len() + uvs[1].len())) as u64
}
