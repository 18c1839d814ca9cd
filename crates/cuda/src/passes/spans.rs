//! Wide scenes, whose ids take more than 32 bits. Their draws are cut into spans, each with ids that
//! start at 1 and with passes of its own, so that no pipeline knows of them. `settle.cu` joins the
//! spans' keys.

use std::ops::Range;

use bytemuck::Zeroable;
use rastrum_core::{DrawList, Result};
use rastrum_gpu::Buffer;
use rastrum_kernels::layouts::*;
use rastrum_kernels::{SETTLE, Span};

use super::pass::{Pass, PassSpec, Recording};

/// Each span has its own queues. With more spans than this, they get smaller ones, down to a limit.
const ROOMY_SPANS: u32 = 16;
const MOST_SHRINKING: u32 = 8;

/// Cuts `spec` wherever its draws pass to another span, and gives each piece with its span. There
/// is at least one, and only the first may clear.
pub(super) fn cut(list: &DrawList, mut spec: PassSpec) -> Vec<(u32, PassSpec)> {
    if !list.is_wide() || spec.draws.is_empty() {
        return vec![(0, spec)];
    }
    let shrinking = (list.spans.len() as u32).div_ceil(ROOMY_SPANS).min(MOST_SHRINKING);
    spec.capacities.part_items = spec.capacities.part_items.div_ceil(shrinking);
    let (all, span_of) = (std::mem::take(&mut spec.draws), |at: u32| list.draws[at as usize].span);
    let piece = |(index, draws): (usize, &[u32])| {
        let clears = spec.clears && index == 0;
        (span_of(draws[0]), PassSpec { draws: draws.into(), clears, ..spec.clone() })
    };
    all.chunk_by(|&one, &next| span_of(one) == span_of(next)).enumerate().map(piece).collect()
}

/// Has the launches that `record` adds take ids as those of `span`.
pub(super) fn within(
    recording: &mut Recording,
    span: u32,
    record: impl FnOnce(&mut Recording) -> Result<()>,
) -> Result<()> {
    let (list, outside) = (&recording.scene.list, (recording.frame, recording.uniforms.surfaces));
    if !list.is_wide() {
        return record(recording);
    }
    for surfaces in [&mut recording.frame.surfaces, &mut recording.uniforms.surfaces] {
        let chunks = surfaces.chunk_draws.count() / list.spans.len();
        surfaces.chunk_draws = surfaces.chunk_draws.slice(span as usize * chunks, chunks);
        surfaces.winners = Span::new(0, 0);
    }
    let recorded = record(recording);
    (recording.frame, recording.uniforms.surfaces) = outside;
    recorded
}

/// Gives the triangles that `params` is about to shade ids that hold across spans, and has it use
/// those. They are not in draw order, which the lists keep.
pub(super) fn join_triangles(
    recording: &mut Recording,
    params: &mut OrderedParams,
    winners: &mut Buffer<Winner>,
) -> Result<()> {
    let triangles = params.lists.triangles;
    winners.resize(triangles.count())?;
    let (winners, step) = (winners.span(), SETTLE_TRIANGLES);
    (params.uniforms.surfaces.winners, params.lists.frame.surfaces.winners) = (winners, winners);
    settle(recording, &SettleParams { winners, triangles, step, ..Zeroable::zeroed() });
    Ok(())
}

fn settle(recording: &mut Recording, params: &SettleParams) {
    recording.launch(SETTLE, (params.winners.count() as u32).div_ceil(ARRAY_THREADS), params);
}

/// Leaves the nearest surfaces of some draws of a wide scene in the keys.
pub(super) struct SpannedPass {
    views: Range<u32>,
    /// In order of id.
    spans: Vec<(u32, Vec<Box<dyn Pass>>)>,
}

impl SpannedPass {
    /// `spec` must clear, and have its draws in order of id. `passes_of` gives those of one span.
    pub fn new(
        list: &DrawList,
        spec: PassSpec,
        passes_of: impl Fn(PassSpec) -> Result<Vec<Box<dyn Pass>>>,
    ) -> Result<Self> {
        let views = spec.views.clone();
        let spans = cut(list, spec).into_iter().map(|(span, spec)| Ok((span, passes_of(spec)?)));
        Ok(Self { views, spans: spans.collect::<Result<_>>()? })
    }
}

impl Pass for SpannedPass {
    fn record(&mut self, recording: &mut Recording) -> Result<()> {
        let (frame, pixels) = (recording.frame, recording.settings.size.pixel_count());
        let (first, count) = (self.views.start as usize * pixels, self.views.len() * pixels);
        let shared = SettleParams {
            winners: frame.surfaces.winners.slice(first, count),
            views: frame.views.slice(self.views.start as usize, self.views.len()),
            keys: frame.keys.slice(first, count),
            first_id: first as u32 + 1,
            ..Zeroable::zeroed()
        };
        for (span, passes) in &mut self.spans {
            within(recording, *span, |recording| {
                passes.iter_mut().try_for_each(|pass| pass.record(recording))
            })?;
            let span = &recording.scene.list.spans[*span as usize];
            let params = SettleParams {
                draws: frame.draws.slice(span.draws.start, span.draws.len()),
                ids_before: span.ids_before,
                first_draw: span.draws.start as u32,
                step: SETTLE_SPAN,
                ..shared
            };
            settle(recording, &params);
        }
        settle(recording, &SettleParams { step: SETTLE_KEYS, ..shared });
        Ok(())
    }

    fn fitted(&mut self) -> Result<bool> {
        let mut passes = self.spans.iter_mut().flat_map(|(_, passes)| passes);
        passes.try_fold(true, |all, pass| Ok(pass.fitted()? && all))
    }
}
