//! Colour that depends on order. See `docs/reference/ordered-output.md`.
//!
//! The draws fall into three runs, any of which may be empty. The opaque ones that lead go through
//! the opaque pipeline and are shaded afterwards. The others are blended in the tiles' fine stage,
//! in draw order, except for those at the end that exact transparency sorts. Samples pass from one
//! run to the next through device memory, and otherwise stay on the chip.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use rastrum_core::{
    DrawState, Error, Ordering, Output, Result, Sampler, Settings, Stage, WriteOrder,
};
use rastrum_gpu::{Buffer, Heap};
use rastrum_kernels::layouts::*;
use rastrum_kernels::*;

use super::layer_slots::SlotPool;
use super::opaque::opaque_passes;
use super::pass::{Pass, PassSpec, Recording};
use super::shade::ShadePass;
use super::spans;
use super::states::{flat_color, output_state, sample_pattern};
use super::tile_lists::{Lists, MAX_CHUNKS, Split, TileLists};
use super::write_order::order_code;
use crate::geometry::DeviceScene;

/// Whether colour takes this pass. The opaque pipelines are conservative only at pixel centres.
pub(crate) fn is_needed(scene: &DeviceScene, settings: &Settings) -> bool {
    let wants_color = settings.outputs.iter().any(|output| output.is_color());
    scene.list.is_ordered(settings) || (wants_color && settings.conservative && settings.msaa > 1)
}

/// The fine stage of a run.
#[derive(Clone, Copy, PartialEq)]
enum Fine {
    Ordered,
    /// `Ordered` with only plain blending, which has a faster kernel for the built-in shader.
    Blended,
    Flat,
    Sorted,
}

/// Writes one colour output for every camera.
pub(crate) struct OrderedPass {
    output: Output,
    settings: Settings,
    write_order: u32,
    /// By camera, and then by sample. Their keys hold the samples' depth between runs.
    sample_views: Range<u32>,
    opaque: Vec<Box<dyn Pass>>,
    /// Each with the span of its ids. The sorted run may have several, and then has `winners`.
    runs: Vec<(Fine, TileLists, u32)>,
    slots: SlotPool,
    states: Buffer<OutputState>,
    /// The samples' colours between runs, unless they need none or the image will do.
    sample_colors: Buffer<Float4>,
    winners: Buffer<Winner>,
}

impl OrderedPass {
    /// The views of `spec` are the cameras at pixel centres, and need no keys.
    pub fn new(
        heap: &Arc<Heap>,
        scene: &DeviceScene,
        spec: PassSpec,
        settings: &Settings,
        (output, sample_views): (Output, Range<u32>),
    ) -> Result<Self> {
        let list = &scene.list;
        let [leading, ordered, sorted] = three_runs(scene, &spec.draws, settings);
        let states: Vec<_> = (list.draws.iter())
            .map(|draw| {
                let color = flat_color(scene, draw, settings, output);
                output_state(draw, list.state(draw, settings), color)
            })
            .collect();
        let mut pass = Self {
            output,
            settings: settings.clone(),
            write_order: order_code(heap, settings.write_order)?,
            sample_views: sample_views.clone(),
            opaque: Vec::new(),
            runs: Vec::new(),
            slots: SlotPool::new(heap, &spec),
            states: Buffer::from_slice(heap, &states)?,
            sample_colors: Buffer::empty(heap),
            winners: Buffer::empty(heap),
        };
        let lists = |segment_chunks, spec| {
            let split = Split::ByRows { segment_chunks };
            TileLists::new(heap, scene, spec, settings, settings.msaa, split)
        };
        if !leading.is_empty() {
            let (views, samples) = (sample_views, settings.msaa);
            let spec = PassSpec { draws: leading, views, samples, ..spec.clone() };
            pass.opaque = opaque_passes(heap, scene, spec, settings)?;
        }
        if !ordered.is_empty() || sorted.is_empty() {
            let fine = fine_in_order(scene, &ordered, settings, output);
            for (span, run) in spans::cut(list, PassSpec { draws: ordered, ..spec.clone() }) {
                pass.runs.push((fine, lists(run.capacities.part_items, run)?, span));
            }
        }
        if !sorted.is_empty() {
            let elements = sorted.iter().map(|&draw| list.draws[draw as usize].element_count);
            let chunks = elements.map(|count| u64::from(count.div_ceil(CHUNK_TRIANGLES))).sum();
            let what = "the number of runs of 128 triangles under exact transparency";
            Error::check_limit(what, chunks, MAX_CHUNKS.into())?;
            pass.runs.push((
                Fine::Sorted,
                lists(MAX_CHUNKS, PassSpec { draws: sorted, ..spec })?,
                0,
            ));
        }
        let has_segments = pass.runs[0].1.has_segments();
        if settings.msaa > 1 && (!pass.opaque.is_empty() || pass.runs.len() > 1 || has_segments) {
            pass.sample_colors.resize(pass.sample_views.len() * settings.size.pixel_count())?;
        }
        Ok(pass)
    }
}

