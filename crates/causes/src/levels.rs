//! What a wrong mip level would do to a view. It is the measure for differences in texture filtering.
//!
//! No back end has a level bias. But a frame of half or twice the size, shifted so that its samples
//! fall on the view's own, shows the same points from the next level.

use rastrum::glam::{DVec2, UVec2};
use rastrum::{Camera, Output, Projection, Renderer, Result, Size};

use crate::Subject;
use crate::rendering::{Rgba, read_colors, steps_apart};

/// A view with one sample in each pixel.
pub struct Sampled {
    pub ids: Vec<u32>,
    pub colors: Vec<Rgba>,
}

/// Rounding can seem like a change of level where levels hardly differ. This many squared steps for
/// each covered pixel keep it from counting.
const ROUNDING_ENERGY: f64 = 0.05;

/// The view with every texture read from the right level, one level blurrier and one sharper.
pub struct Levels {
    size: Size,
    covered: usize,
    right: Vec<Rgba>,
    wrong: [Vec<Rgba>; 2],
}

impl Levels {
    /// The renderer must hold the scene of `shot`.
    pub fn new(renderer: &mut Renderer, shot: Subject) -> Result<Self> {
        let right = sample(renderer, shot, 0)?;
        let wrong = [sample(renderer, shot, 1)?, sample(renderer, shot, -1)?].map(|mut wrong| {
            // At another size, snapping moves a few edges.
            for index in (0..right.ids.len()).filter(|&at| right.ids[at] != wrong.ids[at]) {
                wrong.colors[index] = right.colors[index];
            }
            wrong.colors
        });
        let covered = right.ids.iter().filter(|&&id| id != 0).count();
        Ok(Self { size: shot.settings.size, covered, right: right.colors, wrong })
    }

    /// The pixels that show a surface.
    pub fn covered(&self) -> u64 {
        self.covered as u64
    }

    /// The sum of `excess` over the view, for the worse of the two wrong levels.
    pub fn error(&self) -> u64 {
        let sum =
            |wrong: &Vec<Rgba>| wrong.iter().zip(&self.right).map(|(&a, &b)| excess(a, b)).sum();
        self.wrong.iter().map(sum).max().unwrap_or_default()
    }

    /// The change of level that best fits `changes`, by least squares. Each is a pixel's index with
    /// its colour before and after. Blurrier is positive.
    pub fn fit_bias(&self, changes: &[(usize, [Rgba; 2])]) -> f64 {
        let dot = |[a, b]: [Rgba; 2], [c, d]: [Rgba; 2]| -> f64 {
            let rise = |from: u8, to: u8| f64::from(to) - f64::from(from);
            (0..4).map(|at| rise(a[at], b[at]) * rise(c[at], d[at])).sum()
        };
        let [blurrier, sharper] = self.wrong.each_ref().map(|wrong| {
            let effect = |index: usize| [self.right[index], wrong[index]];
            let effects = (0..wrong.len()).map(effect).filter(|&[a, b]| excess(a, b) > 0);
            let energy: f64 = effects.map(|effect| dot(effect, effect)).sum();
            let shared: f64 =
                changes.iter().map(|&(index, change)| dot(change, effect(index))).sum();
            (shared / (energy + ROUNDING_ENERGY * self.covered as f64)).max(0.0)
        });
        if blurrier >= sharper { blurrier } else { -sharper }
    }

    /// The most steps by which a wrong level changes `pixel` or a neighbour.
    pub fn effect(&self, pixel: [u32; 2]) -> u8 {
        let at = |at: usize| self.wrong.iter().map(move |it| steps_apart(it[at], self.right[at]));
        around(pixel, self.size).flat_map(at).max().unwrap_or_default()
    }

    /// How many steps `color` is from the farthest colour that these levels give round `pixel`.
    pub fn contrast(&self, pixel: [u32; 2], color: Rgba) -> u8 {
        let at = |index: usize| self.wrong.iter().map(move |wrong| wrong[index]);
        let colors = around(pixel, self.size).flat_map(at);
        colors.map(|other| steps_apart(color, other)).max().unwrap_or_default()
    }
}

/// The indices of a pixel and its neighbours.
pub fn around([x, y]: [u32; 2], Size { width, height }: Size) -> impl Iterator<Item = usize> {
    let near = |at: u32, side: u32| at.saturating_sub(1)..side.min(at + 2);
    near(y, height).flat_map(move |y| near(x, width).map(move |x| (y * width + x) as usize))
}

/// The 8-bit steps between two colours, less the one that rounding alone can make.
pub fn excess(a: Rgba, b: Rgba) -> u64 {
    steps_apart(a, b).saturating_sub(1).into()
}

/// The view of `shot` with `bias`, from -1 to 1, added to every mip level.
pub fn sample(renderer: &mut Renderer, shot: Subject, bias: i32) -> Result<Sampled> {
    let mut settings = shot.settings.clone();
    (settings.msaa, settings.ssaa, settings.wireframe) = (1, 1, None);
    settings.outputs = vec![Output::Color, Output::Triangle];
    let size = UVec2::new(settings.size.width, settings.size.height);
    // Each of four frames gives a quarter of the pixels: every other one, or one corner of the view.
    let quarter = (size + 1) / 2;
    let (view_step, frame_step) = (if bias > 0 { 2 } else { 1 }, if bias < 0 { 2 } else { 1 });
    let frame = quarter * frame_step;
    settings.size = Size::new(frame.x, frame.y);
    let count = shot.settings.size.pixel_count();
    let mut view = Sampled { ids: vec![0; count], colors: vec![[0; 4]; count] };
    for corner in [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE] {
        let first = if bias > 0 { corner } else { corner * quarter };
        let camera = reframe(shot, first, 0.5_f64.powi(bias), frame);
        renderer.draw(&[camera], &settings)?;
        let (ids, colors) = (renderer.read(Output::Triangle, 0)?, read_colors(renderer)?);
        let ids = ids.as_u32().unwrap_or_default();
        for place in (0..quarter.y).flat_map(|y| (0..quarter.x).map(move |x| UVec2::new(x, y))) {
            let (from, to) = (place * frame_step, first + place * view_step);
            if to.cmplt(size).all() {
                let [from, to] =
                    [from.y * frame.x + from.x, to.y * size.x + to.x].map(|at| at as usize);
                (view.ids[to], view.colors[to]) = (ids[from], colors[from]);
            }
        }
    }
    Ok(view)
}

/// The shot's camera, magnified by `scale`, for a `frame` whose first pixel is the view's `first`.
fn reframe(shot: Subject, first: UVec2, scale: f64, frame: UVec2) -> Camera {
    let (mut camera, Size { width, height }) = (shot.cameras[0], shot.settings.size);
    let (size, frame) = (UVec2::new(width, height).as_dvec2(), frame.as_dvec2());
    let [focal, axis] = camera.intrinsics(shot.settings.size).map(|it| it * size);
    let focal = focal * scale;
    let axis = (axis - first.as_dvec2() - 0.5) * scale + 0.5;
    camera.projection = if camera.is_orthographic() {
        let shift = (axis - frame / 2.0) / focal * DVec2::new(1.0, -1.0);
        camera.view_from_world.translation += shift.extend(0.0);
        Projection::Orthographic { height: frame.y / focal.y }
    } else {
        Projection::Pinhole { focal: focal / frame, principal_point: axis / frame }
    };
    camera
}
