//! Whole batches of views as arrays, on the host or on the GPU.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rastrum_cuda::{CudaBackend, Delivery, Destination, check_length};
use rastrum_gpu::CurrentContext;

use crate::derived::Deriver;
use crate::renderer::LastFrame;
use crate::{Camera, Distortion, Encoding, Error, FrameStats, GpuMemory, GpuSlice, Image, Output};
use crate::{DerivedOutput, FlowTo, Renderer, Result, Settings, Stream, Worlds};

/// Views to draw into arrays. An output's array is `[view][y][x][channel]`, in words of 32 bits that
/// hold an f32, a u32, or four bytes of colour.
///
/// ```
/// use rastrum::{Batch, Encoding, Renderer, Settings, Size, Viewpoint};
///
/// let mut settings = Settings::default();
/// (settings.size, settings.background) = (Size::new(4, 3), [1.0, 0.0, 0.0, 1.0]);
/// let cameras = Viewpoint::default().cameras(None, settings.size)?;
/// let mut batch = Batch::new(&cameras, &settings);
/// batch.encoding = Encoding::Srgb8;
///
/// let mut pixels = vec![0; batch.words(settings.outputs[0])];
/// Renderer::new()?.render(&batch, &mut [&mut pixels])?;
/// assert_eq!(pixels, [u32::from_le_bytes([255, 0, 0, 255]); 12]);
/// # Ok::<(), rastrum::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Batch<'a> {
    /// One for each view.
    pub cameras: &'a [Camera],
    /// One for each view, or none if no lens distorts.
    pub distortions: &'a [Option<Distortion>],
    /// What differs between the worlds that the views show. Each world has as many views as the
    /// others, and they follow each other. Afterwards the scene is as it was, and no frame can be read.
    pub worlds: Option<&'a Worlds<'a>>,
    /// How to draw, and which outputs.
    pub settings: &'a Settings,
    /// Flow and channels. Their arrays follow those of the settings' outputs, of which there may be none.
    pub derived: &'a [DerivedOutput],
    /// The second state, for [`DerivedOutput::Flow`].
    pub flow_to: FlowTo<'a>,
    /// The form of the colour outputs. The default is that of [`Renderer::read`].
    pub encoding: Encoding,
    /// Whether the array of `triangle` has a u64, in two words, for each pixel. If that output is
    /// wanted, this must equal [`Renderer::has_wide_ids`]. By default it is false.
    pub wide_ids: bool,
    /// The CUDA stream to draw on, after what it already holds. By default the renderer has its own.
    pub stream: Option<Stream>,
    /// Whether arrays on the GPU are finished when the call returns, as by default. If not, they are
    /// finished for later work on `stream`, which must be given.
    pub wait: bool,
    /// The most views to draw as one frame. By default there is no limit.
    pub views_per_frame: usize,
    /// Once another thread sets this, no further frame is begun, and the call fails.
    pub stop: Option<&'a AtomicBool>,
}

impl<'a> Batch<'a> {
    /// Pinhole views.
    pub fn new(cameras: &'a [Camera], settings: &'a Settings) -> Self {
        Self {
            cameras,
            distortions: &[],
            worlds: None,
            settings,
            derived: &[],
            flow_to: FlowTo::default(),
            encoding: Encoding::Premultiplied,
            wide_ids: false,
            stream: None,
            wait: true,
            views_per_frame: usize::MAX,
            stop: None,
        }
    }

    /// The length of the array for `output`.
    pub fn words(&self, output: Output) -> usize {
        self.cameras.len().saturating_mul(self.view_words(output))
    }

    /// Some of its views, in the scene as it stands.
    pub(crate) fn part(&self, views: Range<usize>) -> Self {
        let distortions = self.distortions.get(views.clone()).unwrap_or_default();
        Self { cameras: &self.cameras[views], distortions, worlds: None, ..*self }
    }

    fn view_words(&self, output: Output) -> usize {
        self.settings.size.pixel_count() * self.pixel_words(output)
    }

    fn pixel_words(&self, output: Output) -> usize {
        self.encoding.words_in_scene(output, self.wide_ids)
    }

