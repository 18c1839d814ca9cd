//! DLPack 1.0, by which array libraries lend each other memory. The structs are `dlpack.h`'s.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

use bytemuck::Pod;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use rastrum::unstable::DeviceArray;

pub const CPU: i32 = 1;
pub const CUDA: i32 = 2;

#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct DataType {
    code: u8,
    bits: u8,
    lanes: u16,
}

impl DataType {
    pub const U8: Self = Self { code: 1, bits: 8, lanes: 1 };
    pub const U32: Self = Self { bits: 32, ..Self::U8 };
    pub const F32: Self = Self { code: 2, bits: 32, lanes: 1 };
    pub const F64: Self = Self { bits: 64, ..Self::F32 };

    pub fn bytes(self) -> usize {
        usize::from(self.bits / 8)
    }

    /// NumPy's name for it.
    pub fn name(self) -> String {
        let kinds = ["int", "uint", "float", "handle", "bfloat", "complex", "bool"];
        format!("{}{}", kinds.get(usize::from(self.code)).unwrap_or(&"type of size "), self.bits)
    }
}

#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device: [i32; 2],
    rank: i32,
    data_type: DataType,
    shape: *const i64,
    /// In numbers. Null means row-major with no gaps.
    strides: *const i64,
    byte_offset: u64,
}

#[repr(C)]
struct Unversioned {
    tensor: Tensor,
    context: *mut c_void,
    deleter: unsafe extern "C" fn(*mut c_void),
}

#[repr(C)]
struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: unsafe extern "C" fn(*mut c_void),
    flags: u64,
    tensor: Tensor,
}

const UNVERSIONED: &CStr = c"dltensor";
const VERSIONED: &CStr = c"dltensor_versioned";

/// An array of another library. Its capsule is left unconsumed, so dropping that gives it back.
pub struct Borrowed {
    _capsule: Py<PyCapsule>,
    address: usize,
    device: [i32; 2],
    data_type: DataType,
    shape: Vec<usize>,
    strides: Vec<i64>,
}

impl<'py> FromPyObject<'_, 'py> for Borrowed {
    type Error = PyErr;

    /// A CUDA array is ready once the default stream, whose number is 1, has done its work.
    fn extract(array: pyo3::Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (device, _): (i32, i32) = array.call_method0("__dlpack_device__")?.extract()?;
        let keywords = pyo3::types::PyDict::new(array.py());
        keywords.set_item("stream", (device == CUDA).then_some(1))?;
        let capsule: Bound<PyCapsule> =
            array.call_method("__dlpack__", (), Some(&keywords))?.cast_into()?;
        // SAFETY: a capsule of this name holds such a struct, whose arrays have `rank` elements.
        let (tensor, shape, strides) = unsafe {
            let tensor = capsule.pointer_checked(Some(UNVERSIONED))?.cast::<Tensor>().as_ref();
            let numbers =
                |start: *const i64| (0..tensor.rank as usize).map(|at| *start.add(at)).collect();
            let shape: Vec<i64> = numbers(tensor.shape);
            let given = (!tensor.strides.is_null()).then(|| numbers(tensor.strides));
            (tensor, shape, given)
        };
        Ok(Self {
            address: tensor.data as usize + tensor.byte_offset as usize,
            device: tensor.device,
            data_type: tensor.data_type,
            strides: strides.unwrap_or_else(|| dense_strides(&shape)),
            shape: shape.into_iter().map(|length| length as usize).collect(),
            _capsule: capsule.unbind(),
        })
    }
}

impl Borrowed {
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of its GPU, if it is on one.
    pub fn gpu(&self) -> Option<usize> {
        (self.device[0] == CUDA).then_some(self.device[1] as usize)
    }

    /// The elements of a dense array on the host.
    pub fn elements<T: Pod>(&self) -> PyResult<&[T]> {
        // SAFETY: the capsule keeps the memory alive, and the package passes only arrays that are
        // its own, which no other thread has.
        self.host_memory().map(|memory| unsafe { memory.as_ref() })
    }

    pub fn elements_mut<T: Pod>(&mut self) -> PyResult<&mut [T]> {
        // SAFETY: likewise.
        self.host_memory().map(|mut memory| unsafe { memory.as_mut() })
    }

