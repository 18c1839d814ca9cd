//! The stencil test, the depth test and blending, for one sample.

use std::cmp::Ordering;

use glam::Vec4;
use rastrum_core::{
    Blend, BlendEquation, BlendFactor, BlendOperation, Compare, DrawState, StencilOperation,
};

/// Linear RGBA.
pub type Color = [f32; 4];

/// Runs both tests for a fragment at `depth`, updates what is stored, and says whether it passed.
#[inline(always)]
pub fn test(
    state: &DrawState,
    is_front: bool,
    depth: f32,
    stored_depth: &mut f32,
    stored_stencil: &mut u8,
) -> bool {
    // Depth is reversed, so the lesser distance is the greater depth.
    let mut passes = compare(state.depth_compare, stored_depth.total_cmp(&depth));
    if let Some(stencil) = &state.stencil {
        let face = if is_front { &stencil.front } else { &stencil.back };
        let (old, read, write) = (*stored_stencil, stencil.read_mask, stencil.write_mask);
        let stencil_passes = compare(face.compare, (stencil.reference & read).cmp(&(old & read)));
        let operation = match (stencil_passes, passes) {
            (false, _) => face.fail,
            (true, false) => face.depth_fail,
            (true, true) => face.pass,
        };
        *stored_stencil = old & !write | updated(old, operation, stencil.reference) & write;
        passes &= stencil_passes;
    }
    if passes && state.depth_write {
        *stored_depth = depth;
    }
    passes
}

#[inline(always)]
fn compare(function: Compare, order: Ordering) -> bool {
    function as u8 >> (order as i8 + 1) & 1 != 0
}

#[inline(always)]
fn updated(value: u8, operation: StencilOperation, reference: u8) -> u8 {
    match operation {
        StencilOperation::Keep => value,
        StencilOperation::Zero => 0,
        StencilOperation::Replace => reference,
        StencilOperation::Invert => !value,
        StencilOperation::IncrementClamp => value.saturating_add(1),
        StencilOperation::DecrementClamp => value.saturating_sub(1),
        StencilOperation::IncrementWrap => value.wrapping_add(1),
        StencilOperation::DecrementWrap => value.wrapping_sub(1),
    }
}

/// Writes a fragment's straight colour, `source`, to a sample that passed.
#[inline(always)]
pub fn write(state: &DrawState, source: Color, stored: &mut Color) {
    let result = match &state.blend {
        None => premultiplied(source),
        Some(blend) if *blend == Blend::OVER => over(source, *stored),
        Some(blend) => [
            blend_channel(blend, blend.color, 0, source, *stored),
            blend_channel(blend, blend.color, 1, source, *stored),
            blend_channel(blend, blend.color, 2, source, *stored),
            blend_channel(blend, blend.alpha, 3, source, *stored),
        ],
    };
    for channel in 0..4 {
        if state.color_write[channel] {
            stored[channel] = result[channel];
        }
    }
}

#[inline(always)]
pub fn premultiplied(color: Color) -> Color {
    (Vec4::from(color) * Vec4::splat(color[3]).with_w(1.0)).into()
}

/// What `blend_channel` gives for `Blend::OVER`.
#[inline(always)]
pub fn over(source: Color, destination: Color) -> Color {
    let mut result = premultiplied(source);
    for (value, destination) in result.iter_mut().zip(destination) {
        *value = destination.mul_add(1.0 - source[3], *value);
    }
    result
}

#[inline(always)]
fn blend_channel(
    blend: &Blend,
    equation: BlendEquation,
    channel: usize,
    source: Color,
    destination: Color,
) -> f32 {
    let (s, d) = (source[channel], destination[channel]);
    let factor = |factor| match factor {
        BlendFactor::Zero => 0.0,
        BlendFactor::Source => s,
        BlendFactor::OneMinusSource => 1.0 - s,
        BlendFactor::SourceAlpha => source[3],
        BlendFactor::OneMinusSourceAlpha => 1.0 - source[3],
        BlendFactor::Destination => d,
        BlendFactor::OneMinusDestination => 1.0 - d,
        BlendFactor::DestinationAlpha => destination[3],
        BlendFactor::OneMinusDestinationAlpha => 1.0 - destination[3],
        BlendFactor::Constant => blend.constant[channel],
        BlendFactor::OneMinusConstant => 1.0 - blend.constant[channel],
        BlendFactor::SourceAlphaSaturated if channel < 3 => lesser(source[3], 1.0 - destination[3]),
        _ => 1.0,
    };
    let (scaled, weight) = (s * factor(equation.source), factor(equation.destination));
    match equation.operation {
        BlendOperation::Subtract => (-d).mul_add(weight, scaled),
        BlendOperation::ReverseSubtract => d.mul_add(weight, -scaled),
        BlendOperation::Min => lesser(s, d),
        BlendOperation::Max if d > s => d,
        BlendOperation::Max => s,
        _ => d.mul_add(weight, scaled),
    }
}

/// Unlike `f32::min`, this fixes the result for NaN and for zeros of either sign.
#[inline(always)]
fn lesser(a: f32, b: f32) -> f32 {
    if b < a { b } else { a }
}
