//! A triangle's fragments in one tile, with all their samples and after the alpha mask.

use crate::raster::{Coverage, Triangle};
use crate::shade::{Quantity, SceneView, ShadingQueue};
use crate::tiles::{LaneMask, Lanes, Origin};

/// Works through a tile's triangles one at a time.
pub struct Fragments<'a> {
    mask_tests: ShadingQueue<'a>,
    source: SceneView<'a>,
    origin: Origin,
    triangle: Option<Triangle>,
    coverages: Vec<Coverage>,
    /// For each sample, the depths in the block last covered: 0 or less where there is none.
    pub depths: Vec<Lanes<f32>>,
}

impl<'a> Fragments<'a> {
    pub fn new(source: SceneView<'a>, origin: Origin) -> Self {
        let mask_tests = ShadingQueue::new(source);
        Self {
            mask_tests,
            source,
            origin,
            triangle: None,
            coverages: Vec::new(),
            depths: Vec::new(),
        }
    }

    /// Moves on to `triangle`.
    #[inline(always)]
    pub fn start(&mut self, triangle: &Triangle) {
        let view = self.source.view;
        self.triangle = Some(*triangle);
        self.coverages.clear();
        for &sample in &view.samples {
            self.coverages.push(Coverage::new(triangle, self.origin, sample, view.conservative));
        }
    }

    /// Finds the triangle's `depths` in `block`, and returns the lanes that have a fragment.
    /// `wanted` picks, for a sample and its depths, the lanes whose fragment would matter.
    #[inline(always)]
    pub fn cover(
        &mut self,
        block: usize,
        wanted: impl Fn(usize, &Lanes<f32>) -> LaneMask,
    ) -> LaneMask {
        let Some(triangle) = &self.triangle else { return LaneMask::NONE };
        let mut lanes = LaneMask::NONE;
        self.depths.clear();
        for (sample, coverage) in self.coverages.iter().enumerate() {
            let depths = coverage.depths(block);
            lanes = lanes | wanted(sample, &depths);
            self.depths.push(depths);
        }
        // Also leaves out the pixels of a tile that are beyond the image.
        lanes = lanes & self.origin.lanes_within(block, triangle.pixels);
        if self.source.is_masked(triangle.draw) {
            self.mask_tests.push(block, lanes, &[triangle.id; _]);
            for fragment in self.mask_tests.shade(self.origin, Quantity::Mask) {
                if fragment.value[0] == 0.0 {
                    lanes.remove(fragment.lane);
                }
            }
        }
        lanes
    }
}

/// For [`Fragments::cover`]: every fragment matters.
#[inline(always)]
pub fn all(_sample: usize, depths: &Lanes<f32>) -> LaneMask {
    LaneMask::greater(depths, &[0.0; _])
}
