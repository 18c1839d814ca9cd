//! The space of the `object-position` output.

use std::collections::HashMap;

use glam::{Affine3A, DAffine3, DMat3, DVec3};

use super::{Bounds, Instance, Scene};

impl Scene {
    /// For each instance, what takes its vertices to its object's normalised coordinates. These
    /// have the object's own axes, and its box has a diagonal of 1 and its middle at 0.5, as in
    /// Wang et al., "Normalized Object Coordinate Space" (2019).
    #[doc(hidden)]
    pub fn object_spaces(&self) -> Vec<Affine3A> {
        let object_from_model = |instance: &Instance| {
            let object = self.objects.get(instance.object as usize);
            let pose = object.map_or(DAffine3::IDENTITY, |object| object.world_from_object);
            pose.inverse() * instance.world_from_model
        };
        let (mut known, mut boxes) = (HashMap::new(), HashMap::<u32, Bounds>::new());
        for instance in &self.instances {
            let DAffine3 { matrix3, translation } = object_from_model(instance);
            let key = (instance.primitives.clone(), rounded(matrix3));
            let own = *known.entry(key).or_insert_with(|| {
                let alone = Instance::new(instance.primitives.clone(), DAffine3::IDENTITY);
                Bounds::of([alone].into_iter(), |index| self.primitives.get(index), matrix3)
            });
            if let Some(Bounds { min, max }) = own.filter(|_| translation.is_finite()) {
                let moved = Bounds { min: min + translation, max: max + translation };
                boxes
                    .entry(instance.object)
                    .and_modify(|all| *all = all.union(moved))
                    .or_insert(moved);
            }
        }
        let space = |instance: &Instance| {
            let bounds = boxes.get(&instance.object)?;
            let space = DAffine3::from_translation(DVec3::splat(0.5))
                * DAffine3::from_scale(DVec3::splat(0.5 / bounds.radius()))
                * DAffine3::from_translation(-bounds.center())
                * object_from_model(instance);
            Some(space.as_affine3a()).filter(Affine3A::is_finite)
        };
        // An object that is a point, or that its pose has flattened, is all at the middle.
        let middle = Affine3A { translation: [0.5; 3].into(), ..Affine3A::ZERO };
        self.instances.iter().map(|instance| space(instance).unwrap_or(middle)).collect()
    }
}

/// Copies of a model differ by the rounding of their poses, and share one pass over its vertices.
fn rounded(matrix: DMat3) -> (u32, [i32; 9]) {
    let largest = matrix.abs().to_cols_array().into_iter().fold(0.0, f64::max);
    let steps = matrix.to_cols_array().map(|entry| (entry / largest * f64::from(1 << 30)).round());
    ((largest as f32).to_bits(), steps.map(|count| count as i32))
}
