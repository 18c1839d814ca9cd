//! Animations as plain data, and the arithmetic that poses a scene by them.
//!
//! Loading a file at a time and playing it run the same code, so they give the same bits.

mod curve;
mod deform;
mod moment;
mod nodes;
mod rig;

pub use curve::{Animation, AnimationInfo, Channel, Curve, Elements, Interpolation, Property};
pub use deform::{Deformer, Influence, Joint, MorphTarget};
pub use moment::{Deformation, Moment};
pub use nodes::{Hierarchy, Link, NodePose, PosedSkin, Skin, unit_rotation};
pub use nodes::{camera_on_node, light_on_node, transformed_light};
pub use rig::{Anchor, Placement, Rig, RiggedInstances, RiggedPrimitive};
