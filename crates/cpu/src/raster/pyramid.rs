//! The depth pyramid: what has been drawn so far, in a form that shows which boxes it hides.

use rastrum_core::Size;
use rayon::prelude::*;

use super::depth::DepthBlock;
use crate::simd::vectorized;
use crate::tiles::{BLOCK_SIDE, LANES, PixelBox, block_at};

/// A box is tested against at most this many texels each way.
const TESTED_TEXELS: usize = 8;

/// Where the elements inside a box may land.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub pixels: PixelBox,
    /// No fragment is nearer.
    pub nearest: f64,
}

/// A texel of level l has the farthest depth among its 2^l × 2^l blocks.
pub struct DepthPyramid {
    levels: Vec<Level>,
}

struct Level {
    columns: usize,
    /// The bits of depths, which are in the same order as the depths.
    texels: Vec<u32>,
}

impl DepthPyramid {
    /// `block` gives the block at a place of [`block_at`].
    pub fn new<'a>(size: Size, block: impl Fn(usize) -> &'a DepthBlock + Sync) -> Self {
        let (width, height) = (size.width as usize, size.height as usize);
        let columns = width.div_ceil(BLOCK_SIDE);
        let mut texels = vec![0; columns * height.div_ceil(BLOCK_SIDE)];
        texels.par_chunks_mut(columns).enumerate().for_each(|(row, texels)| {
            vectorized(
                #[inline(always)]
                || {
                    for (column, texel) in texels.iter_mut().enumerate() {
                        let (x, y) = (column * BLOCK_SIDE, row * BLOCK_SIDE);
                        *texel = farthest(block(block_at(size, x, y)), [width - x, height - y]);
                    }
                },
            );
        });
        Self {
            levels: std::iter::successors(Some(Level { columns, texels }), Level::above).collect(),
        }
    }

    /// An equal depth hides nothing, as the earlier triangle keeps a tie.
    #[inline(always)]
    pub fn hides(&self, Footprint { pixels, nearest }: Footprint) -> bool {
        let blocks = [pixels.x, pixels.y].map(|ends| ends.map(|at| usize::from(at) / BLOCK_SIDE));
        let mut shift = 0;
        while blocks.iter().any(|[first, last]| (last >> shift) - (first >> shift) >= TESTED_TEXELS)
        {
            shift += 1;
        }
        let [[left, right], [top, bottom]] = blocks.map(|ends| ends.map(|at| at >> shift));
        let Level { columns, texels } = &self.levels[shift];
        (top..=bottom).all(|row| {
            let texels = &texels[row * columns..][left..=right];
            texels.iter().all(|&bits| nearest < f32::from_bits(bits).into())
        })
    }
}

/// Only the block's first `columns` and `rows` are in the image.
#[inline(always)]
fn farthest(block: &DepthBlock, [columns, rows]: [usize; 2]) -> u32 {
    let bits = block.depth.map(f32::to_bits);
    if columns.min(rows) >= BLOCK_SIDE {
        return bits.into_iter().fold(u32::MAX, u32::min);
    }
    let lanes = (0..LANES).filter(|lane| lane % BLOCK_SIDE < columns && lane / BLOCK_SIDE < rows);
    lanes.map(|lane| bits[lane]).fold(u32::MAX, u32::min)
}

impl Level {
    fn above(&self) -> Option<Self> {
        let least = |pair: &[u32]| pair[0].min(pair[pair.len() - 1]);
        let halved = self.texels.chunks(2 * self.columns).flat_map(|rows| {
            let (upper, lower) = (&rows[..self.columns], &rows[rows.len() - self.columns..]);
            upper.chunks(2).zip(lower.chunks(2)).map(move |(a, b)| least(a).min(least(b)))
        });
        (self.texels.len() > 1)
            .then(|| Self { columns: self.columns.div_ceil(2), texels: halved.collect() })
    }
}
