//! A stream that belongs to the caller.

/// A CUDA stream of the device's primary context, which PyTorch, JAX and CuPy use too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream(usize);

impl Stream {
    /// CUDA's legacy default stream.
    pub const DEFAULT: Self = Self(1);

    /// The stream with this `cudaStream_t`. Both 0 and 1 are the default stream.
    ///
    /// # Safety
    /// It must be a stream of the GPU that it is used with, and be alive during each such call.
    pub unsafe fn from_raw(handle: usize) -> Self {
        Self(handle.max(1))
    }

    /// Its `cudaStream_t`, which is never 0.
    pub fn as_raw(self) -> usize {
        self.0
    }
}
