//! Copying an image to the host.

use bytemuck::Pod;
use rastrum_core::Result;

use crate::gpu::Gpu;

const BAND_BYTES: usize = 64 << 20;

/// The first `channels` 32-bit words of every pixel.
pub fn read_channels<T: Pod>(
    gpu: &Gpu,
    image: &wgpu::TextureView,
    channels: u32,
) -> Result<Vec<T>> {
    let texture = image.texture();
    let (width, height) = (texture.width() as usize, texture.height() as usize);
    let stored = texture.format().block_copy_size(None).unwrap_or(4) as usize / 4;
    let row_bytes =
        (4 * stored * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
    // Depth can only be copied whole.
    let band_rows = if stored == 1 { height } else { height.min(BAND_BYTES / row_bytes) };
    let buffer =
        gpu.buffer("the image", (row_bytes * band_rows) as u64, wgpu::BufferUsages::MAP_READ)?;
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row_bytes as u32), ..Default::default() };
    let mut values = Vec::with_capacity(width * height * channels as usize);
    for top in (0..height).step_by(band_rows) {
        let rows = band_rows.min(height - top);
        let origin = wgpu::Origin3d { x: 0, y: top as u32, z: 0 };
        let mut encoder = gpu.encoder();
        encoder.copy_texture_to_buffer(
            wgpu::TexelCopyTextureInfo { origin, ..texture.as_image_copy() },
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            wgpu::Extent3d { height: rows as u32, ..texture.size() },
        );
        gpu.run(encoder)?;
        gpu.read(&buffer, |bytes| {
            for row in bytes.chunks(row_bytes).take(rows) {
                let row: &[T] = bytemuck::cast_slice(&row[..4 * stored * width]);
                if stored == channels as usize {
                    values.extend_from_slice(row);
                } else {
                    values.extend(row.chunks(stored).flat_map(|pixel| &pixel[..channels as usize]));
                }
            }
        })?;
    }
    Ok(values)
}

pub fn read_buffer(gpu: &Gpu, source: &wgpu::Buffer) -> Result<Vec<u32>> {
    let buffer = gpu.buffer("the image", source.size(), wgpu::BufferUsages::MAP_READ)?;
    let mut encoder = gpu.encoder();
    encoder.copy_buffer_to_buffer(source, 0, &buffer, 0, None);
    gpu.run(encoder)?;
    gpu.read(&buffer, bytemuck::pod_collect_to_vec)
}
