//! A batch's flow and channels. Each interpolates an array of the vertices by the triangles and
//! weights that a frame has left, so lenses, worlds and back ends need to know nothing of them.

mod flow_to;
mod goal;
mod host;
mod projector;

use std::borrow::Cow;
use std::ops::Range;

use rastrum_cuda::{Derivation, Destination, FlowView, SecondState};

pub use flow_to::FlowTo;
use flow_to::Resolved;
pub use goal::FlowGoal;
use host::OnHost;
use projector::Projector;

use crate::{Batch, DerivedOutput, Error, Renderer, Result, Settings, Source};

impl Renderer {
    /// The number of values in a pixel of `output`. It fails for a channel that the scene lacks.
    ///
    /// ```
    /// let renderer = rastrum::Renderer::new()?;
    /// assert_eq!(renderer.channels_of(&rastrum::DerivedOutput::Flow)?, 2);
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn channels_of(&self, output: &DerivedOutput) -> Result<u32> {
        match output {
            DerivedOutput::Channel(name) => self.scene.channel_width(name),
            _ => Ok(2),
        }
    }

    /// The length of the array for `output`, one of [`Batch::derived`]. [`Channel`](crate::Channel)
    /// has an example.
    pub fn derived_words(&self, batch: &Batch, output: &DerivedOutput) -> Result<usize> {
        let pixels = batch.cameras.len().saturating_mul(batch.settings.size.pixel_count());
        Ok(pixels.saturating_mul(self.channels_of(output)? as usize))
    }
}

impl Batch<'_> {
    /// Its settings, with any further outputs that the derived ones need after its own.
    pub(crate) fn frame_settings(&self) -> Cow<'_, Settings> {
        let mut settings = Cow::Borrowed(self.settings);
        for output in DerivedOutput::SOURCES {
            if !self.derived.is_empty() && !settings.outputs.contains(&output) {
                settings.to_mut().outputs.push(output);
            }
        }
        settings
    }
}

/// Fills the arrays of one batch's derived outputs, frame by frame.
pub(crate) struct Deriver<'a> {
    batch: &'a Batch<'a>,
    /// Each with the words of one view.
    arrays: Vec<(Destination<'a>, usize)>,
    /// The second poses that each world has of its own.
    world_poses: usize,
    /// `None` on CUDA, and if there is nothing to derive.
    on_host: Option<OnHost>,
}

impl<'a> Deriver<'a> {
    /// Checks `arrays`, which are those of `batch.derived`, and prepares the second state.
    pub fn new(
        renderer: &mut Renderer,
        batch: &'a Batch<'a>,
        arrays: impl Iterator<Item = Destination<'a>>,
    ) -> Result<Self> {
        let mut made = Self { batch, arrays: Vec::new(), world_poses: 0, on_host: None };
        for (output, array) in batch.derived.iter().zip(arrays) {
            let words = renderer.derived_words(batch, output)?;
            array.check(output, words)?;
            made.arrays.push((array, words / batch.cameras.len()));
        }
        if batch.derived.contains(&DerivedOutput::Flow) {
            made.prepare_flow(renderer).map_err(|error| match error {
                Error::Invalid(fault) => {
                    Error::Invalid(format!("the flow's second state: {fault}"))
                }
                other => other,
            })?;
        } else if !batch.derived.is_empty() && renderer.cuda().is_none() {
            let backend = renderer.device().backend;
            made.on_host = Some(OnHost::new(renderer.scene.clone(), None, backend)?);
        }
        Ok(made)
    }

    fn prepare_flow(&mut self, renderer: &mut Renderer) -> Result<()> {
        let Batch { flow_to, worlds, .. } = self.batch;
        let Resolved { moment, poses } = renderer.resolve_flow(self.batch)?;
        let poses = poses.as_deref().map(Source::Host).or(flow_to.poses);
        let poses = poses.unwrap_or(Source::Host(&[]));
        self.world_poses = worlds.map_or(0, |worlds| poses.count() / worlds.count.max(1));
        let state = SecondState { moment: moment.as_ref(), vertices: flow_to.vertices, poses };
        if let Some(cuda) = renderer.cuda() {
            return cuda.set_second_state(state);
        }
        let backend = renderer.device().backend;
        self.on_host = Some(OnHost::new(renderer.scene()?, Some(state), backend)?);
        Ok(())
    }

    /// The last frame must be that of the batch's `views`.
    pub fn derive(&mut self, renderer: &mut Renderer, views: Range<usize>) -> Result<()> {
        let Self { batch, arrays, world_poses, on_host } = self;
        let share = batch.cameras.len() / batch.worlds.map_or(1, |worlds| worlds.count);
        let first_pose = |view: usize| view / share * *world_poses;
        if let Some(on_host) = on_host {
            let (instances, _) = renderer.backend.copy_placements()?;
            for (place, view) in views.enumerate() {
                let [ids, weights] = DerivedOutput::SOURCES.map(|it| renderer.read(it, place));
                let sources = &[ids?, weights?];
                for (output, (array, words)) in batch.derived.iter().zip(arrays.iter_mut()) {
                    let Destination::Host(target) = array.part(view * *words, *words) else {
                        unreachable!("only CUDA writes to a GPU");
                    };
                    let target = bytemuck::cast_slice_mut(target);
                    if let DerivedOutput::Channel(name) = output {
                        on_host.channel(sources, name, target);
                    } else {
                        let poses = (&instances[..], first_pose(view));
                        on_host.flow(sources, poses, &projectors(batch, view), target);
                    }
                }
            }
        } else if let Some(cuda) = renderer.cuda() {
            let record = |view| FlowView {
                cameras: projectors(batch, view).map(|projector| projector.record()),
                first_pose: first_pose(view) as u64,
            };
            for (output, (array, words)) in batch.derived.iter().zip(arrays) {
                let what = match output {
                    DerivedOutput::Channel(name) => Derivation::Channel(name),
                    _ => Derivation::Flow(&Vec::from_iter(views.clone().map(record))),
                };
                let target = array.part(views.start * *words, views.len() * *words);
                cuda.derive((what, views.len()), target, batch.wait)?;
            }
        }
        Ok(())
    }
}

/// Those of a view, and of its second state.
fn projectors(batch: &Batch, view: usize) -> [Projector; 2] {
    let (own, second) = ((batch.cameras, batch.distortions), batch.flow_to);
    let second = if second.cameras.is_empty() { own } else { (second.cameras, second.distortions) };
    [own, second].map(|(cameras, lenses)| {
        Projector::new(&cameras[view], lenses.get(view).copied().flatten(), batch.settings.size)
    })
}
