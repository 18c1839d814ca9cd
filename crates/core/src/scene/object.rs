//! Objects: the models that a scene was put together from.

use std::collections::HashSet;
use std::sync::Arc;

use glam::DAffine3;

use super::{Instance, Scene};
use crate::{Error, Result};

/// One placed model, however many instances it has. Each of those names it in `Instance::object`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SceneObject {
    /// Its name, which may be empty. A loaded model has that of its file, without the extension.
    pub name: Arc<str>,
    /// Its label in images, from 1. Several objects may share one.
    pub id: u32,
    /// Where it was placed. It is only a record: its instances' transforms already include it.
    pub world_from_object: DAffine3,
}

impl SceneObject {
    /// An object whose own space is the world.
    pub fn new(name: impl Into<Arc<str>>, id: u32) -> Self {
        Self { name: name.into(), id, world_from_object: DAffine3::IDENTITY }
    }
}

impl Scene {
    /// Makes the whole scene one object, in place of those that it had.
    pub fn set_object(&mut self, object: SceneObject) {
        self.instances.iter_mut().for_each(|instance| instance.object = 0);
        self.objects = vec![object];
    }

    /// The id of the object that `instance` is part of.
    pub fn object_id(&self, instance: &Instance) -> u32 {
        let listed = self.objects.get(instance.object as usize);
        listed.map_or(instance.object.saturating_add(1), |object| object.id)
    }

    /// The place in `objects` of the one object that has this name.
    pub fn find_object(&self, name: &str) -> Result<usize> {
        let mut found = (0..self.objects.len()).filter(|&at| *self.objects[at].name == *name);
        Err(Error::Invalid(match (found.next(), found.count()) {
            (Some(index), 0) => return Ok(index),
            (Some(_), more) => format!("{} objects are named {name:?}", more + 1),
            (None, _) => {
                let names: Vec<_> = self.objects.iter().take(20).map(|it| &it.name).collect();
                format!("there is no object {name:?}: the scene's first are {names:?}")
            }
        }))
    }

    /// The places in `instances` of those that are part of `objects[object]`.
    pub fn instances_of(&self, object: usize) -> impl Iterator<Item = usize> {
        (0..self.instances.len()).filter(move |&at| self.instances[at].object as usize == object)
    }

    /// Adds to `objects` those that instances refer to and it lacks. The scene must be valid.
    #[doc(hidden)]
    pub fn list_all_objects(&mut self) {
        let count = self.instances.iter().map(|it| it.object.saturating_add(1)).max().unwrap_or(0);
        let missing = self.objects.len() as u32..count;
        self.objects.extend(missing.map(|index| SceneObject::new("", index + 1)));
    }
}

/// The ids from 1 up that are not `taken`.
pub fn free_ids(taken: &HashSet<u32>) -> impl Iterator<Item = u32> {
    (1..=u32::MAX).filter(|id| !taken.contains(id))
}
