//! One pixel's fragments and what becomes of each, by the steps that draw a frame.

use rastrum_core::pixel_history::{Fate, Fragment, PixelHistory};
use rastrum_core::{Compare, DrawState, Ordering, Topology};

use super::ColorPass;
use super::blend::{self, Color};
use crate::raster::{Binner, Coverage, Triangle, Workspace};
use crate::shade::{Quantity, ShadingQueue};
use crate::tiles::{self, BLOCK_SIDE, BLOCKS, LANES, LaneMask, Origin, TILE_HEIGHT, TILE_WIDTH};

/// A pixel, as its tile knows it.
#[derive(Clone, Copy)]
struct Place {
    origin: Origin,
    block: usize,
    lane: usize,
}

/// What a sample holds.
struct Stored {
    depth: f32,
    stencil: u8,
    color: Color,
}

impl ColorPass<'_> {
    /// `binner`'s view must cull no face, so that culled triangles can be listed.
    pub fn history(&self, binner: Binner, pixel: [u32; 2]) -> PixelHistory {
        let [x, y] = pixel.map(|index| index as usize);
        let place = Place {
            origin: Origin { x: x - x % TILE_WIDTH, y: y - y % TILE_HEIGHT },
            block: tiles::block_at(self.settings.size, x, y) % BLOCKS,
            lane: y % BLOCK_SIDE * BLOCK_SIDE + x % BLOCK_SIDE,
        };
        let triangles = triangles_over(binner, x, y);
        let samples = binner.view.samples.iter();
        samples.map(|&sample| self.sample_history(&triangles, place, sample)).collect()
    }

    fn sample_history(&self, triangles: &[Triangle], at: Place, sample: [i32; 2]) -> Vec<Fragment> {
        let depth_of = |triangle: &Triangle| {
            let coverage = Coverage::new(triangle, at.origin, sample, self.settings.conservative);
            coverage.depths(at.block)[at.lane]
        };
        let mut covering: Vec<_> = triangles.iter().map(|each| (each, depth_of(each))).collect();
        covering.retain(|&(_, depth)| depth > 0.0);
        // Positive floats are in the order of their bits, and this sort keeps ties in draw order.
        covering.sort_by_key(|(triangle, depth)| {
            (self.orderings[triangle.draw as usize] == Ordering::Sorted).then(|| depth.to_bits())
        });
        let mut stored = Stored { depth: 0.0, stencil: 0, color: self.settings.background };
        let apply = |(triangle, depth)| self.apply(triangle, depth, at, &mut stored);
        covering.into_iter().map(apply).collect()
    }

    fn apply(&self, triangle: &Triangle, depth: f32, at: Place, stored: &mut Stored) -> Fragment {
        let draw = &self.source.draws.draws[triangle.draw as usize];
        let (state, faces) =
            (self.source.draws.state(draw, self.settings), draw.faces(self.settings.cull));
        let has_faces = draw.topology == Topology::Triangles;
        let is_kept =
            if triangle.counter_clockwise { faces.counter_clockwise } else { faces.clockwise };
        let is_front = !has_faces || triangle.counter_clockwise != draw.mirrored;
        let color = self.value(triangle.id, at, self.quantity);
        let fate = if has_faces && !is_kept {
            Fate::Culled
        } else if self.source.is_masked(triangle.draw)
            && self.value(triangle.id, at, Quantity::Mask)[0] == 0.0
        {
            Fate::Masked
        } else {
            stored.take(state, is_front, depth, color)
        };
        Fragment { id: triangle.id, raw_depth: depth, fate, color, result: stored.color }
    }

    fn value(&self, id: u32, at: Place, quantity: Quantity) -> Color {
        let mut queue = ShadingQueue::new(self.source);
        queue.push(at.block, LaneMask::such_that(|lane| lane == at.lane), &[id; LANES]);
        queue.shade(at.origin, quantity).next().expect("one fragment was pushed").value
    }
}

impl Stored {
    fn take(&mut self, state: &DrawState, is_front: bool, depth: f32, color: Color) -> Fate {
        let (mut stencil_only, (mut old_depth, mut old_stencil)) =
            (*state, (self.depth, self.stencil));
        stencil_only.depth_compare = Compare::Always;
        if blend::test(state, is_front, depth, &mut self.depth, &mut self.stencil) {
            blend::write(state, color, &mut self.color);
            if state.blend.is_some() { Fate::Blended } else { Fate::Written }
        } else if blend::test(&stencil_only, is_front, depth, &mut old_depth, &mut old_stencil) {
            Fate::FailedDepth
        } else {
            Fate::FailedStencil
        }
    }
}

/// Those whose box holds the pixel, in draw order.
fn triangles_over(binner: Binner, x: usize, y: usize) -> Vec<Triangle> {
    let view = &binner.view.with_bands(y / TILE_HEIGHT..y / TILE_HEIGHT + 1);
    let holds =
        |[first, last]: [u16; 2], index: usize| (first.into()..=last.into()).contains(&index);
    let mut tiles = vec![Vec::<Triangle>::new(); tiles::column_count(view.size)];
    Binner { view, ..binner }.run(&mut Workspace::default(), &mut tiles, |found, work| {
        let over =
            work.triangles.iter().filter(|each| holds(each.pixels.x, x) && holds(each.pixels.y, y));
        found.extend(over.copied());
    });
    tiles.swap_remove(x / TILE_WIDTH)
}