    fn check(&self, arrays: usize, wide_ids: bool) -> Result<()> {
        self.settings.validate()?;
        let (views, lenses) = (self.cameras.len(), self.distortions.len());
        let outputs = self.settings.outputs.len() + self.derived.len();
        Err(Error::Invalid(if views == 0 {
            "a frame needs at least one camera".into()
        } else if lenses != 0 && lenses != views {
            format!("there are {views} cameras, but {lenses} distortions")
        } else if arrays != outputs {
            format!("there are {outputs} outputs, but {arrays} arrays")
        } else if self.wide_ids != wide_ids && self.settings.outputs.contains(&Output::Triangle) {
            let bits = if wide_ids { 64 } else { 32 };
            format!("the scene's triangle ids take {bits} bits, so wide_ids must be {wide_ids}")
        } else if !self.wait && self.stream.is_none() {
            "a batch that is not waited for needs a stream".into()
        } else {
            return Ok(());
        }))
    }

    /// The views that are drawn together: each run of pinholes, and each distorted view.
    fn runs(&self) -> impl Iterator<Item = Result<(Range<usize>, Option<Distortion>)>> {
        let run_from = |first: usize| {
            let lens = |view: usize| self.distortions.get(view).copied().flatten();
            let pinholes = (first..self.cameras.len()).take_while(|&view| lens(view).is_none());
            let pinholes = pinholes.take(self.views_per_frame);
            (first < self.cameras.len())
                .then(|| (first..first + pinholes.count().max(1), lens(first)))
        };
        std::iter::successors(run_from(0), move |(last, _)| run_from(last.end)).map(
            |run| match self.stop.is_some_and(|stop| stop.load(Relaxed)) {
                true => {
                    Err(Error::Invalid(format!("the batch was stopped at view {}", run.0.start)))
                }
                false => Ok(run),
            },
        )
    }
}

impl Renderer {
    /// Draws a [`Batch`], and fills one of `arrays` with each of its outputs.
    pub fn render(&mut self, batch: &Batch, arrays: &mut [&mut [u32]]) -> Result<FrameStats> {
        batch.check(arrays.len(), self.has_wide_ids())?;
        for (&output, array) in batch.settings.outputs.iter().zip(&*arrays) {
            check_length(output, array.len(), batch.words(output))?;
        }
        let (arrays, derived) = arrays.split_at_mut(batch.settings.outputs.len());
        let draw = |renderer: &mut Self, batch: &Batch, first: usize, deriver: &mut Deriver| {
            let mut stats = FrameStats::default();
            for run in batch.runs() {
                let (views, lens) = run?;
                renderer.cuda().into_iter().for_each(|cuda| cuda.start_at_view(views.start));
                let cameras = &batch.cameras[views.clone()];
                stats.add(match lens {
                    Some(lens) => renderer.draw_distorted(&cameras[0], lens, batch.settings)?,
                    None => renderer.draw(cameras, batch.settings)?,
                });
                for (&output, array) in batch.settings.outputs.iter().zip(&mut *arrays) {
                    let words = batch.view_words(output);
                    let share = &mut array[(first + views.start) * words..][..views.len() * words];
                    renderer.read_into(output, 0..views.len(), batch.encoding, share)?;
                }
                deriver.derive(renderer, first + views.start..first + views.end)?;
            }
            Ok(stats)
        };
        let derived = derived.iter_mut().map(|array| Destination::Host(array));
        self.on_stream(batch.stream, |renderer| renderer.draw_parts(batch, derived, draw))
    }

