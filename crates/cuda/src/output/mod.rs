//! The one way from a frame's keys and images to where they are wanted: supersampling filter, lens,
//! encoding and destination, all on the device.

mod chain;
mod derive;
mod encode;
mod job;
mod lens;
mod light;
pub mod resolve;
mod window;

pub(crate) use chain::Chain;
pub(crate) use derive::Deriver;
pub use derive::{Derivation, Destination};
pub use encode::{Encoding, GpuSlice, check_length};
pub(crate) use job::Job;
pub(crate) use window::Window;
