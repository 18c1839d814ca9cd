//! The CPU back end of Rastrum: the default without a GPU, and the reference for the kernels.
//!
//! It follows `docs/reference/rasterization.md` to the bit and shares no rasterization code with them.
//! Each of its layers imports only those below it:
//!
//! | Layer | Job |
//! |---|---|
//! | `backend` | Holds the scene and the last frame, and shares the views among threads |
//! | `frame`, `inspect` | List the passes of one view, and what the viewer shows of it |
//! | `output` | Keeps a frame's images and puts them into rows |
//! | `passes` | Fill tiles: nearest surfaces, their shading, counts, and blended or multisampled colour |
//! | `shade` | Shades a vector of fragments at a time |
//! | `raster` | Snaps triangles, hands each tile its own in order, and finds their samples and depth |
//! | `geometry` | Cuts each primitive into clusters, once for a scene |
//! | `simd`, `tiles`, `stats` | Vectors, the shape of a tile, and counters |
//!
//! This crate is internal. Programs should depend on `rastrum`.

mod backend;
mod frame;
mod geometry;
mod inspect;
mod output;
mod passes;
mod raster;
mod shade;
mod simd;
mod stats;
mod tiles;

pub use backend::CpuBackend;
pub use raster::{Piece, Trace};
