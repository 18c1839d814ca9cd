//! Puts egui's shapes into a texture.

use rastrum_core::{Result, Size};
use rastrum_hardware::Screen;
use wgpu::{TextureFormat, TextureUsages};

pub struct ShapeRenderer(pub egui_wgpu::Renderer);

impl ShapeRenderer {
    pub fn new(screen: &Screen, format: TextureFormat) -> Self {
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        Self(egui_wgpu::Renderer::new(screen.device(), format, options))
    }

    /// Call it during a turn of `screen`. Without a `target` it only keeps up with the textures.
    pub fn draw(
        &mut self,
        screen: &Screen,
        context: &egui::Context,
        mut output: egui::FullOutput,
        target: Option<(&wgpu::Texture, wgpu::LoadOp<wgpu::Color>)>,
    ) {
        let (device, queue, renderer) = (screen.device(), screen.queue(), &mut self.0);
        for (id, changes) in output.textures_delta.set.drain() {
            changes.iter().for_each(|change| renderer.update_texture(device, queue, id, change));
        }
        let freed = std::mem::take(&mut output.textures_delta.free);
        if let Some((target, load)) = target {
            let pixels_per_point = output.pixels_per_point;
            let shapes = context.tessellate(output.shapes, pixels_per_point);
            let size_in_pixels = [target.width(), target.height()];
            let extent = egui_wgpu::ScreenDescriptor { size_in_pixels, pixels_per_point };
            let mut encoder = device.create_command_encoder(&Default::default());
            let uploads = renderer.update_buffers(device, queue, &mut encoder, &shapes, &extent);
            let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                    view: &target.create_view(&Default::default()),
                    depth_slice: None,
                    resolve_target: None,
                    ops: wgpu::Operations { load, store: wgpu::StoreOp::Store },
                })],
                ..Default::default()
            });
            renderer.render(&mut pass.forget_lifetime(), &shapes, &extent);
            queue.submit(uploads.into_iter().chain([encoder.finish()]));
        }
        freed.iter().for_each(|id| renderer.free_texture(id));
    }
}

/// A picture of `size` with what `paint` draws over it. Other pixels keep their bytes.
pub fn painted_over(
    screen: &Screen,
    (size, pixels): (Size, &[[u8; 4]]),
    pixels_per_point: f32,
    paint: impl Fn(&egui::Painter),
) -> Result<Vec<[u8; 4]>> {
    let (context, mut input) = (egui::Context::default(), egui::RawInput::default());
    let points = egui::vec2(size.width as f32, size.height as f32) / pixels_per_point;
    input.screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, points));
    let viewport = input.viewports.entry(egui::ViewportId::ROOT).or_default();
    viewport.native_pixels_per_point = Some(pixels_per_point);
    let output = context.run_ui(input, |root| paint(root.painter()));

    let format = TextureFormat::Rgba8Unorm;
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: size.width, height: size.height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
        view_formats: &[],
    };
    let turn = screen.take_turn();
    let texture = wgpu::util::DeviceExt::create_texture_with_data(
        screen.device(),
        screen.queue(),
        &descriptor,
        Default::default(),
        pixels.as_flattened(),
    );
    let target = Some((&texture, wgpu::LoadOp::Load));
    ShapeRenderer::new(screen, format).draw(screen, &context, output, target);
    drop(turn);
    screen.read(&texture.create_view(&Default::default()))
}
