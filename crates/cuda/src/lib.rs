//! The CUDA back end of Rastrum: a frame as a list of kernel launches on a device.
//!
//! Its layers are, from the bottom: `geometry`, `shading`, `passes`, `frame`, `output`, `debug` and
//! `backend`. Each imports only from those below it.
//!
//! This crate is internal. Programs should depend on `rastrum`.

mod backend;
mod debug;
mod frame;
mod geometry;
mod output;
mod passes;
mod shading;

pub use backend::{CudaBackend, Delivery};
pub use geometry::{
    DeviceArray, Item, MeshArrays, NumberType, SecondState, Source, Worlds, by_rows,
};
pub use output::{Derivation, Destination, Encoding, GpuSlice, check_length, resolve};
pub use passes::{Capacities, Clustering, Occlusion, RaceResult};
pub use rastrum_kernels::layouts::{FlowCamera, FlowView};
pub use shading::MipChain;
