//! Picks a back end and draws with it.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rastrum_core::inspect::Aspect;
use rastrum_core::{Backend, Supersampler};
use rastrum_cpu::CpuBackend;
use rastrum_cuda::{Capacities, CudaBackend, Delivery};
use rastrum_gpu::{Device, DryDevice, Gpu, MemoryLimits};
#[cfg(feature = "wgpu")]
use rastrum_hardware::HardwareBackend;

use crate::lens::LensMaps;
use crate::motion::Moved;
use crate::{BackendKind, Camera, DeviceInfo, Error, FrameStats, Image, Output, Result};
use crate::{Distortion, Scene, Settings, lens};

/// What only CUDA can do with a `Source::Device`.
pub(crate) const GPU_ARRAYS: &str = "reading arrays on a GPU";

/// Which device a [`Renderer`] uses.
///
/// ```
/// use rastrum::{BackendKind, Renderer, RendererOptions};
///
/// let mut options = RendererOptions::default();
/// options.backend = Some(BackendKind::Cuda);
/// options.device = Some(1);
/// if let Err(reason) = Renderer::open(&options) {
///     println!("there is no second GPU: {reason}");
/// }
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RendererOptions {
    /// A named back end never falls back. With none, CUDA is used where it works, else the CPU.
    pub backend: Option<BackendKind>,
    /// The number of the CUDA device or wgpu adapter. Naming one rules out falling back.
    pub device: Option<usize>,
    /// The most bytes that the CUDA back end may hold on its device, by default what that has
    /// free. To fit, it draws views in batches and keeps the scene in host memory.
    pub memory_limit: Option<u64>,
    /// The most bytes of host memory that the CUDA back end may pin.
    pub host_memory_limit: Option<u64>,
    /// How long CUDA may run a frame before it fails with [`Error::DeviceLost`], by default 30
    /// seconds. A frame in many parts gets this for every 100 kernel launches.
    pub timeout: Option<Duration>,
}

/// A back end that holds one scene, which is empty at first, and the last frame drawn of it.
///
/// ```
/// use rastrum::glam::Vec3;
/// use rastrum::{Output, Primitive, Renderer, Scene, Settings, Size, Viewpoint};
///
/// let corners = vec![Vec3::new(-1.0, -1.0, 0.0), Vec3::new(1.0, -1.0, 0.0), Vec3::Y];
/// let scene = Scene::from_primitive(Primitive::triangles(corners, vec![0, 1, 2]));
/// let mut settings = Settings::default();
/// settings.size = Size::new(9, 9);
/// settings.outputs = vec![Output::Triangle];
/// let cameras = Viewpoint::default().cameras(scene.bounds(), settings.size)?;
///
/// let mut renderer = Renderer::new()?;
/// renderer.set_scene(scene)?;
/// renderer.draw(&cameras, &settings)?;
/// let image = renderer.read(Output::Triangle, 0)?;
/// let ids = image.as_u32().unwrap();
/// assert_eq!((ids[0], ids[4 * 9 + 4]), (0, 1));
/// # Ok::<(), rastrum::Error>(())
/// ```
pub struct Renderer {
    pub(crate) backend: Box<dyn Backend>,
    pub(crate) lenses: LensMaps,
    fallback_reason: Option<Error>,
    /// As it was set, before what has `moved`.
    pub(crate) scene: Arc<Scene>,
    pub(crate) moved: Moved,
    pub(crate) last_frame: LastFrame,
    /// The number of the CUDA device.
    pub(crate) gpu: Option<usize>,
}

/// Where the images of the last frame are.
pub(crate) enum LastFrame {
    /// It also knows if there has been none.
    InBackend,
    /// The host has bent them through a lens.
    Distorted(Vec<(Output, Image)>),
    /// The back end may hold others, which must not be read in their place.
    Failed,
}

impl LastFrame {
    fn after<T>(drawing: &Result<T>) -> Self {
        if drawing.is_ok() { Self::InBackend } else { Self::Failed }
    }
}

