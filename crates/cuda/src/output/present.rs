//! A frame's quick ways out: colour as 8-bit sRGB, and any output through pinned memory.

use std::sync::Arc;

use bytemuck::Pod;
use rastrum_core::inspect::{Present, SharedMemory, presented_row_bytes};
use rastrum_core::{Error, Output, Result, Settings, Size};
use rastrum_gpu::{Buffer, Heap, HostBytes, Imported, Launch, Role};
use rastrum_kernels::layouts::{PRESENT_THREADS, PresentParams};
use rastrum_kernels::{Float4, PRESENT, Span};

use crate::CudaBackend;
use crate::output::Encoding;

/// Pinned memory cannot be swapped out, so larger frames do without.
const MOST_PINNED_PIXELS: usize = 1 << 24;

/// The places that presented pixels go to.
pub(crate) struct Outlets {
    shared: Option<Imported>,
    staging: Buffer<u32>,
    host: HostBytes,
}

impl Outlets {
    pub fn new(heap: &Arc<Heap>) -> Self {
        Self {
            shared: None,
            staging: Buffer::with_role(heap, Role::Transit),
            host: heap.host_bytes(0),
        }
    }

    /// Lets go of the memory that pixels pass through, and returns whether there was any.
    pub fn release(&mut self, heap: &Arc<Heap>) -> bool {
        let had_any = self.staging.bytes() > 0 || !self.host.as_mut().is_empty();
        *self = Self { shared: self.shared.take(), ..Self::new(heap) };
        had_any
    }
}

impl Present for CudaBackend {
    fn share(&mut self, memory: SharedMemory) -> Result<()> {
        self.outlets.shared = None;
        let gpu = self
            .state
            .heap
            .device
            .as_gpu()
            .ok_or_else(|| Error::Device("the device is not a GPU".into()))?;
        self.outlets.shared = Some(gpu.import(memory)?);
        Ok(())
    }

    fn to_shared(&mut self, output: Output) -> Result<()> {
        let (size, words) = self.presented_shape(output)?;
        let shared = self.outlets.shared.as_ref().filter(|shared| shared.bytes >= 4 * words as u64);
        let shared =
            shared.ok_or_else(|| Error::Invalid("too little memory has been shared".into()))?;
        self.show(output, size, Span::new(shared.address, words))
    }

    fn to_host(&mut self, output: Output) -> Result<&[u8]> {
        let (size, words) = self.presented_shape(output)?;
        self.outlets.staging.resize(words)?;
        self.show(output, size, self.outlets.staging.span())?;
        let Outlets { staging, host, .. } = &mut self.outlets;
        fetch(host, &self.state.heap, staging).map(bytemuck::cast_slice)
    }

    fn views_to_host(&mut self, output: Output, as_srgb8: bool) -> Result<Option<&[u32]>> {
        let drawn = self.drawn.as_ref().filter(|(_, settings)| settings.outputs.contains(&output));
        let Some((cameras, Settings { size, .. })) = drawn else { return Ok(None) };
        let pixels = cameras.len() * size.pixel_count();
        if pixels > MOST_PINNED_PIXELS || self.state.held.len() < cameras.len() {
            return Ok(None);
        }
        let state = &self.state;
        if state.images.has(output) && !(as_srgb8 && output.is_color()) {
            return fetch(&mut self.outlets.host, &state.heap, state.images.buffer(output))
                .map(Some);
        }
        if self.outlets.staging.resize(pixels).is_err() {
            return Ok(None);
        }
        let staging = &self.outlets.staging;
        let launches = self.export_launches(output, Encoding::Srgb8, 0..pixels, staging.span())?;
        state.heap.device.run(&launches)?;
        fetch(&mut self.outlets.host, &state.heap, staging).map(Some)
    }
}

impl CudaBackend {
    /// The last frame's size, and its pixels with the padding of their rows.
    fn presented_shape(&mut self, output: Output) -> Result<(Size, usize)> {
        self.resident(0)?;
        let drawn =
            self.drawn.as_ref().filter(|_| output.is_color() && self.state.images.has(output));
        let (_, settings) =
            drawn.ok_or_else(|| Error::Invalid(format!("there is no {output} to show")))?;
        Ok((settings.size, presented_row_bytes(settings.size) / 4 * settings.size.height as usize))
    }

    fn show(&self, output: Output, size: Size, codes: Span<u32>) -> Result<()> {
        let row_length = presented_row_bytes(size) as u32 / 4;
        let launch = encode(self.state.images.span(output), codes, size.width, row_length);
        self.state.heap.device.run(&[launch]).map(drop)
    }
}

/// Fills all of `codes`, whose rows are `row_length` apart.
pub(crate) fn encode(
    colors: Span<Float4>,
    codes: Span<u32>,
    width: u32,
    row_length: u32,
) -> Launch {
    let steps = *rastrum_core::srgb::STEP_ABOVE_BYTE;
    let params = PresentParams { colors, codes, width, row_length, steps };
    Launch::new(PRESENT, (codes.count() as u32).div_ceil(PRESENT_THREADS), &params)
}

/// Copies all of `source` to `host`, which grows if it must.
fn fetch<'a, T: Pod>(
    host: &'a mut HostBytes,
    heap: &Arc<Heap>,
    source: &Buffer<T>,
) -> Result<&'a [u32]> {
    let length = source.len() * size_of::<T>();
    if host.as_mut().len() < length {
        *host = heap.host_bytes(length);
    }
    let bytes = &mut host.as_mut()[..length];
    source.read(0, bytemuck::cast_slice_mut(bytes))?;
    Ok(bytemuck::cast_slice(bytes))
}
