//! Materials as shadow maps and bounced light see them: each is solid or absent at any one point.

use std::borrow::Cow;

use crate::{AlphaMode, Material, Settings};

/// Two smooth faces of glass reflect about this share of the light.
const GLASS_REFLECTS: f32 = 0.08;

/// Which surfaces are solid in a frame that shadows are made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CasterCutoff {
    /// What stops a smaller share of the light is absent.
    pub share: f32,
    /// The `Settings::opacity` of the frame that the shadows are for.
    pub opacity: Option<f32>,
}

impl CasterCutoff {
    /// Whether every surface is absent. No back end is asked for such a frame, as opaque materials
    /// are not prepared for alpha tests.
    pub fn leaves_nothing(self) -> bool {
        self.opacity.is_some_and(|alpha| alpha < self.share)
    }
}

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

    fn alpha_mode_as_drawn(&self, caster_cutoff: Option<CasterCutoff>) -> AlphaMode {
        let Some(CasterCutoff { share, opacity }) = caster_cutoff else { return self.alpha_mode };
        let stopped = self.solidity() * opacity.unwrap_or(1.0);
        match self.alpha_mode {
            _ if stopped < share => AlphaMode::Mask { cutoff: f32::MAX },
            AlphaMode::Blend if opacity.is_some() => AlphaMode::Opaque,
            AlphaMode::Blend => AlphaMode::Mask { cutoff: share / stopped },
            own => own,
        }
    }

    /// Of its looks, only what gives light to its neighbours is kept.
    fn as_caster(&self, cutoff: CasterCutoff) -> Self {
        let alpha_mode = self.alpha_mode_as_drawn(Some(cutoff));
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
    pub fn as_drawn(&self, caster_cutoff: Option<CasterCutoff>) -> Cow<'_, Self> {
        caster_cutoff.map_or(Cow::Borrowed(self), |cutoff| Cow::Owned(self.as_caster(cutoff)))
    }

    /// Whether such a frame tests its alpha mask.
    #[doc(hidden)]
    pub fn is_masked(&self, caster_cutoff: Option<CasterCutoff>) -> bool {
        matches!(self.alpha_mode_as_drawn(caster_cutoff), AlphaMode::Mask { .. })
    }
}

impl Settings {
    /// Whether materials whose alpha mode is `Blend` are blended.
    pub(crate) fn blends_materials(&self) -> bool {
        self.materials && self.caster_cutoff.is_none()
    }
}
