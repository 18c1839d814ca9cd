//! What an asset's folder was made of, which is all that `--resume` goes by.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use rastrum::unstable::check_version;
use rastrum::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::messages::Remarks;

pub const STATE_FILE: &str = ".rastrum-state";
pub const VERSION: u32 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    pub version: u32,
    /// A hash of the settings. It is empty if the folder must not count as finished.
    pub settings: String,
    /// The scene file's absolute path.
    pub source: String,
    pub inputs: Inputs,
    /// Each file's path in the folder, and its size.
    pub outputs: Vec<(String, u64)>,
    pub remarks: Remarks,
}

impl State {
    /// A missing or damaged state is none. That of a later release is an error, as replacing its
    /// folder could lose files.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(STATE_FILE);
        let root: Value =
            serde_json::from_slice(&fs::read(&path).unwrap_or_default()).unwrap_or_default();
        if let Some(found) = root["version"].as_i64() {
            check_version(found, VERSION).map_err(|reason| Error::File { path, reason })?;
        }
        Ok(serde_json::from_value(root).ok())
    }

    /// Whether `folder` still has all that was made with `settings`. The sizes also show what a
    /// power cut has emptied, so nothing waits for the disk.
    pub fn is_whole(&self, folder: &Path, settings: &str) -> bool {
        let is_there = |(name, bytes): &(String, u64)| {
            fs::metadata(folder.join(name)).is_ok_and(|found| found.len() == *bytes)
        };
        self.settings == settings && self.outputs.iter().all(is_there)
    }
}

/// A scene file and the files that it names.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    /// A hash of all their content.
    pub content: String,
    pub scene: Option<Stamp>,
    /// By their paths from the scene's folder.
    others: Vec<(String, Option<Stamp>)>,
}

impl Inputs {
    pub fn read(scene: &Path, others: &[PathBuf]) -> Result<Self> {
        let mut content = blake3::Hasher::new();
        for path in std::iter::once(scene).chain(others.iter().map(PathBuf::as_path)) {
            let hash = File::open(path)
                .and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
            content
                .update(hash.map_err(|cause| Error::Read { path: path.into(), cause })?.as_bytes());
        }
        let entry = |path: &PathBuf| {
            let relative = path.strip_prefix(scene.with_file_name("")).unwrap_or(path);
            (relative.to_string_lossy().into_owned(), Stamp::of(path))
        };
        let (content, others) =
            (content.finalize().to_string(), others.iter().map(entry).collect());
        Ok(Self { content, scene: Stamp::of(scene), others })
    }

    /// Whether no file has been touched, which saves reading them.
    pub fn are_untouched(&self, scene: &Path) -> bool {
        let holds = |path: &Path, stamp: Option<Stamp>| stamp.is_some() && Stamp::of(path) == stamp;
        holds(scene, self.scene)
            && self.others.iter().all(|(name, stamp)| holds(&scene.with_file_name(name), *stamp))
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    bytes: u64,
    modified_ns: u64,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some(Self { bytes: metadata.len(), modified_ns: modified.as_nanos() as u64 })
    }
}
