//! Calls to CUDA on another library's thread and streams, which must be left as they were found.

use cudarc::driver::CudaContext;
use cudarc::driver::sys::{self, CUresult::CUDA_SUCCESS, CUstreamCaptureStatus};
use rastrum_core::Result;

use super::status::{failure, still_usable};
use super::stream::{CurrentContext, RelaxedCapture};
use crate::Stream;

/// While this lives, the thread is on our GPU, and spoils no graph that is being captured.
pub(super) struct Guest {
    _relaxed: RelaxedCapture,
    _restore: CurrentContext,
}

impl Guest {
    pub fn enter(context: &CudaContext) -> Result<Self> {
        still_usable()?;
        let restore = CurrentContext::save();
        context.bind_to_thread().map_err(|error| failure(error, "reach the GPU"))?;
        Ok(Self { _relaxed: RelaxedCapture::begin(), _restore: restore })
    }
}

/// Tells streams apart for good, whereas a new stream may get the handle of a destroyed one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum StreamId {
    Default,
    Other(u64),
}

impl Stream {
    /// There is none while the stream is being captured, or is the default one while a blocking
    /// stream is. It can then neither be asked about nor wait for events from outside the graph.
    pub(super) fn id(self) -> Option<StreamId> {
        const NONE: CUstreamCaptureStatus = CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
        let (mut capture, mut id) = (NONE, 0);
        // SAFETY: the stream is alive, and the pointers are valid.
        unsafe {
            if sys::cuStreamIsCapturing(self.handle(), &mut capture) != CUDA_SUCCESS
                || capture != NONE
            {
                return None;
            }
            if self == Self::DEFAULT {
                return Some(StreamId::Default);
            }
            (sys::cuStreamGetId(self.handle(), &mut id) == CUDA_SUCCESS)
                .then_some(StreamId::Other(id))
        }
    }

    pub(super) fn is_idle(self) -> bool {
        // SAFETY: the stream is alive.
        unsafe { sys::cuStreamQuery(self.handle()) == CUDA_SUCCESS }
    }
}
