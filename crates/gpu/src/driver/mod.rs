//! A real GPU as a [`Device`]. Only this module names cudarc.

mod graph;
mod guest;
mod lending;
mod library;
mod modules;
mod probing;
mod sharing;
mod status;
mod stream;
mod textures;
mod transfers;
mod waiting;

use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cudarc::driver::{CudaContext, CudaStream, sys};
use rastrum_core::{BackendKind, Error, Result};
use rastrum_kernels::Kernel;

use crate::compiler::Compiler;
use crate::{Device, Launch};
use graph::{Graph, Recorder, Timing};
pub use lending::{Consumer, GpuMemory, Lender};
use modules::Modules;
pub use probing::RawTexture;
pub use sharing::Imported;
use status::{check, check_taking, describe, failure, still_usable};
pub use stream::{RelaxedCapture, Stream};
pub use transfers::{CopyStream, HostMemory};

/// The oldest GPU that the kernels compile for: Turing.
const MIN_COMPUTE_CAPABILITY: u32 = 75;
/// CUDA 12.0, which has every function called here.
const MIN_DRIVER_VERSION: i32 = 12_000;
/// Enough for a frame, its profile and the reading of its outputs.
const CACHED_GRAPHS: usize = 8;
/// The driver hands out device memory in pages of this size.
pub(crate) const PAGE_BYTES: u64 = 2 << 20;

/// An NVIDIA GPU, with one stream.
pub struct Gpu {
    name: String,
    multiprocessors: u32,
    can_overlap: bool,
    timeout: Duration,
    state: ManuallyDrop<Mutex<State>>,
    stream: ManuallyDrop<Arc<CudaStream>>,
}

struct State {
    /// The most recently used is last.
    graphs: Vec<Graph>,
    modules: Modules,
}

// SAFETY: the driver's handles may be used from any thread that has bound their context.
unsafe impl Send for State {}

impl Gpu {
    /// The names of the GPUs that the driver offers, by ordinal.
    pub fn names() -> Result<Vec<String>> {
        use cudarc::driver::result::device;
        let name = |ordinal| device::get(ordinal).and_then(device::get_name);
        let names: Result<_, _> = (0..device_count()?).map(name).collect();
        names.map_err(|error| unavailable(describe(error)))
    }

    /// The CUDA version of the driver, as 1000 × major + 10 × minor.
    pub fn driver_version() -> Result<i32> {
        library::load().map_err(unavailable)
    }

    /// Whether this process is meant to have a GPU, even if that cannot be used.
    pub fn is_present() -> bool {
        use sys::CUresult::{CUDA_ERROR_INVALID_DEVICE, CUDA_ERROR_NO_DEVICE};
        if library::load().is_err() {
            return Path::new("/dev/nvidiactl").exists();
        }
        // SAFETY: the library is loaded. It gives these errors if CUDA_VISIBLE_DEVICES hides all.
        !matches!(unsafe { sys::cuInit(0) }, CUDA_ERROR_NO_DEVICE | CUDA_ERROR_INVALID_DEVICE)
    }

    /// Opens the GPU numbered `ordinal`, from 0.
    pub fn open(ordinal: usize) -> Result<Self> {
        still_usable()?;
        let count = device_count()?;
        if ordinal >= count as usize {
            return Err(unavailable(format!(
                "there is no GPU {ordinal}: the driver offers {count}"
            )));
        }
        let fault = |error| unavailable(format!("GPU {ordinal} did not open: {}", describe(error)));
        let context = CudaContext::new(ordinal).map_err(fault)?;
        keep_alive(&context);
        // Tracking makes `new_stream` synchronise the context, which fails and spoils the recording
        // if another thread is recording a graph.
        // SAFETY: it only orders cudarc's own buffers, and none is used.
        unsafe { context.disable_event_tracking() };
        let name = context.name().map_err(fault)?;
        let (major, minor) = context.compute_capability().map_err(fault)?;
        let compute_capability = (10 * major + minor) as u32;
        if compute_capability < MIN_COMPUTE_CAPABILITY {
            return Err(unavailable(format!(
                "{name} has compute capability {major}.{minor}, and 7.5 is the least that works"
            )));
        }
        let attribute = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
        let driver = major_and_minor(Self::driver_version()?);
        let compiler = Compiler::new(compute_capability, driver)?;
        Ok(Self {
            name,
            multiprocessors: context.attribute(attribute).map_err(fault)? as u32,
            // Programmatic dependent launch came with Hopper, and to graphs with CUDA 12.3.
            can_overlap: compiler.least_target() >= 90 && driver >= (12, 3),
            timeout: Self::DEFAULT_TIMEOUT,
            state: ManuallyDrop::new(Mutex::new(State {
                graphs: Vec::new(),
                modules: Modules::new(compiler),
            })),
            stream: ManuallyDrop::new(context.new_stream().map_err(fault)?),
        })
    }

    /// Takes the stream for this thread, with the context bound.
    fn lock(&self) -> Result<MutexGuard<'_, State>> {
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        still_usable()?;
        self.stream.context().bind_to_thread().map_err(|error| failure(error, "reach the GPU"))?;
        Ok(state)
    }

    fn run_graph(&self, launches: &[Launch], timing: Timing) -> Result<Vec<f64>> {
        if launches.is_empty() {
            return Ok(Vec::new());
        }
        let stream = self.stream.cu_stream();
        let State { graphs, modules } = &mut *self.lock()?;
        let graph = match graphs.iter().rposition(|graph| graph.is_of(launches, timing)) {
            Some(index) => graphs.remove(index),
            None => {
                modules.prune(|| graphs.clear());
                modules.load(launches.iter().map(|launch| (launch.kernel, &launch.edits)))?;
                let recorder = Recorder { stream, modules, can_overlap: self.can_overlap };
                Graph::record(&recorder, launches, timing)?
            }
        };
        let times = graph.run(stream, || self.wait(launches.len()));
        graphs.push(graph);
        if graphs.len() > CACHED_GRAPHS && times.is_ok() {
            graphs.remove(0);
        }
        times
    }
}

