//! Gathers the views in a row that share a video's file.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;

use rastrum::Result;
use rastrum::unstable::image::{Readout, Video};

use super::Save;
use crate::options::Shot;

/// For views that are not times, as in a turntable.
const DEFAULT_RATE: f64 = 24.0;

/// The videos that are being made of a shot, each with its last view.
pub struct Videos<'a> {
    shot: &'a Shot,
    rate: f64,
    open: HashMap<PathBuf, (Video, usize)>,
}

impl<'a> Videos<'a> {
    /// Without a `rate`, an animation plays at its own speed.
    pub fn new(shot: &'a Shot, rate: Option<f64>) -> Self {
        let time = |view: usize| shot.variations.get(view)?.time;
        let own = time(0).zip(time(1)).map(|(first, second)| (second - first).recip());
        let rate = rate.or(own.filter(|rate| rate.is_finite())).unwrap_or(DEFAULT_RATE);
        Self { shot, rate, open: HashMap::new() }
    }

    /// Adds the next view of `save`. Returns the content of its file if that is now whole.
    pub fn add(&mut self, save: &Save, view: usize, frame: &Readout) -> Result<Option<Vec<u8>>> {
        let mut entry = match self.open.entry(save.path(view)) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => {
                let (path, later) = (entry.key(), view..self.shot.cameras.len());
                let frames = later.take_while(|&view| save.path(view) == *path).count();
                let video = Video::new(path, self.shot.optics_of(view).0, frames, self.rate)?;
                entry.insert_entry((video, view + frames - 1))
            }
        };
        let (video, last) = entry.get_mut();
        video.add(frame)?;
        (view == *last).then(|| entry.remove().0.finish()).transpose()
    }
}