    fn host_memory<T>(&self) -> PyResult<NonNull<[T]>> {
        let bytes = self.shape.iter().product::<usize>() * self.data_type.bytes();
        let dense = dense_strides(&Vec::from_iter(self.shape.iter().map(|&length| length as i64)));
        let is_dense =
            (0..dense.len()).all(|at| self.shape[at] == 1 || self.strides[at] == dense[at]);
        let start = match NonNull::new(self.address as *mut T) {
            _ if bytes == 0 => NonNull::dangling(),
            Some(start) if self.device[0] == CPU && is_dense && start.is_aligned() => start,
            _ => return Err(PyValueError::new_err("an array is not dense, or not on the host")),
        };
        Ok(NonNull::slice_from_raw_parts(start, bytes / size_of::<T>()))
    }

    /// An array of vectors or matrices on a GPU. It must not outlive this.
    pub fn on_gpu(&self, noun: &str) -> PyResult<DeviceArray> {
        if ![DataType::F32, DataType::F64].contains(&self.data_type) {
            let name = self.data_type.name();
            let fault = format!("{noun} on a GPU must be float32 or float64, not {name}");
            return Err(PyTypeError::new_err(fault));
        }
        if !self.address.is_multiple_of(self.data_type.bytes()) {
            return Err(PyValueError::new_err(format!("the {noun} are not aligned")));
        }
        let shape = [0, 1, 2].map(|axis| self.shape.get(axis).copied().unwrap_or(1));
        let strides = [0, 1, 2].map(|axis| self.strides.get(axis).copied().unwrap_or(0));
        let is_f64 = self.data_type == DataType::F64;
        // SAFETY: the lender vouches for the layout, and the capsule keeps the memory alive.
        Ok(unsafe { DeviceArray::new(self.address as u64, shape, strides, is_f64) })
    }
}

fn dense_strides(shape: &[i64]) -> Vec<i64> {
    (1..=shape.len()).map(|after| shape[after..].iter().product()).collect()
}

/// A dense array on a GPU, to be lent.
pub struct Loan {
    pub address: u64,
    pub gpu: usize,
    pub data_type: DataType,
    pub shape: [usize; 4],
    /// Dropped, on any thread, when the borrower is done.
    pub owner: Box<dyn Send>,
}

/// What a capsule points to. The header comes first, as its address is what the deleter is given.
#[repr(C)]
struct Lent<Header> {
    header: Header,
    _shape_and_strides: Vec<i64>,
    _owner: Box<dyn Send>,
}

impl Loan {
    pub fn into_capsule(self, py: Python, versioned: bool) -> PyResult<Bound<PyCapsule>> {
        let context = std::ptr::null_mut();
        if versioned {
            let deleter = delete::<Versioned>;
            let header = |tensor| Versioned { version: [1, 0], context, deleter, flags: 0, tensor };
            self.capsule(py, VERSIONED, header)
        } else {
            let deleter = delete::<Unversioned>;
            self.capsule(py, UNVERSIONED, |tensor| Unversioned { tensor, context, deleter })
        }
    }

    fn capsule<'py, Header>(
        self,
        py: Python<'py>,
        name: &'static CStr,
        header: impl FnOnce(Tensor) -> Header,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let shape = self.shape.map(|length| length as i64);
        let numbers = [shape.to_vec(), dense_strides(&shape)].concat();
        let header = header(Tensor {
            data: self.address as *mut c_void,
            device: [CUDA, self.gpu as i32],
            rank: 4,
            data_type: self.data_type,
            shape: numbers.as_ptr(),
            strides: numbers[4..].as_ptr(),
            byte_offset: 0,
        });
        let lent = Box::new(Lent { header, _shape_and_strides: numbers, _owner: self.owner });
        let (pointer, destroy) = (NonNull::from(Box::leak(lent)).cast(), destroy::<Header>);
        // SAFETY: the pointer is valid until the deleter or `destroy` frees it.
        unsafe { PyCapsule::new_with_pointer_and_destructor(py, pointer, name, Some(destroy)) }
    }
}

unsafe extern "C" fn delete<Header>(lent: *mut c_void) {
    // SAFETY: this is the box that `capsule` leaked, and it is given back once.
    drop(unsafe { Box::from_raw(lent.cast::<Lent<Header>>()) });
}

/// A borrower renames the capsule, and calls the deleter itself.
unsafe extern "C" fn destroy<Header>(capsule: *mut pyo3::ffi::PyObject) {
    for name in [UNVERSIONED, VERSIONED] {
        // SAFETY: Python passes a live capsule, and neither call sets an exception.
        unsafe {
            if pyo3::ffi::PyCapsule_IsValid(capsule, name.as_ptr()) == 1 {
                delete::<Header>(pyo3::ffi::PyCapsule_GetPointer(capsule, name.as_ptr()));
            }
        }
    }
}
