//! NumPy arrays: `[height, width]` or `[height, width, channels]`.
//!
//! The header is read here because the crates that do so bring a Python parser for its three fields.

use exr::prelude::f16;
use rastrum_core::{Image, Output, Size};

use super::{Fault, checked_size};
use crate::color::{premultiply, unpremultiply};
use crate::picture::{Content, Picture, Stored};

pub(super) fn encode(image: &Image, output: Output) -> Vec<u8> {
    let mut bytes = header(image, None);
    match image.as_f32() {
        Some(values) if Content::of(output).is_color() => {
            bytes.reserve(size_of_val(values));
            for &pixel in values.as_chunks().0 {
                bytes.extend_from_slice(bytemuck::bytes_of(&unpremultiply(pixel)));
            }
        }
        _ => bytes.extend_from_slice(raw_values(image)),
    }
    bytes
}

/// What comes before the values of `image`, or of a stack of `views` like it.
pub(super) fn header(image: &Image, views: Option<usize>) -> Vec<u8> {
    let Size { width, height } = image.size();
    let views = views.map_or(String::new(), |count| format!("{count}, "));
    let channels =
        if image.channels() == 1 { String::new() } else { format!(", {}", image.channels()) };
    let order = if cfg!(target_endian = "little") { '<' } else { '>' };
    let kind = if image.as_f32().is_some() { 'f' } else { 'u' };
    let bytes = if image.as_u64().is_some() { 8 } else { 4 };
    let fields = format!(
        "{{'descr': '{order}{kind}{bytes}', 'fortran_order': False, \
         'shape': ({views}{height}, {width}{channels}), }}"
    );
    // With the ten bytes in front and the newline, the values start at byte 128.
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{fields:117}\n").as_bytes()].concat()
}

pub(super) fn raw_values(image: &Image) -> &[u8] {
    bytemuck::cast_slice(image.words())
}

const DAMAGED: &str = "the NPY's header is damaged";

#[derive(Clone, Copy)]
enum Kind {
    Unsigned,
    Signed,
    Float,
}

/// The values of a file, with the layout that its header states.
struct Array<'a> {
    data: &'a [u8],
    shape: Vec<u64>,
    fortran_order: bool,
    kind: Kind,
    value_bytes: usize,
    big_endian: bool,
}

