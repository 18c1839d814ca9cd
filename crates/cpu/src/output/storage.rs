//! Memory for images, which is refused with an error where there is too little.

use bytemuck::Zeroable;
use rastrum_core::{Error, Result};

/// Returns the number of allocations. The contents are left undefined, for a pass to fill.
pub fn resize<T: Zeroable>(values: &mut Vec<T>, count: usize) -> Result<u32> {
    if values.len() == count {
        return Ok(0);
    }
    *values = Vec::new();
    *values = bytemuck::try_zeroed_vec(count)
        .map_err(|()| Error::OutOfMemory { bytes: (count * size_of::<T>()) as u64 })?;
    Ok(u32::from(count > 0))
}
