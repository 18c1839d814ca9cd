//! Draw states and sample patterns, as the kernels read them.

use bytemuck::Zeroable;
use rastrum_core::{
    AlphaMode, Blend, BlendEquation, Draw, DrawState, Material, Output, Settings, Shading,
    StencilFace, Topology, rules,
};
use rastrum_kernels::Float4;
use rastrum_kernels::layouts::*;

use crate::geometry::DeviceScene;

pub fn sample_pattern(count: u32) -> SamplePattern {
    let mut offsets = [[0; 2]; MAX_SAMPLES as usize];
    for (offset, position) in offsets.iter_mut().zip(rules::sample_positions(count)) {
        *offset = position.map(|sixteenths| i32::from(sixteenths) - 8);
    }
    SamplePattern { offsets, count, share: 1.0 / count as f32 }
}

pub fn sample_spread(count: u32) -> SampleSpread {
    let mut spread = SampleSpread { shift: count.ilog2(), ..Zeroable::zeroed() };
    let positions = rules::sample_positions(count);
    for (sample, position) in positions.iter().enumerate() {
        for axis in 0..2 {
            let sixteenths = i32::from(position[axis]) - i32::from(positions[0][axis]);
            let step = sixteenths << (SUBPIXEL_BITS - 4);
            spread.steps[sample][axis] = step;
            spread.least[axis] = spread.least[axis].min(step);
            spread.most[axis] = spread.most[axis].max(step);
        }
    }
    spread
}

/// The straight colour of all fragments of `draw`, if the built-in shaders give them but one.
pub fn flat_color(
    scene: &DeviceScene,
    draw: &Draw,
    settings: &Settings,
    output: Output,
) -> Option<[f32; 4]> {
    let plain = Material::default();
    let material =
        if settings.materials { &scene.scene.materials[draw.material as usize] } else { &plain };
    let has_colors = !scene.scene.primitives[draw.primitive as usize].colors.is_empty();
    let is_lit = settings.shading != Shading::Unlit && !material.unlit;
    let varies = settings.shader.is_some()
        || scene.has_worlds
        || material.base_color_texture.is_some()
        || matches!(material.alpha_mode, AlphaMode::Mask { .. })
        || (settings.materials && has_colors)
        || (output.is_lit() && (is_lit || settings.wireframe.is_some()));
    let [red, green, blue, alpha] =
        draw.base_color(material).map(|value| if value > 0.0 { value } else { 0.0 });
    let alpha = if material.alpha_mode == AlphaMode::Blend { alpha.min(1.0) } else { 1.0 };
    (!varies).then_some([red, green, blue, settings.opacity.unwrap_or(alpha)])
}

pub fn output_state(draw: &Draw, state: &DrawState, flat_color: Option<[f32; 4]>) -> OutputState {
    let written = state.color_write.iter().enumerate().map(|(bit, &set)| u8::from(set) << bit);
    let mut packed = OutputState {
        flat_color: Float4(flat_color.unwrap_or_default()),
        blending: BLENDING_NONE,
        color_write: written.sum(),
        depth_compare: state.depth_compare as u8,
        depth_write: state.depth_write.into(),
        ..Zeroable::zeroed()
    };
    if let Some(blend) = state.blend {
        packed.blending = if blend == Blend::OVER { BLENDING_OVER } else { BLENDING_GENERAL };
        packed.equations = [blend.color, blend.alpha].map(equation);
        packed.constant = Float4(blend.constant);
    }
    if let Some(stencil) = state.stencil {
        let back = if draw.topology == Topology::Triangles { stencil.back } else { stencil.front };
        let by_winding = if draw.mirrored { [stencil.front, back] } else { [back, stencil.front] };
        packed.stencil_rules = by_winding.map(stencil_rule);
        (packed.has_stencil, packed.reference) = (1, stencil.reference);
        (packed.read_mask, packed.write_mask) = (stencil.read_mask, stencil.write_mask);
    }
    packed
}

fn equation(BlendEquation { source, destination, operation }: BlendEquation) -> Equation {
    Equation { source: source as u8, destination: destination as u8, operation: operation as u8 }
}

fn stencil_rule(StencilFace { compare, fail, depth_fail, pass }: StencilFace) -> StencilRule {
    let [fail, depth_fail, pass] = [fail, depth_fail, pass].map(|operation| operation as u8);
    StencilRule { compare: compare as u8, fail, depth_fail, pass }
}
