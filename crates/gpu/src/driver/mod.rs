//! A real GPU as a [`Device`]. Only this module names cudarc.

mod event;
mod graph;
mod guest;
mod lending;
mod modules;
mod paging;
mod pinned;
mod probing;
mod sharing;
mod staging;
mod status;
mod stream;
mod textures;
mod transfers;
mod waiting;

use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use cudarc::driver::{CudaContext, sys};
use rastrum_core::{BackendKind, Error, Result};
use rastrum_kernels::Kernel;

use crate::compiler::Compiler;
use crate::{Device, Launch, Producer, Stream, libcuda};
use graph::{Graphs, Timing};
pub use lending::{Consumer, GpuMemory, Lender};
use modules::Modules;
pub use probing::RawTexture;
pub use sharing::Imported;
use staging::Staging;
use status::{check, check_taking, describe, failure, still_usable};
use stream::Streams;
pub use stream::{CurrentContext, RelaxedCapture};
pub use transfers::{CopyStream, HostMemory};

/// The oldest GPU that the kernels compile for: Turing.
const MIN_COMPUTE_CAPABILITY: u32 = 75;
/// CUDA 12.0, which has every function called here.
const MIN_DRIVER_VERSION: i32 = 12_000;
/// The driver hands out device memory in pages of this size.
pub(crate) const PAGE_BYTES: u64 = 2 << 20;

/// An NVIDIA GPU. It works on a stream of its own, unless it is lent one.
pub struct Gpu {
    name: String,
    multiprocessors: u32,
    can_overlap: bool,
    timeout: Duration,
    state: ManuallyDrop<Mutex<State>>,
    stream: ManuallyDrop<Streams>,
    staging: ManuallyDrop<Staging>,
    /// The launches since the stream was last seen to be idle.
    unfinished: AtomicUsize,
    host_location: OnceLock<Option<paging::Location>>,
}

struct State {
    graphs: Graphs,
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
        libcuda::load().map_err(unavailable)
    }

    /// Whether this process is meant to have a GPU, even if that cannot be used.
    pub fn is_present() -> bool {
        use sys::CUresult::{CUDA_ERROR_INVALID_DEVICE, CUDA_ERROR_NO_DEVICE};
        if libcuda::load().is_err() {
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
                graphs: Graphs::new()?,
                modules: Modules::new(compiler),
            })),
            stream: ManuallyDrop::new(Streams::new(&context)?),
            staging: ManuallyDrop::default(),
            unfinished: AtomicUsize::new(0),
            host_location: OnceLock::new(),
        })
    }

    /// Takes the stream for this thread, with the context bound.
    fn lock(&self) -> Result<MutexGuard<'_, State>> {
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        still_usable()?;
        self.stream.context().bind_to_thread().map_err(|error| failure(error, "reach the GPU"))?;
        Ok(state)
    }
}

impl dyn Device {
    /// Itself, if it is a real GPU, which alone can share and lend memory.
    pub fn as_gpu(&self) -> Option<&Gpu> {
        (self as &dyn std::any::Any).downcast_ref()
    }
}

impl Device for Gpu {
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

    fn peek_mapped(&self, address: u64) -> Result<u32> {
        // SAFETY: mapped memory has the same address on the host.
        Ok(unsafe { (address as *const u32).read_volatile() })
    }

    fn upload(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.upload_staged(address, bytes)
    }

    fn download(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        self.download_staged(address, bytes)
    }

    fn download_from(&self, producer: &Producer, bytes: &mut [u8]) -> Result<()> {
        self.fetch_pieces(bytes, |piece, staged| self.queue(&[producer(piece, staged)]))
    }

    fn use_stream(&self, stream: Option<Stream>) -> Result<()> {
        let _state = self.lock()?;
        self.stream.switch(stream)
    }

    fn queue(&self, launches: &[Launch]) -> Result<()> {
        self.count_unfinished(launches);
        self.launch_each(&mut *self.lock()?, self.stream.cu_stream(), launches)
    }

    fn start(&self, launches: &[Launch]) -> Result<()> {
        self.start_timed(launches, Timing::AtEnd)
    }

    fn finish(&self) -> Result<f64> {
        Ok(self.finish_timed()?.iter().sum())
    }

    fn run_timed(&self, launches: &[Launch]) -> Result<Vec<f64>> {
        self.start_timed(launches, Timing::AfterEachLaunch)?;
        self.finish_timed()
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // Releasing needs the context, and would wait for a hung kernel for ever.
        if self.finish().is_ok() {
            // SAFETY: none is used again.
            unsafe {
                ManuallyDrop::drop(&mut self.staging);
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
