//! One asset's way from its file to its folder.

use std::path::{Path, PathBuf};
use std::time::Instant;

use rastrum::{BackendKind, DerivedOutput, Error, LoadedScene, Output, Result};

use super::earlier::{self, Change, Kept};
use super::fingerprint::Fingerprints;
use super::folder::{Draft, check_is_ours, is_taken};
use super::images::{Made, Subject};
use super::messages::{Remarks, Task, Times, Verdict};
use super::renderers::Renderers;
use super::sources::{Sources, check_unchanged};
use super::state::{CAMERA_FILE, ImageSet, State, VERSION, Views, entry_name, source_name};
use super::{first_release, stable_hash};
use crate::guard::{Guard, Places, Spared, check_distinct};
use crate::render::{Recipe, Save, ms_since};

/// What is the same for every asset, but for those that bring their own views.
#[derive(Clone)]
pub struct Job {
    pub recipe: Recipe,
    pub view_count: usize,
    pub backend: BackendKind,
    pub fingerprints: Fingerprints,
    /// As `State::settings`.
    pub first_release_hash: String,
    pub out: PathBuf,
    pub drafts: PathBuf,
    /// The camera file and the code, with the files that they name.
    pub spared: Spared,
    /// For the files that the supervisor writes.
    pub guard: Guard,
    pub resumes: bool,
    pub allows_incomplete: bool,
    /// Whether an asset has all the memory to itself.
    pub is_alone: bool,
}

/// Why an asset has no verdict.
pub enum Failure {
    Asset(Error),
    /// The job must not go on.
    Job(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Asset(error)
    }
}

/// An asset that is loaded.
struct Asset<'a> {
    path: &'a Path,
    folder: PathBuf,
    old: Option<State>,
    change: Change,
    /// One for each of the recipe's saves, and then one for any annotations.
    wanted: Vec<ImageSet>,
    /// The folder's state to be, so far without any files.
    state: State,
}

impl Job {
    /// Calls `progress` with the number of views written, whenever it has got on.
    pub fn make(
        &self,
        task: &Task,
        renderers: &Renderers,
        progress: impl Fn(usize) + Sync,
    ) -> Result<Verdict, Failure> {
        let Some(recipe) = self.recipe.for_scene(task.path.as_ref())? else {
            return self.make_by_recipe(task, renderers, progress);
        };
        let (view_count, fingerprints) =
            (recipe.view_count()?, Fingerprints::new(&recipe, self.backend)?);
        Self { recipe, view_count, fingerprints, ..self.clone() }
            .make_by_recipe(task, renderers, progress)
    }

    fn make_by_recipe(
        &self,
        task: &Task,
        renderers: &Renderers,
        progress: impl Fn(usize) + Sync,
    ) -> Result<Verdict, Failure> {
        let (start, path) = (Instant::now(), Path::new(&task.path));
        let (folder, source) = (self.out.join(&task.name), source_name(path));
        let (old, wanted) = (read_own_state(&folder, task, &source)?, self.wanted_sets(path));
        // A warning may be of a missing file, which only loading again will find.
        if let Some(old) = old.as_ref().filter(|_| self.resumes)
            && old.remarks.warnings.is_empty()
            && old.source == source
            && old.inputs.are_untouched(path)
            && let kept = Kept::new(old, old.sets.clone(), &folder)
            && kept.holds(&wanted)
        {
            self.guard.spare(|| old.inputs.all(path)).map_err(Failure::Job)?;
            let sets = wanted.iter().filter_map(|set| kept.find(set));
            return Ok(Verdict::Skipped(self.remarks(sets, old.remarks.clone())));
        }

        let (loaded, inputs, change) = self.load(path, old.as_ref())?;
        self.guard.spare(|| inputs.all(path)).map_err(Failure::Job)?;
        let (load_ms, missing) = (ms_since(start), self.missing(&loaded));
        if !missing.is_empty() && !self.allows_incomplete {
            return Ok(Verdict::Incomplete { missing, warnings: loaded.warnings });
        }
        let views = Some(self.views(task, old.as_ref()));
        let remarks = Remarks { warnings: loaded.warnings.clone(), missing, ..Remarks::default() };
        let state = State { version: VERSION, source, inputs, remarks, views, ..State::default() };
        let asset = Asset { path, folder, old, change, wanted, state };
        let draft = Draft::new(self.drafts.join(&task.name))?;
        Ok(match self.fill(asset, loaded, draft, renderers, progress)? {
            (remarks, None) => Verdict::Skipped(remarks),
            (remarks, Some(made)) => {
                let ms = times(load_ms, &made, ms_since(start));
                Verdict::Done { remarks, ms, device_bytes: made.cost.frames.memory_bytes }
            }
        })
    }

