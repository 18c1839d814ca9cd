//! The `tiled` pipeline of Laine and Karras for opaque draws: tile lists, then each tile's keys.

use std::sync::Arc;

use rastrum_core::{Result, Settings};
use rastrum_gpu::Heap;
use rastrum_kernels::{TILED_FINE, TILED_FINE_FULL};

use super::pass::{Pass, PassSpec, Recording};
use super::tile_lists::{Split, TileLists};
use crate::geometry::DeviceScene;

pub(crate) struct TiledPass(TileLists);

impl TiledPass {
    pub fn new(
        heap: &Arc<Heap>,
        scene: &DeviceScene,
        spec: PassSpec,
        settings: &Settings,
    ) -> Result<Self> {
        TileLists::new(heap, scene, spec, settings, 1, Split::ByTriangles).map(Self)
    }
}

impl Pass for TiledPass {
    fn record(&mut self, recording: &mut Recording) -> Result<()> {
        self.0.record(recording, |recording, lists| {
            let is_full = recording.is_full() || lists.params.conservative != 0;
            let fine = if is_full { TILED_FINE_FULL } else { TILED_FINE };
            recording.launch(fine, lists.blocks, &lists.params);
        })
    }

    fn fitted(&mut self) -> Result<bool> {
        self.0.fitted()
    }
}
