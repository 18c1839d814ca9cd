//! The three lists of a BOP scene. The BOP toolkit's `docs/bop_datasets_format.md` describes them.

use rastrum::glam::{DAffine3, DVec2};
use rastrum::unstable::{Extent, bop_pose};
use rastrum::{Error, Result, SceneObject};
use serde_json::{Value, json};

use super::{Extents, View};
use crate::options::Shot;
use crate::render::Recipe;

pub const INFO_FILE: &str = "scene_gt_info.json";

/// The `obj_id` of an object that is named as BOP's model files are.
pub fn model_id(object: &SceneObject) -> Option<u32> {
    object.name.strip_prefix("obj_")?.parse().ok()
}

/// `scene_camera.json` and `scene_gt.json`. Fails for what those cannot hold.
pub fn cameras_and_poses(
    recipe: &Recipe,
    shot: &Shot,
    views: &[View],
) -> Result<Vec<(&'static str, Value)>> {
    let (mut cameras, mut poses) = (json!({}), json!({}));
    for (index, View { number, objects }) in views.iter().enumerate() {
        let pose = |&(object, world_from_object): &(usize, DAffine3)| {
            let (object, camera) = (&shot.scene.objects[object], shot.cameras[index]);
            let (rotation, translation) = bop_pose(camera.view_from_world * world_from_object)
                .map_err(|_| {
                    Error::Invalid(format!(
                        "a BOP pose cannot scale or mirror, as that of {} does: keep the models \
                         and the scene in millimetres",
                        object.name
                    ))
                })?;
            Ok(
                json!({ "cam_R_m2c": rotation, "cam_t_m2c": translation, "obj_id": model_id(object) }),
            )
        };
        cameras[number.to_string()] = camera(recipe, shot, index)?;
        poses[number.to_string()] = objects.iter().map(pose).collect::<Result<_>>()?;
    }
    Ok(vec![("scene_camera.json", cameras), ("scene_gt.json", poses)])
}

fn camera(recipe: &Recipe, shot: &Shot, view: usize) -> Result<Value> {
    let (camera, (size, distortion)) = (shot.cameras[view], shot.optics_of(view));
    let pose = bop_pose(camera.view_from_world).ok();
    let Some((rotation, translation)) =
        pose.filter(|_| distortion.is_none() && !camera.is_orthographic())
    else {
        return Err(Error::Invalid(format!("BOP's cameras are pinholes, and view {view} is not")));
    };
    let extent = DVec2::new(size.width.into(), size.height.into());
    let [focal, centre] = camera.intrinsics(size).map(|it| it * extent);
    // As in OpenCV, the centre of the first pixel is (0, 0).
    let matrix = [[focal.x, 0.0, centre.x - 0.5], [0.0, focal.y, centre.y - 0.5], [0.0, 0.0, 1.0]];
    Ok(json!({
        "cam_K": matrix.as_flattened(),
        "cam_R_w2c": rotation,
        "cam_t_w2c": translation,
        "depth_scale": recipe.options.depth_scale.map(f64::recip),
    }))
}

pub fn info(views: &[View], extents: &[Extents]) -> Value {
    let object = |[full, visible]: &[Extent; 2]| {
        // The toolkit measures a box between the centres of its outermost pixels, and gives an
        // object that is not seen no box at all.
        let rectangle = |extent: &Extent| match visible.rectangle().and(extent.rectangle()) {
            Some([x, y, width, height]) => [x, y, width - 1, height - 1],
            None => [-1; 4],
        };
        json!({
            "bbox_obj": rectangle(full),
            "bbox_visib": rectangle(visible),
            "px_count_all": full.pixels,
            "px_count_valid": full.pixels_in_image,
            "px_count_visib": visible.pixels,
            "visib_fract": visible.share_of(full),
        })
    };
    let image = |(view, extents): (&View, &Extents)| {
        (view.number.to_string(), Value::from_iter(extents.iter().map(object)))
    };
    views.iter().zip(extents).map(image).collect()
}
