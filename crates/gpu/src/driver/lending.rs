//! Device memory that is handed to other libraries, and the order of their streams and ours.
//!
//! Allocating and freeing cost more than a frame, so memory that comes back is used again. Its
//! last user may still have work queued on it. Only CUDA's default stream is sure to be alive by
//! then, so only that is waited for. Memory that went to any other stream is freed instead, which
//! waits for the whole device.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use cudarc::driver::{CudaContext, CudaEvent, sys};
use rastrum_core::Result;

use super::Gpu;
use super::status::{check, check_taking, failure, still_usable};
use super::stream::CurrentContext;

/// The most that waits to be used again.
const MAX_IDLE_BYTES: usize = 1 << 30;
const MAX_IDLE_BLOCKS: usize = 32;

/// The memory that has come back, oldest first.
#[derive(Default)]
pub struct Lender(Mutex<Vec<Block>>);

/// Memory on a GPU that belongs to its holder. It outlives the back end that filled it.
pub struct GpuMemory {
    /// Taken only by `drop`.
    block: Option<Block>,
    lender: Weak<Lender>,
    is_on_other_stream: AtomicBool,
}

struct Block {
    address: u64,
    bytes: usize,
    context: Arc<CudaContext>,
    last_use: Option<CudaEvent>,
}

impl Gpu {
    /// Its number among the GPUs that the driver offers.
    pub fn ordinal(&self) -> usize {
        self.stream.context().ordinal()
    }

    /// Waits for all that has been queued on CUDA's default stream.
    pub fn wait_for_default_stream(&self) -> Result<()> {
        still_usable()?;
        let stream = self.stream.context().default_stream();
        stream.synchronize().map_err(|error| failure(error, "wait for the default stream"))
    }
}

impl Lender {
    /// `bytes` of undefined content, which nothing reads or writes any more.
    pub fn lend(self: &Arc<Self>, gpu: &Gpu, bytes: usize) -> Result<GpuMemory> {
        still_usable()?;
        let context = gpu.stream.context();
        let mut block = match self.take(bytes) {
            Some(block) => block,
            None => Block::new(context, bytes).or_else(|_| {
                self.idle().clear();
                Block::new(context, bytes)
            })?,
        };
        if let Some(event) = block.last_use.take() {
            event.synchronize().map_err(|error| failure(error, "wait for an image's last use"))?;
        }
        let (block, lender) = (Some(block), Arc::downgrade(self));
        Ok(GpuMemory { block, lender, is_on_other_stream: false.into() })
    }

    fn take(&self, bytes: usize) -> Option<Block> {
        let mut idle = self.idle();
        idle.iter().position(|block| block.bytes == bytes).map(|index| idle.remove(index))
    }

    fn keep(&self, block: Block) {
        let mut idle = self.idle();
        idle.push(block);
        let bytes = |blocks: &[Block]| blocks.iter().map(|block| block.bytes).sum::<usize>();
        while idle.len() > MAX_IDLE_BLOCKS || bytes(&idle) > MAX_IDLE_BYTES {
            idle.remove(0);
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Block>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl GpuMemory {
    fn block(&self) -> &Block {
        self.block.as_ref().expect("it has not been dropped")
    }

    /// Where it starts.
    pub fn address(&self) -> u64 {
        self.block().address
    }

    /// Its length in 32-bit words.
    pub fn words(&self) -> usize {
        self.block().bytes / 4
    }

    /// The number of its GPU.
    pub fn ordinal(&self) -> usize {
        self.block().context.ordinal()
    }

    /// Must be called if a stream other than CUDA's default one is to use it.
    pub fn share_with_other_stream(&self) {
        self.is_on_other_stream.store(true, Relaxed);
    }

    /// Copies all of it to `bytes`, after the default stream's work.
    pub fn read(&self, bytes: &mut [u8]) -> Result<()> {
        assert_eq!(bytes.len(), self.block().bytes);
        bind(&self.block().context)?;
        // SAFETY: both sides have this length, and the call returns when the copy is done.
        let status =
            unsafe { sys::cuMemcpyDtoH_v2(bytes.as_mut_ptr().cast(), self.address(), bytes.len()) };
        check(status, "copy from the GPU")
    }

    /// Fills all of it from `bytes`, and waits.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        const ACTION: &str = "copy to the GPU";
        assert_eq!(bytes.len(), self.block().bytes);
        bind(&self.block().context)?;
        // SAFETY: both sides have this length. The null stream is the default one.
        unsafe {
            check(
                sys::cuMemcpyHtoD_v2(self.address(), bytes.as_ptr().cast(), bytes.len()),
                ACTION,
            )?;
            check(sys::cuStreamSynchronize(std::ptr::null_mut()), ACTION)
        }
    }
}

impl Drop for GpuMemory {
    fn drop(&mut self) {
        let _restore = CurrentContext::save();
        if let (Some(mut block), Some(lender)) = (self.block.take(), self.lender.upgrade())
            && !self.is_on_other_stream.load(Relaxed)
            && !Gpu::is_lost()
            && let Ok(event) = block.context.default_stream().record_event(None)
        {
            block.last_use = Some(event);
            lender.keep(block);
        }
    }
}

impl Block {
    fn new(context: &Arc<CudaContext>, bytes: usize) -> Result<Self> {
        bind(context)?;
        let mut address = 0;
        // SAFETY: the pointer is valid.
        let status = unsafe { sys::cuMemAlloc_v2(&mut address, bytes) };
        check_taking(status, "allocate memory", bytes as u64)?;
        Ok(Self { address, bytes, context: context.clone(), last_use: None })
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if bind(&self.context).is_ok() {
            // SAFETY: this owns the memory, and the driver waits for the work that uses it.
            unsafe { sys::cuMemFree_v2(self.address) };
        }
    }
}

fn bind(context: &CudaContext) -> Result<()> {
    still_usable()?;
    context.bind_to_thread().map_err(|error| failure(error, "reach the GPU"))
}
