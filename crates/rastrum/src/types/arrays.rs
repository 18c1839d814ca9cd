//! Arrays on the GPU, and the form of their values.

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
