//! The fixed-function back end of Rastrum, through wgpu. See `docs/reference/hardware.md`.
//!
//! This crate is internal. Programs should depend on `rastrum`.

mod adapter;
mod backend;
mod call;
mod geometry;
mod gpu;
mod layouts;
mod materials;
mod pass;
mod pipelines;
mod readback;
mod resident;
mod screen;
mod states;
mod targets;
mod timer;
mod views;

pub use backend::HardwareBackend;
pub use screen::{Canvas, Screen, Transfer};
