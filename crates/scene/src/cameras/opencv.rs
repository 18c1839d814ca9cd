//! OpenCV intrinsics with a pose, under the names that OpenCV, ROS, BOP and scripts give them.

use glam::{DAffine3, DMat3, DQuat, DVec2, DVec3};
use rastrum_core::Size;
use serde_json::Value;

use super::distortion::padded;
use super::fields::Fields;
use super::intrinsics::{self, Intrinsics};
use super::lost::Lost;
use super::{CalibratedCamera, Distortion, unread};
use crate::Parsed;
use crate::json::{Blame, Checked};

const MATRIX: &[&str] = &["camera_matrix", "cameraMatrix", "K", "mtx", "cam_K", "intrinsics"];
const COEFFICIENTS: &[&str] = &[
    "distortion_coefficients",
    "distortion_coeffs",
    "distortionCoefficients",
    "distortionCoeffs",
    "dist_coeffs",
    "dist_coefs",
    "distCoeffs",
    "dist_coeff",
    "distortion",
    "dist",
    "D",
];
const ROTATION: &[&str] =
    &["rvec", "R", "rotation", "rotation_matrix", "rotation_vector", "cam_R_w2c"];
const TRANSLATION: &[&str] = &["tvec", "t", "T", "translation", "translation_vector", "cam_t_w2c"];
const WORLD_TO_CAMERA: &[&str] = &["world_to_camera", "w2c", "extrinsic", "extrinsics"];
const CAMERA_TO_WORLD: &[&str] = &["camera_to_world", "c2w"];
const LISTS: [&str; 3] = ["views", "cameras", "frames"];
/// A skew is dropped if it moves no pixel further than this.
const NEGLIGIBLE_PIXELS: f64 = 0.02;

pub fn load(root: &Value, lost: &mut Lost) -> Checked<Vec<CalibratedCamera>> {
    let named = LISTS.into_iter().find_map(|list| Some((list, root.get(list)?.as_array()?)));
    if let Some((list, items)) = named.or(root.as_array().map(|items| ("views", items))) {
        let view = |(index, own)| view(Fields { own, shared: root }).at(list, index);
        let poses = [ROTATION, TRANSLATION, WORLD_TO_CAMERA, CAMERA_TO_WORLD].concat();
        let kept = items.iter().enumerate().filter(|&(index, own)| lost.keeps(index, own, &poses));
        return kept.map(view).collect();
    }
    let fields = Fields { own: root, shared: root };
    // OpenCV's calibration sample writes a rotation vector and a translation for each picture.
    let Some(rows) = fields.numbers(&["extrinsic_parameters"])? else {
        return Ok(vec![view(fields)?]);
    };
    let (lens, (rows, [])) = (lens(fields)?, rows.as_chunks::<6>()) else {
        return Err("\"extrinsic_parameters\" does not have 6 numbers in each row".into());
    };
    let view = |row: &[f64; 6]| Ok(lens.view("", pose_of(&row[..3], &row[3..])?)?);
    rows.iter().map(view).collect()
}

fn view(fields: Fields) -> Parsed<CalibratedCamera> {
    let name = fields.text(&["name", "file_path", "camera_name"]).unwrap_or_default();
    lens(fields)?.view(name, pose(fields)?)
}

pub fn lens(fields: Fields) -> Parsed<Intrinsics> {
    let [fx, skew, cx, _, fy, cy, ..] = matrix(fields)?;
    let skew = fields.number(&["skew"])?.filter(|&skew| skew != 0.0).unwrap_or(skew);
    let size = size(fields)?;
    if (skew / fy).abs() * f64::from(size.height) / 2.0 > NEGLIGIBLE_PIXELS {
        return Err(format!("the camera matrix has a skew of {skew}, which is not supported"));
    }
    // OpenCV puts (0, 0) at the centre of the first pixel.
    let principal_point = DVec2::new(cx, cy) + 0.5;
    Ok(Intrinsics {
        size,
        focal: DVec2::new(fx, fy),
        principal_point,
        distortion: distortion(fields)?,
    })
}

fn matrix(fields: Fields) -> Parsed<[f64; 9]> {
    let Some(values) = fields.numbers(MATRIX)? else {
        let [fx, fy, cx, cy] = ["fx", "fy", "cx", "cy"].map(|key| fields.number(&[key]));
        let (Some(fx), Some(cx), Some(cy)) = (fx?, cx?, cy?) else {
            return Err(
                "it has no \"camera_matrix\" or \"K\", and no frames with a \"transform_matrix\""
                    .into(),
            );
        };
        return Ok([fx, 0.0, cx, 0.0, fy?.unwrap_or(fx), cy, 0.0, 0.0, 1.0]);
    };
    match values[..] {
        [_, _, _, 0.0, _, _, 0.0, 0.0, 1.0] => Ok(padded(&values)),
        _ => Err("the camera matrix is not [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]".into()),
    }
}

