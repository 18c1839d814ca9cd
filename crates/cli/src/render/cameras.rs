//! `--save-cameras`: the views of a render as a transforms.json.

use std::path::{Path, absolute};

use rastrum::unstable::image::write_atomically;
use rastrum::{CalibratedCamera, Result};

use super::Save;
use crate::options::Shot;

/// Each frame names its file of `pictures`, from the folder of `path` if it lies within that.
pub fn save(path: &Path, shot: &Shot, pictures: &Save) -> Result<()> {
    let whole = |path: &Path| absolute(path).unwrap_or_else(|_| path.into());
    let folder = whole(path).with_file_name("");
    let frame = |(view, &camera)| {
        let (picture, (size, distortion)) = (whole(&pictures.path(view)), shot.optics_of(view));
        let name = picture.strip_prefix(&folder).unwrap_or(&picture).to_string_lossy();
        let mut frame = CalibratedCamera::new(name, camera, size);
        frame.distortion = distortion;
        frame
    };
    let frames: Vec<_> = shot.cameras.iter().enumerate().map(frame).collect();
    write_atomically(path, rastrum::transforms_json(&frames)?)
}
