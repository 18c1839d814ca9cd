//! What ties one model's animations to the parts of a scene.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::curve::Animation;
use super::deform::Deformer;
use super::nodes::{Hierarchy, NodePose, Skin};
use crate::Normalization;

/// One model's nodes and animations. It lists only the parts that an animation can change, and
/// counts instances and lights from the model's first.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Rig {
    /// At least one. Where a scene has several rigs, each has exactly one.
    pub animations: Vec<Animation>,
    /// The one that plays when none is named.
    pub default_animation: usize,
    /// The time in that one at which the model was loaded, unless it was loaded at rest.
    pub loaded_at: Option<f64>,
    /// Each node at rest.
    pub nodes: Vec<NodePose>,
    /// The nodes that are drawn.
    pub visits: Hierarchy,
    /// Every node once, for the skins.
    pub skeleton: Hierarchy,
    /// Their joints are links of `skeleton`.
    pub skins: Vec<Skin>,
    /// The primitives that are deformed.
    pub primitives: Vec<RiggedPrimitive>,
    /// The instances that move or are deformed, in order.
    pub instances: Vec<RiggedInstances>,
    /// Each light that moves, and its link of `visits`.
    pub lights: Vec<(usize, usize)>,
    /// The same for cameras.
    pub cameras: Vec<(usize, usize)>,
    /// How many instances the model has in all.
    pub instance_count: usize,
    /// Where the scene has the model.
    pub placements: Vec<Placement>,
    /// What was then done to the whole scene.
    pub normalizations: Vec<Normalization>,
}

impl Rig {
    /// Drops the other animations, as a model among several plays only one.
    pub fn keep_default_animation(&mut self) {
        self.animations = vec![self.animations.swap_remove(self.default_animation)];
        self.default_animation = 0;
    }

    /// For each copy of the model: its first instance in the scene, its placement and its shift.
    pub fn copies(&self) -> impl Iterator<Item = (usize, &Placement, Option<DVec3>)> {
        self.placements.iter().flat_map(move |placement| {
            (0..placement.shifts.len().max(1)).map(move |repeat| {
                let first = placement.first_instance + repeat * self.instance_count;
                (first, placement, placement.shifts.get(repeat).copied())
            })
        })
    }
}

/// A primitive under morph targets, a skin or both.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct RiggedPrimitive {
    /// An index into `Scene::primitives`.
    pub index: usize,
    /// Its data.
    pub deformer: Arc<Deformer>,
    /// An index into `Rig::skins`.
    pub skin: Option<usize>,
    /// The node whose weights it takes, if they are animated.
    pub node: Option<usize>,
    /// Its weights where no node gives any.
    pub weights: Vec<f32>,
}

/// The instances of one node.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct RiggedInstances {
    /// The first of them.
    pub first: usize,
    /// What they follow.
    pub anchor: Anchor,
    /// Instances that have the same number here keep their places relative to each other.
    pub body: usize,
    /// Each one's place in the anchor's space.
    pub copies: Vec<DAffine3>,
}

/// What an instance follows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Anchor {
    /// A link of `Rig::visits`.
    Visit(usize),
    /// One of `Rig::skins`. Only the joints move a skinned mesh, not its own node.
    Skin(usize),
}

/// One place of a model in a scene. The default is that of a model that is the whole scene.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Placement {
    /// Where its instances start in the scene.
    pub first_instance: usize,
    /// Where its lights start.
    pub first_light: usize,
    /// Whether it was placed without its lights.
    pub lacks_lights: bool,
    /// From the model to the scene.
    pub transform: Option<DAffine3>,
    /// If there are any, its instances are repeated for each, and moved by it.
    pub shifts: Vec<DVec3>,
}
