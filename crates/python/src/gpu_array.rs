//! An output that stays on the GPU.

use std::sync::Arc;

use pyo3::exceptions::{PyBufferError, PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict};
use rastrum::unstable::Consumer;
use rastrum::{GpuMemory, Stream};

use crate::dlpack::{Borrowed, CPU, CUDA, DataType, Loan};
use crate::errors::OrRaise;
use crate::process::Unforked;

/// An output on the GPU. `torch.from_dlpack` and its like take it without a copy.
///
/// It stays as it is through later renders, and after its renderer is gone.
#[pyclass(frozen, module = "rastrum")]
pub struct GpuArray {
    memory: Arc<Unforked<GpuMemory>>,
    data_type: DataType,
    shape: [usize; 4],
    /// The number of its GPU.
    #[pyo3(get)]
    device: usize,
}

impl GpuArray {
    pub fn new(memory: GpuMemory, data_type: DataType, shape: [usize; 4]) -> Self {
        Self { device: memory.ordinal(), memory: Arc::new(Unforked::new(memory)), data_type, shape }
    }

    fn loan(
        &self,
        py: Python,
        memory: Arc<Unforked<GpuMemory>>,
        consumer: Consumer,
    ) -> PyResult<Loan> {
        let (address, device) = (share(py, memory.get()?, consumer)?, [CUDA, self.device as i32]);
        let (Self { data_type, shape, .. }, is_copy) = (self, !Arc::ptr_eq(&memory, &self.memory));
        let owner = Box::new(memory);
        Ok(Loan { address, device, data_type: *data_type, shape: *shape, is_copy, owner })
    }

    fn copy_on_gpu(&self, py: Python, consumer: Consumer) -> PyResult<Loan> {
        let (stream, consumer) = match consumer {
            Consumer::Stream(stream) => (stream, consumer),
            // The consumer cannot know of the copy, and so cannot wait for it.
            Consumer::AnyStream | Consumer::Unordered => (Stream::DEFAULT, Consumer::AnyStream),
        };
        let memory = self.memory.get()?;
        let copy = py.detach(|| memory.copy_on(stream)).or_raise()?;
        self.loan(py, Arc::new(Unforked::new(copy)), consumer)
    }

    fn copy_on_host(&self, py: Python) -> PyResult<Loan> {
        let memory = self.memory.get()?;
        let mut words: Vec<u32> = bytemuck::try_zeroed_vec(memory.words())
            .map_err(|()| PyMemoryError::new_err("the host has no room for a copy of the array"))?;
        py.detach(|| memory.read(bytemuck::cast_slice_mut(&mut words))).or_raise()?;
        let (address, Self { data_type, shape, .. }) = (words.as_mut_ptr() as u64, self);
        let (device, owner) = ([CPU, 0], Box::new(words));
        Ok(Loan { address, device, data_type: *data_type, shape: *shape, is_copy: true, owner })
    }
}

#[pymethods]
impl GpuArray {
    /// `(views, height, width, channels)`.
    #[getter]
    fn shape(&self) -> (usize, usize, usize, usize) {
        self.shape.into()
    }

    /// The type of its numbers, as a NumPy dtype.
    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.import("numpy")?.call_method1("dtype", (self.data_type.name(),))
    }

    /// Copies it to the host.
    fn numpy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let array = py.import("numpy")?.call_method1("empty", (self.shape(), self.dtype(py)?))?;
        let (memory, mut target) = (self.memory.get()?, array.extract::<Borrowed>()?);
        let bytes = target.elements_mut()?;
        py.detach(|| memory.read(bytes)).or_raise()?;
        Ok(array)
    }

    #[pyo3(signature = (dtype=None, copy=None))]
    fn __array__(&self, dtype: Option<Bound<PyAny>>, copy: Option<bool>) -> PyResult<()> {
        let _ = (dtype, copy);
        Err(PyTypeError::new_err("this array is on the GPU: its numpy() copies it to the host"))
    }

    fn __dlpack_device__(&self) -> (i32, usize) {
        (CUDA, self.device)
    }

    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<i64>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, usize)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let loan = match dl_device {
            Some((CPU, _)) if copy == Some(false) => {
                return Err(PyBufferError::new_err("only a copy of a GpuArray can be on the host"));
            }
            Some((CPU, _)) => self.copy_on_host(py)?,
            Some(other) if other != self.__dlpack_device__() => {
                return Err(PyBufferError::new_err(format!(
                    "this array is on GPU {}, and goes nowhere else but to the host",
                    self.device
                )));
            }
            _ if copy == Some(true) => self.copy_on_gpu(py, consumer(stream)?)?,
            _ => self.loan(py, self.memory.clone(), consumer(stream)?)?,
        };
        loan.into_capsule(py, max_version.is_some_and(|(major, _)| major >= 1))
    }

    /// The CUDA Array Interface, version 3. It names no stream, as not every consumer heeds one.
    #[getter]
    fn __cuda_array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let address = share(py, self.memory.get()?, Consumer::AnyStream)?;
        let interface = PyDict::new(py);
        interface.set_item("shape", self.shape())?;
        interface.set_item("typestr", self.data_type.type_string())?;
        interface.set_item("data", (address, false))?;
        interface.set_item("strides", py.None())?;
        interface.set_item("stream", py.None())?;
        interface.set_item("version", 3)?;
        Ok(interface)
    }

    fn __repr__(&self) -> String {
        let (shape, name) = (self.shape(), self.data_type.name());
        format!("GpuArray(shape={shape:?}, dtype={name}, device={})", self.device)
    }
}

/// Only a consumer that names no stream may have to be waited for.
fn share(py: Python, memory: &GpuMemory, consumer: Consumer) -> PyResult<u64> {
    match consumer {
        Consumer::AnyStream => py.detach(|| memory.share(consumer)),
        Consumer::Stream(_) | Consumer::Unordered => memory.share(consumer),
    }
    .or_raise()
}

/// What `stream` means to `__dlpack__`.
fn consumer(stream: Option<i64>) -> PyResult<Consumer> {
    match stream.unwrap_or(1) {
        -1 => Ok(Consumer::Unordered),
        // SAFETY: the protocol has the caller vouch for it.
        handle @ 0.. => Ok(Consumer::Stream(unsafe { Stream::from_raw(handle as usize) })),
        other => Err(PyValueError::new_err(format!("{other} is not a CUDA stream"))),
    }
}
