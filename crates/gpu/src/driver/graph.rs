//! Timed lists of launches. One that comes again is recorded as a CUDA graph, which starts with one
//! call. Recording costs more than it saves on a list that runs once.

use std::collections::VecDeque;
use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUstream};
use rastrum_core::Result;

use super::event::Event;
use super::modules::Modules;
use super::status::check;
use super::{Gpu, State};
use crate::Launch;

/// Enough for the faces of a fisheye, or a frame and its profile.
const CACHED_GRAPHS: usize = 16;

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

struct Graph {
    launches: Vec<Launch>,
    timing: Timing,
    clocks: Arc<[Event]>,
    executable: sys::CUgraphExec,
}

/// The lists that have been started lately, newest first.
pub(super) struct Graphs {
    recorded: VecDeque<Graph>,
    started_once: VecDeque<Vec<Launch>>,
    /// They time a list that is not a graph.
    plain_clocks: Arc<[Event]>,
    /// Those of the last list.
    last_clocks: Option<Arc<[Event]>>,
}

impl Graphs {
    pub fn new() -> Result<Self> {
        let (recorded, started_once, last_clocks) = Default::default();
        Ok(Self { recorded, started_once, plain_clocks: clocks(2)?, last_clocks })
    }

    pub fn clear(&mut self) {
        self.recorded.clear();
    }
}

fn clocks(count: usize) -> Result<Arc<[Event]>> {
    (0..count).map(|_| Event::timed()).collect()
}

impl Gpu {
    pub(super) fn start_timed(&self, launches: &[Launch], timing: Timing) -> Result<()> {
        let (state, stream) = (&mut *self.lock()?, self.stream.cu_stream());
        state.graphs.last_clocks = None;
        if launches.is_empty() {
            return Ok(());
        }
        self.count_unfinished(launches);
        let clocks = if let Some(graph) = self.graph_of(state, launches, timing)? {
            // SAFETY: the graph and its events are alive, and its buffers are the caller's concern.
            check(unsafe { sys::cuGraphLaunch(graph.executable, stream) }, "run a frame")?;
            graph.clocks.clone()
        } else {
            let clocks = state.graphs.plain_clocks.clone();
            clocks[0].record(stream)?;
            self.launch_each(state, stream, launches)?;
            clocks[1].record(stream)?;
            clocks
        };
        state.graphs.last_clocks = Some(clocks);
        Ok(())
    }

    /// Waits, and returns the milliseconds between the last list's readings of the clock.
    pub(super) fn finish_timed(&self) -> Result<Vec<f64>> {
        let state = self.lock()?;
        self.wait()?;
        let clocks = state.graphs.last_clocks.as_deref().unwrap_or_default();
        clocks.windows(2).map(|pair| pair[1].ms_since(&pair[0])).collect()
    }

    /// The graph of `launches`, unless they are new. Either way their kernels are loaded.
    fn graph_of<'a>(
        &self,
        State { graphs, modules }: &'a mut State,
        launches: &[Launch],
        timing: Timing,
    ) -> Result<Option<&'a Graph>> {
        let is_wanted = |graph: &Graph| graph.timing == timing && graph.launches == launches;
        let known = graphs.recorded.iter().position(is_wanted);
        let graph = match known.and_then(|index| graphs.recorded.remove(index)) {
            Some(graph) => graph,
            None => {
                modules.prune(|| self.wait().map(|()| graphs.clear()))?;
                modules.load(launches.iter().map(|launch| (launch.kernel, &launch.edits)))?;
                let is_new = !graphs.started_once.iter().any(|earlier| earlier == launches);
                if is_new && timing == Timing::AtEnd {
                    graphs.started_once.truncate(CACHED_GRAPHS - 1);
                    graphs.started_once.push_front(launches.to_vec());
                    return Ok(None);
                }
                // The default stream, which may be the one in use, cannot record.
                let (stream, can_overlap) = (self.stream.own(), self.can_overlap);
                let recorder = Recorder { stream, modules, can_overlap };
                Graph::record(&recorder, launches, timing)?
            }
        };
        graphs.recorded.truncate(CACHED_GRAPHS - 1);
        graphs.recorded.push_front(graph);
        Ok(graphs.recorded.front())
    }
}

impl Graph {
    fn record(recorder: &Recorder, launches: &[Launch], timing: Timing) -> Result<Self> {
        const ACTION: &str = "record a frame";
        let clocks = clocks(if timing == Timing::AtEnd { 2 } else { launches.len() + 1 })?;
        let (launches, executable) = (launches.to_vec(), ptr::null_mut());
        let mut graph = Self { launches, timing, clocks, executable };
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

    fn enqueue(&self, recorder: &Recorder) -> Result<()> {
        self.clocks[0].record_as_node(recorder.stream)?;
        let timed_together = if self.timing == Timing::AtEnd { self.launches.len() } else { 1 };
        for (launches, clock) in self.launches.chunks(timed_together).zip(&self.clocks[1..]) {
            for (index, each) in launches.iter().enumerate() {
                launch(recorder, each, index > 0)?;
            }
            clock.record_as_node(recorder.stream)?;
        }
        Ok(())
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
        if !self.executable.is_null() {
            // SAFETY: this owns the handle, and the driver lets a run that is under way finish.
            unsafe { sys::cuGraphExecDestroy(self.executable) };
        }
    }
}
