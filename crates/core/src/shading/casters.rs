//! Materials as shadow maps and bounced light see them: each is solid or absent at any one point.

use std::borrow::Cow;

use crate::{AlphaMode, Material, Settings};

/// Two smooth faces of glass reflect about this share of the light.
const GLASS_REFLECTS: f32 = 0.08;

impl Material {
    /// Whether it lets some light through and stops the rest.
    #[doc(hidden)]
    pub fn is_translucent(&self) -> bool {
        self.alpha_mode == AlphaMode::Blend || self.transmission > 0.0
    }

    /// The share of light that it stops where its alpha is 1. A texture counts as half.
    fn solidity(&self) -> f32 {
        let halved = |value: f32, by_half: bool| if by_half { value / 2.0 } else { value };
        let absorbed = |left: f32| left.powf(self.thickness / self.attenuation_distance);
        let tint = (0..3).map(|at| self.base_color[at] * absorbed(self.attenuation_color[at]));
        let passing = halved(self.transmission, self.transmission_texture.is_some())
            * (1.0 - halved(self.metallic, self.metallic_roughness_texture.is_some()))
            * halved(tint.sum::<f32>() / 3.0, self.base_color_texture.is_some());
        // A solid bends much of the light out of its shadow.
        let passing = halved(passing, self.thickness > 0.0);
        (1.0 - passing * (1.0 - GLASS_REFLECTS)).max(GLASS_REFLECTS)
    }

    /// It is absent wherever it stops less than `cutoff` of the light. Of its looks, only what
    /// gives light to its neighbours is kept.
    fn as_caster(&self, cutoff: f32) -> Self {
        let alpha_mode = match (self.alpha_mode, self.solidity()) {
            (_, solidity) if solidity < cutoff => AlphaMode::Mask { cutoff: f32::MAX },
            (AlphaMode::Blend, solidity) => AlphaMode::Mask { cutoff: cutoff / solidity },
            (own, _) => own,
        };
        let [red, green, blue, alpha] = self.base_color;
        let (base_color, emissive, emissive_texture) = match self.unlit {
            true => ([0.0, 0.0, 0.0, alpha], [red, green, blue], self.base_color_texture),
            false => (self.base_color, self.emissive, self.emissive_texture),
        };
        let Self { base_color_texture, double_sided, .. } = *self;
        Self {
            base_color,
            base_color_texture,
            emissive,
            emissive_texture,
            alpha_mode,
            double_sided,
            ..Self::default()
        }
    }

    /// What a frame with this `Settings::caster_cutoff` draws for it.
    #[doc(hidden)]
    pub fn as_drawn(&self, caster_cutoff: Option<f32>) -> Cow<'_, Self> {
        caster_cutoff.map_or(Cow::Borrowed(self), |cutoff| Cow::Owned(self.as_caster(cutoff)))
    }

    /// Whether such a frame tests its alpha mask.
    #[doc(hidden)]
    pub fn is_masked(&self, caster_cutoff: Option<f32>) -> bool {
        matches!(self.as_drawn(caster_cutoff).alpha_mode, AlphaMode::Mask { .. })
    }
}

impl Settings {
    /// Whether materials whose alpha mode is `Blend` are blended.
    pub(crate) fn blends_materials(&self) -> bool {
        self.materials && self.caster_cutoff.is_none()
    }
}
