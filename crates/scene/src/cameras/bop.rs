//! The cameras and poses of a BOP scene: `scene_gt.json`, and `scene_camera.json` beside it.

use std::path::{Path, PathBuf};

use glam::DAffine3;
use rastrum_core::{Result, Size};
use serde_json::{Map, Value, json};

use super::fields::Fields;
use super::{CalibratedCamera, blame, intrinsics, opencv};
use crate::context::read_file;
use crate::json::Json;
use crate::{Parsed, text, texture};

const POSES: &str = "scene_gt";
/// Where a picture of the scene may be.
const PICTURES: [(&str, &str); 5] =
    [("rgb", "png"), ("rgb", "jpg"), ("gray", "tif"), ("gray", "png"), ("depth", "png")];

/// One image of a BOP scene.
#[derive(Clone, Debug, PartialEq)]
pub struct BopImage {
    /// What names its files.
    pub id: usize,
    /// Without `cam_R_w2c`, it stands at the origin with y up.
    pub view: CalibratedCamera,
    /// Each annotated object's `obj_id` and its place in the world, in the file's order.
    pub objects: Vec<(u32, DAffine3)>,
}

/// The pictures and masks that lie beside the poses at `path`.
pub fn pictures_beside(path: &Path) -> Vec<PathBuf> {
    let sensor = sensor(path).unwrap_or_default();
    let kinds = ["rgb", "gray", "depth", "mask", "mask_visib"].into_iter();
    let folders =
        kinds.filter_map(|kind| path.with_file_name(format!("{kind}{sensor}")).read_dir().ok());
    folders.flatten().flatten().map(|entry| entry.path()).collect()
}

/// Whether `path` is named as the poses of a BOP scene are.
pub fn is_bop_scene(path: &Path) -> bool {
    sensor(path).is_some()
}

/// The end of the names of one sensor's files, such as `_realsense`. Mostly it is empty.
fn sensor(path: &Path) -> Option<&str> {
    let sensor = path.file_name()?.to_str()?.strip_prefix(POSES)?.strip_suffix(".json")?;
    (!sensor.starts_with("_info") && !sensor.starts_with("_coco")).then_some(sensor)
}

/// The images of the poses at `path` in the order of their ids, and the other files that were read.
/// `fallback` is the size of an image if the dataset does not tell it.
pub fn load_bop_images(
    path: &Path,
    fallback: Option<Size>,
) -> Result<(Vec<BopImage>, Vec<PathBuf>)> {
    let sensor = sensor(path).unwrap_or_default();
    let mut files = vec![path.with_file_name(format!("scene_camera{sensor}.json"))];
    let (poses, cameras) = (read_images(path)?, read_images(&files[0])?);
    let Some(&(first, _)) = poses.first() else {
        return blame(path, Err("it holds no image".into()));
    };
    let shared = match shared_size(path, first, &mut files)?.or(fallback) {
        Some(Size { width, height }) => json!({ "width": width, "height": height }),
        None => Value::Null,
    };
    let image = |(id, annotations): &(usize, Value)| {
        let numbered = |fault| format!("image {id}: {fault}");
        let own = cameras.binary_search_by_key(id, |it| it.0).map(|at| &cameras[at].1);
        let own = own.map_err(|_| "it has poses, but no camera".to_owned());
        let view = own.and_then(|own| view(*id, Fields { own, shared: &shared }));
        let view = blame(&files[0], view.map_err(numbered))?;
        let objects = objects(annotations, view.camera.view_from_world.inverse());
        Ok(BopImage { id: *id, view, objects: blame(path, objects.map_err(numbered))? })
    };
    Ok((poses.iter().map(image).collect::<Result<_>>()?, files))
}

fn read_object(path: &Path) -> Result<Map<String, Value>> {
    blame(path, Json::new(&read_file(path)?, None).parse())
}

/// The values of a file whose keys are the ids of images, sorted.
fn read_images(path: &Path) -> Result<Vec<(usize, Value)>> {
    let entry = |(key, value): (String, Value)| match key.trim().parse::<u32>() {
        Ok(id) => Ok((id as usize, value)),
        Err(_) => Err(format!("the key {} is not the id of an image", text::quoted(&key))),
    };
    let mut images: Vec<_> = blame(path, read_object(path)?.into_iter().map(entry).collect())?;
    images.sort_by_key(|it| it.0);
    match images.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(pair) => blame(path, Err(format!("image {} is there twice", pair[0].0))),
        None => Ok(images),
    }
}

/// That of the scene's own pictures, or else of the dataset's `camera.json`.
fn shared_size(path: &Path, first: usize, files: &mut Vec<PathBuf>) -> Result<Option<Size>> {
    let sensor = sensor(path).unwrap_or_default();
    let picture =
        |(kind, ending)| path.with_file_name(format!("{kind}{sensor}/{first:06}.{ending}"));
    let own = PICTURES.map(picture).iter().find_map(|picture| texture::size_of_file(picture));
    let file = path.with_file_name(format!("../../camera{sensor}.json"));
    if own.is_some() || !file.is_file() {
        return Ok(own);
    }
    let root = Value::Object(read_object(&file)?);
    let size = blame(&file, opencv::size(Fields { own: &root, shared: &root }))?;
    files.push(file);
    Ok(Some(size))
}

fn view(id: usize, fields: Fields) -> Parsed<CalibratedCamera> {
    if fields.find(&["cam_K"]).is_none() {
        return Err("it has no \"cam_K\"".into());
    }
    if fields.find(&["width"]).is_none() {
        return Err("neither a picture nor a camera.json tells its size: give --size".into());
    }
    let pose = match (fields.numbers(&["cam_R_w2c"])?, fields.numbers(&["cam_t_w2c"])?) {
        (Some(rotation), Some(translation)) => opencv::pose_of(&rotation, &translation)?,
        _ => DAffine3::IDENTITY,
    };
    opencv::lens(fields)?.view(&format!("{id:06}"), pose)
}

fn objects(annotations: &Value, world_from_view: DAffine3) -> Parsed<Vec<(u32, DAffine3)>> {
    let object = |own: &Value| -> Parsed<_> {
        let fields = Fields { own, shared: own };
        let need = |key| fields.numbers(&[key])?.ok_or(format!("it has no \"{key}\""));
        let id = match need("obj_id")?[..] {
            [id] if id >= 1.0 && id == f64::from(id as u32) => id as u32,
            _ => return Err("its \"obj_id\" is not a whole number from 1".into()),
        };
        Ok((id, world_from_view * opencv::pose_of(&need("cam_R_m2c")?, &need("cam_t_m2c")?)?))
    };
    let list = annotations.as_array().ok_or("it is not a list of objects")?.iter().enumerate();
    list.map(|(index, own)| object(own).map_err(|fault| format!("object {index}: {fault}")))
        .collect()
}

/// `cam_R_m2c` and `cam_t_m2c` of a pose in Rastrum's view space. Fails unless it is rigid.
pub fn bop_pose(view_from_model: DAffine3) -> Parsed<([f64; 9], [f64; 3])> {
    let pose = intrinsics::from_opencv_axes(view_from_model);
    let rotation = intrinsics::checked_rotation(pose.matrix3)?;
    Ok((rotation.transpose().to_cols_array(), pose.translation.into()))
}
