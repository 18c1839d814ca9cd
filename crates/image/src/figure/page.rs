//! A picture over its legend, as a PNG or as an SVG whose text stays sharp in print.

use base64::prelude::{BASE64_STANDARD, Engine};
use rastrum_core::{Result, Size};

use super::legend::{Legend, Scale};
use super::palette::Rgba;
use crate::lettering::{GLYPH, dots};
use crate::preview::rgba_png;
use crate::report::escape;

const PAPER: Rgba = [255; 4];
const INK: Rgba = [0, 0, 0, 255];
/// The least width and the widest scale, in letters.
const LEAST_LETTERS: usize = 28;
const SCALE_LETTERS: usize = 40;
/// Letters grow by their own size for this many pixels of the picture's width.
const WIDTH_PER_ZOOM: usize = 480;

/// A picture with a legend under it. The picture's pixels stay where they are.
pub struct Figure<'a> {
    size: Size,
    pixels: &'a [Rgba],
    /// The side of a letter, and the size of the whole.
    letter: usize,
    width: usize,
    height: usize,
    /// Each has its left, top, width and height.
    patches: Vec<([usize; 4], Rgba)>,
    /// Each has its left and top.
    labels: Vec<([usize; 2], String)>,
}

impl<'a> Figure<'a> {
    /// `pixels` are 8-bit sRGB with straight alpha.
    pub fn new(size: Size, pixels: &'a [Rgba], legend: &Legend) -> Self {
        let (width, top) = (size.width as usize, size.height as usize);
        let letter = GLYPH * (width / WIDTH_PER_ZOOM).max(1);
        let width = width.max(letter * LEAST_LETTERS.max(legend.title.len() + 2));
        let (patches, labels) = (Vec::new(), vec![([letter, top + letter], legend.title.clone())]);
        let height = top + 2 * letter;
        let mut figure = Self { size, pixels, letter, width, height, patches, labels };
        legend.scale.iter().for_each(|scale| figure.add_scale(scale));
        figure.add_keys(&legend.keys);
        figure.height += letter;
        figure.patches.insert(0, ([0, top, width, figure.height - top], PAPER));
        figure
    }

    fn add_scale(&mut self, scale: &Scale) {
        let (letter, top) = (self.letter, self.height + self.letter / 2);
        let length = (self.width - 2 * letter).min(SCALE_LETTERS * letter);
        // Each patch reaches the end, so that no seam shows when an SVG is scaled.
        for x in 0..length {
            let color = (scale.color)(x as f32 / (length - 1) as f32);
            self.patches.push(([letter + x, top, length - x, letter], color));
        }
        for (place, text) in &scale.marks {
            let (x, text_width) = ((place * (length - 1) as f32) as usize, text.len() * letter);
            self.patches.push(([letter + x, top + letter, 1, letter / 4], INK));
            let left = x.saturating_sub(text_width / 2).min(length.saturating_sub(text_width));
            self.labels.push(([letter + left, top + 3 * letter / 2], text.clone()));
        }
        self.height += 3 * letter;
    }

    fn add_keys(&mut self, keys: &[(Rgba, String)]) {
        let (letter, mut left) = (self.letter, self.width);
        for (color, text) in keys {
            let width = (text.len() + 3) * letter;
            if left + width > self.width {
                (left, self.height) = (letter, self.height + 3 * letter / 2);
            }
            let top = self.height - letter;
            self.patches.push(([left, top, letter, letter], *color));
            self.labels.push(([left + 3 * letter / 2, top], text.clone()));
            left += width;
        }
    }

    /// The content of a PNG file.
    pub fn png(&self) -> Result<Vec<u8>> {
        let mut page = vec![[0; 4]; self.width * self.height];
        let rows = page.chunks_mut(self.width).zip(self.pixels.chunks(self.size.width as usize));
        rows.for_each(|(row, pixels)| row[..pixels.len()].copy_from_slice(pixels));
        let mut fill = |[left, top, width, height]: [usize; 4], color| {
            for row in page.chunks_mut(self.width).skip(top).take(height) {
                row.iter_mut().skip(left).take(width).for_each(|pixel| *pixel = color);
            }
        };
        self.patches.iter().for_each(|&(place, color)| fill(place, color));
        let dot = self.letter / GLYPH;
        for ([left, top], text) in &self.labels {
            dots(text.chars())
                .for_each(|[x, y]| fill([left + x * dot, top + y * dot, dot, dot], INK));
        }
        rgba_png(Size::new(self.width as u32, self.height as u32), page.as_flattened())
    }

    /// The content of an SVG file.
    pub fn svg(&self) -> Result<Vec<u8>> {
        let Self { size, letter, width, height, .. } = *self;
        let picture = BASE64_STANDARD.encode(rgba_png(size, self.pixels.as_flattened())?);
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
             width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"sans-serif\" font-size=\"{}\">\n<image width=\"{}\" height=\"{}\" \
             style=\"image-rendering:pixelated\" xlink:href=\"data:image/png;base64,{picture}\"/>\n",
            3 * letter / 2,
            size.width,
            size.height,
        );
        for ([x, y, width, height], color) in &self.patches {
            let rgb = u32::from_be_bytes(*color) >> 8;
            svg += &format!(
                "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" fill=\"#{rgb:06x}\"/>\n"
            );
        }
        for ([x, top], text) in &self.labels {
            svg += &format!("<text x=\"{x}\" y=\"{}\">{}</text>\n", top + letter, escape(text));
        }
        Ok((svg + "</svg>\n").into_bytes())
    }
}