pub fn size(fields: Fields) -> Parsed<Size> {
    let width = fields.number(&["image_width", "width", "w"])?;
    let height = fields.number(&["image_height", "height", "h"])?;
    let pair =
        fields.numbers(&["image_size", "imageSize", "size", "resolution", "cameraResolution"])?;
    match (width.zip(height), pair.as_deref()) {
        (Some((width, height)), _) | (_, Some(&[width, height])) => {
            intrinsics::picture_size(width, height)
        }
        _ => Err("it has no \"image_width\" and \"image_height\"".into()),
    }
}

fn distortion(fields: Fields) -> Parsed<Option<Distortion>> {
    let mut values = fields.numbers(COEFFICIENTS)?.unwrap_or_default();
    let default =
        if fields.flag(&["fisheye_model", "fisheye", "is_fisheye"]) { "fisheye" } else { "opencv" };
    let named = fields.model(&["distortion_model", "camera_model"])?;
    let model = named.or(fields.text(&["model"])).unwrap_or(default);
    let fisheye = match model.to_lowercase().as_str() {
        "fisheye" | "equidistant" | "opencv_fisheye" | "kannala_brandt" => true,
        ""
        | "none"
        | "opencv"
        | "full_opencv"
        | "pinhole"
        | "plumb_bob"
        | "radtan"
        | "rational_polynomial"
        | "brown_conrady" => false,
        _ => return Err(super::unsupported_model(model)),
    };
    // The flag of OpenCV's calibration sample may stand beside a "camera_model" of "pinhole".
    let fisheye = fisheye || default == "fisheye";
    let keys: &[&str] = if fisheye {
        &["k1", "k2", "k3", "k4"]
    } else {
        &["k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"]
    };
    if values.iter().all(|&value| value == 0.0) {
        values = keys
            .iter()
            .map(|&key| Ok(fields.number(&[key])?.unwrap_or(0.0)))
            .collect::<Parsed<_>>()?;
    }
    let distortion = match (fisheye, values.iter().rposition(|&value| value != 0.0)) {
        (true, Some(4..)) => return Err("a fisheye lens has 4 distortion coefficients".into()),
        (true, _) => Some(Distortion::Fisheye { radial: padded(&values) }),
        (false, _) => Distortion::parse_opencv(&values)?,
    };
    unread::check(fields, &[COEFFICIENTS, keys, &["skew"]].concat(), distortion)
        .map(|()| distortion)
}

fn pose(fields: Fields) -> Parsed<DAffine3> {
    if let Some(rows) = fields.numbers(WORLD_TO_CAMERA)? {
        let pose = intrinsics::affine_of_rows(&rows)?;
        intrinsics::checked_rotation(pose.matrix3)?;
        return Ok(intrinsics::from_opencv_axes(pose));
    }
    if let Some(rows) = fields.numbers(CAMERA_TO_WORLD)? {
        return intrinsics::view_from_placement(intrinsics::affine_of_rows(&rows)?)
            .map(intrinsics::from_opencv_axes);
    }
    match (fields.numbers(ROTATION)?, fields.numbers(TRANSLATION)?) {
        (Some(rotation), Some(translation)) => pose_of(&rotation, &translation),
        _ => Err("it has no pose: give \"rvec\" and \"tvec\", \"R\" and \"t\", \"world_to_camera\" or \"camera_to_world\"".into()),
    }
}

pub fn pose_of(rotation: &[f64], translation: &[f64]) -> Parsed<DAffine3> {
    let matrix3 = match rotation.len() {
        3 => DMat3::from_quat(DQuat::from_scaled_axis(DVec3::from_slice(rotation))),
        9 => intrinsics::checked_rotation(DMat3::from_cols_slice(rotation).transpose())?,
        count => return Err(format!("the rotation has {count} numbers, not 3 or 9")),
    };
    let &[x, y, z] = translation else {
        return Err(format!("the translation has {} numbers, not 3", translation.len()));
    };
    Ok(intrinsics::from_opencv_axes(DAffine3 { matrix3, translation: DVec3::new(x, y, z) }))
}
