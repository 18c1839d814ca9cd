//! The transforms.json of NeRF, Instant NGP and nerfstudio.

use std::path::Path;

use glam::{DAffine3, DVec2};
use rastrum_core::Size;
use serde_json::Value;

use super::distortion::padded;
use super::fields::Fields;
use super::intrinsics::{self, Intrinsics, extent};
use super::lost::Lost;
use super::{CalibratedCamera, Distortion, unread};
use crate::json::{Blame, Checked};
use crate::text::quoted;
use crate::{Parsed, texture};

/// Of the keys that are Rastrum's own. Other programs that write this format may use `version`.
pub const FORMAT_VERSION: u32 = 1;

pub fn recognises(root: &Value) -> bool {
    root["frames"].as_array().is_some_and(|frames| {
        frames.first().is_none_or(|frame| frame.get("transform_matrix").is_some())
    })
}

pub fn load(root: &Value, path: &Path, lost: &mut Lost) -> Checked<Vec<CalibratedCamera>> {
    let frames = root["frames"].as_array().into_iter().flatten().enumerate();
    frames
        .filter(|&(index, own)| lost.keeps(index, own, &["transform_matrix"]))
        .map(|(index, own)| view(Fields { own, shared: root }, path).at("frames", index))
        .collect()
}

/// As [`CameraFile::applied_transform`](super::CameraFile::applied_transform).
pub fn applied_transform(root: &Value) -> Option<DAffine3> {
    let fields = Fields { own: root, shared: root };
    let turn = intrinsics::affine_of_rows(&fields.numbers(&["applied_transform"]).ok()??).ok()?;
    let scale = fields.number(&["applied_scale"]).ok()?.unwrap_or(1.0);
    Some(DAffine3::from_scale([scale; 3].into()) * turn).filter(|&it| it != DAffine3::IDENTITY)
}

fn view(fields: Fields, path: &Path) -> Parsed<CalibratedCamera> {
    let name = fields.text(&["file_path"]).unwrap_or_default();
    let matrix = fields.numbers(&["transform_matrix"])?.ok_or("it has no \"transform_matrix\"")?;
    let pose = intrinsics::view_from_placement(intrinsics::affine_of_rows(&matrix)?)?;
    let size = size(fields, name, path)?;
    if fields.text(&["camera_model"]) == Some("ORTHOGRAPHIC") {
        let height = fields.number(&["ortho_height"])?.ok_or("it has no \"ortho_height\"")?;
        unread::check(fields, &[], None)?;
        let camera = intrinsics::orthographic(pose, height)?;
        return Ok(CalibratedCamera { name: name.into(), camera, size, distortion: None });
    }
    let distortion = distortion(fields)?;
    // A field of view alone holds at any size.
    let nominal = size.unwrap_or(Size::new(1, 1));
    let centre = |key, side: f64| Ok::<_, String>(fields.number(&[key])?.unwrap_or(side / 2.0));
    let DVec2 { x: width, y: height } = extent(nominal);
    let principal_point = DVec2::new(centre("cx", width)?, centre("cy", height)?);
    let intrinsics =
        Intrinsics { size: nominal, focal: focal(fields, nominal)?, principal_point, distortion };
    Ok(CalibratedCamera { size, ..intrinsics.view(name, pose)? })
}

/// From the file, or else from the picture that it names.
fn size(fields: Fields, name: &str, path: &Path) -> Parsed<Option<Size>> {
    let pair = |keys: [&[&'static str]; 2]| {
        Ok::<_, String>(fields.number(keys[0])?.zip(fields.number(keys[1])?))
    };
    if let Some((width, height)) = pair([&["w", "width"], &["h", "height"]])? {
        return intrinsics::picture_size(width, height).map(Some);
    }
    // An absolute name might lead to another machine.
    let relative = name.replace('\\', "/");
    let picture =
        |ending| texture::size_of_file(&path.with_file_name(format!("./{relative}{ending}")));
    if let Some(size) = ["", ".png", ".jpg"].into_iter().find_map(picture) {
        return Ok(Some(size));
    }
    if fields.find(&["fl_x", "fl_y", "cx", "cy"]).is_some() {
        return Err(format!(
            "its lens is in pixels, but it has no \"w\" and \"h\", and no picture {}",
            quoted(name)
        ));
    }
    Ok(None)
}

fn focal(fields: Fields, size: Size) -> Parsed<DVec2> {
    // A frame's own angle counts for more than the file's focal length.
    let along = |length, angle, side: f64| -> Parsed<Option<f64>> {
        let Some((key, _)) = fields.find(&[length, angle]) else { return Ok(None) };
        match fields.number(&[key])? {
            Some(radians) if key == angle && !(radians > 0.0 && radians < std::f64::consts::PI) => {
                Err(format!("{angle} is {radians}, but must be in radians, between 0 and π"))
            }
            Some(radians) if key == angle => Ok(Some(side / 2.0 / (radians / 2.0).tan())),
            pixels => Ok(pixels),
        }
    };
    let x = along("fl_x", "camera_angle_x", extent(size).x)?;
    let y = along("fl_y", "camera_angle_y", extent(size).y)?;
    let either = x.or(y).ok_or("it has neither \"fl_x\" nor \"camera_angle_x\"")?;
    Ok(DVec2::new(either, y.unwrap_or(either)))
}

fn distortion(fields: Fields) -> Parsed<Option<Distortion>> {
    const KEYS: [&str; 8] = ["k1", "k2", "k3", "k4", "p1", "p2", "k5", "k6"];
    let default =
        if fields.flag(&["latlong", "equirectangular"]) { "EQUIRECTANGULAR" } else { "OPENCV" };
    let model = fields.model(&["camera_model"])?.unwrap_or(default);
    // How many of `KEYS` the model has.
    let count = match model.to_uppercase().as_str() {
        _ if default != "OPENCV" => return Err(super::unsupported_model(default)),
        "OPENCV_FISHEYE"
        | "FISHEYE"
        | "SIMPLE_FISHEYE"
        | "RADIAL_FISHEYE"
        | "SIMPLE_RADIAL_FISHEYE" => 4,
        "FULL_OPENCV" => 8,
        "OPENCV" | "PINHOLE" | "SIMPLE_PINHOLE" | "PERSPECTIVE" | "RADIAL" | "SIMPLE_RADIAL" => {
            if fields.flag(&["is_fisheye", "fisheye"]) {
                4
            } else {
                6
            }
        }
        _ => return Err(super::unsupported_model(model)),
    };
    let listed = fields.numbers(&["distortion_params"])?.unwrap_or_default();
    if listed.iter().skip(count).any(|&value| value != 0.0) {
        return Err(format!(
            "\"distortion_params\" has more than its camera model's {count} values"
        ));
    }
    let mut values: [f64; 8] = padded(&listed);
    for (value, &key) in values.iter_mut().zip(&KEYS[..count]) {
        *value = fields.number(&[key])?.unwrap_or(*value);
    }
    let [k1, k2, k3, k4, p1, p2, k5, k6] = values;
    let radial = [k1, k2, k3, k4];
    let distortion = match count {
        4 => Some(Distortion::Fisheye { radial }),
        6 => Distortion::RadialTangential { radial, rational: [0.0; 3], tangential: [p1, p2] }
            .unless_zero(),
        _ => Distortion::parse_opencv(&[k1, k2, p1, p2, k3, k4, k5, k6])?,
    };
    unread::check(fields, &[&KEYS[..count], &["distortion_params"]].concat(), distortion)?;
    Ok(distortion)
}
