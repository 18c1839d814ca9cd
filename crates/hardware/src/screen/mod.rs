//! The device that shows frames in a window, and the ways by which they get there.

#[cfg(target_os = "linux")]
mod export;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rastrum_core::inspect::{Present, presented_row_bytes};
use rastrum_core::{Error, Output, Result, Size};
use wgpu::{TextureUsages, TextureView};

use crate::adapter;
use crate::gpu::{Gpu, TextureShape};
use crate::readback::read_channels;

/// A graphics device that several threads use.
pub struct Screen {
    gpu: Gpu,
    turn: Mutex<()>,
}

impl Screen {
    /// An instance to make surfaces with.
    pub fn instance() -> wgpu::Instance {
        adapter::instance()
    }

    /// Opens the best adapter that can draw to `surface`, or the best of all.
    pub fn open(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>) -> Result<Self> {
        let mut adapters = adapter::best_first(instance);
        adapters
            .retain(|adapter| surface.is_none_or(|surface| adapter.is_surface_supported(surface)));
        Ok(Self { gpu: adapter::start(adapter::choose(adapters, 0)?)?, turn: Mutex::new(()) })
    }

    /// The adapter.
    pub fn adapter(&self) -> &wgpu::Adapter {
        &self.gpu.adapter
    }

    /// The device.
    pub fn device(&self) -> &wgpu::Device {
        &self.gpu.device
    }

    /// Its queue. Submit only during a turn.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.gpu.queue
    }

    /// Keeps other threads from submitting, which would make configuring a surface fail.
    pub fn take_turn(&self) -> MutexGuard<'_, ()> {
        self.turn.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fails with what the device has reported since the last call.
    pub fn check(&self) -> Result<()> {
        self.gpu.check()
    }

    /// Waits until every canvas's picture holds its last frame.
    pub fn finish(&self) -> Result<()> {
        let _turn = self.take_turn();
        self.gpu.flush()
    }

    /// The pixels of a canvas's picture.
    pub fn read(&self, picture: &TextureView) -> Result<Vec<[u8; 4]>> {
        let _turn = self.take_turn();
        read_channels(&self.gpu, picture, 1)
    }
}

/// How a frame reached its canvas.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// Through memory that both devices see, without touching the host.
    Shared,
    /// Through pinned host memory.
    Pinned {
        /// Why memory is not shared.
        why: String,
    },
    /// From ordinary host memory.
    Host,
}

/// A texture of 8-bit RGBA that takes one frame after another.
pub struct Canvas {
    screen: Arc<Screen>,
    picture: Option<TextureView>,
    /// The buffer that the presenter writes to, or why there will be none.
    shared: Option<Result<wgpu::Buffer, String>>,
}

impl Canvas {
    /// One without a picture yet.
    pub fn new(screen: &Arc<Screen>) -> Self {
        Self { screen: screen.clone(), picture: None, shared: None }
    }

    /// Makes `deliver` go through the host.
    pub fn forbid_sharing(&mut self, why: &str) {
        self.shared = Some(Err(why.into()));
    }

    /// The last frame.
    pub fn picture(&self) -> Result<TextureView> {
        self.picture.clone().ok_or_else(|| Error::Invalid("no frame has been drawn".into()))
    }

    /// Takes a frame from the host. Its rows may be padded, all alike.
    pub fn upload(&mut self, size: Size, rgba: &[u8]) -> Result<()> {
        let texture = self.texture(size)?;
        let layout = rows_apart(rgba.len() / size.height as usize);
        self.screen.queue().write_texture(texture.as_image_copy(), rgba, layout, texture.size());
        Ok(())
    }

    /// Takes `output` of the last frame of `source`, which must always be the same one.
    pub fn deliver(
        &mut self,
        source: &mut dyn Present,
        output: Output,
        size: Size,
    ) -> Result<Transfer> {
        let row_bytes = presented_row_bytes(size);
        let bytes = (row_bytes * size.height as usize) as u64;
        self.shared.take_if(|shared| shared.as_ref().is_ok_and(|buffer| buffer.size() < bytes));
        let shared = self.shared.get_or_insert_with(|| {
            share(self.screen.device(), source, bytes.next_power_of_two())
                .map_err(|error| error.to_string())
        });
        let buffer = match shared.clone() {
            Ok(buffer) => buffer,
            Err(why) => {
                return self
                    .upload(size, source.to_host(output)?)
                    .map(|()| Transfer::Pinned { why });
            }
        };
        // Each side waits for its own work on the host, so the two never overlap in the buffer.
        source.to_shared(output)?;
        let (texture, mut encoder) = (self.texture(size)?, self.screen.gpu.encoder());
        let from = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout: rows_apart(row_bytes) };
        encoder.copy_buffer_to_texture(from, texture.as_image_copy(), texture.size());
        let _turn = self.screen.take_turn();
        self.screen.gpu.run(encoder).map(|()| Transfer::Shared)
    }

    fn texture(&mut self, size: Size) -> Result<wgpu::Texture> {
        let fits = |texture: &&wgpu::Texture| Size::new(texture.width(), texture.height()) == size;
        if let Some(texture) = self.picture.as_ref().map(TextureView::texture).filter(fits) {
            return Ok(texture.clone());
        }
        let usage =
            TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | TextureUsages::COPY_SRC;
        let shape = TextureShape {
            size,
            format: wgpu::TextureFormat::Rgba8Unorm,
            levels: 1,
            samples: 1,
            usage,
        };
        let texture = self.screen.gpu.texture("the image", shape)?;
        self.picture = Some(texture.create_view(&Default::default()));
        Ok(texture)
    }
}

fn rows_apart(bytes: usize) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout { bytes_per_row: Some(bytes as u32), ..Default::default() }
}

#[cfg(target_os = "linux")]
fn share(device: &wgpu::Device, source: &mut dyn Present, bytes: u64) -> Result<wgpu::Buffer> {
    let (buffer, memory) = export::buffer(device, bytes)?;
    source.share(memory).map(|()| buffer)
}

#[cfg(not(target_os = "linux"))]
fn share(_: &wgpu::Device, _: &mut dyn Present, _: u64) -> Result<wgpu::Buffer> {
    Err(Error::Device("memory is shared only on Linux".into()))
}
