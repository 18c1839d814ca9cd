//! Calls to CUDA on another library's thread and streams, which must be left as they were found.

use std::ptr;

use cudarc::driver::CudaContext;
use cudarc::driver::sys::{self, CUresult::CUDA_SUCCESS, CUstreamCaptureStatus};
use rastrum_core::Result;

use super::status::{check, failure, still_usable};
use super::stream::{CurrentContext, RelaxedCapture, Stream};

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

/// A place in a stream. Unlike cudarc's, it never changes the thread's current GPU.
pub(super) struct Event(sys::CUevent);

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Event {}
// SAFETY: likewise.
unsafe impl Sync for Event {}

impl Event {
    pub fn new() -> Result<Self> {
        let (mut event, flags) = (ptr::null_mut(), sys::CUevent_flags::CU_EVENT_DISABLE_TIMING);
        // SAFETY: the pointer is valid.
        check(unsafe { sys::cuEventCreate(&mut event, flags as u32) }, "make an event")?;
        Ok(Self(event))
    }

    /// Moves it to the end of what is queued on `stream`.
    pub fn record(&self, stream: Stream) -> Result<()> {
        // SAFETY: both are alive.
        check(unsafe { sys::cuEventRecord(self.0, stream.handle()) }, "record an event")
    }

    /// Makes what is queued on `stream` from now on wait for it.
    pub fn hold_back(&self, stream: Stream) -> Result<()> {
        // SAFETY: both are alive.
        check(unsafe { sys::cuStreamWaitEvent(stream.handle(), self.0, 0) }, "order two streams")
    }

    pub fn is_reached(&self) -> bool {
        // SAFETY: it is alive.
        unsafe { sys::cuEventQuery(self.0) == CUDA_SUCCESS }
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: it is alive.
        check(unsafe { sys::cuEventSynchronize(self.0) }, "wait for an image")
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if still_usable().is_ok() {
            // SAFETY: nothing uses it again. The driver keeps it for as long as a stream waits.
            unsafe { sys::cuEventDestroy_v2(self.0) };
        }
    }
}
