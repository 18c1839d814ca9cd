//! What a scene names but could not have, and which outputs that spoils.

use std::fmt;

use rastrum_core::{AlphaMode, Output, Settings, Shading, Slot};

use crate::text::quoted;

/// A texture or material library that a drawn surface needs, but that is absent or unreadable.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Missing {
    /// What it was for.
    pub kind: MissingKind,
    /// What the scene calls it.
    pub name: String,
}

/// What a [`Missing`] file was for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum MissingKind {
    /// An OBJ's MTL file.
    MaterialLibrary,
    /// A base colour texture.
    ColorTexture,
    /// A texture whose alpha cuts holes in the surface.
    MaskTexture,
    /// A normal map.
    NormalTexture,
    /// Any other texture, such as one of emission, roughness or sheen.
    LightingTexture,
}

impl Missing {
    /// Whether `output`, drawn with `settings`, is wrong without it.
    pub fn spoils(&self, output: Output, settings: &Settings) -> bool {
        if !settings.materials {
            return false;
        }
        // A shader may read any texture.
        let is_lit = settings.shading != Shading::Unlit || settings.shader.is_some();
        let shows_light = output.is_lit() && is_lit;
        let shows = |kind| {
            let kind_of = |&slot: &Slot| MissingKind::of_texture(slot, AlphaMode::Opaque);
            output.slots().iter().map(kind_of).any(|shown| shown == kind)
        };
        match self.kind {
            MissingKind::MaterialLibrary => {
                shows(MissingKind::ColorTexture) || shows(MissingKind::LightingTexture)
            }
            MissingKind::ColorTexture => shows(self.kind),
            MissingKind::MaskTexture => true,
            MissingKind::NormalTexture | MissingKind::LightingTexture => {
                shows_light || shows(self.kind)
            }
        }
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_library = self.kind == MissingKind::MaterialLibrary;
        let noun = if is_library { "material library" } else { "texture" };
        write!(formatter, "{noun} {}", quoted(&self.name))
    }
}

impl MissingKind {
    /// The kind of a texture in `slot`.
    pub(crate) fn of_texture(slot: Slot, alpha_mode: AlphaMode) -> Self {
        match (slot, alpha_mode) {
            (Slot::BaseColor, AlphaMode::Mask { .. }) => Self::MaskTexture,
            (Slot::BaseColor, _) => Self::ColorTexture,
            (Slot::Normal, _) => Self::NormalTexture,
            _ => Self::LightingTexture,
        }
    }
}
