//! The rules of `docs/reference/rasterization.md`: from clusters to each tile's triangles, and from a
//! triangle to its samples and their depth. Nothing here shades.

mod binning;
mod coverage;
mod depth;
mod pyramid;
mod setup;
mod trace;

pub use binning::{Binner, DrawOrder, TileWork, Workspace};
pub use coverage::Coverage;
pub use depth::{DepthBlock, DepthTile};
pub use pyramid::{DepthPyramid, Footprint};
pub use setup::{ClipFromModel, Triangle, View, Viewport};
pub use trace::{Piece, Trace};
