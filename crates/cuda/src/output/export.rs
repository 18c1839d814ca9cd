//! Whole batches of an output as one array, `[view][y][x][channel]`, on the device or the host.

use std::ops::Range;

use rastrum_core::{Camera, Error, Output, Result, Size};
use rastrum_gpu::{Buffer, GpuMemory, Launch, Role};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{EXPORT, Span};

use super::{extract, present};
use crate::CudaBackend;
use crate::backend::last_frame;

/// A launch numbers the channels of this many pixels in 32 bits.
const LAUNCH_PIXELS: usize = 1 << 28;
/// Pixels go to the host this many at a time.
const STAGED_PIXELS: usize = 1 << 20;

/// The form in which the colour outputs are handed over. The others have only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

impl CudaBackend {
    /// The number of this back end's GPU. The emulator has none.
    pub fn ordinal(&self) -> Option<usize> {
        self.state.heap.device.as_gpu().map(rastrum_gpu::Gpu::ordinal)
    }

    /// Memory on this back end's GPU for the caller to keep. It is outside the memory limit.
    pub fn lend(&self, words: usize) -> Result<GpuMemory> {
        let gpu = self.state.heap.device.as_gpu();
        let gpu = gpu.ok_or_else(|| Error::Device("the device is not a GPU".into()))?;
        let lend = || self.lender.lend(gpu, words.saturating_mul(4), None);
        lend().or_else(|_| {
            self.state.heap.flush();
            lend()
        })
    }

    /// Copies each of the last frame's outputs to one of `arrays`, and waits for that.
    pub fn export_to_gpu(&mut self, encoding: Encoding, arrays: &mut [GpuMemory]) -> Result<()> {
        self.for_each_batch(|backend, outputs, pixels| {
            let mut launches = Vec::new();
            for (&output, array) in outputs.iter().zip(&*arrays) {
                let (whole, words) =
                    (Span::new(array.address(), array.words()), encoding.words(output));
                let target = whole.slice(pixels.start * words, pixels.len() * words);
                launches.extend(backend.export_launches(
                    output,
                    encoding,
                    pixels.clone(),
                    target,
                )?);
            }
            backend.state.heap.device.run(&launches).map(drop)
        })
    }

    /// Copies each of the last frame's outputs to one of `arrays`.
    pub fn export(&mut self, encoding: Encoding, arrays: &mut [&mut [u32]]) -> Result<()> {
        self.for_each_batch(|backend, outputs, pixels| {
            for (&output, array) in outputs.iter().zip(&mut *arrays) {
                let words = encoding.words(output);
                let staging = backend.staging(pixels.len(), words)?;
                let values = &mut array[pixels.start * words..pixels.end * words];
                backend.copy_to_host(output, encoding, pixels.start, &staging, values)?;
            }
            Ok(())
        })
    }

    /// Fills `values` with the pixels from `first` on, by way of `staging`.
    pub(crate) fn copy_to_host(
        &self,
        output: Output,
        encoding: Encoding,
        first: usize,
        staging: &Buffer<u32>,
        values: &mut [u32],
    ) -> Result<()> {
        let words = encoding.words(output);
        let firsts = (first..).step_by(staging.len() / words);
        for (piece, first) in values.chunks_mut(staging.len()).zip(firsts) {
            let pixels = first..first + piece.len() / words;
            let launches = self.export_launches(output, encoding, pixels, staging.span())?;
            self.state.heap.device.run(&launches)?;
            staging.read(0, piece)?;
        }
        Ok(())
    }

    /// Calls `visit` with the outputs and the pixels, counted through all views, of each batch of
    /// the last frame while the device holds it.
    fn for_each_batch(
        &mut self,
        mut visit: impl FnMut(&Self, &[Output], Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let (count, mut view) = (last_frame(&self.drawn)?.0.len(), 0);
        while view < count {
            self.resident(view)?;
            let (settings, end) = (&last_frame(&self.drawn)?.1, self.state.held.end);
            let view_pixels = settings.size.pixel_count();
            visit(self, &settings.outputs, view * view_pixels..end * view_pixels)?;
            view = end;
        }
        Ok(())
    }

    /// Room for some of `pixels`, and for fewer if memory is short.
    fn staging(&self, pixels: usize, pixel_words: usize) -> Result<Buffer<u32>> {
        let mut staging = Buffer::with_role(&self.state.heap, Role::Transit);
        let pixels = pixels.min(STAGED_PIXELS);
        match staging.resize(pixels * pixel_words) {
            Err(Error::OutOfMemory { .. }) if pixels > 1 => self.staging(pixels / 2, pixel_words),
            outcome => outcome.map(|()| staging),
        }
    }

    /// The launches that write `pixels`, which the device must hold, to `target`.
    pub(crate) fn export_launches(
        &self,
        output: Output,
        encoding: Encoding,
        pixels: Range<usize>,
        target: Span<u32>,
    ) -> Result<Vec<Launch>> {
        let (cameras, settings) = last_frame(&self.drawn)?;
        let not_held = self.state.held.start * settings.size.pixel_count();
        let (pixel_words, mut first, mut launches) = (encoding.words(output), pixels.start, vec![]);
        while first < pixels.end {
            let camera = &cameras[first / settings.size.pixel_count()];
            let end = match output {
                Output::Depth => end_of_like_planes(cameras, first, settings.size),
                _ => pixels.end,
            };
            let piece = first..end.min(pixels.end).min(first + LAUNCH_PIXELS);
            let target =
                target.slice((first - pixels.start) * pixel_words, piece.len() * pixel_words);
            first = piece.end;
            let piece = piece.start - not_held..piece.end - not_held;
            launches.push(match extract::code_of(output) {
                Some(code) => extract::launch(&self.state, code, camera, piece.start, target),
                None => self.copy_launch(output, encoding, piece, target),
            });
        }
        Ok(launches)
    }

    fn copy_launch(
        &self,
        output: Output,
        encoding: Encoding,
        pixels: Range<usize>,
        target: Span<u32>,
    ) -> Launch {
        let (channels, count) = (output.channels(), pixels.len() as u32);
        let image = self.state.images.span::<u32>(output);
        let source = image.slice(pixels.start * channels as usize, (count * channels) as usize);
        if output.is_color() && encoding == Encoding::Srgb8 {
            return present::encode(source.cast(), target, count, count);
        }
        let straightens = output.is_color() && encoding == Encoding::Straight;
        let params = ExportParams { source, target, straightens: straightens.into(), padding: 0 };
        let threads = if straightens { count } else { count * channels };
        Launch::new(EXPORT, threads.div_ceil(ARRAY_THREADS), &params)
    }
}

/// The pixel after the last view, from that of `pixel` on, whose depth is decoded alike.
fn end_of_like_planes(cameras: &[Camera], pixel: usize, size: Size) -> usize {
    let view = pixel / size.pixel_count();
    let decoder = cameras[view].depth_decoder();
    let alike = cameras[view + 1..].iter().take_while(|next| next.depth_decoder() == decoder);
    (view + 1 + alike.count()) * size.pixel_count()
}
