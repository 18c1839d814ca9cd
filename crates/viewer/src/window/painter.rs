//! Puts egui's shapes on the window's surface.

use std::sync::Arc;

use egui::TextureId;
use rastrum_core::{Error, Result};
use rastrum_hardware::Screen;
use wgpu::CurrentSurfaceTexture;
use winit::window::Window;

use crate::studio::Frame;
use crate::ui::Pictures;

pub struct Painter {
    pub screen: Arc<Screen>,
    renderer: egui_wgpu::Renderer,
    /// The software's and the hardware's picture, as egui knows them.
    registered: [Option<TextureId>; 2],
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    is_configured: bool,
    instance: wgpu::Instance,
    window: Arc<Window>,
}

impl Painter {
    pub fn new(window: Arc<Window>) -> Result<Self> {
        let instance = Screen::instance();
        let surface = create_surface(&instance, &window)?;
        let screen = Arc::new(Screen::open(&instance, Some(&surface))?);
        let unusable = || Error::Device("the graphics adapter cannot draw to this window".into());
        let mut configuration =
            surface.get_default_config(screen.adapter(), 1, 1).ok_or_else(unusable)?;
        // Frames are sRGB codes already, and such a format passes them on unchanged.
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
        let offered = surface.get_capabilities(screen.adapter()).formats;
        configuration.format = plain
            .into_iter()
            .find(|format| offered.contains(format))
            .unwrap_or(configuration.format);
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        let renderer = egui_wgpu::Renderer::new(screen.device(), configuration.format, options);
        Ok(Self {
            screen,
            renderer,
            registered: [None; 2],
            surface,
            configuration,
            is_configured: false,
            instance,
            window,
        })
    }

    /// Lets egui draw the pictures of `frame`.
    pub fn register(&mut self, frame: Option<&Frame>) -> Pictures {
        let hardware = frame.and_then(|frame| frame.hardware.as_ref());
        let views = [frame.map(|frame| &frame.picture), hardware.map(|side| &side.picture)];
        let (device, filter) = (self.screen.device(), wgpu::FilterMode::Nearest);
        for (slot, view) in self.registered.iter_mut().zip(views) {
            match (*slot, view) {
                (Some(id), Some(view)) => {
                    self.renderer.update_egui_texture_from_wgpu_texture(device, view, filter, id)
                }
                (None, Some(view)) => {
                    *slot = Some(self.renderer.register_native_texture(device, view, filter))
                }
                (_, None) => {}
            }
        }
        let [software, hardware] = self.registered.map(Option::unwrap_or_default);
        Pictures { software, hardware }
    }

    /// Returns false if the surface was not ready, and this must be tried again.
    pub fn paint(&mut self, context: &egui::Context, mut output: egui::FullOutput) -> Result<bool> {
        let screen = self.screen.clone();
        let _turn = screen.take_turn();
        let (device, queue) = (screen.device(), screen.queue());
        for (id, changes) in output.textures_delta.set.drain() {
            changes
                .iter()
                .for_each(|change| self.renderer.update_texture(device, queue, id, change));
        }
        let freed = std::mem::take(&mut output.textures_delta.free);
        let target = self.acquire()?;
        let shown = target.is_some();
        if let Some(target) = target {
            let shapes = context.tessellate(output.shapes, output.pixels_per_point);
            self.draw(&target.texture, &shapes, output.pixels_per_point);
            self.window.pre_present_notify();
            queue.present(target);
        }
        freed.iter().for_each(|id| self.renderer.free_texture(id));
        screen.check().map(|()| shown)
    }

    /// Follows the window's size, and replaces a surface that is out of date or lost.
    fn acquire(&mut self) -> Result<Option<wgpu::SurfaceTexture>> {
        let (size, limit) =
            (self.window.inner_size(), self.screen.device().limits().max_texture_dimension_2d);
        let size = (size.width.clamp(1, limit), size.height.clamp(1, limit));
        if !self.is_configured || size != (self.configuration.width, self.configuration.height) {
            (self.configuration.width, self.configuration.height) = size;
            self.surface.configure(self.screen.device(), &self.configuration);
            self.is_configured = true;
        }
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(target) => return Ok(Some(target)),
            CurrentSurfaceTexture::Suboptimal(target) => {
                self.is_configured = false;
                return Ok(Some(target));
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => return Ok(None),
            CurrentSurfaceTexture::Lost => {
                self.surface = create_surface(&self.instance, &self.window)?
            }
            CurrentSurfaceTexture::Outdated | CurrentSurfaceTexture::Validation => {}
        }
        self.is_configured = false;
        Ok(None)
    }

    fn draw(
        &mut self,
        target: &wgpu::Texture,
        shapes: &[egui::ClippedPrimitive],
        pixels_per_point: f32,
    ) {
        let (device, queue) = (self.screen.device(), self.screen.queue());
        let extent = egui_wgpu::ScreenDescriptor {
            size_in_pixels: [target.width(), target.height()],
            pixels_per_point,
        };
        let mut encoder = device.create_command_encoder(&Default::default());
        let uploads = self.renderer.update_buffers(device, queue, &mut encoder, shapes, &extent);
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations {
                    load: wgpu::LoadOp::Clear(wgpu::Color::BLACK),
                    store: wgpu::StoreOp::Store,
                },
            })],
            ..Default::default()
        });
        self.renderer.render(&mut pass.forget_lifetime(), shapes, &extent);
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
    }
}

fn create_surface(
    instance: &wgpu::Instance,
    window: &Arc<Window>,
) -> Result<wgpu::Surface<'static>> {
    instance.create_surface(window.clone()).map_err(|_| {
        Error::Device(
            "no graphics driver can draw to the window: install the Vulkan loader and a driver (on \
             Debian, libvulkan1 with the GPU's driver or mesa-vulkan-drivers)".into(),
        )
    })
}
