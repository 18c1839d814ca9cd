//! The options that become a frame's `Settings`.

use rastrum::unstable::each_setting;
use rastrum::{
    Cull, Exposure, Lights, NormalSpace, Pipeline, Result, SceneLighting, Settings, Shading, Size,
    Tonemap, Transparency,
};

use super::values::{Background, background, one_of, solid_color};
use super::{LightingArgs, SamplingArgs, set};

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Rendering")]
pub struct LookArgs {
    /// The size of each view, up to 16384x16384 [default: 1280x720]
    #[arg(long, value_name = "WxH", allow_hyphen_values = true)]
    pub size: Option<Size>,
    /// Which faces to drop; auto follows the materials [default: auto]
    #[arg(long, value_parser = one_of(Cull::ALL, Cull::name))]
    cull: Option<Cull>,
    /// How surfaces get their colour [default: pbr]
    #[arg(long, value_parser = one_of(Shading::ALL, Shading::name))]
    shading: Option<Shading>,
    /// Which lights shine; auto takes the file's, or the studio's if it has none [default: auto]
    #[arg(long, value_parser = one_of(Lights::ALL, Lights::name))]
    lights: Option<Lights>,
    /// Each stop doubles lit colour; auto dims lights that would turn the scene white [default: auto]
    #[arg(long, value_name = "STOPS|auto", allow_hyphen_values = true)]
    exposure: Option<Exposure>,
    /// Draw everything opaque in one plain material
    #[arg(long)]
    no_materials: bool,
    /// '#rrggbb', '#rrggbbaa', transparent or environment [default: transparent]
    #[arg(long, value_name = "COLOR", value_parser = background)]
    background: Option<Background>,
    /// Blend in each pixel's depth order, or in draw order [default: exact; ordered with wgpu]
    #[arg(long, value_parser = one_of(Transparency::ALL, Transparency::name))]
    transparency: Option<Transparency>,
    /// Blend every material with this alpha, from 0 to 1
    #[arg(long, value_name = "ALPHA", allow_hyphen_values = true)]
    opacity: Option<f32>,
    /// Paint the triangles' edges over the colour image, in black or as --wireframe='#rrggbb'
    #[arg(long, value_name = "COLOR", value_parser = solid_color)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "#000000")]
    wireframe: Option<[f32; 3]>,
    /// The width of lines and of the wireframe [default: 1]
    #[arg(long, value_name = "PIXELS", allow_hyphen_values = true)]
    line_width: Option<f32>,
    /// The side of a point [default: 1]
    #[arg(long, value_name = "PIXELS", allow_hyphen_values = true)]
    point_size: Option<f32>,
    /// Let a triangle cover every pixel that it overlaps
    #[arg(long)]
    conservative: bool,
    /// How lit colour is fitted into 8 bits [default: neutral]
    #[arg(long, value_parser = one_of(Tonemap::ALL, Tonemap::name))]
    tonemap: Option<Tonemap>,
    /// The axes of the normal output [default: world]
    #[arg(long, value_name = "SPACE", value_parser = one_of(NormalSpace::ALL, NormalSpace::name))]
    normal_space: Option<NormalSpace>,
    /// How CUDA draws; the image is the same [default: hybrid]
    #[arg(long, value_parser = one_of(Pipeline::ALL, Pipeline::name))]
    pipeline: Option<Pipeline>,
    #[command(flatten)]
    pub sampling: SamplingArgs,
    #[command(flatten)]
    pub light: LightingArgs,
}

impl LookArgs {
    /// `settings` with the options that were given. The tone map is that for a PNG file.
    pub fn apply(&self, mut settings: Settings) -> Result<Settings> {
        settings.tonemap = Tonemap::Neutral;
        set(&mut settings.pipeline, self.sampling.pipeline());
        macro_rules! from_flags {
            ($part:ident $name:ident look $($rest:tt)*) => {
                set(&mut settings.$name, self.$name)
            };
            ($($other:tt)*) => {};
        }
        each_setting!(from_flags);
        set(&mut settings.size, self.size);
        match self.background {
            Some(Background::Color(color)) => settings.background = color,
            Some(Background::Environment) => settings.environment_background = true,
            None => {}
        }
        settings.opacity = self.opacity;
        settings.wireframe = self.wireframe;
        settings.conservative = self.conservative;
        settings.materials &= !self.no_materials;
        self.light.apply(&mut settings)?;
        self.sampling.apply(&mut settings)?;
        settings.validate()?;
        Ok(settings)
    }

    /// The options that override a scene's own lighting. `settings` are those that `apply` made.
    pub fn lighting(&self, settings: &Settings) -> SceneLighting {
        let mut given = self.light.given(settings.environment.clone());
        given.environment_background = self.background.map(|it| it == Background::Environment);
        given
    }
}
