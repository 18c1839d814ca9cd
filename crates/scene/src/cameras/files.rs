//! The files that a camera file names.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::context::read_file;
use crate::json::Json;
use crate::load::extension;

/// NeRF's synthetic scenes leave the extension out.
const ENDINGS: [&str; 3] = ["", ".png", ".jpg"];

/// The photographs, depth maps and masks that exist, of the views with `names` in `file`.
pub fn named_by(file: &Path, mut names: Vec<String>) -> Vec<PathBuf> {
    let mut folders = vec![file.with_file_name("")];
    match extension(file).as_str() {
        "json" => names.extend(other_paths(file).unwrap_or_default()),
        "txt" | "bin" => folders.extend(colmap_image_folders(file)),
        _ => {}
    }
    let mut found = Vec::new();
    for name in names.iter().map(|name| name.replace('\\', "/")) {
        // On Windows, merely asking after //host/share would contact that host.
        for folder in folders.iter().filter(|_| !name.starts_with("//")) {
            let paths = ENDINGS.map(|ending| folder.join(format!("{name}{ending}")));
            found.extend(paths.into_iter().find(|path| path.is_file()));
        }
    }
    found
}

/// The values of keys such as `depth_file_path`, `mask_path` and `ply_file_path`.
fn other_paths(file: &Path) -> Option<Vec<String>> {
    let root: Value = Json::new(&read_file(file).ok()?, None).parse().ok()?;
    let objects = root["frames"].as_array()?.iter().chain([&root]).filter_map(Value::as_object);
    let paths = objects.flatten().filter(|(key, _)| key.ends_with("_path") && *key != "file_path");
    Some(paths.filter_map(|(_, name)| Some(name.as_str()?.to_owned())).collect())
}

/// A model does not say where its photographs are. By custom it is in `sparse/0` or
/// `colmap/sparse/0`, and they are in `images`, with smaller copies in `images_2` and so on.
fn colmap_image_folders(file: &Path) -> Vec<PathBuf> {
    let above = ["./", "../", "../../", "../../../"].map(|up| file.with_file_name("").join(up));
    let names = ["images", "images_2", "images_4", "images_8"];
    let folders = above.iter().flat_map(|folder| names.map(|name| folder.join(name)));
    folders.filter(|folder| folder.is_dir()).collect()
}
