//! A `DrawState` as fixed-function state.

use rastrum_core::{
    BlendEquation, BlendFactor, BlendOperation, Compare, DrawState, Result, StencilFace,
    StencilOperation,
};
use wgpu::{ColorWrites, CompareFunction};

use crate::gpu::unsupported;

/// The part of a state that is compiled into a pipeline.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FixedState {
    pub blend: Option<wgpu::BlendState>,
    pub write_mask: ColorWrites,
    pub depth_stencil: wgpu::DepthStencilState,
}

impl FixedState {
    pub fn new(state: &DrawState, depth_format: wgpu::TextureFormat) -> Result<Self> {
        let blend = state.blend.map(|blend| -> Result<_> {
            Ok(wgpu::BlendState { color: equation(blend.color)?, alpha: equation(blend.alpha)? })
        });
        let channels =
            [ColorWrites::RED, ColorWrites::GREEN, ColorWrites::BLUE, ColorWrites::ALPHA];
        let written = channels.into_iter().zip(state.color_write).filter(|(_, written)| *written);
        let stencil = state.stencil.map(|stencil| wgpu::StencilState {
            front: stencil_face(stencil.front),
            back: stencil_face(stencil.back),
            read_mask: stencil.read_mask.into(),
            write_mask: stencil.write_mask.into(),
        });
        Ok(Self {
            blend: blend.transpose()?,
            write_mask: written.map(|(channel, _)| channel).collect(),
            depth_stencil: wgpu::DepthStencilState {
                format: depth_format,
                depth_write_enabled: Some(state.depth_write),
                depth_compare: Some(compare(reversed(state.depth_compare))),
                stencil: stencil.unwrap_or_default(),
                bias: Default::default(),
            },
        })
    }
}

/// Sets the part of `state` that is not compiled into a pipeline.
pub fn set_references(pass: &mut wgpu::RenderPass, state: &DrawState) {
    if let Some(blend) = state.blend {
        pass.set_blend_constant(color(blend.constant));
    }
    if let Some(stencil) = state.stencil {
        pass.set_stencil_reference(stencil.reference.into());
    }
}

pub fn color(rgba: [f32; 4]) -> wgpu::Color {
    let [r, g, b, a] = rgba.map(f64::from);
    wgpu::Color { r, g, b, a }
}

/// A state compares distances, and the depth buffer holds greater values for what is nearer.
fn reversed(compare: Compare) -> Compare {
    match compare {
        Compare::Less => Compare::Greater,
        Compare::LessOrEqual => Compare::GreaterOrEqual,
        Compare::Greater => Compare::Less,
        Compare::GreaterOrEqual => Compare::LessOrEqual,
        symmetric => symmetric,
    }
}

fn compare(compare: Compare) -> CompareFunction {
    match compare {
        Compare::Never => CompareFunction::Never,
        Compare::Less => CompareFunction::Less,
        Compare::Equal => CompareFunction::Equal,
        Compare::LessOrEqual => CompareFunction::LessEqual,
        Compare::Greater => CompareFunction::Greater,
        Compare::NotEqual => CompareFunction::NotEqual,
        Compare::GreaterOrEqual => CompareFunction::GreaterEqual,
        Compare::Always => CompareFunction::Always,
    }
}

fn equation(equation: BlendEquation) -> Result<wgpu::BlendComponent> {
    let (operation, has_factors) = match equation.operation {
        BlendOperation::Add => (wgpu::BlendOperation::Add, true),
        BlendOperation::Subtract => (wgpu::BlendOperation::Subtract, true),
        BlendOperation::ReverseSubtract => (wgpu::BlendOperation::ReverseSubtract, true),
        BlendOperation::Min => (wgpu::BlendOperation::Min, false),
        BlendOperation::Max => (wgpu::BlendOperation::Max, false),
        other => return Err(unsupported(format!("the blend operation {other:?}"))),
    };
    let used = |given| factor(if has_factors { given } else { BlendFactor::One });
    let (src_factor, dst_factor) = (used(equation.source)?, used(equation.destination)?);
    Ok(wgpu::BlendComponent { src_factor, dst_factor, operation })
}

fn factor(factor: BlendFactor) -> Result<wgpu::BlendFactor> {
    use wgpu::BlendFactor as Fixed;
    Ok(match factor {
        BlendFactor::Zero => Fixed::Zero,
        BlendFactor::One => Fixed::One,
        BlendFactor::Source => Fixed::Src,
        BlendFactor::OneMinusSource => Fixed::OneMinusSrc,
        BlendFactor::SourceAlpha => Fixed::SrcAlpha,
        BlendFactor::OneMinusSourceAlpha => Fixed::OneMinusSrcAlpha,
        BlendFactor::Destination => Fixed::Dst,
        BlendFactor::OneMinusDestination => Fixed::OneMinusDst,
        BlendFactor::DestinationAlpha => Fixed::DstAlpha,
        BlendFactor::OneMinusDestinationAlpha => Fixed::OneMinusDstAlpha,
        BlendFactor::Constant => Fixed::Constant,
        BlendFactor::OneMinusConstant => Fixed::OneMinusConstant,
        BlendFactor::SourceAlphaSaturated => Fixed::SrcAlphaSaturated,
        other => return Err(unsupported(format!("the blend factor {other:?}"))),
    })
}

fn stencil_face(face: StencilFace) -> wgpu::StencilFaceState {
    use wgpu::StencilOperation as Fixed;
    let [fail_op, depth_fail_op, pass_op] =
        [face.fail, face.depth_fail, face.pass].map(|operation| match operation {
            StencilOperation::Keep => Fixed::Keep,
            StencilOperation::Zero => Fixed::Zero,
            StencilOperation::Replace => Fixed::Replace,
            StencilOperation::Invert => Fixed::Invert,
            StencilOperation::IncrementClamp => Fixed::IncrementClamp,
            StencilOperation::DecrementClamp => Fixed::DecrementClamp,
            StencilOperation::IncrementWrap => Fixed::IncrementWrap,
            StencilOperation::DecrementWrap => Fixed::DecrementWrap,
        });
    wgpu::StencilFaceState { compare: compare(face.compare), fail_op, depth_fail_op, pass_op }
}
