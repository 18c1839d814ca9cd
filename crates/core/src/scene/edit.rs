//! Changes to a scene that move no geometry.

use super::{Light, Material, Scene, Texture};

/// One change to the scene that a back end holds.
#[derive(Clone, Copy, Debug)]
pub enum Edit<'a> {
    /// Shows or hides each instance from the first on.
    Visibility {
        /// An index into `Scene::instances`.
        first: usize,
        /// Whether each is drawn.
        visible: &'a [bool],
    },
    /// Replaces the tint of each instance from the first on.
    Tints {
        /// An index into `Scene::instances`.
        first: usize,
        /// Each one's.
        tints: &'a [[f32; 3]],
    },
    /// Replaces the material of that index.
    Material(usize, &'a Material),
    /// Replaces the texture of that index, or adds one after the last.
    Texture(usize, &'a Texture),
    /// Replaces all the lights.
    Lights(&'a [Light]),
    /// Replaces each light, and leaves the automatic exposure as it is.
    UnmeteredLights(&'a [Light]),
}

impl Edit<'_> {
    /// Whether it changes what light falls on, and not only the light.
    pub fn changes_surfaces(self) -> bool {
        !matches!(self, Self::Lights(_) | Self::UnmeteredLights(_))
    }

    /// Makes the change in `scene`, which it must fit.
    pub fn apply(self, scene: &mut Scene) {
        match self {
            Self::Visibility { first, visible } => {
                let instances = scene.instances[first..].iter_mut();
                instances.zip(visible).for_each(|(instance, &shown)| instance.visible = shown);
            }
            Self::Tints { first, tints } => {
                let instances = scene.instances[first..].iter_mut();
                instances.zip(tints).for_each(|(instance, &tint)| instance.tint = tint);
            }
            Self::Material(index, material) => scene.materials[index].clone_from(material),
            Self::Texture(index, texture) => match scene.textures.get_mut(index) {
                Some(old) => old.clone_from(texture),
                None => scene.textures.push(texture.clone()),
            },
            Self::Lights(lights) | Self::UnmeteredLights(lights) => scene.lights = lights.to_vec(),
        }
    }
}