impl Renderer {
    /// A renderer on the first CUDA device, or on the CPU where CUDA does not work.
    pub fn new() -> Result<Self> {
        Self::open(&RendererOptions::default())
    }

    /// A renderer on the default device of `backend`.
    ///
    /// ```
    /// use rastrum::{BackendKind, Renderer};
    ///
    /// assert_eq!(Renderer::on(BackendKind::Cpu)?.device().backend, BackendKind::Cpu);
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn on(backend: BackendKind) -> Result<Self> {
        Self::open(&RendererOptions { backend: Some(backend), ..RendererOptions::default() })
    }

    /// A renderer on the device that `options` name.
    pub fn open(options: &RendererOptions) -> Result<Self> {
        let may_fall_back = options.backend.is_none() && options.device.is_none();
        match open_backend(options.backend.unwrap_or(BackendKind::Cuda), options) {
            Err(reason @ Error::Unavailable { .. }) if may_fall_back => {
                let backend = open_backend(BackendKind::Cpu, options)?;
                Ok(Self::with(backend, Some(reason)))
            }
            opened => Ok(Self::with(opened?, None)),
        }
    }

    fn with(backend: Box<dyn Backend>, fallback_reason: Option<Error>) -> Self {
        let mut renderer = Self {
            backend,
            fallback_reason,
            scene: Arc::default(),
            lenses: LensMaps::default(),
            moved: Moved::default(),
            last_frame: LastFrame::InBackend,
            gpu: None,
        };
        renderer.gpu = renderer.cuda().and_then(|cuda| cuda.ordinal());
        renderer
    }

    /// The names of the devices that `backend` can use, in the order of their numbers.
    ///
    /// ```
    /// use rastrum::{BackendKind, Renderer};
    ///
    /// let gpu_count = Renderer::devices(BackendKind::Cuda).map_or(0, |names| names.len());
    /// ```
    pub fn devices(backend: BackendKind) -> Result<Vec<String>> {
        match backend {
            BackendKind::Cuda => Gpu::names(),
            #[cfg(feature = "wgpu")]
            BackendKind::Wgpu => HardwareBackend::adapters(),
            _ => Ok(vec![Self::on(backend)?.device().name]),
        }
    }

    /// What this draws with.
    pub fn device(&self) -> DeviceInfo {
        self.backend.device()
    }

    /// Why CUDA was passed over, if it was.
    ///
    /// ```
    /// if let Some(reason) = rastrum::Renderer::new()?.fallback_reason() {
    ///     eprintln!("drawing on the CPU, because {reason}");
    /// }
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn fallback_reason(&self) -> Option<&Error> {
        self.fallback_reason.as_ref()
    }

    /// Checks `scene` and makes it the one to draw. Pass an `Arc` to keep it or to share it.
    pub fn set_scene(&mut self, scene: impl Into<Arc<Scene>>) -> Result<()> {
        let mut scene = scene.into();
        if self.cuda().is_none() {
            scene = scene.on_host()?;
        }
        self.backend.set_scene(scene.clone())?;
        (self.scene, self.moved, self.last_frame) = (scene, Moved::default(), LastFrame::InBackend);
        Ok(())
    }

    /// Whether the scene has more than 2^32 − 1 triangles, lines and points. Its `triangle` output
    /// is then [`Pixels::U64`](crate::Pixels::U64), and needs [`Batch::wide_ids`](crate::Batch::wide_ids).
    pub fn has_wide_ids(&self) -> bool {
        self.backend.has_wide_ids()
    }

    /// Draws one view for each camera, as one batch, and waits for it. The images stay on the
    /// device until they are [read](Self::read). Where they do not all fit, reading one draws its
    /// part of the batch again, so it is quickest to read views in order.
    pub fn draw(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        let drawn = self.backend.draw(cameras, settings);
        self.last_frame = LastFrame::after(&drawn);
        drawn
    }

