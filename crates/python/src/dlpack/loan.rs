//! Our memory, lent to another library in a capsule.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::{DataType, IS_COPIED, Tensor, UNVERSIONED, Unversioned, VERSION, VERSIONED, Versioned};

/// A dense array, to be lent.
pub struct Loan {
    pub address: u64,
    /// The kind of device, and its number.
    pub device: [i32; 2],
    pub data_type: DataType,
    pub shape: [usize; 4],
    /// Whether it was made for this borrower alone.
    pub is_copy: bool,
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
            let (deleter, flags) =
                (Some(delete::<Versioned> as _), IS_COPIED * u64::from(self.is_copy));
            let header = |tensor| Versioned { version: VERSION, context, deleter, flags, tensor };
            self.capsule(py, VERSIONED, header)
        } else {
            let deleter = Some(delete::<Unversioned> as _);
            self.capsule(py, UNVERSIONED, |tensor| Unversioned { tensor, context, deleter })
        }
    }

    fn capsule<'py, Header>(
        self,
        py: Python<'py>,
        name: &'static CStr,
        header: impl FnOnce(Tensor) -> Header,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let lengths = self.shape.map(|length| length as i64);
        let numbers = Vec::from_iter(lengths.into_iter().chain(super::dense_strides(&self.shape)));
        let header = header(Tensor {
            data: self.address as *mut c_void,
            device: self.device,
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
