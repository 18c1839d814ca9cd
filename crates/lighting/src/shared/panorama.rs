//! An environment as the host prepares it: its suns, and the rest as a pyramid of pictures.

use std::f32::consts::{PI, TAU};
use std::ops::Range;
use std::sync::LazyLock;

use glam::Vec3;
use rastrum_core::shading::{SKY_FLOOR, SKY_HORIZON, SKY_ZENITH};
use rastrum_core::{Environment, Size};
use rayon::prelude::*;

/// Lighting reads no more rows than these. The background reads the picture as it is.
const ROWS: Range<u32> = 64..512;
const MOST_SUNS: usize = 4;
/// A sun is what exceeds this many times the mean brightness,
const SUN_BRIGHTNESS: f32 = 32.0;
/// within this angle of its brightest texel,
const SUN_REACH: f32 = 0.1;
/// if that is this share of all the light.
const SUN_SHARE: f32 = 0.04;

/// The built-in sky as a picture. `lighting/sky.cuh` has it in closed form.
pub static SKY: LazyLock<Environment> = LazyLock::new(|| {
    let size = Size::new(1, 128);
    let row = |row| {
        let height = direction(size, 0, row).y;
        let above = Vec3::from(SKY_HORIZON).lerp(SKY_ZENITH.into(), height.max(0.0));
        Vec3::from(SKY_FLOOR).lerp(above, 0.5 + 0.51 * height / (height.abs() + 0.02)).into()
    };
    Environment::new(size, (0..size.height).map(row).collect()).expect("the sky is finite")
});

/// A small, bright part of an environment. As a directional light it casts a sharp shadow, and
/// leaves the rest smooth enough for few samples.
#[derive(Clone, Copy, Debug)]
pub struct Sun {
    pub toward: Vec3,
    pub irradiance: Vec3,
    /// That of an evenly bright disc which is as wide, in radians.
    pub radius: f32,
}

pub struct Panorama {
    pub suns: Vec<Sun>,
    /// The rows of the first picture.
    pub height: u32,
    /// Pictures twice as wide as high, each half the size of the one before, down to one row.
    pub pictures: Vec<Vec<Vec3>>,
}

/// The middle of a texel.
pub fn direction(size: Size, column: u32, row: u32) -> Vec3 {
    let (across, down) = (column as f32 + 0.5, row as f32 + 0.5);
    let (sine, cosine) = (TAU * (across / size.width as f32 - 0.5)).sin_cos();
    let (radius, height) = (PI * down / size.height as f32).sin_cos();
    Vec3::new(radius * cosine, height, radius * sine)
}

/// That of each texel in `row`.
pub fn solid_angle(size: Size, row: u32) -> f32 {
    let step = PI / size.height as f32;
    2.0 * TAU / size.width as f32 * (step * (row as f32 + 0.5)).sin() * (step / 2.0).sin()
}

impl Panorama {
    pub fn new(environment: &Environment) -> Self {
        let size = Size::new(environment.width(), environment.height());
        let texels: &[Vec3] = bytemuck::cast_slice(environment.texels());
        let (suns, dimmed) = find_suns(size, texels);
        let rows = size.height.max(size.width / 2).next_power_of_two().clamp(ROWS.start, ROWS.end);
        let mut pictures = vec![resample(size, rows, |index| {
            let found = dimmed.binary_search_by_key(&index, |texel| texel.index);
            found.map_or(texels[index], |at| texels[index] - dimmed[at].excess)
        })];
        for height in (1..=rows.ilog2()).rev().map(|level| 1 << level) {
            let last = &pictures[pictures.len() - 1];
            pictures.push(resample(Size::new(2 * height, height), height / 2, |index| last[index]));
        }
        Self { suns, height: rows, pictures }
    }
}

/// The picture of `height` rows in which each texel is the mean of those that start in it.
fn resample(size: Size, height: u32, texel: impl Fn(usize) -> Vec3 + Sync) -> Vec<Vec3> {
    let covered = |at: usize, from: u32, to: u32| {
        let start = |at: usize| at * from as usize / to as usize;
        start(at)..start(at + 1).max(start(at) + 1)
    };
    let mut picture = vec![Vec3::ZERO; (2 * height * height) as usize];
    let rows = picture.par_chunks_mut(2 * height as usize).with_min_len(32).enumerate();
    rows.for_each(|(y, means)| {
        let rows = covered(y, size.height, height);
        let whole: f32 = rows.clone().map(|row| solid_angle(size, row as u32)).sum();
        for row in rows {
            let share = solid_angle(size, row as u32) / whole;
            for (x, mean) in means.iter_mut().enumerate() {
                let columns = covered(x, size.width, 2 * height);
                let share = share / columns.len() as f32;
                let first = row * size.width as usize;
                *mean += columns.map(|column| texel(first + column) * share).sum::<Vec3>();
            }
        }
    });
    picture
}