impl<'a> Array<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self, Fault> {
        let (header, data) = split_header(bytes).ok_or("the NPY is cut off")?;
        let header = String::from_utf8_lossy(header).replace('"', "'").replace(' ', "");
        let field = |opening: &str, end: char| {
            let value = header.split_once(opening).and_then(|(_, rest)| rest.split_once(end));
            value.map(|(value, _)| value).ok_or(DAMAGED)
        };
        if header.contains("'descr':[") {
            return Err("the NPY holds records, not numbers".into());
        }
        let dtype = field("'descr':'", '\'')?;
        let (kind, value_bytes) = match *dtype.trim_start_matches(['<', '>', '|', '=']).as_bytes() {
            [b'b' | b'u', bytes @ (b'1' | b'2' | b'4' | b'8')] => (Kind::Unsigned, bytes - b'0'),
            [b'i', bytes @ (b'1' | b'2' | b'4' | b'8')] => (Kind::Signed, bytes - b'0'),
            [b'f', bytes @ (b'2' | b'4' | b'8')] => (Kind::Float, bytes - b'0'),
            _ => return Err(format!("the NPY's type is {dtype:?}, not an integer or a float")),
        };
        // Python 2 wrote long integers with an L.
        let extents = field("'shape':(", ')')?.split_terminator(',');
        let shape: Result<_, _> = extents.map(|text| text.trim_end_matches('L').parse()).collect();
        Ok(Self {
            data,
            shape: shape.map_err(|_| DAMAGED)?,
            fortran_order: header.contains("'fortran_order':True"),
            kind,
            value_bytes: value_bytes.into(),
            big_endian: dtype.starts_with('>'),
        })
    }

    /// The size and channels. A stack of views reads as one tall image.
    fn layout(&self) -> Result<(Size, usize), Fault> {
        let (views, height, width, channels) = match self.shape[..] {
            [height, width] => (1, height, width, 1),
            [height, width, channels @ 1..=4] => (1, height, width, channels),
            [views, height, width] => (views, height, width, 1),
            [views, height, width, channels @ 1..=4] => (views, height, width, channels),
            _ => return Err(format!("an array of shape {:?} is not an image", self.shape)),
        };
        Ok((checked_size(width, height.saturating_mul(views))?, channels as usize))
    }

    /// The bits of the value at `index` in row-major order.
    fn bits(&self, index: usize) -> u64 {
        let place = if self.fortran_order { self.column_major(index) } else { index };
        let bytes = self.data[place * self.value_bytes..][..self.value_bytes].iter();
        let append = |bits: u64, &byte| bits << 8 | u64::from(byte);
        if self.big_endian { bytes.fold(0, append) } else { bytes.rev().fold(0, append) }
    }

    fn column_major(&self, mut index: usize) -> usize {
        self.shape.iter().rev().fold(0, |place, &extent| {
            let coordinate = index % extent as usize;
            index /= extent as usize;
            place * extent as usize + coordinate
        })
    }

    fn float(&self, index: usize) -> f64 {
        match self.value_bytes {
            2 => f16::from_bits(self.bits(index) as u16).to_f64(),
            4 => f32::from_bits(self.bits(index) as u32).into(),
            _ => f64::from_bits(self.bits(index)),
        }
    }

    /// Negative values, often -1 for the background, keep their 32-bit two's complement.
    fn id(&self, index: usize) -> Result<u32, Fault> {
        let (bits, unused) = (self.bits(index), 64 - 8 * self.value_bytes);
        let value = match self.kind {
            Kind::Signed => i128::from((bits << unused) as i64 >> unused),
            _ => i128::from(bits),
        };
        if !(i32::MIN.into()..=u32::MAX.into()).contains(&value) {
            return Err(format!("the NPY holds {value}, which does not fit in 32 bits"));
        }
        Ok(value as u32)
    }
}

/// The header's text and what follows it.
fn split_header(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    match bytes.get(6..)? {
        [1, _, a, b, rest @ ..] => rest.split_at_checked(u16::from_le_bytes([*a, *b]).into()),
        [_, _, a, b, c, d, rest @ ..] => {
            rest.split_at_checked(u32::from_le_bytes([*a, *b, *c, *d]) as usize)
        }
        _ => None,
    }
}

pub(super) fn decode(bytes: &[u8]) -> Result<Picture, Fault> {
    let array = Array::parse(bytes)?;
    let (size, channels) = array.layout()?;
    let indices = 0..size.pixel_count() * channels;
    let (present, needed) = (array.data.len(), indices.len() * array.value_bytes);
    if present < needed {
        return Err(format!("the NPY is cut off: it has {present} of {needed} bytes of values"));
    }
    let floats = || indices.clone().map(|index| array.float(index));
    let singles = || floats().map(|value| value as f32).collect();
    let doubles = || (array.value_bytes == 8).then(|| Stored::Doubles(floats().collect()));
    Ok(match (array.kind, array.value_bytes, channels) {
        (Kind::Float, _, 4) => {
            let pixel = |first: usize| std::array::from_fn(|channel| array.float(first + channel));
            let values = indices.clone().step_by(4).flat_map(|first| premultiply(pixel(first)));
            Picture::from_floats(size, values.map(|value| value as f32).collect(), Content::Linear)
                .stored_as(doubles().unwrap_or_else(|| Stored::Straight(singles())))
        }
        (Kind::Float, ..) => Picture::from_floats(size, singles(), Content::Data)
            .stored_as(doubles().unwrap_or(Stored::Same)),
        (Kind::Unsigned, bytes @ (1 | 2), 3 | 4) => {
            let full = if bytes == 1 { u8::MAX.into() } else { u16::MAX };
            Picture::from_codes(size, indices.map(|index| array.bits(index) as u16), full)
        }
        _ => {
            let ids: Result<_, _> = indices.map(|index| array.id(index)).collect();
            Picture::from_ids(size, ids?)
        }
    })
}
