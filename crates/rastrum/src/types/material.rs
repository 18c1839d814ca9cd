//! Materials and textures.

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

/// Solid, cut out or blended.
///
/// ```
/// let mut glass = rastrum::Material::default();
/// glass.base_color = [0.8, 0.9, 1.0, 0.3];
/// glass.alpha_mode = rastrum::AlphaMode::Blend;
/// ```
///
pub use rastrum_core::AlphaMode;

/// A picture for materials.
///
/// ```
/// use rastrum::{Size, Texture};
///
/// let (black, white) = ([0, 0, 0, 255], [255; 4]);
/// let checks = Texture::new(Size::new(2, 2), vec![black, white, white, black]);
/// let embers = Texture::from_floats(Size::new(1, 1), &[[40.0, 6.0, 0.5, 1.0]]);
/// ```
///
pub use rastrum_core::Texture;

/// A texture in a material.
///
/// ```
/// use rastrum::glam::{Affine2, Vec2};
///
/// let mut tiles = rastrum::TextureUse::new(0);
/// tiles.transform = Affine2::from_scale(Vec2::splat(8.0));
/// ```
///
pub use rastrum_core::TextureUse;

/// How texels become a colour.
///
/// ```
/// let mut without_mip_levels = rastrum::TextureSampler::default();
/// without_mip_levels.mipmap = None;
/// ```
///
pub use rastrum_core::TextureSampler;

/// Sharp or smooth texels.
///
/// ```
/// let mut pixel_art = rastrum::TextureSampler::default();
/// pixel_art.magnify = rastrum::TextureFilter::Nearest;
/// ```
///
pub use rastrum_core::TextureFilter;

/// The edges of a texture.
///
/// ```
/// let mut decal = rastrum::TextureSampler::default();
/// decal.wrap = [rastrum::Wrap::Clamp; 2];
/// ```
///
pub use rastrum_core::Wrap;
