//! Sampling float textures and cube maps.

use bytemuck::Zeroable;
use rastrum_core::{Error, Result};
use rastrum_kernels::layouts::diff::*;
use rastrum_kernels::{
    DIFF_CUBE, DIFF_CUBE_GRAD, DIFF_MIPMAP, DIFF_MIPMAP_GRAD, DIFF_TEXTURE, DIFF_TEXTURE_GRAD,
};

use crate::{Array, Plan};

/// The gradients of all coarser levels are gathered into this one first, where that is cheap.
const GATHERING_LEVEL: u32 = 2;

/// How a texture is sampled.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    /// One of the `FILTER_` constants.
    pub filter: u32,
    /// One of the `BOUNDARY_` constants.
    pub boundary: u32,
    /// The number of levels in the mipmaps.
    pub last_level: u32,
    /// Whether those were made from the base, which then gets their gradient.
    pub from_base: bool,
}

/// Makes the levels of `tex` from 1 to `last_level`, end to end.
pub fn mipmaps(
    plan: &mut Plan,
    [tex]: &[Array; 1],
    [mipmaps]: &[Array; 1],
    &last_level: &u32,
) -> Result<()> {
    let (base, mipmaps, pyramid) = (tex.span(), mipmaps.span(), pyramid(tex, last_level)?);
    (1..=last_level).try_for_each(|level| {
        let stack = level_of(&pyramid, level);
        let params = MipmapParams { base, mipmaps, pyramid, stack, level, coarsest: level };
        plan.launch(DIFF_MIPMAP, stack.pixels as usize, &params)
    })
}

/// Samples `tex`. Its `mipmaps`, `uv_da` and `bias` are optional.
pub fn texture(
    plan: &mut Plan,
    [tex, mipmaps, uv, uv_da, bias]: &[Array; 5],
    [out]: &[Array; 1],
    sampling: &Sampling,
) -> Result<()> {
    let params = params([tex, mipmaps, uv, uv_da, bias, out], sampling)?;
    let kernel = if sampling.boundary == BOUNDARY_CUBE { DIFF_CUBE } else { DIFF_TEXTURE };
    plan.launch(kernel, params.stack.pixels as usize, &params)
}

/// The gradient of [`texture`]. Each that it makes is optional.
pub fn texture_grad(
    plan: &mut Plan,
    inputs: &[Array; 6],
    [grad_tex, grad_mipmaps, grad_uv, grad_uv_da, grad_bias]: &[Array; 5],
    sampling: &Sampling,
) -> Result<()> {
    let mut params = params(inputs.each_ref(), sampling)?;
    [params.grad_uv, params.grad_uv_da, params.grad_bias] =
        [grad_uv, grad_uv_da, grad_bias].map(Array::span);
    let gathers = sampling.from_base && grad_tex.bytes > 0;
    let base = grad_tex.span();
    let mipmaps = if gathers { plan.scratch(params.mipmaps.count()) } else { grad_mipmaps.span() };
    let is_cube = sampling.boundary == BOUNDARY_CUBE;
    let kernel = if is_cube { DIFF_CUBE_GRAD } else { DIFF_TEXTURE_GRAD };
    plan.accumulate(kernel, params.stack.pixels, [base, mipmaps], params, |params, sums| {
        [params.grad_base, params.grad_mipmaps] = sums
    })?;

    let (pyramid, last) = (params.pyramid, sampling.last_level);
    for (level, coarsest) in [(GATHERING_LEVEL, last), (0, last.min(GATHERING_LEVEL))] {
        if gathers && coarsest > level {
            let stack = level_of(&pyramid, level);
            let params = MipmapParams { base, mipmaps, pyramid, stack, level, coarsest };
            plan.launch(DIFF_MIPMAP_GRAD, stack.pixels as usize, &params)?;
        }
    }
    Ok(())
}

fn params(
    [tex, mipmaps, uv, uv_da, bias, out]: [&Array; 6],
    sampling: &Sampling,
) -> Result<TextureParams> {
    Ok(TextureParams {
        base: tex.span(),
        mipmaps: mipmaps.span(),
        uv: uv.span(),
        uv_da: uv_da.span(),
        bias: bias.span(),
        out: out.span(),
        stack: uv.stack(),
        pyramid: pyramid(tex, sampling.last_level)?,
        filter: sampling.filter,
        boundary: sampling.boundary,
        ..Zeroable::zeroed()
    })
}

fn pyramid(tex: &Array, last_level: u32) -> Result<Pyramid> {
    let [channels, width, height] = [0, 1, 2].map(|place| tex.size_from_end(place));
    let layers = tex.shape.iter().rev().skip(3).product::<usize>() as u32;
    let first_texels = [0; MAX_LEVELS as usize];
    let mut pyramid = Pyramid { first_texels, width, height, layers, channels, last_level };
    let longest = 1 << (MAX_LEVELS - 1);
    if width.max(height) > longest
        || tex.shape.iter().rev().skip(1).product::<usize>() > i32::MAX as usize
    {
        return Err(Error::Invalid(format!(
            "tex is {:?}, and the limits are {longest} texels a side and 2^31 - 1 in all",
            tex.shape
        )));
    }
    for level in 1..last_level {
        let end = pyramid.first_texels[level as usize] + level_of(&pyramid, level).pixels;
        pyramid.first_texels[level as usize + 1] = end;
    }
    Ok(pyramid)
}

fn level_of(pyramid: &Pyramid, level: u32) -> Stack {
    let side = |base: u32| (base >> level).max(1);
    Stack::new(pyramid.layers, side(pyramid.height), side(pyramid.width))
}
