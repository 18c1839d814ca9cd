//! Filters supersampled images down.

use rastrum_core::{Resolve, Size};
use rastrum_gpu::Launch;
use rastrum_kernels::layouts::*;
use rastrum_kernels::{Float4, Kernel, RESOLVE_SHARED, Span};

/// The fastest that `rastrum probe filter` finds, with its weights in constant memory.
pub const DEFAULT_KERNEL: &Kernel = RESOLVE_SHARED;

/// The parameters with which `kernel` fills `small` from the images of `large`.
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
    let size = resolve.small_size(large_size);
    ResolveParams {
        large,
        small,
        global_weights: Span::new(0, 0),
        texture: 0,
        large_size: [large_size.width, large_size.height],
        block_size,
        view_blocks: size.width.div_ceil(block_size[0]) * size.height.div_ceil(block_size[1]),
        scale,
        margin,
        padding: 0,
        weights,
    }
}

/// The launch that makes `views` images.
pub fn launch(kernel: &'static Kernel, params: &ResolveParams, views: usize) -> Launch {
    Launch::new(kernel, params.view_blocks * views as u32, params)
}
