//! The outputs that follow from a pixel's key alone.

use rastrum_core::{Camera, Image, Output, Result, Size};
use rastrum_gpu::Launch;
use rastrum_kernels::layouts::*;
use rastrum_kernels::{EXTRACT, Span};

use crate::CudaBackend;
use crate::frame::FrameState;
use crate::output::Encoding;

/// Larger images are read a piece at a time.
pub(crate) const STAGED_PIXELS: usize = 1 << 22;

/// The kernel's name for `output`, if it can make it.
pub(crate) fn code_of(output: Output) -> Option<u32> {
    match output {
        Output::Triangle => Some(EXTRACT_TRIANGLE),
        Output::RawDepth => Some(EXTRACT_RAW_DEPTH),
        Output::Depth => Some(EXTRACT_DEPTH),
        Output::Instance => Some(EXTRACT_INSTANCE),
        Output::Material => Some(EXTRACT_MATERIAL),
        _ => None,
    }
}

impl CudaBackend {
    /// Reads one such output of a view that the device holds.
    pub(crate) fn extract(&self, output: Output, view: usize, size: Size) -> Result<Image> {
        let (mut values, first) = (vec![0; size.pixel_count()], view * size.pixel_count());
        self.copy_to_host(
            output,
            Encoding::Premultiplied,
            first,
            &self.state.staging,
            &mut values,
        )?;
        Image::from_words(size, output, values)
    }
}

/// Fills `values` from the keys that begin at `first`, which are all of one view.
pub(crate) fn launch(
    state: &FrameState,
    code: u32,
    camera: &Camera,
    first: usize,
    values: Span<u32>,
) -> Launch {
    let decoder = camera.depth_decoder();
    let params = ExtractParams {
        keys: state.keys.slice(first, values.count()),
        draws: state.scene.draws.span(),
        values,
        depth_decoder: bytemuck::cast([decoder.numerator, decoder.denominator]),
        output: code,
        padding: 0,
    };
    Launch::new(EXTRACT, (values.count() as u32).div_ceil(8 * EXTRACT_THREADS), &params)
}
