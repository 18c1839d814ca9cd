//! Where a scene is, and so where its shadow maps and grids must be.

use std::collections::{HashMap, HashSet};

use glam::{DAffine3, DMat3, DQuat, DVec3};
use rastrum_core::{Bounds, Draw, Instance, Material, Primitive};
use rayon::prelude::*;

/// The boxes that light is worked out for, and the scene's lowest point.
#[derive(Clone, Debug, Default)]
pub struct Extent {
    /// Finest first. The last holds the whole scene. There is one before it where the scene's detail
    /// takes up little of that, as on a wide floor, and there is none if the scene has no size.
    pub(super) zones: Vec<Bounds>,
    /// The least height along the up direction.
    pub(super) floor: Option<f64>,
    /// Whether any of it lets part of the light through.
    pub(super) is_translucent: bool,
}

/// The boxes of the primitives that have been measured, in their own space. No pose changes them.
pub type MeshBoxes = HashMap<u32, Option<Bounds>>;

impl Extent {
    /// That of the visible ones of `draws`.
    pub fn of<'a>(
        draws: &[Draw],
        materials: &[Material],
        primitive: impl Fn(usize) -> &'a Primitive + Sync,
        up: Option<DVec3>,
        own_boxes: &mut MeshBoxes,
    ) -> Self {
        let visible = || draws.iter().filter(|draw| draw.visible);
        let instance = |draw: &Draw, pose| Instance::new(draw.primitive..draw.primitive + 1, pose);
        let primitive = |index| Some(primitive(index));
        let measure = |index: u32| {
            let unposed = Instance::new(index..index + 1, DAffine3::IDENTITY);
            (index, Bounds::of([unposed].into_iter(), primitive, DMat3::IDENTITY))
        };
        let used = visible().map(|draw| draw.primitive);
        let new: HashSet<_> = used.filter(|index| !own_boxes.contains_key(index)).collect();
        own_boxes.par_extend(new.into_par_iter().map(measure));
        let part = |draw: &Draw| {
            let (own, pose) = (own_boxes[&draw.primitive]?, draw.world_from_model);
            let middle = pose.transform_point3(own.center());
            let reach = pose.matrix3.abs() * (own.max - own.min) / 2.0;
            let placed = Bounds { min: middle - reach, max: middle + reach };
            placed.radius().is_finite().then_some((placed, u64::from(draw.element_count)))
        };
        let floor = |up| {
            let placed = visible().map(|draw| instance(draw, draw.world_from_model));
            let upright = DMat3::from_quat(DQuat::from_rotation_arc(up, DVec3::Y));
            Some(Bounds::of(placed, primitive, upright)?.min.y)
        };
        Self {
            zones: zones(visible().filter_map(part).collect()),
            floor: up.and_then(floor),
            is_translucent: visible()
                .any(|draw| materials[draw.material as usize].is_translucent()),
        }
    }

    /// From which places are measured, so that f32 is precise where the detail is.
    pub(super) fn origin(&self) -> DVec3 {
        self.zones.first().map_or(DVec3::ZERO, |zone| zone.center())
    }
}

/// The detail is what is left when the largest parts are taken away, as long as that is half of the
/// elements. Parts whose going would shrink it only a little stay.
fn zones(mut parts: Vec<(Bounds, u64)>) -> Vec<Bounds> {
    parts.sort_by(|a, b| a.0.radius().total_cmp(&b.0.radius()));
    let mut unions: Vec<(Bounds, u64)> = Vec::new();
    for (part, elements) in parts {
        let joined = |&(bounds, sum): &(Bounds, u64)| (bounds.union(part), sum + elements);
        unions.push(unions.last().map_or((part, elements), joined));
    }
    let has_size = |(bounds, _): &&(Bounds, u64)| (bounds.radius() as f32).is_normal();
    let Some(&(whole, total)) = unions.last().filter(has_size) else { return Vec::new() };
    let enough = unions.iter().filter(has_size).filter(|(_, sum)| 2 * sum >= total);
    let mut enough = enough.map(|&(bounds, _)| bounds).peekable();
    let least = enough.peek().map_or(0.0, |bounds| bounds.radius());
    let detail = enough.take_while(|bounds| bounds.radius() <= 2.0 * least).last();
    let detail = detail.filter(|detail| 2.0 * detail.radius() <= whole.radius());
    detail.into_iter().chain([whole]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cube(side: f64) -> Bounds {
        Bounds { min: DVec3::ZERO, max: DVec3::splat(side) }
    }

    #[test]
    fn a_model_on_a_wide_floor_gets_a_zone_of_its_own() {
        let parts = vec![(cube(100.0), 2), (cube(1.0), 900), (cube(1.5), 40)];
        assert_eq!(zones(parts), [cube(1.5), cube(100.0)]);
    }

    #[test]
    fn a_small_part_of_a_detailed_scene_gets_none() {
        assert_eq!(zones(vec![(cube(100.0), 900), (cube(1.0), 40)]), [cube(100.0)]);
        assert_eq!(zones(vec![(cube(0.0), 1)]), []);
    }
}
