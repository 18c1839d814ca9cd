//! Filters a supersampled image down on the device, so that only the small one is read back.

use rastrum_core::{Error, Image, Output, Pixels, Resolve, Result, Size};
use rastrum_gpu::Launch;
use rastrum_kernels::layouts::*;
use rastrum_kernels::{Float4, Kernel, RESOLVE_SHARED, Span};

use crate::CudaBackend;
use crate::backend::last_frame;

/// The fastest that `rastrum probe filter` finds, with its weights in constant memory.
pub const DEFAULT_KERNEL: &Kernel = RESOLVE_SHARED;

/// The parameters with which `kernel` fills `small` with the top rows of the small image.
pub fn params(
    kernel: &Kernel,
    resolve: &Resolve,
    (large, large_size): (Span<Float4>, Size),
    small: Span<Float4>,
) -> ResolveParams {
    let Resolve { scale, margin, .. } = *resolve;
    let mut weights = [0.0; RESOLVE_MAX_TAPS as usize];
    weights[..resolve.weights.len()].copy_from_slice(&resolve.weights);
    let block_size = match kernel == RESOLVE_SHARED {
        true => [(RESOLVE_THREADS - 2 * margin) / scale, RESOLVE_SHARED_ROWS],
        false => [32, RESOLVE_THREADS / 32],
    };
    ResolveParams {
        large,
        small,
        global_weights: Span::new(0, 0),
        texture: 0,
        large_size: [large_size.width, large_size.height],
        block_size,
        first_row: 0,
        scale,
        margin,
        padding: 0,
        weights,
    }
}

/// The launch that makes `rows` rows.
pub fn launch(kernel: &'static Kernel, params: &ResolveParams, rows: u32) -> Launch {
    let [block_width, block_height] = params.block_size;
    let across = (params.large_size[0] / params.scale).div_ceil(block_width);
    Launch::new(kernel, across * rows.div_ceil(block_height), params)
}

impl CudaBackend {
    /// `Backend::resolve`, in bands of rows that fit the staging buffer.
    pub(crate) fn resolve_on_device(
        &mut self,
        output: Output,
        resolve: &Resolve,
    ) -> Result<(Image, f64)> {
        self.resident(0)?;
        let (state, (_, settings)) = (&self.state, last_frame(&self.drawn)?);
        if !state.images.has(output) {
            return Err(Error::Invalid(format!("the frame was drawn without the {output} output")));
        }
        let size = resolve.small_size(settings.size);
        let row_words = 4 * size.width as usize;
        // The buffer has a word for each large pixel, or else millions, so a row always fits.
        let band_rows = state.staging.len() / row_words;
        let large = (state.images.span(output), settings.size);
        let (mut words, mut ms) = (vec![0; 4 * size.pixel_count()], 0.0);
        let first_rows = (0..).step_by(band_rows);
        for (band, first_row) in words.chunks_mut(band_rows * row_words).zip(first_rows) {
            let small = state.staging.slice(0, band.len()).cast();
            let params =
                ResolveParams { first_row, ..params(DEFAULT_KERNEL, resolve, large, small) };
            let rows = (band.len() / row_words) as u32;
            ms += state.heap.device.run(&[launch(DEFAULT_KERNEL, &params, rows)])?;
            state.staging.read(0, band)?;
        }
        Ok((Image::new(size, 4, Pixels::F32(bytemuck::cast_vec(words)))?, ms))
    }
}
