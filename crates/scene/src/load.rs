//! The way in: tells a file's format and hands it to its loader.

use std::borrow::Cow;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use rastrum_core::animation::AnimationInfo;
use rastrum_core::{Error, Lighting, Result, Scene, SceneObject};

use crate::context::{Context, DEMO_SCENE, Named, read_file};
use crate::text::{self, quoted};
use crate::{Missing, Parsed, Progress, gltf, obj, ply, scene_file, separate_doubled_faces, stl};

/// The extensions of model files, in lower case. They are recognised in any case.
pub const MODEL_EXTENSIONS: [&str; 5] = ["gltf", "glb", "obj", "ply", "stl"];

/// How a scene file is read. Start from `LoadOptions::default()` and set what differs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LoadOptions {
    /// Whether textures are read. Without them, materials keep their plain factors.
    pub textures: bool,
    /// Whether to refuse every file outside the scene file's own folder, links followed.
    pub confine: bool,
    /// The name, or the index from 0, of one of a glTF file's scenes. `None` is its default one.
    pub scene: Option<String>,
    /// The name, or the index from 0, of one of a glTF file's material variants.
    pub variant: Option<String>,
    /// The name, or the index from 0, of an animation to take the pose from.
    pub animation: Option<String>,
    /// The seconds into `animation`, or into the first one. With neither, the pose is that at rest.
    pub time: Option<f64>,
    /// Whether faces that the file has twice, once for each side, go into primitives that are
    /// `front_only`, so that the one that faces the camera shows. Ids are the same either way.
    pub separate_doubled_faces: bool,
    /// Whether the scene keeps its animations, skins and morph targets, so that `set_time` can play
    /// them. Without them, it takes less time and memory.
    pub keep_animations: bool,
    /// The names of the values of the vertices to read as `Primitive::channels`: glTF's attributes
    /// that start with `_`, and PLY's properties. It is an error if no mesh has one of them.
    pub channels: Vec<String>,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self {
            textures: true,
            confine: false,
            scene: None,
            variant: None,
            animation: None,
            time: None,
            separate_doubled_faces: true,
            keep_animations: true,
            channels: Vec::new(),
        }
    }
}

/// A scene, and what else its file had to say.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoadedScene {
    /// The scene, which is valid.
    pub scene: Scene,
    /// What was missing or left out, one line each.
    pub warnings: Vec<String>,
    /// The names of the scenes that `LoadOptions::scene` can choose from. They may be empty.
    pub scenes: Vec<String>,
    /// The names that `LoadOptions::variant` can choose from.
    pub variants: Vec<String>,
    /// What `LoadOptions::animation` can choose from.
    pub animations: Vec<AnimationInfo>,
    /// The other files that were read for it, such as buffers and textures, sorted.
    pub files: Vec<PathBuf>,
    /// The textures and material libraries that it had to do without. Each is also a warning.
    pub missing: Vec<Missing>,
    /// The files that it names but that were not needed, sorted.
    #[doc(hidden)]
    pub unread_files: Vec<PathBuf>,
    /// That of each of `files` before it was read, which shows whether it has changed since.
    #[doc(hidden)]
    pub file_metadata: Vec<Metadata>,
}

impl LoadedScene {
    pub(crate) fn plain(scene: Scene) -> Self {
        let (warnings, scenes, variants, animations, files) = Default::default();
        let (missing, unread_files, file_metadata) = Default::default();
        Self {
            scene,
            warnings,
            scenes,
            variants,
            animations,
            files,
            missing,
            unread_files,
            file_metadata,
        }
    }

    fn set_files(&mut self, Named { mut read, mut unread, mut missing }: Named) {
        read.sort_by(|a, b| a.0.cmp(&b.0));
        read.dedup_by(|a, b| a.0 == b.0);
        (self.files, self.file_metadata) = read.into_iter().unzip();
        unread.sort();
        unread.dedup();
        unread.retain(|path| self.files.binary_search(path).is_err());
        missing.sort();
        missing.dedup();
        (self.unread_files, self.missing) = (unread, missing);
    }
}

/// Reads a glTF, GLB, OBJ, PLY or STL model, or a TOML scene file that places such models.
pub fn load(path: impl AsRef<Path>, options: &LoadOptions) -> Result<LoadedScene> {
    load_watched(path.as_ref(), options, &Progress::default())
}

/// Like [`load`], and keeps `progress` up to date.
pub fn load_watched(
    path: &Path,
    options: &LoadOptions,
    progress: &Progress,
) -> Result<LoadedScene> {
    parse(&read_file(path)?, path, options, progress)
}

/// Like [`load`], as if the file at `path` held `bytes`.
pub fn load_bytes(
    bytes: &[u8],
    path: impl AsRef<Path>,
    options: &LoadOptions,
) -> Result<LoadedScene> {
    parse(bytes, path.as_ref(), options, &Progress::default())
}

