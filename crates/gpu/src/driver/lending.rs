//! Device memory that is handed to other libraries, and the order of their streams and ours.
//!
//! Allocating and freeing cost more than a frame, so memory that comes back is used again. It comes
//! back at any time, even while a graph is being captured, so that makes no call to CUDA. Its next
//! writer is put in order behind its last user when it is lent again. Only the default stream and
//! the writer's own are sure to be alive by then. Memory that went to any other stream is freed
//! instead, which waits for the whole device.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use cudarc::driver::{CudaContext, sys};
use rastrum_core::Result;

use super::Gpu;
use super::event::Event;
use super::guest::{Guest, StreamId};
use super::status::{check, check_taking, failure, still_usable};
use crate::Stream;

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
}

/// Where another library will use a [`GpuMemory`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consumer {
    /// On this stream, which is made to wait until the memory is written.
    Stream(Stream),
    /// On any stream, so the caller waits until it is written.
    AnyStream,
    /// On any stream, and the library sees to the waiting itself.
    Unordered,
}

struct Block {
    address: u64,
    bytes: usize,
    context: Arc<CudaContext>,
    users: Mutex<Users>,
    /// Follows the writing, if that was not waited for.
    written: Marker,
    /// Follows the default stream's last use.
    released: Marker,
}

/// The streams that may have work queued on a block.
#[derive(Clone, Copy, PartialEq)]
enum Users {
    None,
    One(StreamId),
    Unknown,
}

/// A place in a stream, if it is set. Its event is kept for the next time.
#[derive(Default)]
struct Marker {
    event: Option<Event>,
    is_set: bool,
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
    /// `bytes` of undefined content for `writer` to fill, or with `None` for the GPU's own stream.
    /// That stream is made to wait for the memory's earlier users.
    pub fn lend(
        self: &Arc<Self>,
        gpu: &Gpu,
        bytes: usize,
        writer: Option<Stream>,
    ) -> Result<GpuMemory> {
        // SAFETY: the GPU's stream lives as long as the GPU.
        let own = unsafe { Stream::from_raw(gpu.stream.cu_stream() as usize) };
        self.lend_in(gpu.stream.context(), bytes, writer.unwrap_or(own))
    }

    fn lend_in(
        self: &Arc<Self>,
        context: &Arc<CudaContext>,
        bytes: usize,
        writer: Stream,
    ) -> Result<GpuMemory> {
        let _guest = Guest::enter(context)?;
        let block = match self.reuse(bytes, writer)? {
            Some(block) => block,
            None => Block::new(context, bytes).or_else(|_| {
                drop(std::mem::take(&mut *lock(&self.0)));
                Block::new(context, bytes)
            })?,
        };
        Ok(GpuMemory { block: Some(block), lender: Arc::downgrade(self) })
    }

    fn reuse(&self, bytes: usize, writer: Stream) -> Result<Option<Block>> {
        // A graph cannot wait for what is outside it.
        let Some(writer_id) = writer.id() else { return Ok(None) };
        let mut idle = lock(&self.0);
        let oldest = |idle: &[Block], suits: &dyn Fn(&Block) -> bool| {
            idle.iter().position(|block| block.bytes == bytes && suits(block))
        };
        let is_in_order =
            |block: &Block| [Users::None, Users::One(writer_id)].contains(&block.users());
        let on_default = |block: &Block| block.users() == Users::One(StreamId::Default);
        let mut found = oldest(&idle, &is_in_order);
        if found.is_none()
            && let Some(first) = oldest(&idle, &on_default)
            && Stream::DEFAULT.id().is_some()
        {
            // The default stream may be busy with later work, such as a training step. A block that
            // is marked now serves a later frame, so that this one need not wait for that work.
            found = Some(first);
            if !Stream::DEFAULT.is_idle() {
                found = oldest(&idle, &|block| block.released.is_set);
                for block in idle.iter_mut().filter(|it| on_default(it) && !it.released.is_set) {
                    block.released.set(Stream::DEFAULT)?;
                }
            }
        }
        let Some(index) = found else {
            let unordered = oldest(&idle, &|block| !on_default(block)).map(|at| idle.remove(at));
            // Freeing takes long, and other threads may want to give memory back.
            drop(idle);
            drop(unordered);
            return Ok(None);
        };
        let mut block = idle.remove(index);
        drop(idle);
        block.pass_to(writer, writer_id).map(|()| Some(block))
    }

    fn keep(&self, block: Block) {
        let (mut idle, mut surplus) = (lock(&self.0), Vec::new());
        idle.push(block);
        let bytes = |blocks: &[Block]| blocks.iter().map(|block| block.bytes).sum::<usize>();
        while idle.len() > MAX_IDLE_BLOCKS || bytes(&idle) > MAX_IDLE_BYTES {
            surplus.push(idle.remove(0));
        }
        drop(idle);
    }
}

impl GpuMemory {
    fn block(&self) -> &Block {
        self.block.as_ref().expect("it has not been dropped")
    }

    /// Where it starts. Work that uses this must be done before the memory is dropped.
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

