//! The TOML scene file, which places models, grids of them, lights and cameras, and may say
//! how they are lit.

mod fixtures;
mod lighting;
mod models;
mod schema;
mod totals;

use rastrum_core::{Scene, free_ids};
use serde::de::DeserializeOwned;

use crate::context::Context;
use crate::{LoadedScene, Parsed, text};
use models::Models;
use schema::{Preamble, SceneFile, VERSION};

pub fn load(bytes: &[u8], context: &mut Context) -> Parsed<LoadedScene> {
    let text = text::decode_string(bytes);
    match parse::<Preamble>(&text)?.version {
        Some(found) => rastrum_core::check_version(found, VERSION)?,
        None => {
            return Err(format!("it is not a scene file, which begins with `version = {VERSION}`"));
        }
    }
    let options = context.options;
    if options.scene.is_some() || options.animation.is_some() || options.variant.is_some() {
        let chosen = "variants, scenes and animations";
        return Err(format!("a scene file chooses {chosen} itself, in each [[model]]"));
    }
    let file: SceneFile = parse(&text)?;
    let (mut loaded, mut models) = (LoadedScene::plain(Scene::default()), Models::default());
    let mut numbers = Vec::new();
    for model in &file.models {
        let number = models.admit(model.get_ref(), &mut loaded, context);
        numbers.push(number.map_err(|fault| locate(&text, model.span().start, &fault))?);
    }
    let scene = &mut loaded.scene;
    models.prepare(scene)?;
    let given = file.models.iter().filter_map(|model| Some(model.get_ref().id?.get())).collect();
    let mut ids = free_ids(&given);
    for (model, number) in file.models.iter().zip(numbers) {
        (models.place(model.get_ref(), number, &mut ids, scene))
            .map_err(|fault| locate(&text, model.span().start, &fault))?;
    }
    for light in &file.lights {
        scene.lights.push(
            fixtures::light(light.get_ref())
                .map_err(|fault| locate(&text, light.span().start, &fault))?,
        );
    }
    if let Some(table) = &file.lighting {
        let asked = lighting::read(table.get_ref(), context);
        scene.lighting = asked.map_err(|fault| locate(&text, table.span().start, &fault))?;
    }
    let bounds = if file.cameras.is_empty() { None } else { scene.bounds() };
    for camera in &file.cameras {
        let made = fixtures::camera(camera.get_ref(), bounds);
        scene.cameras.push(made.map_err(|fault| locate(&text, camera.span().start, &fault))?);
    }
    Ok(loaded)
}

fn parse<T: DeserializeOwned>(text: &str) -> Parsed<T> {
    toml::from_str(text).map_err(|error| {
        locate(text, error.span().map_or(0, |span| span.start), error.message().trim())
    })
}

fn locate(text: &str, offset: usize, fault: &str) -> String {
    let before = &text.as_bytes()[..offset.min(text.len())];
    format!("line {}: {fault}", memchr::memchr_iter(b'\n', before).count() + 1)
}
