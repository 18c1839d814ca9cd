//! Saving images and cameras.

use std::path::PathBuf;

use pyo3::prelude::*;
use rastrum::unstable::image::write_atomically;
use rastrum::{CalibratedCamera, Image, Output, SaveOptions, Size};

use crate::cameras;
use crate::dlpack::Borrowed;
use crate::errors::OrRaise;
use crate::process::work;

/// The channels of an output, and whether it is colour and whether it is integers.
#[pyfunction]
pub fn describe_output(name: &str) -> PyResult<(u32, bool, bool)> {
    let output: Output = name.parse().or_raise()?;
    Ok((output.channels(), output.is_color(), output.is_integer()))
}

/// `image` is dense [height, width, channels] of 32 bits, with premultiplied colour.
#[pyfunction]
pub fn save_image(
    py: Python,
    path: PathBuf,
    image: Borrowed,
    output: &str,
    depth_scale: Option<f64>,
) -> PyResult<()> {
    let (size, words) =
        (Size::new(image.shape()[1] as u32, image.shape()[0] as u32), image.elements()?);
    let mut options = SaveOptions::default();
    options.depth_scale = depth_scale;
    work(py, || {
        let output = output.parse()?;
        rastrum::save(path, &Image::from_words(size, output, words.to_vec())?, output, &options)
    })
}

#[pyfunction]
pub fn save_cameras(py: Python, path: PathBuf, cameras: &[u8], names: Vec<String>) -> PyResult<()> {
    let view = |(row, name): (&cameras::Row, String)| {
        let (camera, distortion) = row.view(row.size())?;
        let mut view = CalibratedCamera::new(name, camera, row.size());
        view.distortion = distortion;
        Ok(view)
    };
    work(py, || {
        let views = cameras::rows(cameras)
            .iter()
            .zip(names)
            .map(view)
            .collect::<rastrum::Result<Vec<_>>>()?;
        write_atomically(path, rastrum::transforms_json(&views)?)
    })
}
