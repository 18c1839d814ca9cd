//! All that is known of a pixel that the user has clicked.

use rastrum_core::inspect::ids_only;
use rastrum_core::pixel_history::PixelHistory;
use rastrum_core::{BackendKind, Error, Lighting, Output, Result};

use crate::backends::Backends;
use crate::state::Request;

pub struct Pick {
    /// The frame that it is of.
    pub request: Request,
    pub pixel: [u32; 2],
    /// The nearest surface, as the chosen back end's outputs have it.
    pub surface: Option<Surface>,
    /// The pixel's `color`: linear and premultiplied.
    pub color: [f32; 4],
    /// From the CPU back end, which follows the same rules.
    pub history: PixelHistory,
    /// The sample whose history is listed.
    pub sample: usize,
    /// The id that is highlighted.
    pub chosen: Option<u32>,
}

pub struct Surface {
    pub id: u32,
    pub depth: f32,
    pub normal: [f32; 3],
    pub uv: [f32; 2],
}

impl Pick {
    /// `pixel` must be within the request's size.
    pub fn new(backends: &mut Backends, request: Request, pixel: [u32; 2]) -> Result<Self> {
        let index = pixel[1] as usize * request.settings.size.width as usize + pixel[0] as usize;
        let backend = backends.holding(request.backend, &request)?;
        let mut settings = request.settings.clone();
        settings.outputs = vec![Output::Color];
        backend.draw(&[request.camera], &settings)?;
        let color = floats_at(&backend.read(Output::Color, 0)?, index);

        let mut centres = ids_only(&settings);
        centres.outputs.extend([Output::Depth, Output::Normal, Output::Uv]);
        backend.draw(&[request.camera], &centres)?;
        let id = backend.read(Output::Triangle, 0)?.as_u32().map_or(0, |ids| ids[index]);
        let [depth] = floats_at(&backend.read(Output::Depth, 0)?, index);
        let normal = floats_at(&backend.read(Output::Normal, 0)?, index);
        let uv = floats_at(&backend.read(Output::Uv, 0)?, index);
        let surface = (id > 0).then_some(Surface { id, depth, normal, uv });

        (settings.shader, settings.experiment) = (None, Default::default());
        // Shadows take the CPU seconds, unless it has made them already.
        if request.backend != BackendKind::Cpu {
            (settings.lighting, settings.ground) = (Lighting::Direct, false);
        }
        let tracer = backends.holding(BackendKind::Cpu, &request)?.inspector();
        let tracer = tracer.ok_or(Error::Invalid("the cpu back end has no inspector".into()))?;
        let history = tracer.history(&request.camera, &settings, pixel)?;
        let chosen = surface.as_ref().map(|surface| surface.id);
        Ok(Self { request, pixel, surface, color, history, sample: 0, chosen })
    }

    /// That of the highlighted triangle, counted from 0.
    pub fn chosen_instance(&self) -> Option<u32> {
        Some(self.request.model.draw_of(self.chosen?)?.instance)
    }

    /// How the history may differ from what the chosen back end did.
    pub fn caveat(&self) -> Option<&'static str> {
        let Request { backend, settings, code, .. } = &self.request;
        if code.as_ref().is_some_and(|code| !code.is_empty()) {
            Some("The history is traced without your code.")
        } else if *backend != BackendKind::Cpu && settings.lighting != Lighting::Direct {
            Some("The history's colours have direct light only.")
        } else if settings.environment_background || settings.ground {
            Some("The history starts from the plain background colour.")
        } else {
            (settings.ssaa > 1).then_some("The history is that of a frame without supersampling.")
        }
    }
}

fn floats_at<const CHANNELS: usize>(image: &rastrum_core::Image, index: usize) -> [f32; CHANNELS] {
    image.as_f32().map_or([0.0; CHANNELS], |values| values.as_chunks().0[index])
}
