//! LDR-FLIP (Andersson et al., "FLIP: A Difference Evaluator for Alternating Images", HPG 2020),
//! by NVIDIA's own code. It is run on tiles, which bounds its memory and skips what is equal.
//!
//! FLIP sees only 8-bit colour. So that it misses no difference, it is also shown the pictures' alpha,
//! and darker exposures of what is too bright. A pixel's error is the greatest that it gets.

use std::collections::BTreeSet;
use std::ops::Range;

use nv_flip::{DEFAULT_PIXELS_PER_DEGREE, FlipImageRgb8};
use rastrum_core::Size;
use rayon::prelude::*;

use super::Region;
use crate::color::{linear_from_srgb, srgb8_from_linear};
use crate::picture::{Content, Picture};

const TILE_SIDE: usize = 192;
/// The radius of FLIP's widest filter at its default 67 pixels per degree.
const FILTER_RADIUS: usize = 10;
const REGION_SIDE: u32 = 32;
const REGION_STEP: usize = 8;

type Rgb = [u8; 3];

/// The error of each pixel, from 0 to 1.
pub fn error_map(a: &Picture, b: &Picture) -> Vec<f32> {
    let mut map = vec![0.0; a.size().pixel_count()];
    raise(&mut map, a.size(), [a, b].map(over_black));
    if colors(a).zip(colors(b)).any(|(a, b)| a[3] != b[3]) {
        let grey = |pixel: [f32; 4]| [srgb8_from_linear(pixel[3]); 3];
        raise(&mut map, a.size(), [a, b].map(|picture| colors(picture).map(grey).collect()));
    }
    for gain in further_gains(a, b) {
        let expose = |[red, green, blue, _]: [f32; 4]| {
            [red, green, blue].map(|light| srgb8_from_linear(light * gain))
        };
        raise(&mut map, a.size(), [a, b].map(|picture| colors(picture).map(expose).collect()));
    }
    map
}

fn colors(picture: &Picture) -> impl Iterator<Item = [f32; 4]> {
    picture.image().as_f32().unwrap_or_default().as_chunks().0.iter().copied()
}

/// The factors, two stops apart, that bring each differing value outside 0 to 1 into that range.
fn further_gains(a: &Picture, b: &Picture) -> impl Iterator<Item = f32> {
    let pairs = colors(a).zip(colors(b)).flat_map(|(a, b)| [0, 1, 2].map(|at| [a[at], b[at]]));
    let outside = (pairs.filter(|[a, b]| a != b).flatten())
        .filter(|light| light.is_finite() && !(0.0..=1.0).contains(light));
    let steps = |light: f32| (light < 0.0, (light.abs().log2() / 2.0).ceil() as u8);
    let gain =
        |(negative, steps)| 0.25_f32.powi(i32::from(steps)) * if negative { -1.0 } else { 1.0 };
    outside.map(steps).collect::<BTreeSet<_>>().into_iter().map(gain)
}

/// Raises each pixel of `map` to its error between two `pictures`.
fn raise(map: &mut [f32], size: Size, pictures: [Vec<Rgb>; 2]) {
    let (width, height) = (size.width as usize, size.height as usize);
    map.par_chunks_mut(width * TILE_SIDE).enumerate().for_each(|(band, band_map)| {
        let top = band * TILE_SIDE;
        let rows = with_margin(top, height);
        for left in (0..width).step_by(TILE_SIDE) {
            let columns = with_margin(left, width);
            let Some(errors) = tile_errors(&pictures, width, &columns, &rows) else { continue };
            let kept = TILE_SIDE.min(width - left);
            let sources = errors.chunks(columns.len()).skip(top - rows.start);
            for (row, source) in band_map.chunks_mut(width).zip(sources) {
                let found = &source[left - columns.start..][..kept];
                row[left..].iter_mut().zip(found).for_each(|(old, new)| *old = old.max(*new));
            }
        }
    });
}

fn with_margin(start: usize, side: usize) -> Range<usize> {
    start.saturating_sub(FILTER_RADIUS)..side.min(start + TILE_SIDE + FILTER_RADIUS)
}

/// `None` where the pictures are equal.
fn tile_errors(
    pictures: &[Vec<Rgb>; 2],
    width: usize,
    columns: &Range<usize>,
    rows: &Range<usize>,
) -> Option<Vec<f32>> {
    let [a, b] = pictures.each_ref().map(|pixels| {
        rows.clone().map(|y| &pixels[y * width..][columns.clone()]).collect::<Vec<_>>().concat()
    });
    let image = |tile: &[Rgb]| {
        FlipImageRgb8::with_data(columns.len() as u32, rows.len() as u32, tile.as_flattened())
    };
    (a != b).then(|| nv_flip::flip(image(&a), image(&b), DEFAULT_PIXELS_PER_DEGREE).to_vec())
}

fn over_black(picture: &Picture) -> Vec<Rgb> {
    if picture.content() == Content::Linear {
        let encode = |[red, green, blue, _]: [f32; 4]| [red, green, blue].map(srgb8_from_linear);
        return colors(picture).map(encode).collect();
    }
    let linear: [f32; 256] = std::array::from_fn(|code| linear_from_srgb(code as f32 / 255.0));
    let composite = |&[red, green, blue, alpha]: &[u8; 4]| {
        let dim = |code| srgb8_from_linear(linear[usize::from(code)] * f32::from(alpha) / 255.0);
        if alpha == u8::MAX { [red, green, blue] } else { [red, green, blue].map(dim) }
    };
    picture.preview_srgb8().as_chunks().0.iter().map(composite).collect()
}

pub fn mean(map: &[f32]) -> f64 {
    map.iter().copied().map(f64::from).sum::<f64>() / map.len() as f64
}

/// The first of the squares with the highest mean. They overlap, so that a blemish on the border
/// of one lies inside another.
pub fn worst_region(map: &[f32], size: Size) -> Region {
    let starts = |side: u32| {
        let last = side.saturating_sub(REGION_SIDE);
        (0..last).step_by(REGION_STEP).chain([last])
    };
    let [width, height] = [size.width, size.height].map(|side| side.min(REGION_SIDE) as usize);
    let region = |x: u32, y: u32| {
        let rows = map.chunks(size.width as usize).skip(y as usize).take(height);
        let sum: f64 = rows.map(|row| mean(&row[x as usize..][..width])).sum();
        Region { x, y, size: REGION_SIDE, mean: sum / height as f64 }
    };
    let regions = starts(size.height).flat_map(|y| starts(size.width).map(move |x| region(x, y)));
    regions
        .reduce(|worst, next| if next.mean > worst.mean { next } else { worst })
        .expect("a pixel")
}
