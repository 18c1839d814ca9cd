//! Hashes of all that decides an asset's files, besides the asset.
//!
//! They are taken of the resolved settings as a whole, so a new setting or a changed default counts
//! without being named here. What is named is only what is known not to count.

use std::fmt::Debug;
use std::path::Path;
use std::sync::LazyLock;

use rastrum::unstable::each_setting;
use rastrum::{BackendKind, DerivedOutput, Output, Result, Sampler, SceneLighting, Settings};

use crate::files::is_png;
use crate::options::is_staged;
use crate::render::{Recipe, Save};

/// A release that draws other pictures from the same settings raises this.
const REVISION: u32 = 1;

/// How many of the settings that a scene may ask for are hashed even if no option overrides them.
const FIRST_OVERRIDES: usize = 6;

/// Fields that are newer than `REVISION`, with the values at which they change nothing. These
/// are left out, so that a folder from before a setting existed stays finished.
static NEUTRAL: LazyLock<Vec<String>> = LazyLock::new(|| {
    let options = ["variant", "elevation", "distance", "fov", "jpeg_quality"];
    let (mut fields, mut overrides) = (Vec::from(options.map(|name| (name, "None"))), Vec::new());
    fields.push(("channels", "[]"));
    macro_rules! note {
        ($part:ident $name:ident $option:ident $form:ident ($($neutral:expr)?)) => {
            $(fields.push((stringify!($name), stringify!($neutral)));)?
            overrides.extend((stringify!($part) == "of_scene").then_some(stringify!($name)));
        };
    }
    each_setting!(note);
    fields.extend(overrides[FIRST_OVERRIDES..].iter().map(|&name| (name, "None")));
    fields.into_iter().map(|(name, value)| format!(", {name}: {value}")).collect()
});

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
            flow_to: _,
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
    settings.outputs = vec![save.content.source()];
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
    if !save.is(Output::Normal) {
        settings.normal_space = default.normal_space;
    }
    if !save.is(Output::Depth) || !is_png(&save.pattern) {
        options.depth_scale = None;
    }
    if !save.is_jpeg() {
        options.jpeg_quality = None;
    }
    let look = hash((backend, settings, shader, stages, options));
    let look = if save.is_bop { hash((look, "opaque")) } else { look };
    let look = match save.content.derived() {
        Some(flow @ DerivedOutput::Flow) => hash((look, flow, recipe.flow_goal().ok())),
        Some(channel) => hash((look, channel)),
        None => look,
    };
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
    blake3::hash(hashed_text(value).as_bytes()).to_string()
}

fn hashed_text(value: impl Debug) -> String {
    let without = |text: String, field| {
        text.replace(&format!("{field},"), ",").replace(&format!("{field} }}"), " }")
    };
    NEUTRAL.iter().fold(format!("{value:?}"), without)
}

pub fn without_paths(code: &str) -> Vec<&str> {
    code.lines().filter(|line| !line.starts_with("#line")).collect()
}

/// If this fails, every finished batch would be drawn again.
#[test]
fn a_new_setting_leaves_no_trace_at_its_neutral_value() {
    assert_eq!(
        hashed_text(Settings::default()),
        "Settings { size: Size { width: 1280, height: 720 }, outputs: [Color], cull: Auto, \
         pipeline: Hybrid, materials: true, background: [0.0, 0.0, 0.0, 0.0], shading: Pbr, \
         lights: Auto, exposure: Auto, up: DVec3(0.0, 1.0, 0.0), tonemap: None, \
         sampler: Hardware, normal_space: World, msaa: 1, ssaa: 1, filter: Box, \
         transparency: Exact, opacity: None, write_order: Owner, point_size: 1.0, \
         line_width: 1.0, wireframe: None, conservative: false, shader: None, \
         experiment: Experiment { stages: {}, tile_size: 8, bin_size: 128, small_triangle: 128, \
         check: false } }"
    );
    assert_eq!(
        hashed_text(SceneLighting::default()),
        "SceneLighting { environment: None, environment_strength: None, environment_turn: None, \
         environment_background: None, lighting: None, light_quality: None, ground: None }"
    );
}
