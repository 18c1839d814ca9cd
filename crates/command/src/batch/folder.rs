//! An asset's folder: filled out of sight, and then put in its place.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use rastrum::{Error, Result};

use super::state::{CAMERA_FILE, ImageSet, STATE_FILE, State, Views, entry_name};
use crate::console::to_json;
use crate::files::{create_folder, create_parent};

/// Whether `name` leads to something within a folder.
pub fn stays_inside(name: &str) -> bool {
    Path::new(name)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Fails if filling `folder` might destroy what no batch has made.
pub fn check_is_ours(folder: &Path) -> Result<()> {
    let is_free = match folder.read_dir() {
        Ok(mut entries) => entries.next().is_none(),
        Err(error) => error.kind() == ErrorKind::NotFound,
    };
    if is_free || folder.join(STATE_FILE).exists() {
        return Ok(());
    }
    let reason =
        "it was not made by a batch, so it is left alone: move it, or choose another --out";
    Err(Error::File { path: folder.into(), reason: reason.into() })
}

/// For a folder that another job has filled since this one chose it.
pub fn is_taken(folder: &Path, other: &State) -> Error {
    let reason = format!(
        "another job has just put the views of {} there: --resume gives this asset its own folder",
        other.source
    );
    Error::File { path: folder.into(), reason }
}

/// What is left of it is deleted when it is dropped.
pub struct Draft(PathBuf);

impl Draft {
    pub fn new(path: PathBuf) -> Result<Self> {
        create_folder(&path).map(|()| Self(path))
    }

    /// Returns the file's entry for `State::outputs`.
    pub fn write(&self, name: &Path, bytes: &[u8]) -> Result<(String, u64)> {
        let path = self.0.join(name);
        if name.components().count() > 1 {
            create_parent(&path)?;
        }
        fs::write(&path, bytes).map_err(|cause| Error::Write { path, cause })?;
        Ok((entry_name(name), bytes.len() as u64))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Makes this `folder`, which had no state when the work began.
    pub fn publish_new(self, folder: &Path, state: &State) -> Result<()> {
        self.write(STATE_FILE.as_ref(), to_json(state).as_bytes())?;
        if fs::rename(&self.0, folder).is_ok() {
            return Ok(());
        }
        if let Some(other) = State::read(folder)?.filter(|other| other.source != state.source) {
            return Err(is_taken(folder, &other));
        }
        self.replace(folder, state, Vec::new())
    }

    /// Moves all of `state`'s files into `folder`, which loses the `old` ones of its own state and
    /// keeps any others.
    pub fn replace(self, folder: &Path, state: &State, mut old: Vec<(String, u64)>) -> Result<()> {
        let new: HashSet<&String> = state.outputs.iter().map(|(name, _)| name).collect();
        old.retain(|(name, _)| !new.contains(name) && stays_inside(name));
        _ = fs::remove_file(folder.join(CAMERA_FILE));
        // Whenever this is cut short, the state vouches for nothing and lists every file of ours.
        let outputs = [&old[..], &state.outputs[..]].concat();
        let views =
            Some(Views { salt: state.views.as_ref().map_or(0, |it| it.salt), ..Views::default() });
        self.put_state(folder, &State { outputs, views, sets: Vec::new(), ..state.clone() })?;
        for (name, _) in &old {
            _ = fs::remove_file(folder.join(name));
            // Only empty folders go.
            Path::new(name).ancestors().for_each(|part| _ = fs::remove_dir(folder.join(part)));
        }
        self.move_sets(&state.sets, folder, state)
    }

    /// Moves the `new` ones of `state`'s sets into `folder`, which has the others.
    pub fn add(self, folder: &Path, state: &State, new: &[ImageSet]) -> Result<()> {
        // Whenever this is cut short, the state vouches only for what stays.
        let sets = state.sets.iter().filter(|set| !new.contains(set)).cloned().collect();
        self.put_state(folder, &State { sets, ..state.clone() })?;
        self.move_sets(new, folder, state)
    }

    fn move_sets(&self, sets: &[ImageSet], folder: &Path, state: &State) -> Result<()> {
        sets.iter()
            .flat_map(ImageSet::distinct_files)
            .try_for_each(|name| self.move_out(name, folder))?;
        self.move_out(CAMERA_FILE, folder)?;
        self.put_state(folder, state)
    }

    /// Replaces the state of `folder`.
    pub fn put_state(&self, folder: &Path, state: &State) -> Result<()> {
        self.write(STATE_FILE.as_ref(), to_json(state).as_bytes())?;
        self.move_out(STATE_FILE, folder)
    }

    fn move_out(&self, name: &str, folder: &Path) -> Result<()> {
        let path = folder.join(name);
        create_parent(&path)?;
        fs::rename(self.0.join(name), &path).map_err(|cause| Error::Write { path, cause })
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}
