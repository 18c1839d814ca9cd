//! Another library's array, read or written where it is.

use std::ptr::NonNull;

use bytemuck::Pod;
use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyCapsule;
use rastrum::{DeviceArray, NumberType, Stream};

use super::{
    CPU, CUDA, DataType, IS_COPIED, PINNED, READ_ONLY, Tensor, UNVERSIONED, VERSION, VERSIONED,
    Versioned, dense_strides,
};

/// An array of another library. Its capsule is left unconsumed, so dropping that gives it back.
pub struct Borrowed {
    _capsule: Py<PyCapsule>,
    address: usize,
    device: [i32; 2],
    data_type: DataType,
    shape: Vec<usize>,
    strides: Vec<i64>,
    is_read_only: bool,
}

/// Dense memory that its owner lets us overwrite. It is valid while its [`Borrowed`] lives.
pub struct Writable<'a> {
    pub address: u64,
    /// The number of its GPU, unless it is on the host.
    pub gpu: Option<usize>,
    pub data_type: DataType,
    pub shape: &'a [usize],
}

impl<'py> FromPyObject<'_, 'py> for Borrowed {
    type Error = PyErr;

    fn extract(array: pyo3::Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Self::on_stream(&array, Stream::DEFAULT)
    }
}

impl Borrowed {
    /// An array on a GPU is ready for what is queued on `stream` from now on.
    pub fn on_stream(array: &Bound<PyAny>, stream: Stream) -> PyResult<Self> {
        static EXPORT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let export = EXPORT.import(array.py(), "rastrum._devices", "export")?;
        let (capsule, is_immutable): (Bound<PyCapsule>, bool) =
            export.call1((array, stream.as_raw()))?.extract()?;
        // SAFETY: a capsule of either name holds such a struct, whose arrays have `rank` elements.
        let (tensor, flags, shape, strides) = unsafe {
            let (tensor, flags) = if capsule.is_valid_checked(Some(VERSIONED)) {
                let start = capsule.pointer_checked(Some(VERSIONED))?;
                // Only the version is sure to stand where it does.
                let major = start.cast::<u32>().read();
                if major != VERSION[0] {
                    let fault = format!("an array speaks DLPack {major}, and only 1 is known");
                    return Err(PyBufferError::new_err(fault));
                }
                let header = start.cast::<Versioned>().as_ref();
                (&header.tensor, header.flags)
            } else {
                (capsule.pointer_checked(Some(UNVERSIONED))?.cast::<Tensor>().as_ref(), 0)
            };
            let numbers =
                |start: *const i64| (0..tensor.rank as usize).map(move |at| *start.add(at));
            let shape = Vec::from_iter(numbers(tensor.shape).map(|length| length as usize));
            let given = (!tensor.strides.is_null()).then(|| numbers(tensor.strides).collect());
            (tensor, flags, shape, given)
        };
        Ok(Self {
            address: tensor.data as usize + tensor.byte_offset as usize,
            device: tensor.device,
            data_type: tensor.data_type,
            strides: strides.unwrap_or_else(|| dense_strides(&shape).collect()),
            shape,
            is_read_only: is_immutable || flags & (READ_ONLY | IS_COPIED) != 0,
            _capsule: capsule.unbind(),
        })
    }

