//! Puts egui's shapes on the window's surface.

use std::sync::Arc;

use egui::TextureId;
use rastrum_core::{Error, Result};
use rastrum_hardware::Screen;
use wgpu::CurrentSurfaceTexture;
use winit::window::Window;

use crate::shapes::ShapeRenderer;
use crate::studio::Frame;
use crate::ui::Pictures;

pub struct Painter {
    pub screen: Arc<Screen>,
    renderer: ShapeRenderer,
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
        let renderer = ShapeRenderer::new(&screen, configuration.format);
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
        let is_draft = frame.is_some_and(|frame| frame.request.effort.is_draft());
        let filter = if is_draft { wgpu::FilterMode::Linear } else { wgpu::FilterMode::Nearest };
        let (device, renderer) = (self.screen.device(), &mut self.renderer.0);
        for (slot, view) in self.registered.iter_mut().zip(views) {
            match (*slot, view) {
                (Some(id), Some(view)) => {
                    renderer.update_egui_texture_from_wgpu_texture(device, view, filter, id)
                }
                (None, Some(view)) => {
                    *slot = Some(renderer.register_native_texture(device, view, filter))
                }
                (_, None) => {}
            }
        }
        let [software, hardware] = self.registered.map(Option::unwrap_or_default);
        Pictures { software, hardware }
    }

    /// Returns false if the surface was not ready, and this must be tried again.
    pub fn paint(&mut self, context: &egui::Context, output: egui::FullOutput) -> Result<bool> {
        let screen = self.screen.clone();
        let _turn = screen.take_turn();
        let target = self.acquire()?;
        let (shown, clear) = (target.is_some(), wgpu::LoadOp::Clear(wgpu::Color::BLACK));
        self.renderer.draw(
            &screen,
            context,
            output,
            target.as_ref().map(|it| (&it.texture, clear)),
        );
        if let Some(target) = target {
            self.window.pre_present_notify();
            screen.queue().present(target);
        }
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
