//! Camera files: NeRF's transforms.json, COLMAP models and OpenCV calibrations.

mod bop;
mod colmap;
mod distortion;
mod fields;
mod file;
mod files;
mod intrinsics;
mod lost;
mod opencv;
mod storage;
mod transforms;
mod unread;
mod write;

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use glam::DAffine3;
use rastrum_core::{Camera, Error, Projection, Result, Size, check_version};
use serde_json::Value;

use crate::context::read_file;
use crate::json::Json;
use crate::load::extension;
use crate::{Parsed, text};
pub use bop::{BopImage, bop_pose, is_bop_scene, load_bop_images, pictures_beside};
pub use distortion::Distortion;
pub use file::CameraFile;
use lost::Lost;
pub use write::transforms_json;

/// What a folder is searched for, in this order.
const FILES_IN_FOLDERS: [&str; 6] =
    ["images.bin", "images.txt", "transforms.json", "sparse/0/images", "sparse/images", "0/images"];

/// A view from a camera file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CalibratedCamera {
    /// The name of its picture, which may be empty.
    pub name: String,
    /// Its pose and its lens without distortion. Files give no planes, so `near` is 0.001 and `far`
    /// is as far as can be.
    pub camera: Camera,
    /// The size of its picture, if that is known.
    pub size: Option<Size>,
    /// The distortion of its lens.
    pub distortion: Option<Distortion>,
}

impl CalibratedCamera {
    /// A view without distortion.
    pub fn new(name: impl Into<String>, camera: Camera, size: Size) -> Self {
        Self { name: name.into(), camera, size: Some(size), distortion: None }
    }

    /// The camera for an image of `size`, which shows all that the picture does. If the picture's
    /// size is not known, pixels are square and the horizontal field of view is kept.
    pub fn camera_at(&self, size: Size) -> Camera {
        let mut camera = self.camera;
        if let (None, Projection::Pinhole { focal, .. }) = (self.size, &mut camera.projection) {
            focal.y = focal.x * f64::from(size.width) / f64::from(size.height);
        }
        camera
    }
}

/// Reads the views of a camera file, or of the COLMAP model or transforms.json in a folder. There
/// is at least one. A pose that is not finite is an error, which [`load_camera_file`] passes over.
pub fn load_cameras(path: impl AsRef<Path>) -> Result<Vec<CalibratedCamera>> {
    let path = path.as_ref();
    let file = if path.is_dir() { find_in(path)? } else { path.into() };
    load_cameras_with(&file, &read_file)
}

/// Like [`load_cameras`], but skips and lists the views whose poses are not finite, and says what
/// nerfstudio did to the poses.
pub fn load_camera_file(path: impl AsRef<Path>) -> Result<CameraFile> {
    let path = path.as_ref();
    parse(&if path.is_dir() { find_in(path)? } else { path.into() }, &read_file, true)
}

/// Like [`load_cameras`], and also lists the files that were read and the pictures that they name.
#[doc(hidden)]
pub fn load_cameras_and_files(path: &Path) -> Result<(Vec<CalibratedCamera>, Vec<PathBuf>)> {
    let file = if path.is_dir() { find_in(path)? } else { path.into() };
    let read = RefCell::new(Vec::new());
    let note = |path: &Path| {
        read.borrow_mut().push(path.to_owned());
        read_file(path)
    };
    let CameraFile { views, lost, .. } = parse(&file, &note, true)?;
    let names = views.iter().map(|view| view.name.clone()).chain(lost.into_iter().map(|it| it.1));
    let files = [read.into_inner(), files::named_by(&file, names.collect())].concat();
    Ok((views, files))
}

/// Like [`load_cameras`] for a file, with `read` in place of the file system.
#[doc(hidden)]
pub fn load_cameras_with(
    path: &Path,
    read: &dyn Fn(&Path) -> Result<Vec<u8>>,
) -> Result<Vec<CalibratedCamera>> {
    parse(path, read, false).map(|file| file.views)
}

fn parse(path: &Path, read: &dyn Fn(&Path) -> Result<Vec<u8>>, skips: bool) -> Result<CameraFile> {
    let (bytes, mut applied_transform) = (read(path)?, None);
    let mut lost = Lost { skips, views: Vec::new() };
    let from_storage = |root| opencv::load(&root, &mut lost).map_err(|fault| fault.to_string());
    let views = match extension(path).as_str() {
        "txt" | "bin" => colmap::load(path, bytes, read)?,
        "json" => blame(path, from_json(&bytes, path, &mut lost, &mut applied_transform))?,
        "yml" | "yaml" => blame(path, storage::yaml(&bytes).and_then(from_storage))?,
        "xml" => blame(path, storage::xml(&bytes).and_then(from_storage))?,
        _ => blame(
            path,
            Err("unknown format: cameras are .json, .yaml, .xml or COLMAP's .txt or .bin".into()),
        )?,
    };
    if views.is_empty() {
        let reason = if lost.views.is_empty() { "" } else { " whose pose is finite" };
        return blame(path, Err(format!("it holds no view{reason}")));
    }
    let mut file = CameraFile { views, lost: lost.views, applied_transform };
    file.name_by_place();
    Ok(file)
}

fn blame<T>(path: &Path, outcome: Parsed<T>) -> Result<T> {
    outcome.map_err(|reason| Error::File { path: path.into(), reason: text::one_line(&reason) })
}

fn find_in(folder: &Path) -> Result<PathBuf> {
    let named = |name: &str| match name.contains('.') {
        true => vec![folder.join(name)],
        false => ["bin", "txt"].map(|extension| folder.join(name).with_extension(extension)).into(),
    };
    let found = FILES_IN_FOLDERS.into_iter().flat_map(named).find(|path| path.is_file());
    blame(folder, found.ok_or("the folder holds no COLMAP model and no transforms.json".into()))
}

fn from_json(
    bytes: &[u8],
    path: &Path,
    lost: &mut Lost,
    applied_transform: &mut Option<DAffine3>,
) -> Parsed<Vec<CalibratedCamera>> {
    let json = Json::new(bytes, None);
    let root: Value = json.parse()?;
    let cameras = if transforms::recognises(&root) {
        let version = root["format_version"].as_i64();
        version.map_or(Ok(()), |found| check_version(found, transforms::FORMAT_VERSION))?;
        *applied_transform = transforms::applied_transform(&root);
        transforms::load(&root, path, lost)
    } else {
        opencv::load(&root, lost)
    };
    cameras.map_err(|fault| json.explain(fault))
}

fn unsupported_model(name: &str) -> String {
    let name = text::quoted(name);
    format!(
        "the camera model {name} is not supported: only pinhole, radial-tangential and fisheye are"
    )
}
