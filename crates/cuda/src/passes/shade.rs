//! Shades what the keys show, once for each surface in a pixel.

use std::ops::Range;

use rastrum_core::shading::{ShaderSize, shader_size};
use rastrum_core::{Output, Result, Sampler, Settings, Shading, Stage};
use rastrum_kernels::layouts::*;
use rastrum_kernels::*;

use super::pass::{Overflow, Pass, Recording};

/// Enough to fill a large GPU several times, so that all its multiprocessors end together.
const WANTED_WARPS: usize = 12000;

/// Writes one output for every camera.
pub(crate) struct ShadePass {
    output: Output,
    /// By camera, and then by sample.
    views: Range<u32>,
    settings: Settings,
}

impl ShadePass {
    /// `views` hold each camera's samples for a colour output, and its pixel centres for any other.
    pub fn new(output: Output, views: Range<u32>, settings: &Settings) -> Self {
        Self { output, views, settings: settings.clone() }
    }

    /// Leaves a colour output's samples in `colors`, as its keys are laid out, to be blended over.
    pub fn record_samples(&self, recording: &mut Recording, colors: Span<Float4>) {
        self.record_colors(recording, colors, false);
    }

    fn record_colors(&self, recording: &mut Recording, colors: Span<Float4>, resolve: bool) {
        let samples = self.settings.msaa;
        let kernel = self.kernel(recording);
        let sparse = self.sparse_form(kernel, recording).filter(|_| resolve);
        let planar = Self::planar_form(kernel)
            .filter(|_| sparse.is_none() && recording.shades_from_planes(self.output));
        let warp_pixels = match planar {
            Some(_) => self.planar_pixels(recording),
            None if samples == 1 => 32,
            None => SHADE_WARP_SAMPLES / samples.max(8),
        };
        let (visibility, blocks) = self.visibility(&recording.frame, samples, warp_pixels);
        let mut params = ShadeParams {
            uniforms: recording.uniforms_for(self.output),
            visibility,
            colors,
            background: Float4(recording.settings.background),
            samples,
            resolve: resolve.into(),
            sample_share: 1.0 / samples as f32,
            warp_pixels,
            picks: Span::new(0, 0),
        };
        let Some((sparse, picks)) = sparse else {
            return recording.launch(planar.unwrap_or(kernel), blocks, &params);
        };
        params.picks = picks;
        recording.pick();
        recording.launch(sparse, (picks.count() as u32).div_ceil(SHADE_THREADS), &params);
    }

    fn kernel(&self, recording: &Recording) -> &'static Kernel {
        let lit = self.output.is_lit() && self.settings.shading == Shading::Pbr;
        let size = shader_size(recording.scene.has_extensions, recording.settings);
        let kernels = match self.settings.sampler {
            _ if !lit => [SHADE_UNLIT, SHADE_SAMPLES_UNLIT],
            Sampler::Hardware if size == ShaderSize::Shadowed => {
                [SHADE_SHADOWED, SHADE_SAMPLES_SHADOWED]
            }
            _ if size != ShaderSize::Plain => [SHADE_RICH, SHADE_SAMPLES_RICH],
            Sampler::Hardware => [SHADE_PBR, SHADE_SAMPLES_PBR],
            _ => [SHADE_PBR_EXACT, SHADE_SAMPLES_PBR_EXACT],
        };
        kernels[usize::from(self.settings.msaa > 1)]
    }

    /// The twin of `kernel` that sets each triangle up once for many pixels.
    fn planar_form(kernel: &Kernel) -> Option<&'static Kernel> {
        let twins = [(SHADE_PBR, SHADE_PLANES), (SHADE_SAMPLES_PBR, SHADE_SAMPLES_PLANES)];
        twins.into_iter().find(|twin| twin.0 == kernel).map(|twin| twin.1)
    }

    /// The pixels of a warp there: as many as it can hold, while that leaves enough warps.
    fn planar_pixels(&self, recording: &Recording) -> u32 {
        let pixels = recording.cameras.len() * self.settings.size.pixel_count();
        let most = PLANE_WARP_PIXELS.min(SHADE_WARP_SAMPLES / self.settings.msaa);
        1 << (pixels / WANTED_WARPS).clamp(32, most as usize).ilog2()
    }

    /// The twin of `kernel` that shades only the samples that a lens will read, and those.
    fn sparse_form(
        &self,
        kernel: &Kernel,
        recording: &Recording,
    ) -> Option<(&'static Kernel, Span<u32>)> {
        // A user's own stage may know nothing of picks.
        let is_replaced = self.settings.experiment.stages.contains_key(&Stage::Shade);
        let picking = recording.picking.as_ref().filter(|it| it.covers_colors && !is_replaced)?;
        let twins = [(SHADE_PBR, SHADE_PICKS), (SHADE_PBR_EXACT, SHADE_PICKS_EXACT)];
        twins.into_iter().find(|twin| twin.0 == kernel).map(|twin| (twin.1, picking.picks))
    }

    fn record_values(&self, recording: &mut Recording) {
        let (visibility, blocks) = self.visibility(&recording.frame, 1, 32);
        let (uniforms, values) = (recording.uniforms, recording.images.span(self.output));
        let (output, channels) = (self.output as u32, self.output.channels());
        let params = SurfaceOutputParams {
            uniforms,
            visibility,
            values,
            object_spaces: recording.scene.object_spaces.span(),
            output,
            channels,
            padding: [0; 2],
        };
        recording.launch(SURFACE_OUTPUT, blocks, &params);
    }

    /// The keys to shade, and the blocks that it takes.
    fn visibility(&self, frame: &Frame, samples: u32, warp_pixels: u32) -> (Visibility, u32) {
        let size = self.settings.size;
        // A block's pixels are the start of the Z curve: a square, or two side by side.
        let bits = (warp_pixels * SHADE_THREADS / 32).ilog2();
        let tile = [1 << bits.div_ceil(2), 1 << (bits / 2)];
        let blocks = [size.width.div_ceil(tile[0]), size.height.div_ceil(tile[1])];
        let pixels = size.pixel_count();
        let visibility = Visibility {
            keys: frame.keys.slice(self.views.start as usize * pixels, self.views.len() * pixels),
            size: [size.width, size.height],
            blocks,
            tile,
            inverse_blocks: blocks.map(|count| u32::MAX / count),
        };
        (visibility, blocks[0] * blocks[1] * (self.views.len() as u32 / samples))
    }
}

impl Pass for ShadePass {
    fn record(&mut self, recording: &mut Recording) -> Result<()> {
        if self.output.is_color() {
            self.record_colors(recording, recording.images.span(self.output), true);
        } else {
            self.record_values(recording);
        }
        Ok(())
    }

    fn fitted(&mut self) -> Result<bool> {
        Ok(true)
    }

    fn overflow(&self) -> Overflow {
        Overflow::Impossible
    }
}
