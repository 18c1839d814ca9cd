//! A frame's colour as 8-bit sRGB, for a window.

use std::sync::Arc;

use rastrum_core::inspect::{Present, SharedMemory, presented_row_bytes};
use rastrum_core::{Error, Output, Result, Size};
use rastrum_kernels::layouts::{PRESENT_THREADS, PresentParams};
use rastrum_kernels::{PRESENT, Span};

use crate::buffer::{Buffer, Heap, Role};
use crate::driver::Imported;
use crate::heap::HostBytes;
use crate::{CudaBackend, Launch};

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
        self.encode(output, size, Span::new(shared.address, words))
    }

    fn to_host(&mut self, output: Output) -> Result<&[u8]> {
        let (size, words) = self.presented_shape(output)?;
        self.outlets.staging.resize(words)?;
        self.encode(output, size, self.outlets.staging.span())?;
        let Outlets { staging, host, .. } = &mut self.outlets;
        if host.as_mut().len() < 4 * words {
            *host = self.state.heap.host_bytes(4 * words);
        }
        let bytes = &mut host.as_mut()[..4 * words];
        staging.read(0, bytemuck::cast_slice_mut(bytes))?;
        Ok(bytes)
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

    fn encode(&self, output: Output, size: Size, codes: Span<u32>) -> Result<()> {
        let params = PresentParams {
            colors: self.state.images.span(output),
            codes,
            width: size.width,
            row_length: presented_row_bytes(size) as u32 / 4,
            steps: std::array::from_fn(|code| rastrum_core::shading::srgb_step(code as u8)),
        };
        let blocks = (params.row_length * size.height).div_ceil(PRESENT_THREADS);
        self.state.heap.device.run(&[Launch::new(PRESENT, blocks, &params)]).map(drop)
    }
}
