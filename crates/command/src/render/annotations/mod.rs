//! What each view shows of each object: its masks, their boxes, and the share that is visible.

mod bop;

use std::path::{Path, PathBuf};

use rastrum::glam::DAffine3;
use rastrum::unstable::image::{self, Format};
use rastrum::unstable::{Extent, Silhouette, Survey};
use rastrum::{Error, Image, Output, Renderer, Result, SaveOptions};
use serde_json::{Value, json};

use super::{Recipe, Save};
use crate::console::to_json;
use crate::options::Shot;

/// Each is two files.
const MAX_SILHOUETTES: u64 = 1 << 24;
const OBJECTS_FILE: &str = "objects.json";
const MASK_FOLDERS: [&str; 2] = ["mask", "mask_visib"];

#[derive(clap::Args)]
pub struct AnnotationArgs {
    /// Save each object's full and visible mask, their boxes and its visible share in this folder
    #[arg(long, value_name = "DIR")]
    save_objects: Option<PathBuf>,
    /// Save a BOP scene in this folder: colour, depth, masks, cameras, poses and scene_gt_info.json
    #[arg(long, value_name = "DIR", conflicts_with_all = ["save_objects", "normalize", "time", "ortho"])]
    save_bop: Option<PathBuf>,
    /// The format of that scene's colour [default: png]
    #[arg(long, value_name = "FORMAT", value_parser = ["png", "jpg"])]
    bop_color: Option<String>,
}

impl AnnotationArgs {
    pub fn resolve(&self) -> Option<Annotations> {
        let folder = self.save_bop.as_ref().or(self.save_objects.as_ref())?.clone();
        Some(Annotations { folder, is_bop: self.save_bop.is_some() })
    }

    /// The images of a BOP scene.
    pub fn saves(&self) -> impl Iterator<Item = Save> {
        let color = format!("rgb/{{view:06}}.{}", self.bop_color.as_deref().unwrap_or("png"));
        let images = [(Output::Color, color), (Output::Depth, "depth/{view:06}.png".into())];
        images.into_iter().filter_map(|(output, name)| {
            Some(Save { is_bop: true, ..Save::new(output, self.save_bop.as_ref()?.join(name)) })
        })
    }
}

/// Where they go, and in which layout.
#[derive(Clone, Debug)]
pub struct Annotations {
    pub folder: PathBuf,
    pub is_bop: bool,
}

/// One view, and the objects that are annotated in it.
struct View {
    /// What names its files.
    number: usize,
    /// Each one's place in the scene, and its pose.
    objects: Vec<(usize, DAffine3)>,
}

/// The full and the visible extent of each of a view's objects.
type Extents = Vec<[Extent; 2]>;

impl Annotations {
    /// What depth is multiplied by, unless an option says.
    pub fn depth_scale(&self) -> Option<f64> {
        self.is_bop.then_some(1.0)
    }

    /// The file that holds the boxes and shares.
    pub fn main_file(&self) -> PathBuf {
        self.folder.join(if self.is_bop { bop::INFO_FILE } else { OBJECTS_FILE })
    }

    /// All the other files. Fails if `shot` cannot be saved in this layout.
    pub fn other_files(&self, recipe: &Recipe, shot: &Shot) -> Result<Vec<PathBuf>> {
        let views = self.views(recipe, shot)?;
        let poses =
            if self.is_bop { bop::cameras_and_poses(recipe, shot, &views)? } else { vec![] };
        let masks = views.iter().flat_map(|view| {
            (0..view.objects.len()).flat_map(|place| mask_names(view.number, place))
        });
        let names = poses.into_iter().map(|(name, _)| name.to_owned()).chain(masks);
        Ok(names.map(|name| self.folder.join(name)).collect())
    }

