//! The files that an asset was made of, and whether they have changed.

use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use rastrum::{Error, Result};
use serde::{Deserialize, Serialize};

/// A scene file and the files that it names, which go by their paths from its folder.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sources {
    /// A hash of the content of the scene file and the `others`.
    pub content: String,
    pub scene: Option<Stamp>,
    others: Vec<(String, Option<Stamp>)>,
    /// Those that were not needed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unread: Vec<String>,
}

impl Sources {
    pub fn read(scene: &Path, others: &[PathBuf], unread: &[PathBuf]) -> Result<Self> {
        let name = |path: &PathBuf| {
            let relative = path.strip_prefix(scene.with_file_name("")).unwrap_or(path);
            relative.to_string_lossy().into_owned()
        };
        // The stamps come first, so that they never vouch for an edit that the hash has missed.
        Ok(Self {
            scene: Stamp::of(scene),
            others: others.iter().map(|path| (name(path), Stamp::of(path))).collect(),
            unread: unread.iter().map(name).collect(),
            content: hash_of(scene, others)?,
        })
    }

    /// The other files that were read, as they lie beside `scene`.
    pub fn others(&self, scene: &Path) -> Vec<PathBuf> {
        self.others.iter().map(|(name, _)| scene.with_file_name(name)).collect()
    }

    /// `scene` and all that it names.
    pub fn all(&self, scene: &Path) -> Vec<PathBuf> {
        let unread = self.unread.iter().map(|name| scene.with_file_name(name));
        [scene.into()].into_iter().chain(self.others(scene)).chain(unread).collect()
    }

    /// Whether no file has been touched, which saves reading them.
    pub fn are_untouched(&self, scene: &Path) -> bool {
        self.stamps_agree(scene, |now, then| now == then)
    }

    /// Whether `scene` and the files beside it have the content that these had.
    pub fn have_content_of(&self, scene: &Path) -> bool {
        self.stamps_agree(scene, |now, then| now.bytes == then.bytes)
            && self.content_beside(scene).is_some_and(|content| content == self.content)
    }

    /// The `content` of `scene` with the like-named files beside it, if they are all there.
    pub fn content_beside(&self, scene: &Path) -> Option<String> {
        let are_there = self.stamps_agree(scene, |_, _| true);
        are_there.then(|| hash_of(scene, &self.others(scene)).ok())?
    }

    fn stamps_agree(&self, scene: &Path, agree: fn(Stamp, Stamp) -> bool) -> bool {
        let holds = |path: &Path, then| Stamp::of(path).zip(then).is_some_and(|(a, b)| agree(a, b));
        holds(scene, self.scene)
            && self.others.iter().all(|(name, stamp)| holds(&scene.with_file_name(name), *stamp))
    }
}

fn hash_of(scene: &Path, others: &[PathBuf]) -> Result<String> {
    let mut content = blake3::Hasher::new();
    for path in std::iter::once(scene).chain(others.iter().map(PathBuf::as_path)) {
        let hash = File::open(path)
            .and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
        content.update(hash.map_err(|cause| Error::Read { path: path.into(), cause })?.as_bytes());
    }
    Ok(content.finalize().to_string())
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub bytes: u64,
    modified_ns: u64,
}

impl Stamp {
    /// None for all but a regular file.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok().filter(Metadata::is_file)?;
        let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Some(Self { bytes: metadata.len(), modified_ns: modified.as_nanos() as u64 })
    }
}

/// Fails if the file at `path` has been written or replaced since it had the metadata `before`.
pub fn check_unchanged(path: &Path, before: &Metadata) -> Result<()> {
    let marks = |it: &Metadata| (it.len(), it.modified().ok(), status_change(it));
    if fs::metadata(path).is_ok_and(|now| marks(&now) == marks(before)) {
        return Ok(());
    }
    Err(Error::File { path: path.into(), reason: "it changed while it was being read".into() })
}

/// Unlike the time of modification, this cannot be set back.
#[cfg(unix)]
fn status_change(metadata: &Metadata) -> Option<(i64, i64)> {
    use std::os::unix::fs::MetadataExt;
    Some((metadata.ctime(), metadata.ctime_nsec()))
}

#[cfg(not(unix))]
fn status_change(_: &Metadata) -> Option<(i64, i64)> {
    None
}
