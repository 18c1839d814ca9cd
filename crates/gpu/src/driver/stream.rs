//! Launches on a stream, which may be another library's, with no graph and no wait.

use cudarc::driver::sys::{self, CUstream, CUstreamCaptureMode};
use rastrum_core::Result;

use super::graph::{Recorder, launch};
use super::{Gpu, State};
use crate::Launch;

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

    pub(super) fn handle(self) -> CUstream {
        self.0 as CUstream
    }
}

impl Gpu {
    /// Has `launches` run on `stream`, which may be recording a graph. The thread's current GPU
    /// stays as it is.
    pub fn queue_on(&self, stream: Stream, launches: &[Launch]) -> Result<()> {
        let _restore = CurrentContext::save();
        self.launch_each(&mut *self.lock()?, stream.handle(), launches)
    }

    pub(super) fn launch_each(
        &self,
        State { modules, .. }: &mut State,
        stream: CUstream,
        launches: &[Launch],
    ) -> Result<()> {
        if launches.iter().any(|each| modules.find(each.kernel, &each.edits).is_none()) {
            let _relaxed = RelaxedCapture::begin();
            modules.load(launches.iter().map(|each| (each.kernel, &each.edits)))?;
        }
        let recorder = Recorder { stream, modules, can_overlap: self.can_overlap };
        launches.iter().enumerate().try_for_each(|(index, each)| launch(&recorder, each, index > 0))
    }
}

/// While this lives, the thread may allocate and free without spoiling a graph that another library
/// is recording.
pub struct RelaxedCapture(CUstreamCaptureMode);

impl RelaxedCapture {
    /// A GPU must have been opened.
    pub fn begin() -> Self {
        let mut mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the pointer is valid.
        unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut mode) };
        Self(mode)
    }
}

impl Drop for RelaxedCapture {
    fn drop(&mut self) {
        // SAFETY: the pointer is valid.
        unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut self.0) };
    }
}

/// Gives a thread its context back when this is dropped. Memory is let go of on other libraries'
/// threads, whose current GPU must not change under them.
pub(super) struct CurrentContext(sys::CUcontext);

impl CurrentContext {
    pub fn save() -> Self {
        let mut context = std::ptr::null_mut();
        // SAFETY: the pointer is valid.
        unsafe { sys::cuCtxGetCurrent(&mut context) };
        Self(context)
    }
}

impl Drop for CurrentContext {
    fn drop(&mut self) {
        // SAFETY: it was current on this thread a moment ago, or is null.
        unsafe { sys::cuCtxSetCurrent(self.0) };
    }
}
