//! The depth buffer, which also holds ids.

use bytemuck::Zeroable;
use pulp::Simd;

use crate::tiles::{BLOCKS, LaneMask, Lanes};

/// The nearest surface of each pixel of a block. Both fields are 0 where there is none.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
pub struct DepthBlock {
    pub depth: Lanes<f32>,
    pub id: Lanes<u32>,
}

impl DepthBlock {
    /// Keeps the fragments that are strictly nearer, and unless triangles come `IN_ORDER`, those
    /// that tie with a later one. Left to itself, the compiler would branch on each lane.
    #[inline(always)]
    pub fn keep_nearer<const IN_ORDER: bool, S: Simd>(
        &mut self,
        simd: S,
        depths: &Lanes<f32>,
        id: u32,
    ) {
        let (stored_depths, id) = (S::as_mut_simd_f32s(&mut self.depth).0, simd.splat_u32s(id));
        let stored = stored_depths.iter_mut().zip(S::as_mut_simd_u32s(&mut self.id).0);
        for ((stored_depth, stored_id), &depth) in stored.zip(S::as_simd_f32s(depths).0) {
            let mut nearer = simd.greater_than_f32s(depth, *stored_depth);
            if !IN_ORDER {
                let ties = simd.equal_f32s(depth, *stored_depth);
                nearer =
                    simd.or_m32s(nearer, simd.and_m32s(ties, simd.less_than_u32s(id, *stored_id)));
            }
            *stored_depth = simd.select_f32s(nearer, depth, *stored_depth);
            *stored_id = simd.select_u32s(nearer, id, *stored_id);
        }
    }

    /// The lanes that `keep_nearer` would write.
    #[inline(always)]
    pub fn nearer_lanes<const IN_ORDER: bool>(&self, depths: &Lanes<f32>, id: u32) -> LaneMask {
        let wins_tie = |lane: usize| (depths[lane] == self.depth[lane]) & (id < self.id[lane]);
        let nearer = LaneMask::greater(depths, &self.depth);
        if IN_ORDER { nearer } else { nearer | LaneMask::such_that(wins_tie) }
    }
}

/// The nearest surface at one sample of each pixel of a tile.
pub type DepthTile = [DepthBlock; BLOCKS];
