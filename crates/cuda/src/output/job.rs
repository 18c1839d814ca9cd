//! Draws what was asked for as one or more frames, each followed by its steps of the chain.
//!
//! Supersampled colour is a large frame that is filtered down. A distorted view is a frame for each
//! face of its lens. Those leave *finished* images, which hold all views. Any other output is
//! encoded straight from the batch that the device holds.

use std::ops::Range;
use std::sync::Arc;

use rastrum_core::lens::LensMap;
use rastrum_core::{Camera, Output, Resolve, Result, Settings, split_supersampled};
use rastrum_gpu::{Launch, Role};
use rastrum_kernels::Span;

use super::encode::{Encoder, Encoding, GpuSlice};
use super::lens::Lens;
use super::resolve;
use crate::frame::{Batch, Cost, Ending, FrameState, Picker, Request, Run};
use crate::passes::Images;

/// Supersampled views are drawn together up to this many samples, which fill any GPU.
const SUPERSAMPLED_BATCH: usize = 1 << 25;

/// What to draw, and where it goes.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub cameras: &'a [Camera],
    pub settings: &'a Settings,
    /// That of the one camera, if it distorts.
    pub lens: Option<&'a Arc<LensMap>>,
    /// One for each of the first of the settings' outputs. The others can be read later.
    pub targets: &'a [GpuSlice],
    pub encoding: Encoding,
    pub keep_tally: bool,
    pub run: Run<'a>,
    /// That of a lens's face.
    pub picker: Option<Picker<'a>>,
}

impl<'a> Job<'a> {
    /// Pinhole views that are waited for, and stay on the device.
    pub fn new(cameras: &'a [Camera], settings: &'a Settings) -> Self {
        let (encoding, run) = (Encoding::Premultiplied, Run::Wait);
        Self {
            cameras,
            settings,
            lens: None,
            targets: &[],
            encoding,
            keep_tally: false,
            run,
            picker: None,
        }
    }

    /// The launches that write `views` of each output for which `source` has an encoder.
    fn deliver(
        &self,
        views: &Range<usize>,
        source: impl Fn(Output) -> Option<Encoder>,
    ) -> Vec<Launch> {
        let launch = |(&output, target): (&Output, &GpuSlice)| {
            let words = target.span().count() / self.cameras.len();
            let target = target.span().slice(views.start * words, views.len() * words);
            Some(source(output)?.launch(0, target))
        };
        self.settings.outputs.iter().zip(self.targets).filter_map(launch).collect()
    }
}

/// The frames of one job.
pub(super) struct Drawing<'a> {
    pub state: &'a mut FrameState,
    /// That of the finished images.
    pub role: Role,
    pub cost: Cost,
}

impl Drawing<'_> {
    pub fn distorted(
        &mut self,
        job: Job,
        map: &Arc<LensMap>,
        lens: &mut Lens,
        resolved: &mut Images,
    ) -> Result<()> {
        let (camera, settings) = (&job.cameras[0], job.settings);
        lens.prepare(map)?;
        let outputs = settings.outputs.iter().copied();
        let (pixels, wide_ids) = (settings.size.pixel_count(), self.state.scene.list.is_wide());
        lens.images.prepare_with_ids((&self.state.heap, self.role), outputs, pixels, wide_ids)?;
        for (index, face) in map.faces.iter().enumerate() {
            let (cameras, face_settings) = (&[face.camera(camera)], &face.settings(settings));
            let (view, share) = ((camera, settings), (face, index == 0));
            let picker: Option<Picker> = Some(&|batch| lens.picking(view, share, batch));
            let face_job = Job { cameras, settings: face_settings, targets: &[], picker, ..job };
            self.pinhole(face_job, resolved, &|batch, resolved| {
                let finishing = Vec::from_iter(lens.gather(view, share, (batch, resolved))?);
                let is_last = index + 1 == map.faces.len();
                let source = |output| {
                    let image = lens.images.get(output).filter(|_| is_last)?;
                    Some(Encoder::of_image(image, output, job.encoding))
                };
                Ok(Ending { finishing, delivering: job.deliver(&(0..1), source) })
            })?;
        }
        Ok(())
    }

    /// `then` gives what is to follow the frame of the outputs that are not supersampled.
    pub fn pinhole(
        &mut self,
        job: Job,
        resolved: &mut Images,
        then: &dyn Fn(&Batch, &Images) -> Result<Ending>,
    ) -> Result<()> {
        let halves = (job.settings.ssaa > 1).then(|| split_supersampled(job.settings));
        let plain = halves.as_ref().map_or(job.settings, |[_, plain]| plain);
        match &halves {
            Some([large, _]) if !large.outputs.is_empty() && !job.cameras.is_empty() => {
                self.supersampled(Job { picker: None, ..job }, large, resolved)?;
                if plain.outputs.is_empty() {
                    return Ok(());
                }
            }
            _ => *resolved = Images::default(),
        }
        self.frame(job, (job.cameras, plain), &|batch| {
            let mut ending = then(batch, resolved)?;
            ending.delivering.extend(job.deliver(&batch.cameras, |output| {
                plain
                    .outputs
                    .contains(&output)
                    .then(|| Encoder::of_batch(batch, output, job.encoding))
            }));
            Ok(ending)
        })
    }

    fn supersampled(&mut self, job: Job, large: &Settings, resolved: &mut Images) -> Result<()> {
        let (count, pixels) = (job.cameras.len(), job.settings.size.pixel_count());
        let outputs = large.outputs.iter().copied();
        resolved.prepare((&self.state.heap, self.role), outputs, count.saturating_mul(pixels))?;
        let filter = Resolve::new(job.settings.ssaa, job.settings.filter);
        let most = (SUPERSAMPLED_BATCH / (large.size.pixel_count() * large.msaa as usize)).max(1);
        let length = count.div_ceil(count.div_ceil(most));
        let first_view = self.state.worlds.first_view;
        // The last group overlaps the one before it, so that all share their passes.
        for first in (0..count).step_by(length).map(|first| first.min(count - length)) {
            self.state.worlds.first_view = first_view + first;
            let drawn = self.frame(job, (&job.cameras[first..first + length], large), &|batch| {
                let views = first + batch.cameras.start..first + batch.cameras.end;
                let share = |image: Span<u32>| {
                    image.slice(views.start * pixels * 4, views.len() * pixels * 4)
                };
                let filter = |(output, image)| {
                    let input = (batch.images.span(output), large.size);
                    let params = resolve::params(
                        resolve::DEFAULT_KERNEL,
                        &filter,
                        input,
                        share(image).cast(),
                    );
                    resolve::launch(resolve::DEFAULT_KERNEL, &params, views.len())
                };
                let source = |output| {
                    Some(Encoder::of_image(share(resolved.get(output)?), output, job.encoding))
                };
                Ok(Ending {
                    finishing: resolved.iter().map(filter).collect(),
                    delivering: job.deliver(&views, source),
                })
            });
            // A job that runs out of memory is tried again, from its first view.
            self.state.worlds.first_view = first_view;
            drawn?;
        }
        Ok(())
    }

    fn frame(
        &mut self,
        job: Job,
        (cameras, settings): (&[Camera], &Settings),
        ending: &dyn Fn(&Batch) -> Result<Ending>,
    ) -> Result<()> {
        let Job { keep_tally, run, picker, .. } = job;
        let request = Request { cameras, settings, keep_tally, run, ending, picker };
        self.state.draw(request, &mut self.cost)
    }
}
