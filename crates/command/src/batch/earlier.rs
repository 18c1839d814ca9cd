//! What an earlier run left in an asset's folder, and how much of it is still true.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use rastrum::{CalibratedCamera, LoadedScene, Result, Size};

use super::sources::Sources;
use super::state::{CAMERA_FILE, ImageSet, State, read_camera_file};
use crate::files::absolute;

/// How far the numbers of one camera may differ between machines, as a share of the largest.
const ROUNDING: f64 = 1e-9;

/// The files that stay in a folder.
#[derive(Default)]
pub struct Kept {
    /// With their sizes. Some may be of no set.
    pub files: BTreeMap<String, u64>,
    /// Each has all of its files.
    pub sets: Vec<ImageSet>,
}

impl Kept {
    pub fn new(old: &State, mut sets: Vec<ImageSet>, folder: &Path) -> Self {
        let files = old.intact_outputs(folder);
        sets.retain(|set| set.distinct_files().all(|name| files.contains_key(name)));
        Self { files, sets }
    }

    pub fn find(&self, wanted: &ImageSet) -> Option<&ImageSet> {
        self.sets.iter().find(|set| set.is_same_as(wanted))
    }

    /// Whether there is nothing left to make of `wanted`.
    pub fn holds(&self, wanted: &[ImageSet]) -> bool {
        self.files.contains_key(CAMERA_FILE) && wanted.iter().all(|set| self.find(set).is_some())
    }

    /// Gives up the sets of which `new` will replace a file.
    pub fn make_way_for(&mut self, new: &[&ImageSet]) {
        let taken: HashSet<&String> = new.iter().flat_map(|set| set.distinct_files()).collect();
        self.sets.retain(|set| !set.distinct_files().any(|name| taken.contains(name)));
    }
}

/// How an asset's files have changed since a folder was made of them.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    None,
    /// They are the same, but more have been read, such as a texture that was missing.
    Grown,
    Edited,
}

/// The sources of the folder to be: those of `loaded`, and those of the `old` images if they stay.
pub fn sources(
    path: &Path,
    loaded: &LoadedScene,
    old: Option<&Sources>,
) -> Result<(Sources, Change)> {
    let new = Sources::read(path, &loaded.files, &loaded.unread_files)?;
    match old {
        Some(old) if old.content == new.content => Ok((new, Change::None)),
        Some(old) if old.have_content_of(path) => {
            let mut files = old.others(path);
            let (count, known) = (files.len(), files.iter().map(|file| absolute(file)));
            let known: BTreeSet<PathBuf> = known.collect();
            files.extend(
                loaded.files.iter().filter(|file| !known.contains(&absolute(file))).cloned(),
            );
            let change = if files.len() > count { Change::Grown } else { Change::None };
            Ok((Sources::read(path, &files, &loaded.unread_files)?, change))
        }
        _ => Ok((new, Change::Edited)),
    }
}

/// Whether the camera files of two folders have the same views, if both can be read.
pub fn have_same_views(folders: [&Path; 2]) -> Option<bool> {
    let [old, new] = folders.map(|folder| rastrum::load_cameras(folder.join(CAMERA_FILE)).ok());
    let (old, new) = (old?, new?);
    let [old_space, new_space] = folders.map(|folder| {
        let space = &read_camera_file(folder)["normalization"];
        let offset = &space["offset"];
        [&space["scale"], &offset[0], &offset[1], &offset[2]].map(|it| it.as_f64().unwrap_or(0.0))
    });
    Some(
        are_close(&old_space, &new_space)
            && old.len() == new.len()
            && old.iter().zip(&new).all(|(old, new)| is_same_view(old, new)),
    )
}

fn is_same_view(old: &CalibratedCamera, new: &CalibratedCamera) -> bool {
    let pose = |view: &CalibratedCamera| view.camera.view_from_world.to_cols_array();
    let lens =
        |view: &CalibratedCamera| view.camera.clip_from_view(Size::new(1, 1)).to_cols_array();
    (old.size, old.distortion) == (new.size, new.distortion)
        && are_close(&pose(old), &pose(new))
        && are_close(&lens(old), &lens(new))
}

fn are_close(old: &[f64], new: &[f64]) -> bool {
    let largest = old.iter().fold(0.0, |largest, value| value.abs().max(largest));
    old.iter().zip(new).all(|(old, new)| (old - new).abs() <= ROUNDING * largest)
}
