//! Colour for a window: into memory that it shares, or to the host.

use rastrum_core::inspect::{SharedMemory, presented_row_bytes};
use rastrum_core::{Error, Output, Result};
use rastrum_gpu::{Device, Imported};
use rastrum_kernels::Span;

use super::chain::Chain;
use super::encode::{Encoder, Encoding};

/// The places that presented pixels go to.
#[derive(Default)]
pub(crate) struct Window {
    shared: Option<Imported>,
    host: Vec<u32>,
}

impl Window {
    pub fn share(&mut self, device: &dyn Device, memory: SharedMemory) -> Result<()> {
        self.shared = None;
        let gpu = device.as_gpu().ok_or_else(|| Error::Device("the device is not a GPU".into()))?;
        self.shared = Some(gpu.import(memory)?);
        Ok(())
    }

    pub fn fill_shared(&self, chain: &mut Chain, output: Output) -> Result<()> {
        let (encoder, words) = first_view(chain, output)?;
        let shared = self.shared.as_ref().filter(|shared| shared.bytes >= 4 * words as u64);
        let shared =
            shared.ok_or_else(|| Error::Invalid("too little memory has been shared".into()))?;
        chain.device().run(&[encoder.launch(0, Span::new(shared.address, words))]).map(drop)
    }

    pub fn fill_host(&mut self, chain: &mut Chain, output: Output) -> Result<&[u8]> {
        let (encoder, words) = first_view(chain, output)?;
        self.host.resize(words, 0);
        encoder.download(chain.device(), 0, &mut self.host)?;
        Ok(bytemuck::cast_slice(&self.host))
    }
}

/// Its encoder, and its pixels with the padding of their rows.
fn first_view(chain: &mut Chain, output: Output) -> Result<(Encoder, usize)> {
    if !output.is_color() {
        return Err(Error::Invalid(format!("there is no {output} to show")));
    }
    let size = chain.size_of(output, &(0..1))?;
    let (encoder, row_length) =
        (chain.encoder(output, 0, Encoding::Srgb8)?.0, presented_row_bytes(size) / 4);
    Ok((encoder.with_rows(size.width, row_length as u32), row_length * size.height as usize))
}
