//! The box around a scene.

use std::collections::HashMap;

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use super::{Instance, Primitive, Scene};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The lowest corner.
    pub min: DVec3,
    /// The highest corner.
    pub max: DVec3,
}

impl Bounds {
    /// The smallest box that holds both.
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The middle.
    pub fn center(self) -> DVec3 {
        (self.min + self.max) / 2.0
    }

    /// Half the diagonal.
    pub fn radius(self) -> f64 {
        (self.max - self.min).length() / 2.0
    }

    /// Bits 0, 1 and 2 of a corner's place say whether it has the highest x, y and z.
    #[doc(hidden)]
    pub fn corners(self) -> [DVec3; 8] {
        std::array::from_fn(|corner| {
            DVec3::select([1, 2, 4].map(|axis| corner & axis != 0).into(), self.max, self.min)
        })
    }
}

impl Scene {
    /// The tight world-space box of the finite vertices that visible elements use, if there are any.
    pub fn bounds(&self) -> Option<Bounds> {
        self.bounds_after(DMat3::IDENTITY)
    }

    /// Like [`bounds`](Self::bounds), after `map` is applied to the world.
    #[doc(hidden)]
    pub fn bounds_after(&self, map: DMat3) -> Option<Bounds> {
        Bounds::of(self.instances.iter().cloned(), |index| self.primitives.get(index), map)
    }
}

impl Bounds {
    /// That of `instances`, after `map` is applied to the world.
    #[doc(hidden)]
    pub fn of<'a>(
        instances: impl Iterator<Item = Instance>,
        primitive: impl Fn(usize) -> Option<&'a Primitive>,
        map: DMat3,
    ) -> Option<Self> {
        // Instances that differ only by a translation share one pass over the vertices.
        let mut known = HashMap::new();
        let mut total: Option<Bounds> = None;
        for instance in instances.filter(|instance| instance.visible) {
            let (linear, shift) = (
                map * instance.world_from_model.matrix3,
                map * instance.world_from_model.translation,
            );
            let key = (instance.primitives.clone(), linear.to_cols_array().map(f64::to_bits));
            let bounds = *known.entry(key).or_insert_with(|| {
                let primitives = instance.primitives.map_while(|index| primitive(index as usize));
                primitives.filter_map(|part| bounds_under(part, linear)).reduce(Bounds::union)
            });
            if let Some(Bounds { min, max }) = bounds.filter(|_| shift.is_finite()) {
                let moved = Bounds { min: min + shift, max: max + shift };
                total = Some(total.map_or(moved, |total| total.union(moved)));
            }
        }
        total
    }
}

fn bounds_under(primitive: &Primitive, linear: DMat3) -> Option<Bounds> {
    if let Some(mesh) = primitive.resident() {
        // A GPU that has failed says so at the next frame.
        return mesh.bounds_under(linear).ok()?.map(|[min, max]| Bounds { min, max });
    }
    (primitive.indices.par_chunks(1 << 16))
        .filter_map(|indices| {
            (indices.iter())
                .filter_map(|&index| primitive.positions.get(index as usize))
                .map(|position| linear * position.as_dvec3())
                .filter(|point| point.is_finite())
                .map(|point| Bounds { min: point, max: point })
                .reduce(Bounds::union)
        })
        .reduce_with(Bounds::union)
}
