//! Where a frame's images are kept, and how they are read.

mod tiled;

pub use tiled::TiledImages;
