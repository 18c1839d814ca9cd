//! The shaded and counted outputs of the last frame.

use std::collections::BTreeMap;
use std::sync::Arc;

use rastrum_core::{Image, Output, Result, Settings, Size};
use rastrum_gpu::{Buffer, Heap};
use rastrum_kernels::Span;

/// For each output, the channels of every pixel of every camera.
#[derive(Default)]
pub(crate) struct Images(BTreeMap<Output, Buffer<f32>>);

impl Images {
    /// The bytes that a pixel of a camera takes.
    pub fn pixel_bytes(settings: &Settings) -> usize {
        wanted(settings).map(|output| output.channels() as usize * size_of::<f32>()).sum()
    }

    /// Makes room for those that `settings` want, and frees the rest.
    pub fn prepare(&mut self, heap: &Arc<Heap>, cameras: usize, settings: &Settings) -> Result<()> {
        self.0.retain(|held, _| wanted(settings).any(|output| output == *held));
        for output in wanted(settings) {
            let values = settings.size.pixel_count() * output.channels() as usize;
            let image = self.0.entry(output).or_insert_with(|| Buffer::empty(heap));
            image.resize(cameras.saturating_mul(values))?;
        }
        Ok(())
    }

    pub fn bytes(&self) -> u64 {
        self.0.values().map(Buffer::bytes).sum()
    }

    pub fn has(&self, output: Output) -> bool {
        self.0.contains_key(&output)
    }

    /// One that has been prepared, as `f32`, `u32` or `Float4`.
    pub fn span<T>(&self, output: Output) -> Span<T> {
        self.0[&output].span().cast()
    }

    pub fn buffer(&self, output: Output) -> &Buffer<f32> {
        &self.0[&output]
    }

    pub fn read(&self, output: Output, camera: usize, size: Size) -> Result<Image> {
        let mut values = vec![0.0; size.pixel_count() * output.channels() as usize];
        self.0[&output].read(camera * values.len(), &mut values)?;
        Image::from_words(size, output, bytemuck::cast_vec::<f32, _>(values))
    }
}

/// Those among `Settings::outputs`. One stage writes both counts, so either brings the other.
fn wanted(settings: &Settings) -> impl Iterator<Item = Output> {
    let counts = settings.outputs.iter().any(|output| output.is_count());
    Output::ALL.iter().copied().filter(move |output| {
        (output.is_shaded() && settings.outputs.contains(output)) || (output.is_count() && counts)
    })
}
