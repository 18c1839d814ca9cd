//! What there is to draw. No file format shows through here.

pub mod animation;
mod arrays;
mod bounds;
mod channel;
mod download;
mod edit;
mod light;
mod lighting;
mod material;
mod merge;
mod normalize;
mod normals;
mod object;
mod object_space;
mod primitive;
pub mod sieve;
pub(crate) mod slots;
mod texture;
mod validate;

use std::ops::Range;
use std::sync::Arc;

use glam::DAffine3;

pub use arrays::{MeshArray, ResidentMesh};
pub use bounds::Bounds;
pub use channel::Channel;
pub use edit::Edit;
pub use light::{Light, LightKind};
pub use lighting::SceneLighting;
pub use material::{AlphaMode, Material, TextureUse};
pub use normalize::Normalization;
pub use object::{SceneObject, free_ids};
pub use primitive::{Primitive, Topology};
pub use slots::Slot;
pub use texture::{Texture, TextureFilter, TextureSampler, Wrap};

use crate::{Camera, DrawState};

/// Some primitives under one transform.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Instance {
    /// A range of `Scene::primitives`. Many instances may share it.
    pub primitives: Range<u32>,
    /// Where it stands.
    pub world_from_model: DAffine3,
    /// The blending, depth and stencil state of its draws, which then keep their place in the
    /// order. With `None` the materials decide, and blended ones are drawn last.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub state: Option<DrawState>,
    /// The name of its node in the file, which may be empty.
    pub name: Arc<str>,
    /// An index into `Scene::objects`. An object past the end of that list has no name, and its
    /// id is this + 1.
    pub object: u32,
    /// Whether it is drawn and counts toward the bounds. A hidden instance keeps its ids.
    pub visible: bool,
    /// Linear RGB that multiplies the base colour of its materials.
    pub tint: [f32; 3],
}

impl Instance {
    /// Places `primitives` in the world.
    pub fn new(primitives: Range<u32>, world_from_model: DAffine3) -> Self {
        let (name, tint) = (Arc::default(), [1.0; 3]);
        Self { primitives, world_from_model, state: None, name, object: 0, visible: true, tint }
    }
}

/// A camera that came with a scene.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SceneCamera {
    /// Its name, which may be empty.
    pub name: String,
    /// The camera.
    pub camera: Camera,
}

impl SceneCamera {
    /// Names `camera`.
    pub fn new(name: impl Into<String>, camera: Camera) -> Self {
        Self { name: name.into(), camera }
    }
}

/// Geometry, materials, lights and cameras.
///
/// Ids count through the instances, then each one's primitives, then their elements.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Scene {
    /// The geometry that instances refer to.
    pub primitives: Vec<Primitive>,
    /// What is drawn, in order.
    pub instances: Vec<Instance>,
    /// The models that were placed, which instances refer to.
    pub objects: Vec<SceneObject>,
    /// The materials that primitives refer to.
    pub materials: Vec<Material>,
    /// The pictures that materials refer to.
    pub textures: Vec<Texture>,
    /// The lights. `Settings::lights` says whether they shine.
    pub lights: Vec<Light>,
    /// The scene's own cameras.
    pub cameras: Vec<SceneCamera>,
    /// The environment and the shadows that its file asks for.
    pub lighting: SceneLighting,
    /// The animations of each model that has some. They refer to the lists above by index.
    #[doc(hidden)]
    pub rigs: Vec<animation::Rig>,
}

impl Scene {
    /// A scene of one untransformed `primitive` in the default material.
    pub fn from_primitive(mut primitive: Primitive) -> Self {
        primitive.material = 0;
        Self {
            primitives: vec![primitive],
            instances: vec![Instance::new(0..1, DAffine3::IDENTITY)],
            materials: vec![Material::default()],
            ..Self::default()
        }
    }

    /// The number of triangles, over all instances.
    pub fn triangle_count(&self) -> u64 {
        self.count_elements(|topology| topology == Topology::Triangles)
    }

    /// The number of elements whose topology is `wanted`, over all instances.
    pub fn count_elements(&self, wanted: impl Fn(Topology) -> bool) -> u64 {
        self.sum_over_instances(|primitive| {
            if wanted(primitive.topology) { primitive.element_count() as u64 } else { 0 }
        })
    }

    /// Sums `measure` over the primitives of all instances without visiting each pair, so that a
    /// scene over a limit is refused at once.
    fn sum_over_instances(&self, measure: impl Fn(&Primitive) -> u64) -> u64 {
        let mut before = vec![0];
        for primitive in &self.primitives {
            before.push(before[before.len() - 1] + measure(primitive));
        }
        let at = |index: u32| before[(index as usize).min(self.primitives.len())];
        self.instances.iter().fold(0, |sum: u64, Instance { primitives, .. }| {
            sum.saturating_add(at(primitives.end).saturating_sub(at(primitives.start)))
        })
    }
}
