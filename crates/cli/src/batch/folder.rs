//! An asset's folder: filled out of sight, and then put in its place.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use rastrum::{Error, Result};

use super::state::{STATE_FILE, State};
use crate::console::to_json;
use crate::files::{create_folder, create_parent};

/// It is in a folder only while all of the folder's images are.
pub const CAMERA_FILE: &str = "transforms.json";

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
        Ok((name.to_string_lossy().into_owned(), bytes.len() as u64))
    }

    /// Makes this `folder`. An earlier one loses the files of its own state, and keeps any others.
    pub fn publish(self, folder: &Path, state: &State) -> Result<()> {
        self.write(STATE_FILE.as_ref(), to_json(state).as_bytes())?;
        if fs::rename(&self.0, folder).is_ok() {
            return Ok(());
        }
        // Whenever this is cut short, the state is unfinished and lists every file of ours.
        let new: HashSet<&String> = state.outputs.iter().map(|(name, _)| name).collect();
        let mut stale = State::read(folder)?.unwrap_or_default().outputs;
        stale.retain(|(name, _)| !new.contains(name) && stays_inside(name));
        let outputs = [&stale[..], &state.outputs[..]].concat();
        self.put_state(folder, &State { settings: String::new(), outputs, ..state.clone() })?;
        _ = fs::remove_file(folder.join(CAMERA_FILE));
        for (name, _) in &stale {
            _ = fs::remove_file(folder.join(name));
            // Only empty folders go.
            Path::new(name).ancestors().for_each(|part| _ = fs::remove_dir(folder.join(part)));
        }
        state.outputs.iter().try_for_each(|(name, _)| self.move_out(name, folder))?;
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
