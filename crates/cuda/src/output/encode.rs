//! The last step: an output as `[view][y][x][channel]`, in any memory that the device can write.

use std::fmt::Display;

use bytemuck::Zeroable;
use rastrum_core::{Error, Output, Result};
use rastrum_gpu::{Device, Launch};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{ENCODE, Span};

use crate::frame::Batch;

/// A thread takes more items, up to the second number, while that leaves this many blocks.
const WANTED_BLOCKS: usize = 1024;
const MOST_ITEMS_PER_THREAD: usize = 8;

/// The form in which the colour outputs are handed over. The others have only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// Linear f32, premultiplied by alpha.
    Premultiplied,
    /// Linear f32 with straight alpha.
    Straight,
    /// 8-bit sRGB with straight alpha.
    Srgb8,
}

impl Encoding {
    /// The 32-bit words in a pixel of `output`.
    pub fn words(self, output: Output) -> usize {
        if output.is_color() && self == Self::Srgb8 { 1 } else { output.channels() as usize }
    }

    /// The same in a scene that has `wide_ids` or not.
    #[doc(hidden)]
    pub fn words_in_scene(self, output: Output, wide_ids: bool) -> usize {
        if output.is_color() { self.words(output) } else { output.words(wide_ids) }
    }
}

/// Fails unless the array for `output` has the `wanted` number of `words`.
pub fn check_length(output: impl Display, words: usize, wanted: usize) -> Result<()> {
    let fault =
        || format!("the array for the {output} output has {words} words, but must have {wanted}");
    if words == wanted { Ok(()) } else { Err(Error::Invalid(fault())) }
}

/// Someone else's memory on a GPU, for an output to be written to.
#[derive(Clone, Copy, Debug)]
pub struct GpuSlice(Span<u32>);

impl GpuSlice {
    /// `words` of 32 bits, from the device pointer `address`.
    ///
    /// # Safety
    /// They must be writable by the renderer's GPU, and used by nothing else, until the work that
    /// is given this has run.
    pub unsafe fn new(address: u64, words: usize) -> Self {
        Self(Span::new(address, words))
    }

    /// `count` of its words, from `first`.
    ///
    /// # Panics
    /// Unless it has them.
    pub fn slice(self, first: usize, count: usize) -> Self {
        Self(self.0.slice(first, count))
    }

    /// Fails unless it can hold exactly `pixels` of `output`, each of that many `words`.
    #[doc(hidden)]
    pub fn check(self, output: Output, words: usize, pixels: usize) -> Result<()> {
        check_length(output, self.0.count(), pixels.saturating_mul(words))?;
        let alignment = if words == 4 { 16 } else { 4 };
        let fault = || {
            format!(
                "the array for the {output} output must start at a multiple of {alignment} bytes"
            )
        };
        if self.0.address().is_multiple_of(alignment) {
            Ok(())
        } else {
            Err(Error::Invalid(fault()))
        }
    }

    pub(super) fn span(self) -> Span<u32> {
        self.0
    }
}

/// One output of some views that the device holds, and the form that it is to take.
#[derive(Clone, Copy)]
pub(super) struct Encoder(EncodeParams);

impl Encoder {
    pub fn of_image(image: Span<u32>, output: Output, encoding: Encoding) -> Self {
        let mode = match encoding {
            _ if !output.is_color() => ENCODE_WORD,
            Encoding::Premultiplied => ENCODE_PREMULTIPLIED,
            Encoding::Straight => ENCODE_STRAIGHT,
            Encoding::Srgb8 => ENCODE_SRGB8,
        };
        let steps = *rastrum_core::srgb::STEP_ABOVE_BYTE;
        Self(EncodeParams { image, mode, steps, ..Zeroable::zeroed() })
    }

    pub fn of_batch(batch: &Batch, output: Output, encoding: Encoding) -> Self {
        match batch.images.get(output) {
            Some(image) => Self::of_image(image, output, encoding),
            None => Self(EncodeParams {
                frame: batch.frame,
                object_ids: batch.scene.object_ids.span(),
                mode: ENCODE_KEY,
                output: output as u32,
                ..Zeroable::zeroed()
            }),
        }
    }

    /// For 8-bit colour: rows of `width` pixels start `row_length` words apart.
    pub fn with_rows(self, width: u32, row_length: u32) -> Self {
        Self(EncodeParams { width, row_length, ..self.0 })
    }

    /// The launch that fills `target` with the encoded words from `first` on.
    pub fn launch(&self, first: usize, target: Span<u32>) -> Launch {
        let item_words =
            if matches!(self.0.mode, ENCODE_PREMULTIPLIED | ENCODE_STRAIGHT) { 4 } else { 1 };
        let most = (target.count() / item_words).div_ceil(ENCODE_THREADS as usize);
        let blocks = most.min(WANTED_BLOCKS).max(most / MOST_ITEMS_PER_THREAD) as u32;
        let params = EncodeParams { target, first: (first / item_words) as u64, ..self.0 };
        Launch::new(ENCODE, blocks, &params).starting_early()
    }

    /// Fills `words` with the encoded words from `first` on.
    pub fn download(&self, device: &dyn Device, first: usize, words: &mut [u32]) -> Result<()> {
        device.download_from(
            &|bytes, staged| {
                self.launch(first + bytes.start / 4, Span::new(staged, bytes.len() / 4))
            },
            bytemuck::cast_slice_mut(words),
        )
    }
}