fn parse(
    bytes: &[u8],
    path: &Path,
    options: &LoadOptions,
    progress: &Progress,
) -> Result<LoadedScene> {
    if let Some(time) = options.time.filter(|time| !time.is_finite()) {
        return Err(Error::Invalid(format!("the time is {time}, but must be finite")));
    }
    // Doubled faces are looked for at rest, and only a scene's rigs can take it there and back.
    let is_posed = options.time.is_some() || options.animation.is_some();
    let keep_animations = options.keep_animations || (is_posed && options.separate_doubled_faces);
    let reading = LoadOptions { keep_animations, ..options.clone() };
    let mut context = Context::new(path, &reading)?;
    context.progress = progress.clone();
    let faulty =
        |reason: String| Error::File { path: path.into(), reason: text::one_line(&reason) };
    let is_model = extension(path) != "toml";
    let read = if is_model { read_model } else { scene_file::load };
    let mut loaded = read(bytes, &mut context).map_err(faulty)?;
    if is_model {
        loaded.scene.set_object(SceneObject::new(object_name(path), 1));
    }
    if path.as_os_str() == DEMO_SCENE {
        loaded.scene.lighting.lighting = Some(Lighting::Shadowed);
    }
    loaded.scene.validate().map_err(|error| faulty(error.to_string()))?;
    check_channels(&loaded.scene, &context).map_err(faulty)?;
    if options.separate_doubled_faces {
        let mut scene = Cow::Owned(loaded.scene);
        let warning = separate_doubled_faces(&mut scene)?.and_then(|done| done.warning);
        warning.into_iter().for_each(|warning| context.warn(warning));
        loaded.scene = scene.into_owned();
    }
    if !options.keep_animations {
        loaded.scene.rigs.clear();
    }
    if options.time.is_some() && loaded.animations.is_empty() {
        context.warn("the time has no effect, because there is no animation");
    }
    if loaded.scene.count_elements(|_| true) == 0 {
        context.warn("there is nothing to draw");
    }
    loaded.set_files(std::mem::take(&mut context.files));
    loaded.warnings = context.into_warnings();
    Ok(loaded)
}

fn check_channels(scene: &Scene, context: &Context) -> Parsed<()> {
    let is_absent =
        |name: &&String| !scene.primitives.iter().any(|it| it.channels.contains_key(*name));
    let Some(name) = context.options.channels.iter().find(is_absent) else { return Ok(()) };
    let names = Vec::from_iter(context.channel_names.iter().map(quoted));
    let known = if names.is_empty() { "none".into() } else { names.join(", ") };
    Err(format!("there is no channel {}: the file has {known}", quoted(name)))
}

/// What the model at `path` is called unless it is given a name.
pub(crate) fn object_name(path: &Path) -> Cow<'_, str> {
    match path.as_os_str() == DEMO_SCENE {
        true => "demo".into(),
        false => path.file_stem().unwrap_or_default().to_string_lossy(),
    }
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Reads `bytes`, which are those of `context.path`. A signature counts for more than the name.
pub(crate) fn read_model(bytes: &[u8], context: &mut Context) -> Parsed<LoadedScene> {
    let named = extension(&context.path);
    let format = match bytes {
        // The header of a binary STL may hold any text.
        _ if named == "stl" => "stl",
        _ if bytes.starts_with(gltf::GLB_MAGIC) => "glb",
        [b'p', b'l', b'y', b'\n' | b'\r', ..] => "ply",
        _ => &named,
    };
    if let Some(what) = impostor(bytes) {
        return Err(format!("byte 0: the file is {what}"));
    }
    let scene = match format {
        "gltf" | "glb" => return gltf::load(bytes, context),
        "obj" => obj::load(bytes, context)?,
        "ply" => ply::load(bytes, context)?,
        "stl" => stl::load(bytes, &context.progress)?,
        _ => return Err("unknown format: scenes are .gltf, .glb, .obj, .ply, .stl or .toml".into()),
    };
    let options = context.options;
    match (&options.scene, &options.animation, &options.variant) {
        (Some(name), ..) if name != "0" => {
            Err(format!("there is no scene {}: the file is one scene", quoted(name)))
        }
        (.., Some(name)) => Err(format!("there is no variant {}: the file has none", quoted(name))),
        (_, Some(name), _) => {
            Err(format!("there is no animation {}: the file has none", quoted(name)))
        }
        _ => Ok(LoadedScene::plain(scene)),
    }
}

/// What a download that went wrong leaves in a model's place.
pub(crate) fn impostor(bytes: &[u8]) -> Option<&'static str> {
    const SIGNATURES: [(&[u8], &str); 5] = [
        (b"version https://git-lfs", "a Git LFS pointer: fetch its content with `git lfs pull`"),
        (b"\x1f\x8b\x08", "compressed with gzip: unpack it first"),
        (b"PK\x03\x04", "a ZIP archive: unpack it first"),
        (b"<!doctype html", "a web page"),
        (b"<html", "a web page"),
    ];
    let start = bytes.trim_ascii_start();
    let begins =
        |with: &[u8]| start.get(..with.len()).is_some_and(|it| it.eq_ignore_ascii_case(with));
    let found = SIGNATURES.iter().find(|(signature, _)| begins(signature)).map(|&(_, what)| what);
    found.or(bytes.is_empty().then_some("empty"))
}
