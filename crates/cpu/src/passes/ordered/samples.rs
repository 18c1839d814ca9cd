//! The depth, stencil and colour of every sample of a tile, and the draws that change them.

use bytemuck::zeroed_vec;
use rastrum_core::{DrawState, Settings, Topology};

use super::blend::{self, Color};
use crate::passes::fragments::{self, Fragments};
use crate::raster::{DepthTile, Triangle};
use crate::shade::{Quantity, SceneView, Shaded, ShadingQueue};
use crate::tiles::{BLOCKS, LANES, Lanes, Origin};

/// Enough fragments to fill vectors, and few enough to stay in the cache.
const SHADED_TOGETHER: usize = 256;

/// A tile's planes, one for each sample.
pub struct Samples {
    /// An id here is an opaque surface that has yet to be shaded into `colors`.
    pub nearest: Vec<DepthTile>,
    pub colors: Vec<[Lanes<Color>; BLOCKS]>,
    stencil: Vec<[Lanes<u8>; BLOCKS]>,
    /// For each fragment in the queue, the samples that it is to write.
    passed: Vec<u16>,
}

impl Samples {
    /// The memory that a sample takes.
    pub const BYTES_EACH: usize = size_of::<(f32, u32, Color)>() + size_of::<u8>();

    pub fn new(count: usize, background: Color) -> Self {
        let mut colors: Vec<[Lanes<Color>; BLOCKS]> = zeroed_vec(count);
        colors.as_flattened_mut().fill([background; LANES]);
        Self { nearest: zeroed_vec(count), colors, stencil: zeroed_vec(count), passed: Vec::new() }
    }

    /// Shades the opaque surfaces that wait, each once for a pixel.
    #[inline(always)]
    pub fn shade_opaque(&mut self, shading: &mut TileShading) {
        shading.queue.push_nearest(&self.nearest);
        for Shaded { id, block, lane, value } in shading.shade() {
            let color = blend::premultiplied(value);
            for (nearest, colors) in self.nearest.iter().zip(&mut self.colors) {
                if nearest[block].id[lane] == id {
                    colors[block][lane] = color;
                }
            }
        }
        self.nearest.as_flattened_mut().iter_mut().for_each(|block| block.id = [0; LANES]);
    }

    /// Applies the fragments of `triangles`, which are of one draw, after `shade_opaque`. No test
    /// depends on colour, so fragments are tested at once and shaded when many have passed.
    #[inline(always)]
    pub fn draw(&mut self, triangles: &[&Triangle], shading: &mut TileShading) {
        let TileShading { source, settings, .. } = *shading;
        let draw = &source.draws.draws[triangles[0].draw as usize];
        let state = source.draws.state(draw, settings);
        for triangle in triangles {
            let is_front =
                draw.topology != Topology::Triangles || triangle.counter_clockwise != draw.mirrored;
            shading.fragments.start(triangle);
            for block in shading.origin.blocks_within(triangle.pixels) {
                let mut lanes = shading.fragments.cover(block, fragments::all);
                for lane in lanes {
                    match self.test(state, is_front, &shading.fragments.depths, block, lane) {
                        0 => lanes.remove(lane),
                        samples => self.passed.push(samples),
                    }
                }
                shading.queue.push(block, lanes, &[triangle.id; LANES]);
            }
            if self.passed.len() >= SHADED_TOGETHER {
                self.write(state, shading);
            }
        }
        self.write(state, shading);
    }

    /// Runs the tests on each of a fragment's samples, and returns a bit for each that passed.
    #[inline(always)]
    fn test(
        &mut self,
        state: &DrawState,
        is_front: bool,
        depths: &[Lanes<f32>],
        block: usize,
        lane: usize,
    ) -> u16 {
        let mut passed = 0;
        for (sample, depths) in depths.iter().enumerate() {
            let (depth, stored) = (depths[lane], &mut self.nearest[sample][block].depth[lane]);
            let stencil = &mut self.stencil[sample][block][lane];
            let passes = depth > 0.0 && blend::test(state, is_front, depth, stored, stencil);
            passed |= u16::from(passes) << sample;
        }
        passed
    }

    #[inline(always)]
    fn write(&mut self, state: &DrawState, shading: &mut TileShading) {
        for (Shaded { block, lane, value, .. }, passed) in shading.shade().zip(&self.passed) {
            for (sample, colors) in self.colors.iter_mut().enumerate() {
                if passed >> sample & 1 != 0 {
                    blend::write(state, value, &mut colors[block][lane]);
                }
            }
        }
        self.passed.clear();
    }

    /// The mean of each pixel's samples, after `shade_opaque`.
    #[inline(always)]
    pub fn resolve(&self, block: usize) -> Lanes<Color> {
        let mut mean = self.colors[0][block];
        for plane in &self.colors[1..] {
            for (sum, value) in mean.as_flattened_mut().iter_mut().zip(plane[block].as_flattened())
            {
                *sum += value;
            }
        }
        let share = 1.0 / self.colors.len() as f32;
        mean.as_flattened_mut().iter_mut().for_each(|sum| *sum *= share);
        mean
    }
}

/// What makes and shades the fragments of one tile.
pub struct TileShading<'a> {
    pub source: SceneView<'a>,
    pub settings: &'a Settings,
    pub quantity: Quantity,
    pub origin: Origin,
    pub fragments: Fragments<'a>,
    pub queue: ShadingQueue<'a>,
}

impl TileShading<'_> {
    /// Takes the ids of `span` from now on. The queue must be empty.
    pub fn enter_span(&mut self, span: u32) {
        self.source = self.source.in_span(span);
        self.fragments = Fragments::new(self.source, self.origin);
        self.queue = ShadingQueue::new(self.source);
    }

    /// Empties the queue, and gives each fragment its straight colour.
    #[inline(always)]
    pub fn shade(&mut self) -> impl Iterator<Item = Shaded> {
        self.queue.shade(self.origin, self.quantity)
    }
}
