//! A texture's mip levels, made on the device from its full size.

use std::sync::Arc;

use rastrum_core::shading::{Encoding, mip_sizes};
use rastrum_core::srgb::{LINEAR_OF_BYTE, STEP_ABOVE_BYTE};
use rastrum_core::{Result, Size, Texture};
use rastrum_gpu::{Buffer, Heap, Launch, Role};
use rastrum_kernels::layouts::{MIP_TABLE_WORDS, MIPMAP_THREADS, MipmapParams};
use rastrum_kernels::{MIPMAP, Span};

const TABLE_WORDS: usize = MIP_TABLE_WORDS as usize;
/// Enough that loading the kernel's tables is a small part of a block's work.
const TEXELS_PER_BLOCK: usize = 8 * MIPMAP_THREADS as usize;

/// A table of where each level starts, and then all levels end to end.
pub struct MipChain(Buffer<u32>);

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
        words.resize(end)?;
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
        heap.device.queue(&launches).map(|()| Self(words))
    }

    /// All of it, as `MaterialTexture::texels`.
    pub fn span(&self) -> Span<u32> {
        self.0.span()
    }

    /// The levels without the table.
    pub fn levels(&self) -> Span<u32> {
        self.0.slice(TABLE_WORDS, self.0.len() - TABLE_WORDS)
    }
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
