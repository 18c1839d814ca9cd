//! The gradients of what hides what.

use bytemuck::Zeroable;
use rastrum_core::Result;
use rastrum_kernels::layouts::diff::*;
use rastrum_kernels::{
    DIFF_ANTIALIAS, DIFF_ANTIALIAS_FIND, DIFF_ANTIALIAS_GRAD, DIFF_EDGE_FIND, DIFF_EDGE_GRAD,
    DIFF_TOPOLOGY_INSERT, DIFF_TOPOLOGY_LINK,
};

use crate::{Array, Plan};

/// Finds the triangle across each edge of `tri`.
pub fn topology(
    plan: &mut Plan,
    [tri]: &[Array; 1],
    [neighbors]: &[Array; 1],
    _: &(),
) -> Result<()> {
    let indices = tri.span();
    // Triangles that share no edge fill three quarters of it.
    let table = plan.scratch(indices.count() / 3 * 4);
    let params = TopologyParams { indices, table, neighbors: neighbors.span() };
    plan.clear(&[table.cast()])?;
    plan.launch(DIFF_TOPOLOGY_INSERT, indices.count(), &params)?;
    plan.launch(DIFF_TOPOLOGY_LINK, indices.count(), &params)
}

/// Blends `color` across silhouettes, and leaves the `blends` for the gradient.
pub fn antialias(
    plan: &mut Plan,
    [color, rast, pos, tri, neighbors]: &[Array; 5],
    [out, blends]: &[Array; 2],
    _: &(),
) -> Result<()> {
    let params = params([color, rast, pos, tri, neighbors, blends, out], 1.0);
    plan.launch(DIFF_ANTIALIAS_FIND, params.stack.pixels as usize, &params)?;
    plan.launch(DIFF_ANTIALIAS, params.stack.pixels as usize, &params)
}

/// The gradient of [`antialias`]. Each that it makes is optional.
pub fn antialias_grad(
    plan: &mut Plan,
    [color, rast, pos, tri, blends, grad_out]: &[Array; 6],
    [grad_color, grad_pos]: &[Array; 2],
    &boost: &f32,
) -> Result<()> {
    let mut params = params([color, rast, pos, tri, &Array::default(), blends, grad_out], boost);
    params.grad_color = grad_color.span();
    plan.accumulate(DIFF_ANTIALIAS_GRAD, params.stack.pixels, [grad_pos.span()], params, set_sums)
}

/// The gradient of the positions that comes from the motion of silhouettes and intersections.
pub fn edges_grad(
    plan: &mut Plan,
    [color, rast, pos, tri, neighbors, grad_out]: &[Array; 6],
    [grad_pos]: &[Array; 1],
    _: &(),
) -> Result<()> {
    let mut params = params([color, rast, pos, tri, neighbors, &Array::default(), grad_out], 1.0);
    let (pixels, threads) = (params.stack.pixels as usize, plan.busy_blocks * THREADS);
    (params.queue, params.queued) = (plan.scratch(2 * pixels), plan.scratch(1));
    params.queue_threads = threads.into();
    plan.clear(&[params.queued])?;
    plan.launch(DIFF_EDGE_FIND, pixels, &params)?;
    plan.accumulate(DIFF_EDGE_GRAD, threads, [grad_pos.span()], params, set_sums)
}

fn set_sums(params: &mut VisibilityParams, [sums]: [Sums; 1]) {
    params.grad_positions = sums;
}

fn params(
    [color, rast, pos, tri, neighbors, blends, out]: [&Array; 7],
    boost: f32,
) -> VisibilityParams {
    VisibilityParams {
        mesh: pos.mesh(tri),
        neighbors: neighbors.span(),
        rast: rast.span(),
        color: color.span(),
        blends: blends.span(),
        out: out.span(),
        stack: rast.stack(),
        channels: color.size_from_end(0),
        boost,
        ..Zeroable::zeroed()
    }
}
