//! The perspective-correct weights of an element's corners at a pixel's centre.

use pulp::Simd;
use rastrum_core::rules::SUBPIXEL_BITS;
use rastrum_core::shading::HUGE_RATIO;

use crate::raster::Viewport;
use crate::simd::{Doubles, Floats, Mask, each, out_of_line};

const SUBPIXELS: f32 = (1 << SUBPIXEL_BITS) as f32;

/// The clip coordinates of an element's corners. Each field has a component for each corner.
#[derive(Clone, Copy)]
pub struct Corners<S: Simd> {
    pub x: Floats<S, 3>,
    pub y: Floats<S, 3>,
    pub z: Floats<S, 3>,
    pub w: Floats<S, 3>,
}

/// What weights are wanted for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// An alpha mask decides ids, so its arithmetic is the same for elements of any size.
    Mask,
    Shading,
}

/// The weights of the three corners, and their change per pixel along x and y.
#[derive(Clone, Copy)]
pub struct Weights<S: Simd> {
    pub at: Floats<S, 3>,
    pub along: [Floats<S, 3>; 2],
    /// Whether a triangle runs counter-clockwise in the image.
    pub counter_clockwise: Mask<S>,
    /// The lanes whose element is so large that f32 weights would lose the pixel's place on it.
    huge: Mask<S>,
    /// There, what rounding took from the weights of corners 1 and 2.
    rest: Floats<S, 2>,
}

impl<S: Simd> Weights<S> {
    #[inline(always)]
    pub fn of_triangle(
        clip: &Corners<S>,
        pixel: Floats<S, 2>,
        viewport: &Viewport,
        purpose: Purpose,
    ) -> Self {
        let [guard_x, guard_y] = viewport.guard;
        let mut inside = Mask::splat(pixel.simd(), true);
        for corner in 0..3 {
            let w = clip.w.at(corner);
            inside = inside
                & clip.z.at(corner).less_or_equal(w)
                & clip.x.at(corner).abs().less_or_equal(w * guard_x)
                & clip.y.at(corner).abs().less_or_equal(w * guard_y);
        }
        if purpose == Purpose::Shading {
            inside = inside & clip.w.greatest().less_or_equal(clip.w.least() * HUGE_RATIO);
        }
        let snapped = Self::snapped(clip, pixel, viewport);
        if inside.all() {
            return snapped;
        }
        let clip = *clip;
        let clipped = out_of_line(
            pixel.simd(),
            #[inline(always)]
            move || Homogeneous::new(&clip, viewport).weights(pixel).find_huge(&clip, purpose),
        );
        Self {
            at: inside.select(snapped.at, clipped.at),
            along: [
                inside.select(snapped.along[0], clipped.along[0]),
                inside.select(snapped.along[1], clipped.along[1]),
            ],
            counter_clockwise: (inside & snapped.counter_clockwise)
                | (!inside & clipped.counter_clockwise),
            huge: !inside & clipped.huge,
            rest: clipped.rest,
        }
    }

    /// Those of the point of a line that is nearest to the pixel's centre.
    #[inline(always)]
    pub fn of_segment(
        clip: &Corners<S>,
        pixel: Floats<S, 2>,
        viewport: &Viewport,
        purpose: Purpose,
    ) -> Self {
        let Homogeneous { x, y, w, .. } = Homogeneous::new(clip, viewport).around(pixel);
        let (dx, dy) = (x[1] * w[0] - x[0] * w[1], y[1] * w[0] - y[0] * w[1]);
        let share = (x[0] * dx + y[0] * dy) / ((x[0] - x[1]) * dx + (y[0] - y[1]) * dy);
        let (t, simd) = (share.narrow().saturate(), pixel.simd());
        Self {
            at: Floats::from_components([1.0 - t, t]).resized(0.0),
            along: [Floats::splat(simd, 0.0); 2],
            counter_clockwise: Mask::splat(simd, false),
            huge: Mask::splat(simd, false),
            rest: t
                .equal(share.narrow())
                .select(rest(share), Floats::<S>::splat(simd, 0.0))
                .resized(0.0),
        }
        .find_huge(clip, purpose)
    }

