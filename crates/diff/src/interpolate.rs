//! From attributes of vertices to values at pixels.

use bytemuck::Zeroable;
use rastrum_core::{Error, Result};
use rastrum_kernels::layouts::diff::*;
use rastrum_kernels::{DIFF_INTERPOLATE, DIFF_INTERPOLATE_GRAD};

use crate::{Array, Plan};

/// Interpolates `attr`. With `rast_db`, it also differentiates the channels that are `listed`, or
/// all if none are.
pub fn interpolate(
    plan: &mut Plan,
    [attr, rast, tri, rast_db]: &[Array; 4],
    [out, out_da]: &[Array; 2],
    listed: &[u32],
) -> Result<()> {
    let params = params([attr, rast, tri, rast_db, out, out_da], listed)?;
    plan.launch(DIFF_INTERPOLATE, params.stack.pixels as usize, &params)
}

/// The gradient of [`interpolate`]. Each gradient, given or made, is optional.
pub fn interpolate_grad(
    plan: &mut Plan,
    inputs: &[Array; 6],
    [grad_attr, grad_rast, grad_rast_db]: &[Array; 3],
    listed: &[u32],
) -> Result<()> {
    let mut params = params(inputs.each_ref(), listed)?;
    (params.grad_rast, params.grad_rast_db) = (grad_rast.span(), grad_rast_db.span());
    plan.accumulate(
        DIFF_INTERPOLATE_GRAD,
        params.stack.pixels,
        [grad_attr.span()],
        params,
        |params, sums| [params.grad_attributes] = sums,
    )
}

fn params(
    [attr, rast, tri, rast_db, out, out_da]: [&Array; 6],
    listed: &[u32],
) -> Result<InterpolateParams> {
    let mut params = InterpolateParams {
        attributes: attr.span(),
        faces: tri.faces(attr),
        rast: rast.span(),
        rast_db: rast_db.span(),
        out: out.span(),
        out_da: out_da.span(),
        stack: rast.stack(),
        channels: attr.size_from_end(0),
        listed_count: listed.len() as u32,
        ..Zeroable::zeroed()
    };
    let Some(places) = params.listed.get_mut(..listed.len()) else {
        return Err(Error::Invalid(format!(
            "diff_attrs lists {} channels, and the limit is {MAX_LISTED_CHANNELS}: use 'all'",
            listed.len()
        )));
    };
    places.copy_from_slice(listed);
    Ok(params)
}
