//! A list of launches recorded as a CUDA graph, which starts with one call.

use std::ptr;

use cudarc::driver::sys::{self, CUstream};
use rastrum_core::Result;

use super::modules::Modules;
use super::status::check;
use crate::Launch;

/// Where a graph reads the GPU's clock, besides at its start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Timing {
    AtEnd,
    AfterEachLaunch,
}

/// What recording needs of a GPU.
pub(super) struct Recorder<'a> {
    pub stream: CUstream,
    pub modules: &'a Modules,
    /// Whether the GPU and its driver can start a kernel while the one before it is ending.
    pub can_overlap: bool,
}

pub(super) struct Graph {
    launches: Vec<Launch>,
    timing: Timing,
    events: Vec<sys::CUevent>,
    executable: sys::CUgraphExec,
}

impl Graph {
    pub fn record(recorder: &Recorder, launches: &[Launch], timing: Timing) -> Result<Self> {
        const ACTION: &str = "record a frame";
        let (launches, executable) = (launches.to_vec(), ptr::null_mut());
        let mut graph = Self { launches, timing, events: Vec::new(), executable };
        let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        let mut nodes = ptr::null_mut();
        // SAFETY: the caller has the stream to itself, and the capture ends on every path.
        unsafe {
            check(sys::cuStreamBeginCapture_v2(recorder.stream, mode), ACTION)?;
            let enqueued = graph.enqueue(recorder);
            let ended = check(sys::cuStreamEndCapture(recorder.stream, &mut nodes), ACTION);
            let made = enqueued.and(ended).and_then(|()| {
                check(sys::cuGraphInstantiateWithFlags(&mut graph.executable, nodes, 0), ACTION)
            });
            if !nodes.is_null() {
                sys::cuGraphDestroy(nodes);
            }
            made.map(|()| graph)
        }
    }

    pub fn is_of(&self, launches: &[Launch], timing: Timing) -> bool {
        self.timing == timing && self.launches == launches
    }

    /// Runs the graph, calls `wait`, and returns the milliseconds between its readings of the clock.
    pub fn run(&self, stream: CUstream, wait: impl FnOnce() -> Result<()>) -> Result<Vec<f64>> {
        const ACTION: &str = "run a frame";
        // SAFETY: the graph and its events are alive, and its buffers are the caller's concern.
        unsafe {
            check(sys::cuGraphLaunch(self.executable, stream), ACTION)?;
            wait()?;
            let elapsed = |pair: &[sys::CUevent]| {
                let mut ms = 0.0;
                check(sys::cuEventElapsedTime(&mut ms, pair[0], pair[1]), ACTION)?;
                Ok(f64::from(ms))
            };
            self.events.windows(2).map(elapsed).collect()
        }
    }

    fn enqueue(&mut self, recorder: &Recorder) -> Result<()> {
        self.read_clock(recorder.stream)?;
        for index in 0..self.launches.len() {
            let follows_kernel = index > 0 && self.timing == Timing::AtEnd;
            launch(recorder, &self.launches[index], follows_kernel)?;
            if self.timing == Timing::AfterEachLaunch || index + 1 == self.launches.len() {
                self.read_clock(recorder.stream)?;
            }
        }
        Ok(())
    }

    fn read_clock(&mut self, stream: CUstream) -> Result<()> {
        /// `CU_EVENT_RECORD_EXTERNAL`: the event becomes a node, not just a dependency.
        const AS_NODE: u32 = 1;
        let mut event = ptr::null_mut();
        // SAFETY: the pointer and the stream are valid.
        unsafe {
            check(sys::cuEventCreate(&mut event, 0), "create an event")?;
            self.events.push(event);
            check(sys::cuEventRecordWithFlags(event, stream, AS_NODE), "record an event")
        }
    }
}

pub(super) fn launch(recorder: &Recorder, launch: &Launch, follows_kernel: bool) -> Result<()> {
    let mut overlap = sys::CUlaunchAttribute {
        id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
        pad: [0; 4],
        value: sys::CUlaunchAttributeValue { programmaticStreamSerializationAllowed: 1 },
    };
    let config = sys::CUlaunchConfig {
        gridDimX: launch.blocks,
        gridDimY: 1,
        gridDimZ: 1,
        blockDimX: launch.kernel.threads,
        blockDimY: 1,
        blockDimZ: 1,
        sharedMemBytes: 0,
        hStream: recorder.stream,
        attrs: &mut overlap,
        numAttrs: u32::from(recorder.can_overlap && follows_kernel && launch.starts_early),
    };
    let module = recorder.modules.find(launch.kernel, &launch.edits);
    let function = module.expect("kernels are loaded first").function;
    let mut params = [launch.params.as_ptr().cast_mut().cast()];
    // SAFETY: the kernel has one parameter, of this size, and the driver only copies it.
    let status =
        unsafe { sys::cuLaunchKernelEx(&config, function, params.as_mut_ptr(), ptr::null_mut()) };
    check(status, &format!("launch the kernel {}", launch.kernel.name))
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: this owns the handles, and every run has been waited for.
        unsafe {
            if !self.executable.is_null() {
                sys::cuGraphExecDestroy(self.executable);
            }
            for &event in &self.events {
                sys::cuEventDestroy_v2(event);
            }
        }
    }
}
