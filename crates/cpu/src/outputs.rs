//! A view's images, which are kept by tiles and put into rows when they are read.

use std::array::from_fn;

use bytemuck::Zeroable;
use rastrum_core::{
    DepthDecoder, Draw, DrawList, Error, Output, Pixels, Result, Settings, Size, srgb,
};
use rayon::prelude::*;

use crate::counts;
use crate::frame::SceneView;
use crate::ordered::merge::premultiplied;
use crate::shade::{Quantity, Queue, Shaded};
use crate::simd::vectorized;
use crate::tiles::{
    self, BLOCK_SIDE, BLOCKS, LANES, Lanes, Origin, TILE_HEIGHT, TILE_PIXELS, TILE_WIDTH,
};
use crate::visibility::{self, Nearest};

/// What a frame leaves of one view. Whatever it does not need is empty.
#[derive(Default)]
pub struct ViewImages {
    pub nearest: Vec<Nearest>,
    pub counts: Vec<counts::Tile>,
    pub shaded: Vec<ShadedImage>,
}

/// An output for which `Output::is_shaded` holds.
pub struct ShadedImage {
    pub output: Output,
    /// With their channels interleaved.
    pub values: Vec<f32>,
    /// What stands for the tiles that no triangle has touched, if they were left unwritten.
    pub blank: Option<[f32; 4]>,
}

impl ViewImages {
    /// Makes room for the outputs of `settings`, and returns how many allocations that took.
    pub fn prepare(&mut self, settings: &Settings, needs_nearest: bool) -> Result<u32> {
        let tile_count = tiles::column_count(settings.size) * tiles::band_count(settings.size);
        let needs_counts = settings.outputs.iter().any(|output| output.is_count());
        let mut allocations = resize(&mut self.nearest, usize::from(needs_nearest) * tile_count)?
            + resize(&mut self.counts, usize::from(needs_counts) * tile_count)?;
        self.shaded.retain(|held| settings.outputs.contains(&held.output));
        for &output in settings.outputs.iter().filter(|output| output.is_shaded()) {
            if !self.shaded.iter().any(|held| held.output == output) {
                self.shaded.push(ShadedImage { output, values: Vec::new(), blank: None });
            }
        }
        for ShadedImage { output, values, .. } in &mut self.shaded {
            allocations += resize(values, tile_count * TILE_PIXELS * output.channels() as usize)?;
        }
        Ok(allocations)
    }

    /// The memory that this holds.
    pub fn bytes(&self) -> usize {
        let shaded: usize = self.shaded.iter().map(|image| size_of_val(&*image.values)).sum();
        shaded + size_of_val(&*self.nearest) + size_of_val(&*self.counts)
    }

    /// One of the outputs that this was prepared for, by rows.
    pub fn read(
        &self,
        output: Output,
        size: Size,
        draws: &DrawList,
        decoder: DepthDecoder,
    ) -> Option<Pixels> {
        let nearest = |block: usize| &self.nearest[block / BLOCKS].blocks[block % BLOCKS];
        let counts = self.counts.as_flattened();
        let distances = |block: usize| {
            let visibility::Block { depth, id } = nearest(block);
            from_fn(|lane| if id[lane] == 0 { 0.0 } else { decoder.distance(depth[lane]) })
        };
        let of_draws = |number: fn(&Draw) -> u32| {
            let of_id = |id| if id == 0 { 0 } else { number(&draws.draws[draws.index_of(id)]) + 1 };
            Pixels::U32(by_rows(size, |block| nearest(block).id.map(of_id)))
        };
        Some(match output {
            Output::RawDepth => Pixels::F32(by_rows(size, |block| nearest(block).depth)),
            Output::Depth => Pixels::F32(by_rows(size, distances)),
            Output::Triangle => Pixels::U32(by_rows(size, |block| nearest(block).id)),
            Output::Instance => of_draws(|draw| draw.instance),
            Output::Material => of_draws(|draw| draw.material),
            Output::Coverage => Pixels::U32(by_rows(size, |block| counts[block].coverage)),
            Output::Overdraw => Pixels::U32(by_rows(size, |block| counts[block].overdraw)),
            _ => Pixels::F32(match output.channels() {
                2 => self.shaded_by_rows::<2, _>(output, size, |block| *block)?.into_flattened(),
                3 => self.shaded_by_rows::<3, _>(output, size, |block| *block)?.into_flattened(),
                _ => self.shaded_by_rows::<4, _>(output, size, |block| *block)?.into_flattened(),
            }),
        })
    }

