//! The options of a frame.

/// The options of a frame.
///
/// ```
/// use rastrum::{Cull, Output, Settings};
///
/// let mut settings = Settings::default();
/// settings.size = "1920x1080".parse()?;
/// settings.outputs = vec![Output::Color, Output::Normal];
/// settings.cull = Cull::Back;
/// settings.msaa = 4;
/// settings.validate()?;
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Settings;

/// Your own CUDA code for vertices, fragments and blending.
///
/// ```
/// use rastrum::{Settings, Shader};
///
/// let code = "
///     struct Uniforms { float3 tint = {1, 1, 1}; };
///     DEVICE float4 shade(Fragment& fragment) { return extend(fragment.uniforms.tint, 1); }";
/// let mut shader = Shader::new("tint.cu", code)?;
/// shader.set_uniform("tint", &[1.0, 0.5, 0.0])?;
/// let mut settings = Settings::default();
/// settings.shader = Some(shader);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Shader;

/// The size of an image or a texture.
///
/// ```
/// assert_eq!("640x480".parse::<rastrum::Size>()?, rastrum::Size::new(640, 480));
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Size;

/// Colour, depth, ids and the rest.
///
/// ```
/// let output: rastrum::Output = "normal".parse()?;
/// assert_eq!((output.channels(), output.is_integer()), (3, false));
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Output;

/// The value of [`Settings::cull`].
///
/// ```
/// let mut settings = rastrum::Settings::default();
/// settings.cull = "back".parse()?;
/// assert_eq!(settings.cull, rastrum::Cull::Back);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Cull;

/// The value of [`Settings::exposure`].
///
/// ```
/// let mut settings = rastrum::Settings::default();
/// settings.exposure = "-1.5".parse()?;
/// assert_eq!(settings.exposure, rastrum::Exposure::Stops(-1.5));
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Exposure;

/// The value of [`Settings::environment`]. [`load_environment`](crate::load_environment) reads one.
///
/// ```
/// use rastrum::{Environment, Settings, Size};
///
/// let (sky, grass) = ([0.6, 0.8, 1.2], [0.1, 0.2, 0.05]);
/// let outdoors = Environment::new(Size::new(1, 2), vec![sky, grass])?;
/// assert_eq!((outdoors.width(), outdoors.height(), outdoors.texels()[0]), (1, 2, sky));
/// let mut settings = Settings::default();
/// settings.environment = Some(outdoors);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Environment;

/// The value of [`Settings::lighting`].
///
/// ```
/// let mut settings = rastrum::Settings::default();
/// settings.lighting = "shadowed".parse()?;
/// assert_eq!(settings.lighting, rastrum::Lighting::Shadowed);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Lighting;

/// The value of [`Settings::lights`].
///
/// ```
/// let mut settings = rastrum::Settings::default();
/// settings.lights = "studio".parse()?;
/// assert_eq!(settings.lights, rastrum::Lights::Studio);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Lights;

/// The value of [`Settings::normal_space`].
///
/// ```
/// let mut settings = rastrum::Settings::default();
/// settings.normal_space = "camera".parse()?;
/// assert_eq!(settings.normal_space, rastrum::NormalSpace::Camera);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::NormalSpace;

/// The value of [`Settings::pipeline`].
///
/// ```
/// let mut settings = rastrum::Settings::default();
/// settings.pipeline = "tiled".parse()?;
/// assert_eq!(settings.pipeline, rastrum::Pipeline::Tiled);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Pipeline;

/// The value of [`Settings::filter`].
///
/// ```
/// let mut settings = rastrum::Settings::default();
/// settings.filter = "gaussian".parse()?;
/// assert_eq!(settings.filter, rastrum::PixelFilter::Gaussian);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::PixelFilter;

/// The value of [`Settings::sampler`].
///
/// ```
/// let mut settings = rastrum::Settings::default();
/// settings.sampler = "exact".parse()?;
/// assert_eq!(settings.sampler, rastrum::Sampler::Exact);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Sampler;

/// The value of [`Settings::shading`].
///
/// ```
/// let mut settings = rastrum::Settings::default();
/// settings.shading = "unlit".parse()?;
/// assert_eq!(settings.shading, rastrum::Shading::Unlit);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Shading;

/// The value of [`Settings::tonemap`].
///
/// ```
/// let mut settings = rastrum::Settings::default();
/// settings.tonemap = "neutral".parse()?;
/// assert_eq!(settings.tonemap, rastrum::Tonemap::Neutral);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Tonemap;

/// The value of [`Settings::transparency`].
///
/// ```
/// let mut settings = rastrum::Settings::default();
/// settings.transparency = "ordered".parse()?;
/// assert_eq!(settings.transparency, rastrum::Transparency::Ordered);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Transparency;

/// The value of [`Settings::write_order`].
///
/// ```
/// let mut settings = rastrum::Settings::default();
/// settings.write_order = "ranked".parse()?;
/// assert_eq!(settings.write_order, rastrum::WriteOrder::Ranked);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::WriteOrder;
