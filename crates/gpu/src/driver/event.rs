//! A place in a stream. Unlike cudarc's events, these never change the thread's current GPU.

use std::ptr;

use cudarc::driver::sys::{self, CUevent_flags, CUresult, CUstream};
use rastrum_core::Result;

use super::status::{check, still_usable};

const RECORD: &str = "record an event";

pub(super) struct Event(sys::CUevent);

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Event {}
// SAFETY: likewise.
unsafe impl Sync for Event {}

impl Event {
    /// One that only orders work, which is quicker than reading the clock.
    pub fn new() -> Result<Self> {
        Self::with(CUevent_flags::CU_EVENT_DISABLE_TIMING)
    }

    pub fn timed() -> Result<Self> {
        Self::with(CUevent_flags::CU_EVENT_DEFAULT)
    }

    fn with(flags: CUevent_flags) -> Result<Self> {
        let mut event = ptr::null_mut();
        // SAFETY: the pointer is valid.
        check(unsafe { sys::cuEventCreate(&mut event, flags as u32) }, "make an event")?;
        Ok(Self(event))
    }

    /// Moves it to the end of what is queued on `stream`.
    pub fn record(&self, stream: CUstream) -> Result<()> {
        // SAFETY: both are alive.
        check(unsafe { sys::cuEventRecord(self.0, stream) }, RECORD)
    }

    /// On a stream that records a graph, makes the event a node and not just a dependency.
    pub fn record_as_node(&self, stream: CUstream) -> Result<()> {
        const EXTERNAL: u32 = 1;
        // SAFETY: both are alive.
        check(unsafe { sys::cuEventRecordWithFlags(self.0, stream, EXTERNAL) }, RECORD)
    }

    /// Makes what is queued on `stream` from now on wait for it.
    pub fn hold_back(&self, stream: CUstream) -> Result<()> {
        // SAFETY: both are alive.
        check(unsafe { sys::cuStreamWaitEvent(stream, self.0, 0) }, "order two streams")
    }

    /// Success once it has been reached, or if it was never recorded.
    pub fn query(&self) -> CUresult {
        // SAFETY: it is alive.
        unsafe { sys::cuEventQuery(self.0) }
    }

    pub fn is_reached(&self) -> bool {
        self.query() == CUresult::CUDA_SUCCESS
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: it is alive.
        check(unsafe { sys::cuEventSynchronize(self.0) }, "wait for an image")
    }

    /// Both must be timed, and have been reached.
    pub fn ms_since(&self, earlier: &Self) -> Result<f64> {
        let mut ms = 0.0;
        // SAFETY: the pointer and the events are valid.
        let status = unsafe { sys::cuEventElapsedTime(&mut ms, earlier.0, self.0) };
        check(status, "time a frame").map(|()| f64::from(ms))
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
