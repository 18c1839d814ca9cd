//! The `coverage` and `overdraw` outputs.

use std::sync::Arc;

use rastrum_core::{Output, Result, Settings};
use rastrum_gpu::Heap;
use rastrum_kernels::TILED_COUNT;
use rastrum_kernels::layouts::{CountParams, SamplePattern};

use super::pass::{Pass, PassSpec, Recording};
use super::spans;
use super::states::sample_pattern;
use super::tile_lists::{Lists, Split, TileLists};
use crate::geometry::DeviceScene;

/// Writes both outputs for every camera.
pub(crate) struct CountPass {
    /// Those of each span.
    lists: Vec<(u32, TileLists)>,
    pattern: SamplePattern,
}

impl CountPass {
    /// The views of `spec` are the cameras at pixel centres, and need no keys.
    pub fn new(
        heap: &Arc<Heap>,
        scene: &DeviceScene,
        spec: PassSpec,
        settings: &Settings,
    ) -> Result<Self> {
        let lists_of = |(span, spec)| {
            Ok((
                span,
                TileLists::new(heap, scene, spec, settings, settings.msaa, Split::ByTriangles)?,
            ))
        };
        let lists =
            spans::cut(&scene.list, spec).into_iter().map(lists_of).collect::<Result<_>>()?;
        Ok(Self { lists, pattern: sample_pattern(settings.msaa) })
    }
}

impl Pass for CountPass {
    fn record(&mut self, recording: &mut Recording) -> Result<()> {
        let count = |recording: &mut Recording, lists: Lists| {
            let params = CountParams {
                lists: lists.params,
                pattern: self.pattern,
                coverage: recording.images.span(Output::Coverage),
                overdraw: recording.images.span(Output::Overdraw),
            };
            recording.launch(TILED_COUNT, lists.blocks, &params);
        };
        self.lists.iter_mut().try_for_each(|(span, lists)| {
            spans::within(recording, *span, |recording| lists.record(recording, count))
        })
    }

    fn fitted(&mut self) -> Result<bool> {
        self.lists.iter_mut().try_fold(true, |all, (_, lists)| Ok(lists.fitted()? && all))
    }
}