/// The leading opaque draws, those after them that are drawn in order, and those that are sorted.
/// `wanted` are the draws to take, in order of id.
fn three_runs(scene: &DeviceScene, wanted: &[u32], settings: &Settings) -> [Vec<u32>; 3] {
    let list = &scene.list;
    let ordering = |&index: &u32| list.ordering(&list.draws[index as usize], settings);
    let mut draws = list.order(settings);
    draws.retain(|draw| wanted.binary_search(draw).is_ok());
    let sorted = draws.split_off(draws.partition_point(|draw| ordering(draw) != Ordering::Sorted));
    let may_lead = !(settings.conservative && settings.msaa > 1);
    let leading = draws.iter().take_while(|draw| may_lead && ordering(draw) == Ordering::Opaque);
    let ordered = draws.split_off(leading.count());
    [draws, ordered, sorted]
}

/// The simplest stage that can take `draws` in draw order.
fn fine_in_order(scene: &DeviceScene, draws: &[u32], settings: &Settings, output: Output) -> Fine {
    let mut draws = draws.iter().map(|&index| &scene.list.draws[index as usize]);
    let is_plain = (settings.msaa, settings.conservative) == (1, false)
        && settings.write_order == WriteOrder::Owner
        && draws.clone().all(|draw| *scene.list.state(draw, settings) == DrawState::BLENDED);
    let is_built_in =
        settings.shader.is_none() && !settings.experiment.stages.contains_key(&Stage::Ordered);
    if is_plain && draws.all(|draw| flat_color(scene, draw, settings, output).is_some()) {
        Fine::Flat
    } else if is_plain && is_built_in {
        Fine::Blended
    } else {
        Fine::Ordered
    }
}

impl Pass for OrderedPass {
    fn record(&mut self, recording: &mut Recording) -> Result<()> {
        let (settings, views) = (&self.settings, &self.sample_views);
        let (image, pixels) = (recording.images.span(self.output), settings.size.pixel_count());
        let colors = if settings.msaa == 1 { image } else { self.sample_colors.span() };
        let keys = recording.frame.keys.slice(views.start as usize * pixels, views.len() * pixels);
        let mut start = START_EMPTY;
        if !self.opaque.is_empty() {
            self.opaque.iter_mut().try_for_each(|pass| pass.record(recording))?;
            ShadePass::new(self.output, views.clone(), settings).record_samples(recording, colors);
            start = START_OPAQUE;
        }
        let (has_units, is_full) = (settings.sampler == Sampler::Hardware, recording.is_full());
        let is_rich = recording.is_rich(self.output);
        let has_planes = recording.shades_from_planes(self.output);
        let last_run = self.runs.len() - 1;
        for (index, (fine, lists, span)) in self.runs.iter_mut().enumerate() {
            let kernel = match fine {
                Fine::Flat => TILED_FLAT,
                Fine::Sorted if is_rich => TILED_SORTED_RICH,
                Fine::Sorted => TILED_SORTED,
                Fine::Ordered | Fine::Blended if is_rich => TILED_ORDERED_RICH,
                Fine::Blended if has_planes && is_full => TILED_BLENDED_PLANES_FULL,
                Fine::Blended if has_planes => TILED_BLENDED_PLANES,
                Fine::Blended if has_units => TILED_BLENDED,
                Fine::Ordered if has_planes => TILED_ORDERED_PLANES,
                Fine::Ordered if has_units && !is_full => TILED_ORDERED,
                Fine::Ordered | Fine::Blended => TILED_ORDERED_FULL,
            };
            let is_sorted = *fine == Fine::Sorted;
            let slots = if is_sorted { self.slots.prepare(kernel)? } else { Zeroable::zeroed() };
            let mut joined = Ok(());
            let add_fine = |recording: &mut Recording, lists: Lists| {
                let start = if lists.is_first { start } else { START_ORDERED };
                let resolves = u32::from(lists.is_last && index == last_run);
                let mut params = OrderedParams {
                    uniforms: recording.uniforms_for(self.output),
                    background: Float4(recording.settings.background),
                    lists: lists.params,
                    pattern: sample_pattern(settings.msaa),
                    states: self.states.span(),
                    store: SampleStore { keys, colors, start, resolves },
                    image,
                    slots,
                    write_order: self.write_order,
                    padding: 0,
                };
                if is_sorted && recording.scene.list.is_wide() && joined.is_ok() {
                    joined = spans::join_triangles(recording, &mut params, &mut self.winners);
                }
                recording.launch(kernel, lists.blocks, &params);
            };
            spans::within(recording, *span, |recording| lists.record(recording, add_fine))?;
            joined?;
            start = START_ORDERED;
        }
        Ok(())
    }

    fn fitted(&mut self) -> Result<bool> {
        let mut fitted = true;
        for pass in &mut self.opaque {
            fitted &= pass.fitted()?;
        }
        for (_, lists, _) in &mut self.runs {
            fitted &= lists.fitted()?;
            fitted &= self.slots.fitted(lists.counted());
        }
        Ok(fitted)
    }
}
