//! The images that one pass draws into.

use rastrum_core::{Result, Settings, Size};
use wgpu::{LoadOp, Operations, StoreOp, TextureFormat, TextureUsages, TextureView};

use crate::gpu::{Gpu, TextureShape, texture_bytes};
use crate::pass::Pass;

pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

/// Frames of one shape reuse their targets.
#[derive(Clone, Copy, PartialEq)]
pub struct TargetShape {
    pub pass: Pass,
    pub size: Size,
    pub views: usize,
}

pub struct Targets {
    pub shape: TargetShape,
    /// One for each view, unless the pass draws depth alone.
    pub colors: Vec<TextureView>,
    /// One for each view where depth is an output, and otherwise one for all.
    pub depths: Vec<TextureView>,
}

impl Targets {
    pub fn new(gpu: &Gpu, shape: TargetShape) -> Result<Self> {
        let TargetShape { pass, size, views } = shape;
        let images = |format, count| -> Result<Vec<_>> {
            let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
            let shape = TextureShape { size, format, levels: 1, samples: 1, usage };
            let image = |_| Ok(gpu.texture("the image", shape)?.create_view(&Default::default()));
            (0..count).map(image).collect()
        };
        let colors = pass.format().map_or(Ok(Vec::new()), |format| images(format, views))?;
        let depths = images(DEPTH_FORMAT, if pass.is_shaded() { 1 } else { views })?;
        Ok(Self { shape, colors, depths })
    }

    /// Starts the pass of `view` by clearing its images.
    pub fn begin<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        view: usize,
        settings: &Settings,
        timestamp_writes: Option<wgpu::RenderPassTimestampWrites>,
    ) -> wgpu::RenderPass<'a> {
        let pass = self.shape.pass;
        let [r, g, b, a] =
            if pass.is_color() { settings.background.map(f64::from) } else { [0.0; 4] };
        let color = self.colors.get(view).map(|view| wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: Operations {
                load: LoadOp::Clear(wgpu::Color { r, g, b, a }),
                store: StoreOp::Store,
            },
        });
        let store = if pass.is_shaded() { StoreOp::Discard } else { StoreOp::Store };
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(pass.name()),
            color_attachments: &[color],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depths[view % self.depths.len()],
                depth_ops: Some(Operations { load: LoadOp::Clear(0.0), store }),
                stencil_ops: None,
            }),
            timestamp_writes,
            ..Default::default()
        })
    }

    pub fn bytes(&self) -> u64 {
        self.colors.iter().chain(&self.depths).map(|view| texture_bytes(view.texture())).sum()
    }
}
