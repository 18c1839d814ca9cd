//! Renders an asset's images and cameras into its draft.

use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use rastrum::{Output, Result, Scene};

use super::folder::Draft;
use super::renderers::Renderers;
use super::state::{CAMERA_FILE, ImageSet};
use crate::render::{Aimed, Cost, EncodedFile, Recipe, Save, ms_since, save_views, transforms};

/// An asset with the cameras aimed at it.
pub struct Subject<'a> {
    pub aimed: Aimed,
    recipe: &'a Recipe,
    path: &'a Path,
}

#[derive(Default)]
pub struct Made {
    pub sets: Vec<ImageSet>,
    /// With their sizes.
    pub files: Vec<(String, u64)>,
    pub cost: Cost,
    /// How long no renderer was free.
    pub wait_ms: f64,
}

impl<'a> Subject<'a> {
    pub fn aim(recipe: &'a Recipe, scene: Scene, path: &'a Path, salt: u64) -> Result<Self> {
        Ok(Self { aimed: recipe.aim(scene, path, salt)?, recipe, path })
    }

    /// Makes the `sets`, each of which is that of the like-placed one of `saves`. One more is
    /// that of the annotations.
    pub fn render(
        &self,
        saves: &[&Save],
        sets: &[&ImageSet],
        draft: &Draft,
        renderers: &Renderers,
        progress: impl Fn(usize) + Sync,
    ) -> Result<Made> {
        if sets.is_empty() {
            return Ok(Made::default());
        }
        let recipe = self.saving(saves.iter().copied().cloned().collect());
        let annotations = self.recipe.annotations.as_ref().filter(|_| sets.len() > saves.len());
        let sets = sets.iter().copied().cloned().collect();
        let made = Mutex::new(Made { sets, ..Made::default() });
        let store = |file: EncodedFile| {
            let entry = file.bytes.map(|bytes| draft.write(&file.save.path(file.view), &bytes));
            let entry = entry.transpose()?;
            let set = saves.iter().position(|save| save.pattern == file.save.pattern);
            let mut made = made.lock().expect("a panic ends the worker");
            made.files.extend(entry);
            if let Some(set) = set.filter(|_| file.is_blank) {
                made.sets[set].empty_views.push(file.view);
            }
            progress(made.files.len() / saves.len());
            Ok(())
        };
        let start = Instant::now();
        let store_annotation = |path: &Path, bytes: Vec<u8>| {
            let entry = draft.write(path, &bytes)?;
            made.lock().expect("a panic ends the worker").files.push(entry);
            progress(self.aimed.shot.cameras.len());
            Ok(())
        };
        let draw_all = |renderer: &mut _| -> Result<Cost> {
            let (shot, mut cost) = (&self.aimed.shot, Cost::default());
            if !saves.is_empty() {
                cost = save_views(renderer, &recipe, shot, store)?;
            }
            if let Some(annotations) = annotations {
                let empty_views = annotations.save(renderer, (&recipe, shot), store_annotation)?;
                made.lock().expect("a panic ends the worker").sets[saves.len()].empty_views =
                    empty_views;
            }
            Ok(cost)
        };
        let draw = |renderer: &mut _| (ms_since(start), draw_all(renderer));
        let (wait_ms, cost) = renderers.lend(|| progress(0), draw);
        let cost = cost?;
        let mut made = made.into_inner().expect("a panic ends the worker");
        for set in &mut made.sets {
            set.empty_views.sort();
            // A later run may have the memory to do better.
            if cost.frames.forced_sampler.is_some() {
                set.settings.clear();
            }
        }
        Ok(Made { cost, wait_ms, ..made })
    }

    /// Writes the camera file that lists `sets`, and returns its name and size.
    pub fn write_cameras(&self, sets: &[ImageSet], draft: &Draft) -> Result<(String, u64)> {
        let save = |set: &ImageSet| Save::of_files(&set.output, &set.files).ok();
        let mut recipe = self.saving(sets.iter().filter_map(save).collect());
        let depth = sets.iter().find(|set| set.output == Output::Depth.name());
        recipe.options.depth_scale = depth.and_then(|set| set.depth_scale);
        recipe.flow_to = sets.iter().find_map(|set| set.flow_to.as_ref()?.parse().ok());
        let source = self.path.file_name().unwrap_or_default().to_string_lossy();
        let text = transforms(&recipe, &self.aimed, &source, ".".as_ref())?;
        draft.write(CAMERA_FILE.as_ref(), text.as_bytes())
    }

    fn saving(&self, saves: Vec<Save>) -> Recipe {
        Recipe { saves, ..self.recipe.clone() }
    }
}
