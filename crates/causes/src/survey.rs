//! Counts the pixels in which two back ends differ, by cause.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::causes::{Cause, Inspector};
use crate::levels::{Levels, around, excess};
use crate::rendering::{Rendering, steps_apart};

/// The page lists this many pixels of each cause.
pub const LISTED_IN_PAGE: u64 = 200;
/// Texture units only approximate the sRGB curve, by up to this many 8-bit steps.
pub const DECODING_STEPS: u8 = 2;

#[derive(Default, Serialize)]
pub struct Counts {
    pub differing_ids: u64,
    /// Pixels that only one of the two covers.
    pub differing_coverage: u64,
    /// Pixels with the same id and not the same depth.
    pub differing_depths: u64,
    /// Pixels with the same id and not the same colour.
    pub differing_colors: u64,
    pub causes: BTreeMap<Cause, u64>,
    /// Those of `differing_ids` that a line makes by moving one pixel.
    pub moved_line_pixels: u64,
    /// Only a view with textures has it.
    pub filtering: Option<Filtering>,
}

/// The size of the differences that are put down to texture filtering.
#[derive(Serialize)]
pub struct Filtering {
    /// How many mip levels blurrier the second back end looks.
    pub level_bias: f64,
    /// The sum of `excess`.
    pub error: u64,
    /// The same for a whole wrong level.
    pub level_error: u64,
    #[serde(skip)]
    pub covered: u64,
}

#[derive(Clone, Copy, Serialize)]
pub struct DifferingPixel {
    pub x: u32,
    pub y: u32,
    pub ids: [u32; 2],
    pub cause: Cause,
}

pub struct Survey {
    pub counts: Counts,
    /// The first differing pixels, those with different ids before the others.
    pub listed: Vec<DifferingPixel>,
    /// Those that the page lists, the unexplained first.
    pub samples: Vec<DifferingPixel>,
}

/// Why `b` differs at `pixel` from `a`, the first back end, if it does.
pub fn cause_at(
    [a, b]: [&Rendering; 2],
    pixel @ [x, y]: [u32; 2],
    inspector: &Inspector,
) -> Option<Cause> {
    let index = (y * inspector.shot.settings.size.width + x) as usize;
    let ids = [a.ids()[index], b.ids()[index]];
    if ids[0] != ids[1] {
        return Some(inspector.cause(ids, pixel));
    }
    let (color, other) = a.color(index).zip(b.color(index)).filter(|&(a, b)| excess(a, b) > 0)?;
    // A filter mixes nearby texels, so it makes no difference where they are alike.
    let is_filtering = |levels: &Levels| {
        excess(a.flat_colors[index], b.flat_colors[index]) == 0
            && steps_apart(color, other)
                <= levels.contrast(pixel, color).saturating_add(DECODING_STEPS)
    };
    // With textures, only a difference that flat textures keep can be the wire's.
    let is_wire_border = || {
        let flat = a.flat_colors.get(index).zip(b.flat_colors.get(index));
        flat.is_none_or(|(&a, &b)| excess(a, b) > 0) && inspector.is_wire_border(ids[0], pixel)
    };
    Some(if a.levels.as_ref().is_some_and(is_filtering) {
        Cause::TextureFiltering
    } else if is_wire_border() {
        Cause::WireBorder
    } else {
        Cause::Shading
    })
}

/// Whether one side shows a line at `pixel` that the other shows right beside it.
fn is_moved_line(pair: [&Rendering; 2], pixel: DifferingPixel, inspector: &Inspector) -> bool {
    let (place, size) = ([pixel.x, pixel.y], inspector.shot.settings.size);
    let is_moved = |side: usize| {
        let id = pixel.ids[side];
        inspector.surface(id, place).is_some_and(|surface| surface.is_line)
            && around(place, size).any(|index| pair[1 - side].ids()[index] == id)
    };
    pixel.cause == Cause::Edge && (is_moved(0) || is_moved(1))
}

impl Survey {
    pub fn new(pair @ [a, b]: [&Rendering; 2], inspector: &Inspector, most_listed: usize) -> Self {
        let width = inspector.shot.settings.size.width;
        let mut counts =
            Counts { causes: Cause::ALL.map(|cause| (cause, 0)).into(), ..Counts::default() };
        let (mut by_id, mut by_color, mut samples) = (Vec::new(), Vec::new(), Vec::new());
        let mut filtered = Vec::new();
        for (index, (&id_a, &id_b)) in a.ids().iter().zip(b.ids()).enumerate() {
            let (x, y, ids) = (index as u32 % width, index as u32 / width, [id_a, id_b]);
            let other_depth = a.raw_depths()[index] != b.raw_depths()[index];
            counts.differing_depths += u64::from(id_a == id_b && other_depth);
            let Some(cause) = cause_at(pair, [x, y], inspector) else { continue };
            let pixel = DifferingPixel { x, y, ids, cause };
            let list = if id_a != id_b {
                counts.differing_ids += 1;
                counts.differing_coverage += u64::from(ids.contains(&0));
                counts.moved_line_pixels += u64::from(is_moved_line(pair, pixel, inspector));
                &mut by_id
            } else {
                counts.differing_colors += 1;
                &mut by_color
            };
            if cause == Cause::TextureFiltering {
                filtered.push((index, pair.map(|of| of.color(index).unwrap_or_default())));
            }
            let count = counts.causes.entry(cause).or_default();
            *count += 1;
            samples.extend((*count <= LISTED_IN_PAGE).then_some(pixel));
            list.extend((list.len() < most_listed).then_some(pixel));
        }
        counts.filtering = a.levels.as_ref().map(|levels| Filtering {
            level_bias: levels.fit_bias(&filtered),
            error: filtered.iter().map(|&(_, [a, b])| excess(a, b)).sum(),
            level_error: levels.error(),
            covered: levels.covered(),
        });
        samples.sort_by_key(|it| {
            (
                it.cause != Cause::Unexplained,
                it.ids[0] == it.ids[1],
                it.cause == Cause::TextureFiltering,
            )
        });
        Self {
            counts,
            listed: by_id.into_iter().chain(by_color).take(most_listed).collect(),
            samples,
        }
    }
}
