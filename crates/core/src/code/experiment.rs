//! Changes to the CUDA pipelines that must not change the image. See `docs/reference/stages.md`.

use std::collections::BTreeMap;

use super::SourceFile;
use crate::settings::named_enum;
use crate::{Error, Pipeline, Result};

const TILE_SIZES: [u32; 3] = [8, 16, 32];
const BIN_SIZES: [u32; 5] = [16, 32, 64, 128, 256];
const MAX_SMALL_TRIANGLE: u32 = 4096;

named_enum! {
    /// A stage that a file can replace.
    Stage, "stage" {
        /// `tiled`: transforms, clips and culls.
        Setup = "setup",
        /// `tiled`: sorts triangles into bins.
        Bin = "bin",
        /// `tiled`: sorts bins into tiles.
        Coarse = "coarse",
        /// `tiled`: draws opaque triangles.
        Fine = "fine",
        /// Blends in draw order.
        Ordered = "ordered",
        /// Blends in depth order.
        Sorted = "sorted",
        /// `hybrid`: culls clusters.
        Cull = "cull",
        /// `hybrid`: transforms clusters and draws tiny triangles.
        Clusters = "clusters",
        /// `hybrid`: draws medium triangles and lists large ones.
        Scatter = "scatter",
        /// `hybrid`: draws large triangles.
        Regions = "regions",
        /// `hybrid`: tests alpha masks.
        Masks = "masks",
        /// Shades each pixel's visible surface.
        Shade = "shade",
    }
}

impl Stage {
    /// The pipeline whose opaque draws go through it, unless both use it alike.
    pub fn pipeline(self) -> Option<Pipeline> {
        match self {
            Self::Setup | Self::Bin | Self::Coarse | Self::Fine => Some(Pipeline::Tiled),
            Self::Ordered | Self::Sorted | Self::Shade => None,
            _ => Some(Pipeline::Hybrid),
        }
    }
}

/// Replaced stages and sizes for the CUDA back end. Any but the default needs NVRTC.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Experiment {
    /// The code to run in place of built-in stages.
    pub stages: BTreeMap<Stage, SourceFile>,
    /// The side in pixels of the tiles that `tiled` makes lists for: 8, 16 or 32.
    pub tile_size: u32,
    /// The side of its bins: a power of two, from twice the tile's up to 256.
    pub bin_size: u32,
    /// `hybrid` draws a triangle of up to this many pixels without tiles: 0 to 4096.
    pub small_triangle: u32,
    /// Whether a frame fails if a stage breaks its contract. Such a frame is slow.
    pub check: bool,
}

impl Default for Experiment {
    fn default() -> Self {
        let stages = BTreeMap::new();
        Self { stages, tile_size: 8, bin_size: 128, small_triangle: 128, check: false }
    }
}

impl Experiment {
    pub(crate) fn validate(&self) -> Result<()> {
        let Self { tile_size, bin_size, small_triangle, .. } = *self;
        let fault = if !TILE_SIZES.contains(&tile_size) {
            format!("the tile size is {tile_size}, but must be 8, 16 or 32")
        } else if !BIN_SIZES.contains(&bin_size) || bin_size <= tile_size {
            let least = 2 * tile_size;
            format!("the bin size is {bin_size}, but must be a power of two from {least} to 256")
        } else if small_triangle > MAX_SMALL_TRIANGLE {
            format!(
                "the small-triangle threshold is {small_triangle}, but must be from 0 to \
                 {MAX_SMALL_TRIANGLE} pixels"
            )
        } else {
            return Ok(());
        };
        Err(Error::Invalid(fault))
    }
}
