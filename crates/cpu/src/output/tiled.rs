//! A view's images, which are kept by tiles and put into rows when they are read.

use std::array::from_fn;

use bytemuck::Zeroable;
use rastrum_core::{
    CountOutput, DepthDecoder, Draw, DrawList, KeyOutput, Output, OutputSource, Pixels, Result,
    Settings, Size, srgb,
};
use rayon::prelude::*;

use super::storage::resize;
use crate::passes::counts;
use crate::passes::deferred::ShadedImage;
use crate::passes::visibility::Nearest;
use crate::raster::DepthBlock;
use crate::shade::Quantity;
use crate::simd::vectorized;
use crate::tiles::{self, BLOCK_SIDE, BLOCKS, LANES, Lanes, TILE_PIXELS};

/// What a frame leaves of one view. Whatever it does not need is empty.
#[derive(Default)]
pub struct TiledImages {
    pub nearest: Vec<Nearest>,
    pub counts: Vec<counts::Tile>,
    pub shaded: Vec<ShadedImage>,
}

impl TiledImages {
    /// Makes room for the outputs of `settings`, and returns how many allocations that took.
    pub fn prepare(&mut self, settings: &Settings, needs_nearest: bool) -> Result<u32> {
        let tile_count = tiles::column_count(settings.size) * tiles::band_count(settings.size);
        let needs_counts = settings.outputs.iter().any(|output| output.is_count());
        let mut allocations = resize(&mut self.nearest, usize::from(needs_nearest) * tile_count)?
            + resize(&mut self.counts, usize::from(needs_counts) * tile_count)?;
        self.shaded.retain(|held| settings.outputs.contains(&held.output));
        for &output in &settings.outputs {
            if let Some(quantity) = Quantity::of(output)
                && !self.shaded.iter().any(|held| held.output == output)
            {
                self.shaded.push(ShadedImage { output, quantity, values: Vec::new(), blank: None });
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
            let DepthBlock { depth, id } = nearest(block);
            from_fn(|lane| if id[lane] == 0 { 0.0 } else { decoder.distance(depth[lane]) })
        };
        // Each lane's span and id, unless it shows the background.
        let shown = |block: usize| -> Lanes<_> {
            let spans = self.nearest[block / BLOCKS].spans(block % BLOCKS, draws.is_wide());
            from_fn(|lane| Some((spans[lane], nearest(block).id[lane])).filter(|it| it.1 != 0))
        };
        let of_draws = |number: fn(&Draw) -> u32| {
            let of_id = |(span, id)| number(&draws.draws[draws.index_in(span, id)]) + 1;
            Pixels::U32(by_rows(size, |block| shown(block).map(|it| it.map_or(0, of_id))))
        };
        let wide_id =
            |(span, id): (u32, u32)| draws.spans[span as usize].ids_before + u64::from(id);
        Some(match output.source() {
            OutputSource::Key(key) => match key {
                KeyOutput::RawDepth => Pixels::F32(by_rows(size, |block| nearest(block).depth)),
                KeyOutput::Depth => Pixels::F32(by_rows(size, distances)),
                KeyOutput::Triangle if draws.is_wide() => {
                    Pixels::U64(by_rows(size, |block| shown(block).map(|it| it.map_or(0, wide_id))))
                }
                KeyOutput::Triangle => Pixels::U32(by_rows(size, |block| nearest(block).id)),
                KeyOutput::Instance => of_draws(|draw| draw.instance),
                KeyOutput::Material => of_draws(|draw| draw.material),
                KeyOutput::Object => of_draws(|draw| draw.object_id - 1),
                KeyOutput::Mask => {
                    Pixels::U32(by_rows(size, |block| nearest(block).id.map(|id| id.min(1))))
                }
            },
            OutputSource::Count(count) => Pixels::U32(match count {
                CountOutput::Coverage => by_rows(size, |block| counts[block].coverage),
                CountOutput::Overdraw => by_rows(size, |block| counts[block].overdraw),
            }),
            OutputSource::Color(_) | OutputSource::Surface(_) => match output.channels() {
                1 => self.read_shaded::<1>(output, size)?,
                2 => self.read_shaded::<2>(output, size)?,
                3 => self.read_shaded::<3>(output, size)?,
                _ => self.read_shaded::<4>(output, size)?,
            },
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

    fn read_shaded<const N: usize>(&self, output: Output, size: Size) -> Option<Pixels>
    where
        [f32; N]: Zeroable,
    {
        let pixels = self.shaded_by_rows::<N, _>(output, size, |block| *block)?;
        Some(Pixels::F32(pixels.into_flattened()))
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
