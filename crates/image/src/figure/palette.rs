//! Outputs and pipeline maps as 8-bit sRGB.

use rastrum_core::inspect::{Aspect, Route};
use rastrum_core::{Image, Output, Result};
use rayon::prelude::*;

use crate::{Picture, heat_color, id_color, straight_srgb8};

/// 8-bit sRGB with straight alpha.
pub type Rgba = [u8; 4];

/// Each route, with its name and colour.
pub const ROUTES: [(Route, &str, Rgba); 4] = [
    (Route::Tiny, "tiny: one lane", [86, 180, 233, 255]),
    (Route::Medium, "medium: several lanes", [0, 158, 115, 255]),
    (Route::Tiled, "through tiles", [230, 159, 0, 255]),
    (Route::Clipped, "clipped", [204, 90, 150, 255]),
];

/// Pixels to show, and how to read them.
pub struct Painted {
    /// Row by row.
    pub pixels: Vec<Rgba>,
    /// For a heat map, the value at its hot end.
    pub hottest: Option<u32>,
}

impl From<Vec<Rgba>> for Painted {
    fn from(pixels: Vec<Rgba>) -> Self {
        Self { pixels, hottest: None }
    }
}

/// Counts become a heat map, and each id gets a colour.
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

fn heat(counts: &[u32]) -> Painted {
    let hottest = counts.iter().copied().fold(1, u32::max);
    let pixels = counts.iter().map(|&count| heat_color(heat_share(count, hottest)));
    Painted { pixels: pixels.collect(), hottest: Some(hottest) }
}

/// On a square-root scale, since a few crowded pixels would otherwise leave the rest black.
pub(super) fn heat_share(count: u32, hottest: u32) -> f32 {
    (count as f32 / hottest as f32).sqrt()
}
