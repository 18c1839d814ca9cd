//! A picture's own numbers, packed for the zoom of `page.js`.
//!
//! A browser cannot read them from a displayed image: it premultiplies alpha and has only 8 bits.

use base64::prelude::{BASE64_STANDARD, Engine};
use miniz_oxide::deflate::compress_to_vec_zlib;
use rastrum_core::Pixels;
use rayon::prelude::*;

use super::escape;
use crate::picture::{Content, Picture, Stored};

/// The pixels that are compressed together. The page unpacks only those that it looks at.
const BAND_PIXELS: usize = 1 << 16;
const COMPRESSION_LEVEL: u8 = 2;

#[derive(Clone, Copy)]
enum Numbers<'a> {
    /// Shares of this greatest whole number.
    Codes(&'a [f32], u16),
    Singles(&'a [f32]),
    Doubles(&'a [f64]),
    Integers(&'a [u32]),
}

/// What a file or a back end gave for each pixel.
pub struct Values<'a> {
    numbers: Numbers<'a>,
    picture: &'a Picture,
}

impl<'a> Values<'a> {
    pub fn of(picture: &'a Picture) -> Self {
        let floats = picture.image().as_f32().unwrap_or_default();
        let numbers = match (&picture.stored, picture.image().pixels()) {
            (_, Pixels::U32(ids)) => Numbers::Integers(ids),
            (Stored::Codes(full), _) => Numbers::Codes(floats, *full),
            (Stored::Straight(values), _) => Numbers::Singles(values),
            (Stored::Doubles(values), _) => Numbers::Doubles(values),
            (Stored::Same, _) => Numbers::Singles(floats),
        };
        Self { numbers, picture }
    }

    /// The channels of one pixel.
    pub fn text(&self, x: u32, y: u32) -> String {
        let first =
            (y as usize * self.picture.size().width as usize + x as usize) * self.channels();
        let text = |index: usize| match self.numbers {
            Numbers::Singles(values) => format!("{:?}", values[index]),
            Numbers::Doubles(values) => format!("{:?}", values[index]),
            Numbers::Codes(..) | Numbers::Integers(_) => self.bits(index).to_string(),
        };
        (first..first + self.channels()).map(text).collect::<Vec<_>>().join(" ")
    }

    /// A table cell in which `page.js` shows the values of the pixel under the zoom.
    pub fn cell(&self) -> String {
        let (count, channels) = (self.picture.size().pixel_count(), self.channels());
        let pack = |first: usize| self.band(first, count.min(first + BAND_PIXELS));
        let bands: Vec<_> = (0..count).into_par_iter().step_by(BAND_PIXELS).map(pack).collect();
        format!(
            "<td><output></output><small>{}</small><script type=\"text/plain\" data-type=\"{}\" \
             data-channels=\"{channels}\" data-band-pixels=\"{BAND_PIXELS}\">{}</script></td>",
            escape(self.space()),
            self.number_type().0,
            bands.join(" "),
        )
    }

    fn space(&self) -> String {
        let bits = 8 * self.number_type().1;
        match (self.picture.content(), &self.picture.stored) {
            (Content::Srgb, _) => format!("{bits}-bit sRGB, straight alpha"),
            (Content::Linear, Stored::Same) => "linear RGBA, premultiplied".into(),
            (Content::Linear, _) => "linear RGBA, straight alpha".into(),
            (Content::Data, _) => format!("{bits}-bit float"),
            (Content::Ids, _) => "integer".into(),
        }
    }

    /// The type's name in JavaScript, and its size.
    fn number_type(&self) -> (&'static str, usize) {
        match self.numbers {
            Numbers::Codes(_, ..=255) => ("Uint8", 1),
            Numbers::Codes(..) => ("Uint16", 2),
            Numbers::Singles(_) => ("Float32", 4),
            Numbers::Doubles(_) => ("Float64", 8),
            Numbers::Integers(_) => ("Uint32", 4),
        }
    }

    fn channels(&self) -> usize {
        self.picture.image().channels() as usize
    }

    fn bits(&self, index: usize) -> u64 {
        match self.numbers {
            Numbers::Codes(values, full) => (values[index] * f32::from(full)).round() as u64,
            Numbers::Singles(values) => values[index].to_bits().into(),
            Numbers::Doubles(values) => values[index].to_bits(),
            Numbers::Integers(values) => values[index].into(),
        }
    }

    /// One plane for each byte of each channel, lowest first. Each byte is stored as its difference
    /// from the one before, which compresses better.
    fn band(&self, first: usize, end: usize) -> String {
        let (channels, size, length) = (self.channels(), self.number_type().1, end - first);
        let mut planes = vec![0_u8; channels * size * length];
        for (place, index) in (first * channels..end * channels).enumerate() {
            let (pixel, channel) = (place / channels, place % channels);
            for (at, &byte) in self.bits(index).to_le_bytes()[..size].iter().enumerate() {
                planes[(channel * size + at) * length + pixel] = byte;
            }
        }
        let mut before = 0;
        for byte in &mut planes {
            (*byte, before) = (byte.wrapping_sub(before), *byte);
        }
        BASE64_STANDARD.encode(compress_to_vec_zlib(&planes, COMPRESSION_LEVEL))
    }
}
