//! Turns requests into frames. It owns the back ends, and works in the background.

use std::sync::Arc;
use std::time::Instant;

use rastrum_core::inspect::{Tiling, ids_only};
use rastrum_core::{BackendKind, Error, FrameStats, Image, Output, Result, Size};
use rastrum_hardware::{Canvas, Screen, Transfer};

use crate::backends::Backends;
use crate::frozen::Dropped;
use crate::palette::{self, Differing, Painted};
use crate::state::{Layer, Request, Versus};

/// A finished picture and what is known of it.
pub struct Frame {
    pub request: Request,
    pub picture: wgpu::TextureView,
    pub transfer: Transfer,
    pub device: String,
    pub stats: FrameStats,
    /// From the request until the frame can be shown.
    pub wall_ms: f64,
    pub tiling: Option<Tiling>,
    /// For a heat map, the value at its hot end.
    pub hottest: Option<u32>,
    /// If culling is frozen, the clusters that met each of `FATES`.
    pub clusters: Option<[usize; 4]>,
    pub hardware: Option<HardwareSide>,
    /// Ids and depth, if they were asked for.
    pub surfaces: Option<[Image; 2]>,
}

pub struct HardwareSide {
    pub picture: wgpu::TextureView,
    pub device: String,
    pub ms: f64,
    pub differing: Differing,
}

impl Frame {
    pub fn size(&self) -> Size {
        self.request.settings.size
    }

    /// The id and the depth at a pixel.
    pub fn surface_at(&self, [x, y]: [i32; 2]) -> Option<(u32, f32)> {
        let ([ids, depths], Size { width, height }) = (self.surfaces.as_ref()?, self.size());
        let inside =
            |place: i32, side: u32| u32::try_from(place).ok().filter(|&place| place < side);
        let index = (inside(y, height)? * width + inside(x, width)?) as usize;
        Some((ids.as_u32()?[index], depths.as_f32()?[index]))
    }
}

pub struct Studio {
    pub backends: Backends,
    canvas: Canvas,
    hardware_canvas: Canvas,
    dropped: Option<Dropped>,
}

impl Studio {
    pub fn new(screen: &Arc<Screen>, backends: Backends) -> Self {
        Self {
            backends,
            canvas: Canvas::new(screen),
            hardware_canvas: Canvas::new(screen),
            dropped: None,
        }
    }

    pub fn draw(&mut self, request: Request) -> Result<Frame> {
        let start = Instant::now();
        let Request { camera, settings, .. } = &request;
        let backend = self.backends.holding(request.backend, &request)?;
        let last = self.dropped.take();
        if let Some(frozen) = request.frozen {
            self.dropped = Some(Dropped::find(last, backend, &request, frozen)?);
        }
        let stats = backend.profile(&[*camera], settings)?;
        let device = backend.device().name;
        let tiling = backend.inspector().map(|inspector| inspector.tiling(settings));
        let (transfer, hottest, hardware) = match self.deliver_directly(&request)? {
            Some(transfer) => (transfer, None, None),
            None => {
                let (painted, hardware) = self.paint(&request)?;
                self.canvas.upload(settings.size, painted.pixels.as_flattened())?;
                (Transfer::Host, painted.hottest, hardware)
            }
        };
        let surfaces = request.with_surfaces.then(|| self.surfaces(&request)).transpose()?;
        let wall_ms = start.elapsed().as_secs_f64() * 1e3;
        let picture = self.canvas.picture()?;
        Ok(Frame {
            request,
            picture,
            transfer,
            device,
            stats,
            wall_ms,
            tiling,
            hottest,
            clusters: self.dropped.as_ref().map(|dropped| dropped.counts),
            hardware,
            surfaces,
        })
    }

    /// Plain colour need not be read as floats.
    fn deliver_directly(&mut self, request: &Request) -> Result<Option<Transfer>> {
        let Layer::Output(output) = request.layer else { return Ok(None) };
        let size = request.settings.size;
        let is_plain =
            output.is_color() && request.versus == Versus::Off && request.frozen.is_none();
        let backend = self.backends.holding(request.backend, request)?;
        let Some(inspector) = backend.inspector().filter(|_| is_plain) else { return Ok(None) };
        // A back end on the host does not hold supersampled colour itself.
        if request.settings.ssaa == 1
            && let Some(pixels) = inspector.color_as_srgb8(output)
        {
            return self.canvas.upload(size, pixels.as_flattened()).map(|()| Some(Transfer::Host));
        }
        inspector.presenter().map(|from| self.canvas.deliver(from, output, size)).transpose()
    }

    fn paint(&mut self, request: &Request) -> Result<(Painted, Option<HardwareSide>)> {
        let Request { camera, settings, .. } = request;
        let backend = self.backends.holding(request.backend, request)?;
        let output = request.layer.output();
        let image = backend.read(output, 0)?;
        let mut painted = palette::output(&image, output)?;
        if let Some(dropped) = &self.dropped {
            dropped.tint(backend, request, &mut painted.pixels)?;
        }
        if let Layer::Pipeline(aspect) = request.layer {
            let what = format!("the view \"{}\"", request.layer.name());
            let inspector =
                backend.inspector().ok_or(Error::Unsupported { backend: request.backend, what })?;
            let values = inspector.dissect(camera, settings, aspect)?;
            return Ok((palette::aspect(&values, aspect, &painted), None));
        }
        if request.versus == Versus::Off {
            return Ok((painted, None));
        }

        let hardware = self.backends.holding(BackendKind::Wgpu, request)?;
        let mut plain = settings.clone();
        plain.experiment = Default::default();
        let (ms, device) = (hardware.draw(&[*camera], &plain)?.ms, hardware.device().name);
        let other_image = hardware.read(output, 0)?;
        let other = palette::output(&other_image, output)?;
        self.hardware_canvas.upload(settings.size, other.pixels.as_flattened())?;
        let (difference, differing) =
            palette::difference([image, other_image], [&painted, &other], output)?;
        let side = HardwareSide { picture: self.hardware_canvas.picture()?, device, ms, differing };
        Ok((if request.versus == Versus::Split { painted } else { difference }, Some(side)))
    }

    fn surfaces(&mut self, request: &Request) -> Result<[Image; 2]> {
        let backend = self.backends.holding(request.backend, request)?;
        let mut settings = ids_only(&request.settings);
        settings.outputs.push(Output::Depth);
        backend.draw(&[request.camera], &settings)?;
        Ok([backend.read(Output::Triangle, 0)?, backend.read(Output::Depth, 0)?])
    }
}
