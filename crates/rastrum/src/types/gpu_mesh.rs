//! Arrays on a GPU, and the meshes that are made of them.

/// The arrays from which a [`Primitive`](crate::Primitive) is made on a GPU.
///
/// ```no_run
/// use rastrum::{DeviceArray, MeshArrays, NumberType, Renderer, Scene, Source};
///
/// # let (vertex_address, vertex_count, face_address, face_count) = (0, 0, 0, 0);
/// // SAFETY: your own kernels have filled these two dense arrays on GPU 0.
/// let (vertices, faces) = unsafe {(
///     DeviceArray::new(vertex_address, [vertex_count, 3, 1], [3, 1, 0], NumberType::F32),
///     DeviceArray::new(face_address, [face_count, 3, 1], [3, 1, 0], NumberType::I64),
/// )};
/// let mut arrays = MeshArrays::triangles(Source::Device(vertices), Source::Device(faces));
/// arrays.smooth = true;
/// Renderer::new()?.set_scene(Scene::from_primitive(arrays.to_gpu(0)?))?;
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_cuda::MeshArrays;

/// What a [`DeviceArray`](crate::DeviceArray) holds.
///
/// ```
/// use rastrum::{DeviceArray, NumberType};
///
/// // SAFETY: it is empty.
/// let no_indices = unsafe { DeviceArray::new(0, [0, 3, 1], [3, 1, 0], NumberType::U32) };
/// ```
///
pub use rastrum_cuda::NumberType;

/// Describes an array that another library keeps on the GPU.
///
/// ```no_run
/// use rastrum::{DeviceArray, NumberType, Source};
///
/// # let (mut renderer, address, count) = (rastrum::Renderer::new()?, 0, 0);
/// // SAFETY: your own kernel has written `count` vectors of four floats there.
/// let xyz = unsafe { DeviceArray::new(address, [count, 3, 1], [4, 1, 0], NumberType::F32) };
/// renderer.set_vertices(0, Source::Device(xyz), None)?;
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_cuda::DeviceArray;

/// Values on the host or on the GPU.
///
/// ```
/// use rastrum::glam::Vec3;
/// use rastrum::{Primitive, Renderer, Scene, Source};
///
/// let mut renderer = Renderer::new()?;
/// renderer.set_scene(Scene::from_primitive(Primitive::triangles(Vec3::AXES.into(), vec![0, 1, 2])))?;
/// renderer.set_vertices(0, Source::Host(&[Vec3::X, Vec3::Y, Vec3::ZERO]), None)?;
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_cuda::Source;
