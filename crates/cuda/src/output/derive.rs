//! Flow and channels, from the ids and weights that a job left. They go straight to where they are
//! wanted, so even a wide channel needs no image on the device.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;

use bytemuck::Zeroable;
use rastrum_core::{Draw, Error, Output, Result, Scene};
use rastrum_gpu::{Buffer, Heap, Launch, Role};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{DERIVE, Span};

use super::chain::Chain;
use super::encode::{GpuSlice, check_length};
use crate::geometry::SecondArrays;

/// What to work out for every view of the last frame.
#[derive(Clone, Copy)]
pub enum Derivation<'a> {
    /// Toward the last second state, with a record for each view.
    Flow(&'a [FlowView]),
    /// The scene's channel of that name.
    Channel(&'a str),
}

/// An array of f32 to fill.
pub enum Destination<'a> {
    /// In host memory.
    Host(&'a mut [u32]),
    /// On the back end's device.
    Device(GpuSlice),
}

impl Destination<'_> {
    /// Fails unless it can hold exactly `words` of `output`.
    pub fn check(&self, output: impl Display, words: usize) -> Result<()> {
        match self {
            Self::Host(array) => check_length(output, array.len(), words),
            Self::Device(array) if array.span().address().is_multiple_of(4) => {
                check_length(output, array.span().count(), words)
            }
            Self::Device(_) => Err(Error::Invalid(format!(
                "the array for the {output} output must start at a multiple of 4 bytes"
            ))),
        }
    }

    /// `count` of its words, from `first`.
    pub fn part(&mut self, first: usize, count: usize) -> Destination<'_> {
        match self {
            Self::Host(array) => Destination::Host(&mut array[first..][..count]),
            Self::Device(array) => Destination::Device(array.slice(first, count)),
        }
    }
}

/// What one scene's derived outputs read. Each part is uploaded when it is first needed.
pub(crate) struct Deriver {
    pub second: SecondArrays,
    channels: HashMap<String, DeviceChannel>,
    flow_views: Buffer<FlowView>,
    first_wide_ids: Buffer<u64>,
}

/// The like-named channels of all primitives, end to end.
struct DeviceChannel {
    width: u32,
    starts: Buffer<u32>,
    values: Buffer<f32>,
}

impl Deriver {
    pub fn new(heap: &Arc<Heap>) -> Self {
        Self {
            second: SecondArrays::new(heap),
            channels: HashMap::new(),
            flow_views: Buffer::with_role(heap, Role::Transit),
            first_wide_ids: Buffer::with_role(heap, Role::Transit),
        }
    }

    /// Fills `target` for the `views` of the last job. An array on the device is only queued.
    pub fn derive(
        &mut self,
        chain: &mut Chain,
        (what, views): (Derivation, usize),
        mut target: Destination,
    ) -> Result<()> {
        let view_pixels = chain.size_of(Output::Barycentric, &(0..views))?.pixel_count();
        let width = self.upload(&chain.state.heap, &chain.state.scene.scene, what)?;
        let list = &chain.state.scene.list;
        let reads_wide_ids = list.is_wide() && chain.distorted(Output::Triangle).is_some();
        let draws = if reads_wide_ids { &list.draws[..] } else { &[] };
        let first_id = |it: &Draw| list.spans[it.span as usize].ids_before + u64::from(it.first_id);
        self.first_wide_ids.assign(&Vec::from_iter(draws.iter().map(first_id)))?;
        let (view_words, mut view) = (view_pixels * width as usize, 0);
        while view < views {
            chain.state.hold(view)?;
            let held = chain.state.held.clone();
            let (view_pixels, first) = (view_pixels as u32, (view - held.start) * view_words);
            let params = DeriveParams { view_pixels, width, ..self.params(chain, what)? };
            let launch = |skipped: usize, target: Span<f32>| {
                let threads = target.count() / if params.flow_views.count() > 0 { 2 } else { 1 };
                let params = DeriveParams { target, first: (first + skipped) as u64, ..params };
                Launch::new(DERIVE, threads.div_ceil(DERIVE_THREADS as usize) as u32, &params)
            };
            match target.part(view * view_words, (held.end - view) * view_words) {
                Destination::Host(words) => chain.device().download_from(
                    &|bytes, staged| launch(bytes.start / 4, Span::new(staged, bytes.len() / 4)),
                    bytemuck::cast_slice_mut(words),
                )?,
                Destination::Device(array) => {
                    chain.device().queue(&[launch(0, array.span().cast())])?;
                }
            }
            view = held.end;
        }
        Ok(())
    }

    /// Returns the values in a pixel.
    fn upload(&mut self, heap: &Arc<Heap>, scene: &Scene, what: Derivation) -> Result<u32> {
        match what {
            Derivation::Flow(views) => self.flow_views.assign(views).map(|()| 2),
            Derivation::Channel(name) => {
                if !self.channels.contains_key(name) {
                    self.channels.insert(name.into(), DeviceChannel::new(heap, scene, name)?);
                }
                Ok(self.channels[name].width)
            }
        }
    }

    /// What is read for the cameras that the device holds.
    fn params(&self, chain: &Chain, what: Derivation) -> Result<DeriveParams> {
        let batch = chain.state.batch();
        let meshes @ Meshes { positions, .. } = batch.scene.meshes.shapes()?;
        let weights = chain.distorted(Output::Barycentric);
        let shared = DeriveParams {
            frame: batch.frame,
            meshes,
            positions: positions.cast(),
            ids: chain.distorted(Output::Triangle).unwrap_or(Span::zeroed()),
            first_wide_ids: self.first_wide_ids.span(),
            weights: weights.unwrap_or_else(|| batch.images.span(Output::Barycentric)).cast(),
            corner_counts: batch.scene.corner_counts()?,
            ..Zeroable::zeroed()
        };
        Ok(match what {
            Derivation::Flow(_) => DeriveParams {
                values: self.second.positions().unwrap_or(positions).cast(),
                flow_views: self.flow_views.slice(batch.cameras.start, batch.cameras.len()),
                second_poses: self.second.poses.span(),
                ..shared
            },
            Derivation::Channel(name) => {
                let DeviceChannel { starts, values, .. } = &self.channels[name];
                DeriveParams { channel_starts: starts.span(), values: values.span(), ..shared }
            }
        })
    }
}

impl DeviceChannel {
    fn new(heap: &Arc<Heap>, scene: &Scene, name: &str) -> Result<Self> {
        let (width, mut starts, mut values) = (scene.channel_width(name)?, vec![], vec![]);
        for channel in scene.primitives.iter().map(|primitive| primitive.channels.get(name)) {
            starts.push(channel.map_or(NO_CHANNEL, |_| (values.len() / width as usize) as u32));
            values.extend_from_slice(channel.map_or(&[][..], |channel| &channel.values));
        }
        Ok(Self {
            width,
            starts: Buffer::with_role(heap, Role::Geometry).holding(&starts)?,
            values: Buffer::with_role(heap, Role::Geometry).holding(&values)?,
        })
    }
}
