//! Rules 4 and 5: which samples of a tile a triangle covers, and at what depth.

use std::ops::Range;

use rastrum_core::rules::SUBPIXEL_BITS;

use super::setup::{Triangle, Vertex, doubled_area};
use crate::tiles::{BLOCK_COLUMNS, BLOCK_SIDE, LANES, Lanes, Origin};

const LANE_X: Lanes<i32> = [0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3];
const LANE_Y: Lanes<i32> = [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3];
const PIXEL: i32 = 1 << SUBPIXEL_BITS;
const SIDE: i32 = BLOCK_SIDE as i32;

/// An edge function over a tile's pixels: `(x, y)` is covered if `at_origin + x * dx + y * dy >= 0`.
///
/// Samples are whole pixels apart, so rule 4's function is divided by 256, rounding down, and keeps
/// its sign. The steps are about 2^23 at most, so they add under 2^30 across a tile. A value at the
/// origin beyond ±2^30 therefore has one sign throughout and is clamped, and nothing overflows.
#[derive(Clone, Copy)]
struct Edge {
    at_origin: i32,
    dx: i32,
    dy: i32,
}

impl Edge {
    #[inline(always)]
    fn new(a: Vertex, b: Vertex, [x, y]: [i32; 2], conservative: bool) -> Self {
        let (dx, dy) = (a.y - b.y, b.x - a.x);
        let value = i64::from(dx) * i64::from(x - a.x) + i64::from(dy) * i64::from(y - a.y);
        let is_top_left = (dx > 0) | ((dx == 0) & (dy > 0));
        let bias = match conservative {
            // From the pixel's centre to its innermost corner, which must be strictly inside.
            true => i64::from(dx.abs() + dy.abs()) * i64::from(PIXEL / 2) - 1,
            false => -i64::from(!is_top_left),
        };
        let scaled = (value + bias) >> SUBPIXEL_BITS;
        Self { at_origin: scaled.clamp(-(1 << 30), 1 << 30) as i32, dx, dy }
    }

    #[inline(always)]
    fn at(self, x: i32, y: i32) -> i32 {
        self.at_origin.wrapping_add(self.dx.wrapping_mul(x)).wrapping_add(self.dy.wrapping_mul(y))
    }

    /// Narrows `columns` to the blocks of block row `row` that have a pixel inside this edge.
    #[inline(always)]
    fn narrow(self, row: i32, columns: &mut Range<i32>) {
        let innermost = |step: i32| if step > 0 { SIDE - 1 } else { 0 };
        let first_block = self.at(innermost(self.dx), row * SIDE + innermost(self.dy));
        // The floor of an f64 quotient of two i32 is exact, and much quicker than `div_euclid`.
        let blocks = || (f64::from(first_block) / f64::from(SIDE * self.dx.abs())).floor() as i32;
        if self.dx > 0 {
            columns.start = columns.start.max(-blocks());
        } else if self.dx < 0 {
            columns.end = columns.end.min(blocks() + 1);
        } else if first_block < 0 {
            columns.end = 0;
        }
    }
}

/// The depth formula of rule 5.
#[derive(Clone, Copy)]
pub struct DepthPlane {
    pub dx: f32,
    pub dy: f32,
    first: Vertex,
    low: f32,
    high: f32,
}

impl DepthPlane {
    #[inline(always)]
    pub fn new([a, b, c]: [Vertex; 3]) -> Self {
        let (x1, y1, z1) = ((b.x - a.x) as f32, (b.y - a.y) as f32, b.z - a.z);
        let (x2, y2, z2) = ((c.x - a.x) as f32, (c.y - a.y) as f32, c.z - a.z);
        let k = 1.0 / doubled_area([a, b, c]) as f32;
        Self {
            dx: z1.mul_add(y2, -(z2 * y1)) * k,
            dy: z2.mul_add(x1, -(z1 * x2)) * k,
            first: a,
            low: at_most(at_most(a.z, b.z), c.z),
            high: at_most(at_least(at_least(a.z, b.z), c.z), 1.0),
        }
    }

