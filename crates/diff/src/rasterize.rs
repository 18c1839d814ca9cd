//! From triangles in clip space to each pixel's triangle and weights.

use bytemuck::Zeroable;
use rastrum_core::{Error, Result, Size, rules};
use rastrum_kernels::layouts::diff::*;
use rastrum_kernels::{
    DIFF_BARYCENTRICS, DIFF_BARYCENTRICS_GRAD, DIFF_DRAW_QUEUED, DIFF_DRAW_SMALL,
};

use crate::{Array, Plan};

/// The most items in a launch. It bounds the queue, which has a place for each.
const MAX_ITEMS: u32 = 1 << 23;

/// Draws `tri` into each view, or one of `ranges`, which are (first triangle, count). With the
/// keys of a layer as `peeled`, it draws only what is behind that.
pub fn rasterize(
    plan: &mut Plan,
    [pos, tri, peeled]: &[Array; 3],
    [rast, rast_db, keys]: &[Array; 3],
    ranges: &Option<Vec<[i32; 2]>>,
) -> Result<()> {
    let (mesh, stack) = (pos.mesh(tri), rast.stack());
    let batches = match ranges {
        Some(ranges) => of_ranges(&within(ranges, mesh.faces.count)?),
        None => of_instances(rast.shape[0] as u32, mesh.faces.count),
    };
    let queue = plan.scratch(batches.iter().map(|batch| batch.items).max().unwrap_or(0) as usize);
    let queued = plan.scratch(2 * batches.len());
    plan.clear(&[keys.span(), queued])?;
    let size = Size::new(stack.width, stack.height);
    for (index, batch) in batches.into_iter().enumerate() {
        let params = DrawParams {
            mesh,
            keys: keys.span(),
            peeled: peeled.span(),
            queue,
            queued: queued.slice(2 * index, 2),
            stack,
            half_viewport: rules::half_viewport(size),
            guard_band: rules::guard_band(size),
            queue_blocks: plan.busy_blocks,
            ..batch
        };
        plan.launch(DIFF_DRAW_SMALL, params.items as usize, &params)?;
        plan.launch(DIFF_DRAW_QUEUED, (params.queue_blocks * THREADS) as usize, &params)?;
    }
    let params = barycentrics(mesh, keys, rast, rast_db);
    plan.launch(DIFF_BARYCENTRICS, stack.pixels as usize, &params)
}

/// The gradient of [`rasterize`]. Those of `rast` and `rast_db` are optional.
pub fn rasterize_grad(
    plan: &mut Plan,
    [pos, tri, keys, grad_rast, grad_rast_db]: &[Array; 5],
    [grad_pos]: &[Array; 1],
    _: &(),
) -> Result<()> {
    let params = barycentrics(pos.mesh(tri), keys, grad_rast, grad_rast_db);
    plan.accumulate(
        DIFF_BARYCENTRICS_GRAD,
        params.stack.pixels,
        [grad_pos.span()],
        params,
        |params, sums| [params.grad_positions] = sums,
    )
}

fn barycentrics(mesh: Mesh, keys: &Array, rast: &Array, rast_db: &Array) -> BarycentricsParams {
    BarycentricsParams {
        mesh,
        keys: keys.span(),
        rast: rast.span(),
        rast_db: rast_db.span(),
        grad_positions: Sums::zeroed(),
        stack: keys.stack(),
    }
}

/// `ranges` without what they hold past the last of `triangles`.
fn within(ranges: &[[i32; 2]], triangles: u32) -> Result<Vec<[u32; 2]>> {
    let cut = |(view, &range): (usize, &[i32; 2])| match range.map(u32::try_from) {
        [Ok(first), Ok(count)] => Ok([first, count.min(triangles.saturating_sub(first))]),
        _ => {
            Err(Error::Invalid(format!("ranges must not be negative, but row {view} is {range:?}")))
        }
    };
    ranges.iter().enumerate().map(cut).collect()
}

/// The launches that draw all `triangles` into each of `views`.
fn of_instances(views: u32, triangles: u32) -> Vec<DrawParams> {
    let Some(together @ 1..) = MAX_ITEMS.checked_div(triangles) else {
        return of_ranges(&vec![[0, triangles]; views as usize]);
    };
    let batch = |first_view| {
        let range_count = together.min(views - first_view);
        let (items, repeated_items) = (range_count * triangles, triangles);
        DrawParams { first_view, range_count, items, repeated_items, ..Zeroable::zeroed() }
    };
    (0..views).step_by(together as usize).map(batch).collect()
}

/// The launches that draw one of `ranges` into each view.
fn of_ranges(ranges: &[[u32; 2]]) -> Vec<DrawParams> {
    let mut batches: Vec<DrawParams> = Vec::new();
    for (view, &[mut first, mut count]) in (0..).zip(ranges) {
        loop {
            let is_full =
                |batch: &DrawParams| batch.items == MAX_ITEMS || batch.range_count == MAX_RANGES;
            if batches.last().is_none_or(is_full) {
                batches.push(DrawParams { first_view: view, ..Zeroable::zeroed() });
            }
            let batch = batches.last_mut().expect("there is one by now");
            let (slot, taken) = (batch.range_count as usize, count.min(MAX_ITEMS - batch.items));
            (batch.first_items[slot], batch.first_triangles[slot]) = (batch.items, first);
            batch.range_count += 1;
            batch.items += taken;
            (first, count) = (first + taken, count - taken);
            if count == 0 {
                break;
            }
        }
    }
    batches.retain(|batch| batch.items > 0);
    batches
}
