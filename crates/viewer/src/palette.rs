//! The difference between two back ends as 8-bit sRGB. Other colours are shared with `render`.

use rastrum_core::{Image, Output, Result};
pub use rastrum_image::figure::{Painted, ROUTES, Rgba, aspect, output};
use rastrum_image::{Comparison, Picture, heat_color};

/// A difference of this many 8-bit codes is the hottest.
const HOTTEST_CODES: u32 = 32;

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