    /// The depth at a sample that is `x` and `y` sub-pixels from the first vertex.
    #[inline(always)]
    pub fn at(self, x: f32, y: f32) -> f32 {
        let depth = self.dx.mul_add(x, self.dy.mul_add(y, self.first.z));
        at_most(at_least(depth, self.low), self.high)
    }
}

// These are one instruction each, which `f32::max` and `f32::min` are not.
#[inline(always)]
fn at_least(value: f32, low: f32) -> f32 {
    if value > low { value } else { low }
}

#[inline(always)]
fn at_most(value: f32, high: f32) -> f32 {
    if value < high { value } else { high }
}

/// A triangle, set up for one sample position of one tile.
#[derive(Clone, Copy)]
pub struct Coverage {
    edges: [Edge; 3],
    plane: DepthPlane,
    /// From the first vertex to the sample of the tile's first pixel, in sub-pixels.
    offset: [i32; 2],
    /// The first and last block that the triangle's box touches.
    columns: [i32; 2],
    rows: [i32; 2],
}

impl Coverage {
    /// `sample` is in sub-pixels from a pixel's corner. The triangle's box must touch the tile.
    #[inline(always)]
    pub fn new(triangle: &Triangle, origin: Origin, sample: [i32; 2], conservative: bool) -> Self {
        let [a, b, c] = triangle.vertices;
        let in_image =
            |[x, y]: [i32; 2]| [origin.x as i32 * PIXEL + x, origin.y as i32 * PIXEL + y];
        let tested = in_image(if conservative { [PIXEL / 2; 2] } else { sample });
        let sample = in_image(sample);
        let [[left, right], [top, bottom]] = origin.block_box(triangle.pixels);
        Self {
            edges: [
                Edge::new(a, b, tested, conservative),
                Edge::new(b, c, tested, conservative),
                Edge::new(c, a, tested, conservative),
            ],
            plane: DepthPlane::new(triangle.vertices),
            offset: [sample[0] - a.x, sample[1] - a.y],
            columns: [left as i32, right as i32],
            rows: [top as i32, bottom as i32],
        }
    }

    /// The depth of one block's samples. It is 0 or less where an edge leaves them out.
    #[inline(always)]
    pub fn depths(&self, block: usize) -> Lanes<f32> {
        self.block((block % BLOCK_COLUMNS) as i32, (block / BLOCK_COLUMNS) as i32)
    }

    /// Calls `visit` with each block that may hold a covered sample, and its `depths`.
    #[inline(always)]
    pub fn for_each_block(&self, mut visit: impl FnMut(usize, Lanes<f32>)) {
        // Below this many blocks, testing them all is quicker than three divisions.
        const NARROWED_FROM: i32 = 6;
        for row in self.rows[0]..self.rows[1] + 1 {
            let mut columns = self.columns[0]..self.columns[1] + 1;
            if columns.end - columns.start >= NARROWED_FROM {
                for edge in self.edges {
                    edge.narrow(row, &mut columns);
                }
            }
            for column in columns {
                visit(row as usize * BLOCK_COLUMNS + column as usize, self.block(column, row));
            }
        }
    }

    #[inline(always)]
    fn block(&self, column: i32, row: i32) -> Lanes<f32> {
        let (x, y) = (column.wrapping_mul(SIDE), row.wrapping_mul(SIDE));
        let corner = self.edges.map(|edge| edge.at(x, y));
        let corner_x = self.offset[0].wrapping_add(x.wrapping_mul(PIXEL)) as f32;
        let corner_y = self.offset[1].wrapping_add(y.wrapping_mul(PIXEL)) as f32;
        let mut depths = [0.0; LANES];
        for lane in 0..LANES {
            let (x, y) = (LANE_X[lane], LANE_Y[lane]);
            let value = |edge: usize| Edge { at_origin: corner[edge], ..self.edges[edge] }.at(x, y);
            let covered = (value(0) | value(1) | value(2)) >= 0;
            // The sums are integers under 2^24, so they are exact.
            let depth = self.plane.at(corner_x + (x * PIXEL) as f32, corner_y + (y * PIXEL) as f32);
            depths[lane] = if covered { depth } else { 0.0 };
        }
        depths
    }
}