    /// Draws one view through a lens with `distortion`. The camera's projection must be
    /// [`Pinhole`](crate::Projection::Pinhole). The first view through a lens also finds its
    /// rays, which takes longer than a frame.
    ///
    /// ```
    /// use rastrum::glam::{DAffine3, DVec2};
    /// use rastrum::{Camera, Distortion, Output, Projection, Renderer, Settings, Size};
    ///
    /// let lens = Projection::Pinhole { focal: DVec2::ONE, principal_point: DVec2::splat(0.5) };
    /// let camera = Camera::new(DAffine3::IDENTITY, lens, 0.01, f64::INFINITY)?;
    /// let (mut renderer, mut settings) = (Renderer::new()?, Settings::default());
    /// settings.size = Size::new(64, 64);
    /// renderer.draw_distorted(&camera, Distortion::Fisheye { radial: [0.0; 4] }, &settings)?;
    /// assert_eq!(renderer.read(Output::Color, 0)?.size(), settings.size);
    ///
    /// // A frame that fails leaves nothing to read.
    /// assert!(renderer.draw(&[], &settings).is_err() && renderer.read(Output::Color, 0).is_err());
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn draw_distorted(
        &mut self,
        camera: &Camera,
        distortion: Distortion,
        settings: &Settings,
    ) -> Result<FrameStats> {
        self.last_frame = LastFrame::Failed;
        let map = self.lenses.get(camera, distortion, settings)?;
        if let Some(cuda) = self.cuda() {
            let stats = cuda.draw_distorted((camera, &map), settings, Delivery::NONE)?;
            self.last_frame = LastFrame::InBackend;
            return Ok(stats);
        }
        // The host tests each pixel's ray against the scene.
        let scene = self.scene()?;
        let start = Instant::now();
        let (rendered, mut stats) =
            lens::render(&mut *self.backend, &scene, camera, &map, settings)?;
        self.last_frame =
            LastFrame::Distorted(settings.outputs.iter().copied().zip(rendered).collect());
        stats.ms = 1e3 * start.elapsed().as_secs_f64();
        Ok(stats)
    }

    /// Like [`draw`](Self::draw), with stage times and counters. Gathering them may slow the frame.
    ///
    /// ```
    /// # let (mut renderer, settings) = (rastrum::Renderer::new()?, rastrum::Settings::default());
    /// # let cameras = rastrum::Viewpoint::default().cameras(None, settings.size)?;
    /// for stage in renderer.profile(&cameras, &settings)?.stages {
    ///     println!("{}: {:.3} ms", stage.name, stage.ms);
    /// }
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn profile(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        let drawn = self.backend.profile(cameras, settings);
        self.last_frame = LastFrame::after(&drawn);
        drawn
    }

    /// Drops the shadow maps and all other light that frames share, so that making it can be timed.
    #[doc(hidden)]
    pub fn forget_light(&mut self) {
        self.backend.forget_light();
    }

    /// Copies one of the last frame's [`Settings::outputs`] to the host. Views count from 0.
    pub fn read(&mut self, output: Output, view: usize) -> Result<Image> {
        let images = match &self.last_frame {
            LastFrame::InBackend => return self.backend.read(output, view),
            LastFrame::Distorted(images) => &images[..],
            LastFrame::Failed => &[],
        };
        let found = images.iter().find(|(held, _)| (*held, 0) == (output, view));
        let missing = || Error::Invalid(format!("the last frame has no {output} of view {view}"));
        found.map(|(_, image)| image.clone()).ok_or_else(missing)
    }

    pub(crate) fn cuda(&mut self) -> Option<&mut CudaBackend> {
        (&mut *self.backend as &mut dyn Any).downcast_mut()
    }

    /// Any other back end fails, as one that does not support `what`.
    pub(crate) fn cuda_for(&mut self, what: &str) -> Result<&mut CudaBackend> {
        if self.cuda().is_none() {
            return Err(Error::Unsupported { backend: self.device().backend, what: what.into() });
        }
        Ok(self.cuda().expect("it is there"))
    }
}

