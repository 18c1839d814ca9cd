//! How an image is cut up: into tiles, which are cut into blocks, whose pixels are vector lanes.

use std::ops::{BitAnd, BitOr, Not};

use rastrum_core::Size;

/// Pixels along a block's side.
pub const BLOCK_SIDE: usize = 4;
/// Pixels in a block, by rows.
pub const LANES: usize = BLOCK_SIDE * BLOCK_SIDE;
/// Pixels across a tile. At most 64, so that edge functions fit 32 bits.
pub const TILE_WIDTH: usize = 64;
/// Pixels down a tile. Its ids and depth fit the first-level cache.
pub const TILE_HEIGHT: usize = 32;
/// Blocks across a tile.
pub const BLOCK_COLUMNS: usize = TILE_WIDTH / BLOCK_SIDE;
/// Blocks down a tile.
pub const BLOCK_ROWS: usize = TILE_HEIGHT / BLOCK_SIDE;
/// Blocks in a tile, by rows.
pub const BLOCKS: usize = BLOCK_COLUMNS * BLOCK_ROWS;

/// Pixels in a tile.
pub const TILE_PIXELS: usize = BLOCKS * LANES;

/// One value for each pixel of a block.
pub type Lanes<T> = [T; LANES];

/// Some lanes of a block. It iterates over them.
#[derive(Clone, Copy, PartialEq)]
pub struct LaneMask(u32);

impl LaneMask {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << LANES) - 1);

    /// The lanes that pass `test`.
    #[inline(always)]
    pub fn such_that(test: impl Fn(usize) -> bool) -> Self {
        Self((0..LANES).fold(0, |bits, lane| bits | u32::from(test(lane)) << lane))
    }

    /// The lanes where `a > b`.
    #[inline(always)]
    pub fn greater(a: &Lanes<f32>, b: &Lanes<f32>) -> Self {
        Self::such_that(|lane| a[lane] > b[lane])
    }

    #[inline(always)]
    pub fn remove(&mut self, lane: usize) {
        self.0 &= !(1 << lane);
    }
}

impl Not for LaneMask {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ Self::ALL.0)
    }
}

impl BitAnd for LaneMask {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for LaneMask {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl IntoIterator for LaneMask {
    type Item = usize;
    type IntoIter = SetLanes;

    fn into_iter(self) -> SetLanes {
        SetLanes(self.0)
    }
}

/// The lanes of a [`LaneMask`], from the lowest.
pub struct SetLanes(u32);

impl Iterator for SetLanes {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lane = self.0.trailing_zeros() as usize;
        self.0 &= self.0.wrapping_sub(1);
        (lane < LANES).then_some(lane)
    }
}

/// The first and last column and row of some pixels.
#[derive(Clone, Copy)]
pub struct PixelBox {
    pub x: [u16; 2],
    pub y: [u16; 2],
}

impl PixelBox {
    /// The smallest box that holds both.
    pub fn union(self, other: Self) -> Self {
        let widen = |a: [u16; 2], b: [u16; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        Self { x: widen(self.x, other.x), y: widen(self.y, other.y) }
    }

    /// The number of pixels.
    pub fn area(self) -> usize {
        [self.x, self.y].map(|[first, last]| usize::from(last - first) + 1).iter().product()
    }
}

/// The first pixel of a tile.
#[derive(Clone, Copy)]
pub struct Origin {
    pub x: usize,
    pub y: usize,
}

impl Origin {
    /// The first and last column and row of the blocks under `pixels`, which must touch the tile.
    #[inline(always)]
    pub fn block_box(self, pixels: PixelBox) -> [[usize; 2]; 2] {
        let blocks = |[first, last]: [u16; 2], start: usize, side: usize| {
            let first = usize::from(first).saturating_sub(start);
            [first / BLOCK_SIDE, usize::from(last).wrapping_sub(start).min(side - 1) / BLOCK_SIDE]
        };
        [blocks(pixels.x, self.x, TILE_WIDTH), blocks(pixels.y, self.y, TILE_HEIGHT)]
    }

    /// Those blocks.
    #[inline(always)]
    pub fn blocks_within(self, pixels: PixelBox) -> impl Iterator<Item = usize> {
        let [[left, right], [top, bottom]] = self.block_box(pixels);
        (top..bottom + 1)
            .flat_map(move |row| row * BLOCK_COLUMNS + left..row * BLOCK_COLUMNS + right + 1)
    }

    /// The lanes of one of those blocks that are in `pixels`.
    #[inline(always)]
    pub fn lanes_within(self, block: usize, pixels: PixelBox) -> LaneMask {
        let x = (self.x + block % BLOCK_COLUMNS * BLOCK_SIDE) as u32;
        let y = (self.y + block / BLOCK_COLUMNS * BLOCK_SIDE) as u32;
        // A run of bits, `width` for each column or row of the block that is in the range.
        let bits = |[first, last]: [u16; 2], start: u32, width: u32| {
            let below = |end: u32| (1 << (width * end.saturating_sub(start).min(4))) - 1_u32;
            below(u32::from(last) + 1) & !below(first.into())
        };
        LaneMask((bits(pixels.x, x, 1) * 0x1111) & bits(pixels.y, y, 4))
    }
}

/// The place of a pixel's block in an image that is kept by tiles and then blocks.
#[inline(always)]
pub fn block_at(size: Size, x: usize, y: usize) -> usize {
    let tile = y / TILE_HEIGHT * column_count(size) + x / TILE_WIDTH;
    let block = y % TILE_HEIGHT / BLOCK_SIDE * BLOCK_COLUMNS + x % TILE_WIDTH / BLOCK_SIDE;
    tile * BLOCKS + block
}

/// Tiles across an image.
pub fn column_count(size: Size) -> usize {
    (size.width as usize).div_ceil(TILE_WIDTH)
}

/// Rows of tiles in an image. Each is called a band.
pub fn band_count(size: Size) -> usize {
    (size.height as usize).div_ceil(TILE_HEIGHT)
}
