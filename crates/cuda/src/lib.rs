//! The CUDA back end of Rastrum: a frame as a list of kernel launches on a [`Device`].
//!
//! This crate is internal. Programs should depend on `rastrum`.

mod backend;
mod buffer;
mod capacities;
mod check;
mod clusters;
mod compiler;
mod device;
mod driver;
mod export;
mod extract;
mod fitting;
mod frame;
mod heap;
mod hybrid;
mod inspect;
mod ledger;
mod motion;
mod ordered;
mod parts;
mod pass;
mod plan;
mod present;
pub mod probe;
mod profile;
mod refusal;
mod resolve;
mod scene;
mod schedule;
mod shading;
mod texture_units;
mod tile_lists;
mod tiled;
mod user_code;

pub use backend::CudaBackend;
pub use capacities::Capacities;
pub use compiler::{Cache, Nvrtc, Target, sources};
pub use device::{Device, Launch};
pub use driver::{Gpu, GpuMemory};
pub use export::Encoding;
pub use heap::MemoryLimits;
pub use ledger::Ledger;
pub use motion::{DeviceArray, Source};
pub use ordered::RaceResult;
pub use texture_units::{TextureUnits, UnitSampler};
