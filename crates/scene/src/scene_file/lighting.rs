//! The `[lighting]` table.

use rastrum_core::{Error, SceneLighting, Settings};

use super::schema::Lighting;
use crate::context::Context;
use crate::{Parsed, load_environment};

pub fn read(table: &Lighting, context: &mut Context) -> Parsed<SceneLighting> {
    let describe = |error: Error| error.to_string();
    let mut asked = SceneLighting::default();
    asked.lighting = table.mode.as_deref().map(str::parse).transpose().map_err(describe)?;
    (asked.light_quality, asked.ground) = (table.quality, table.ground);
    asked.environment_strength = table.environment_strength;
    asked.environment_turn = table.environment_turn;
    asked.environment_background = table.environment_background;
    let mut settings = Settings::default();
    asked.apply(&mut settings);
    settings.validate().map_err(describe)?;
    if let Some(name) = &table.environment {
        let path = context.find(name).map_err(|fault| format!("environment {fault}"))?;
        asked.environment = Some(load_environment(path).map_err(describe)?);
    }
    Ok(asked)
}
