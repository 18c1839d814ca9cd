//! What happened at one sample of a frame, fragment by fragment.

/// What became of a fragment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Its triangle was culled for the way it faces.
    Culled,
    /// Its alpha mask cut it out.
    Masked,
    /// It failed the stencil test.
    FailedStencil,
    /// It failed the depth test.
    FailedDepth,
    /// It replaced the sample's colour, as far as its state writes colour.
    Written,
    /// It was blended with the sample's colour.
    Blended,
}

/// A triangle, line or point that covers a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fragment {
    /// Its id.
    pub id: u32,
    /// Its depth as the depth test compares it.
    pub raw_depth: f32,
    /// What became of it.
    pub fate: Fate,
    /// Its own colour: linear, with straight alpha.
    pub color: [f32; 4],
    /// The sample's colour after it: linear and premultiplied.
    pub result: [f32; 4],
}

/// For each sample of a pixel, its fragments in the order in which they take effect.
pub type PixelHistory = Vec<Vec<Fragment>>;
