//! The environment and the ground's shadows, which go behind a frame's colour.

use std::borrow::Cow;

use bytemuck::Zeroable;
use glam::DVec3;
use rastrum_core::{ColorOutput, Environment, Output, OutputSource, Settings, Tonemap};
use rastrum_kernels::layouts::{BackdropParams, Illumination, ShadeView};
use rastrum_kernels::{Float4, Span};

/// Colour is drawn over nothing, and the `backdrop` kernel then fills in what shows through it.
#[derive(Clone, Copy)]
pub struct Backdrop(BackdropParams);

impl Backdrop {
    /// `ground` is the up direction and the ground's height over the origin.
    pub(super) fn new(
        illumination: Illumination,
        picture: Option<(&Environment, Span<f32>)>,
        ground: Option<(DVec3, f64)>,
    ) -> Option<Self> {
        let mut params = BackdropParams { illumination, ..Zeroable::zeroed() };
        if let Some((environment, texels)) = picture {
            params.picture = texels;
            params.picture_size = [environment.width(), environment.height()];
        }
        if let Some((up, height)) = ground {
            params.ground = Float4(up.extend(height).as_vec4().into());
        }
        (picture.is_some() || ground.is_some()).then_some(Self(params))
    }

    /// What a frame of `settings` is drawn with, if it has `backdrop`.
    pub fn frame_settings<'a>(
        backdrop: Option<&Self>,
        settings: &'a Settings,
    ) -> Cow<'a, Settings> {
        let mut settings = Cow::Borrowed(settings);
        if backdrop.is_some() {
            settings.to_mut().background = [0.0; 4];
        }
        settings
    }

    /// The kernel's parameters for the `colors` of the colour output `output`.
    pub fn params(
        &self,
        settings: &Settings,
        output: Output,
        views: Span<ShadeView>,
        colors: Span<Float4>,
    ) -> BackdropParams {
        let is_mapped = matches!(output.source(), OutputSource::Color(ColorOutput::Color));
        BackdropParams {
            views,
            colors,
            background: Float4(settings.background),
            size: [settings.size.width, settings.size.height],
            tonemap: if is_mapped { settings.tonemap } else { Tonemap::None } as u32,
            // Albedo is not light, and keeps the plain background.
            ..if output.is_lit() { self.0 } else { Zeroable::zeroed() }
        }
    }
}