    /// Hands each file to `store`. Returns the views that show nothing.
    pub fn save(
        &self,
        renderer: &mut Renderer,
        (recipe, shot): (&Recipe, &Shot),
        store: impl Fn(&Path, Vec<u8>) -> Result<()> + Sync,
    ) -> Result<Vec<usize>> {
        renderer.set_scene(shot.scene.clone())?;
        let (views, survey) = (self.views(recipe, shot)?, Survey::new(renderer));
        let (mut extents, mut empty_views) = (Vec::new(), Vec::new());
        let store_mask = |name: &str, mask: &Image| {
            let bytes = image::encode(Format::Png, mask, Output::Mask, &SaveOptions::default())?;
            store(&self.folder.join(name), bytes)
        };
        for (index, view) in views.iter().enumerate() {
            let mut found = Extents::new();
            let annotate = |Silhouette { masks, extents }| {
                let names = mask_names(view.number, found.len());
                found.push(extents);
                let (full, visible) = rayon::join(
                    || store_mask(&names[0], &masks[0]),
                    || store_mask(&names[1], &masks[1]),
                );
                full.and(visible)
            };
            let (mut settings, (size, lens)) = (shot.settings.clone(), shot.optics_of(index));
            settings.size = size;
            shot.pose(renderer, index)?;
            let (camera, objects) = (shot.cameras[index], view.objects.iter().map(|it| it.0));
            let shows = survey.view(renderer, (camera, lens), &settings, objects, annotate)?;
            empty_views.extend((!shows).then_some(index));
            extents.push(found);
        }
        let mut lists = match self.is_bop {
            true => bop::cameras_and_poses(recipe, shot, &views)?,
            false => vec![(OBJECTS_FILE, list_objects(shot, &views, &extents))],
        };
        lists.extend(self.is_bop.then(|| (bop::INFO_FILE, bop::info(&views, &extents))));
        for (name, list) in lists {
            store(&self.folder.join(name), (to_json(&list) + "\n").into())?;
        }
        Ok(empty_views)
    }

    fn views(&self, recipe: &Recipe, shot: &Shot) -> Result<Vec<View>> {
        let scene = &shot.scene;
        let mut is_shown = vec![false; scene.objects.len()];
        let shown = scene.instances.iter().filter(|instance| instance.visible);
        shown.for_each(|it| {
            is_shown.get_mut(it.object as usize).into_iter().for_each(|it| *it = true)
        });
        let counts = |&index: &usize| {
            is_shown[index] && (!self.is_bop || bop::model_id(&scene.objects[index]).is_some())
        };
        let own = (0..scene.objects.len()).filter(counts);
        let own: Vec<_> =
            own.map(|index| (index, scene.objects[index].world_from_object)).collect();
        let count = own.len() as u64 * shot.cameras.len() as u64;
        Error::check_limit("objects times views", count, MAX_SILHOUETTES)?;
        if self.is_bop && own.is_empty() && recipe.bop.is_none() {
            let fault =
                "a BOP scene annotates the models that are named as obj_000001, and there is none";
            return Err(Error::Invalid(fault.into()));
        }
        let view = |index: usize| View {
            number: recipe.bop.as_ref().map_or(index, |bop| bop.images[index].id),
            objects: recipe.bop.as_ref().map_or_else(|| own.clone(), |bop| bop.placed(index)),
        };
        Ok((0..shot.cameras.len()).map(view).collect())
    }
}

/// Of the full and the visible mask of the object at `place` in a view's list.
fn mask_names(view: usize, place: usize) -> [String; 2] {
    MASK_FOLDERS.map(|folder| format!("{folder}/{view:06}_{place:06}.png"))
}

fn list_objects(shot: &Shot, views: &[View], extents: &[Extents]) -> Value {
    let frame = |(view, extents): (&View, &Extents)| {
        let object = |(place, [full, visible]): (usize, &[Extent; 2])| {
            let object = &shot.scene.objects[view.objects[place].0];
            let [mask, visible_mask] = mask_names(view.number, place);
            json!({
                "name": *object.name,
                "id": object.id,
                "mask_path": mask,
                "visible_mask_path": visible_mask,
                "box": full.rectangle(),
                "visible_box": visible.rectangle(),
                "pixels": full.pixels,
                "visible_pixels": visible.pixels,
                "visible_share": visible.share_of(full),
            })
        };
        json!({ "objects": Value::from_iter(extents.iter().enumerate().map(object)) })
    };
    json!({ "format_version": 1, "frames": Value::from_iter(views.iter().zip(extents).map(frame)) })
}
