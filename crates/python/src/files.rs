//! Saving images, video and cameras.

use std::path::PathBuf;

use pyo3::prelude::*;
use rastrum::unstable::image::{Readout, Video, VideoFormat, write_atomically};
use rastrum::{CalibratedCamera, DerivedOutput, Error, Image, Output, Pixels, SaveOptions, Size};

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

/// `image` is dense [height, width, channels] of 32 bits, with premultiplied colour. Triangles may
/// have 64.
#[pyfunction]
pub fn save_image(
    py: Python,
    path: PathBuf,
    image: Borrowed,
    output: &str,
    depth_scale: Option<f64>,
) -> PyResult<()> {
    let (size, words): (_, &[u32]) =
        (Size::new(image.shape()[1] as u32, image.shape()[0] as u32), image.elements()?);
    let (channels, mut options) = (image.shape()[2] as u32, SaveOptions::default());
    options.depth_scale = depth_scale;
    work(py, || {
        if let Some(derived) = DerivedOutput::named(output)? {
            let values = Pixels::F32(bytemuck::cast_slice(words).to_vec());
            return rastrum::save_derived(path, &Image::new(size, channels, values)?, &derived);
        }
        let output = output.parse()?;
        rastrum::save(path, &Image::from_words(size, output, words.to_vec())?, output, &options)
    })
}

/// Fails unless a video of `output` could be made for `path`.
#[pyfunction]
pub fn check_video(py: Python, path: PathBuf, output: &str, rate: Option<f64>) -> PyResult<()> {
    let [least, most] = VideoFormat::RATES;
    work(py, || match (VideoFormat::of(&path), rate.filter(|it| !(least..=most).contains(it))) {
        (None, _) => Err(Error::Invalid("a video is a gif, apng, webp or mp4".into())),
        (_, Some(rate)) => {
            Err(Error::Invalid(format!("fps is {rate}, but must be from {least} to {most}")))
        }
        (Some(format), None) => format.check(&path, output.parse()?),
    })
}

/// The content of a video for `path`. `frames` is dense [frames, height, width, 4] of bytes.
#[pyfunction]
pub fn encode_video(py: Python, path: PathBuf, frames: Borrowed, rate: f64) -> PyResult<Vec<u8>> {
    let (shape, bytes) = (frames.shape(), frames.elements::<u8>()?);
    let (count, size) = (shape[0], Size::new(shape[2] as u32, shape[1] as u32));
    work(py, || {
        size.validate()?;
        let mut video = Video::new(&path, size, count, rate)?;
        for frame in bytes.chunks(4 * size.pixel_count()) {
            video.add(&Readout::Srgb8(size, bytemuck::pod_collect_to_vec(frame)))?;
        }
        video.finish()
    })
}

#[pyfunction]
pub fn save_video(py: Python, path: PathBuf, frames: Borrowed, rate: f64) -> PyResult<()> {
    let bytes = encode_video(py, path.clone(), frames, rate)?;
    work(py, || write_atomically(path, bytes))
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