    #[inline(always)]
    fn find_huge(self, clip: &Corners<S>, purpose: Purpose) -> Self {
        if purpose == Purpose::Mask {
            return self;
        }
        let reach = clip.x.abs().at_least(clip.y.abs()).at_least(clip.w.abs()).greatest();
        let w = self.interpolate_wide(clip.w.components());
        Self { huge: reach.greater(w.abs() * HUGE_RATIO), ..self }
    }

    /// Snapped coordinates and their differences are exact in f32, and areas in f64.
    #[inline(always)]
    fn snapped(clip: &Corners<S>, pixel: Floats<S, 2>, viewport: &Viewport) -> Self {
        let ([half_x, half_y], inverse_w) = (viewport.half, 1.0 / clip.w);
        let centre = (pixel + 0.5) * SUBPIXELS;
        let x = (clip.x * inverse_w * half_x + half_x).round_ties_even() - centre.at(0);
        let y = (half_y - clip.y * inverse_w * half_y).round_ties_even() - centre.at(1);
        let [a, b, c] = crossed(widen(x), widen(y));
        // Adding 0 leaves no -0, as integers would not.
        let areas = (narrow([a, b, c]) + 0.0) * inverse_w;
        let ([x0, x1, x2], [y0, y1, y2]) = (x.components(), y.components());
        let steps_x = Floats::from_components([y1 - y2, y2 - y0, y0 - y1]) * inverse_w;
        let steps_y = Floats::from_components([x2 - x1, x0 - x2, x1 - x0]) * inverse_w;
        let scale = 1.0 / areas.sum();
        let at = areas * scale;
        Self {
            at,
            along: [
                (steps_x - at * steps_x.sum()) * (SUBPIXELS * scale),
                (steps_y - at * steps_y.sum()) * (SUBPIXELS * scale),
            ],
            counter_clockwise: (a + b + c).narrow().less(0.0),
            huge: Mask::splat(pixel.simd(), false),
            rest: Floats::splat(pixel.simd(), 0.0),
        }
    }

    #[inline(always)]
    pub fn interpolate<const N: usize>(&self, corners: [Floats<S, N>; 3]) -> Floats<S, N> {
        corners[0] + offset(corners, self.at)
    }

    /// Like `interpolate`, for two values that grow with a huge element.
    #[inline(always)]
    pub fn interpolate_place(&self, corners: [Floats<S, 2>; 3]) -> Floats<S, 2> {
        let plain = self.interpolate(corners);
        if self.huge.any() { self.huge.select(self.on_huge(corners)[0], plain) } else { plain }
    }

    /// The same, and then their change per pixel along x and y.
    #[inline(always)]
    pub fn with_derivatives(&self, corners: [Floats<S, 2>; 3]) -> [Floats<S, 2>; 3] {
        let [along_x, along_y] = self.along;
        let plain = [self.interpolate(corners), offset(corners, along_x), offset(corners, along_y)];
        if !self.huge.any() {
            return plain;
        }
        let wide = self.on_huge(corners);
        each!(index in 3 => self.huge.select(wide[index], plain[index]))
    }

    /// The derivatives are measured from the pixel, as corner 0 may be too far away.
    #[inline(always)]
    fn on_huge(self, [a, b, c]: [Floats<S, 2>; 3]) -> [Floats<S, 2>; 3] {
        out_of_line(
            a.simd(),
            #[inline(always)]
            move || {
                let at = Floats::from_components(
                    each!(axis in 2 => self.interpolate_wide([a.at(axis), b.at(axis), c.at(axis)])),
                );
                let [along_x, along_y] = each!(axis in 2 => {
                    let along = self.along[axis];
                    (a - at) * along.at(0) + (b - at) * along.at(1) + (c - at) * along.at(2)
                });
                [at, along_x, along_y]
            },
        )
    }

