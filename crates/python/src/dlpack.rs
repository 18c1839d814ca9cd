//! DLPack 1.0, by which array libraries lend each other memory. The structs are `dlpack.h`'s.

mod borrowed;
mod loan;

use std::ffi::{CStr, c_void};

pub use borrowed::Borrowed;
pub use loan::Loan;

pub const CPU: i32 = 1;
pub const CUDA: i32 = 2;
const PINNED: i32 = 3;

const VERSION: [u32; 2] = [1, 0];
const READ_ONLY: u64 = 1;
const IS_COPIED: u64 = 2;

#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct DataType {
    code: u8,
    bits: u8,
    lanes: u16,
}

impl DataType {
    pub const U8: Self = Self { code: 1, bits: 8, lanes: 1 };
    const BOOL: Self = Self { code: 6, ..Self::U8 };
    pub const U32: Self = Self { bits: 32, ..Self::U8 };
    pub const I32: Self = Self { code: 0, ..Self::U32 };
    pub const U64: Self = Self { bits: 64, ..Self::U8 };
    pub const I64: Self = Self { bits: 64, ..Self::I32 };
    pub const F32: Self = Self { code: 2, bits: 32, lanes: 1 };
    pub const F64: Self = Self { bits: 64, ..Self::F32 };

    pub fn bytes(self) -> usize {
        usize::from(self.bits / 8)
    }

    /// Its `typestr` in the array interfaces, if it is an integer or a float.
    pub fn type_string(self) -> String {
        let order = if self.bytes() == 1 { '|' } else { '<' };
        format!("{order}{}{}", ['i', 'u', 'f'][usize::from(self.code)], self.bytes())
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
    deleter: Option<unsafe extern "C" fn(*mut c_void)>,
}

#[repr(C)]
struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut c_void)>,
    flags: u64,
    tensor: Tensor,
}

const UNVERSIONED: &CStr = c"dltensor";
const VERSIONED: &CStr = c"dltensor_versioned";

fn dense_strides(shape: &[usize]) -> impl Iterator<Item = i64> {
    (1..=shape.len()).map(|after| shape[after..].iter().product::<usize>() as i64)
}
