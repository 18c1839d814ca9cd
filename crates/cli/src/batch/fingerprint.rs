//! Hashes of all that decides an asset's files, besides the asset.
//!
//! They are taken of the resolved settings as a whole, so a new setting or a changed default counts
//! without being named here. What is named is only what is known not to count.

use std::fmt::Debug;
use std::path::Path;

use rastrum::{BackendKind, Output, Result, Sampler, SceneLighting, Settings};

use crate::files::is_png;
use crate::options::is_staged;
use crate::render::{Recipe, Save};

/// A release that draws other pictures from the same settings raises this.
const REVISION: u32 = 1;

/// Settings that are newer than `REVISION`, with the values at which they change nothing. These
/// are left out, so that a folder from before a setting existed stays finished.
const NEUTRAL: &[&str] = &[
    ", environment: None",
    ", environment_strength: 1.0",
    ", environment_turn: 0.0",
    ", environment_background: false",
    ", lighting: Direct",
    ", light_quality: 4",
    ", ground: false",
    ", variant: None",
    ", caster_cutoff: None",
    ", elevation: None",
    ", distance: None",
    ", fov: None",
    ", jpeg_quality: None",
];

#[derive(Clone)]
pub struct Fingerprints {
    /// For a model file, and for a scene that has a camera of its own.
    views: [String; 2],
    /// For each of the recipe's saves, and then for its annotations.
    looks: Vec<String>,
    /// Which options were given that override a scene file's own lighting.
    overrides: Option<String>,
    /// Of the range of times and the random light. It is empty if there is neither.
    variations: String,
}

impl Fingerprints {
    pub fn new(recipe: &Recipe, backend: BackendKind) -> Result<Self> {
        #[rustfmt::skip]
        let Recipe {
            saves, settings, file_views, normalize, shot,
            options: _, backend: _, warnings: _, fps: _, light: _, annotations, bop_models: _, bop: _,
        } = recipe;
        let variations = variations(recipe)?;
        // The views of a file keep their own sizes unless one is given.
        let size = if file_views.is_some() { shot.look.size } else { Some(settings.size) };
        let common = hash((REVISION, file_views, size, normalize, shot.scene.options(true)));
        let common = common + &variations;
        let objects = annotations.as_ref().map(|annotations| {
            let masks = look(recipe, &Save::new(Output::Mask, "mask.png".into()), backend);
            hash((masks, annotations.is_bop.then_some(recipe.options.depth_scale)))
        });
        Ok(Self {
            views: [false, true].map(|is_staged| hash((&common, shot.camera.resolved(is_staged)))),
            looks: saves.iter().map(|save| look(recipe, save, backend)).chain(objects).collect(),
            overrides: overrides(recipe),
            variations,
        })
    }

    pub fn of_variations(&self) -> &str {
        &self.variations
    }

    /// Of the cameras and the pose of the scene at `path`.
    pub fn of_views(&self, path: &Path) -> &str {
        &self.views[usize::from(is_staged(path))]
    }

    /// Of the images that each of the recipe's saves makes of the scene at `path`.
    pub fn of_saves(&self, path: &Path) -> impl Iterator<Item = String> {
        let views = self.of_views(path);
        let overrides = self.overrides.as_ref().filter(|_| is_staged(path));
        self.looks.iter().map(move |look| match overrides {
            Some(overrides) => hash((views, look, overrides)),
            None => hash((views, look)),
        })
    }

    pub fn of_job(&self) -> String {
        hash((&self.views, &self.looks, &self.overrides))
    }
}

fn look(recipe: &Recipe, save: &Save, backend: BackendKind) -> String {
    let (mut settings, mut options) = (recipe.settings.clone(), recipe.options);
    let default = Settings::default();
    settings.outputs = vec![save.output];
    // Code counts by its text, so that its files may move.
    let shader = settings.shader.take();
    let shader = shader.as_ref().map(|it| (without_paths(it.code()), it.uniform_words()));
    let stages = std::mem::take(&mut settings.experiment.stages);
    let stages = Vec::from_iter(stages.iter().map(|(it, file)| (it, without_paths(file.text()))));
    if stages.is_empty() {
        (settings.pipeline, settings.write_order) = (default.pipeline, default.write_order);
        settings.experiment = default.experiment;
    }
    if backend != BackendKind::Cuda {
        settings.sampler = Sampler::Exact;
    }
    // These two come and go with their outputs, which should not cost the others their files.
    if save.output != Output::Normal {
        settings.normal_space = default.normal_space;
    }
    if save.output != Output::Depth || !is_png(&save.pattern) {
        options.depth_scale = None;
    }
    if !save.is_jpeg() {
        options.jpeg_quality = None;
    }
    let look = hash((backend, settings, shader, stages, options));
    let look = if save.is_bop { hash((look, "opaque")) } else { look };
    save.video().and(recipe.fps).map_or(look.clone(), |fps| hash((look, fps)))
}

fn variations(Recipe { shot, light, settings, .. }: &Recipe) -> Result<String> {
    let environments = light.environments.as_ref().map(|all| all.content_hash()).transpose()?;
    let turn = (!light.turns).then_some(settings.environment_turn);
    let drawn = light
        .is_random()
        .then(|| (shot.camera.seed.unwrap_or(0), environments, turn, light.lights));
    let times = shot.scene.time_range();
    Ok(if drawn.is_some() || times.is_some() { hash((times, drawn)) } else { String::new() })
}

/// An option that is given at its default value leaves no trace in the settings.
fn overrides(Recipe { shot, settings, .. }: &Recipe) -> Option<String> {
    let mut given = shot.look.lighting(settings);
    if settings.background != Settings::default().background {
        given.environment_background = None;
    }
    (given != SceneLighting::default()).then(|| hash(given))
}

fn hash(value: impl Debug) -> String {
    let without = |text: String, field| {
        text.replace(&format!("{field},"), ",").replace(&format!("{field} }}"), " }")
    };
    blake3::hash(NEUTRAL.iter().fold(format!("{value:?}"), without).as_bytes()).to_string()
}

pub fn without_paths(code: &str) -> Vec<&str> {
    code.lines().filter(|line| !line.starts_with("#line")).collect()
}
