//! A texture's mip levels, made on the device from its full size.

use std::sync::Arc;

use bytemuck::cast_slice;
use rastrum_core::shading::{Encoding, mip_sizes, smaller_levels};
use rastrum_core::srgb::{LINEAR_OF_BYTE, STEP_ABOVE_BYTE};
use rastrum_core::{Result, Size, Texture};
use rastrum_gpu::{Buffer, Heap, Launch, Role};
use rastrum_kernels::layouts::{MIP_TABLE_WORDS, MIPMAP_THREADS, MipmapParams};
use rastrum_kernels::{MIPMAP, Span};

const TABLE_WORDS: usize = MIP_TABLE_WORDS as usize;
/// Enough that loading the kernel's tables is a small part of a block's work.
const TEXELS_PER_BLOCK: usize = 8 * MIPMAP_THREADS as usize;

/// A table of where each level starts, and then all levels end to end. A picture of floats then has
/// its levels again as four floats to a texel, from the word that the table's last one names.
pub struct MipChain {
    words: Buffer<u32>,
    /// Where the levels that colour is read from begin.
    first: usize,
}

impl MipChain {
    /// Uploads `texture` and queues the making of its other levels. It waits for nothing.
    pub fn new(
        heap: &Arc<Heap>,
        role: Role,
        texture: &Texture,
        encoding: Encoding,
    ) -> Result<Self> {
        let sizes: Vec<_> = mip_sizes(texture.size).collect();
        let (mut starts, mut end) = ([0; TABLE_WORDS], TABLE_WORDS);
        for (start, size) in starts.iter_mut().zip(&sizes) {
            *start = end as u32;
            end += size.pixel_count();
        }
        let mut words = Buffer::with_role(heap, role);
        let floats = float_levels(texture, encoding);
        let first = if floats.is_empty() { TABLE_WORDS } else { end };
        starts[TABLE_WORDS - 1] = first as u32;
        words.resize(end + 4 * floats.len())?;
        if !floats.is_empty() {
            heap.device
                .upload(words.slice(first, 4 * floats.len()).address(), cast_slice(&floats))?;
        }
        words.write(0, &starts)?;
        let full_size = words.slice(TABLE_WORDS, texture.texels.len());
        heap.device.upload(full_size.address(), texture.texels.as_flattened())?;

        let mut launches = Vec::new();
        for (pair, start) in sizes.windows(2).zip(starts.map(|start| start as usize)) {
            let blocks = pair[1].pixel_count().div_ceil(TEXELS_PER_BLOCK);
            launches.push(halve(words.slice(start, end - start), pair[0], encoding, blocks as u32));
            // One block needs no further launch to make the rest.
            if blocks == 1 {
                break;
            }
        }
        heap.device.queue(&launches).map(|()| Self { words, first })
    }

    /// All of it, as `MaterialTexture::texels`.
    pub fn span(&self) -> Span<u32> {
        self.words.span()
    }

    /// The levels without the table, as floats if it has those.
    pub fn levels(&self) -> Span<u32> {
        self.words.slice(self.first, self.words.len() - self.first)
    }
}

/// Such pictures are few, so the host makes their levels.
fn float_levels(texture: &Texture, encoding: Encoding) -> Vec<[f32; 4]> {
    if texture.floats.is_empty() {
        return Vec::new();
    }
    let smaller = smaller_levels(texture, encoding);
    std::iter::once(texture).chain(&smaller).flat_map(Texture::float_texels).collect()
}

fn halve(levels: Span<u32>, size: Size, encoding: Encoding, blocks: u32) -> Launch {
    let params = MipmapParams {
        levels,
        size: [size.width, size.height],
        srgb: (encoding == Encoding::Srgb).into(),
        padding: 0,
        srgb_to_linear: *LINEAR_OF_BYTE,
        steps: *STEP_ABOVE_BYTE,
    };
    Launch::new(MIPMAP, blocks, &params)
}
