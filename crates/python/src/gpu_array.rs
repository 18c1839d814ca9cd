//! An output that stays on the GPU.

use std::sync::Arc;

use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use rastrum::unstable::GpuMemory;

use crate::dlpack::{Borrowed, CUDA, DataType, Loan};
use crate::process::{Unforked, work};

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
        work(py, || memory.read(bytes))?;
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

    /// The render was waited for, so no stream has to wait for anything.
    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<i64>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, usize)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        if copy == Some(true) || dl_device.is_some_and(|to| to != self.__dlpack_device__()) {
            return Err(PyBufferError::new_err("a GpuArray is lent only as it is, on its own GPU"));
        }
        let memory = self.memory.get()?;
        if !matches!(stream, None | Some(0 | 1)) {
            memory.share_with_other_stream();
        }
        let Self { data_type, shape, device: gpu, .. } = *self;
        let (address, owner) = (memory.address(), Box::new(self.memory.clone()));
        Loan { address, gpu, data_type, shape, owner }
            .into_capsule(py, max_version.is_some_and(|(major, _)| major >= 1))
    }

    fn __repr__(&self) -> String {
        let (shape, name) = (self.shape(), self.data_type.name());
        format!("GpuArray(shape={shape:?}, dtype={name}, device={})", self.device)
    }
}