    #[inline(always)]
    fn interpolate_wide(&self, corners: [Floats<S>; 3]) -> Floats<S> {
        let [a, b, c] = widen(Floats::from_components(corners));
        let [at_b, at_c] =
            each!(index in 2 => self.at.at(index + 1).widen() + self.rest.at(index).widen());
        (a + ((b - a) * at_b + (c - a) * at_c)).narrow()
    }
}

/// What rounding `value` to f32 takes from it.
#[inline(always)]
fn rest<S: Simd>(value: Doubles<S>) -> Floats<S> {
    (value - value.narrow().widen()).narrow()
}

#[inline(always)]
fn offset<S: Simd, const N: usize>(
    [a, b, c]: [Floats<S, N>; 3],
    weights: Floats<S, 3>,
) -> Floats<S, N> {
    (b - a) * weights.at(1) + (c - a) * weights.at(2)
}

/// One value for each corner.
type Triple<S> = [Doubles<S>; 3];

/// Corners in sub-pixels from the image's centre, not yet divided by `w`.
#[derive(Clone, Copy)]
struct Homogeneous<S: Simd> {
    x: Triple<S>,
    y: Triple<S>,
    w: Triple<S>,
    image_centre: [f32; 2],
}

impl<S: Simd> Homogeneous<S> {
    #[inline(always)]
    fn new(clip: &Corners<S>, viewport: &Viewport) -> Self {
        let (simd, image_centre @ [half_x, half_y]) = (clip.x.simd(), viewport.half);
        Self {
            x: scaled(widen(clip.x), Doubles::splat(simd, half_x.into())),
            y: scaled(widen(-clip.y), Doubles::splat(simd, half_y.into())),
            w: widen(clip.w),
            image_centre,
        }
    }

    /// The same from the centre of `pixel`.
    #[inline(always)]
    fn around(self, pixel: Floats<S, 2>) -> Self {
        let [x, y] = ((pixel + 0.5) * SUBPIXELS - self.image_centre).components();
        let (x, y) = (scaled(self.w, x.widen()), scaled(self.w, y.widen()));
        Self { x: difference(self.x, x), y: difference(self.y, y), ..self }
    }

    #[inline(always)]
    fn weights(self, pixel: Floats<S, 2>) -> Weights<S> {
        let (Self { x, y, w, .. }, simd) = (self.around(pixel), pixel.simd());
        let areas = crossed(x, y);
        let scale = Doubles::splat(simd, 1.0) / (areas[0] + areas[1] + areas[2]);
        let (at, per_pixel) =
            (scaled(areas, scale), Doubles::splat(simd, SUBPIXELS.into()) * scale);
        let (steps, [a, b, c]) = ([crossed(y, w), crossed(w, x)], crossed(self.x, self.y));
        Weights {
            at: narrow(at),
            along: each!(axis in 2 => {
                let steps @ [a, b, c] = steps[axis];
                narrow(scaled(difference(steps, scaled(at, a + b + c)), per_pixel))
            }),
            counter_clockwise: (a * w[0] + b * w[1] + c * w[2]).is_negative(),
            huge: Mask::splat(simd, false),
            rest: Floats::from_components([rest(at[1]), rest(at[2])]),
        }
    }
}

/// For each corner, the determinant of the other two.
#[inline(always)]
fn crossed<S: Simd>(a: Triple<S>, b: Triple<S>) -> Triple<S> {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

#[inline(always)]
fn scaled<S: Simd>([a, b, c]: Triple<S>, factor: Doubles<S>) -> Triple<S> {
    [a * factor, b * factor, c * factor]
}

#[inline(always)]
fn difference<S: Simd>(a: Triple<S>, b: Triple<S>) -> Triple<S> {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline(always)]
fn widen<S: Simd>(values: Floats<S, 3>) -> Triple<S> {
    [values.at(0).widen(), values.at(1).widen(), values.at(2).widen()]
}

#[inline(always)]
fn narrow<S: Simd>([a, b, c]: Triple<S>) -> Floats<S, 3> {
    Floats::from_components([a.narrow(), b.narrow(), c.narrow()])
}
