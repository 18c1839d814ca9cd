//! The CUDA back end of Rastrum: a frame as a list of kernel launches on a [`Device`].
//!
//! This crate is internal. Programs should depend on `rastrum`.

mod device;
mod texture_units;

pub use device::{Device, Launch};
pub use texture_units::{TextureUnits, UnitSampler};