    /// A colour output by rows, as 8-bit sRGB with straight alpha.
    pub fn read_srgb8(&self, output: Output, size: Size) -> Option<Vec<[u8; 4]>> {
        let encoder = srgb::Encoder::get();
        self.shaded_by_rows(output, size, |block| {
            vectorized(
                #[inline(always)]
                || encoder.straight_block(block),
            )
        })
    }

    /// What `convert` makes of the blocks of an output that has `N` channels.
    fn shaded_by_rows<const N: usize, T: Zeroable + Copy + Send + Sync>(
        &self,
        output: Output,
        size: Size,
        convert: impl Fn(&Lanes<[f32; N]>) -> Lanes<T> + Sync,
    ) -> Option<Vec<T>> {
        let image = self.shaded.iter().find(|held| held.output == output)?;
        let blocks = image.values.as_chunks().0.as_chunks().0;
        let blank = image.blank.map(|pixel| convert(&[from_fn(|channel| pixel[channel]); LANES]));
        Some(by_rows(size, |block| match blank {
            Some(blank) if !self.nearest[block / BLOCKS].is_touched => blank,
            _ => convert(&blocks[block]),
        }))
    }
}

/// Returns the number of allocations. The contents are left undefined, for a pass to fill.
fn resize<T: Zeroable>(values: &mut Vec<T>, count: usize) -> Result<u32> {
    if values.len() == count {
        return Ok(0);
    }
    *values = Vec::new();
    *values = bytemuck::try_zeroed_vec(count)
        .map_err(|()| Error::OutOfMemory { bytes: (count * size_of::<T>()) as u64 })?;
    Ok(u32::from(count > 0))
}

/// An image by rows, from the `values` of each block by its place among the tiles.
fn by_rows<T>(size: Size, values: impl Fn(usize) -> Lanes<T> + Sync) -> Vec<T>
where
    T: Zeroable + Copy + Send,
{
    let (mut image, width) = (bytemuck::zeroed_vec(size.pixel_count()), size.width as usize);
    image.par_chunks_mut(BLOCK_SIDE * width).enumerate().for_each(|(block_row, rows)| {
        for x in (0..width).step_by(BLOCK_SIDE) {
            let block = values(tiles::block_at(size, x, BLOCK_SIDE * block_row));
            for (row, values) in rows.chunks_mut(width).zip(block.as_chunks::<BLOCK_SIDE>().0) {
                match row[x..].first_chunk_mut() {
                    Some(whole) => *whole = *values,
                    None => row[x..].copy_from_slice(&values[..width - x]),
                }
            }
        }
    });
    image
}

/// Shades each pixel's nearest surface into `image`.
pub fn shade_nearest(
    source: SceneView,
    settings: &Settings,
    nearest: &[Nearest],
    image: &mut ShadedImage,
) {
    let output = image.output;
    image.blank = Some(if output.is_color() { settings.background } else { [0.0; 4] });
    let (channels, columns) = (output.channels() as usize, tiles::column_count(settings.size));
    let tiles = image.values.par_chunks_mut(TILE_PIXELS * channels).zip(nearest).enumerate();
    let shade_tile =
        |queue: &mut Queue, (index, (pixels, nearest)): (usize, (&mut [f32], &Nearest))| {
            let origin =
                Origin { x: index % columns * TILE_WIDTH, y: index / columns * TILE_HEIGHT };
            vectorized(
                #[inline(always)]
                || {
                    queue.push_nearest(std::slice::from_ref(&nearest.blocks));
                    let fragments = queue.shade(origin, Quantity::Output(output));
                    match channels {
                        2 => write(pixels, [0.0; 2], fragments, |[u, v, ..]| [u, v]),
                        3 => write(pixels, [0.0; 3], fragments, |[x, y, z, _]| [x, y, z]),
                        _ => write(pixels, settings.background, fragments, premultiplied),
                    }
                },
            );
        };
    let touched = tiles.with_max_len(8).filter(|(_, (_, nearest))| nearest.is_touched);
    touched.for_each_init(|| Queue::new(source), shade_tile);
}

#[inline(always)]
fn write<const N: usize>(
    tile: &mut [f32],
    background: [f32; N],
    fragments: impl ExactSizeIterator<Item = Shaded>,
    channels: impl Fn([f32; 4]) -> [f32; N],
) {
    let pixels = &mut tile.as_chunks_mut().0[..TILE_PIXELS];
    if fragments.len() < TILE_PIXELS {
        pixels.fill(background);
    }
    for Shaded { block, lane, value, .. } in fragments {
        pixels[block * LANES + lane] = channels(value);
    }
}