#[derive(Clone, Copy)]
struct BrightTexel {
    index: usize,
    toward: Vec3,
    solid_angle: f32,
    /// Its radiance over the threshold.
    excess: Vec3,
}

impl BrightTexel {
    fn power(&self) -> f32 {
        self.excess.element_sum() * self.solid_angle
    }
}

/// The suns, and the texels that they were taken from, in order.
fn find_suns(size: Size, texels: &[Vec3]) -> (Vec<Sun>, Vec<BrightTexel>) {
    let row_power = |(texels, row): (&[Vec3], u32)| {
        let sum: f64 = texels.iter().map(|texel| texel.as_dvec3().element_sum()).sum();
        sum * f64::from(solid_angle(size, row))
    };
    let total = texels.chunks(size.width as usize).zip(0..).map(row_power).sum::<f64>() as f32;
    let threshold = SUN_BRIGHTNESS * total / (2.0 * TAU);
    let bright = |(index, texel): (usize, &Vec3)| {
        let brightness = Some(texel.element_sum()).filter(|&sum| sum > threshold)?;
        let (column, row) = (index as u32 % size.width, index as u32 / size.width);
        let (toward, solid_angle) = (direction(size, column, row), solid_angle(size, row));
        let excess = texel * (1.0 - threshold / brightness);
        Some(BrightTexel { index, toward, solid_angle, excess })
    };
    let mut left: Vec<_> = texels.iter().enumerate().filter_map(bright).collect();
    let (mut suns, mut dimmed) = (Vec::new(), Vec::new());
    for _ in 0..MOST_SUNS {
        let brightness = |texel: &&BrightTexel| texel.excess.element_sum().to_bits();
        let Some(peak) = left.iter().max_by_key(brightness).map(|texel| texel.toward) else {
            break;
        };
        let own: Vec<_>;
        (own, left) = left.iter().partition(|texel| texel.toward.dot(peak) > SUN_REACH.cos());
        if own.iter().map(BrightTexel::power).sum::<f32>() >= SUN_SHARE * total {
            suns.push(Sun::of(&own));
            dimmed.extend(own);
        }
    }
    dimmed.sort_by_key(|texel| texel.index);
    (suns, dimmed)
}

impl Sun {
    fn of(texels: &[BrightTexel]) -> Self {
        let power: f32 = texels.iter().map(BrightTexel::power).sum();
        let share = |texel: &BrightTexel| texel.power() / power;
        let toward =
            texels.iter().map(|texel| texel.toward * share(texel)).sum::<Vec3>().normalize();
        // A disc's mean squared distance from its middle is half its squared radius.
        let spread = |texel: &BrightTexel| {
            (2.0 * texel.toward.distance_squared(toward) + texel.solid_angle / PI) * share(texel)
        };
        Self {
            toward,
            irradiance: texels.iter().map(|texel| texel.excess * texel.solid_angle).sum(),
            radius: texels.iter().map(spread).sum::<f32>().sqrt(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sun_is_taken_out_and_no_light_is_lost() {
        let (size, column, row) = (Size::new(300, 150), 40, 30);
        let mut texels = vec![[1.0; 3]; size.pixel_count()];
        texels[(row * size.width + column) as usize] = [90_000.0; 3];
        let Panorama { suns, pictures, .. } =
            Panorama::new(&Environment::new(size, texels).unwrap());
        let [sun] = suns[..] else { panic!("{suns:?}") };
        assert!(sun.toward.abs_diff_eq(direction(size, column, row), 1e-5) && sun.radius < 0.011);
        let rest = pictures[pictures.len() - 1].iter().sum::<Vec3>() * TAU;
        let whole = 2.0 * TAU + 90_000.0 * solid_angle(size, row);
        assert!((rest + sun.irradiance).abs_diff_eq(Vec3::splat(whole), whole * 2e-3));
        assert!(Panorama::new(&SKY).suns.is_empty());
    }
}
