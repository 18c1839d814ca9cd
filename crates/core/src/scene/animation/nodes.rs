//! Where nodes stand, and where that puts joints, lights and cameras.

use glam::{DAffine3, DQuat, DVec3, DVec4};

use super::deform::Joint;
use crate::{Camera, LightKind, Projection, Result};

/// What an animation can change about a node.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct NodePose {
    /// If there is one, it stands for the next three.
    pub matrix: Option<DAffine3>,
    /// Applied last.
    pub translation: DVec3,
    /// Applied second.
    pub rotation: DQuat,
    /// Applied first.
    pub scale: DVec3,
    /// Those of its mesh's morph targets, if not the mesh's own.
    pub weights: Option<Vec<f32>>,
}

impl NodePose {
    fn parent_from_node(&self) -> DAffine3 {
        let composed = || {
            DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
        };
        self.matrix.unwrap_or_else(composed)
    }
}

/// A quaternion that is of length 1 but for rounding is used as written, as other readers use it.
/// Quantised and hand-written ones can be further off.
pub fn unit_rotation(xyzw: DVec4) -> DQuat {
    let rounded = (xyzw.length_squared() - 1.0).abs() < 1e-5;
    DQuat::from_vec4(if rounded { xyzw } else { xyzw.normalize_or(DVec4::W) })
}

/// A node under one parent.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Link {
    /// The node's index.
    pub node: usize,
    /// An earlier link.
    pub parent: Option<usize>,
}

/// Nodes, each after its parent. One that has several parents may be linked under each.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Hierarchy(pub Vec<Link>);

impl Hierarchy {
    /// Each link's place in the world, given each node's pose.
    pub fn worlds(&self, poses: &[NodePose]) -> Vec<DAffine3> {
        self.inherit(DAffine3::IDENTITY, |parent, node| parent * poses[node].parent_from_node())
    }

    /// A value for each link, which `derive` makes of its parent's value and its node.
    pub fn inherit<T: Copy>(&self, root: T, derive: impl Fn(T, usize) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.0.len());
        for link in &self.0 {
            values.push(derive(link.parent.map_or(root, |parent| values[parent]), link.node));
        }
        values
    }
}

/// The joints that bend a mesh. There is at least one.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Skin {
    /// Each one's link, and its inverse bind matrix.
    pub joints: Vec<(usize, DAffine3)>,
}

/// A skin's joints in one pose.
#[derive(Clone, Debug)]
pub struct PosedSkin {
    /// The space of the skinned vertices. It lies at the first joint, to keep their precision,
    /// and mirrors if that joint does, to keep their front.
    pub world_from_model: DAffine3,
    /// Each takes a vertex at rest to that space.
    pub joints: Vec<Joint>,
}

impl Skin {
    /// `worlds` has the place of each link.
    pub fn posed(&self, worlds: &[DAffine3]) -> PosedSkin {
        let world_from_bind =
            |&(link, joint_from_bind): &(usize, DAffine3)| worlds[link] * joint_from_bind;
        let mirrors = world_from_bind(&self.joints[0]).matrix3.determinant() < 0.0;
        let mut world_from_model =
            DAffine3::from_scale(DVec3::new(if mirrors { -1.0 } else { 1.0 }, 1.0, 1.0));
        world_from_model.translation = worlds[self.joints[0].0].translation;
        let model_from_world = world_from_model.inverse();
        let in_model = |joint| {
            let columns = (model_from_world * world_from_bind(joint)).to_cols_array_2d();
            columns.map(|column| DVec3::from(column).as_vec3())
        };
        PosedSkin { world_from_model, joints: self.joints.iter().map(in_model).collect() }
    }
}

/// A camera that looks down the -z of a node at `world`. The node's scale does not apply.
pub fn camera_on_node(
    projection: Projection,
    [near, far]: [f64; 2],
    world: DAffine3,
) -> Result<Camera> {
    let (up, back) = (world.matrix3.y_axis, world.matrix3.z_axis.normalize_or_zero());
    let mut camera = Camera::look_at(DVec3::ZERO, -back, up, projection, near, far)?;
    camera.view_from_world *= DAffine3::from_translation(-world.translation);
    camera.validate().map(|()| camera)
}

/// The position and direction of a light on a node at `world`.
pub fn light_on_node(world: DAffine3) -> (DVec3, DVec3) {
    (world.translation, -world.matrix3.z_axis.normalize_or(DVec3::Z))
}

/// A light of a model that is placed at `world`.
pub fn transformed_light(mut kind: LightKind, world: DAffine3) -> LightKind {
    if let LightKind::Point { position } | LightKind::Spot { position, .. } = &mut kind {
        *position = world.transform_point3(*position);
    }
    if let LightKind::Directional { direction } | LightKind::Spot { direction, .. } = &mut kind {
        *direction = world.transform_vector3(*direction).normalize_or(*direction);
    }
    kind
}
