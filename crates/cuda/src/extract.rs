//! The outputs that follow from a pixel's key alone.

use rastrum_core::{Camera, Image, Output, Pixels, Result, Size};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{EXTRACT, Span};

use crate::Launch;
use crate::frame::FrameState;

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

/// Reads the output `code` of one view.
pub(crate) fn read(
    state: &FrameState,
    code: u32,
    (view, camera): (usize, &Camera),
    size: Size,
) -> Result<Image> {
    let mut values = vec![0; size.pixel_count()];
    let firsts = (view * size.pixel_count()..).step_by(STAGED_PIXELS);
    for (piece, first) in values.chunks_mut(STAGED_PIXELS).zip(firsts) {
        let staged = state.staging.slice(0, piece.len());
        state.heap.device.run(&[launch(state, code, camera, first, staged)])?;
        state.staging.read(0, piece)?;
    }
    let is_depth = code == EXTRACT_DEPTH || code == EXTRACT_RAW_DEPTH;
    let pixels =
        if is_depth { Pixels::F32(bytemuck::cast_vec(values)) } else { Pixels::U32(values) };
    Image::new(size, 1, pixels)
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