    /// Says that it is written only once `writer` has done the work that is queued on it now.
    #[doc(hidden)]
    pub fn written_by(&mut self, writer: Stream) -> Result<()> {
        let block = self.block.as_mut().expect("it has not been dropped");
        let _guest = Guest::enter(&block.context)?;
        if writer.id().is_none() {
            // A graph writes it whenever that is launched.
            block.add_user(None);
            return Ok(());
        }
        block.written.set(writer)
    }

    /// Its address, for `consumer` to use from now on. Every way out of the library comes by here.
    #[doc(hidden)]
    pub fn share(&self, consumer: Consumer) -> Result<u64> {
        let block = self.block();
        let written = block.written.get().filter(|_| consumer != Consumer::Unordered);
        if consumer == Consumer::Stream(Stream::DEFAULT) && written.is_none() {
            block.add_user(Some(StreamId::Default));
            return Ok(block.address);
        }
        let _guest = Guest::enter(&block.context)?;
        let known = match consumer {
            Consumer::Stream(stream) => stream.id().map(|id| (stream, id)),
            Consumer::AnyStream | Consumer::Unordered => None,
        };
        block.add_user(known.map(|(_, id)| id));
        match (written, known) {
            (None, _) => {}
            (Some(event), Some((stream, _))) => event.hold_back(stream.handle())?,
            (Some(event), None) => event.wait()?,
        }
        Ok(block.address)
    }

    /// New memory with the same content, which `stream` copies.
    #[doc(hidden)]
    pub fn copy_on(&self, stream: Stream) -> Result<Self> {
        let Block { context, bytes, .. } = self.block();
        let source = self.share(Consumer::Stream(stream))?;
        let mut copy =
            self.lender.upgrade().unwrap_or_default().lend_in(context, *bytes, stream)?;
        let _guest = Guest::enter(context)?;
        // SAFETY: both sides have this length, and neither is used again before `stream` is done.
        let status =
            unsafe { sys::cuMemcpyDtoDAsync_v2(copy.address(), source, *bytes, stream.handle()) };
        check(status, "copy on the GPU")?;
        copy.written_by(stream).map(|()| copy)
    }

    /// Copies all of it to `bytes`, once it is written and after the default stream's work.
    pub fn read(&self, bytes: &mut [u8]) -> Result<()> {
        assert_eq!(bytes.len(), self.block().bytes);
        let _guest = Guest::enter(&self.block().context)?;
        self.block().written.get().map_or(Ok(()), Event::wait)?;
        // SAFETY: both sides have this length, and the call returns when the copy is done.
        let status =
            unsafe { sys::cuMemcpyDtoH_v2(bytes.as_mut_ptr().cast(), self.address(), bytes.len()) };
        check(status, "copy from the GPU")
    }
}

impl Drop for GpuMemory {
    fn drop(&mut self) {
        if let (Some(block), Some(lender)) = (self.block.take(), self.lender.upgrade()) {
            lender.keep(block);
        }
    }
}

impl Block {
    fn new(context: &Arc<CudaContext>, bytes: usize) -> Result<Self> {
        let mut address = 0;
        // SAFETY: the pointer is valid.
        let status = unsafe { sys::cuMemAlloc_v2(&mut address, bytes) };
        check_taking(status, "allocate memory", bytes as u64)?;
        let (users, (written, released)) = (Mutex::new(Users::None), Default::default());
        Ok(Self { address, bytes, context: context.clone(), users, written, released })
    }

    /// Puts `writer` behind all earlier use, which its markers or `writer` itself must cover.
    fn pass_to(&mut self, writer: Stream, id: StreamId) -> Result<()> {
        let mut may_be_in_use = self.users() == Users::One(id);
        for marker in [&mut self.written, &mut self.released] {
            if let Some(event) = marker.get().filter(|event| !event.is_reached()) {
                event.hold_back(writer.handle())?;
                may_be_in_use = true;
            }
            marker.is_set = false;
        }
        *lock(&self.users) = Users::None;
        // The frame may fail, and the block then pass to yet another writer.
        if may_be_in_use { self.written.set(writer) } else { Ok(()) }
    }

    fn users(&self) -> Users {
        *lock(&self.users)
    }

    fn add_user(&self, stream: Option<StreamId>) {
        let (mut users, added) = (lock(&self.users), stream.map_or(Users::Unknown, Users::One));
        *users = if [Users::None, added].contains(&users) { added } else { Users::Unknown };
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Ok(_guest) = Guest::enter(&self.context) {
            // SAFETY: this owns the memory, and the driver waits for the work that uses it.
            unsafe { sys::cuMemFree_v2(self.address) };
            (self.written, self.released) = Default::default();
        }
    }
}

impl Marker {
    fn set(&mut self, stream: Stream) -> Result<()> {
        let event = match &self.event {
            Some(event) => event,
            None => self.event.insert(Event::new()?),
        };
        event.record(stream.handle()).map(|()| self.is_set = true)
    }

    fn get(&self) -> Option<&Event> {
        self.event.as_ref().filter(|_| self.is_set)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
