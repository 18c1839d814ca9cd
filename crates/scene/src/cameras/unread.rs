//! Refuses a lens that a file describes in keys that its reader does not apply. Passing over them
//! would draw a pinhole's picture in its place.

use serde_json::Value;

use super::fields::Fields;
use super::{Distortion, unsupported_model};
use crate::Parsed;
use crate::text::{number, quoted};

/// Keys are compared in lower case and without punctuation. These hold one coefficient.
const COEFFICIENTS: [&str; 28] = [
    "k1", "k2", "k3", "k4", "k5", "k6", "p1", "p2", "p3", "p4", "s1", "s2", "s3", "s4", "sx1",
    "sy1", "sx2", "sy2", "taux", "tauy", "b1", "b2", "xi", "skew", "skx", "sky", "alphac", "omega",
];
/// These hold coefficients if they are lists. `dist` alone may be a distance.
const LISTS: [&str; 7] = ["d", "dist", "kc", "coeffs", "coefficients", "radial", "tangential"];
/// A key with one of these in it holds coefficients, unless it also has one of `REMARKS`.
const STEMS: [&str; 6] = ["distortion", "distcoef", "distparam", "ftheta", "fisheyepoly", "kappa"];
const REMARKS: [&str; 8] = ["undistort", "std", "sigma", "err", "loss", "model", "type", "flag"];
/// Parts of the names of projections that are neither a pinhole's nor an equidistant fisheye's.
const OTHER_PROJECTIONS: [&str; 9] = [
    "equirect",
    "latlong",
    "spher",
    "panoram",
    "omni",
    "cylind",
    "equisolid",
    "ftheta",
    "stereogr",
];

/// `applied` are the keys that went into `distortion`.
pub fn check(fields: Fields, applied: &[&str], distortion: Option<Distortion>) -> Parsed<()> {
    let is_fisheye = matches!(distortion, Some(Distortion::Fisheye { .. }));
    for (key, value) in fields.entries().filter(|(key, _)| !applied.contains(key)) {
        let name = key.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        // Instant NGP changes to its f-theta lens at the mere presence of this key.
        if name == "fthetap0" || holds_coefficients(&name, value) && is_not_zero(value) {
            return Err(format!(
                "its lens has {}, which is not supported under that name or with this camera model",
                quoted(key)
            ));
        }
        let names_model =
            ["model", "type", "projection", "lens"].iter().any(|it| name.ends_with(it));
        if let Some(model) = value.as_str().filter(|model| names_model && !model.contains('.')) {
            let says = |part: &&str| model.to_lowercase().contains(part);
            // A key that is only "model" or "type" may name the object in the picture.
            let is_about_lens =
                ["cam", "lens", "dist", "proj", "pano"].iter().any(|part| name.contains(part));
            if is_about_lens && OTHER_PROJECTIONS.iter().any(says) {
                return Err(unsupported_model(model));
            }
            if is_about_lens && !is_fisheye && ["fisheye", "equidist"].iter().any(says) {
                let (key, model) = (quoted(key), quoted(model));
                return Err(format!(
                    "{key} is {model}, but a fisheye is named by a \"camera_model\" of \"OPENCV_FISHEYE\""
                ));
            }
        }
    }
    Ok(())
}

fn holds_coefficients(name: &str, value: &Value) -> bool {
    let is_list = match value {
        Value::String(words) => words.split_whitespace().nth(1).is_some(),
        other => other.is_array() || other.is_object(),
    };
    let has = |part: &&str| name.contains(part);
    // In a stereo calibration, K1 and P1 are matrices.
    COEFFICIENTS.contains(&name) && !is_list
        || LISTS.contains(&name) && is_list
        || STEMS.iter().any(has) && !REMARKS.iter().any(has)
}

/// The parsers bound the depth of `value`.
fn is_not_zero(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(words) => (words.split_whitespace())
            .any(|word| number(word.as_bytes()).is_some_and(|value| value != 0.0)),
        Value::Array(items) => items.iter().any(is_not_zero),
        Value::Object(matrix) if matrix.contains_key("data") => is_not_zero(&matrix["data"]),
        Value::Object(object) => object.values().any(is_not_zero),
        _ => false,
    }
}