    fn load(&self, path: &Path, old: Option<&State>) -> Result<(LoadedScene, Sources, Change)> {
        let before = path.metadata();
        let loaded = self.recipe.load(path)?;
        let (sources, change) = earlier::sources(path, &loaded, old.map(|old| &old.inputs))?;
        before.iter().try_for_each(|before| check_unchanged(path, before))?;
        let mut others = loaded.files.iter().zip(&loaded.file_metadata);
        others.try_for_each(|(file, before)| check_unchanged(file, before))?;
        Ok((loaded, sources, change))
    }

    /// Renders what the folder lacks. Nothing is made if it lacks nothing.
    fn fill(
        &self,
        mut asset: Asset,
        loaded: LoadedScene,
        draft: Draft,
        renderers: &Renderers,
        progress: impl Fn(usize) + Sync,
    ) -> Result<(Remarks, Option<Made>), Failure> {
        progress(0);
        let salt = asset.state.views.as_ref().map_or(0, |views| views.salt);
        let subject = Subject::aim(&self.recipe, loaded.scene, asset.path, salt)?;
        self.recipe.decode_environments(&subject.aimed.shot).map_err(Failure::Job)?;
        if let Some((annotations, set)) =
            self.recipe.annotations.as_ref().zip(asset.wanted.last_mut())
        {
            let files = annotations.other_files(&self.recipe, &subject.aimed.shot)?;
            set.other_files = files.iter().map(|file| entry_name(file)).collect();
            check_distinct(asset.wanted.iter().flat_map(ImageSet::distinct_files), Path::to_owned)?;
        }
        let kept = self.kept(&asset, &subject, &draft)?;
        let (keeps, mut kept) = (kept.is_some(), kept.unwrap_or_default());
        let is_finished = self.resumes && kept.holds(&asset.wanted);
        if !is_finished {
            self.check_files(&asset, keeps)?;
        }
        let Asset { folder, old, wanted, mut state, .. } = asset;
        let lacks = |set: &&ImageSet| !self.resumes || kept.find(set).is_none();
        let saves = self.recipe.saves.iter().zip(&wanted).filter(|(_, set)| lacks(set));
        let saves: Vec<&Save> = saves.map(|(save, _)| save).collect();
        let lacking: Vec<&ImageSet> = wanted.iter().filter(lacks).collect();
        kept.make_way_for(&lacking);
        let made = subject.render(&saves, &lacking, &draft, renderers, progress)?;
        // An image must not depend on how many assets happened to share the memory.
        let frames = &made.cost.frames;
        let is_crowded = frames.forced_sampler.is_some() && !self.is_alone;
        if let Some(reason) = frames.warning().filter(|_| is_crowded) {
            return Err(Error::Memory { needed: frames.memory_bytes, reason }.into());
        }
        state.remarks.warnings.extend(frames.warning());

        // The camera file names the first set of each output, so those of this run go first.
        let place = |set: &ImageSet| wanted.iter().position(|it| it.files == set.files);
        state.sets = [&made.sets[..], &kept.sets[..]].concat();
        state.sets.sort_by_key(|set| place(set).unwrap_or(usize::MAX));
        state.remarks = self.remarks(state.sets.iter().take(wanted.len()), state.remarks);
        kept.files.extend(made.files.iter().cloned());
        if !is_finished {
            kept.files.extend([subject.write_cameras(&state.sets, &draft)?]);
        }
        state.outputs = kept.files.into_iter().collect();
        match old {
            Some(old) if is_finished && old == state => {}
            Some(_) if is_finished => draft.put_state(&folder, &state)?,
            Some(_) if keeps => draft.add(&folder, &state, &made.sets)?,
            Some(old) => draft.replace(&folder, &state, old.outputs)?,
            None => draft.publish_new(&folder, &state)?,
        }
        Ok((state.remarks, (!is_finished).then_some(made)))
    }

    /// An earlier run's files stay if they show the same asset, in the same pose, from the same
    /// cameras. Otherwise one camera file could not describe both them and the new ones.
    fn kept(&self, asset: &Asset, subject: &Subject, draft: &Draft) -> Result<Option<Kept>> {
        let Asset { folder, wanted, change, .. } = asset;
        let (Some(old), Some(views)) = (&asset.old, &asset.state.views) else { return Ok(None) };
        let same_views = || -> Result<Option<bool>> {
            subject.write_cameras(wanted, draft)?;
            Ok(earlier::have_same_views([folder, draft.path()]))
        };
        let mut sets = match &old.views {
            _ if *change == Change::Edited => return Ok(None),
            None if old.settings == self.first_release_hash => {
                first_release::sets_as_typed(old, wanted, &subject.aimed.shot.scene)
            }
            None if same_views()? == Some(true) => first_release::sets_as_listed(folder),
            Some(old_views)
                if old_views.pose == views.pose && same_views()?.unwrap_or(old_views == views) =>
            {
                old.sets.clone()
            }
            _ => return Ok(None),
        };
        if *change == Change::Grown {
            sets.iter_mut().for_each(|set| set.settings.clear());
        }
        Ok(Some(Kept::new(old, sets, folder)))
    }

