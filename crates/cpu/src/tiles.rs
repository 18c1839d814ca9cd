//! How an image is cut up: into tiles, which are cut into blocks, whose pixels are vector lanes.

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

/// One value for each pixel of a block.
pub type Lanes<T> = [T; LANES];

/// The first pixel of a tile.
#[derive(Clone, Copy)]
pub struct Origin {
    pub x: usize,
    pub y: usize,
}

impl Origin {
    /// The image coordinates of a lane of one of the tile's blocks.
    #[inline(always)]
    pub fn pixel(self, block: usize, lane: usize) -> (u32, u32) {
        let x = self.x + block % BLOCK_COLUMNS * BLOCK_SIDE + lane % BLOCK_SIDE;
        let y = self.y + block / BLOCK_COLUMNS * BLOCK_SIDE + lane / BLOCK_SIDE;
        (x as u32, y as u32)
    }
}

/// The block and lane of a pixel within its tile.
#[inline(always)]
pub fn locate(x: usize, y: usize) -> (usize, usize) {
    let (x, y) = (x % TILE_WIDTH, y % TILE_HEIGHT);
    (y / BLOCK_SIDE * BLOCK_COLUMNS + x / BLOCK_SIDE, y % BLOCK_SIDE * BLOCK_SIDE + x % BLOCK_SIDE)
}

/// Tiles across an image.
pub fn column_count(size: Size) -> usize {
    (size.width as usize).div_ceil(TILE_WIDTH)
}

/// Rows of tiles in an image. Each is called a band.
pub fn band_count(size: Size) -> usize {
    (size.height as usize).div_ceil(TILE_HEIGHT)
}
