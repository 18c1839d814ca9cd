//! The shared types that are public. An example is shown above its type's own documentation.

pub use rastrum_core::{
    AlphaMode, BackendKind, Blend, BlendEquation, BlendFactor, BlendOperation, Bounds, Compare,
    Cull, DepthDecoder, DeviceInfo, Filter, FrameStats, Instance, LightKind, NormalSpace, Output,
    Pipeline, PixelFilter, Pixels, Primitive, Projection, Result, Sampler, SceneCamera, Shading,
    Size, StageTime, Stencil, StencilFace, StencilOperation, Texture, TextureSampler, TextureUse,
    Tonemap, Topology, Transparency, Wrap, WriteOrder,
};

/// Where a view is seen from.
///
/// ```
/// use rastrum::glam::DVec3;
/// use rastrum::{Camera, Projection};
///
/// let lens = Projection::Perspective { yfov_degrees: 60.0 };
/// let camera = Camera::look_at(DVec3::Z * 3.0, DVec3::ZERO, DVec3::Y, lens, 0.1, 100.0)?;
/// assert_eq!(camera.eye(), DVec3::Z * 3.0);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Camera;

/// An instance's own blending, depth test and stencil.
///
/// ```
/// use rastrum::{Blend, BlendEquation, BlendFactor, Compare, DrawState, Stencil, StencilOperation};
///
/// let sum = BlendEquation::add(BlendFactor::One, BlendFactor::One);
/// let mut glow_inside_mask = DrawState::BLENDED;
/// glow_inside_mask.blend = Some(Blend::new(sum, sum));
/// glow_inside_mask.stencil = Some(Stencil::new(Compare::Equal, 1, StencilOperation::Keep));
/// ```
///
pub use rastrum_core::DrawState;

/// Every failure.
///
/// ```
/// let failure = rastrum::load("missing.obj", &Default::default()).unwrap_err();
/// assert!(matches!(failure, rastrum::Error::Read { .. }));
/// ```
///
pub use rastrum_core::Error;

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

/// A punctual light.
///
/// ```
/// use rastrum::glam::DVec3;
/// use rastrum::{Light, LightKind, Scene};
///
/// let sun = Light::new(LightKind::Directional { direction: DVec3::NEG_Y }, [3.0; 3]);
/// Scene::default().lights.push(sun);
/// ```
///
pub use rastrum_core::Light;

/// The look of a primitive.
///
/// ```
/// use rastrum::{AlphaMode, Material, Scene, Size, Texture, TextureUse};
///
/// let mut scene = Scene::default();
/// scene.textures.push(Texture::new(Size::new(2, 1), vec![[0, 160, 0, 255], [0; 4]]));
/// let mut leaf = Material::default();
/// leaf.base_color_texture = Some(TextureUse::new(0));
/// leaf.alpha_mode = AlphaMode::Mask { cutoff: 0.5 };
/// scene.materials.push(leaf);
/// scene.validate()?;
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Material;

/// What there is to draw.
///
/// ```
/// use rastrum::glam::{DAffine3, DVec3, Vec3};
/// use rastrum::{Instance, Primitive, Scene};
///
/// let triangle = Primitive::triangles(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![0, 1, 2]);
/// let mut scene = Scene::from_primitive(triangle);
/// scene.instances.push(Instance::new(0..1, DAffine3::from_translation(DVec3::X * 2.0)));
/// assert_eq!(scene.bounds().unwrap().max, DVec3::new(3.0, 1.0, 0.0));
/// ```
///
pub use rastrum_core::Scene;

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
/// Settings::default().shader = Some(shader);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Shader;
