//! The snapped triangle that setup hands to the tiles.

use std::ops::Range;

use rastrum_core::Faces;
use rastrum_core::rules::SUBPIXEL_BITS;

use super::project::Vertex;
use crate::tiles::{PixelBox, TILE_WIDTH};

/// A triangle, or a piece of one, of a line or of a point. It runs clockwise in the image.
#[derive(Clone, Copy)]
pub struct Triangle {
    pub vertices: [Vertex; 3],
    /// The pixels that it may cover.
    pub pixels: PixelBox,
    /// The id of the element that it came from.
    pub id: u32,
    /// An index into `DrawList::draws`.
    pub draw: u32,
    /// Whether it ran counter-clockwise before its vertices were put in order.
    pub counter_clockwise: bool,
}

impl Triangle {
    /// The first and last column that it may cover in `rows`. A long slanting triangle reaches far
    /// fewer than its box does.
    #[inline]
    pub fn columns_within(&self, rows: Range<usize>) -> [usize; 2] {
        let [first, last] = self.pixels.x.map(usize::from);
        if last - first < TILE_WIDTH {
            return [first, last];
        }
        let pixel = f64::from(1 << SUBPIXEL_BITS);
        let corners = self.vertices.map(|at| [at.x, at.y].map(|value| f64::from(value) / pixel));
        let (mut left, mut right) = (f64::MAX, f64::MIN);
        for ([x0, y0], [x1, y1]) in [0, 1, 2].map(|from| (corners[from], corners[(from + 1) % 3])) {
            let ends = [y0.min(y1).max(rows.start as f64), y0.max(y1).min(rows.end as f64)];
            // The ends of a level edge are also those of the other two.
            if y0 != y1 && ends[0] <= ends[1] {
                let [a, b] = ends.map(|y| x0 + (x1 - x0) * (y - y0) / (y1 - y0));
                (left, right) = (left.min(a.min(b)), right.max(a.max(b)));
            }
        }
        [first.max((left - 1.0) as usize), last.min((right + 1.0) as usize)]
    }
}

/// Where an image has samples.
#[derive(Clone, Copy)]
pub struct SampleGrid {
    /// The first and last column and row that are drawn.
    pub columns: [i32; 2],
    pub rows: [i32; 2],
    /// The lowest and highest sub-pixel of a pixel that can be sampled, along either axis.
    pub span: [i32; 2],
}

impl SampleGrid {
    /// The first and last of the `drawn` pixels with a sample between these coordinates.
    #[inline(always)]
    fn range(&self, a: i32, b: i32, c: i32, drawn: [i32; 2]) -> [i32; 2] {
        let round_up = (1 << SUBPIXEL_BITS) - 1;
        let first = a.min(b).min(c).wrapping_add(round_up - self.span[1]) >> SUBPIXEL_BITS;
        let last = a.max(b).max(c).wrapping_sub(self.span[0]) >> SUBPIXEL_BITS;
        [first.max(drawn[0]), last.min(drawn[1])]
    }

    /// Whether a triangle's box holds a sample, and it has an area and one of these windings.
    #[inline(always)]
    pub fn keeps(&self, [a, b, c]: [Vertex; 3], faces: Faces) -> bool {
        let [left, right] = self.range(a.x, b.x, c.x, self.columns);
        let [top, bottom] = self.range(a.y, b.y, c.y, self.rows);
        let area = doubled_area([a, b, c]);
        let facing = (faces.counter_clockwise & (area < 0.0)) | (faces.clockwise & (area > 0.0));
        (left <= right) & (top <= bottom) & facing
    }

    /// The record of a triangle that this grid keeps.
    #[inline(always)]
    pub fn triangle(&self, [a, b, c]: [Vertex; 3], id: u32, draw: u32) -> Triangle {
        let [left, right] = self.range(a.x, b.x, c.x, self.columns);
        let [top, bottom] = self.range(a.y, b.y, c.y, self.rows);
        let pixels = PixelBox { x: [left as u16, right as u16], y: [top as u16, bottom as u16] };
        let counter_clockwise = doubled_area([a, b, c]) < 0.0;
        let vertices = if counter_clockwise { [a, c, b] } else { [a, b, c] };
        Triangle { vertices, pixels, id, draw, counter_clockwise }
    }
}

/// Twice the signed area. It is under 2^50, so f64 is exact, and unlike i64 it has vector multiplies.
#[inline(always)]
pub fn doubled_area([a, b, c]: [Vertex; 3]) -> f64 {
    let span = |from: i32, to: i32| f64::from(to.wrapping_sub(from));
    span(a.x, b.x) * span(a.y, c.y) - span(a.x, c.x) * span(a.y, b.y)
}
