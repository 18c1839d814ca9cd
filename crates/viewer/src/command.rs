//! The `rastrum render` command that reproduces a view.

use std::fmt::Display;
use std::path::Path;

use glam::DVec3;
use rastrum_core::{BackendKind, Output, Projection, SceneLighting, Settings, Tonemap, srgb};

use crate::state::{Layer, Request, State};

#[derive(Default)]
struct Words(Vec<String>);

impl Words {
    fn flag(&mut self, name: &str, value: impl Display) {
        self.0.extend([format!("--{name}"), value.to_string()]);
    }

    fn switch(&mut self, name: &str, on: bool) {
        self.0.extend(on.then(|| format!("--{name}")));
    }

    fn unless_default<T: Display + PartialEq>(&mut self, name: &str, value: T, default: T) {
        if value != default {
            self.flag(name, value);
        }
    }
}

/// One line for a POSIX shell. Numbers have all their digits, so the picture is the same to the bit.
/// It comes with what to tell the user of it.
pub fn render_command(state: &State, request: &Request) -> (String, &'static str) {
    let (model, settings) = (&request.model, &heeded(request));
    let mut words = Words(vec!["rastrum".into(), "render".into(), absolute(&model.path)]);
    words.flag("backend", request.backend);
    words.0.extend(state.device_words.get(&request.backend).into_iter().flatten().cloned());
    words.flag("size", settings.size);
    add_camera(&mut words, state, request);
    model.options.scene.iter().for_each(|scene| words.flag("gltf-scene", scene));
    model.options.variant.iter().for_each(|variant| words.flag("variant", variant));
    model.options.animation.iter().for_each(|animation| words.flag("animation", animation));
    model.options.time.iter().for_each(|time| words.flag("time", time));
    words.switch("confine", model.options.confine);
    add_settings(&mut words, settings, &model.scene.lighting);
    add_code(&mut words, state, settings);
    match request.layer {
        Layer::Output(Output::Color) => words.0.extend(["-o".into(), "view.png".into()]),
        Layer::Output(Output::Albedo) => words.flag("save", "albedo=view.png"),
        Layer::Output(output) => words.flag("save", format!("{output}=view.exr")),
        Layer::Pipeline(_) => words.flag("figure", format!("{}=view.png", request.layer.word())),
    }
    let notice = if request.frozen.is_some() {
        "Copied the render command, which does not show culling"
    } else if request.visible != model.visible_at_first {
        "Copied the render command, which ignores what you have hidden or shown"
    } else {
        "Copied the render command"
    };
    (words.0.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "), notice)
}

/// The settings without those that have no effect, which `render` would refuse.
fn heeded(request: &Request) -> Settings {
    let (mut settings, default) = (request.settings.clone(), Settings::default());
    if request.backend != BackendKind::Cuda {
        (settings.pipeline, settings.write_order) = (default.pipeline, default.write_order);
        (settings.sampler, settings.experiment) = (default.sampler, default.experiment);
    }
    if settings.ssaa == 1 {
        settings.filter = default.filter;
    }
    settings
}

fn add_camera(words: &mut Words, state: &State, request: &Request) {
    let point = |DVec3 { x, y, z }: DVec3| format!("{x},{y},{z}");
    if let Some(index) = state.scene_camera {
        words.flag("camera", index);
    } else {
        words.flag("eye", point(state.orbit.eye));
        words.flag("target", point(state.orbit.target));
        match state.orbit.projection() {
            Projection::Orthographic { height } => words.flag("ortho", height),
            _ => words.flag("fov", state.orbit.fov_degrees),
        }
    }
    words.unless_default("up", point(request.settings.up), point(DVec3::Y));
    words.flag("near", request.camera.near);
    words.flag("far", request.camera.far);
}

fn add_settings(words: &mut Words, settings: &Settings, own: &SceneLighting) {
    let hex = |linear: &[f32]| {
        let [red, green, blue] = [0, 1, 2].map(|channel| srgb::to_byte(linear[channel]));
        format!("#{red:02x}{green:02x}{blue:02x}")
    };
    let mut default = Settings::default();
    own.apply(&mut default);
    default.tonemap = Tonemap::Neutral;
    // The pipeline goes with the back end.
    default.pipeline = settings.pipeline;
    macro_rules! changed {
        ($part:ident $name:ident custom $($rest:tt)*) => {};
        ($part:ident $name:ident $($rest:tt)*) => {
            words.unless_default(
                &stringify!($name).replace('_', "-"),
                settings.$name,
                default.$name,
            )
        };
    }
    rastrum_core::each_setting!(changed);
    settings.opacity.iter().for_each(|opacity| words.flag("opacity", opacity));
    words.0.extend(settings.wireframe.map(|color| format!("--wireframe={}", hex(&color))));
    words.switch("no-materials", !settings.materials);
    words.switch("conservative", settings.conservative);
    if settings.environment != default.environment {
        let file = settings.environment.iter().filter_map(|environment| environment.file());
        file.for_each(|path| words.flag("environment", absolute(path)));
    }
    if settings.ground != default.ground {
        words.0.push(if settings.ground { "--ground" } else { "--ground=off" }.into());
        // A scene file's shadows may have come with its ground.
        if settings.lighting == default.lighting {
            words.flag("lighting", settings.lighting);
        }
    }
    match settings.environment_background {
        true => words.flag("background", "environment"),
        false => words.flag("background", hex(&settings.background)),
    }
}

fn add_code(words: &mut Words, state: &State, settings: &Settings) {
    if let Some(shader) = &settings.shader {
        shader.files().iter().take(1).for_each(|path| words.flag("shader", absolute(path)));
        for (name, values) in
            shader.uniforms().filter(|(name, _)| state.uniforms.contains_key(*name))
        {
            let numbers: Vec<_> = values.iter().map(f64::to_string).collect();
            words.flag("uniform", format!("{name}={}", numbers.join(",")));
        }
    }
    let (experiment, default) = (&settings.experiment, Settings::default());
    for (stage, source) in &experiment.stages {
        let main = source.files().iter().take(1);
        main.for_each(|path| words.flag("stage", format!("{stage}={}", absolute(path))));
    }
    let sizes = &default.experiment;
    words.unless_default("tile-size", experiment.tile_size, sizes.tile_size);
    words.unless_default("bin-size", experiment.bin_size, sizes.bin_size);
    words.unless_default("small-triangle", experiment.small_triangle, sizes.small_triangle);
    words.switch("check", experiment.check);
    // A stage or a size would otherwise choose its own pipeline.
    if settings.pipeline != default.pipeline || *experiment != default.experiment {
        words.flag("pipeline", settings.pipeline);
    }
}

/// A name that is no file's, such as that of the built-in scene, stays as it is.
fn absolute(path: &Path) -> String {
    let absolute = std::path::absolute(path).ok().filter(|absolute| absolute.exists());
    absolute.as_deref().unwrap_or(path).to_string_lossy().into()
}

fn quoted(word: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.,/=:+".contains(&byte);
    if !word.is_empty() && word.bytes().all(is_plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(all(test, unix))]
mod tests {
    #[test]
    fn any_name_reaches_the_command_as_one_word() {
        let names = ["plain.glb", "", "it's $(a) `b`; *.obj", "#fff", "~\\\n\"é"];
        let script = format!("printf '%s|' {}", names.map(super::quoted).join(" "));
        let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap(), names.join("|") + "|");
    }
}
