//! The arguments of `Renderer.render` as the library's batch.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use rastrum::{Batch, Camera, Distortion, Output, Size, Stream};

use crate::cameras;
use crate::derived::Derived;
use crate::dlpack::{Borrowed, DataType};
use crate::errors::OrRaise;
use crate::settings::Settings;

/// The caller's `cudaStream_t`, if it gave one, and whether to wait.
pub type Queue = (Option<usize>, bool);

pub fn callers_stream(handle: usize) -> Stream {
    // SAFETY: the caller vouches for it, as with any library that takes a stream.
    unsafe { Stream::from_raw(handle) }
}

pub struct Views {
    pub cameras: Vec<Camera>,
    pub distortions: Vec<Option<Distortion>>,
}

/// The array of one output.
pub struct Layout {
    name: String,
    pub data_type: DataType,
    pub shape: [usize; 4],
}

impl Views {
    pub fn new(rows: &[u8], how: &Settings) -> PyResult<Self> {
        let rows = cameras::rows(rows);
        let views = rows.iter().map(|row| row.view(how.settings.size));
        let (cameras, distortions) = views.collect::<Result<_, _>>().or_raise()?;
        Ok(Self { cameras, distortions })
    }

    pub fn batch<'a>(&'a self, how: &'a Settings, (stream, wait): Queue) -> Batch<'a> {
        let mut batch = Batch::new(&self.cameras, &how.settings);
        (batch.distortions, batch.encoding, batch.wait) = (&self.distortions, how.encoding, wait);
        (batch.stream, batch.wide_ids) = (stream.map(callers_stream), how.wide_ids);
        batch
    }

    /// Those of the settings' outputs, and then of the derived ones.
    pub fn layouts(&self, how: &Settings, derived: &Derived) -> Vec<Layout> {
        let Size { width, height } = how.settings.size;
        let layout = |name, data_type, channels: u32| {
            let shape = [self.cameras.len(), height as usize, width as usize, channels as usize];
            Layout { name, data_type, shape }
        };
        let drawn = |&it: &Output| layout(it.to_string(), how.data_type(it), it.channels());
        let more = derived.outputs.iter().zip(&derived.channels);
        let more = more.map(|(it, &channels)| layout(it.to_string(), DataType::F32, channels));
        how.settings.outputs.iter().map(drawn).chain(more).collect()
    }
}

impl Layout {
    pub fn words(&self) -> usize {
        self.shape.iter().product::<usize>() * self.data_type.bytes() / 4
    }

    /// The address of `array`. Fails unless it has this layout.
    pub fn check(&self, array: &Borrowed) -> PyResult<u64> {
        let noun = format!("out[{:?}]", self.name);
        let (found, shape, data_type) = (array.writable(&noun)?, self.shape, self.data_type);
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