    /// Draws a [`Batch`], and returns each of its outputs in new memory on the GPU.
    ///
    /// ```
    /// # let (mut renderer, settings) = (rastrum::Renderer::new()?, rastrum::Settings::default());
    /// # let cameras = rastrum::Viewpoint::default().cameras(None, settings.size)?;
    /// if renderer.gpu().is_some() {
    ///     let (arrays, _) = renderer.render_on_gpu(&rastrum::Batch::new(&cameras, &settings))?;
    ///     println!("the colours start at {:#x}", arrays[0].address());
    /// }
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn render_on_gpu(&mut self, batch: &Batch) -> Result<(Vec<GpuMemory>, FrameStats)> {
        batch.check(batch.settings.outputs.len() + batch.derived.len(), self.has_wide_ids())?;
        let drawn = batch.settings.outputs.iter().map(|&output| Ok(batch.words(output)));
        let derived = batch.derived.iter().map(|output| self.derived_words(batch, output));
        let lengths = drawn.chain(derived).collect::<Result<Vec<_>>>()?;
        self.on_stream(batch.stream, |renderer| {
            // These are taken first, so that the frame fits itself into what is left.
            let cuda = renderer.cuda_or_fail()?;
            let mut lent = lengths.iter().map(|&it| cuda.lend(it)).collect::<Result<Vec<_>>>()?;
            // SAFETY: the memory is new, and nothing else has it yet.
            let slice =
                |memory: &GpuMemory| unsafe { GpuSlice::new(memory.address(), memory.words()) };
            let stats = renderer.deliver(batch, &Vec::from_iter(lent.iter().map(slice)))?;
            if let Some(stream) = batch.stream.filter(|_| !batch.wait) {
                lent.iter_mut().try_for_each(|memory| memory.written_by(stream))?;
            }
            Ok((lent, stats))
        })
    }

    /// Draws a [`Batch`], and writes each of its outputs to one of `arrays` on the GPU.
    ///
    /// ```no_run
    /// # let (mut renderer, settings) = (rastrum::Renderer::new()?, rastrum::Settings::default());
    /// # let cameras = rastrum::Viewpoint::default().cameras(None, settings.size)?;
    /// # let (device_pointer, cuda_stream) = (0, 0);
    /// use rastrum::{Batch, GpuSlice, Output, Stream};
    ///
    /// let mut batch = Batch::new(&cameras, &settings);
    /// // SAFETY: both are of the renderer's GPU, and outlive the frame.
    /// let (colors, stream) = unsafe {
    ///     (GpuSlice::new(device_pointer, batch.words(Output::Color)), Stream::from_raw(cuda_stream))
    /// };
    /// (batch.stream, batch.wait) = (Some(stream), false);
    /// renderer.render_into(&batch, &[colors])?;
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn render_into(&mut self, batch: &Batch, arrays: &[GpuSlice]) -> Result<FrameStats> {
        batch.check(arrays.len(), self.has_wide_ids())?;
        let pixels = batch.cameras.len().saturating_mul(batch.settings.size.pixel_count());
        for (&output, array) in batch.settings.outputs.iter().zip(arrays) {
            array.check(output, batch.pixel_words(output), pixels)?;
        }
        self.on_stream(batch.stream, |renderer| renderer.deliver(batch, arrays))
    }

    /// Fills `words` with `output` of the last frame's `views`, laid out as a [`Batch`]'s array.
    ///
    /// ```
    /// # let (mut renderer, settings) = (rastrum::Renderer::new()?, rastrum::Settings::default());
    /// # let cameras = rastrum::Viewpoint::default().cameras(None, settings.size)?;
    /// renderer.draw(&cameras, &settings)?;
    /// let mut pixels = vec![0; settings.size.pixel_count()];
    /// renderer.read_into(rastrum::Output::Color, 0..1, rastrum::Encoding::Srgb8, &mut pixels)?;
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn read_into(
        &mut self,
        output: Output,
        views: Range<usize>,
        encoding: Encoding,
        words: &mut [u32],
    ) -> Result<()> {
        if matches!(self.last_frame, LastFrame::InBackend)
            && let Some(cuda) = self.cuda()
        {
            return cuda.read_into(output, views, encoding, words);
        }
        for (place, view) in views.clone().enumerate() {
            let image = self.read(output, view)?;
            let count =
                image.size().pixel_count() * encoding.words_in_scene(output, self.has_wide_ids());
            check_length(output, words.len(), views.len().saturating_mul(count))?;
            encode(&image, output, encoding, &mut words[place * count..][..count]);
        }
        Ok(())
    }

    /// The number of the CUDA device, if this draws on one.
    pub fn gpu(&self) -> Option<usize> {
        self.gpu
    }

