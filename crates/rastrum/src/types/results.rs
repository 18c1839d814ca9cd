//! What a renderer gives back.

/// Pixels that were read back.
///
/// ```
/// use rastrum::{Image, Pixels, Size};
///
/// let ids = Image::new(Size::new(3, 2), 1, Pixels::U32(vec![0, 0, 0, 0, 7, 0]))?;
/// let (x, y) = (1, 1);
/// assert_eq!(ids.as_u32().unwrap()[(y * ids.size().width + x) as usize], 7);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Image;

/// Floats or integers.
///
/// ```
/// use rastrum::{Image, Pixels, Size};
///
/// let depth = Image::new(Size::new(2, 1), 1, Pixels::F32(vec![0.0, 1.5]))?;
/// let Pixels::F32(distances) = depth.into_pixels() else { panic!("depth is of floats") };
/// assert_eq!(distances[1], 1.5);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Pixels;

/// CUDA, the CPU or graphics hardware.
///
/// ```
/// assert_eq!("wgpu".parse::<rastrum::BackendKind>()?, rastrum::BackendKind::Wgpu);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::BackendKind;

/// What [`Renderer::device`](crate::Renderer::device) returns.
///
/// ```
/// let device = rastrum::Renderer::new()?.device();
/// println!("drawing with {} on {}", device.backend, device.name);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::DeviceInfo;

/// What [`Renderer::draw`](crate::Renderer::draw) returns.
///
/// ```
/// # let (mut renderer, settings) = (rastrum::Renderer::new()?, rastrum::Settings::default());
/// # let cameras = rastrum::Viewpoint::default().cameras(None, settings.size)?;
/// let stats = renderer.draw(&cameras, &settings)?;
/// println!("{:.3} ms in {} bytes", stats.ms, stats.memory_bytes);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::FrameStats;

/// One of [`FrameStats::stages`].
///
/// ```
/// # let (mut renderer, settings) = (rastrum::Renderer::new()?, rastrum::Settings::default());
/// # let cameras = rastrum::Viewpoint::default().cameras(None, settings.size)?;
/// let stages = renderer.profile(&cameras, &settings)?.stages;
/// let slowest = stages.iter().max_by(|a, b| a.ms.total_cmp(&b.ms)).map(|stage| stage.name);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::StageTime;

/// Every failure.
///
/// ```
/// let failure = rastrum::load("missing.obj", &Default::default()).unwrap_err();
/// assert!(matches!(failure, rastrum::Error::Read { .. }));
/// ```
///
pub use rastrum_core::Error;

/// A value or an [`Error`].
///
/// ```
/// fn triangles_in(path: &str) -> rastrum::Result<u64> {
///     Ok(rastrum::load(path, &Default::default())?.scene.triangle_count())
/// }
/// assert!(triangles_in("missing.obj").is_err());
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Result;