impl Device for Gpu {
    fn as_gpu(&self) -> Option<&Gpu> {
        Some(self)
    }

    fn name(&self) -> String {
        self.name.clone()
    }

    fn resident_blocks(&self, kernel: &'static Kernel) -> Result<u32> {
        let mut state = self.lock()?;
        Ok(state.modules.built_in(kernel)?.blocks_per_multiprocessor * self.multiprocessors)
    }

    fn page_bytes(&self) -> u64 {
        PAGE_BYTES
    }

    fn free_bytes(&self) -> Result<u64> {
        let (_state, mut free, mut total) = (self.lock()?, 0, 0);
        // SAFETY: both pointers are valid.
        let status = unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) };
        check(status, "tell its free memory").map(|()| free as u64)
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        let (_state, mut address) = (self.lock()?, 0);
        // SAFETY: the pointer is valid.
        let status = unsafe { sys::cuMemAlloc_v2(&mut address, bytes) };
        check_taking(status, "allocate memory", bytes as u64).map(|()| address)
    }

    fn free(&self, address: u64) {
        // After a fault nothing can be freed, and that fault has been reported.
        if let Ok(_state) = self.lock() {
            // SAFETY: the address came from `allocate`, and no upload to it is still under way.
            unsafe {
                sys::cuStreamSynchronize(self.stream.cu_stream());
                sys::cuMemFree_v2(address);
            }
        }
    }

    fn allocate_mapped(&self, bytes: usize) -> Result<u64> {
        let (_state, mut start) = (self.lock()?, ptr::null_mut());
        // SAFETY: the pointer is valid.
        let status =
            unsafe { sys::cuMemHostAlloc(&mut start, bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP) };
        // Addressing is unified on every 64-bit system, so kernels use the host's pointer.
        check_taking(status, "pin host memory", bytes as u64).map(|()| start as u64)
    }

    fn free_mapped(&self, address: u64) {
        if let Ok(_state) = self.lock() {
            // SAFETY: the address came from `allocate_mapped`, and no upload is still under way.
            unsafe {
                sys::cuStreamSynchronize(self.stream.cu_stream());
                sys::cuMemFreeHost(address as _);
            }
        }
    }

    fn upload(&self, address: u64, bytes: &[u8]) -> Result<()> {
        let (_state, stream) = (self.lock()?, self.stream.cu_stream());
        // SAFETY: the driver has staged pageable memory by the time the call returns.
        let status = unsafe {
            sys::cuMemcpyHtoDAsync_v2(address, bytes.as_ptr().cast(), bytes.len(), stream)
        };
        check(status, "copy to the GPU")
    }

    fn download(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        const ACTION: &str = "copy from the GPU";
        let (_state, stream) = (self.lock()?, self.stream.cu_stream());
        // SAFETY: the copy is waited for while `bytes` is borrowed.
        unsafe {
            let host = bytes.as_mut_ptr().cast();
            check(sys::cuMemcpyDtoHAsync_v2(host, address, bytes.len(), stream), ACTION)?;
            check(sys::cuStreamSynchronize(stream), ACTION)
        }
    }

    fn queue(&self, launches: &[Launch]) -> Result<()> {
        self.launch_each(&mut *self.lock()?, self.stream.cu_stream(), launches)
    }

    fn run(&self, launches: &[Launch]) -> Result<f64> {
        Ok(self.run_graph(launches, Timing::AtEnd)?.iter().sum())
    }

    fn run_timed(&self, launches: &[Launch]) -> Result<Vec<f64>> {
        self.run_graph(launches, Timing::AfterEachLaunch)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // Releasing needs the context, and would wait for a hung kernel for ever.
        if self.lock().is_ok() {
            // SAFETY: neither is used again.
            unsafe {
                ManuallyDrop::drop(&mut self.state);
                ManuallyDrop::drop(&mut self.stream);
            }
        }
    }
}

/// Starting a context takes a good part of a second, so each GPU's lasts as long as the process.
fn keep_alive(context: &Arc<CudaContext>) {
    static KEPT: Mutex<Vec<Arc<CudaContext>>> = Mutex::new(Vec::new());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if kept.iter().all(|earlier| earlier.ordinal() != context.ordinal()) {
        kept.push(context.clone());
    }
}

fn major_and_minor(version: i32) -> (u32, u32) {
    (version as u32 / 1000, version as u32 % 1000 / 10)
}

fn device_count() -> Result<i32> {
    let version = Gpu::driver_version()?;
    if version < MIN_DRIVER_VERSION {
        let (major, minor) = major_and_minor(version);
        return Err(unavailable(format!("the driver has CUDA {major}.{minor}: update it to 12.0")));
    }
    CudaContext::device_count().map_err(|error| {
        let hint = match error.0 {
            sys::CUresult::CUDA_ERROR_NOT_INITIALIZED => {
                ", as happens in a process that was forked after its parent opened the GPU: start \
                 workers with 'spawn'"
            }
            _ => "",
        };
        unavailable(format!("the driver did not start: {}{hint}", describe(error)))
    })
}

fn unavailable(reason: String) -> Error {
    Error::Unavailable { backend: BackendKind::Cuda, reason }
}