    /// Does `work` on `stream`, after what that holds, and before what it is given later. The
    /// thread's current GPU stays as it is.
    ///
    /// ```
    /// # let (mut renderer, settings) = (rastrum::Renderer::new()?, rastrum::Settings::default());
    /// # let cameras = rastrum::Viewpoint::default().cameras(None, settings.size)?;
    /// let stream = renderer.gpu().map(|_| rastrum::Stream::DEFAULT);
    /// renderer.on_stream(stream, |renderer| renderer.draw(&cameras, &settings))?;
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn on_stream<T>(
        &mut self,
        stream: Option<Stream>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let _restore = self.gpu().map(|_| CurrentContext::save());
        if stream.is_none() {
            return work(self);
        }
        let done = self.cuda_or_fail()?.use_stream(stream).and_then(|()| work(self));
        let returned = self.cuda_or_fail()?.use_stream(None);
        done.and_then(|done| returned.map(|()| done))
    }

    fn deliver(&mut self, batch: &Batch, arrays: &[GpuSlice]) -> Result<FrameStats> {
        let (arrays, derived) = arrays.split_at(batch.settings.outputs.len());
        let derived = derived.iter().copied().map(Destination::Device);
        self.draw_parts(batch, derived, |renderer, part, first, deriver| {
            renderer.deliver_part(part, first, arrays, deriver)
        })
    }

    /// Like `draw_worlds`, but the parts also draw what the deriver needs to fill `derived`.
    fn draw_parts<'a>(
        &mut self,
        batch: &'a Batch,
        derived: impl Iterator<Item = Destination<'a>>,
        mut draw: impl FnMut(&mut Self, &Batch, usize, &mut Deriver) -> Result<FrameStats>,
    ) -> Result<FrameStats> {
        let (settings, mut deriver) =
            (&batch.frame_settings(), Deriver::new(self, batch, derived)?);
        self.draw_worlds(&Batch { settings, ..*batch }, |renderer, part, first| {
            draw(renderer, part, first, &mut deriver)
        })
    }

    /// `first` is the place in `arrays` of the first view.
    fn deliver_part(
        &mut self,
        batch: &Batch,
        first: usize,
        arrays: &[GpuSlice],
        deriver: &mut Deriver,
    ) -> Result<FrameStats> {
        let (settings, mut stats) = (batch.settings, FrameStats::default());
        self.last_frame = LastFrame::Failed;
        for run in batch.runs() {
            let (views, lens) = run?;
            self.cuda_or_fail()?.start_at_view(views.start);
            let share = |(&output, array): (&Output, &GpuSlice)| {
                let words = batch.view_words(output);
                array.slice((first + views.start) * words, views.len() * words)
            };
            let targets = &Vec::from_iter(settings.outputs.iter().zip(arrays).map(share));
            let delivery = Delivery { targets, encoding: batch.encoding, waits: batch.wait };
            let cameras = &batch.cameras[views.clone()];
            let map = lens.map(|lens| self.lenses.get(&cameras[0], lens, settings)).transpose()?;
            stats.add(match &map {
                Some(map) => {
                    self.cuda_or_fail()?.draw_distorted((&cameras[0], map), settings, delivery)?
                }
                None => self.cuda_or_fail()?.draw_to(cameras, settings, delivery)?,
            });
            deriver.derive(self, first + views.start..first + views.end)?;
        }
        self.last_frame = LastFrame::InBackend;
        Ok(stats)
    }

    fn cuda_or_fail(&mut self) -> Result<&mut CudaBackend> {
        self.cuda_for("keeping outputs on a GPU, or streams")
    }
}

fn encode(image: &Image, output: Output, encoding: Encoding, words: &mut [u32]) {
    let Some(values) = image.as_f32() else {
        return words.copy_from_slice(image.words());
    };
    match encoding {
        Encoding::Srgb8 if output.is_color() => {
            bytemuck::cast_slice_mut(words).copy_from_slice(&rastrum_image::straight_srgb8(values));
        }
        Encoding::Straight if output.is_color() => {
            for (straight, &pixel) in words.as_chunks_mut().0.iter_mut().zip(values.as_chunks().0) {
                *straight = rastrum_image::unpremultiply(pixel).map(f32::to_bits);
            }
        }
        _ => words.copy_from_slice(bytemuck::cast_slice(values)),
    }
}
