//! The CPU back end of Rastrum: the default without a GPU, and the reference for the kernels.
//!
//! It follows `docs/rasterization.md` to the bit and shares no rasterization code with them.
//! A view goes through these modules in order:
//!
//! | Module | Job |
//! |---|---|
//! | `clusters` | Cuts each primitive into runs of elements, once for a scene |
//! | `setup` | Turns a cluster into snapped triangles |
//! | `pass` | Runs setup in batches of bounded size and hands each tile its triangles in order |
//! | `coverage` | Finds a triangle's samples and their depth, 4×4 pixels at a time |
//! | `visibility` | Keeps each pixel's nearest surface |
//! | `shade` | Shades those, a vector of fragments at a time |
//! | `outputs` | Turns it all into images |
//!
//! `frame` lists the passes. Colour with multisampling or blending takes the pass in `ordered`.
//!
//! This crate is internal. Programs should depend on `rastrum`.

mod backend;
mod clusters;
mod counts;
mod coverage;
mod fragments;
mod frame;
mod inspect;
mod ordered;
mod outputs;
mod pass;
mod setup;
mod shade;
mod simd;
mod stats;
mod tiles;
mod visibility;

pub use backend::CpuBackend;
pub use setup::{Piece, Trace};
