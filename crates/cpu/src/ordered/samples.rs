//! The depth, stencil and colour of every sample of a tile, and the draws that change them.

use bytemuck::zeroed_vec;
use rastrum_core::{DrawState, Output, Topology};

use super::ColorPass;
use super::merge::{self, Color};
use crate::fragments::{self, Fragments};
use crate::setup::Triangle;
use crate::tiles::{BLOCKS, LANES, LaneMask, Lanes, Origin};
use crate::visibility;

/// Each field has a plane for each sample.
pub struct Samples {
    /// An id here is an opaque surface that has yet to be shaded into `colors`.
    pub nearest: Vec<visibility::Tile>,
    pub colors: Vec<[Lanes<Color>; BLOCKS]>,
    stencil: Vec<[Lanes<u8>; BLOCKS]>,
}

impl Samples {
    /// The memory that a sample takes.
    pub const BYTES_EACH: usize = size_of::<(f32, u32, Color)>() + size_of::<u8>();

    pub fn new(count: usize, background: Color) -> Self {
        let mut colors: Vec<[Lanes<Color>; BLOCKS]> = zeroed_vec(count);
        colors.as_flattened_mut().fill([background; LANES]);
        Self { nearest: zeroed_vec(count), colors, stencil: zeroed_vec(count) }
    }

    /// Shades the opaque surfaces that wait in `block`, each once for a pixel.
    #[inline(always)]
    pub fn settle(&mut self, block: usize, shading: &mut TileShading) {
        for first in 0..self.nearest.len() {
            if self.nearest[first][block].id == [0; LANES] {
                continue;
            }
            for lane in 0..LANES {
                let id = self.nearest[first][block].id[lane];
                if id == 0 {
                    continue;
                }
                let color = merge::premultiplied(shading.color(id, block, lane));
                for (nearest, colors) in self.nearest.iter_mut().zip(&mut self.colors).skip(first) {
                    if nearest[block].id[lane] == id {
                        (nearest[block].id[lane], colors[block][lane]) = (0, color);
                    }
                }
            }
        }
    }

    /// Applies a triangle's fragments in `state`.
    #[inline(always)]
    pub fn draw(&mut self, triangle: &Triangle, state: &DrawState, shading: &mut TileShading) {
        let draw = &shading.pass.source.draws.draws[triangle.draw as usize];
        let is_front =
            draw.topology != Topology::Triangles || triangle.counter_clockwise != draw.mirrored;
        shading.fragments.start(triangle);
        for block in shading.origin.blocks_within(triangle.pixels) {
            let lanes = shading.fragments.cover(block, fragments::all);
            if lanes != LaneMask::NONE {
                self.settle(block, shading);
            }
            for lane in lanes {
                // Shaded when the first sample passes.
                let mut color = None;
                for sample in 0..self.nearest.len() {
                    let depth = shading.fragments.depths[sample][lane];
                    let stored_depth = &mut self.nearest[sample][block].depth[lane];
                    let stencil = &mut self.stencil[sample][block][lane];
                    if depth > 0.0 && merge::test(state, is_front, depth, stored_depth, stencil) {
                        let color =
                            *color.get_or_insert_with(|| shading.color(triangle.id, block, lane));
                        merge::write(state, color, &mut self.colors[sample][block][lane]);
                    }
                }
            }
        }
    }

    /// The mean of each pixel's samples, once they are settled.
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
    pub pass: &'a ColorPass<'a>,
    pub origin: Origin,
    pub fragments: Fragments<'a>,
}

impl TileShading<'_> {
    /// The straight colour of a surface at a pixel.
    #[inline(always)]
    pub fn color(&mut self, id: u32, block: usize, lane: usize) -> Color {
        let ((x, y), surface) = (self.origin.pixel(block, lane), self.fragments.surfaces.get(id));
        match self.pass.output {
            Output::Albedo => surface.straight_albedo(x, y).into(),
            _ => surface.straight_color(x, y).into(),
        }
    }
}
