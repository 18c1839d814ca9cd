//! How a draw's fragments meet what is already in the image. See `docs/reference/ordered-output.md`.

/// The blending, depth and stencil state of a draw. Start from a constant and set what differs.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DrawState {
    /// How colour is combined. With `None`, the fragment's premultiplied colour replaces the image's.
    pub blend: Option<Blend>,
    /// Whether red, green, blue and alpha are written.
    pub color_write: [bool; 4],
    /// Compares the fragment's distance with the image's, so `Less` passes what is nearer.
    pub depth_compare: Compare,
    /// Whether a fragment that passes writes its depth.
    pub depth_write: bool,
    /// The stencil test, if there is one.
    pub stencil: Option<Stencil>,
}

impl DrawState {
    /// What opaque and masked materials get: the nearest surface replaces the others.
    pub const OPAQUE: Self = Self {
        blend: None,
        color_write: [true; 4],
        depth_compare: Compare::Less,
        depth_write: true,
        stencil: None,
    };

    /// What blended materials get: [`Blend::OVER`], with a depth test but no depth writes.
    pub const BLENDED: Self = Self { blend: Some(Blend::OVER), depth_write: false, ..Self::OPAQUE };
}

impl Default for DrawState {
    fn default() -> Self {
        Self::OPAQUE
    }
}

/// When a test passes.
// For the kernels, a variant's value has bit 0 for less, bit 1 for equal and bit 2 for greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    /// Never.
    Never,
    /// If the fragment's value is less than the image's.
    Less,
    /// If they are equal.
    Equal,
    /// If the fragment's is not greater.
    LessOrEqual,
    /// If the fragment's is greater.
    Greater,
    /// If they differ.
    NotEqual,
    /// If the fragment's is not less.
    GreaterOrEqual,
    /// Always.
    Always,
}

/// Combines the *source*, a fragment's colour with straight alpha, with the *destination*, the
/// image's premultiplied colour. Nothing is clamped.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Blend {
    /// For red, green and blue.
    pub color: BlendEquation,
    /// For alpha.
    pub alpha: BlendEquation,
    /// The RGBA of [`BlendFactor::Constant`].
    pub constant: [f32; 4],
}

impl Blend {
    /// The source covers its alpha's share of the destination.
    pub const OVER: Self = Self::new(
        BlendEquation::add(BlendFactor::SourceAlpha, BlendFactor::OneMinusSourceAlpha),
        BlendEquation::add(BlendFactor::One, BlendFactor::OneMinusSourceAlpha),
    );

    /// These equations, with a constant of 0.
    pub const fn new(color: BlendEquation, alpha: BlendEquation) -> Self {
        Self { color, alpha, constant: [0.0; 4] }
    }
}

/// An operation on the source and the destination, each times a factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlendEquation {
    /// Multiplies the source.
    pub source: BlendFactor,
    /// Multiplies the destination.
    pub destination: BlendFactor,
    /// Combines the products.
    pub operation: BlendOperation,
}

impl BlendEquation {
    /// The sum of the two products.
    pub const fn add(source: BlendFactor, destination: BlendFactor) -> Self {
        Self { source, destination, operation: BlendOperation::Add }
    }
}

/// What a channel is multiplied by.
// For the kernels, each odd value up to 11 is one minus the value before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BlendFactor {
    /// 0.
    Zero,
    /// 1.
    One,
    /// The same channel of the source.
    Source,
    /// One minus that.
    OneMinusSource,
    /// The source's alpha.
    SourceAlpha,
    /// One minus that.
    OneMinusSourceAlpha,
    /// The same channel of the destination.
    Destination,
    /// One minus that.
    OneMinusDestination,
    /// The destination's alpha.
    DestinationAlpha,
    /// One minus that.
    OneMinusDestinationAlpha,
    /// The same channel of [`Blend::constant`].
    Constant,
    /// One minus that.
    OneMinusConstant,
    /// The lesser of the source's alpha and one minus the destination's. For alpha itself, 1.
    SourceAlphaSaturated,
}

/// How the two sides of a [`BlendEquation`] are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BlendOperation {
    /// Source plus destination.
    Add,
    /// Source minus destination.
    Subtract,
    /// Destination minus source.
    ReverseSubtract,
    /// The lesser, without factors.
    Min,
    /// The greater, without factors.
    Max,
}

/// A test and an update of each sample's 8-bit stencil value, which starts a frame at 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Stencil {
    /// The fragment's value.
    pub reference: u8,
    /// The bits that are compared.
    pub read_mask: u8,
    /// The bits that are updated.
    pub write_mask: u8,
    /// For front faces, lines and points.
    pub front: StencilFace,
    /// For back faces.
    pub back: StencilFace,
}

impl Stencil {
    /// Passes where `reference` compares so with the stored value, and applies `pass` where the
    /// depth test passes too. Both faces are alike and all bits take part.
    pub const fn new(compare: Compare, reference: u8, pass: StencilOperation) -> Self {
        let keep = StencilOperation::Keep;
        let face = StencilFace { compare, fail: keep, depth_fail: keep, pass };
        Self { reference, read_mask: u8::MAX, write_mask: u8::MAX, front: face, back: face }
    }
}

/// The stencil test of triangles that face one way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StencilFace {
    /// Compares the reference with the stored value.
    pub compare: Compare,
    /// Applied where that fails.
    pub fail: StencilOperation,
    /// Applied where it passes and the depth test fails.
    pub depth_fail: StencilOperation,
    /// Applied where both pass.
    pub pass: StencilOperation,
}

/// What becomes of a stored stencil value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StencilOperation {
    /// It stays.
    Keep,
    /// It becomes 0.
    Zero,
    /// It becomes the reference.
    Replace,
    /// Its bits are flipped.
    Invert,
    /// It gains 1, up to 255.
    IncrementClamp,
    /// It loses 1, down to 0.
    DecrementClamp,
    /// It gains 1, and 255 becomes 0.
    IncrementWrap,
    /// It loses 1, and 0 becomes 255.
    DecrementWrap,
}
