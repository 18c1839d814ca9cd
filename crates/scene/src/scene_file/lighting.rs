//! The `[lighting]` table.

use rastrum_core::{Error, SceneLighting, Settings, scene_settings};
use serde::Deserialize;

use crate::context::Context;
use crate::{Parsed, load_environment};

/// A word is parsed by its type, which knows the choices.
macro_rules! by_form {
    (word, type $type:ty) => {
        String
    };
    ($form:ident, type $type:ty) => {
        $type
    };
    (word, $given:expr) => {
        $given.as_deref().map(str::parse).transpose()?
    };
    ($form:ident, $given:expr) => {
        $given
    };
}

macro_rules! declare {
    ($($name:ident: $type:ty, $form:ident $($key:literal)?;)+) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct LightingTable {
            environment: Option<String>,
            $($(#[serde(rename = $key)])? $name: Option<by_form!($form, type $type)>,)+
        }

        impl LightingTable {
            /// All but the environment.
            fn asked(&self) -> Result<SceneLighting, Error> {
                let mut asked = SceneLighting::default();
                $(asked.$name = by_form!($form, self.$name);)+
                Ok(asked)
            }
        }
    };
}

scene_settings!(declare);

pub fn read(table: &LightingTable, context: &mut Context) -> Parsed<SceneLighting> {
    let describe = |error: Error| error.to_string();
    let mut asked = table.asked().map_err(describe)?;
    let mut settings = Settings::default();
    asked.apply(&mut settings);
    settings.validate().map_err(describe)?;
    if let Some(name) = &table.environment {
        let path = context.find(name).map_err(|fault| format!("environment {fault}"))?;
        asked.environment = Some(load_environment(path).map_err(describe)?);
    }
    Ok(asked)
}
