//! Where a frame's images are kept, and how they are read.

mod packed;
mod storage;
mod tiled;

pub use packed::PackedImages;
pub use tiled::TiledImages;
