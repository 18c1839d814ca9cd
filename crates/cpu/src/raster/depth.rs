//! The depth buffer, which also holds ids.

use bytemuck::Zeroable;
use pulp::Simd;

use crate::tiles::{BLOCKS, Lanes};

/// The nearest surface of each pixel of a block. Both fields are 0 where there is none.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
pub struct DepthBlock {
    pub depth: Lanes<f32>,
    pub id: Lanes<u32>,
}

impl DepthBlock {
    /// Keeps the fragments that are strictly nearer. Left to itself, the compiler would branch on
    /// each lane.
    #[inline(always)]
    pub fn keep_nearer<S: Simd>(&mut self, simd: S, depths: &Lanes<f32>, id: u32) {
        let stored_depths = S::as_mut_simd_f32s(&mut self.depth).0;
        let stored = stored_depths.iter_mut().zip(S::as_mut_simd_u32s(&mut self.id).0);
        for ((stored_depth, stored_id), &depth) in stored.zip(S::as_simd_f32s(depths).0) {
            let nearer = simd.greater_than_f32s(depth, *stored_depth);
            *stored_depth = simd.select_f32s(nearer, depth, *stored_depth);
            *stored_id = simd.select_u32s(nearer, simd.splat_u32s(id), *stored_id);
        }
    }
}

/// The nearest surface at one sample of each pixel of a tile.
pub type DepthTile = [DepthBlock; BLOCKS];
