//! The options that say where light comes from, and how far it is followed.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use rastrum::unstable::each_setting;
use rastrum::{Environment, Lighting, Result, SceneLighting, Settings};

use super::values::one_of;

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Lighting")]
pub struct LightingArgs {
    /// Shadowed adds shadows, and bounced also light from other surfaces [default: direct]
    #[arg(long, value_parser = one_of(Lighting::ALL, Lighting::name))]
    lighting: Option<Lighting>,
    /// Of shadows and bounced light, from 1 to 16; time grows in proportion [default: 4]
    #[arg(long, value_name = "N")]
    light_quality: Option<u32>,
    /// Light the scene by this equirectangular Radiance HDR or EXR picture, in place of the sky
    #[arg(long, value_name = "FILE")]
    pub environment: Option<PathBuf>,
    /// What the environment or the sky is multiplied by; 0 turns it off [default: 1]
    #[arg(long, value_name = "FACTOR", allow_hyphen_values = true)]
    environment_strength: Option<f32>,
    /// Turn the environment about the up axis [default: 0]
    #[arg(long, value_name = "DEGREES", allow_hyphen_values = true)]
    environment_turn: Option<f32>,
    /// Catch shadows on an unseen plane under the scene; --ground=off drops a scene file's
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    #[arg(hide_possible_values = true)]
    ground: Option<bool>,
}

impl LightingArgs {
    /// Reads the environment into `settings`, and sets the options that were given.
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        let environment = self.environment.as_ref().map(rastrum::load_environment).transpose()?;
        self.given(environment).apply(settings);
        Ok(())
    }

    /// The options that were given. `environment` is what was read for that option.
    pub fn given(&self, environment: Option<Environment>) -> SceneLighting {
        let mut given = SceneLighting::default();
        macro_rules! from_flags {
            ($part:ident $name:ident lighting $($rest:tt)*) => {
                given.$name = self.$name
            };
            ($($other:tt)*) => {};
        }
        each_setting!(from_flags);
        given.environment = environment.filter(|_| self.environment.is_some());
        given.ground = self.ground;
        given
    }
}
