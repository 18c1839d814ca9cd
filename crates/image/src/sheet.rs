//! A contact sheet: many small pictures with captions, in one PNG.

use std::path::Path;

use rastrum_core::{Result, Size};

use crate::lettering::{GLYPH, dots};
use crate::{Picture, write_srgb8_png};

/// A cell is a square picture above a caption. All are in pixels.
const SIDE: usize = 160;
const GAP: usize = 4;
const CELL: [usize; 2] = [SIDE + GAP, SIDE + GLYPH + 3 * GAP];

type Color = [u8; 4];
const PAPER: Color = [24, 24, 26, 255];
const BACKDROP: Color = [72, 74, 80, 255];
const MISSING: Color = [110, 32, 32, 255];
const INK: Color = [225, 225, 225, 255];

/// One cell of a contact sheet.
pub struct Thumbnail {
    caption: String,
    pixels: Vec<Color>,
}

impl Thumbnail {
    /// Fits `picture` into a square. Without one, the square is red.
    pub fn new(caption: String, picture: Option<&Picture>) -> Self {
        Self { caption, pixels: picture.map_or_else(|| vec![MISSING; SIDE * SIDE], shrink) }
    }

    fn paint(&self, mut put: impl FnMut(usize, usize, Color)) {
        for (place, &color) in self.pixels.iter().enumerate() {
            put(place % SIDE, place / SIDE, color);
        }
        for [x, y] in dots(shorten(&self.caption, SIDE / GLYPH)) {
            put(x, SIDE + GAP + y, INK);
        }
    }
}

/// Stores `thumbnails` row by row, in a grid that is about square.
pub fn write_contact_sheet(path: impl AsRef<Path>, thumbnails: &[Thumbnail]) -> Result<()> {
    let columns = ((thumbnails.len() as f64).sqrt().ceil() as usize).max(1);
    let width = GAP + columns * CELL[0];
    let height = GAP + thumbnails.len().div_ceil(columns) * CELL[1];
    let mut sheet = vec![PAPER; width * height];
    for (place, thumbnail) in thumbnails.iter().enumerate() {
        let (left, top) = (GAP + place % columns * CELL[0], GAP + place / columns * CELL[1]);
        thumbnail.paint(|x, y, color| sheet[(top + y) * width + left + x] = color);
    }
    write_srgb8_png(path, Size::new(width as u32, height as u32), sheet.as_flattened())
}

/// Names often differ only at one end, so it is the middle that goes.
fn shorten(text: &str, most: usize) -> Vec<char> {
    let mut letters: Vec<char> = text.chars().collect();
    if letters.len() > most {
        letters.splice(most / 2 - 1..letters.len() - most / 2, ['~']);
    }
    letters
}

/// Each new pixel is the mean of those under it, over the backdrop.
fn shrink(picture: &Picture) -> Vec<Color> {
    let (size, rgba) = (picture.size(), picture.preview_srgb8());
    let (width, height) = (size.width as usize, size.height as usize);
    let longest = width.max(height);
    let under = |at: usize, side: usize| {
        let (start, margin) = (at * longest / SIDE, (longest - side) / 2);
        let end = ((at + 1) * longest / SIDE).max(start + 1);
        start.saturating_sub(margin)..end.saturating_sub(margin).min(side)
    };
    let mean = |place: usize| {
        let (columns, rows) = (under(place % SIDE, width), under(place / SIDE, height));
        let (count, mut sums) = (columns.len() * rows.len(), [0; 3]);
        for texel in rows.flat_map(|y| columns.clone().map(move |x| y * width + x)) {
            let color = rgba.as_chunks::<4>().0[texel].map(usize::from);
            for (channel, sum) in sums.iter_mut().enumerate() {
                *sum +=
                    color[channel] * color[3] + usize::from(BACKDROP[channel]) * (255 - color[3]);
            }
        }
        let [red, green, blue] = sums.map(|sum| (sum / (255 * count.max(1))) as u8);
        if count == 0 { PAPER } else { [red, green, blue, 255] }
    };
    (0..SIDE * SIDE).map(mean).collect()
}
