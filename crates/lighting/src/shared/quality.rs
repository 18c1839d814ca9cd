//! What each step of quality buys. `docs/reference/lighting.md` tells users the same.

/// From 1 to 16.
#[derive(Clone, Copy, PartialEq)]
pub struct Quality(pub u32);

impl Quality {
    /// The directions from which the environment casts shadows.
    pub fn patches(self) -> usize {
        24 * self.0 as usize
    }

    /// Those of a light that has a size.
    pub fn soft_directions(self) -> u32 {
        8 * self.0
    }

    /// The side of a map that is one of many, whose steps the others hide.
    pub fn soft_side(self) -> u32 {
        (128 * self.0).min(512)
    }

    /// That of a directional light's only map. A cube's faces have half of it.
    pub fn sharp_side(self) -> u32 {
        (512 * self.0).min(4096)
    }

    /// The cells of a grid of surfels.
    pub fn cells(self) -> f64 {
        f64::from(self.0.pow(2).min(64) << 16)
    }

    /// The rays of all surfels together, over all bounces.
    pub fn surfel_rays(self) -> usize {
        (self.0.pow(2).min(3 * self.0) as usize) << 20
    }

    /// The most rays in a fragment's glossy lobe.
    pub fn glossy_rays(self) -> u32 {
        4 * self.0
    }
}
