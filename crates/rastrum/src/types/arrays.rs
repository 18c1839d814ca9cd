//! Arrays on the GPU, and the form of their values.

/// One of [`Batch::derived`](crate::Batch::derived).
///
/// ```
/// use rastrum::DerivedOutput;
///
/// assert_eq!(DerivedOutput::Channel("heat".into()).to_string(), "channel:heat");
/// ```
pub use rastrum_core::DerivedOutput;
/// The form in which a [`Batch`](crate::Batch) gives colour.
///
/// ```
/// use rastrum::{Encoding, Output};
///
/// assert_eq!(Encoding::Srgb8.words(Output::Color), 1);
/// assert_eq!(Encoding::Srgb8.words(Output::Normal), 3);
/// ```
pub use rastrum_cuda::Encoding;
/// What [`Renderer::render_into`](crate::Renderer::render_into) writes to.
///
/// ```
/// // SAFETY: it is empty.
/// let nothing = unsafe { rastrum::GpuSlice::new(0, 0) };
/// ```
pub use rastrum_cuda::GpuSlice;
/// The value of [`Batch::worlds`](crate::Batch::worlds).
///
/// ```
/// use rastrum::glam::{DAffine3, DVec3, Vec3};
/// use rastrum::{Batch, Output, Primitive, Renderer, Scene, Settings, Size, Source, Viewpoint, Worlds};
///
/// let corners = vec![Vec3::new(-1.0, -1.0, 0.0), Vec3::new(1.0, -1.0, 0.0), Vec3::Y];
/// let scene = Scene::from_primitive(Primitive::triangles(corners, vec![0, 1, 2]));
/// let mut settings = Settings::default();
/// (settings.size, settings.outputs) = (Size::new(1, 1), vec![Output::Triangle]);
/// let cameras = Viewpoint::default().cameras(scene.bounds(), settings.size)?.repeat(2);
/// let mut renderer = Renderer::new()?;
/// renderer.set_scene(scene)?;
///
/// // In the second world, the triangle is out of sight.
/// let poses = [DAffine3::IDENTITY, DAffine3::from_translation(DVec3::Y * 50.0)];
/// let mut worlds = Worlds::new(2);
/// worlds.poses = Some(Source::Host(&poses));
/// let (mut batch, mut ids) = (Batch::new(&cameras, &settings), [0; 2]);
/// batch.worlds = Some(&worlds);
/// renderer.render(&batch, &mut [&mut ids])?;
/// assert_eq!(ids, [1, 0]);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_cuda::Worlds;
/// What [`Renderer::render_on_gpu`](crate::Renderer::render_on_gpu) returns.
///
/// ```
/// fn to_host(memory: &rastrum::GpuMemory) -> rastrum::Result<Vec<u8>> {
///     let mut bytes = vec![0; 4 * memory.words()];
///     memory.read(&mut bytes).map(|()| bytes)
/// }
/// ```
pub use rastrum_gpu::GpuMemory;
/// The value of [`Batch::stream`](crate::Batch::stream).
///
/// ```
/// assert_eq!(rastrum::Stream::DEFAULT.as_raw(), 1);
/// ```
pub use rastrum_gpu::Stream;
