//! Runs a job, and keeps what it drew to be read.

use std::ops::Range;

use rastrum_core::{Error, FrameStats, Image, Output, Result, Sampler, Size};
use rastrum_gpu::{Device, Role};
use rastrum_kernels::Span;
use rastrum_kernels::layouts::Tally;
use rastrum_lighting::{Change, SharedLight};

use super::encode::{Encoder, Encoding, check_length};
use super::job::{Drawing, Job};
use super::lens::Lens;
use crate::frame::{Cost, Ending, FrameState};
use crate::passes::Images;

/// A device's frame, and the finished images of the last job.
pub(crate) struct Chain {
    pub state: FrameState,
    light: SharedLight,
    resolved: Images,
    lens: Option<Lens>,
    /// The last job's views, size and outputs, if it is whole.
    last: Option<(usize, Size, Vec<Output>)>,
}

impl Chain {
    pub fn new(state: FrameState) -> Self {
        Self {
            state,
            light: SharedLight::default(),
            resolved: Images::default(),
            lens: None,
            last: None,
        }
    }

    pub fn device(&self) -> &dyn Device {
        &*self.state.heap.device
    }

    /// Those of a pixel.
    fn words(&self, output: Output, encoding: Encoding) -> usize {
        encoding.words_in_scene(output, self.state.scene.list.is_wide())
    }

    /// Makes the last job unreadable.
    pub fn forget_job(&mut self) {
        self.last = None;
    }

    /// Does that and drops the shadows, as it must when the scene's surfaces change.
    pub fn forget(&mut self, change: Change) {
        self.forget_job();
        self.state.shading.shared = None;
        self.light.forget_scene(change);
    }

    /// Forgets the last job, and lets go of its finished images and all light.
    pub fn release(&mut self) {
        (self.resolved, self.lens, self.light, self.last) = Default::default();
        self.state.shading.shared = None;
    }

    pub fn draw(&mut self, job: Job) -> Result<(FrameStats, Tally)> {
        let Job { cameras, settings, .. } = job;
        self.last = None;
        settings.validate()?;
        let pixels = cameras.len().saturating_mul(settings.size.pixel_count());
        for (&output, target) in settings.outputs.iter().zip(job.targets) {
            target.check(output, self.words(output, job.encoding), pixels)?;
        }
        let cost = match self.draw_finishing_in(Role::Transit, job) {
            // The finished images or the light may have taken the room that the frame needs.
            Err(Error::Memory { .. })
                if job.lens.is_some() || settings.ssaa > 1 || SharedLight::is_needed(settings) =>
            {
                self.release();
                self.draw_finishing_in(Role::Host, job)
            }
            drawn => drawn,
        }?;
        self.last = Some((cameras.len(), settings.size, settings.outputs.clone()));
        Ok((self.end_frame(&cost), cost.tally))
    }

    fn draw_finishing_in(&mut self, role: Role, job: Job) -> Result<Cost> {
        let mut drawing = Drawing { state: &mut self.state, role, cost: Cost::default() };
        drawing.prepare_light(&mut self.light, job.settings)?;
        match job.lens {
            Some(map) => {
                let lens = self.lens.get_or_insert_with(|| Lens::new(&drawing.state.heap, role));
                drawing.distorted(job, map, lens, &mut self.resolved)?;
            }
            None => {
                self.lens = None;
                drawing.pinhole(job, &mut self.resolved, &|_, _| Ok(Ending::default()))?;
            }
        }
        Ok(drawing.cost)
    }

    fn end_frame(&self, cost: &Cost) -> FrameStats {
        let FrameState { heap, keys, winners, images, .. } = &self.state;
        let mut stats = FrameStats::default();
        (stats.ms, stats.allocations) = (cost.ms, heap.end_frame());
        let (usage, distorted) =
            (heap.usage(), self.lens.as_ref().map_or(0, |lens| lens.images.bytes()));
        let pixels =
            keys.bytes() + winners.bytes() + images.bytes() + self.resolved.bytes() + distorted;
        stats.memory_bytes = usage.device;
        stats.scene_bytes = usage.scene;
        stats.texture_unit_bytes = usage.arrays;
        stats.scratch_bytes = usage.device - usage.scene - pixels;
        stats.pinned_bytes = usage.host;
        stats.view_batches = cost.most_batches as u32;
        stats.forced_sampler = cost.forced_sampler.then_some(Sampler::Exact);
        stats.idle_stage = cost.idle_stage;
        stats
    }

    /// The last job's size. Fails unless it has `output` of `views`.
    pub(super) fn size_of(&self, output: Output, views: &Range<usize>) -> Result<Size> {
        Err(Error::Invalid(match &self.last {
            None => "no frame has been drawn".into(),
            Some((count, ..)) if views.end > *count => {
                format!("there is no view {}: the frame has {count}", views.end - 1)
            }
            Some((.., outputs)) if !outputs.contains(&output) => {
                format!("the frame was drawn without the {output} output")
            }
            Some((_, size, _)) => return Ok(*size),
        }))
    }

    /// The last job's image of `output`, if it was drawn through a lens.
    pub(super) fn distorted(&self, output: Output) -> Option<Span<u32>> {
        self.lens.as_ref()?.images.get(output)
    }

    /// An encoder for some of the last job's views, among them `view`, and which those are.
    pub(super) fn encoder(
        &mut self,
        output: Output,
        view: usize,
        encoding: Encoding,
    ) -> Result<(Encoder, Range<usize>)> {
        let finished = self.lens.as_ref().map_or(&self.resolved, |lens| &lens.images);
        if let Some(image) = finished.get(output) {
            return Ok((Encoder::of_image(image, output, encoding), 0..usize::MAX));
        }
        self.state.hold(view)?;
        let batch = self.state.batch();
        Ok((Encoder::of_batch(&batch, output, encoding), batch.cameras))
    }

    /// Fills `words` with `output` of `views` of the last job.
    pub fn read_into(
        &mut self,
        output: Output,
        mut views: Range<usize>,
        encoding: Encoding,
        mut words: &mut [u32],
    ) -> Result<()> {
        let view_words = self.size_of(output, &views)?.pixel_count() * self.words(output, encoding);
        check_length(output, words.len(), views.len() * view_words)?;
        while !views.is_empty() {
            let (encoder, held) = self.encoder(output, views.start, encoding)?;
            let end = held.end.min(views.end);
            let (piece, rest) = words.split_at_mut((end - views.start) * view_words);
            encoder.download(self.device(), (views.start - held.start) * view_words, piece)?;
            (views.start, words) = (end, rest);
        }
        Ok(())
    }

    pub fn read(&mut self, output: Output, view: usize) -> Result<Image> {
        let views = view.min(usize::MAX - 1)..view.saturating_add(1);
        let size = self.size_of(output, &views)?;
        let mut words = vec![0; size.pixel_count() * self.words(output, Encoding::Premultiplied)];
        self.read_into(output, views, Encoding::Premultiplied, &mut words)?;
        Image::from_words(size, output, words)
    }
}
