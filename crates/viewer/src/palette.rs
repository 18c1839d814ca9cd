//! Outputs and pipeline maps as 8-bit sRGB.

use rastrum_core::inspect::{Aspect, Route};
use rastrum_core::{Image, Output, Result};
use rastrum_image::{Comparison, Picture, heat_color, id_color, straight_srgb8};
use rayon::prelude::*;

pub type Rgba = [u8; 4];

/// Each route, with its name and colour.
pub const ROUTES: [(Route, &str, Rgba); 4] = [
    (Route::Tiny, "tiny: one lane", [86, 180, 233, 255]),
    (Route::Medium, "medium: several lanes", [0, 158, 115, 255]),
    (Route::Tiled, "through tiles", [230, 159, 0, 255]),
    (Route::Clipped, "clipped", [204, 90, 150, 255]),
];

/// A difference of this many 8-bit codes is the hottest.
const HOTTEST_CODES: u32 = 32;

/// Pixels to show, and how to read them.
pub struct Painted {
    pub pixels: Vec<Rgba>,
    /// For a heat map, the value at its hot end.
    pub hottest: Option<u32>,
}

impl From<Vec<Rgba>> for Painted {
    fn from(pixels: Vec<Rgba>) -> Self {
        Self { pixels, hottest: None }
    }
}

pub fn output(image: &Image, output: Output) -> Result<Painted> {
    Ok(match (output, image.as_u32(), image.as_f32()) {
        (Output::Overdraw, Some(counts), _) => heat(counts),
        (Output::Coverage, Some(masks), _) => {
            heat(&masks.iter().map(|mask| mask.count_ones()).collect::<Vec<_>>())
        }
        (_, _, Some(values)) if output.is_color() => {
            let pieces: Vec<_> = values.par_chunks(1 << 16).map(straight_srgb8).collect();
            pieces.iter().map(|piece| piece.as_chunks().0).collect::<Vec<_>>().concat().into()
        }
        _ => Picture::from_output(image.clone(), output)?
            .preview_srgb8()
            .as_chunks()
            .0
            .to_vec()
            .into(),
    })
}

/// Clusters and routes take their light and shade from the `colored` frame, so that shapes show.
pub fn aspect(values: &[u32], aspect: Aspect, colored: &Painted) -> Painted {
    let paint: fn(u32) -> Rgba = match aspect {
        Aspect::TileLoad => return heat(values),
        Aspect::Cluster => id_color,
        Aspect::Route => {
            |value| ROUTES.iter().find(|known| known.0 as u32 == value).map_or([0; 4], |it| it.2)
        }
    };
    values.iter().copied().map(paint).zip(&colored.pixels).map(shaded).collect::<Vec<_>>().into()
}

fn shaded(([red, green, blue, alpha], light): (Rgba, &Rgba)) -> Rgba {
    let dim = |code: u8| (f32::from(code) * (0.35 + f32::from(light[1]) / 255.0).min(1.0)) as u8;
    [dim(red), dim(green), dim(blue), alpha]
}

/// On a square-root scale, since a few crowded pixels would otherwise leave the rest black.
fn heat(counts: &[u32]) -> Painted {
    let hottest = counts.iter().copied().fold(1, u32::max);
    let pixels = counts.iter().map(|&count| heat_color((count as f32 / hottest as f32).sqrt()));
    Painted { pixels: pixels.collect(), hottest: Some(hottest) }
}

/// How many pixels differ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Differing {
    pub at_all: usize,
    /// For colour, those that differ by more than the one code that rounding explains.
    pub visibly: Option<usize>,
}

/// The differences over a dim copy of the first picture. Colour is compared as it is shown, and
/// anything else by its exact values.
pub fn difference(
    images: [Image; 2],
    [a, b]: [&Painted; 2],
    output: Output,
) -> Result<(Painted, Differing)> {
    let heats = if output.is_color() { color_heats(a, b) } else { data_heats(images, output)? };
    let paint = |(&heat, &[red, green, blue, _]): (&f32, &Rgba)| {
        let dim = red / 16 + green / 8 + blue / 16;
        if heat > 0.0 { heat_color(heat.sqrt()) } else { [dim, dim, dim, 255] }
    };
    let pixels = heats.iter().zip(&a.pixels).map(paint).collect();
    let above = |least: f32| heats.iter().filter(|&&heat| heat > least).count();
    let hottest = output.is_color().then_some(HOTTEST_CODES);
    let visibly = hottest.map(|codes| above(1.0 / codes as f32));
    Ok((Painted { pixels, hottest }, Differing { at_all: above(0.0), visibly }))
}

fn color_heats(a: &Painted, b: &Painted) -> Vec<f32> {
    let codes = |(a, b): (&Rgba, &Rgba)| (0..4).map(|at| a[at].abs_diff(b[at])).fold(0, u8::max);
    let pairs = a.pixels.iter().zip(&b.pixels);
    pairs.map(|pair| f32::from(codes(pair)) / HOTTEST_CODES as f32).collect()
}

/// Even the least difference is warm enough to see.
fn data_heats(images: [Image; 2], output: Output) -> Result<Vec<f32>> {
    let [first, second] = images.map(|image| Picture::from_output(image, output));
    let comparison = Comparison::new(&first?, &second?)?;
    let hottest = if output.is_integer() { 1.0 } else { comparison.figures.max_error as f32 };
    let heat = |&error: &f32| if error > 0.0 { (error / hottest).max(0.1) } else { 0.0 };
    Ok(comparison.errors().iter().map(heat).collect())
}

#[cfg(test)]
mod tests {
    use rastrum_core::{Pixels, Size};

    use super::*;

    fn count(kind: Output, pair: [Pixels; 2]) -> (usize, Option<usize>) {
        let images =
            pair.map(|pixels| Image::new(Size::new(2, 1), kind.channels(), pixels).unwrap());
        let [a, b] = images.each_ref().map(|image| output(image, kind).unwrap());
        let differing = difference(images, [&a, &b], kind).unwrap().1;
        (differing.at_all, differing.visibly)
    }

    #[test]
    fn colour_differs_as_shown_and_ids_exactly() {
        let greys = |a, b| Pixels::F32(vec![a, a, a, 1.0, b, b, b, 1.0]);
        assert_eq!(count(Output::Color, [greys(0.4, 0.4), greys(0.40001, 0.42)]), (1, Some(1)));
        assert_eq!(count(Output::Color, [greys(0.4, 0.4), greys(0.4, 0.405)]), (1, Some(0)));
        let ids = |last| Pixels::U32(vec![5, last]);
        assert_eq!(count(Output::Triangle, [ids(1 << 30), ids((1 << 30) + 1)]), (1, None));
        assert_eq!(count(Output::Triangle, [ids(0), ids(0)]), (0, None));
    }
}
