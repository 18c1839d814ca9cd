//! The images that one pass draws into.

use rastrum_core::{DrawList, Result, Settings, Size};
use wgpu::{
    BufferUsages, Features, LoadOp, Operations, StoreOp, TextureFormat, TextureUsages, TextureView,
};

use crate::gpu::{Gpu, TextureShape, texture_bytes};
use crate::layouts::Layouts;
use crate::pass::Pass;
use crate::states;

/// Frames of one shape reuse their targets.
#[derive(Clone, Copy, PartialEq)]
pub struct TargetShape {
    pub pass: Pass,
    pub samples: u32,
    pub depth_format: TextureFormat,
    size: Size,
    views: usize,
}

impl TargetShape {
    pub fn new(pass: Pass, list: &DrawList, settings: &Settings, views: usize) -> Self {
        let samples = if pass.is_color() || pass.is_count() { settings.msaa } else { 1 };
        let stencil = pass.is_color() && list.states.iter().any(|state| state.stencil.is_some());
        let depth_format =
            if stencil { TextureFormat::Depth32FloatStencil8 } else { TextureFormat::Depth32Float };
        Self { pass, samples, depth_format, size: settings.size, views }
    }

    fn check_support(&self, gpu: &Gpu) -> Result<()> {
        if self.depth_format.has_stencil_aspect() {
            gpu.require(Features::DEPTH32FLOAT_STENCIL8, "stencil beside f32 depth")?;
        }
        let formats = [Some(self.depth_format), self.pass.format()];
        let is_offered = |count: &u32| {
            formats
                .iter()
                .flatten()
                .all(|&format| gpu.format_flags(format).sample_count_supported(*count))
        };
        if is_offered(&self.samples) {
            return Ok(());
        }
        let offered: Vec<_> = [1, 2, 4, 8, 16].into_iter().filter(is_offered).collect();
        Err(gpu.lacks(&format!("msaa {} (only {offered:?})", self.samples)))
    }
}

pub struct Targets {
    pub shape: TargetShape,
    /// One for each view, if the pass has a format.
    pub colors: Vec<TextureView>,
    /// One for each view where depth is an output, and otherwise one for all.
    pub depths: Vec<TextureView>,
    /// A u32 for each pixel of each view, if the pass counts fragments.
    pub counts: Vec<(wgpu::Buffer, wgpu::BindGroup)>,
    /// The samples that each view in turn resolves to its colour.
    multisampled: Option<TextureView>,
}

impl Targets {
    pub fn new(gpu: &Gpu, layouts: &Layouts, shape: TargetShape) -> Result<Self> {
        shape.check_support(gpu)?;
        let TargetShape { pass, samples, depth_format, size, views } = shape;
        let images = |format, samples, count| -> Result<Vec<_>> {
            let mut usage = TextureUsages::RENDER_ATTACHMENT;
            usage.set(TextureUsages::COPY_SRC, samples == 1);
            let shape = TextureShape { size, format, levels: 1, samples, usage };
            let image = |_| Ok(gpu.texture("the image", shape)?.create_view(&Default::default()));
            (0..count).map(image).collect()
        };
        let depths = images(depth_format, samples, if pass.keeps_depth() { views } else { 1 })?;
        let mut targets =
            Self { shape, depths, colors: Vec::new(), counts: Vec::new(), multisampled: None };
        if let Some(format) = pass.format() {
            targets.colors = images(format, 1, views)?;
            targets.multisampled = images(format, samples, usize::from(samples > 1))?.pop();
        }
        if pass.is_count() {
            targets.counts =
                (0..views).map(|_| counts(gpu, layouts, size)).collect::<Result<_>>()?;
        }
        Ok(targets)
    }

    /// Starts the pass of `view` by clearing its images.
    pub fn begin<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        view: usize,
        settings: &Settings,
        timestamp_writes: Option<wgpu::RenderPassTimestampWrites>,
    ) -> wgpu::RenderPass<'a> {
        let TargetShape { pass, depth_format, .. } = self.shape;
        if let Some((buffer, _)) = self.counts.get(view) {
            encoder.clear_buffer(buffer, 0, None);
        }
        let background =
            states::color(if pass.is_color() { settings.background } else { [0.0; 4] });
        let color = self.colors.get(view).map(|image| wgpu::RenderPassColorAttachment {
            view: self.multisampled.as_ref().unwrap_or(image),
            depth_slice: None,
            resolve_target: self.multisampled.as_ref().map(|_| image),
            ops: cleared(background, self.multisampled.is_none()),
        });
        let mut render_pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(pass.name()),
            color_attachments: &[color],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depths[view % self.depths.len()],
                depth_ops: Some(cleared(0.0, pass.keeps_depth())),
                stencil_ops: depth_format.has_stencil_aspect().then(|| cleared(0, false)),
            }),
            timestamp_writes,
            ..Default::default()
        });
        if let Some((_, group)) = self.counts.get(view) {
            render_pass.set_bind_group(3, group, &[]);
        }
        render_pass
    }

    pub fn bytes(&self) -> u64 {
        let images = self.colors.iter().chain(&self.depths).chain(&self.multisampled);
        let counts = self.counts.iter().map(|(buffer, _)| buffer.size());
        images.map(|view| texture_bytes(view.texture())).chain(counts).sum()
    }
}

fn cleared<T>(value: T, kept: bool) -> Operations<T> {
    Operations {
        load: LoadOp::Clear(value),
        store: if kept { StoreOp::Store } else { StoreOp::Discard },
    }
}

fn counts(gpu: &Gpu, layouts: &Layouts, size: Size) -> Result<(wgpu::Buffer, wgpu::BindGroup)> {
    let (pixels, limit) =
        (size.pixel_count() as u64, gpu.device.limits().max_storage_buffer_binding_size);
    gpu.check_limit("pixels of coverage or overdraw", pixels, limit / 4)?;
    let buffer =
        gpu.buffer("the image", 4 * pixels, BufferUsages::STORAGE | BufferUsages::COPY_SRC)?;
    let group = gpu.bind(&layouts.counts, [buffer.as_entire_binding()]);
    Ok((buffer, group))
}