/// The names of the [`RendererOptions`] that mean nothing to `backend`, for front ends to refuse.
pub fn ignored_options(backend: BackendKind) -> &'static [&'static str] {
    const ALL: &[&str] = &["device", "memory_limit", "host_memory_limit", "timeout"];
    match backend {
        BackendKind::Cuda => &[],
        BackendKind::Wgpu => &ALL[1..],
        _ => ALL,
    }
}

/// The back end inside `renderer`, for the viewer.
pub fn into_backend(renderer: Renderer) -> Box<dyn Backend> {
    renderer.backend
}

/// A renderer around `backend`, for tests.
pub fn from_backend(backend: Box<dyn Backend>) -> Renderer {
    Renderer::with(backend, None)
}

/// Draws a frame of ids, and returns `aspect` of it for each pixel, row by row.
pub fn dissect(
    renderer: &mut Renderer,
    camera: &Camera,
    settings: &Settings,
    aspect: Aspect,
) -> Result<Vec<u32>> {
    let (backend, what) = (renderer.device().backend, "figures of the pipeline".into());
    let inspector = renderer.backend.inspector().ok_or(Error::Unsupported { backend, what })?;
    inspector.dissect(camera, settings, aspect)
}

/// A renderer that places a frame's memory as CUDA would, and draws nothing. It needs no GPU.
pub fn dry_renderer(options: &RendererOptions) -> Result<Renderer> {
    on_device(Arc::new(DryDevice::default()), options)
}

impl fmt::Debug for Renderer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Renderer").field("device", &self.device()).finish_non_exhaustive()
    }
}

/// A renderer whose CUDA back end runs on `device`, such as the emulator.
pub fn on_device(device: Arc<dyn Device>, options: &RendererOptions) -> Result<Renderer> {
    Ok(Renderer::with(cuda_on(device, options)?, None))
}

fn open_backend(backend: BackendKind, options: &RendererOptions) -> Result<Box<dyn Backend>> {
    Ok(match backend {
        BackendKind::Cuda => {
            let gpu = Gpu::open(options.device.unwrap_or(0))?;
            let gpu = gpu.with_timeout(options.timeout.unwrap_or(Gpu::DEFAULT_TIMEOUT));
            cuda_on(Arc::new(gpu), options)?
        }
        BackendKind::Cpu => Box::new(Supersampler::new(Box::new(CpuBackend::new()))),
        #[cfg(not(feature = "wgpu"))]
        BackendKind::Wgpu => {
            let reason = "the crate `rastrum` was built without its feature `wgpu`; for a command \
                          that has it, run `cargo install --locked --path crates/cli` in a checkout"
                .into();
            return Err(Error::Unavailable { backend, reason });
        }
        #[cfg(feature = "wgpu")]
        BackendKind::Wgpu => {
            Box::new(Supersampler::new(Box::new(HardwareBackend::open(options.device)?)))
        }
        _ => return Err(Error::Unavailable { backend, reason: "this build lacks it".into() }),
    })
}

fn cuda_on(device: Arc<dyn Device>, options: &RendererOptions) -> Result<Box<dyn Backend>> {
    let mut cuda = CudaBackend::on_device(device, Capacities::default())?;
    let (device, host) = (options.memory_limit, options.host_memory_limit);
    cuda.set_memory_limits(MemoryLimits { device, host });
    Ok(Box::new(cuda))
}

#[cfg(all(test, not(feature = "wgpu")))]
#[test]
fn wgpu_is_refused_by_name_without_its_feature() {
    let wgpu = BackendKind::Wgpu;
    for error in [Renderer::on(wgpu).unwrap_err(), Renderer::devices(wgpu).unwrap_err()] {
        assert!(error.to_string().contains("without its feature `wgpu`"), "{error}");
    }
}
