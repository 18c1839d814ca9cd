//! Putting scenes together.

use std::collections::{HashMap, HashSet};

use glam::DAffine3;

use super::animation::{Rig, transformed_light};
use super::object::free_ids;
use super::{Instance, Scene};
use crate::{Error, Result};

impl Scene {
    /// Places `model` in this scene, with its objects, lights and animation. Its cameras and its
    /// `lighting` are left out.
    ///
    /// Its objects keep their names. They also keep their ids, unless this scene has those already,
    /// and then they get the lowest free ones. Once two models are animated, each plays only its
    /// default animation. If either scene is not valid, nothing changes.
    pub fn merge(&mut self, mut model: Scene, world_from_model: DAffine3) -> Result<()> {
        if !world_from_model.is_finite() {
            return Err(Error::Invalid("the model's pose is not finite".into()));
        }
        self.check_instances()?;
        model.validate()?;
        self.list_all_objects();
        model.list_all_objects();
        model.avoid_ids(self.objects.iter().map(|object| object.id).collect());
        model.transform(world_from_model);
        let slots = model.materials.iter_mut().flat_map(|material| material.textures_mut());
        slots.flatten().for_each(|used| used.texture += self.textures.len() as u32);
        self.textures.append(&mut model.textures);
        self.take_meshes(&mut model);
        model.instances.iter_mut().for_each(|it| it.object += self.objects.len() as u32);
        for placement in model.rigs.iter_mut().flat_map(|rig| &mut rig.placements) {
            placement.first_instance += self.instances.len();
            placement.first_light += self.lights.len();
        }
        self.instances.append(&mut model.instances);
        self.objects.append(&mut model.objects);
        self.lights.append(&mut model.lights);
        self.rigs.append(&mut model.rigs);
        if self.rigs.len() > 1 {
            self.rigs.iter_mut().for_each(Rig::keep_default_animation);
        }
        Ok(())
    }

    /// Moves the primitives and materials of `model` here, and has its instances and rigs refer to
    /// them here. Its materials must already refer to this scene's textures.
    #[doc(hidden)]
    pub fn take_meshes(&mut self, model: &mut Scene) {
        model.primitives.iter_mut().for_each(|it| it.material += self.materials.len() as u32);
        let shift = self.primitives.len() as u32;
        for Instance { primitives, .. } in &mut model.instances {
            *primitives = primitives.start + shift..primitives.end + shift;
        }
        for rig in &mut model.rigs {
            rig.primitives.iter_mut().for_each(|rigged| rigged.index += shift as usize);
            rig.cameras.clear();
        }
        self.materials.append(&mut model.materials);
        self.primitives.append(&mut model.primitives);
    }

    /// Objects that shared an id still do.
    fn avoid_ids(&mut self, taken: HashSet<u32>) {
        let all = self.objects.iter().map(|object| object.id).chain(taken.clone()).collect();
        let (mut free, mut new_ids) = (free_ids(&all), HashMap::new());
        for object in self.objects.iter_mut().filter(|object| taken.contains(&object.id)) {
            object.id = *new_ids.entry(object.id).or_insert_with(|| free.next().unwrap_or(1));
        }
    }

    /// Moves all but the cameras.
    fn transform(&mut self, map: DAffine3) {
        self.instances.iter_mut().for_each(|it| it.world_from_model = map * it.world_from_model);
        self.objects.iter_mut().for_each(|it| it.world_from_object = map * it.world_from_object);
        self.lights.iter_mut().for_each(|light| light.kind = transformed_light(light.kind, map));
        for rig in &mut self.rigs {
            let map = rig.normalizations.drain(..).rfold(map, |map, each| map * each.map());
            for placement in &mut rig.placements {
                placement.transform = Some(placement.transform.map_or(map, |inner| map * inner));
                placement.shifts.iter_mut().for_each(|shift| *shift = map.matrix3 * *shift);
            }
        }
    }
}
