//! A BOP scene as one `Scene`, of which each image shows and moves some objects.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use glam::DAffine3;
use rastrum_core::{Bounds, Error, Result, Scene, SceneObject, Size};

use crate::cameras::{BopImage, load_bop_images, pictures_beside};
use crate::{LoadOptions, LoadedScene, load};

/// The cameras and poses of a BOP scene.
#[derive(Clone, Debug)]
pub struct BopScene {
    /// There is at least one.
    pub images: Vec<BopImage>,
    /// For each `obj_id`, the most that one image has.
    counts: BTreeMap<u32, usize>,
    /// The others that were read.
    files: Vec<(PathBuf, Metadata)>,
    /// The `scene_gt.json`.
    path: PathBuf,
    /// The folder of `obj_000001.ply` and the like.
    models: PathBuf,
}

impl BopScene {
    /// Reads the `scene_gt.json` at `path`. `size` is for a dataset that does not tell that of its
    /// images. By default the `models` are the dataset's own.
    pub fn read(path: &Path, size: Option<Size>, models: Option<&Path>) -> Result<Self> {
        let (images, files) = load_bop_images(path, size)?;
        let mut counts = BTreeMap::new();
        for (id, earlier) in images.iter().flat_map(with_earlier_copies) {
            let count: &mut usize = counts.entry(id).or_default();
            *count = (earlier + 1).max(*count);
        }
        let models = models.map_or_else(|| path.with_file_name("../../models"), Into::into);
        let files = files.into_iter().map(with_metadata).collect::<Result<_>>()?;
        Ok(Self { images, counts, files, path: path.into(), models })
    }

    /// The objects of [`Self::load_models`] that one of the images shows, with their poses.
    pub fn placed(&self, image: usize) -> Vec<(usize, DAffine3)> {
        let image = &self.images[image];
        let first = |id| self.counts.range(..id).map(|(_, count)| count).sum::<usize>();
        let places = with_earlier_copies(image).map(|(id, earlier)| first(id) + earlier);
        places.zip(image.objects.iter().map(|&(_, pose)| pose)).collect()
    }

    /// A scene with enough objects for any of the images, all at the origin. Each has its `obj_id`.
    pub fn load_models(&self, options: &LoadOptions) -> Result<LoadedScene> {
        let (mut all, mut files) = (LoadedScene::plain(Scene::default()), self.files.clone());
        for (&id, &count) in &self.counts {
            let name = format!("obj_{id:06}");
            let (path, metadata) = with_metadata(self.models.join(format!("{name}.ply")))?;
            let model = load(&path, options)?;
            files
                .extend(model.files.into_iter().zip(model.file_metadata).chain([(path, metadata)]));
            all.unread_files.extend(model.unread_files);
            all.missing.extend(model.missing);
            all.warnings.extend(model.warnings.iter().map(|warning| format!("{name}: {warning}")));
            add_copies(&mut all.scene, model.scene, SceneObject::new(name, id), count)?;
        }
        files.sort_by(|a, b| a.0.cmp(&b.0));
        files.dedup_by(|a, b| a.0 == b.0);
        (all.files, all.file_metadata) = files.into_iter().unzip();
        Ok(all)
    }

    /// The scene's own photographs and masks, which must not be written over.
    pub fn pictures(&self) -> Vec<PathBuf> {
        pictures_beside(&self.path)
    }

    /// A box around all that any image shows of the scene that `load_models` gave.
    pub fn bounds(&self, scene: &Scene) -> Option<Bounds> {
        let Bounds { min, max } = scene.bounds()?;
        let reach = min.abs().max(max.abs()).length();
        let origins = self.images.iter().flat_map(|it| &it.objects).map(|it| it.1.translation);
        origins.map(|at| Bounds { min: at - reach, max: at + reach }).reduce(Bounds::union)
    }
}

fn with_metadata(path: PathBuf) -> Result<(PathBuf, Metadata)> {
    match fs::metadata(&path) {
        Ok(metadata) => Ok((path, metadata)),
        Err(cause) => Err(Error::Read { path, cause }),
    }
}

/// Each object's id, and how many before it have that id.
fn with_earlier_copies(image: &BopImage) -> impl Iterator<Item = (u32, usize)> {
    let mut seen: BTreeMap<u32, usize> = BTreeMap::new();
    image
        .objects
        .iter()
        .map(move |&(id, _)| (id, *seen.entry(id).and_modify(|it| *it += 1).or_default()))
}

/// The copies share their meshes and textures.
fn add_copies(
    scene: &mut Scene,
    mut model: Scene,
    object: SceneObject,
    count: usize,
) -> Result<()> {
    let (first, each) = (scene.instances.len(), model.instances.len());
    model.set_object(object.clone());
    scene.merge(model, DAffine3::IDENTITY)?;
    for _ in 1..count {
        scene.instances.extend_from_within(first..first + each);
        let copies = scene.instances.iter_mut().rev().take(each);
        copies.for_each(|copy| copy.object = scene.objects.len() as u32);
        scene.objects.push(object.clone());
    }
    Ok(())
}
