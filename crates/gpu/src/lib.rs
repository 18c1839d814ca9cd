//! Memory, streams and kernel launches on a CUDA device. It knows nothing of triangles.
//!
//! This crate is internal. Programs should depend on `rastrum`.

mod buffer;
mod compiler;
mod device;
mod driver;
mod dry;
mod heap;
mod libcuda;
mod paging;
mod small_copies;
mod stream;
mod texture_units;

pub use buffer::Buffer;
pub use compiler::{Cache, Nvrtc, Target, sources};
pub use device::{Device, Launch, PIECE_BYTES, Producer};
pub use driver::{
    Consumer, CopyStream, CurrentContext, Gpu, GpuMemory, HostMemory, Imported, Lender, RawTexture,
    RelaxedCapture,
};
pub use dry::DryDevice;
pub use heap::{Block, Heap, MemoryLimits, Role, Shape, Usage};
pub use paging::Paging;
pub use small_copies::{Uploads, read_few};
pub use stream::Stream;
pub use texture_units::{ArrayShape, TextureUnits, UnitSampler};
