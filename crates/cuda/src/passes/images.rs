//! Outputs as images on the device.

use std::collections::BTreeMap;
use std::sync::Arc;

use rastrum_core::{Output, Result, Settings};
use rastrum_gpu::{Buffer, Heap, Role};
use rastrum_kernels::Span;

/// For each output, the channels of every pixel of every camera.
#[derive(Default)]
pub(crate) struct Images(BTreeMap<Output, Buffer<u32>>);

impl Images {
    /// The outputs that passes write for `settings`. The others follow from the keys. One stage
    /// writes both counts, so either brings the other.
    pub fn drawn_for(settings: &Settings) -> impl Iterator<Item = Output> + Clone {
        let counts = settings.outputs.iter().any(|output| output.is_count());
        Output::ALL.iter().copied().filter(move |output| {
            (output.is_shaded() && settings.outputs.contains(output))
                || (output.is_count() && counts)
        })
    }

    /// The bytes of those for a pixel of a camera.
    pub fn pixel_bytes(settings: &Settings) -> usize {
        Self::drawn_for(settings).map(|output| output.channels() as usize * size_of::<u32>()).sum()
    }

    /// Makes room for `pixels` of each of `outputs`, and frees the rest.
    pub fn prepare(
        &mut self,
        (heap, role): (&Arc<Heap>, Role),
        outputs: impl Iterator<Item = Output> + Clone,
        pixels: usize,
    ) -> Result<()> {
        self.prepare_with_ids((heap, role), outputs, pixels, false)
    }

    /// The same for outputs that may hold `wide_ids`.
    pub fn prepare_with_ids(
        &mut self,
        (heap, role): (&Arc<Heap>, Role),
        outputs: impl Iterator<Item = Output> + Clone,
        pixels: usize,
        wide_ids: bool,
    ) -> Result<()> {
        self.0.retain(|held, _| outputs.clone().any(|output| output == *held));
        for output in outputs {
            let image = self.0.entry(output).or_insert_with(|| Buffer::with_role(heap, role));
            image.resize(pixels.saturating_mul(output.words(wide_ids)))?;
        }
        Ok(())
    }

    /// What they take on the device.
    pub fn bytes(&self) -> u64 {
        self.0.values().filter(|image| !image.is_on_host()).map(Buffer::bytes).sum()
    }

    pub fn get(&self, output: Output) -> Option<Span<u32>> {
        self.0.get(&output).map(Buffer::span)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Output, Span<u32>)> {
        self.0.iter().map(|(&output, image)| (output, image.span()))
    }

    /// One that has been prepared, as `f32`, `u32` or `Float4`.
    pub fn span<T>(&self, output: Output) -> Span<T> {
        self.0[&output].span().cast()
    }
}
