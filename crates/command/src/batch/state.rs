//! What an asset's folder holds and was made of, which is all that `--resume` goes by.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path};

use rastrum::unstable::check_version;
use rastrum::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::messages::Remarks;
use super::sources::Sources;
use crate::files::absolute;

pub const STATE_FILE: &str = ".rastrum-state";
/// It is in a folder only while all the images that it lists are.
pub const CAMERA_FILE: &str = "transforms.json";
pub const VERSION: u32 = 1;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub version: u32,
    /// Release 0.1's hash of its options. It is empty once a later release has written the state.
    pub settings: String,
    /// The scene file, as `source_name` gives it.
    pub source: String,
    pub inputs: Sources,
    /// Each file's path in the folder, and its size.
    pub outputs: Vec<(String, u64)>,
    pub remarks: Remarks,
    /// None in a state of release 0.1.
    #[serde(default)]
    pub views: Option<Views>,
    #[serde(default)]
    pub sets: Vec<ImageSet>,
}

/// What all images of a folder have in common.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Views {
    /// A hash of the options that placed the cameras.
    pub settings: String,
    /// The glTF scene, animation and time, and then the variant.
    pub pose: String,
    /// What `--seed` was mixed with, so that the folder may be renamed.
    pub salt: u64,
}

/// The images of one `-o` or `--save`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ImageSet {
    pub output: String,
    /// A hash of all that decided them. It is empty if they must not count as finished.
    pub settings: String,
    pub depth_scale: Option<f64>,
    /// As `--flow-to` takes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flow_to: Option<String>,
    /// One for each view. Views in a row may share a video.
    pub files: Vec<String>,
    pub empty_views: Vec<usize>,
    /// Those of the objects' annotations, which are known only once the asset is loaded. Their set
    /// has one file in all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_files: Vec<String>,
}

impl ImageSet {
    /// Each of its files once.
    pub fn distinct_files(&self) -> impl Iterator<Item = &String> + Clone {
        self.files.chunk_by(PartialEq::eq).map(|run| &run[0]).chain(&self.other_files)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.settings == other.settings && self.files == other.files
    }
}

impl State {
    /// A missing or damaged state is none. That of a later release is an error, as replacing its
    /// folder could lose files.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(STATE_FILE);
        let root = read_json(&path);
        if let Some(found) = root["version"].as_i64() {
            check_version(found, VERSION).map_err(|reason| Error::File { path, reason })?;
        }
        let mut state: Option<Self> = serde_json::from_value(root).ok();
        let outputs = state.iter_mut().flat_map(|state| &mut state.outputs);
        outputs.for_each(|(name, _)| *name = entry_name(name.as_ref()));
        Ok(state)
    }

    /// Those of the outputs that `folder` still has. The sizes also show what a power cut has
    /// emptied, so nothing waits for the disk.
    pub fn intact_outputs(&self, folder: &Path) -> BTreeMap<String, u64> {
        let is_there = |(name, bytes): &&(String, u64)| {
            fs::metadata(folder.join(name)).is_ok_and(|found| found.len() == *bytes)
        };
        self.outputs.iter().filter(is_there).cloned().collect()
    }
}

/// The absolute path, escaped if it is not UTF-8 so that no two files have one name.
pub fn source_name(path: &Path) -> String {
    let path = absolute(path);
    let escaped = || path.as_os_str().as_encoded_bytes().escape_ascii().to_string();
    path.to_str().map_or_else(escaped, Into::into)
}

/// One spelling for a path within a folder.
pub fn entry_name(name: &Path) -> String {
    let parts = name.components().filter(|part| *part != Component::CurDir);
    Vec::from_iter(parts.map(|part| part.as_os_str().to_string_lossy())).join("/")
}

/// Null if it is missing or damaged.
pub fn read_camera_file(folder: &Path) -> Value {
    read_json(&folder.join(CAMERA_FILE))
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap_or_default()).unwrap_or_default()
}
