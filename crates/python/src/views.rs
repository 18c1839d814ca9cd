//! The arguments of `Renderer.render` as the library's batch.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use rastrum::{Batch, Camera, Distortion, Output, Size, Stream};

use crate::cameras;
use crate::dlpack::Borrowed;
use crate::errors::OrRaise;
use crate::settings::Settings;

/// The caller's `cudaStream_t`, if it gave one, and whether to wait.
pub type Queue = (Option<usize>, bool);

pub fn callers_stream(handle: usize) -> Stream {
    // SAFETY: the caller vouches for it, as with any library that takes a stream.
    unsafe { Stream::from_raw(handle) }
}

pub struct Views(Vec<Camera>, Vec<Option<Distortion>>);

impl Views {
    pub fn new(rows: &[u8], how: &Settings) -> PyResult<Self> {
        let rows = cameras::rows(rows);
        let views = rows.iter().map(|row| row.view(how.settings.size));
        let (cameras, distortions) = views.collect::<Result<_, _>>().or_raise()?;
        Ok(Self(cameras, distortions))
    }

    pub fn batch<'a>(&'a self, how: &'a Settings, (stream, wait): Queue) -> Batch<'a> {
        let mut batch = Batch::new(&self.0, &how.settings);
        (batch.distortions, batch.encoding, batch.wait) = (&self.1, how.encoding, wait);
        batch.stream = stream.map(callers_stream);
        batch
    }

    pub fn shape(&self, how: &Settings, output: Output) -> [usize; 4] {
        let Size { width, height } = how.settings.size;
        [self.0.len(), height as usize, width as usize, output.channels() as usize]
    }

    /// The address of `array`. Fails unless it can take `output`.
    pub fn check(&self, array: &Borrowed, how: &Settings, output: Output) -> PyResult<u64> {
        let noun = format!("out[{:?}]", output.name());
        let (found, shape, data_type) =
            (array.writable(&noun)?, self.shape(how, output), how.data_type(output));
        if found.data_type != data_type {
            let [found, wanted] = [found.data_type, data_type].map(|it| it.name());
            return Err(PyTypeError::new_err(format!("{noun} is {found}, but must be {wanted}")));
        }
        if found.shape != shape {
            let fault = format!("{noun} has the shape {:?}, but must have {shape:?}", found.shape);
            return Err(PyValueError::new_err(fault));
        }
        Ok(found.address)
    }
}