    /// The array as a place for results. `noun` names it in errors.
    pub fn writable(&self, noun: &str) -> PyResult<Writable<'_>> {
        let fault = match () {
            _ if self.is_read_only => "is read-only",
            _ if !self.is_dense() => "is not contiguous",
            _ if !self.address.is_multiple_of(self.data_type.bytes().max(1)) => "is not aligned",
            _ if !self.is_on_host() && self.gpu().is_none() => "is on neither the host nor a GPU",
            _ => {
                let (address, gpu, data_type) = (self.address as u64, self.gpu(), self.data_type);
                return Ok(Writable { address, gpu, data_type, shape: &self.shape });
            }
        };
        Err(PyValueError::new_err(format!("{noun} {fault}")))
    }

    fn is_dense(&self) -> bool {
        let mut axes = self.shape.iter().zip(&self.strides).zip(dense_strides(&self.shape));
        axes.all(|((&length, &stride), dense)| length == 1 || stride == dense)
    }

    fn is_on_host(&self) -> bool {
        [CPU, PINNED].contains(&self.device[0])
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Whether it holds signed integers.
    pub fn is_signed(&self) -> bool {
        self.data_type.code == DataType::I32.code
    }

    /// The number of its GPU, if it is on one.
    pub fn gpu(&self) -> Option<usize> {
        (self.device[0] == CUDA).then_some(self.device[1] as usize)
    }

    /// The elements of a dense array on the host.
    pub fn elements<T: Pod>(&self) -> PyResult<&[T]> {
        let is_readable = self.is_on_host() && self.is_dense();
        let memory = host_memory(is_readable, self.address as u64, self.data_type, &self.shape)?;
        // SAFETY: the capsule keeps the memory alive, and as with any call on arrays, the user's
        // other threads must leave it alone meanwhile. Indices are checked once they are copied.
        Ok(unsafe { memory.as_ref() })
    }

    pub fn elements_mut<T: Pod>(&mut self) -> PyResult<&mut [T]> {
        let Writable { address, gpu, data_type, shape } = self.writable("an array")?;
        // SAFETY: likewise.
        Ok(unsafe { host_memory(gpu.is_none(), address, data_type, shape)?.as_mut() })
    }

    /// An array of vectors or matrices on a GPU. It must not outlive this.
    pub fn on_gpu(&self, noun: &str) -> PyResult<DeviceArray> {
        let types = [(DataType::F32, NumberType::F32), (DataType::F64, NumberType::F64)];
        self.on_gpu_as(noun, &types, "float32 or float64")
    }

    /// The same for vectors of indices.
    pub fn indices_on_gpu(&self, noun: &str) -> PyResult<DeviceArray> {
        let types = [
            (DataType::I32, NumberType::I32),
            (DataType::U32, NumberType::U32),
            (DataType::I64, NumberType::I64),
        ];
        self.on_gpu_as(noun, &types, "int32, uint32 or int64")
    }

    /// The same for flags.
    pub fn flags_on_gpu(&self, noun: &str) -> PyResult<DeviceArray> {
        let types = [
            (DataType::BOOL, NumberType::U8),
            (DataType::U8, NumberType::U8),
            (DataType::I32, NumberType::I32),
            (DataType::I64, NumberType::I64),
        ];
        self.on_gpu_as(noun, &types, "bool, uint8, int32 or int64")
    }

    fn on_gpu_as(
        &self,
        noun: &str,
        types: &[(DataType, NumberType)],
        names: &str,
    ) -> PyResult<DeviceArray> {
        let Some(&(_, number_type)) = types.iter().find(|each| each.0 == self.data_type) else {
            let fault = format!("{noun} on a GPU must be {names}, not {}", self.data_type.name());
            return Err(PyTypeError::new_err(fault));
        };
        if !self.address.is_multiple_of(self.data_type.bytes()) {
            return Err(PyValueError::new_err(format!("the {noun} are not aligned")));
        }
        let shape = [0, 1, 2].map(|axis| self.shape.get(axis).copied().unwrap_or(1));
        let strides = [0, 1, 2].map(|axis| self.strides.get(axis).copied().unwrap_or(0));
        // SAFETY: the lender vouches for the layout, and the capsule keeps the memory alive.
        Ok(unsafe { DeviceArray::new(self.address as u64, shape, strides, number_type) })
    }
}

fn host_memory<T>(
    is_dense_on_host: bool,
    address: u64,
    data_type: DataType,
    shape: &[usize],
) -> PyResult<NonNull<[T]>> {
    let bytes = shape.iter().product::<usize>() * data_type.bytes();
    let start = match NonNull::new(address as *mut T) {
        _ if bytes == 0 => NonNull::dangling(),
        Some(start) if is_dense_on_host && start.is_aligned() => start,
        _ => return Err(PyValueError::new_err("an array is not dense, or not on the host")),
    };
    Ok(NonNull::slice_from_raw_parts(start, bytes / size_of::<T>()))
}
