//! Turns a view's nearest surfaces into images.

use rastrum_core::{DepthDecoder, DrawList, Output, Pixels, Size};
use rayon::prelude::*;

use crate::tiles::{self, TILE_HEIGHT, TILE_WIDTH};
use crate::visibility::Tile;

/// The outputs that need only ids and depth, or `None` for any other.
pub fn unshaded(
    output: Output,
    tiles: &[Tile],
    size: Size,
    draws: &DrawList,
    decoder: DepthDecoder,
) -> Option<Pixels> {
    let draw = |id: u32| (id != 0).then(|| &draws.draws[draws.index_of(id)]);
    Some(match output {
        Output::RawDepth => Pixels::F32(map(tiles, size, |_, depth| depth)),
        Output::Depth => Pixels::F32(map(tiles, size, |id, depth| match id {
            0 => 0.0,
            _ => decoder.distance(depth),
        })),
        Output::Triangle => Pixels::U32(map(tiles, size, |id, _| id)),
        Output::Instance => {
            Pixels::U32(map(tiles, size, |id, _| draw(id).map_or(0, |draw| draw.instance + 1)))
        }
        Output::Material => {
            Pixels::U32(map(tiles, size, |id, _| draw(id).map_or(0, |draw| draw.material + 1)))
        }
        _ => return None,
    })
}

/// An image, by rows, of a function of each pixel's id and depth.
fn map<T: Copy + Default + Send>(
    tiles: &[Tile],
    size: Size,
    value: impl Fn(u32, f32) -> T + Sync,
) -> Vec<T> {
    let mut image = vec![T::default(); size.pixel_count()];
    image.par_chunks_mut(size.width as usize).enumerate().for_each(|(y, row)| {
        let band = &tiles[y / TILE_HEIGHT * tiles::column_count(size)..];
        for (x, pixel) in row.iter_mut().enumerate() {
            let (block, lane) = tiles::locate(x, y);
            let block = &band[x / TILE_WIDTH][block];
            *pixel = value(block.id[lane], block.depth[lane]);
        }
    });
    image
}
