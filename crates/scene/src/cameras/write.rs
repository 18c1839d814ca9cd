//! Writes views as a transforms.json.

use glam::DMat4;
use rastrum_core::{Error, Projection, Result};
use serde_json::{Map, Value, json};

use super::intrinsics::extent;
use super::transforms::FORMAT_VERSION;
use super::{CalibratedCamera, Distortion};

/// The text of a transforms.json, which [`load_cameras`](super::load_cameras) and nerfstudio read. A
/// lens that all views share is written once, and any other in each frame. The planes are not written.
pub fn transforms_json(cameras: &[CalibratedCamera]) -> Result<String> {
    let lenses = cameras.iter().map(lens).collect::<Result<Vec<_>>>()?;
    // With one coefficient at the top, nerfstudio reads none from the frames.
    let is_shared = lenses.windows(2).all(|pair| pair[0] == pair[1]);
    let mut root = lenses.first().cloned().unwrap_or_default();
    if !is_shared {
        // It reads the model only at the top, and would take any mixture for pinholes. A name that it
        // lacks stops it.
        let is_mixed = lenses.iter().any(|lens| lens["camera_model"] != root["camera_model"]);
        let model = if is_mixed { "MIXED".into() } else { root["camera_model"].clone() };
        root = object(json!({ "camera_model": model }));
    }
    let frame = |(view, lens): (&CalibratedCamera, &Map<String, Value>)| {
        let rows =
            DMat4::from(view.camera.view_from_world.inverse()).transpose().to_cols_array_2d();
        let mut frame = object(json!({ "file_path": view.name, "transform_matrix": rows }));
        if !is_shared {
            frame.extend(lens.clone());
        }
        Value::Object(frame)
    };
    let frames = cameras.iter().zip(&lenses).map(frame).collect();
    root.insert("format_version".into(), FORMAT_VERSION.into());
    root.insert("frames".into(), frames);
    Ok(format!("{:#}\n", Value::Object(root)))
}

fn object(value: Value) -> Map<String, Value> {
    value.as_object().cloned().unwrap_or_default()
}

fn lens(view: &CalibratedCamera) -> Result<Map<String, Value>> {
    view.camera.validate()?;
    view.distortion.map_or(Ok(()), Distortion::validate)?;
    let size =
        view.size.ok_or_else(|| Error::Invalid("a camera needs a size to be written".into()))?;
    let mut lens = object(json!({ "w": size.width, "h": size.height }));
    if let Projection::Orthographic { height } = view.camera.projection {
        lens.extend(object(json!({ "camera_model": "ORTHOGRAPHIC", "ortho_height": height })));
        return Ok(lens);
    }
    let [focal, centre] = view.camera.intrinsics(size).map(|shares| shares * extent(size));
    lens.extend(object(json!({
        "camera_angle_x": 2.0 * (extent(size).x / 2.0 / focal.x).atan(),
        "fl_x": focal.x, "fl_y": focal.y, "cx": centre.x, "cy": centre.y,
    })));
    lens.extend(object(distortion(view.distortion)?));
    Ok(lens)
}

fn distortion(distortion: Option<Distortion>) -> Result<Value> {
    Ok(match distortion {
        None => json!({ "camera_model": "OPENCV", "k1": 0.0, "k2": 0.0, "p1": 0.0, "p2": 0.0 }),
        Some(Distortion::Fisheye { radial: [k1, k2, k3, k4] }) => {
            // Instant NGP knows a fisheye only by its flag.
            json!({ "camera_model": "OPENCV_FISHEYE", "is_fisheye": true, "k1": k1, "k2": k2, "k3": k3, "k4": k4 })
        }
        Some(Distortion::RadialTangential { radial, rational, tangential: [p1, p2] }) => {
            match (radial, rational) {
                ([k1, k2, k3, k4], [0.0, 0.0, 0.0]) => {
                    json!({ "camera_model": "OPENCV", "k1": k1, "k2": k2, "k3": k3, "k4": k4, "p1": p1, "p2": p2 })
                }
                ([k1, k2, k3, 0.0], [k4, k5, k6]) => json!({
                    "camera_model": "FULL_OPENCV",
                    "k1": k1, "k2": k2, "k3": k3, "k4": k4, "k5": k5, "k6": k6, "p1": p1, "p2": p2,
                }),
                _ => {
                    return Err(Error::Invalid(
                        "transforms.json has no lens with both r⁸ and a divisor".into(),
                    ));
                }
            }
        }
    })
}
