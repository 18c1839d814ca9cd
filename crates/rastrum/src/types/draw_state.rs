//! Blending, the depth test and the stencil.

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

/// How a fragment joins what is there.
///
/// ```
/// use rastrum::{Blend, DrawState};
///
/// let mut keeps_depth = DrawState::OPAQUE;
/// keeps_depth.blend = Some(Blend::OVER);
/// ```
///
pub use rastrum_core::Blend;

/// The blending of colour, or of alpha.
///
/// ```
/// use rastrum::BlendFactor::{One, OneMinusSourceAlpha};
/// use rastrum::{Blend, BlendEquation};
///
/// let over = BlendEquation::add(One, OneMinusSourceAlpha);
/// assert_eq!(over, Blend::OVER.alpha);
/// ```
///
pub use rastrum_core::BlendEquation;

/// A weight in a [`BlendEquation`].
///
/// ```
/// use rastrum::{BlendEquation, BlendFactor};
///
/// let multiply = BlendEquation::add(BlendFactor::Destination, BlendFactor::Zero);
/// ```
///
pub use rastrum_core::BlendFactor;

/// The operator of a [`BlendEquation`].
///
/// ```
/// let mut brightest = rastrum::Blend::OVER;
/// brightest.color.operation = rastrum::BlendOperation::Max;
/// ```
///
pub use rastrum_core::BlendOperation;

/// A depth or stencil test.
///
/// ```
/// let mut on_top_of_all = rastrum::DrawState::OPAQUE;
/// on_top_of_all.depth_compare = rastrum::Compare::Always;
/// ```
///
pub use rastrum_core::Compare;

/// A mask that draws write and test.
///
/// ```
/// use rastrum::{Compare, DrawState, Stencil, StencilOperation};
///
/// let mut marks = DrawState::OPAQUE;
/// marks.color_write = [false; 4];
/// marks.stencil = Some(Stencil::new(Compare::Always, 1, StencilOperation::Replace));
/// ```
///
pub use rastrum_core::Stencil;

/// The stencil's rule for front faces, or for back faces.
///
/// ```
/// use rastrum::{Compare, Stencil, StencilOperation};
///
/// let mut shadow_volume = Stencil::new(Compare::Always, 0, StencilOperation::Keep);
/// shadow_volume.back.depth_fail = StencilOperation::IncrementWrap;
/// shadow_volume.front.depth_fail = StencilOperation::DecrementWrap;
/// ```
///
pub use rastrum_core::StencilFace;

/// A change to the stencil.
///
/// ```
/// use rastrum::{Compare, Stencil, StencilOperation};
///
/// let even_odd = Stencil::new(Compare::Always, 0, StencilOperation::Invert);
/// ```
///
pub use rastrum_core::StencilOperation;
