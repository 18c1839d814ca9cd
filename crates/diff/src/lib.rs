//! The differentiable operators: rasterization, interpolation, texturing and visibility.
//!
//! Each operator is a function that adds launches to a [`Plan`], given its inputs, its outputs and
//! its options. The caller owns all memory, and has checked the arrays' shapes and types against
//! `docs/reference/gradients.md`. A [`Processor`] then runs the same launches on a GPU, the CPU or the
//! emulator. Nothing is read back, so nothing waits for a GPU.
//!
//! This crate is internal. Programs should use the Python package's `rastrum.torch`.

mod array;
mod interpolate;
mod plan;
mod processor;
mod rasterize;
mod texture;
mod visibility;

pub use array::Array;
pub use interpolate::{interpolate, interpolate_grad};
pub use plan::Plan;
pub use processor::Processor;
pub use rasterize::{rasterize, rasterize_grad};
pub use texture::{Sampling, mipmaps, texture, texture_grad};
pub use visibility::{antialias, antialias_grad, edges_grad, topology};
