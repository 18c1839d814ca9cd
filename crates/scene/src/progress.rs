//! How far a load has come, for another thread to show.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

/// The step that a load is at. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Step>);

#[derive(Debug, Default)]
struct Step {
    name_and_total: Mutex<(&'static str, usize)>,
    done: AtomicUsize,
}

impl Progress {
    /// The step's name and the share of it that is done, once there is one.
    pub fn get(&self) -> Option<(&'static str, f32)> {
        let (name, total) = *self.0.name_and_total.lock().unwrap_or_else(PoisonError::into_inner);
        (total > 0).then(|| (name, (self.0.done.load(Relaxed) as f32 / total as f32).min(1.0)))
    }

    /// Starts a step of `total` units. One with nothing to do is not shown.
    pub(crate) fn begin(&self, name: &'static str, total: usize) {
        if total > 0 {
            self.reach(0);
            *self.0.name_and_total.lock().unwrap_or_else(PoisonError::into_inner) = (name, total);
        }
    }

    /// For work on one thread. It is cheap enough for each line of a file.
    pub(crate) fn reach(&self, done: usize) {
        self.0.done.store(done, Relaxed);
    }

    /// Counts one more unit, from any thread.
    pub(crate) fn tick(&self) {
        self.0.done.fetch_add(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_counts_to_the_end_of_its_last_step() {
        let ply = "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\n\
                   property float z\nend_header\n0 0 0\n";
        let garden = include_bytes!("garden.glb");
        let files: [(&str, &[u8], _); 5] = [
            ("a.obj", b"v 0 0 0\nv 1 0 0\n", ("parsing", 1.0)),
            ("stops.obj", b"v 0 0 x\nv 1 0 0\n", ("parsing", 0.5)),
            ("a.stl", b"solid a\nendsolid a\n", ("parsing", 1.0)),
            ("a.ply", &[ply, "1 0 0\n"].concat().into_bytes(), ("parsing vertices", 1.0)),
            ("a.glb", garden, ("decoding textures", 1.0)),
        ];
        let folder = tempfile::tempdir().unwrap();
        for (name, content, last) in files {
            let (path, progress) = (folder.path().join(name), Progress::default());
            std::fs::write(&path, content).unwrap();
            drop(crate::load_watched(&path, &Default::default(), &progress));
            assert_eq!(progress.get(), Some(last), "{name}");
        }
    }
}
