//! Worlds: one scene in many arrangements, given as arrays.

use glam::{DAffine3, DVec3, Vec3};
use rastrum_core::{Error, Result};

use super::items::Item;
use super::source::Source;

/// One scene in many arrangements. Each array runs through the worlds, and within a world through
/// its slots or the scene's lights. What an array is not given for stays as the renderer has it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Worlds<'a> {
    /// How many there are.
    pub count: usize,
    /// Which of the scene's objects each slot holds. An object that is in no slot of a world is
    /// absent from it, and one that is in several takes the first. A number that is no object's
    /// leaves its slot empty. Without this, there is a slot for each object.
    pub objects: Option<Source<'a, i32>>,
    /// From each slot's object to the world.
    pub poses: Option<Source<'a, DAffine3>>,
    /// Whether each is drawn. Instances that the renderer hides stay hidden.
    pub visible: Option<Source<'a, bool>>,
    /// The `Instance::tint` of all its instances.
    pub tints: Option<Source<'a, Vec3>>,
    /// Where each light is. Those of directional lights are not read.
    pub light_positions: Option<Source<'a, DVec3>>,
    /// The way that each shines. Those of point lights are not read.
    pub light_directions: Option<Source<'a, DVec3>>,
    /// Linear RGB that multiplies each one's intensity.
    pub light_tints: Option<Source<'a, Vec3>>,
}

impl Worlds<'_> {
    /// That many worlds, all as the scene is.
    pub fn new(count: usize) -> Self {
        let (objects, poses, visible, tints) = Default::default();
        let (light_positions, light_directions, light_tints) = Default::default();
        Self {
            count,
            objects,
            poses,
            visible,
            tints,
            light_positions,
            light_directions,
            light_tints,
        }
    }

    /// Whether any array is about lights.
    #[doc(hidden)]
    pub fn changes_lights(&self) -> bool {
        self.light_positions.or(self.light_directions).is_some() || self.light_tints.is_some()
    }

    /// Fails unless the arrays suit a scene of that many objects and lights. Returns the slots in a world.
    #[doc(hidden)]
    pub fn check(&self, objects: usize, lights: usize) -> Result<usize> {
        if self.count == 0 {
            return Err(Error::Invalid("there must be at least one world".into()));
        }
        let slots = self.objects.map_or(objects, |chosen| chosen.count() / self.count);
        let all = self.count.saturating_mul(slots.max(lights));
        Error::check_limit(
            "the number of slots in all worlds",
            all as u64,
            u64::from(u32::MAX - 1),
        )?;
        let each = (slots, if self.objects.is_some() { "slots" } else { "objects" });
        self.check_array("objects", self.objects, each)?;
        self.check_array("poses", self.poses, each)?;
        self.check_array("visible", self.visible, each)?;
        self.check_array("tints", self.tints, each)?;
        self.check_array("light_positions", self.light_positions, (lights, "lights"))?;
        self.check_array("light_directions", self.light_directions, (lights, "lights"))?;
        self.check_array("light_tints", self.light_tints, (lights, "lights"))?;
        Ok(slots)
    }

    fn check_array<T: Item>(
        &self,
        name: &str,
        array: Option<Source<T>>,
        (each, noun): (usize, &str),
    ) -> Result<()> {
        let Some(array) = array else { return Ok(()) };
        let fault = match array {
            _ if array.count() != self.count * each => format!(
                "has {} items, but there are {} worlds of {each} {noun}",
                array.count(),
                self.count
            ),
            Source::Host(items) => match items.iter().position(|item| !item.is_sound()) {
                Some(at) => return Err(unsound(name, at, each)),
                None => return Ok(()),
            },
            Source::Device(array) if array.holds::<T>() => return Ok(()),
            Source::Device(_) => format!("must hold {}", T::DESCRIPTION),
        };
        Err(Error::Invalid(format!("the worlds' array `{name}` {fault}")))
    }
}

/// The error for the item `at` of an array that has `each` for a world.
pub(crate) fn unsound(name: &str, at: usize, each: usize) -> Error {
    let hint =
        if name == "poses" { ", or its last row is not 0 0 0 1: is it transposed?" } else { "" };
    let (world, item) = (at / each, at % each);
    Error::Invalid(format!("item {item} of world {world} in `{name}` is not finite{hint}"))
}
