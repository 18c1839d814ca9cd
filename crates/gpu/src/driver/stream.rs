//! Streams, which may be another library's, and launches on them with no graph and no wait.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cudarc::driver::sys::{self, CUstream, CUstreamCaptureMode};
use cudarc::driver::{CudaContext, CudaStream};
use rastrum_core::{Error, Result};

use super::event::Event;
use super::graph::{Recorder, launch};
use super::status::{check, failure};
use super::{Gpu, State};
use crate::{Launch, Stream};

impl Stream {
    pub(super) fn handle(self) -> CUstream {
        self.as_raw() as CUstream
    }
}

/// A GPU's own stream, and the one that it has been lent in its place.
pub(super) struct Streams {
    own: Arc<CudaStream>,
    /// A `Stream`, or 0.
    lent: AtomicUsize,
    handover: Event,
    /// Reached when the work that the lent stream already held is done.
    pub lenders_work: Event,
}

impl Streams {
    pub fn new(context: &Arc<CudaContext>) -> Result<Self> {
        let own = context.new_stream().map_err(|error| failure(error, "make a stream"))?;
        let (handover, lenders_work) = (Event::new()?, Event::new()?);
        Ok(Self { own, lent: AtomicUsize::new(0), handover, lenders_work })
    }

    pub fn context(&self) -> &Arc<CudaContext> {
        self.own.context()
    }

    pub fn own(&self) -> CUstream {
        self.own.cu_stream()
    }

    /// The one in use.
    pub fn cu_stream(&self) -> CUstream {
        match self.lent.load(Relaxed) {
            0 => self.own(),
            lent => lent as CUstream,
        }
    }

    /// As `Device::use_stream`. The caller binds the context.
    pub fn switch(&self, stream: Option<Stream>) -> Result<()> {
        let (old, new) = (self.cu_stream(), stream.map_or(self.own(), Stream::handle));
        if old == new {
            return Ok(());
        }
        if stream.is_some() {
            self.refuse_unusable(new)?;
            self.lenders_work.record(new)?;
        }
        self.lent.store(stream.map_or(0, Stream::as_raw), Relaxed);
        self.handover.record(old)?;
        self.handover.hold_back(new)
    }

    fn refuse_unusable(&self, stream: CUstream) -> Result<()> {
        const ACTION: &str = "use the stream";
        let idle = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
        let (mut capture, mut context) = (idle, std::ptr::null_mut());
        // SAFETY: the stream is alive, and the pointers are valid.
        check(unsafe { sys::cuStreamIsCapturing(stream, &mut capture) }, ACTION)?;
        if capture != idle {
            return Err(Error::Invalid("a frame cannot be captured in a CUDA graph".into()));
        }
        // SAFETY: as above.
        check(unsafe { sys::cuStreamGetCtx(stream, &mut context) }, ACTION)?;
        if context != self.context().cu_ctx() {
            return Err(Error::Invalid("the stream belongs to another GPU".into()));
        }
        Ok(())
    }
}

impl Gpu {
    /// Whether `Device::use_stream` has given it one.
    pub fn has_callers_stream(&self) -> bool {
        self.stream.lent.load(Relaxed) != 0
    }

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
pub struct CurrentContext(sys::CUcontext);

impl CurrentContext {
    /// Notes the current one. The driver must have been loaded.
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