    /// Fails if filling a folder that is there already would replace or delete an input.
    fn check_files(&self, asset: &Asset, keeps: bool) -> Result<()> {
        if !asset.folder.exists() {
            return Ok(());
        }
        let new = asset.wanted.iter().flat_map(ImageSet::distinct_files).map(String::as_str);
        let new = new.chain([CAMERA_FILE]).map(|name| asset.folder.join(name));
        let mut places = Places::default();
        check_distinct(new.clone(), |path| places.of(path))?;
        let old = asset.old.iter().filter(|_| !keeps).flat_map(|old| &old.outputs);
        let own = Spared::new(asset.state.inputs.all(asset.path));
        (new.chain(old.map(|(name, _)| asset.folder.join(name))))
            .try_for_each(|file| self.spared.check(&file).and_then(|()| own.check(&file)))
    }

    fn wanted_sets(&self, path: &Path) -> Vec<ImageSet> {
        let flow_to = self.recipe.flow_goal().ok().flatten();
        let set = |save: &Save| ImageSet {
            flow_to: flow_to.filter(|_| save.is_flow()).map(|goal| goal.to_string()),
            output: save.content.to_string(),
            depth_scale: self.recipe.options.depth_scale.filter(|_| save.is(Output::Depth)),
            files: (0..self.view_count).map(|view| entry_name(&save.path(view))).collect(),
            ..ImageSet::default()
        };
        let objects = self.recipe.annotations.iter().map(|annotations| ImageSet {
            output: "annotations".into(),
            files: vec![entry_name(&annotations.main_file())],
            ..ImageSet::default()
        });
        let sets = self.recipe.saves.iter().map(set).chain(objects);
        let settings = self.fingerprints.of_saves(path);
        sets.zip(settings).map(|(set, settings)| ImageSet { settings, ..set }).collect()
    }

    fn views(&self, task: &Task, old: Option<&State>) -> Views {
        let options = self.recipe.shot.scene.options(false);
        let salt = old.and_then(|old| Some(old.views.as_ref()?.salt));
        Views {
            settings: self.fingerprints.of_views(task.path.as_ref()).into(),
            pose: serde_json::json!([options.scene, options.animation, options.time]).to_string()
                + &options.variant.unwrap_or_default()
                + self.fingerprints.of_variations(),
            salt: salt.unwrap_or_else(|| stable_hash(task.name.as_bytes())),
        }
    }

    /// What `loaded` lacks that one of the outputs needs.
    fn missing(&self, loaded: &LoadedScene) -> Vec<String> {
        let Recipe { saves, settings, .. } = &self.recipe;
        let needed = (loaded.missing.iter()).filter(|missing| {
            saves.iter().any(|save| missing.spoils(save.content.source(), settings))
        });
        let mut names: Vec<String> = needed.map(|missing| missing.name.clone()).collect();
        names.sort();
        names.dedup();
        names
    }

    /// `remarks` with the views of `sets`. One is empty if it is so in all of them. Flow and
    /// channels have no say.
    fn remarks<'a>(&self, sets: impl Iterator<Item = &'a ImageSet>, remarks: Remarks) -> Remarks {
        let is_derived = |set: &ImageSet| matches!(DerivedOutput::named(&set.output), Ok(Some(_)));
        let mut sets = sets.filter(|set| !is_derived(set)).peekable();
        let mut empty_views = Vec::from_iter(0..sets.peek().map_or(0, |_| self.view_count));
        sets.for_each(|set| empty_views.retain(|it| set.empty_views.binary_search(it).is_ok()));
        Remarks { views: self.view_count, empty_views, ..remarks }
    }
}

/// The state of `folder`, unless that is not this asset's to fill.
fn read_own_state(folder: &Path, task: &Task, source: &str) -> Result<Option<State>> {
    check_is_ours(folder)?;
    match State::read(folder)? {
        Some(old) if old.source != source && Some(&old.source) != task.known_as.as_ref() => {
            Err(is_taken(folder, &old))
        }
        old => Ok(old),
    }
}

fn times(load_ms: f64, Made { cost, wait_ms, .. }: &Made, total_ms: f64) -> Times {
    let save_ms = total_ms - load_ms - wait_ms - cost.draw_ms - cost.read_ms;
    let [load, wait, draw, device, read, save] =
        [load_ms, *wait_ms, cost.draw_ms, cost.frames.ms, cost.read_ms, save_ms]
            .map(|ms| (ms * 1e3).round() / 1e3);
    Times { load, wait, draw, device, read, save }
}
