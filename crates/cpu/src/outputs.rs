//! A view's images, which are kept by tiles and put into rows when they are read.

use bytemuck::Zeroable;
use rastrum_core::{DepthDecoder, DrawList, Error, Output, Pixels, Result, Settings, Size};
use rayon::prelude::*;

use crate::surfaces::{SceneView, Surfaces};
use crate::tiles::{self, LANES, Origin, TILE_HEIGHT, TILE_PIXELS, TILE_WIDTH};
use crate::{counts, visibility};

/// What a frame leaves of one view. Whatever it does not need is empty.
#[derive(Default)]
pub struct ViewImages {
    pub nearest: Vec<visibility::Tile>,
    pub counts: Vec<counts::Tile>,
    /// The outputs for which `Output::is_shaded` holds, with their channels interleaved.
    pub shaded: Vec<(Output, Vec<f32>)>,
}

impl ViewImages {
    /// Makes room for the outputs of `settings`, and returns how many allocations that took.
    pub fn prepare(&mut self, settings: &Settings, needs_nearest: bool) -> Result<u32> {
        let tile_count = tiles::column_count(settings.size) * tiles::band_count(settings.size);
        let needs_counts = settings.outputs.iter().any(|output| output.is_count());
        let mut allocations = resize(&mut self.nearest, usize::from(needs_nearest) * tile_count)?
            + resize(&mut self.counts, usize::from(needs_counts) * tile_count)?;
        self.shaded.retain(|(output, _)| settings.outputs.contains(output));
        for &output in settings.outputs.iter().filter(|output| output.is_shaded()) {
            if !self.shaded.iter().any(|held| held.0 == output) {
                self.shaded.push((output, Vec::new()));
            }
        }
        for (output, values) in &mut self.shaded {
            allocations += resize(values, tile_count * TILE_PIXELS * output.channels() as usize)?;
        }
        Ok(allocations)
    }

    /// The memory that this holds.
    pub fn bytes(&self) -> usize {
        let shaded: usize = self.shaded.iter().map(|(_, values)| size_of_val(&**values)).sum();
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
        let (nearest, counts) = (self.nearest.as_flattened(), self.counts.as_flattened());
        let id = |at: usize| nearest[at / LANES].id[at % LANES];
        let depth = |at: usize| nearest[at / LANES].depth[at % LANES];
        let distance = |at| if id(at) == 0 { 0.0 } else { decoder.distance(depth(at)) };
        let draw = |at| (id(at) != 0).then(|| &draws.draws[draws.index_of(id(at))]);
        let integers = |value: &(dyn Fn(usize) -> u32 + Sync)| {
            Pixels::U32(by_rows(size, 1, |at, _| value(at)))
        };
        Some(match output {
            Output::RawDepth => Pixels::F32(by_rows(size, 1, |at, _| depth(at))),
            Output::Depth => Pixels::F32(by_rows(size, 1, |at, _| distance(at))),
            Output::Triangle => integers(&id),
            Output::Instance => integers(&|at| draw(at).map_or(0, |draw| draw.instance + 1)),
            Output::Material => integers(&|at| draw(at).map_or(0, |draw| draw.material + 1)),
            Output::Coverage => integers(&|at| counts[at / LANES].coverage[at % LANES]),
            Output::Overdraw => integers(&|at| counts[at / LANES].overdraw[at % LANES]),
            _ => {
                let (_, values) = self.shaded.iter().find(|held| held.0 == output)?;
                let channels = output.channels() as usize;
                Pixels::F32(by_rows(size, channels, |at, channel| values[at * channels + channel]))
            }
        })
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

/// An image by rows, from `value` of a pixel's place by tiles and a channel.
fn by_rows<T: Copy + Default + Send>(
    size: Size,
    channels: usize,
    value: impl Fn(usize, usize) -> T + Sync,
) -> Vec<T> {
    let mut image = vec![T::default(); size.pixel_count() * channels];
    image.par_chunks_mut(size.width as usize * channels).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.chunks_exact_mut(channels).enumerate() {
            let at = tiles::place(size, x, y);
            pixel.iter_mut().enumerate().for_each(|(channel, out)| *out = value(at, channel));
        }
    });
    image
}

/// Shades each pixel's nearest surface into `image`, which is by tiles.
pub fn shade_nearest(
    source: SceneView,
    settings: &Settings,
    nearest: &[visibility::Tile],
    output: Output,
    image: &mut [f32],
) {
    let (channels, columns) = (output.channels() as usize, tiles::column_count(settings.size));
    let background = if output.is_color() { settings.background } else { [0.0; 4] };
    let tiles = image.par_chunks_mut(TILE_PIXELS * channels).zip(nearest).enumerate();
    tiles.with_max_len(8).for_each(|(index, (pixels, nearest))| {
        let origin = Origin { x: index % columns * TILE_WIDTH, y: index / columns * TILE_HEIGHT };
        let mut surfaces = Surfaces::new(source);
        for (at, pixel) in pixels.chunks_exact_mut(channels).enumerate() {
            let (block, lane) = (at / LANES, at % LANES);
            let (x, y) = origin.pixel(block, lane);
            match nearest[block].id[lane] {
                0 => pixel.iter_mut().zip(background).for_each(|(out, value)| *out = value),
                id => surfaces.get(id).write(output, x, y, pixel),
            }
        }
    });
}
