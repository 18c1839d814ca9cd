//! One asset's way from its file to its folder.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use rastrum::{Error, LoadedScene, Renderer, Result, Scene};

use super::folder::{CAMERA_FILE, Draft, check_is_ours};
use super::messages::{Remarks, Task, Times, Verdict};
use super::stable_hash;
use super::state::{Inputs, Stamp, State, VERSION};
use crate::files::whole;
use crate::render::{Cost, Print, Recipe, develop, ms_since, transforms};

/// What is the same for every asset.
pub struct Job {
    pub recipe: Recipe,
    /// As `State::settings`.
    pub settings: String,
    pub out: PathBuf,
    pub drafts: PathBuf,
    pub resumes: bool,
    /// Whether an asset has all the memory to itself.
    pub is_alone: bool,
}

/// The files of an asset so far.
struct Written {
    outputs: Vec<(String, u64)>,
    /// For each view, whether any of its files shows more than the background.
    shows: Vec<bool>,
}

impl Job {
    /// Calls `progress` with the number of views written, whenever it has got on.
    pub fn make(
        &self,
        task: &Task,
        renderer: &mut Renderer,
        progress: impl Fn(usize) + Sync,
    ) -> Result<Verdict> {
        let (start, path) = (Instant::now(), Path::new(&task.path));
        let (folder, source) = (self.out.join(&task.name), whole(path).display().to_string());
        check_is_ours(&folder)?;
        let old = State::read(&folder)?;
        let finished =
            old.as_ref().filter(|old| self.resumes && old.is_whole(&folder, &self.settings));
        // A warning may be of a missing file, which only loading again will find.
        if let Some(old) = finished
            && old.remarks.warnings.is_empty()
            && old.source == source
            && old.inputs.are_untouched(path)
        {
            return Ok(Verdict::Skipped(old.remarks.clone()));
        }

        let (loaded, inputs) = self.load(path)?;
        let (load_ms, draft) = (ms_since(start), Draft::new(self.drafts.join(&task.name))?);
        if let Some(old) = finished.filter(|old| old.inputs.content == inputs.content) {
            if old.inputs != inputs || old.source != source {
                draft.put_state(&folder, &State { inputs, source, ..old.clone() })?;
            }
            return Ok(Verdict::Skipped(old.remarks.clone()));
        }
        old.iter().try_for_each(|old| check_is_same_asset(old, path, &inputs, &folder))?;

        let (Written { outputs, shows }, cost) =
            self.fill(&draft, task, loaded.scene, renderer, progress)?;
        let remarks = Remarks {
            views: shows.len(),
            empty_views: (0..shows.len()).filter(|&view| !shows[view]).collect(),
            warnings: loaded.warnings.into_iter().chain(cost.frames.warning()).collect(),
        };
        // A later run may have the memory to do better.
        let settings =
            if cost.frames.forced_sampler.is_some() { "" } else { &self.settings }.to_owned();
        let state = State { version: VERSION, settings, source, inputs, outputs, remarks };
        draft.publish(&folder, &state)?;
        let ms = times(load_ms, &cost, ms_since(start));
        Ok(Verdict::Done { remarks: state.remarks, ms, device_bytes: cost.frames.memory_bytes })
    }

    fn load(&self, path: &Path) -> Result<(LoadedScene, Inputs)> {
        let before = Stamp::of(path);
        let loaded = self.recipe.load(path)?;
        let inputs = Inputs::read(path, &loaded.files)?;
        if inputs.scene != before {
            let reason = "it changed while it was being read".into();
            return Err(Error::File { path: path.into(), reason });
        }
        Ok((loaded, inputs))
    }

    /// Renders the images into `draft`, and then writes their cameras.
    fn fill(
        &self,
        draft: &Draft,
        task: &Task,
        scene: Scene,
        renderer: &mut Renderer,
        progress: impl Fn(usize) + Sync,
    ) -> Result<(Written, Cost)> {
        progress(0);
        let salt = stable_hash(task.name.as_bytes());
        let (shot, normalization) = self.recipe.aim(scene, task.path.as_ref(), salt)?;
        let shows = vec![false; shot.cameras.len()];
        let written = Mutex::new(Written { outputs: Vec::new(), shows });
        let cost = develop(renderer, &self.recipe, &shot, |print: Print| {
            let entry = draft.write(&print.save.path(print.view), &print.bytes)?;
            let mut written = written.lock().expect("a panic ends the worker");
            written.outputs.push(entry);
            written.shows[print.view] |= !print.is_blank;
            progress(written.outputs.len() / self.recipe.saves.len());
            Ok(())
        })?;
        // An image must not depend on how many assets happened to share the memory.
        let is_crowded = cost.frames.forced_sampler.is_some() && !self.is_alone;
        if let Some(reason) = cost.frames.warning().filter(|_| is_crowded) {
            return Err(Error::Memory { needed: cost.frames.memory_bytes, reason });
        }
        let mut written = written.into_inner().expect("a panic ends the worker");
        written.outputs.sort();
        let source = Path::new(&task.path).file_name().unwrap_or_default().to_string_lossy();
        let cameras = transforms(&self.recipe, (&shot, normalization), &source, ".".as_ref())?;
        written.outputs.push(draft.write(CAMERA_FILE.as_ref(), cameras.as_bytes())?);
        Ok((written, cost))
    }
}

fn times(load_ms: f64, cost: &Cost, total_ms: f64) -> Times {
    let save_ms = total_ms - load_ms - cost.draw_ms - cost.read_ms;
    let [load, draw, device, read, save] =
        [load_ms, cost.draw_ms, cost.frames.ms, cost.read_ms, save_ms]
            .map(|ms| (ms * 1e3).round() / 1e3);
    Times { load, draw, device, read, save }
}

/// Two jobs with one `--out` may each have an asset of some name. The later must not destroy the
/// other's images. An asset that was moved or copied is still itself.
fn check_is_same_asset(old: &State, path: &Path, inputs: &Inputs, folder: &Path) -> Result<()> {
    let other = Path::new(&old.source).canonicalize().ok();
    if other.is_none() || other == path.canonicalize().ok() || old.inputs.content == inputs.content
    {
        return Ok(());
    }
    let reason = format!(
        "it holds the views of {}: give both assets to one job, or delete the folder",
        old.source
    );
    Err(Error::File { path: folder.into(), reason })
}
